// statement.c: ksqlDB's statements.
#include "sql/parse/statement.h"

#include "base/suggest.h"
#include "base/value/number.h"
#include "sql/parse/parser.h"
#include "sql/parse/variables.h"

#define CONNECT_HINT "run the connector on Kafka Connect, and declare a stream over its topic"
#define FUNCTION_HINT "weir runs no Java; `weir help functions` lists the functions that it has"

static const Refusal statement_refusals[] = {
    {"CREATE SOURCE CONNECTOR", "a connector", CONNECT_HINT},
    {"CREATE SINK CONNECTOR", "a connector", CONNECT_HINT},
    {"DROP CONNECTOR", "a connector", CONNECT_HINT},
    {"DESCRIBE CONNECTOR", "a connector", CONNECT_HINT},
    {"CREATE FUNCTION", "a user-defined function", FUNCTION_HINT},
    {"ALTER SYSTEM", "ALTER SYSTEM", "use SET, or an option of the command"},
    {"ASSERT", "ASSERT", "check queries with `weir test`"},
    {"RUN SCRIPT", "RUN SCRIPT", "give the file to `weir run`"},
    {"DESCRIBE EXTENDED", "DESCRIBE EXTENDED name", "write DESCRIBE name EXTENDED"},
};

static const struct {
    const char *phrase;
    Listing listing;
} listings[] = {
    {"STREAMS", LISTING_STREAMS},       {"TABLES", LISTING_TABLES},
    {"QUERIES", LISTING_QUERIES},       {"TOPICS", LISTING_TOPICS},
    {"ALL TOPICS", LISTING_ALL_TOPICS}, {"PROPERTIES", LISTING_PROPERTIES},
    {"FUNCTIONS", LISTING_FUNCTIONS},   {"TYPES", LISTING_TYPES},
    {"VARIABLES", LISTING_VARIABLES},
};

static Bytes parse_string(Parser *parser) {
    if (parser->token->kind != TOKEN_STRING) parser_fail_expecting(parser, "text in single quotes");
    return parser_take(parser)->text;
}

static uint64_t parse_count(Parser *parser) {
    uint64_t count = 0;
    if (parser->token->kind != TOKEN_NUMBER || !number_parse_uint64(parser->token->text, &count)) {
        parser_fail_expecting(parser, "a whole number");
    }
    parser_take(parser);
    return count;
}

// column := name type [KEY | PRIMARY KEY | HEADERS | HEADER "(" string ")"]
static void parse_column(Parser *parser, Statement *statement) {
    Name name = parse_name(parser, "the name of a column");
    ColumnSyntax parsed = {.column = {.name = name.text, .type = parse_ksql_type(parser)}};
    parsed.is_primary = parser_accept(parser, "PRIMARY KEY");
    if (parsed.is_primary || parser_accept(parser, "KEY")) {
        parsed.column.role = COLUMN_KEY;
    } else if (parser_accept(parser, "HEADERS")) {
        parsed.column.role = COLUMN_HEADERS;
    } else if (parser_accept(parser, "HEADER (")) {
        parsed.column.role = COLUMN_HEADER;
        parsed.column.header = parse_string(parser);
        parser_expect(parser, ")");
    }
    parsed.place = parser_since(parser, name.place);
    statement->columns =
        parser_append(parser, statement->columns, &statement->column_count, &parsed, sizeof parsed);
}

static void parse_column_list(Parser *parser, Statement *statement) {
    do {
        parse_column(parser, statement);
    } while (parser_accept(parser, ","));
}

// properties := [WITH "(" label "=" literal {"," label "=" literal} ")"]
static void parse_properties(Parser *parser, Statement *statement) {
    if (!parser_accept(parser, "WITH")) return;
    parser_expect(parser, "(");
    do {
        Name name = parse_label(parser, "the name of a property");
        parser_expect(parser, "=");
        Syntax *value = parse_operand(parser);
        if (value->kind != SYNTAX_STRING && value->kind != SYNTAX_NUMBER &&
            value->kind != SYNTAX_BOOLEAN) {
            parser_fail(parser, ERROR_PARSE, value->place,
                        "a property's value is text in single quotes, a number, TRUE or FALSE");
        }
        value->alias = name;
        parser_push(parser, &statement->properties, value);
    } while (parser_continues(parser, ")"));
}

