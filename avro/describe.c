#include "avro/describe.h"

#include "avro/shape.h"

typedef struct {
    Arena *arena;
    Error *error;
    const AvroSchema *open[TYPE_DEPTH_MAX]; // Those that the schema in hand lies within.
    uint32_t depth, place_count;
} AvroDescriber;

static const Type *avro_describe_any(AvroDescriber *describer, const AvroSchema *schema);

// A record's fields, or a union's branches.
static const Type *avro_describe_members(AvroDescriber *describer, const AvroSchema *schema) {
    Field *fields =
        arena_reserve_array(describer->arena, schema->count, sizeof *fields, describer->error);
    if (fields == NULL) return NULL;
    bool is_record = schema->kind == AVRO_RECORD;
    size_t count = 0;
    for (uint32_t at = 0; at < schema->count; at++) {
        const AvroSchema *member = is_record ? schema->fields[at].schema : schema->branches[at];
        if (!is_record && member->kind == AVRO_NULL) continue;
        fields[count] = (Field){is_record ? schema->fields[at].name : avro_branch_label(member),
                                .type = avro_describe_any(describer, member)};
        if (fields[count++].type == NULL) return NULL;
    }
    return type_struct(describer->arena, fields, count, describer->error);
}

static const Type *avro_describe_nested(AvroDescriber *describer, const AvroSchema *schema) {
    if (schema->kind == AVRO_RECORD || schema->kind == AVRO_UNION) {
        return avro_describe_members(describer, schema);
    }
    bool has_entries = avro_holds_entries(schema) && schema->items->is_entry;
    const Type *items =
        avro_describe_any(describer, has_entries ? schema->items->fields[1].schema : schema->items);
    if (items == NULL) return NULL;
    return has_entries || schema->kind == AVRO_MAP
               ? type_map(describer->arena, type_of(TYPE_TEXT), items, describer->error)
               : type_list(describer->arena, items, describer->error);
}

static const Type *avro_describe_scalar(const AvroSchema *schema) {
    const Type *type = schema->type;
    if (avro_is_temporal(schema) && schema->logical != avro_connect_logical(type->kind)) {
        return avro_plain_integer_type(schema);
    }
    if (type->kind == TYPE_FLOAT) return type_of(TYPE_DOUBLE);
    return type->kind == TYPE_NULL || type->kind == TYPE_INTERVAL ? type_of(TYPE_TEXT) : type;
}

static const Type *avro_describe_any(AvroDescriber *describer, const AvroSchema *schema) {
    if (schema->kind == AVRO_UNION && !avro_has_alternatives(schema)) {
        for (uint32_t at = 0; at < schema->count; at++) {
            const AvroSchema *branch = schema->branches[at];
            if (branch->kind != AVRO_NULL) return avro_describe_any(describer, branch);
        }
        return type_of(TYPE_TEXT);
    }
    if (++describer->place_count > AVRO_PLACES_MAX || describer->depth == TYPE_DEPTH_MAX) {
        error_set(describer->error, ERROR_LIMIT,
                  "the Avro schema has more than %d fields in all, or is nested more than %d deep",
                  AVRO_PLACES_MAX, TYPE_DEPTH_MAX);
        return NULL;
    }
    if (schema->type != NULL) return avro_describe_scalar(schema);
    for (uint32_t at = 0; at < describer->depth; at++) {
        if (describer->open[at] == schema) return type_of(TYPE_TEXT);
    }
    describer->open[describer->depth++] = schema;
    const Type *type = avro_describe_nested(describer, schema);
    describer->depth--;
    return type;
}

const Type *avro_describe(const AvroSchema *schema, Arena *arena, Error *error) {
    return avro_describe_any(&(AvroDescriber){.arena = arena, .error = error}, schema);
}
