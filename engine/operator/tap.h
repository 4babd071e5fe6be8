// tap.h: whoever runs a query can see its results as batches, in order and in their turn, and hear
// when they have been committed. A query with a tap commits at its interval even if it has no
// checkpoint, and once before its first row, by when its sources have fixed their starts.
#ifndef ENGINE_OPERATOR_TAP_H
#define ENGINE_OPERATOR_TAP_H

#include "engine/operator/operator.h"

// A kind embeds this at the start of its own struct.
struct Tap {
    // The operator that takes the rows of `node`. Each attempt at the query makes another.
    Operator *(*create)(Tap *tap, const Workshop *workshop, const PlanNode *node, Error *error);
    bool (*commit)(Tap *tap, Error *error); // All that it has been shown stands.
    bool is_end;                            // The rows go no further, so it has no `next`.
};

#endif
