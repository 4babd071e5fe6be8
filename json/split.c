#include "json/split.h"

#include "base/match.h"
#include "json/split_lines.h"

// Each phase is a function that returns false when it needs more input.

enum {
    SPLIT_PEEK_BYTES_MAX = 4096,
    SPLIT_RECORD_SEPARATOR = 0x1e, // RFC 7464 puts it before each record.
};

static bool split_is_blank(uint8_t byte) {
    return byte == ' ' || byte == '\t' || byte == '\r';
}

static bool split_is_closer(uint8_t byte) {
    return byte == '}' || byte == ']';
}

// Where the blanks at `from` end. It gives up on a long run, since the next step looks again.
static size_t split_peek(Bytes input, size_t from, bool across_lines) {
    size_t end = MIN(input.size, from + SPLIT_PEEK_BYTES_MAX);
    while (from < end &&
           (split_is_blank(input.data[from]) || (across_lines && input.data[from] == '\n'))) {
        from++;
    }
    return from;
}

static bool split_pass(JsonSplitter *splitter, Split *split, size_t size) {
    split->input = bytes_drop(split->input, size);
    splitter->reach -= MIN(size, splitter->reach);
    if (splitter->reach == 0) splitter->suspect = false;
    return true;
}

static bool split_finish_record(JsonSplitter *splitter, Split *split) {
    const JsonSplitValue *value = &splitter->value;
    size_t size = value->size;
    while (size > 1 && split_is_blank(split->input.data[size - 1])) {
        size--;
    }
    splitter->last_was_broken = value->phase == JSON_SPLIT_BROKEN;
    if (!splitter->last_was_broken && !splitter->in_array) {
        splitter->seen_bare_object |= split->input.data[0] == '{';
        bool plain = splitter->seen_bare_object && !splitter->line_has_text && !value->many_lines;
        splitter->plain_run = plain ? MIN(splitter->plain_run + 1, JSON_PLAIN_RUN) : 0;
    }
    Bytes record = bytes_take(split->input, size);
    split_add(split, record);
    if (value->many_lines) split->lines += count_line_feeds(record);
    split_pass(splitter, split, size);
    splitter->line_has_text = true;
    splitter->value = (JsonSplitValue){0};
    return true;
}

// Gives up on the record at the front, because of the byte at `fault`.
static bool split_break(JsonSplitter *splitter, size_t fault) {
    if (splitter->value.many_lines) {
        splitter->suspect = splitter->reach > 0;
        splitter->reach = MAX(splitter->reach, fault);
    }
    splitter->value = (JsonSplitValue){.phase = JSON_SPLIT_BROKEN};
    return true;
}

// A broken record is its first line, the lines indented under that, and the bracket below them.
static bool split_broken(JsonSplitter *splitter, Split *split) {
    JsonSplitValue *value = &splitter->value;
    Bytes input = split->input;
    for (;;) {
        size_t feed = value->scanned = match_find(input, value->scanned, '\n', '\n');
        if (feed == input.size && split->ending != SPLIT_END) return false;
        if (value->last != '\n') value->size = feed;
        size_t next = feed == input.size ? feed : split_peek(input, feed + 1, false);
        if (next == input.size) {
            bool paused = split->ending == SPLIT_PAUSE && !value->many_lines;
            return (paused || split->ending == SPLIT_END) && split_finish_record(splitter, split);
        }
        uint8_t first = input.data[next];
        size_t indent = next - feed - 1;
        if (indent == splitter->indent && value->many_lines && split_is_closer(first)) {
            value->size = next + 1;
            return split_finish_record(splitter, split);
        }
        if (first != '\n') {
            bool under = indent > splitter->indent && (first != '{' || value->many_lines);
            if (!under) return split_finish_record(splitter, split);
            value->many_lines = true;
        }
        value->last = first;
        value->scanned = next;
    }
}

