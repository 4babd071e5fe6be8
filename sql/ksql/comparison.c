// Comparisons, IN and LIKE. A comparison is never NULL: with a NULL operand it is false.
#include "sql/function/comparison.h"

#include "sql/function/wildcard.h"
#include "sql/ksql/common.h"

static bool comparison_is_ordered(int variant) {
    return ((variant & IF_LESS) != 0) != ((variant & IF_GREATER) != 0);
}

// NaN is neither less than, equal to nor greater than anything.
static int comparison_outcome(const Vector *left, uint32_t left_row, const Vector *right,
                              uint32_t right_row) {
    if (left->type->layout == LAYOUT_DOUBLE) {
        double ours = left->doubles[left_row], theirs = right->doubles[right_row];
        return (ours < theirs) * IF_LESS | (ours == theirs) * IF_EQUAL |
               (ours > theirs) * IF_GREATER;
    }
    int order = ksql_order(left, left_row, right, right_row);
    return order < 0 ? IF_LESS : order == 0 ? IF_EQUAL : IF_GREATER;
}

static size_t compare_filter(const Call *call, uint32_t *rows) {
    const Vector *left = call->arguments, *right = left + 1;
    int variant = call->function->variant;
    Layout layout = left->type->layout;
    if (layout != LAYOUT_DOUBLE && (layout != LAYOUT_BYTES || !comparison_is_ordered(variant))) {
        return comparison_filter(call, rows);
    }
    uint32_t left_mask = call_row_mask(call, 0), right_mask = call_row_mask(call, 1);
    size_t kept = 0;
    FOR_SELECTED (row, call->selection) {
        uint32_t left_row = row & left_mask, right_row = row & right_mask;
        if (left->nulls[left_row] | right->nulls[right_row]) continue;
        rows[kept] = row;
        kept += (comparison_outcome(left, left_row, right, right_row) & variant) != 0;
    }
    return kept;
}

// Where one side is a time, the type in which both are compared; else NULL.
static const Type *comparison_time_type(const Type *left, const Type *right) {
    const Type *lesser = left->kind < right->kind ? left : right;
    const Type *greater = lesser == left ? right : left;
    bool is_time = lesser->kind >= TYPE_DATE && lesser->kind <= TYPE_TIMESTAMP;
    if (is_time && greater->kind == TYPE_TEXT) return lesser;
    return lesser->kind == TYPE_DATE && greater->kind == TYPE_TIMESTAMP ? greater : NULL;
}

static bool compare_bind(Binding *binding, Error *error) {
    const Expression **sides = binding->arguments;
    const Type *left = sides[0]->type, *right = sides[1]->type;
    if (left->kind == TYPE_NULL || right->kind == TYPE_NULL) {
        error_set(error, ERROR_BIND, "nothing can be compared with a bare NULL");
        return error_hint(error, "write IS NULL or IS NOT NULL");
    }
    const Type *time = comparison_time_type(left, right);
    for (size_t at = 0; time != NULL && at < 2; at++) {
        sides[at] = ksql_convert(binding->builder, sides[at], time, false, error);
        if (sides[at] == NULL) return false;
    }
    bool orders = left->kind != TYPE_BOOLEAN && !type_is_nested(left);
    if ((orders || !comparison_is_ordered(binding->function->variant)) &&
        ksql_unify_strictly(binding->builder, sides, 2, error) != NULL) {
        return ksql_bind_canonical(binding, error);
    }
    return error_set(error, ERROR_BIND, "cannot compare %s with %s by %.*s",
                     ksql_type_name(left).text, ksql_type_name(right).text,
                     BYTES_SHOWN(function_name(binding->function)));
}

static bool between_bind(Binding *binding, Error *error) {
    ExpressionBuilder *builder = binding->builder;
    const Expression *const *given = binding->arguments;
    const Expression *bounds[2];
    for (size_t at = 0; at < 2; at++) {
        const Expression *sides[] = {given[0], given[1 + at]};
        bounds[at] = ksql_apply(builder, at == 0 ? ">=" : "<=", sides, 2, error);
        if (bounds[at] == NULL) return false;
    }
    binding->replacement = expression_choice(builder, EXPRESSION_AND, bounds, 2, error);
    return binding->replacement != NULL;
}

// Each of these is the standard function of its name.
static bool standard_bind(Binding *binding, Error *error) {
    const Expression *operand = binding->arguments[0];
    if (binding->function->variant) {
        operand = ksql_condition(binding->builder, operand, "NOT", error);
    }
    if (operand == NULL) return false;
    binding->replacement =
        expression_apply(binding->builder, binding->function->names, &operand, 1, error);
    return binding->replacement != NULL;
}

static size_t in_filter(const Call *call, uint32_t *rows) {
    const Vector *value = call->arguments;
    uint32_t value_mask = call_row_mask(call, 0);
    size_t kept = 0;
    FOR_SELECTED (row, call->selection) {
        bool found = false;
        for (uint32_t at = 1;
             !found && !value->nulls[row & value_mask] && at < call->argument_count; at++) {
            found = vector_compare(value, row & value_mask, &value[at],
                                   row & call_row_mask(call, at)) == 0;
        }
        rows[kept] = row;
        kept += found;
    }
    return kept;
}

static bool in_bind(Binding *binding, Error *error) {
    return ksql_unify(binding->builder, binding->arguments, binding->argument_count, error) !=
               NULL &&
           ksql_bind_canonical(binding, error);
}

