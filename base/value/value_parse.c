#include <math.h>

#include "base/hex.h"
#include "base/utf8.h"
#include "base/value/decimal.h"
#include "base/value/number.h"
#include "base/value/scan.h"
#include "base/value/time_text.h"
#include "base/value/value_text.h"

static bool value_parse_boolean(Bytes text, uint8_t *value) {
    static const char *const spellings[][2] = {
        {"false", "true"}, {"0", "1"}, {"f", "t"}, {"no", "yes"}, {"n", "y"}};
    for (size_t row = 0; row < COUNT_OF(spellings); row++) {
        for (*value = 0; *value < 2; (*value)++) {
            if (bytes_equal_any_case(text, bytes_of(spellings[row][*value]))) return true;
        }
    }
    return false;
}

// 0x1F or 0b101, with no sign.
static bool value_parse_radix(uint64_t *words, size_t count, Bytes text) {
    int radix = scan_word(&text, BYTES("0x")) ? 16 : scan_word(&text, BYTES("0b")) ? 2 : 0;
    CHECK(count == 1 || count == 2);
    uint64_t factor[2], addend[2];
    decimal_from_int64(factor, count, radix);
    decimal_from_int64(words, count, 0);
    for (size_t index = 0; index < text.size; index++) {
        int digit = ascii_hex_value(text.data[index]);
        if (digit < 0 || digit >= radix) return false;
        decimal_from_int64(addend, count, digit);
        if (!decimal_multiply(words, words, factor, count)) return false;
        if (!decimal_add(words, words, addend, count)) return false;
    }
    return text.size > 0;
}

static bool value_parse_floating(Bytes text, bool single, double *value) {
    float narrow;
    if (single ? number_parse_float(text, &narrow) : number_parse_double(text, value)) {
        if (single) *value = narrow;
        return true;
    }
    bool negative = !scan_byte(&text, '+') && scan_byte(&text, '-');
    bool infinite = scan_word(&text, BYTES("infinity")) || scan_word(&text, BYTES("inf"));
    *value = copysign(infinite ? INFINITY : NAN, negative ? -1 : 1);
    return (infinite || scan_word(&text, BYTES("nan"))) && text.size == 0;
}

static bool value_parse_number(Vector *vector, uint32_t row, Bytes text,
                               ValueStrictness strictness) {
    const Type *type = vector->type;
    if (type->layout == LAYOUT_DOUBLE) {
        return value_parse_floating(text, type->kind == TYPE_FLOAT, &vector->doubles[row]);
    }
    uint64_t *words = vector_words(vector, row);
    size_t count = decimal_word_count(type);
    Rounding rounding = strictness == VALUE_EXACT ? ROUND_NEVER : ROUND_HALF_AWAY;
    bool parsed = (type->kind <= TYPE_BIGINT && number_parse_int64(text, &vector->integers[row])) ||
                  decimal_parse(words, count, type->scale, text, rounding) ||
                  (type_is_integer(type) && value_parse_radix(words, count, text));
    return parsed && decimal_fits_type(words, type);
}

// Copies a number without each underscore that stands between two digits, as in 1_000.
static Bytes value_without_underscores(uint8_t *to, Bytes text) {
    bool hexadecimal = text.size > 1 && ascii_lower(text.data[1]) == 'x';
    size_t size = 0;
    for (size_t index = 0; index < text.size; index++) {
        const uint8_t *at = text.data + index;
        bool separates = *at == '_' && index > 0 && index + 1 < text.size &&
                         (hexadecimal ? ascii_hex_value(at[-1]) >= 0 && ascii_hex_value(at[1]) >= 0
                                      : ascii_is_digit(at[-1]) && ascii_is_digit(at[1]));
        if (!separates) to[size++] = *at;
    }
    return (Bytes){to, size};
}

