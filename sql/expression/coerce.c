// Which types become which without being asked, and the common type of several values.
#include <float.h>

#include "base/value/decimal.h"
#include "sql/cast/cast.h"
#include "sql/cast/range.h"
#include "sql/expression/node.h"

enum {
    COST_LITERAL_SAVING = 90,
    COST_TEXT_LITERAL = 20,
    COST_LAST_RESORT = 1000,
};

// DuckDB's order of preference, which decides, say, that `floor(1)` is a DOUBLE.
static uint32_t coercion_target_cost(TypeKind kind) {
    switch (kind) {
    case TYPE_BIGINT: return 101;
    case TYPE_INTEGER: return 102;
    case TYPE_HUGEINT: return 103;
    case TYPE_DOUBLE: return 104;
    case TYPE_DECIMAL: return 105;
    case TYPE_TIMESTAMP: return 120;
    case TYPE_TIMESTAMPTZ: return 123;
    case TYPE_TEXT: return 149;
    case TYPE_JSON: return 220;
    default: return kind >= TYPE_LIST ? 160 : 110;
    }
}

// Within the numbers, and within the moments, a kind widens to those that follow it.
static bool kind_widens(TypeKind from, TypeKind to) {
    bool numbers = from >= TYPE_TINYINT && to <= TYPE_DOUBLE;
    bool moments = (from == TYPE_DATE || from == TYPE_TIMESTAMP) &&
                   (to == TYPE_TIMESTAMP || to == TYPE_TIMESTAMPTZ);
    return from < to && (numbers || moments);
}

static bool is_text_literal(const Expression *value) {
    return value->literal && value->type->kind == TYPE_TEXT;
}

static bool integer_literal_fits(const Expression *value, TypeKind kind) {
    if (!value->literal || !type_is_integer(value->type)) return false;
    if (kind < TYPE_TINYINT || kind > TYPE_DOUBLE) return false;
    uint64_t converted[2];
    return kind > TYPE_HUGEINT ||
           decimal_convert(converted, type_of(kind), value->value.words, value->type, ROUND_NEVER);
}

uint32_t coercion_cost(const Expression *value, TypeKind kind) {
    TypeKind from = value->type->kind;
    uint32_t cost = coercion_target_cost(kind);
    if (from == kind) return 0;
    if (is_text_literal(value)) {
        return kind == TYPE_DECIMAL || kind >= TYPE_LIST ? COST_IMPOSSIBLE : COST_TEXT_LITERAL;
    }
    if (integer_literal_fits(value, kind)) return cost - COST_LITERAL_SAVING;
    if (from == TYPE_NULL || kind == TYPE_JSON || kind_widens(from, kind)) return cost;
    if (kind == TYPE_TEXT && from == TYPE_JSON) return cost;
    if (kind == TYPE_DOUBLE && value->type->mixed) return COST_LAST_RESORT;
    // A sampled date or timestamp was text to whoever wrote it.
    bool is_moment = from >= TYPE_DATE && from <= TYPE_TIMESTAMPTZ;
    return kind == TYPE_TEXT && is_moment ? COST_LAST_RESORT : COST_IMPOSSIBLE;
}

static const Expression *mixed_as_text(ExpressionBuilder *builder, const Expression *mixed,
                                       Error *error) {
    const Expression *arguments[] = {mixed, expression_text(builder, BYTES("$"), error)};
    return expression_apply(builder, "json_extract_string", arguments, COUNT_OF(arguments), error);
}

