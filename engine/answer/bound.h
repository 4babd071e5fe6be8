// bound.h: a client's statement, bound, with all that it borrows but the catalog.
#ifndef ENGINE_ANSWER_BOUND_H
#define ENGINE_ANSWER_BOUND_H

#include "engine/answer.h"

typedef struct {
    Action action;
    Bytes text; // As it was sent.
    Assignments properties;
    Catalog catalog;
    const PlanNode *plan; // A SELECT's, without its LIMIT, which each client counts for itself.
    uint64_t limit;       // UINT64_MAX for none.
    Arena arena;
} BoundQuestion;

bool assignments_equal(Assignments left, Assignments right);

#endif
