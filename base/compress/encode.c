// One greedy search serves all the formats: a table remembers where each hash of five bytes was
// last seen, and the search strides ever faster through bytes that match nothing.
#include "base/compress/encode.h"

#include "base/compress/encoder.h"

enum {
    ENCODE_TABLE_BITS_MIN = 8,
    ENCODE_TABLE_BITS_MAX = 14,
    ENCODE_START_MARGIN = 12, // From a block's end: no match starts later,
    ENCODE_END_MARGIN = 5,    // or ends later.
    ENCODE_PATIENCE_BITS = 6, // The stride grows by one after this many misses, as a power of two.
};

static const EncoderFormat *const encode_formats[COMPRESSION_COUNT] = {
    [COMPRESSION_GZIP] = &gzip_format,
    [COMPRESSION_SNAPPY] = &snappy_format,
    [COMPRESSION_LZ4] = &lz4_format,
    [COMPRESSION_ZSTD] = &zstd_format,
};

typedef struct {
    const uint8_t *data;
    uint32_t *table;
    unsigned shift;
    size_t distance_max;
} Search;

static ALWAYS_INLINE uint32_t *search_slot(const Search *search, size_t at) {
    uint64_t five_bytes = load_le64(search->data + at) << 24;
    return &search->table[five_bytes * UINT64_C(0x9e3779b97f4a7c15) >> search->shift];
}

// Where the bytes from `at` stop matching those `distance` before them.
static ALWAYS_INLINE size_t search_extend(const uint8_t *data, size_t at, size_t distance,
                                          size_t end) {
    for (; at + 8 <= end; at += 8) {
        uint64_t difference = load_le64(data + at) ^ load_le64(data + at - distance);
        if (difference != 0) return at + (size_t)__builtin_ctzll(difference) / 8;
    }
    while (at < end && data[at] == data[at - distance]) {
        at++;
    }
    return at;
}

// Finds the matches from `start` to `end`. None reaches below `floor`.
static size_t search_block(Search search, size_t floor, size_t start, size_t end,
                           EncoderMatch *matches) {
    const uint8_t *data = search.data;
    size_t count = 0, anchor = start;
    for (size_t at = start; at + ENCODE_START_MARGIN <= end;) {
        uint32_t *slot = search_slot(&search, at);
        size_t from = *slot, distance = at - from;
        *slot = (uint32_t)at;
        if (load_le32(data + from) != load_le32(data + at) || from < floor ||
            distance - 1 >= search.distance_max) {
            at += 1 + ((at - anchor) >> ENCODE_PATIENCE_BITS);
            continue;
        }
        size_t stop =
            search_extend(data, at + ENCODER_MATCH_MIN, distance, end - ENCODE_END_MARGIN);
        while (at > anchor && at - distance > floor && data[at - 1] == data[at - 1 - distance]) {
            at--;
        }
        matches[count++] =
            (EncoderMatch){(uint16_t)(at - anchor), (uint16_t)(stop - at), (uint32_t)distance};
        anchor = at = stop;
        if (at + ENCODE_START_MARGIN <= end) *search_slot(&search, at - 2) = (uint32_t)(at - 2);
    }
    return count;
}

bool compress(Compression compression, Bytes input, Buffer *scratch, Buffer *output, Error *error) {
    const EncoderFormat *format = encode_formats[compression];
    CHECK(format != NULL);
    if (input.size > INT32_MAX) {
        return error_set(error, ERROR_LIMIT, "%zu bytes are too many to compress", input.size);
    }
    unsigned bits = bits_highest((uint32_t)input.size | 1u << ENCODE_TABLE_BITS_MIN);
    bits = MIN(bits, ENCODE_TABLE_BITS_MAX);
    size_t table_size = sizeof(uint32_t) << bits, block_max = MIN(input.size, ENCODER_BLOCK_BYTES);
    size_t matches_size = block_max / ENCODER_MATCH_MIN * sizeof(EncoderMatch);
    scratch->size = 0;
    uint8_t *room = buffer_reserve(scratch, table_size + matches_size + block_max + 16);
    if (room == NULL) return buffer_check(scratch, error);
    Search search = {input.data, memset(room, 0, table_size), 64 - bits, format->distance_max};
    EncoderMatch *matches = (void *)(room + table_size);
    EncoderBlock block = {.matches = matches, .spare = room + table_size + matches_size};
    for (size_t start = 0; !block.is_last; start += block.bytes.size) {
        block.bytes = bytes_take(bytes_drop(input, start), ENCODER_BLOCK_BYTES);
        size_t end = start + block.bytes.size;
        block.is_last = end == input.size;
        block.match_count =
            search_block(search, format->has_independent_blocks ? start : 0, start, end, matches);
        uint8_t *out = buffer_reserve(output, 3 * block.bytes.size + KIB);
        if (out == NULL) return buffer_check(output, error);
        if (start == 0) out = format->begin(out, input);
        out = format->block(out, &block);
        if (block.is_last && format->end != NULL) out = format->end(out, input);
        output->size = (size_t)(out - output->data);
    }
    return true;
}
