// Functions of arrays, and the table functions, which give the array whose elements become rows.
#include "sql/function/catalog.h"
#include "sql/ksql/common.h"
#include "sql/ksql/text_forms.h"

enum { CUBE_COLUMNS_MAX = 16 };

static bool bind_ordered_elements(Binding *binding, Error *error) {
    const Type *element = list_element_type(binding, 0);
    if (binding->function->variant != 0) binding->result = element;
    return !type_is_nested(element) ||
           error_set(error, ERROR_BIND, "%.*s cannot order values of %s",
                     BYTES_SHOWN(function_name(binding->function)), ksql_type_name(element).text);
}

// The variant is the sign of the comparison that wins.
static uint32_t extreme_choose(const Call *call, uint32_t row) {
    const Vector *elements = call->arguments[0].children;
    uint32_t best = VECTOR_NO_ROW;
    FOR_ELEMENTS (element, call->arguments[0].lists[row]) {
        if (elements->nulls[element]) continue;
        if (best == VECTOR_NO_ROW ||
            ksql_order(elements, element, elements, best) * call->function->variant > 0) {
            best = element;
        }
    }
    return best;
}

static bool extreme_rows(Call *call, Error *error) {
    return list_choose_rows(call, extreme_choose, call->arguments[0].children, error);
}

static void sort_pick(ListPicker *picker, uint32_t row) {
    Call *call = picker->call;
    Bytes direction = call->argument_count > 1 ? text_argument(call, 1, row) : BYTES("asc");
    KeyOrder order = {.descending = names_include("desc,descending", direction)};
    if (order.descending || names_include("asc,ascending", direction)) {
        list_order(&picker->picks, call->arguments[0].children, call->arguments[0].lists[row],
                   order);
    } else {
        call_fail(call, row, ERROR_RANGE, "the direction must be 'ASC' or 'DESC'");
    }
}

static void distinct_pick(ListPicker *picker, uint32_t row) {
    const Vector *lists = picker->call->arguments;
    list_index_open(&picker->index, lists->children, lists->lists[row]);
    FOR_ELEMENTS (element, lists->lists[row]) {
        if (list_index_find(&picker->index, lists->children, element) == element) {
            list_pick(picker, element);
        }
    }
}

// The variant is whether an element must be in the other array, or must not.
static void membership_pick(ListPicker *picker, uint32_t row) {
    const Vector *lists = picker->call->arguments;
    list_index_open(&picker->index, lists[1].children, lists[1].lists[row]);
    FOR_ELEMENTS (element, lists->lists[row]) {
        bool found = list_index_find(&picker->index, lists->children, element) != VECTOR_NO_ROW;
        if (found == picker->call->function->variant) list_pick(picker, element);
    }
}

static bool membership_bind(Binding *binding, Error *error) {
    if (!ksql_bind_alike(binding, error) || !ksql_bind_canonical(binding, error)) return false;
    binding->arguments[0] =
        ksql_apply(binding->builder, "array_distinct", binding->arguments, 1, error);
    return binding->arguments[0] != NULL;
}

static bool concat_row(Call *call, uint32_t row, Error *error) {
    const Vector *lists = call->arguments;
    Vector *elements = call->result->children;
    Span spans[] = {list_span(&lists[0], row), list_span(&lists[1], row)};
    if (!list_fits(call, row, (uint64_t)spans[0].count + spans[1].count)) return true;
    call->result->nulls[row] = lists[0].nulls[row] & lists[1].nulls[row];
    call->result->lists[row] = (Span){elements->count, spans[0].count + spans[1].count};
    return list_copy_elements(elements, lists[0].children, spans[0], call->arena, error) &&
           list_copy_elements(elements, lists[1].children, spans[1], call->arena, error);
}

static bool union_bind(Binding *binding, Error *error) {
    if (!ksql_bind_alike(binding, error)) return false;
    Expression model = {.kind = EXPRESSION_CALL,
                        .type = binding->result,
                        .arguments = binding->arguments,
                        .argument_count = 2,
                        .function = binding->function,
                        .run = binding->run,
                        .passed_count = 2};
    const Expression *joined = expression_make(binding->builder, &model, error);
    binding->replacement = ksql_apply(binding->builder, "array_distinct", &joined, 1, error);
    return binding->replacement != NULL;
}

// Gives the array's elements and the value that is sought among them one type.
static bool sought_bind(Binding *binding, Error *error) {
    ExpressionBuilder *builder = binding->builder;
    const Expression *pair[] = {expression_null(builder, list_element_type(binding, 0), error),
                                binding->arguments[1]};
    const Type *element = pair[0] == NULL ? NULL : ksql_unify_strictly(builder, pair, 2, error);
    if (!list_bind_cast(binding, 0, element, error)) return false;
    binding->arguments[1] = pair[1];
    if (binding->function->result == TYPE_UNUSED) binding->result = binding->arguments[0]->type;
    return ksql_bind_canonical(binding, error);
}

