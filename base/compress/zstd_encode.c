// frame := magic flags window size { block_header literals sequences }
// Each block has tables of its own, and is stored if that is shorter.
#include "base/compress/fse_encode.h"
#include "base/compress/zstd.h"

enum {
    ZSTD_WINDOW_LOG = 20,
    ZSTD_BLOCK_HEADER_SIZE = 3,
    ZSTD_STORED = 0, // Of a block, and of its literals.
    ZSTD_CODED = 2,
    ZSTD_WIDEST_SIZES = 3 << 2, // The form of a literals header that holds any size.
    ZSTD_CODED_LITERALS_MIN = 64,
    ZSTD_STREAMS = 4,
    ZSTD_PLAIN_WEIGHTS_MAX = 128,
    ZSTD_WEIGHTS_LOG_MAX = 6,
    ZSTD_MODE_ONE_SYMBOL = 1,
    ZSTD_MODE_DESCRIBED = 2,
    ZSTD_SMALL_VALUES = 128, // Beyond them, each symbol covers a power of two.
};

static uint8_t *zstd_begin(uint8_t *out, Bytes input) {
    out = encoder_put(out, ZSTD_MAGIC "\x80", 5); // The size takes four bytes.
    *out = (ZSTD_WINDOW_LOG - 10) << 3;
    store_le32(out + 1, (uint32_t)input.size);
    return out + 5;
}

// Up to 128 weights fit in nibbles. More go through two states in turn; NULL if they cannot.
static uint8_t *zstd_put_weights(uint8_t *out, const uint8_t *weights, unsigned count) {
    if (count <= ZSTD_PLAIN_WEIGHTS_MAX) {
        *out++ = (uint8_t)(ZSTD_PLAIN_WEIGHTS_MAX - 1 + count);
        for (unsigned at = 0; at < count; at += 2) {
            *out++ = (uint8_t)(weights[at] << 4 | (at + 1 < count ? weights[at + 1] : 0));
        }
        return out;
    }
    uint32_t counts[FSE_SYMBOLS_MAX] = {0};
    for (unsigned at = 0; at < count; at++) {
        counts[weights[at]]++;
    }
    FseEncoder encoder;
    fse_encoder_build(&encoder, counts, ZSTD_WEIGHTS_LOG_MAX);
    if (encoder.shares.log == 0) return NULL;
    BitWriter bits = {.out = fse_encoder_describe(&encoder, out + 1)};
    unsigned states[2] = {0};
    for (unsigned at = count; at-- > 0; bits_flush(&bits)) {
        states[at % 2] = at + 2 >= count ? fse_encode_last(&encoder, weights[at])
                                         : fse_encode(&encoder, states[at % 2], weights[at], &bits);
    }
    fse_encode_start(&encoder, states[1], &bits);
    fse_encode_start(&encoder, states[0], &bits);
    uint8_t *end = backward_end(&bits);
    *out = (uint8_t)(end - out - 1);
    return end - out <= ZSTD_PLAIN_WEIGHTS_MAX ? end : NULL;
}

typedef struct {
    uint16_t codes[256];
    uint8_t lengths[256];
} ZstdCode;

// Chooses a code and describes it, by the weights of all its symbols but the last.
static uint8_t *zstd_put_code(uint8_t *out, Bytes literals, ZstdCode *code) {
    uint32_t counts[256] = {0};
    for (size_t at = 0; at < literals.size; at++) {
        counts[literals.data[at]]++;
    }
    huffman_choose_lengths(counts, 256, ZSTD_CODE_BITS_MAX, code->lengths);
    uint8_t weights[256] = {0};
    unsigned longest = 0, last = 0;
    for (unsigned length = ZSTD_CODE_BITS_MAX, next = 0; length > 0; length--, next >>= 1) {
        for (unsigned symbol = 0; symbol < 256; symbol++) {
            if (code->lengths[symbol] != length) continue;
            longest = MAX(longest, length);
            last = MAX(last, symbol);
            weights[symbol] = (uint8_t)(longest + 1 - length);
            code->codes[symbol] = (uint16_t)next++;
        }
    }
    return zstd_put_weights(out, weights, last);
}

static uint8_t *zstd_put_stream(uint8_t *out, Bytes literals, const ZstdCode *code) {
    BitWriter bits = {.out = out};
    for (size_t at = literals.size; at-- > 0;) {
        bits_add(&bits, code->codes[literals.data[at]], code->lengths[literals.data[at]]);
        if (at % 4 == 0) bits_flush(&bits);
    }
    return backward_end(&bits);
}

