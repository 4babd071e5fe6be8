#include "json/restyle.h"

#include "base/value/number.h"
#include "json/token.h"
#include "json/write.h"

enum { RESTYLE_INDENT = 4, RESTYLE_DIGITS_MAX = 17 };
enum { RESTYLE_POINT_MIN = -5, RESTYLE_POINT_MAX = 21 }; // Beyond these, an exponent is written.

bool json_is_styled(Bytes value) {
    uint8_t first = value.data[0];
    if (first == '"') return memchr(value.data, '\\', value.size) == NULL;
    if (first != '-' && !ascii_is_digit(first)) return ascii_is_letter(first);
    return json_is_integer(value) && !bytes_equal(value, BYTES("-0"));
}

static void restyle_string(Buffer *buffer, Bytes string, Buffer *spare) {
    Bytes contents = {string.data + 1, string.size - 2};
    uint8_t *to = buffer_reserve(spare, contents.size);
    if (to != NULL) json_write_string(buffer, (Bytes){to, json_unescape(to, contents)});
}

// From the first digit that is not 0 to the last.
static size_t restyle_count_digits(Bytes number) {
    size_t seen = 0, significant = 0;
    for (size_t at = 0; at < number.size && (number.data[at] | 0x20) != 'e'; at++) {
        bool counts = number.data[at] >= '1';
        seen += counts || (seen > 0 && number.data[at] == '0');
        if (counts) significant = seen;
    }
    return significant;
}

static void restyle_digits(Buffer *buffer, ShortestDecimal shortest) {
    uint8_t room[NUMBER_TEXT_SIZE];
    Bytes digits = {room, number_format_uint64(room, shortest.digits)};
    int32_t point = (int32_t)digits.size + shortest.exponent; // So many digits come before it.
    if (point < RESTYLE_POINT_MIN || point > RESTYLE_POINT_MAX) {
        buffer_printf(buffer, "%c%s%.*se%" PRId32, room[0], digits.size > 1 ? "." : "",
                      BYTES_SHOWN(bytes_drop(digits, 1)), point - 1);
    } else if (point <= 0) {
        buffer_append_text(buffer, "0.");
        buffer_append_repeated(buffer, '0', (size_t)-point);
        buffer_append(buffer, digits);
    } else {
        buffer_append(buffer, bytes_take(digits, (size_t)point));
        buffer_append_repeated(buffer, '0', (size_t)MAX(shortest.exponent, 0));
        buffer_append_byte(buffer, '.');
        buffer_append(buffer,
                      shortest.exponent < 0 ? bytes_drop(digits, (size_t)point) : BYTES("0"));
    }
}

static void restyle_number(Buffer *buffer, Bytes number) {
    double value = json_number_value(number);
    if (json_is_integer(number)) { // Only -0 comes here.
        buffer_append_byte(buffer, '0');
    } else if (!__builtin_isfinite(value) || restyle_count_digits(number) > RESTYLE_DIGITS_MAX) {
        buffer_append(buffer, number);
    } else {
        if (number.data[0] == '-') buffer_append_byte(buffer, '-');
        restyle_digits(buffer, number_shortest_double(value));
    }
}

static const uint8_t *restyle_scalar(Buffer *buffer, const uint8_t *at, const uint8_t *end,
                                     Buffer *spare) {
    const uint8_t *next =
        *at == '"' ? json_skip_valid_string(at, end) : json_skip_valid_word(at, end);
    Bytes scalar = bytes_between(at, next);
    if (json_is_styled(scalar)) {
        buffer_append(buffer, scalar);
    } else if (*at == '"') {
        restyle_string(buffer, scalar, spare);
    } else {
        restyle_number(buffer, scalar);
    }
    return next;
}

bool json_restyle(Buffer *buffer, Bytes valid, JsonStyle style, size_t size_max) {
    const uint8_t *end = valid.data + valid.size, *at = json_skip_space(valid.data, end);
    Buffer spare = {0};
    size_t depth = 0;
    for (uint8_t last = 0; at < end && depth <= JSON_DEPTH_MAX && buffer->size <= size_max;) {
        uint8_t byte = *at;
        bool opens = (byte | 0x20) == '{', closes = (byte | 0x20) == '}';
        depth -= closes;
        if (style == JSON_INDENTED && (last == ',' || ((last | 0x20) == '{') != closes)) {
            buffer_append_byte(buffer, '\n');
            buffer_append_repeated(buffer, ' ', depth * RESTYLE_INDENT);
        }
        if (style == JSON_INDENTED && last == ':') buffer_append_byte(buffer, ' ');
        depth += opens;
        if (opens || closes || byte == ',' || byte == ':') {
            buffer_append_byte(buffer, *at++);
        } else {
            at = restyle_scalar(buffer, at, end, &spare);
        }
        at = json_skip_space(at, end);
        last = byte;
    }
    buffer->failed |= spare.failed;
    buffer_release(&spare);
    return depth <= JSON_DEPTH_MAX;
}
