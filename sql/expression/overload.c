// From a name and its arguments to a call: the overload that needs the least casting wins.
#include "sql/expression/node.h"
#include "sql/function/catalog.h"

enum { COST_ANY = 200, COST_AS_TEXT = 210, COST_NULL_AS_TEXT = 100, COST_LIST_AS_TEXT = 100000 };

typedef struct {
    const Function *function;
    uint64_t cost;
    TypeKind number; // What TAKES_INTEGER and TAKES_NUMBER stand for.
} Overload;

// The rows with one name. A builder keeps these, so that each name is sought in the catalog once.
typedef struct OverloadSet {
    const struct OverloadSet *next;
    Bytes name;
    const Function **functions;
    size_t count;
} OverloadSet;

static const OverloadSet *overload_set_find(ExpressionBuilder *builder, Bytes name, Error *error) {
    for (const OverloadSet *set = builder->overload_sets; set != NULL; set = set->next) {
        if (bytes_equal_any_case(set->name, name)) return set;
    }
    OverloadSet *set = arena_reserve(builder->arena, sizeof *set, error);
    if (set == NULL || !arena_keep(builder->arena, &name, error)) return NULL;
    *set = (OverloadSet){.next = builder->overload_sets, .name = name};
    FunctionCursor cursor = {0};
    for (const Function *function; (function = function_next_named(&cursor, name)) != NULL;) {
        set->functions = arena_grow_array(builder->arena, set->functions, set->count,
                                          sizeof *set->functions, error);
        if (set->functions == NULL) return NULL;
        set->functions[set->count++] = function;
    }
    if (set->count > 0) return builder->overload_sets = set;
    error_set(error, ERROR_BIND, "there is no function \"%.*s\"", BYTES_SHOWN(name));
    return NULL;
}

// The parameter that takes an argument.
static uint8_t overload_parameter(const Overload *overload, size_t argument) {
    const Function *function = overload->function;
    uint8_t parameter = function->parameters[MIN(argument, function_arity(function) - 1)];
    bool is_number = parameter == TAKES_INTEGER || parameter == TAKES_NUMBER;
    return is_number ? (uint8_t)overload->number : parameter;
}

// In `||` and `concat`, NULLs alone are text, but any number of them beside a list are lists.
static uint32_t text_parameter_cost(TypeKind kind) {
    switch (kind) {
    case TYPE_TEXT: return 0;
    case TYPE_NULL: return COST_NULL_AS_TEXT;
    case TYPE_LIST: return COST_LIST_AS_TEXT;
    default: return COST_AS_TEXT;
    }
}

static uint32_t parameter_cost(uint8_t parameter, const Expression *value) {
    if (value == NULL || parameter == TAKES_LAMBDA) {
        return value == NULL && parameter == TAKES_LAMBDA ? 0 : COST_IMPOSSIBLE;
    }
    if (parameter == TAKES_AS_TEXT) return text_parameter_cost(value->type->kind);
    return parameter >= TAKES_ANY ? COST_ANY : coercion_cost(value, (TypeKind)parameter);
}

// Replaces `best` if the function fits better.
static void overload_consider(const Function *function, const Argument *arguments, size_t count,
                              Overload *best) {
    size_t arity = function_arity(function);
    if (count + function->optional_count < arity || (count > arity && !function->variadic)) return;
    int widest = memchr(function->parameters, TAKES_NUMBER, arity)    ? TYPE_DOUBLE
                 : memchr(function->parameters, TAKES_INTEGER, arity) ? TYPE_HUGEINT
                                                                      : TYPE_TINYINT;
    for (int number = widest; number >= TYPE_TINYINT; number--) {
        Overload overload = {.function = function, .number = (TypeKind)number};
        bool fits = true;
        for (size_t at = 0; fits && at < count; at++) {
            uint32_t cost = parameter_cost(overload_parameter(&overload, at), arguments[at].value);
            fits = cost != COST_IMPOSSIBLE;
            overload.cost += cost;
        }
        if (fits && (best->function == NULL || overload.cost < best->cost)) *best = overload;
    }
}

