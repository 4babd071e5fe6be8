// Measuring a text, and parts of it by position. The parts are borrowed.
#include "sql/function/text_common.h"
#include "sql/unicode/unicode.h"

// What positions count: the variant of these rows.
typedef enum { UNIT_CHARACTER, UNIT_GRAPHEME, UNIT_BYTE, UNIT_BIT } TextUnit;

static inline int64_t slice_count(const Call *call, Bytes text) {
    int64_t count = 0;
    switch (call->function->variant) {
    case UNIT_CHARACTER: return (int64_t)(utf8_is_ascii(text) ? text.size : utf8_count(text));
    case UNIT_BYTE: return (int64_t)text.size;
    case UNIT_BIT: return (int64_t)text.size * 8;
    default:
        for (; text.size > 0; count++) {
            text = bytes_drop(text, unicode_grapheme_size(text));
        }
        return count;
    }
}

// The size of the first `count` units.
static size_t slice_size(const Call *call, Bytes text, int64_t count) {
    if (count <= 0) return 0;
    if (count >= (int64_t)text.size) return text.size;
    if (call->function->variant == UNIT_BYTE) return (size_t)count;
    if (call->function->variant == UNIT_CHARACTER) return utf8_take(text, (size_t)count).size;
    size_t size = 0;
    for (; count > 0 && size < text.size; count--) {
        size += unicode_grapheme_size(bytes_drop(text, size));
    }
    return size;
}

// The result is the units from `start` to before `end`, counted from 0, as far as they exist.
static void slice_keep(Call *call, uint32_t row, int64_t start, int64_t end) {
    Bytes text = text_argument(call, 0, row);
    text = bytes_drop(text, slice_size(call, text, start));
    call->result->texts[row] =
        bytes_take(text, slice_size(call, text, MAX(end, 0) - MAX(start, 0)));
}

// SQL counts positions from 1, or from -1 at the end.
static int64_t slice_position(const Call *call, uint32_t argument, uint32_t row) {
    int64_t position = call->arguments[argument].integers[row];
    return position < 0 ? position + slice_count(call, text_argument(call, 0, row)) : position - 1;
}

static bool slice_length(Call *call, Error *error) {
    (void)error;
    FOR_SELECTED (row, call->selection) {
        call->result->integers[row] = slice_count(call, text_argument(call, 0, row));
    }
    return true;
}

static void slice_substring(Call *call, uint32_t row) {
    int64_t start = slice_position(call, 1, row), end = INT64_MAX;
    if (call->argument_count > 2 &&
        __builtin_add_overflow(start, call->arguments[2].integers[row], &end)) {
        end = start < 0 ? INT64_MIN : INT64_MAX;
    }
    slice_keep(call, row, MIN(start, end), MAX(start, end));
}

static void slice_left(Call *call, uint32_t row) {
    int64_t count = text_count_argument(call, 1, row);
    slice_keep(call, row, 0, count < 0 ? slice_position(call, 1, row) : count);
}

static void slice_right(Call *call, uint32_t row) {
    int64_t count = text_count_argument(call, 1, row);
    int64_t start = count < 0 ? -count : slice_count(call, text_argument(call, 0, row)) - count;
    slice_keep(call, row, start, INT64_MAX);
}

static void slice_subscript(Call *call, uint32_t row) {
    int64_t position = slice_position(call, 1, row);
    slice_keep(call, row, position, position + 1);
}

static void slice_range(Call *call, uint32_t row) {
    slice_keep(call, row, slice_position(call, 1, row), slice_position(call, 2, row) + 1);
}

static void slice_overlay(Call *call, uint32_t row) {
    Bytes text = text_argument(call, 0, row), part = text_argument(call, 1, row);
    int64_t start = text_count_argument(call, 2, row) - 1;
    int64_t length = call->argument_count > 3 ? text_count_argument(call, 3, row) : -1;
    if (length < 0) length = slice_count(call, part);
    buffer_append(&call->text, text_take(text, start));
    buffer_append(&call->text, part);
    buffer_append(&call->text, bytes_drop(text, slice_size(call, text, start + length)));
}

enum { TRIM_START = 1, TRIM_END = 2 };

// Without a list of characters, what Unicode calls a space goes: not tabs or line breaks.
static bool trim_removes(const Call *call, uint32_t row, Bytes character) {
    if (call->argument_count > 1) return bytes_find(text_argument(call, 1, row), character) != NULL;
    if (character.size == 1) return character.data[0] == ' ';
    return unicode_category(utf8_next(&character)) == CATEGORY_ZS;
}

static void slice_trim(Call *call, uint32_t row) {
    Bytes text = text_argument(call, 0, row);
    while ((call->function->variant & TRIM_START) && text.size > 0) {
        Bytes first = bytes_take(text, utf8_size_from_lead(text.data[0]));
        if (!trim_removes(call, row, first)) break;
        text = bytes_drop(text, first.size);
    }
    while ((call->function->variant & TRIM_END) && text.size > 0) {
        size_t last = utf8_step_back(text, text.size);
        if (!trim_removes(call, row, bytes_drop(text, last))) break;
        text.size = last;
    }
    call->result->texts[row] = text;
}

