// Functions that apply a lambda to the elements of a list: to those of all rows at once.
#include "sql/function/list_common.h"

// The variant is whether the lambda is a condition.
static bool list_bind_each(Binding *binding, Error *error) {
    const Type *types[] = {list_element_type(binding, 0), type_of(TYPE_BIGINT)};
    const Type *condition = binding->function->variant ? type_of(TYPE_BOOLEAN) : NULL;
    return binding_lambda(binding, 1, types, 1, COUNT_OF(types), condition, error) &&
           (condition != NULL || list_bind_result(binding, binding->arguments[1]->type, error));
}

// Leaves each row's span of the spread in the call's result.
static bool list_apply_each(Call *call, ListSpread *spread, Vector *values, Error *error) {
    return list_spread(call, spread, call->result->lists, error) &&
           call_lambda(call, 1, spread->columns, spread->owners, spread->all.count, spread->all,
                       values, error);
}

bool list_transform(Call *call, Error *error) {
    ListSpread spread;
    return list_apply_each(call, &spread, call->result->children, error);
}

static void list_pick_passed(ListPicker *picker, uint32_t row) {
    const Vector *truths = picker->context;
    FOR_ELEMENTS (element, picker->call->result->lists[row]) {
        if (!truths->nulls[element] && truths->booleans[element]) list_pick(picker, element);
    }
}

static bool list_filter(Call *call, Error *error) {
    ListSpread spread;
    Vector truths;
    return list_apply_each(call, &spread, &truths, error) &&
           list_pick_rows(call, list_pick_passed, &truths, spread.columns, error);
}

// The total's type must hold both its first value and what the lambda makes of that.
static bool list_bind_reduce(Binding *binding, Error *error) {
    ExpressionBuilder *builder = binding->builder;
    bool seeded = binding->argument_count > 2;
    const Type *element = list_element_type(binding, 0);
    const Type *types[] = {seeded ? binding->arguments[2]->type : element, element,
                           type_of(TYPE_BIGINT)};
    if (!binding_lambda(binding, 1, types, 2, COUNT_OF(types), NULL, error)) return false;
    const Expression *models[] = {expression_null(builder, types[0], error),
                                  expression_null(builder, binding->arguments[1]->type, error)};
    if (models[0] == NULL || models[1] == NULL) return false;
    const Type *total = expression_unify(builder, models, COUNT_OF(models), UNIFY_VALUES, error);
    if (total == NULL) {
        return error_wrap(error, "list_reduce's lambda must give what it takes first");
    }
    binding->result = types[0] = total;
    if (!seeded) types[1] = total;
    return (seeded ? binding_cast(binding, 2, total, error)
                   : list_bind_cast(binding, 0, total, error)) &&
           binding_lambda(binding, 1, types, 2, COUNT_OF(types), total, error);
}

// The rows whose lists go on, before one step. Each step has an arena that the next but one reuses,
// so that a total which grows leaves no trail of copies.
typedef struct {
    const ListFold *fold;
    Arena arena;
    uint32_t *owners;
    Vector totals;
} Reduction;

static bool reduction_open(Reduction *reduction, const Call *call, uint32_t most, Error *error) {
    arena_reset(&reduction->arena);
    reduction->owners = arena_reserve_array(&reduction->arena, most, sizeof(uint32_t), error);
    return reduction->owners != NULL &&
           vector_create(&reduction->totals, call->result->type, 0, &reduction->arena, error);
}

// Takes a row's total after `done` elements: to the result if those were all, else into the step.
static bool reduction_add(Reduction *reduction, Call *call, uint32_t row, uint32_t done,
                          const Vector *total, uint32_t total_row, Error *error) {
    bool finished = done == reduction->fold->lists->lists[row].count;
    Vector *to = finished ? call->result : &reduction->totals;
    Arena *arena = finished ? call->arena : &reduction->arena;
    uint32_t to_row = finished ? row : to->count;
    if (!finished) {
        reduction->owners[to_row] = row;
        if (!vector_extend(to, 1, arena, error)) return false;
    }
    return vector_copy_value(to, to_row, total, total_row, arena, error) &&
           vector_keep_value(to, to_row, arena, error);
}

static bool reduction_start(Reduction *reduction, Call *call, Error *error) {
    const Vector *list = reduction->fold->lists, *initial = reduction->fold->initial;
    if (!reduction_open(reduction, call, call->selection.count, error)) return false;
    FOR_SELECTED (row, call->selection) {
        bool added = true;
        if (list->nulls[row]) {
            vector_set_null(call->result, row);
        } else if (initial != NULL) {
            added = reduction_add(reduction, call, row, 0, initial, row, error);
        } else if (list->lists[row].count == 0) {
            call_fail(call, row, ERROR_RANGE, "the list is empty, and no initial value is given");
        } else {
            added = reduction_add(reduction, call, row, 1, list->children, list->lists[row].start,
                                  error);
        }
        if (!added) return false;
    }
    return true;
}

