// Maps: lists of entries whose keys are distinct and not NULL.
#include "sql/function/list_common.h"

static const Type *map_part_type(const Binding *binding, int part) {
    const Type *entry = list_element_type(binding, 0);
    return part == MAP_ENTRIES ? entry : entry->fields[part].type;
}

static Vector *map_part(const Vector *map, int part) {
    return part == MAP_ENTRIES ? map->children : &map->children->children[part];
}

static bool map_bind_result(Binding *binding, const Type *key, const Type *value, Error *error) {
    binding->result = type_map(binding->builder->arena, key, value, error);
    return binding->result != NULL;
}

static bool map_check_keys(Call *call, Error *error) {
    const Vector *keys = map_part(call->result, MAP_KEYS);
    ListIndex index = {0};
    FOR_SELECTED (row, call->selection) {
        Span span = list_span(call->result, row);
        list_index_open(&index, keys, span);
        FOR_ELEMENTS (key, span) {
            if (!keys->nulls[key] && list_index_find(&index, keys, key) == key) continue;
            call_fail(call, row, ERROR_RANGE, "a key is %s",
                      keys->nulls[key] ? "NULL" : "repeated");
            break;
        }
    }
    return list_index_close(&index, error);
}

static bool map_bind_lists(Binding *binding, Error *error) {
    if (binding->argument_count == 0) {
        return map_bind_result(binding, type_of(TYPE_NULL), type_of(TYPE_NULL), error);
    }
    return map_bind_result(binding, list_element_type(binding, 0), list_element_type(binding, 1),
                           error);
}

static bool map_of_lists(Call *call, Error *error) {
    if (call->argument_count == 0) return true;
    const Vector *lists = call->arguments;
    FOR_SELECTED (row, call->selection) {
        uint32_t count = lists[MAP_KEYS].lists[row].count;
        if (count != lists[MAP_VALUES].lists[row].count) {
            call_fail(call, row, ERROR_RANGE, "the lists differ in length");
            continue;
        }
        if (!vector_start_list(call->result, row, count, call->arena, error)) return false;
        for (int part = MAP_KEYS; part <= MAP_VALUES; part++) {
            uint32_t to = call->result->lists[row].start;
            FOR_ELEMENTS (element, lists[part].lists[row]) {
                if (!vector_copy_value(map_part(call->result, part), to++, lists[part].children,
                                       element, call->arena, error)) {
                    return false;
                }
            }
        }
    }
    return map_check_keys(call, error);
}

static bool map_bind_entries(Binding *binding, Error *error) {
    const Type *entry = list_element_type(binding, 0);
    if (entry->kind == TYPE_NULL) {
        return map_bind_result(binding, entry, entry, error) &&
               list_bind_cast(binding, 0, binding->result->element, error);
    }
    if (entry->field_count != 2) {
        return error_set(error, ERROR_BIND, "map_from_entries needs structs of two fields, not %s",
                         type_name(entry).text);
    }
    return map_bind_result(binding, entry->fields[0].type, entry->fields[1].type, error);
}

// The result has the first argument's spans, over these elements.
static void map_share(Call *call, const Vector *elements) {
    call->result->lists = call->arguments[0].lists;
    *call->result->children = *elements;
    call->result->children->type = call->result->type->element;
}

static bool map_of_entries(Call *call, Error *error) {
    map_share(call, call->arguments[0].children);
    return map_check_keys(call, error);
}

bool map_bind_list(Binding *binding, Error *error) {
    return list_bind_result(binding, map_part_type(binding, binding->function->variant), error);
}

bool map_list(Call *call, Error *error) {
    (void)error;
    map_share(call, map_part(call->arguments, call->function->variant));
    return true;
}

// The variant is the part.
static bool map_bind_contains(Binding *binding, Error *error) {
    static const char *const listers[] = {"map_keys", "map_values", "map_entries"};
    ExpressionBuilder *builder = binding->builder;
    int part = binding->function->variant;
    const Expression *pair[] = {
        expression_apply(builder, listers[part], binding->arguments, 1, error),
        binding->arguments[1]};
    if (part == MAP_ENTRIES) {
        pair[1] = expression_apply(builder, "row", &binding->arguments[1], 2, error);
    }
    binding->replacement = expression_apply(builder, "list_contains", pair, COUNT_OF(pair), error);
    return binding->replacement != NULL;
}

// The variant is whether the value is given in a list.
static bool map_bind_lookup(Binding *binding, Error *error) {
    const Type *key = list_bind_sought(binding, 1, map_part_type(binding, MAP_KEYS), error);
    const Type *value = map_part_type(binding, MAP_VALUES);
    if (key == NULL || !map_bind_result(binding, key, value, error) ||
        !binding_cast(binding, 0, binding->result, error)) {
        return false;
    }
    binding->result = value;
    return !binding->function->variant || list_bind_result(binding, value, error);
}

static uint32_t map_find_entry(const Call *call, uint32_t row) {
    const Vector *map = call->arguments;
    return list_find(map_part(map, MAP_KEYS), list_span(map, row), &call->arguments[1], row);
}

bool map_value(Call *call, Error *error) {
    return list_choose_rows(call, map_find_entry, map_part(call->arguments, MAP_VALUES), error);
}

