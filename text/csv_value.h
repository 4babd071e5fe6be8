// csv_value.h: what the text of a cell means. Numbers and dates are each written by two
// conventions, and a cell alone may not show which: 1.234, 03/04/2026.
#ifndef TEXT_CSV_VALUE_H
#define TEXT_CSV_VALUE_H

#include "base/type.h"
#include "text/csv.h"

typedef enum {
    CONVENTION_POINT, // 1,234.5, and the month first.
    CONVENTION_COMMA, // 1.234,5, and the day first.
    CONVENTION_COUNT,
} Convention;

enum { CSV_NUMBER_BYTES_MAX = 120 }; // Anything longer is text.

typedef struct {
    TypeKind kind;   // BOOLEAN, BIGINT, HUGEINT, DOUBLE, DATE, TIME, TIMESTAMP, or else TEXT.
    int64_t integer; // For a DATE, the timestamp of its midnight. Numbers are in `plain` instead,
    size_t size;     // with no grouping, a point, and any minus first.
    uint8_t plain[CSV_NUMBER_BYTES_MAX];
} CsvValue;

// Reads a cell that is not empty. A convention that the options rule out finds no number, or no
// date. Digits after a needless zero or a plus sign are text, like a postcode or a phone number.
void csv_read_value(Bytes cell, Convention convention, const CsvOptions *options, CsvValue *value);

// The kind of a cell by either convention; TYPE_NULL if it is empty.
TypeKind csv_guess_kind(Bytes text);

bool csv_values_equal(const CsvValue *left, const CsvValue *right);

// The narrowest of those kinds that holds both. TYPE_NULL holds nothing.
TypeKind csv_kind_join(TypeKind left, TypeKind right);

static inline bool csv_kind_is_number(TypeKind kind) {
    return kind >= TYPE_BIGINT && kind <= TYPE_DOUBLE;
}

static inline bool csv_kind_is_typed(TypeKind kind) {
    return kind != TYPE_NULL && kind != TYPE_TEXT;
}

#endif
