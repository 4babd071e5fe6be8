// Which types become which without being asked, and the common type of several values.
#include "base/value/number.h"
#include "sql/ksql/common.h"
#include "sql/ksql/text_forms.h"

bool ksql_kind_widens(TypeKind from, TypeKind to) {
    if (from == TYPE_TEXT) return to >= TYPE_DATE && to <= TYPE_TIMESTAMP;
    return from >= TYPE_INTEGER && from < to && to <= TYPE_DOUBLE;
}

// Names are compared exactly: they were folded when they were read.
static const Field *struct_field_named(const Type *type, Bytes name) {
    int32_t at = type_find_field(type, name);
    return at >= 0 && bytes_equal(type->fields[at].name, name) ? &type->fields[at] : NULL;
}

// Whether a value of one type may go into a column of the other.
static bool ksql_is_assignable(const Type *from, const Type *to) {
    if (from->kind != to->kind) {
        return from->kind == TYPE_NULL || ksql_kind_widens(from->kind, to->kind);
    }
    if (from->layout == LAYOUT_LIST) return ksql_is_assignable(from->element, to->element);
    for (uint32_t at = 0; at < from->field_count; at++) {
        const Field *field = struct_field_named(to, from->fields[at].name);
        if (field == NULL || !ksql_is_assignable(from->fields[at].type, field->type)) return false;
    }
    return true;
}

// A value that joins others. Where it is a literal, `values` holds it.
typedef struct {
    const Type *type;
    const Vector *values;
    uint32_t row;
} Joiner;

static const Type *common_type(Arena *arena, const Type *common, Joiner joiner, Error *error);

static const Type *common_number(Arena *arena, const Type *left, const Type *right, Error *error) {
    if (MAX(left->kind, right->kind) != TYPE_DECIMAL) {
        return left->kind > right->kind ? left : right;
    }
    int whole = MAX(left->precision - left->scale, right->precision - right->scale);
    int scale = MAX(left->scale, right->scale);
    return type_decimal(arena, (uint32_t)(whole + scale), (uint32_t)scale, error);
}

static const Type *common_with_text(Arena *arena, const Type *common, Bytes text, Error *error) {
    int64_t integer;
    DecimalShape shape;
    text = java_trim(text);
    if (common->kind == TYPE_BOOLEAN) {
        if (text_is_truth(text, true) || text_is_truth(text, false)) return common;
    } else if (number_parse_int64(text, &integer)) {
        bool small = integer >= INT32_MIN && integer <= INT32_MAX;
        return common_number(arena, common, type_of(small ? TYPE_INTEGER : TYPE_BIGINT), error);
    } else if (decimal_shape_of(text, &shape)) {
        const Type *own = type_decimal(arena, shape.precision, shape.scale, error);
        return own == NULL ? NULL : common_number(arena, common, own, error);
    }
    error_set(error, ERROR_BIND, "'%.*s' cannot be read as %s", BYTES_SHOWN(text),
              ksql_type_name(common).text);
    return NULL;
}

static const Type *common_sequence(Arena *arena, const Type *common, Joiner joiner, Error *error) {
    const Type *element = common->element;
    Joiner part = {joiner.type->element, NULL, 0};
    if (joiner.values == NULL) {
        element = common_type(arena, element, part, error);
    } else {
        part.values = joiner.values->children;
        FOR_ELEMENTS (at, joiner.values->lists[joiner.row]) {
            part.row = at;
            element = common_type(arena, element, part, error);
            if (element == NULL) break;
        }
    }
    if (element == NULL) return NULL;
    if (common->kind == TYPE_LIST) return type_list(arena, element, error);
    return type_map(arena, element->fields[0].type, element->fields[1].type, error);
}

