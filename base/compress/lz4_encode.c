// frame := magic flags block_size_max check { size block } 0
// block := { token literals distance } token literals
#include "base/compress/encoder.h"
#include "base/compress/lz4.h"

enum { LZ4_NIBBLE_MAX = 15 };
#define LZ4_IS_STORED 0x80000000u

// Independent blocks of up to 64 KiB, which is all that Java's reader is sure to take.
static uint8_t *lz4_begin(uint8_t *out, Bytes input) {
    (void)input;
    return encoder_put(out, LZ4_MAGIC "\x60\x40\x82", 7);
}

// What a token's nibble could not hold.
static inline uint8_t *lz4_put_rest(uint8_t *out, size_t size) {
    if (size < LZ4_NIBBLE_MAX) return out;
    for (size -= LZ4_NIBBLE_MAX; size >= 255; size -= 255) {
        *out++ = 255;
    }
    *out = (uint8_t)size;
    return out + 1;
}

static uint8_t *lz4_block(uint8_t *head, const EncoderBlock *block) {
    if (block->bytes.size == 0) return head;
    const uint8_t *from = block->bytes.data;
    uint8_t *body = head + sizeof(uint32_t), *out = body;
    for (size_t index = 0; index < block->match_count; index++) {
        EncoderMatch match = block->matches[index];
        size_t excess = match.size - (size_t)ENCODER_MATCH_MIN;
        *out++ = (uint8_t)((size_t)MIN(match.literal_size, LZ4_NIBBLE_MAX) << 4 |
                           MIN(excess, LZ4_NIBBLE_MAX));
        out = encoder_put_literals(lz4_put_rest(out, match.literal_size), from, match.literal_size);
        store_le16(out, (uint16_t)match.distance);
        out = lz4_put_rest(out + sizeof(uint16_t), excess);
        from += match.literal_size + match.size;
    }
    size_t left = block->bytes.size - (size_t)(from - block->bytes.data);
    *out++ = (uint8_t)(MIN(left, LZ4_NIBBLE_MAX) << 4);
    out = encoder_put(lz4_put_rest(out, left), from, left);
    if ((size_t)(out - body) < block->bytes.size) {
        store_le32(head, (uint32_t)(out - body));
        return out;
    }
    store_le32(head, (uint32_t)block->bytes.size | LZ4_IS_STORED);
    return encoder_put(body, block->bytes.data, block->bytes.size);
}

static uint8_t *lz4_end(uint8_t *out, Bytes input) {
    (void)input;
    return encoder_put(out, "\0\0\0\0", 4);
}

const EncoderFormat lz4_format = {.distance_max = UINT16_MAX,
                                  .has_independent_blocks = true,
                                  .begin = lz4_begin,
                                  .block = lz4_block,
                                  .end = lz4_end};
