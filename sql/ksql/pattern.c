// Compiling a pattern, and writing a time by one.
#include "sql/ksql/pattern.h"

#include "base/value/number.h"
#include "base/value/scan.h"

// A bit for each number of times that a letter may be repeated.
#define UP_TO(most) ((UINT32_C(2) << (most)) - 2)

static const struct {
    const char *letters;
    unsigned subject;
    uint32_t counts;
} pattern_letters[] = {
    {"uyYg", PATTERN_OF_DATE, UP_TO(19)}, {"GMLQqEe", PATTERN_OF_DATE, UP_TO(5)},
    {"c", PATTERN_OF_DATE, UP_TO(5) - 4}, {"D", PATTERN_OF_DATE, UP_TO(3)},
    {"dw", PATTERN_OF_DATE, UP_TO(2)},    {"WF", PATTERN_OF_DATE, UP_TO(1)},
    {"a", PATTERN_OF_TIME, UP_TO(1)},     {"hHkKms", PATTERN_OF_TIME, UP_TO(2)},
    {"S", PATTERN_OF_TIME, UP_TO(9)},     {"AnN", PATTERN_OF_TIME, UP_TO(19)},
    {"XxZ", PATTERN_OF_OFFSET, UP_TO(5)}, {"O", PATTERN_OF_OFFSET, 1 << 1 | 1 << 4},
    {"z", PATTERN_OF_ZONE, UP_TO(4)},     {"V", PATTERN_OF_ZONE, 1 << 2},
};

static size_t letter_row(uint8_t letter) {
    size_t row = 0;
    while (row < COUNT_OF(pattern_letters) &&
           (letter == 0 || strchr(pattern_letters[row].letters, letter) == NULL)) {
        row++;
    }
    return row;
}

unsigned pattern_subject(uint8_t letter) {
    size_t row = letter_row(letter);
    return row < COUNT_OF(pattern_letters) ? pattern_letters[row].subject : 0;
}

static bool pattern_add(JavaPattern *pattern, PatternPart part, Error *error) {
    if (pattern->count == JAVA_PATTERN_PARTS_MAX) {
        return error_set(error, ERROR_RANGE, "the pattern has more than %d parts",
                         JAVA_PATTERN_PARTS_MAX);
    }
    pattern->parts[pattern->count++] = part;
    return true;
}

// After the opening quote. Two quotes stand for one, inside or outside others.
static bool compile_quoted(JavaPattern *pattern, Bytes *text, Error *error) {
    PatternPart part = {.literal = BYTES("'")};
    if (!bytes_start_with(*text, BYTES("''")) && scan_byte(text, '\'')) {
        return pattern_add(pattern, part, error);
    }
    for (bool more = true; more;) {
        if (!bytes_cut(text, '\'', &part.literal)) {
            return error_set(error, ERROR_RANGE, "a quote in the pattern is never closed");
        }
        more = scan_byte(text, '\'');
        part.literal.size += more;
        if (!pattern_add(pattern, part, error)) return false;
    }
    return true;
}

static size_t scan_run(Bytes *text, uint8_t byte) {
    size_t count = 0;
    while (scan_byte(text, byte)) {
        count++;
    }
    return count;
}

static bool compile_letters(JavaPattern *pattern, Bytes *text, Error *error) {
    const uint8_t *start = text->data;
    size_t width = scan_run(text, 'p');
    uint8_t letter = text->size > 0 ? text->data[0] : 0;
    size_t count = scan_run(text, letter), row = letter_row(letter);
    if (row == COUNT_OF(pattern_letters) || count > 19 || width > UINT8_MAX ||
        (pattern_letters[row].counts >> count & 1) == 0) {
        Bytes run = bytes_between(start, text->data - (ascii_is_letter(letter) ? 0 : count));
        error_set(error, ERROR_RANGE, "\"%.*s\" means nothing in a pattern", BYTES_SHOWN(run));
        return error_hint(error, "put other letters in quotes, which SQL doubles: 'dd''T''HH'");
    }
    pattern->subjects |= pattern_letters[row].subject;
    if (letter == 'Z') { // Each of its forms is one of another letter's.
        letter = count < 4 ? 'x' : count == 4 ? 'O' : 'X';
        if (count < 4) count = 2;
    }
    return pattern_add(pattern, (PatternPart){letter, (uint8_t)count, (uint8_t)width, {0}}, error);
}

static bool is_plain(uint8_t byte) {
    return !ascii_is_letter(byte) && (byte == 0 || strchr("'[]{}#", byte) == NULL);
}

