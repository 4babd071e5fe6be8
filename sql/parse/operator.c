// operator.c: expressions, by the precedence of their operators.
#include "sql/parse/parser.h"

// From the loosest. Unlike DuckDB's, `->` binds as `->>` does, so `j->'a' = '1'` needs no brackets.
typedef enum {
    BINDS_OR,
    BINDS_AND,
    BINDS_NOT,
    BINDS_IS,
    BINDS_COMPARISON,
    BINDS_PATTERN,
    BINDS_OTHER,
    BINDS_SUM,
    BINDS_PRODUCT,
    BINDS_POWER,
    BINDS_ZONE,
    BINDS_SIGN,
} Precedence;

typedef struct Operator Operator;
typedef Syntax *OperatorRule(Parser *parser, const Operator *found, Syntax *left);

struct Operator {
    const char *phrase;
    Precedence precedence;
    OperatorRule *rule;
    const char *function;
    const char *symbol; // In the name of a column; NULL to show the function.
    // What else the rule needs: a LIKE's function with ESCAPE, a comparison's opposite, a regular
    // expression's options, the truth that IS tests for.
    const char *detail;
    bool negated;
};

static Syntax *parse_binding(Parser *parser, Precedence least);

static Syntax *operator_call(Parser *parser, const Operator *found, Syntax *left, Syntax *right) {
    Syntax *call = syntax_call(parser, found->function, left->place, left, right);
    call->symbol = found->symbol;
    if (found->symbol != NULL) call->style = right != NULL ? STYLE_INFIX : STYLE_SUFFIX;
    return call;
}

static Syntax *operator_suffix(Parser *parser, const Operator *found, Syntax *left) {
    return operator_call(parser, found, left, NULL);
}

static Syntax *operator_infix(Parser *parser, const Operator *found, Syntax *left) {
    return operator_call(parser, found, left, parse_binding(parser, found->precedence + 1));
}

static Syntax *operator_logic(Parser *parser, const Operator *found, Syntax *left) {
    SyntaxKind kind = found->precedence == BINDS_OR ? SYNTAX_OR : SYNTAX_AND;
    Syntax *chain = syntax_make(parser, kind, bytes_of(found->phrase), left->place);
    syntax_add(parser, chain, left);
    do {
        syntax_add(parser, chain, parse_binding(parser, found->precedence + 1));
    } while (parser_accept(parser, found->phrase));
    return chain;
}

static Syntax *operator_truth(Parser *parser, const Operator *found, Syntax *left) {
    CastTarget boolean = {.type = type_of(TYPE_BOOLEAN)};
    Syntax *truth = syntax_make(parser, SYNTAX_BOOLEAN, bytes_of(found->detail), left->place);
    return operator_call(parser, found, syntax_cast(parser, left, boolean, left->place), truth);
}

// After the opening bracket.
static Syntax *operator_in_query(Parser *parser, Syntax *left) {
    Query *query = parse_query(parser);
    parser_expect(parser, ")");
    Syntax *test = syntax_make(parser, SYNTAX_IN_QUERY, BYTES(""), left->place);
    test->query = query;
    syntax_add(parser, test, left);
    return test;
}

// comparison := operand symbol (operand | (ANY | SOME | ALL) "(" (list | query) ")")
static Syntax *operator_compare(Parser *parser, const Operator *found, Syntax *left) {
    bool all = parser_accept(parser, "ALL (");
    if (!all && !parser_accept(parser, "ANY (") && !parser_accept(parser, "SOME (")) {
        return operator_infix(parser, found, left);
    }
    const char *function = all ? found->detail : found->function;
    Syntax *test;
    if (parser_at_query(parser, 0)) {
        test = operator_in_query(parser, left);
        if (strcmp(function, "=") != 0 &&
            parser_fail(parser, ERROR_NOT_SUPPORTED, test->place,
                        "only = ANY and <> ALL are supported with a subquery")) {
            error_hint(parser->error, "compare with the subquery's min or max");
        }
    } else {
        test = syntax_make(parser, SYNTAX_QUANTIFIED, bytes_of(function), left->place);
        syntax_add(parser, test, left);
        syntax_add(parser, test, parse_expression(parser));
        parser_expect(parser, ")");
    }
    return all ? syntax_negate(parser, test) : test;
}

// like := operand LIKE operand [ESCAPE operand]
static Syntax *operator_like(Parser *parser, const Operator *found, Syntax *left) {
    Syntax *call = operator_infix(parser, found, left);
    if (parser_accept(parser, "ESCAPE")) {
        call->text = bytes_of(found->detail);
        call->style = STYLE_FUNCTION;
        syntax_add(parser, call, parse_operand(parser));
    }
    return call;
}

