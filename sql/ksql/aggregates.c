#include "sql/ksql/aggregates.h"

#include "sql/function/catalog.h"

bool ksql_aggregate_refuse(const AggregateBinding *binding, const Type *given, const char *expected,
                           Error *error) {
    return error_set(error, ERROR_BIND, "%.*s needs %s, not %s",
                     BYTES_SHOWN(aggregate_name(binding->function)), expected,
                     ksql_type_name(given).text);
}

bool ksql_aggregate_take_ordered(const AggregateBinding *binding, Error *error) {
    const Type *type = aggregate_argument_type(binding, 0);
    return (type->kind > TYPE_BOOLEAN && !type_is_nested(type)) ||
           ksql_aggregate_refuse(binding, type, "a number, a time, STRING or BYTES", error);
}

static bool ordered_extreme_bind(AggregateBinding *binding, Error *error) {
    return ksql_aggregate_take_ordered(binding, error) && extreme_bind(binding, error);
}

static bool count_distinct_bind(AggregateBinding *binding, Error *error) {
    const Expression **value = binding->arguments.items;
    *value = ksql_canonical(binding->builder, *value, error);
    return *value != NULL && cardinality_bind(binding, error);
}

// clang-format off
static const AggregateFunction ksql_aggregates[] = {
    {"count,count_star", 0, 1, count_bind, 0,
     .manual = {"* or value", "The number of rows, or of values that are not NULL."}},
    {"sum", 1, 1, ksql_total_bind, TOTAL_SUM,
     .manual = {"number", "The total, in the argument's type: integers wrap around, and a DECIMAL "
                "that overflows stops the query. 0 for no values."}},
    {"sum_list", 1, 1, ksql_total_bind, TOTAL_OF_LISTS,
     .manual = {"array", "The total of the elements, which are INTEGER, BIGINT or DOUBLE."}},
    {"avg", 1, 1, ksql_total_bind, TOTAL_MEAN,
     .manual = {"number", "The mean, as a DOUBLE; 0.0 for no values."}},
    {"stddev_sample", 1, 1, ksql_spread_bind, SPREAD_DEVIATION,
     .manual = {"number", "The standard deviation of a sample; 0.0 below two values."}},
    {"stddev_samp", 1, 1, ksql_spread_bind, SPREAD_VARIANCE,
     .manual = {"number", "The variance of a sample, despite its name; 0.0 below two values."}},
    {"correlation", 2, 2, ksql_correlation_bind, 0,
     .manual = {"x, y", "Pearson's correlation; NaN below two pairs."}},
    {"collect_list", 1, 1, ksql_collect_bind, KEEP_LIST,
     .manual = {"value", "The values in order, NULL included."}},
    {"histogram", 1, 1, ksql_collect_bind, KEEP_HISTOGRAM,
     .manual = {"text", "A MAP from each of the first 1,000 distinct values to its count."}},
    {"attr", 1, 1, ksql_collect_bind, KEEP_ONLY,
     .manual = {"value", "The value that all rows have; NULL if they differ."}},

    {"count_distinct", 1, 1, count_distinct_bind, 0,
     .manual = {"value", "The number of distinct values: exact to 767, then usually within 2%."}},
    {"min", 1, 1, ordered_extreme_bind, PICK_LEAST, .manual = {"value", "The least value."}},
    {"max", 1, 1, ordered_extreme_bind, PICK_GREATEST, .manual = {"value", "The greatest value."}},
    {"collect_set", 1, 1, ksql_collect_bind, KEEP_SET,
     .manual = {"value", "The distinct values in order, NULL included."}},
    {"topk", 2, TYPE_FIELDS_MAX, ksql_top_bind, KEEP_TOP,
     .manual = {"value[, other, ...], k", "The k greatest values; with others, as "
                "STRUCT<sort_col, col0, ...>."}},
    {"topkdistinct", 2, 2, ksql_top_bind, KEEP_TOP_DISTINCT,
     .manual = {"value, k", "The k greatest distinct values."}},
    {"earliest_by_offset", 1, 3, ksql_offset_bind, KEEP_EARLIEST,
     .manual = {"value[, n][, ignore_nulls]", "The first value, or an ARRAY of the first n. NULLs "
                "are ignored by default."}},
    {"latest_by_offset", 1, 3, ksql_offset_bind, KEEP_LATEST,
     .manual = {"value[, n][, ignore_nulls]", "The last value, or an ARRAY of the last n. NULLs "
                "are ignored by default."}},
};
// clang-format on

const AggregateFunction *ksql_aggregate_at(size_t position) {
    return position < COUNT_OF(ksql_aggregates) ? &ksql_aggregates[position] : NULL;
}

const AggregateFunction *ksql_aggregate_find(Bytes name) {
    for (size_t row = 0; row < COUNT_OF(ksql_aggregates); row++) {
        if (names_include(ksql_aggregates[row].names, name)) return &ksql_aggregates[row];
    }
    return NULL;
}
