// Functions of STRING and BYTES. As in Java, a string's lengths and positions count UTF-16 code
// units, of which a character past U+FFFF has two. No result holds half of such a character.
#include "base/digest/digest.h"
#include "base/hex.h"
#include "sql/ksql/common.h"
#include "sql/ksql/text_forms.h"
#include "sql/unicode/unicode.h"

enum { SHARP_S = 0xdf };

static bool call_is_of_text(const Call *call) {
    return call->arguments[0].type->kind == TYPE_TEXT;
}

static int64_t units_count(const Call *call, Bytes text) {
    if (!call_is_of_text(call) || utf8_is_ascii(text)) return (int64_t)text.size;
    int64_t count = 0;
    for (size_t at = 0; at < text.size; at++) {
        count += !utf8_is_continuation(text.data[at]) + (text.data[at] >= 0xf0);
    }
    return count;
}

// The start of the text, as far as it has no more than `count` units.
static Bytes units_take(const Call *call, Bytes text, int64_t count) {
    Bytes head = bytes_take(text, (size_t)MAX(0, MIN(count, (int64_t)text.size)));
    if (!call_is_of_text(call) || utf8_is_ascii(head)) return head;
    for (head.size = 0; head.size < text.size;) {
        size_t size = utf8_size_from_lead(text.data[head.size]);
        count -= 1 + (size == UTF8_SIZE_MAX);
        if (count < 0) break;
        head.size += size;
    }
    return head;
}

static void length_row(Call *call, uint32_t row) {
    call->result->integers[row] = units_count(call, text_argument(call, 0, row));
}

enum { LETTERS_LOWER, LETTERS_UPPER, LETTERS_INITIAL };

static void letters_row(Call *call, uint32_t row) {
    int variant = call->function->variant;
    bool starts_word = true;
    for (Bytes rest = text_argument(call, 0, row); rest.size > 0;) {
        bool upper = variant == LETTERS_UPPER || (variant == LETTERS_INITIAL && starts_word);
        uint8_t byte = rest.data[0];
        starts_word = ascii_is_space(byte);
        if (byte < 0x80) {
            bool raised = upper && ascii_is_letter(byte);
            buffer_append_byte(&call->text, raised ? byte & 0xdf : ascii_lower(byte));
            rest = bytes_drop(rest, 1);
            continue;
        }
        uint32_t letter = utf8_next(&rest);
        if (upper && letter == SHARP_S) {
            buffer_append_text(&call->text, "SS");
        } else {
            utf8_append(&call->text, upper ? unicode_upper(letter) : unicode_lower(letter));
        }
    }
}

static void trim_row(Call *call, uint32_t row) {
    call->result->texts[row] = java_trim(text_argument(call, 0, row));
}

static void md5_row(Call *call, uint32_t row) {
    uint8_t room[DIGEST_SIZE_MAX];
    hex_append(&call->text, digest_of(DIGEST_MD5, text_argument(call, 0, row), room), HEX_LOWER);
}

// As `bytes_cut`, for a separator that is not empty.
static bool text_cut(Bytes *rest, Bytes separator, Bytes *head) {
    const uint8_t *found = bytes_find(*rest, separator);
    *head = found == NULL ? *rest : bytes_between(rest->data, found);
    *rest = bytes_drop(*rest, head->size + separator.size);
    return found != NULL;
}

static void replace_row(Call *call, uint32_t row) {
    Bytes rest = text_argument(call, 0, row), old = text_argument(call, 1, row), head;
    for (bool more = true; more && !text_is_too_long(&call->text);) {
        if (old.size > 0) more = text_cut(&rest, old, &head);
        if (old.size > 0) buffer_append(&call->text, head);
        if (more) buffer_append(&call->text, text_argument(call, 2, row));
        if (old.size > 0) continue;
        head = utf8_take(rest, 1); // The empty string is found around every character.
        buffer_append(&call->text, head);
        rest = bytes_drop(rest, head.size);
        more = head.size > 0;
    }
}

static const uint8_t *find_forward(Bytes text, Bytes part, int64_t occurrence) {
    for (;; occurrence--) {
        const uint8_t *found = bytes_find(text, part);
        if (found == NULL || occurrence == 1) return found;
        if (found == text.data + text.size) return NULL;
        text = bytes_between(found + utf8_size_from_lead(*found), text.data + text.size);
    }
}

