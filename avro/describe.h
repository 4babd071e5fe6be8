// describe.h: the type that ksqlDB gives to a schema, with the schema's own names. A float is
// DOUBLE, an enum is VARCHAR, a union of several kinds is a STRUCT with a field for each, and an
// array of Kafka Connect's entries is a MAP. A time is BIGINT unless it is as Connect writes it.
// What has no such type is its text: a duration, and a record that lies within itself, which is
// JSON.
#ifndef AVRO_DESCRIBE_H
#define AVRO_DESCRIBE_H

#include "avro/schema.h"

// It borrows the names. Fails with ERROR_LIMIT as `avro_row_add` does.
MUST_CHECK const Type *avro_describe(const AvroSchema *schema, Arena *arena, Error *error);

#endif
