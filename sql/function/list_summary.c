// One value from all of a list's elements: any aggregate, a text, or a distance from another list.
#include <math.h>

#include "sql/aggregate/aggregates.h"
#include "sql/function/list_common.h"

// The aggregate sees a list as a group whose rows are the columns of a ListSpread. The setting is
// its name; without one, the second argument is, and any others are the aggregate's own.
static bool list_bind_aggregate(Binding *binding, Error *error) {
    ExpressionBuilder *builder = binding->builder;
    const Vector *name = NULL;
    for (uint32_t at = binding->argument_count; at-- > 1;) {
        name = expression_require_constant(builder, binding->arguments[at],
                                           "what follows the list in list_aggregate", error);
        if (name == NULL) return false;
    }
    if (name != NULL && name->nulls[0]) return true;
    Bytes wanted = name != NULL ? name->texts[0] : bytes_of(binding->settings);
    const AggregateFunction *function = aggregate_find(wanted);
    if (function == NULL) {
        return error_set(error, ERROR_BIND, "there is no aggregate \"%.*s\"", BYTES_SHOWN(wanted));
    }
    uint32_t count = MAX(binding->argument_count - 1, 1);
    const Expression **items = arena_reserve_array(builder->arena, count, sizeof *items, error);
    PlanCall *plan = arena_allocate(builder->arena, sizeof *plan, error);
    if (items == NULL || plan == NULL) return false;
    for (uint32_t at = 1; at < count; at++) {
        items[at] = binding->arguments[at + 1];
    }
    items[0] =
        expression_input(builder, EXPRESSION_COLUMN, 0, list_element_type(binding, 0), error);
    const Expression *position =
        expression_input(builder, EXPRESSION_COLUMN, 1, type_of(TYPE_BIGINT), error);
    AggregateRequest request = {.arguments = {items, count}, .arrival.keys = {&position, 1}};
    if (items[0] == NULL || position == NULL ||
        !aggregate_bind(function, &request, plan, builder, error)) {
        return false;
    }
    binding->settings = plan;
    binding->result = plan->aggregate.result;
    binding->passed_count = 1;
    return true;
}

// Folds each element into the state of its row.
static bool list_update_states(Call *call, uint8_t *const *states, Error *error) {
    const PlanCall *plan = call->settings;
    Arena *arena = call->arena;
    ListSpread spread;
    if (!list_spread(call, &spread, NULL, error)) return false;
    uint32_t count = spread.all.count;
    Batch batch = {.count = count, .columns = spread.columns};
    Failures failures = {.arena = arena, .row_count = count, .muted = call->failures->muted};
    uint8_t **groups = arena_reserve_array(arena, count, sizeof *groups, error);
    if (groups == NULL) return false;
    AggregateUpdate update = {NULL, spread.all, groups, .arena = arena, .scratch = arena};
    update.arguments =
        evaluate_all(&(Evaluation){&batch, arena, &failures}, plan->arguments, spread.all, error);
    if (update.arguments == NULL || !failures_remove(&failures, &update.selection, error)) {
        return false;
    }
    for (uint32_t at = 0; at < count; at++) {
        groups[at] = states[spread.owners[at]];
        if (failures.count > 0) failures_inherit(call->failures, spread.owners[at], &failures, at);
    }
    return update.selection.count == 0 ||
           plan->aggregate.methods->update(&plan->aggregate, &update, error);
}

static bool list_aggregate(Call *call, Error *error) {
    const Aggregate *aggregate = &((const PlanCall *)call->settings)->aggregate;
    Arena *arena = call->arena;
    uint32_t count = call->result->count;
    uint8_t **states = arena_reserve_array(arena, count, sizeof *states, error);
    uint8_t *storage = arena_allocate_array(arena, count, aggregate->state_size, error);
    if (states == NULL || storage == NULL) return false;
    for (uint32_t row = 0; row < count; row++) {
        states[row] = storage + (size_t)row * aggregate->state_size;
        if (aggregate->methods->init != NULL) aggregate->methods->init(aggregate, states[row]);
    }
    AggregateFinish finish = {(const uint8_t *const *)states, 0, call->result, arena,
                              call->failures};
    return list_update_states(call, states, error) &&
           vector_create(call->result, aggregate->result, count, arena, error) &&
           aggregate->methods->finish(aggregate, &finish, error);
}

