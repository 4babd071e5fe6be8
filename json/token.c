#include "json/token.h"

#include <math.h>

#include "base/utf8.h"
#include "base/value/number.h"

// What follows a backslash, and the byte that the two stand for.
static const uint8_t json_short_escapes[128] = {
    ['"'] = '"',  ['\\'] = '\\', ['/'] = '/',  ['b'] = '\b',
    ['f'] = '\f', ['n'] = '\n',  ['r'] = '\r', ['t'] = '\t',
};

enum { JSON_UNIT_SIZE = sizeof "\\u0000" - 1 };

// The UTF-16 unit that \uXXXX spells, or -1.
static int32_t json_read_unit(const uint8_t *at, const uint8_t *end) {
    if (end - at < JSON_UNIT_SIZE || at[0] != '\\' || at[1] != 'u') return -1;
    int32_t unit = 0;
    for (size_t place = 2; place < JSON_UNIT_SIZE; place++) {
        int digit = ascii_hex_value(at[place]);
        if (digit < 0) return -1;
        unit = unit * 16 + digit;
    }
    return unit;
}

static const uint8_t *json_read_escape(const uint8_t *at, const uint8_t *end,
                                       uint32_t *code_point) {
    if (end - at >= 2 && at[1] < COUNT_OF(json_short_escapes) && json_short_escapes[at[1]] != 0) {
        *code_point = json_short_escapes[at[1]];
        return at + 2;
    }
    int32_t high = json_read_unit(at, end);
    if (high < 0) return NULL;
    at += JSON_UNIT_SIZE;
    *code_point = (uint32_t)high;
    if (utf8_is_encodable(*code_point)) return at;
    int32_t low = json_read_unit(at, end);
    if (high >= 0xdc00 || low < 0xdc00 || low > 0xdfff) return NULL;
    *code_point = (uint32_t)(0x10000 + (high - 0xd800) * 0x400 + (low - 0xdc00));
    return at + JSON_UNIT_SIZE;
}

const uint8_t *json_skip_escape(const uint8_t *at, const uint8_t *end) {
    uint32_t code_point;
    return json_read_escape(at, end, &code_point);
}

const uint8_t *json_skip_non_ascii(const uint8_t *at, const uint8_t *end) {
    if (*at < 0x80) return NULL;
    const uint8_t *start = at;
    while (at < end && *at >= 0x80) {
        uint32_t code_point;
        bool pair = *at >= 0xc2 && *at < 0xe0 && end - at >= 2 && utf8_is_continuation(at[1]);
        size_t size = pair ? 2 : utf8_decode(bytes_between(at, end), &code_point);
        if (size == 0) break;
        at += size;
    }
    return at == start ? NULL : at;
}

// At least one.
static const uint8_t *json_skip_digits(const uint8_t *at, const uint8_t *end) {
    const uint8_t *start = at;
    for (; end - at >= 8; at += 8) {
        uint64_t stops = number_non_digits(load_le64(at));
        if (stops == 0) continue;
        at += __builtin_ctzll(stops) / 8;
        return at == start ? NULL : at;
    }
    while (at < end && ascii_is_digit(*at)) {
        at++;
    }
    return at == start ? NULL : at;
}

// number := ["-"] ("0" | nonzero {digit}) ["." digits] [("e" | "E") ["+" | "-"] digits]
const uint8_t *json_skip_number(const uint8_t *at, const uint8_t *end) {
    const uint8_t *first = at + (*at == '-');
    at = json_skip_digits(first, end);
    if (at == NULL || (*first == '0' && at - first > 1)) return NULL;
    if (at < end && *at == '.') at = json_skip_digits(at + 1, end);
    if (at == NULL || at == end || (*at | 0x20) != 'e') return at;
    at++;
    return json_skip_digits(at + (at < end && (*at == '+' || *at == '-')), end);
}

const uint8_t *json_skip_non_finite(const uint8_t *at, const uint8_t *end) {
    static const char *const words[] = {"NaN", "Infinity", "-Infinity"};
    for (size_t row = 0; row < COUNT_OF(words); row++) {
        Bytes word = bytes_of(words[row]);
        if (bytes_start_with(bytes_between(at, end), word)) return at + word.size;
    }
    return NULL;
}

size_t json_unescape(uint8_t *to, Bytes contents) {
    const uint8_t *at = contents.data, *end = at + contents.size;
    size_t size = 0;
    while (at < end) {
        if (*at != '\\') {
            to[size++] = *at++;
            continue;
        }
        uint32_t code_point = 0;
        at = json_read_escape(at, end, &code_point);
        CHECK(at != NULL);
        uint8_t character[UTF8_SIZE_MAX];
        size_t character_size = utf8_encode(character, code_point);
        for (size_t place = 0; place < character_size; place++) {
            to[size++] = character[place];
        }
    }
    return size;
}

bool json_is_integer(Bytes number) {
    size_t at = number.data[0] == '-';
    while (at < number.size && ascii_is_digit(number.data[at])) {
        at++;
    }
    return at == number.size;
}

double json_number_value(Bytes number) {
    double value;
    if (number_parse_double(number, &value)) return value;
    if (number.data[0] == 'N') return NAN;
    return number.data[0] == '-' ? -INFINITY : INFINITY;
}
