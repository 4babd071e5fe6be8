// Writing one field. Its bare form is appended first; separators and padding are then let in.
#include <math.h>

#include "base/utf8.h"
#include "base/value/decimal.h"
#include "base/value/number.h"
#include "base/value/value_text.h"
#include "sql/function/template.h"

enum { FIELD_PRECISION_DEFAULT = 6 };

static void field_insert(Buffer *result, size_t at, Bytes part, size_t count) {
    size_t size = part.size * count;
    if (size == 0 || buffer_reserve(result, size) == NULL || result->failed) return;
    memmove(result->data + at + size, result->data + at, result->size - at);
    for (size_t done = 0; done < size; done += part.size) {
        memcpy(result->data + at + done, part.data, part.size);
    }
    result->size += size;
}

static size_t field_digits_end(const Buffer *result, size_t at) {
    while (at < result->size && ascii_is_digit(result->data[at])) {
        at++;
    }
    return at;
}

static void field_separate(Buffer *result, size_t start, uint8_t separator) {
    if (separator == 0) return;
    for (size_t end = field_digits_end(result, start); end > start + 3; end -= 3) {
        field_insert(result, end - 3, (Bytes){&separator, 1}, 1);
    }
}

static void field_write_sign(Buffer *result, const TemplateField *field, bool negative) {
    if (negative || field->sign != 0) buffer_append_byte(result, negative ? '-' : field->sign);
}

// Gives an integer's magnitude, with a third word so that it has no sign, and returns the sign.
static bool field_load_integer(const TemplateField *field, uint64_t words[3]) {
    const Vector *value = field->value;
    bool wide = value->type->layout == LAYOUT_WIDE;
    const uint64_t *stored = value->type->kind == TYPE_BOOLEAN
                                 ? &(uint64_t){value->booleans[field->row]}
                                 : vector_words(value, field->row);
    bool has_sign = field->stored_bits == 0 || field->letter == 'd' || field->letter == 'i';
    unsigned bits = field->stored_bits == 8 || field->stored_bits == 16 ? field->stored_bits : 64;
    uint64_t mask = wide ? UINT64_MAX : UINT64_MAX >> (64 - bits);
    bool negative = has_sign && (wide ? stored[1] >> 63 : stored[0] >> (bits - 1) & 1);
    words[0] = (negative ? 0 - stored[0] : stored[0]) & mask;
    words[1] = !wide ? 0 : negative ? ~stored[1] + (stored[0] == 0) : stored[1];
    words[2] = 0;
    return negative;
}

static void field_write_bits(Buffer *result, const uint64_t words[3], int digit_bits) {
    bool started = false;
    for (int shift = 127 / digit_bits * digit_bits; shift >= 0; shift -= digit_bits) {
        uint64_t digit = words[shift / 64] >> shift % 64;
        if (shift % 64 != 0) digit |= words[shift / 64 + 1] << (64 - shift % 64);
        digit &= (1U << digit_bits) - 1;
        started |= digit != 0 || shift == 0;
        if (started) buffer_append_byte(result, (uint8_t) "0123456789abcdef"[digit]);
    }
}

// Both kinds of number return where their digits start.
static size_t field_write_integer(Buffer *result, const TemplateField *field) {
    uint64_t words[3];
    field_write_sign(result, field, field_load_integer(field, words));
    uint8_t letter = ascii_lower(field->letter);
    int digit_bits = letter == 'x' ? 4 : letter == 'o' ? 3 : letter == 'b' ? 1 : 0;
    bool is_bare_zero = (words[0] | words[1]) == 0 && (letter == 'o' || field->stored_bits != 0);
    if (field->alternate && digit_bits != 0 && !is_bare_zero) {
        buffer_append(result, (Bytes){(uint8_t[]){'0', letter}, letter == 'o' ? 1 : 2});
    }
    size_t start = result->size;
    if (digit_bits != 0) {
        field_write_bits(result, words, digit_bits);
    } else {
        decimal_format(result, words, words[1] == 0 ? 2 : 3, 0);
        field_separate(result, start, field->separator);
    }
    size_t size = result->size - start, least = (size_t)MAX(field->precision, 0);
    if (size < least) field_insert(result, start, BYTES("0"), least - size);
    return start;
}