// ASCII, with \xNN for any byte. `to` may be NULL when there are no escapes.
static bool value_parse_blob(Bytes text, uint8_t *to, Bytes *blob) {
    *blob = text;
    if (!utf8_is_ascii(text)) return false;
    if (to == NULL) return true;
    size_t size = 0;
    for (; text.size > 0; size++) {
        to[size] = text.data[0];
        text = bytes_drop(text, 1);
        if (to[size] != '\\') continue;
        if (!scan_byte(&text, 'x') || text.size < 2) return false;
        if (!hex_decode(to + size, bytes_take(text, 2))) return false;
        text = bytes_drop(text, 2);
    }
    *blob = (Bytes){to, size};
    return true;
}

static bool value_parse_date(Bytes text, ValueStrictness strictness, int64_t *date) {
    if (!date_parse(text, date)) return false;
    int64_t timestamp, midnight;
    if (strictness == VALUE_CAST || timestamp_parse(text, &timestamp) <= TIME_TEXT_DATE) {
        return true;
    }
    return timestamp_from_date(*date, &midnight) && midnight == timestamp;
}

// `room` is as long as the text if that has to be rewritten, and otherwise NULL.
static bool value_parse_into(Vector *vector, uint32_t row, Bytes text, ValueStrictness strictness,
                             uint8_t *room) {
    if (type_is_numeric(vector->type)) {
        text = bytes_trim(text);
        if (room != NULL) text = value_without_underscores(room, text);
        return value_parse_number(vector, row, text, strictness);
    }
    switch (vector->type->kind) {
    case TYPE_BOOLEAN: return value_parse_boolean(text, &vector->booleans[row]);
    case TYPE_DATE: return value_parse_date(text, strictness, &vector->integers[row]);
    case TYPE_TIME: return time_parse(text, &vector->integers[row]);
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMPTZ: return timestamp_parse(text, &vector->integers[row]);
    case TYPE_INTERVAL: return interval_parse(text, &vector->intervals[row]);
    case TYPE_BLOB: return value_parse_blob(text, room, &vector->texts[row]);
    case TYPE_TEXT: vector->texts[row] = text; return utf8_is_valid(text);
    default: return false;
    }
}

static bool value_refuse(const Type *type, Bytes text, Error *error) {
    static const char *const expected[] = {
        [TYPE_BOOLEAN] = "true or false",
        [TYPE_DATE] = "a date such as 2026-01-31",
        [TYPE_TIME] = "a time such as 13:45:00",
        [TYPE_TIMESTAMP] = "a timestamp such as 2026-01-31 13:45:00",
        [TYPE_TIMESTAMPTZ] = "a timestamp such as 2026-01-31 13:45:00+01:00",
        [TYPE_INTERVAL] = "an interval such as '1 minute 30 seconds'",
        [TYPE_BLOB] = "ASCII, with \\xNN for any other byte",
    };
    size_t valid = utf8_valid_size(text);
    if (valid < text.size) {
        return error_set(error, ERROR_CONVERSION,
                         "could not convert text to %s: byte %zu (0x%02X) is not valid UTF-8",
                         type_name(type).text, valid + 1, text.data[valid]);
    }
    Bytes shown = utf8_take(text, 40);
    error_set(error, ERROR_CONVERSION, "could not convert \"%.*s%s\" to %s", BYTES_SHOWN(shown),
              shown.size < text.size ? "..." : "", type_name(type).text);
    if (type->kind >= COUNT_OF(expected) || expected[type->kind] == NULL) return false;
    return error_hint(error, "expected %s", expected[type->kind]);
}

bool value_parse(Vector *vector, uint32_t row, Bytes text, ValueStrictness strictness, Arena *arena,
                 Error *error) {
    const Type *type = vector->type;
    bool is_blob = type->kind == TYPE_BLOB;
    if (!is_blob && LIKELY(value_parse_into(vector, row, text, strictness, NULL))) return true;
    uint8_t *room = NULL;
    if (memchr(text.data, is_blob ? '\\' : '_', text.size) != NULL) {
        room = arena_reserve(arena, text.size, error);
        if (room == NULL) return false;
    }
    if ((is_blob || room != NULL) && value_parse_into(vector, row, text, strictness, room)) {
        return true;
    }
    return value_refuse(type, text, error);
}