static Bytes like_take_line(Bytes *text) {
    Bytes line = {text->data, 0};
    while (line.size < text->size && line.data[line.size] != '\n' && line.data[line.size] != '\r') {
        line.size++;
    }
    *text = bytes_drop(*text, line.size);
    return line;
}

// No wildcard matches a line break, so the text's lines must match the pattern's one by one.
static bool like_matches(Bytes text, Bytes pattern, WildcardSyntax syntax) {
    for (;; text = bytes_drop(text, 1), pattern = bytes_drop(pattern, 1)) {
        Bytes line = like_take_line(&text);
        if (!wildcard_match(line, like_take_line(&pattern), syntax)) return false;
        if (text.size == 0 || pattern.size == 0) return text.size == pattern.size;
        if (text.data[0] != pattern.data[0]) return false;
    }
}

static bool like_rows(Call *call, Error *error) {
    if (!ksql_fail_nulls(call, error)) return false;
    FOR_SELECTED (row, call->selection) {
        uint8_t escape =
            call->argument_count > 2 ? text_argument(call, 2, row).data[0] : WILDCARD_NONE;
        call->result->booleans[row] = like_matches(
            text_argument(call, 0, row), text_argument(call, 1, row), wildcard_like(escape));
    }
    return true;
}

static bool like_bind_escape(Binding *binding, Error *error) {
    const Vector *escape = expression_value(binding->arguments[2]);
    return (escape != NULL && escape->texts[0].size == 1) ||
           error_set(error, ERROR_BIND, "ESCAPE needs a literal of one ASCII character");
}

#define COMPARES(how, outcomes)                                                           \
    {TAKES_ANY, TAKES_ANY}, TYPE_BOOLEAN, .filter = (how), .bind = compare_bind,          \
                                          .variant = (outcomes), .takes_constants = true, \
                                          .sees_nulls = true
#define STANDARD {TAKES_ANY}, TYPE_BOOLEAN, .bind = standard_bind, .sees_nulls = true

// clang-format off
static const Function comparison_rows[] = {
    {"=", COMPARES(compare_filter, IF_EQUAL),
     .manual = {"a, b", "Whether they are equal. Like every comparison, false if either is NULL.",
                "1 = CAST(NULL AS INT)", "false"}},
    {"<>,!=", COMPARES(compare_filter, IF_LESS | IF_GREATER),
     .manual = {"a, b", "Whether they differ.", "ARRAY[1] <> ARRAY[2]", "true"}},
    {"<", COMPARES(compare_filter, IF_LESS),
     .manual = {"a, b", "Whether a is less. A string beside a time is read as one.",
                "FROM_DAYS(0) < '1970-02'", "true"}},
    {"<=", COMPARES(compare_filter, IF_LESS | IF_EQUAL),
     .manual = {"a, b", "Whether a is less or equal.", "2 <= 2.0", "true"}},
    {">", COMPARES(compare_filter, IF_GREATER),
     .manual = {"a, b", "Whether a is greater.", "'a' > 'B'", "true"}},
    {">=", COMPARES(compare_filter, IF_GREATER | IF_EQUAL),
     .manual = {"a, b", "Whether a is greater or equal.", "1 >= 1e1", "false"}},
    {"is distinct from", COMPARES(comparison_filter, IF_LESS | IF_GREATER | NULL_IS_VALUE),
     .manual = {"a, b", "Whether they differ, taking NULL as a value.",
                "1 IS DISTINCT FROM CAST(NULL AS INT)", "true"}},
    {"is not distinct from", COMPARES(comparison_filter, IF_EQUAL | NULL_IS_VALUE),
     .manual = {"a, b", "Whether they are equal, taking NULL as a value.",
                "1 IS NOT DISTINCT FROM 1", "true"}},
    {"between", {TAKES_ANY, TAKES_ANY, TAKES_ANY}, TYPE_BOOLEAN, .bind = between_bind,
     .sees_nulls = true,
     .manual = {"value, low, high", "Whether it lies between the two, both included.",
                "5 BETWEEN 1 AND 5", "true"}},
    {"in", {TAKES_ANY, TAKES_ANY}, TYPE_BOOLEAN, .filter = in_filter, .bind = in_bind,
     .variadic = true, .takes_constants = true, .sees_nulls = true,
     .manual = {"value, item, ...", "Whether it equals an item. Literals take the value's type.",
                "4 IN (1, '4.0')", "true"}},
    {"like,~~", {TYPE_TEXT, TYPE_TEXT}, TYPE_BOOLEAN, like_rows, .sees_nulls = true,
     .manual = {"text, pattern", "Whether it matches: % is any run, and _ any one character, "
                "within a line.", "'5%' LIKE '_!%' ESCAPE '!'", "true"}},
    {"like_escape", {TYPE_TEXT, TYPE_TEXT, TYPE_TEXT}, TYPE_BOOLEAN, like_rows, like_bind_escape,
     .sees_nulls = true},
    {"is null", STANDARD, .manual = {"value", "Whether it is NULL.", "'' IS NULL", "false"}},
    {"is not null", STANDARD,
     .manual = {"value", "Whether it is not NULL.", "0 IS NOT NULL", "true"}},
    {"not", STANDARD, .variant = true,
     .manual = {"condition", "The opposite.", "NOT (1 = CAST(NULL AS INT))", "true"}},
};
// clang-format on

KSQL_FAMILY(ksql_comparison_operators, "Operators", comparison_rows);
