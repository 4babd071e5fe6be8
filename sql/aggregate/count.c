// count(*) and count(value). The state is the count.
#include "sql/aggregate/families.h"

static void count_add(const Aggregate *aggregate, const AggregateUpdate *update, int64_t step) {
    if (aggregate->argument_count == 0) {
        FOR_SELECTED (row, update->selection) {
            *(int64_t *)update_state(update, row) += step;
        }
        return;
    }
    const uint8_t *nulls = update->arguments[0].nulls;
    FOR_SELECTED (row, update->selection) {
        *(int64_t *)update_state(update, row) += nulls[row] ? 0 : step;
    }
}

static bool count_update(const Aggregate *aggregate, const AggregateUpdate *update, Error *error) {
    (void)error;
    count_add(aggregate, update, 1);
    return true;
}

static bool count_retract(const Aggregate *aggregate, const AggregateUpdate *update, Error *error) {
    (void)error;
    count_add(aggregate, update, -1);
    return true;
}

static bool count_merge(const Aggregate *aggregate, void *into, const void *from, Arena *arena,
                        Error *error) {
    (void)aggregate, (void)arena, (void)error;
    *(int64_t *)into += *(const int64_t *)from;
    return true;
}

static bool count_finish(const Aggregate *aggregate, const AggregateFinish *finish, Error *error) {
    (void)aggregate, (void)error;
    for (uint32_t row = 0; row < finish->result->count; row++) {
        finish->result->integers[row] = *(const int64_t *)finish_state(finish, row);
    }
    return true;
}

static const AggregateMethods count_methods = {
    .update = count_update,
    .retract = count_retract,
    .merge = count_merge,
    .finish = count_finish,
    FLAT_METHODS,
};

bool count_bind(AggregateBinding *binding, Error *error) {
    if (binding->distinct && binding->arguments.count == 0) {
        error_set(error, ERROR_BIND, "count(DISTINCT) needs a value to count");
        return error_hint(error, "to count distinct rows, write count(DISTINCT (a, b))");
    }
    return aggregate_define(binding, &count_methods, sizeof(int64_t), type_of(TYPE_BIGINT));
}
