// The bit operators. Narrow integers are stored with their signs extended, which these preserve.
#include "base/value/decimal.h"
#include "sql/cast/range.h"
#include "sql/function/families.h"
#include "sql/function/numeric.h"

// The variant is the operator's character in C.
static bool bits_combine(Call *call, Error *error) {
    (void)error;
    int symbol = call->function->variant;
    size_t count = decimal_word_count(call->result->type);
    const uint64_t *left = call->arguments[0].words;
    const uint64_t *right = call->arguments[call->argument_count - 1].words;
    uint64_t *results = call->result->words;
    FOR_SELECTED (row, call->selection) {
        for (size_t at = row * count; at < (row + 1) * count; at++) {
            results[at] = symbol == '&'   ? left[at] & right[at]
                          : symbol == '|' ? left[at] | right[at]
                          : symbol == '^' ? left[at] ^ right[at]
                                          : ~left[at];
        }
    }
    return true;
}

// An integer of any kind, as 128 bits.
typedef struct {
    uint64_t low, high;
} Bits;

static Bits bits_load(const Vector *vector, uint32_t row) {
    const uint64_t *words = vector_words(vector, row);
    return (Bits){words[0], vector->type->layout == LAYOUT_WIDE ? words[1] : 0 - (words[0] >> 63)};
}

static void bits_store(Vector *vector, uint32_t row, Bits bits) {
    memcpy(vector_words(vector, row), &bits, vector->type->width);
}

// The second argument, or -1 if it is negative, or the type's number of bits if it is more.
static int bits_distance(const Call *call, uint32_t row) {
    Bits distance = bits_load(&call->arguments[1], row);
    uint64_t most = integer_bit_count(call->result->type);
    if (distance.high != 0) return distance.high >> 63 ? -1 : (int)most;
    return (int)MIN(distance.low, most);
}

// Both take a distance below 128.
static Bits bits_moved_left(Bits bits, int distance) {
    if (distance >= 64) return (Bits){0, bits.low << (distance - 64)};
    return (Bits){bits.low << distance, bits.high << distance | bits.low >> 1 >> (63 - distance)};
}

static Bits bits_moved_right(Bits bits, int distance) {
    if (distance >= 64) {
        return (Bits){(uint64_t)((int64_t)bits.high >> (distance - 64)), 0 - (bits.high >> 63)};
    }
    return (Bits){bits.low >> distance | bits.high << 1 << (63 - distance),
                  (uint64_t)((int64_t)bits.high >> distance)};
}

static bool bits_shift_left(Call *call, Error *error) {
    (void)error;
    int magnitude_bits = (int)integer_bit_count(call->result->type) - 1;
    FOR_SELECTED (row, call->selection) {
        Bits value = bits_load(&call->arguments[0], row);
        int distance = MIN(bits_distance(call, row), magnitude_bits);
        if (distance < 0 || value.high >> 63) {
            call_fail(call, row, ERROR_RANGE, "neither operand may be negative");
            continue;
        }
        Bits lost = bits_moved_right(value, magnitude_bits - distance);
        bits_store(call->result, row, bits_moved_left(value, distance));
        if ((lost.low | lost.high) != 0) call_fail_overflow(call, row);
    }
    return true;
}

static bool bits_shift_right(Call *call, Error *error) {
    (void)error;
    int bit_count = (int)integer_bit_count(call->result->type);
    FOR_SELECTED (row, call->selection) {
        Bits value = bits_load(&call->arguments[0], row);
        int distance = bits_distance(call, row);
        bool within = distance >= 0 && distance < bit_count;
        bits_store(call->result, row, within ? bits_moved_right(value, distance) : (Bits){0});
    }
    return true;
}

static bool bits_count(Call *call, Error *error) {
    (void)error;
    int bit_count = (int)integer_bit_count(call->arguments[0].type);
    FOR_SELECTED (row, call->selection) {
        Bits own = bits_moved_left(bits_load(&call->arguments[0], row), 128 - bit_count);
        call->result->integers[row] =
            __builtin_popcountll(own.low) + __builtin_popcountll(own.high);
    }
    return true;
}

// clang-format off
static const Function bit_rows[] = {
    {"&", {TAKES_INTEGER, TAKES_INTEGER}, .run = bits_combine, .variant = '&',
     .manual = {"a, b", "The bits that both have.", "12 & 10", "8"}},
    {"|", {TAKES_INTEGER, TAKES_INTEGER}, .run = bits_combine, .variant = '|',
     .manual = {"a, b", "The bits that either has.", "12 | 10", "14"}},
    {"xor", {TAKES_INTEGER, TAKES_INTEGER}, .run = bits_combine, .variant = '^',
     .manual = {"a, b", "The bits that only one has.", "xor(12, 10)", "6"}},
    {"~", {TAKES_INTEGER}, .run = bits_combine, .variant = '~',
     .manual = {"a", "Every bit inverted.", "~5", "-6"}},
    {"<<", {TAKES_INTEGER, TAKES_INTEGER}, .run = bits_shift_left,
     .manual = {"a, distance", "Shifts left. Overflow makes a bad record.", "1 << 4", "16"}},
    {">>", {TAKES_INTEGER, TAKES_INTEGER}, .run = bits_shift_right,
     .manual = {"a, distance", "Shifts right, keeping the sign.", "-8 >> 1", "-4"}},
    {"bit_count", {TYPE_HUGEINT}, TYPE_SMALLINT, .run = bits_count},
    {"bit_count", {TAKES_INTEGER}, TYPE_TINYINT, bits_count,
     .manual = {"a", "The number of bits that are set.", "bit_count(7)", "3"}},
};
// clang-format on

const FunctionFamily bit_functions = {"Bits", bit_rows, COUNT_OF(bit_rows)};
