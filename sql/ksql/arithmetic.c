// + - * / and %, as Java computes them: integers wrap, a DOUBLE follows IEEE 754, and a DECIMAL is
// never rounded. A NULL operand is a failure.
#include <math.h>

#include "base/value/decimal.h"
#include "sql/ksql/common.h"
#include "sql/ksql/text_forms.h"

// The variant is the operator's character.
static ALWAYS_INLINE void integers_apply(Call *call, int symbol) {
    const int64_t *lefts = call->arguments[0].integers, *rights = call->arguments[1].integers;
    TypeKind kind = call->result->type->kind;
    FOR_SELECTED (row, call->selection) {
        uint64_t left = (uint64_t)lefts[row], right = (uint64_t)rights[row], bits = 0;
        if (symbol == '+' || symbol == '-' || symbol == '*') {
            bits = symbol == '+' ? left + right : symbol == '-' ? left - right : left * right;
        } else if (right == 0) {
            call_fail(call, row, ERROR_RANGE, "the divisor is zero");
        } else if (rights[row] == -1) { // The least value's quotient overflows.
            bits = symbol == '/' ? 0 - left : 0;
        } else {
            bits = (uint64_t)(symbol == '/' ? lefts[row] / rights[row] : lefts[row] % rights[row]);
        }
        call->result->integers[row] = ksql_wrap_integer(kind, bits);
    }
}

static ALWAYS_INLINE void doubles_apply(Call *call, int symbol) {
    FOR_SELECTED (row, call->selection) {
        double left = call->arguments[0].doubles[row], right = call->arguments[1].doubles[row];
        call->result->doubles[row] = symbol == '+'   ? left + right
                                     : symbol == '-' ? left - right
                                     : symbol == '*' ? left * right
                                     : symbol == '/' ? left / right
                                                     : fmod(left, right);
    }
}

static ALWAYS_INLINE void words_apply(Call *call, int symbol) {
    if (call->result->type->kind == TYPE_DOUBLE) {
        doubles_apply(call, symbol);
    } else {
        integers_apply(call, symbol);
    }
}

static bool arithmetic_of_words(Call *call, Error *error) {
    if (!ksql_fail_nulls(call, error)) return false;
    switch (call->function->variant) {
    case '+': words_apply(call, '+'); break;
    case '-': words_apply(call, '-'); break;
    case '*': words_apply(call, '*'); break;
    case '/': words_apply(call, '/'); break;
    default: words_apply(call, '%'); break;
    }
    return true;
}

// Leaves the result in `left`. Both have `count` words.
static bool decimals_apply(const Call *call, uint64_t *left, uint64_t *right, size_t count) {
    int32_t left_shift = call->result->type->scale - call->arguments[0].type->scale;
    int32_t right_scale = call->arguments[1].type->scale;
    int symbol = call->function->variant;
    if (symbol == '*') return decimal_multiply(left, left, right, count);
    if (symbol == '/') {
        return decimal_divide(left, left, right, count, left_shift + right_scale, ROUND_NEVER);
    }
    if (!decimal_rescale(left, left, count, left_shift, ROUND_NEVER) ||
        !decimal_rescale(right, right, count, call->result->type->scale - right_scale,
                         ROUND_NEVER)) {
        return false;
    }
    return symbol == '+'   ? decimal_add(left, left, right, count)
           : symbol == '-' ? decimal_subtract(left, left, right, count)
                           : decimal_remainder(left, left, right, count);
}

static bool arithmetic_of_decimals(Call *call, Error *error) {
    if (!ksql_fail_nulls(call, error)) return false;
    const Vector *sides = call->arguments;
    size_t left_count = decimal_word_count(sides[0].type);
    size_t right_count = decimal_word_count(sides[1].type);
    size_t result_count = decimal_word_count(call->result->type);
    size_t count = call->function->variant == '%' ? MIN(left_count + right_count, DECIMAL_WORDS_MAX)
                                                  : result_count;
    FOR_SELECTED (row, call->selection) {
        uint64_t left[DECIMAL_WORDS_MAX], right[DECIMAL_WORDS_MAX];
        if (decimal_resize(left, count, vector_words(&sides[0], row), left_count) &&
            decimal_resize(right, count, vector_words(&sides[1], row), right_count) &&
            decimals_apply(call, left, right, count) &&
            decimal_resize(vector_words(call->result, row), result_count, left, count)) {
            continue;
        }
        if (decimal_sign(vector_words(&sides[1], row), right_count) == 0) {
            call_fail(call, row, ERROR_RANGE, "the divisor is zero");
        } else {
            call_fail(call, row, ERROR_RANGE,
                      "the result is not exact, and a DECIMAL never rounds");
        }
    }
    return true;
}

