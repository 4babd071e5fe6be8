// The arithmetic operators on numbers. Integers and DECIMAL values are exact or fail their row;
// FLOAT and DOUBLE follow IEEE 754.
#include <math.h>

#include "base/value/decimal.h"
#include "sql/cast/range.h"
#include "sql/function/families.h"
#include "sql/function/numeric.h"

typedef enum {
    OPERATION_ADD,
    OPERATION_SUBTRACT,
    OPERATION_MULTIPLY,
    OPERATION_DIVIDE,
    OPERATION_QUOTIENT, // `//`, which refuses to divide by zero.
    OPERATION_REMAINDER,
} Operation;

void call_fail_overflow(Call *call, uint32_t row) {
    call_fail(call, row, ERROR_RANGE, "the result does not fit %s",
              type_name(call->result->type).text);
}

static NEVER_INLINE void arithmetic_fail(Call *call, uint32_t row, bool by_zero) {
    if (!by_zero) {
        call_fail_overflow(call, row);
        return;
    }
    Error reason;
    error_set(&reason, ERROR_RANGE, "division by zero");
    error_hint(&reason, "divide by nullif(divisor, 0) to get NULL instead");
    call_fail_with(call, row, &reason);
}

static ALWAYS_INLINE bool integer_operate(Operation operation, int64_t left, int64_t right,
                                          int64_t *result) {
    switch (operation) {
    case OPERATION_ADD: return !__builtin_add_overflow(left, right, result);
    case OPERATION_SUBTRACT: return !__builtin_sub_overflow(left, right, result);
    case OPERATION_MULTIPLY: return !__builtin_mul_overflow(left, right, result);
    case OPERATION_REMAINDER:
        *result = right == 0 || right == -1 ? 0 : left % right; // INT64_MIN % -1 would trap.
        return right != 0;
    default:
        if (right == 0 || (right == -1 && left == INT64_MIN)) return false;
        *result = left / right;
        return true;
    }
}

static ALWAYS_INLINE void arithmetic_on_integers(Call *call, Operation operation) {
    Selection selection = call->selection;
    IntegerRange range = type_range(call->result->type);
    uint32_t left_mask = call_row_mask(call, 0), right_mask = call_row_mask(call, 1);
    const int64_t *left = call->arguments[0].integers, *right = call->arguments[1].integers;
    int64_t *results = call->result->integers;
    FOR_SELECTED (row, selection) {
        int64_t value = 0, other = right[row & right_mask];
        if (UNLIKELY(!integer_operate(operation, left[row & left_mask], other, &value) ||
                     !range_holds(range, value))) {
            arithmetic_fail(call, row, other == 0);
        }
        results[row] = value;
    }
}

static ALWAYS_INLINE double double_operate(Operation operation, double left, double right) {
    switch (operation) {
    case OPERATION_ADD: return left + right;
    case OPERATION_SUBTRACT: return left - right;
    case OPERATION_MULTIPLY: return left * right;
    case OPERATION_REMAINDER: return fmod(left, right);
    default: return left / right;
    }
}

static ALWAYS_INLINE void arithmetic_on_doubles(Call *call, Operation operation) {
    Selection selection = call->selection;
    uint32_t left_mask = call_row_mask(call, 0), right_mask = call_row_mask(call, 1);
    const double *left = call->arguments[0].doubles, *right = call->arguments[1].doubles;
    double *results = call->result->doubles;
    FOR_SELECTED (row, selection) {
        double other = right[row & right_mask];
        results[row] = double_operate(operation, left[row & left_mask], other);
        if (operation == OPERATION_QUOTIENT && other == 0) arithmetic_fail(call, row, true);
    }
    call_narrow_floats(call);
}

static bool wide_is_narrow(const uint64_t value[2]) {
    return value[1] == 0 - (value[0] >> 63);
}

