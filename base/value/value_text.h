// value_text.h: one value of a vector as text and back, as DuckDB's casts to and from VARCHAR do.
#ifndef BASE_VALUE_VALUE_TEXT_H
#define BASE_VALUE_VALUE_TEXT_H

#include "base/vector.h"

// Appends a value of any type. NULL is written as NULL, as it is inside a list.
void value_format(Buffer *buffer, const Vector *vector, uint32_t row);

typedef enum {
    VALUE_CAST,  // Rounds and cuts as a cast does: "2.5" is the BIGINT 3.
    VALUE_EXACT, // Refuses to drop a digit of an integer or DECIMAL, or the time of day of a DATE.
} ValueStrictness;

// Stores the text in a row of any type that is not nested or JSON, and leaves `nulls` alone.
// VARCHAR must be valid UTF-8, and is borrowed; so is a BLOB unless it has \xNN escapes. Fails with
// ERROR_CONVERSION, quoting the text and naming the type, or else for want of memory.
MUST_CHECK bool value_parse(Vector *vector, uint32_t row, Bytes text, ValueStrictness strictness,
                            Arena *arena, Error *error);

#endif
