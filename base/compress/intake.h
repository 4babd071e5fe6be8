// intake.h: a decoder's compressed input, either a whole message or a stream that is read on
// demand. Decoders ask for what they need and so never have to pause in the middle of a field.
// What it hands out is padded, and is valid until the next call that may read.
#ifndef BASE_COMPRESS_INTAKE_H
#define BASE_COMPRESS_INTAKE_H

#include "base/compress/compress.h"

// A stream keeps this many readable bytes before `rest`, for bit readers that run backwards.
enum { INTAKE_MARGIN = 8 };

typedef struct {
    Bytes rest;           // At hand, and not yet taken.
    uint64_t taken;       // From the start of the input.
    DecompressRead *read; // NULL once `rest` is all that remains.
    void *context;
    bool read_failed;
    Buffer storage; // Holds a stream's `rest`.
} Intake;

// Reads until `count` bytes are at hand or the input has ended.
MUST_CHECK bool intake_fill(Intake *intake, size_t count, Error *error);

// These fail if the input ends first.
MUST_CHECK bool intake_take(Intake *intake, size_t count, Bytes *bytes, Error *error);
MUST_CHECK bool intake_skip(Intake *intake, uint64_t count, Error *error);
// Little-endian, of 0 to 8 bytes.
MUST_CHECK bool intake_number(Intake *intake, size_t size, uint64_t *number, Error *error);

// Takes bytes that are at hand.
static inline void intake_advance(Intake *intake, size_t count) {
    CHECK(count <= intake->rest.size);
    intake->rest = bytes_drop(intake->rest, count);
    intake->taken += count;
}

// LZ4 and zstd share a frame that carries no content: one of these magics, a size, and the bytes.
static inline bool magic_is_skippable(uint64_t magic) {
    return (magic & ~UINT64_C(0xf)) == 0x184d2a50;
}

MUST_CHECK bool intake_skip_frame(Intake *intake, Error *error); // After its magic.

// Each sets the error and is false.
bool compress_truncated(Error *error);
bool compress_too_large(size_t size_max, Error *error);
bool compress_needs_dictionary(uint64_t id, Error *error);
static inline bool compress_damaged(const char *reason, Error *error) {
    error_set(error, ERROR_DECODE, "%s", reason);
    return false;
}

#define COMPRESS_WRONG_MAGIC "expected the format's magic number, but found other bytes"
#define COMPRESS_WRONG_CHECKSUM "the content does not match its checksum"
#define COMPRESS_WRONG_SIZE "the content does not have its declared size"

#endif
