// aggregates.h: the aggregate functions, as the binder and the manual see them.
#ifndef SQL_AGGREGATE_AGGREGATES_H
#define SQL_AGGREGATE_AGGREGATES_H

#include "sql/expression.h"
#include "sql/plan.h"

// A call as it was written. WITHIN GROUP has become both its first argument and its ORDER BY, and
// count(*) has no argument. Rows that tie in `order` and `arrival` keep the order of their updates.
typedef struct {
    Expressions arguments;
    bool distinct;
    SortKeys order;       // The call's own ORDER BY.
    SortKeys arrival;     // What orders rows after that: event time, partition and offset.
    uint32_t most_values; // That ksqlDB's COLLECT_LIST or COLLECT_SET keeps; 0 for all.
} AggregateRequest;

typedef struct AggregateBinding AggregateBinding;

typedef struct {
    const char *names; // In lower case; aliases follow the name after commas.
    uint32_t least_arguments, most_arguments;
    bool (*bind)(AggregateBinding *binding, Error *error);
    int variant; // Tells apart the functions that share a `bind`.
    struct {
        const char *parameters, *summary;
    } manual;
} AggregateFunction;

const AggregateFunction *aggregate_find(Bytes name);    // In any case; NULL if there is none.
const AggregateFunction *aggregate_at(size_t position); // NULL after the last.
Bytes aggregate_name(const AggregateFunction *function);

// Fills all of `call` but its filter. Its `arguments` are all that it reads.
MUST_CHECK bool aggregate_bind(const AggregateFunction *function, const AggregateRequest *request,
                               PlanCall *call, ExpressionBuilder *builder, Error *error);

#endif
