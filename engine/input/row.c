// An input's row: what its format has learned, with the declared and the assumed columns.
#include "engine/input/input.h"

static bool input_put_field(Field **fields, size_t *count, Field field, Arena *arena,
                            Error *error) {
    size_t at = (size_t)type_find_field(&(Type){.fields = *fields, .field_count = (uint32_t)*count},
                                        field.name);
    if (at < *count) {
        field.name = (*fields)[at].name;
        if (field.declared) (*fields)[at] = field;
        return true;
    }
    (*fields)[(*count)++] = field;
    return arena_keep(arena, &(*fields)[*count - 1].name, error);
}

// The input that a declared column belongs to, and its name there.
static const InputSettings *declared_column_owner(const QuerySettings *settings, Bytes *name) {
    Bytes rest = *name, prefix;
    bool has_prefix = bytes_cut(&rest, '.', &prefix);
    for (uint32_t at = 1; has_prefix && at < settings->input_count; at++) {
        if (!bytes_equal_any_case(prefix, bytes_of(settings->inputs[at].name))) continue;
        *name = rest;
        return &settings->inputs[at];
    }
    return settings->inputs;
}

// The type with a NULL field at the path's end, unless records have since put something there.
static const Type *assumption_apply(Assumption assumption, const Type *type, Arena *arena,
                                    Error *error) {
    if (assumption.length == 0) return type;
    if (type->kind == TYPE_LIST) {
        const Type *element = assumption_apply(assumption, type->element, arena, error);
        return element == NULL ? NULL : type_list(arena, element, error);
    }
    if (type->kind != TYPE_STRUCT) return type;
    size_t count = type->field_count;
    Field *fields = arena_reserve_array(arena, count + 1, sizeof *fields, error);
    if (fields == NULL) return NULL;
    memcpy(fields, type->fields, count * sizeof *fields);
    Field absent = {assumption.path[0], type_of(TYPE_NULL), false};
    if (!input_put_field(&fields, &count, absent, arena, error)) return NULL;
    Field *field = count > type->field_count ? &fields[count - 1]
                                             : &fields[type_find_field(type, absent.name)];
    Assumption rest = {assumption.path + 1, assumption.length - 1};
    field->type = assumption_apply(rest, field->type, arena, error);
    return field->type == NULL ? NULL : type_struct(arena, fields, count, error);
}

const Type *input_row(Input *input, Arena *arena, Error *error) {
    const QuerySettings *settings = input->settings;
    const Type *learned = input->format->methods->row(input->format, arena, error);
    learned = learned == NULL ? NULL : type_copy(arena, learned, error);
    if (learned == NULL) return NULL;
    size_t count = learned->field_count;
    Field *fields =
        arena_reserve_array(arena, count + settings->column_count, sizeof *fields, error);
    if (fields == NULL) return NULL;
    memcpy(fields, learned->fields, count * sizeof *fields);
    for (uint32_t at = 0; at < settings->column_count; at++) {
        Field field = {settings->columns[at].name, settings->columns[at].type, true};
        if (declared_column_owner(settings, &field.name) != input->own) continue;
        if (!input_put_field(&fields, &count, field, arena, error)) return NULL;
    }
    const Type *row = type_struct(arena, fields, count, error);
    for (size_t at = 0; row != NULL && at < input->assumed_count; at++) {
        row = assumption_apply(input->assumed[at], row, arena, error);
    }
    return row;
}

// Notes in `path` the names that lead from a type to `owner`, if any do.
static bool assumption_find_path(const Type *type, const Type *owner, Bytes *path, size_t *length) {
    if (type == owner) return true;
    if (type->kind == TYPE_LIST) return assumption_find_path(type->element, owner, path, length);
    for (uint32_t at = 0; at < type->field_count; at++) {
        if (type->fields[at].declared) continue;
        path[(*length)++] = type->fields[at].name;
        if (assumption_find_path(type->fields[at].type, owner, path, length)) return true;
        --*length;
    }
    return false;
}

bool input_assume(Input *input, const Type *row, const Type *owner, Bytes name, bool *assumed,
                  Error *error) {
    Bytes path[TYPE_DEPTH_MAX + 1];
    size_t length = 0;
    *assumed = type_find_field(owner, name) < 0 && assumption_find_path(row, owner, path, &length);
    if (!*assumed) return true;
    path[length++] = name;
    Arena *arena = &input->arena;
    Bytes *kept = arena_reserve_array(arena, length, sizeof *kept, error);
    Assumption *all =
        arena_grow_array(arena, input->assumed, input->assumed_count, sizeof *all, error);
    if (kept == NULL || all == NULL) return false;
    for (size_t at = 0; at < length; at++) {
        kept[at] = path[at];
        if (!arena_keep(arena, &kept[at], error)) return false;
    }
    input->assumed = all;
    all[input->assumed_count++] = (Assumption){kept, length};
    return true;
}
