#include "base/value/number.h"
#include "base/value/scan.h"
#include "base/value/time_text.h"

// A timestamp as it was written. An infinity is in `date`.
typedef struct {
    int64_t date, time, offset;
    bool loose; // Spelled in a way that a sample must not trust.
} WrittenTime;

// date := [-] digits separator 1*2digits separator 1*2digits [ (BC)]
static bool written_date(Bytes *text, WrittenTime *written) {
    bool negative = scan_byte(text, '-');
    int64_t year, month, day;
    size_t year_digits = scan_digits(text, 9, &year);
    uint8_t separator = text->size > 0 ? text->data[0] : 0;
    bool usual = separator == '-' || separator == '/';
    if (year_digits == 0 || !(usual || separator == ' ' || separator == '\\')) return false;
    if (!scan_byte(text, separator) || scan_digits(text, 2, &month) == 0) return false;
    if (!scan_byte(text, separator) || scan_digits(text, 2, &day) == 0) return false;
    bool before_christ = text->size > 1 && text->data[1] == '(' && scan_word(text, BYTES(" (BC)"));
    if (before_christ && (negative || year == 0)) return false;
    written->loose |= negative || before_christ || year_digits != 4 || !usual;
    return date_make(before_christ ? 1 - year
                     : negative    ? -year
                                   : year,
                     month, day, &written->date);
}

// clock := digits : [1*2digits [: [1*2digits [. [digits]]]]], where only the end may be left bare
static bool written_clock(Bytes *text, WrittenTime *written) {
    int64_t hour, minute, second = 0, fraction = 0;
    size_t hour_digits = scan_digits(text, 3, &hour);
    if (hour_digits == 0 || !scan_byte(text, ':')) return false;
    size_t last_digits = scan_digits(text, 2, &minute);
    written->loose |= hour_digits > 2 || last_digits != 2;
    if (last_digits > 0 && scan_byte(text, ':')) {
        last_digits = scan_digits(text, 2, &second);
        written->loose |= last_digits != 2;
        if (last_digits > 0 && scan_byte(text, '.')) {
            written->loose |= text->size == 0 || !ascii_is_digit(text->data[0]);
            fraction = scan_microseconds(text);
        }
    }
    written->time = hour * HOUR_US + minute * MINUTE_US + second * SECOND_US + fraction;
    return (last_digits > 0 || text->size == 0) && minute < 60 && second < 60;
}

bool scan_utc_offset(Bytes *text, int64_t *offset) {
    Bytes rest = *text;
    bool west = scan_byte(&rest, '-');
    int64_t hours, minutes, seconds = 0;
    if ((!west && !scan_byte(&rest, '+')) || scan_digits(&rest, 2, &hours) != 2) return false;
    bool colon = scan_byte(&rest, ':');
    size_t minute_digits = scan_digits(&rest, 2, &minutes);
    if (minute_digits != 2 && (colon || minute_digits != 0)) return false;
    if (colon && scan_byte(&rest, ':') && scan_digits(&rest, 2, &seconds) != 2) return false;
    if (hours > 23 || minutes > 59 || seconds > 59) return false;
    *offset = (west ? -1 : 1) * (hours * HOUR_US + minutes * MINUTE_US + seconds * SECOND_US);
    *text = rest;
    return true;
}

// time := clock [[spaces] (Z | UTC | GMT | offset)], and then the end of the text
static TimeTextForm written_time(Bytes text, WrittenTime *written) {
    if (!written_clock(&text, written) || written->time > DAY_US) return TIME_TEXT_INVALID;
    if (text.size == 0) return TIME_TEXT_LOCAL;
    scan_while(&text, ascii_is_space);
    bool zoned = scan_utc_offset(&text, &written->offset) || scan_word(&text, BYTES("Z")) ||
                 scan_word(&text, BYTES("UTC")) || scan_word(&text, BYTES("GMT"));
    return zoned && text.size == 0 ? TIME_TEXT_ZONED : TIME_TEXT_INVALID;
}

