// scalar.c: from the syntax of an expression to a typed one.
#include "sql/bind/keyed.h"
#include "sql/function.h"

const Expression *bind_number(Binder *binder, Bytes text) {
    uint8_t *digits = bind_allocate(binder, text.size, 1);
    if (digits == NULL) return NULL;
    size_t size = 0;
    for (size_t at = 0; at < text.size; at++) {
        if (text.data[at] != '_') digits[size++] = text.data[at];
    }
    return expression_number(&binder->builder, (Bytes){digits, size}, binder->error);
}

static const Expression *bind_cast(Scope *scope, const Syntax *syntax) {
    const Expression *operand = bind_expression(scope, syntax->arguments.items[0]);
    if (operand == NULL) return NULL;
    return expression_cast(&scope->binder->builder, operand, syntax->target->type,
                           syntax->target->forgives ? CAST_TRY : CAST_EXPLICIT,
                           scope->binder->error);
}

static const Expression *bind_choice(Scope *scope, ExpressionKind kind, const Syntax *syntax) {
    Expressions parts = {0};
    for (uint32_t at = 0; at < syntax->arguments.count; at++) {
        const Expression *part = bind_expression(scope, syntax->arguments.items[at]);
        if (!expressions_push(scope->binder, &parts, part)) return NULL;
    }
    return make_choice_of(scope->binder, kind, parts.items, parts.count);
}

typedef struct {
    Scope *scope;
    const Syntax *syntax;
} Lambda;

static const Expression *bind_lambda_body(void *context, const Expression *const *values,
                                          Error *error) {
    (void)error;
    const Lambda *lambda = context;
    Scope *scope = lambda->scope;
    SyntaxList parts = lambda->syntax->arguments;
    const Parameter *outer = scope->parameters;
    Parameter parameters[LAMBDA_PARAMETERS_MAX];
    CHECK(parts.count - 1 <= COUNT_OF(parameters));
    for (uint32_t at = 0; at + 1 < parts.count; at++) {
        parameters[at] = (Parameter){parts.items[at]->text, values[at], scope->parameters};
        scope->parameters = &parameters[at];
    }
    const Expression *body = bind_expression(scope, parts.items[parts.count - 1]);
    scope->parameters = outer;
    return body;
}

bool bind_argument(Scope *scope, const Syntax *call, const Syntax *syntax, Argument *argument) {
    *argument = (Argument){.name = name_given(syntax->alias) ? syntax->alias.text : BYTES("")};
    if (syntax->kind == SYNTAX_LAMBDA) {
        Lambda *lambda = bind_allocate(scope->binder, 1, sizeof *lambda);
        if (lambda == NULL) return false;
        *lambda = (Lambda){scope, syntax};
        argument->parameter_count = syntax->arguments.count - 1;
        argument->bind_body = bind_lambda_body;
        argument->context = lambda;
        return true;
    }
    argument->value = bind_expression(scope, syntax);
    if (argument->value == NULL) return false;
    // These two name a field after the column that it comes from.
    bool packs = syntax_is_call(call, "struct_pack") || syntax_is_call(call, "struct_insert");
    bool first = syntax_is_call(call, "struct_insert") && syntax == call->arguments.items[0];
    if (packs && !first && argument->name.size == 0 && syntax_is_path(syntax)) {
        argument->name = syntax->text;
    }
    return true;
}

// `x[i]` and struct_extract, where they do not simply call the function. Else leaves `*value` NULL.
static bool bind_extraction(Scope *scope, const Syntax *call, const Argument *arguments,
                            const Expression **value) {
    Binder *binder = scope->binder;
    const Expression *subject = arguments[0].value, *index = arguments[1].value;
    if (subject == NULL || index == NULL) return true;
    const Vector *constant = expression_value(index);
    TypeKind kind = subject->type->kind;
    Place place = call->arguments.items[1]->place;
    if (kind == TYPE_MAP || kind == TYPE_JSON) {
        const char *function = kind == TYPE_MAP ? "map_extract_value" : "json_extract";
        *value = make_call(binder, function, subject, index);
    } else if (constant != NULL && index->type->kind == TYPE_TEXT &&
               (kind == TYPE_STRUCT || (kind == TYPE_NULL && subject->reach == 0))) {
        *value = bind_field(scope, subject, (Name){constant->texts[0], place});
    } else if (kind != TYPE_STRUCT) {
        return true;
    } else if (constant != NULL && type_is_integer(index->type) &&
               index->type->layout == LAYOUT_INTEGER && constant->integers[0] >= 1 &&
               constant->integers[0] <= subject->type->field_count) {
        *value = expression_field(&binder->builder, subject, (uint32_t)constant->integers[0] - 1,
                                  binder->error);
    } else {
        return bind_fail(binder, ERROR_BIND, place,
                         "a STRUCT's index must be the constant name or number of a field");
    }
    return *value != NULL;
}

