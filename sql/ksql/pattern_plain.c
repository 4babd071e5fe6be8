// Most patterns, such as yyyy-MM-dd HH:mm:ss.SSS, put each field at a fixed place, and can be read
// with no look at their parts. Whatever is not ordinary here is left to pattern_parse.c.
#include "sql/ksql/pattern.h"

enum { YEAR, MONTH, DAY, HOUR, MINUTE, SECOND, FRACTION };

static bool layout_add_literal(PlainLayout *layout, Bytes literal) {
    for (size_t at = 0; at < literal.size; at++) {
        if (ascii_is_digit(literal.data[at]) || layout->size == PLAIN_BYTES_MAX) return false;
        layout->literals[layout->literal_count] = literal.data[at];
        layout->literal_places[layout->literal_count++] = layout->size++;
    }
    return true;
}

static bool layout_add_field(PlainLayout *layout, PatternPart part) {
    static const char letters[PLAIN_FIELD_COUNT] = {'y', 'M', 'd', 'H', 'm', 's', 'S'};
    const char *found = memchr(letters, part.letter, sizeof letters);
    if (found == NULL) return false;
    ptrdiff_t field = found - letters;
    bool is_usual = field == FRACTION ? part.count <= 9 : part.count == (field == YEAR ? 4 : 2);
    if (!is_usual || layout->fields[field].count > 0 ||
        part.count > PLAIN_BYTES_MAX - layout->size) {
        return false;
    }
    layout->fields[field] = (Span){layout->size, part.count};
    layout->size += part.count;
    return true;
}

void pattern_lay_out(JavaPattern *pattern) {
    PlainLayout layout = {0};
    pattern->plain.size = 0;
    for (uint32_t at = 0; at < pattern->count; at++) {
        PatternPart part = pattern->parts[at];
        bool is_plain = part.letter == 0 ? layout_add_literal(&layout, part.literal)
                                         : layout_add_field(&layout, part);
        if (!is_plain || part.width > 0) return;
    }
    pattern->plain = layout;
}

bool pattern_parse_plain(const JavaPattern *pattern, Bytes text, ParsedTime *parsed) {
    const PlainLayout *layout = &pattern->plain;
    if (layout->size == 0 || text.size != layout->size || pattern->is_lenient) return false;
    bool fits = true;
    for (uint32_t at = 0; at < layout->literal_count; at++) {
        fits &= text.data[layout->literal_places[at]] == layout->literals[at];
    }
    uint32_t values[PLAIN_FIELD_COUNT] = {[YEAR] = 1970, [MONTH] = 1, [DAY] = 1};
    for (size_t field = 0; field < PLAIN_FIELD_COUNT; field++) {
        Span span = layout->fields[field];
        uint32_t value = 0;
        for (uint32_t at = span.start; at < span.start + span.count; at++) {
            fits &= ascii_is_digit(text.data[at]);
            value = 10 * value + (uint32_t)(text.data[at] - '0');
        }
        if (span.count > 0) values[field] = value;
    }
    CivilDate date = {(int32_t)values[YEAR], (int32_t)values[MONTH], (int32_t)values[DAY]};
    if (!fits || date.year < 1 || date.month < 1 || date.month > 12 || date.day < 1 ||
        date.day > calendar_month_days(date.year, date.month) || values[HOUR] > 23 ||
        values[MINUTE] > 59 || values[SECOND] > 59) {
        return false;
    }
    uint32_t milliseconds = values[FRACTION];
    for (uint32_t count = layout->fields[FRACTION].count; count < 3; count++) {
        milliseconds *= 10;
    }
    for (uint32_t count = layout->fields[FRACTION].count; count > 3; count--) {
        milliseconds /= 10;
    }
    *parsed = (ParsedTime){.date = date_from_civil(date),
                           .time = values[HOUR] * HOUR_US + values[MINUTE] * MINUTE_US +
                                   values[SECOND] * SECOND_US + milliseconds * MILLISECOND_US,
                           .subjects = pattern->subjects};
    return true;
}
