// Dates, times and intervals made from numbers, and moved between zones.
#include <math.h>

#include "sql/function/families.h"
#include "sql/function/time_common.h"

enum { TIME_SERIES_MAX = 1000000 };

// These two read three arguments, and word their own failures.
static bool make_read_date(Call *call, const Vector *fields, uint32_t row, int64_t *date) {
    if (date_make(fields[0].integers[row], fields[1].integers[row], fields[2].integers[row],
                  date)) {
        return true;
    }
    call_fail(call, row, ERROR_RANGE, "there is no such date");
    return false;
}

static bool make_read_time(Call *call, const Vector *fields, uint32_t row, int64_t *time) {
    int64_t hour = fields[0].integers[row], minute = fields[1].integers[row];
    double seconds = fields[2].doubles[row];
    if (hour >= 0 && hour <= 24 && minute >= 0 && minute < 60 && seconds >= 0 && seconds < 60.5) {
        *time = hour * HOUR_US + minute * MINUTE_US + llround(seconds * 1e6);
        if (*time <= DAY_US) return true;
    }
    call_fail(call, row, ERROR_RANGE, "there is no such time of day");
    return false;
}

static inline bool make_date_of_fields(Call *call, uint32_t row) {
    return make_read_date(call, call->arguments, row, &call->result->integers[row]);
}
DEFINE_TIME_KERNEL(make_date_of_fields)

static inline bool make_time_of_fields(Call *call, uint32_t row) {
    return make_read_time(call, call->arguments, row, &call->result->integers[row]);
}
DEFINE_TIME_KERNEL(make_time_of_fields)

static inline bool make_timestamp_of_fields(Call *call, uint32_t row) {
    int64_t date, time;
    return make_read_date(call, call->arguments, row, &date) &&
           make_read_time(call, call->arguments + 3, row, &time) &&
           timestamp_make(date, time, &call->result->integers[row]);
}
DEFINE_TIME_KERNEL(make_timestamp_of_fields)

static inline bool make_date_of_days(Call *call, uint32_t row) {
    call->result->integers[row] = call->arguments[0].integers[row];
    return date_is_finite(call->result->integers[row]);
}
DEFINE_TIME_KERNEL(make_date_of_days)

// The variant is the microseconds in the argument's unit.
static inline bool make_timestamp_of_count(Call *call, uint32_t row) {
    int64_t *result = &call->result->integers[row];
    return !__builtin_mul_overflow(call->arguments[0].integers[row], call->function->variant,
                                   result) &&
           timestamp_is_finite(*result);
}
DEFINE_TIME_KERNEL(make_timestamp_of_count)

static inline bool make_timestamp_of_nanoseconds(Call *call, uint32_t row) {
    call->result->integers[row] = floor_divide(call->arguments[0].integers[row], 1000);
    return true;
}
DEFINE_TIME_KERNEL(make_timestamp_of_nanoseconds)

static inline bool make_timestamp_of_seconds(Call *call, uint32_t row) {
    int64_t *result = &call->result->integers[row];
    return time_round(call->arguments[0].doubles[row] * 1e6, result) &&
           timestamp_is_finite(*result);
}
DEFINE_TIME_KERNEL(make_timestamp_of_seconds)

// In these two, the variant is a TimeUnit.
static inline bool make_interval_of_count(Call *call, uint32_t row) {
    return interval_multiply(time_unit_interval((TimeUnit)call->function->variant),
                             call->arguments[0].integers[row], &call->result->intervals[row]);
}
DEFINE_TIME_KERNEL(make_interval_of_count)

static inline bool make_interval_of_fraction(Call *call, uint32_t row) {
    Interval *result = &call->result->intervals[row];
    *result = time_unit_interval((TimeUnit)call->function->variant);
    return time_round(call->arguments[0].doubles[row] * (double)result->microseconds,
                      &result->microseconds);
}
DEFINE_TIME_KERNEL(make_interval_of_fraction)

static inline bool make_interval_normal(Call *call, uint32_t row) {
    IntervalLength length = interval_length(call->arguments[0].intervals[row]);
    int64_t months = floor_divide(length.days, 30);
    call->result->intervals[row] =
        (Interval){(int32_t)months, (int32_t)floor_modulo(length.days, 30), length.microseconds};
    return months >= INT32_MIN && months <= INT32_MAX;
}
DEFINE_TIME_KERNEL(make_interval_normal)

