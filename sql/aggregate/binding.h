// binding.h: for those who write an aggregate function: one call while it is being bound, and what
// is kept of that for its methods.
#ifndef SQL_AGGREGATE_BINDING_H
#define SQL_AGGREGATE_BINDING_H

#include "sql/aggregate/aggregates.h"
#include "sql/aggregate/tally.h"
#include "sql/function.h"

enum { AGGREGATE_COUNT_MAX = 999999 }; // The `n` of min(x, n) and its kin.

// One group's result: a row of `vector`.
typedef struct {
    const void *state;
    Vector *vector;
    uint32_t row;
    Arena *arena;   // The vector's.
    Arena *scratch; // Lives for this row.
    Failures *failures;
} Finishing;

typedef bool Finisher(const Aggregate *aggregate, const Finishing *finishing, Error *error);
typedef struct RecordStore RecordStore;

typedef struct {
    int variant;
    Finisher *finish;       // For `aggregate_finish_each`.
    const void *own;        // Whatever else the function made of its constant arguments.
    uint32_t limit;         // The most values in a result that is a list of the best; else 0.
    uint32_t required;      // A bit for each argument whose NULL makes a row count for nothing.
    uint32_t value_count;   // Of the arguments; those that follow rank the row,
    const KeyOrder *orders; // in these directions.
    const RecordStore *store;
    TallyShape tally;
} AggregateSettings;

// A `bind` hook casts the arguments, drops constants that it has moved into the settings, and calls
// `aggregate_define`. Only the first argument is `required` unless it says otherwise.
struct AggregateBinding {
    ExpressionBuilder *builder;
    const AggregateFunction *function;
    const AggregateRequest *request;
    Expressions arguments;
    bool distinct; // A hook clears it when repeated rows make no difference.
    AggregateSettings *settings;
    Aggregate aggregate;
};

static inline const Type *aggregate_argument_type(const AggregateBinding *binding,
                                                  uint32_t argument) {
    return binding->arguments.items[argument]->type;
}

// False if `result` is NULL, so a type can be built in the call.
MUST_CHECK bool aggregate_define(AggregateBinding *binding, const AggregateMethods *methods,
                                 size_t state_size, const Type *result);

MUST_CHECK bool aggregate_cast(AggregateBinding *binding, uint32_t argument, const Type *type,
                               Error *error);

// Leaves a number as it is, and makes NULL a BIGINT and JSON a DOUBLE. Refuses anything else.
MUST_CHECK bool aggregate_take_number(AggregateBinding *binding, uint32_t argument, Error *error);

// Likewise for a first argument that must be a BOOLEAN.
MUST_CHECK bool aggregate_take_boolean(AggregateBinding *binding, Error *error);

// Makes DOUBLEs of all the arguments, which must be numbers, and makes them `required`.
MUST_CHECK bool aggregate_take_reals(AggregateBinding *binding, Error *error);

// Removes the last argument, which must be a constant, and returns it as `type`.
MUST_CHECK const Vector *aggregate_take_constant(AggregateBinding *binding, const Type *type,
                                                 const char *what, Error *error);

// Likewise for the number of values wanted, which becomes the `limit`.
MUST_CHECK bool aggregate_take_limit(AggregateBinding *binding, Error *error);

// Adds the arguments that rank rows: `first`, unless it is NULL, then the ORDER BY and the arrival.
MUST_CHECK bool aggregate_rank(AggregateBinding *binding, const Expression *first, bool descending,
                               Error *error);

// Always false: the argument's type is not `expected`, such as "a number".
bool aggregate_refuse(const AggregateBinding *binding, uint32_t argument, const char *expected,
                      Error *error);

static inline const AggregateSettings *aggregate_settings(const Aggregate *aggregate) {
    return aggregate->settings;
}

#endif