static TimeTextForm written_word(Bytes text, WrittenTime *written) {
    *written = (WrittenTime){.loose = true};
    if (bytes_equal_any_case(text, BYTES("epoch"))) return TIME_TEXT_DATE;
    written->date = scan_byte(&text, '-') ? -DATE_INFINITY : DATE_INFINITY;
    bool infinite =
        bytes_equal_any_case(text, BYTES("infinity")) || bytes_equal_any_case(text, BYTES("inf"));
    return infinite ? TIME_TEXT_DATE : TIME_TEXT_INVALID;
}

// timestamp := date [(T | spaces) time] | epoch | [-] infinity
static TimeTextForm written_timestamp(Bytes whole, WrittenTime *written) {
    Bytes text = bytes_trim(whole);
    *written = (WrittenTime){.loose = text.size != whole.size};
    if (!written_date(&text, written)) return written_word(bytes_trim(whole), written);
    if (text.size == 0) {
        written->loose |= whole.size != sizeof "2026-01-02" - 1;
        return TIME_TEXT_DATE;
    }
    bool separated = scan_byte(&text, 'T') || scan_byte(&text, 't') ||
                     scan_while(&text, ascii_is_space).size > 0;
    return separated ? written_time(text, written) : TIME_TEXT_INVALID;
}

static NEVER_INLINE TimeTextForm timestamp_parse_slowly(Bytes text, bool strictly,
                                                        int64_t *timestamp) {
    WrittenTime written;
    TimeTextForm form = written_timestamp(text, &written);
    if (form == TIME_TEXT_INVALID || (strictly && written.loose)) return TIME_TEXT_INVALID;
    bool in_range = form == TIME_TEXT_DATE
                        ? timestamp_from_date(written.date, timestamp)
                        : timestamp_make(written.date, written.time - written.offset, timestamp);
    return in_range ? form : TIME_TEXT_INVALID;
}

// Compares eight bytes with a pattern, all at once. A digit in the pattern is the greatest allowed
// there, and any other byte must match exactly. Returns the digits' values, with 0 for the rest,
// and sets a bit of `wrong` if the text does not fit. What depends on the constant pattern folds
// away.
static ALWAYS_INLINE uint64_t quick_match(const uint8_t *text, const char pattern[8],
                                          uint64_t *wrong) {
    uint64_t shape = load_le64((const uint8_t *)pattern), ones = UINT64_C(0x0101010101010101);
    uint64_t is_digit =
        ~((shape | 0x80 * ones) - 0x3a * ones) & (shape + 0x50 * ones) & 0x80 * ones;
    uint64_t greatest = shape & (is_digit >> 7) * 0x0f;
    uint64_t values = load_le64(text) ^ (shape ^ greatest);
    *wrong |= (values | (values + (0x7f * ones - greatest))) & 0x80 * ones;
    return values;
}

// The two-digit number that starts at byte `index` of what `quick_match` returned.
static inline int32_t quick_pair(uint64_t values, int index) {
    return (uint8_t)((values * 10 + (values >> 8)) >> 8 * index);
}

// What follows the seconds at `text`: nothing, or a point and one to nine digits. The loads end at
// the last digit, and reach back over the seconds when there are few.
static ALWAYS_INLINE int64_t quick_fraction(const uint8_t *text, size_t size, uint64_t *wrong) {
    if (size == sizeof ".123" - 1) {
        uint64_t values = quick_match(text - 4, "9:59.999", wrong);
        return (quick_pair(values, 5) * 10 + (int64_t)(values >> 56)) * MILLISECOND_US;
    }
    if (size < 2 || size > 10) {
        *wrong |= size;
        return 0;
    }
    size_t digits = MIN(size - 1, 8);
    *wrong |= text[0] != '.' || !ascii_is_digit(text[size - 1]);
    uint64_t word = (load_le64(text + 1 + digits - 8) ^ EIGHT_ZERO_DIGITS) >> 8 * (8 - digits);
    *wrong |= number_non_digits(word ^ EIGHT_ZERO_DIGITS);
    return number_eight_digits(word << 16);
}