// clang-format off
#define SUBSTRING {TYPE_TEXT, TYPE_BIGINT, TYPE_BIGINT}, TYPE_TEXT, COMPUTES(slice_substring), \
    .optional_count = 1
#define TRIMS(ends) {TYPE_TEXT, TYPE_TEXT}, TYPE_TEXT, COMPUTES(slice_trim), .optional_count = 1, \
    .variant = (ends)

static const Function text_slice_rows[] = {
    {"length,len,char_length,character_length", {TYPE_TEXT}, TYPE_BIGINT, .run = slice_length,
     .manual = {"text", "The number of characters.", "length('né')", "2"}},
    {"strlen,octet_length", {TYPE_TEXT}, TYPE_BIGINT, .run = slice_length, .variant = UNIT_BYTE,
     .manual = {"text or blob", "The number of bytes.", "strlen('né')", "3"}},
    {"octet_length", {TYPE_BLOB}, TYPE_BIGINT, .run = slice_length, .variant = UNIT_BYTE},
    {"bit_length", {TYPE_TEXT}, TYPE_BIGINT, .run = slice_length, .variant = UNIT_BIT,
     .manual = {"text", "The number of bits.", "bit_length('né')", "24"}},
    {"substring,substr", SUBSTRING,
     .manual = {"text, start[, length]",
                "The characters from a position on. The first is 1 and the last -1; a negative "
                "length reaches back.", "substring('stream', 2, 3)", "tre"}},
    {"left", {TYPE_TEXT, TYPE_BIGINT}, TYPE_TEXT, COMPUTES(slice_left),
     .manual = {"text, count", "The first characters; if negative, all but so many.",
                "left('stream', -2)", "stre"}},
    {"right", {TYPE_TEXT, TYPE_BIGINT}, TYPE_TEXT, COMPUTES(slice_right),
     .manual = {"text, count", "The same, from the end.", "right('stream', 2)", "am"}},
    {"array_extract,list_extract,list_element", {TYPE_TEXT, TYPE_BIGINT}, TYPE_TEXT,
     COMPUTES(slice_subscript),
     .manual = {"text, position", "One character, also written `text[position]`.",
                "array_extract('stream', -1)", "m"}},
    {"array_slice,list_slice", {TYPE_TEXT, TYPE_BIGINT, TYPE_BIGINT}, TYPE_TEXT,
     COMPUTES(slice_range),
     .manual = {"text, first, last", "A range of characters, also written `text[first:last]`.",
                "array_slice('stream', 2, -2)", "trea"}},
    {"array_slice,list_slice", {TYPE_BLOB, TYPE_BIGINT, TYPE_BIGINT}, TYPE_BLOB,
     COMPUTES(slice_range), .variant = UNIT_BYTE},
    {"overlay", {TYPE_TEXT, TYPE_TEXT, TYPE_BIGINT, TYPE_BIGINT}, TYPE_TEXT, WRITES(slice_overlay),
     .optional_count = 1,
     .manual = {"text PLACING part FROM start [FOR length]",
                "Puts the part in the place of so many characters; by default, as many as it has.",
                "overlay('stream' PLACING 'ea' FROM 3 FOR 3)", "steam"}},
    {"trim", TRIMS(TRIM_START | TRIM_END),
     .manual = {"text[, characters]", "Without spaces, or these characters, at either end.",
                "trim('--a-b-', '-')", "a-b"}},
    {"ltrim", TRIMS(TRIM_START),
     .manual = {"text[, characters]", "The same, at the start.", "ltrim('0070', '0')", "70"}},
    {"rtrim", TRIMS(TRIM_END),
     .manual = {"text[, characters]", "The same, at the end.", "rtrim('1.500', '0')", "1.5"}},
    {"length_grapheme", {TYPE_TEXT}, TYPE_BIGINT, .run = slice_length, .variant = UNIT_GRAPHEME,
     .manual = {"text", "The number of graphemes: a letter with its accents is one, as is a flag.",
                "length_grapheme('🇫🇷!')", "2"}},
    {"substring_grapheme", SUBSTRING, .variant = UNIT_GRAPHEME,
     .manual = {"text, start[, length]", "As `substring`, counting graphemes.",
                "substring_grapheme('🇫🇷abc', 2, 1)", "a"}},
    {"left_grapheme", {TYPE_TEXT, TYPE_BIGINT}, TYPE_TEXT, COMPUTES(slice_left),
     .variant = UNIT_GRAPHEME,
     .manual = {"text, count", "As `left`, counting graphemes.", "left_grapheme('🇫🇷ab', 2)", "🇫🇷a"}},
    {"right_grapheme", {TYPE_TEXT, TYPE_BIGINT}, TYPE_TEXT, COMPUTES(slice_right),
     .variant = UNIT_GRAPHEME,
     .manual = {"text, count", "As `right`, counting graphemes.", "right_grapheme('a🇫🇷', 1)", "🇫🇷"}},
};
// clang-format on

const FunctionFamily text_slice_functions = {"Text", text_slice_rows, COUNT_OF(text_slice_rows)};
