// binding.h: for those who write an aggregate function: one call while it is being bound.
#ifndef SQL_AGGREGATE_BINDING_H
#define SQL_AGGREGATE_BINDING_H

#include "sql/aggregate/aggregates.h"
#include "sql/function.h"

// A `bind` hook casts the arguments, drops constants that it has moved into the settings, and sets
// the aggregate's methods, result and state size. The argument types are filled in afterwards.
struct AggregateBinding {
    ExpressionBuilder *builder;
    const AggregateFunction *function;
    const AggregateRequest *request;
    Expressions arguments;
    Aggregate aggregate;
};

MUST_CHECK bool aggregate_cast(AggregateBinding *binding, uint32_t argument, const Type *type,
                               Error *error);

// Always false: the argument's type is not `expected`, such as "a number".
bool aggregate_refuse(const AggregateBinding *binding, uint32_t argument, const char *expected,
                      Error *error);

// For `deserialise`: ERROR_DECODE if the reader has failed.
MUST_CHECK bool aggregate_check_stored(const Reader *reader, Error *error);

static inline void *update_state(const AggregateUpdate *update, uint32_t row) {
    return update->groups[row] + update->state_offset;
}

static inline const void *finish_state(const AggregateFinish *finish, uint32_t row) {
    return finish->groups[row] + finish->state_offset;
}

// The hooks, by file.
bool count_bind(AggregateBinding *binding, Error *error);

typedef enum { SUM_TOTAL, SUM_MEAN } SumVariant;
bool sum_bind(AggregateBinding *binding, Error *error);

typedef enum { EXTREME_LEAST = -1, EXTREME_GREATEST = 1 } ExtremeVariant;
bool extreme_bind(AggregateBinding *binding, Error *error);

#endif
