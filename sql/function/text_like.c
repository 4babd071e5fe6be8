// LIKE, ILIKE and GLOB. A constant pattern with wildcards only at its ends becomes a plain search.
#include "sql/function/text_common.h"
#include "sql/function/wildcard.h"

enum { LIKE_GLOB = 1, LIKE_ANY_CASE = 2, LIKE_NEGATED = 4 };

static WildcardSyntax like_syntax(const Function *function, Bytes escape) {
    if (function->variant & LIKE_GLOB) return WILDCARD_GLOB;
    return wildcard_like(escape.size == 1 ? escape.data[0] : WILDCARD_NONE);
}

// What is wrong with a pattern and its escape, or NULL.
static const char *like_fault(Bytes pattern, Bytes escape) {
    if (escape.size > 1) return "the escape must be one ASCII character, or empty";
    size_t trailing = 0;
    for (; escape.size == 1 && bytes_end_with(pattern, escape); pattern.size--) {
        trailing++;
    }
    return trailing % 2 == 1 ? "the pattern ends with its escape character" : NULL;
}

static bool like_run(Call *call, Error *error) {
    (void)error;
    FOR_SELECTED (row, call->selection) {
        Bytes pattern = text_argument(call, 1, row), escape = BYTES("");
        if (call->argument_count > 2) escape = text_argument(call, 2, row);
        const char *fault = like_fault(pattern, escape);
        if (fault != NULL) {
            call_fail(call, row, ERROR_RANGE, "%s", fault);
            continue;
        }
        call->result->booleans[row] = wildcard_match(text_argument(call, 0, row), pattern,
                                                     like_syntax(call->function, escape));
    }
    return true;
}

// The function that does a pattern's work, given `*pattern` as this leaves it; else NULL.
static const char *like_simplify(Bytes *pattern, WildcardSyntax syntax) {
    bool open_start = pattern->size > 0 && pattern->data[0] == syntax.any_run;
    Bytes rest = bytes_drop(*pattern, open_start);
    *pattern = wildcard_literal(rest, syntax);
    rest = bytes_drop(rest, pattern->size);
    if (rest.size == 0) return open_start ? "ends_with" : "=";
    if (rest.size > 1 || rest.data[0] != syntax.any_run) return NULL;
    return open_start ? "contains" : "starts_with";
}

static bool like_bind_constant(Binding *binding, Bytes pattern, Bytes escape, Error *error) {
    const char *fault = like_fault(pattern, escape);
    if (fault != NULL) {
        return error_set(error, ERROR_BIND, "LIKE '%.*s' ESCAPE '%.*s' cannot work: %s",
                         BYTES_SHOWN(pattern), BYTES_SHOWN(escape), fault);
    }
    const char *name = like_simplify(&pattern, like_syntax(binding->function, escape));
    if (name == NULL) return true;
    const Expression *pair[] = {binding->arguments[0],
                                expression_text(binding->builder, pattern, error)};
    binding->replacement = expression_apply(binding->builder, name, pair, 2, error);
    return binding->replacement != NULL;
}

// ILIKE is LIKE in lower case, and the negated forms are NOT around it.
static bool like_bind_derived(Binding *binding, Error *error) {
    ExpressionBuilder *builder = binding->builder;
    const Expression **arguments = binding->arguments;
    int variant = binding->function->variant;
    for (size_t at = 0; (variant & LIKE_ANY_CASE) && at < 2; at++) {
        arguments[at] = expression_apply(builder, "lower", &arguments[at], 1, error);
        if (arguments[at] == NULL) return false;
    }
    const char *name = binding->argument_count > 2 ? "like_escape" : "~~";
    const Expression *test =
        expression_apply(builder, name, arguments, binding->argument_count, error);
    bool negated = test != NULL && (variant & LIKE_NEGATED);
    binding->replacement = negated ? expression_apply(builder, "not", &test, 1, error) : test;
    return binding->replacement != NULL;
}

static bool like_bind(Binding *binding, Error *error) {
    Bytes known[3] = {[2] = BYTES("")};
    for (uint32_t at = 1; at < binding->argument_count; at++) {
        const Vector *value = expression_value(binding->arguments[at]);
        if (value == NULL) return true;
        known[at] = value->texts[0];
    }
    return like_bind_constant(binding, known[1], known[2], error);
}

// clang-format off
#define PLAIN {TYPE_TEXT, TYPE_TEXT}, TYPE_BOOLEAN
#define ESCAPED {TYPE_TEXT, TYPE_TEXT, TYPE_TEXT}, TYPE_BOOLEAN

static const Function text_like_rows[] = {
    {"~~", PLAIN, .run = like_run, .bind = like_bind,
     .manual = {"text, pattern", "LIKE: % stands for any characters, and _ for one.",
                "'stream' LIKE 's_r%'", "true"}},
    {"~~*", PLAIN, .bind = like_bind_derived, .variant = LIKE_ANY_CASE,
     .manual = {"text, pattern", "ILIKE: the same, in any case.", "'Stream' ILIKE 's%M'", "true"}},
    {"!~~", PLAIN, .bind = like_bind_derived, .variant = LIKE_NEGATED},
    {"!~~*", PLAIN, .bind = like_bind_derived, .variant = LIKE_ANY_CASE | LIKE_NEGATED},
    {"like_escape", ESCAPED, .run = like_run, .bind = like_bind,
     .manual = {"text, pattern, escape", "LIKE ... ESCAPE: what follows the escape is literal.",
                "'50%' LIKE '%$%' ESCAPE '$'", "true"}},
    {"ilike_escape", ESCAPED, .bind = like_bind_derived, .variant = LIKE_ANY_CASE,
     .manual = {"text, pattern, escape", "ILIKE ... ESCAPE.", "'A_1' ILIKE 'a$__' ESCAPE '$'",
                "true"}},
    {"not_like_escape", ESCAPED, .bind = like_bind_derived, .variant = LIKE_NEGATED},
    {"not_ilike_escape", ESCAPED, .bind = like_bind_derived,
     .variant = LIKE_ANY_CASE | LIKE_NEGATED},
    {"~~~", PLAIN, .run = like_run, .bind = like_bind, .variant = LIKE_GLOB,
     .manual = {"text, pattern",
                "GLOB: * stands for any characters, ? for one, and [a-c] or [!a-c] for one of a set.",
                "'log7.txt' GLOB '*[0-9].t?t'", "true"}},
};
// clang-format on

const FunctionFamily text_like_functions = {"Patterns", text_like_rows, COUNT_OF(text_like_rows)};