static void overload_explain_misfit(const OverloadSet *set, const Argument *arguments, size_t count,
                                    Error *error) {
    Bytes name = set->name;
    Buffer text = {0};
    for (size_t at = 0; at < count; at++) {
        const Expression *value = arguments[at].value;
        buffer_printf(&text, "%s%s", at > 0 ? ", " : "",
                      value == NULL ? "LAMBDA" : type_name(value->type).text);
    }
    error_set(error, ERROR_BIND, "%s %.*s cannot take (%s)",
              ascii_is_letter(name.data[0]) ? "function" : "operator", BYTES_SHOWN(name),
              buffer_text(&text));
    text.size = 0;
    size_t shown = 0;
    for (; shown < set->count && text.size < sizeof error->hint - 80; shown++) {
        if (shown > 0) buffer_append_text(&text, ", ");
        function_format(&text, set->functions[shown]);
    }
    error_hint(error, "its %s %s%s", set->count > 1 ? "forms are" : "form is", buffer_text(&text),
               shown < set->count ? " and others" : "");
    buffer_release(&text);
}

// The type that a parameter makes of a value.
static const Type *parameter_type(uint8_t parameter, const Type *given, Arena *arena,
                                  Error *error) {
    if (parameter == given->kind) return given;
    switch (parameter) {
    case TYPE_DECIMAL: return type_decimal(arena, MAX(given->precision, 1U), 0, error);
    case TYPE_LIST: return type_list(arena, given, error); // `given` is TYPE_NULL in these two.
    case TYPE_MAP: return type_map(arena, given, given, error);
    case TAKES_AS_TEXT: return type_of(TYPE_TEXT);
    default: return parameter >= TYPE_STRUCT ? given : type_of((TypeKind)parameter);
    }
}

// Unifies the arguments of all the parameters that are `wanted`.
static bool overload_unify(const Overload *overload, Binding *binding, uint8_t wanted,
                           UnifyMode mode, Error *error) {
    if (memchr(overload->function->parameters, wanted, FUNCTION_PARAMETERS_MAX) == NULL) {
        return true;
    }
    const Expression **items =
        arena_reserve_array(binding->builder->arena, binding->argument_count, sizeof *items, error);
    if (items == NULL) return false;
    size_t count = 0;
    for (uint32_t at = 0; at < binding->argument_count; at++) {
        if (overload_parameter(overload, at) == wanted) items[count++] = binding->arguments[at];
    }
    if (expression_unify(binding->builder, items, count, mode, error) == NULL) return false;
    for (uint32_t at = 0; at < binding->argument_count; at++) {
        if (overload_parameter(overload, at) == wanted) binding->arguments[at] = *items++;
    }
    return true;
}

static bool overload_cast_arguments(const Overload *overload, Binding *binding, Error *error) {
    for (uint32_t at = 0; at < binding->argument_count; at++) {
        const Argument *written = &binding->written[at];
        if (written->name.size > 0 && !binding->function->takes_names) {
            return error_set(error, ERROR_BIND, "%.*s takes no argument by name, such as %.*s",
                             BYTES_SHOWN(function_name(binding->function)),
                             BYTES_SHOWN(written->name));
        }
        binding->arguments[at] = written->value;
        uint8_t parameter = overload_parameter(overload, at);
        if (parameter >= TAKES_ANY && parameter != TAKES_AS_TEXT) continue;
        const Type *type =
            parameter_type(parameter, written->value->type, binding->builder->arena, error);
        if (type == NULL || !binding_cast(binding, at, type, error)) return false;
    }
    return overload_unify(overload, binding, TAKES_SAME, UNIFY_VALUES, error) &&
           overload_unify(overload, binding, TAKES_ORDERED, UNIFY_ORDER, error) &&
           overload_unify(overload, binding, TAKES_COMPARABLE, UNIFY_COMPARISON, error);
}

// An argument that makes the result NULL in every row, if there is one.
static const Expression *binding_find_null(const Binding *binding) {
    for (uint32_t at = 0; !binding->function->sees_nulls && at < binding->argument_count; at++) {
        const Expression *written = binding->written[at].value, *cast = binding->arguments[at];
        if (written == NULL) continue;
        if (written->type->kind == TYPE_NULL) return written;
        if (cast->kind == EXPRESSION_CONSTANT && cast->value.nulls[0]) return cast;
    }
    return NULL;
}

bool binding_pass_through(Binding *binding, Error *error) {
    (void)error;
    binding->replacement = binding->arguments[0];
    return true;
}

