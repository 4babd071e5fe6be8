#include "base/value/numeral.h"

#include "base/value/number.h"

static inline bool numeral_take_sign(Bytes *text) {
    if (text->size == 0 || (text->data[0] != '-' && text->data[0] != '+')) return false;
    *text = bytes_drop(*text, 1);
    return text->data[-1] == '-';
}

static ALWAYS_INLINE Bytes numeral_take_digits(Bytes *text, uint64_t *value) {
    const uint8_t *start = text->data, *at = start, *end = at + text->size;
    uint64_t sum = *value;
    for (; end - at >= 8 && number_non_digits(load_le64(at)) == 0; at += 8) {
        sum = sum * 100000000 + number_eight_digits(load_le64(at));
    }
    for (; at < end && ascii_is_digit(*at); at++) {
        sum = sum * 10 + (uint8_t)(*at - '0');
    }
    *value = sum;
    *text = bytes_between(at, end);
    return bytes_between(start, at);
}

static inline Bytes numeral_without_zeros(Bytes digits) {
    while (digits.size > 0 && digits.data[0] == '0') {
        digits = bytes_drop(digits, 1);
    }
    return digits;
}

// An exponent too long to matter becomes one that no count of digits can make up for.
static bool numeral_parse_exponent(Bytes text, int64_t *exponent) {
    if (ascii_lower(text.data[0]) != 'e') return false;
    text = bytes_drop(text, 1);
    bool negative = numeral_take_sign(&text);
    uint64_t magnitude = 0;
    Bytes digits = numeral_take_digits(&text, &magnitude);
    if (numeral_without_zeros(digits).size > 17) magnitude = number_powers_of_ten[17];
    *exponent = negative ? -(int64_t)magnitude : (int64_t)magnitude;
    return digits.size > 0 && text.size == 0;
}

bool numeral_split(Bytes text, Numeral *numeral) {
    bool negative = numeral_take_sign(&text);
    uint64_t wrapped = 0;
    Bytes whole = numeral_take_digits(&text, &wrapped), fraction = bytes_take(text, 0);
    if (text.size > 0 && text.data[0] == '.') {
        text = bytes_drop(text, 1);
        fraction = numeral_take_digits(&text, &wrapped);
    }
    if (whole.size + fraction.size == 0) return false;
    int64_t exponent = 0;
    if (text.size > 0 && !numeral_parse_exponent(text, &exponent)) return false;
    exponent -= (int64_t)fraction.size;
    whole = numeral_without_zeros(whole);
    if (whole.size == 0) fraction = numeral_without_zeros(fraction);
    *numeral = (Numeral){negative, whole, fraction, exponent, wrapped};
    return true;
}

int64_t numeral_abridge(const Numeral *numeral, size_t count, Natural *value) {
    size_t total = numeral_digit_count(numeral), split = numeral->whole.size;
    bool more = false;
    value->count = 0;
    for (size_t index = 0; index < total && !more; index++) {
        uint8_t digit =
            index < split ? numeral->whole.data[index] : numeral->fraction.data[index - split];
        if (index < count) {
            natural_multiply_add(value, 10, (uint8_t)(digit - '0'));
        } else {
            more = digit != '0';
        }
    }
    natural_multiply_add(value, 10, more);
    return numeral->exponent + (int64_t)(total - MIN(count, total)) - 1;
}

static inline bool numeral_parse_unsigned(Bytes text, uint64_t *value) {
    *value = 0;
    Bytes digits = numeral_take_digits(&text, value);
    if (digits.size == 0 || text.size > 0) return false;
    if (LIKELY(digits.size <= NUMERAL_WORD_DIGITS)) return true;
    Bytes greatest = BYTES("18446744073709551615");
    digits = numeral_without_zeros(digits);
    return digits.size < greatest.size ||
           (digits.size == greatest.size && bytes_compare(digits, greatest) <= 0);
}

bool number_parse_uint64(Bytes text, uint64_t *value) {
    return numeral_parse_unsigned(text, value);
}

bool number_parse_int64(Bytes text, int64_t *value) {
    bool negative = numeral_take_sign(&text);
    uint64_t magnitude;
    if (!numeral_parse_unsigned(text, &magnitude)) return false;
    *value = (int64_t)(negative ? 0 - magnitude : magnitude);
    return magnitude <= (uint64_t)INT64_MAX + negative;
}
