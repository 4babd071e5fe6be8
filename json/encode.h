// encode.h: values as JSON, as ksqlDB writes them: scalars are as base/value/connect.h has them,
// with quotes around base64, NaN and the infinities. An encoding is immutable, so threads may share
// it.
#ifndef JSON_ENCODE_H
#define JSON_ENCODE_H

#include "base/vector.h"
#include "json/schema.h"

typedef struct JsonEncoding JsonEncoding;

// With a shape, which it borrows, an object has the schema's members, each fed by the field of its
// name in any case. Where a value is NULL and may not be null, it is the default or else left out.
// Fails with ERROR_SCHEMA, naming the field, if the type does not suit the shape.
MUST_CHECK const JsonEncoding *json_encoding_create(const Type *type, const JsonShape *shape,
                                                    Arena *arena, Error *error);

// Fails with ERROR_CONVERSION, having written a part, for a NULL that the schema has no way to
// write. The caller checks the buffer.
MUST_CHECK bool json_encode_value(const JsonEncoding *encoding, const Vector *vector, uint32_t row,
                                  Buffer *out, Error *error);

#endif
