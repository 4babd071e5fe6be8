// zstd.h: the decoder of Zstandard (RFC 8878), without dictionaries. It works in steps, each of
// which appends at most one block. Between steps, the output must keep its last `window` bytes.
#ifndef BASE_COMPRESS_ZSTD_H
#define BASE_COMPRESS_ZSTD_H

#include "base/checksum.h"
#include "base/compress/copy.h"
#include "base/compress/fse.h"
#include "base/compress/intake.h"

#define ZSTD_MAGIC "\x28\xb5\x2f\xfd"

enum { ZSTD_BLOCK_BYTES_MAX = 128 * 1024, ZSTD_CODE_BITS_MAX = 11 };

// A block's literals, and the prefix code that later blocks may use again.
typedef struct {
    bool has_code;
    uint16_t code[1 << ZSTD_CODE_BITS_MAX]; // A symbol in the high byte, its length in the low.
    uint8_t bytes[ZSTD_BLOCK_BYTES_MAX + COPY_SLACK];
} ZstdLiterals;

// The three numbers of a sequence, in the order of their tables.
enum { ZSTD_LITERAL_SIZE, ZSTD_DISTANCE, ZSTD_MATCH_SIZE, ZSTD_FIELD_COUNT };
const FseAlphabet *zstd_alphabet(size_t field);

// What one block's sequences leave for the next block's.
typedef struct {
    bool has_tables;
    size_t recent_distances[3];
    FseTable tables[ZSTD_FIELD_COUNT];
} ZstdSequences;

typedef enum { ZSTD_AT_START, ZSTD_IN_FRAME, ZSTD_AFTER_FRAME, ZSTD_DONE } ZstdStage;

typedef struct {
    CpuLevel level;
    uint64_t window_max;
    ZstdStage stage;
    // Of the current frame.
    bool has_checksum, has_declared_size;
    uint64_t window, declared_size, size;
    Xxhash64 hash;
    ZstdSequences sequences;
    ZstdLiterals literals;
} ZstdDecoder;

void zstd_start(ZstdDecoder *decoder, CpuLevel level, uint64_t window_max);

// Call it until the stage is ZSTD_DONE.
MUST_CHECK bool zstd_step(ZstdDecoder *decoder, Intake *intake, Buffer *output, Error *error);

// The two sections of a compressed block, which is padded and has 8 readable bytes before it.
// `bytes` is padded too, and points into the block or into `literals`.
MUST_CHECK bool zstd_read_literals(ZstdLiterals *literals, CpuLevel level, Reader *block,
                                   Bytes *bytes, Error *error);
MUST_CHECK bool zstd_run_sequences(ZstdSequences *sequences, CpuLevel level, Reader *block,
                                   Bytes literals, CopyRoom *room, Error *error);

#endif