static bool wide_operate(Operation operation, uint64_t *result, const uint64_t *left,
                         const uint64_t *right, size_t count) {
    int64_t narrow; // Most values of a wide type are small.
    if (count == 2 && wide_is_narrow(left) && wide_is_narrow(right) &&
        integer_operate(operation, (int64_t)left[0], (int64_t)right[0], &narrow)) {
        decimal_from_int64(result, 2, narrow);
        return true;
    }
    switch (operation) {
    case OPERATION_ADD: return decimal_add(result, left, right, count);
    case OPERATION_SUBTRACT: return decimal_subtract(result, left, right, count);
    case OPERATION_MULTIPLY: return decimal_multiply(result, left, right, count);
    case OPERATION_REMAINDER: return decimal_remainder(result, left, right, count);
    default: return decimal_divide(result, left, right, count, 0, ROUND_TOWARD_ZERO);
    }
}

static bool wide_fits(const uint64_t *value, const Type *type) {
    size_t count = decimal_word_count(type);
    return type->kind == TYPE_HUGEINT || (count == 2 && wide_is_narrow(value)) ||
           decimal_fits(value, count, type->precision);
}

static void arithmetic_on_wide(Call *call, Operation operation) {
    const Type *type = call->result->type;
    size_t count = decimal_word_count(type);
    uint32_t left_mask = call_row_mask(call, 0), right_mask = call_row_mask(call, 1);
    FOR_SELECTED (row, call->selection) {
        uint64_t *result = vector_words(call->result, row);
        const uint64_t *left = vector_words(&call->arguments[0], row & left_mask);
        const uint64_t *right = vector_words(&call->arguments[1], row & right_mask);
        if (!wide_operate(operation, result, left, right, count) || !wide_fits(result, type)) {
            arithmetic_fail(call, row, decimal_sign(right, count) == 0);
        }
    }
}

static ALWAYS_INLINE void arithmetic_as(Call *call, Operation operation) {
    switch (call->result->type->layout) {
    case LAYOUT_INTEGER: arithmetic_on_integers(call, operation); break;
    case LAYOUT_DOUBLE: arithmetic_on_doubles(call, operation); break;
    default: arithmetic_on_wide(call, operation);
    }
}

// Each case is compiled to loops of its own.
static bool arithmetic_run(Call *call, Error *error) {
    (void)error;
    switch ((Operation)call->function->variant) {
    case OPERATION_ADD: arithmetic_as(call, OPERATION_ADD); break;
    case OPERATION_SUBTRACT: arithmetic_as(call, OPERATION_SUBTRACT); break;
    case OPERATION_MULTIPLY: arithmetic_as(call, OPERATION_MULTIPLY); break;
    case OPERATION_DIVIDE: arithmetic_on_doubles(call, OPERATION_DIVIDE); break;
    case OPERATION_QUOTIENT: arithmetic_as(call, OPERATION_QUOTIENT); break;
    case OPERATION_REMAINDER: arithmetic_as(call, OPERATION_REMAINDER); break;
    }
    return true;
}

static bool arithmetic_cast_decimal(Binding *binding, uint32_t argument, uint32_t precision,
                                    uint32_t scale, Error *error) {
    const Type *type = type_decimal(binding->builder->arena, precision, scale, error);
    return type != NULL && binding_cast(binding, argument, type, error);
}

// Gives a DECIMAL result DuckDB's digits, and its operands as many words. A product's operands keep
// their scales, which add up to its own; otherwise they take its scale.
static bool arithmetic_bind(Binding *binding, Error *error) {
    const Type *left = binding->arguments[0]->type, *right = binding->arguments[1]->type;
    if (left->kind != TYPE_DECIMAL) return true;
    Operation operation = (Operation)binding->function->variant;
    bool product = operation == OPERATION_MULTIPLY;
    uint32_t widest = MAX(left->precision, right->precision);
    uint32_t most = MAX(widest, DECIMAL_STANDARD_DIGITS_MAX);
    uint32_t whole = (uint32_t)MAX(left->precision - left->scale, right->precision - right->scale);
    uint32_t scale =
        product ? (uint32_t)left->scale + right->scale : MAX(left->scale, right->scale);
    uint32_t precision = product ? (uint32_t)left->precision + right->precision
                                 : whole + scale + (operation != OPERATION_REMAINDER);
    if (scale > most) {
        error_set(error, ERROR_BIND, "the product of %s and %s has more than %" PRIu32 " places",
                  type_name(left).text, type_name(right).text, most);
        return error_hint(error, "cast one of them to DOUBLE, or to a DECIMAL with fewer places");
    }
    if (operation == OPERATION_REMAINDER && precision > most) {
        binding->result = type_of(TYPE_DOUBLE);
        return binding_cast(binding, 0, binding->result, error) &&
               binding_cast(binding, 1, binding->result, error);
    }
    if (product && widest <= DECIMAL_NARROW_DIGITS_MAX && scale < DECIMAL_NARROW_DIGITS_MAX) {
        most = DECIMAL_NARROW_DIGITS_MAX;
    }
    precision = MIN(precision, most);
    binding->result = type_decimal(binding->builder->arena, precision, scale, error);
    return binding->result != NULL &&
           arithmetic_cast_decimal(binding, 0, precision, product ? left->scale : scale, error) &&
           arithmetic_cast_decimal(binding, 1, precision, product ? right->scale : scale, error);
}

