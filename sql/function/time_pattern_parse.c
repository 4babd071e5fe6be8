// Reading a text by a pattern. The helpers return why it does not fit, or NULL.
#include "base/value/number.h"
#include "base/value/scan.h"
#include "base/value/time_text.h"
#include "sql/function/time_pattern.h"

typedef struct {
    const TimePattern *pattern;
    const ZoneCatalog *zones;
    Bytes text; // What is left of it.
    int64_t values[CLOCK_FIELD_COUNT];
    Zone zone;
} ClockReading;

// White space in the format stands for one or more bytes of it.
static const char *reading_literal(Bytes *text, Bytes literal) {
    while (literal.size > 0) {
        if (scan_while(&literal, ascii_is_space).size > 0) {
            if (scan_while(text, ascii_is_space).size == 0) return "expected a space";
        } else {
            if (!scan_byte(text, literal.data[0])) return "the text differs from the format";
            literal = bytes_drop(literal, 1);
        }
    }
    return NULL;
}

// The index of the name, or of its first `width` letters, that the text starts with; else -1.
static int64_t reading_name(Bytes *text, const char *const *names, size_t count, size_t width) {
    for (size_t index = 0; index < count; index++) {
        Bytes name =
            width == 0 ? bytes_of(names[index]) : (Bytes){(const uint8_t *)names[index], width};
        if (scan_word(text, name)) return (int64_t)index;
    }
    return -1;
}

static const char *reading_number(ClockReading *reading, const TimeSpecifier *specifier) {
    int64_t value, *values = reading->values;
    Bytes rest = reading->text;
    size_t digits = scan_digits(&rest, specifier->width, &value);
    if (digits == 0) return "expected a number";
    if (value < specifier->least || value > specifier->most) return "the number is out of range";
    reading->text = rest;
    switch (specifier->field) {
    case CLOCK_SHORT_YEAR: values[CLOCK_YEAR] = value + (value < 69 ? 2000 : 1900); break;
    case CLOCK_SHORT_HOUR: values[CLOCK_HOUR] = value; break;
    case CLOCK_FRACTION:
        values[CLOCK_FRACTION] = value * SECOND_US / (int64_t)number_powers_of_ten[digits];
        break;
    default: values[specifier->field] = value;
    }
    return NULL;
}

static bool reading_is_in_zone_name(uint8_t byte) {
    return ascii_is_letter(byte) || ascii_is_digit(byte) || byte == '/' || byte == '_' ||
           byte == '+' || byte == '-' || byte == ':';
}

static const char *reading_zone(ClockReading *reading) {
    Bytes rest = reading->text, name = scan_while(&rest, reading_is_in_zone_name);
    Error ignored;
    if (!zone_catalog_find(reading->zones, name, &reading->zone, &ignored)) {
        return reading->zones->count > 0 ? "expected the name of a time zone"
                                         : "a named zone needs tzdata, or TZDIR set to its files";
    }
    reading->text = rest;
    return NULL;
}

static const char *reading_step(ClockReading *reading, const TimeStep *step) {
    static const char *const halves[] = {"AM", "PM"};
    Bytes *text = &reading->text;
    int64_t *values = reading->values;
    size_t width = step->specifier.width;
    switch (step->specifier.field) {
    case CLOCK_LITERAL: return reading_literal(text, step->literal);
    case CLOCK_MONTH_NAME:
        values[CLOCK_MONTH] = reading_name(text, calendar_month_names, 12, width) + 1;
        return values[CLOCK_MONTH] > 0 ? NULL : "expected the name of a month";
    case CLOCK_WEEKDAY_NAME:
        return reading_name(text, calendar_weekday_names, 7, width) >= 0
                   ? NULL
                   : "expected the name of a weekday";
    case CLOCK_AFTERNOON:
        values[CLOCK_AFTERNOON] = reading_name(text, halves, 2, 0);
        return values[CLOCK_AFTERNOON] >= 0 ? NULL : "expected AM or PM";
    case CLOCK_OFFSET:
        return scan_byte(text, 'Z') || scan_utc_offset(text, &values[CLOCK_OFFSET])
                   ? NULL
                   : "expected an offset such as +02:00";
    case CLOCK_ZONE: return reading_zone(reading);
    default: return reading_number(reading, &step->specifier);
    }
}

// Week 1 starts on the year's first Sunday, or Monday. With no weekday, a week means its first day.
static int64_t reading_date_of_week(const ClockReading *reading, int64_t new_year) {
    bool mondays = time_pattern_has(reading->pattern, CLOCK_MONDAY_WEEK);
    int64_t week = reading->values[mondays ? CLOCK_MONDAY_WEEK : CLOCK_SUNDAY_WEEK];
    int64_t date = new_year + floor_modulo(mondays - date_weekday(new_year), 7) + 7 * (week - 1);
    if (!time_pattern_has(reading->pattern, CLOCK_WEEKDAY)) return date;
    return date + floor_modulo(reading->values[CLOCK_WEEKDAY] - mondays, 7);
}

