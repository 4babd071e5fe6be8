// The builders that choose no function: constants, inputs, TRY and the lazy choices.
#include "base/value/decimal.h"
#include "base/value/number.h"
#include "sql/cast/range.h"
#include "sql/expression/node.h"

enum {
    // `a AND b AND c` is built a term at a time. Terms join one node until it has this many, which
    // keeps a long chain both shallow and cheap to build.
    CHAIN_TERMS_MAX = 64,
};

// `data` is one value in the layout of a type that is not nested.
static const Expression *constant_from_data(ExpressionBuilder *builder, const Type *type,
                                            void *data, bool literal, Error *error) {
    Vector value = {.type = type, .count = 1, .nulls = (uint8_t[]){0}, .data = data};
    Expression model = {
        .kind = EXPRESSION_CONSTANT, .type = type, .value = value, .literal = literal};
    return expression_make(builder, &model, error);
}

// The least of INTEGER, BIGINT and HUGEINT that holds the value.
static TypeKind literal_integer_kind(const uint64_t words[2]) {
    int64_t value;
    if (!decimal_to_int64(words, 2, &value)) return TYPE_HUGEINT;
    return value >= -INT32_MAX && value <= INT32_MAX ? TYPE_INTEGER : TYPE_BIGINT;
}

const Expression *expression_number(ExpressionBuilder *builder, Bytes digits, Error *error) {
    const Dialect *dialect = builder_dialect(builder);
    if (dialect != NULL) return dialect->number(builder, digits, error);
    double nearest;
    if (!number_parse_double(digits, &nearest) || __builtin_isinf(nearest)) {
        error_set(error, ERROR_BIND, "the number %.*s is out of range", BYTES_SHOWN(digits));
        return NULL;
    }
    uint32_t precision = 0, scale = 0;
    bool has_point = false, has_exponent = false;
    for (size_t at = 0; at < digits.size; at++) {
        has_point |= digits.data[at] == '.';
        has_exponent |= ascii_is_letter(digits.data[at]);
        precision += ascii_is_digit(digits.data[at]);
        scale += has_point && ascii_is_digit(digits.data[at]);
    }
    uint64_t words[2];
    if (has_exponent || (has_point && precision > DECIMAL_STANDARD_DIGITS_MAX) ||
        !decimal_parse(words, 2, scale, digits, ROUND_NEVER)) {
        return constant_from_data(builder, type_of(TYPE_DOUBLE), &nearest, false, error);
    }
    const Type *type = has_point ? type_decimal(builder->arena, precision, scale, error)
                                 : type_of(literal_integer_kind(words));
    return type == NULL ? NULL : constant_from_data(builder, type, words, !has_point, error);
}

const Expression *expression_text(ExpressionBuilder *builder, Bytes text, Error *error) {
    return constant_from_data(builder, type_of(TYPE_TEXT), &text, true, error);
}

const Expression *expression_integer(ExpressionBuilder *builder, TypeKind kind, int64_t value,
                                     Error *error) {
    uint8_t truth = value != 0;
    void *data = kind == TYPE_BOOLEAN ? (void *)&truth : &value;
    return constant_from_data(builder, type_of(kind), data, false, error);
}

const Expression *expression_constant(ExpressionBuilder *builder, const Vector *vector,
                                      uint32_t row, Error *error) {
    Expression model = {.kind = EXPRESSION_CONSTANT, .type = vector->type};
    if (!vector_gather(&model.value, vector, &row, 1, builder->arena, error)) return NULL;
    return expression_make(builder, &model, error);
}

const Expression *expression_null(ExpressionBuilder *builder, const Type *type, Error *error) {
    Expression model = {.kind = EXPRESSION_CONSTANT, .type = type};
    if (!vector_create(&model.value, type, 1, builder->arena, error)) return NULL;
    vector_set_null(&model.value, 0);
    return expression_make(builder, &model, error);
}

const Expression *expression_input(ExpressionBuilder *builder, ExpressionKind kind, uint32_t index,
                                   const Type *type, Error *error) {
    Expression model = {.kind = kind, .type = type, .index = index};
    return expression_make(builder, &model, error);
}

