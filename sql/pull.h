// pull.h: which of a table's rows a pull query must read. A row's key here is its key columns and
// then, if it has a window, that window's start and end, each as base/key.h encodes it.
#ifndef SQL_PULL_H
#define SQL_PULL_H

#include "base/arena.h"
#include "base/type.h"

// It lies above the mark that starts any value, so `key` and then this is past all that start so.
#define KEY_BEYOND BYTES("\xff")

typedef struct {
    Bytes from, until; // The end is not included.
    bool is_point;     // Only `from` can be in it.
} KeySpan;

typedef struct {
    uint32_t offset, size; // In the statement.
    uint32_t column;
} KeyLiteral;

typedef struct {
    const KeySpan *spans; // Ascending and apart. The plan filters what they hold.
    uint32_t span_count;
    bool is_by_key; // Each span has one value of the key columns.

    // Where WHERE gives whole keys as plain literals, the plan does not depend on them, and serves
    // any others in their places. They are in the order of the text, and each key has one for each
    // key column. Its span is then `within`, after the key.
    const KeyLiteral *literals;
    uint32_t literal_count;
    KeySpan within;
} PullKeys;

// Takes a plain literal for a column of this type off the front of the text, and gives it as part
// of a key. `part` is left absent if there is none.
MUST_CHECK bool key_literal_take(Bytes *text, const Type *type, Bytes *part, Arena *arena,
                                 Error *error);

// The span of the keys that are `count` parts and then something `within`.
MUST_CHECK bool key_span_make(KeySpan *span, const Bytes *parts, uint32_t count, KeySpan within,
                              Arena *arena, Error *error);

uint32_t key_spans_settle(KeySpan *spans, uint32_t count); // Sorts and joins them. Their new count.

#endif
