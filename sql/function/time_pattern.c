#include "sql/function/time_pattern.h"

#include "base/utf8.h"
#include "base/value/number.h"
#include "base/value/scan.h"

enum { PATTERN_FIELD_SIZE_MAX = 9 }; // "September", or nanoseconds.

static const TimeSpecifier pattern_specifiers[] = {
    {'Y', CLOCK_YEAR, 4, false, 0, 9999},
    {'y', CLOCK_SHORT_YEAR, 2, true, 0, 99},
    {'m', CLOCK_MONTH, 2, true, 1, 12},
    {'b', CLOCK_MONTH_NAME, .width = 3},
    {'h', CLOCK_MONTH_NAME, .width = 3},
    {'B', CLOCK_MONTH_NAME, .width = 0},
    {'d', CLOCK_DAY, 2, true, 1, 31},
    {'j', CLOCK_DAY_OF_YEAR, 3, true, 1, 366},
    {'w', CLOCK_WEEKDAY, 1, false, 0, 6},
    {'a', CLOCK_WEEKDAY_NAME, .width = 3},
    {'A', CLOCK_WEEKDAY_NAME, .width = 0},
    {'U', CLOCK_SUNDAY_WEEK, 2, false, 0, 53},
    {'W', CLOCK_MONDAY_WEEK, 2, false, 0, 53},
    {'G', CLOCK_ISO_YEAR, 4, false, 0, 9999},
    {'V', CLOCK_ISO_WEEK, 2, false, 1, 53},
    {'u', CLOCK_ISO_WEEKDAY, 1, false, 1, 7},
    {'H', CLOCK_HOUR, 2, true, 0, 23},
    {'I', CLOCK_SHORT_HOUR, 2, true, 1, 12},
    {'p', CLOCK_AFTERNOON, .width = 0},
    {'M', CLOCK_MINUTE, 2, true, 0, 59},
    {'S', CLOCK_SECOND, 2, true, 0, 59},
    {'g', CLOCK_FRACTION, 3, false, 0, 999},
    {'f', CLOCK_FRACTION, 6, false, 0, 999999},
    {'n', CLOCK_FRACTION, 9, false, 0, 999999999},
    {'z', CLOCK_OFFSET, .width = 0},
    {'Z', CLOCK_ZONE, .width = 0},
};

static const char *pattern_shorthand(uint32_t letter) {
    switch (letter) {
    case 'c': return "%Y-%m-%d %H:%M:%S";
    case 'x': return "%Y-%m-%d";
    case 'X':
    case 'T': return "%H:%M:%S";
    default: return NULL;
    }
}

static bool pattern_find_specifier(uint32_t letter, TimeStep *step) {
    for (size_t row = 0; row < COUNT_OF(pattern_specifiers); row++) {
        step->specifier = pattern_specifiers[row];
        if ((uint8_t)step->specifier.letter == letter) {
            return !step->bare || step->specifier.may_be_bare;
        }
    }
    return false;
}

static bool pattern_is_literal(uint8_t byte) {
    return byte != '%';
}

// format := { text | %% | % [-] letter }
static bool pattern_extend(TimePattern *pattern, TimeStep **steps, Bytes format, Arena *arena,
                           Error *error) {
    while (format.size > 0) {
        const uint8_t *start = format.data;
        TimeStep step = {.literal = scan_while(&format, pattern_is_literal)};
        if (step.literal.size == 0 && scan_word(&format, BYTES("%%"))) step.literal = BYTES("%");
        if (step.literal.size == 0) {
            format = bytes_drop(format, 1);
            step.bare = scan_byte(&format, '-');
            uint32_t letter = format.size > 0 ? utf8_next(&format) : 0;
            const char *longhand = step.bare ? NULL : pattern_shorthand(letter);
            if (longhand != NULL) {
                if (!pattern_extend(pattern, steps, bytes_of(longhand), arena, error)) return false;
                continue;
            }
            if (!pattern_find_specifier(letter, &step)) {
                error_set(error, ERROR_RANGE, "\"%.*s\" is not a specifier of a time format",
                          BYTES_SHOWN(bytes_between(start, format.data)));
                return error_hint(error, "the usual ones are in %s",
                                  "'%Y-%m-%d %H:%M:%S.%f %z'; write %% for a percent sign");
            }
        }
        *steps = arena_grow_array(arena, *steps, pattern->step_count, sizeof step, error);
        if (*steps == NULL) return false;
        (*steps)[pattern->step_count++] = step;
        pattern->size_max += step.literal.size > 0 ? step.literal.size : PATTERN_FIELD_SIZE_MAX;
        pattern->fields |= (uint32_t)1 << step.specifier.field;
    }
    return true;
}

