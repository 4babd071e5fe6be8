// From a name and its arguments to a row. A row that needs no conversion wins; failing that, one
// that needs only widening. Where several fit equally, the call is refused as ambiguous.
#include "base/suggest.h"
#include "sql/function/catalog.h"
#include "sql/ksql/common.h"

enum { OPERATOR_FAMILY_COUNT = 3 };

const FunctionFamily *ksql_function_family(size_t index) {
    // clang-format off
    static const FunctionFamily *const families[] = {
        &ksql_arithmetic_operators,
        &ksql_comparison_operators,
        &ksql_nested_operators,
        &ksql_null_functions,
        &ksql_math_functions,
        &ksql_rounding_functions,
        &ksql_text_functions,
        &ksql_mask_functions,
        &ksql_regex_functions,
        &ksql_bytes_functions,
        &ksql_json_functions,
        &ksql_url_functions,
        &ksql_array_functions,
        &ksql_map_functions,
        &ksql_lambda_functions,
        &ksql_time_functions,
        &ksql_time_text_functions,
        &ksql_table_functions,
    };
    // clang-format on
    return index < COUNT_OF(families) ? families[index] : NULL;
}

static const Function *overload_next(FunctionCursor *cursor, Bytes name) {
    cursor->family_at = ksql_function_family;
    return function_next_named(cursor, name);
}

static bool is_operator(const Function *function) {
    for (size_t at = 0; at < OPERATOR_FAMILY_COUNT; at++) {
        const FunctionFamily *family = ksql_function_family(at);
        for (size_t row = 0; row < family->count; row++) {
            if (function == &family->functions[row]) return true;
        }
    }
    return false;
}

static uint8_t parameter_at(const Function *function, size_t argument) {
    return function->parameters[MIN(argument, function_arity(function) - 1)];
}

static bool overload_fits(const Function *function, const Argument *arguments, size_t count,
                          bool widens) {
    size_t arity = function_arity(function);
    if (count + function->optional_count < arity || (count > arity && !function->variadic)) {
        return false;
    }
    for (size_t at = 0; at < count; at++) {
        uint8_t parameter = parameter_at(function, at);
        if ((arguments[at].value == NULL) != (parameter == TAKES_LAMBDA)) return false;
        if (parameter == TAKES_LAMBDA) continue;
        TypeKind kind = arguments[at].value->type->kind;
        bool fits = parameter >= TAKES_ANY
                        ? kind != TAKES_UNIT
                        : kind == parameter || kind == TYPE_NULL ||
                              (widens && ksql_kind_widens(kind, (TypeKind)parameter));
        if (!fits) return false;
    }
    return true;
}

static void overload_explain_unknown(Bytes name, Error *error) {
    Suggestion suggestion = {.wanted = name};
    FunctionCursor cursor = {.family_at = ksql_function_family, .family = OPERATOR_FAMILY_COUNT};
    for (const Function *function; (function = function_next(&cursor)) != NULL;) {
        suggest(&suggestion, function_name(function));
    }
    for (size_t at = 0; ksql_aggregate_at(at) != NULL; at++) {
        suggest(&suggestion, aggregate_name(ksql_aggregate_at(at)));
    }
    error_set(error, ERROR_BIND, "there is no function \"%.*s\"", BYTES_SHOWN(name));
    if (suggestion.found) {
        error_hint(error, "did you mean %.*s?", BYTES_SHOWN(suggestion.best));
    } else {
        error_hint(error, "weir cannot run Java UDFs; `weir help ksql-functions` lists its own");
    }
}

