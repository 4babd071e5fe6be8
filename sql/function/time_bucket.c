// tumble and time_bucket: the start of the stretch of a given width that holds a time.
#include "sql/function/families.h"
#include "sql/function/time_common.h"

// What is wrong with a width, or NULL.
static const char *bucket_check_width(Interval width) {
    int64_t microseconds;
    if (width.months != 0 && (width.days != 0 || width.microseconds != 0)) {
        return "a width cannot mix months with days or hours";
    }
    if (width.months == 0 && !interval_to_microseconds(width, &microseconds)) {
        return "the width is too great";
    }
    return (width.months != 0 ? width.months : microseconds) > 0 ? NULL
                                                                 : "the width must be above zero";
}

static inline bool bucket_floor(int64_t value, int64_t width, int64_t origin, int64_t *start) {
    int64_t past = floor_modulo(value, width) - floor_modulo(origin, width);
    return !__builtin_sub_overflow(value, past < 0 ? past + width : past, start);
}

static int64_t bucket_default_origin(Interval width) {
    return WINDOW_ORIGIN_US - (width.months != 0 ? 2 * DAY_US : 0);
}

// Widths in months start on the first of a month, whatever the origin's day.
static bool bucket_start(int64_t timestamp, Interval width, int64_t origin, int64_t *start) {
    int64_t microseconds, month, date;
    *start = timestamp;
    if (!timestamp_is_finite(timestamp)) return true;
    if (width.months == 0) {
        return interval_to_microseconds(width, &microseconds) &&
               bucket_floor(timestamp, microseconds, origin, start) && timestamp_is_finite(*start);
    }
    return bucket_floor(date_month_number(timestamp_to_date(timestamp)), width.months,
                        date_month_number(timestamp_to_date(origin)), &month) &&
           date_from_month_number(month, &date) && timestamp_make(date, 0, start);
}

static bool bucket_load(const Vector *vector, uint32_t row, int64_t *timestamp) {
    *timestamp = vector->integers[row];
    return vector->type->kind != TYPE_DATE || timestamp_from_date(*timestamp, timestamp);
}

static bool bucket_load_width(Call *call, uint32_t row, Interval *width) {
    *width = call->arguments[0].intervals[row];
    const char *fault = bucket_check_width(*width);
    if (fault != NULL) call_fail(call, row, ERROR_RANGE, "%s", fault);
    return fault == NULL;
}

// (width, time), and perhaps an offset or an origin.
static inline bool bucket_any(Call *call, uint32_t row) {
    Interval width, offset = {0}, back;
    if (!bucket_load_width(call, row, &width)) return true;
    int64_t time, origin = bucket_default_origin(width);
    if (call->argument_count == 3 && call->arguments[2].type->kind == TYPE_INTERVAL) {
        offset = call->arguments[2].intervals[row];
    } else if (call->argument_count == 3) {
        if (!bucket_load(&call->arguments[2], row, &origin)) return false;
        if (!timestamp_is_finite(origin)) return time_give_null(call, row);
    }
    if (!bucket_load(&call->arguments[1], row, &time) || !interval_multiply(offset, -1, &back) ||
        !timestamp_add(time, back, &time) || !bucket_start(time, width, origin, &time) ||
        !timestamp_add(time, offset, &time)) {
        return false;
    }
    TypeKind kind = call->result->type->kind;
    call->result->integers[row] = kind == TYPE_DATE   ? timestamp_to_date(time)
                                  : kind == TYPE_TIME ? floor_modulo(time, DAY_US)
                                                      : time;
    return true;
}
DEFINE_TIME_KERNEL(bucket_any)

// A timestamp, and a constant width in microseconds. Neighbouring rows mostly share a bucket.
static bool bucket_fixed_rows(Call *call, Error *error) {
    (void)error;
    int64_t width = *(const int64_t *)call->settings, start = 0, end = 0;
    const int64_t *times = call->arguments[1].integers;
    int64_t *starts = call->result->integers;
    Selection selection = call->selection;
    FOR_SELECTED (row, selection) {
        if (UNLIKELY(times[row] < start || times[row] >= end)) {
            bool fits = bucket_start(times[row], (Interval){.microseconds = width},
                                     WINDOW_ORIGIN_US, &start);
            if (!fits) time_fail_range(call, row);
            if (!fits || !timestamp_is_finite(start) ||
                __builtin_add_overflow(start, width, &end)) {
                end = start;
            }
        }
        starts[row] = start;
    }
    return true;
}