const Expression *expression_field(ExpressionBuilder *builder, const Expression *parent,
                                   uint32_t index, Error *error) {
    CHECK(index < parent->type->field_count);
    Expression model = {.kind = EXPRESSION_FIELD,
                        .type = parent->type->fields[index].type,
                        .arguments = &parent,
                        .argument_count = 1,
                        .index = index};
    return expression_make(builder, &model, error);
}

const Expression *expression_try(ExpressionBuilder *builder, const Expression *operand,
                                 Error *error) {
    Expression model = {
        .kind = EXPRESSION_TRY, .type = operand->type, .arguments = &operand, .argument_count = 1};
    return expression_make(builder, &model, error);
}

const Expression *expression_excuse(ExpressionBuilder *builder, const Expression *operand,
                                    Error *error) {
    if (operand->kind <= EXPRESSION_FIELD || operand->kind == EXPRESSION_TRY) return operand;
    Expression model = {.kind = EXPRESSION_TRY,
                        .type = operand->type,
                        .arguments = &operand,
                        .argument_count = 1,
                        .index = 1};
    return expression_make(builder, &model, error);
}

// Casts every `step`th of the first `count` items to BOOLEAN.
static bool choice_cast_conditions(ExpressionBuilder *builder, const Expression **items,
                                   size_t count, size_t step, Error *error) {
    for (size_t at = 0; at < count; at += step) {
        items[at] =
            expression_cast(builder, items[at], type_of(TYPE_BOOLEAN), CAST_EXPLICIT, error);
        if (items[at] == NULL) return false;
    }
    return true;
}

// `items` has room for an ELSE, which is added if it is missing.
static const Type *choice_check_case(ExpressionBuilder *builder, const Expression **items,
                                     uint32_t *count, Error *error) {
    if (*count % 2 == 0) items[(*count)++] = expression_null(builder, type_of(TYPE_NULL), error);
    uint32_t last = *count - 1, result_count = last / 2 + 1;
    if (items[last] == NULL || !choice_cast_conditions(builder, items, last, 2, error)) return NULL;
    const Expression **results =
        arena_reserve_array(builder->arena, result_count, sizeof *results, error);
    if (results == NULL) return NULL;
    for (uint32_t at = 0; at < result_count; at++) {
        results[at] = items[MIN(2 * at + 1, last)];
    }
    const Type *type = expression_unify(builder, results, result_count, UNIFY_VALUES, error);
    for (uint32_t at = 0; at < result_count; at++) {
        items[MIN(2 * at + 1, last)] = results[at];
    }
    return type;
}

const Expression *expression_choice(ExpressionBuilder *builder, ExpressionKind kind,
                                    const Expression *const *arguments, size_t count,
                                    Error *error) {
    CHECK(count > 0);
    for (size_t at = 0; at < count; at++) {
        if (arguments[at] == NULL) return NULL;
    }
    const Dialect *dialect = builder_dialect(builder);
    if (dialect != NULL) return dialect->choice(builder, kind, arguments, count, error);
    bool logical = kind == EXPRESSION_AND || kind == EXPRESSION_OR;
    const Expression *first = arguments[0];
    bool chained = logical && first->kind == kind && first->argument_count < CHAIN_TERMS_MAX;
    uint32_t head_count = chained ? first->argument_count : 1;
    const Expression **items =
        arena_reserve_array(builder->arena, head_count + count, sizeof *items, error);
    if (items == NULL) return NULL;
    memcpy(items, chained ? first->arguments : arguments, head_count * sizeof *items);
    memcpy(items + head_count, arguments + 1, (count - 1) * sizeof *items);

    Expression model = {
        .kind = kind, .arguments = items, .argument_count = head_count + (uint32_t)count - 1};
    if (kind == EXPRESSION_CASE) {
        model.type = choice_check_case(builder, items, &model.argument_count, error);
    } else if (kind == EXPRESSION_COALESCE) {
        model.type = expression_unify(builder, items, count, UNIFY_VALUES, error);
    } else if (choice_cast_conditions(builder, items, model.argument_count, 1, error)) {
        model.type = type_of(TYPE_BOOLEAN);
    }
    if (model.type == NULL) return NULL;
    return model.argument_count == 1 ? items[0] : expression_make(builder, &model, error);
}
