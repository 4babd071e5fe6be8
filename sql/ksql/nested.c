// Making ARRAY, MAP and STRUCT values and reaching into them. An element that fails is NULL.
#include "sql/ksql/common.h"

static bool constructor_excuse_parts(Binding *binding, Error *error) {
    for (uint32_t at = 0; at < binding->argument_count; at++) {
        binding->arguments[at] = expression_excuse(binding->builder, binding->arguments[at], error);
        if (binding->arguments[at] == NULL) return false;
    }
    return true;
}

// Every `step`th argument from `first` on, as a list.
static const Expression *constructor_list(Binding *binding, uint32_t first, uint32_t step,
                                          const char *what, Error *error) {
    ExpressionBuilder *builder = binding->builder;
    uint32_t count = binding->argument_count / step;
    const Expression **items = arena_reserve_array(builder->arena, count, sizeof *items, error);
    if (items == NULL) return NULL;
    for (uint32_t at = 0; at < count; at++) {
        items[at] = binding->arguments[first + at * step];
    }
    const Type *type = ksql_unify(builder, items, count, error);
    if (type == NULL) return NULL;
    if (type->kind == TYPE_NULL) {
        error_set(error, ERROR_BIND, "%s have no type, since %s", what,
                  count == 0 ? "there are none" : "all are NULL");
        error_hint(error, "give one such as CAST(NULL AS type)");
        return NULL;
    }
    for (uint32_t at = 0; at < count; at++) {
        items[at] = expression_excuse(builder, items[at], error);
        if (items[at] == NULL) return NULL;
    }
    return expression_apply(builder, "list_value", items, count, error);
}

static bool array_bind(Binding *binding, Error *error) {
    binding->replacement = constructor_list(binding, 0, 1, "the ARRAY's elements", error);
    return binding->replacement != NULL;
}

static bool map_bind(Binding *binding, Error *error) {
    if (binding->argument_count % 2 != 0) {
        return error_set(error, ERROR_BIND, "write MAP(key := value, ...)");
    }
    const Expression *lists[2] = {constructor_list(binding, 0, 2, "the MAP's keys", error)};
    if (lists[0] == NULL) return false;
    lists[1] = constructor_list(binding, 1, 2, "the MAP's values", error);
    binding->replacement = ksql_apply(binding->builder, "as_map", lists, 2, error);
    return binding->replacement != NULL;
}

static bool struct_bind(Binding *binding, Error *error) {
    Arena *arena = binding->builder->arena;
    uint32_t count = binding->argument_count;
    Field *fields = arena_reserve_array(arena, count, sizeof *fields, error);
    if (fields == NULL || !constructor_excuse_parts(binding, error)) return false;
    for (uint32_t at = 0; at < count; at++) {
        Bytes name = binding->written[at].name;
        if (name.size == 0) return error_set(error, ERROR_BIND, "write STRUCT(name := value, ...)");
        if (binding->arguments[at]->type->kind == TYPE_NULL) {
            error_set(error, ERROR_BIND, "the field %.*s has no type", BYTES_SHOWN(name));
            return error_hint(error, "write CAST(NULL AS type)");
        }
        for (uint32_t earlier = 0; earlier < MIN(at, TYPE_FIELDS_MAX); earlier++) {
            if (!bytes_equal(fields[earlier].name, name)) continue;
            return error_set(error, ERROR_BIND, "the field %.*s is given twice", BYTES_SHOWN(name));
        }
        if (!arena_keep(arena, &name, error)) return false;
        fields[at] = (Field){.name = name, .type = binding->arguments[at]->type};
    }
    binding->result = type_struct(arena, fields, count, error);
    return binding->result != NULL;
}

