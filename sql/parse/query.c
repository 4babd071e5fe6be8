// query.c: a query and its clauses.
#include "base/suggest.h"
#include "sql/parse/keyword.h"
#include "sql/parse/parser.h"
#include "sql/sql.h"

static const Refusal set_refusals[] = {
    {"UNION", "UNION", "read several files at once with a glob, or run a query for each part"},
    {"INTERSECT", "INTERSECT", "use SELECT DISTINCT with a SEMI JOIN"},
    {"EXCEPT", "EXCEPT", "use SELECT DISTINCT with an ANTI JOIN"},
    {"USING SAMPLE", "USING SAMPLE", "filter by a hash of some column, or use LIMIT"},
    {"INTO", "SELECT INTO", "give the destination to --to"},
};

static const Refusal grouping_refusals[] = {
    {"ROLLUP (", "ROLLUP", "run a query for each level"},
    {"CUBE (", "CUBE", "run a query for each set of keys"},
    {"GROUPING SETS", "GROUPING SETS", "run a query for each set of keys"},
};

static const char other_statements[] =
    "alter attach call copy create delete describe drop explain insert install load pivot pragma "
    "print set show summarize terminate unpivot update use";

static bool parser_at_clause(const Parser *parser) {
    const Token *token = parser->token;
    return token->kind == TOKEN_END || parser_at(parser, ")") || parser_at(parser, ";") ||
           (token->kind == TOKEN_WORD &&
            words_include("from where group having window qualify order limit", token->text) &&
            !parser_at_later(parser, 1, ",") && !parser_at_later(parser, 1, "FROM"));
}

// Under standard rules, the list of a clause may end with a comma.
static bool parser_continues_clause(Parser *parser) {
    return parser_accept(parser, ",") && (parser->ksql != NULL || !parser_at_clause(parser));
}

// item := label ":" expression | expression [[AS] label]
static Syntax *parse_item(Parser *parser) {
    if (parser_at_later(parser, 1, ":")) {
        Name alias = parse_label(parser, "a name");
        parser_take(parser);
        Syntax *item = parse_expression(parser);
        item->alias = alias;
        return item;
    }
    Syntax *item = parse_expression(parser);
    if (parser->token->kind == TOKEN_WORD && parser->token->place.offset == parser->end &&
        parser->token[-1].kind == TOKEN_NUMBER && parser_at_alias(parser)) {
        Place place = parser_take(parser)[-1].place;
        parser_fail(parser, ERROR_PARSE, parser_since(parser, place), "this is not a number");
        error_hint(parser->error, "a name that starts with a digit goes in double quotes");
    }
    if (parser_accept(parser, "AS") || parser_at_alias(parser)) {
        item->alias = parse_label(parser, "a name");
    }
    return item;
}

// select := SELECT [ALL | DISTINCT [ON "(" expressions ")"]] item {"," item}
static void parse_select(Parser *parser, Query *query) {
    query->distinct = parse_distinct(parser);
    if (query->distinct && parser_accept(parser, "ON (")) {
        parse_expressions(parser, &query->distinct_on);
        parser_expect(parser, ")");
    }
    if (parser_at(parser, "TOP") && parser_peek(parser, 1)->kind == TOKEN_NUMBER) {
        parser_refuse(parser, &(Refusal){"TOP", "TOP", "end the query with LIMIT"}, 1);
    }
    do {
        parser_push(parser, &query->items, parse_item(parser));
    } while (parser_continues_clause(parser));
}

// with := WITH name [names] AS [[NOT] MATERIALIZED] "(" query ")" {"," ...}
static void parse_with(Parser *parser, Query *query) {
    parser_refuse(parser, &(Refusal){"RECURSIVE", "WITH RECURSIVE", NULL}, 1);
    do {
        CommonTable table = {.name = parse_name(parser, "a name")};
        if (parser_at(parser, "(")) table.column_aliases = parse_names(parser);
        parser_expect(parser, "AS");
        if (!parser_accept(parser, "MATERIALIZED")) parser_accept(parser, "NOT MATERIALIZED");
        parser_expect(parser, "(");
        table.query = parse_query(parser);
        parser_expect(parser, ")");
        query->tables =
            parser_append(parser, query->tables, &query->table_count, &table, sizeof table);
    } while (parser_accept(parser, ","));
}

