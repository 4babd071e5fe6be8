// time_part.h: the parts of a date or time that date_part, date_trunc and date_diff name.
#ifndef SQL_FUNCTION_TIME_PART_H
#define SQL_FUNCTION_TIME_PART_H

#include "sql/function/time_common.h"

// A TimeUnit, or one of these.
typedef unsigned TimePart;
enum {
    PART_WEEKDAY = UNIT_COUNT,
    PART_ISO_WEEKDAY,
    PART_DAY_OF_YEAR,
    PART_JULIAN,
    PART_YEAR_AND_WEEK,
    PART_ISO_YEAR,
    PART_EPOCH,
    PART_NANOSECOND,
    PART_ERA,
    PART_ZONE,
    PART_COUNT,
};

// Whether a function can use this part of a value of this kind.
typedef bool TimePartTest(TimePart part, TypeKind kind);

// For a call whose first argument names a part of its second. A constant name is checked now, and
// kept in `settings`.
MUST_CHECK bool binding_find_part(Binding *binding, TimePartTest *applies, Error *error);

// False when it has failed the row.
MUST_CHECK bool call_find_part_slowly(Call *call, uint32_t row, TimePartTest *applies,
                                      TimePart *part);

MUST_CHECK static inline bool call_find_part(Call *call, uint32_t row, TimePartTest *applies,
                                             TimePart *part) {
    if (call->settings == NULL) return call_find_part_slowly(call, row, applies, part);
    *part = *(const TimePart *)call->settings;
    return true;
}

#endif