static bool subscript_bind(Binding *binding, Error *error) {
    const Type *subject = binding->arguments[0]->type;
    if (subject->layout != LAYOUT_LIST) {
        return error_set(error, ERROR_BIND, "only an ARRAY or a MAP takes [...], not %s",
                         ksql_type_name(subject).text);
    }
    bool is_map = subject->kind == TYPE_MAP;
    const Type *index = is_map ? subject->element->fields[0].type : type_of(TYPE_BIGINT);
    binding->run = is_map ? map_value : list_extract;
    binding->result = is_map ? subject->element->fields[1].type : subject->element;
    binding->arguments[1] =
        ksql_cast(binding->builder, binding->arguments[1], index, CAST_IMPLICIT, error);
    return binding->arguments[1] != NULL;
}

// clang-format off
static const Function nested_rows[] = {
    {"array [...],list_value", {TAKES_ANY}, .bind = array_bind, .optional_count = 1,
     .variadic = true, .sees_nulls = true,
     .manual = {"element, ...", "An ARRAY of the elements' widest type.", "ARRAY[1, 2.5, NULL]",
                "[1.0, 2.5, null]"}},
    {"map", {TAKES_ANY}, .bind = map_bind, .optional_count = 1, .variadic = true,
     .sees_nulls = true,
     .manual = {"key := value, ...", "A MAP.", "MAP('a' := 1, 'b' := 2)", "{a=1, b=2}"}},
    {"struct,struct_pack", {TAKES_ANY}, .run = struct_pack, .bind = struct_bind,
     .optional_count = 1, .variadic = true, .takes_names = true, .sees_nulls = true,
     .manual = {"name := value, ...", "A STRUCT, whose fields are read as s->name.",
                "STRUCT(a := 1, b := 'x')", "Struct{A=1,B=x}"}},
    {"[],array_extract", {TAKES_ANY, TAKES_ANY}, .bind = subscript_bind,
     .manual = {"collection, index", "A MAP's value, or an ARRAY's element: the first is 1 and "
                "the last -1. NULL if there is none.", "ARRAY[5, 6, 7][-1]", "7"}},
};
// clang-format on

KSQL_FAMILY(ksql_nested_operators, "Operators", nested_rows);

static bool coalesce_bind(Binding *binding, Error *error) {
    if (binding->result->kind == TYPE_NULL) {
        error_set(error, ERROR_BIND, "every argument is NULL, so the result has no type");
        return error_hint(error, "write one of them as CAST(NULL AS type)");
    }
    binding->replacement = expression_choice(binding->builder, EXPRESSION_COALESCE,
                                             binding->arguments, binding->argument_count, error);
    return binding->replacement != NULL;
}

static uint32_t nullif_choose(const Call *call, uint32_t row) {
    const Vector *sides = call->arguments;
    return vector_compare(&sides[0], row, &sides[1], row) == 0 ? VECTOR_NO_ROW : row;
}

static bool nullif_rows(Call *call, Error *error) {
    return list_choose_rows(call, nullif_choose, call->arguments, error);
}

static bool as_value_rows(Call *call, Error *error) {
    (void)error;
    *call->result = call->arguments[0];
    return true;
}

// clang-format off
static const Function null_rows[] = {
    {"coalesce", {TAKES_SAME}, .bind = coalesce_bind, .variadic = true, .sees_nulls = true,
     .manual = {"value, ...", "The first that is not NULL.", "COALESCE(NULL, 2, 3)", "2"}},
    {"ifnull", {TAKES_SAME, TAKES_SAME}, .bind = coalesce_bind, .optional_count = 1,
     .sees_nulls = true,
     .manual = {"value, other", "The value, or the other if that is NULL.",
                "IFNULL(CAST('x' AS INT), -1)", "-1"}},
    {"nullif", {TAKES_SAME, TAKES_SAME}, .run = nullif_rows, .bind = ksql_bind_canonical,
     .sees_nulls = true,
     .manual = {"a, b", "NULL if they are equal, else a.", "NULLIF(0, 0)", "NULL"}},
    {"as_value", {TAKES_ANY}, .run = as_value_rows, .sees_nulls = true,
     .manual = {"key", "A copy of a key column, to be written in the value.", "AS_VALUE(7)", "7"}},
};
// clang-format on

KSQL_FAMILY(ksql_null_functions, "NULLs and keys", null_rows);
