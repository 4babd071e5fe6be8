// encoder.h: what the four encoders share. encode.c cuts the input into blocks and finds each one's
// matches; a format only writes them down.
#ifndef BASE_COMPRESS_ENCODER_H
#define BASE_COMPRESS_ENCODER_H

#include "base/compress/bits.h"

enum {
    ENCODER_BLOCK_BYTES = 65535, // The most that deflate can store as it is.
    ENCODER_MATCH_MIN = 4,
};

// Some literals, and then a copy of earlier bytes.
typedef struct {
    uint16_t literal_size, size;
    uint32_t distance;
} EncoderMatch;

// Literals follow the last match: at least 5, and it starts at least 12 from the end, as LZ4
// demands.
typedef struct {
    Bytes bytes;
    const EncoderMatch *matches;
    size_t match_count;
    bool is_last;
    uint8_t *spare; // Room for as many bytes as the block has, and 16 more.
} EncoderBlock;

// Each function writes at `out` and returns where it stopped. There is room for three times the
// block and a KiB more, so they may store whole words beyond what they keep.
typedef struct {
    uint32_t distance_max;
    bool has_independent_blocks;
    uint8_t *(*begin)(uint8_t *out, Bytes input);
    uint8_t *(*block)(uint8_t *out, const EncoderBlock *block);
    uint8_t *(*end)(uint8_t *out, Bytes input); // May be NULL.
} EncoderFormat;

extern const EncoderFormat gzip_format, snappy_format, lz4_format, zstd_format;

static inline uint8_t *encoder_put(uint8_t *out, const void *from, size_t size) {
    memcpy(out, from, size);
    return out + size;
}

// The same for the literals before a match, which are mostly few and have 12 bytes behind them.
static inline uint8_t *encoder_put_literals(uint8_t *out, const uint8_t *from, size_t size) {
    if (size > 12) return encoder_put(out, from, size);
    memcpy(out, from, 12);
    return out + size;
}

// Writes bits, low ones first. At most 56 may be added between two flushes.
typedef struct {
    uint8_t *out;
    uint64_t word;
    unsigned count;
} BitWriter;

static ALWAYS_INLINE void bits_add(BitWriter *bits, uint64_t value, unsigned count) {
    bits->word |= value << bits->count;
    bits->count += count;
}

static ALWAYS_INLINE void bits_flush(BitWriter *bits) {
    store_le64(bits->out, bits->word);
    bits->out += bits->count / 8;
    bits->word >>= bits->count & ~7u;
    bits->count %= 8;
}

static ALWAYS_INLINE void bits_put(BitWriter *bits, uint64_t value, unsigned count) {
    bits_add(bits, value, count);
    bits_flush(bits);
}

// Fills the last byte with zeros.
static inline uint8_t *bits_end(BitWriter *bits) {
    bits_flush(bits);
    return bits->out + (bits->count > 0);
}

enum { HUFFMAN_SYMBOLS_MAX = 288, HUFFMAN_BITS_MAX = 15 };

// The lengths of a complete prefix code, none above `length_max`: 0 for a symbol that never occurs,
// unless fewer than two do.
void huffman_choose_lengths(const uint32_t *counts, unsigned symbol_count, unsigned length_max,
                            uint8_t *lengths);

#endif
