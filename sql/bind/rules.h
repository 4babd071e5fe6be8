// rules.h: the choices in which standard SQL follows DuckDB and other traditions do not. The rest
// of the binder asks here. What a function or an operator does is decided by the row that its name
// finds in sql/function.
#ifndef SQL_BIND_RULES_H
#define SQL_BIND_RULES_H

#include "sql/aggregate/aggregates.h"
#include "sql/bind/step.h"

// Of several names that match, the best wins.
typedef enum { MATCH_NONE, MATCH_OTHER_CASE, MATCH_EXACT } NameMatch;
NameMatch rules_match_name(Bytes written, Bytes actual);

const AggregateFunction *rules_find_aggregate(const Binder *binder, Bytes name);     // Or NULL.
uint32_t rules_most_values(const Binder *binder, const AggregateFunction *function); // 0 for all.

KeyOrder rules_key_order(const OrderTerm *term);

// The name of an item that has no alias and is not simply a column.
MUST_CHECK bool rules_name_item(Binder *binder, const Syntax *item, Bytes *name);

// Whether the query's EMIT clause says what its settled plan will do.
MUST_CHECK bool rules_check_emit(Binder *binder, const Query *query, const Step *step);

#endif
