#include "json/scan.h"

#include "test/unit/test.h"
#include "json/parse.h"

enum { SCAN_SIZE_MAX = 3 * JSON_SCAN_WIDTH };

// Where each level's kernel leaves a record whose value starts at `start`, against the parser.
static void expect_skip(Bytes record, size_t start) {
    const uint8_t *expected = json_skip_value(record, 0);
    for (CpuLevel level = CPU_SCALAR; level < CPU_LEVEL_COUNT; level++) {
        if (!cpu_supports(level)) continue;
        static JsonBlock block;
        block.cursors[200] = record.data;
        block.ends[200] = record.data + record.size;
        JsonPattern anything = {.advance = (uint8_t)start};
        memset(anything.range, UINT8_MAX, sizeof anything.range);
        JsonRows rows = {(uint8_t[]){200}, 1}, hits = {(uint8_t[]){0}, 0},
                 misses = {(uint8_t[]){0}, 0};
        const JsonScanner *scanner = json_scanner(level);
        const JsonValueScanner *values = start == 1 ? &scanner->string : &scanner->number;
        values->quickly(&block, &anything, rows, &hits, &misses);
        EXPECT_INT(hits.count + misses.count, 1);
        EXPECT_THAT(block.cursors[200] == (hits.count == 1 ? expected : record.data),
                    "quickly, at level %d: %.*s", level, BYTES_SHOWN(record));
        block.cursors[200] = record.data;
        block.escaped_count = 0;
        const uint8_t *actual =
            values->surely(&block, start, rows) == 1 ? block.cursors[200] : NULL;
        EXPECT_THAT(actual == expected, "level %d: %.*s", level, BYTES_SHOWN(record));
        if (start == 0 || expected == NULL) continue;
        EXPECT_INT(block.escaped_count,
                   memchr(record.data, '\\', (size_t)(expected - record.data)) != NULL);
    }
}

// A run of one byte with a few pieces laid over it. The padding is of the same stuff.
static Bytes scan_sample(size_t size, uint8_t first, uint8_t filler, const char *const *pieces,
                         uint32_t piece_count) {
    Error error;
    uint8_t *data = arena_reserve(test_arena(), size + BYTES_PADDING, &error);
    CHECK_OK(data != NULL, &error);
    memset(data, filler, size + BYTES_PADDING);
    for (uint32_t count = test_random_below(5); count > 0; count--) {
        Bytes piece = bytes_of(pieces[test_random_below(piece_count)]);
        size_t place = test_random() % 3 == 0 ? size - 1 : test_random_below((uint32_t)size + 2);
        memcpy(data + place, piece.data, piece.size);
    }
    data[0] = first;
    return (Bytes){data, size};
}

TEST(json_string_kernels_agree_with_the_parser) {
    static const char *const pieces[] = {"\"",
                                         "\"",
                                         "\"",
                                         "\"",
                                         "\\\"",
                                         "\\\\",
                                         "\\u00e9",
                                         "\\ud83d\\ude00",
                                         "é",
                                         "😀",
                                         "\xc3",
                                         "\x1f",
                                         " !#\x7f",
                                         "\\",
                                         "\\n",
                                         "\\/",
                                         "€",
                                         "\xe2\x82",
                                         "\x82",
                                         "\xc1\xbf",
                                         "\xe0\x9f\xbf",
                                         "\xed\xa0\x80"};
    for (size_t round = 0; round < 600 * SCAN_SIZE_MAX; round++) {
        expect_skip(scan_sample(1 + round % SCAN_SIZE_MAX, '"', 'a', pieces, COUNT_OF(pieces)), 1);
    }
}

TEST(json_number_kernels_agree_with_the_parser) {
    static const char *const pieces[] = {".", ".", ",", "}", "0", "e", "E-", "-", "/", ":", "\xb5"};
    for (size_t round = 0; round < 200 * SCAN_SIZE_MAX; round++) {
        uint8_t first = (uint8_t)('-' + test_random_below(7));
        size_t size = 1 + round % (round % 2 == 0 ? 7 : SCAN_SIZE_MAX - 1);
        expect_skip(scan_sample(size, first, '9', pieces, COUNT_OF(pieces)), 0);
    }
}

TEST(json_match_kernels_see_every_byte_of_the_pattern_and_no_more) {
    static JsonBlock block;
    static uint8_t records[JSON_BLOCK_ROWS][JSON_SCAN_WIDTH];
    for (size_t size = 1; size <= JSON_SCAN_WIDTH; size++) {
        JsonPattern pattern = {.size = (uint8_t)size, .advance = (uint8_t)size};
        for (size_t at = 0; at < JSON_SCAN_WIDTH; at++) {
            pattern.highest[at] = (uint8_t)(14 + test_random_below(240));
            pattern.range[at] = at >= size ? UINT8_MAX : (uint8_t)(test_random() % 2 * 12);
        }
        uint8_t rows[JSON_BLOCK_ROWS], expected[JSON_BLOCK_ROWS];
        size_t expected_count = 0;
        for (size_t row = 0; row < JSON_BLOCK_ROWS;
             row++) { // Just inside or outside, at each place.
            size_t place = row / 8, outside = row / 2 % 2;
            block.cursors[row] = memcpy(records[row], pattern.highest, JSON_SCAN_WIDTH);
            size_t shift = row % 2 ? pattern.range[place] + outside : 0 - outside;
            records[row][place] = (uint8_t)(pattern.highest[place] - shift);
            rows[row] = (uint8_t)row;
            if (!outside || place >= size) expected[expected_count++] = (uint8_t)row;
        }
        for (CpuLevel level = CPU_SCALAR; level < CPU_LEVEL_COUNT; level++) {
            if (!cpu_supports(level)) continue;
            JsonRows hits = {(uint8_t[JSON_BLOCK_ROWS]){0}, 0},
                     misses = {(uint8_t[JSON_BLOCK_ROWS]){0}, 0};
            json_scanner(level)->match(&block, &pattern, (JsonRows){rows, JSON_BLOCK_ROWS}, &hits,
                                       &misses);
            EXPECT_BYTES(((Bytes){hits.rows, hits.count}), ((Bytes){expected, expected_count}));
            EXPECT(misses.count == JSON_BLOCK_ROWS - expected_count && misses.rows[0] == 2);
        }
    }
}
