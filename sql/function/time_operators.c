// + - * and / on dates, times and intervals. A row whose `variant` is TIME_SWAPPED has its operands
// the other way round from its kernel, and one whose `variant` is TIME_NEGATED subtracts.
#include <math.h>

#include "sql/function/families.h"
#include "sql/function/time_common.h"

enum { TIME_SWAPPED = 1, TIME_NEGATED };

static inline const Vector *time_operand(const Call *call, uint32_t index) {
    return &call->arguments[index ^ (call->function->variant == TIME_SWAPPED)];
}

static inline bool time_signed_interval(const Call *call, uint32_t row, Interval *interval) {
    *interval = time_operand(call, 1)->intervals[row];
    return call->function->variant != TIME_NEGATED || interval_multiply(*interval, -1, interval);
}

static inline bool timestamp_plus_interval(Call *call, uint32_t row) {
    const Vector *start = time_operand(call, 0);
    int64_t timestamp = start->integers[row];
    Interval interval;
    if (start->type->kind == TYPE_DATE && !timestamp_from_date(timestamp, &timestamp)) return false;
    if (!time_signed_interval(call, row, &interval)) return false;
    // From an instant, DuckDB takes the time of day away before the months.
    if (start->type->kind == TYPE_TIMESTAMPTZ && call->function->variant == TIME_NEGATED) {
        Interval clock = {.microseconds = interval.microseconds};
        if (!timestamp_add(timestamp, clock, &timestamp)) return false;
        interval.microseconds = 0;
    }
    return timestamp_add(timestamp, interval, &call->result->integers[row]);
}
DEFINE_TIME_KERNEL(timestamp_plus_interval)

static inline bool time_plus_interval(Call *call, uint32_t row) {
    Interval interval;
    if (!time_signed_interval(call, row, &interval)) return false;
    int64_t time = time_operand(call, 0)->integers[row] + interval.microseconds % DAY_US;
    call->result->integers[row] = floor_modulo(time, DAY_US);
    return true;
}
DEFINE_TIME_KERNEL(time_plus_interval)

static inline bool interval_plus_interval(Call *call, uint32_t row) {
    Interval right;
    return time_signed_interval(call, row, &right) &&
           interval_add(call->arguments[0].intervals[row], right, &call->result->intervals[row]);
}
DEFINE_TIME_KERNEL(interval_plus_interval)

static inline bool date_plus_days(Call *call, uint32_t row) {
    int64_t date = time_operand(call, 0)->integers[row], *result = &call->result->integers[row];
    int64_t days = time_operand(call, 1)->integers[row];
    *result = date;
    if (!date_is_finite(date)) return true;
    bool overflows = call->function->variant == TIME_NEGATED
                         ? __builtin_sub_overflow(date, days, result)
                         : __builtin_add_overflow(date, days, result);
    return !overflows && date_is_finite(*result);
}
DEFINE_TIME_KERNEL(date_plus_days)

static inline bool date_plus_time(Call *call, uint32_t row) {
    int64_t midnight;
    Interval time = {.microseconds = time_operand(call, 1)->integers[row]};
    return timestamp_from_date(time_operand(call, 0)->integers[row], &midnight) &&
           timestamp_add(midnight, time, &call->result->integers[row]);
}
DEFINE_TIME_KERNEL(date_plus_time)

static inline bool date_minus_date(Call *call, uint32_t row) {
    call->result->integers[row] =
        call->arguments[0].integers[row] - call->arguments[1].integers[row];
    return true;
}
DEFINE_TIME_KERNEL(date_minus_date)

static inline bool timestamp_minus_timestamp(Call *call, uint32_t row) {
    int64_t end = call->arguments[0].integers[row], start = call->arguments[1].integers[row], gap;
    if (__builtin_sub_overflow(end, start, &gap)) return false;
    call->result->intervals[row] = (Interval){0, (int32_t)(gap / DAY_US), gap % DAY_US};
    return timestamp_is_finite(start) && timestamp_is_finite(end);
}
DEFINE_TIME_KERNEL(timestamp_minus_timestamp)