// The occurrences are counted first, so that the search stays a forward one.
static const uint8_t *find_backward(Bytes text, Bytes part, int64_t occurrence) {
    int64_t count = 0;
    const uint8_t *end = text.data + text.size;
    for (const uint8_t *at = bytes_find(text, part); at != NULL; count++) {
        at = at == end ? NULL : bytes_find(bytes_between(at + utf8_size_from_lead(*at), end), part);
    }
    return occurrence > count ? NULL : find_forward(text, part, count - occurrence + 1);
}

static void instr_row(Call *call, uint32_t row) {
    const Vector *given = call->arguments;
    int64_t numbers[] = {1, 1};
    for (uint32_t at = 2; at < call->argument_count; at++) {
        if (given[at].nulls[row]) call_fail(call, row, ERROR_RANGE, "a number is NULL");
        numbers[at - 2] = given[at].nulls[row] ? 0 : given[at].integers[row];
    }
    call->result->integers[row] = 0;
    if (given[0].nulls[row] || given[1].nulls[row]) return;
    Bytes text = given[0].texts[row], part = given[1].texts[row];
    int64_t position = numbers[0], length = units_count(call, text);
    if (position == 0 || position > length || position < -length || numbers[1] < 1) return;
    Bytes head = units_take(call, text, position > 0 ? position - 1 : length + position + 1);
    const uint8_t *found = position > 0
                               ? find_forward(bytes_drop(text, head.size), part, numbers[1])
                               : find_backward(head, part, numbers[1]);
    if (found == NULL) return;
    call->result->integers[row] = units_count(call, bytes_between(text.data, found)) + 1;
}

static void character_row(Call *call, uint32_t row) {
    int64_t code = call->arguments[0].integers[row];
    if (code < 0 || !utf8_is_encodable((uint32_t)code)) vector_set_null(call->result, row);
    utf8_append(&call->text, (uint32_t)code);
}

static bool scan_code_unit(Bytes *text, uint32_t *unit) {
    uint8_t bytes[2];
    if (text->size < 6 || !bytes_start_with(*text, BYTES("\\u")) ||
        !hex_decode(bytes, bytes_take(bytes_drop(*text, 2), 4))) {
        return false;
    }
    *unit = load_be16(bytes);
    *text = bytes_drop(*text, 6);
    return true;
}

static void escaped_character_row(Call *call, uint32_t row) {
    Bytes rest = text_argument(call, 0, row);
    uint32_t code, low;
    while (scan_code_unit(&rest, &code)) {
        if (code >> 10 == 0xd800 >> 10 && scan_code_unit(&rest, &low)) {
            code =
                low >> 10 == 0xdc00 >> 10 ? 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff)) : code;
        }
        utf8_append(&call->text, code);
    }
    if (call->text.size == 0) vector_set_null(call->result, row);
    buffer_append(&call->text, rest);
}

static void elt_row(Call *call, uint32_t row) {
    const Vector *given = call->arguments;
    int64_t position = given->nulls[row] ? 0 : given->integers[row];
    if (position < 1 || position >= call->argument_count || given[position].nulls[row]) {
        vector_set_null(call->result, row);
    } else {
        call->result->texts[row] = given[position].texts[row];
    }
}

static void field_row(Call *call, uint32_t row) {
    const Vector *given = call->arguments;
    call->result->integers[row] = 0;
    for (uint32_t at = call->argument_count - 1; at > 0 && !given->nulls[row]; at--) {
        if (vector_compare(given, row, &given[at], row) == 0) call->result->integers[row] = at;
    }
}

// The variant is whether the first argument is a separator.
static void concat_row(Call *call, uint32_t row) {
    const Vector *given = call->arguments;
    bool separated = call->function->variant, started = false;
    if (separated && given->nulls[row]) {
        vector_set_null(call->result, row);
        return;
    }
    for (uint32_t at = separated; at < call->argument_count && !text_is_too_long(&call->text);
         at++) {
        if (given[at].nulls[row]) continue;
        if (separated && started) buffer_append(&call->text, given->texts[row]);
        buffer_append(&call->text, given[at].texts[row]);
        started = true;
    }
}

