// Cutting a time down to a unit, and measuring from one time to another.
#include "sql/function/families.h"
#include "sql/function/time_part.h"

// The unit by which a part changes, or UNIT_COUNT.
static inline TimeUnit measure_unit(TimePart part) {
    switch (part) {
    case PART_WEEKDAY:
    case PART_ISO_WEEKDAY:
    case PART_DAY_OF_YEAR:
    case PART_JULIAN: return UNIT_DAY;
    case PART_YEAR_AND_WEEK: return UNIT_WEEK;
    case PART_ISO_YEAR: return UNIT_YEAR;
    case PART_EPOCH: return UNIT_SECOND;
    default: return (TimeUnit)MIN(part, UNIT_COUNT);
    }
}

static bool measure_applies(TimePart part, TypeKind kind) {
    return measure_unit(part) < (kind == TYPE_TIME ? UNIT_DAY : UNIT_COUNT);
}

static Interval measure_cut_interval(Interval interval, Interval unit) {
    if (unit.months != 0) return (Interval){interval.months - interval.months % unit.months, 0, 0};
    if (unit.days != 0) {
        return (Interval){interval.months, interval.days - interval.days % unit.days, 0};
    }
    interval.microseconds -= interval.microseconds % unit.microseconds;
    return interval;
}

// How many whole units of some months there are before a date. Years BC count toward the year 0.
static int64_t measure_month_units(int64_t date, int32_t months) {
    int64_t number = date_month_number(date);
    return months <= 12 ? floor_divide(number, months) : floor_divide(number, 12) / (months / 12);
}

static inline bool measure_trunc(Call *call, uint32_t row) {
    TimePart part;
    if (!call_find_part(call, row, measure_applies, &part)) return true;
    const Vector *source = &call->arguments[1];
    Interval unit = time_unit_interval(measure_unit(part));
    if (source->type->kind == TYPE_INTERVAL) {
        call->result->intervals[row] = measure_cut_interval(source->intervals[row], unit);
        return true;
    }
    int64_t *result = &call->result->integers[row];
    Moment moment;
    if (!moment_load(source, row, &moment)) {
        *result = source->integers[row] < 0 ? -TIMESTAMP_INFINITY : TIMESTAMP_INFINITY;
        return true;
    }
    if (unit.microseconds != 0) {
        return timestamp_make(moment.date, moment.time - moment.time % unit.microseconds, result);
    }
    int64_t date = moment.date;
    if (part == PART_ISO_YEAR) {
        date = iso_year_start(iso_week_of(date).year);
    } else if (unit.months != 0) {
        int64_t month = measure_month_units(date, unit.months) * unit.months;
        if (!date_from_month_number(month, &date)) return false;
    } else if (unit.days == 7) {
        date -= date_weekday(date - 1);
    }
    return timestamp_make(date, 0, result);
}
DEFINE_TIME_KERNEL(measure_trunc)

static bool measure_trunc_bind(Binding *binding, Error *error) {
    if (!binding_require_time(binding, 1, ALSO_INTERVAL, error)) return false;
    const Type *type = binding->arguments[1]->type;
    binding->result = type->kind == TYPE_DATE ? type_of(TYPE_TIMESTAMP) : type;
    return binding_find_part(binding, measure_applies, error);
}

// Reads the last two arguments. False if either is infinite.
static inline bool measure_load(const Call *call, uint32_t row, Moment *first, Moment *second) {
    const Vector *pair = call->arguments + call->argument_count - 2;
    return moment_load(&pair[0], row, first) && moment_load(&pair[1], row, second);
}

// Puts the earlier first. Returns -1 if that swapped them, else 1.
static int32_t measure_order(Moment *start, Moment *end) {
    if (start->date != end->date ? start->date < end->date : start->time <= end->time) return 1;
    Moment later = *start;
    *start = *end;
    *end = later;
    return -1;
}

// The units, each of which divides a day, in some days, and then `more`.
static bool measure_units(int64_t days, int64_t unit_us, int64_t more, int64_t *count) {
    return !__builtin_mul_overflow(days, DAY_US / unit_us, count) &&
           !__builtin_add_overflow(*count, more, count);
}

static inline bool measure_boundaries(Call *call, uint32_t row) {
    TimePart part;
    Moment start, end;
    if (!call_find_part(call, row, measure_applies, &part)) return true;
    if (!measure_load(call, row, &start, &end)) return time_give_null(call, row);
    Interval unit = time_unit_interval(measure_unit(part));
    int64_t *count = &call->result->integers[row], days = end.date - start.date;
    if (unit.microseconds != 0) {
        int64_t more = end.time / unit.microseconds - start.time / unit.microseconds;
        return measure_units(days, unit.microseconds, more, count);
    }
    if (part == PART_ISO_YEAR) {
        *count = iso_week_of(end.date).year - iso_week_of(start.date).year;
    } else if (unit.months != 0) {
        *count = measure_month_units(end.date, unit.months) -
                 measure_month_units(start.date, unit.months);
    } else {
        *count = days / unit.days;
    }
    return true;
}
DEFINE_TIME_KERNEL(measure_boundaries)

