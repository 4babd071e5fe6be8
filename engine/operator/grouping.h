// grouping.h: what the operators for a PLAN_AGGREGATE share: the groups' shape, their rows in, and
// their results out.
#ifndef ENGINE_OPERATOR_GROUPING_H
#define ENGINE_OPERATOR_GROUPING_H

#include "engine/operator/operator.h"
#include "window/results.h"

typedef struct {
    Operator base;
    GroupShape shape;
    Work *work; // The one whose turn it is, while results are coming.
} Grouping;

// Lays out the shape, and returns the sink that pushes results to the next operator.
MUST_CHECK bool grouping_prepare(Grouping *grouping, ResultSink *sink, Arena *arena, Error *error);

// Computes the keys and each call's arguments. Rows may fail; the selection is left for the caller
// to set once it has dropped those. The keys may be replaced.
MUST_CHECK Vector *grouping_evaluate(const Grouping *grouping, const Evaluation *evaluation,
                                     GroupRows *rows, Error *error);

// The arguments of one call, for the rows of the batch that pass its filter.
MUST_CHECK bool grouping_evaluate_call(const PlanCall *call, const Evaluation *evaluation,
                                       GroupArguments *arguments, Error *error);

// Fails a row whose time is infinite, or so near the end of the calendar that no window holds it.
void grouping_refuse_time(const Vector *times, uint32_t row, Failures *failures);

#endif
