// time_text.h: dates, times, timestamps and intervals as text, read as DuckDB's casts read them and
// printed as it prints them. Nothing here needs padded input.
//
//   date       2026-01-02, 2026/1/2, 0044-03-15 (BC)
//   time       03:04, 3:04:05, 03:04:05.678; a fraction is cut to six digits
//   timestamp  a date, or a date, T or a space, a time and then perhaps a zone; epoch, [-]infinity
//   zone       Z, UTC, +02:00, +0200, -05. An offset is applied, so the result is in UTC
//   interval   1 minute 30 seconds, 5s, 1.5 HOURS, 2 days 01:30:00, 1 hour ago
#ifndef BASE_VALUE_TIME_TEXT_H
#define BASE_VALUE_TIME_TEXT_H

#include "base/value/calendar.h"

// What a text was. Only TIME_TEXT_INVALID is false.
typedef enum {
    TIME_TEXT_INVALID,
    TIME_TEXT_DATE,  // A date alone; the timestamp is its midnight.
    TIME_TEXT_LOCAL, // A date and a time.
    TIME_TEXT_ZONED, // A date, a time and a zone.
} TimeTextForm;

MUST_CHECK TimeTextForm timestamp_parse(Bytes text, int64_t *timestamp);

// For guessing a type: takes only what can be nothing but a time. The year has four digits, a date
// alone has two each for month and day, and there are no words and no space at either end.
MUST_CHECK TimeTextForm timestamp_parse_strictly(Bytes text, int64_t *timestamp);

// Each also takes a whole timestamp, and keeps its own part of it as that was written.
MUST_CHECK bool date_parse(Bytes text, int64_t *date);
MUST_CHECK bool time_parse(Bytes text, int64_t *time);

MUST_CHECK bool interval_parse(Bytes text, Interval *interval);

// Printers return the size of the text, with no NUL. They may scribble on all of this much room.
enum { TIME_TEXT_SIZE = 128 };

size_t date_format(uint8_t *to, int64_t date);           // 2026-01-02
size_t time_format(uint8_t *to, int64_t time);           // 03:04:05, 03:04:05.5
size_t timestamp_format(uint8_t *to, int64_t timestamp); // 2026-01-02 03:04:05.5
size_t timestamptz_format(uint8_t *to, int64_t instant); // 2026-01-02 03:04:05.5+00
size_t interval_format(uint8_t *to, Interval interval);  // 1 year 2 months 3 days 04:05:06

#endif
