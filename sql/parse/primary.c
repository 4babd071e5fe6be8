// primary.c: the smallest expressions, and what may follow one: a cast, an index, a dot.
#include "sql/parse/parser.h"

static Syntax *primary_name(Parser *parser, Name name) {
    return syntax_make(parser, SYNTAX_NAME, name.text, name.place);
}

// case := CASE [expression] {WHEN expression THEN expression} [ELSE expression] END
static Syntax *parse_case(Parser *parser, Place first) {
    Syntax *subject = parser_at(parser, "WHEN") ? NULL : parse_expression(parser);
    if (subject != NULL && parser->ksql != NULL &&
        parser_fail(parser, ERROR_NOT_SUPPORTED, subject->place,
                    "under ksqlDB's rules, CASE takes no value before WHEN")) {
        error_hint(parser->error, "write CASE WHEN x = 1 THEN ...");
    }
    Syntax *choice = syntax_make(parser, SYNTAX_CASE, BYTES(""), first);
    parser_expect(parser, "WHEN");
    do {
        Syntax *test = parse_expression(parser);
        if (subject != NULL) {
            test = syntax_call(parser, "=", test->place, subject, test);
            test->style = STYLE_INFIX;
            test->symbol = "=";
        }
        syntax_add(parser, choice, test);
        parser_expect(parser, "THEN");
        syntax_add(parser, choice, parse_expression(parser));
    } while (parser_accept(parser, "WHEN"));
    Syntax *otherwise = parser_accept(parser, "ELSE")
                            ? parse_expression(parser)
                            : syntax_make(parser, SYNTAX_NULL, BYTES("NULL"), first);
    parser_expect(parser, "END");
    syntax_add(parser, choice, otherwise);
    return choice;
}

// cast := (CAST | TRY_CAST) "(" expression AS type ")"
static Syntax *parse_cast(Parser *parser, bool forgives, Place first) {
    Syntax *operand = parse_expression(parser);
    parser_expect(parser, "AS");
    CastTarget target = parse_type(parser);
    target.forgives = forgives;
    parser_expect(parser, ")");
    return syntax_cast(parser, operand, target, first);
}

static Syntax *primary_over_list(Parser *parser, const char *function, Syntax *list,
                                 SyntaxList parameters, Syntax *body, Place first) {
    Syntax *lambda = syntax_make(parser, SYNTAX_LAMBDA, BYTES(""), first);
    for (uint32_t index = 0; index < parameters.count; index++) {
        syntax_add(parser, lambda, parameters.items[index]);
    }
    syntax_add(parser, lambda, body);
    return syntax_call(parser, function, first, list, lambda);
}

static Syntax *primary_over_pairs(Parser *parser, const char *function, Syntax *pairs, Bytes field,
                                  Place first) {
    Syntax *pair = syntax_make(parser, SYNTAX_NAME, BYTES("elem"), first);
    Syntax *name = syntax_make(parser, SYNTAX_STRING, field, first);
    Syntax *body = syntax_call(parser, "struct_extract", first, pair, name);
    return primary_over_list(parser, function, pairs, (SyntaxList){&pair, 1}, body, first);
}

// comprehension := "[" expression FOR name ["," name] IN expression [IF expression] "]"
static Syntax *parse_comprehension(Parser *parser, Syntax *body, Place first) {
    SyntaxList parameters = {0};
    do {
        parser_push(parser, &parameters, primary_name(parser, parse_name(parser, "a name")));
    } while (parser_accept(parser, ","));
    parser_expect(parser, "IN");
    Syntax *list = parse_expression(parser);
    Syntax *condition = parser_accept(parser, "IF") ? parse_expression(parser) : NULL;
    parser_expect(parser, "]");
    if (condition == NULL) {
        return primary_over_list(parser, "list_apply", list, parameters, body, first);
    }
    // An element's position must be the one that it had before filtering.
    condition->alias = (Name){BYTES("filter"), first};
    body->alias = (Name){BYTES("result"), first};
    Syntax *pair = syntax_call(parser, "struct_pack", first, condition, body);
    list = primary_over_list(parser, "list_apply", list, parameters, pair, first);
    list = primary_over_pairs(parser, "list_filter", list, BYTES("filter"), first);
    return primary_over_pairs(parser, "list_apply", list, BYTES("result"), first);
}

// list := [ARRAY] "[" [expressions] "]" | comprehension
static Syntax *parse_list(Parser *parser, Place first) {
    Syntax *list = syntax_call(parser, "list_value", first, NULL, NULL);
    if (parser_accept(parser, "]")) return list;
    do {
        Syntax *element = parse_expression(parser);
        if (list->arguments.count == 0 && parser_accept(parser, "FOR")) {
            return parse_comprehension(parser, element, first);
        }
        syntax_add(parser, list, element);
    } while (parser_continues(parser, "]"));
    return list;
}

