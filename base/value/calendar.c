#include "base/value/calendar.h"

const char *const calendar_month_names[12] = {"January",   "February", "March",    "April",
                                              "May",       "June",     "July",     "August",
                                              "September", "October",  "November", "December"};

const char *const calendar_weekday_names[7] = {"Sunday",   "Monday", "Tuesday", "Wednesday",
                                               "Thursday", "Friday", "Saturday"};

static const struct {
    const char *spellings;
    Interval interval;
} time_units[UNIT_COUNT] = {
    [UNIT_MICROSECOND] = {"microsecond microseconds us usec usecs usecond useconds",
                          {.microseconds = 1}},
    [UNIT_MILLISECOND] = {"millisecond milliseconds ms msec msecs msecond mseconds",
                          {.microseconds = MILLISECOND_US}},
    [UNIT_SECOND] = {"second seconds s sec secs", {.microseconds = SECOND_US}},
    [UNIT_MINUTE] = {"minute minutes m min mins", {.microseconds = MINUTE_US}},
    [UNIT_HOUR] = {"hour hours h hr hrs", {.microseconds = HOUR_US}},
    [UNIT_DAY] = {"day days d dayofmonth", {.days = 1}},
    [UNIT_WEEK] = {"week weeks w weekofyear", {.days = 7}},
    [UNIT_MONTH] = {"month months mon mons", {.months = 1}},
    [UNIT_QUARTER] = {"quarter quarters", {.months = 3}},
    [UNIT_YEAR] = {"year years y yr yrs", {.months = 12}},
    [UNIT_DECADE] = {"decade decades dec decs", {.months = 120}},
    [UNIT_CENTURY] = {"century centuries c cent", {.months = 1200}},
    [UNIT_MILLENNIUM] = {"millennium millennia millenniums millenium mil mils", {.months = 12000}},
};

bool time_unit_find(Bytes name, TimeUnit *unit) {
    for (*unit = 0; *unit < UNIT_COUNT; (*unit)++) {
        for (Bytes rest = bytes_of(time_units[*unit].spellings), spelling; rest.size > 0;) {
            bytes_cut(&rest, ' ', &spelling);
            if (bytes_equal_any_case(name, spelling)) return true;
        }
    }
    return false;
}

Interval time_unit_interval(TimeUnit unit) {
    return time_units[unit].interval;
}

// Counting in quarter days makes every century 146097 long, and every year in one 1461.
CivilDate date_to_civil(int64_t date) {
    uint64_t quarters = 4 * (uint64_t)(date + CALENDAR_DAYS_BACK) + 3;
    uint32_t century = (uint32_t)(quarters / CALENDAR_CYCLE_DAYS);
    uint32_t in_century = (uint32_t)(quarters % CALENDAR_CYCLE_DAYS) | 3;
    uint32_t year = 100 * century + in_century / 1461, in_year = in_century % 1461 / 4;
    uint32_t month = (5 * in_year + 2) / 153;
    return (CivilDate){.year = (int32_t)year - CALENDAR_YEARS_BACK + (month >= 10),
                       .month = (int32_t)(month >= 10 ? month - 9 : month + 3),
                       .day = (int32_t)(in_year - (153 * month + 2) / 5 + 1)};
}

CivilTime time_to_civil(int64_t time) {
    int32_t seconds = (int32_t)(time / SECOND_US);
    return (CivilTime){seconds / 3600, seconds / 60 % 60, seconds % 60,
                       (int32_t)(time % SECOND_US)};
}

bool date_make(int64_t year, int64_t month, int64_t day, int64_t *date) {
    if (year <= -CALENDAR_YEARS_BACK || year >= CALENDAR_YEARS_BACK) return false;
    if (month < 1 || month > 12) return false;
    if (day < 1 || day > calendar_month_days(year, (int32_t)month)) return false;
    *date = date_from_civil((CivilDate){(int32_t)year, (int32_t)month, (int32_t)day});
    return date_is_finite(*date);
}

int64_t date_month_number(int64_t date) {
    CivilDate civil = date_to_civil(date);
    return (int64_t)civil.year * 12 + civil.month - 1;
}

bool date_from_month_number(int64_t month_number, int64_t *date) {
    return date_make(floor_divide(month_number, 12), floor_modulo(month_number, 12) + 1, 1, date);
}

bool date_add_months(int64_t date, int64_t months, int64_t *result) {
    CivilDate civil = date_to_civil(date);
    if (__builtin_add_overflow(months, civil.month - 1, &months)) return false;
    int64_t year = civil.year + floor_divide(months, 12);
    int32_t month = (int32_t)floor_modulo(months, 12) + 1;
    return date_make(year, month, MIN(civil.day, calendar_month_days(year, month)), result);
}

bool timestamp_make(int64_t date, int64_t time, int64_t *timestamp) {
    return !__builtin_mul_overflow(date + floor_divide(time, DAY_US), DAY_US, timestamp) &&
           !__builtin_add_overflow(*timestamp, floor_modulo(time, DAY_US), timestamp) &&
           timestamp_is_finite(*timestamp);
}

bool timestamp_from_date(int64_t date, int64_t *timestamp) {
    if (date_is_finite(date)) return timestamp_make(date, 0, timestamp);
    *timestamp = date < 0 ? -TIMESTAMP_INFINITY : TIMESTAMP_INFINITY;
    return true;
}

int64_t timestamp_to_date(int64_t timestamp) {
    if (timestamp_is_finite(timestamp)) return floor_divide(timestamp, DAY_US);
    return timestamp < 0 ? -DATE_INFINITY : DATE_INFINITY;
}

bool timestamp_add(int64_t timestamp, Interval interval, int64_t *result) {
    if (!timestamp_is_finite(timestamp)) {
        *result = timestamp;
        return true;
    }
    int64_t date = floor_divide(timestamp, DAY_US);
    if (interval.months != 0 && !date_add_months(date, interval.months, &date)) return false;
    date += interval.days + interval.microseconds / DAY_US;
    int64_t time = floor_modulo(timestamp, DAY_US) + interval.microseconds % DAY_US;
    return timestamp_make(date, time, result);
}

bool interval_add(Interval left, Interval right, Interval *result) {
    return !__builtin_add_overflow(left.months, right.months, &result->months) &&
           !__builtin_add_overflow(left.days, right.days, &result->days) &&
           !__builtin_add_overflow(left.microseconds, right.microseconds, &result->microseconds);
}

bool interval_multiply(Interval interval, int64_t factor, Interval *result) {
    return !__builtin_mul_overflow(interval.months, factor, &result->months) &&
           !__builtin_mul_overflow(interval.days, factor, &result->days) &&
           !__builtin_mul_overflow(interval.microseconds, factor, &result->microseconds);
}

bool interval_to_microseconds(Interval interval, int64_t *microseconds) {
    return interval.months == 0 && !__builtin_mul_overflow(interval.days, DAY_US, microseconds) &&
           !__builtin_add_overflow(*microseconds, interval.microseconds, microseconds);
}