// A month or a day of the month outranks the other ways to name a day.
static const char *reading_date(const ClockReading *reading, int64_t *date) {
    const TimePattern *pattern = reading->pattern;
    const int64_t *values = reading->values;
    if (!date_make(values[CLOCK_YEAR], values[CLOCK_MONTH], values[CLOCK_DAY], date)) {
        return "there is no such date";
    }
    if (time_pattern_has(pattern, CLOCK_DAY) || time_pattern_has(pattern, CLOCK_MONTH) ||
        time_pattern_has(pattern, CLOCK_MONTH_NAME)) {
        return NULL;
    }
    if (time_pattern_has(pattern, CLOCK_DAY_OF_YEAR)) {
        *date += values[CLOCK_DAY_OF_YEAR] - 1;
        bool exists = values[CLOCK_DAY_OF_YEAR] <= 365 + calendar_is_leap(values[CLOCK_YEAR]);
        return exists ? NULL : "there is no such date";
    }
    if (time_pattern_has(pattern, CLOCK_ISO_YEAR) || time_pattern_has(pattern, CLOCK_ISO_WEEK)) {
        if (time_pattern_has(pattern, CLOCK_YEAR)) return "an ISO week needs %G for its year";
        *date = iso_year_start((int32_t)values[CLOCK_ISO_YEAR]) + 7 * (values[CLOCK_ISO_WEEK] - 1) +
                values[CLOCK_ISO_WEEKDAY] - 1;
    } else if (time_pattern_has(pattern, CLOCK_SUNDAY_WEEK) ||
               time_pattern_has(pattern, CLOCK_MONDAY_WEEK)) {
        *date = reading_date_of_week(reading, *date);
    }
    return NULL;
}

static const char *reading_finish(ClockReading *reading, int64_t *timestamp) {
    const int64_t *values = reading->values;
    scan_while(&reading->text, ascii_is_space);
    if (reading->text.size > 0) return "the text goes on after the format ends";
    int64_t date, hour = values[CLOCK_HOUR];
    const char *fault = reading_date(reading, &date);
    if (fault != NULL) return fault;
    if (time_pattern_has(reading->pattern, CLOCK_AFTERNOON)) {
        if (hour > 12) return "an hour with AM or PM cannot be above 12";
        hour = hour % 12 + 12 * values[CLOCK_AFTERNOON];
    }
    *timestamp = date * DAY_US + hour * HOUR_US + values[CLOCK_MINUTE] * MINUTE_US +
                 values[CLOCK_SECOND] * SECOND_US + values[CLOCK_FRACTION] - values[CLOCK_OFFSET];
    if (time_pattern_has(reading->pattern, CLOCK_ZONE) &&
        !time_pattern_has(reading->pattern, CLOCK_OFFSET)) {
        CHECK(zone_to_instant(&reading->zone, *timestamp, timestamp)); // The year has four digits.
    }
    return NULL;
}

// Every format takes "epoch" and the infinities.
static bool reading_word(Bytes text, int64_t *timestamp) {
    text = bytes_trim(text);
    return text.size > 0 && ascii_is_letter(text.data[text.size - 1]) &&
           timestamp_parse(text, timestamp) == TIME_TEXT_DATE;
}

bool time_pattern_parse(const TimePattern *pattern, Bytes text, const ZoneCatalog *zones,
                        int64_t *timestamp, TimeMismatch *mismatch) {
    ClockReading reading = {.pattern = pattern,
                            .zones = zones,
                            .text = text,
                            .values = {[CLOCK_YEAR] = 1900,
                                       [CLOCK_MONTH] = 1,
                                       [CLOCK_DAY] = 1,
                                       [CLOCK_ISO_YEAR] = 1900,
                                       [CLOCK_ISO_WEEK] = 1,
                                       [CLOCK_ISO_WEEKDAY] = 1}};
    const char *fault = NULL;
    bool wants_space = pattern->step_count > 0 && pattern->steps[0].literal.size > 0 &&
                       ascii_is_space(pattern->steps[0].literal.data[0]);
    if (!wants_space) scan_while(&reading.text, ascii_is_space);
    for (size_t index = 0; fault == NULL && index < pattern->step_count; index++) {
        fault = reading_step(&reading, &pattern->steps[index]);
    }
    if (fault == NULL) fault = reading_finish(&reading, timestamp);
    *mismatch = (TimeMismatch){fault, text.size - reading.text.size};
    return fault == NULL || reading_word(text, timestamp);
}
