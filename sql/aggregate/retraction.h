// retraction.h: aggregates over rows that can be taken back.
#ifndef SQL_AGGREGATE_RETRACTION_H
#define SQL_AGGREGATE_RETRACTION_H

#include "sql/aggregate/aggregates.h"

// Gives a call that does not need its rows in order a `retract` that leaves no trace of a row. A
// function with none of its own keeps its arguments in a multiset, and runs when a result is
// wanted.
MUST_CHECK bool aggregate_make_retractable(PlanCall *call, Arena *arena, Error *error);

// Gives a call that can retract one more argument, a `Change`, which says whether `update` adds
// each row or takes it back. Only the merge of all of a group's states need make sense.
MUST_CHECK bool aggregate_make_signed(PlanCall *call, const Expression *change, Arena *arena,
                                      Error *error);

// For retraction.c.
MUST_CHECK bool bag_wrap(Aggregate *aggregate, Arena *arena, Error *error);
void fixed_sum_replace(Aggregate *aggregate); // If it is a sum or a mean of DOUBLEs.
bool aggregate_is_sum(const Aggregate *aggregate);
bool aggregate_is_extreme(const Aggregate *aggregate);

#endif