// struct := "{" label ":" expression {"," label ":" expression} "}"
static Syntax *parse_struct(Parser *parser, Place first) {
    Syntax *pack = syntax_call(parser, "struct_pack", first, NULL, NULL);
    do {
        Name name = parse_label(parser, "the name of a field");
        parser_expect(parser, ":");
        Syntax *value = parse_expression(parser);
        value->alias = name;
        syntax_add(parser, pack, value);
    } while (parser_continues(parser, "}"));
    return pack;
}

// map := MAP "{" [expression ":" expression {"," expression ":" expression}] "}"
static Syntax *parse_map(Parser *parser, Place first) {
    Syntax *keys = syntax_call(parser, "list_value", first, NULL, NULL);
    Syntax *values = syntax_call(parser, "list_value", first, NULL, NULL);
    for (bool more = !parser_accept(parser, "}"); more; more = parser_continues(parser, "}")) {
        syntax_add(parser, keys, parse_expression(parser));
        parser_expect(parser, ":");
        syntax_add(parser, values, parse_expression(parser));
    }
    return syntax_call(parser, "map", first, keys, values);
}

// ksql_struct := STRUCT "(" [name ":=" expression {"," name ":=" expression}] ")"
static Syntax *parse_ksql_struct(Parser *parser, Place first) {
    Syntax *pack = syntax_call(parser, "struct_pack", first, NULL, NULL);
    for (bool more = !parser_accept(parser, ")"); more; more = parser_continues(parser, ")")) {
        Name name = parse_label(parser, "the name of a field");
        parser_expect(parser, ":=");
        Syntax *value = parse_expression(parser);
        value->alias = name;
        syntax_add(parser, pack, value);
    }
    return pack;
}

// ksql_map := MAP "(" [expression ":=" expression {"," expression ":=" expression}] ")"
static Syntax *parse_ksql_map(Parser *parser, Place first) {
    Syntax *map = syntax_call(parser, "map", first, NULL, NULL);
    for (bool more = !parser_accept(parser, ")"); more; more = parser_continues(parser, ")")) {
        syntax_add(parser, map, parse_expression(parser));
        parser_expect(parser, ":=");
        syntax_add(parser, map, parse_expression(parser));
    }
    return map;
}

static Syntax *parse_subquery(Parser *parser, SyntaxKind kind, Place first) {
    Query *query = parse_query(parser);
    parser_expect(parser, ")");
    Syntax *subquery = syntax_make(parser, kind, BYTES(""), first);
    subquery->query = query;
    return subquery;
}

// bracketed := "(" (query | expressions) ")"
static Syntax *parse_bracketed(Parser *parser, Place first) {
    if (parser_at_query(parser, 0)) return parse_subquery(parser, SYNTAX_SUBQUERY, first);
    Syntax *inner = parse_expression(parser);
    if (parser_at(parser, ",")) {
        inner = syntax_call(parser, "row", first, inner, NULL);
        while (parser_continues(parser, ")")) {
            syntax_add(parser, inner, parse_expression(parser));
        }
    } else {
        parser_expect(parser, ")");
    }
    inner->bracketed = true;
    return inner;
}

static Syntax *primary_fail(Parser *parser) {
    const Token *token = parser->token;
    bool named = token->kind == TOKEN_WORD &&
                 (parser_at_later(parser, 1, ",") || parser_at_later(parser, 1, "FROM") ||
                  parser_at_later(parser, 1, "=") || parser_at_later(parser, 1, ")"));
    if (parser_fail_expecting(parser, "an expression") && named) {
        error_hint(parser->error, "this word is reserved; as a name, write it \"%.*s\"",
                   BYTES_SHOWN(token->text));
    }
    return syntax_make(parser, SYNTAX_NULL, BYTES("NULL"), token->place);
}