static void substring_row(Call *call, uint32_t row) {
    Bytes text = text_argument(call, 0, row);
    int64_t position = call->arguments[1].integers[row];
    int64_t skipped = position < 0 ? units_count(call, text) + position : position - 1;
    text = bytes_drop(text, units_take(call, text, skipped).size);
    if (call->argument_count > 2) text = units_take(call, text, call->arguments[2].integers[row]);
    call->result->texts[row] = text;
}

// The variant is whether the padding follows the text.
static void pad_row(Call *call, uint32_t row) {
    int64_t length = call->arguments[1].integers[row];
    Bytes text = units_take(call, text_argument(call, 0, row), length);
    Bytes padding = text_argument(call, 2, row);
    if (length < 0 || padding.size == 0) {
        vector_set_null(call->result, row);
        return;
    }
    if (!call_text_fits(call, row, (uint64_t)length)) return;
    if (call->function->variant) buffer_append(&call->text, text);
    int64_t step = units_count(call, padding);
    for (int64_t rest = length - units_count(call, text); rest > 0; rest -= step) {
        buffer_append(&call->text, units_take(call, padding, rest));
    }
    if (!call->function->variant) buffer_append(&call->text, text);
}

static bool split_row(Call *call, uint32_t row, Error *error) {
    Bytes rest = text_argument(call, 0, row), separator = text_argument(call, 1, row), part;
    for (bool more = true; more;) {
        if (separator.size > 0) {
            more = text_cut(&rest, separator, &part);
        } else {
            part = call_is_of_text(call) ? utf8_take(rest, 1) : bytes_take(rest, 1);
            rest = bytes_drop(rest, part.size);
            more = rest.size > 0;
        }
        if (!text_list_append(call, row, part, error)) return false;
    }
    return true;
}

static bool split_to_map_rows(Call *call, Error *error) {
    FOR_SELECTED (row, call->selection) {
        Bytes rest = text_argument(call, 0, row), entry, key, value;
        Bytes outer = text_argument(call, 1, row), inner = text_argument(call, 2, row);
        bool more = outer.size > 0 && inner.size > 0 && !bytes_equal(outer, inner);
        if (!more) vector_set_null(call->result, row);
        while (more) {
            more = text_cut(&rest, outer, &entry);
            if (!text_cut(&entry, inner, &key)) continue;
            text_cut(&entry, inner, &value);
            if (!ksql_map_append(call, row, key, value, error)) return false;
        }
    }
    return ksql_map_keep_last(call, error);
}

#define CONCATENATES(kind, separated) \
    {kind}, kind, WRITES(concat_row), .variant = (separated), .variadic = true, .sees_nulls = true
#define CUTS(kind) \
    {kind, TYPE_INTEGER, TYPE_INTEGER}, kind, COMPUTES(substring_row), .optional_count = 1
#define PADS(kind, after) {kind, TYPE_INTEGER, kind}, kind, WRITES(pad_row), .variant = (after)
#define SPLITS(kind) {kind, kind}, .run = EACH_ROW(split_row), .bind = ksql_bind_list_of_first