enum { QUICK_DATE_SIZE = sizeof "2026-01-02T" - 1, QUICK_SIZE_MIN = QUICK_DATE_SIZE + 8 };

// YYYY-MM-DD, then T or a space.
static ALWAYS_INLINE bool quick_date(const uint8_t *text, int64_t *midnight) {
    uint64_t wrong = (text[10] != 'T') & (text[10] != ' ');
    uint64_t century = quick_match(text, "9999-19-", &wrong);
    uint64_t day = quick_match(text + 2, "99-19-39", &wrong);
    CivilDate civil = {quick_pair(century, 0) * 100 + quick_pair(day, 0), quick_pair(day, 3),
                       quick_pair(day, 6)};
    if (wrong != 0 || civil.month < 1 || civil.month > 12 || civil.day < 1 ||
        (civil.day > 28 && civil.day > calendar_month_days(civil.year, civil.month))) {
        return false;
    }
    *midnight = date_from_civil(civil) * DAY_US;
    return true;
}

// After the date: HH:MM:SS[.fraction][Z | +HH:MM | -HH:MM]. It declines the rest, 24:00 included.
static ALWAYS_INLINE TimeTextForm quick_time(Bytes text, int64_t midnight, int64_t *timestamp) {
    enum { OFFSET_SIZE = sizeof "+02:00" - 1 };
    const uint8_t *at = text.data;
    uint64_t wrong = 0, clock = quick_match(at + QUICK_DATE_SIZE, "29:59:59", &wrong);
    int32_t hour = quick_pair(clock, 0), minutes = hour * 60 + quick_pair(clock, 3);
    size_t end = text.size - (at[text.size - 1] == 'Z');
    if (text.size >= QUICK_SIZE_MIN + OFFSET_SIZE && at[text.size - 3] == ':') {
        end = text.size - OFFSET_SIZE;
        uint8_t padded[8] = {at[end + 1], at[end + 2], ':', at[end + 4], at[end + 5]};
        uint64_t offset = quick_match(padded, "19:59\0\0", &wrong);
        wrong |= at[end] != '+' && at[end] != '-';
        minutes -= (at[end] == '+' ? 1 : -1) * (quick_pair(offset, 0) * 60 + quick_pair(offset, 3));
    }
    if (wrong != 0 || hour > 23) return TIME_TEXT_INVALID; // So a Z is not one of the seconds.
    int64_t fraction = quick_fraction(at + QUICK_SIZE_MIN, end - QUICK_SIZE_MIN, &wrong);
    if (wrong != 0) return TIME_TEXT_INVALID;
    *timestamp = midnight + (minutes * 60 + quick_pair(clock, 6)) * SECOND_US + fraction;
    return end == text.size ? TIME_TEXT_LOCAL : TIME_TEXT_ZONED;
}

static TimeTextForm timestamp_parse_afresh(Bytes text, bool strictly, int64_t *timestamp) {
    int64_t midnight;
    bool dated = text.size >= QUICK_SIZE_MIN && quick_date(text.data, &midnight);
    TimeTextForm form = dated ? quick_time(text, midnight, timestamp) : TIME_TEXT_INVALID;
    return LIKELY(form) ? form : timestamp_parse_slowly(text, strictly, timestamp);
}

TimeTextForm timestamp_parse(Bytes text, int64_t *timestamp) {
    return timestamp_parse_afresh(text, false, timestamp);
}

TimeTextForm timestamp_parse_strictly(Bytes text, int64_t *timestamp) {
    return timestamp_parse_afresh(text, true, timestamp);
}

bool date_parse(Bytes text, int64_t *date) {
    WrittenTime written;
    TimeTextForm form = written_timestamp(text, &written);
    *date = written.date;
    return form != TIME_TEXT_INVALID;
}

bool time_parse(Bytes text, int64_t *time) {
    WrittenTime written = {0};
    bool parsed = written_time(bytes_trim(text), &written) || written_timestamp(text, &written);
    *time = written.time;
    return parsed && date_is_finite(written.date);
}