static void parse_stream_or_table(Parser *parser, Statement *statement) {
    statement->is_table = parser_accept(parser, "TABLE");
    if (!statement->is_table && !parser_accept(parser, "STREAM")) {
        parser_fail_expecting(parser, "STREAM or TABLE");
    }
}

// create := CREATE [OR REPLACE] [SOURCE] (STREAM | TABLE) [IF NOT EXISTS] name
//           (["(" column {"," column} ")"] properties | properties AS query)
static void parse_create(Parser *parser, Statement *statement) {
    statement->action.or_replace = parser_accept(parser, "OR REPLACE");
    statement->is_source = parser_accept(parser, "SOURCE");
    parse_stream_or_table(parser, statement);
    statement->is_conditional = parser_accept(parser, "IF NOT EXISTS");
    statement->name = parse_name(parser, "a name");
    if (parser_accept(parser, "(")) {
        parse_column_list(parser, statement);
        parser_expect(parser, ")");
    }
    parse_properties(parser, statement);
    if (statement->column_count > 0 || statement->is_source || !parser_accept(parser, "AS")) return;
    statement->action.kind = ACTION_CREATE_AS;
    statement->query = parse_query(parser);
}

// create_type := (CREATE | REGISTER) TYPE [IF NOT EXISTS] name AS type
static void parse_create_type(Parser *parser, Statement *statement) {
    statement->is_conditional = parser_accept(parser, "IF NOT EXISTS");
    statement->name = parse_name(parser, "the name of a type");
    parser_expect(parser, "AS");
    statement->action.type = parse_ksql_type(parser);
}

// alter := ALTER (STREAM | TABLE) name ADD [COLUMN] column {"," ADD [COLUMN] column}
static void parse_alter(Parser *parser, Statement *statement) {
    statement->alters = statement->action.or_replace = true;
    parse_stream_or_table(parser, statement);
    statement->name = parse_name(parser, "a name");
    do {
        parser_expect(parser, "ADD");
        parser_accept(parser, "COLUMN");
        parse_column(parser, statement);
    } while (parser_accept(parser, ","));
}

// insert := INSERT INTO name (properties query | [names] VALUES "(" expressions ")")
static void parse_insert(Parser *parser, Statement *statement) {
    statement->name = parse_name(parser, "the name of a stream or table");
    if (!parser_at(parser, "(") && !parser_at(parser, "VALUES")) {
        statement->action.kind = ACTION_INSERT_QUERY;
        parse_properties(parser, statement);
        statement->query = parse_query(parser);
        return;
    }
    if (parser_at(parser, "(")) statement->targets = parse_names(parser);
    parser_expect(parser, "VALUES");
    parser_expect(parser, "(");
    parse_expressions(parser, &statement->values);
    parser_expect(parser, ")");
    if (parser_at(parser, ",") && parser_fail(parser, ERROR_NOT_SUPPORTED, parser->token->place,
                                              "INSERT ... VALUES takes one row")) {
        error_hint(parser->error, "write a statement for each row");
    }
}

static void parse_dropped_name(Parser *parser, Statement *statement) {
    statement->is_conditional = parser_accept(parser, "IF EXISTS");
    statement->name = parse_name(parser, "a name");
}

// drop := DROP (STREAM | TABLE) [IF EXISTS] name [DELETE TOPIC]
static void parse_drop(Parser *parser, Statement *statement) {
    parse_stream_or_table(parser, statement);
    parse_dropped_name(parser, statement);
    statement->action.deletes_topic = parser_accept(parser, "DELETE TOPIC");
}

// control := (TERMINATE | PAUSE | RESUME) (ALL | name)
static void parse_control(Parser *parser, Statement *statement) {
    if (!parser_accept(parser, "ALL")) statement->name = parse_name(parser, "a query's id or ALL");
}

