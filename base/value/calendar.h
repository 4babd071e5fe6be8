// calendar.h: the Gregorian calendar, extended both ways, with a year 0 and no leap seconds. A date
// is days since 1970-01-01 and a timestamp is microseconds since its midnight. Their ranges and
// their two infinities are DuckDB's. False means that a result would be outside the finite range.
#ifndef BASE_VALUE_CALENDAR_H
#define BASE_VALUE_CALENDAR_H

#include "base/type.h"

#define MILLISECOND_US INT64_C(1000)
#define SECOND_US INT64_C(1000000)
#define MINUTE_US (60 * SECOND_US)
#define HOUR_US (60 * MINUTE_US)
#define DAY_US (24 * HOUR_US)

// The negation of each is its -infinity.
#define DATE_INFINITY ((int64_t)INT32_MAX)
#define TIMESTAMP_INFINITY INT64_MAX

#define TIMESTAMP_MIN (-106751991 * DAY_US) // The first midnight that fits: 290309-12-22 BC.

// Where windows count from, under standard rules: Monday 2000-01-03, and for months January 2000.
#define WINDOW_ORIGIN_US (10959 * DAY_US)
enum { WINDOW_ORIGIN_MONTH = 2000 * 12 };

static inline bool date_is_finite(int64_t date) {
    return date > -DATE_INFINITY && date < DATE_INFINITY;
}

static inline bool timestamp_is_finite(int64_t timestamp) {
    return timestamp >= TIMESTAMP_MIN && timestamp < TIMESTAMP_INFINITY;
}

// Both round toward minus infinity. The divisor is positive.
static inline int64_t floor_divide(int64_t value, int64_t divisor) {
    return value / divisor - (value % divisor < 0);
}

static inline int64_t floor_modulo(int64_t value, int64_t divisor) {
    int64_t rest = value % divisor;
    return rest < 0 ? rest + divisor : rest;
}

typedef struct {
    int32_t year, month, day; // Months and days count from 1.
} CivilDate;

typedef struct {
    int32_t hour, minute, second, microsecond;
} CivilTime;

static inline bool calendar_is_leap(int64_t year) {
    return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}

static inline int32_t calendar_month_days(int64_t year, int32_t month) {
    return month == 2 ? 28 + calendar_is_leap(year) : 30 + ((month + month / 8) & 1);
}

extern const char *const calendar_month_names[12];  // From "January".
extern const char *const calendar_weekday_names[7]; // From "Sunday".

// The arithmetic starts each year in March, so that a leap day comes last, and counts from this
// many years before the year 0, so that nothing is negative. It is a whole number of 400-year
// cycles.
enum { CALENDAR_YEARS_BACK = 6000000, CALENDAR_CYCLE_DAYS = 146097 };
#define CALENDAR_DAYS_BACK (CALENDAR_YEARS_BACK / 400 * (int64_t)CALENDAR_CYCLE_DAYS + 719468)

// Checks nothing: the month must be from 1 to 12, and the year within CALENDAR_YEARS_BACK of 0.
static inline int64_t date_from_civil(CivilDate civil) {
    uint32_t year = (uint32_t)(civil.year + CALENDAR_YEARS_BACK - (civil.month < 3));
    uint32_t month = (uint32_t)(civil.month < 3 ? civil.month + 9 : civil.month - 3);
    uint32_t extra_days = year / 4 - year / 100 + year / 400 + (979 * month + 15) / 32;
    return (int64_t)year * 365 + extra_days + civil.day - 1 - CALENDAR_DAYS_BACK;
}

CivilDate date_to_civil(int64_t date);
CivilTime time_to_civil(int64_t time);

// False too if there is no such day.
MUST_CHECK bool date_make(int64_t year, int64_t month, int64_t day, int64_t *date);

static inline int32_t date_weekday(int64_t date) { // 0 is Sunday.
    return (int32_t)floor_modulo(date + 4, 7);
}

// Months since January of the year 0, and the first day of such a month.
int64_t date_month_number(int64_t date);
MUST_CHECK bool date_from_month_number(int64_t month_number, int64_t *date);

// A day past the end of the new month becomes its last. The date is finite.
MUST_CHECK bool date_add_months(int64_t date, int64_t months, int64_t *result);

// A finite date, and microseconds from its midnight: any number, of either sign.
MUST_CHECK bool timestamp_make(int64_t date, int64_t time, int64_t *timestamp);

// An infinity stays one in these three.
MUST_CHECK bool timestamp_from_date(int64_t date, int64_t *timestamp);
int64_t timestamp_to_date(int64_t timestamp);
MUST_CHECK bool timestamp_add(int64_t timestamp, Interval interval, int64_t *result);

typedef enum {
    UNIT_MICROSECOND,
    UNIT_MILLISECOND,
    UNIT_SECOND,
    UNIT_MINUTE,
    UNIT_HOUR,
    UNIT_DAY,
    UNIT_WEEK,
    UNIT_MONTH,
    UNIT_QUARTER,
    UNIT_YEAR,
    UNIT_DECADE,
    UNIT_CENTURY,
    UNIT_MILLENNIUM,
    UNIT_COUNT,
} TimeUnit;

// Takes any of DuckDB's spellings, in any case: minute, minutes, min, mins, m.
MUST_CHECK bool time_unit_find(Bytes name, TimeUnit *unit);
Interval time_unit_interval(TimeUnit unit); // Only one of its three members is not 0.

MUST_CHECK bool interval_add(Interval left, Interval right, Interval *result);
MUST_CHECK bool interval_multiply(Interval interval, int64_t factor, Interval *result);

// The length of an interval that has no months; false if it has some.
MUST_CHECK bool interval_to_microseconds(Interval interval, int64_t *microseconds);

#endif
