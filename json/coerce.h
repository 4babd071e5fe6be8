// coerce.h: a JSON value as a scalar column, as ksqlDB reads it.
//
//   BOOLEAN         Only true and false.
//   INT, BIGINT     Any number, less its fraction and the bits that do not fit; or text.
//   DOUBLE, DECIMAL A number, or text. A DECIMAL must fit exactly.
//   The time types  As base/value/connect.h has them, as a number or as text.
//   STRING          Anything: an object as compact JSON, and an array as `[a, b]`, with no quotes.
//   BYTES           Base64.
#ifndef JSON_COERCE_H
#define JSON_COERCE_H

#include "base/vector.h"
#include "json/tree.h"

// The value is not null. Text is copied into the arena. Fails with ERROR_CONVERSION, or else for
// want of memory.
MUST_CHECK bool json_coerce(const JsonNode *value, Vector *vector, uint32_t row, Arena *arena,
                            Error *error);

// Kafka Connect makes a union of a JSON schema into a STRUCT whose fields have this name and a
// number, in any case. The data has no object for it, but only the value of the one that is set.
#define JSON_UNION_FIELD "connect_union_field_"
bool json_is_union(const Type *type);

// The field of such a STRUCT that suits a value best, or -1: for an object, that is the one with
// most of its members' names.
int32_t json_union_choose(const Type *alternatives, const JsonNode *value);

#endif
