// scan.h: the kernels that move many records past one thing each: some constant text, a string or
// a number. The records are independent, so their loads overlap, and no branch depends on what a
// usual record holds. A step reads 64 bytes: 32 for the constant text and 32 for the value after
// it.
#ifndef JSON_SCAN_H
#define JSON_SCAN_H

#include "base/bytes.h"
#include "base/cpu.h"

enum {
    JSON_BLOCK_ROWS = 256, // So that a row's number is a byte.
    JSON_SCAN_WIDTH = BYTES_PADDING / 2,
};

// Padded records, by row. Between steps no cursor is past its record's end.
typedef struct {
    const uint8_t *cursors[JSON_BLOCK_ROWS]; // How far each is known to be sound.
    const uint8_t *starts[JSON_BLOCK_ROWS];  // Where the value in hand starts, after any quote.
    const uint8_t *ends[JSON_BLOCK_ROWS];
    uint8_t escaped[JSON_BLOCK_ROWS]; // The rows whose string in hand has escapes,
    size_t escaped_count;             // and how many they are.
    size_t awkward_count;             // Values in hand that are not short and simple.
} JsonBlock;

// Some of a block's rows, in any order.
typedef struct {
    uint8_t *rows;
    size_t count;
} JsonRows;

// Byte i matches when it lies from `highest[i] - range[i]` to `highest[i]`. Past `size`, all do.
typedef struct {
    uint8_t highest[JSON_SCAN_WIDTH], range[JSON_SCAN_WIDTH];
    uint8_t size;
    uint8_t advance; // From the cursor to the value's start.
} JsonPattern;

static inline bool json_pattern_matches(const JsonPattern *pattern, const uint8_t *at) {
    for (size_t place = 0; place < pattern->size; place++) {
        if ((uint8_t)(pattern->highest[place] - at[place]) > pattern->range[place]) return false;
    }
    return true;
}

// Sorts rows into those whose cursor is at the pattern, and the rest. Both lists come empty, and
// either may lie over the rows.
typedef void JsonSort(JsonBlock *block, const JsonPattern *pattern, JsonRows rows, JsonRows *hits,
                      JsonRows *misses);

// Both give each row that they take its start, and move its cursor past the value there.
typedef struct {
    // Expects nearly all rows to match, with a short and simple value. Any other is a miss.
    JsonSort *quickly;
    // Takes rows that have matched, with values of any mixture. It drops a row whose value is not
    // valid or runs past its end, and returns how many are left.
    size_t (*surely)(JsonBlock *block, size_t advance, JsonRows rows);
} JsonValueScanner;

typedef struct {
    JsonSort *match; // Moves no cursor, and takes no branch, so it suits a mixture of layouts.
    JsonValueScanner string, number;
} JsonScanner;

const JsonScanner *json_scanner(CpuLevel level);

#endif