bool time_pattern_compile(TimePattern *pattern, Bytes format, Arena *arena, Error *error) {
    if (format.size > TIME_PATTERN_BYTES_MAX) {
        return error_set(error, ERROR_RANGE, "a time format exceeds the limit of %d bytes",
                         TIME_PATTERN_BYTES_MAX);
    }
    *pattern = (TimePattern){0};
    TimeStep *steps = NULL;
    bool compiled = pattern_extend(pattern, &steps, format, arena, error);
    pattern->steps = steps;
    return compiled;
}

typedef struct {
    int64_t date;
    CivilDate civil;
    CivilTime clock;
} PatternMoment;

static int64_t pattern_number(const TimeSpecifier *specifier, const PatternMoment *moment) {
    int64_t date = moment->date;
    switch (specifier->field) {
    case CLOCK_YEAR: return moment->civil.year;
    case CLOCK_SHORT_YEAR: return MAX(moment->civil.year, -moment->civil.year) % 100;
    case CLOCK_MONTH: return moment->civil.month;
    case CLOCK_DAY: return moment->civil.day;
    case CLOCK_DAY_OF_YEAR: return date_day_of_year(date);
    case CLOCK_WEEKDAY: return date_weekday(date);
    case CLOCK_SUNDAY_WEEK: return (date_day_of_year(date) + 6 - date_weekday(date)) / 7;
    case CLOCK_MONDAY_WEEK: return (date_day_of_year(date) + 6 - date_weekday(date - 1)) / 7;
    case CLOCK_ISO_YEAR: return iso_week_of(date).year;
    case CLOCK_ISO_WEEK: return iso_week_of(date).week;
    case CLOCK_ISO_WEEKDAY: return date_weekday(date - 1) + 1;
    case CLOCK_HOUR: return moment->clock.hour;
    case CLOCK_SHORT_HOUR: return (moment->clock.hour + 11) % 12 + 1;
    case CLOCK_MINUTE: return moment->clock.minute;
    case CLOCK_SECOND: return moment->clock.second;
    default:
        return moment->clock.microsecond * (int64_t)number_powers_of_ten[specifier->width] /
               SECOND_US;
    }
}

static Bytes pattern_name(const TimeSpecifier *specifier, const char *name) {
    return bytes_take(bytes_of(name), specifier->width == 0 ? SIZE_MAX : specifier->width);
}

// The text of one step, which may be put in `room`.
static Bytes pattern_step_text(const TimeStep *step, const PatternMoment *moment, bool in_utc,
                               uint8_t room[PATTERN_FIELD_SIZE_MAX + NUMBER_TEXT_SIZE]) {
    const TimeSpecifier *specifier = &step->specifier;
    switch (specifier->field) {
    case CLOCK_LITERAL: return step->literal;
    case CLOCK_MONTH_NAME:
        return pattern_name(specifier, calendar_month_names[moment->civil.month - 1]);
    case CLOCK_WEEKDAY_NAME:
        return pattern_name(specifier, calendar_weekday_names[date_weekday(moment->date)]);
    case CLOCK_AFTERNOON: return moment->clock.hour < 12 ? BYTES("AM") : BYTES("PM");
    case CLOCK_OFFSET: return BYTES("+00");
    case CLOCK_ZONE: return in_utc ? BYTES("UTC") : BYTES("");
    default: break;
    }
    int64_t number = pattern_number(specifier, moment);
    uint8_t *digits = (uint8_t *)memset(room, '0', PATTERN_FIELD_SIZE_MAX) + PATTERN_FIELD_SIZE_MAX;
    size_t size = number_format_int64(digits, number);
    size_t width = step->bare || number < 0 ? size : MAX(size, specifier->width);
    return (Bytes){digits + size - width, width};
}

size_t time_pattern_print(const TimePattern *pattern, Moment moment, bool in_utc, uint8_t *to) {
    PatternMoment split = {moment.date, date_to_civil(moment.date), time_to_civil(moment.time)};
    size_t size = 0;
    for (size_t index = 0; index < pattern->step_count; index++) {
        uint8_t room[PATTERN_FIELD_SIZE_MAX + NUMBER_TEXT_SIZE];
        Bytes text = pattern_step_text(&pattern->steps[index], &split, in_utc, room);
        for (size_t at = 0; at < text.size; at++) {
            to[size++] = text.data[at];
        }
    }
    return size;
}