// It has the fields of both, the joiner's first.
static const Type *common_struct(Arena *arena, const Type *common, Joiner joiner, Error *error) {
    uint32_t count = joiner.type->field_count;
    Field *fields = arena_reserve_array(arena, count + common->field_count, sizeof *fields, error);
    if (fields == NULL) return NULL;
    for (uint32_t at = 0; at < count; at++) {
        fields[at] = joiner.type->fields[at];
        const Field *partner = struct_field_named(common, fields[at].name);
        if (partner == NULL) continue;
        Joiner part = {fields[at].type, joiner.values == NULL ? NULL : &joiner.values->children[at],
                       joiner.row};
        fields[at].type = common_type(arena, partner->type, part, error);
        if (fields[at].type == NULL) return NULL;
    }
    for (uint32_t at = 0; at < common->field_count; at++) {
        if (struct_field_named(joiner.type, common->fields[at].name) == NULL) {
            fields[count++] = common->fields[at];
        }
    }
    return type_struct(arena, fields, count, error);
}

static const Type *common_type(Arena *arena, const Type *common, Joiner joiner, Error *error) {
    const Type *own = joiner.type;
    if (common->kind == TYPE_NULL) return own;
    if (own->kind == TYPE_NULL || type_equal(common, own)) return common;
    if (joiner.values != NULL && joiner.values->nulls[joiner.row]) return common;
    if (type_is_numeric(common) && type_is_numeric(own)) {
        return common_number(arena, common, own, error);
    }
    if (common->kind == own->kind) {
        return own->kind == TYPE_STRUCT ? common_struct(arena, common, joiner, error)
                                        : common_sequence(arena, common, joiner, error);
    }
    if (ksql_kind_widens(own->kind, common->kind)) return common;
    if (ksql_kind_widens(common->kind, own->kind)) return own;
    if (joiner.values != NULL && own->kind == TYPE_TEXT && common->kind <= TYPE_DOUBLE) {
        return common_with_text(arena, common, joiner.values->texts[joiner.row], error);
    }
    if (joiner.values != NULL && common->kind == TYPE_TEXT && own->kind <= TYPE_DOUBLE) {
        return common;
    }
    error_set(error, ERROR_BIND, "cannot mix %s with %s", ksql_type_name(common).text,
              ksql_type_name(own).text);
    error_hint(error, "add a CAST, so that both have one type");
    return NULL;
}

static const Type *unify_items(ExpressionBuilder *builder, const Expression **items, size_t count,
                               bool literals_adapt, Error *error) {
    const Type *type = type_of(TYPE_NULL);
    for (size_t at = 0; at < count && type != NULL; at++) {
        Joiner joiner = {items[at]->type, literals_adapt ? expression_value(items[at]) : NULL, 0};
        type = common_type(builder->arena, type, joiner, error);
    }
    for (size_t at = 0; at < count && type != NULL; at++) {
        bool constant = items[at]->kind == EXPRESSION_CONSTANT;
        items[at] = ksql_convert(builder, items[at], type, false, error);
        if (items[at] == NULL ||
            (constant && expression_require_constant(builder, items[at], "it", error) == NULL)) {
            return NULL;
        }
    }
    return type;
}

const Type *ksql_unify(ExpressionBuilder *builder, const Expression **items, size_t count,
                       Error *error) {
    return unify_items(builder, items, count, true, error);
}

const Type *ksql_unify_strictly(ExpressionBuilder *builder, const Expression **items, size_t count,
                                Error *error) {
    return unify_items(builder, items, count, false, error);
}

const Expression *ksql_cast(ExpressionBuilder *builder, const Expression *operand, const Type *type,
                            CastMode mode, Error *error) {
    bool implicit = mode == CAST_IMPLICIT;
    if (implicit ? ksql_is_assignable(operand->type, type)
                 : ksql_cast_exists(operand->type, type)) {
        const Expression *cast = ksql_convert(builder, operand, type, implicit, error);
        return cast == NULL || implicit ? cast : expression_excuse(builder, cast, error);
    }
    TypeName from = ksql_type_name(operand->type), to = ksql_type_name(type);
    if (implicit) {
        error_set(error, ERROR_BIND, "expected %s, but found %s", to.text, from.text);
        if (ksql_cast_exists(operand->type, type)) error_hint(error, "add a CAST");
        return NULL;
    }
    error_set(error, ERROR_BIND, "%s cannot be cast to %s", from.text, to.text);
    if (operand->type->kind == TYPE_BLOB) error_hint(error, "use FROM_BYTES");
    if (type->kind == TYPE_TIMESTAMP) error_hint(error, "for milliseconds, use FROM_UNIXTIME");
    return NULL;
}
