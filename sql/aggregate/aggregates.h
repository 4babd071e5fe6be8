// aggregates.h: the aggregate functions, as the binder and the manual see them.
#ifndef SQL_AGGREGATE_AGGREGATES_H
#define SQL_AGGREGATE_AGGREGATES_H

#include "sql/plan.h"

// A call as it was written. WITHIN GROUP has become its first argument, and count(*) has none.
typedef struct {
    Expressions arguments;
    bool distinct;
    SortKeys order;   // The call's own ORDER BY.
    SortKeys arrival; // What orders rows after that: event time, partition and offset.
} AggregateRequest;

typedef struct AggregateFunction AggregateFunction;

struct AggregateFunction {
    const char *name;
    const char *aliases; // Separated by spaces; may be NULL.
    uint32_t least_arguments, most_arguments;
    // Chooses the methods, casts the arguments, and adds the order keys if the result needs them.
    bool (*bind)(const AggregateFunction *function, const AggregateRequest *request, PlanCall *call,
                 Arena *arena, Error *error);
    int variant; // Tells apart the functions that share a `bind`.
    const char *usage, *help;
};

const AggregateFunction *aggregate_find(Bytes name);    // In any case; NULL if there is none.
const AggregateFunction *aggregate_at(size_t position); // NULL after the last.

// Fills all of `call` but its filter. Its `arguments` are all that it reads.
MUST_CHECK bool aggregate_bind(const AggregateFunction *function, const AggregateRequest *request,
                               PlanCall *call, Arena *arena, Error *error);

#endif
