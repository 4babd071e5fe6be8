// convert.h: parsed values into vectors, one at a time. This defines what fits a type, and words
// what does not. A sampled type takes just the values that would not widen it (else ERROR_MISFIT);
// a declared one takes whatever it can hold exactly (else ERROR_CONVERSION); and a coercing one
// takes what ksqlDB takes (else ERROR_CONVERSION too).
#ifndef JSON_CONVERT_H
#define JSON_CONVERT_H

#include "base/vector.h"
#include "json/target.h"
#include "json/tree.h"

// In `nulls`, while a row is being filled: no member has named this field yet. Its low bit is NULL.
enum { JSON_ABSENT = 3 };

// Start from zeros, and release `scratch` and `spare` at the end.
typedef struct {
    Bytes input;   // What was parsed. Vectors may borrow from it, but not from the tree.
    Arena *arena;  // The vectors'.
    Arena scratch; // Its owner may keep the tree here too, and resets it between values.
    Buffer spare;
    Error fault;
    const JsonNode *column; // Set to the record's member when a fault is one value's.
    bool unlearnable;       // Set when members do not feed coercing fields one for one.
} JsonConverter;

// Both set all of the row, whatever it held. After a failure it must be set again, or made NULL.
MUST_CHECK bool json_convert_record(JsonConverter *converter, const JsonTarget *target,
                                    const JsonNode *record, Vector *columns, uint32_t row);
MUST_CHECK bool json_convert_value(JsonConverter *converter, const JsonTarget *target,
                                   const JsonNode *value, Vector *vector, uint32_t row);

#endif
