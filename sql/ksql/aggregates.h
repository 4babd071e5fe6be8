// aggregates.h: the `bind` hooks that the table in aggregates.c names, each with its variants.
#ifndef SQL_KSQL_AGGREGATES_H
#define SQL_KSQL_AGGREGATES_H

#include "sql/aggregate/families.h"
#include "sql/ksql/common.h"

typedef enum { TOTAL_SUM, TOTAL_MEAN, TOTAL_OF_LISTS } TotalVariant;
AggregateBinder ksql_total_bind;

typedef enum { SPREAD_VARIANCE, SPREAD_DEVIATION } SpreadVariant;
AggregateBinder ksql_spread_bind;
AggregateBinder ksql_correlation_bind;

typedef enum {
    KEEP_LIST,
    KEEP_HISTOGRAM,
    KEEP_ONLY, // Up to here, rows can be taken back.
    KEEP_SET,
    KEEP_TOP,
    KEEP_TOP_DISTINCT,
    KEEP_EARLIEST,
    KEEP_LATEST,
} KeepVariant;
AggregateBinder ksql_collect_bind, ksql_top_bind, ksql_offset_bind;

// Always false: the argument's type is not `expected`, such as "a number".
bool ksql_aggregate_refuse(const AggregateBinding *binding, const Type *given, const char *expected,
                           Error *error);

// Refuses a first argument whose values have no order.
MUST_CHECK bool ksql_aggregate_take_ordered(const AggregateBinding *binding, Error *error);

#endif
