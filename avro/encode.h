// encode.h: columns to datums of a schema. A schema and a type are matched once, into a tree of
// nodes that each know one way to write a value. It is immutable, so threads may share it.
//
// A field that no column feeds gets its default, or else null. So does a NULL where the schema has
// no null, but it has only the default to fall back on.
#ifndef AVRO_ENCODE_H
#define AVRO_ENCODE_H

#include "avro/schema.h"
#include "base/vector.h"

typedef struct AvroEncoding AvroEncoding;

typedef enum {
    AVRO_MATCH_NAMES,  // Exactly, or else in any case.
    AVRO_MATCH_PLACES, // For a schema that was derived from the type.
} AvroMatching;

// It borrows the schema. Fails with ERROR_SCHEMA, naming the field, if the type cannot be written.
MUST_CHECK const AvroEncoding *avro_encoding_create(const AvroSchema *schema, const Type *type,
                                                    AvroMatching matching, Arena *arena,
                                                    Error *error);

// Appends one value. Fails with ERROR_CONVERSION, having written a part, if the schema cannot hold
// this value. The caller checks the buffer.
MUST_CHECK bool avro_encode_value(const AvroEncoding *encoding, const Vector *vector, uint32_t row,
                                  Buffer *out, Error *error);

#endif
