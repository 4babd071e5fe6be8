// star.c: the ways to name many columns at once.
#include "sql/parse/parser.h"

// column := label {"." label}
static Syntax *parse_star_column(Parser *parser) {
    Name name = parse_label(parser, "the name of a column");
    Syntax *column = syntax_make(parser, SYNTAX_NAME, name.text, name.place);
    if (!parser_accept(parser, ".")) return column;
    Syntax *table = column;
    name = parse_label(parser, "the name of a column");
    column = syntax_make(parser, SYNTAX_MEMBER, name.text, table->place);
    syntax_add(parser, column, table);
    return column;
}

// changes := change | "(" change {"," change} ")"
static void parse_star_changes(Parser *parser, SyntaxList *list, Syntax *(*rule)(Parser *parser),
                               bool named) {
    bool bracketed = parser_accept(parser, "(");
    do {
        Syntax *change = rule(parser);
        if (named) {
            parser_expect(parser, "AS");
            change->alias = parse_label(parser, "the name of a column");
        }
        parser_push(parser, list, change);
    } while (bracketed && parser_continues(parser, ")"));
}

static void parse_star_pattern(Parser *parser, Star *star) {
    static const struct {
        const char *phrase, *matcher;
    } patterns[] = {
        {"LIKE", "~~"}, {"ILIKE", "~~*"}, {"GLOB", "~~~"}, {"SIMILAR TO", "regexp_full_match"}};
    star->negated = parser_accept(parser, "NOT");
    for (size_t row = 0; row < COUNT_OF(patterns); row++) {
        if (!parser_accept(parser, patterns[row].phrase)) continue;
        star->matcher = patterns[row].matcher;
        star->pattern = parse_operand(parser);
        return;
    }
    if (star->negated) parser_fail_expecting(parser, "LIKE, ILIKE, GLOB or SIMILAR TO");
}

static Syntax *star_make(Parser *parser, Star *star, Place first) {
    Syntax *syntax = syntax_make(parser, SYNTAX_STAR, BYTES("*"), first);
    syntax->star = star;
    syntax->expands = syntax;
    return syntax;
}

// star := [owner "."] "*" [EXCLUDE changes] [REPLACE changes] [RENAME changes] [[NOT] LIKE operand]
Syntax *parse_star(Parser *parser, Syntax *owner, Place first) {
    Star *star = PARSER_NEW(parser, star);
    star->owner = owner;
    if (parser->ksql != NULL) return star_make(parser, star, first);
    if (parser_accept(parser, "EXCLUDE") ||
        (parser_at(parser, "EXCEPT (") && !parser_at_query(parser, 2) &&
         parser_accept(parser, "EXCEPT"))) {
        parse_star_changes(parser, &star->exclude, parse_star_column, false);
    }
    if (parser_accept(parser, "REPLACE")) {
        parse_star_changes(parser, &star->replace, parse_expression, true);
    }
    if (parser_accept(parser, "RENAME")) {
        parse_star_changes(parser, &star->rename, parse_star_column, true);
    }
    parse_star_pattern(parser, star);
    return star_make(parser, star, first);
}

// columns := COLUMNS "(" (star | expression) ")"
Syntax *parse_columns(Parser *parser) {
    Place first = parser->token->place;
    parser_expect(parser, "COLUMNS (");
    if (parser_at(parser, "LAMBDA") || parser_at_later(parser, 1, "->")) {
        parser_fail(parser, ERROR_NOT_SUPPORTED, first, "COLUMNS with a lambda is not supported");
        error_hint(parser->error, "give it a regular expression or a list of names");
    }
    Syntax *inner = parse_expression(parser);
    parser_expect(parser, ")");
    Star *star = inner->kind == SYNTAX_STAR ? inner->star : PARSER_NEW(parser, star);
    if (inner->kind != SYNTAX_STAR) *star = (Star){.pattern = inner, .matcher = "regexp_matches"};
    star->in_columns = true;
    return star_make(parser, star, first);
}