// ksql_window := WINDOW (TUMBLING "(" SIZE duration | HOPPING "(" SIZE duration "," ADVANCE BY
//                duration | SESSION "(" duration) ["," RETENTION duration]
//                ["," GRACE PERIOD duration] ")"
static void parse_ksql_window(Parser *parser, Query *query) {
    static const Refusal refusals[] = {
        {", GRACE PERIOD", "GRACE PERIOD under standard rules", "use --watermark-delay"},
        {", RETENTION", "RETENTION under standard rules", "a closed window is not kept"},
    };
    Place first = parser->token->place;
    bool hops = parser_accept(parser, "WINDOW HOPPING (");
    const char *function = hops                                         ? "hop"
                           : parser_accept(parser, "WINDOW TUMBLING (") ? "tumble"
                           : parser_accept(parser, "WINDOW SESSION (")  ? "session"
                                                                        : NULL;
    if (function == NULL) return;
    Syntax *time = syntax_make(parser, SYNTAX_RECORD_TIME, BYTES(""), first);
    if (strcmp(function, "session") != 0) parser_expect(parser, "SIZE");
    Syntax *size = parse_duration(parser), *slide = NULL;
    if (hops) {
        parser_expect(parser, ",");
        parser_expect(parser, "ADVANCE BY");
        slide = parse_duration(parser);
    }
    if (parser->ksql == NULL) parser_refuse(parser, refusals, COUNT_OF(refusals));
    if (parser_accept(parser, ", RETENTION")) query->retention = parse_duration(parser);
    if (parser_accept(parser, ", GRACE PERIOD")) query->grace = parse_duration(parser);
    parser_expect(parser, ")");
    query->window = syntax_call(parser, function, first, time, slide);
    syntax_add(parser, query->window, size);
}

// keys := expressions. Brackets around several keys mean nothing.
static void parse_keys(Parser *parser, SyntaxList *list) {
    do {
        parser_refuse(parser, grouping_refusals, COUNT_OF(grouping_refusals));
        Syntax *key = parse_expression(parser);
        SyntaxList keys = {&key, 1};
        if (key->bracketed && syntax_is_call(key, "row")) keys = key->arguments;
        for (uint32_t index = 0; index < keys.count; index++) {
            parser_push(parser, list, keys.items[index]);
        }
    } while (parser_continues_clause(parser));
}

// group := GROUP BY (ALL | "(" ")" | keys)
static void parse_group_by(Parser *parser, Query *query) {
    Place first = parser->token->place;
    query->grouped = parser_accept(parser, "GROUP BY");
    if (!query->grouped) return;
    query->group_place = parser_since(parser, first);
    query->group_all = parser_accept(parser, "ALL");
    if (!query->group_all && !parser_accept(parser, "( )")) parse_keys(parser, &query->group);
}

// partition := PARTITION BY keys
static void parse_partition_by(Parser *parser, Query *query) {
    Place first = parser->token->place;
    if (parser->ksql == NULL || !parser_accept(parser, "PARTITION BY")) return;
    query->partition_place = parser_since(parser, first);
    parse_keys(parser, &query->partition);
}

// windows := WINDOW name AS over {"," name AS over}
static void parse_named_overs(Parser *parser, Query *query) {
    if (!parser_accept(parser, "WINDOW")) return;
    do {
        OverClause over = {.name = parse_name(parser, "the name of a window")};
        parser_expect(parser, "AS");
        parse_over_clause(parser, &over);
        query->overs = parser_append(parser, query->overs, &query->over_count, &over, sizeof over);
    } while (parser_accept(parser, ","));
}

static void parse_emit(Parser *parser, Query *query) {
    Place first = parser->token->place;
    if (query->emit != EMIT_UNSAID) return;
    query->emit = parser_accept(parser, "EMIT CHANGES") ? EMIT_CHANGES
                  : parser_accept(parser, "EMIT FINAL") ? EMIT_FINAL
                                                        : EMIT_UNSAID;
    query->emit_place = parser_since(parser, first);
}

static void parse_rows_word(Parser *parser) {
    if (!parser_accept(parser, "ROWS")) parser_accept(parser, "ROW");
}

// fetch := FETCH (FIRST | NEXT) [operand] (ROW | ROWS) ONLY
static Syntax *parse_fetch(Parser *parser) {
    static const Refusal ties = {"WITH TIES", "WITH TIES",
                                 "use QUALIFY rank() OVER (ORDER BY ...) <= n"};
    Syntax *count = parser_at(parser, "ROW") || parser_at(parser, "ROWS")
                        ? syntax_make(parser, SYNTAX_NUMBER, BYTES("1"), parser->token->place)
                        : parse_postfix(parser);
    parse_rows_word(parser);
    parser_refuse(parser, &ties, 1);
    parser_expect(parser, "ONLY");
    return count;
}