bool java_pattern_compile(JavaPattern *pattern, Bytes text, Error *error) {
    pattern->count = pattern->subjects = 0;
    pattern->is_lenient = false;
    bool sound = true;
    for (int depth = 0; sound && text.size > 0;) {
        uint8_t byte = text.data[0];
        if (ascii_is_letter(byte)) {
            sound = compile_letters(pattern, &text, error);
        } else if (is_plain(byte)) {
            sound =
                pattern_add(pattern, (PatternPart){.literal = scan_while(&text, is_plain)}, error);
        } else if (scan_byte(&text, '\'')) {
            sound = compile_quoted(pattern, &text, error);
        } else if (scan_byte(&text, '[') || (depth > 0 && scan_byte(&text, ']'))) {
            depth += byte == '[' ? 1 : -1;
            sound = pattern_add(pattern, (PatternPart){.letter = byte}, error);
        } else {
            sound = error_set(error, ERROR_RANGE, "the pattern has a stray %c", byte);
        }
    }
    pattern_lay_out(pattern);
    return sound;
}

bool pattern_is_number(PatternPart part, DigitCount *digits) {
    enum { DIGITS_MAX = 18 };
    bool fixed = part.letter == 'S' || (part.count == 2 && !strchr("DAnNg", part.letter)) ||
                 strchr("ecW", part.letter);
    *digits = (DigitCount){part.count, fixed ? part.count : DIGITS_MAX};
    if (part.letter == 'D' && part.count > 1) digits->most = 3;
    if (part.letter == 0) return false;
    return strchr("uyYgDdwWFhHkKmsSAnN", part.letter) ||
           (part.count <= 2 && strchr("MLQqec", part.letter));
}

Bytes pattern_name(PatternPart part, int64_t value) {
    static const char *const eras[] = {"BC", "AD", "Before Christ", "Anno Domini"};
    static const char *const halves[] = {"AM", "PM"};
    static const char *const quarters[] = {
        "Q1", "Q2", "Q3", "Q4", "1st quarter", "2nd quarter", "3rd quarter", "4th quarter"};
    bool in_full = part.count == 4, narrow = part.count == 5;
    const char *name = "";
    switch (part.letter) {
    case 'a': return value == 0 || value == 1 ? bytes_of(halves[value]) : BYTES("");
    case 'G':
        if (value == 0 || value == 1) name = eras[value + 2 * in_full];
        break;
    case 'Q':
    case 'q':
        if (value >= 1 && value <= 4) name = quarters[value - 1 + 4 * in_full] + narrow;
        break;
    case 'M':
    case 'L':
        if (value >= 1 && value <= 12) name = calendar_month_names[value - 1];
        break;
    default:
        if (value >= 1 && value <= 7) name = calendar_weekday_names[value - 1];
        break;
    }
    return bytes_take(bytes_of(name), in_full ? SIZE_MAX : narrow ? 1 : 3);
}

int64_t pattern_week_year_start(int64_t year) {
    int64_t first = date_from_civil((CivilDate){(int32_t)year, 1, 1});
    return first - date_weekday(first);
}

static int64_t date_field(uint8_t letter, int64_t date) {
    CivilDate civil = date_to_civil(date);
    int64_t week_year = civil.year + (date >= pattern_week_year_start(civil.year + 1));
    switch (letter) {
    case 'G': return civil.year > 0;
    case 'u': return civil.year;
    case 'y': return civil.year > 0 ? civil.year : 1 - civil.year;
    case 'Y': return week_year;
    case 'w': return (date - pattern_week_year_start(week_year)) / 7 + 1;
    case 'W': return (civil.day - 1 + date_weekday(date - civil.day + 1)) / 7 + 1;
    case 'F': return (civil.day - 1) / 7 + 1;
    case 'g': return date + MODIFIED_JULIAN_1970;
    case 'D': return date_day_of_year(date);
    case 'd': return civil.day;
    case 'Q':
    case 'q': return (civil.month + 2) / 3;
    case 'M':
    case 'L': return civil.month;
    default: return date_weekday(date) + 1;
    }
}

static int64_t time_field(PatternPart part, int64_t time) {
    CivilTime civil = time_to_civil(time);
    int64_t fraction = civil.microsecond * INT64_C(1000);
    switch (part.letter) {
    case 'a': return civil.hour >= 12;
    case 'H': return civil.hour;
    case 'k': return civil.hour == 0 ? 24 : civil.hour;
    case 'K': return civil.hour % 12;
    case 'h': return (civil.hour + 11) % 12 + 1;
    case 'm': return civil.minute;
    case 's': return civil.second;
    case 'A': return time / MILLISECOND_US;
    case 'N': return time * 1000;
    case 'n': return fraction;
    default:
        for (size_t count = 9; count > part.count; count--) {
            fraction /= 10;
        }
        return fraction;
    }
}

