// TRANSFORM, FILTER and REDUCE. A lambda that fails for one element fails the whole call.
#include "sql/ksql/common.h"

// An array's lambda takes the element, and a map's the key and the value.
static uint32_t lambda_types(const Binding *binding, const Type **types) {
    const Type *element = list_element_type(binding, 0);
    if (binding->arguments[0]->type->kind == TYPE_LIST) {
        types[0] = element;
        return 1;
    }
    types[0] = element->fields[0].type;
    types[1] = element->fields[1].type;
    return 2;
}

// The type of the lambda's body.
static const Type *lambda_bind(Binding *binding, uint32_t argument, const Type *const *types,
                               uint32_t count, Error *error) {
    if (!binding_lambda(binding, argument, types, count, count, NULL, error)) return NULL;
    const Type *type = binding->arguments[argument]->type;
    if (type->kind != TYPE_NULL) return type;
    error_set(error, ERROR_BIND, "a lambda that gives only NULL has no type");
    error_hint(error, "write CAST(NULL AS type)");
    return NULL;
}

static bool lambda_apply(Call *call, uint32_t argument, const ListSpread *spread, Vector *values,
                         Error *error) {
    bool is_map = call->arguments[0].type->kind == TYPE_MAP;
    return call_lambda(call, argument, is_map ? spread->columns->children : spread->columns,
                       spread->owners, spread->all.count, spread->all, values, error);
}

static bool transform_bind(Binding *binding, Error *error) {
    const Type *types[2], *results[2];
    uint32_t count = lambda_types(binding, types);
    for (uint32_t at = 0; at < count; at++) {
        results[at] = lambda_bind(binding, 1 + at, types, count, error);
        if (results[at] == NULL) return false;
    }
    if (count == 1) return list_bind_result(binding, results[0], error);
    binding->result = type_map(binding->builder->arena, results[0], results[1], error);
    return binding->result != NULL;
}

static bool transform_map(Call *call, Error *error) {
    ListSpread spread;
    Vector *entries = call->result->children;
    if (!list_spread(call, &spread, call->result->lists, error) ||
        !vector_extend(entries, spread.all.count, call->arena, error) ||
        !lambda_apply(call, 1, &spread, &entries->children[0], error) ||
        !lambda_apply(call, 2, &spread, &entries->children[1], error)) {
        return false;
    }
    uint32_t *sizes = arena_reserve_array(call->arena, call->result->count, sizeof *sizes, error);
    if (sizes == NULL) return false;
    FOR_SELECTED (row, call->selection) {
        sizes[row] = list_span(call->result, row).count;
    }
    if (!ksql_map_keep_last(call, error)) return false;
    FOR_SELECTED (row, call->selection) {
        if (list_span(call->result, row).count == sizes[row]) continue;
        call_fail(call, row, ERROR_RANGE, "two entries are given the same key");
    }
    return true;
}

static bool filter_bind(Binding *binding, Error *error) {
    const Type *types[2];
    const Type *type = lambda_bind(binding, 1, types, lambda_types(binding, types), error);
    return type != NULL &&
           (type->kind == TYPE_BOOLEAN ||
            error_set(error, ERROR_BIND, "the lambda of FILTER must give a BOOLEAN, not %s",
                      ksql_type_name(type).text));
}

static void filter_pick(ListPicker *picker, uint32_t row) {
    const Vector *truths = picker->context;
    Span span = list_span(picker->call->result, row);
    FOR_ELEMENTS (element, span) {
        if (truths->nulls[element]) {
            call_fail(picker->call, row, ERROR_RANGE, "the lambda gives NULL");
            return;
        }
        if (truths->booleans[element]) list_pick(picker, element);
    }
}

static bool filter_rows(Call *call, Error *error) {
    ListSpread spread;
    Vector truths;
    return list_spread(call, &spread, call->result->lists, error) &&
           lambda_apply(call, 1, &spread, &truths, error) &&
           list_pick_rows(call, filter_pick, &truths, spread.columns, error);
}

static bool reduce_bind(Binding *binding, Error *error) {
    const Type *types[3] = {binding->arguments[1]->type};
    const Type *type = lambda_bind(binding, 2, types, 1 + lambda_types(binding, types + 1), error);
    binding->result = type;
    return type != NULL &&
           (type_equal(type, types[0]) ||
            error_set(error, ERROR_BIND, "the lambda of REDUCE gives %s, but its state is %s",
                      ksql_type_name(type).text, ksql_type_name(types[0]).text));
}

// A NULL collection is an empty one, and a NULL state stays so.
static bool reduce_rows(Call *call, Error *error) {
    Vector lists = call->arguments[0];
    const Vector *initial = &call->arguments[1];
    lists.nulls = arena_allocate(call->arena, lists.count, error);
    lists.lists = arena_allocate_array(call->arena, lists.count, sizeof *lists.lists, error);
    if (lists.nulls == NULL || lists.lists == NULL) return false;
    FOR_SELECTED (row, call->selection) {
        if (!initial->nulls[row]) lists.lists[row] = list_span(call->arguments, row);
    }
    return list_fold(call, &(ListFold){&lists, initial, 2}, error);
}

// clang-format off
static const Function lambda_rows[] = {
    {"transform", {TYPE_LIST, TAKES_LAMBDA}, .run = list_transform, .bind = transform_bind,
     .manual = {"array, x => value", "The value for each element.",
                "TRANSFORM(ARRAY[1, 2], x => x * 10)", "[10, 20]"}},
    {"transform", {TYPE_MAP, TAKES_LAMBDA, TAKES_LAMBDA}, .run = transform_map,
     .bind = transform_bind,
     .manual = {"map, (k, v) => key, (k, v) => value", "A new entry for each; the keys must differ.",
                "TRANSFORM(MAP('a' := 1), (k, v) => UCASE(k), (k, v) => v + 1)", "{A=2}"}},
    {"filter", {TYPE_LIST, TAKES_LAMBDA}, .run = filter_rows, .bind = filter_bind,
     .manual = {"array, x => condition", "The elements for which it is true.",
                "FILTER(ARRAY[1, 2, 3], x => x <> 2)", "[1, 3]"}},
    {"filter", {TYPE_MAP, TAKES_LAMBDA}, .run = filter_rows, .bind = filter_bind,
     .manual = {"map, (k, v) => condition", "The entries for which it is true.",
                "FILTER(MAP('a' := 1, 'b' := 2), (k, v) => v > 1)", "{b=2}"}},
    {"reduce", {TYPE_LIST, TAKES_ANY, TAKES_LAMBDA}, .run = reduce_rows, .bind = reduce_bind,
     .sees_nulls = true,
     .manual = {"array, state, (s, x) => state", "Folds the elements into the state.",
                "REDUCE(ARRAY[1, 2], 9, (s, x) => s * 10 + x)", "912"}},
    {"reduce", {TYPE_MAP, TAKES_ANY, TAKES_LAMBDA}, .run = reduce_rows, .bind = reduce_bind,
     .sees_nulls = true,
     .manual = {"map, state, (s, k, v) => state", "Folds the entries into the state.",
                "REDUCE(MAP('ab' := 5), 0, (s, k, v) => s + LEN(k) * v)", "10"}},
};
// clang-format on

KSQL_FAMILY(ksql_lambda_functions, "Lambdas", lambda_rows);
