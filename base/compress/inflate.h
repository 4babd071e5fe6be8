// inflate.h: the decoder of deflate (RFC 1951). It works in steps, each of which appends a bounded
// amount to the output. Between steps, the output must keep its last INFLATE_WINDOW_BYTES.
#ifndef BASE_COMPRESS_INFLATE_H
#define BASE_COMPRESS_INFLATE_H

#include "base/compress/intake.h"
#include "base/cpu.h"

enum {
    INFLATE_WINDOW_BYTES = 32 * 1024,
    INFLATE_CODE_BITS_MAX = 15,
    INFLATE_SYMBOLS_MAX = 288,
    INFLATE_TABLE_BITS_MAX = 11,
};

// A prefix code. Short codes are looked up in `table`; the rare long ones are counted out.
typedef struct {
    uint32_t table[1 << INFLATE_TABLE_BITS_MAX];
    uint32_t sorted[INFLATE_SYMBOLS_MAX]; // Every symbol's entry, in the order of their codes.
    uint16_t counts[INFLATE_CODE_BITS_MAX + 1]; // Codes of each length.
} InflateCode;

typedef enum { INFLATE_AT_HEADER, INFLATE_IN_STORED, INFLATE_IN_CODED, INFLATE_DONE } InflateStage;

typedef struct {
    CpuLevel level;
    InflateStage stage;
    bool is_last_block, has_fixed_codes;
    size_t position;    // In bits, from the intake's first byte at hand. Below 8 between steps.
    size_t stored_size; // Of a stored block.
    uint64_t size;      // Of the output so far.
    InflateCode literals, distances;
} Inflater;

// The inflater is zeroed or has been used before.
void inflate_start(Inflater *inflater, CpuLevel level);

// Call it until the stage is INFLATE_DONE, when the intake is just past the last block.
MUST_CHECK bool inflate_step(Inflater *inflater, Intake *intake, Buffer *output, Error *error);

#endif
