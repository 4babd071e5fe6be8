// block := varint_size { tag literal | tag distance }
#include "base/compress/encoder.h"
#include "base/varint.h"

enum {
    SNAPPY_TAG_COPY_1 = 1,
    SNAPPY_TAG_COPY_2 = 2,
    SNAPPY_TAG_LONG_LITERAL = 61 << 2, // Two bytes of size follow.
    SNAPPY_LITERAL_IN_TAG_MAX = 60,
    SNAPPY_COPY_1_SIZE_MAX = 11,
    SNAPPY_COPY_1_DISTANCE_MAX = 2047,
    SNAPPY_COPY_2_SIZE_MAX = 64,
};

static uint8_t *snappy_begin(uint8_t *out, Bytes input) {
    return varint_store(out, input.size);
}

static inline uint8_t *snappy_put_literal_tag(uint8_t *out, size_t size) {
    if (size <= SNAPPY_LITERAL_IN_TAG_MAX) {
        *out = (uint8_t)((size - 1) << 2);
        return out + (size > 0);
    }
    *out = SNAPPY_TAG_LONG_LITERAL;
    store_le16(out + 1, (uint16_t)(size - 1));
    return out + 3;
}

static inline uint8_t *snappy_put_copy(uint8_t *out, size_t size, uint32_t distance) {
    if (size <= SNAPPY_COPY_1_SIZE_MAX && distance <= SNAPPY_COPY_1_DISTANCE_MAX) {
        out[0] =
            (uint8_t)(SNAPPY_TAG_COPY_1 | (size - ENCODER_MATCH_MIN) << 2 | distance >> 8 << 5);
        out[1] = (uint8_t)distance;
        return out + 2;
    }
    for (size_t part; size > 0; size -= part, out += 3) {
        part = MIN(size, SNAPPY_COPY_2_SIZE_MAX);
        out[0] = (uint8_t)(SNAPPY_TAG_COPY_2 | (part - 1) << 2);
        store_le16(out + 1, (uint16_t)distance);
    }
    return out;
}

static uint8_t *snappy_block(uint8_t *out, const EncoderBlock *block) {
    const uint8_t *from = block->bytes.data;
    for (size_t index = 0; index < block->match_count; index++) {
        EncoderMatch match = block->matches[index];
        out = snappy_put_literal_tag(out, match.literal_size);
        out = encoder_put_literals(out, from, match.literal_size);
        out = snappy_put_copy(out, match.size, match.distance);
        from += match.literal_size + match.size;
    }
    size_t left = block->bytes.size - (size_t)(from - block->bytes.data);
    return encoder_put(snappy_put_literal_tag(out, left), from, left);
}

const EncoderFormat snappy_format = {
    .distance_max = UINT16_MAX, .begin = snappy_begin, .block = snappy_block};
