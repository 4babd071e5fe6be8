// Reading a time by a pattern: first the fields that the text gives, then the time that they make.
#include "base/value/scan.h"
#include "sql/ksql/pattern.h"

// Each field is named by the first of the letters that give it.
static const char field_letters[] = "GuyYwgDMdEaHkhKmsSAnNQWF";

typedef struct {
    Bytes rest;
    int64_t values[sizeof field_letters];
    uint32_t given; // A bit for each field.
    unsigned subjects;
    Zone zone;
} Reading;

static size_t field_index(uint8_t letter) {
    if (letter == 'L') letter = 'M';
    if (letter == 'q') letter = 'Q';
    if (letter == 'e' || letter == 'c') letter = 'E';
    return (size_t)(strchr(field_letters, letter) - field_letters);
}

static bool reading_has(const Reading *reading, uint8_t letter) {
    return reading->given >> field_index(letter) & 1;
}

static int64_t reading_get(const Reading *reading, uint8_t letter, int64_t otherwise) {
    return reading_has(reading, letter) ? reading->values[field_index(letter)] : otherwise;
}

// A field that is given twice must agree with itself.
static bool reading_set(Reading *reading, uint8_t letter, int64_t value) {
    if (reading_get(reading, letter, value) != value) return false;
    reading->given |= UINT32_C(1) << field_index(letter);
    reading->values[field_index(letter)] = value;
    return true;
}

// A number of no fixed size leaves enough digits for the fixed ones that follow it directly.
static size_t digits_reserved(const JavaPattern *pattern, uint32_t next) {
    size_t count = 0;
    for (DigitCount digits;
         next < pattern->count && pattern_is_number(pattern->parts[next], &digits) &&
         digits.least == digits.most;
         next++) {
        count += digits.least;
    }
    return count;
}

static bool read_number(Reading *reading, PatternPart part, DigitCount digits, size_t reserved) {
    bool is_year = strchr("uyY", part.letter) != NULL, fixed = digits.least == digits.most;
    bool negative = is_year && !fixed && scan_byte(&reading->rest, '-');
    bool plus = !negative && is_year && part.count >= 4 && scan_byte(&reading->rest, '+');
    Bytes ahead = bytes_take(reading->rest, digits.most + reserved);
    size_t run = scan_while(&ahead, ascii_is_digit).size;
    size_t wanted = MIN(MAX(run - MIN(run, reserved), digits.least), MIN(digits.most, 18));
    int64_t value;
    if (scan_digits(&reading->rest, wanted, &value) < wanted) return false;
    if (is_year && part.count >= 4 && !negative && plus != (wanted > part.count)) return false;
    if (is_year && fixed) value += 2000;
    for (size_t count = part.count; part.letter == 'S' && count < 9; count++) {
        value *= 10;
    }
    return reading_set(reading, part.letter, negative ? -value : value);
}

// Only a number that another follows directly is held to its letters' count.
static bool read_lenient_number(Reading *reading, const JavaPattern *pattern, uint32_t at) {
    enum { DIGITS_MAX = 5, CENTURY_TURNS_AT = 50 };
    PatternPart part = pattern->parts[at];
    DigitCount next;
    bool packed = at + 1 < pattern->count && pattern_is_number(pattern->parts[at + 1], &next);
    int64_t value;
    if (scan_digits(&reading->rest, packed ? MIN(part.count, DIGITS_MAX) : DIGITS_MAX, &value) ==
        0) {
        return false;
    }
    if (part.letter == 'y' && value < 100) value += value < CENTURY_TURNS_AT ? 2000 : 1900;
    return reading_set(reading, part.letter, part.letter == 'S' ? value * 1000000 : value);
}

static bool read_name(Reading *reading, PatternPart part) {
    for (int64_t value = 0; value <= 12; value++) {
        Bytes name = pattern_name(part, value);
        if (name.size > 0 && scan_word(&reading->rest, name)) {
            return reading_set(reading, part.letter, value);
        }
    }
    return false;
}

static bool read_sixtieths(Bytes *text, bool after_colon, int64_t *value) {
    Bytes rest = *text;
    int64_t read;
    if ((after_colon && !scan_byte(&rest, ':')) || scan_digits(&rest, 2, &read) != 2) return false;
    *text = rest;
    *value = read;
    return true;
}

