#include "window/results.h"

#include "base/key.h"

bool results_fill(Results *results, Error *error) {
    if (results->count == 0) return true;
    const GroupShape *shape = results->shape;
    Batch *batch = &results->batch;
    Failures *failures = &results->failures;
    *failures = (Failures){.arena = &results->arena, .row_count = results->count};
    if (!batch_create(batch, shape->row, results->count, &results->arena, error)) return false;
    Vector *column = batch->columns;
    for (uint32_t at = 0; at < shape->key_count; at++) {
        if (!keys_decode_column(results->keys, column++, &results->arena, error)) return false;
    }
    for (uint32_t at = 0; at < shape->call_count; at++) {
        const Aggregate *aggregate = shape->calls[at].aggregate;
        AggregateFinish finish = {results->states, shape->calls[at].offset, column++,
                                  &results->arena, failures};
        if (!aggregate->methods->finish(aggregate, &finish, error)) return false;
    }
    if (shape->window.kind != WINDOW_NONE) {
        memcpy(column->integers, results->ends, results->count * sizeof *results->ends);
        memcpy(column->nulls, batch->columns[shape->window.key].nulls, results->count);
    }
    return true;
}

bool results_hand_on(Results *results, Error *error) {
    if (results->count == 0) return true;
    bool taken =
        results->sink.take(results->sink.context, &results->batch, &results->failures, error);
    results->count = 0;
    arena_reset(&results->arena);
    return taken;
}
