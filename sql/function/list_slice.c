// Measuring a list, and its elements by position or in another order.
#include "sql/function/list_common.h"

// SQL counts positions from 1, or from -1 at the end; the result counts from 1.
static int64_t list_position_argument(const Call *call, uint32_t argument, uint32_t row) {
    int64_t position = call->arguments[argument].integers[row];
    return position < 0 ? position + 1 + call->arguments[0].lists[row].count : position;
}

static bool list_bind_extract(Binding *binding, Error *error) {
    (void)error;
    binding->result = list_element_type(binding, 0);
    return true;
}

static uint32_t list_choose_subscript(const Call *call, uint32_t row) {
    return list_element_at(call->arguments[0].lists[row], list_position_argument(call, 1, row));
}

bool list_extract(Call *call, Error *error) {
    return list_choose_rows(call, list_choose_subscript, call->arguments->children, error);
}

// The part from one position to another, as far as it exists.
static Span list_part(Span span, int64_t first, int64_t last) {
    first = MAX(first, 1);
    last = MIN(last, span.count);
    if (first > last) return (Span){0};
    return (Span){span.start + (uint32_t)first - 1, (uint32_t)(last - first + 1)};
}

static bool list_slice(Call *call, Error *error) {
    (void)error;
    FOR_SELECTED (row, call->selection) {
        call->result->lists[row] =
            list_part(call->arguments[0].lists[row], list_position_argument(call, 1, row),
                      list_position_argument(call, 2, row));
    }
    call->result->children = call->arguments[0].children;
    return true;
}

// The variant is how many go from the front, of the one that goes.
static bool list_pop(Call *call, Error *error) {
    (void)error;
    int64_t front = call->function->variant;
    FOR_SELECTED (row, call->selection) {
        Span span = call->arguments[0].lists[row];
        call->result->lists[row] = list_part(span, 1 + front, span.count + front - 1);
    }
    call->result->children = call->arguments[0].children;
    return true;
}

static void list_pick_every(ListPicker *picker, Span span, int64_t step) {
    step = MAX(INT32_MIN, MIN(step, INT32_MAX));
    for (int64_t at = step > 0 ? 1 : span.count; at >= 1 && at <= span.count; at += step) {
        list_pick(picker, list_element_at(span, at));
    }
}

static void list_pick_stepped(ListPicker *picker, uint32_t row) {
    Call *call = picker->call;
    int64_t step = call->arguments[3].integers[row];
    if (step == 0) {
        call_fail(call, row, ERROR_RANGE, "the step is 0");
        return;
    }
    int64_t first = list_position_argument(call, step > 0 ? 1 : 2, row);
    int64_t last = list_position_argument(call, step > 0 ? 2 : 1, row);
    list_pick_every(picker, list_part(call->arguments[0].lists[row], first, last), step);
}

static void list_pick_reversed(ListPicker *picker, uint32_t row) {
    list_pick_every(picker, picker->call->arguments[0].lists[row], -1);
}

// The variant is the kind of the second list's elements: positions, or a flag for each position.
static bool list_bind_selector(Binding *binding, Error *error) {
    return list_bind_cast(binding, 1, type_of((TypeKind)binding->function->variant), error);
}

static void list_pick_selected(ListPicker *picker, uint32_t row) {
    const Vector *list = picker->call->arguments, *choices = list[1].children;
    Span span = list[1].lists[row];
    FOR_ELEMENTS (choice, span) {
        if (choices->nulls[choice]) {
            call_fail(picker->call, row, ERROR_RANGE, "the second list holds a NULL");
            return;
        }
        if (choices->type->kind == TYPE_BIGINT) {
            list_pick(picker, list_element_at(list->lists[row], choices->integers[choice]));
        } else if (choices->booleans[choice]) {
            list_pick(picker, list_element_at(list->lists[row], choice - span.start + 1));
        }
    }
}

typedef enum { SORT_VALUES, SORT_REVERSED, SORT_POSITIONS } ListSorting;

// Reads a constant that must be one of two phrases, and tells whether it is the second.
static bool list_bind_phrase(Binding *binding, uint32_t argument, const char *no, const char *yes,
                             bool *chosen, Error *error) {
    if (argument >= binding->argument_count) return true;
    const Vector *phrase = expression_require_constant(
        binding->builder, binding->arguments[argument], "the order of a list", error);
    if (phrase == NULL) return false;
    if (phrase->nulls[0]) return true;
    *chosen = bytes_equal_any_case(phrase->texts[0], bytes_of(yes));
    return *chosen || bytes_equal_any_case(phrase->texts[0], bytes_of(no)) ||
           error_set(error, ERROR_BIND, "%.*s needs '%s' or '%s', not '%.*s'",
                     BYTES_SHOWN(function_name(binding->function)), no, yes,
                     BYTES_SHOWN(phrase->texts[0]));
}

static bool list_bind_sort(Binding *binding, Error *error) {
    KeyOrder *order = arena_allocate(binding->builder->arena, sizeof *order, error);
    if (order == NULL) return false;
    binding->settings = order;
    binding->passed_count = 1;
    bool reversed = order->descending = binding->function->variant == SORT_REVERSED;
    return (reversed || list_bind_phrase(binding, 1, "ASC", "DESC", &order->descending, error)) &&
           list_bind_phrase(binding, reversed ? 1 : 2, "NULLS LAST", "NULLS FIRST",
                            &order->nulls_first, error) &&
           (binding->function->variant != SORT_POSITIONS ||
            list_bind_result(binding, type_of(TYPE_BIGINT), error));
}

