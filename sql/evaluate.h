// evaluate.h: computes an expression for the selected rows of a batch. It keeps no state, so any
// number of threads may evaluate one expression at once.
//
// A row that cannot be computed is noted in `failures`, is NULL in the result, and the other rows
// go on. False means that the whole batch failed, as when memory runs out.
#ifndef SQL_EVALUATE_H
#define SQL_EVALUATE_H

#include "base/failures.h"
#include "sql/plan.h"

typedef struct {
    const Batch *batch;
    Arena *arena; // For results and scratch: it lives as long as the batch.
    Failures *failures;
} Evaluation;

// The result has as many rows as the batch, and may share storage with it.
MUST_CHECK bool evaluate(const Evaluation *evaluation, const Expression *expression,
                         Selection selection, Vector *result, Error *error);

// One vector for each expression; a TYPE_UNUSED one for an item that is NULL.
MUST_CHECK Vector *evaluate_all(const Evaluation *evaluation, Expressions expressions,
                                Selection selection, Error *error);

// Narrows `selection` to the rows for which the condition is true.
MUST_CHECK bool evaluate_filter(const Evaluation *evaluation, const Expression *condition,
                                Selection *selection, Error *error);

const Type *expression_type(const Expression *expression);

// Whether a list may have more than `count` elements that take no room in its record: it comes from
// a long constant, or from a series or the like.
bool expression_multiplies(const Expression *list, uint32_t count);

#endif