// limit := LIMIT (ALL | expression)
static Syntax *parse_limit(Parser *parser) {
    Place first = parser->token->place;
    if (parser_accept(parser, "ALL")) return syntax_make(parser, SYNTAX_NULL, BYTES("NULL"), first);
    if (parser_at_later(parser, 1, "PERCENT") ||
        (parser_at_later(parser, 1, "%") && parser_peek(parser, 2)->kind != TOKEN_NUMBER)) {
        parser_fail(parser, ERROR_NOT_SUPPORTED, first, "a LIMIT in percent is not supported");
    }
    return parse_expression(parser);
}

// ending := [emit] [ORDER BY terms] {limit | fetch | OFFSET expression [ROWS]} [emit]
static void parse_ending(Parser *parser, Query *query) {
    parse_emit(parser, query);
    parser_refuse(parser, set_refusals, COUNT_OF(set_refusals));
    Place first = parser->token->place;
    if (parser_accept(parser, "ORDER BY")) {
        query->order_place = parser_since(parser, first);
        parse_order_terms(parser, &query->order);
    }
    for (;;) {
        if (query->limit == NULL && parser_accept(parser, "LIMIT")) {
            query->limit = parse_limit(parser);
        } else if (query->limit == NULL &&
                   (parser_accept(parser, "FETCH FIRST") || parser_accept(parser, "FETCH NEXT"))) {
            query->limit = parse_fetch(parser);
        } else if (query->offset == NULL && parser_accept(parser, "OFFSET")) {
            query->offset = parse_expression(parser);
            parse_rows_word(parser);
        } else {
            break;
        }
    }
    parse_emit(parser, query);
    parser_refuse(parser, set_refusals, COUNT_OF(set_refusals));
}

static void query_select_all(Parser *parser, Query *query) {
    Syntax *star = syntax_make(parser, SYNTAX_STAR, BYTES("*"), query->from->place);
    star->place = star->focus = query->from->place;
    star->star = PARSER_NEW(parser, star);
    star->expands = star;
    parser_push(parser, &query->items, star);
}

// body := (select [FROM from] | FROM from [select]) [ksql_window] [WHERE expression] [ksql_window]
//         [group] [partition] [HAVING expression] [windows] [QUALIFY expression]
static void parse_body(Parser *parser, Query *query) {
    if (parser_accept(parser, "FROM")) {
        query->from = parse_from(parser);
        if (parser_accept(parser, "SELECT")) parse_select(parser, query);
        if (query->items.count == 0) query_select_all(parser, query);
    } else {
        parser_expect(parser, "SELECT");
        parse_select(parser, query);
        if (parser_accept(parser, "FROM")) query->from = parse_from(parser);
    }
    parse_ksql_window(parser, query);
    if (parser_accept(parser, "WHERE")) query->where = parse_expression(parser);
    if (query->window == NULL) parse_ksql_window(parser, query);
    parse_group_by(parser, query);
    parse_partition_by(parser, query);
    if (parser_accept(parser, "HAVING")) query->having = parse_expression(parser);
    parse_named_overs(parser, query);
    if (parser_accept(parser, "QUALIFY")) query->qualify = parse_expression(parser);
    parse_named_overs(parser, query);
}

static Query *query_make(Parser *parser) {
    Query *query = PARSER_NEW(parser, query);
    *query =
        (Query){.text = parser->text, .place = parser->token->place, .ksql = parser->ksql != NULL};
    return query;
}

// values := VALUES "(" expressions ")" {"," ...}. It becomes a list for each column, unnested.
Query *parse_values(Parser *parser) {
    Query *query = query_make(parser);
    SyntaxList lists = {0};
    parser_expect(parser, "VALUES");
    do {
        Place first = parser->token->place;
        SyntaxList row = {0};
        parser_expect(parser, "(");
        parse_expressions(parser, &row);
        parser_expect(parser, ")");
        if (lists.count > 0 && row.count != lists.count) {
            parser_fail(parser, ERROR_PARSE, parser_since(parser, first),
                        "every row of VALUES must be as long as the first");
        }
        for (uint32_t column = 0; column < row.count && !parser->failed; column++) {
            if (column == lists.count) {
                parser_push(parser, &lists, syntax_call(parser, "list_value", first, NULL, NULL));
            }
            if (!parser->failed) syntax_add(parser, lists.items[column], row.items[column]);
        }
    } while (parser_continues_clause(parser));
    for (uint32_t column = 0; column < lists.count && !parser->failed; column++) {
        const char *name = arena_printf(parser->arena, parser->error, "col%" PRIu32, column);
        if (name == NULL) parser_stop(parser);
        Syntax *item = syntax_call(parser, "unnest", query->place, lists.items[column], NULL);
        item->alias = (Name){bytes_of(name != NULL ? name : ""), query->place};
        parser_push(parser, &query->items, item);
    }
    query->place = parser_since(parser, query->place);
    return query;
}

