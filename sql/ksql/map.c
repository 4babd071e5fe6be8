// Maps. A key occurs once in a map, and the order of entries means nothing.
#include "sql/ksql/common.h"

static void map_pick_last(ListPicker *picker, uint32_t row) {
    const Vector *maps = picker->context, *keys = maps->children->children;
    Span span = list_span(maps, row);
    size_t first = picker->picks.size;
    list_index_open(&picker->index, keys, span);
    FOR_ELEMENTS (entry, span) {
        list_pick(picker, VECTOR_NO_ROW);
        if (picker->picks.failed) return;
        size_t place = list_index_find(&picker->index, keys, entry) - span.start;
        store_le32(picker->picks.data + first + place * sizeof entry, entry);
    }
    size_t end = picker->picks.size;
    picker->picks.size = first;
    for (size_t at = first; at < end; at += sizeof(uint32_t)) {
        uint32_t entry = load_le32(picker->picks.data + at);
        if (entry != VECTOR_NO_ROW) list_pick(picker, entry);
    }
}

bool ksql_map_keep_last(Call *call, Error *error) {
    Vector entries = *call->result->children, maps = *call->result;
    maps.children = &entries;
    return list_pick_rows(call, map_pick_last, &maps, &entries, error);
}

bool ksql_map_append(Call *call, uint32_t row, Bytes key, Bytes value, Error *error) {
    uint32_t entry = text_list_grow(call, row, error);
    if (entry == VECTOR_NO_ROW) return false;
    Vector *parts = call->result->children->children;
    parts[0].texts[entry] = key;
    parts[1].texts[entry] = value;
    return true;
}

bool ksql_bind_text_map(Binding *binding, Error *error) {
    const Type *text = type_of(TYPE_TEXT);
    binding->result = type_map(binding->builder->arena, text, text, error);
    return binding->result != NULL;
}

bool type_holds_map(const Type *type) {
    bool found =
        type->kind == TYPE_MAP || (type->kind == TYPE_LIST && type_holds_map(type->element));
    for (uint32_t at = 0; !found && at < type->field_count; at++) {
        found = type_holds_map(type->fields[at].type);
    }
    return found;
}

// `call->text` is a stack of the orders of the maps that are being copied.
static bool canonical_copy(Call *call, Vector *to, uint32_t to_row, const Vector *from,
                           uint32_t row, Error *error) {
    if (from->nulls[row] || !type_is_nested(from->type)) {
        return vector_copy_value(to, to_row, from, row, call->arena, error);
    }
    for (uint32_t at = 0; at < from->type->field_count; at++) {
        if (!canonical_copy(call, &to->children[at], to_row, &from->children[at], row, error)) {
            return false;
        }
    }
    if (from->type->kind == TYPE_STRUCT) return true;
    Span span = from->lists[row];
    size_t base = call->text.size;
    bool is_map = from->type->kind == TYPE_MAP;
    if (is_map) list_order(&call->text, from->children->children, span, (KeyOrder){0});
    bool copied = buffer_check(&call->text, error) &&
                  vector_start_list(to, to_row, span.count, call->arena, error);
    for (uint32_t at = 0; copied && at < span.count; at++) {
        uint32_t source =
            is_map ? load_le32(call->text.data + base + at * sizeof at) : span.start + at;
        copied = canonical_copy(call, to->children, to->lists[to_row].start + at, from->children,
                                source, error);
    }
    call->text.size = base;
    return copied;
}

static bool canonical_row(Call *call, uint32_t row, Error *error) {
    return canonical_copy(call, call->result, row, call->arguments, row, error);
}

const Expression *ksql_canonical(ExpressionBuilder *builder, const Expression *value,
                                 Error *error) {
    static KsqlRowKernel *const kernel = canonical_row;
    static const Function ordered = {"map", .run = ksql_run_rows, .settings = &kernel};
    if (!type_holds_map(value->type)) return value;
    return ksql_wrap(builder, &ordered, value, value->type, error);
}

