// sum and avg of DOUBLEs that can be taken back. Subtracting would leave rounding behind, and never
// undo an infinity, so the total is a fixed-point number wide enough for every DOUBLE.
#include <math.h>

#include "base/widen.h"
#include "sql/aggregate/families.h"
#include "sql/aggregate/retraction.h"

// Bit 0 is the least DOUBLE. The greatest ends below bit 2098, which leaves room for every row.
enum { FIXED_WORDS = 34, FIXED_POINT = 1074, MANTISSA_BITS = 52 };

typedef struct {
    int64_t count;
    uint64_t nans, infinities[2]; // Positive, then negative.
    uint64_t words[FIXED_WORDS];  // Two's complement, least significant first.
} FixedSum;

static void fixed_add_word(FixedSum *sum, uint32_t at, uint64_t word, bool subtracts) {
    for (; word != 0 && at < FIXED_WORDS; at++) {
        uint64_t before = sum->words[at];
        sum->words[at] = subtracts ? before - word : before + word;
        word = subtracts ? before < word : sum->words[at] < word;
    }
}

static void fixed_add_bits(FixedSum *sum, uint64_t bits, uint32_t place, bool subtracts) {
    fixed_add_word(sum, place / 64, bits << place % 64, subtracts);
    if (place % 64 > 0) fixed_add_word(sum, place / 64 + 1, bits >> (64 - place % 64), subtracts);
}

static void fixed_add_rows(const AggregateUpdate *update, int64_t step) {
    const Vector *values = update->arguments;
    FOR_SELECTED (row, update->selection) {
        if (values->nulls[row]) continue;
        FixedSum *sum = update_state(update, row);
        uint64_t bits = double_to_bits(values->doubles[row]), unit = UINT64_C(1) << MANTISSA_BITS;
        uint32_t exponent = (bits >> MANTISSA_BITS) & 0x7ff;
        uint64_t mantissa = bits & (unit - 1);
        bool is_negative = bits >> 63;
        sum->count += step;
        if (exponent == 0x7ff) {
            *(mantissa != 0 ? &sum->nans : &sum->infinities[is_negative]) += (uint64_t)step;
        } else {
            fixed_add_bits(sum, exponent > 0 ? mantissa | unit : mantissa, MAX(exponent, 1) - 1,
                           is_negative != (step < 0));
        }
    }
}

static bool fixed_update(const Aggregate *aggregate, const AggregateUpdate *update, Error *error) {
    (void)aggregate, (void)error;
    fixed_add_rows(update, 1);
    return true;
}

static bool fixed_retract(const Aggregate *aggregate, const AggregateUpdate *update, Error *error) {
    (void)aggregate, (void)error;
    fixed_add_rows(update, -1);
    return true;
}

static bool fixed_merge(const Aggregate *aggregate, void *into, const void *from, Arena *arena,
                        Error *error) {
    (void)aggregate, (void)arena, (void)error;
    FixedSum *sum = into;
    const FixedSum *other = from;
    sum->count += other->count;
    sum->nans += other->nans;
    sum->infinities[0] += other->infinities[0];
    sum->infinities[1] += other->infinities[1];
    for (uint32_t at = 0; at < FIXED_WORDS; at++) {
        fixed_add_word(sum, at, other->words[at], false);
    }
    return true;
}

// Rounded once: the top 64 bits, of which the last also stands for all that lie below.
static double fixed_total(const FixedSum *sum) {
    if (sum->nans != 0 || (sum->infinities[0] != 0 && sum->infinities[1] != 0)) return NAN;
    if (sum->infinities[0] != 0) return INFINITY;
    if (sum->infinities[1] != 0) return -INFINITY;
    bool is_negative = sum->words[FIXED_WORDS - 1] >> 63;
    FixedSum magnitude = {0};
    for (uint32_t at = 0; at < FIXED_WORDS; at++) {
        magnitude.words[at] = is_negative ? ~sum->words[at] : sum->words[at];
    }
    fixed_add_word(&magnitude, 0, is_negative, false);
    const uint64_t *words = magnitude.words;
    int top = FIXED_WORDS - 1;
    while (top > 0 && words[top] == 0) {
        top--;
    }
    int shift = top == 0 ? 0 : __builtin_clzll(words[top]);
    uint64_t bits = words[top] << shift | (shift > 0 ? words[top - 1] >> (64 - shift) : 0);
    for (int at = 0; at < top; at++) {
        bits |= (words[at] << (at == top - 1 ? shift : 0)) != 0;
    }
    double total = ldexp((double)bits, top * 64 - shift - FIXED_POINT);
    return is_negative ? -total : total;
}

static bool fixed_finish(const Aggregate *aggregate, const AggregateFinish *finish, Error *error) {
    (void)error;
    bool is_mean = aggregate_settings(aggregate)->variant == SUM_MEAN;
    for (uint32_t row = 0; row < finish->result->count; row++) {
        const FixedSum *sum = finish_state(finish, row);
        finish->result->nulls[row] = sum->count == 0;
        if (sum->count == 0) continue;
        finish->result->doubles[row] = fixed_total(sum) / (is_mean ? (double)sum->count : 1);
    }
    return true;
}

// A sum of integers is its count, and then its words.
static bool fixed_widen(const Aggregate *aggregate, void *into, const Aggregate *narrower,
                        const void *from, Arena *arena, Error *error) {
    if (narrower->methods == aggregate->methods) {
        return fixed_merge(aggregate, into, from, arena, error);
    }
    if (!aggregate_is_sum(narrower) || narrower->arguments[0]->scale != 0) {
        return widen_refuse(narrower->arguments[0], aggregate->arguments[0], error);
    }
    FixedSum *sum = into;
    const uint64_t *words = (const uint64_t *)from + 1;
    uint32_t count = (uint32_t)(narrower->state_size / sizeof *words - 1);
    sum->count = *(const int64_t *)from;
    for (uint32_t at = 0; at < count; at++) {
        fixed_add_bits(sum, words[at], FIXED_POINT + 64 * at, false);
    }
    fixed_add_bits(sum, words[count - 1] >> 63, FIXED_POINT + 64 * count, true);
    return true;
}

void fixed_sum_replace(Aggregate *aggregate) {
    static const AggregateMethods methods = {.update = fixed_update,
                                             .retract = fixed_retract,
                                             .merge = fixed_merge,
                                             .finish = fixed_finish,
                                             .serialise = flat_serialise,
                                             .deserialise = flat_deserialise,
                                             .widen = fixed_widen};
    if (!aggregate_is_sum(aggregate) || aggregate->arguments[0]->layout != LAYOUT_DOUBLE) return;
    aggregate->methods = &methods;
    aggregate->state_size = sizeof(FixedSum);
}
