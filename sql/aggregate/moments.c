// Variance, deviation, skewness and kurtosis. The state is the mean and the sums of the powers of
// the distances from it, moved as each row or state joins (the formulas of Welford, Chan and
// Pébay), so values that lie close together far from zero lose no digits.
#include <math.h>

#include "sql/aggregate/families.h"

typedef struct {
    int64_t count;
    double mean, squares;
    double higher[]; // Cubes and fourth powers, for those that need them.
} Moments;

enum { MOMENTS_CUBES, MOMENTS_FOURTHS, MOMENTS_HIGHER_COUNT };

static bool moments_have_higher(const Aggregate *aggregate) {
    return aggregate->state_size > sizeof(Moments);
}

// Call it before `moments_combine`.
static ALWAYS_INLINE void moments_combine_higher(Moments *into, const Moments *from, double cubes,
                                                 double fourths) {
    double ours = (double)into->count, theirs = (double)from->count, all = ours + theirs;
    double step = (from->mean - into->mean) / all, square = step * step;
    double cross = ours * theirs * all * square;
    into->higher[MOMENTS_FOURTHS] +=
        fourths + cross * square * (ours * ours - ours * theirs + theirs * theirs) +
        6 * square * (ours * ours * from->squares + theirs * theirs * into->squares) +
        4 * step * (ours * cubes - theirs * into->higher[MOMENTS_CUBES]);
    into->higher[MOMENTS_CUBES] += cubes + cross * step * (ours - theirs) +
                                   3 * step * (ours * from->squares - theirs * into->squares);
}

static ALWAYS_INLINE void moments_combine(Moments *into, const Moments *from) {
    double ours = (double)into->count, gap = from->mean - into->mean;
    into->count += from->count;
    double shift = gap * ((double)from->count / (double)into->count);
    into->mean += shift;
    into->squares += from->squares + ours * shift * gap;
}

static bool moments_update(const Aggregate *aggregate, const AggregateUpdate *update,
                           Error *error) {
    (void)error;
    const Vector *values = &update->arguments[0];
    bool has_higher = moments_have_higher(aggregate);
    FOR_SELECTED (row, update->selection) {
        if (values->nulls[row]) continue;
        Moments *moments = update_state(update, row), one = {1, values->doubles[row], 0};
        if (has_higher && moments->count > 0) moments_combine_higher(moments, &one, 0, 0);
        moments_combine(moments, &one);
    }
    return true;
}

static bool moments_merge(const Aggregate *aggregate, void *into, const void *from, Arena *arena,
                          Error *error) {
    (void)arena, (void)error;
    Moments *moments = into;
    const Moments *other = from;
    if (moments->count == 0) {
        memcpy(moments, other, aggregate->state_size);
    } else if (other->count > 0) {
        if (moments_have_higher(aggregate)) {
            moments_combine_higher(moments, other, other->higher[MOMENTS_CUBES],
                                   other->higher[MOMENTS_FOURTHS]);
        }
        moments_combine(moments, other);
    }
    return true;
}

static double moments_result(const Moments *moments, MomentsVariant variant) {
    double count = (double)moments->count, variance = moments->squares / count;
    switch (variant) {
    case MOMENTS_VARIANCE_SAMPLE: return moments->squares / (count - 1);
    case MOMENTS_VARIANCE_POPULATION: return variance;
    case MOMENTS_DEVIATION_SAMPLE: return sqrt(moments->squares / (count - 1));
    case MOMENTS_DEVIATION_POPULATION: return sqrt(variance);
    case MOMENTS_STANDARD_ERROR: return sqrt(variance) / sqrt(count);
    case MOMENTS_SKEWNESS:
        return moments->higher[MOMENTS_CUBES] / count / (variance * sqrt(variance)) *
               sqrt(count * (count - 1)) / (count - 2);
    case MOMENTS_KURTOSIS_SAMPLE:
    case MOMENTS_KURTOSIS_POPULATION: break;
    }
    double excess = moments->higher[MOMENTS_FOURTHS] / count / (variance * variance) - 3;
    if (variant == MOMENTS_KURTOSIS_POPULATION) return excess;
    return ((count + 1) * excess + 6) * (count - 1) / ((count - 2) * (count - 3));
}

static bool moments_finish(const Aggregate *aggregate, const Finishing *finishing, Error *error) {
    (void)error;
    static const uint8_t least_counts[] = {
        [MOMENTS_VARIANCE_SAMPLE] = 2,  [MOMENTS_VARIANCE_POPULATION] = 1,
        [MOMENTS_DEVIATION_SAMPLE] = 2, [MOMENTS_DEVIATION_POPULATION] = 1,
        [MOMENTS_STANDARD_ERROR] = 1,   [MOMENTS_SKEWNESS] = 3,
        [MOMENTS_KURTOSIS_SAMPLE] = 4,  [MOMENTS_KURTOSIS_POPULATION] = 2,
    };
    const Moments *moments = finishing->state;
    MomentsVariant variant = (MomentsVariant)aggregate_settings(aggregate)->variant;
    if (moments->count < least_counts[variant]) return finishing_null(finishing);
    // Whether an infinity leaves the squares infinite or NaN depends on when it came.
    if (!isfinite(moments->mean)) return finishing_real(finishing, NAN);
    if (moments_have_higher(aggregate) && moments->squares == 0) return finishing_null(finishing);
    return finishing_real(finishing, moments_result(moments, variant));
}

bool moments_bind(AggregateBinding *binding, Error *error) {
    static const AggregateMethods methods = {.update = moments_update,
                                             .merge = moments_merge,
                                             .finish = aggregate_finish_each,
                                             FLAT_METHODS};
    size_t higher = binding->function->variant >= MOMENTS_SKEWNESS ? MOMENTS_HIGHER_COUNT : 0;
    binding->settings->finish = moments_finish;
    return aggregate_take_reals(binding, error) &&
           aggregate_define(binding, &methods, sizeof(Moments) + higher * sizeof(double),
                            type_of(TYPE_DOUBLE));
}
