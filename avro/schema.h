// schema.h: an Avro schema as a graph. Names are resolved, so a recursive schema is a cycle. It is
// immutable once parsed, borrows nothing from its text, and lives in the arena that parsed it.
#ifndef AVRO_SCHEMA_H
#define AVRO_SCHEMA_H

#include "base/arena.h"

typedef struct AvroSchema AvroSchema;

MUST_CHECK const AvroSchema *avro_schema_parse(Bytes text, Arena *arena, Error *error);

#endif