static bool split_after(JsonSplitter *splitter, Split *split) {
    JsonSplitValue *value = &splitter->value;
    for (; value->scanned < split->input.size; value->scanned++) {
        uint8_t byte = split->input.data[value->scanned];
        if (split_is_blank(byte)) continue;
        bool ends = byte == '\n' || byte == '{' || byte == SPLIT_RECORD_SEPARATOR || byte == 0xef ||
                    (splitter->in_array && (byte == ',' || byte == ']'));
        if (ends) return split_finish_record(splitter, split);
        if (byte != ',' || value->comma_follows) return split_break(splitter, value->scanned);
        value->comma_follows = true;
    }
    return split->ending != SPLIT_MORE && split_finish_record(splitter, split);
}

// Whether one line of a value can end with `last` and the next begin with `first`.
static bool split_lines_join(uint8_t last, uint8_t first, bool in_object) {
    if (ascii_is_space(first) || split_is_closer(first)) return true;
    if (last == '{' || (last == ',' && in_object)) return first != '{' && first != '[';
    return last == '[' || last == ',' || last == ':' || first == ',' || first == ':';
}

typedef enum { SPLIT_LINE_JOINS, SPLIT_LINE_BREAKS, SPLIT_LINE_WAITS } SplitLine;

// Judges a line feed that lies outside any string.
static SplitLine split_cross_line(JsonSplitter *splitter, Bytes input, size_t feed) {
    JsonSplitValue *value = &splitter->value;
    if (splitter->suspect && feed < splitter->reach) return SPLIT_LINE_BREAKS;
    size_t next = split_peek(input, feed + 1, false), end = feed;
    if (next == input.size) return SPLIT_LINE_WAITS;
    while (split_is_blank(input.data[end - 1])) { // A record begins with something else.
        end--;
    }
    if (input.data[end - 1] != '\n') value->last = input.data[end - 1];
    if (!split_lines_join(value->last, input.data[next], value->objects & 1)) {
        return SPLIT_LINE_BREAKS;
    }
    value->many_lines = true;
    return SPLIT_LINE_JOINS;
}

// Which of the next `count` bytes lie in a string. Moves the value's string state past them.
static uint64_t split_strings(JsonSplitValue *value, const uint8_t *block, size_t count) {
    uint64_t last_bit = UINT64_C(1) << (count - 1), escaped = value->escaped;
    uint64_t slashes = match_byte(block, '\\') & match_below(count) & ~escaped;
    value->escaped = false;
    while (slashes != 0) {
        uint64_t slash = slashes & (0 - slashes);
        value->escaped = slash == last_bit;
        escaped |= slash << 1;
        slashes &= ~(slash | slash << 1);
    }
    uint64_t inside = match_byte(block, '"') & ~escaped;
#pragma GCC unroll 6
    for (unsigned shift = 1; shift < MATCH_BYTES; shift *= 2) {
        inside ^= inside << shift;
    }
    if (value->in_string) inside = ~inside;
    value->in_string = (inside & last_bit) != 0;
    return inside;
}

static bool split_close_value(JsonSplitValue *value, size_t size) {
    value->phase = JSON_SPLIT_AFTER;
    value->size = value->scanned = size;
    return true;
}

static bool split_inside(JsonSplitter *splitter, Split *split) {
    JsonSplitValue *value = &splitter->value;
    Bytes input = split->input;
    while (value->scanned < input.size) {
        const uint8_t *block = input.data + value->scanned;
        size_t count = MIN(input.size - value->scanned, MATCH_BYTES);
        uint64_t strings = split_strings(value, block, count);
        uint64_t marks = match_byte(block, '{') | match_byte(block, '}') | match_byte(block, '[') |
                         match_byte(block, ']');
        if (input.data[0] != '{' && input.data[0] != '[') marks |= match_byte(block, ',');
        marks = ((marks & ~strings) | match_byte(block, '\n')) & match_below(count);
        for (; marks != 0; marks &= marks - 1) {
            size_t at = value->scanned + match_first(marks);
            uint8_t byte = input.data[at];
            if (byte == '{' || byte == '[') {
                value->depth++;
                value->objects = value->objects << 1 | (byte == '{');
            } else if ((strings >> match_first(marks) & 1) != 0) {
                return split_break(splitter, at);
            } else if (value->depth == 0) { // An array's element with no brackets ends here.
                return at > 0 ? split_close_value(value, at) : split_break(splitter, at);
            } else if (split_is_closer(byte)) {
                value->objects >>= 1;
                if (--value->depth == 0) return split_close_value(value, at + 1);
            } else if (byte == '\n') {
                SplitLine line = split_cross_line(splitter, input, at);
                if (line == SPLIT_LINE_JOINS) continue;
                if (line == SPLIT_LINE_BREAKS || split->ending == SPLIT_END) {
                    return split_break(splitter, at);
                }
                value->scanned = at;
                value->in_string = value->escaped = false;
                return false;
            }
        }
        value->scanned += count;
    }
    return split->ending == SPLIT_END && split_break(splitter, input.size);
}

