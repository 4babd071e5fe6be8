// node.h: what the builders of expressions share.
#ifndef SQL_EXPRESSION_NODE_H
#define SQL_EXPRESSION_NODE_H

#include "sql/function.h"

// Returns the one node that is like `model`, folded if it can be. It checks no types.
MUST_CHECK const Expression *expression_make(ExpressionBuilder *builder, const Expression *model,
                                             Error *error);

// The dialect whose rules apply at the moment; NULL for the standard ones.
static inline const Dialect *builder_dialect(const ExpressionBuilder *builder) {
    return builder->standard ? NULL : builder->dialect;
}

// Runs the row's hook on arguments that have been cast, and makes the call.
MUST_CHECK const Expression *binding_finish(Binding *binding, Error *error);

// NULL where the operand fails, which counts as excused.
MUST_CHECK const Expression *expression_excuse(ExpressionBuilder *builder,
                                               const Expression *operand, Error *error);

// How far a value is from a kind that it is implicitly cast to: overloads are ranked by the sum.
enum { COST_IMPOSSIBLE = 1 << 24 };
uint32_t coercion_cost(const Expression *value, TypeKind kind);

#endif
