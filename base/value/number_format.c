// Integers, and the shortest decimal for a binary floating-point value, found by Giulietti's
// Schubfach method: scale the value and its two rounding bounds by a power of ten chosen so that
// at most one multiple of ten, and at least one integer, lies between the bounds.
#include <math.h>

#include "base/hash.h"
#include "base/value/number.h"
#include "base/value/powers.h"

enum { EIGHT_DIGITS = 100000000 };

// The eight digits of a value, a byte each, first digit lowest. Each step splits every lane in two.
static inline uint64_t digits_spread(uint32_t value) {
    uint64_t fours = value / 10000 | (uint64_t)(value % 10000) << 32;
    uint64_t hundreds = (fours * 10486 >> 20) & UINT64_C(0x0000007f0000007f);
    uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
    uint64_t tens = (twos * 103 >> 10) & UINT64_C(0x000f000f000f000f);
    return tens | (twos - 10 * tens) << 8;
}

static inline uint8_t *digits_write_eight(uint8_t *to, uint32_t value) {
    store_le64(to, digits_spread(value) | EIGHT_ZERO_DIGITS);
    return to + 8;
}

static inline uint8_t *digits_write_leading(uint8_t *to, uint32_t value) {
    uint64_t digits = digits_spread(value);
    int zeros = __builtin_ctzll(digits | UINT64_C(1) << 56) / 8;
    store_le64(to, (digits | EIGHT_ZERO_DIGITS) >> 8 * zeros);
    return to + 8 - zeros;
}

static inline uint8_t *digits_write(uint8_t *to, uint64_t value) {
    if (value < EIGHT_DIGITS) return digits_write_leading(to, (uint32_t)value);
    uint64_t high = value / EIGHT_DIGITS;
    if (high < EIGHT_DIGITS) {
        to = digits_write_leading(to, (uint32_t)high);
    } else {
        to = digits_write_leading(to, (uint32_t)(high / EIGHT_DIGITS));
        to = digits_write_eight(to, (uint32_t)(high % EIGHT_DIGITS));
    }
    return digits_write_eight(to, (uint32_t)(value % EIGHT_DIGITS));
}

static inline int32_t digits_count(uint64_t value) {
    int32_t at_least = (64 - __builtin_clzll(value | 1)) * 1233 >> 12; // 1233 / 4096 is log10(2).
    return at_least + ((value | 1) >= number_powers_of_ten[at_least]);
}

size_t number_format_uint64(uint8_t *to, uint64_t value) {
    return (size_t)(digits_write(to, value) - to);
}

size_t number_format_int64(uint8_t *to, int64_t value) {
    *to = '-';
    uint64_t magnitude = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    return (size_t)(digits_write(to + (value < 0), magnitude) - to);
}

// The top word of the product, made odd if anything beyond the power's own error lies below it.
static inline uint64_t shortest_scale(Power power, uint64_t value) {
    uint64_t carried, top;
    multiply_wide(power.low, value, &carried);
    uint64_t middle = multiply_wide(power.high, value, &top) + carried;
    return (top + (middle < carried)) | (middle > 1);
}

static inline void shortest_drop_zeros(ShortestDecimal *decimal, uint32_t power, int32_t zeros) {
    if (decimal->digits % power != 0) return;
    decimal->digits /= power;
    decimal->exponent += zeros;
}

// For significand * 2^exponent. At a power of two, the neighbour below is half as far away.
static ALWAYS_INLINE ShortestDecimal shortest_search(uint64_t significand, int32_t exponent,
                                                     bool lopsided) {
    // floor(log10(2^exponent)), or of three quarters of that.
    int32_t scale = (exponent * 1262611 - (lopsided ? 524031 : 0)) >> 22;
    Power power = powers_of_ten[-scale - POWER_MIN];
    power.low += scale > 0 || -scale > POWER_EXACT_MAX; // Rounds up. No row ends in 64 ones.
    int32_t shift = exponent + power_log2(-scale) + 1;

    // In quarters. A bound itself parses to this value only if the significand is even.
    uint64_t odd = significand & 1;
    uint64_t lower = shortest_scale(power, (4 * significand - 2 + lopsided) << shift) + odd;
    uint64_t value = shortest_scale(power, 4 * significand << shift);
    uint64_t upper = shortest_scale(power, (4 * significand + 2) << shift) - odd;

    uint64_t tens = value / 40;
    bool below_fits = lower <= 40 * tens, above_fits = 40 * tens + 40 <= upper;
    if (below_fits != above_fits) {
        ShortestDecimal decimal = {tens + above_fits, scale + 1};
        if (decimal.digits % 10 != 0) return decimal;
        shortest_drop_zeros(&decimal, EIGHT_DIGITS, 8);
        shortest_drop_zeros(&decimal, 10000, 4);
        shortest_drop_zeros(&decimal, 100, 2);
        shortest_drop_zeros(&decimal, 10, 1);
        return decimal;
    }
    uint64_t units = value / 4;
    below_fits = lower <= 4 * units;
    above_fits = 4 * units + 4 <= upper;
    bool above_is_nearer = value + (units & 1) > 4 * units + 2;
    return (ShortestDecimal){units + (below_fits != above_fits ? above_fits : above_is_nearer),
                             scale};
}

