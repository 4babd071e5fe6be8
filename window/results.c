#include "window/results.h"

#include "base/key.h"

static bool results_fill(Results *results, Batch *batch, Failures *failures, Error *error) {
    const GroupShape *shape = results->shape;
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

bool results_flush(Results *results, Error *error) {
    if (results->count == 0) return true;
    Batch batch;
    Failures failures = {.arena = &results->arena, .row_count = results->count};
    bool taken = results_fill(results, &batch, &failures, error) &&
                 results->sink.take(results->sink.context, &batch, &failures, error);
    results->count = 0;
    arena_reset(&results->arena);
    return taken;
}