// literals := header bytes | header code size size size stream stream stream stream
static uint8_t *zstd_put_literals(uint8_t *head, Bytes literals) {
    ZstdCode code;
    uint8_t *body = head + 5;
    uint8_t *sizes =
        literals.size < ZSTD_CODED_LITERALS_MIN ? NULL : zstd_put_code(body, literals, &code);
    if (sizes != NULL) {
        uint8_t *out = sizes + (ZSTD_STREAMS - 1) * sizeof(uint16_t);
        size_t share = (literals.size + ZSTD_STREAMS - 1) / ZSTD_STREAMS;
        for (size_t stream = 0; stream < ZSTD_STREAMS; stream++) {
            uint8_t *start = out;
            out = zstd_put_stream(out, bytes_take(bytes_drop(literals, stream * share), share),
                                  &code);
            if (stream + 1 < ZSTD_STREAMS) store_le16(sizes + 2 * stream, (uint16_t)(out - start));
        }
        uint64_t header =
            ZSTD_CODED | ZSTD_WIDEST_SIZES | literals.size << 4 | (uint64_t)(out - body) << 22;
        memcpy(head, &header, 5);
        if ((size_t)(out - head) < literals.size) return out;
    }
    store_le32(head, (uint32_t)(ZSTD_STORED | ZSTD_WIDEST_SIZES | literals.size << 4));
    return encoder_put(head + 3, literals.data, literals.size);
}

// One of a sequence's three numbers. Its symbols stand for aligned ranges, counted from 0.
typedef struct {
    const FseAlphabet *alphabet;
    uint8_t small_symbols[ZSTD_SMALL_VALUES];
    uint32_t counts[FSE_SYMBOLS_MAX];
    FseEncoder encoder;
} ZstdField;

static void zstd_field_start(ZstdField *field, const FseAlphabet *alphabet) {
    field->alphabet = alphabet;
    memset(field->counts, 0, sizeof field->counts);
    for (unsigned symbol = 0, value = 0; value < ZSTD_SMALL_VALUES; symbol++) {
        unsigned end = value + (1u << alphabet->extra_bits[symbol]);
        for (; value < MIN(end, ZSTD_SMALL_VALUES); value++) {
            field->small_symbols[value] = (uint8_t)symbol;
        }
    }
}

typedef struct {
    uint32_t values[ZSTD_FIELD_COUNT];
    unsigned symbols[ZSTD_FIELD_COUNT];
} ZstdSequence;

// A distance is coded as 1 if it repeats the one before, after some literals; else as 3 more.
static ALWAYS_INLINE ZstdSequence zstd_sequence_at(const ZstdField *fields,
                                                   const EncoderMatch *matches, size_t index) {
    EncoderMatch match = matches[index];
    bool repeats =
        index > 0 && match.literal_size > 0 && match.distance == matches[index - 1].distance;
    ZstdSequence sequence = {.values = {[ZSTD_LITERAL_SIZE] = match.literal_size,
                                        [ZSTD_DISTANCE] = repeats ? 1 : match.distance + 3,
                                        [ZSTD_MATCH_SIZE] = match.size - 3u}};
    sequence.symbols[ZSTD_DISTANCE] = bits_highest(sequence.values[ZSTD_DISTANCE]);
#pragma GCC unroll 2
    for (size_t field = ZSTD_LITERAL_SIZE; field <= ZSTD_MATCH_SIZE; field += 2) {
        uint32_t value = sequence.values[field];
        const uint8_t *small = fields[field].small_symbols;
        sequence.symbols[field] =
            value < ZSTD_SMALL_VALUES
                ? small[value]
                : small[ZSTD_SMALL_VALUES - 1] + bits_highest(value / (ZSTD_SMALL_VALUES / 2));
    }
    return sequence;
}