static inline bool interval_negated(Call *call, uint32_t row) {
    return interval_multiply(call->arguments[0].intervals[row], -1, &call->result->intervals[row]);
}
DEFINE_TIME_KERNEL(interval_negated)

static inline bool interval_times_integer(Call *call, uint32_t row) {
    return interval_multiply(time_operand(call, 0)->intervals[row],
                             time_operand(call, 1)->integers[row], &call->result->intervals[row]);
}
DEFINE_TIME_KERNEL(interval_times_integer)

static double time_to_six_places(double value) {
    return rint(value * 1e6) / 1e6;
}

// Passes the fraction of each member down to the next, rounding where DuckDB does.
static bool interval_from_fractions(double months, double days, double microseconds,
                                    Interval *result) {
    if (!(fabs(months) < 0x1p31 && fabs(days) < 0x1p31)) return false;
    double more_days = time_to_six_places((months - trunc(months)) * 30);
    double seconds =
        time_to_six_places((days - trunc(days) + more_days - trunc(more_days)) * 86400);
    double carried = trunc(seconds / 86400);
    Interval whole = {(int32_t)months, (int32_t)days, 0};
    Interval rest = {.days = (int32_t)more_days + (int32_t)carried};
    return time_round(microseconds + (seconds - carried * 86400) * 1e6, &rest.microseconds) &&
           interval_add(whole, rest, result);
}

static inline bool interval_times_double(Call *call, uint32_t row) {
    Interval interval = time_operand(call, 0)->intervals[row];
    double factor = time_operand(call, 1)->doubles[row];
    return interval_from_fractions(interval.months * factor, interval.days * factor,
                                   (double)interval.microseconds * factor,
                                   &call->result->intervals[row]);
}
DEFINE_TIME_KERNEL(interval_times_double)

static inline bool interval_over_double(Call *call, uint32_t row) {
    Interval interval = call->arguments[0].intervals[row];
    double divisor = call->arguments[1].doubles[row];
    if (divisor == 0) {
        call_fail(call, row, ERROR_RANGE, "division by zero");
        return true;
    }
    return interval_from_fractions(interval.months / divisor, interval.days / divisor,
                                   (double)interval.microseconds / divisor,
                                   &call->result->intervals[row]);
}
DEFINE_TIME_KERNEL(interval_over_double)

static bool date_add_bind(Binding *binding, Error *error) {
    binding->replacement = expression_apply(binding->builder, "+", binding->arguments, 2, error);
    return binding->replacement != NULL;
}

// Both orders of a sum or a product.
#define EITHER_ORDER(names, left, right, result, kernel, ...)                  \
    {names, {left, right}, result, .run = (kernel), __VA_ARGS__}, {            \
        names, {right, left}, result, .run = (kernel), .variant = TIME_SWAPPED \
    }

#define DIFFERENCE(left, right, result, kernel) \
    { "-,subtract", {left, right}, result, .run = (kernel), .variant = TIME_NEGATED }