static bool list_bind_texts(Binding *binding, Error *error) {
    return list_bind_cast(binding, 0, type_of(TYPE_TEXT), error);
}

// As with string_agg, a list of nothing but NULLs gives NULL.
static bool list_join(Call *call, Error *error) {
    const Vector *list = call->arguments, *texts = list->children;
    FOR_SELECTED (row, call->selection) {
        bool chosen = call->argument_count > 1 && !list[1].nulls[row], started = false;
        Bytes separator = chosen ? list[1].texts[row] : BYTES(",");
        Span span = list_span(list, row);
        FOR_ELEMENTS (element, span) {
            if (texts->nulls[element] || call->text.size > TEXT_BYTES_MAX) continue;
            if (started) buffer_append(&call->text, separator);
            buffer_append(&call->text, texts->texts[element]);
            started = true;
        }
        call->result->nulls[row] = list->nulls[row] || (span.count > 0 && !started);
        if (!call_keep_text(call, row, error)) return false;
    }
    return true;
}

typedef enum {
    MEASURE_DISTANCE,
    MEASURE_PRODUCT,
    MEASURE_NEGATIVE_PRODUCT,
    MEASURE_COSINE,
    MEASURE_COSINE_DISTANCE,
} ListMeasure;

static bool list_bind_reals(Binding *binding, Error *error) {
    return list_bind_cast(binding, 0, type_of(TYPE_DOUBLE), error) &&
           list_bind_cast(binding, 1, type_of(TYPE_DOUBLE), error);
}

static double list_measure_pair(ListMeasure measure, const double *left, const double *right,
                                uint32_t count) {
    double apart = 0, product = 0, left_square = 0, right_square = 0;
    for (uint32_t at = 0; at < count; at++) {
        apart += (left[at] - right[at]) * (left[at] - right[at]);
        product += left[at] * right[at];
        left_square += left[at] * left[at];
        right_square += right[at] * right[at];
    }
    if (measure == MEASURE_DISTANCE) return sqrt(apart);
    if (measure < MEASURE_COSINE) return measure == MEASURE_PRODUCT ? product : -product;
    double cosine = product / sqrt(left_square * right_square);
    if (isnan(cosine)) return NAN; // Without the sign that 0 / 0 has on some processors.
    if (fabs(cosine) > 1) cosine = copysign(1, cosine);
    return measure == MEASURE_COSINE ? cosine : 1 - cosine;
}

static bool list_measure(Call *call, Error *error) {
    (void)error;
    ListMeasure measure = (ListMeasure)call->function->variant;
    const Vector *left = call->arguments[0].children, *right = call->arguments[1].children;
    FOR_SELECTED (row, call->selection) {
        Span ours = call->arguments[0].lists[row], theirs = call->arguments[1].lists[row];
        if (ours.count != theirs.count) {
            call_fail(call, row, ERROR_RANGE, "the lists differ in length");
        } else if (memchr(left->nulls + ours.start, 1, ours.count) != NULL ||
                   memchr(right->nulls + theirs.start, 1, ours.count) != NULL) {
            call_fail(call, row, ERROR_RANGE, "an element is NULL");
        } else {
            call->result->nulls[row] = ours.count == 0 && measure >= MEASURE_COSINE;
            call->result->doubles[row] = list_measure_pair(
                measure, left->doubles + ours.start, right->doubles + theirs.start, ours.count);
        }
    }
    return true;
}

// clang-format off
#define AGGREGATES(name, list, gives) {"list_" name, {TYPE_LIST}, .run = list_aggregate, \
    .bind = list_bind_aggregate, .settings = (name), \
    .manual = {"list", "The `" name "` of the elements.", "list_" name "(" list ")", gives}}
#define MEASURES(measure) {TYPE_LIST, TYPE_LIST}, TYPE_DOUBLE, list_measure, list_bind_reals, \
    .variant = (measure)