static bool parser_accept_listing(Parser *parser, Action *action, size_t row_count) {
    for (size_t row = 0; row < row_count && action->listing == LISTING_NONE; row++) {
        if (parser_accept(parser, listings[row].phrase)) action->listing = listings[row].listing;
    }
    return action->listing != LISTING_NONE;
}

// show := (SHOW | LIST) listing [EXTENDED]
static void parse_show(Parser *parser, Statement *statement) {
    static const Refusal refusals[] = {
        {"CONNECTORS", "a connector", CONNECT_HINT},
        {"CONNECTOR PLUGINS", "a connector", CONNECT_HINT},
        {"SOURCE CONNECTORS", "a connector", CONNECT_HINT},
        {"SINK CONNECTORS", "a connector", CONNECT_HINT},
    };
    parser_refuse(parser, refusals, COUNT_OF(refusals));
    if (!parser_accept_listing(parser, &statement->action, COUNT_OF(listings))) {
        parser_fail_expecting(parser, "STREAMS, TABLES, QUERIES, TOPICS, PROPERTIES, FUNCTIONS, "
                                      "TYPES or VARIABLES");
    }
    statement->action.extended = parser_accept(parser, "EXTENDED");
}

// describe := DESCRIBE (FUNCTION name | (STREAMS | TABLES | name) [EXTENDED])
static void parse_describe(Parser *parser, Statement *statement) {
    if (token_is_name(parser_peek(parser, 1)) && parser_accept(parser, "FUNCTION")) {
        statement->action.listing = LISTING_FUNCTIONS;
        statement->name = parse_label(parser, "the name of a function");
        return;
    }
    if (!parser_accept_listing(parser, &statement->action, LISTING_TABLES)) {
        statement->name = parse_name(parser, "the name of a stream or table");
    }
    statement->action.extended = parser_accept(parser, "EXTENDED");
}

// print := PRINT label [FROM BEGINNING] [(INTERVAL | SAMPLE) number] [LIMIT number]
static void parse_print(Parser *parser, Statement *statement) {
    Action *action = &statement->action;
    const Token *token = parser->token;
    statement->name = parse_label(parser, "the name of a topic");
    // A topic's name is not folded.
    Bytes written = {parser->text.data + token->place.offset, token->place.size};
    if (bytes_equal_any_case(written, token->text)) statement->name.text = written;
    action->print.from_beginning = parser_accept(parser, "FROM BEGINNING");
    bool samples = parser_accept(parser, "INTERVAL") || parser_accept(parser, "SAMPLE");
    Place place = parser->token->place;
    action->print.interval = samples ? parse_count(parser) : 1;
    if (action->print.interval == 0) {
        parser_fail(parser, ERROR_PARSE, place, "the interval must be at least 1");
    }
    action->print.limit = parser_accept(parser, "LIMIT") ? parse_count(parser) : UINT64_MAX;
}

// assignment := SET string "=" string | UNSET string | DEFINE name "=" string | UNDEFINE name
static void parse_assignment(Parser *parser, Statement *statement) {
    ActionKind kind = statement->action.kind;
    statement->name.place = parser->token->place;
    statement->name.text = kind == ACTION_SET || kind == ACTION_UNSET
                               ? parse_string(parser)
                               : parse_label(parser, "the name of a variable").text;
    if (kind == ACTION_UNSET || kind == ACTION_UNDEFINE) return;
    parser_expect(parser, "=");
    statement->action.value = parse_string(parser);
}

static void parse_statement(Parser *parser, Statement *statement);

// explain := EXPLAIN (name | create | insert | query)
static void parse_explain(Parser *parser, Statement *statement) {
    if (parser_at(parser, "SELECT") || parser_at(parser, "CREATE") || parser_at(parser, "INSERT")) {
        Place first = parser->token->place;
        statement->explains = true;
        parse_statement(parser, statement);
        if (statement->query != NULL) return;
        parser_fail(parser, ERROR_PARSE, parser_since(parser, first),
                    "only a statement that has a query can be explained");
    }
    statement->name = parse_name(parser, "a query or its id");
}

