// member := header { block } crc size
// Each block has codes of its own, or is stored if that is shorter. An empty stored block follows a
// coded one, so that the next starts on a byte.
#include "base/checksum.h"
#include "base/compress/encoder.h"

enum {
    DEFLATE_STORED = 0,
    DEFLATE_CODED = 2,
    DEFLATE_END_SYMBOL = 256,
    DEFLATE_LITERAL_SYMBOLS = 286,
    DEFLATE_DISTANCE_SYMBOLS = 30,
    DEFLATE_LENGTH_SYMBOLS = 19,
    DEFLATE_LENGTH_BITS_MAX = 7,
    DEFLATE_MATCH_MIN = 3,
    DEFLATE_MATCH_MAX = 258,
    DEFLATE_STORED_OVERHEAD = 5,
};

typedef struct {
    uint32_t counts[HUFFMAN_SYMBOLS_MAX];
    uint16_t codes[HUFFMAN_SYMBOLS_MAX];
    uint8_t lengths[HUFFMAN_SYMBOLS_MAX];
} DeflateCode;

typedef struct {
    unsigned symbol, extra, extra_bits;
} DeflateToken;

// Values come in groups of 2^`group_bits` symbols, and each group has an extra bit more.
static ALWAYS_INLINE DeflateToken deflate_token(unsigned value, unsigned group_bits) {
    unsigned extra_bits = bits_highest(value | 1u << group_bits) - group_bits;
    return (DeflateToken){(extra_bits << group_bits) + (value >> extra_bits),
                          (unsigned)bits_low(value, extra_bits), extra_bits};
}

// Takes the first part off a match, and leaves none too short.
static ALWAYS_INLINE DeflateToken deflate_take_size(unsigned *size) {
    unsigned part =
        *size <= DEFLATE_MATCH_MAX ? *size : MIN(*size - DEFLATE_MATCH_MIN, DEFLATE_MATCH_MAX);
    *size -= part;
    if (part == DEFLATE_MATCH_MAX) return (DeflateToken){.symbol = DEFLATE_LITERAL_SYMBOLS - 1};
    DeflateToken token = deflate_token(part - DEFLATE_MATCH_MIN, 2);
    token.symbol += DEFLATE_END_SYMBOL + 1;
    return token;
}

// With no writer, this counts the token instead.
static ALWAYS_INLINE void deflate_emit(BitWriter *bits, DeflateCode *code, DeflateToken token) {
    if (bits == NULL) {
        code->counts[token.symbol]++;
        return;
    }
    bits_add(bits, code->codes[token.symbol], code->lengths[token.symbol]);
    bits_put(bits, token.extra, token.extra_bits);
}

static ALWAYS_INLINE void deflate_walk(BitWriter *bits, const EncoderBlock *block,
                                       DeflateCode *literals, DeflateCode *distances) {
    const uint8_t *from = block->bytes.data;
    for (size_t index = 0; index < block->match_count; index++) {
        EncoderMatch match = block->matches[index];
        for (const uint8_t *end = from + match.literal_size; from < end; from++) {
            deflate_emit(bits, literals, (DeflateToken){.symbol = *from});
        }
        for (unsigned size = match.size; size > 0;) {
            deflate_emit(bits, literals, deflate_take_size(&size));
            deflate_emit(bits, distances, deflate_token(match.distance - 1, 1));
        }
        from += match.size;
    }
    for (; from < block->bytes.data + block->bytes.size; from++) {
        deflate_emit(bits, literals, (DeflateToken){.symbol = *from});
    }
    deflate_emit(bits, literals, (DeflateToken){.symbol = DEFLATE_END_SYMBOL});
}

// Codes go high bit first, so they are kept backwards.
static void deflate_choose_code(DeflateCode *code, unsigned symbol_count, unsigned length_max) {
    huffman_choose_lengths(code->counts, symbol_count, length_max, code->lengths);
    for (unsigned length = 1, next = 0; length <= length_max; length++, next <<= 1) {
        for (unsigned symbol = 0; symbol < symbol_count; symbol++) {
            if (code->lengths[symbol] != length) continue;
            unsigned reversed = 0;
            for (unsigned bit = 0; bit < length; bit++) {
                reversed = reversed << 1 | (next >> bit & 1);
            }
            code->codes[symbol] = (uint16_t)reversed;
            next++;
        }
    }
}