static Syntax *operator_regex(Parser *parser, const Operator *found, Syntax *left) {
    Syntax *call = operator_infix(parser, found, left);
    syntax_add(parser, call,
               syntax_make(parser, SYNTAX_STRING, bytes_of(found->detail), left->place));
    return call;
}

// between := operand BETWEEN operand AND operand
static Syntax *operator_between(Parser *parser, const Operator *found, Syntax *left) {
    Syntax *call = operator_infix(parser, found, left);
    parser_expect(parser, "AND");
    syntax_add(parser, call, parse_operand(parser));
    call->style = STYLE_BETWEEN;
    return call;
}

// in := operand IN ("(" (expressions | query) ")" | operand)
static Syntax *operator_in(Parser *parser, const Operator *found, Syntax *left) {
    if (!parser_accept(parser, "(")) {
        return syntax_call(parser, "contains", left->place, parse_operand(parser), left);
    }
    if (parser_at_query(parser, 0)) return operator_in_query(parser, left);
    Syntax *call = operator_suffix(parser, found, left);
    do {
        syntax_add(parser, call, parse_expression(parser));
    } while (parser_continues(parser, ")"));
    call->style = STYLE_IN;
    return call;
}

// An operator whose function takes the right side first.
static Syntax *operator_reversed(Parser *parser, const Operator *found, Syntax *left) {
    Syntax *right = parse_binding(parser, found->precedence + 1);
    Syntax *call = syntax_call(parser, found->function, left->place, right, left);
    call->symbol = found->symbol;
    if (found->symbol != NULL) call->style = STYLE_REVERSED_INFIX;
    return call;
}

#define IS_SAME "is not distinct from", "IS NOT DISTINCT FROM"
#define IS_DIFFERENT "is distinct from", "IS DISTINCT FROM"

