// schema.h: an Avro schema as a graph. Names are resolved, so a recursive schema is a cycle. It is
// immutable once parsed, borrows nothing from its text, and lives in the arena that parsed it.
#ifndef AVRO_SCHEMA_H
#define AVRO_SCHEMA_H

#include "base/type.h"
#include "json/tree.h"

#define AVRO_SCHEMA_BYTES_MAX (16 * MIB)
enum {
    AVRO_MEMBERS_MAX = 10000,   // Named types in a schema; fields in a record.
    AVRO_CHOICES_MAX = 1000,    // Branches of a union; aliases of a type or a field.
    AVRO_NAME_BYTES_MAX = 1024, // A namespace and the name that it is joined to.
};

typedef enum {
    AVRO_NULL,
    AVRO_BOOLEAN,
    AVRO_INT,
    AVRO_LONG,
    AVRO_FLOAT,
    AVRO_DOUBLE,
    AVRO_BYTES,
    AVRO_STRING,
    AVRO_FIXED,
    AVRO_ENUM,
    AVRO_RECORD,
    AVRO_ARRAY,
    AVRO_MAP,
    AVRO_UNION,
} AvroKind;

// A logical type that changes how a value reads. Its `type` tells them apart.
typedef struct {
    const char *name;
    AvroKind kind;
    uint32_t size; // Of the fixed that it needs, or 0 for any.
    TypeKind type;
    int32_t multiplier, divisor; // These bring a date or a time to its SQL type's unit.
} AvroLogical;

// How Kafka Connect counts a DATE, a TIME or a TIMESTAMP; NULL for any other kind.
const AvroLogical *avro_connect_logical(TypeKind kind);

typedef struct {
    Bytes *items;
    uint32_t count;
} AvroNames;

typedef struct AvroSchema AvroSchema;

typedef struct {
    Bytes name;
    AvroNames aliases;
    const AvroSchema *schema;
    const JsonNode *default_value; // NULL if it has none. Nothing has checked it.
} AvroField;

struct AvroSchema {
    AvroKind kind;
    const AvroLogical *logical; // NULL if it has none, or one that is unknown or invalid.
    const Type *type;           // A scalar's SQL type. NULL for the nested kinds and unions.
    int64_t size;               // Of every datum, in bytes; -1 if it varies.
    Bytes name;                 // With its namespace. Empty unless the kind has names.
    AvroNames aliases;          // Without their namespaces.
    Bytes connect_name;         // Of a logical type of Kafka Connect's; else empty.
    bool is_entry;              // A record that Kafka Connect has marked as a map's entry.
    uint32_t count;             // Of fields, symbols or branches.
    union {
        const AvroField *fields;
        const Bytes *symbols;
        const AvroSchema *const *branches; // None is a union.
        const AvroSchema *items;           // Of an array or a map.
    };
    const AvroSchema *keys; // Of a map: always a string.
};

// Fails with ERROR_SCHEMA or ERROR_LIMIT, naming the place.
MUST_CHECK const AvroSchema *avro_schema_parse(Bytes text, Arena *arena, Error *error);

// Gives the schema of the last text. Each may use the names that those before it define.
MUST_CHECK const AvroSchema *avro_schema_parse_all(const Bytes *texts, size_t count, Arena *arena,
                                                   Error *error);

// With no logical type, name or members.
MUST_CHECK AvroSchema *avro_schema_create(AvroKind kind, Arena *arena, Error *error);

const char *avro_kind_name(AvroKind kind);
const char *avro_type_name(const AvroSchema *schema); // Of its logical type, else of its kind.
Bytes avro_short_name(Bytes name);                    // Without the namespace.

bool avro_names_have(AvroNames names, Bytes name);
MUST_CHECK bool avro_names_add(AvroNames *names, Bytes name, Arena *arena, Error *error); // Once.

// An array of records of a "key" and a "value", as Kafka Connect writes a map.
bool avro_holds_entries(const AvroSchema *schema);

// Whether a union has several branches besides null. Kafka Connect makes it a STRUCT, with a field
// for each that `avro_branch_label` names.
bool avro_has_alternatives(const AvroSchema *schema);
Bytes avro_branch_label(const AvroSchema *branch);

// A union's branches; any other schema is its own only branch.
static inline uint32_t avro_branch_count(const AvroSchema *schema) {
    return schema->kind == AVRO_UNION ? schema->count : 1;
}

static inline const AvroSchema *avro_branch(const AvroSchema *schema, uint32_t index) {
    return schema->kind == AVRO_UNION ? schema->branches[index] : schema;
}

#endif