static void contains_row(Call *call, uint32_t row) {
    const Vector *lists = call->arguments;
    call->result->booleans[row] =
        list_find(lists->children, list_span(lists, row), &lists[1], row) != VECTOR_NO_ROW;
}

static void remove_pick(ListPicker *picker, uint32_t row) {
    const Vector *lists = picker->call->arguments;
    if (lists->nulls[row]) vector_set_null(picker->call->result, row);
    Span span = list_span(lists, row);
    FOR_ELEMENTS (element, span) {
        if (vector_compare(lists->children, element, &lists[1], row) != 0) {
            list_pick(picker, element);
        }
    }
}

static void slice_pick(ListPicker *picker, uint32_t row) {
    Call *call = picker->call;
    const Vector *given = call->arguments;
    Span span = list_span(given, row);
    int64_t start = given[1].nulls[row] ? 0 : given[1].integers[row] - 1;
    int64_t end = given[2].nulls[row] ? span.count : given[2].integers[row];
    if (given->nulls[row] || start < 0 || end > span.count || start > end) {
        vector_set_null(call->result, row);
        return;
    }
    for (int64_t at = start; at < end; at++) {
        list_pick(picker, span.start + (uint32_t)at);
    }
}

static void join_row(Call *call, uint32_t row) {
    const Vector *lists = call->arguments;
    Bytes separator = call->argument_count == 1 ? BYTES(",")
                      : lists[1].nulls[row]     ? BYTES("")
                                                : lists[1].texts[row];
    if (lists->nulls[row]) vector_set_null(call->result, row);
    Span span = list_span(lists, row);
    for (uint32_t at = 0; at < span.count && !text_is_too_long(&call->text); at++) {
        if (at > 0) buffer_append(&call->text, separator);
        ksql_format_value(&call->text, lists->children, span.start + at);
    }
}

static bool series_row(Call *call, uint32_t row, Error *error) {
    int64_t from = call->arguments[0].integers[row], to = call->arguments[1].integers[row];
    int64_t step = call->argument_count > 2 ? call->arguments[2].integers[row] : to < from ? -1 : 1;
    if (step == 0 || (to > from && step < 0) || (to < from && step > 0)) {
        call_fail(call, row, ERROR_RANGE, "the step does not lead to the end");
        return true;
    }
    uint64_t distance = to < from ? (uint64_t)from - (uint64_t)to : (uint64_t)to - (uint64_t)from;
    uint64_t count = MIN(distance / (uint64_t)(step < 0 ? -step : step), UINT32_MAX) + 1;
    if (!list_fits(call, row, count)) return true;
    if (!vector_start_list(call->result, row, (size_t)count, call->arena, error)) return false;
    int64_t *values = call->result->children->integers + call->result->lists[row].start;
    for (int64_t at = 0; at < (int64_t)count; at++) {
        values[at] = from + at * step;
    }
    return true;
}