static const Operator operators[] = {
    {"OR", BINDS_OR, operator_logic, NULL, NULL, NULL, false},
    {"AND", BINDS_AND, operator_logic, NULL, NULL, NULL, false},
    {"IS NULL", BINDS_IS, operator_suffix, "is null", "IS NULL", NULL, false},
    {"IS UNKNOWN", BINDS_IS, operator_suffix, "is null", "IS NULL", NULL, false},
    {"ISNULL", BINDS_IS, operator_suffix, "is null", "IS NULL", NULL, false},
    {"IS NOT NULL", BINDS_IS, operator_suffix, "is not null", "IS NOT NULL", NULL, false},
    {"IS NOT UNKNOWN", BINDS_IS, operator_suffix, "is not null", "IS NOT NULL", NULL, false},
    {"NOTNULL", BINDS_IS, operator_suffix, "is not null", "IS NOT NULL", NULL, false},
    {"NOT NULL", BINDS_IS, operator_suffix, "is not null", "IS NOT NULL", NULL, false},
    {"IS TRUE", BINDS_IS, operator_truth, IS_SAME, "true", false},
    {"IS FALSE", BINDS_IS, operator_truth, IS_SAME, "false", false},
    {"IS NOT TRUE", BINDS_IS, operator_truth, IS_DIFFERENT, "true", false},
    {"IS NOT FALSE", BINDS_IS, operator_truth, IS_DIFFERENT, "false", false},
    {"IS DISTINCT FROM", BINDS_IS, operator_infix, IS_DIFFERENT, NULL, false},
    {"IS NOT DISTINCT FROM", BINDS_IS, operator_infix, IS_SAME, NULL, false},
    {"=", BINDS_COMPARISON, operator_compare, "=", "=", "<>", false},
    {"==", BINDS_COMPARISON, operator_compare, "=", "=", "<>", false},
    {"<>", BINDS_COMPARISON, operator_compare, "<>", "!=", "=", false},
    {"!=", BINDS_COMPARISON, operator_compare, "<>", "!=", "=", false},
    {"<", BINDS_COMPARISON, operator_compare, "<", "<", ">=", false},
    {"<=", BINDS_COMPARISON, operator_compare, "<=", "<=", ">", false},
    {">", BINDS_COMPARISON, operator_compare, ">", ">", "<=", false},
    {">=", BINDS_COMPARISON, operator_compare, ">=", ">=", "<", false},
    {"BETWEEN", BINDS_PATTERN, operator_between, "between", NULL, NULL, false},
    {"NOT BETWEEN", BINDS_PATTERN, operator_between, "between", NULL, NULL, true},
    {"IN", BINDS_PATTERN, operator_in, "in", NULL, NULL, false},
    {"NOT IN", BINDS_PATTERN, operator_in, "in", NULL, NULL, true},
    {"LIKE", BINDS_PATTERN, operator_like, "~~", "~~", "like_escape", false},
    {"NOT LIKE", BINDS_PATTERN, operator_like, "~~", "~~", "like_escape", true},
    {"ILIKE", BINDS_PATTERN, operator_like, "~~*", "~~*", "ilike_escape", false},
    {"NOT ILIKE", BINDS_PATTERN, operator_like, "~~*", "~~*", "ilike_escape", true},
    {"GLOB", BINDS_PATTERN, operator_infix, "~~~", "~~~", NULL, false},
    {"NOT GLOB", BINDS_PATTERN, operator_infix, "~~~", "~~~", NULL, true},
    {"SIMILAR TO", BINDS_PATTERN, operator_infix, "regexp_full_match", NULL, NULL, false},
    {"NOT SIMILAR TO", BINDS_PATTERN, operator_infix, "regexp_full_match", NULL, NULL, true},
    {"~~", BINDS_PATTERN, operator_infix, "~~", "~~", NULL, false},
    {"!~~", BINDS_PATTERN, operator_infix, "~~", "~~", NULL, true},
    {"~~*", BINDS_PATTERN, operator_infix, "~~*", "~~*", NULL, false},
    {"!~~*", BINDS_PATTERN, operator_infix, "~~*", "~~*", NULL, true},
    {"~~~", BINDS_PATTERN, operator_infix, "~~~", "~~~", NULL, false},
    {"~", BINDS_PATTERN, operator_infix, "regexp_matches", NULL, NULL, false},
    {"!~", BINDS_PATTERN, operator_infix, "regexp_matches", NULL, NULL, true},
    {"~*", BINDS_PATTERN, operator_regex, "regexp_matches", NULL, "i", false},
    {"!~*", BINDS_PATTERN, operator_regex, "regexp_matches", NULL, "i", true},
    {"||", BINDS_OTHER, operator_infix, "||", "||", NULL, false},
    {"->", BINDS_OTHER, operator_infix, "json_extract", "->", NULL, false},
    {"->>", BINDS_OTHER, operator_infix, "json_extract_string", "->>", NULL, false},
    {"^@", BINDS_OTHER, operator_infix, "starts_with", "^@", NULL, false},
    {"&&", BINDS_OTHER, operator_infix, "list_has_any", "&&", NULL, false},
    {"@>", BINDS_OTHER, operator_infix, "list_has_all", "@>", NULL, false},
    {"<@", BINDS_OTHER, operator_reversed, "list_has_all", "<@", NULL, false},
    {"<->", BINDS_OTHER, operator_infix, "list_distance", "<->", NULL, false},
    {"<=>", BINDS_OTHER, operator_infix, "list_cosine_distance", "<=>", NULL, false},
    {"&", BINDS_OTHER, operator_infix, "&", "&", NULL, false},
    {"|", BINDS_OTHER, operator_infix, "|", "|", NULL, false},
    {"<<", BINDS_OTHER, operator_infix, "<<", "<<", NULL, false},
    {">>", BINDS_OTHER, operator_infix, ">>", ">>", NULL, false},
    {"+", BINDS_SUM, operator_infix, "+", "+", NULL, false},
    {"-", BINDS_SUM, operator_infix, "-", "-", NULL, false},
    {"*", BINDS_PRODUCT, operator_infix, "*", "*", NULL, false},
    {"/", BINDS_PRODUCT, operator_infix, "/", "/", NULL, false},
    {"//", BINDS_PRODUCT, operator_infix, "//", "//", NULL, false},
    {"%", BINDS_PRODUCT, operator_infix, "%", "%", NULL, false},
    {"^", BINDS_POWER, operator_infix, "^", "^", NULL, false},
    {"**", BINDS_POWER, operator_infix, "^", "**", NULL, false},
    {"AT TIME ZONE", BINDS_ZONE, operator_reversed, "timezone", NULL, NULL, false},
    {"!", BINDS_SIGN, operator_suffix, "factorial", NULL, NULL, false},
};

static const Refusal operator_refusals[] = {
    {"COLLATE", "COLLATE", "compare or sort by lower(text) to ignore case"},
    {"BETWEEN SYMMETRIC", "BETWEEN SYMMETRIC", "use least and greatest for the bounds"},
    {"LIKE ANY", "LIKE ANY", "join the patterns with OR"},
};

