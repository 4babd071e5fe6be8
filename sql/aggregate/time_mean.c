// avg of times and of intervals. Their parts are added exactly. What a division of the months or
// the days leaves over passes down to the next part, a month being 30 days.
#include "base/value/calendar.h"
#include "base/value/decimal.h"
#include "sql/aggregate/families.h"

enum { MEAN_MONTHS, MEAN_DAYS, MEAN_MICROSECONDS, MEAN_PARTS };
enum { MEAN_WORDS = 2 };

typedef struct {
    int64_t count;
    uint64_t totals[MEAN_PARTS][MEAN_WORDS];
} TimeMean;

// No number of rows can overflow two words.
static inline void time_mean_add(uint64_t *total, uint64_t low, uint64_t high) {
    total[0] += low;
    total[1] += high + (total[0] < low);
}

static inline void time_mean_add_part(TimeMean *mean, int part, int64_t value) {
    time_mean_add(mean->totals[part], (uint64_t)value, value < 0 ? UINT64_MAX : 0);
}

static bool time_mean_update(const Aggregate *aggregate, const AggregateUpdate *update,
                             Error *error) {
    (void)error;
    const Vector *values = &update->arguments[0];
    FOR_SELECTED (row, update->selection) {
        if (values->nulls[row]) continue;
        TimeMean *mean = update_state(update, row);
        mean->count++;
        if (aggregate->result->kind == TYPE_INTERVAL) {
            time_mean_add_part(mean, MEAN_MONTHS, values->intervals[row].months);
            time_mean_add_part(mean, MEAN_DAYS, values->intervals[row].days);
            time_mean_add_part(mean, MEAN_MICROSECONDS, values->intervals[row].microseconds);
        } else {
            time_mean_add_part(mean, MEAN_MICROSECONDS, values->integers[row]);
        }
    }
    return true;
}

static bool time_mean_merge(const Aggregate *aggregate, void *into, const void *from, Arena *arena,
                            Error *error) {
    (void)aggregate, (void)arena, (void)error;
    TimeMean *mean = into;
    const TimeMean *other = from;
    mean->count += other->count;
    for (int part = 0; part < MEAN_PARTS; part++) {
        time_mean_add(mean->totals[part], other->totals[part][0], other->totals[part][1]);
    }
    return true;
}

// Divides each part toward zero. `rest` is what the microseconds leave over.
static bool time_mean_divide(const TimeMean *mean, int64_t parts[MEAN_PARTS], int64_t *rest) {
    static const uint64_t units[MEAN_PARTS][MEAN_WORDS] = {{0}, {30}, {DAY_US}};
    uint64_t count[MEAN_WORDS], left[MEAN_WORDS] = {0}, total[MEAN_WORDS], quotient[MEAN_WORDS];
    decimal_from_int64(count, MEAN_WORDS, mean->count);
    for (int part = 0; part < MEAN_PARTS; part++) {
        if (!decimal_multiply(total, left, units[part], MEAN_WORDS) ||
            !decimal_add(total, total, mean->totals[part], MEAN_WORDS) ||
            !decimal_divide(quotient, total, count, MEAN_WORDS, 0, ROUND_TOWARD_ZERO) ||
            !decimal_remainder(left, total, count, MEAN_WORDS) ||
            !decimal_to_int64(quotient, MEAN_WORDS, &parts[part])) {
            return false;
        }
    }
    return decimal_to_int64(left, MEAN_WORDS, rest);
}

static bool time_mean_finish(const Aggregate *aggregate, const Finishing *finishing, Error *error) {
    (void)error;
    const TimeMean *mean = finishing->state;
    if (mean->count == 0) return finishing_null(finishing);
    int64_t parts[MEAN_PARTS], rest;
    if (!time_mean_divide(mean, parts, &rest)) return finishing_overflow(finishing);
    if (aggregate->result->kind != TYPE_INTERVAL) {
        int64_t rounding = 2 * rest > mean->count; // Before 1970 DuckDB only rounds toward zero.
        int64_t *time = &finishing->vector->integers[finishing->row];
        return !__builtin_add_overflow(parts[MEAN_MICROSECONDS], rounding, time) ||
               finishing_overflow(finishing);
    }
    Interval interval = {(int32_t)parts[MEAN_MONTHS], (int32_t)parts[MEAN_DAYS],
                         parts[MEAN_MICROSECONDS]};
    finishing->vector->intervals[finishing->row] = interval;
    return interval.days == parts[MEAN_DAYS] || finishing_overflow(finishing);
}

bool time_mean_bind(AggregateBinding *binding, Error *error) {
    static const AggregateMethods methods = {.update = time_mean_update,
                                             .merge = time_mean_merge,
                                             .finish = aggregate_finish_each,
                                             FLAT_METHODS};
    const Type *type = aggregate_argument_type(binding, 0);
    if (type->kind == TYPE_DATE) type = type_of(TYPE_TIMESTAMP);
    binding->settings->finish = time_mean_finish;
    return aggregate_cast(binding, 0, type, error) &&
           aggregate_define(binding, &methods, sizeof(TimeMean), type);
}
