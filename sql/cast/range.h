// range.h: the values that an integer or DECIMAL type of one word holds.
#ifndef SQL_CAST_RANGE_H
#define SQL_CAST_RANGE_H

#include "base/type.h"
#include "base/value/number.h"

enum {
    DECIMAL_NARROW_DIGITS_MAX = 18,   // In one word.
    DECIMAL_STANDARD_DIGITS_MAX = 38, // No operation makes more than this out of less.
};

typedef struct {
    int64_t least, greatest;
} IntegerRange;

// Of TINYINT to HUGEINT.
static inline uint32_t integer_bit_count(const Type *type) {
    return 8U << (type->kind - TYPE_TINYINT);
}

static inline IntegerRange type_range(const Type *type) {
    if (type->kind == TYPE_DECIMAL) {
        int64_t greatest = (int64_t)number_powers_of_ten[type->precision] - 1;
        return (IntegerRange){-greatest, greatest};
    }
    int64_t greatest = INT64_MAX >> (64 - integer_bit_count(type));
    return (IntegerRange){-greatest - 1, greatest};
}

static inline bool range_holds(IntegerRange range, int64_t value) {
    uint64_t least = (uint64_t)range.least;
    return (uint64_t)value - least <= (uint64_t)range.greatest - least;
}

#endif