// Symbol 17 stands for 3 to 10 unused symbols, and 18 for 11 to 138.
static void deflate_walk_lengths(BitWriter *bits, DeflateCode *code, Bytes lengths) {
    for (unsigned at = 0, run; at < lengths.size; at += run < 3 ? 1 : run) {
        for (run = 0; run < 138 && at + run < lengths.size && lengths.data[at + run] == 0;) {
            run++;
        }
        deflate_emit(bits, code,
                     run < 3    ? (DeflateToken){.symbol = lengths.data[at]}
                     : run < 11 ? (DeflateToken){17, run - 3, 3}
                                : (DeflateToken){18, run - 11, 7});
    }
}

static void deflate_describe(BitWriter *bits, const DeflateCode *literals,
                             const DeflateCode *distances) {
    static const uint8_t order[DEFLATE_LENGTH_SYMBOLS] = {16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                                          11, 4,  12, 3, 13, 2, 14, 1, 15};
    uint8_t lengths[DEFLATE_LITERAL_SYMBOLS + DEFLATE_DISTANCE_SYMBOLS];
    memcpy(lengths, literals->lengths, DEFLATE_LITERAL_SYMBOLS);
    memcpy(lengths + DEFLATE_LITERAL_SYMBOLS, distances->lengths, DEFLATE_DISTANCE_SYMBOLS);
    DeflateCode code = {0};
    deflate_walk_lengths(NULL, &code, (Bytes){lengths, sizeof lengths});
    deflate_choose_code(&code, DEFLATE_LENGTH_SYMBOLS, DEFLATE_LENGTH_BITS_MAX);
    bits_add(bits, DEFLATE_LITERAL_SYMBOLS - 257, 5);
    bits_add(bits, DEFLATE_DISTANCE_SYMBOLS - 1, 5);
    bits_add(bits, DEFLATE_LENGTH_SYMBOLS - 4, 4);
    for (size_t index = 0; index < DEFLATE_LENGTH_SYMBOLS; index++) {
        bits_put(bits, code.lengths[order[index]], 3);
    }
    deflate_walk_lengths(bits, &code, (Bytes){lengths, sizeof lengths});
}

static uint8_t *deflate_store(BitWriter bits, Bytes bytes, bool is_last) {
    bits_add(&bits, (unsigned)is_last | DEFLATE_STORED << 1, 3);
    uint8_t *out = bits_end(&bits);
    store_le16(out, (uint16_t)bytes.size);
    store_le16(out + 2, (uint16_t)~bytes.size);
    return encoder_put(out + 4, bytes.data, bytes.size);
}

static uint8_t *gzip_block(uint8_t *out, const EncoderBlock *block) {
    DeflateCode literals = {0}, distances = {0};
    deflate_walk(NULL, block, &literals, &distances);
    deflate_choose_code(&literals, DEFLATE_LITERAL_SYMBOLS, HUFFMAN_BITS_MAX);
    deflate_choose_code(&distances, DEFLATE_DISTANCE_SYMBOLS, HUFFMAN_BITS_MAX);
    BitWriter head = {.out = out};
    bits_add(&head, (unsigned)block->is_last | DEFLATE_CODED << 1, 3);
    deflate_describe(&head, &literals, &distances);
    BitWriter bits = head; // Its address goes nowhere, so it can stay in registers.
    deflate_walk(&bits, block, &literals, &distances);
    uint8_t *end = block->is_last ? bits_end(&bits) : deflate_store(bits, BYTES(""), false);
    if ((size_t)(end - out) < block->bytes.size + DEFLATE_STORED_OVERHEAD) return end;
    return deflate_store((BitWriter){.out = out}, block->bytes, block->is_last);
}

// Deflate, with no name and no time, from an unknown system.
static uint8_t *gzip_begin(uint8_t *out, Bytes input) {
    (void)input;
    return encoder_put(out, "\x1f\x8b\x08\0\0\0\0\0\0\xff", 10);
}

static uint8_t *gzip_end(uint8_t *out, Bytes input) {
    store_le32(out, checksum_crc32(0, input));
    store_le32(out + 4, (uint32_t)input.size);
    return out + 8;
}

const EncoderFormat gzip_format = {
    .distance_max = 32768, .begin = gzip_begin, .block = gzip_block, .end = gzip_end};
