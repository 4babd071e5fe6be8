// round and its kin, on every type of number. A row's variant is its `Rounding`.
#include <math.h>

#include "base/value/decimal.h"
#include "sql/cast/range.h"
#include "sql/function/families.h"
#include "sql/function/numeric.h"

static ALWAYS_INLINE double round_to_whole(double value, Rounding rounding) {
    switch (rounding) {
    case ROUND_HALF_EVEN: return nearbyint(value);
    case ROUND_TOWARD_ZERO: return trunc(value);
    case ROUND_FLOOR: return floor(value);
    case ROUND_CEILING: return ceil(value);
    default: return round(value);
    }
}

// Scales, rounds and scales back, as DuckDB does, so that the last digits agree with its own.
static double round_to_places(double value, int64_t places, Rounding rounding) {
    uint64_t digits = places < 0 ? 0 - (uint64_t)places : (uint64_t)places;
    double unit = digits < COUNT_OF(number_exact_powers_of_ten) ? number_exact_powers_of_ten[digits]
                                                                : pow(10, (double)digits);
    double rounded = places < 0 ? round_to_whole(value / unit, rounding) * unit
                                : round_to_whole(value * unit, rounding) / unit;
    if (isfinite(rounded)) return rounded;
    return places < 0 && rounding != ROUND_TOWARD_ZERO && isfinite(value) ? 0 : value;
}

static void round_doubles(Call *call, Rounding rounding) {
    const double *values = call->arguments[0].doubles;
    double *results = call->result->doubles;
    FOR_SELECTED (row, call->selection) {
        results[row] =
            call->argument_count == 1
                ? round_to_whole(values[row], rounding)
                : round_to_places(values[row], call->arguments[1].integers[row], rounding);
    }
    call_narrow_floats(call);
}

// An integer or DECIMAL. A word to spare holds a value that rounding has carried past its type.
static bool round_exactly(const Vector *from, Vector *to, uint32_t row, int64_t places,
                          Rounding rounding) {
    const Type *source = from->type, *target = to->type;
    size_t count = decimal_word_count(source), roomy = MIN(count + 1, DECIMAL_WORDS_MAX);
    int32_t kept = (int32_t)MIN(MAX(places, -DECIMAL_DIGITS_MAX - 1), source->scale);
    uint64_t value[DECIMAL_WORDS_MAX], *result = vector_words(to, row);
    if (!decimal_resize(value, roomy, vector_words(from, row), count) ||
        !decimal_rescale(value, value, roomy, kept - source->scale, rounding) ||
        !decimal_rescale(value, value, roomy, target->scale - kept, ROUND_NEVER) ||
        !decimal_resize(result, decimal_word_count(target), value, roomy)) {
        return false;
    }
    if (target->layout == LAYOUT_INTEGER) return range_holds(type_range(target), to->integers[row]);
    return target->kind == TYPE_HUGEINT || decimal_fits(value, roomy, target->precision);
}

static bool round_run(Call *call, Error *error) {
    (void)error;
    Rounding rounding = (Rounding)call->function->variant;
    if (call->result->type->layout == LAYOUT_DOUBLE) {
        round_doubles(call, rounding);
        return true;
    }
    FOR_SELECTED (row, call->selection) {
        int64_t places = call->argument_count > 1 ? call->arguments[1].integers[row] : 0;
        if (!round_exactly(&call->arguments[0], call->result, row, places, rounding)) {
            call_fail_overflow(call, row);
        }
    }
    return true;
}

// A DECIMAL keeps only the places that were asked for.
static bool round_bind(Binding *binding, Error *error) {
    const Type *type = binding->result;
    if (type_is_integer(type) && binding->argument_count == 1) {
        return binding_pass_through(binding, error);
    }
    if (type->kind != TYPE_DECIMAL) return true;
    int64_t places = 0;
    if (binding->argument_count > 1) {
        const Vector *given = expression_require_constant(
            binding->builder, binding->arguments[1], "the number of places of a DECIMAL", error);
        if (given == NULL) return false;
        places = given->nulls[0] ? type->scale : given->integers[0];
    }
    bool carries = places < 0 && type->scale == 0 &&
                   type->precision < DECIMAL_STANDARD_DIGITS_MAX &&
                   binding->function->variant != ROUND_TOWARD_ZERO;
    binding->result = type_decimal(binding->builder->arena, (uint32_t)type->precision + carries,
                                   (uint32_t)MIN(MAX(places, 0), type->scale), error);
    return binding->result != NULL;
}

#define ROUNDS(rounding) .run = round_run, .bind = round_bind, .variant = (rounding)

// clang-format off
static const Function rounding_rows[] = {
    {"round", {TAKES_NUMBER, TYPE_BIGINT}, ROUNDS(ROUND_HALF_AWAY), .optional_count = 1,
     .manual = {"x[, places]", "The nearest, a half going away from zero. Places may be negative.",
                "round(2.345, 2)", "2.35"}},
    {"round_even,roundbankers", {TAKES_NUMBER, TYPE_BIGINT}, ROUNDS(ROUND_HALF_EVEN),
     .optional_count = 1,
     .manual = {"x[, places]", "The nearest, a half going to the even digit.",
                "round_even(2.345, 2)", "2.34"}},
    {"trunc", {TAKES_NUMBER, TYPE_BIGINT}, ROUNDS(ROUND_TOWARD_ZERO), .optional_count = 1,
     .manual = {"x[, places]", "Cuts toward zero.", "trunc(-2.7)", "-2"}},
    {"floor", {TYPE_DOUBLE}, ROUNDS(ROUND_FLOOR),
     .manual = {"x", "The greatest whole number that is not above it.", "floor(-2.1)", "-3"}},
    {"floor", {TYPE_FLOAT}, ROUNDS(ROUND_FLOOR)},
    {"floor", {TYPE_DECIMAL}, ROUNDS(ROUND_FLOOR)},
    {"ceil,ceiling", {TYPE_DOUBLE}, ROUNDS(ROUND_CEILING),
     .manual = {"x", "The least whole number that is not below it.", "ceil(2.1)", "3"}},
    {"ceil,ceiling", {TYPE_FLOAT}, ROUNDS(ROUND_CEILING)},
    {"ceil,ceiling", {TYPE_DECIMAL}, ROUNDS(ROUND_CEILING)},
};
// clang-format on

const FunctionFamily rounding_functions = {"Mathematics", rounding_rows, COUNT_OF(rounding_rows)};
