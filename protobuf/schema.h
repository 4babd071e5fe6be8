// schema.h: the messages of a .proto file and its imports, as a graph in which recursion is a
// cycle. A schema is immutable, lives in the arena that parsed it, and borrows from its texts.
#ifndef PROTOBUF_SCHEMA_H
#define PROTOBUF_SCHEMA_H

#include "base/type.h"
#include "protobuf/wire.h"
#include "json/names.h"

enum {
    PROTOBUF_FILES_MAX = 2000,   // In a schema, imports included.
    PROTOBUF_TYPES_MAX = 100000, // Messages and enums, likewise.
    PROTOBUF_NESTING_MAX = 32,   // Of declarations.
    PROTOBUF_NAME_SIZE_MAX = 1000,
};

typedef enum {
    PROTOBUF_DOUBLE,
    PROTOBUF_FLOAT,
    PROTOBUF_INT32,
    PROTOBUF_INT64,
    PROTOBUF_UINT32,
    PROTOBUF_UINT64,
    PROTOBUF_SINT32,
    PROTOBUF_SINT64,
    PROTOBUF_FIXED32,
    PROTOBUF_FIXED64,
    PROTOBUF_SFIXED32,
    PROTOBUF_SFIXED64,
    PROTOBUF_BOOL,
    PROTOBUF_STRING,
    PROTOBUF_BYTES,
    PROTOBUF_ENUM, // This and the next have names of their own.
    PROTOBUF_MESSAGE,
    PROTOBUF_KIND_COUNT,
} ProtobufKind;

typedef struct {
    const char *name;
    ProtobufWire wire;
    TypeKind type;
    uint8_t bits; // Of an integer; else 0.
    bool is_signed, is_zigzag;
} ProtobufKindRow;
extern const ProtobufKindRow protobuf_kinds[PROTOBUF_KIND_COUNT];

typedef enum {
    LABEL_IMPLICIT, // Absence means zero.
    LABEL_OPTIONAL,
    LABEL_REQUIRED,
    LABEL_REPEATED,
} ProtobufLabel;

// What a message stands for, where that is more than its fields.
typedef enum {
    MEANING_NONE,
    MEANING_ENTRY, // Of a map: a key and a value.
    MEANING_WRAPPER,
    MEANING_TIMESTAMP,
    MEANING_DURATION,
    MEANING_DATE,
    MEANING_TIME,
    MEANING_DECIMAL,
    MEANING_JSON_VALUE,
    MEANING_JSON_CONTAINER, // Its one field is the object's members or the array's items.
} ProtobufMeaning;

typedef struct {
    Bytes name;
    int32_t number;
} ProtobufSymbol;

typedef struct {
    Bytes full_name;
    JsonNames names;         // As declared,
    int32_t *numbers;        // and the number of each.
    ProtobufSymbol *symbols; // By number, without aliases.
    uint32_t symbol_count;
} ProtobufEnum;

typedef struct ProtobufMessage ProtobufMessage;

enum { PROTOBUF_NO_ONEOF = -1 };

typedef struct {
    Bytes name;
    uint32_t number;
    ProtobufKind kind;
    ProtobufLabel label;
    ProtobufWire wire; // Of one value.
    bool is_packed, is_extension;
    int32_t oneof;
    const ProtobufMessage *message;
    const ProtobufEnum *enumeration;
    ProtobufCell fallback;    // Its declared default, or absent.
    int32_t precision, scale; // What its options say of a decimal, or -1.
} ProtobufField;

struct ProtobufMessage {
    Bytes name, full_name;
    ProtobufMeaning meaning;
    bool is_map_entry;     // It was made by `map<K, V>`.
    JsonNames names;       // Of the fields.
    ProtobufField *fields; // As declared, and then its extensions.
    uint32_t field_count;
    const ProtobufField **by_number;
    Bytes *oneofs;
    uint32_t oneof_count;
    const ProtobufMessage *parent; // At the top, a message with no name stands for the file.
    uint32_t index;                // Among its parent's.
    const ProtobufMessage **nested;
    uint32_t nested_count;
    const struct ProtobufTable *table; // Gives field i the slot i + 1.
};

typedef struct {
    ProtobufMessage *message; // One of them.
    ProtobufEnum *enumeration;
} ProtobufType;

typedef struct {
    const ProtobufMessage *file; // The main one. It holds its messages, and has its package's name.
    JsonNames names;             // Full names,
    ProtobufType *types;         // and the type of each.
} ProtobufSchema;

// Gives the text of an imported file, which must outlive the schema.
typedef struct {
    bool (*load)(void *context, Bytes path, Bytes *text, Error *error);
    void *context;
} ProtobufImporter;

// The last text is the main file. An import is one of the well-known files, or else is asked of the
// importer; with none, the other texts are taken to supply it. Fails with ERROR_SCHEMA.
MUST_CHECK const ProtobufSchema *protobuf_schema_parse(const Bytes *texts, size_t count,
                                                       const ProtobufImporter *importer_or_null,
                                                       Arena *arena, Error *error);

// The name may leave out the main file's package. An empty one means that file's first message.
MUST_CHECK const ProtobufMessage *protobuf_schema_find(const ProtobufSchema *schema, Bytes name,
                                                       Error *error);

const ProtobufField *protobuf_field_numbered(const ProtobufMessage *message, uint64_t number);
const ProtobufSymbol *protobuf_symbol_numbered(const ProtobufEnum *enumeration, int32_t number);

// "int32", "shop.Order".
Bytes protobuf_field_type_name(const ProtobufField *field);

static inline ProtobufMeaning protobuf_field_meaning(const ProtobufField *field) {
    return field->message == NULL ? MEANING_NONE : field->message->meaning;
}

static inline bool protobuf_field_is_map(const ProtobufField *field) {
    return field->label == LABEL_REPEATED && protobuf_field_meaning(field) == MEANING_ENTRY;
}

static inline bool protobuf_field_can_pack(const ProtobufField *field) {
    return field->label == LABEL_REPEATED && field->wire != WIRE_SIZED && field->wire != WIRE_GROUP;
}

#endif
