// families.h: the `bind` hooks that the table in aggregates.c names, each with its variants.
#ifndef SQL_AGGREGATE_FAMILIES_H
#define SQL_AGGREGATE_FAMILIES_H

#include "sql/aggregate/state.h"

typedef bool AggregateBinder(AggregateBinding *binding, Error *error);

AggregateBinder count_bind;

typedef enum { SUM_TOTAL, SUM_MEAN, SUM_TRUTHS } SumVariant;
AggregateBinder sum_bind;
AggregateBinder time_mean_bind; // Where `sum_bind` finds a time or an interval.

typedef enum {
    REALS_CAREFUL_SUM,
    REALS_CAREFUL_MEAN,
    REALS_GEOMETRIC_MEAN,
    REALS_WEIGHTED_MEAN,
    REALS_PRODUCT,
} RealsVariant;
AggregateBinder reals_bind;

typedef enum { LOGIC_AND, LOGIC_OR, LOGIC_XOR } LogicVariant;
AggregateBinder logic_bind_bits, logic_bind_booleans;

typedef enum {
    MOMENTS_VARIANCE_SAMPLE,
    MOMENTS_VARIANCE_POPULATION,
    MOMENTS_DEVIATION_SAMPLE,
    MOMENTS_DEVIATION_POPULATION,
    MOMENTS_STANDARD_ERROR,
    MOMENTS_SKEWNESS, // From here on, they need the third and fourth moments.
    MOMENTS_KURTOSIS_SAMPLE,
    MOMENTS_KURTOSIS_POPULATION,
} MomentsVariant;
AggregateBinder moments_bind;

typedef enum {
    REGRESSION_CORRELATION,
    REGRESSION_COVARIANCE_SAMPLE,
    REGRESSION_COVARIANCE_POPULATION,
    REGRESSION_COUNT,
    REGRESSION_MEAN_X,
    REGRESSION_MEAN_Y,
    REGRESSION_SLOPE,
    REGRESSION_INTERCEPT,
    REGRESSION_R2,
    REGRESSION_XX,
    REGRESSION_XY,
    REGRESSION_YY,
} RegressionVariant;
AggregateBinder regression_bind;

// Flags, for these three.
typedef enum {
    PICK_LEAST = 0,
    PICK_GREATEST = 1,
    PICK_NULL_VALUES = 2, // A row counts although its value is NULL,
    PICK_NULL_RANKS = 4,  // or although what ranks it is.
} PickVariant;
AggregateBinder extreme_bind, pick_bind_by_order, pick_bind_by_argument;
AggregateBinder top_bind; // Where one of them is given an `n`.

// The `required` arguments: the value, and what ranks it if that was written after it.
static inline uint32_t pick_required(int variant, bool has_rank) {
    return (variant & PICK_NULL_VALUES ? 0 : 1U) |
           (!has_rank || variant & PICK_NULL_RANKS ? 0 : 2U);
}

typedef enum { COLLECT_LIST, COLLECT_TEXT, COLLECT_JSON_ARRAY, COLLECT_JSON_OBJECT } CollectVariant;
AggregateBinder collect_bind;

typedef enum {
    QUANTILE_MEDIAN,
    QUANTILE_CONTINUOUS,
    QUANTILE_DISCRETE,
    QUANTILE_LOWER,
    QUANTILE_DEVIATION,
} QuantileVariant;
AggregateBinder quantile_bind;

typedef enum { FREQUENCY_MOST, FREQUENCY_ENTROPY, FREQUENCY_HISTOGRAM } FrequencyVariant;
AggregateBinder frequency_bind;

typedef enum { BINS_UP_TO = FREQUENCY_HISTOGRAM, BINS_EXACT } BinsVariant;
AggregateBinder bins_bind;

AggregateBinder cardinality_bind, sketch_bind;

AggregateBinder distinct_bind; // Wraps the aggregate that the binding holds.

#endif
