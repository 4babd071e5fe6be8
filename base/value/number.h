// number.h: integers and doubles as decimal text, with no locale. Parsing is correctly rounded,
// and printing gives the shortest text that parses back. Nothing here needs padded input.
#ifndef BASE_VALUE_NUMBER_H
#define BASE_VALUE_NUMBER_H

#include "base/buffer.h"

// Printers return the size of the text, with no NUL. They may scribble on all of this much room.
enum { NUMBER_TEXT_SIZE = 48 };

size_t number_format_int64(uint8_t *to, int64_t value);
size_t number_format_uint64(uint8_t *to, uint64_t value);

// As DuckDB spells them: 30.0, 0.0001, 1e-05, 1e+22, -0.0, inf, -inf, nan.
size_t number_format_double(uint8_t *to, double value);
size_t number_format_float(uint8_t *to, float value);

// The fewest digits that parse back to a finite value's magnitude: digits * 10^exponent, where
// `digits` does not end in 0. Zero is {0, 0}.
typedef struct {
    uint64_t digits;
    int32_t exponent;
} ShortestDecimal;
ShortestDecimal number_shortest_double(double value);
ShortestDecimal number_shortest_float(float value);

// Appends what printf's %.*f, %.*e or %.*g would, where `conversion` is that letter.
void number_format_rounded(Buffer *buffer, double value, char conversion, uint32_t precision);

// The whole text must be `[+-] digits`, and in range.
MUST_CHECK bool number_parse_int64(Bytes text, int64_t *value);
MUST_CHECK bool number_parse_uint64(Bytes text, uint64_t *value); // With no sign.

// The whole text must be `[+-] digits [. digits] [e [+-] digits]`, of any length; the digits on one
// side of the point may be missing. A number too large for the type gives an infinity.
MUST_CHECK bool number_parse_double(Bytes text, double *value);
MUST_CHECK bool number_parse_float(Bytes text, float *value);

extern const uint64_t number_powers_of_ten[20];
extern const double number_exact_powers_of_ten[23];

double number_from_decimal_slowly(uint64_t mantissa, int32_t exponent);

// The double nearest to mantissa * 10^exponent, for any two values. A caller that had to drop
// digits to fill `mantissa` must give the text to `number_parse_double` instead.
static inline double number_from_decimal(uint64_t mantissa, int32_t exponent) {
    // Both operands are exact here, so the one rounding is the right one.
    if (LIKELY(mantissa <= UINT64_C(1) << 53 && exponent >= -22 && exponent <= 22)) {
        double exact = (double)(int64_t)mantissa;
        return exponent <= 0 ? exact / number_exact_powers_of_ten[-exponent]
                             : exact * number_exact_powers_of_ten[exponent];
    }
    return number_from_decimal_slowly(mantissa, exponent);
}

// These take eight bytes of text as `load_le64` gives them.
#define EIGHT_ZERO_DIGITS UINT64_C(0x3030303030303030)

// Has the high bit set in the first byte that is not a digit, and in none before it.
static inline uint64_t number_non_digits(uint64_t word) {
    return ((word + UINT64_C(0x4646464646464646)) | (word - EIGHT_ZERO_DIGITS)) &
           UINT64_C(0x8080808080808080);
}

// The value of eight digits. A zero byte counts as the digit 0, so shift a shorter run to the top.
static inline uint32_t number_eight_digits(uint64_t word) {
    word = (word & UINT64_C(0x0f0f0f0f0f0f0f0f)) * (1 + (10 << 8)) >> 8;
    word = (word & UINT64_C(0x00ff00ff00ff00ff)) * (1 + (100 << 16)) >> 16;
    return (uint32_t)((word & UINT64_C(0x0000ffff0000ffff)) * (1 + (UINT64_C(10000) << 32)) >> 32);
}

#endif
