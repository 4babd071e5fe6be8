// CEIL, FLOOR, ROUND and TRUNC. The variant is a `Rounding`, where ROUND_HALF_AWAY stands for
// Java's rule: a half goes up, toward positive infinity.
#include <math.h>

#include "base/value/decimal.h"
#include "base/value/number.h"
#include "sql/ksql/common.h"

// Drops `dropped` digits, which may be any number.
static bool digits_drop(uint64_t *value, size_t count, int64_t dropped, Rounding rounding) {
    int32_t shift = -(int32_t)MIN(dropped, 2 * DECIMAL_DIGITS_MAX);
    if (rounding == ROUND_HALF_AWAY && decimal_is_negative(value, count)) {
        // Moving one unit toward zero changes the outcome only for an exact half.
        uint64_t one[DECIMAL_WORDS_MAX] = {1};
        if (!decimal_add(value, value, one, count)) return false;
    }
    return decimal_rescale(value, value, count, shift, rounding);
}

static int64_t rounding_places(const Call *call, uint32_t row) {
    return call->argument_count > 1 ? call->arguments[1].integers[row] : 0;
}

static void decimal_row(Call *call, uint32_t row) {
    const Type *from = call->arguments[0].type, *to = call->result->type;
    size_t own_count = decimal_word_count(from), count = MIN(own_count + 1, DECIMAL_WORDS_MAX);
    int64_t places = MAX(MIN(rounding_places(call, row), from->scale), -DECIMAL_DIGITS_MAX);
    uint64_t value[DECIMAL_WORDS_MAX];
    bool fits =
        decimal_resize(value, count, vector_words(call->arguments, row), own_count) &&
        (places == from->scale ||
         digits_drop(value, count, from->scale - places, (Rounding)call->function->variant)) &&
        decimal_rescale(value, value, count, (int32_t)(to->scale - places), ROUND_NEVER) &&
        decimal_fits(value, count, to->precision) &&
        decimal_resize(vector_words(call->result, row), decimal_word_count(to), value, count);
    if (!fits) call_fail(call, row, ERROR_RANGE, "it does not fit %s", ksql_type_name(to).text);
}

// A DOUBLE is rounded as its shortest digits read, not as its exact binary value.
static void places_row(Call *call, uint32_t row) {
    double value = call->arguments[0].doubles[row];
    Rounding rounding = (Rounding)call->function->variant;
    call->result->doubles[row] = value;
    if (!isfinite(value)) {
        if (rounding == ROUND_HALF_AWAY) call_fail(call, row, ERROR_RANGE, "it is not finite");
        return;
    }
    ShortestDecimal shortest = number_shortest_double(value);
    int64_t places = MAX(rounding_places(call, row), -2 * DECIMAL_DIGITS_MAX);
    if (-(int64_t)shortest.exponent <= places) return;
    uint64_t digits = value < 0 ? 0 - shortest.digits : shortest.digits;
    if (!digits_drop(&digits, 1, -shortest.exponent - places, rounding)) digits = 0;
    double size = number_from_decimal(value < 0 ? 0 - digits : digits, (int32_t)-places);
    call->result->doubles[row] = value < 0 && size != 0 ? -size : size;
}

static void double_row(Call *call, uint32_t row) {
    double value = call->arguments[0].doubles[row], below = floor(value);
    switch (call->function->variant) {
    case ROUND_CEILING: call->result->doubles[row] = ceil(value); break;
    case ROUND_FLOOR: call->result->doubles[row] = below; break;
    case ROUND_TOWARD_ZERO: call->result->integers[row] = ksql_saturate(value); break;
    default: call->result->integers[row] = ksql_saturate(below + (value - below >= 0.5)); break;
    }
}

static bool rounding_bind(Binding *binding, Error *error) {
    static const TextRowFunction of_decimal = {.compute = decimal_row};
    static const TextRowFunction of_double = {.compute = double_row};
    static const TextRowFunction to_places = {.compute = places_row};
    if (!ksql_bind_number(binding, error)) return false;
    const Type *type = binding->result;
    int rounding = binding->function->variant;
    bool has_places = binding->argument_count > 1;
    bool gives_whole = !has_places && rounding != ROUND_CEILING && rounding != ROUND_FLOOR;
    if (type->kind == TYPE_DECIMAL) {
        binding->settings = &of_decimal;
        uint32_t whole = (uint32_t)MAX(type->precision - type->scale, 1);
        if (gives_whole) binding->result = type_decimal(binding->builder->arena, whole, 0, error);
        return binding->result != NULL;
    }
    binding->settings = has_places ? &to_places : &of_double;
    if (gives_whole) binding->result = type_of(TYPE_BIGINT);
    if (has_places) {
        binding->result = type_of(TYPE_DOUBLE);
        return binding_cast(binding, 0, binding->result, error);
    }
    if (type->kind == TYPE_DOUBLE) return true;
    binding->replacement =
        ksql_convert(binding->builder, binding->arguments[0], binding->result, false, error);
    return binding->replacement != NULL;
}

#define ROUNDS(how) .run = text_run_rows, .bind = rounding_bind, .variant = (how)

// clang-format off
static const Function rounding_rows[] = {
    {"ceil", {TAKES_ANY}, ROUNDS(ROUND_CEILING),
     .manual = {"number", "The whole number at or above it, in its own type.", "CEIL(1.25)", "2.00"}},
    {"floor", {TAKES_ANY}, ROUNDS(ROUND_FLOOR),
     .manual = {"number", "The whole number at or below it.", "FLOOR(-1.5e0)", "-2.0"}},
    {"round", {TAKES_ANY, TYPE_INTEGER}, ROUNDS(ROUND_HALF_AWAY), .optional_count = 1,
     .manual = {"number[, places]", "The nearest; a half goes up. With no places it is a BIGINT, "
                "or a DECIMAL with no fraction.", "ROUND(-2.5)", "-2"}},
    {"trunc", {TAKES_ANY, TYPE_INTEGER}, ROUNDS(ROUND_TOWARD_ZERO), .optional_count = 1,
     .manual = {"number[, places]", "Likewise, but toward zero.", "TRUNC(129.99, -1)", "120.00"}},
};
// clang-format on

KSQL_FAMILY(ksql_rounding_functions, "Numbers", rounding_rows);
