// connect.h: scalars as Kafka Connect and ksqlDB put them in text. A DATE is its days since 1970, a
// TIME and a TIMESTAMP are milliseconds, a BLOB is base64, and a DOUBLE is as Java spells it.
#ifndef BASE_VALUE_CONNECT_H
#define BASE_VALUE_CONNECT_H

#include "base/value/calendar.h"
#include "base/vector.h"

// Whether the type is written as an integer.
static inline bool connect_is_integer(TypeKind kind) {
    return (kind >= TYPE_TINYINT && kind <= TYPE_BIGINT) ||
           (kind >= TYPE_DATE && kind <= TYPE_TIMESTAMPTZ);
}

// The value of such a type that an integer stands for. False if it is out of range.
MUST_CHECK static inline bool connect_from_integer(TypeKind kind, int64_t integer, int64_t *value) {
    *value = integer;
    if (kind == TYPE_INTEGER) return integer == (int32_t)integer;
    if (kind == TYPE_DATE) return date_is_finite(integer);
    if (kind < TYPE_TIME) return true;
    if (__builtin_mul_overflow(integer, MILLISECOND_US, value)) return false;
    return kind == TYPE_TIME ? *value >= 0 && *value < DAY_US : timestamp_is_finite(*value);
}

static inline int64_t connect_to_integer(TypeKind kind, int64_t value) {
    return kind < TYPE_TIME ? value : floor_divide(value, MILLISECOND_US);
}

// Stores the text in a row of a scalar type, and leaves `nulls` alone. A DECIMAL must fit exactly.
// Dates and times may also be in ISO 8601, and a BOOLEAN is true only for "true" in any case.
// VARCHAR is borrowed if it is valid, and else mended. Fails with ERROR_CONVERSION, quoting the
// text and naming the type, or else for want of memory.
MUST_CHECK bool connect_parse(Vector *vector, uint32_t row, Bytes text, Arena *arena, Error *error);

// Appends a scalar that is not NULL.
void connect_format(Buffer *buffer, const Vector *vector, uint32_t row);

static inline uint8_t connect_upper(uint8_t byte) {
    return ascii_is_letter(byte) ? (uint8_t)(byte & ~0x20) : byte;
}

// Points `name` at a copy in upper case.
MUST_CHECK bool connect_fold(Bytes *name, Arena *arena, Error *error);

// Whether what the data calls `name` is, in upper case, this column or field.
bool connect_folds_to(Bytes name, Bytes column);

// The field of a STRUCT that takes what the data calls `name`: the one named exactly so, else the
// one named so in upper case. -1 if there is none.
int32_t connect_find_field(const Type *type, Bytes name);

#endif
