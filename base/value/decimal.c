#include "base/value/decimal.h"

#include <math.h>

#include "base/hash.h"
#include "base/value/number.h"
#include "base/value/numeral.h"

enum {
    // 10^this exceeds every value, so a greater shift only overflows, or leaves less than a half.
    DECIMAL_SHIFT_MAX = 2 * 309,
    DECIMAL_WORD_DIGITS = 18, // Always fit an int64_t.
};

// Sign and magnitude: the form in which values are multiplied and divided.
typedef struct {
    bool negative;
    Natural magnitude;
} DecimalParts;

static void decimal_invert(uint64_t *result, const uint64_t *value, size_t count) {
    bool carry = true;
    for (size_t word = 0; word < count; word++) {
        result[word] = ~value[word] + carry;
        carry &= result[word] == 0;
    }
}

static void decimal_split(DecimalParts *parts, const uint64_t *value, size_t count) {
    uint64_t inverted[DECIMAL_WORDS_MAX];
    parts->negative = decimal_is_negative(value, count);
    if (parts->negative) decimal_invert(inverted, value, count);
    natural_set(&parts->magnitude, parts->negative ? inverted : value, count);
}

static bool decimal_join(uint64_t *result, size_t count, const DecimalParts *parts) {
    if (parts->magnitude.count > 2 * count) return false;
    for (size_t word = 0; word < count; word++) {
        result[word] = natural_word(&parts->magnitude, word);
    }
    bool negative = parts->negative && parts->magnitude.count > 0;
    if (negative) decimal_invert(result, result, count);
    return decimal_is_negative(result, count) == negative;
}

// The words that remain without those that only repeat the sign.
static size_t decimal_used_words(const uint64_t *value, size_t count) {
    while (count > 1 && value[count - 1] == 0 - (value[count - 2] >> 63)) {
        count--;
    }
    return count;
}

static uint64_t decimal_word_magnitude(uint64_t word) {
    return word >> 63 ? 0 - word : word;
}

static void decimal_power_of_ten(Natural *power, size_t exponent) {
    natural_set(power, &(uint64_t){1}, 1);
    natural_multiply_power(power, 10, exponent);
}

// Whether a quotient that left a remainder moves away from zero. `half` orders that remainder
// against half of the divisor.
static bool decimal_rounds_away(Rounding rounding, bool negative, bool odd, int half) {
    switch (rounding) {
    case ROUND_HALF_AWAY: return half >= 0;
    case ROUND_HALF_EVEN: return half > 0 || (half == 0 && odd);
    case ROUND_FLOOR: return negative;
    case ROUND_CEILING: return !negative;
    default: return false;
    }
}

// dividend * 10^shift / divisor. It uses up both.
static bool decimal_quotient(uint64_t *result, size_t count, DecimalParts *dividend,
                             Natural *divisor, int64_t shift, Rounding rounding) {
    Natural *rest = &dividend->magnitude;
    int64_t digits = shift < 0 ? -shift : shift;
    natural_multiply_power(shift < 0 ? divisor : rest, 10, (size_t)MIN(digits, DECIMAL_SHIFT_MAX));
    DecimalParts quotient;
    quotient.negative = dividend->negative;
    natural_divide(&quotient.magnitude, rest, divisor);
    if (rest->count > 0) {
        if (rounding == ROUND_NEVER) return false;
        natural_shift_left(rest, 1);
        bool odd = natural_word(&quotient.magnitude, 0) & 1;
        bool away =
            decimal_rounds_away(rounding, quotient.negative, odd, natural_compare(rest, divisor));
        natural_multiply_add(&quotient.magnitude, 1, away);
    }
    return decimal_join(result, count, &quotient);
}

static bool decimal_shift(uint64_t *result, size_t count, DecimalParts *parts, int64_t shift,
                          Rounding rounding) {
    Natural one;
    decimal_power_of_ten(&one, 0);
    return decimal_quotient(result, count, parts, &one, shift, rounding);
}

