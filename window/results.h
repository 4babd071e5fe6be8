// results.h: turns groups into batches of result rows, and hands each batch on as it fills.
#ifndef WINDOW_RESULTS_H
#define WINDOW_RESULTS_H

#include "window/groups.h"

// The batch, its arena and its failures last only for the call.
typedef struct {
    bool (*take)(void *context, Batch *batch, Failures *failures, Error *error);
    void *context;
} ResultSink;

// Start with `{.shape = shape, .sink = sink}`, and release its arena at the end.
typedef struct {
    const GroupShape *shape;
    ResultSink sink;
    Arena arena; // Reset after each batch, so it can hold what only the rows in hand need.
    uint32_t count;
    Bytes keys[BATCH_ROWS_MAX];
    const uint8_t *states[BATCH_ROWS_MAX];
    int64_t ends[BATCH_ROWS_MAX];
    Batch batch; // These two are from `results_fill` until `results_hand_on`.
    Failures failures;
} Results;

// The two halves of a flush: making the batch, and giving it to the sink.
MUST_CHECK bool results_fill(Results *results, Error *error);
MUST_CHECK bool results_hand_on(Results *results, Error *error);

MUST_CHECK static inline bool results_flush(Results *results, Error *error) {
    return results_fill(results, error) && results_hand_on(results, error);
}

// There must be room. The key and the states must stay as they are until the next flush. `end` is
// the window's.
static inline void results_put(Results *results, Bytes key, const uint8_t *states, int64_t end) {
    results->keys[results->count] = key;
    results->states[results->count] = states;
    results->ends[results->count++] = end;
}

#endif