// A month from the 31st is complete on the last day of a shorter one.
static int64_t measure_whole_months(Moment start, Moment end) {
    CivilDate from = date_to_civil(start.date), to = date_to_civil(end.date);
    int32_t due = MIN(from.day, calendar_month_days(to.year, to.month));
    bool short_of_it = to.day != due ? to.day < due : end.time < start.time;
    return (int64_t)(to.year - from.year) * 12 + to.month - from.month - short_of_it;
}

static inline bool measure_whole_units(Call *call, uint32_t row) {
    TimePart part;
    Moment start, end;
    if (!call_find_part(call, row, measure_applies, &part)) return true;
    if (!measure_load(call, row, &start, &end)) return time_give_null(call, row);
    int32_t sign = measure_order(&start, &end);
    Interval unit = time_unit_interval(measure_unit(part));
    int64_t count, days = end.date - start.date;
    if (unit.months != 0) {
        count = measure_whole_months(start, end) / unit.months;
    } else if (unit.days != 0) {
        count = (days - (end.time < start.time)) / unit.days;
    } else if (!measure_units(days, unit.microseconds,
                              floor_divide(end.time - start.time, unit.microseconds), &count)) {
        return false;
    }
    call->result->integers[row] = sign * count;
    return true;
}
DEFINE_TIME_KERNEL(measure_whole_units)

static bool measure_between_bind(Binding *binding, Error *error) {
    return binding_require_time(binding, 1, ALSO_TIME, error) &&
           binding_require_time(binding, 2, ALSO_TIME, error) &&
           expression_unify(binding->builder, binding->arguments + 1, 2, UNIFY_VALUES, error) &&
           binding_find_part(binding, measure_applies, error);
}

// Subtracts field by field. Days are borrowed from the earlier time's month.
static inline bool measure_age(Call *call, uint32_t row) {
    Moment start, end;
    if (!measure_load(call, row, &end, &start)) return time_give_null(call, row);
    int32_t sign = measure_order(&start, &end);
    CivilDate from = date_to_civil(start.date), to = date_to_civil(end.date);
    Interval age = {.months = (to.year - from.year) * 12 + to.month - from.month,
                    .days = to.day - from.day - (end.time < start.time),
                    .microseconds = floor_modulo(end.time - start.time, DAY_US)};
    if (age.days < 0) {
        age.days += calendar_month_days(from.year, from.month);
        age.months--;
    }
    return interval_multiply(age, sign, &call->result->intervals[row]);
}
DEFINE_TIME_KERNEL(measure_age)

static bool measure_age_bind(Binding *binding, Error *error) {
    return binding_require_time(binding, 0, ALSO_NOTHING, error) &&
           binding_require_time(binding, 1, ALSO_NOTHING, error);
}

// clang-format off
static const Function time_measure_rows[] = {
    {"date_trunc,datetrunc", {TYPE_TEXT, TAKES_ANY}, .run = measure_trunc_rows,
     .bind = measure_trunc_bind,
     .manual = {"part, time",
                "The start of the year, month, week, hour or other part that holds the time.",
                "date_trunc('week', TIMESTAMP '2026-07-18 10:07')", "2026-07-13 00:00:00"}},
    {"date_diff,datediff", {TYPE_TEXT, TAKES_ANY, TAKES_ANY}, TYPE_BIGINT,
     .run = measure_boundaries_rows, .bind = measure_between_bind,
     .manual = {"part, start, end",
                "How many of the part's boundaries lie between two times; a week is any 7 days.",
                "date_diff('year', DATE '2025-12-31', DATE '2026-01-01')", "1"}},
    {"date_sub,datesub", {TYPE_TEXT, TAKES_ANY, TAKES_ANY}, TYPE_BIGINT,
     .run = measure_whole_units_rows, .bind = measure_between_bind,
     .manual = {"part, start, end", "How many whole parts lie between two times.",
                "date_sub('year', DATE '2025-12-31', DATE '2026-01-01')", "0"}},
    {"age", {TAKES_ANY, TAKES_ANY}, TYPE_INTERVAL, .run = measure_age_rows,
     .bind = measure_age_bind,
     .manual = {"end, start", "The difference in years, months, days and time.",
                "age(DATE '2026-03-15', DATE '2024-02-20')", "2 years 24 days"}},
};
// clang-format on

const FunctionFamily time_measure_functions = {"Dates and times", time_measure_rows,
                                               COUNT_OF(time_measure_rows)};