bool decimal_subtract(uint64_t *result, const uint64_t *left, const uint64_t *right, size_t count) {
    bool negative = decimal_is_negative(left, count), borrow = false;
    bool signs_agree = negative == decimal_is_negative(right, count);
    for (size_t word = 0; word < count; word++) {
        uint64_t difference = left[word] - right[word] - borrow;
        borrow = left[word] < right[word] || (borrow && left[word] == right[word]);
        result[word] = difference;
    }
    return signs_agree || negative == decimal_is_negative(result, count);
}

bool decimal_negate(uint64_t *result, const uint64_t *value, size_t count) {
    bool negative = decimal_is_negative(value, count);
    decimal_invert(result, value, count);
    return !negative || !decimal_is_negative(result, count);
}

static bool decimal_multiply_words(uint64_t *result, size_t count, uint64_t left, uint64_t right) {
    uint64_t high, low = multiply_wide(left, right, &high);
    high -= (left >> 63 ? right : 0) + (right >> 63 ? left : 0); // Makes it a signed product.
    result[0] = low;
    if (count == 1) return high == 0 - (low >> 63);
    decimal_from_int64(result + 1, count - 1, (int64_t)high);
    return true;
}

bool decimal_multiply(uint64_t *result, const uint64_t *left, const uint64_t *right, size_t count) {
    if (decimal_used_words(left, count) == 1 && decimal_used_words(right, count) == 1) {
        return decimal_multiply_words(result, count, left[0], right[0]);
    }
    DecimalParts first, second, product;
    decimal_split(&first, left, count);
    decimal_split(&second, right, count);
    product.negative = first.negative != second.negative;
    natural_multiply(&product.magnitude, &first.magnitude, &second.magnitude);
    return decimal_join(result, count, &product);
}

bool decimal_divide(uint64_t *result, const uint64_t *left, const uint64_t *right, size_t count,
                    int32_t shift, Rounding rounding) {
    DecimalParts dividend, divisor;
    decimal_split(&dividend, left, count);
    decimal_split(&divisor, right, count);
    dividend.negative ^= divisor.negative;
    return divisor.magnitude.count > 0 &&
           decimal_quotient(result, count, &dividend, &divisor.magnitude, shift, rounding);
}

bool decimal_remainder(uint64_t *result, const uint64_t *left, const uint64_t *right,
                       size_t count) {
    DecimalParts rest, divisor;
    decimal_split(&rest, left, count);
    decimal_split(&divisor, right, count);
    if (divisor.magnitude.count == 0) return false;
    Natural quotient;
    natural_divide(&quotient, &rest.magnitude, &divisor.magnitude);
    return decimal_join(result, count, &rest);
}

static bool decimal_rescale_word(uint64_t *result, size_t count, uint64_t value, int32_t shift,
                                 Rounding rounding) {
    if (shift >= 0) {
        return decimal_multiply_words(result, count, value, number_powers_of_ten[shift]);
    }
    bool negative = value >> 63;
    uint64_t magnitude = decimal_word_magnitude(value), divisor = number_powers_of_ten[-shift];
    uint64_t quotient = magnitude / divisor, twice_rest = 2 * (magnitude % divisor);
    int half = (twice_rest > divisor) - (twice_rest < divisor);
    quotient += twice_rest > 0 && decimal_rounds_away(rounding, negative, quotient & 1, half);
    decimal_from_int64(result, count, negative ? -(int64_t)quotient : (int64_t)quotient);
    return twice_rest == 0 || rounding != ROUND_NEVER;
}

bool decimal_rescale(uint64_t *result, const uint64_t *value, size_t count, int32_t shift,
                     Rounding rounding) {
    if (decimal_used_words(value, count) == 1 && shift >= -DECIMAL_WORD_DIGITS &&
        shift <= DECIMAL_WORD_DIGITS) {
        return decimal_rescale_word(result, count, value[0], shift, rounding);
    }
    DecimalParts parts;
    decimal_split(&parts, value, count);
    return decimal_shift(result, count, &parts, shift, rounding);
}