static ALWAYS_INLINE ShortestDecimal shortest_of_bits(uint64_t magnitude, int32_t fraction_bits,
                                                      int32_t bias) {
    if (magnitude == 0) return (ShortestDecimal){0, 0};
    uint64_t leading = UINT64_C(1) << fraction_bits, fraction = magnitude & (leading - 1);
    int32_t field = (int32_t)(magnitude >> fraction_bits);
    return shortest_search(field == 0 ? fraction : leading | fraction,
                           MAX(field, 1) - bias - fraction_bits, fraction == 0 && field > 1);
}

ShortestDecimal number_shortest_double(double value) {
    return shortest_of_bits(double_to_bits(value) & INT64_MAX, 52, 1023);
}

ShortestDecimal number_shortest_float(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return shortest_of_bits(bits & INT32_MAX, 23, 127);
}

// Writes the digits with a point after the first `point` of them, which is at most 16.
static inline uint8_t *shortest_write_split(uint8_t *to, uint64_t digits, int32_t point) {
    uint8_t *end = digits_write(to, digits);
    memmove(to + point + 1, to + point, 16); // A fixed size costs one load and one store.
    to[point] = '.';
    return end + 1;
}

static uint8_t *shortest_write(uint8_t *to, ShortestDecimal decimal) {
    int32_t count = digits_count(decimal.digits), point = count + decimal.exponent;
    if (UNLIKELY(point < -3 || point > 16)) {
        to = shortest_write_split(to, decimal.digits, 1) - (count == 1);
        uint32_t magnitude = (uint32_t)(point > 0 ? point - 1 : 1 - point);
        to[0] = 'e';
        to[1] = point > 0 ? '+' : '-';
        to[2] = '0';
        return digits_write_leading(to + 2 + (magnitude < 10), magnitude);
    }
    if (decimal.exponent >= 0) {
        to = digits_write(to, decimal.digits * number_powers_of_ten[decimal.exponent]);
        to[0] = '.';
        to[1] = '0';
        return to + 2;
    }
    if (point > 0) return shortest_write_split(to, decimal.digits, point);
    store_le64(to, EIGHT_ZERO_DIGITS);
    to[1] = '.';
    return digits_write(to + 2 - point, decimal.digits);
}

// Most data has few decimals. No two decimals of 15 digits parse to one double, so if this one
// does, it is the shortest but for its last zeros. NULL if it does not.
static ALWAYS_INLINE uint8_t *shortest_write_few_places(uint8_t *to, double magnitude) {
    enum { PLACES = 7, SCALE = 10000000 };
    if (!(magnitude >= 1e-4 && magnitude < EIGHT_DIGITS)) return NULL;
    int64_t scaled = (int64_t)(magnitude * SCALE + 0.5), whole = (int64_t)magnitude;
    if ((double)scaled / SCALE != magnitude) return NULL;
    to = digits_write_leading(to, (uint32_t)whole);
    uint64_t places = digits_spread((uint32_t)(scaled - whole * SCALE)); // The first is a zero.
    store_le64(to, (places | EIGHT_ZERO_DIGITS) - ('0' - '.'));
    return to + 1 + PLACES - __builtin_clzll(places | 1 << 8) / 8;
}

static ALWAYS_INLINE size_t shortest_format(uint8_t *to, double value, bool single) {
    *to = '-';
    // The sign of a computed NaN differs between processors.
    uint8_t *at = to + (signbit(value) && !isnan(value));
    uint8_t *end = single ? NULL : shortest_write_few_places(at, fabs(value));
    if (end != NULL) return (size_t)(end - to);
    if (UNLIKELY(!isfinite(value))) {
        memcpy(at, isnan(value) ? "nan" : "inf", 4);
        return (size_t)(at + 3 - to);
    }
    at = shortest_write(at, single ? number_shortest_float((float)value)
                                   : number_shortest_double(value));
    return (size_t)(at - to);
}

size_t number_format_double(uint8_t *to, double value) {
    return shortest_format(to, value, false);
}

size_t number_format_float(uint8_t *to, float value) {
    return shortest_format(to, value, true);
}
