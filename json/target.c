#include "json/target.h"

#include "base/value/connect.h"
#include "json/coerce.h"

static bool json_target_index_fields(JsonTarget *target, Arena *arena, Error *error) {
    const Type *type = target->type;
    uint32_t *used = arena_reserve_array(arena, type->field_count, sizeof *used, error);
    if (used == NULL) return false;
    target->used.rows = used;
    for (uint32_t at = 0; at < type->field_count; at++) {
        if (type->fields[at].type->kind != TYPE_UNUSED) used[target->used.count++] = at;
        if (!json_names_add(&target->names, type->fields[at].name, arena, error)) return false;
    }
    for (uint32_t at = 0; target->coerces && at < type->field_count; at++) {
        Bytes name = type->fields[at].name;
        if (!connect_fold(&name, arena, error)) return false;
        uint32_t twin = json_names_find(&target->names, name, at);
        target->children[at].twin = twin == at ? JSON_NO_NAME : twin;
    }
    return true;
}

static const Type *json_child_type(const Type *type, uint32_t at) {
    return type == NULL ? NULL : type->kind == TYPE_STRUCT ? type->fields[at].type : type->element;
}

static bool json_target_prepare(JsonTarget *target, const Type *with_unions, Arena *arena,
                                Error *error) {
    const Type *type = target->type;
    if (!type_is_nested(type)) return true;
    if (with_unions != NULL && json_is_union(with_unions)) target->alternatives = with_unions;
    bool has_fields = type->kind == TYPE_STRUCT;
    uint32_t count = has_fields ? type->field_count : 1;
    target->children = arena_allocate_array(arena, count, sizeof *target->children, error);
    if (target->children == NULL) return false;
    for (uint32_t at = 0; at < count; at++) {
        JsonTarget *child = &target->children[at];
        *child = (JsonTarget){
            .type = json_child_type(type, at),
            .declared = target->declared || (has_fields && type->fields[at].declared),
            .coerces = target->coerces,
            .parent = target,
        };
        if (!json_target_prepare(child, json_child_type(with_unions, at), arena, error)) {
            return false;
        }
    }
    return !has_fields || json_target_index_fields(target, arena, error);
}

const JsonTarget *json_target_create(const Type *wanted, const JsonCoercion *coercion, Arena *arena,
                                     Error *error) {
    JsonTarget *target = arena_allocate(arena, sizeof *target, error);
    if (target == NULL) return NULL;
    bool coerces = coercion != NULL;
    *target = (JsonTarget){.type = wanted, .declared = coerces, .coerces = coerces};
    return json_target_prepare(target, coerces ? coercion->with_unions : NULL, arena, error)
               ? target
               : NULL;
}

uint32_t json_target_find(const JsonTarget *target, Bytes name, uint32_t guess) {
    uint32_t field = json_names_find(&target->names, name, guess);
    if (field != JSON_NO_NAME || !target->coerces) return field;
    const Type *type = target->type;
    if (guess < type->field_count && connect_folds_to(name, type->fields[guess].name)) return guess;
    return (uint32_t)connect_find_field(type, name);
}