// The minus sign belongs to a number, so that the least BIGINT can be written.
static Syntax *operator_negate_number(Parser *parser, Syntax *number, Place first) {
    Bytes text = bytes_drop(number->text, 1);
    if (number->text.data[0] != '-') {
        char *negative = arena_printf(parser->arena, parser->error, "-%.*s", (int)number->text.size,
                                      (const char *)number->text.data);
        if (negative == NULL) parser_stop(parser);
        if (negative != NULL) text = bytes_of(negative);
    }
    return syntax_make(parser, SYNTAX_NUMBER, text, first);
}

// reference := "@" (METADATA | USERDATA) "(" name ")"
// It is a call with the name as its text, which keeps its case under any rules.
static Syntax *parse_reference(Parser *parser) {
    Place first = parser_take(parser)->place;
    const char *function = parser_at(parser, "METADATA") ? "metadata" : "userdata";
    parser_take(parser);
    parser_take(parser);
    const Token *token = parser->token;
    Name name = parse_label(parser, "a name");
    if (token->kind == TOKEN_WORD) {
        name.text = (Bytes){parser->text.data + token->place.offset, token->place.size};
    }
    Syntax *text = syntax_make(parser, SYNTAX_STRING, name.text, name.place);
    parser_expect(parser, ")");
    Syntax *call = syntax_call(parser, function, first, text, NULL);
    call->place = call->focus = parser_since(parser, first);
    return call;
}

// prefixed := NOT expression | ("-" | "+") prefixed | ("~" | "@") sum | reference | postfix
static Syntax *parse_prefixed(Parser *parser) {
    static const char *const signs[] = {"-", "+", "~", "@"};
    Place first = parser->token->place;
    if (parser_accept(parser, "NOT")) {
        Syntax *negation = syntax_negate(parser, parse_binding(parser, BINDS_NOT));
        negation->place = negation->focus = parser_since(parser, first);
        return negation;
    }
    if (parser_at(parser, "@ METADATA (") || parser_at(parser, "@ USERDATA (")) {
        return parse_reference(parser);
    }
    for (size_t row = 0; row < COUNT_OF(signs); row++) {
        if (!parser_accept(parser, signs[row])) continue;
        Syntax *operand = parse_binding(parser, strchr("~@", *signs[row]) ? BINDS_SUM : BINDS_SIGN);
        if (*signs[row] == '-' && operand->kind == SYNTAX_NUMBER && !parser->failed) {
            return operator_negate_number(parser, operand, first);
        }
        Syntax *call = syntax_call(parser, signs[row], first, operand, NULL);
        call->style = STYLE_PREFIX;
        call->symbol = signs[row];
        return call;
    }
    return parse_postfix(parser);
}

static const Operator *operator_accept(Parser *parser, Precedence least) {
    parser_refuse(parser, operator_refusals, COUNT_OF(operator_refusals));
    for (const Operator *row = operators; row < operators + COUNT_OF(operators); row++) {
        if (row->precedence >= least && parser_accept(parser, row->phrase)) return row;
    }
    if (least <= BINDS_IS && parser_accept(parser, "IS")) {
        parser_accept(parser, "NOT");
        parser_fail_expecting(parser, "NULL, TRUE, FALSE or DISTINCT FROM");
    }
    return NULL;
}

// An expression whose operators all bind at least so tightly.
static Syntax *parse_binding(Parser *parser, Precedence least) {
    parser_enter(parser);
    Syntax *left = parse_prefixed(parser);
    for (bool compared = false;;) {
        Place first = parser->token->place;
        const Operator *found = operator_accept(parser, least);
        if (found == NULL) break;
        Place focus = parser_since(parser, first);
        if (compared && found->precedence == BINDS_COMPARISON) {
            parser_fail(parser, ERROR_PARSE, focus, "comparisons cannot be chained");
            error_hint(parser->error, "join them with AND, or use BETWEEN");
        }
        compared = found->precedence == BINDS_COMPARISON;
        left = found->rule(parser, found, left);
        left->place = parser_since(parser, left->place);
        left->focus = focus;
        if (found->negated) {
            bool infix = left->style == STYLE_INFIX;
            left = syntax_negate(parser, left);
            if (infix) left->style = STYLE_NEGATED_INFIX;
        }
    }
    parser_leave(parser);
    return left;
}

Syntax *parse_expression(Parser *parser) {
    return parse_binding(parser, BINDS_OR);
}

Syntax *parse_operand(Parser *parser) {
    return parse_binding(parser, BINDS_OTHER);
}

void parse_expressions(Parser *parser, SyntaxList *list) {
    do {
        parser_push(parser, list, parse_expression(parser));
    } while (parser_accept(parser, ","));
}