const Expression *binding_finish(Binding *binding, Error *error) {
    const Function *function = binding->function;
    const Expression *null = binding_find_null(binding);
    if (function->result != TYPE_UNUSED) {
        binding->result = type_of((TypeKind)function->result);
    } else if (binding->argument_count > 0 && binding->arguments[0] != NULL) {
        binding->result = binding->arguments[0]->type;
    }
    bool needs_hook = function->bind != NULL && (null == NULL || function->result == TYPE_UNUSED);
    if (needs_hook && !function->bind(binding, error)) return NULL;
    if (binding->replacement != NULL) return binding->replacement;
    CHECK(binding->result != NULL);
    // A cast, not a constant: a column that has only been null must still be read, or its first
    // value would go unseen.
    if (null != NULL) {
        return expression_cast(binding->builder, null, binding->result, CAST_EXPLICIT, error);
    }
    Expression model = {.kind = EXPRESSION_CALL,
                        .type = binding->result,
                        .arguments = binding->arguments,
                        .argument_count = binding->argument_count,
                        .function = binding->function,
                        .run = binding->run,
                        .settings = binding->settings,
                        .passed_count = MIN(binding->passed_count, binding->argument_count)};
    return expression_make(binding->builder, &model, error);
}

const Expression *expression_call(ExpressionBuilder *builder, Bytes name, const Argument *arguments,
                                  size_t count, Error *error) {
    const Dialect *dialect = builder_dialect(builder);
    if (dialect != NULL) return dialect->call(builder, name, arguments, count, error);
    const OverloadSet *set = overload_set_find(builder, name, error);
    if (set == NULL) return NULL;
    Overload best = {0};
    for (size_t at = 0; at < set->count; at++) {
        overload_consider(set->functions[at], arguments, count, &best);
    }
    if (best.function == NULL) {
        overload_explain_misfit(set, arguments, count, error);
        return NULL;
    }
    Binding binding = {.builder = builder,
                       .function = best.function,
                       .written = arguments,
                       .argument_count = (uint32_t)count,
                       .passed_count = (uint32_t)count,
                       .run = best.function->run,
                       .settings = best.function->settings};
    binding.arguments =
        arena_allocate_array(builder->arena, count, sizeof *binding.arguments, error);
    if (binding.arguments == NULL || !overload_cast_arguments(&best, &binding, error)) return NULL;
    return binding_finish(&binding, error);
}

const Expression *expression_apply(ExpressionBuilder *builder, const char *name,
                                   const Expression *const *arguments, size_t count, Error *error) {
    Argument *written = arena_reserve_array(builder->arena, count, sizeof *written, error);
    if (written == NULL) return NULL;
    for (size_t at = 0; at < count; at++) {
        if (arguments[at] == NULL) return NULL;
        written[at] = (Argument){.value = arguments[at], .name = BYTES("")};
    }
    bool standard = builder->standard;
    builder->standard = true;
    const Expression *call = expression_call(builder, bytes_of(name), written, count, error);
    builder->standard = standard;
    return call;
}

bool binding_cast(Binding *binding, uint32_t argument, const Type *type, Error *error) {
    const Expression **slot = &binding->arguments[argument];
    *slot = expression_cast(binding->builder, *slot, type, CAST_EXPLICIT, error);
    return *slot != NULL;
}

bool binding_lambda(Binding *binding, uint32_t argument, const Type *const *types, uint32_t least,
                    uint32_t count, const Type *result, Error *error) {
    CHECK(count <= LAMBDA_PARAMETERS_MAX);
    ExpressionBuilder *builder = binding->builder;
    const Argument *lambda = &binding->written[argument];
    if (lambda->parameter_count < least || lambda->parameter_count > count) {
        bool few = lambda->parameter_count < least;
        return error_set(error, ERROR_BIND,
                         "the lambda of %.*s takes at %s %" PRIu32 " parameters, not %" PRIu32,
                         BYTES_SHOWN(function_name(binding->function)), few ? "least" : "most",
                         few ? least : count, lambda->parameter_count);
    }
    const Expression *parameters[LAMBDA_PARAMETERS_MAX] = {0};
    uint32_t first = builder->parameter_count;
    for (uint32_t at = 0; at < count; at++) {
        parameters[at] =
            expression_input(builder, EXPRESSION_PARAMETER, first + at, types[at], error);
        if (parameters[at] == NULL) return false;
    }
    builder->parameter_count += count;
    const Expression *body = lambda->bind_body(lambda->context, parameters, error);
    builder->parameter_count = first;
    if (body != NULL && result != NULL) {
        body = expression_cast(builder, body, result, CAST_EXPLICIT, error);
    }
    if (body == NULL) return false;
    Expression model = {.kind = EXPRESSION_LAMBDA,
                        .type = body->type,
                        .arguments = &body,
                        .argument_count = 1,
                        .index = first};
    binding->arguments[argument] = expression_make(builder, &model, error);
    return binding->arguments[argument] != NULL;
}