static void suggest_each(Suggestion *suggestion, const char *names) {
    for (Bytes rest = bytes_of(names), name; rest.size > 0;) {
        bytes_cut(&rest, ',', &name);
        bool callable = ascii_is_letter(name.data[0]) && memchr(name.data, ' ', name.size) == NULL;
        if (callable) suggest(suggestion, name);
    }
}

// The nearest name may be an aggregate's or one of the binder's own.
static void bind_fail_unknown_function(Binder *binder, const Syntax *call) {
    static const char own_names[] = "tumble,hop,session,unnest,try,row_number,rank,dense_rank,lag,"
                                    "lead,first_value,last_value,nth_value,ntile,percent_rank,"
                                    "cume_dist";
    Suggestion suggestion = {.wanted = call->text};
    for (size_t at = 0; aggregate_at(at) != NULL; at++) {
        suggest_each(&suggestion, aggregate_at(at)->names);
    }
    const FunctionFamily *family;
    for (size_t at = 0; (family = function_family(at)) != NULL; at++) {
        for (size_t row = 0; row < family->count; row++) {
            suggest_each(&suggestion, family->functions[row].names);
        }
    }
    suggest_each(&suggestion, own_names);
    bind_fail(binder, ERROR_BIND, call->focus, "there is no function \"%.*s\"",
              BYTES_SHOWN(call->text));
    bind_hint_nearest(binder, &suggestion);
}

static const Expression *bind_function(Scope *scope, const Syntax *call) {
    Binder *binder = scope->binder;
    uint32_t count = call->arguments.count;
    Argument *arguments = bind_allocate(binder, count, sizeof *arguments);
    if (arguments == NULL) return NULL;
    for (uint32_t at = 0; at < count; at++) {
        if (!bind_argument(scope, call, call->arguments.items[at], &arguments[at])) return NULL;
    }
    if (syntax_is_call(call, "try") && count == 1 && arguments[0].value != NULL) {
        return expression_try(&binder->builder, arguments[0].value, binder->error);
    }
    const Expression *value = NULL;
    if (count == 2 &&
        (syntax_is_call(call, "array_extract") || syntax_is_call(call, "struct_extract"))) {
        if (!bind_extraction(scope, call, arguments, &value) || value != NULL) return value;
    }
    if (!function_exists(call->text)) {
        bind_fail_unknown_function(binder, call);
    } else if (call->clauses != NULL) {
        bind_fail(binder, ERROR_BIND, call->place,
                  "%.*s is not an aggregate, so it takes no DISTINCT, ORDER BY, FILTER or OVER",
                  BYTES_SHOWN(call->text));
    } else {
        value = expression_call(&binder->builder, call->text, arguments, count, binder->error);
    }
    return value;
}

static const Expression *bind_call(Scope *scope, const Syntax *call) {
    if (syntax_is_reference(call)) return bind_reference_call(scope, call);
    if (binder_follows_ksql(scope->binder)) return keyed_bind_call(scope, call);
    bool over = call->clauses != NULL && call->clauses->over != NULL;
    bool aggregate = aggregate_find(call->text) != NULL;
    if (syntax_needs_over(call) || (over && aggregate)) return bind_over(scope, call);
    if (aggregate) return bind_aggregate(scope, call);
    if (syntax_is_window(call)) return bind_window(scope, call);
    if (syntax_is_call(call, "unnest")) return bind_unnest(scope, call);
    return bind_function(scope, call);
}

typedef struct {
    Binder *binder;
    const Expression *value;
    const char *comparison;
} Quantified;

static const Expression *bind_quantified_body(void *context, const Expression *const *element,
                                              Error *error) {
    (void)error;
    const Quantified *test = context;
    return make_call(test->binder, test->comparison, test->value, element[0]);
}

// TRUE if some comparison is; else NULL if some comparison is; else FALSE.
static const Expression *bind_quantified(Scope *scope, const Syntax *syntax) {
    Binder *binder = scope->binder;
    Quantified test = {binder, bind_expression(scope, syntax->arguments.items[0]),
                       (const char *)syntax->text.data};
    const Expression *list =
        test.value == NULL ? NULL : bind_expression(scope, syntax->arguments.items[1]);
    if (list == NULL) return NULL;
    if (list->type->kind != TYPE_LIST && list->type->kind != TYPE_NULL) {
        bind_fail(binder, ERROR_BIND, syntax->arguments.items[1]->place,
                  "ANY and ALL need a list, not %s", type_name(list->type).text);
        return NULL;
    }
    Argument arguments[] = {
        {.value = list},
        {.parameter_count = 1, .bind_body = bind_quantified_body, .context = &test}};
    const Expression *truths =
        expression_call(&binder->builder, BYTES("list_apply"), arguments, 2, binder->error);
    const Expression *yes = make_integer(binder, TYPE_BOOLEAN, true);
    const Expression *known = make_call(binder, "list_count", truths);
    return make_choice(binder, EXPRESSION_CASE, make_call(binder, "list_contains", truths, yes),
                       yes, make_call(binder, "<", known, make_call(binder, "len", truths)),
                       make_null(binder), make_integer(binder, TYPE_BOOLEAN, false));
}

