// text_common.h: what the families of text functions share.
#ifndef SQL_FUNCTION_TEXT_COMMON_H
#define SQL_FUNCTION_TEXT_COMMON_H

#include "base/utf8.h"
#include "sql/function/families.h"

// A function that is written for one row at a time, in one of two ways. Either may fail the row.
typedef struct {
    void (*compute)(Call *call, uint32_t row); // Sets the result.
    void (*write)(Call *call, uint32_t row);   // Appends the result to `call->text`.
} TextRowFunction;

bool text_run_rows(Call *call, Error *error);

#define COMPUTES(function)                                \
    text_run_rows, .settings = &(const TextRowFunction) { \
        .compute = (function)                             \
    }
#define WRITES(function)                                  \
    text_run_rows, .settings = &(const TextRowFunction) { \
        .write = (function)                               \
    }

static inline Bytes text_argument(const Call *call, uint32_t argument, uint32_t row) {
    return call->arguments[argument].texts[row];
}

// A position or a count, held so far inside its type that a few can be added. No text is as long.
static inline int64_t text_count_argument(const Call *call, uint32_t argument, uint32_t row) {
    const int64_t bound = INT64_C(1) << 60;
    return MAX(-bound, MIN(call->arguments[argument].integers[row], bound));
}

// The first `count` characters, or all that there are.
static inline Bytes text_take(Bytes text, int64_t count) {
    return utf8_take(text, (size_t)MAX(0, MIN(count, (int64_t)text.size)));
}

// A result that repeats its arguments stops growing here, and `call_keep_text` then fails the row.
static inline bool text_is_too_long(const Buffer *text) {
    return text->size > TEXT_BYTES_MAX || text->failed;
}

// Appends an element to the list in `row`, which must be the last row to have been given any.
// Returns its index among the elements, or VECTOR_NO_ROW.
MUST_CHECK uint32_t text_list_grow(Call *call, uint32_t row, Error *error);

// The same for a VARCHAR[]. The text is borrowed.
MUST_CHECK bool text_list_append(Call *call, uint32_t row, Bytes text, Error *error);

// The `bind` hook of a function that gives a VARCHAR[].
MUST_CHECK bool text_list_bind(Binding *binding, Error *error);

#endif