static bool map_value_in_list(Call *call, Error *error) {
    (void)error;
    FOR_SELECTED (row, call->selection) {
        uint32_t entry = map_find_entry(call, row);
        call->result->nulls[row] = call->arguments[0].nulls[row];
        if (entry != VECTOR_NO_ROW) call->result->lists[row] = (Span){entry, 1};
    }
    call->result->children = map_part(call->arguments, MAP_VALUES);
    return true;
}

// The entries of all of each row's maps, end to end.
typedef struct {
    Vector entries;
    uint32_t *latest; // For a key's first entry, its last; for the others, VECTOR_NO_ROW.
} MapMerge;

static void map_pick_merged(ListPicker *picker, uint32_t row) {
    const MapMerge *merge = picker->context;
    const Vector *keys = &merge->entries.children[MAP_KEYS];
    Span span = picker->call->result->lists[row];
    list_index_open(&picker->index, keys, span);
    FOR_ELEMENTS (entry, span) {
        merge->latest[entry] = VECTOR_NO_ROW;
        merge->latest[list_index_find(&picker->index, keys, entry)] = entry;
    }
    FOR_ELEMENTS (entry, span) {
        if (merge->latest[entry] != VECTOR_NO_ROW) list_pick(picker, merge->latest[entry]);
    }
}

static bool map_concat(Call *call, Error *error) {
    Vector entries = *call->result->children;
    FOR_SELECTED (row, call->selection) {
        uint32_t start = entries.count;
        call->result->nulls[row] = 1;
        for (const Vector *map = call->arguments; map < call->arguments + call->argument_count;
             map++) {
            call->result->nulls[row] &= map->nulls[row];
            Span span = list_span(map, row);
            if (!list_copy_elements(&entries, map->children, span, call->arena, error)) {
                return false;
            }
        }
        call->result->lists[row] = (Span){start, entries.count - start};
    }
    MapMerge merge = {entries,
                      arena_reserve_array(call->arena, entries.count, sizeof(uint32_t), error)};
    return merge.latest != NULL && list_pick_rows(call, map_pick_merged, &merge, &entries, error);
}

// clang-format off
#define LISTS(part) {TYPE_MAP}, .run = map_list, .bind = map_bind_list, .variant = (part)
#define SEARCHES(part) .bind = map_bind_contains, .variant = (part), .sees_nulls = true

static const Function map_rows[] = {
    {"map", {TYPE_LIST, TYPE_LIST}, .run = map_of_lists, .bind = map_bind_lists,
     .manual = {"keys, values", "A map, also written `MAP {key: value}`.",
                "map(['a', 'b'], [1, 2])", "{a=1, b=2}"}},
    {"map", .run = map_of_lists, .bind = map_bind_lists},
    {"map_from_entries", {TYPE_LIST}, .run = map_of_entries, .bind = map_bind_entries,
     .manual = {"entries", "A map from structs of a key and a value.",
                "map_from_entries([('a', 1)])", "{a=1}"}},
    {"map_concat", {TYPE_MAP}, .run = map_concat, .bind = list_bind_alike, .variadic = true,
     .sees_nulls = true,
     .manual = {"map...", "The entries of them all. A later value replaces an earlier one.",
                "map_concat(MAP {'a': 1, 'b': 2}, MAP {'a': 3})", "{a=3, b=2}"}},
    {"map_keys", LISTS(MAP_KEYS), .manual = {"map", "Its keys.", "map_keys(MAP {'a': 1})", "[a]"}},
    {"map_values", LISTS(MAP_VALUES),
     .manual = {"map", "Its values.", "map_values(MAP {'a': 1})", "[1]"}},
    {"map_entries", LISTS(MAP_ENTRIES),
     .manual = {"map", "Its entries.", "map_entries(MAP {'a': 1})", "[{'key': a, 'value': 1}]"}},
    {"cardinality", {TYPE_MAP}, TYPE_BIGINT, .run = list_length,
     .manual = {"map", "The number of entries.", "cardinality(MAP {'a': 1})", "1"}},
    {"map_extract_value", {TYPE_MAP, TAKES_ANY}, .run = map_value, .bind = map_bind_lookup,
     .manual = {"map, key", "The key's value, or NULL; also written `map[key]`.",
                "map_extract_value(MAP {'a': 1}, 'a')", "1"}},
    {"map_extract,element_at", {TYPE_MAP, TAKES_ANY}, .run = map_value_in_list,
     .bind = map_bind_lookup, .variant = true, .sees_nulls = true,
     .manual = {"map, key", "A list of the key's value, or an empty one.",
                "map_extract(MAP {'a': 1}, 'a')", "[1]"}},
    {"map_contains,contains", {TYPE_MAP, TAKES_ANY}, SEARCHES(MAP_KEYS),
     .manual = {"map, key", "Whether it has the key.", "map_contains(MAP {'a': 1}, 'a')", "true"}},
    {"map_contains_value", {TYPE_MAP, TAKES_ANY}, SEARCHES(MAP_VALUES),
     .manual = {"map, value", "Whether it has the value.", "map_contains_value(MAP {'a': 1}, 2)",
                "false"}},
    {"map_contains_entry", {TYPE_MAP, TAKES_ANY, TAKES_ANY}, SEARCHES(MAP_ENTRIES),
     .manual = {"map, key, value", "Whether it has the key with this value.",
                "map_contains_entry(MAP {'a': 1}, 'a', 1)", "true"}},
};
// clang-format on

const FunctionFamily map_functions = {"Maps", map_rows, COUNT_OF(map_rows)};