const Expression *expression_cast(ExpressionBuilder *builder, const Expression *operand,
                                  const Type *type, CastMode mode, Error *error) {
    const Dialect *dialect = builder_dialect(builder);
    if (dialect != NULL) return dialect->cast(builder, operand, type, mode, error);
    if (type_equal(operand->type, type)) {
        return operand->literal ? expression_constant(builder, &operand->value, 0, error) : operand;
    }
    if (operand->type->mixed && type->kind == TYPE_TEXT) {
        return mixed_as_text(builder, operand, error);
    }
    bool exists = cast_exists(operand->type, type);
    if ((operand->kind == EXPRESSION_CONSTANT && operand->value.nulls[0]) ||
        (mode == CAST_TRY && !exists)) {
        return expression_null(builder, type, error);
    }
    if (!exists) {
        error_set(error, ERROR_BIND, "%s cannot be cast to %s", type_name(operand->type).text,
                  type_name(type).text);
        return NULL;
    }
    if (mode == CAST_IMPLICIT && !is_text_literal(operand) &&
        coercion_cost(operand, type->kind) == COST_IMPOSSIBLE) {
        error_set(error, ERROR_BIND, "expected %s, but found %s", type_name(type).text,
                  type_name(operand->type).text);
        error_hint(error, "add a CAST");
        return NULL;
    }
    Expression model = {.kind = EXPRESSION_CAST,
                        .type = type,
                        .arguments = &operand,
                        .argument_count = 1,
                        .forgives = mode == CAST_TRY};
    return expression_make(builder, &model, error);
}

typedef struct {
    Arena *arena;
    UnifyMode mode;
} Unification;

static const Type *unify_types(const Unification *unification, const Type *left, const Type *right,
                               Error *error);

static const Type *unify_refuse(const Unification *unification, const Type *left, const Type *right,
                                Error *error) {
    error_set(error, ERROR_BIND, "cannot %s %s with %s",
              unification->mode == UNIFY_VALUES ? "mix" : "compare", type_name(left).text,
              type_name(right).text);
    error_hint(error, "add a CAST, so that both have one type");
    return NULL;
}

// Past 38 digits, two DECIMAL values give up their last places, but a comparison or an integer
// takes the risk of overflow instead.
static const Type *unify_decimals(const Unification *unification, const Type *left,
                                  const Type *right, Error *error) {
    int whole = MAX(left->precision - left->scale, right->precision - right->scale);
    int scale = MAX(left->scale, right->scale);
    int most = MAX(DECIMAL_STANDARD_DIGITS_MAX, MAX(left->precision, right->precision));
    if (unification->mode == UNIFY_VALUES && left->kind == right->kind) {
        scale = MIN(scale, most - whole);
    }
    return type_decimal(unification->arena, (uint32_t)MIN(whole + scale, most), (uint32_t)scale,
                        error);
}

// Fields pair by name, and those without a partner are kept; unnamed ones pair by place.
static const Type *unify_structs(const Unification *unification, const Type *left,
                                 const Type *right, Error *error) {
    bool by_place = type_is_tuple(left) || type_is_tuple(right);
    if (by_place && left->field_count != right->field_count) {
        return unify_refuse(unification, left, right, error);
    }
    uint32_t count = left->field_count;
    Field *fields =
        arena_reserve_array(unification->arena, count + right->field_count, sizeof *fields, error);
    if (fields == NULL) return NULL;
    memcpy(fields, left->fields, count * sizeof *fields);
    for (uint32_t at = 0; at < right->field_count; at++) {
        int32_t partner = struct_find_partner(left, right, at);
        if (partner < 0) {
            fields[count++] = right->fields[at];
            continue;
        }
        Field *field = &fields[partner];
        if (field->name.size == 0) field->name = right->fields[at].name;
        field->type = unify_types(unification, field->type, right->fields[at].type, error);
        if (field->type == NULL) return NULL;
    }
    return type_struct(unification->arena, fields, count, error);
}

static const Type *unify_sequences(const Unification *unification, const Type *left,
                                   const Type *right, Error *error) {
    const Type *element = unify_types(unification, left->element, right->element, error);
    if (element == NULL) return NULL;
    if (left->kind == TYPE_LIST) return type_list(unification->arena, element, error);
    return type_map(unification->arena, element->fields[0].type, element->fields[1].type, error);
}