static const Function list_summary_rows[] = {
    {"list_aggregate,list_aggr,array_aggregate,array_aggr,aggregate",
     {TYPE_LIST, TYPE_TEXT, TAKES_ANY}, .run = list_aggregate, .bind = list_bind_aggregate,
     .optional_count = 1, .variadic = true,
     .manual = {"list, name, argument...", "Any aggregate function, over the elements.",
                "list_aggregate([1, 2], 'string_agg', '+')", "1+2"}},
    AGGREGATES("count", "[4, NULL]", "1"),
    AGGREGATES("approx_count_distinct", "[4, 4, 5]", "2"),
    AGGREGATES("sum", "[4, NULL, 5]", "9"),
    AGGREGATES("product", "[4, 5]", "20.0"),
    AGGREGATES("avg", "[4, 5]", "4.5"),
    AGGREGATES("min", "[4, 5]", "4"),
    AGGREGATES("max", "[4, 5]", "5"),
    AGGREGATES("first", "[NULL, 5]", "NULL"),
    AGGREGATES("last", "[4, 5]", "5"),
    AGGREGATES("any_value", "[NULL, 5]", "5"),
    AGGREGATES("string_agg", "[4, 5]", "4,5"),
    AGGREGATES("bool_and", "[true, false]", "false"),
    AGGREGATES("bool_or", "[true, false]", "true"),
    AGGREGATES("bit_and", "[6, 3]", "2"),
    AGGREGATES("bit_or", "[6, 3]", "7"),
    AGGREGATES("bit_xor", "[6, 3]", "5"),
    AGGREGATES("median", "[1, 2, 9]", "2.0"),
    AGGREGATES("mad", "[1, 2, 9]", "1.0"),
    AGGREGATES("mode", "[4, 5, 5]", "5"),
    AGGREGATES("entropy", "[4, 5]", "1.0"),
    AGGREGATES("histogram", "[4, 5, 5]", "{4=1, 5=2}"),
    AGGREGATES("var_samp", "[1, 3]", "2.0"),
    AGGREGATES("var_pop", "[1, 3]", "1.0"),
    AGGREGATES("stddev_samp", "[1, 3, 5]", "2.0"),
    AGGREGATES("stddev_pop", "[1, 3]", "1.0"),
    AGGREGATES("sem", "[1, 1, 1]", "0.0"),
    AGGREGATES("skewness", "[1, 2, 3]", "0.0"),
    AGGREGATES("kurtosis", "[1, 1, 3, 3]", "-6.0"),
    AGGREGATES("kurtosis_pop", "[1, 3]", "-2.0"),
    {"array_to_string,array_to_string_comma_default", {TYPE_LIST, TYPE_TEXT}, TYPE_TEXT, list_join,
     list_bind_texts, .optional_count = 1, .sees_nulls = true,
     .manual = {"list[, separator]", "The elements as one text, leaving out NULLs.",
                "array_to_string([1, NULL, 2], '-')", "1-2"}},
    {"list_distance,array_distance", MEASURES(MEASURE_DISTANCE),
     .manual = {"list, other", "The Euclidean distance, also written `<->`.",
                "list_distance([0, 0], [3, 4])", "5.0"}},
    {"list_inner_product,list_dot_product,array_inner_product,array_dot_product",
     MEASURES(MEASURE_PRODUCT),
     .manual = {"list, other", "The sum of the products.", "list_inner_product([1, 2], [3, 4])",
                "11.0"}},
    {"list_negative_inner_product,list_negative_dot_product,array_negative_inner_product,"
     "array_negative_dot_product", MEASURES(MEASURE_NEGATIVE_PRODUCT),
     .manual = {"list, other", "Its negative.", "list_negative_inner_product([1, 2], [3, 4])",
                "-11.0"}},
    {"list_cosine_similarity,array_cosine_similarity", MEASURES(MEASURE_COSINE),
     .manual = {"list, other", "The cosine of the angle between them.",
                "list_cosine_similarity([1, 0], [3, 4])", "0.6"}},
    {"list_cosine_distance,array_cosine_distance", MEASURES(MEASURE_COSINE_DISTANCE),
     .manual = {"list, other", "1 less that cosine, also written `<=>`.",
                "list_cosine_distance([1, 0], [3, 4])", "0.4"}},
};
// clang-format on

const FunctionFamily list_summary_functions = {"Lists", list_summary_rows,
                                               COUNT_OF(list_summary_rows)};
