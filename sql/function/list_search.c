// Lists as sets: what is in one, and what two have in common.
#include "sql/function/list_common.h"

static bool list_bind_search(Binding *binding, Error *error) {
    const Type *type = list_bind_sought(binding, 1, list_element_type(binding, 0), error);
    return list_bind_cast(binding, 0, type, error);
}

static uint32_t list_find_argument(const Call *call, uint32_t row) {
    const Vector *list = call->arguments;
    return list_find(list->children, list_span(list, row), &call->arguments[1], row);
}

static bool list_contains(Call *call, Error *error) {
    (void)error;
    FOR_SELECTED (row, call->selection) {
        const Vector *list = call->arguments;
        // NULL might be any element, but is certainly not in an empty list.
        bool unknown = list->nulls[row] || (list[1].nulls[row] && list->lists[row].count > 0);
        call->result->nulls[row] = unknown;
        call->result->booleans[row] = !unknown && list_find_argument(call, row) != VECTOR_NO_ROW;
    }
    return true;
}

static bool list_position(Call *call, Error *error) {
    (void)error;
    FOR_SELECTED (row, call->selection) {
        uint32_t found = list_find_argument(call, row);
        call->result->nulls[row] = found == VECTOR_NO_ROW;
        if (found != VECTOR_NO_ROW) {
            call->result->integers[row] = found - call->arguments[0].lists[row].start + 1;
        }
    }
    return true;
}

static bool list_bind_pair(Binding *binding, Error *error) {
    const Type *type =
        expression_unify(binding->builder, binding->arguments, 2, UNIFY_ORDER, error);
    if (binding->function->result == TYPE_UNUSED) binding->result = type;
    return type != NULL;
}

// The variant is the answer that one element settles: true for "any", false for "all".
static bool list_has(Call *call, Error *error) {
    const Vector *held = &call->arguments[0], *wanted = &call->arguments[1];
    bool decisive = call->function->variant;
    ListIndex index = {0};
    FOR_SELECTED (row, call->selection) {
        list_index_open(&index, held->children, held->lists[row]);
        call->result->booleans[row] = !decisive;
        FOR_ELEMENTS (element, wanted->lists[row]) {
            if (wanted->children->nulls[element]) continue;
            if ((list_index_find(&index, wanted->children, element) != VECTOR_NO_ROW) == decisive) {
                call->result->booleans[row] = decisive;
                break;
            }
        }
    }
    return list_index_close(&index, error);
}

// Whether an element of the indexed span is the first of its value, and not NULL.
static bool list_is_first(const ListIndex *index, uint32_t element) {
    return !index->elements->nulls[element] &&
           list_index_find(index, index->elements, element) == element;
}

static void list_pick_distinct(ListPicker *picker, uint32_t row) {
    const Vector *list = picker->call->arguments;
    list_index_open(&picker->index, list->children, list->lists[row]);
    FOR_ELEMENTS (element, list->lists[row]) {
        if (list_is_first(&picker->index, element)) list_pick(picker, element);
    }
}

static bool list_distinct(Call *call, Error *error) {
    return list_pick_rows(call, list_pick_distinct, NULL, call->arguments->children, error);
}

// The context is an index for the second list. As in DuckDB, the longer list gives the order.
static void list_pick_shared(ListPicker *picker, uint32_t row) {
    const Vector *list = picker->call->arguments;
    ListIndex *left = &picker->index, *right = picker->context;
    picker->call->result->nulls[row] = list->nulls[row];
    list_index_open(left, list[0].children, list_span(&list[0], row));
    list_index_open(right, list[1].children, list_span(&list[1], row));
    const ListIndex *longer = left->span.count > right->span.count ? left : right;
    FOR_ELEMENTS (element, longer->span) {
        uint32_t twin = list_index_find(longer == left ? right : left, longer->elements, element);
        if (twin == VECTOR_NO_ROW || !list_is_first(longer, element)) continue;
        list_pick(picker, longer == left ? element : twin);
    }
}

static bool list_intersect(Call *call, Error *error) {
    ListIndex right = {0};
    bool picked = list_pick_rows(call, list_pick_shared, &right, call->arguments->children, error);
    return list_index_close(&right, error) && picked;
}

static bool list_count_distinct(Call *call, Error *error) {
    const Vector *list = call->arguments;
    ListIndex index = {0};
    FOR_SELECTED (row, call->selection) {
        list_index_open(&index, list->children, list->lists[row]);
        call->result->integers[row] = 0;
        FOR_ELEMENTS (element, list->lists[row]) {
            call->result->integers[row] += list_is_first(&index, element);
        }
    }
    return list_index_close(&index, error);
}

// clang-format off
static const Function list_search_rows[] = {
    {"list_contains,list_has,array_contains,array_has,contains", {TYPE_LIST, TAKES_ANY},
     TYPE_BOOLEAN, list_contains, list_bind_search, .sees_nulls = true,
     .manual = {"list, value", "Whether an element equals the value.",
                "list_contains([1, NULL], 2)", "false"}},
    {"list_position,list_indexof,array_position,array_indexof", {TYPE_LIST, TAKES_ANY},
     TYPE_INTEGER, list_position, list_bind_search, .sees_nulls = true,
     .manual = {"list, value", "Where the value, or NULL, first occurs; else NULL.",
                "list_position([4, 5, 5], 5)", "2"}},
    {"list_has_any,array_has_any", {TYPE_LIST, TYPE_LIST}, TYPE_BOOLEAN, list_has, list_bind_pair,
     .variant = true,
     .manual = {"list, other", "Whether they share an element that is not NULL; also `&&`.",
                "list_has_any([1, 2], [2, 3])", "true"}},
    {"list_has_all,array_has_all", {TYPE_LIST, TYPE_LIST}, TYPE_BOOLEAN, list_has, list_bind_pair,
     .manual = {"list, other", "Whether it has all of the other's, NULLs aside; also `@>`.",
                "list_has_all([1, 2], [2, 3])", "false"}},
    {"list_distinct,array_distinct", {TYPE_LIST}, .run = list_distinct,
     .manual = {"list", "Each value once, in the order of first appearance, without NULL.",
                "list_distinct([2, 1, NULL, 2])", "[2, 1]"}},
    {"list_unique,array_unique", {TYPE_LIST}, TYPE_BIGINT, .run = list_count_distinct,
     .manual = {"list", "The number of those.", "list_unique([2, 1, NULL, 2])", "2"}},
    {"list_intersect,array_intersect", {TYPE_LIST, TYPE_LIST}, .run = list_intersect,
     .bind = list_bind_pair, .sees_nulls = true,
     .manual = {"list, other", "The distinct values that both have, in the longer one's order.",
                "list_intersect([3, 1, 2], [2, 3])", "[3, 2]"}},
};
// clang-format on

const FunctionFamily list_search_functions = {"Lists", list_search_rows,
                                              COUNT_OF(list_search_rows)};