static bool unify_yields(UnifyMode mode, const Type *from, const Type *to) {
    if (from->kind == TYPE_NULL || kind_widens(from->kind, to->kind)) return true;
    if (from->kind == TYPE_JSON) {
        return mode != UNIFY_VALUES && to->kind >= TYPE_BOOLEAN && to->kind < TYPE_TEXT;
    }
    if (to->kind == TYPE_JSON) return mode == UNIFY_VALUES || from->kind >= TYPE_TEXT;
    if (from->kind == TYPE_TEXT) return mode == UNIFY_COMPARISON && to->kind != TYPE_NULL;
    return from->kind == TYPE_BOOLEAN &&
           (mode == UNIFY_COMPARISON ? type_is_numeric(to) : type_is_integer(to));
}

static const Type *unify_types(const Unification *unification, const Type *left, const Type *right,
                               Error *error) {
    if (type_equal(left, right)) return left;
    if (MAX(left->kind, right->kind) == TYPE_DECIMAL && type_is_numeric(left) &&
        type_is_numeric(right)) {
        return unify_decimals(unification, left, right, error);
    }
    if (left->kind == right->kind) {
        return left->kind == TYPE_STRUCT ? unify_structs(unification, left, right, error)
                                         : unify_sequences(unification, left, right, error);
    }
    if (unify_yields(unification->mode, left, right)) return right;
    if (unify_yields(unification->mode, right, left)) return left;
    return unify_refuse(unification, left, right, error);
}

// Literals come last, and widen the type only when they cannot take it: integers, then text.
static uint32_t unify_turn(const Expression *item) {
    return (uint32_t)item->literal + is_text_literal(item);
}

static bool is_json_string_literal(const Expression *value) {
    return is_text_literal(value) && bytes_start_with(value->value.texts[0], BYTES("\""));
}

// Beside text, mixed kinds are text. Compared with a number that a DOUBLE holds, they are that,
// since the number's own type might round them.
static bool unify_mixed_kinds(ExpressionBuilder *builder, const Expression **items, size_t count,
                              UnifyMode mode, Error *error) {
    const Type *reading = NULL;
    for (size_t at = 0; at < count; at++) {
        const Type *type = items[at]->type;
        if (type->kind == TYPE_TEXT && !is_json_string_literal(items[at])) reading = type;
        if (reading == NULL && mode != UNIFY_VALUES && type_is_numeric(type) &&
            type->precision <= DBL_DIG) {
            reading = type_of(TYPE_DOUBLE);
        }
    }
    for (size_t at = 0; reading != NULL && at < count; at++) {
        if (!items[at]->type->mixed) continue;
        items[at] = expression_cast(builder, items[at], reading, CAST_EXPLICIT, error);
        if (items[at] == NULL) return false;
    }
    return true;
}

const Type *expression_unify(ExpressionBuilder *builder, const Expression **items, size_t count,
                             UnifyMode mode, Error *error) {
    const Dialect *dialect = builder_dialect(builder);
    if (dialect != NULL) return dialect->unify(builder, items, count, error);
    if (!unify_mixed_kinds(builder, items, count, mode, error)) return NULL;
    Unification unification = {builder->arena, mode};
    const Type *type = type_of(TYPE_NULL);
    for (uint32_t turn = 0; turn < 3; turn++) {
        for (size_t at = 0; at < count; at++) {
            const Expression *item = items[at];
            bool adapts = is_text_literal(item)
                              ? type->kind != TYPE_NULL
                              : type_is_integer(type) && integer_literal_fits(item, type->kind);
            if (unify_turn(item) != turn || adapts) continue;
            type = unify_types(&unification, type, item->type, error);
            if (type == NULL) return NULL;
        }
    }
    for (size_t at = 0; at < count; at++) {
        items[at] = expression_cast(builder, items[at], type, CAST_EXPLICIT, error);
        if (items[at] == NULL) return NULL;
    }
    return type;
}