static Syntax *parse_primary(Parser *parser) {
    static const Refusal refusals[] = {
        {"ARRAY (", "ARRAY(subquery)", "write (SELECT list(x) FROM ...)"},
        {"GROUPING (", "GROUPING", NULL},
        {"* COLUMNS", "*COLUMNS", NULL},
    };
    parser_refuse(parser, refusals, COUNT_OF(refusals));
    Place first = parser->token->place;
    Syntax *literal = parse_literal(parser);
    if (literal != NULL) return literal;
    if (parser_accept(parser, "(")) return parse_bracketed(parser, first);
    if (parser_accept(parser, "[") || parser_accept(parser, "ARRAY [")) {
        return parse_list(parser, first);
    }
    if (parser->ksql != NULL) {
        if (parser_accept(parser, "STRUCT (")) return parse_ksql_struct(parser, first);
        if (parser_accept(parser, "MAP (")) return parse_ksql_map(parser, first);
    }
    if (parser_accept(parser, "{")) return parse_struct(parser, first);
    if (parser_accept(parser, "MAP {")) return parse_map(parser, first);
    if (parser_accept(parser, "CASE")) return parse_case(parser, first);
    if (parser_accept(parser, "CAST (")) return parse_cast(parser, false, first);
    if (parser_accept(parser, "TRY_CAST (")) return parse_cast(parser, true, first);
    if (parser_accept(parser, "EXISTS (")) return parse_subquery(parser, SYNTAX_EXISTS, first);
    if (parser_at(parser, "COLUMNS (")) return parse_columns(parser);
    if (parser_accept(parser, "*")) return parse_star(parser, NULL, first);
    if (parser_at(parser, "#") && parser_peek(parser, 1)->kind == TOKEN_NUMBER) {
        parser_take(parser);
        return syntax_make(parser, SYNTAX_POSITION, parser_take(parser)->text, first);
    }
    if (!parser_at_name(parser)) return primary_fail(parser);
    if (parser_at_later(parser, 1, "(")) return parse_call(parser, NULL);
    return primary_name(parser, parse_label(parser, "a name"));
}

// One bound of a slice; `implied` if it is left out, or is the `-` that stands for "to the end".
static Syntax *parse_slice_bound(Parser *parser, const char *implied) {
    Place first = parser->token->place;
    bool dash = parser_at(parser, "- :") && parser_accept(parser, "-");
    if (!dash && !parser_at(parser, ":") && !parser_at(parser, "]")) {
        return parse_expression(parser);
    }
    Syntax *bound = syntax_make(parser, SYNTAX_NUMBER, bytes_of(implied), first);
    bound->implied = true;
    return bound;
}

// subscript := "[" expression "]" | "[" [expression] ":" [expression] [":" expression] "]"
static Syntax *parse_subscript(Parser *parser, Syntax *subject) {
    if (parser_at(parser, "]")) parser_fail_expecting(parser, "an index");
    Syntax *from = parse_slice_bound(parser, "1");
    if (!parser_accept(parser, ":")) {
        parser_expect(parser, "]");
        Syntax *element = syntax_call(parser, "array_extract", subject->place, subject, from);
        element->style = STYLE_INDEX;
        return element;
    }
    Syntax *to = parse_slice_bound(parser, "-1");
    Syntax *step = parser_accept(parser, ":") ? parse_expression(parser) : NULL;
    parser_expect(parser, "]");
    if (step != NULL && step->kind == SYNTAX_NUMBER && bytes_start_with(step->text, BYTES("-"))) {
        if (from->implied) from->text = BYTES("-1");
        if (to->implied) to->text = BYTES("1");
    }
    Syntax *slice = syntax_call(parser, "array_slice", subject->place, subject, from);
    syntax_add(parser, slice, to);
    if (step != NULL) syntax_add(parser, slice, step);
    slice->style = STYLE_SLICE;
    return slice;
}

// member := ("." | "->") ("*" | call | label)
static Syntax *parse_member(Parser *parser, Syntax *subject, SyntaxKind kind) {
    if (parser_accept(parser, "*")) {
        Syntax *star = parse_star(parser, subject, subject->place);
        star->star->of_struct = kind == SYNTAX_FIELD;
        return star;
    }
    if (parser->ksql == NULL && token_is_name(parser->token) && parser_at_later(parser, 1, "(")) {
        return parse_call(parser, subject);
    }
    Name name = parse_label(parser, "a name");
    Syntax *member = syntax_make(parser, kind, name.text, subject->place);
    member->focus = name.place;
    syntax_add(parser, member, subject);
    return member;
}

// postfix := primary {"::" type | subscript | member}
Syntax *parse_postfix(Parser *parser) {
    Place first = parser->token->place;
    Syntax *syntax = parse_primary(parser);
    for (;;) {
        syntax->place = parser_since(parser, first);
        if (parser_accept(parser, "::")) {
            syntax = syntax_cast(parser, syntax, parse_type(parser), first);
        } else if (parser_accept(parser, "[")) {
            syntax = parse_subscript(parser, syntax);
        } else if (parser_accept(parser, ".")) {
            syntax = parse_member(parser, syntax, SYNTAX_MEMBER);
        } else if (parser->ksql != NULL && parser_accept(parser, "->")) {
            syntax = parse_member(parser, syntax, SYNTAX_FIELD);
        } else {
            return syntax;
        }
    }
}
