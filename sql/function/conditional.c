// Functions that choose among their arguments, or speak of them.
#include "sql/function/families.h"

// The variant is the kind of choice.
static bool conditional_bind_choice(Binding *binding, Error *error) {
    binding->replacement =
        expression_choice(binding->builder, (ExpressionKind)binding->function->variant,
                          binding->arguments, binding->argument_count, error);
    return binding->replacement != NULL;
}

static bool conditional_bind_nullif(Binding *binding, Error *error) {
    ExpressionBuilder *builder = binding->builder;
    const Expression *parts[] = {expression_apply(builder, "=", binding->arguments, 2, error),
                                 expression_null(builder, type_of(TYPE_NULL), error),
                                 binding->arguments[0]};
    binding->replacement = expression_choice(builder, EXPRESSION_CASE, parts, 3, error);
    return binding->replacement != NULL;
}

// Integers and doubles, an argument at a time.
static void conditional_extreme_word(Call *call, Layout layout) {
    Selection selection = call->selection;
    int direction = call->function->variant;
    Vector best = *call->result;
    vector_set_all_null(&best);
    for (uint32_t at = 0; at < call->argument_count; at++) {
        Vector other = call->arguments[at];
        FOR_SELECTED (row, selection) {
            if (other.nulls[row]) continue;
            uint64_t mine = best.nulls[row] ? other.words[row] : best.words[row];
            uint64_t theirs = other.words[row];
            int order = layout == LAYOUT_DOUBLE
                            ? double_compare(double_from_bits(theirs), double_from_bits(mine))
                            : ((int64_t)theirs > (int64_t)mine) - ((int64_t)theirs < (int64_t)mine);
            best.words[row] = order == direction ? theirs : mine;
            best.nulls[row] = 0;
        }
    }
}

// The variant is 1 for the greatest, and -1 for the least.
static bool conditional_extreme(Call *call, Error *error) {
    Layout layout = call->result->type->layout;
    if (layout == LAYOUT_INTEGER || layout == LAYOUT_DOUBLE) {
        conditional_extreme_word(call, layout);
        return true;
    }
    int direction = call->function->variant;
    FOR_SELECTED (row, call->selection) {
        const Vector *best = &call->arguments[0];
        for (uint32_t at = 1; at < call->argument_count; at++) {
            const Vector *other = &call->arguments[at];
            if (other->nulls[row]) continue;
            if (best->nulls[row] || direction * vector_compare(other, row, best, row) > 0) {
                best = other;
            }
        }
        if (!vector_copy_value(call->result, row, best, row, call->arena, error)) return false;
    }
    return true;
}

static bool conditional_bind_typeof(Binding *binding, Error *error) {
    const Type *type = binding->arguments[0]->type;
    Bytes *name = arena_reserve(binding->builder->arena, sizeof *name, error);
    if (name == NULL) return false;
    binding->settings = name;
    Buffer spelled = {0};
    if (type->kind == TYPE_NULL) {
        buffer_append_text(&spelled, "\"NULL\"");
    } else {
        type_format(&spelled, type);
    }
    return arena_keep_buffer(binding->builder->arena, &spelled, name, error);
}

// It is a kernel, not a constant, so that its column is read, and widens as the data demands.
static bool conditional_typeof(Call *call, Error *error) {
    (void)error;
    FOR_SELECTED (row, call->selection) {
        call->result->texts[row] = *(const Bytes *)call->settings;
    }
    return true;
}

static bool conditional_bind_cast_to_type(Binding *binding, Error *error) {
    if (!binding_cast(binding, 0, binding->arguments[1]->type, error)) return false;
    binding->replacement = binding->arguments[0];
    return true;
}

static bool conditional_error(Call *call, Error *error) {
    (void)error;
    FOR_SELECTED (row, call->selection) {
        failures_add(call->failures, row, ERROR_RANGE, "%.*s",
                     BYTES_SHOWN(call->arguments[0].texts[row]));
    }
    return true;
}

static bool conditional_refuse_chance(Binding *binding, Error *error) {
    error_set(error, ERROR_NOT_SUPPORTED,
              "random values are not supported, because a query must give the same rows whenever "
              "it reads its input again");
    return error_hint(error, "%s", (const char *)binding->settings);
}

// clang-format off
static const Function conditional_rows[] = {
    {"coalesce", {TAKES_ANY}, .bind = conditional_bind_choice, .variant = EXPRESSION_COALESCE,
     .variadic = true, .sees_nulls = true,
     .manual = {"value...", "The first that is not NULL.", "coalesce(NULL, 2, 3)", "2"}},
    {"ifnull", {TAKES_ANY, TAKES_ANY}, .bind = conditional_bind_choice,
     .variant = EXPRESSION_COALESCE, .sees_nulls = true,
     .manual = {"value, other", "The value, or the other if that is NULL.", "ifnull(NULL, 0)", "0"}},
    {"if", {TAKES_ANY, TAKES_ANY, TAKES_ANY}, .bind = conditional_bind_choice,
     .variant = EXPRESSION_CASE, .sees_nulls = true,
     .manual = {"condition, a, b", "a if the condition is true, else b.",
                "if(2 > 1, 'yes', 'no')", "yes"}},
    {"nullif", {TAKES_ANY, TAKES_ANY}, .bind = conditional_bind_nullif, .sees_nulls = true,
     .manual = {"a, b", "NULL if they are equal, else a.", "nullif(0, 0)", "NULL"}},
    {"greatest", {TAKES_SAME}, .run = conditional_extreme, .variant = 1, .variadic = true,
     .sees_nulls = true,
     .manual = {"value...", "The greatest that is not NULL.", "greatest(1, NULL, 3)", "3"}},
    {"least", {TAKES_SAME}, .run = conditional_extreme, .variant = -1, .variadic = true,
     .sees_nulls = true,
     .manual = {"value...", "The least that is not NULL.", "least('b', 'a')", "a"}},
    {"typeof", {TAKES_ANY}, TYPE_TEXT, conditional_typeof, conditional_bind_typeof,
     .sees_nulls = true,
     .manual = {"value", "The name of its type.", "typeof(1.50)", "DECIMAL(3,2)"}},
    {"cast_to_type", {TAKES_ANY, TAKES_ANY}, .bind = conditional_bind_cast_to_type,
     .sees_nulls = true,
     .manual = {"value, model", "The value, cast to the model's type.",
                "cast_to_type('7', 0.5)", "7.0"}},
    {"error", {TYPE_TEXT}, TYPE_NULL, .run = conditional_error,
     .manual = {"message", "Makes the row a bad record, with this reason.",
                "if(1 > 0, 'fine', error('impossible'))", "fine"}},
    {"random,setseed", {TAKES_ANY}, .optional_count = 1, .bind = conditional_refuse_chance,
     .settings = "to take a sample, hash a column: WHERE hash(id) % 100 = 0"},
    {"uuid,gen_random_uuid,uuidv4,uuidv7", .bind = conditional_refuse_chance,
     .settings = "derive an identifier from the row, with md5(...) say"},
};
// clang-format on

const FunctionFamily conditional_functions = {"Conditions", conditional_rows,
                                              COUNT_OF(conditional_rows)};
