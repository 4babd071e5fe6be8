// Sums and products of doubles that need two numbers each: fsum, favg, geomean, weighted_avg and
// product. A row is a state of its own, so updating is merging.
#include <math.h>

#include "sql/aggregate/families.h"

typedef struct {
    int64_t count;
    // A sum, and what rounding took from it. For a weighted mean, the sums of the products and of
    // the weights. For a product, a factor and a power of two, so that only the result overflows.
    double main, other;
} Reals;

// Keeps a product's factor so near 1 that two of them can be multiplied.
static inline void reals_rescale(Reals *product) {
    if (LIKELY(fabs(product->main) > 0x1p-500 && fabs(product->main) < 0x1p500)) return;
    int exponent = 0;
    if (isfinite(product->main)) product->main = frexp(product->main, &exponent);
    product->other += exponent;
}

static ALWAYS_INLINE void reals_combine(Reals *into, Reals from, RealsVariant variant) {
    if (variant == REALS_PRODUCT) {
        reals_rescale(&from);
        into->main = into->count == 0 ? from.main : into->main * from.main;
        reals_rescale(into);
    } else {
        double sum = into->main + from.main, taken = sum - into->main; // Knuth's exact sum of two.
        if (variant != REALS_WEIGHTED_MEAN) {
            into->other += (into->main - (sum - taken)) + (from.main - taken);
        }
        into->main = sum;
    }
    into->other += from.other;
    into->count += from.count;
}

static bool reals_update(const Aggregate *aggregate, const AggregateUpdate *update, Error *error) {
    RealsVariant variant = (RealsVariant)aggregate_settings(aggregate)->variant;
    Selection selection = update->selection;
    if (!update_keep_required(aggregate, update, &selection, error)) return false;
    FOR_SELECTED (row, selection) {
        Reals one = {1, update->arguments[0].doubles[row], 0};
        if (variant == REALS_GEOMETRIC_MEAN) one.main = log(one.main);
        if (variant == REALS_WEIGHTED_MEAN) {
            one.other = update->arguments[1].doubles[row];
            one.main *= one.other;
        }
        reals_combine(update_state(update, row), one, variant);
    }
    return true;
}

static bool reals_merge(const Aggregate *aggregate, void *into, const void *from, Arena *arena,
                        Error *error) {
    (void)arena, (void)error;
    const Reals *other = from;
    RealsVariant variant = (RealsVariant)aggregate_settings(aggregate)->variant;
    if (other->count != 0) reals_combine(into, *other, variant);
    return true;
}

static double reals_result(const Reals *reals, RealsVariant variant) {
    double sum = isfinite(reals->main) ? reals->main + reals->other : reals->main;
    switch (variant) {
    case REALS_CAREFUL_SUM: break;
    case REALS_CAREFUL_MEAN: return sum / (double)reals->count;
    case REALS_GEOMETRIC_MEAN: return exp(sum / (double)reals->count);
    case REALS_WEIGHTED_MEAN: return reals->main / reals->other;
    case REALS_PRODUCT: return ldexp(reals->main, (int)fmin(fmax(reals->other, -4096), 4096));
    }
    return sum;
}

static bool reals_finish(const Aggregate *aggregate, const Finishing *finishing, Error *error) {
    (void)error;
    const Reals *reals = finishing->state;
    if (reals->count == 0) return finishing_null(finishing);
    RealsVariant variant = (RealsVariant)aggregate_settings(aggregate)->variant;
    return finishing_real(finishing, reals_result(reals, variant));
}

bool reals_bind(AggregateBinding *binding, Error *error) {
    static const AggregateMethods methods = {.update = reals_update,
                                             .merge = reals_merge,
                                             .finish = aggregate_finish_each,
                                             FLAT_METHODS};
    binding->settings->finish = reals_finish;
    return aggregate_take_reals(binding, error) &&
           aggregate_define(binding, &methods, sizeof(Reals), type_of(TYPE_DOUBLE));
}
