// Decimal to binary floating point. One multiplication by a 128-bit power of ten nearly always
// settles the rounding (Eisel and Lemire's idea); when it cannot, exact division does.
#include "base/hash.h"
#include "base/value/number.h"
#include "base/value/numeral.h"
#include "base/value/powers.h"

typedef struct {
    int32_t fraction_bits, exponent_max;
} BinaryFormat;

static const BinaryFormat binary_double = {52, 1023}, binary_float = {23, 127};

// A point halfway between two doubles has at most 768 digits, and later ones only break a tie.
enum { BINARY_DECISIVE_DIGITS = 770 };

static inline uint64_t binary_infinity(BinaryFormat format) {
    return (uint64_t)(2 * format.exponent_max + 1) << format.fraction_bits;
}

// The bits of the value nearest to top * 2^exponent, or to a little more than that if `inexact`.
// One of the two highest bits of `top` is set.
static inline uint64_t binary_round(uint64_t top, bool inexact, int32_t exponent,
                                    BinaryFormat format) {
    int32_t leading = exponent + 62 + (int32_t)(top >> 63);
    if (leading > format.exponent_max) return binary_infinity(format);
    leading = MAX(leading, 1 - format.exponent_max); // Subnormal values keep fewer bits.
    int32_t dropped = leading - format.fraction_bits - exponent;
    if (dropped > 64) return 0;
    uint64_t halves = top >> (dropped - 1), kept = halves >> 1;
    inexact |= halves << (dropped - 1) != top;
    kept += halves & (inexact | kept) & 1;
    // The leading bit, and any carry out of it, add to the exponent's field.
    return ((uint64_t)(leading + format.exponent_max - 1) << format.fraction_bits) + kept;
}

static NEVER_INLINE uint64_t binary_divide_exactly(Natural *digits, int32_t exponent,
                                                   BinaryFormat format) {
    Natural divisor, quotient;
    natural_set(&divisor, &(uint64_t){1}, 1);
    natural_multiply_power(exponent < 0 ? &divisor : digits, 5, (size_t)MAX(exponent, -exponent));
    int32_t shift = 63 + (int32_t)natural_bit_count(&divisor) - (int32_t)natural_bit_count(digits);
    natural_shift_left(shift < 0 ? &divisor : digits, (size_t)MAX(shift, -shift));
    natural_divide(&quotient, digits, &divisor);
    return binary_round(natural_word(&quotient, 0), digits->count > 0, exponent - shift, format);
}

static inline uint64_t binary_from_word(uint64_t mantissa, int64_t exponent, BinaryFormat format) {
    if (mantissa == 0 || exponent < POWER_MIN) return 0;
    if (exponent > POWER_MAX) return binary_infinity(format);
    Power power = powers_of_ten[exponent - POWER_MIN];
    int32_t zeros = __builtin_clzll(mantissa);
    uint64_t top, carried;
    uint64_t bottom = multiply_wide(mantissa << zeros, power.low, &carried);
    uint64_t middle = multiply_wide(mantissa << zeros, power.high, &top) + carried;
    top += middle < carried;

    // What the table cut off would add less than 1 to `middle`, so it seldom can reach `top`.
    bool cut = exponent < 0 || exponent > POWER_EXACT_MAX;
    if (UNLIKELY(cut && middle == UINT64_MAX)) {
        Natural digits;
        natural_set(&digits, &mantissa, 1);
        return binary_divide_exactly(&digits, (int32_t)exponent, format);
    }
    return binary_round(top, cut || middle != 0 || bottom != 0,
                        power_log2((int32_t)exponent) + 1 - zeros, format);
}

static uint64_t binary_from_numeral(const Numeral *numeral, BinaryFormat format) {
    size_t count = numeral_digit_count(numeral);
    if (count <= NUMERAL_WORD_DIGITS) {
        return binary_from_word(numeral->wrapped, numeral->exponent, format);
    }
    int64_t magnitude = numeral->exponent + (int64_t)count;
    if (magnitude < POWER_MIN) return 0;
    if (magnitude > POWER_MAX) return binary_infinity(format);
    Natural digits;
    int64_t exponent = numeral_abridge(numeral, BINARY_DECISIVE_DIGITS, &digits);
    return binary_divide_exactly(&digits, (int32_t)exponent, format);
}

double number_from_decimal_slowly(uint64_t mantissa, int32_t exponent) {
    return double_from_bits(binary_from_word(mantissa, exponent, binary_double));
}

bool number_parse_double(Bytes text, double *value) {
    Numeral numeral;
    if (!numeral_split(text, &numeral)) return false;
    bool ordinary = numeral_digit_count(&numeral) <= NUMERAL_WORD_DIGITS &&
                    numeral.exponent == (int32_t)numeral.exponent;
    double magnitude = ordinary ? number_from_decimal(numeral.wrapped, (int32_t)numeral.exponent)
                                : double_from_bits(binary_from_numeral(&numeral, binary_double));
    *value = numeral.negative ? -magnitude : magnitude;
    return true;
}

bool number_parse_float(Bytes text, float *value) {
    Numeral numeral;
    if (!numeral_split(text, &numeral)) return false;
    uint32_t bits = (uint32_t)binary_from_numeral(&numeral, binary_float);
    bits |= (uint32_t)numeral.negative << 31;
    memcpy(value, &bits, sizeof bits);
    return true;
}