static bool read_offset(Bytes *text, PatternPart part, Zone *zone) {
    bool local = part.letter == 'O', colons = local || part.count == 3 || part.count == 5;
    *zone = (Zone){0};
    if (local && !scan_word(text, BYTES("GMT"))) return false;
    bool negative = scan_byte(text, '-');
    if (!negative && !scan_byte(text, '+')) {
        return local || (part.letter == 'X' && scan_word(text, BYTES("Z")));
    }
    int64_t hour, minute = 0, second = 0;
    if (scan_digits(text, 2, &hour) < (local && part.count == 1 ? 1U : 2U)) return false;
    bool has_minute = read_sixtieths(text, colons, &minute);
    if (has_minute && (local || part.count >= 4)) read_sixtieths(text, colons, &second);
    int64_t size = (hour * 60 + minute) * 60 + second;
    zone->first_offset = (int32_t)(negative ? -size : size);
    return (has_minute || part.count == 1) && minute < 60 && second < 60 && size <= 18 * 3600;
}

static bool is_in_identifier(uint8_t byte) {
    return ascii_is_letter(byte) || ascii_is_digit(byte) || (byte != 0 && strchr("/_+-:", byte));
}

// The longest start of the text that names a zone.
static bool read_zone(Reading *reading, PatternPart part, const ZoneCatalog *zones) {
    enum { IDENTIFIER_BYTES_MAX = 40 };
    Error ignored;
    Bytes ahead = bytes_take(reading->rest, IDENTIFIER_BYTES_MAX);
    Bytes identifier = scan_while(&ahead, is_in_identifier);
    while (identifier.size > 0 && !zone_catalog_find(zones, identifier, &reading->zone, &ignored)) {
        identifier.size--;
    }
    const ZoneName *name;
    for (size_t at = 0; part.letter == 'z' && (name = zone_name_at(at / 2)) != NULL; at++) {
        const char *spelling = part.count == 4
                                   ? (at % 2 ? name->summer_in_full : name->standard_in_full)
                                   : (at % 2 ? name->summer : name->standard);
        if (spelling == NULL || strlen(spelling) < identifier.size ||
            !scan_word(&reading->rest, bytes_of(spelling))) {
            continue;
        }
        if (!zone_catalog_find(zones, bytes_of(name->zone), &reading->zone, &ignored)) {
            reading->zone = (Zone){.first_offset = name->offset_minutes * 60 + (at % 2 ? 3600 : 0)};
        }
        return true;
    }
    reading->rest = bytes_drop(reading->rest, identifier.size);
    return identifier.size > 0;
}

static bool read_part(Reading *reading, const JavaPattern *pattern, uint32_t at,
                      const ZoneCatalog *zones) {
    PatternPart part = pattern->parts[at];
    unsigned subject = pattern_subject(part.letter);
    DigitCount digits;
    if (subject == 0) return scan_word(&reading->rest, part.literal);
    for (size_t padding = 1; padding < part.width; padding++) {
        scan_byte(&reading->rest, ' ');
    }
    Zone earlier = reading->zone;
    bool had_offset = reading->subjects & PATTERN_OF_OFFSET;
    reading->subjects |= subject;
    if (subject == PATTERN_OF_OFFSET) return read_offset(&reading->rest, part, &reading->zone);
    if (subject == PATTERN_OF_ZONE) {
        bool read = read_zone(reading, part, zones);
        if (had_offset) reading->zone = earlier; // An offset is the more exact.
        return read;
    }
    bool is_number = pattern_is_number(part, &digits);
    if (pattern->is_lenient) {
        return is_number ? read_lenient_number(reading, pattern, at)
                         : read_name(reading, (PatternPart){.letter = part.letter, .count = 4}) ||
                               read_name(reading, (PatternPart){.letter = part.letter, .count = 3});
    }
    if (!is_number) return read_name(reading, part);
    return read_number(reading, part, digits, digits_reserved(pattern, at + 1));
}

// Reads the parts from `*at` to the bracket that closes them, passing them all even if one fails.
static bool read_section(Reading *reading, const JavaPattern *pattern, uint32_t *at,
                         const ZoneCatalog *zones) {
    bool sound = true;
    while (*at < pattern->count) {
        uint8_t letter = pattern->parts[(*at)++].letter;
        if (letter == ']') break;
        if (letter == '[') {
            Reading attempt = *reading;
            if (read_section(&attempt, pattern, at, zones)) *reading = attempt;
        } else {
            sound = sound && read_part(reading, pattern, *at - 1, zones);
        }
    }
    return sound;
}