// At a "[" that may hold records: it does if an object or its own end comes next.
static bool split_open_array(JsonSplitter *splitter, Split *split) {
    size_t next = split_peek(split->input, 1, true);
    if (next == split->input.size && split->ending != SPLIT_END) return false;
    uint8_t first = next == split->input.size ? ' ' : split->input.data[next];
    if (first != '{' && first != ']' && !ascii_is_space(first)) {
        splitter->value.phase = JSON_SPLIT_INSIDE;
        return true;
    }
    splitter->in_array = splitter->line_has_text = true;
    return split_pass(splitter, split, 1);
}

static bool split_between(JsonSplitter *splitter, Split *split) {
    if (json_splitter_is_midway(splitter) && json_split_plain_lines(split, splitter->level) &&
        split->ending == SPLIT_MORE) {
        return false;
    }
    if (split->input.size == 0) return false;
    const Bytes mark = BYTES("\xef\xbb\xbf"); // Joining files leaves these between records.
    uint8_t byte = split->input.data[0];
    if (byte == '\n') {
        split->lines++;
        splitter->line_has_text = false;
        splitter->indent = 0;
    } else if (split_is_blank(byte)) {
        splitter->indent += !splitter->line_has_text;
    } else if (byte == ']' && splitter->in_array) {
        splitter->in_array = false;
    } else if (bytes_start_with(split->input, mark)) {
        return split_pass(splitter, split, mark.size);
    } else if (bytes_start_with(mark, split->input) && split->ending != SPLIT_END) {
        return false;
    } else if (byte == '[' && !splitter->seen_bare_object &&
               (!splitter->in_array || (!splitter->line_has_text && splitter->indent == 0))) {
        return split_open_array(splitter, split);
    } else if (byte != SPLIT_RECORD_SEPARATOR &&
               (byte != ',' || !(splitter->line_has_text || splitter->in_array))) {
        bool is_value = byte == '{' || byte == '[' || splitter->in_array;
        splitter->value.phase = is_value ? JSON_SPLIT_INSIDE : JSON_SPLIT_BROKEN;
        return true;
    }
    return split_pass(splitter, split, 1);
}

JsonSplitter json_splitter_at_start(CpuLevel level) {
    return (JsonSplitter){.level = level};
}

JsonSplitter json_splitter_midway(CpuLevel level) {
    return (JsonSplitter){.level = level, .plain_run = JSON_PLAIN_RUN, .seen_bare_object = true};
}

bool json_splitter_is_midway(const JsonSplitter *splitter) {
    return splitter->plain_run == JSON_PLAIN_RUN && splitter->value.phase == JSON_SPLIT_BETWEEN &&
           !splitter->line_has_text && splitter->indent == 0 && splitter->reach == 0;
}

bool json_split(JsonSplitter *splitter, Split *split) {
    static bool (*const phases[])(JsonSplitter *, Split *) = {
        [JSON_SPLIT_BETWEEN] = split_between,
        [JSON_SPLIT_INSIDE] = split_inside,
        [JSON_SPLIT_AFTER] = split_after,
        [JSON_SPLIT_BROKEN] = split_broken,
    };
    while (phases[splitter->value.phase](splitter, split)) {
    }
    return split->ending != SPLIT_END || !splitter->in_array || splitter->last_was_broken;
}
