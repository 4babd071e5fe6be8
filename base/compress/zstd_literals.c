// literals := header ( bytes | byte | [weights] [sizes[6]] streams )
#include "base/compress/zstd.h"

enum { ZSTD_LITERALS_RAW, ZSTD_LITERALS_RUN, ZSTD_LITERALS_NEW_CODE, ZSTD_LITERALS_OLD_CODE };

enum {
    ZSTD_WEIGHTS_MAX = 255, // That are listed. One more is implied.
    ZSTD_STREAMS = 4,
    ZSTD_SYMBOLS_PER_LOAD = 56 / ZSTD_CODE_BITS_MAX,
};

// A symbol of weight w > 0 has 2^(w-1) times the share of codes that the rarest symbols have.
typedef struct {
    uint8_t of[ZSTD_WEIGHTS_MAX + 1];
    size_t count;
} ZstdWeights;

// Two states take turns, until one of them runs out of bits.
static bool zstd_read_coded_weights(Bytes input, ZstdWeights *weights) {
    static const FseAlphabet alphabet = {.symbol_count = ZSTD_CODE_BITS_MAX + 1, .log_max = 6};
    Reader reader = {.input = input};
    FseTable table;
    if (!fse_read_table(&table, &alphabet, &reader)) return false;
    BackwardBits bits = backward_open(reader_rest(&reader));
    const FseState *state = fse_first(&table, &bits);
    const FseState *other = fse_first(&table, &bits);
    if (backward_left(&bits) < 0) return false;
    while (backward_left(&bits) >= 0) {
        if (weights->count + 2 > ZSTD_WEIGHTS_MAX) return false;
        weights->of[weights->count++] = (uint8_t)state->value;
        backward_refill(&bits);
        const FseState *next = fse_next(&table, state, &bits);
        state = other;
        other = next;
    }
    weights->of[weights->count++] = (uint8_t)state->value;
    return true;
}

static bool zstd_read_weights(Reader *reader, ZstdWeights *weights) {
    size_t header = reader_uint8(reader);
    if (header < 128) return zstd_read_coded_weights(reader_bytes(reader, header), weights);
    weights->count = header - 127;
    Bytes nibbles = reader_bytes(reader, (weights->count + 1) / 2);
    if (reader->failed) return false;
    for (size_t at = 0; at < weights->count; at++) {
        weights->of[at] = at % 2 == 0 ? nibbles.data[at / 2] >> 4 : nibbles.data[at / 2] & 15;
    }
    return true;
}

// The last symbol takes the share that brings the total to a power of two. Codes go to the
// lightest symbols first.
static bool zstd_build_code(ZstdWeights *weights, uint16_t *code) {
    uint32_t shares[16] = {0}, total = 0;
    for (size_t symbol = 0; symbol < weights->count; symbol++) {
        uint32_t share = 1u << weights->of[symbol] >> 1;
        shares[weights->of[symbol]] += share;
        total += share;
    }
    if (total == 0 || total >= 1 << ZSTD_CODE_BITS_MAX) return false;
    unsigned longest = bits_highest(total) + 1, scale = ZSTD_CODE_BITS_MAX - longest;
    uint32_t last_share = (1u << longest) - total, last_weight = bits_highest(last_share) + 1;
    if (last_share & (last_share - 1)) return false;
    weights->of[weights->count++] = (uint8_t)last_weight;
    shares[last_weight] += last_share;
    if (shares[1] == 0) return false;
    uint32_t starts[16] = {0};
    for (unsigned weight = 1; weight < longest; weight++) {
        starts[weight + 1] = starts[weight] + (shares[weight] << scale);
    }
    for (size_t symbol = 0; symbol < weights->count; symbol++) {
        unsigned weight = weights->of[symbol];
        if (weight == 0) continue;
        uint16_t entry = (uint16_t)(symbol << 8 | (longest + 1 - weight));
        uint16_t *to = code + starts[weight], four[] = {entry, entry, entry, entry};
        uint32_t count = 1u << (weight - 1 + scale), at = 0;
        for (; at + 4 <= count; at += 4) {
            memcpy(to + at, four, sizeof four);
        }
        for (; at < count; at++) {
            to[at] = entry;
        }
        starts[weight] += count;
    }
    return true;
}

// The 56 bits below `position`, at the top of a word. A marker in the lowest bit rises as they are
// shifted out, and so counts them.
static ALWAYS_INLINE uint64_t zstd_load_marked(const uint8_t *data, ptrdiff_t position) {
    return load_le64(data + (position >> 3) - 7) << (8 - (position & 7)) | 1;
}

static ALWAYS_INLINE uint8_t zstd_take_symbol(const uint16_t *code, uint64_t *word) {
    unsigned entry = code[*word >> (64 - ZSTD_CODE_BITS_MAX)];
    *word <<= entry & 63;
    return (uint8_t)(entry >> 8);
}

// Decodes the first symbols of four streams side by side, because each look-up waits for the one
// before it. Stream n writes from `out + n * stride`. Returns how many each gave, up to `count`.
static ALWAYS_INLINE size_t zstd_interleave(const uint16_t *code, const uint8_t *data,
                                            ptrdiff_t *positions, uint8_t *out, size_t stride,
                                            size_t count) {
    size_t done = 0;
    for (; count - done >= ZSTD_SYMBOLS_PER_LOAD; done += ZSTD_SYMBOLS_PER_LOAD) {
        if ((positions[0] | positions[1] | positions[2] | positions[3]) < 0) break;
        uint64_t words[ZSTD_STREAMS];
#pragma GCC unroll 4
        for (size_t stream = 0; stream < ZSTD_STREAMS; stream++) {
            words[stream] = zstd_load_marked(data, positions[stream]);
        }
#pragma GCC unroll 20
        for (size_t turn = 0; turn < ZSTD_STREAMS * ZSTD_SYMBOLS_PER_LOAD; turn++) {
            size_t stream = turn % ZSTD_STREAMS;
            out[stream * stride + done + turn / ZSTD_STREAMS] =
                zstd_take_symbol(code, &words[stream]);
        }
#pragma GCC unroll 4
        for (size_t stream = 0; stream < ZSTD_STREAMS; stream++) {
            positions[stream] -= __builtin_ctzll(words[stream]);
        }
    }
    return done;
}