// As %g, but with all its digits, zeros included.
static void field_write_significant(Buffer *result, double value, uint32_t digits) {
    size_t start = result->size;
    number_format_rounded(result, value, 'e', digits - 1);
    Bytes written = bytes_drop(buffer_bytes(result), start), mantissa;
    int64_t exponent;
    if (!bytes_cut(&written, 'e', &mantissa) || !number_parse_int64(written, &exponent)) return;
    if (exponent < -4 || exponent >= digits) return;
    result->size = start;
    number_format_rounded(result, value, 'f', (uint32_t)(digits - 1 - exponent));
}

static size_t field_write_real(Buffer *result, const TemplateField *field, double value) {
    field_write_sign(result, field, signbit(value) && !isnan(value));
    value = fabs(value);
    size_t start = result->size;
    char letter = (char)ascii_lower(field->letter);
    uint32_t precision =
        field->precision < 0 ? FIELD_PRECISION_DEFAULT : (uint32_t)field->precision;
    if (!isfinite(value) || (letter == 0 && field->precision < 0)) {
        uint8_t shortest[NUMBER_TEXT_SIZE];
        buffer_append(result, (Bytes){shortest, number_format_double(shortest, value)});
        if (!isfinite(value)) return start;
    } else if (letter == 0 ? value >= 1 || value < 1e-4 : letter == 'g' && field->alternate) {
        field_write_significant(result, value, MAX(precision, 1));
    } else {
        number_format_rounded(result, value, (char)(letter == 0 ? 'g' : letter), precision);
    }
    size_t point = field_digits_end(result, start);
    if (letter == 0 && point == result->size) buffer_append_text(result, ".0");
    if (field->alternate && (point == result->size || result->data[point] != '.')) {
        field_insert(result, point, BYTES("."), 1);
    }
    if (field->separator == '.' && point < result->size && result->data[point] == '.') {
        result->data[point] = ',';
    }
    field_separate(result, start, field->separator);
    return start;
}

// Sets `digits` to where padding goes that follows the sign.
static bool field_write_number(Buffer *result, const TemplateField *field, size_t *digits) {
    const Vector *value = field->value;
    uint8_t letter = ascii_lower(field->letter);
    bool as_real = letter == 'e' || letter == 'f' || letter == 'g';
    if (value->type->kind == TYPE_DOUBLE) {
        if (!as_real && letter != 0) return false;
        *digits = field_write_real(result, field, value->doubles[field->row]);
    } else if (as_real) {
        if (!type_is_integer(value->type)) return false;
        double real =
            decimal_to_double(vector_words(value, field->row), decimal_word_count(value->type), 0);
        *digits = field_write_real(result, field, real);
    } else if (letter == 'c') {
        uint64_t words[3];
        if (field_load_integer(field, words) || words[1] != 0 || words[0] >= 0x80) return false;
        buffer_append_byte(result, (uint8_t)words[0]);
    } else {
        *digits = field_write_integer(result, field);
    }
    return true;
}

bool template_write_field(Buffer *result, TemplateField field) {
    const Type *type = field.value->type;
    size_t start = result->size, digits = start;
    bool as_text = field.letter == 's' || (field.letter == 0 && !type_is_numeric(type));
    if (as_text) {
        value_format(result, field.value, field.row);
    } else if (type->kind == TYPE_TEXT || !field_write_number(result, &field, &digits)) {
        return false;
    }
    if (result->failed) return true;
    Bytes written = bytes_drop(buffer_bytes(result), start);
    if (as_text && field.precision >= 0) written = utf8_take(written, (size_t)field.precision);
    result->size = start + written.size;
    for (size_t at = start; field.letter != ascii_lower(field.letter) && at < result->size; at++) {
        if (ascii_is_letter(result->data[at])) result->data[at] &= (uint8_t)~0x20;
    }
    size_t missing = field.width == 0 ? 0 : field.width - MIN(utf8_count(written), field.width);
    uint8_t align = field.align != 0 ? field.align : as_text ? '<' : '>';
    size_t before = align == '<' ? 0 : align == '^' ? missing / 2 : missing;
    field_insert(result, align == '=' ? digits : start, field.fill, before);
    field_insert(result, result->size, field.fill, missing - before);
    return true;
}
