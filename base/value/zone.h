// zone.h: a time zone's offsets from UTC, read from the bytes of a TZif file (RFC 9636). Leap
// seconds are ignored. A zone is immutable, and `(Zone){.first_offset = seconds}` is a fixed one.
#ifndef BASE_VALUE_ZONE_H
#define BASE_VALUE_ZONE_H

#include "base/value/calendar.h"

enum { ZONE_OFFSET_SECONDS_MAX = 26 * 3600 };

// The local time in each year at which the clocks change.
typedef struct {
    enum {
        ZONE_DAY_OF_YEAR,        // `day` counts from 0.
        ZONE_DAY_OF_COMMON_YEAR, // `day` counts from 1, and passes over 29 February.
        ZONE_WEEKDAY_OF_MONTH,   // `day` 0 is Sunday, and `week` 5 is the last.
    } form;
    int64_t month, week, day, seconds;
} ZoneYearlyChange;

// Offsets are in seconds east of UTC, and changes in seconds since 1970.
typedef struct {
    int32_t first_offset;
    size_t change_count;
    const int64_t *changes; // Ascending.
    const int32_t *offsets; // From each change on.
    bool has_summer;        // After the last change, the rest applies.
    int32_t standard_offset, summer_offset;
    ZoneYearlyChange summer_start, summer_end;
} Zone;

// Keeps no pointer into the file. Fails with ERROR_DECODE, or for want of memory.
MUST_CHECK bool zone_parse(Zone *zone, Bytes file, Arena *arena, Error *error);

// Both keep an infinity. Local times that the clocks skip, or show twice, resolve as in ICU: the
// first by the offset before the change, and the second to the later instant.
MUST_CHECK bool zone_to_local(const Zone *zone, int64_t instant, int64_t *local);
MUST_CHECK bool zone_to_instant(const Zone *zone, int64_t local, int64_t *instant);

#endif
