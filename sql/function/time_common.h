// time_common.h: what the date and time functions share. The session's zone is always UTC, so a
// TIMESTAMP WITH TIME ZONE is computed just as a TIMESTAMP is.
#ifndef SQL_FUNCTION_TIME_COMMON_H
#define SQL_FUNCTION_TIME_COMMON_H

#include "base/value/zone_catalog.h"
#include "sql/function.h"

// Defines the kernel `step_rows` from `bool step(Call *, uint32_t row)`, which returns false when
// the row's result is out of range. A step words any other failure itself.
#define DEFINE_TIME_KERNEL(step)                                        \
    static bool step##_rows(Call *call, Error *error) {                 \
        (void)error;                                                    \
        FOR_SELECTED (row, call->selection) {                           \
            if (UNLIKELY(!step(call, row))) time_fail_range(call, row); \
        }                                                               \
        return true;                                                    \
    }

void time_fail_range(Call *call, uint32_t row);

// A DATE, a TIME (on day 0) or a timestamp, in one form that holds them all.
typedef struct {
    int64_t date, time;
} Moment;

// False for an infinity, of which most functions are NULL.
static inline bool moment_load(const Vector *vector, uint32_t row, Moment *moment) {
    int64_t value = vector->integers[row];
    switch (vector->type->kind) {
    case TYPE_DATE: *moment = (Moment){value, 0}; return date_is_finite(value);
    case TYPE_TIME: *moment = (Moment){0, value}; return true;
    default:
        *moment = (Moment){floor_divide(value, DAY_US), floor_modulo(value, DAY_US)};
        return timestamp_is_finite(value);
    }
}

// Makes the row NULL, for a step to return.
static inline bool time_give_null(Call *call, uint32_t row) {
    vector_set_null(call->result, row);
    return true;
}

// Rounds half to even. False if that is no int64_t.
MUST_CHECK bool time_round(double value, int64_t *rounded);

// The weeks of ISO 8601 start on Monday, and belong to the year that holds their Thursday.
typedef struct {
    int32_t year, week;
} IsoWeek;
IsoWeek iso_week_of(int64_t date);
int64_t iso_year_start(int32_t year);

int32_t date_day_of_year(int64_t date); // From 1.

// The kinds that a TAKES_ANY parameter accepts, besides DATE and the timestamps.
typedef enum { ALSO_NOTHING = 0, ALSO_TIME = 1, ALSO_INTERVAL = 2 } TimeKinds;

// Refuses any other kind, with advice. A text literal or a NULL becomes a TIMESTAMP.
MUST_CHECK bool binding_require_time(Binding *binding, uint32_t argument, unsigned also,
                                     Error *error);

// Makes `settings` the zones that the argument can name, and checks a constant one.
MUST_CHECK bool binding_load_zones(Binding *binding, uint32_t argument, Error *error);

// Finds zones for one call of such a function, remembering the last. Start with `{0}`.
typedef struct {
    Bytes name;
    Zone zone;
} ZoneMemo;

// NULL when it has failed the row.
const Zone *call_find_zone(Call *call, uint32_t argument, uint32_t row, const ZoneCatalog *catalog,
                           ZoneMemo *memo);

#endif
