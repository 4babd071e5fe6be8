// Matches columns to fields.
#include <stdlib.h>

#include "protobuf/write/part.h"

typedef struct {
    ProtobufMapping mapping;
    Arena *arena;
    Error *error;
} ProtobufPlanner;

static bool protobuf_plan_message(ProtobufPlanner *planner, ProtobufPart *part,
                                  const ProtobufMessage *message, const Type *type);

static bool protobuf_plan_field(ProtobufPlanner *planner, ProtobufPart *part, const Type *whole) {
    const ProtobufField *field = part->field;
    const Type *type = whole;
    bool is_list =
        type->kind == TYPE_LIST || (type->kind == TYPE_MAP && protobuf_field_is_map(field));
    if (type->kind == TYPE_NULL) return true;
    if (is_list == (field->label == LABEL_REPEATED)) {
        part->is_list = is_list;
        if (is_list) type = type->element;
        if (field->message != NULL && type->kind == TYPE_STRUCT) {
            return protobuf_plan_message(planner, part, field->message, type);
        }
        if (field->message != NULL && field->message->meaning == MEANING_WRAPPER &&
            protobuf_takes_scalar(field->message->fields, type)) {
            part->is_message = true;
            part->part_count = 1;
            part->parts = arena_reserve(planner->arena, sizeof *part, planner->error);
            if (part->parts == NULL) return false;
            *part->parts = (ProtobufPart){field->message->fields, -1, -1, true, .path = part->path};
            return true;
        }
        if (protobuf_takes_scalar(field, type)) return true;
    }
    return error_set(planner->error, ERROR_SCHEMA,
                     "column \"%s\" is %s, but its field is Protobuf's %s%.*s", part->path,
                     type_name(whole).text, field->label == LABEL_REPEATED ? "repeated " : "",
                     BYTES_SHOWN(protobuf_field_type_name(field)));
}

// `outer` is the oneof's own place and path, if the columns are a oneof's, and else the message's.
static bool protobuf_plan_members(ProtobufPlanner *planner, ProtobufPart *owner,
                                  const ProtobufMessage *message, int32_t oneof, ProtobufPart outer,
                                  const Type *type) {
    for (uint32_t at = 0; at < type->field_count; at++) {
        Field column = {type->fields[at].name, type->fields[at].type, true};
        if (column.type->kind == TYPE_UNUSED) continue;
        ProtobufMember member = protobuf_member_find(message, oneof, &column, planner->mapping);
        if (member.field == NULL && member.oneof == PROTOBUF_NO_ONEOF) {
            member = protobuf_member_find(message, oneof, &column, PROTOBUF_NATURAL);
        }
        ProtobufPart part = {member.field, (int32_t)at, -1, .is_message = false};
        if (oneof != PROTOBUF_NO_ONEOF) {
            part.child = outer.child;
            part.grandchild = (int32_t)at;
        }
        part.path = arena_printf(planner->arena, planner->error, "%s%s%.*s", outer.path,
                                 outer.path[0] == '\0' ? "" : ".", BYTES_SHOWN(column.name));
        if (part.path == NULL) return false;
        if (member.oneof != PROTOBUF_NO_ONEOF && column.type->kind == TYPE_STRUCT) {
            if (protobuf_plan_members(planner, owner, message, member.oneof, part, column.type)) {
                continue;
            }
            return false;
        }
        if (member.field == NULL) {
            return error_set(planner->error, ERROR_SCHEMA,
                             "the message %.*s has no field for \"%s\"",
                             BYTES_SHOWN(message->full_name), part.path);
        }
        part.omits_zero = member.field->label == LABEL_IMPLICIT && !message->is_map_entry;
        owner->parts = arena_grow_array(planner->arena, owner->parts, owner->part_count,
                                        sizeof part, planner->error);
        if (owner->parts == NULL || !protobuf_plan_field(planner, &part, column.type)) return false;
        owner->parts[owner->part_count++] = part;
    }
    return true;
}

static int protobuf_compare_parts(const void *left, const void *right) {
    return (int)((const ProtobufPart *)left)->field->number -
           (int)((const ProtobufPart *)right)->field->number;
}

static bool protobuf_plan_message(ProtobufPlanner *planner, ProtobufPart *part,
                                  const ProtobufMessage *message, const Type *type) {
    part->is_message = true;
    if (!protobuf_plan_members(planner, part, message, PROTOBUF_NO_ONEOF, *part, type)) {
        return false;
    }
    if (part->part_count > 0) {
        qsort(part->parts, part->part_count, sizeof *part, protobuf_compare_parts);
    }
    uint32_t next = 0;
    for (uint32_t at = 0; at < message->field_count; at++) {
        const ProtobufField *field = message->by_number[at];
        uint32_t first = next;
        while (next < part->part_count && part->parts[next].field == field) {
            next++;
        }
        if (next - first > 1 || (next == first && field->label == LABEL_REQUIRED)) {
            return error_set(planner->error, ERROR_SCHEMA, "the field \"%.*s\" of %.*s %s",
                             BYTES_SHOWN(field->name), BYTES_SHOWN(message->full_name),
                             next == first ? "is required, but has no column" : "has two columns");
        }
    }
    return true;
}

const ProtobufEncoder *protobuf_encoder_create(const ProtobufMessage *message, const Type *row,
                                               ProtobufMapping mapping, Arena *arena,
                                               Error *error) {
    ProtobufEncoder *encoder = arena_reserve(arena, sizeof *encoder, error);
    if (encoder == NULL) return NULL;
    *encoder = (ProtobufEncoder){{.path = ""}, mapping};
    ProtobufPlanner planner = {mapping, arena, error};
    return protobuf_plan_message(&planner, &encoder->root, message, row) ? encoder : NULL;
}
