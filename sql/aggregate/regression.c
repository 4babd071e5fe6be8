// corr, covar_* and regr_*, of pairs (y, x) in which neither is NULL. As in moments.c, the state is
// the means and the sums of the products of the distances from them.
#include <math.h>

#include "sql/aggregate/families.h"

typedef struct {
    int64_t count;
    double x, y;
    double xx, xy, yy;
} Regression;

static ALWAYS_INLINE void regression_combine(Regression *into, const Regression *from) {
    double ours = (double)into->count, gap_x = from->x - into->x, gap_y = from->y - into->y;
    into->count += from->count;
    double share = (double)from->count / (double)into->count, weight = ours * share;
    into->x += gap_x * share;
    into->y += gap_y * share;
    into->xx += from->xx + weight * gap_x * gap_x;
    into->xy += from->xy + weight * gap_x * gap_y;
    into->yy += from->yy + weight * gap_y * gap_y;
}

static bool regression_update(const Aggregate *aggregate, const AggregateUpdate *update,
                              Error *error) {
    const double *ys = update->arguments[0].doubles, *xs = update->arguments[1].doubles;
    Selection selection = update->selection;
    if (!update_keep_required(aggregate, update, &selection, error)) return false;
    FOR_SELECTED (row, selection) {
        regression_combine(update_state(update, row),
                           &(Regression){.count = 1, .x = xs[row], .y = ys[row]});
    }
    return true;
}

static bool regression_merge(const Aggregate *aggregate, void *into, const void *from, Arena *arena,
                             Error *error) {
    (void)aggregate, (void)arena, (void)error;
    if (((const Regression *)from)->count > 0) regression_combine(into, from);
    return true;
}

static double regression_result(const Regression *pairs, RegressionVariant variant) {
    double count = (double)pairs->count, slope = pairs->xy / pairs->xx;
    double correlation = pairs->xy / (sqrt(pairs->xx) * sqrt(pairs->yy));
    if (fabs(correlation) > 1) correlation = copysign(1, correlation); // By rounding alone.
    switch (variant) {
    case REGRESSION_CORRELATION: return correlation;
    case REGRESSION_COVARIANCE_SAMPLE: return pairs->xy / (count - 1);
    case REGRESSION_COVARIANCE_POPULATION: return pairs->xy / count;
    case REGRESSION_COUNT: break;
    case REGRESSION_MEAN_X: return pairs->x;
    case REGRESSION_MEAN_Y: return pairs->y;
    case REGRESSION_SLOPE: return slope;
    case REGRESSION_INTERCEPT: return pairs->y - slope * pairs->x;
    case REGRESSION_R2: return pairs->yy == 0 ? 1 : correlation * correlation;
    case REGRESSION_XX: return pairs->xx;
    case REGRESSION_XY: return pairs->xy;
    case REGRESSION_YY: return pairs->yy;
    }
    return count;
}

static bool regression_finish(const Aggregate *aggregate, const Finishing *finishing,
                              Error *error) {
    (void)error;
    Regression pairs = *(const Regression *)finishing->state;
    RegressionVariant variant = (RegressionVariant)aggregate_settings(aggregate)->variant;
    if (variant == REGRESSION_COUNT) {
        finishing->vector->integers[finishing->row] = pairs.count;
        return true;
    }
    // Whether an infinity leaves these infinite or NaN depends on when it came.
    if (!isfinite(pairs.x)) pairs.x = pairs.xx = pairs.xy = NAN;
    if (!isfinite(pairs.y)) pairs.y = pairs.yy = pairs.xy = NAN;
    bool needs_line = variant == REGRESSION_INTERCEPT || variant == REGRESSION_R2;
    if (pairs.count < (variant == REGRESSION_COVARIANCE_SAMPLE ? 2 : 1) ||
        (needs_line && pairs.xx == 0)) {
        return finishing_null(finishing);
    }
    return finishing_real(finishing, regression_result(&pairs, variant));
}

bool regression_bind(AggregateBinding *binding, Error *error) {
    static const AggregateMethods methods = {.update = regression_update,
                                             .merge = regression_merge,
                                             .finish = aggregate_finish_each,
                                             FLAT_METHODS};
    bool counts = binding->function->variant == REGRESSION_COUNT;
    binding->settings->finish = regression_finish;
    return aggregate_take_reals(binding, error) &&
           aggregate_define(binding, &methods, sizeof(Regression),
                            type_of(counts ? TYPE_BIGINT : TYPE_DOUBLE));
}
