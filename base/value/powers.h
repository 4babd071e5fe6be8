// powers.h: the leading 128 bits of each power of ten that a double can need.
#ifndef BASE_VALUE_POWERS_H
#define BASE_VALUE_POWERS_H

#include "base/common.h"

enum {
    POWER_MIN = -342,
    POWER_MAX = 324,
    POWER_EXACT_MAX = 55, // From 10^0 to this, no bits are cut off.
};

typedef struct {
    uint64_t high, low;
} Power;

// Row k - POWER_MIN is floor(10^k * 2^(127 - power_log2(k))). A unit test derives every row.
extern const Power powers_of_ten[POWER_MAX - POWER_MIN + 1];

// floor(log2(10^exponent)), for exponents in the table.
static inline int32_t power_log2(int32_t exponent) {
    return exponent * 1741647 >> 19;
}

#endif
