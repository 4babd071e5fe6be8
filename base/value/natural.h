// natural.h: unsigned integers of a few thousand bits, for the exact steps in number and decimal.
// They live on the stack, and callers bound their operands: outgrowing the limbs aborts.
#ifndef BASE_VALUE_NATURAL_H
#define BASE_VALUE_NATURAL_H

#include "base/bytes.h"

enum {
    NATURAL_LIMBS_MAX = 128,
    NATURAL_DIGITS_MAX = NATURAL_LIMBS_MAX * 10, // Room for `natural_digits`.
};

typedef struct {
    size_t count;                      // The last limb is not 0, so zero has none.
    uint32_t limbs[NATURAL_LIMBS_MAX]; // Least significant first.
} Natural;

void natural_set(Natural *value, const uint64_t *words, size_t word_count);
uint64_t natural_word(const Natural *value, size_t index); // 0 past the end.
size_t natural_bit_count(const Natural *value);
int natural_compare(const Natural *left, const Natural *right);

void natural_multiply_add(Natural *value, uint32_t factor, uint32_t addend);
void natural_multiply_power(Natural *value, uint32_t base, size_t exponent);
void natural_shift_left(Natural *value, size_t bits);

// The results are not the operands. Dividing leaves the remainder in `value`.
void natural_multiply(Natural *product, const Natural *left, const Natural *right);
void natural_divide(Natural *quotient, Natural *value, const Natural *divisor);

// Uses up the value, and returns its decimal digits somewhere in `room`. Zero has none.
Bytes natural_digits(Natural *value, uint8_t room[NATURAL_DIGITS_MAX]);

#endif