static bool map_union(Call *call, Error *error) {
    const Vector *maps = call->arguments;
    Vector *entries = call->result->children;
    FOR_SELECTED (row, call->selection) {
        uint32_t start = entries->count;
        for (size_t at = 0; at < 2; at++) {
            Span span = list_span(&maps[at], row);
            if (!list_copy_elements(entries, maps[at].children, span, call->arena, error)) {
                return false;
            }
        }
        call->result->lists[row] = (Span){start, entries->count - start};
        call->result->nulls[row] = maps[0].nulls[row] & maps[1].nulls[row];
    }
    return ksql_map_keep_last(call, error);
}

static bool as_map(Call *call, Error *error) {
    const Vector *lists = call->arguments;
    Vector *maps = call->result;
    FOR_SELECTED (row, call->selection) {
        uint32_t count = MIN(lists[0].lists[row].count, lists[1].lists[row].count);
        if (!vector_start_list(maps, row, count, call->arena, error)) return false;
        for (uint32_t at = 0; at < 2 * count; at++) {
            const Vector *list = &lists[at % 2];
            if (!vector_copy_value(&maps->children->children[at % 2],
                                   maps->lists[row].start + at / 2, list->children,
                                   list->lists[row].start + at / 2, call->arena, error)) {
                return false;
            }
        }
    }
    return ksql_map_keep_last(call, error);
}

static bool as_map_bind(Binding *binding, Error *error) {
    binding->result = type_map(binding->builder->arena, list_element_type(binding, 0),
                               list_element_type(binding, 1), error);
    return binding->result != NULL;
}

static void entries_pick(ListPicker *picker, uint32_t row) {
    const Vector *maps = picker->call->arguments;
    if (picker->call->arguments[1].booleans[row]) {
        list_order(&picker->picks, maps->children->children, maps->lists[row], (KeyOrder){0});
        return;
    }
    FOR_ELEMENTS (entry, maps->lists[row]) {
        list_pick(picker, entry);
    }
}

static bool entries_rows(Call *call, Error *error) {
    Vector entries = *call->arguments[0].children;
    entries.type = call->result->type->element; // Only the fields' names differ.
    return list_pick_rows(call, entries_pick, NULL, &entries, error);
}

static bool entries_bind(Binding *binding, Error *error) {
    const Field *parts = list_element_type(binding, 0)->fields;
    Field fields[] = {{BYTES("K"), parts[0].type, false}, {BYTES("V"), parts[1].type, false}};
    return list_bind_result(binding, type_struct(binding->builder->arena, fields, 2, error), error);
}

// clang-format off
static const Function map_rows[] = {
    {"map_keys", {TYPE_MAP}, .run = map_list, .bind = map_bind_list, .variant = MAP_KEYS,
     .manual = {"map", "Its keys.", "MAP_KEYS(MAP('a' := 1))", "[a]"}},
    {"map_values", {TYPE_MAP}, .run = map_list, .bind = map_bind_list, .variant = MAP_VALUES,
     .manual = {"map", "Its values.", "MAP_VALUES(MAP('a' := 1))", "[1]"}},
    {"map_union", {TYPE_MAP, TYPE_MAP}, .run = map_union, .bind = ksql_bind_alike,
     .sees_nulls = true,
     .manual = {"map, other", "The entries of both; the other's value wins. NULL only if both are.",
                "MAP_UNION(MAP('a' := 1, 'b' := 2), MAP('a' := 3))", "{a=3, b=2}"}},
    {"as_map", {TYPE_LIST, TYPE_LIST}, .run = as_map, .bind = as_map_bind,
     .manual = {"keys, values", "A MAP of the pairs, as far as the shorter array goes.",
                "AS_MAP(ARRAY['a', 'b'], ARRAY[1])", "{a=1}"}},
    {"entries", {TYPE_MAP, TYPE_BOOLEAN}, .run = entries_rows, .bind = entries_bind,
     .manual = {"map, sorted", "Its entries as STRUCT<K, V>, by key if sorted is true.",
                "ENTRIES(MAP('b' := 1, 'a' := 2), true)", "[Struct{K=a,V=2}, Struct{K=b,V=1}]"}},
};
// clang-format on

KSQL_FAMILY(ksql_map_functions, "Maps", map_rows);
