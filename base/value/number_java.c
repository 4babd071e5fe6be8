#include "base/value/number_java.h"

#include <math.h>

// Java gives the least double two digits. Up to version 18 it also writes a long that is past 2^53
// in full, but for the digits that lie below half of its last bit.
static ShortestDecimal java_digits(double magnitude) {
    if (magnitude == 0x1p-1074) return (ShortestDecimal){49, -325};
    if (magnitude < 0x1p53 || magnitude >= 0x1p63) return number_shortest_double(magnitude);
    int32_t dropped = (magnitude >= 0x1p58) + (magnitude >= 0x1p61);
    uint64_t unit = number_powers_of_ten[dropped];
    ShortestDecimal decimal = {((uint64_t)magnitude + unit / 2) / unit, dropped};
    for (; decimal.digits % 10 == 0; decimal.digits /= 10) {
        decimal.exponent++;
    }
    return decimal;
}

size_t number_format_java(uint8_t *to, double value) {
    double magnitude = fabs(value);
    if (LIKELY((magnitude >= 1e-3 && magnitude < 1e7) || magnitude == 0)) {
        return number_format_double(to, value);
    }
    uint8_t *at = to;
    if (value < 0) *at++ = '-';
    if (!isfinite(value)) {
        Bytes word = isnan(value) ? BYTES("NaN") : BYTES("Infinity");
        memcpy(at, word.data, word.size);
        return (size_t)(at - to) + word.size;
    }
    ShortestDecimal decimal = java_digits(magnitude);
    uint8_t digits[NUMBER_TEXT_SIZE];
    size_t count = number_format_uint64(digits, decimal.digits);
    int64_t exponent = decimal.exponent + (int64_t)count - 1;
    if (count == 1) digits[count++] = '0';
    *at++ = digits[0];
    *at++ = '.';
    memcpy(at, digits + 1, count - 1);
    at += count - 1;
    *at++ = 'E';
    count = number_format_int64(digits, exponent);
    memcpy(at, digits, count);
    return (size_t)(at - to) + count;
}

bool number_parse_java(Bytes text, double *value) {
    text = bytes_trim(text);
    if (text.size == 0) return false;
    Bytes word = bytes_drop(text, text.data[0] == '-' || text.data[0] == '+');
    if (bytes_equal(word, BYTES("NaN"))) {
        *value = NAN;
        return true;
    }
    if (bytes_equal(word, BYTES("Infinity"))) {
        *value = text.data[0] == '-' ? -INFINITY : INFINITY;
        return true;
    }
    uint8_t last = ascii_lower(text.data[text.size - 1]);
    text.size -= last == 'd' || last == 'f';
    return number_parse_double(text, value);
}