// A phrase comes before any that it starts with.
static const struct {
    const char *phrase;
    ActionKind kind;
    void (*rule)(Parser *parser, Statement *statement);
} statement_forms[] = {
    {"CREATE TYPE", ACTION_CREATE_TYPE, parse_create_type},
    {"REGISTER TYPE", ACTION_CREATE_TYPE, parse_create_type},
    {"CREATE", ACTION_CREATE, parse_create},
    {"ALTER", ACTION_CREATE, parse_alter},
    {"INSERT INTO", ACTION_INSERT_VALUES, parse_insert},
    {"DROP TYPE", ACTION_DROP_TYPE, parse_dropped_name},
    {"DROP", ACTION_DROP, parse_drop},
    {"TERMINATE", ACTION_TERMINATE, parse_control},
    {"PAUSE", ACTION_PAUSE, parse_control},
    {"RESUME", ACTION_RESUME, parse_control},
    {"SHOW", ACTION_SHOW, parse_show},
    {"LIST", ACTION_SHOW, parse_show},
    {"DESCRIBE", ACTION_DESCRIBE, parse_describe},
    {"EXPLAIN", ACTION_EXPLAIN, parse_explain},
    {"PRINT", ACTION_PRINT, parse_print},
    {"SET", ACTION_SET, parse_assignment},
    {"UNSET", ACTION_UNSET, parse_assignment},
    {"DEFINE", ACTION_DEFINE, parse_assignment},
    {"UNDEFINE", ACTION_UNDEFINE, parse_assignment},
};

static void parse_statement(Parser *parser, Statement *statement) {
    parser_refuse(parser, statement_refusals, COUNT_OF(statement_refusals));
    if (parser_at(parser, "SELECT")) {
        statement->action.kind = ACTION_SELECT;
        statement->query = parse_query(parser);
        return;
    }
    Suggestion suggestion = {.wanted = parser->token->text};
    suggest(&suggestion, BYTES("SELECT"));
    for (size_t row = 0; row < COUNT_OF(statement_forms); row++) {
        suggest(&suggestion, bytes_of(statement_forms[row].phrase));
        if (!parser_accept(parser, statement_forms[row].phrase)) continue;
        statement->action.kind = statement_forms[row].kind;
        statement_forms[row].rule(parser, statement);
        return;
    }
    if (parser_fail_expecting(parser, "a statement, such as CREATE STREAM") && suggestion.found) {
        error_hint(parser->error, "did you mean %.*s?", BYTES_SHOWN(suggestion.best));
    }
}

bool statement_parse(Bytes text, const Catalog *catalog, Statement *statement, Arena *arena,
                     Error *error) {
    *statement = (Statement){.action.text = text, .text = text};
    Parser parser;
    if (!parser_start(&parser, text, catalog, arena, error) ||
        !tokens_substitute((Token *)parser.token, catalog->variables, &statement->action.text,
                           arena, error)) {
        return false;
    }
    if (parser.token->kind == TOKEN_END) {
        return error_set(error, ERROR_PARSE, "the statement is empty");
    }
    Place first = parser.token->place;
    parse_statement(&parser, statement);
    statement->place = parser_since(&parser, first);
    statement->action.name = statement->name.text;
    parser_accept(&parser, ";");
    if (parser.token->kind != TOKEN_END) parser_fail_expecting(&parser, "the end of the statement");
    return !parser.failed;
}

bool statement_parse_columns(Bytes text, const DefinedColumn **columns, uint32_t *count,
                             Arena *arena, Error *error) {
    const Catalog empty = {0};
    Statement statement = {0};
    Parser parser;
    if (!parser_start(&parser, text, &empty, arena, error)) return false;
    parse_column_list(&parser, &statement);
    if (parser.token->kind != TOKEN_END) parser_fail_expecting(&parser, "the end of the columns");
    if (parser.failed) return false;
    DefinedColumn *list = arena_reserve_array(arena, statement.column_count, sizeof *list, error);
    for (uint32_t at = 0; at < statement.column_count && list != NULL; at++) {
        list[at] = statement.columns[at].column;
    }
    *columns = list;
    *count = statement.column_count;
    return list != NULL;
}
