#include "protobuf/shape.h"

#include <stdio.h>

#include "base/value/connect.h"

enum { DECIMAL_DIGITS_UNSTATED = 64, ONEOF_NAME_SIZE = PROTOBUF_NAME_SIZE_MAX + 16 };

typedef struct {
    ProtobufMapping mapping;
    const ProtobufMessage *open[TYPE_DEPTH_MAX]; // Those that the place in hand lies in.
    uint32_t depth, place_count;
    Arena *arena;
    Error *error;
} ProtobufShaper;

TypeKind protobuf_value_kind(const ProtobufField *field, ProtobufMapping mapping) {
    bool is_natural = mapping == PROTOBUF_NATURAL;
    switch (protobuf_field_meaning(field)) {
    case MEANING_WRAPPER: return protobuf_value_kind(field->message->fields, mapping);
    case MEANING_TIMESTAMP: return TYPE_TIMESTAMP;
    case MEANING_DATE: return TYPE_DATE;
    case MEANING_TIME: return TYPE_TIME;
    case MEANING_DURATION: return is_natural ? TYPE_INTERVAL : TYPE_STRUCT;
    // With no scale in the schema, each value has its own.
    case MEANING_DECIMAL: return is_natural && field->scale < 0 ? TYPE_TEXT : TYPE_DECIMAL;
    case MEANING_JSON_VALUE:
    case MEANING_JSON_CONTAINER: return is_natural ? TYPE_JSON : TYPE_STRUCT;
    default: break;
    }
    TypeKind kind = protobuf_kinds[field->kind].type;
    if (is_natural) return kind;
    return kind == TYPE_HUGEINT ? TYPE_BIGINT : kind == TYPE_FLOAT ? TYPE_DOUBLE : kind;
}

const Type *protobuf_scalar_type(const ProtobufField *field, ProtobufMapping mapping, Arena *arena,
                                 Error *error) {
    TypeKind kind = protobuf_value_kind(field, mapping);
    if (kind != TYPE_DECIMAL) return type_of(kind);
    int32_t scale = MAX(field->scale, 0);
    int32_t precision = field->precision > 0 ? field->precision : DECIMAL_DIGITS_UNSTATED;
    return type_decimal(arena, (uint32_t)MAX(precision, scale), (uint32_t)scale, error);
}

static Bytes protobuf_oneof_name(char room[ONEOF_NAME_SIZE], const ProtobufMessage *message,
                                 int32_t oneof) {
    Bytes name = message->oneofs[oneof];
    snprintf(room, ONEOF_NAME_SIZE, "%.*s_%" PRId32, (int)name.size, (const char *)name.data,
             oneof);
    return bytes_of(room);
}

static bool protobuf_is_member(const ProtobufField *field, int32_t oneof, ProtobufMapping mapping) {
    return mapping == PROTOBUF_NATURAL || (field->oneof == oneof && !field->is_extension);
}

static const Type *protobuf_shape_field(ProtobufShaper *shaper, const ProtobufField *field);

static const Type *protobuf_shape_members(ProtobufShaper *shaper, const ProtobufMessage *message,
                                          int32_t oneof) {
    bool has_oneofs = shaper->mapping == PROTOBUF_CONNECT && oneof == PROTOBUF_NO_ONEOF;
    uint32_t count = 0, oneof_count = has_oneofs ? message->oneof_count : 0, room = oneof_count;
    for (uint32_t at = 0; at < message->field_count; at++) {
        room += protobuf_is_member(&message->fields[at], oneof, shaper->mapping);
    }
    shaper->place_count += room;
    if (shaper->place_count > PROTOBUF_PLACES_MAX) {
        error_set(shaper->error, ERROR_LIMIT, "the message has more than %d fields in all",
                  PROTOBUF_PLACES_MAX);
        return NULL;
    }
    Field *fields = arena_allocate_array(shaper->arena, room, sizeof *fields, shaper->error);
    if (fields == NULL) return NULL;
    for (; count < oneof_count; count++) {
        char name[ONEOF_NAME_SIZE];
        fields[count].name = protobuf_oneof_name(name, message, (int32_t)count);
        if (!arena_keep(shaper->arena, &fields[count].name, shaper->error)) return NULL;
        fields[count].type = protobuf_shape_members(shaper, message, (int32_t)count);
        if (fields[count].type == NULL) return NULL;
    }
    for (uint32_t at = 0; at < message->field_count; at++) {
        const ProtobufField *field = &message->fields[at];
        if (!protobuf_is_member(field, oneof, shaper->mapping)) continue;
        fields[count] = (Field){field->name, protobuf_shape_field(shaper, field), false};
        if (fields[count++].type == NULL) return NULL;
    }
    return type_struct(shaper->arena, fields, count, shaper->error);
}

static const Type *protobuf_shape_message(ProtobufShaper *shaper, const ProtobufMessage *message) {
    for (uint32_t at = 0; at < shaper->depth; at++) {
        if (shaper->open[at] != message) continue;
        if (shaper->mapping == PROTOBUF_NATURAL) return type_of(TYPE_JSON);
        error_set(shaper->error, ERROR_SCHEMA, "the message %.*s holds itself, so it has no type",
                  BYTES_SHOWN(message->full_name));
        error_hint(shaper->error, "declare the columns, as deep as they are needed");
        return NULL;
    }
    if (shaper->depth == TYPE_DEPTH_MAX) {
        error_set(shaper->error, ERROR_LIMIT, "messages lie more than %d deep", TYPE_DEPTH_MAX);
        return NULL;
    }
    shaper->open[shaper->depth++] = message;
    const Type *type = protobuf_shape_members(shaper, message, PROTOBUF_NO_ONEOF);
    shaper->depth--;
    return type;
}