static bool make_zoned_rows(Call *call, Error *error) {
    (void)error;
    bool to_local = call->result->type->kind == TYPE_TIMESTAMP;
    ZoneMemo memo = {0};
    FOR_SELECTED (row, call->selection) {
        const Zone *zone = call_find_zone(call, 0, row, call->settings, &memo);
        int64_t time = call->arguments[1].integers[row], *result = &call->result->integers[row];
        if (zone == NULL) continue;
        if (to_local ? zone_to_local(zone, time, result) : zone_to_instant(zone, time, result)) {
            continue;
        }
        time_fail_range(call, row);
    }
    return true;
}

static bool make_zoned_bind(Binding *binding, Error *error) {
    return binding_load_zones(binding, 0, error);
}

// Six fields and a zone are `timezone(zone, make_timestamp(fields))`.
static bool make_zoned_fields_bind(Binding *binding, Error *error) {
    if (binding->argument_count == 6) return true;
    const Expression *zoned[] = {
        binding->arguments[6],
        expression_apply(binding->builder, "make_timestamp", binding->arguments, 6, error)};
    binding->replacement = expression_apply(binding->builder, "timezone", zoned, 2, error);
    return binding->replacement != NULL;
}

// Counts the series, and writes it too if `to` is not NULL. The variant says if the end is in it.
static const char *make_series_walk(const Call *call, uint32_t row, int64_t *to, size_t *count) {
    int64_t time = call->arguments[0].integers[row], end = call->arguments[1].integers[row];
    Interval step = call->arguments[2].intervals[row];
    bool rises = step.months > 0 || step.days > 0 || step.microseconds > 0;
    bool falls = step.months < 0 || step.days < 0 || step.microseconds < 0;
    *count = 0;
    if (rises && falls) return "the step mixes positive and negative parts";
    if (!timestamp_is_finite(time) || !timestamp_is_finite(end)) return "an end is infinite";
    while ((rises && time < end) || (falls && time > end) ||
           ((rises || falls) && time == end && call->function->variant)) {
        if (*count == TIME_SERIES_MAX) return "the series exceeds the limit of 1,000,000 times";
        if (to != NULL) to[*count] = time;
        (*count)++;
        if (!timestamp_add(time, step, &time)) break;
    }
    return NULL;
}

static bool make_series_rows(Call *call, Error *error) {
    Vector *list = call->result;
    FOR_SELECTED (row, call->selection) {
        size_t count;
        const char *fault = make_series_walk(call, row, NULL, &count);
        if (fault != NULL) {
            call_fail(call, row, ERROR_RANGE, "%s", fault);
            continue;
        }
        if (!vector_start_list(list, row, count, call->arena, error)) return false;
        if (count == 0) continue;
        make_series_walk(call, row, list->children->integers + list->lists[row].start, &count);
    }
    return true;
}

static bool make_series_bind(Binding *binding, Error *error) {
    binding->result = type_list(binding->builder->arena, binding->arguments[0]->type, error);
    return binding->result != NULL;
}

// The moment at which the query began, as the row's `variant` kind.
static bool make_now_bind(Binding *binding, Error *error) {
    ExpressionBuilder *builder = binding->builder;
    if (builder->now_us == NULL) {
        error_set(error, ERROR_NOT_SUPPORTED,
                  "%.*s reads the clock, so on an endless stream its result would depend on when a "
                  "row is processed",
                  BYTES_SHOWN(function_name(binding->function)));
        return error_hint(error, "use the row's own time, or a literal such as TIMESTAMP "
                                 "'2026-01-31 09:00'; to read only recent records, use --start "
                                 "'1 hour ago'");
    }
    const Expression *now = expression_integer(builder, TYPE_TIMESTAMP, *builder->now_us, error);
    const Type *type = type_of((TypeKind)binding->function->variant);
    binding->replacement =
        now == NULL ? NULL : expression_cast(builder, now, type, CAST_EXPLICIT, error);
    return binding->replacement != NULL;
}

// age(t) is age(current_date, t), and ago(span) is now() - span.
static bool make_from_now_bind(Binding *binding, Error *error) {
    if (!make_now_bind(binding, error)) return false;
    const Expression *arguments[] = {binding->replacement, binding->arguments[0]};
    const char *name = binding->function->variant == TYPE_DATE ? "age" : "-";
    binding->replacement = expression_apply(binding->builder, name, arguments, 2, error);
    return binding->replacement != NULL;
}

#define SIX_FIELDS TYPE_BIGINT, TYPE_BIGINT, TYPE_BIGINT, TYPE_BIGINT, TYPE_BIGINT, TYPE_DOUBLE

