#include "window/results.h"

#include "base/key.h"

// Reads one column off the front of each key.
static bool results_decode_key(Results *results, Vector *column, Error *error) {
    bool is_integer = column->type->layout == LAYOUT_INTEGER;
    for (uint32_t row = 0; row < results->count; row++) {
        Reader reader = {.input = results->keys[row]};
        if (is_integer && reader.input.data[0] == KEY_PRESENT) {
            column->integers[row] = key_load_integer(reader_bytes(&reader, KEY_INTEGER_SIZE).data);
        } else if (!key_decode(&reader, column, row, &results->arena, error)) {
            return false;
        }
        results->keys[row] = reader_rest(&reader);
    }
    return true;
}

static bool results_fill(Results *results, Batch *batch, Failures *failures, Error *error) {
    const GroupShape *shape = results->shape;
    if (!batch_create(batch, shape->row, results->count, &results->arena, error)) return false;
    Vector *column = batch->columns;
    for (uint32_t at = 0; at < shape->key_count; at++) {
        if (!results_decode_key(results, column++, error)) return false;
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