// Days and months follow the zone's clocks. Shorter widths run evenly from its origin's midnight.
static bool bucket_start_in(const Zone *zone, int64_t instant, Interval width, int64_t *start) {
    int64_t origin = bucket_default_origin(width), local;
    if (width.microseconds != 0) {
        return zone_to_instant(zone, origin, &origin) &&
               bucket_start(instant, width, origin, start);
    }
    return zone_to_local(zone, instant, &local) && bucket_start(local, width, origin, &local) &&
           zone_to_instant(zone, local, start);
}

static bool bucket_zoned_rows(Call *call, Error *error) {
    (void)error;
    ZoneMemo memo = {0};
    FOR_SELECTED (row, call->selection) {
        Interval width;
        const Zone *zone = call_find_zone(call, 2, row, call->settings, &memo);
        if (zone != NULL && bucket_load_width(call, row, &width) &&
            !bucket_start_in(zone, call->arguments[1].integers[row], width,
                             &call->result->integers[row])) {
            time_fail_range(call, row);
        }
    }
    return true;
}

static bool bucket_bind_third(Binding *binding, Error *error) {
    TypeKind kind = binding->arguments[2]->type->kind;
    if (kind == TYPE_INTERVAL) return true;
    if (kind == TYPE_TEXT) {
        binding->run = bucket_zoned_rows;
        return binding_cast(binding, 1, type_of(TYPE_TIMESTAMPTZ), error) &&
               binding_load_zones(binding, 2, error);
    }
    return binding_require_time(binding, 2, ALSO_TIME, error) &&
           expression_unify(binding->builder, binding->arguments + 1, 2, UNIFY_VALUES, error);
}

static bool bucket_bind(Binding *binding, Error *error) {
    if (!binding_require_time(binding, 1, ALSO_TIME, error)) return false;
    if (binding->argument_count == 3 && !bucket_bind_third(binding, error)) return false;
    binding->result = binding->arguments[1]->type;
    const Vector *width = expression_value(binding->arguments[0]);
    if (width == NULL) return true;
    const char *fault = bucket_check_width(width->intervals[0]);
    if (fault != NULL) return error_set(error, ERROR_BIND, "%s", fault);

    TypeKind kind = binding->result->kind;
    if (binding->argument_count == 3 || kind == TYPE_DATE || kind == TYPE_TIME) return true;
    int64_t *microseconds = arena_reserve(binding->builder->arena, sizeof *microseconds, error);
    if (microseconds != NULL && interval_to_microseconds(width->intervals[0], microseconds)) {
        binding->settings = microseconds;
        binding->run = bucket_fixed_rows;
    }
    return microseconds != NULL;
}

static bool tumble_bind(Binding *binding, Error *error) {
    if (!binding_require_time(binding, 0, ALSO_NOTHING, error)) return false;
    if (binding->arguments[0]->type->kind == TYPE_DATE &&
        !binding_cast(binding, 0, type_of(TYPE_TIMESTAMP), error)) {
        return false;
    }
    const Expression *swapped[] = {binding->arguments[1], binding->arguments[0]};
    binding->replacement = expression_apply(binding->builder, "time_bucket", swapped, 2, error);
    return binding->replacement != NULL;
}

// clang-format off
static const Function time_bucket_rows[] = {
    {"tumble", {TAKES_ANY, TYPE_INTERVAL}, .bind = tumble_bind,
     .manual = {"time, width",
                "The start of the window that holds the time. Windows count from Monday "
                "2000-01-03, or in months from January 2000.",
                "tumble(TIMESTAMP '2026-07-18 10:07:30', INTERVAL 5 MINUTE)",
                "2026-07-18 10:05:00"}},
    {"time_bucket", {TYPE_INTERVAL, TAKES_ANY, TAKES_ANY}, .optional_count = 1,
     .run = bucket_any_rows, .bind = bucket_bind,
     .manual = {"width, time[, origin or offset or zone]",
                "As `tumble`, but it can count from another time, be moved by an interval, or "
                "follow a zone's clocks.",
                "time_bucket(INTERVAL 1 DAY, TIMESTAMP '2026-07-18 03:00', INTERVAL 6 HOUR)",
                "2026-07-17 06:00:00"}},
};
// clang-format on

const FunctionFamily time_bucket_functions = {"Dates and times", time_bucket_rows,
                                              COUNT_OF(time_bucket_rows)};
