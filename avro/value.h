// value.h: reads one value, of any kind, with every check and every message. This defines the
// answers; the steps that read whole columns of the common kinds come here when in doubt.
#ifndef AVRO_VALUE_H
#define AVRO_VALUE_H

#include "avro/measure.h"
#include "base/vector.h"

// Values that take no bytes, such as the items of an array of nulls, cost their writer nothing.
enum { AVRO_WEIGHTLESS_MAX = 10000 }; // In one datum.

// Adds `count` such values to those that a datum has `spent`, or fails with ERROR_DECODE.
MUST_CHECK bool avro_spend_weightless(uint32_t *spent, uint64_t count, Error *error);

// Reads a scalar into a vector whose type its own promotes to. Text is borrowed from the input or
// the schema, or made in the arena. A value that its type cannot have is ERROR_DECODE. Either way
// the cursor moves past it; if the cursor breaks, the outcome means nothing.
MUST_CHECK bool avro_read_scalar(const AvroSchema *schema, AvroCursor *cursor, Vector *vector,
                                 uint32_t row, Arena *arena, Error *error);

// A vector of one scalar, with its own storage.
typedef struct {
    Vector vector;
    uint8_t null;
    union {
        uint64_t words[DECIMAL_WORDS_MAX];
        int64_t integer;
        double real;
        Interval interval;
        Bytes text;
    } storage;
} AvroScalar;

// Reads a scalar as its own type.
MUST_CHECK bool avro_read_alone(const AvroSchema *schema, AvroCursor *cursor, AvroScalar *scalar,
                                Arena *arena, Error *error);

// Appends any value as JSON, in which a union is just its branch. Skipping it must have succeeded.
MUST_CHECK bool avro_write_json(Buffer *buffer, const AvroSchema *schema, AvroCursor cursor,
                                uint32_t *weightless_spent, Arena *arena, Error *error);

#endif
