// decimal.h: exact arithmetic on the unscaled values of DECIMAL and HUGEINT: integers of `count`
// words, from 1 to DECIMAL_WORDS_MAX, in two's complement, least significant first. An int64_t is
// such a value of one word. All operands of a call have the same count, and a result may share its
// storage with an operand. False means that the result does not fit the words, and is then
// meaningless; whether it fits a precision is for `decimal_fits` to say.
#ifndef BASE_VALUE_DECIMAL_H
#define BASE_VALUE_DECIMAL_H

#include "base/type.h"

typedef enum {
    ROUND_HALF_AWAY, // From zero, as casts and `round` do.
    ROUND_HALF_EVEN,
    ROUND_TOWARD_ZERO,
    ROUND_FLOOR,
    ROUND_CEILING,
    ROUND_NEVER, // Fails rather than lose a digit that is not 0.
} Rounding;

// The words in a value of an integer or DECIMAL type.
static inline size_t decimal_word_count(const Type *type) {
    return type->width / sizeof(uint64_t);
}

static inline bool decimal_is_negative(const uint64_t *value, size_t count) {
    return value[count - 1] >> 63;
}

static inline void decimal_from_int64(uint64_t *result, size_t count, int64_t value) {
    result[0] = (uint64_t)value;
    for (size_t word = 1; word < count; word++) {
        result[word] = value < 0 ? UINT64_MAX : 0;
    }
}

MUST_CHECK static inline bool decimal_add(uint64_t *result, const uint64_t *left,
                                          const uint64_t *right, size_t count) {
    bool negative = decimal_is_negative(left, count);
    bool signs_differ = negative != decimal_is_negative(right, count);
    uint64_t carry = 0;
    for (size_t word = 0; word < count; word++) {
        uint64_t partial = left[word] + carry, sum = partial + right[word];
        carry = (partial < carry) | (sum < partial);
        result[word] = sum;
    }
    return signs_differ || negative == decimal_is_negative(result, count);
}

MUST_CHECK bool decimal_subtract(uint64_t *result, const uint64_t *left, const uint64_t *right,
                                 size_t count);
MUST_CHECK bool decimal_negate(uint64_t *result, const uint64_t *value, size_t count);
MUST_CHECK bool decimal_multiply(uint64_t *result, const uint64_t *left, const uint64_t *right,
                                 size_t count);

// left * 10^shift / right, rounded once. `shift` may be negative. False too if `right` is 0.
MUST_CHECK bool decimal_divide(uint64_t *result, const uint64_t *left, const uint64_t *right,
                               size_t count, int32_t shift, Rounding rounding);

// Has the sign of `left`. False only if `right` is 0.
MUST_CHECK bool decimal_remainder(uint64_t *result, const uint64_t *left, const uint64_t *right,
                                  size_t count);

// value * 10^shift, which is rounded when `shift` is negative.
MUST_CHECK bool decimal_rescale(uint64_t *result, const uint64_t *value, size_t count,
                                int32_t shift, Rounding rounding);

MUST_CHECK bool decimal_resize(uint64_t *to, size_t to_count, const uint64_t *from,
                               size_t from_count);

// A cast between any two integer or DECIMAL types: it rescales, resizes and checks the range.
MUST_CHECK bool decimal_convert(uint64_t *to, const Type *to_type, const uint64_t *from,
                                const Type *from_type, Rounding rounding);

int decimal_compare(const uint64_t *left, const uint64_t *right, size_t count); // -1, 0 or 1.
int decimal_sign(const uint64_t *value, size_t count);                          // Likewise.
bool decimal_fits(const uint64_t *value, size_t count, uint32_t precision);
bool decimal_fits_type(const uint64_t *value, const Type *type); // An integer or DECIMAL type.

MUST_CHECK bool decimal_to_int64(const uint64_t *value, size_t count, int64_t *result);

// Both round as DuckDB's casts do. Infinities and NaN do not fit.
double decimal_to_double(const uint64_t *value, size_t count, uint32_t scale);
MUST_CHECK bool decimal_from_double(uint64_t *result, size_t count, uint32_t scale, double value);

// Two's complement, most significant byte first, as Avro and Java keep it. Reading takes any number
// of bytes, and none is 0. Writing uses as few as it can, at most 8 * count, and returns how many.
MUST_CHECK bool decimal_from_big_endian(uint64_t *result, size_t count, Bytes bytes);
size_t decimal_to_big_endian(uint8_t *to, const uint64_t *value, size_t count);

// Reads what `number_parse_double` reads, as a value with `scale` digits after the point.
MUST_CHECK bool decimal_parse(uint64_t *result, size_t count, uint32_t scale, Bytes text,
                              Rounding rounding);

// Appends the value with `scale` digits after the point and at least one before it: -0.50.
void decimal_format(Buffer *buffer, const uint64_t *value, size_t count, uint32_t scale);

#endif
