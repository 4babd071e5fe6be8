#include <math.h>

#include "base/value/number.h"
#include "base/value/scan.h"
#include "base/value/time_text.h"

// A fraction of a unit, passed down to the smaller members as DuckDB does: a month is 30 days.
static Interval interval_of_fraction(TimeUnit unit, double fraction) {
    Interval one = time_unit_interval(unit);
    if (unit == UNIT_MICROSECOND) return (Interval){0};
    double months = one.months * fraction;
    if (unit >= UNIT_YEAR) return (Interval){.months = (int32_t)round(months)};
    double days = one.days * fraction + (months - trunc(months)) * 30;
    if (unit == UNIT_QUARTER) days = round(days);
    double rest = (double)one.microseconds * fraction + (days - trunc(days)) * (double)DAY_US;
    return (Interval){(int32_t)months, (int32_t)days, llround(rest)};
}

// clock := 1*2digits [: 1*2digits [. digits]], which follows the hours and a colon
static bool interval_clock(Bytes *text, int64_t sign, int64_t hours, Interval *term) {
    int64_t minute, second = 0, fraction = 0;
    if (scan_digits(text, 2, &minute) == 0) return false;
    if (scan_byte(text, ':')) {
        if (scan_digits(text, 2, &second) == 0) return false;
        if (scan_byte(text, '.')) fraction = scan_microseconds(text);
    }
    Interval rest = {.microseconds = sign * (minute * MINUTE_US + second * SECOND_US + fraction)};
    return minute < 60 && second < 60 && scan_while(text, ascii_is_digit).size == 0 &&
           interval_multiply(time_unit_interval(UNIT_HOUR), sign * hours, term) &&
           interval_add(*term, rest, term);
}

// term := [-] (digits : clock | digits [. [digits]] [spaces] unit); a lone number is seconds
static bool interval_term(Bytes *text, bool first, Interval *term) {
    int64_t sign = scan_byte(text, '-') ? -1 : 1, count;
    if (!number_parse_int64(scan_while(text, ascii_is_digit), &count)) return false;
    if (scan_byte(text, ':')) return interval_clock(text, sign, count, term);
    double fraction = 0;
    const uint8_t *point = text->data;
    if (scan_byte(text, '.') && scan_while(text, ascii_is_digit).size > 0 &&
        !number_parse_double(bytes_between(point, text->data), &fraction)) {
        return false;
    }
    scan_while(text, ascii_is_space);
    TimeUnit unit = UNIT_SECOND;
    bool alone = first && text->size == 0;
    return (alone || time_unit_find(scan_while(text, ascii_is_letter), &unit)) &&
           interval_multiply(time_unit_interval(unit), sign * count, term) &&
           interval_add(*term, interval_of_fraction(unit, (double)sign * fraction), term);
}

// interval := [@] term { term } [ago]
bool interval_parse(Bytes text, Interval *interval) {
    text = bytes_trim(text);
    if (scan_byte(&text, '@')) text = bytes_trim(text);
    *interval = (Interval){0};
    for (bool first = true; first || text.size > 0; first = false) {
        Interval term;
        if (!interval_term(&text, first, &term) || !interval_add(*interval, term, interval)) {
            return false;
        }
        scan_while(&text, ascii_is_space);
        if (bytes_equal_any_case(text, BYTES("ago"))) {
            return interval_multiply(*interval, -1, interval);
        }
    }
    return true;
}