static void list_pick_sorted(ListPicker *picker, uint32_t row) {
    const Call *call = picker->call;
    list_order(&picker->picks, call->arguments->children, call->arguments->lists[row],
               *(const KeyOrder *)call->settings);
}

static bool list_sort(Call *call, Error *error) {
    return list_pick_rows(call, list_pick_sorted, NULL, call->arguments->children, error);
}

static void list_pick_graded(ListPicker *picker, uint32_t row) {
    const ListSpread *spread = picker->context;
    list_order(&picker->picks, spread->columns, picker->call->result->lists[row],
               *(const KeyOrder *)picker->call->settings);
}

static bool list_grade(Call *call, Error *error) {
    ListSpread spread;
    return list_spread(call, &spread, call->result->lists, error) &&
           list_pick_rows(call, list_pick_graded, &spread, &spread.columns[1], error);
}

// clang-format off
static const Function list_slice_rows[] = {
    {"length,len,array_length", {TYPE_LIST}, TYPE_BIGINT, .run = list_length,
     .manual = {"list", "The number of elements.", "len([1, NULL])", "2"}},
    {"array_length", {TYPE_LIST, TYPE_BIGINT}, TYPE_BIGINT, .run = list_length},
    {"array_extract,list_extract,list_element", {TYPE_LIST, TYPE_BIGINT}, .run = list_extract,
     .bind = list_bind_extract,
     .manual = {"list, position",
                "One element, or NULL; also written `list[position]`. The first is 1, the last -1.",
                "list_extract([4, 5, 6], -1)", "6"}},
    // A column that has only been null may yet be a list or a text, so its parts have no type.
    {"array_extract,list_extract,list_element", {TYPE_NULL, TYPE_BIGINT},
     .bind = binding_pass_through},
    {"array_slice,list_slice", {TYPE_NULL, TYPE_BIGINT, TYPE_BIGINT},
     .bind = binding_pass_through},
    {"array_slice,list_slice", {TYPE_LIST, TYPE_BIGINT, TYPE_BIGINT}, .run = list_slice,
     .manual = {"list, first, last[, step]",
                "A range of elements, also written `list[first:last:step]`.",
                "list_slice([4, 5, 6], 2, -1)", "[5, 6]"}},
    {"array_slice,list_slice", {TYPE_LIST, TYPE_BIGINT, TYPE_BIGINT, TYPE_BIGINT},
     PICKS(list_pick_stepped)},
    {"array_pop_front", {TYPE_LIST}, .run = list_pop, .variant = 1,
     .manual = {"list", "Without the first element.", "array_pop_front([4, 5, 6])", "[5, 6]"}},
    {"array_pop_back", {TYPE_LIST}, .run = list_pop,
     .manual = {"list", "Without the last element.", "array_pop_back([4, 5, 6])", "[4, 5]"}},
    {"list_select,array_select", {TYPE_LIST, TYPE_LIST}, PICKS(list_pick_selected),
     .bind = list_bind_selector, .variant = TYPE_BIGINT,
     .manual = {"list, positions", "The elements at these positions.",
                "list_select([4, 5, 6], [3, 1])", "[6, 4]"}},
    {"list_where,array_where", {TYPE_LIST, TYPE_LIST}, PICKS(list_pick_selected),
     .bind = list_bind_selector, .variant = TYPE_BOOLEAN,
     .manual = {"list, flags", "The elements whose flags are true.",
                "list_where([4, 5], [false, true])", "[5]"}},
    {"list_reverse,array_reverse", {TYPE_LIST}, PICKS(list_pick_reversed),
     .manual = {"list", "From the last element to the first.", "list_reverse([4, 5])", "[5, 4]"}},
    {"list_sort,array_sort", {TYPE_LIST, TYPE_TEXT, TYPE_TEXT}, .run = list_sort,
     .bind = list_bind_sort, .variant = SORT_VALUES, .optional_count = 2,
     .manual = {"list[, 'ASC' or 'DESC'[, 'NULLS LAST' or 'NULLS FIRST']]", "In order.",
                "list_sort([5, NULL, 4])", "[4, 5, NULL]"}},
    {"list_reverse_sort,array_reverse_sort", {TYPE_LIST, TYPE_TEXT}, .run = list_sort,
     .bind = list_bind_sort, .variant = SORT_REVERSED, .optional_count = 1,
     .manual = {"list[, 'NULLS LAST' or 'NULLS FIRST']", "In descending order.",
                "list_reverse_sort([4, NULL, 5])", "[5, 4, NULL]"}},
    {"list_grade_up,array_grade_up,grade_up", {TYPE_LIST, TYPE_TEXT, TYPE_TEXT}, .run = list_grade,
     .bind = list_bind_sort, .variant = SORT_POSITIONS, .optional_count = 2,
     .manual = {"list[, ...]", "The positions that `list_sort` would take its elements from.",
                "list_grade_up([30, 10, 20])", "[2, 3, 1]"}},
};
// clang-format on

const FunctionFamily list_slice_functions = {"Lists", list_slice_rows, COUNT_OF(list_slice_rows)};
