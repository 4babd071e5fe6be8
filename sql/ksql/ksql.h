// ksql.h: expressions under ksqlDB's rules. One switch turns them on:
//
//   ExpressionBuilder builder = {.arena = arena, .dialect = &ksql_dialect};
//
// From then on these builders of sql/expression.h check, type and compute as ksqlDB does:
//
//   expression_number   7 is an INTEGER, 2.50 a DECIMAL(3,2), 25e-1 a DOUBLE.
//   expression_cast     CAST_EXPLICIT is CAST. CAST_IMPLICIT is what a value undergoes on its way
//                       into a column, as in INSERT VALUES, and checks that a condition is BOOLEAN.
//   expression_unify    As the elements of an ARRAY, whatever the mode.
//   expression_choice   AND, OR and CASE.
//   expression_call     The functions of docs/ksql-functions.md, and these operators:
//       + - * / % ||    = <> < <= > >=    "not", "is null", "is not null", "is distinct from",
//       "is not distinct from", "between", "in", "~~" (LIKE), "like_escape", "array_extract" (for
//       both a[i] and m[k]), "list_value" (ARRAY[...]), "struct_pack" (STRUCT(name := value)) and
//       "map" (MAP(k := v, ...), as key, value, key, value). A time unit, as in
//       TIMESTAMPADD(DAYS, 1, t), is passed as `ksql_time_unit` makes it.
//
// `expression_apply` still means the standard function of its name, for the binder's own use.
//
// No such expression ever makes a bad record. Where one fails, `evaluate` gives NULL and
// `evaluate_filter` gives false, and the failure is counted in `Failures.excused_count`.
// Times are microseconds, as everywhere, but always whole milliseconds.
#ifndef SQL_KSQL_KSQL_H
#define SQL_KSQL_KSQL_H

#include "sql/aggregate/aggregates.h"
#include "sql/function.h"

extern const Dialect ksql_dialect;

// A bare word among a function's arguments, such as DAYS or SECOND, in any case.
bool ksql_is_time_unit(Bytes word);
MUST_CHECK const Expression *ksql_time_unit(ExpressionBuilder *builder, Bytes word, Error *error);

// For whatever is compared with ROWTIME, WINDOWSTART or WINDOWEND, by an operator or BETWEEN: a
// text literal becomes the BIGINT of its milliseconds. Anything else is returned as it is.
MUST_CHECK const Expression *ksql_time_literal(ExpressionBuilder *builder, const Expression *value,
                                               Error *error);

// A TIMESTAMP from text in a Java date pattern, as the property TIMESTAMP_FORMAT reads a column.
MUST_CHECK const Expression *ksql_parse_timestamp(ExpressionBuilder *builder,
                                                  const Expression *text, Bytes pattern,
                                                  Error *error);

// EXPLODE and CUBE_EXPLODE. `expression_call` of such a name gives the ARRAY to unnest.
bool ksql_is_table_function(Bytes name);

// The operators and scalar functions, in the manual's order; NULL past the last.
const FunctionFamily *ksql_function_family(size_t index);

// In any case; NULL if there is none. Bind it with `aggregate_bind`, with no `order`.
// An `arrival` of partition and offset lets the two BY_OFFSET merge sessions in the log's order.
// It may aggregate a table exactly when the bound methods have `retract`. Those that keep values in
// order, such as COLLECT_LIST and LATEST_BY_OFFSET, must be given each group's rows in order.
const AggregateFunction *ksql_aggregate_find(Bytes name);
const AggregateFunction *ksql_aggregate_at(size_t position); // NULL after the last.

bool type_holds_map(const Type *type); // At any depth. Such a type can be no key.

// A type as ksqlDB spells it: STRING, ARRAY<INTEGER>, STRUCT<`A` DECIMAL(4, 2)>.
void ksql_type_format(Buffer *buffer, const Type *type);
TypeName ksql_type_name(const Type *type);

#endif
