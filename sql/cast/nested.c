// Casts of lists, maps and structs: their parts are cast as vectors, and a part that fails fails
// its row.
#include <stdlib.h>

#include "base/key.h"
#include "sql/cast/kernels.h"

// Casts the parts of the rows in `cast`, noting their failures apart.
static bool cast_parts(const Cast *cast, const Vector *from, Vector *to, Selection selection,
                       Failures *failures, Error *error) {
    Cast parts = {from, to, selection, cast->arena, NULL};
    *failures = (Failures){.arena = cast->arena, .row_count = from->count};
    if (cast->failures != NULL) {
        failures->muted = cast->failures->muted;
        parts.failures = failures;
    }
    return cast_run(parts, to->type, error) && failures_check(failures, error);
}

static int cast_order_keys(const void *left, const void *right) {
    return bytes_compare(*(const Bytes *)left, *(const Bytes *)right);
}

// A cast can make a key NULL, or two keys one.
static bool cast_check_keys(const Cast *cast, const Vector *keys, Error *error) {
    Selection all;
    if (!selection_all(&all, keys->count, cast->arena, error)) return false;
    FOR_SELECTED (row, cast->selection) {
        if (cast->to->nulls[row]) continue;
        Span span = cast->to->lists[row];
        if (memchr(keys->nulls + span.start, 1, span.count) != NULL) {
            cast_fail(cast, row, "a key is NULL");
            continue;
        }
        Selection entries = {all.rows + span.start, span.count};
        Bytes *encoded = keys_encode(keys, NULL, 1, entries, cast->arena, error);
        if (encoded == NULL) return false;
        qsort(encoded, span.count, sizeof *encoded, cast_order_keys);
        uint32_t at = 1;
        while (at < span.count && !bytes_equal(encoded[at - 1], encoded[at])) {
            at++;
        }
        if (at < span.count) cast_fail(cast, row, "a key is repeated");
    }
    return true;
}

// `from` is `cast->from` itself or what that was split into; so too below.
static bool cast_elements(const Cast *cast, const Vector *from, Error *error) {
    Vector *to = cast->to;
    uint8_t *wanted = arena_allocate(cast->arena, from->children->count, error);
    if (wanted == NULL) return false;
    FOR_SELECTED (row, cast->selection) {
        to->lists[row] = from->lists[row];
        memset(wanted + from->lists[row].start, 1, from->lists[row].count);
    }
    Selection elements;
    Failures failures;
    if (!selection_all(&elements, from->children->count, cast->arena, error) ||
        !selection_keep_flagged(&elements, wanted, 1, cast->arena, error) ||
        !cast_parts(cast, from->children, to->children, elements, &failures, error)) {
        return false;
    }
    FOR_SELECTED (row, cast->selection) {
        for (uint32_t at = 0; failures.count > 0 && at < to->lists[row].count; at++) {
            uint32_t element = to->lists[row].start + at;
            failures_inherit(cast->failures, row, &failures, element);
            to->nulls[row] |= failures_find(&failures, element) != NULL;
        }
    }
    if (to->type->kind != TYPE_MAP) return true;
    const Vector *keys = &to->children->children[0];
    bool same_keys = from == cast->from && type_equal(from->children->children[0].type, keys->type);
    return same_keys || cast_check_keys(cast, keys, error);
}

static bool cast_fields(const Cast *cast, const Vector *from, Error *error) {
    Vector *to = cast->to;
    for (uint32_t field = 0; field < to->type->field_count; field++) {
        int32_t partner = struct_find_partner(from->type, to->type, field);
        Failures failures = {0};
        if (partner < 0) {
            vector_set_all_null(&to->children[field]);
        } else if (!cast_parts(cast, &from->children[partner], &to->children[field],
                               cast->selection, &failures, error)) {
            return false;
        }
        for (uint32_t at = 0; failures.count > 0 && at < cast->selection.count; at++) {
            uint32_t row = cast->selection.rows[at];
            failures_inherit(cast->failures, row, &failures, row);
            to->nulls[row] |= failures_find(&failures, row) != NULL;
        }
    }
    // Where a STRUCT is NULL its fields must be, and those may be shared with the source.
    Selection present = cast->selection;
    return !vector_has_nulls(to) || (selection_drop_nulls(&present, to, cast->arena, error) &&
                                     vector_restrict(to, present, cast->arena, error));
}