// query := [with] (body | values | "(" query ")") ending
Query *parse_query(Parser *parser) {
    parser_enter(parser);
    Query *query = query_make(parser);
    if (parser_accept(parser, "WITH")) parse_with(parser, query);
    Place first = parser->token->place;
    bool bracketed = parser_accept(parser, "(");
    if (bracketed || parser_at(parser, "VALUES")) {
        Query *inner = bracketed ? parse_query(parser) : parse_values(parser);
        if (bracketed) parser_expect(parser, ")");
        query->from = PARSER_NEW(parser, from);
        *query->from =
            (From){.kind = FROM_QUERY, .place = parser_since(parser, first), .query = inner};
        query_select_all(parser, query);
    } else {
        parse_body(parser, query);
    }
    parse_ending(parser, query);
    query->place = parser_since(parser, query->place);
    parser_leave(parser);
    return query;
}

static Suggestion token_nearest_keyword(const Token *token) {
    static const char *const keywords[] = {"SELECT", "FROM",  "WHERE", "GROUP",  "HAVING",
                                           "ORDER",  "LIMIT", "JOIN",  "QUALIFY"};
    Suggestion suggestion = {.wanted = token->text};
    for (size_t row = 0; row < COUNT_OF(keywords) && token->kind == TOKEN_WORD; row++) {
        suggest(&suggestion, bytes_of(keywords[row]));
    }
    return suggestion;
}

// A misspelt keyword is often taken for an alias, so the word before the mistake is tried too.
static void query_suggest_keyword(const Token *token, const Token *previous, Error *error) {
    Suggestion here = token_nearest_keyword(token), before = token_nearest_keyword(previous);
    if (here.found && bytes_equal_any_case(here.best, here.wanted)) {
        error_hint(error, "the clauses go in this order: SELECT, FROM, WHERE, GROUP BY, HAVING, "
                          "QUALIFY, ORDER BY, LIMIT");
        return;
    }
    // A word that merely starts with a keyword, as `orders` does, is more likely to be a name.
    if (!here.found || (before.found && here.wanted.size > here.best.size)) here = before;
    if (!here.found) return;
    error_hint(error, "did you mean %.*s for \"%.*s\"?", BYTES_SHOWN(here.best),
               BYTES_SHOWN(here.wanted));
}

static const Query *parse_lone_query(Bytes text, const Catalog *ksql, Arena *arena, Error *error) {
    Parser parser;
    if (!parser_start(&parser, text, ksql, arena, error)) return NULL;
    const Token *token = parser.token;
    if (token->kind == TOKEN_END) {
        error_set(error, ERROR_PARSE, "the query is empty");
        return NULL;
    }
    if (token->kind == TOKEN_WORD && words_include(other_statements, token->text)) {
        parser_fail(&parser, ERROR_NOT_SUPPORTED, token->place,
                    "%.*s is not supported: this must be a query", BYTES_SHOWN(token->text));
    } else if (!parser_at_query(&parser, 0) && !parser_at(&parser, "(")) {
        parser_fail_expecting(&parser, "SELECT");
        query_suggest_keyword(token, token, error);
    }
    const Query *query = parse_query(&parser);
    bool ended = false;
    while (parser_accept(&parser, ";")) {
        ended = true;
    }
    token = parser.token;
    if (token->kind != TOKEN_END && ended) {
        parser_fail(&parser, ERROR_NOT_SUPPORTED, token->place, "only one query can be given");
    } else if (token->kind != TOKEN_END) {
        parser_fail_expecting(&parser, "the end of the query");
        query_suggest_keyword(token, token - 1, error);
    }
    return parser.failed ? NULL : query;
}

const Query *sql_parse(Bytes text, Arena *arena, Error *error) {
    return parse_lone_query(text, NULL, arena, error);
}

const Query *sql_parse_ksql(Bytes text, Arena *arena, Error *error) {
    return parse_lone_query(text, &(Catalog){0}, arena, error);
}