// clang-format off
static const Function text_rows[] = {
    {"len", {TYPE_TEXT}, TYPE_INTEGER, COMPUTES(length_row),
     .manual = {"text or bytes", "Its length; a string's in UTF-16 code units.", "LEN('né')", "2"}},
    {"len", {TYPE_BLOB}, TYPE_INTEGER, COMPUTES(length_row)},
    {"ucase", {TYPE_TEXT}, TYPE_TEXT, WRITES(letters_row), .variant = LETTERS_UPPER,
     .manual = {"text", "In upper case.", "UCASE('Maß')", "MASS"}},
    {"lcase", {TYPE_TEXT}, TYPE_TEXT, WRITES(letters_row), .variant = LETTERS_LOWER,
     .manual = {"text", "In lower case.", "LCASE('ÉTÉ')", "été"}},
    {"initcap", {TYPE_TEXT}, TYPE_TEXT, WRITES(letters_row), .variant = LETTERS_INITIAL,
     .manual = {"text", "With only the first letter of each word in upper case.",
                "INITCAP('the OLD mill-race')", "The Old Mill-race"}},
    {"trim", {TYPE_TEXT}, TYPE_TEXT, COMPUTES(trim_row),
     .manual = {"text", "Without spaces and control characters at its ends.", "TRIM(' a ')", "a"}},
    {"concat", CONCATENATES(TYPE_TEXT, false),
     .manual = {"text or bytes, ...", "Those that are not NULL, joined.", "CONCAT('a', NULL, 'b')",
                "ab"}},
    {"concat", CONCATENATES(TYPE_BLOB, false)},
    {"concat_ws", CONCATENATES(TYPE_TEXT, true),
     .manual = {"separator, text or bytes, ...", "Likewise, with the separator between them.",
                "CONCAT_WS('/', 'a', NULL, 'b')", "a/b"}},
    {"concat_ws", CONCATENATES(TYPE_BLOB, true)},
    {"substring", CUTS(TYPE_TEXT),
     .manual = {"text or bytes, position[, length]", "The part from a position: the first is 1, "
                "and the last -1.", "SUBSTRING('sluice', -3, 2)", "ic"}},
    {"substring", CUTS(TYPE_BLOB)},
    {"lpad", PADS(TYPE_TEXT, false),
     .manual = {"text or bytes, length, padding", "Padded in front to this length, or cut to it.",
                "LPAD('7', 4, 'ab')", "aba7"}},
    {"lpad", PADS(TYPE_BLOB, false)},
    {"rpad", PADS(TYPE_TEXT, true),
     .manual = {"text or bytes, length, padding", "Likewise, but padded behind.",
                "RPAD('7', 3, '0')", "700"}},
    {"rpad", PADS(TYPE_BLOB, true)},
    {"replace", {TYPE_TEXT, TYPE_TEXT, TYPE_TEXT}, TYPE_TEXT, WRITES(replace_row),
     .manual = {"text, old, new", "With every old replaced.", "REPLACE('a.b.', '.', '::')",
                "a::b::"}},
    {"instr", {TYPE_TEXT, TYPE_TEXT, TYPE_INTEGER, TYPE_INTEGER}, TYPE_INTEGER, COMPUTES(instr_row),
     .optional_count = 2, .sees_nulls = true,
     .manual = {"text, part[, position[, occurrence]]", "Where the part is, or 0. A negative "
                "position searches back from the end.", "INSTR('a-b-c-d', '-', -1, 2)", "4"}},
    {"split", SPLITS(TYPE_TEXT),
     .manual = {"text or bytes, separator", "The parts; with an empty separator, each character.",
                "SPLIT('a,,b', ',')", "[a, , b]"}},
    {"split", SPLITS(TYPE_BLOB)},
    {"split_to_map", {TYPE_TEXT, TYPE_TEXT, TYPE_TEXT}, .run = split_to_map_rows,
     .bind = ksql_bind_text_map,
     .manual = {"text, entry_separator, key_separator", "The entries; a key keeps its last value.",
                "SPLIT_TO_MAP('a:1;b;a:2', ';', ':')", "{a=2}"}},
    {"chr", {TYPE_INTEGER}, TYPE_TEXT, WRITES(character_row),
     .manual = {"code or escape", "The character with this code point, or written as \\uXXXX.",
                "CHR(119) + CHR('\\u00e9')", "wé"}},
    {"chr", {TYPE_TEXT}, TYPE_TEXT, WRITES(escaped_character_row)},
    {"elt", {TYPE_INTEGER, TYPE_TEXT}, TYPE_TEXT, COMPUTES(elt_row), .optional_count = 1,
     .variadic = true, .sees_nulls = true,
     .manual = {"n, text, ...", "The nth string.", "ELT(2, 'a', 'b')", "b"}},
    {"field", {TYPE_TEXT, TYPE_TEXT}, TYPE_INTEGER, COMPUTES(field_row), .optional_count = 1,
     .variadic = true, .sees_nulls = true,
     .manual = {"text, other, ...", "Which of the others equals it, or 0.", "FIELD('b', 'a', 'b')",
                "2"}},
    {"md5", {TYPE_TEXT}, TYPE_TEXT, WRITES(md5_row),
     .manual = {"text", "Its MD5 digest.", "MD5('abc')", "900150983cd24fb0d6963f7d28e17f72"}},
};
// clang-format on

KSQL_FAMILY(ksql_text_functions, "Strings", text_rows);