// Makes each field an entry, with the values cast and the names still text.
static bool cast_fields_to_entries(const Cast *cast, Error *error) {
    const Type *source = cast->from->type, *value_type = cast->to->type->element->fields[1].type;
    const Type *type = type_map(cast->arena, type_of(TYPE_TEXT), value_type, error);
    Vector map;
    if (type == NULL || !vector_create(&map, type, cast->from->count, cast->arena, error)) {
        return false;
    }
    FOR_SELECTED (row, cast->selection) {
        if (!vector_start_list(&map, row, source->field_count, cast->arena, error)) return false;
    }
    Vector *names = &map.children->children[0], *values = &map.children->children[1];
    for (uint32_t field = 0; field < source->field_count; field++) {
        Vector converted = {.type = value_type};
        Failures failures;
        if (!cast_parts(cast, &cast->from->children[field], &converted, cast->selection, &failures,
                        error)) {
            return false;
        }
        FOR_SELECTED (row, cast->selection) {
            uint32_t entry = map.lists[row].start + field;
            names->texts[entry] = source->fields[field].name;
            if (!vector_copy_value(values, entry, &converted, row, cast->arena, error)) {
                return false;
            }
            if (failures_find(&failures, row) == NULL) continue;
            failures_inherit(cast->failures, row, &failures, row);
            cast->to->nulls[row] = 1;
        }
    }
    return cast_elements(cast, &map, error);
}

bool cast_nested(const Cast *cast, Error *error) {
    if (cast->from->type->layout == LAYOUT_LIST) return cast_elements(cast, cast->from, error);
    return cast->to->type->kind == TYPE_MAP ? cast_fields_to_entries(cast, error)
                                            : cast_fields(cast, cast->from, error);
}

// A part that is to be text is made as text at once, which takes a JSON string out of its quotes.
static const Type *cast_part_type(const Cast *cast, const Type *target) {
    return target->kind == TYPE_TEXT ? target : cast->from->type;
}

// The shape of the cast's type, one level deep.
static const Type *cast_split_type(const Cast *cast, Error *error) {
    const Type *target = cast->to->type;
    if (target->kind == TYPE_LIST) {
        return type_list(cast->arena, cast_part_type(cast, target->element), error);
    }
    if (target->kind == TYPE_MAP) {
        const Type *value = cast_part_type(cast, target->element->fields[1].type);
        return type_map(cast->arena, type_of(TYPE_TEXT), value, error);
    }
    Field *fields = arena_reserve_array(cast->arena, target->field_count, sizeof *fields, error);
    if (fields == NULL) return NULL;
    for (uint32_t at = 0; at < target->field_count; at++) {
        fields[at] = target->fields[at];
        fields[at].type = cast_part_type(cast, fields[at].type);
    }
    return type_struct(cast->arena, fields, target->field_count, error);
}

bool cast_by_splitting(const Cast *cast, CastSplitter *split, Error *error) {
    const Type *type = cast_split_type(cast, error);
    Vector parts;
    if (type == NULL || !vector_create(&parts, type, cast->from->count, cast->arena, error)) {
        return false;
    }
    vector_set_all_null(&parts);
    FOR_SELECTED (row, cast->selection) {
        const char *reason = NULL;
        parts.nulls[row] = 0;
        if (!split(cast, row, &parts, &reason, error)) return false;
        if (reason != NULL) cast_fail(cast, row, reason);
    }
    Cast rest = *cast;
    if (!selection_drop_nulls(&rest.selection, cast->to, cast->arena, error)) return false;
    return type->layout == LAYOUT_LIST ? cast_elements(&rest, &parts, error)
                                       : cast_fields(&rest, &parts, error);
}