static void format_number(Buffer *buffer, PatternPart part, int64_t value) {
    bool is_year = strchr("uyY", part.letter) != NULL;
    if (is_year && part.count == 2) value = (value < 0 ? -value : value) % 100;
    uint8_t digits[NUMBER_TEXT_SIZE];
    size_t size = number_format_int64(digits, value < 0 ? -value : value);
    if (value < 0) buffer_append_byte(buffer, '-');
    if (value > 0 && is_year && part.count >= 4 && size > part.count) {
        buffer_append_byte(buffer, '+');
    }
    buffer_append_repeated(buffer, '0', part.count - MIN(size, part.count));
    buffer_append(buffer, (Bytes){digits, size});
}

static void format_offset(Buffer *buffer, PatternPart part, int32_t offset) {
    bool local = part.letter == 'O', colons = local || part.count == 3 || part.count == 5;
    int32_t size = offset < 0 ? -offset : offset, minute = size / 60 % 60;
    int32_t second = local || part.count >= 4 ? size % 60 : 0;
    if (local) buffer_append_text(buffer, "GMT");
    if (offset == 0 && part.letter != 'x') {
        if (!local) buffer_append_byte(buffer, 'Z');
        return;
    }
    buffer_printf(buffer, "%c%0*" PRId32, offset < 0 ? '-' : '+', local && part.count == 1 ? 1 : 2,
                  size / 3600);
    if (part.count > 1 || minute + second > 0) {
        buffer_printf(buffer, "%s%02" PRId32, colons ? ":" : "", minute);
    }
    if (second > 0) buffer_printf(buffer, "%s%02" PRId32, colons ? ":" : "", second);
}

static void format_zone(Buffer *buffer, PatternPart part, const ShownTime *time) {
    Bytes identifier = time->zone_identifier;
    int32_t offset = zone_offset_at(time->zone, time->instant);
    const char *name = part.letter == 'z'
                           ? zone_name_for(identifier, time->zone, time->instant, part.count == 4)
                           : NULL;
    if (name != NULL) {
        buffer_append_text(buffer, name);
    } else if (identifier.size < 2 || !ascii_is_letter(identifier.data[0])) {
        format_offset(buffer, (PatternPart){.letter = 'X', .count = 5}, offset);
    } else if (part.letter == 'V') {
        buffer_append(buffer, identifier);
    } else {
        format_offset(buffer, (PatternPart){.letter = 'O', .count = 4}, offset);
    }
}

static void format_part(Buffer *buffer, PatternPart part, unsigned subject, const ShownTime *time) {
    DigitCount digits;
    if (subject == PATTERN_OF_ZONE) {
        format_zone(buffer, part, time);
    } else if (subject == PATTERN_OF_OFFSET) {
        format_offset(buffer, part, zone_offset_at(time->zone, time->instant));
    } else {
        int64_t value = subject == PATTERN_OF_DATE ? date_field(part.letter, time->date)
                                                   : time_field(part, time->time);
        if (pattern_is_number(part, &digits)) {
            format_number(buffer, part, value);
        } else {
            buffer_append(buffer, pattern_name(part, value));
        }
    }
}

static bool format_pad(Buffer *buffer, size_t start, size_t width) {
    size_t size = buffer->size - start;
    if (width == 0 || size > width) return width == 0;
    buffer_append_repeated(buffer, ' ', width - size);
    if (buffer->failed) return true;
    memmove(buffer->data + start + width - size, buffer->data + start, size);
    memset(buffer->data + start, ' ', width - size);
    return true;
}

// Writes the parts from `*at` to the bracket that closes them. False if one cannot be written.
static bool format_section(Buffer *buffer, const JavaPattern *pattern, uint32_t *at,
                           const ShownTime *time) {
    bool sound = true;
    while (*at < pattern->count) {
        PatternPart part = pattern->parts[(*at)++];
        unsigned subject = pattern_subject(part.letter);
        size_t start = buffer->size;
        if (part.letter == ']') break;
        if (part.letter == '[') {
            if (!format_section(buffer, pattern, at, time)) buffer->size = start;
        } else if (subject == 0) {
            buffer_append(buffer, part.literal);
        } else if (subject & time->subjects) {
            format_part(buffer, part, subject, time);
            sound &= format_pad(buffer, start, part.width);
        } else {
            sound = false;
        }
    }
    return sound;
}

bool java_pattern_format(Buffer *buffer, const JavaPattern *pattern, const ShownTime *time) {
    return format_section(buffer, pattern, &(uint32_t){0}, time);
}
