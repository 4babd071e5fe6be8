// ksql_join.h: one join under ksqlDB's rules, while it is being bound.
#ifndef SQL_BIND_KSQL_JOIN_H
#define SQL_BIND_KSQL_JOIN_H

#include "sql/bind/keyed.h"

// One side of an equality, over the row of that side's step.
typedef struct {
    const Expression *value;
    bool is_column; // As it was written: AS_VALUE(k) is not.
} JoinOperand;

typedef struct {
    JoinOperand left, right;
} JoinEquality;

typedef struct {
    Scope *scope;
    const From *from;
    KeyedRows left, right;
    JoinEquality *equalities; // With a table on the right, in the order of its key.
    uint32_t equality_count;
} KeyedJoin;

// ksql_join_terms.c

// Both sides' columns, over the row that joining their steps would give.
MUST_CHECK bool keyed_join_columns(const KeyedJoin *join, Columns *columns);

MUST_CHECK bool keyed_join_read_on(KeyedJoin *join);

// The column of the key that the operand is, or is known to equal; else NULL.
const KeyColumn *keyed_join_find_key(const KeyedRows *rows, JoinOperand operand);

// Gives the plan its kind, its outer sides and its bounds, or refuses the join.
MUST_CHECK bool keyed_join_choose(KeyedJoin *join, PlanJoin *plan);

#endif