// clang-format off
static const Function array_rows[] = {
    {"array_length", {TYPE_LIST}, TYPE_INTEGER, list_length,
     .manual = {"array", "The number of elements.", "ARRAY_LENGTH(ARRAY[4, NULL])", "2"}},
    {"array_min", {TYPE_LIST}, .run = extreme_rows, .bind = bind_ordered_elements, .variant = -1,
     .manual = {"array", "The least element.", "ARRAY_MIN(ARRAY[4, NULL, 2])", "2"}},
    {"array_max", {TYPE_LIST}, .run = extreme_rows, .bind = bind_ordered_elements, .variant = 1,
     .manual = {"array", "The greatest element.", "ARRAY_MAX(ARRAY['a', 'b'])", "b"}},
    {"array_sort", {TYPE_LIST, TYPE_TEXT}, PICKS(sort_pick), .bind = bind_ordered_elements,
     .optional_count = 1,
     .manual = {"array[, 'ASC' or 'DESC']", "The elements in order, NULLs last.",
                "ARRAY_SORT(ARRAY[1, NULL, 3], 'desc')", "[3, 1, null]"}},
    {"array_distinct", {TYPE_LIST}, PICKS(distinct_pick), .bind = ksql_bind_canonical,
     .manual = {"array", "The first of each value.", "ARRAY_DISTINCT(ARRAY[2, 1, 2])", "[2, 1]"}},
    {"array_contains", {TYPE_LIST, TAKES_ANY}, TYPE_BOOLEAN, COMPUTES(contains_row),
     .bind = sought_bind, .sees_nulls = true,
     .manual = {"array, value", "Whether an element equals it; false for a NULL array.",
                "ARRAY_CONTAINS(ARRAY[1, NULL], NULL)", "true"}},
    {"array_remove", {TYPE_LIST, TAKES_ANY}, PICKS(remove_pick), .bind = sought_bind,
     .sees_nulls = true,
     .manual = {"array, value", "The other elements.", "ARRAY_REMOVE(ARRAY[1, 2, 1], 1)", "[2]"}},
    {"array_concat", {TYPE_LIST, TYPE_LIST}, .run = EACH_ROW(concat_row), .bind = ksql_bind_alike,
     .sees_nulls = true,
     .manual = {"array, other", "The elements of both. NULL only if both are.",
                "ARRAY_CONCAT(ARRAY[1], ARRAY[1, 2])", "[1, 1, 2]"}},
    {"array_union", {TYPE_LIST, TYPE_LIST}, .run = EACH_ROW(concat_row), .bind = union_bind,
     .manual = {"array, other", "The distinct elements of both.",
                "ARRAY_UNION(ARRAY[1], ARRAY[1, 2])", "[1, 2]"}},
    {"array_intersect", {TYPE_LIST, TYPE_LIST}, PICKS(membership_pick),
     .bind = membership_bind, .variant = true,
     .manual = {"array, other", "The distinct elements that the other has too.",
                "ARRAY_INTERSECT(ARRAY[3, 2, 3], ARRAY[3])", "[3]"}},
    {"array_except", {TYPE_LIST, TYPE_LIST}, PICKS(membership_pick), .bind = membership_bind,
     .manual = {"array, other", "The distinct elements that the other lacks.",
                "ARRAY_EXCEPT(ARRAY[2, 3, 2], ARRAY[3])", "[2]"}},
    {"array_join", {TYPE_LIST, TYPE_TEXT}, TYPE_TEXT, WRITES(join_row), .optional_count = 1,
     .sees_nulls = true,
     .manual = {"array[, separator]", "The elements as one string, by default with commas.",
                "ARRAY_JOIN(ARRAY[1, NULL], '-')", "1-null"}},
    {"slice", {TYPE_LIST, TYPE_INTEGER, TYPE_INTEGER}, PICKS(slice_pick), .sees_nulls = true,
     .manual = {"array, from, to", "The elements between two positions, both included; NULL if "
                "one is outside. A NULL position is that end.",
                "SLICE(ARRAY[5, 6, 7], 2, NULL)", "[6, 7]"}},
    {"generate_series", {TYPE_INTEGER, TYPE_INTEGER, TYPE_INTEGER}, .run = EACH_ROW(series_row),
     .bind = ksql_bind_list_of_first, .optional_count = 1, .multiplies = true,
     .manual = {"from, to[, step]", "The integers from one to the other, both included.",
                "GENERATE_SERIES(3, 1)", "[3, 2, 1]"}},
    {"generate_series", {TYPE_BIGINT, TYPE_BIGINT, TYPE_INTEGER}, .run = EACH_ROW(series_row),
     .bind = ksql_bind_list_of_first, .optional_count = 1, .multiplies = true},
};
// clang-format on

KSQL_FAMILY(ksql_array_functions, "Arrays", array_rows);

// Each bit of `shown` keeps one element, the first by the highest. Keeping a NULL changes nothing,
// so only subsets of the elements that are present are made.
static bool cube_row(Call *call, uint32_t row, Error *error) {
    const Vector *elements = call->arguments[0].children;
    Span span = call->arguments[0].lists[row];
    if (span.count > CUBE_COLUMNS_MAX) {
        call_fail(call, row, ERROR_RANGE, "it has more than %d elements", CUBE_COLUMNS_MAX);
        return true;
    }
    uint32_t present = 0, shown = 0;
    FOR_ELEMENTS (element, span) {
        present = present << 1 | !elements->nulls[element];
    }
    Vector *cubes = call->result->children;
    do {
        uint32_t cube = text_list_grow(call, row, error);
        if (cube == VECTOR_NO_ROW) return false;
        cubes->lists[cube] = (Span){cubes->children->count, span.count};
        if (!list_copy_elements(cubes->children, elements, span, call->arena, error)) return false;
        for (uint32_t at = 0; at < span.count; at++) {
            if (shown >> (span.count - 1 - at) & 1) continue;
            vector_set_null(cubes->children, cubes->lists[cube].start + at);
        }
        shown = (shown - present) & present;
    } while (shown != 0);
    return true;
}

// clang-format off
static const Function table_rows[] = {
    {"explode", {TYPE_LIST}, .bind = binding_pass_through,
     .manual = {"array", "A row for each element. Several in one SELECT advance side by side.",
                "EXPLODE(ARRAY[1, 2])", "[1, 2]"}},
    {"cube_explode", {TYPE_LIST}, .run = EACH_ROW(cube_row), .bind = ksql_bind_list_of_first,
     .multiplies = true,
     .manual = {"array", "A row for each way of making some elements NULL.",
                "CUBE_EXPLODE(ARRAY[1, 2])", "[[null, null], [null, 2], [1, null], [1, 2]]"}},
};
// clang-format on

KSQL_FAMILY(ksql_table_functions, "Table functions", table_rows);

bool ksql_is_table_function(Bytes name) {
    for (size_t row = 0; row < COUNT_OF(table_rows); row++) {
        if (names_include(table_rows[row].names, name)) return true;
    }
    return false;
}