static bool reading_is_in_range(const Reading *reading) {
    enum { YEAR_MAX = 200000 };
    static const struct {
        uint8_t letter;
        int64_t least, most;
    } ranges[] = {
        {'u', -YEAR_MAX, YEAR_MAX},
        {'y', 1, YEAR_MAX},
        {'Y', 1, YEAR_MAX},
        {'w', 1, 53},
        {'g', 0, YEAR_MAX * 365},
        {'D', 1, 366},
        {'M', 1, 12},
        {'d', 1, 31},
        {'E', 1, 7},
        {'Q', 1, 4},
        {'H', 0, 24},
        {'k', 0, 24},
        {'h', 0, 12},
        {'K', 0, 11},
        {'m', 0, 59},
        {'s', 0, 59},
        {'n', 0, 999999999},
        {'A', 0, DAY_US / 1000 - 1},
        {'N', 0, DAY_US * 1000 - 1},
    };
    for (size_t row = 0; row < COUNT_OF(ranges); row++) {
        int64_t value = reading_get(reading, ranges[row].letter, ranges[row].least);
        if (value < ranges[row].least || value > ranges[row].most) return false;
    }
    return true;
}

// A day from 29 to 31 that the month lacks is its last, as in Java.
static bool resolve_date(const Reading *reading, int64_t *date) {
    int64_t year = reading_get(reading, 'y', reading_get(reading, 'Y', 1970));
    year = reading_get(reading, 'u', reading_get(reading, 'G', 1) ? year : 1 - year);
    int32_t month = (int32_t)reading_get(reading, 'M', 3 * reading_get(reading, 'Q', 1) - 2);
    int64_t day = MIN(reading_get(reading, 'd', 1), calendar_month_days(year, month));
    *date = date_from_civil((CivilDate){(int32_t)year, month, (int32_t)day});
    if (reading_has(reading, 'g')) {
        *date = reading_get(reading, 'g', 0) - MODIFIED_JULIAN_1970;
    } else if (reading_has(reading, 'D')) {
        *date =
            date_from_civil((CivilDate){(int32_t)year, 1, 1}) + reading_get(reading, 'D', 1) - 1;
        if (date_to_civil(*date).year != year) return false;
    } else if (reading_has(reading, 'w') && !reading_has(reading, 'd')) {
        *date = pattern_week_year_start(year) + 7 * (reading_get(reading, 'w', 1) - 1) +
                reading_get(reading, 'E', 1) - 1;
    }
    bool is_whole =
        reading_has(reading, 'd') && (reading_has(reading, 'y') || reading_has(reading, 'u'));
    int64_t weekday = date_weekday(*date) + 1;
    return !is_whole || reading_get(reading, 'E', weekday) == weekday;
}

// 24:00 is the next day's start.
static bool resolve_time(const Reading *reading, int64_t *time) {
    int64_t half = reading_get(reading, 'a', 0);
    int64_t hour = reading_get(reading, 'K', reading_get(reading, 'h', 0) % 12) + 12 * half;
    hour = reading_get(reading, 'H', reading_get(reading, 'k', hour) % 24);
    *time = hour * HOUR_US + reading_get(reading, 'm', 0) * MINUTE_US +
            reading_get(reading, 's', 0) * SECOND_US +
            reading_get(reading, 'S', reading_get(reading, 'n', 0)) / 1000;
    if (reading_has(reading, 'A')) *time = reading_get(reading, 'A', 0) * MILLISECOND_US;
    if (reading_has(reading, 'N')) *time = reading_get(reading, 'N', 0) / 1000;
    *time -= *time % MILLISECOND_US;
    return *time <= DAY_US && (!reading_has(reading, 'a') || half == hour / 12);
}

// Leaves the first of the month in the fields, and returns the days that follow it.
static int64_t reading_roll_over(Reading *reading) {
    int64_t days = reading_get(reading, 'd', 1) - 1, month = reading_get(reading, 'M', 1) - 1;
    reading->values[field_index('y')] += floor_divide(month, 12);
    reading->values[field_index('M')] = floor_modulo(month, 12) + 1;
    reading->given &= ~(UINT32_C(1) << field_index('d'));
    return days;
}

bool java_pattern_parse(const JavaPattern *pattern, Bytes text, const ZoneCatalog *zones,
                        ParsedTime *parsed) {
    if (pattern_parse_plain(pattern, text, parsed)) return true;
    Reading reading = {.rest = text};
    if (!read_section(&reading, pattern, &(uint32_t){0}, zones)) return false;
    int64_t days = pattern->is_lenient ? reading_roll_over(&reading) : 0;
    if ((reading.rest.size > 0 && !pattern->is_lenient) || !reading_is_in_range(&reading) ||
        !resolve_date(&reading, &parsed->date) || !resolve_time(&reading, &parsed->time)) {
        return false;
    }
    parsed->date += days + parsed->time / DAY_US;
    parsed->time %= DAY_US;
    parsed->subjects = reading.subjects;
    parsed->zone = reading.zone;
    return true;
}
