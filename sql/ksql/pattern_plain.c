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

// A field of two digits, or `otherwise` if the pattern lacks it. More than 99 if it is no number.
static ALWAYS_INLINE uint32_t plain_pair(Bytes text, Span span, uint32_t otherwise) {
    if (span.count == 0) return otherwise;
    uint32_t tens = (uint8_t)(text.data[span.start] - '0');
    uint32_t units = (uint8_t)(text.data[span.start + 1] - '0');
    return units > 9 ? 100 : 10 * tens + units;
}

static bool plain_milliseconds(Bytes text, Span span, uint32_t *milliseconds) {
    static const uint8_t worth[9] = {100, 10, 1};
    *milliseconds = 0;
    for (uint32_t at = 0; at < span.count; at++) {
        if (!ascii_is_digit(text.data[span.start + at])) return false;
        *milliseconds += worth[at] * (uint32_t)(text.data[span.start + at] - '0');
    }
    return true;
}

bool pattern_parse_plain(const JavaPattern *pattern, Bytes text, ParsedTime *parsed) {
    const PlainLayout *layout = &pattern->plain;
    if (layout->size == 0 || text.size != layout->size || pattern->is_lenient) return false;
    for (uint32_t at = 0; at < layout->literal_count; at++) {
        if (text.data[layout->literal_places[at]] != layout->literals[at]) return false;
    }
    const Span *fields = layout->fields;
    uint32_t century = plain_pair(text, fields[YEAR], 19);
    uint32_t year = plain_pair(text, (Span){fields[YEAR].start + 2, fields[YEAR].count}, 70);
    CivilDate date = {(int32_t)(100 * century + year), (int32_t)plain_pair(text, fields[MONTH], 1),
                      (int32_t)plain_pair(text, fields[DAY], 1)};
    uint32_t hour = plain_pair(text, fields[HOUR], 0), minute = plain_pair(text, fields[MINUTE], 0);
    uint32_t second = plain_pair(text, fields[SECOND], 0), milliseconds;
    if (century > 99 || year > 99 || date.year < 1 || date.month < 1 || date.month > 12 ||
        date.day < 1 || date.day > calendar_month_days(date.year, date.month) || hour > 23 ||
        minute > 59 || second > 59 || !plain_milliseconds(text, fields[FRACTION], &milliseconds)) {
        return false;
    }
    parsed->date = date_from_civil(date);
    parsed->time =
        hour * HOUR_US + minute * MINUTE_US + second * SECOND_US + milliseconds * MILLISECOND_US;
    parsed->subjects = pattern->subjects;
    parsed->zone = (Zone){0};
    return true;
}

void pattern_make_model(const JavaPattern *pattern, Bytes text, int64_t timestamp,
                        TimeModel *model) {
    Span seconds = pattern->plain.fields[SECOND], fraction = pattern->plain.fields[FRACTION];
    // A model would keep the digits past the milliseconds, which a pattern drops.
    if (!pattern_parse_plain(pattern, text, &(ParsedTime){0}) || fraction.count > 3) return;
    time_model_learn(model, text, timestamp, (Bytes){text.data + seconds.start, seconds.count},
                     (Bytes){text.data + fraction.start, fraction.count});
}
