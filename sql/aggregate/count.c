// count(*) and count(value). The state is the count.
#include "sql/aggregate/binding.h"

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

static void count_serialise(const Aggregate *aggregate, const void *state, Buffer *buffer) {
    (void)aggregate;
    buffer_append_varint(buffer, zigzag_encode(*(const int64_t *)state));
}

static bool count_deserialise(const Aggregate *aggregate, void *state, Reader *reader, Arena *arena,
                              Error *error) {
    (void)aggregate, (void)arena;
    *(int64_t *)state = reader_zigzag(reader);
    return aggregate_check_stored(reader, error);
}

static bool count_widen(const Aggregate *aggregate, void *into, const Aggregate *narrower,
                        const void *from, Arena *arena, Error *error) {
    (void)narrower;
    return count_merge(aggregate, into, from, arena, error);
}

static const AggregateMethods count_methods = {
    .update = count_update,
    .retract = count_retract,
    .merge = count_merge,
    .finish = count_finish,
    .serialise = count_serialise,
    .deserialise = count_deserialise,
    .widen = count_widen,
};

bool count_bind(AggregateBinding *binding, Error *error) {
    (void)error;
    binding->aggregate = (Aggregate){
        .methods = &count_methods, .result = type_of(TYPE_BIGINT), .state_size = sizeof(int64_t)};
    return true;
}