static void overload_explain_misfit(Bytes name, const Argument *arguments, size_t count,
                                    bool ambiguous, Error *error) {
    Buffer text = {0};
    for (size_t at = 0; at < count; at++) {
        const Expression *value = arguments[at].value;
        if (at > 0) buffer_append_text(&text, ", ");
        if (value == NULL || value->type->kind == TAKES_UNIT) {
            buffer_append_text(&text, value == NULL ? "a lambda" : "a time unit");
        } else {
            ksql_type_format(&text, value->type);
        }
    }
    error_set(error, ERROR_BIND, "%.*s %s (%s)", BYTES_SHOWN(name),
              ambiguous ? "has several forms that could take" : "cannot take", buffer_text(&text));
    buffer_release(&text);
    const Function *first = overload_next(&(FunctionCursor){0}, name);
    if (ambiguous) {
        error_hint(error, "add a CAST");
    } else if (!is_operator(first)) {
        error_hint(error, "write %.*s(%s)", BYTES_SHOWN(name), first->manual.parameters);
    }
}

static const Function *overload_choose(Bytes name, const Argument *arguments, size_t count,
                                       Error *error) {
    size_t known_count = 0, fit_count = 0;
    const Function *chosen = NULL;
    for (int widens = 0; widens < 2 && fit_count == 0; widens++) {
        FunctionCursor cursor = {0};
        for (const Function *function; (function = overload_next(&cursor, name)) != NULL;) {
            known_count++;
            if (!overload_fits(function, arguments, count, widens)) continue;
            chosen = function;
            fit_count++;
        }
    }
    if (fit_count == 1) return chosen;
    if (known_count == 0) {
        overload_explain_unknown(name, error);
    } else {
        overload_explain_misfit(name, arguments, count, fit_count > 1, error);
    }
    return NULL;
}

// The type that a parameter makes of a value. A bare NULL stands for a collection of text.
static const Type *parameter_type(uint8_t parameter, const Type *given, Arena *arena,
                                  Error *error) {
    const Type *text = type_of(TYPE_TEXT);
    if (parameter == given->kind || parameter >= TYPE_STRUCT) return given;
    switch (parameter) {
    case TYPE_DECIMAL: return type_decimal(arena, MAX(given->precision, 1U), 0, error);
    case TYPE_LIST: return type_list(arena, text, error);
    case TYPE_MAP: return type_map(arena, text, text, error);
    default: return type_of((TypeKind)parameter);
    }
}

// A function that fails gives NULL to the function that it is an argument of; an operator's failure
// goes on up.
static const Expression *overload_prepare(const Binding *binding, uint32_t at, Error *error) {
    ExpressionBuilder *builder = binding->builder;
    const Expression *value = binding->written[at].value;
    bool is_function = value->kind == EXPRESSION_CALL && !is_operator(value->function);
    if (is_function && !is_operator(binding->function)) {
        value = expression_excuse(builder, value, error);
        if (value == NULL) return NULL;
    }
    const Type *type =
        parameter_type(parameter_at(binding->function, at), value->type, builder->arena, error);
    return type == NULL ? NULL : ksql_convert(builder, value, type, false, error);
}

const Expression *ksql_call(ExpressionBuilder *builder, Bytes name, const Argument *arguments,
                            size_t count, Error *error) {
    const Function *function = overload_choose(name, arguments, count, error);
    if (function == NULL) return NULL;
    Binding binding = {.builder = builder,
                       .function = function,
                       .written = arguments,
                       .argument_count = (uint32_t)count,
                       .passed_count = (uint32_t)count,
                       .run = function->run,
                       .settings = function->settings};
    binding.arguments =
        arena_allocate_array(builder->arena, count, sizeof *binding.arguments, error);
    if (binding.arguments == NULL) return NULL;
    for (uint32_t at = 0; at < count; at++) {
        if (arguments[at].name.size > 0 && !function->takes_names) {
            error_set(error, ERROR_BIND, "%.*s takes no argument by name", BYTES_SHOWN(name));
            return NULL;
        }
        if (arguments[at].value == NULL) continue;
        binding.arguments[at] = overload_prepare(&binding, at, error);
        if (binding.arguments[at] == NULL) return NULL;
    }
    if (function->parameters[0] == TAKES_SAME &&
        ksql_unify_strictly(builder, binding.arguments, count, error) == NULL) {
        error_wrap(error, "the arguments of %.*s must have one type", BYTES_SHOWN(name));
        return NULL;
    }
    return binding_finish(&binding, error);
}
