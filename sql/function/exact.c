// Exact functions of whole numbers and DECIMAL values: divisors, counting and division.
#include "base/value/decimal.h"
#include "sql/cast/range.h"
#include "sql/function/families.h"
#include "sql/function/numeric.h"

// One word more than a HUGEINT, so that a magnitude or a step on the way cannot overflow.
enum { ROOMY_WORDS = 3 };

typedef struct {
    uint64_t words[ROOMY_WORDS];
} Roomy;

static Roomy roomy_from_int64(int64_t value) {
    Roomy roomy;
    decimal_from_int64(roomy.words, ROOMY_WORDS, value);
    return roomy;
}

static Roomy roomy_magnitude(const Vector *vector, uint32_t row) {
    Roomy roomy;
    CHECK(decimal_resize(roomy.words, ROOMY_WORDS, vector_words(vector, row),
                         decimal_word_count(vector->type)));
    if (decimal_is_negative(roomy.words, ROOMY_WORDS)) {
        CHECK(decimal_negate(roomy.words, roomy.words, ROOMY_WORDS));
    }
    return roomy;
}

static bool roomy_multiply(Roomy *value, Roomy factor) {
    return decimal_multiply(value->words, value->words, factor.words, ROOMY_WORDS);
}

static bool roomy_divide(Roomy *value, Roomy divisor) {
    return decimal_divide(value->words, value->words, divisor.words, ROOMY_WORDS, 0, ROUND_NEVER);
}

static void roomy_store(Call *call, uint32_t row, Roomy value, bool fits) {
    if (!fits ||
        !decimal_resize(vector_words(call->result, row), decimal_word_count(call->result->type),
                        value.words, ROOMY_WORDS)) {
        call_fail_overflow(call, row);
    }
}

static Roomy roomy_common_divisor(Roomy left, Roomy right) {
    Roomy rest;
    while (decimal_remainder(rest.words, left.words, right.words, ROOMY_WORDS)) {
        left = right;
        right = rest;
    }
    return left;
}

// The variant is true for the least common multiple.
static bool exact_common(Call *call, Error *error) {
    (void)error;
    FOR_SELECTED (row, call->selection) {
        Roomy left = roomy_magnitude(&call->arguments[0], row);
        Roomy right = roomy_magnitude(&call->arguments[1], row);
        Roomy divisor = roomy_common_divisor(left, right);
        if (call->function->variant && roomy_divide(&left, divisor)) {
            bool fits = roomy_multiply(&left, right);
            roomy_store(call, row, left, fits);
        } else {
            roomy_store(call, row, divisor, true);
        }
    }
    return true;
}

// n! with one argument, and the ways to choose k of n with two. Either overflows within about 130
// steps, so no row takes long.
static bool exact_count(Call *call, Error *error) {
    (void)error;
    bool chooses = call->argument_count == 2;
    FOR_SELECTED (row, call->selection) {
        int64_t n = call->arguments[0].integers[row], k = call->arguments[chooses].integers[row];
        if (n < 0 || k < 0) {
            call_fail(call, row, ERROR_RANGE, "it is not defined for a negative number");
            continue;
        }
        int64_t steps = chooses ? MIN(k, n - k) : n;
        Roomy ways = roomy_from_int64(k <= n);
        bool fits = true;
        for (int64_t step = 1; fits && step <= steps; step++) {
            fits = roomy_multiply(&ways, roomy_from_int64(n - steps + step)) &&
                   (!chooses || roomy_divide(&ways, roomy_from_int64(step)));
        }
        roomy_store(call, row, ways, fits);
    }
    return true;
}

static bool exact_divide(Call *call, Error *error) {
    (void)error;
    const Type *result = call->result->type;
    const Vector *given = call->arguments;
    size_t count = MAX(decimal_word_count(given[0].type), decimal_word_count(given[1].type));
    count = MAX(count, decimal_word_count(result));
    int32_t shift = result->scale - given[0].type->scale + given[1].type->scale;
    FOR_SELECTED (row, call->selection) {
        uint64_t sides[2][DECIMAL_WORDS_MAX];
        for (size_t at = 0; at < 2; at++) {
            CHECK(decimal_resize(sides[at], count, vector_words(&given[at], row),
                                 decimal_word_count(given[at].type)));
        }
        if (decimal_sign(sides[1], count) == 0) {
            call_fail(call, row, ERROR_RANGE, "division by zero");
        } else if (!decimal_divide(sides[0], sides[0], sides[1], count, shift, ROUND_HALF_EVEN) ||
                   !decimal_fits(sides[0], count, result->precision)) {
            call_fail_overflow(call, row);
        } else {
            memcpy(vector_words(call->result, row), sides[0], result->width);
        }
    }
    return true;
}

static bool exact_bind_division(Binding *binding, Error *error) {
    enum { PLACES_MIN = 6, DIGITS_MAX = DECIMAL_STANDARD_DIGITS_MAX };
    const Type *left = binding->arguments[0]->type, *right = binding->arguments[1]->type;
    int64_t whole = left->precision - left->scale + right->scale;
    int64_t places = MAX(PLACES_MIN, MIN(left->scale + right->precision + 1, DIGITS_MAX - whole));
    if (binding->argument_count == 3) {
        const Vector *given = expression_require_constant(binding->builder, binding->arguments[2],
                                                          "the number of places", error);
        if (given == NULL) return false;
        if (!given->nulls[0]) places = given->integers[0];
        if (places < 0 || places > DIGITS_MAX) {
            return error_set(error, ERROR_BIND, "the number of places must be from 0 to %d",
                             DIGITS_MAX);
        }
    }
    uint32_t precision = (uint32_t)MIN(MAX(whole + places, 1), DIGITS_MAX);
    binding->result = type_decimal(binding->builder->arena, precision, (uint32_t)places, error);
    return binding->result != NULL;
}

// clang-format off
static const Function exact_rows[] = {
    {"gcd,greatest_common_divisor", {TYPE_BIGINT, TYPE_BIGINT}, .run = exact_common,
     .manual = {"a, b", "The greatest common divisor.", "gcd(12, -18)", "6"}},
    {"gcd,greatest_common_divisor", {TYPE_HUGEINT, TYPE_HUGEINT}, .run = exact_common},
    {"lcm,least_common_multiple", {TYPE_BIGINT, TYPE_BIGINT}, .run = exact_common, .variant = true,
     .manual = {"a, b", "The least common multiple.", "lcm(4, 6)", "12"}},
    {"lcm,least_common_multiple", {TYPE_HUGEINT, TYPE_HUGEINT}, .run = exact_common,
     .variant = true},
    {"factorial", {TYPE_BIGINT}, TYPE_HUGEINT, exact_count,
     .manual = {"n", "The product of 1 to n.", "factorial(5)", "120"}},
    {"binom", {TYPE_BIGINT, TYPE_BIGINT}, TYPE_HUGEINT, exact_count,
     .manual = {"n, k", "The number of ways to choose k things of n.", "binom(5, 2)", "10"}},
    {"decimal_division", {TYPE_DECIMAL, TYPE_DECIMAL, TYPE_INTEGER}, .run = exact_divide,
     .bind = exact_bind_division, .optional_count = 1,
     .manual = {"a, b[, places]", "The quotient as a DECIMAL, where `/` gives a DOUBLE.",
                "decimal_division(2.0, 3.0, 4)", "0.6667"}},
};
// clang-format on

const FunctionFamily exact_functions = {"Mathematics", exact_rows, COUNT_OF(exact_rows)};
