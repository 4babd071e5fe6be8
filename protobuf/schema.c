#include "protobuf/schema.h"

#include <stdio.h>

#include "base/suggest.h"

const ProtobufKindRow protobuf_kinds[PROTOBUF_KIND_COUNT] = {
    [PROTOBUF_DOUBLE] = {"double", WIRE_FIXED64, .type = TYPE_DOUBLE},
    [PROTOBUF_FLOAT] = {"float", WIRE_FIXED32, .type = TYPE_FLOAT},
    [PROTOBUF_INT32] = {"int32", WIRE_VARINT, TYPE_INTEGER, 32, .is_signed = true},
    [PROTOBUF_INT64] = {"int64", WIRE_VARINT, TYPE_BIGINT, 64, .is_signed = true},
    [PROTOBUF_UINT32] = {"uint32", WIRE_VARINT, TYPE_BIGINT, .bits = 32},
    [PROTOBUF_UINT64] = {"uint64", WIRE_VARINT, TYPE_HUGEINT, .bits = 64},
    [PROTOBUF_SINT32] = {"sint32", WIRE_VARINT, TYPE_INTEGER, 32, true, .is_zigzag = true},
    [PROTOBUF_SINT64] = {"sint64", WIRE_VARINT, TYPE_BIGINT, 64, true, .is_zigzag = true},
    [PROTOBUF_FIXED32] = {"fixed32", WIRE_FIXED32, TYPE_BIGINT, .bits = 32},
    [PROTOBUF_FIXED64] = {"fixed64", WIRE_FIXED64, TYPE_HUGEINT, .bits = 64},
    [PROTOBUF_SFIXED32] = {"sfixed32", WIRE_FIXED32, TYPE_INTEGER, 32, .is_signed = true},
    [PROTOBUF_SFIXED64] = {"sfixed64", WIRE_FIXED64, TYPE_BIGINT, 64, .is_signed = true},
    [PROTOBUF_BOOL] = {"bool", WIRE_VARINT, .type = TYPE_BOOLEAN},
    [PROTOBUF_STRING] = {"string", WIRE_SIZED, .type = TYPE_TEXT},
    [PROTOBUF_BYTES] = {"bytes", WIRE_SIZED, .type = TYPE_BLOB},
    [PROTOBUF_ENUM] = {"enum", WIRE_VARINT, .type = TYPE_TEXT},
    [PROTOBUF_MESSAGE] = {"message", WIRE_SIZED, .type = TYPE_STRUCT},
};

static const ProtobufMessage *protobuf_message_named(const ProtobufSchema *schema, Bytes name) {
    uint32_t at = json_names_find(&schema->names, name, 0);
    return at == JSON_NO_NAME ? NULL : schema->types[at].message;
}

const ProtobufMessage *protobuf_schema_find(const ProtobufSchema *schema, Bytes name,
                                            Error *error) {
    if (name.size == 0) {
        if (schema->file->nested_count > 0) return schema->file->nested[0];
        error_set(error, ERROR_SCHEMA, "the Protobuf schema defines no message");
        return NULL;
    }
    if (name.data[0] == '.') name = bytes_drop(name, 1);
    char qualified[2 * PROTOBUF_NAME_SIZE_MAX + 2];
    snprintf(qualified, sizeof qualified, "%.*s.%.*s", (int)schema->file->full_name.size,
             (const char *)schema->file->full_name.data,
             (int)MIN(name.size, PROTOBUF_NAME_SIZE_MAX), (const char *)name.data);
    const ProtobufMessage *message = protobuf_message_named(schema, name);
    if (message == NULL) message = protobuf_message_named(schema, bytes_of(qualified));
    if (message != NULL) return message;
    error_set(error, ERROR_SCHEMA, "the Protobuf schema has no message \"%.*s\"",
              BYTES_SHOWN(name));
    Suggestion suggestion = {.wanted = name};
    for (uint32_t at = 0; at < schema->file->nested_count; at++) {
        suggest(&suggestion, schema->file->nested[at]->name);
        suggest(&suggestion, schema->file->nested[at]->full_name);
    }
    if (suggestion.found) error_hint(error, "did you mean %.*s?", BYTES_SHOWN(suggestion.best));
    return NULL;
}

const ProtobufField *protobuf_field_numbered(const ProtobufMessage *message, uint64_t number) {
    for (uint32_t low = 0, high = message->field_count; low < high;) {
        uint32_t middle = (low + high) / 2;
        const ProtobufField *field = message->by_number[middle];
        if (field->number == number) return field;
        if (field->number < number) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return NULL;
}

const ProtobufSymbol *protobuf_symbol_numbered(const ProtobufEnum *enumeration, int32_t number) {
    for (uint32_t low = 0, high = enumeration->symbol_count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        const ProtobufSymbol *symbol = &enumeration->symbols[middle];
        if (symbol->number == number) return symbol;
        if (symbol->number < number) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return NULL;
}

Bytes protobuf_field_type_name(const ProtobufField *field) {
    if (field->message != NULL) return field->message->full_name;
    if (field->enumeration != NULL) return field->enumeration->full_name;
    return bytes_of(protobuf_kinds[field->kind].name);
}