static size_t zstd_interleave_plain(const uint16_t *code, const uint8_t *data,
                                    ptrdiff_t *restrict positions, uint8_t *out, size_t stride,
                                    size_t count) {
    return zstd_interleave(code, data, positions, out, stride, count);
}

TARGET_BMI2 static size_t zstd_interleave_bmi2(const uint16_t *code, const uint8_t *data,
                                               ptrdiff_t *restrict positions, uint8_t *out,
                                               size_t stride, size_t count) {
    return zstd_interleave(code, data, positions, out, stride, count);
}

// Decodes `count` symbols, which must use up exactly the `position` bits that `data` has left.
static bool zstd_finish_stream(const uint16_t *code, const uint8_t *data, ptrdiff_t position,
                               uint8_t *out, size_t count) {
    for (size_t at = 0; at < count;) {
        if (position < 0) return false;
        uint64_t word = zstd_load_marked(data, position);
        for (size_t stop = MIN(count, at + ZSTD_SYMBOLS_PER_LOAD); at < stop; at++) {
            out[at] = zstd_take_symbol(code, &word);
        }
        position -= __builtin_ctzll(word);
    }
    return position == 0;
}

// The first three streams have their sizes listed, and each holds a quarter, rounded up.
static bool zstd_decode_four(ZstdLiterals *literals, CpuLevel level, Reader *reader, size_t size) {
    Bytes sizes = reader_bytes(reader, 6);
    size_t stride = (size + 3) / 4;
    if (reader->failed || 3 * stride > size) return false;
    const uint8_t *data = reader->input.data;
    ptrdiff_t starts[ZSTD_STREAMS], positions[ZSTD_STREAMS];
    for (size_t stream = 0; stream < ZSTD_STREAMS; stream++) {
        starts[stream] = (ptrdiff_t)reader->offset;
        size_t stream_size =
            stream < 3 ? load_le16(sizes.data + 2 * stream) : reader_remaining(reader);
        positions[stream] = 8 * starts[stream] + backward_size(reader_bytes(reader, stream_size));
    }
    size_t last_size = size - 3 * stride;
    size_t done = (level == CPU_AVX2 ? zstd_interleave_bmi2 : zstd_interleave_plain)(
        literals->code, data, positions, literals->bytes, stride, last_size);
    for (size_t stream = 0; stream < ZSTD_STREAMS; stream++) {
        if (!zstd_finish_stream(literals->code, data + starts[stream],
                                positions[stream] - 8 * starts[stream],
                                literals->bytes + stream * stride + done,
                                (stream < 3 ? stride : last_size) - done)) {
            return false;
        }
    }
    return true;
}

static bool zstd_decode_coded(ZstdLiterals *literals, CpuLevel level, unsigned type,
                              bool has_one_stream, Bytes coded, size_t size) {
    Reader reader = {.input = coded};
    if (type == ZSTD_LITERALS_NEW_CODE) {
        ZstdWeights weights = {0};
        literals->has_code =
            zstd_read_weights(&reader, &weights) && zstd_build_code(&weights, literals->code);
    }
    if (!literals->has_code) return false;
    if (!has_one_stream) return zstd_decode_four(literals, level, &reader, size);
    Bytes stream = reader_rest(&reader);
    return zstd_finish_stream(literals->code, stream.data, backward_size(stream), literals->bytes,
                              size);
}

// A header holds, from its low end: two bits of type, one or two of format, the literals' size, and
// for coded literals their coded size, in as many bits again.
bool zstd_read_literals(ZstdLiterals *literals, CpuLevel level, Reader *block, Bytes *bytes,
                        Error *error) {
    static const struct {
        uint8_t start, width;
    } layouts[2][4] = {
        {{3, 5}, {4, 12}, {3, 5}, {4, 20}},
        {{4, 10}, {4, 10}, {4, 14}, {4, 18}},
    };
    const uint8_t *header = reader_rest(block).data;
    unsigned type = header[0] & 3, format = header[0] >> 2 & 3;
    bool is_coded = type >= ZSTD_LITERALS_NEW_CODE;
    size_t position = layouts[is_coded][format].start;
    unsigned width = layouts[is_coded][format].width;
    size_t size = bits_read(header, &position, width);
    size_t body_size = type == ZSTD_LITERALS_RAW ? size : 1;
    if (is_coded) body_size = bits_read(header, &position, width);
    reader_bytes(block, position / 8);
    Bytes body = reader_bytes(block, body_size);
    if (block->failed || size > ZSTD_BLOCK_BYTES_MAX) {
        return compress_damaged("a block's literals do not fit in it", error);
    }
    *bytes = type == ZSTD_LITERALS_RAW ? body : (Bytes){literals->bytes, size};
    if (type == ZSTD_LITERALS_RUN) memset(literals->bytes, body.data[0], size);
    return !is_coded || zstd_decode_coded(literals, level, type, format == 0, body, size) ||
           compress_damaged("a block's literals are wrongly coded", error);
}
