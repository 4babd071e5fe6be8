// logical.h: the types of a table's columns as envelopes state them, and how a value gets from the
// form in which it is written to that type.
#ifndef ENGINE_ENVELOPE_LOGICAL_H
#define ENGINE_ENVELOPE_LOGICAL_H

#include "avro/schema.h"
#include "base/vector.h"

typedef struct Logic Logic;

typedef struct {
    Bytes name;
    const Type *type;    // NULL if the envelope does not say.
    const Type *written; // What a decoder reads.
    const Logic *logic;  // From that to the type, or to its elements'; NULL if they are the same.
} TableColumn;

// Each sets all but the name. A faulty schema is ERROR_DECODE or ERROR_LIMIT.
MUST_CHECK bool column_of_connect(TableColumn *column, const JsonNode *schema, Arena *arena,
                                  Error *error);
MUST_CHECK bool column_of_avro(TableColumn *column, const AvroSchema *schema, Arena *arena,
                               Error *error);
MUST_CHECK bool column_of_mysql(TableColumn *column, Bytes type, Arena *arena, Error *error);

// For JSON from Kafka Connect that has no schema, where the user has given the type.
void column_of_declared(TableColumn *column, const Type *type);

// Makes a column with a `written` type one of Connect's logical types. A name that is unknown, or
// does not suit what is written, changes nothing. A decimal is left for the caller to give digits.
void column_take_logic(TableColumn *column, Bytes name);
bool column_is_decimal(const TableColumn *column);

// A vector of this type takes what `column_convert` gives.
const Type *column_converted_type(const TableColumn *column);

// Both store one value that is not NULL. One that cannot be had exactly is ERROR_CONVERSION.
MUST_CHECK bool column_convert(const TableColumn *column, Vector *to, const Vector *written,
                               uint32_t row, Arena *arena, Error *error);
MUST_CHECK bool value_recast(Vector *to, uint32_t to_row, const Vector *from, uint32_t from_row,
                             Arena *arena, Error *error);

// The type of a name that has these two in different tables, or at different times.
MUST_CHECK const Type *types_unite(const Type *old, const Type *new, Arena *arena, Error *error);

#endif