#define TO_UNITS(units, unit, gives)                                                        \
    {                                                                                       \
        "to_" units, {TYPE_BIGINT}, TYPE_INTERVAL, .run = make_interval_of_count_rows,      \
                                                   .variant = (unit), .manual = {           \
                                                       "count",                             \
                                                       "An interval of so many " units ".", \
                                                       "to_" units "(2)",                   \
                                                       gives                                \
                                                   }                                        \
    }

// clang-format off
static const Function time_make_rows[] = {
    {"make_date", {TYPE_BIGINT, TYPE_BIGINT, TYPE_BIGINT}, TYPE_DATE,
     .run = make_date_of_fields_rows,
     .manual = {"year, month, day", "That date.", "make_date(2026, 1, 31)", "2026-01-31"}},
    {"make_date", {TYPE_BIGINT}, TYPE_DATE, .run = make_date_of_days_rows,
     .manual = {"days", "The date so many days after 1970-01-01.", "make_date(31)", "1970-02-01"}},
    {"make_time", {TYPE_BIGINT, TYPE_BIGINT, TYPE_DOUBLE}, TYPE_TIME,
     .run = make_time_of_fields_rows,
     .manual = {"hour, minute, seconds", "That time of day.", "make_time(9, 30, 1.5)",
                "09:30:01.5"}},
    {"make_timestamp", {SIX_FIELDS}, TYPE_TIMESTAMP, .run = make_timestamp_of_fields_rows,
     .manual = {"year, month, day, hour, minute, seconds", "That timestamp.",
                "make_timestamp(2026, 1, 31, 9, 30, 0)", "2026-01-31 09:30:00"}},
    {"make_timestamptz", {SIX_FIELDS, TYPE_TEXT}, TYPE_TIMESTAMPTZ, .optional_count = 1,
     .run = make_timestamp_of_fields_rows, .bind = make_zoned_fields_bind,
     .manual = {"year, month, day, hour, minute, seconds[, zone]",
                "The instant when the zone's clocks, or UTC's, show that time.",
                "make_timestamptz(2026, 1, 31, 9, 30, 0, 'UTC+2')", "2026-01-31 07:30:00+00"}},
    {"make_timestamptz", {TYPE_BIGINT}, TYPE_TIMESTAMPTZ, .run = make_timestamp_of_count_rows,
     .variant = 1},
    {"to_timestamp", {TYPE_DOUBLE}, TYPE_TIMESTAMPTZ, .run = make_timestamp_of_seconds_rows,
     .manual = {"seconds", "The instant so many seconds after 1970 began.", "to_timestamp(90.5)",
                "1970-01-01 00:01:30.5+00"}},
    {"epoch_ms,make_timestamp_ms", {TYPE_BIGINT}, TYPE_TIMESTAMP,
     .run = make_timestamp_of_count_rows, .variant = 1000,
     .manual = {"milliseconds", "The timestamp so many milliseconds after 1970 began.",
                "epoch_ms(90500)", "1970-01-01 00:01:30.5"}},
    {"make_timestamp,epoch_us", {TYPE_BIGINT}, TYPE_TIMESTAMP, .run = make_timestamp_of_count_rows,
     .variant = 1,
     .manual = {"microseconds", "The timestamp so many microseconds after 1970 began.",
                "make_timestamp(1500000)", "1970-01-01 00:00:01.5"}},
    {"make_timestamp_ns,epoch_ns", {TYPE_BIGINT}, TYPE_TIMESTAMP,
     .run = make_timestamp_of_nanoseconds_rows,
     .manual = {"nanoseconds", "The same from nanoseconds, cut to microseconds.",
                "make_timestamp_ns(1500000000)", "1970-01-01 00:00:01.5"}},

    TO_UNITS("microseconds", UNIT_MICROSECOND, "00:00:00.000002"),
    {"to_milliseconds", {TYPE_DOUBLE}, TYPE_INTERVAL, .run = make_interval_of_fraction_rows,
     .variant = UNIT_MILLISECOND,
     .manual = {"count", "An interval of so many milliseconds.", "to_milliseconds(2.5)",
                "00:00:00.0025"}},
    {"to_seconds", {TYPE_DOUBLE}, TYPE_INTERVAL, .run = make_interval_of_fraction_rows,
     .variant = UNIT_SECOND,
     .manual = {"count", "An interval of so many seconds.", "to_seconds(2.5)", "00:00:02.5"}},
    TO_UNITS("minutes", UNIT_MINUTE, "00:02:00"),
    TO_UNITS("hours", UNIT_HOUR, "02:00:00"),
    TO_UNITS("days", UNIT_DAY, "2 days"),
    TO_UNITS("weeks", UNIT_WEEK, "14 days"),
    TO_UNITS("months", UNIT_MONTH, "2 months"),
    TO_UNITS("quarters", UNIT_QUARTER, "6 months"),
    TO_UNITS("years", UNIT_YEAR, "2 years"),
    TO_UNITS("decades", UNIT_DECADE, "20 years"),
    TO_UNITS("centuries", UNIT_CENTURY, "200 years"),
    TO_UNITS("millennia", UNIT_MILLENNIUM, "2000 years"),
    {"normalized_interval", {TYPE_INTERVAL}, TYPE_INTERVAL, .run = make_interval_normal_rows,
     .manual = {"interval", "Carries 24 hours into a day, and 30 days into a month.",
                "normalized_interval(INTERVAL 750 HOUR)", "1 month 1 day 06:00:00"}},

    {"timezone", {TYPE_TEXT, TYPE_TIMESTAMP}, TYPE_TIMESTAMPTZ, .run = make_zoned_rows,
     .bind = make_zoned_bind,
     .manual = {"zone, timestamp",
                "The instant when the zone's clocks show that time: `timestamp AT TIME ZONE zone`.",
                "timezone('UTC+9', TIMESTAMP '2026-01-31 09:00')", "2026-01-31 00:00:00+00"}},
    {"timezone", {TYPE_TEXT, TYPE_TIMESTAMPTZ}, TYPE_TIMESTAMP, .run = make_zoned_rows,
     .bind = make_zoned_bind,
     .manual = {"zone, instant",
                "What the zone's clocks show then. For a TIMESTAMP that is in UTC, write `ts AT "
                "TIME ZONE 'UTC' AT TIME ZONE 'Asia/Tokyo'`.", "timezone('UTC+9', to_timestamp(0))",
                "1970-01-01 09:00:00"}},

    {"range", {TYPE_TIMESTAMP, TYPE_TIMESTAMP, TYPE_INTERVAL}, .run = make_series_rows,
     .bind = make_series_bind, .multiplies = true,
     .manual = {"start, end, interval", "A list of times, without the end.",
                "range(DATE '2026-01-01', DATE '2026-01-02', INTERVAL 1 DAY)",
                "['2026-01-01 00:00:00']"}},
    {"range", {TYPE_TIMESTAMPTZ, TYPE_TIMESTAMPTZ, TYPE_INTERVAL}, .run = make_series_rows,
     .bind = make_series_bind, .multiplies = true},
    {"generate_series", {TYPE_TIMESTAMP, TYPE_TIMESTAMP, TYPE_INTERVAL}, .run = make_series_rows,
     .bind = make_series_bind, .multiplies = true, .variant = true,
     .manual = {"start, end, interval", "A list of times, with the end.",
                "generate_series(DATE '2026-01-01', DATE '2026-01-02', INTERVAL 1 DAY)",
                "['2026-01-01 00:00:00', '2026-01-02 00:00:00']"}},
    {"generate_series", {TYPE_TIMESTAMPTZ, TYPE_TIMESTAMPTZ, TYPE_INTERVAL},
     .run = make_series_rows, .bind = make_series_bind, .multiplies = true, .variant = true},
    {"now,current_timestamp,get_current_timestamp,transaction_timestamp", .bind = make_now_bind,
     .variant = TYPE_TIMESTAMPTZ,
     .manual = {"", "When the query began. With --follow, what reads the clock is refused.",
                "now() = current_timestamp", "true"}},
    {"localtimestamp,current_localtimestamp", .bind = make_now_bind, .variant = TYPE_TIMESTAMP,
     .manual = {"", "The same as a TIMESTAMP, in UTC.", "localtimestamp() = now()", "true"}},
    {"current_date,today", .bind = make_now_bind, .variant = TYPE_DATE,
     .manual = {"", "The date of now(), in UTC.", "current_date = now()::DATE", "true"}},
    {"current_time,get_current_time,localtime,current_localtime", .bind = make_now_bind,
     .variant = TYPE_TIME,
     .manual = {"", "The time of day of now(), in UTC.", "current_time = now()::TIME", "true"}},
    {"age", {TYPE_TIMESTAMPTZ}, .bind = make_from_now_bind, .variant = TYPE_DATE,
     .manual = {"time", "The span from then to the start of today.", "age(today() - 1)", "1 day"}},
    {"ago", {TYPE_INTERVAL}, .bind = make_from_now_bind, .variant = TYPE_TIMESTAMPTZ,
     .manual = {"span", "So long before now().", "now() - ago(INTERVAL 1 HOUR)", "01:00:00"}},
};
// clang-format on

const FunctionFamily time_make_functions = {"Dates and times", time_make_rows,
                                            COUNT_OF(time_make_rows)};
