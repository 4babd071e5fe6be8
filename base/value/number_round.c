// A double to a chosen number of digits. Every double is a finite decimal, so this writes out all
// of its digits and rounds those.
#include <math.h>

#include "base/value/natural.h"
#include "base/value/number.h"

// The value is 0.digits * 10^point, and the digits end in no 0. Zero has none, and its point is 1.
typedef struct {
    uint8_t *digits;
    int64_t count, point;
} Expansion;

static void expansion_trim(Expansion *expansion) {
    while (expansion->count > 0 && expansion->digits[expansion->count - 1] == '0') {
        expansion->count--;
    }
    if (expansion->count == 0) expansion->point = 1;
}

static Expansion expansion_of(double magnitude, uint8_t room[NATURAL_DIGITS_MAX]) {
    int exponent;
    uint64_t significand = (uint64_t)ldexp(frexp(magnitude, &exponent), 53);
    exponent -= 53;
    Natural value;
    natural_set(&value, &significand, 1);
    natural_multiply_power(&value, exponent < 0 ? 5 : 2, (size_t)MAX(exponent, -exponent));
    Bytes digits = natural_digits(&value, room);
    Expansion expansion = {room + (digits.data - room), (int64_t)digits.size,
                           (int64_t)digits.size + MIN(exponent, 0)};
    expansion_trim(&expansion);
    return expansion;
}

// Keeps the first `count` digits, rounding half to even.
static void expansion_round(Expansion *expansion, int64_t count) {
    if (count >= expansion->count) return;
    uint8_t *digits = expansion->digits, next = count < 0 ? '0' : digits[count];
    bool odd = count > 0 && (digits[count - 1] & 1);
    bool up = next > '5' || (next == '5' && (count + 1 < expansion->count || odd));
    while (up && count > 0 && digits[count - 1] == '9') {
        count--;
    }
    if (up && count == 0) {
        digits[count++] = '0';
        expansion->point++;
    }
    if (up) digits[count - 1]++;
    expansion->count = MAX(count, 0);
    expansion_trim(expansion);
}

// Writes the digits as if the point came after `point` of them, with `places` more after that.
static void expansion_write(Buffer *buffer, const Expansion *expansion, int64_t point,
                            int64_t places) {
    for (int64_t index = MIN(point - 1, 0); index < point + places; index++) {
        if (index == point) buffer_append_byte(buffer, '.');
        bool stored = index >= 0 && index < expansion->count;
        buffer_append_byte(buffer, stored ? expansion->digits[index] : '0');
    }
}

static void expansion_write_scientific(Buffer *buffer, const Expansion *expansion, int64_t places) {
    expansion_write(buffer, expansion, 1, places);
    buffer_printf(buffer, "e%+03" PRId64, expansion->point - 1);
}

void number_format_rounded(Buffer *buffer, double value, char conversion, uint32_t precision) {
    if (signbit(value) && !isnan(value)) buffer_append_byte(buffer, '-');
    if (!isfinite(value)) {
        buffer_append_text(buffer, isnan(value) ? "nan" : "inf");
        return;
    }
    uint8_t room[NATURAL_DIGITS_MAX];
    Expansion expansion = expansion_of(fabs(value), room);
    if (conversion == 'f') {
        expansion_round(&expansion, expansion.point + precision);
        expansion_write(buffer, &expansion, expansion.point, precision);
    } else if (conversion == 'e') {
        expansion_round(&expansion, (int64_t)precision + 1);
        expansion_write_scientific(buffer, &expansion, precision);
    } else {
        CHECK(conversion == 'g');
        int64_t significant = MAX(precision, 1);
        expansion_round(&expansion, significant);
        if (expansion.point < -3 || expansion.point > significant) {
            expansion_write_scientific(buffer, &expansion, expansion.count - 1);
        } else {
            int64_t places = MAX(expansion.count - expansion.point, 0);
            expansion_write(buffer, &expansion, expansion.point, places);
        }
    }
}
