// Casts among BOOLEAN and the numbers. A DOUBLE rounds half to even, and a DECIMAL away from zero.
#include <math.h>

#include "base/value/decimal.h"
#include "base/value/number.h"
#include "sql/cast/kernels.h"
#include "sql/cast/range.h"

#define OUT_OF_RANGE "it is out of range"

bool cast_store_double(Vector *to, uint32_t row, double value) {
    const Type *type = to->type;
    switch (type->kind) {
    case TYPE_BOOLEAN: to->booleans[row] = value != 0; return true;
    case TYPE_DOUBLE: to->doubles[row] = value; return true;
    case TYPE_FLOAT:
        to->doubles[row] = (float)value;
        return isfinite(to->doubles[row]) || !isfinite(value);
    case TYPE_HUGEINT: return decimal_from_double(vector_words(to, row), 2, 0, nearbyint(value));
    case TYPE_DECIMAL: {
        size_t count = decimal_word_count(type);
        return decimal_from_double(vector_words(to, row), count, type->scale, value) &&
               decimal_fits(vector_words(to, row), count, type->precision);
    }
    default:
        value = nearbyint(value);
        if (!(value >= -0x1p63 && value < 0x1p63)) return false;
        to->integers[row] = (int64_t)value;
        return range_holds(type_range(type), to->integers[row]);
    }
}

static void cast_exact_to_double(const Cast *cast) {
    const Type *type = cast->from->type;
    Selection selection = cast->selection;
    const int64_t *from = cast->from->integers;
    double *to = cast->to->doubles;
    bool single = cast->to->type->kind == TYPE_FLOAT;
    if (type->layout == LAYOUT_INTEGER && type->scale == 0) {
        FOR_SELECTED (row, selection) {
            to[row] = single ? (float)from[row] : (double)from[row];
        }
        return;
    }
    FOR_SELECTED (row, selection) {
        double value =
            decimal_to_double(vector_words(cast->from, row), decimal_word_count(type), type->scale);
        if (!cast_store_double(cast->to, row, value)) cast_fail(cast, row, OUT_OF_RANGE);
    }
}

static bool cast_exact_value(const Vector *from, Vector *to, uint32_t row) {
    const uint64_t *words = vector_words(from, row);
    if (to->type->kind != TYPE_BOOLEAN) {
        return decimal_convert(vector_words(to, row), to->type, words, from->type, ROUND_HALF_AWAY);
    }
    to->booleans[row] = decimal_sign(words, decimal_word_count(from->type)) != 0;
    return true;
}

// From one word, with no digit dropped: most results fit one word too, whatever their type.
static void cast_scale_up(const Cast *cast, int64_t factor) {
    Selection selection = cast->selection;
    const Type *type = cast->to->type;
    size_t count = decimal_word_count(type);
    IntegerRange range = count == 1 ? type_range(type) : (IntegerRange){INT64_MIN, INT64_MAX};
    const int64_t *from = cast->from->integers;
    uint64_t *to = cast->to->words;
    FOR_SELECTED (row, selection) {
        int64_t value;
        if (LIKELY(!__builtin_mul_overflow(from[row], factor, &value) &&
                   range_holds(range, value))) {
            decimal_from_int64(to + row * count, count, value);
        } else if (!cast_exact_value(cast->from, cast->to, row)) {
            cast_fail(cast, row, OUT_OF_RANGE);
        }
    }
}

bool cast_number(const Cast *cast, Error *error) {
    (void)error;
    const Vector *from = cast->from;
    const Type *source = from->type, *target = cast->to->type;
    if (source->layout == LAYOUT_BOOLEAN || source->layout == LAYOUT_DOUBLE) {
        FOR_SELECTED (row, cast->selection) {
            double value = source->kind == TYPE_BOOLEAN ? from->booleans[row] : from->doubles[row];
            if (!cast_store_double(cast->to, row, value)) cast_fail(cast, row, OUT_OF_RANGE);
        }
    } else if (target->layout == LAYOUT_DOUBLE) {
        cast_exact_to_double(cast);
    } else if (source->layout == LAYOUT_INTEGER && target->kind != TYPE_BOOLEAN &&
               (uint32_t)(target->scale - source->scale) <= DECIMAL_NARROW_DIGITS_MAX) {
        cast_scale_up(cast, (int64_t)number_powers_of_ten[target->scale - source->scale]);
    } else {
        FOR_SELECTED (row, cast->selection) {
            if (!cast_exact_value(from, cast->to, row)) cast_fail(cast, row, OUT_OF_RANGE);
        }
    }
    return true;
}