static uint8_t *zstd_put_tables(uint8_t *out, ZstdField *fields, const EncoderBlock *block) {
    for (size_t field = 0; field < ZSTD_FIELD_COUNT; field++) {
        zstd_field_start(&fields[field], zstd_alphabet(field));
    }
    ZstdSequence sequence = {0};
    for (size_t index = 0; index < block->match_count; index++) {
        sequence = zstd_sequence_at(fields, block->matches, index);
#pragma GCC unroll 3
        for (size_t field = 0; field < ZSTD_FIELD_COUNT; field++) {
            fields[field].counts[sequence.symbols[field]]++;
        }
    }
    uint8_t *modes = out++;
    *modes = 0;
    for (size_t field = 0; field < ZSTD_FIELD_COUNT; field++) {
        FseEncoder *encoder = &fields[field].encoder;
        fse_encoder_build(encoder, fields[field].counts, fields[field].alphabet->log_max);
        bool is_lone = encoder->shares.log == 0;
        *modes |=
            (uint8_t)((is_lone ? ZSTD_MODE_ONE_SYMBOL : ZSTD_MODE_DESCRIBED) << (6 - 2 * field));
        *out = (uint8_t)sequence.symbols[field];
        out = is_lone ? out + 1 : fse_encoder_describe(encoder, out);
    }
    return out;
}

// sequences := count [modes tables stream], with the stream in the reverse of the reader's order
static uint8_t *zstd_put_sequences(uint8_t *out, const EncoderBlock *block) {
    static const uint8_t steps[] = {ZSTD_DISTANCE, ZSTD_MATCH_SIZE, ZSTD_LITERAL_SIZE};
    static const uint8_t extras[] = {ZSTD_LITERAL_SIZE, ZSTD_MATCH_SIZE, ZSTD_DISTANCE};
    size_t count = block->match_count;
    if (count >= 128) *out++ = (uint8_t)(128 + (count >> 8));
    *out++ = (uint8_t)count;
    if (count == 0) return out;
    ZstdField fields[ZSTD_FIELD_COUNT];
    BitWriter bits = {.out = zstd_put_tables(out, fields, block)};
    unsigned states[ZSTD_FIELD_COUNT] = {0};
    for (size_t index = count; index-- > 0;) {
        ZstdSequence sequence = zstd_sequence_at(fields, block->matches, index);
#pragma GCC unroll 3
        for (size_t turn = 0; turn < ZSTD_FIELD_COUNT; turn++) {
            size_t field = steps[turn];
            const FseEncoder *encoder = &fields[field].encoder;
            unsigned symbol = sequence.symbols[field];
            states[field] = index + 1 == count ? fse_encode_last(encoder, symbol)
                                               : fse_encode(encoder, states[field], symbol, &bits);
        }
        bits_flush(&bits);
#pragma GCC unroll 3
        for (size_t turn = 0; turn < ZSTD_FIELD_COUNT; turn++) {
            size_t field = extras[turn];
            unsigned width = fields[field].alphabet->extra_bits[sequence.symbols[field]];
            bits_add(&bits, bits_low(sequence.values[field], width), width);
        }
        bits_flush(&bits);
    }
    for (size_t field = ZSTD_FIELD_COUNT; field-- > 0;) {
        fse_encode_start(&fields[field].encoder, states[field], &bits);
    }
    return backward_end(&bits);
}

static Bytes zstd_gather_literals(const EncoderBlock *block) {
    const uint8_t *from = block->bytes.data;
    uint8_t *out = block->spare;
    for (size_t index = 0; index < block->match_count; index++) {
        EncoderMatch match = block->matches[index];
        out = encoder_put_literals(out, from, match.literal_size);
        from += match.literal_size + match.size;
    }
    out = encoder_put(out, from, block->bytes.size - (size_t)(from - block->bytes.data));
    return bytes_between(block->spare, out);
}

static uint8_t *zstd_block(uint8_t *head, const EncoderBlock *block) {
    uint8_t *body = head + ZSTD_BLOCK_HEADER_SIZE;
    uint8_t *end = zstd_put_sequences(zstd_put_literals(body, zstd_gather_literals(block)), block);
    bool is_stored = (size_t)(end - body) >= block->bytes.size;
    if (is_stored) end = encoder_put(body, block->bytes.data, block->bytes.size);
    uint32_t header = (uint32_t)block->is_last |
                      (uint32_t)(is_stored ? ZSTD_STORED : ZSTD_CODED) << 1 |
                      (uint32_t)(end - body) << 3;
    memcpy(head, &header, ZSTD_BLOCK_HEADER_SIZE);
    return end;
}

const EncoderFormat zstd_format = {
    .distance_max = (1u << ZSTD_WINDOW_LOG) - 1, .begin = zstd_begin, .block = zstd_block};