// The variant is true for `abs`, which leaves alone what is not negative.
static bool arithmetic_negate(Call *call, Error *error) {
    (void)error;
    const Vector *values = &call->arguments[0];
    const Type *type = values->type;
    bool absolute = call->function->variant;
    size_t count = decimal_word_count(type);
    FOR_SELECTED (row, call->selection) {
        if (type->layout == LAYOUT_DOUBLE) {
            double value = values->doubles[row];
            call->result->doubles[row] = absolute ? fabs(value) : -value;
        } else if (type->layout == LAYOUT_INTEGER) {
            int64_t value = values->integers[row], *result = &call->result->integers[row];
            if (__builtin_mul_overflow(value, absolute && value >= 0 ? 1 : -1, result) ||
                !range_holds(type_range(type), *result)) {
                call_fail_overflow(call, row);
            }
        } else if (absolute && !decimal_is_negative(vector_words(values, row), count)) {
            memcpy(vector_words(call->result, row), vector_words(values, row), type->width);
        } else if (!decimal_negate(vector_words(call->result, row), vector_words(values, row),
                                   count)) {
            call_fail_overflow(call, row);
        }
    }
    return true;
}

#define OPERATES(takes, operation)                                                          \
    {takes, takes}, .run = arithmetic_run, .bind = arithmetic_bind, .variant = (operation), \
                    .takes_constants = true

// clang-format off
static const Function arithmetic_rows[] = {
    {"+,add", OPERATES(TAKES_NUMBER, OPERATION_ADD),
     .manual = {"a, b", "The sum. Overflow makes a bad record.", "0.1 + 0.2", "0.3"}},
    {"+,add", {TAKES_NUMBER}, .bind = binding_pass_through},
    {"-,subtract", OPERATES(TAKES_NUMBER, OPERATION_SUBTRACT),
     .manual = {"a, b", "The difference; with one operand, its negation.", "5 - 7", "-2"}},
    {"-,subtract", {TAKES_NUMBER}, .run = arithmetic_negate},
    {"*,multiply", OPERATES(TAKES_NUMBER, OPERATION_MULTIPLY),
     .manual = {"a, b", "The product.", "1.5 * 1.25", "1.875"}},
    {"/", OPERATES(TYPE_DOUBLE, OPERATION_DIVIDE),
     .manual = {"a, b", "The quotient as a DOUBLE; infinite or NaN if b is 0.", "7 / 2", "3.5"}},
    {"/", OPERATES(TYPE_FLOAT, OPERATION_DIVIDE)},
    {"//,divide", OPERATES(TAKES_INTEGER, OPERATION_QUOTIENT),
     .manual = {"a, b", "The quotient, cut toward zero if both are integers.", "-7 // 2", "-3"}},
    {"//,divide", OPERATES(TYPE_DOUBLE, OPERATION_QUOTIENT)},
    {"//,divide", OPERATES(TYPE_FLOAT, OPERATION_QUOTIENT)},
    {"%,mod", OPERATES(TAKES_NUMBER, OPERATION_REMAINDER),
     .manual = {"a, b", "The remainder, with the sign of a.", "-7 % 2", "-1"}},
    {"abs,@", {TAKES_NUMBER}, .run = arithmetic_negate, .variant = true,
     .manual = {"x", "The absolute value.", "abs(-1.5)", "1.5"}},
};
// clang-format on

const FunctionFamily arithmetic_functions = {"Arithmetic", arithmetic_rows,
                                             COUNT_OF(arithmetic_rows)};
