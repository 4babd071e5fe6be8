// from.c: what FROM reads: names, subqueries, lists, and joins of them.
#include "sql/parse/parser.h"

static const Refusal from_refusals[] = {
    {"TABLESAMPLE", "TABLESAMPLE", "filter by a hash of some column, or use LIMIT"},
    {"USING SAMPLE", "USING SAMPLE", "filter by a hash of some column, or use LIMIT"},
    {"PIVOT", "PIVOT", "write an aggregate with FILTER (WHERE ...) for each column"},
    {"UNPIVOT", "UNPIVOT", "unnest a list of the names beside a list of the values"},
    {"POSITIONAL JOIN", "POSITIONAL JOIN", NULL},
    {"FOR SYSTEM_TIME", "FOR SYSTEM_TIME", "use ASOF JOIN"},
};

static const struct {
    const char *phrase;
    JoinClause kind;
    bool cross;
} join_phrases[] = {
    {"JOIN", {0}, false},
    {"INNER JOIN", {0}, false},
    {"CROSS JOIN", {0}, true},
    {"LEFT JOIN", {.keep_left = true}, false},
    {"LEFT OUTER JOIN", {.keep_left = true}, false},
    {"RIGHT JOIN", {.keep_right = true}, false},
    {"RIGHT OUTER JOIN", {.keep_right = true}, false},
    {"FULL JOIN", {.keep_left = true, .keep_right = true}, false},
    {"FULL OUTER JOIN", {.keep_left = true, .keep_right = true}, false},
    {"SEMI JOIN", {.semi = true}, false},
    {"LEFT SEMI JOIN", {.semi = true}, false},
    {"ANTI JOIN", {.anti = true}, false},
    {"LEFT ANTI JOIN", {.anti = true}, false},
};

static bool parser_at_more_of_name(const Parser *parser) {
    const Token *token = parser->token;
    bool fits = token->kind == TOKEN_WORD || token->kind == TOKEN_NUMBER ||
                parser_at(parser, "-") || parser_at(parser, ".");
    return fits && token->place.offset == parser->end;
}

// Topics and files have names such as `shop.orders-v2`: whatever touches is one name.
static Name parse_relation_name(Parser *parser) {
    const Token *first = parser->token;
    if (first->kind == TOKEN_STRING || first->kind == TOKEN_QUOTED_NAME) {
        return parse_label(parser, "");
    }
    bool reserved = first->kind == TOKEN_WORD && !parser_at_name(parser);
    bool clause = parser_at(parser, "WHERE") || parser_at(parser, "GROUP BY") ||
                  parser_at(parser, "ORDER BY") || parser_at(parser, "SELECT");
    if ((first->kind != TOKEN_WORD && first->kind != TOKEN_NUMBER) || (reserved && clause)) {
        parser_fail_expecting(parser, "the name of a topic, file or table");
    }
    do {
        parser_take(parser);
    } while (parser_at_more_of_name(parser));
    Place place = parser_since(parser, first->place);
    if (parser->token == first + 1) return (Name){first->text, place};
    Name name = {{parser->text.data + place.offset, place.size}, place};
    if (parser->ksql != NULL && !parser->failed &&
        !name_fold(&name.text, parser->arena, parser->error)) {
        parser_stop(parser);
    }
    return name;
}

// function := (UNNEST | RANGE | GENERATE_SERIES) "(" expressions ")" [WITH ORDINALITY]
static void parse_table_function(Parser *parser, From *from) {
    bool window = parser_at(parser, "TUMBLE") || parser_at(parser, "HOP") ||
                  parser_at(parser, "SESSION") || parser_at(parser, "TABLE");
    if (!parser_at(parser, "UNNEST") && !parser_at(parser, "RANGE") &&
        !parser_at(parser, "GENERATE_SERIES")) {
        parser_fail(parser, ERROR_NOT_SUPPORTED, parser->token->place,
                    "%.*s(...) is not supported in FROM", BYTES_SHOWN(parser->token->text));
        error_hint(parser->error, "%s",
                   window ? "a window goes in GROUP BY: GROUP BY TUMBLE(time, INTERVAL 1 MINUTE)"
                          : "give the source to --from, --table or --stream, and name it here");
    }
    Syntax *call = parse_call(parser, NULL);
    if (call->clauses != NULL || call->arguments.count == 0) {
        parser_fail(parser, ERROR_PARSE, call->place, "in FROM, this call takes plain arguments");
    }
    from->kind = FROM_UNNEST;
    from->name = (Name){call->text, call->focus};
    if (syntax_is_call(call, "unnest")) {
        from->lists = call->arguments;
    } else {
        parser_push(parser, &from->lists, call);
    }
    from->ordinality = parser_accept(parser, "WITH ORDINALITY");
}