static const Type *decimal_result_type(int symbol, const Type *left, const Type *right,
                                       Arena *arena, Error *error) {
    int left_whole = left->precision - left->scale, right_whole = right->precision - right->scale;
    int scale = MAX(left->scale, right->scale), whole = MAX(left_whole, right_whole) + 1;
    if (symbol == '*') {
        scale = left->scale + right->scale;
        whole = left_whole + right_whole + 1;
    } else if (symbol == '/') {
        scale = MAX(6, left->scale + right->precision + 1);
        whole = left_whole + right->scale;
    } else if (symbol == '%') {
        whole = MIN(left_whole, right_whole);
    }
    return type_decimal(arena, (uint32_t)(whole + scale), (uint32_t)scale, error);
}

static bool texts_join(Call *call, Error *error) {
    FOR_SELECTED (row, call->selection) {
        ksql_format_value(&call->text, &call->arguments[0], row);
        ksql_format_value(&call->text, &call->arguments[1], row);
        if (!call_keep_text(call, row, error)) return false;
    }
    return true;
}

static bool arithmetic_bind(Binding *binding, Error *error) {
    const Type *left = binding->arguments[0]->type, *right = binding->arguments[1]->type;
    int symbol = binding->function->variant;
    if (symbol == '+' && left->kind == TYPE_TEXT && right->kind == TYPE_TEXT) {
        binding->run = texts_join;
        return true;
    }
    if (!type_is_numeric(left) || !type_is_numeric(right)) {
        return error_set(error, ERROR_BIND, "operator %c cannot take %s and %s", symbol,
                         ksql_type_name(left).text, ksql_type_name(right).text);
    }
    if (MAX(left->kind, right->kind) == TYPE_DECIMAL) {
        binding->run = arithmetic_of_decimals;
        binding->result = decimal_result_type(symbol, left, right, binding->builder->arena, error);
    } else {
        binding->result = ksql_unify_strictly(binding->builder, binding->arguments, 2, error);
    }
    return binding->result != NULL;
}

static bool sign_apply(Call *call, Error *error) {
    if (!ksql_fail_nulls(call, error)) return false;
    const Vector *from = call->arguments;
    Vector *to = call->result;
    if (call->function->variant == '+') {
        to->data = from->data;
        return true;
    }
    FOR_SELECTED (row, call->selection) {
        if (to->type->kind == TYPE_DOUBLE) {
            to->doubles[row] = -from->doubles[row];
        } else if (to->type->layout == LAYOUT_INTEGER) {
            to->integers[row] = ksql_wrap_integer(to->type->kind, 0 - from->words[row]);
        } else if (!decimal_negate(vector_words(to, row), vector_words(from, row),
                                   decimal_word_count(to->type))) {
            call_fail(call, row, ERROR_RANGE, "the result is out of range");
        }
    }
    return true;
}

static bool sign_bind(Binding *binding, Error *error) {
    return type_is_numeric(binding->result) ||
           error_set(error, ERROR_BIND, "operator %c cannot take %s", binding->function->variant,
                     ksql_type_name(binding->result).text);
}

static bool concatenation_bind(Binding *binding, Error *error) {
    binding->replacement = ksql_apply(binding->builder, "concat", binding->arguments, 2, error);
    return binding->replacement != NULL;
}

#define INFIX(symbol)                                                            \
    {TAKES_ANY, TAKES_ANY}, .run = arithmetic_of_words, .bind = arithmetic_bind, \
                            .variant = (symbol), .sees_nulls = true
#define PREFIX(symbol) \
    {TAKES_ANY}, .run = sign_apply, .bind = sign_bind, .variant = (symbol), .sees_nulls = true

// clang-format off
static const Function arithmetic_rows[] = {
    {"+", INFIX('+'),
     .manual = {"a, b", "The sum, or two strings joined. Integers wrap around.",
                "2147483647 + 1", "-2147483648"}},
    {"-", INFIX('-'), .manual = {"a, b", "The difference.", "5 - 0.25", "4.75"}},
    {"*", INFIX('*'), .manual = {"a, b", "The product.", "1.5 * 1.5", "2.25"}},
    {"/", INFIX('/'),
     .manual = {"a, b", "The quotient: cut for integers, and a failure for a DECIMAL if inexact.",
                "7 / 2", "3"}},
    {"%", INFIX('%'), .manual = {"a, b", "The remainder, with the sign of a.", "-7 % 2", "-1"}},
    {"+", PREFIX('+')},
    {"-", PREFIX('-')},
    {"||", {TAKES_ANY, TAKES_ANY}, .bind = concatenation_bind, .sees_nulls = true,
     .manual = {"a, b", "CONCAT(a, b).", "'a' || CAST(NULL AS STRING)", "a"}},
};
// clang-format on

KSQL_FAMILY(ksql_arithmetic_operators, "Operators", arithmetic_rows);