// clang-format off
static const Function time_operator_rows[] = {
    EITHER_ORDER("+,add", TYPE_TIMESTAMP, TYPE_INTERVAL, TYPE_TIMESTAMP,
                 timestamp_plus_interval_rows,
                 .manual = {"time, interval",
                            "Adds months, then days, then the rest; `-` subtracts them.",
                            "TIMESTAMP '2026-01-31 09:00' + INTERVAL 1 MONTH",
                            "2026-02-28 09:00:00"}),
    EITHER_ORDER("+,add", TYPE_TIMESTAMPTZ, TYPE_INTERVAL, TYPE_TIMESTAMPTZ,
                 timestamp_plus_interval_rows, ),
    EITHER_ORDER("+,add", TYPE_DATE, TYPE_INTERVAL, TYPE_TIMESTAMP, timestamp_plus_interval_rows, ),
    EITHER_ORDER("+,add", TYPE_TIME, TYPE_INTERVAL, TYPE_TIME, time_plus_interval_rows, ),
    EITHER_ORDER("+,add", TYPE_DATE, TYPE_BIGINT, TYPE_DATE, date_plus_days_rows,
                 .manual = {"date, days", "A later date; `-` gives an earlier one.",
                            "DATE '2026-01-31' + 7", "2026-02-07"}),
    EITHER_ORDER("+,add", TYPE_DATE, TYPE_TIME, TYPE_TIMESTAMP, date_plus_time_rows,
                 .manual = {"date, time", "That time on that day.",
                            "DATE '2026-01-31' + TIME '09:30'", "2026-01-31 09:30:00"}),
    {"+,add", {TYPE_INTERVAL, TYPE_INTERVAL}, TYPE_INTERVAL, .run = interval_plus_interval_rows},
    {"date_add", {TAKES_ANY, TAKES_ANY}, .bind = date_add_bind,
     .manual = {"time, interval", "The same as `time + interval`.",
                "date_add(DATE '2026-01-31', INTERVAL 2 HOUR)", "2026-01-31 02:00:00"}},

    {"-,subtract", {TYPE_TIMESTAMP, TYPE_TIMESTAMP}, TYPE_INTERVAL,
     .run = timestamp_minus_timestamp_rows,
     .manual = {"end, start", "The days and the time between two timestamps.",
                "TIMESTAMP '2026-03-01' - TIMESTAMP '2026-01-01 01:00'", "58 days 23:00:00"}},
    {"-,subtract", {TYPE_TIMESTAMPTZ, TYPE_TIMESTAMPTZ}, TYPE_INTERVAL,
     .run = timestamp_minus_timestamp_rows},
    {"-,subtract", {TYPE_DATE, TYPE_DATE}, TYPE_BIGINT, .run = date_minus_date_rows,
     .manual = {"end_date, start_date", "The number of days between two dates.",
                "DATE '2026-03-01' - DATE '2026-01-01'", "59"}},
    DIFFERENCE(TYPE_TIMESTAMP, TYPE_INTERVAL, TYPE_TIMESTAMP, timestamp_plus_interval_rows),
    DIFFERENCE(TYPE_TIMESTAMPTZ, TYPE_INTERVAL, TYPE_TIMESTAMPTZ, timestamp_plus_interval_rows),
    DIFFERENCE(TYPE_DATE, TYPE_INTERVAL, TYPE_TIMESTAMP, timestamp_plus_interval_rows),
    DIFFERENCE(TYPE_TIME, TYPE_INTERVAL, TYPE_TIME, time_plus_interval_rows),
    DIFFERENCE(TYPE_DATE, TYPE_BIGINT, TYPE_DATE, date_plus_days_rows),
    DIFFERENCE(TYPE_INTERVAL, TYPE_INTERVAL, TYPE_INTERVAL, interval_plus_interval_rows),
    {"-,subtract", {TYPE_INTERVAL}, TYPE_INTERVAL, .run = interval_negated_rows},

    EITHER_ORDER("*,multiply", TYPE_INTERVAL, TYPE_BIGINT, TYPE_INTERVAL,
                 interval_times_integer_rows, ),
    EITHER_ORDER("*,multiply", TYPE_INTERVAL, TYPE_DOUBLE, TYPE_INTERVAL,
                 interval_times_double_rows,
                 .manual = {"interval, factor",
                            "Scales an interval, as `/` does; a month is 30 days.",
                            "INTERVAL 1 MONTH * 1.5", "1 month 15 days"}),
    {"/", {TYPE_INTERVAL, TYPE_DOUBLE}, TYPE_INTERVAL, .run = interval_over_double_rows},
};
// clang-format on

const FunctionFamily time_operator_functions = {"Dates and times", time_operator_rows,
                                                COUNT_OF(time_operator_rows)};