static const Expression *bind_by_kind(Scope *scope, const Syntax *syntax) {
    Binder *binder = scope->binder;
    Bytes spelled;
    switch (syntax->kind) {
    case SYNTAX_NULL: return make_null(binder);
    case SYNTAX_BOOLEAN: return make_integer(binder, TYPE_BOOLEAN, syntax->text.data[0] == 't');
    case SYNTAX_NUMBER: return bind_number(binder, syntax->text);
    case SYNTAX_STRING: return make_text(binder, syntax->text);
    case SYNTAX_NAME:
    case SYNTAX_POSITION:
    case SYNTAX_MEMBER:
        return binder->catalog != NULL ? keyed_bind_name(scope, syntax)
                                       : bind_path(scope, syntax, &spelled);
    case SYNTAX_FIELD: return keyed_bind_field(scope, syntax);
    case SYNTAX_RECORD_TIME: return make_lane(binder, LANE_TIMESTAMP);
    case SYNTAX_STAR: return bind_star(scope, syntax);
    case SYNTAX_CALL: return bind_call(scope, syntax);
    case SYNTAX_CAST: return bind_cast(scope, syntax);
    case SYNTAX_AND: return bind_choice(scope, EXPRESSION_AND, syntax);
    case SYNTAX_OR: return bind_choice(scope, EXPRESSION_OR, syntax);
    case SYNTAX_CASE: return bind_choice(scope, EXPRESSION_CASE, syntax);
    case SYNTAX_QUANTIFIED: return bind_quantified(scope, syntax);
    case SYNTAX_SUBQUERY:
    case SYNTAX_EXISTS:
    case SYNTAX_IN_QUERY:
        if (binder->catalog == NULL) return bind_subquery(scope, syntax);
        bind_fail(binder, ERROR_NOT_SUPPORTED, syntax->place,
                  "a subquery is not supported under ksqlDB's rules");
        return NULL;
    case SYNTAX_LAMBDA: break;
    }
    bind_fail(binder, ERROR_BIND, syntax->place, "this function takes no lambda");
    return NULL;
}

const Expression *bind_expression(Scope *scope, const Syntax *syntax) {
    Binder *binder = scope->binder;
    if (!bind_spend(binder, syntax->text.size / 64, syntax->place)) return NULL;
    if (!bind_enter(binder, syntax->place)) return NULL;
    const Expression *value = bind_by_kind(scope, syntax);
    bind_leave(binder);
    if (value == NULL) error_place(binder->error, syntax->focus);
    return value;
}

// What is bound in a clause of its own is computed apart, so it is inside no lambda.
const Expression *bind_in(Scope *scope, Clause clause, const Syntax *syntax) {
    ExpressionBuilder *builder = &scope->binder->builder;
    Clause outer = scope->clause;
    const Parameter *parameters = scope->parameters;
    uint32_t parameter_count = builder->parameter_count;
    scope->clause = clause;
    scope->parameters = NULL;
    builder->parameter_count = 0;
    const Expression *value = bind_expression(scope, syntax);
    scope->clause = outer;
    scope->parameters = parameters;
    builder->parameter_count = parameter_count;
    return value;
}

const Expression *bind_condition(Scope *scope, Clause clause, const Syntax *syntax) {
    Binder *binder = scope->binder;
    const Expression *value = bind_in(scope, clause, syntax);
    if (value != NULL) {
        value =
            expression_cast(&binder->builder, value, type_of(TYPE_BOOLEAN),
                            binder->catalog != NULL ? CAST_IMPLICIT : CAST_EXPLICIT, binder->error);
    }
    if (value == NULL) error_place(scope->binder->error, syntax->place);
    return value;
}

bool bind_all_in(Scope *scope, Clause clause, SyntaxList list, Expressions *bound) {
    for (uint32_t at = 0; at < list.count; at++) {
        if (!expressions_push(scope->binder, bound, bind_in(scope, clause, list.items[at]))) {
            return false;
        }
    }
    return true;
}

bool bind_order_in(Scope *scope, Clause clause, OrderBy order, SortKeys *bound) {
    for (uint32_t at = 0; at < order.count; at++) {
        const OrderTerm *term = &order.items[at];
        if (term->key == NULL) {
            return error_set(scope->binder->error, ERROR_BIND, "only a query can ORDER BY ALL");
        }
        const Expression *key = bind_in(scope, clause, term->key);
        if (!sort_keys_push(scope->binder, bound, key, rules_key_order(term))) return false;
    }
    return true;
}