// Folds in each row's element at this position.
static bool reduction_step(Reduction *now, Reduction *next, Call *call, uint32_t position,
                           Error *error) {
    Arena *arena = &now->arena;
    const Vector *lists = now->fold->lists;
    uint32_t count = now->totals.count;
    Vector parameters[3] = {now->totals}, totals;
    Selection all;
    uint32_t *elements = arena_reserve_array(arena, count, sizeof *elements, error);
    if (elements == NULL || !selection_all(&all, count, arena, error) ||
        !vector_create(&parameters[2], type_of(TYPE_BIGINT), count, arena, error)) {
        return false;
    }
    for (uint32_t at = 0; at < count; at++) {
        elements[at] = list_element_at(lists->lists[now->owners[at]], position);
        parameters[2].integers[at] = position;
    }
    Failures failures = {
        .arena = arena, .row_count = call->failures->row_count, .muted = call->failures->muted};
    Call step = *call;
    step.arena = arena;
    step.failures = &failures;
    if (!vector_gather(&parameters[1], lists->children, elements, count, arena, error)) {
        return false;
    }
    if (lists->type->kind == TYPE_MAP) {
        parameters[2] = parameters[1].children[1];
        parameters[1] = parameters[1].children[0];
    }
    if (!call_lambda(&step, now->fold->lambda, parameters, now->owners, count, all, &totals,
                     error) ||
        !failures_check(&failures, error) || !reduction_open(next, call, count, error)) {
        return false;
    }
    for (uint32_t at = 0; at < count; at++) {
        uint32_t row = now->owners[at];
        const Failure *failure = failures_find(&failures, row);
        if (failure != NULL) {
            call_fail(call, row, failure->code, "%s", failure->reason);
        } else if (!reduction_add(next, call, row, position, &totals, at, error)) {
            return false;
        }
    }
    return true;
}

bool list_fold(Call *call, const ListFold *fold, Error *error) {
    Arena empty = {.budget = call->arena->budget};
    Reduction steps[2] = {{.fold = fold, .arena = empty}, {.fold = fold, .arena = empty}};
    uint32_t position = fold->initial != NULL ? 1 : 2;
    bool sound = reduction_start(&steps[position % 2], call, error);
    for (; sound && steps[position % 2].totals.count > 0; position++) {
        sound =
            reduction_step(&steps[position % 2], &steps[1 - position % 2], call, position, error);
    }
    arena_release(&steps[0].arena);
    arena_release(&steps[1].arena);
    return sound;
}

static bool list_reduce(Call *call, Error *error) {
    ListFold fold = {.lists = call->arguments, .lambda = 1};
    CHECK(fold.lists != NULL);
    if (call->argument_count > 2) fold.initial = &call->arguments[2];
    return list_fold(call, &fold, error);
}

// clang-format off
static const Function list_lambda_rows[] = {
    {"list_transform,list_apply,array_transform,array_apply,apply", {TYPE_LIST, TAKES_LAMBDA},
     .run = list_transform, .bind = list_bind_each,
     .manual = {"list, lambda element[, position]: value",
                "The value for each element; also written `[value FOR element IN list]`.",
                "list_transform([1, 2], lambda x: x * 10)", "[10, 20]"}},
    {"list_filter,array_filter,filter", {TYPE_LIST, TAKES_LAMBDA}, .run = list_filter,
     .bind = list_bind_each, .variant = true,
     .manual = {"list, lambda element[, position]: condition", "The elements for which it is true.",
                "list_filter([1, 2, 3], lambda x: x <> 2)", "[1, 3]"}},
    {"list_reduce,array_reduce,reduce", {TYPE_LIST, TAKES_LAMBDA, TAKES_ANY}, .run = list_reduce,
     .bind = list_bind_reduce, .optional_count = 1, .sees_nulls = true,
     .manual = {"list, lambda total, element[, position]: value[, initial]",
                "Folds the elements into a total, which starts as the initial value or the first.",
                "list_reduce([1, 2, 3], lambda a, b: a * 10 + b)", "123"}},
};
// clang-format on

const FunctionFamily list_lambda_functions = {"Lists", list_lambda_rows,
                                              COUNT_OF(list_lambda_rows)};
