// numeral.h: a decimal number's text, split into its parts for the parsers of doubles and decimals.
#ifndef BASE_VALUE_NUMERAL_H
#define BASE_VALUE_NUMERAL_H

#include "base/value/natural.h"

// The value is the digits of `whole` and then of `fraction`, as one integer, times 10^exponent.
// That integer has no leading zeros, so zero has no digits.
typedef struct {
    bool negative;
    Bytes whole, fraction;
    int64_t exponent;
    uint64_t wrapped; // The integer modulo 2^64: exact up to NUMERAL_WORD_DIGITS.
} Numeral;

enum { NUMERAL_WORD_DIGITS = 19 };

// numeral := [+-] (digits [. [digits]] | . digits) [(e | E) [+-] digits]
MUST_CHECK bool numeral_split(Bytes text, Numeral *numeral);

static inline size_t numeral_digit_count(const Numeral *numeral) {
    return numeral->whole.size + numeral->fraction.size;
}

// Sets `value` to the first `count` digits and one more: 1 if any later digit is not 0, else 0.
// That rounds as all the digits would, to any place before its last two. Returns its exponent.
int64_t numeral_abridge(const Numeral *numeral, size_t count, Natural *value);

#endif