static const Type *protobuf_shape_field(ProtobufShaper *shaper, const ProtobufField *field) {
    const Type *type =
        protobuf_value_kind(field, shaper->mapping) == TYPE_STRUCT
            ? protobuf_shape_message(shaper, field->message)
            : protobuf_scalar_type(field, shaper->mapping, shaper->arena, shaper->error);
    if (type == NULL || field->label != LABEL_REPEATED) return type;
    if (!protobuf_field_is_map(field)) return type_list(shaper->arena, type, shaper->error);
    if (type->kind == TYPE_JSON) return type;
    return type_map(shaper->arena, type->fields[0].type, type->fields[1].type, shaper->error);
}

const Type *protobuf_row_type(const ProtobufMessage *message, ProtobufMapping mapping, Arena *arena,
                              Error *error) {
    ProtobufShaper shaper = {mapping, .arena = arena, .error = error};
    return protobuf_shape_message(&shaper, message);
}

const Type *protobuf_field_type(const ProtobufField *field, ProtobufMapping mapping, Arena *arena,
                                Error *error) {
    ProtobufShaper shaper = {mapping, .arena = arena, .error = error};
    return protobuf_shape_field(&shaper, field);
}

static bool protobuf_name_serves(Bytes name, const Field *column, ProtobufMapping mapping) {
    if (mapping == PROTOBUF_NATURAL) {
        return column->declared && bytes_equal_any_case(name, column->name);
    }
    return bytes_equal(name, column->name) || connect_folds_to(name, column->name);
}

ProtobufMember protobuf_member_find(const ProtobufMessage *message, int32_t oneof,
                                    const Field *column, ProtobufMapping mapping) {
    uint32_t exact = json_names_find(&message->names, column->name, 0);
    if (exact != JSON_NO_NAME && protobuf_is_member(&message->fields[exact], oneof, mapping)) {
        return (ProtobufMember){&message->fields[exact], PROTOBUF_NO_ONEOF};
    }
    for (uint32_t at = 0; at < message->field_count; at++) {
        const ProtobufField *field = &message->fields[at];
        if (protobuf_is_member(field, oneof, mapping) &&
            protobuf_name_serves(field->name, column, mapping)) {
            return (ProtobufMember){field, PROTOBUF_NO_ONEOF};
        }
    }
    bool has_oneofs = mapping == PROTOBUF_CONNECT && oneof == PROTOBUF_NO_ONEOF;
    for (int32_t at = 0; has_oneofs && at < (int32_t)message->oneof_count; at++) {
        char name[ONEOF_NAME_SIZE];
        if (protobuf_name_serves(protobuf_oneof_name(name, message, at), column, mapping)) {
            return (ProtobufMember){NULL, at};
        }
    }
    return (ProtobufMember){NULL, PROTOBUF_NO_ONEOF};
}

bool protobuf_type_holds(const Type *wide, const Type *narrow) {
    if (wide->kind == TYPE_DECIMAL && narrow->kind == TYPE_DECIMAL) {
        return wide->scale >= narrow->scale &&
               wide->precision - wide->scale >= narrow->precision - narrow->scale;
    }
    if (type_is_integer(wide) && type_is_integer(narrow)) return wide->kind >= narrow->kind;
    return wide->kind == narrow->kind ||
           (wide->kind == TYPE_DOUBLE && narrow->kind == TYPE_FLOAT) ||
           (wide->kind == TYPE_BLOB && narrow->kind == TYPE_TEXT);
}

static const Type *protobuf_merge_structs(const Type *older, const Type *newer, Arena *arena,
                                          Error *error) {
    uint32_t count = older->field_count;
    Field *fields = arena_reserve_array(arena, count + newer->field_count, sizeof *fields, error);
    if (fields == NULL) return NULL;
    memcpy(fields, older->fields, count * sizeof *fields);
    for (uint32_t at = 0; at < newer->field_count; at++) {
        Field field = newer->fields[at];
        int32_t known = type_find_field(older, field.name);
        if (known < 0 || !bytes_equal(fields[known].name, field.name)) {
            fields[count++] = field;
            continue;
        }
        fields[known].type = protobuf_type_merge(fields[known].type, field.type, arena, error);
        if (fields[known].type == NULL) return NULL;
    }
    return type_struct(arena, fields, count, error);
}

const Type *protobuf_type_merge(const Type *older, const Type *newer, Arena *arena, Error *error) {
    if (type_equal(older, newer)) return older;
    if (!type_is_nested(older) && !type_is_nested(newer)) {
        if (protobuf_type_holds(older, newer)) return older;
        if (protobuf_type_holds(newer, older)) return newer;
    }
    if (older->kind != newer->kind) return type_of_mixed_kinds();
    if (older->kind == TYPE_STRUCT) return protobuf_merge_structs(older, newer, arena, error);
    if (older->kind == TYPE_DECIMAL) {
        int scale = MAX(older->scale, newer->scale);
        int digits = scale + MAX(older->precision - older->scale, newer->precision - newer->scale);
        if (digits > DECIMAL_DIGITS_MAX) return type_of_mixed_kinds();
        return type_decimal(arena, (uint32_t)digits, (uint32_t)scale, error);
    }
    const Type *element = protobuf_type_merge(older->element, newer->element, arena, error);
    if (element == NULL) return NULL;
    if (older->kind == TYPE_LIST) return type_list(arena, element, error);
    return type_map(arena, element->fields[0].type, element->fields[1].type, error);
}