bool decimal_resize(uint64_t *to, size_t to_count, const uint64_t *from, size_t from_count) {
    size_t used = decimal_used_words(from, from_count);
    uint64_t sign = decimal_is_negative(from, used) ? UINT64_MAX : 0;
    for (size_t word = 0; word < to_count; word++) {
        to[word] = word < used ? from[word] : sign;
    }
    return used <= to_count;
}

bool decimal_fits_type(const uint64_t *value, const Type *type) {
    int64_t low = (int64_t)value[0];
    switch (type->kind) {
    case TYPE_TINYINT: return low >= INT8_MIN && low <= INT8_MAX;
    case TYPE_SMALLINT: return low >= INT16_MIN && low <= INT16_MAX;
    case TYPE_INTEGER: return low >= INT32_MIN && low <= INT32_MAX;
    case TYPE_DECIMAL: return decimal_fits(value, decimal_word_count(type), type->precision);
    default: return true;
    }
}

bool decimal_convert(uint64_t *to, const Type *to_type, const uint64_t *from, const Type *from_type,
                     Rounding rounding) {
    size_t to_count = decimal_word_count(to_type), from_count = decimal_word_count(from_type);
    size_t count = MAX(to_count, from_count);
    uint64_t value[DECIMAL_WORDS_MAX] = {0};
    return decimal_resize(value, count, from, from_count) &&
           decimal_rescale(value, value, count, to_type->scale - from_type->scale, rounding) &&
           decimal_resize(to, to_count, value, count) && decimal_fits_type(to, to_type);
}

int decimal_compare(const uint64_t *left, const uint64_t *right, size_t count) {
    uint64_t flip = UINT64_C(1) << 63;
    for (size_t word = count; word-- > 0; flip = 0) {
        if (left[word] != right[word]) return (left[word] ^ flip) < (right[word] ^ flip) ? -1 : 1;
    }
    return 0;
}

int decimal_sign(const uint64_t *value, size_t count) {
    if (decimal_is_negative(value, count)) return -1;
    return decimal_used_words(value, count) > 1 || value[0] != 0;
}

bool decimal_fits(const uint64_t *value, size_t count, uint32_t precision) {
    if (decimal_used_words(value, count) == 1) {
        return precision > DECIMAL_WORD_DIGITS ||
               decimal_word_magnitude(value[0]) < number_powers_of_ten[precision];
    }
    DecimalParts parts;
    Natural limit;
    decimal_split(&parts, value, count);
    decimal_power_of_ten(&limit, MIN(precision, DECIMAL_SHIFT_MAX));
    return natural_compare(&parts.magnitude, &limit) < 0;
}

bool decimal_to_int64(const uint64_t *value, size_t count, int64_t *result) {
    *result = (int64_t)value[0];
    return decimal_used_words(value, count) == 1;
}

static double decimal_whole_to_double(const uint64_t *value, size_t count) {
    size_t word = decimal_used_words(value, count) - 1;
    double result = (double)(int64_t)value[word];
    if (word == 1 && value[1] == UINT64_MAX) return -(double)~value[0] - 1;
    while (word-- > 0) {
        result = result * 0x1p64 + (double)value[word];
    }
    return result;
}

double decimal_to_double(const uint64_t *value, size_t count, uint32_t scale) {
    double power = number_from_decimal(1, (int32_t)scale);
    double unscaled = decimal_whole_to_double(value, count);
    if (scale == 0 || fabs(unscaled) < 0x1p53) return unscaled / power;

    // The digits on each side of the point are converted apart, which loses fewer of them.
    DecimalParts fraction, whole;
    Natural divisor;
    decimal_split(&fraction, value, count);
    decimal_power_of_ten(&divisor, scale);
    natural_divide(&whole.magnitude, &fraction.magnitude, &divisor);
    whole.negative = fraction.negative;
    uint64_t before[DECIMAL_WORDS_MAX] = {0}, after[DECIMAL_WORDS_MAX] = {0};
    CHECK(decimal_join(before, count, &whole) && decimal_join(after, count, &fraction));
    return decimal_whole_to_double(before, count) + decimal_whole_to_double(after, count) / power;
}

