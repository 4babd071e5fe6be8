// decompress.h: the contract that the four codecs' targets check.
#ifndef FUZZ_DECOMPRESS_H
#define FUZZ_DECOMPRESS_H

#include "base/compress/compress.h"
#include "fuzz/fuzz.h"

#define FUZZ_OUTPUT_BYTES_MAX MIB

// Hands over the `Bytes` at `context` in pieces whose sizes follow from the bytes themselves.
static inline bool fuzz_read_piece(void *context, uint8_t *room, size_t capacity, size_t *size,
                                   Error *error) {
    (void)error;
    Bytes *rest = context;
    Bytes piece = bytes_take(*rest, MIN(capacity, rest->size > 0 ? 1u + rest->data[0] : 0));
    memcpy(room, piece.data, piece.size);
    *size = piece.size;
    *rest = bytes_drop(*rest, piece.size);
    return true;
}

// A stream gives what the whole message gave, or fails as it did, unless it meets its own limit.
static inline void fuzz_check_stream(Compression compression, Bytes input, ErrorCode code,
                                     Bytes expected) {
    Error error = {0};
    DecompressStream *stream =
        decompress_stream_create(compression, fuzz_read_piece, &input, &error);
    CHECK(stream != NULL);
    Bytes piece;
    while (decompress_stream_next(stream, &piece, &error) && piece.size > 0) {
        CHECK(code != ERROR_NONE || bytes_start_with(expected, piece));
        expected = bytes_drop(expected, piece.size);
    }
    CHECK(error.code == ERROR_LIMIT || (error.code == code && expected.size == 0));
    decompress_stream_destroy(stream);
}

// The answer depends on neither the processor, the padding, nor the decompressor's earlier work,
// and the cap is exact.
static inline void fuzz_check_decompress(Compression compression, Bytes input) {
    Error error = {0}, twin_error = {0};
    Buffer padded = {0}, output = {0}, twin = {0};
    Decompressor *decompressor = decompressor_create(&error);
    buffer_append(&padded, input);
    CHECK(decompressor != NULL && !padded.failed);
    memset(padded.data + padded.size, 0, BYTES_PADDING);
    bool is_sound = decompress(decompressor, compression, buffer_bytes(&padded),
                               FUZZ_OUTPUT_BYTES_MAX, &output, &error);
    CHECK(is_sound == (error.code == ERROR_NONE));
    CHECK(output.size <= (is_sound ? FUZZ_OUTPUT_BYTES_MAX : 0));

    memset(padded.data + padded.size, 0xff, BYTES_PADDING);
    decompressor_use_level(decompressor, CPU_SCALAR);
    size_t size_max = is_sound ? output.size : FUZZ_OUTPUT_BYTES_MAX;
    CHECK(is_sound == decompress(decompressor, compression, buffer_bytes(&padded), size_max, &twin,
                                 &twin_error));
    CHECK(bytes_equal(buffer_bytes(&output), buffer_bytes(&twin)));
    if (output.size > 0) {
        CHECK(!decompress(decompressor, compression, buffer_bytes(&padded), size_max - 1, &twin,
                          &twin_error));
        CHECK(twin_error.code == ERROR_LIMIT);
    }
    bool can_stream = compression == COMPRESSION_GZIP || compression == COMPRESSION_ZSTD;
    if (can_stream && error.code != ERROR_LIMIT) {
        fuzz_check_stream(compression, input, error.code, buffer_bytes(&output));
    }
    decompressor_destroy(decompressor);
    buffer_release(&padded);
    buffer_release(&output);
    buffer_release(&twin);
}

// A match, for decoders that go byte by byte. False if it starts before the output does.
static inline bool fuzz_repeat(Buffer *output, uint64_t distance, size_t length) {
    if (distance == 0 || distance > output->size) return false;
    for (; length > 0; length--) {
        buffer_append_byte(output, output->data[output->size - (size_t)distance]);
    }
    return true;
}

// With nothing `expected`, the input must be refused.
static inline void fuzz_check_output(Compression compression, Bytes input, const Buffer *expected) {
    Error error;
    Buffer padded = {0}, output = {0};
    Decompressor *decompressor = decompressor_create(&error);
    CHECK(decompressor != NULL);
    buffer_append(&padded, input);
    CHECK((expected != NULL) == decompress(decompressor, compression, buffer_bytes(&padded),
                                           FUZZ_OUTPUT_BYTES_MAX, &output, &error));
    CHECK(expected == NULL || bytes_equal(buffer_bytes(&output), buffer_bytes(expected)));
    decompressor_destroy(decompressor);
    buffer_release(&padded);
    buffer_release(&output);
}

#endif
