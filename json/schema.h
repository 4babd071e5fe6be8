// schema.h: JSON Schema, as Kafka Connect and ksqlDB write and read it. Only the shape of the data
// is taken from a schema; nothing here validates.
#ifndef JSON_SCHEMA_H
#define JSON_SCHEMA_H

#include "base/type.h"
#include "json/tree.h"

enum { JSON_SCHEMA_PLACES_MAX = 100000 }; // Counting a definition each time that it is used.

// Appends the schema that ksqlDB gives to one of its types. A STRUCT that `is_record` is never
// null, and has the title, unless that is empty. The caller checks the buffer.
void json_schema_derive(Buffer *text, const Type *type, bool is_record, Bytes title);

typedef struct JsonShape JsonShape;

// What a schema says of one place. A `oneOf` or an `anyOf` is a union, as json/coerce.h has them.
// The type is VARCHAR where the schema lists several kinds or allows any, and where it lies within
// itself.
struct JsonShape {
    const Type *type; // With the schema's own names.
    bool is_nullable, is_required;
    bool is_union;
    bool has_entries;              // A MAP that is an array of {"key": ..., "value": ...}.
    const JsonNode *default_value; // NULL if it has none.
    JsonShape *children;           // Of a STRUCT's fields, a LIST's elements or a MAP's values.
};

// Reads the last text, whose `$ref`s may lead into itself or into an earlier one, by its name. The
// shape borrows from the texts. Fails with ERROR_SCHEMA or ERROR_LIMIT.
MUST_CHECK const JsonShape *json_schema_parse(const Bytes *texts, const Bytes *names, size_t count,
                                              Arena *arena, Error *error);

#endif