bool decimal_from_double(uint64_t *result, size_t count, uint32_t scale, double value) {
    double unscaled = round(value * number_from_decimal(1, (int32_t)scale));
    if (!isfinite(unscaled)) return false;
    if (fabs(unscaled) < 0x1p63) {
        decimal_from_int64(result, count, (int64_t)unscaled);
        return true;
    }
    int exponent;
    uint64_t significand = (uint64_t)ldexp(frexp(fabs(unscaled), &exponent), 64);
    DecimalParts parts;
    parts.negative = unscaled < 0;
    natural_set(&parts.magnitude, &significand, 1);
    natural_shift_left(&parts.magnitude, (size_t)exponent - 64);
    return decimal_join(result, count, &parts);
}

// Without the leading bytes that only repeat the sign.
static Bytes decimal_used_bytes(Bytes bytes) {
    while (bytes.size > 1 && bytes.data[0] == (bytes.data[1] >> 7 ? 0xff : 0)) {
        bytes = bytes_drop(bytes, 1);
    }
    return bytes;
}

bool decimal_from_big_endian(uint64_t *result, size_t count, Bytes bytes) {
    bytes = decimal_used_bytes(bytes);
    if (bytes.size > 8 * count) return false;
    decimal_from_int64(result, count, bytes.size > 0 && bytes.data[0] >> 7 ? -1 : 0);
    for (size_t index = 0; index < bytes.size; index++) {
        ((uint8_t *)result)[index] = bytes.data[bytes.size - 1 - index];
    }
    return true;
}

size_t decimal_to_big_endian(uint8_t *to, const uint64_t *value, size_t count) {
    for (size_t word = 0; word < count; word++) {
        store_be64(to + 8 * word, value[count - 1 - word]);
    }
    Bytes used = decimal_used_bytes((Bytes){to, 8 * count});
    memmove(to, used.data, used.size);
    return used.size;
}

bool decimal_parse(uint64_t *result, size_t count, uint32_t scale, Bytes text, Rounding rounding) {
    Numeral numeral;
    if (!numeral_split(text, &numeral)) return false;
    int64_t shift = numeral.exponent + scale;
    if (numeral_digit_count(&numeral) <= DECIMAL_WORD_DIGITS && shift >= -DECIMAL_WORD_DIGITS &&
        shift <= DECIMAL_WORD_DIGITS) {
        uint64_t value = numeral.negative ? 0 - numeral.wrapped : numeral.wrapped;
        return decimal_rescale_word(result, count, value, (int32_t)shift, rounding);
    }
    // More digits than any value has, so those left out are past the point or it overflows anyway.
    DecimalParts parts;
    parts.negative = numeral.negative;
    shift = numeral_abridge(&numeral, DECIMAL_SHIFT_MAX / 2 + 1, &parts.magnitude) + scale;
    return decimal_shift(result, count, &parts, shift, rounding);
}

void decimal_format(Buffer *buffer, const uint64_t *value, size_t count, uint32_t scale) {
    uint8_t room[NATURAL_DIGITS_MAX];
    Bytes digits;
    if (decimal_used_words(value, count) == 1) {
        digits = (Bytes){room, number_format_uint64(room, decimal_word_magnitude(value[0]))};
    } else {
        DecimalParts parts;
        decimal_split(&parts, value, count);
        digits = natural_digits(&parts.magnitude, room);
    }
    size_t whole = digits.size - MIN(digits.size, scale);
    if (decimal_is_negative(value, count)) buffer_append_byte(buffer, '-');
    buffer_append(buffer, whole > 0 ? bytes_take(digits, whole) : BYTES("0"));
    if (scale == 0) return;
    buffer_append_byte(buffer, '.');
    if (digits.size < scale) buffer_append_repeated(buffer, '0', scale - digits.size);
    buffer_append(buffer, bytes_drop(digits, whole));
}