// table := [label ":"] [LATERAL] (name | function | "(" (query | from) ")") [[AS] name [names]]
static From *parse_table(Parser *parser) {
    Name prefix = {0};
    if (parser_at_later(parser, 1, ":")) {
        prefix = parse_label(parser, "a name");
        parser_take(parser);
    }
    parser_accept(parser, "LATERAL");
    Place first = parser->token->place;
    if (parser_at(parser, "(") && !parser_at_query(parser, 1) && !parser_at(parser, "( ( SELECT")) {
        parser_take(parser);
        From *inner = parse_from(parser);
        parser_expect(parser, ")");
        return inner;
    }
    From *from = PARSER_NEW(parser, from);
    if (parser_accept(parser, "(")) {
        from->kind = FROM_QUERY;
        from->query = parse_query(parser);
        parser_expect(parser, ")");
    } else if (parser_at(parser, "VALUES (")) {
        from->kind = FROM_QUERY;
        from->query = parse_values(parser);
    } else if (parser->token->kind == TOKEN_WORD && parser_at_later(parser, 1, "(")) {
        parse_table_function(parser, from);
    } else {
        from->name = parse_relation_name(parser);
    }
    from->place = parser_since(parser, first);
    from->alias = prefix;
    if (parser_accept(parser, "AS") || parser_at_alias(parser)) {
        from->alias = parse_label(parser, "a name");
        if (parser_at(parser, "(")) from->column_aliases = parse_names(parser);
    }
    parser_refuse(parser, from_refusals, COUNT_OF(from_refusals));
    return from;
}

static From *from_join(Parser *parser, JoinClause clause, Place place) {
    From *join = PARSER_NEW(parser, from);
    *join = (From){.kind = FROM_JOIN, .place = place, .join = clause};
    return join;
}

// within := WITHIN (duration | "(" duration "," duration ")") [GRACE PERIOD duration]
static void parse_within(Parser *parser, JoinClause *clause) {
    static const Refusal within = {
        "WITHIN", "JOIN ... WITHIN",
        "bound the times in ON: b.ts BETWEEN a.ts AND a.ts + INTERVAL 5 MINUTE"};
    if (parser->ksql == NULL) parser_refuse(parser, &within, 1);
    if (!parser_accept(parser, "WITHIN")) return;
    bool bracketed = parser_accept(parser, "(");
    clause->before = clause->after = parse_duration(parser);
    if (bracketed) {
        parser_expect(parser, ",");
        clause->after = parse_duration(parser);
        parser_expect(parser, ")");
    }
    if (parser_accept(parser, "GRACE PERIOD")) clause->grace = parse_duration(parser);
}

// join := [NATURAL | ASOF] phrase table [within] [ON expression | USING names]
// NULL if none comes next.
static From *parse_join(Parser *parser, From *left) {
    Place first = parser->token->place;
    bool natural = parser_accept(parser, "NATURAL");
    bool asof = !natural && parser_accept(parser, "ASOF");
    size_t row = 0;
    while (row < COUNT_OF(join_phrases) && !parser_accept(parser, join_phrases[row].phrase)) {
        row++;
    }
    if (row == COUNT_OF(join_phrases)) {
        if (natural || asof) parser_fail_expecting(parser, "JOIN");
        return NULL;
    }
    Place place = parser_since(parser, first);
    JoinClause clause = join_phrases[row].kind;
    clause.natural = natural;
    clause.asof = asof;
    clause.left = left;
    clause.right = parse_table(parser);
    parse_within(parser, &clause);
    if (natural || join_phrases[row].cross) return from_join(parser, clause, place);
    if (parser_accept(parser, "USING")) {
        clause.using = parse_names(parser);
    } else if (parser_accept(parser, "ON")) {
        clause.on = parse_expression(parser);
    } else {
        parser_fail_expecting(parser, "ON or USING");
    }
    return from_join(parser, clause, place);
}

// chain := table {join}
static From *parse_join_chain(Parser *parser) {
    From *chain = parse_table(parser);
    for (From *join; (join = parse_join(parser, chain)) != NULL;) {
        chain = join;
    }
    return chain;
}

// from := chain {"," chain}
// `a, b JOIN c` is read as `(a, b) JOIN c`, so that b may unnest a's lists. That gives the same
// rows unless the join keeps its right side.
From *parse_from(Parser *parser) {
    parser_enter(parser);
    From *from = parse_join_chain(parser);
    while (parser_accept(parser, ",")) {
        From *chain = parse_join_chain(parser), **first = &chain;
        while (!parser->failed && (*first)->kind == FROM_JOIN && !(*first)->join.keep_right) {
            first = &(*first)->join.left;
        }
        *first = from_join(parser, (JoinClause){.left = from, .right = *first}, (*first)->place);
        from = chain;
    }
    parser_leave(parser);
    return from;
}
