// Literals, AND, OR and CASE, and the names of types.
#include "base/value/decimal.h"
#include "base/value/number.h"
#include "sql/ksql/common.h"
#include "sql/ksql/text_forms.h"

static const Expression *number_constant(ExpressionBuilder *builder, const Type *type, void *data,
                                         Error *error) {
    Vector value = {.type = type, .count = 1, .nulls = (uint8_t[]){0}, .data = data};
    return expression_constant(builder, &value, 0, error);
}

static const Expression *ksql_number(ExpressionBuilder *builder, Bytes digits, Error *error) {
    bool has_exponent = memchr(digits.data, 'e', digits.size) != NULL ||
                        memchr(digits.data, 'E', digits.size) != NULL;
    double real;
    int64_t integer;
    uint64_t words[DECIMAL_WORDS_MAX];
    DecimalShape shape;
    if (has_exponent) {
        if (number_parse_double(digits, &real) && !__builtin_isinf(real)) {
            return number_constant(builder, type_of(TYPE_DOUBLE), &real, error);
        }
    } else if (memchr(digits.data, '.', digits.size) == NULL) {
        if (number_parse_int64(digits, &integer)) {
            bool small = integer >= INT32_MIN && integer <= INT32_MAX;
            return expression_integer(builder, small ? TYPE_INTEGER : TYPE_BIGINT, integer, error);
        }
    } else if (decimal_shape_of(digits, &shape)) {
        const Type *type = type_decimal(builder->arena, shape.precision, shape.scale, error);
        if (type == NULL) return NULL;
        if (decimal_parse(words, decimal_word_count(type), shape.scale, digits, ROUND_NEVER)) {
            return number_constant(builder, type, words, error);
        }
    }
    error_set(error, ERROR_BIND, "the number %.*s is out of range", BYTES_SHOWN(digits));
    return NULL;
}

static bool condition_require(Call *call, Error *error) {
    call->result->booleans = call->arguments[0].booleans;
    return ksql_fail_nulls(call, error);
}

static bool condition_is_never_null(const Expression *value) {
    if (value->kind == EXPRESSION_CALL) {
        return value->function->filter != NULL && value->function->sees_nulls;
    }
    return value->kind == EXPRESSION_AND || value->kind == EXPRESSION_OR ||
           expression_value(value) != NULL;
}

const Expression *ksql_condition(ExpressionBuilder *builder, const Expression *value,
                                 const char *user, Error *error) {
    static const Function required = {"condition", .run = condition_require, .sees_nulls = true};
    if (value->type->kind != TYPE_BOOLEAN) {
        error_set(error, ERROR_BIND, "%s needs a BOOLEAN, not %s", user,
                  ksql_type_name(value->type).text);
        return NULL;
    }
    if (condition_is_never_null(value)) return value;
    return ksql_wrap(builder, &required, value, value->type, error);
}

static bool case_check_results(const Expression *const *items, size_t count, Error *error) {
    const Type *type = NULL;
    for (size_t at = 0; at < count; at++) {
        const Type *own = items[at]->type;
        if ((at % 2 == 0 && at + 1 < count) || own->kind == TYPE_NULL) continue;
        if (type != NULL && !type_equal(type, own)) {
            error_set(error, ERROR_BIND, "the results of CASE must have one type, not %s and %s",
                      ksql_type_name(type).text, ksql_type_name(own).text);
            return error_hint(error, "add a CAST");
        }
        type = own;
    }
    if (type != NULL) return true;
    error_set(error, ERROR_BIND, "every result of this CASE is NULL, so it has no type");
    return error_hint(error, "write one of them as CAST(NULL AS type)");
}

static const Expression *ksql_choice(ExpressionBuilder *builder, ExpressionKind kind,
                                     const Expression *const *arguments, size_t count,
                                     Error *error) {
    const Expression **items = arena_reserve_array(builder->arena, count, sizeof *items, error);
    if (items == NULL) return NULL;
    memcpy(items, arguments, count * sizeof *items);
    bool is_case = kind == EXPRESSION_CASE;
    if (is_case && !case_check_results(items, count, error)) return NULL;
    const char *user = is_case ? "WHEN" : kind == EXPRESSION_AND ? "AND" : "OR";
    for (size_t at = 0; kind != EXPRESSION_COALESCE && at + is_case < count; at += 1U + is_case) {
        items[at] = ksql_condition(builder, items[at], user, error);
        if (items[at] == NULL) return NULL;
    }
    builder->standard = true;
    const Expression *choice = expression_choice(builder, kind, items, count, error);
    builder->standard = false;
    return choice;
}

const Dialect ksql_dialect = {ksql_number, ksql_cast, ksql_unify, ksql_call, ksql_choice};

static void struct_type_format(Buffer *buffer, const Type *type) {
    buffer_append_text(buffer, type->field_count == 0 ? "STRUCT< " : "STRUCT<");
    for (uint32_t at = 0; at < type->field_count; at++) {
        buffer_append_text(buffer, at > 0 ? ", `" : "`");
        Bytes rest = type->fields[at].name, part;
        while (bytes_cut(&rest, '`', &part)) {
            buffer_append(buffer, part);
            buffer_append_text(buffer, "``");
        }
        buffer_append(buffer, part);
        buffer_append_text(buffer, "` ");
        ksql_type_format(buffer, type->fields[at].type);
    }
}

void ksql_type_format(Buffer *buffer, const Type *type) {
    switch (type->kind) {
    case TYPE_TEXT: buffer_append_text(buffer, "STRING"); break;
    case TYPE_BLOB: buffer_append_text(buffer, "BYTES"); break;
    case TYPE_DECIMAL:
        buffer_printf(buffer, "DECIMAL(%d, %d)", type->precision, type->scale);
        break;
    case TYPE_LIST:
        buffer_append_text(buffer, "ARRAY<");
        ksql_type_format(buffer, type->element);
        break;
    case TYPE_MAP:
        buffer_append_text(buffer, "MAP<");
        ksql_type_format(buffer, type->element->fields[0].type);
        buffer_append_text(buffer, ", ");
        ksql_type_format(buffer, type->element->fields[1].type);
        break;
    case TYPE_STRUCT: struct_type_format(buffer, type); break;
    default: type_format(buffer, type); break;
    }
    if (type_is_nested(type)) buffer_append_byte(buffer, '>');
}

TypeName ksql_type_name(const Type *type) {
    TypeName name = {0};
    Buffer text = {0};
    ksql_type_format(&text, type);
    Bytes shown = bytes_take(buffer_bytes(&text), sizeof name.text - 1);
    memcpy(name.text, shown.data, utf8_valid_size(shown));
    buffer_release(&text);
    return name;
}
