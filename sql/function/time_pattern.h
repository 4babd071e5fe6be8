// time_pattern.h: the formats of strftime and strptime, compiled into steps. The specifiers are
// DuckDB's, and names are always English.
#ifndef SQL_FUNCTION_TIME_PATTERN_H
#define SQL_FUNCTION_TIME_PATTERN_H

#include "sql/function/time_common.h"

enum { TIME_PATTERN_BYTES_MAX = 4096 };

typedef enum {
    CLOCK_LITERAL,
    CLOCK_YEAR,
    CLOCK_SHORT_YEAR,
    CLOCK_MONTH,
    CLOCK_MONTH_NAME,
    CLOCK_DAY,
    CLOCK_DAY_OF_YEAR,
    CLOCK_WEEKDAY,
    CLOCK_WEEKDAY_NAME,
    CLOCK_SUNDAY_WEEK,
    CLOCK_MONDAY_WEEK,
    CLOCK_ISO_YEAR,
    CLOCK_ISO_WEEK,
    CLOCK_ISO_WEEKDAY,
    CLOCK_HOUR,
    CLOCK_SHORT_HOUR,
    CLOCK_AFTERNOON,
    CLOCK_MINUTE,
    CLOCK_SECOND,
    CLOCK_FRACTION,
    CLOCK_OFFSET,
    CLOCK_ZONE,
    CLOCK_FIELD_COUNT,
} ClockField;

typedef struct {
    char letter;
    ClockField field;
    uint8_t width;       // The digits of a number; the letters of a name, or 0 for them all.
    bool may_be_bare;    // It can be written as in %-d, for no leading zeros.
    int32_t least, most; // What a number that is read must lie within.
} TimeSpecifier;

typedef struct {
    TimeSpecifier specifier;
    bool bare;
    Bytes literal; // Borrowed from the format.
} TimeStep;

typedef struct {
    const TimeStep *steps;
    size_t step_count;
    size_t size_max; // Of the text that it prints.
    uint32_t fields; // A bit for each ClockField that it has.
} TimePattern;

static inline bool time_pattern_has(const TimePattern *pattern, ClockField field) {
    return pattern->fields >> field & 1;
}

// Fails with ERROR_RANGE for a bad format.
MUST_CHECK bool time_pattern_compile(TimePattern *pattern, Bytes format, Arena *arena,
                                     Error *error);

// Returns the size written. `in_utc` says that the moment is an instant, which %Z then shows.
size_t time_pattern_print(const TimePattern *pattern, Moment moment, bool in_utc, uint8_t *to);

// Why a text did not fit a pattern, and how many of its bytes had been read by then.
typedef struct {
    const char *reason;
    size_t offset;
} TimeMismatch;

// An offset or a zone in the text is applied. `zones` is used only for %Z.
MUST_CHECK bool time_pattern_parse(const TimePattern *pattern, Bytes text, const ZoneCatalog *zones,
                                   int64_t *timestamp, TimeMismatch *mismatch);

#endif
