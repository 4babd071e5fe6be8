// call.c: calls of functions, with the clauses of aggregates and the forms that use keywords.
#include "sql/parse/parser.h"

static Bytes call_lower_case(Parser *parser, Bytes name) {
    uint8_t *lower = parser->failed ? NULL : arena_reserve(parser->arena, name.size, parser->error);
    if (lower == NULL) {
        parser_stop(parser);
        return name;
    }
    for (size_t at = 0; at < name.size; at++) {
        lower[at] = ascii_lower(name.data[at]);
    }
    return (Bytes){lower, name.size};
}

// In these functions' later arguments `x -> y` is a lambda; elsewhere it reads JSON.
static bool call_takes_lambda(const Syntax *call) {
    static const char *const endings[] = {"transform", "apply", "filter", "reduce"};
    for (size_t row = 0; row < COUNT_OF(endings) && call->arguments.count > 0; row++) {
        if (bytes_end_with(call->text, bytes_of(endings[row]))) return true;
    }
    return false;
}

static const char *parser_arrow(const Parser *parser) {
    return parser->ksql != NULL ? "=>" : "->";
}

static bool parser_at_arrow_lambda(const Parser *parser) {
    const char *arrow = parser_arrow(parser);
    if (!parser_at(parser, "(")) return parser_at_name(parser) && parser_at_later(parser, 1, arrow);
    for (const Token *token = parser->token + 1; token_is_name(token); token += 2) {
        if (token[1].kind == TOKEN_SYMBOL && bytes_equal(token[1].text, BYTES(","))) continue;
        size_t ahead = (size_t)(token + 1 - parser->token);
        return parser_at_later(parser, ahead, ")") && parser_at_later(parser, ahead + 1, arrow);
    }
    return false;
}

// lambda := LAMBDA names ":" expression | (name | "(" names ")") arrow expression
static Syntax *parse_lambda(Parser *parser) {
    Syntax *lambda = syntax_make(parser, SYNTAX_LAMBDA, BYTES(""), parser->token->place);
    bool arrow = parser_at_arrow_lambda(parser);
    bool bracketed = arrow && parser_accept(parser, "(");
    if (!arrow) parser_expect(parser, "LAMBDA");
    do {
        Name name = parse_name(parser, "the name of a parameter");
        syntax_add(parser, lambda, syntax_make(parser, SYNTAX_NAME, name.text, name.place));
    } while (parser_accept(parser, ","));
    if (bracketed) parser_expect(parser, ")");
    parser_expect(parser, arrow ? parser_arrow(parser) : ":");
    syntax_add(parser, lambda, parse_expression(parser));
    return lambda;
}

// argument := lambda | [label (":=" | "=>")] expression
static Syntax *parse_argument(Parser *parser, const Syntax *call) {
    if (parser->ksql != NULL) {
        return parser_at_arrow_lambda(parser) ? parse_lambda(parser) : parse_expression(parser);
    }
    bool keyword = parser_at(parser, "LAMBDA") && token_is_name(parser_peek(parser, 1)) &&
                   (parser_at_later(parser, 2, ":") || parser_at_later(parser, 2, ","));
    if (keyword || (call_takes_lambda(call) && parser_at_arrow_lambda(parser))) {
        return parse_lambda(parser);
    }
    if (!parser_at_later(parser, 1, ":=") && !parser_at_later(parser, 1, "=>")) {
        return parse_expression(parser);
    }
    Name name = parse_label(parser, "the name of an argument");
    parser_take(parser);
    Syntax *argument = parse_expression(parser);
    argument->alias = name;
    return argument;
}

static void parse_later_arguments(Parser *parser, Syntax *call) {
    while (parser_accept(parser, ",") && !parser_at(parser, ")")) {
        syntax_add(parser, call, parse_argument(parser, call));
    }
}

// extract := EXTRACT "(" label FROM expression ")"
static void parse_extract(Parser *parser, Syntax *call) {
    // In the name of a column, DuckDB shows these as its grammar spells them.
    static const char *const units[] = {"YEAR", "MONTH",  "DAY",    "WEEK",        "QUARTER",
                                        "HOUR", "MINUTE", "SECOND", "MILLISECOND", "MICROSECOND"};
    bool keyword = parser->token->kind == TOKEN_WORD;
    Name part = parse_label(parser, "a part of a date, such as YEAR");
    Bytes singular = part.text;
    singular.size -= keyword && ascii_lower(part.text.data[part.text.size - 1]) == 's';
    for (size_t row = 0; keyword && row < COUNT_OF(units); row++) {
        if (bytes_equal_any_case(singular, bytes_of(units[row]))) part.text = bytes_of(units[row]);
    }
    call->text = BYTES("date_part");
    syntax_add(parser, call, syntax_make(parser, SYNTAX_STRING, part.text, part.place));
    if (!parser_accept(parser, ",")) parser_expect(parser, "FROM");
    syntax_add(parser, call, parse_expression(parser));
}

// position := POSITION "(" operand IN expression ")"
static void parse_position(Parser *parser, Syntax *call) {
    Syntax *first = parse_operand(parser);
    if (parser_accept(parser, "IN")) syntax_add(parser, call, parse_expression(parser));
    syntax_add(parser, call, first);
    parse_later_arguments(parser, call);
}

// substring := SUBSTRING "(" expression [FROM expression] [FOR expression] ")"
static void parse_substring(Parser *parser, Syntax *call) {
    syntax_add(parser, call, parse_expression(parser));
    Syntax *start = parser_accept(parser, "FROM") ? parse_expression(parser) : NULL;
    Syntax *length = parser_accept(parser, "FOR") ? parse_expression(parser) : NULL;
    if (start == NULL && length != NULL) {
        start = parser_accept(parser, "FROM")
                    ? parse_expression(parser)
                    : syntax_make(parser, SYNTAX_NUMBER, BYTES("1"), length->place);
    }
    if (start != NULL) syntax_add(parser, call, start);
    if (length != NULL) syntax_add(parser, call, length);
    if (start == NULL) parse_later_arguments(parser, call);
}

// overlay := OVERLAY "(" expression PLACING expression FROM expression [FOR expression] ")"
static void parse_overlay(Parser *parser, Syntax *call) {
    syntax_add(parser, call, parse_expression(parser));
    if (!parser_accept(parser, "PLACING")) {
        parse_later_arguments(parser, call);
        return;
    }
    syntax_add(parser, call, parse_expression(parser));
    parser_expect(parser, "FROM");
    syntax_add(parser, call, parse_expression(parser));
    if (parser_accept(parser, "FOR")) syntax_add(parser, call, parse_expression(parser));
}

// trim := TRIM "(" [BOTH | LEADING | TRAILING] [[expression] FROM] expressions ")"
static void parse_trim(Parser *parser, Syntax *call) {
    if (parser_accept(parser, "LEADING")) {
        call->text = BYTES("ltrim");
    } else if (parser_accept(parser, "TRAILING")) {
        call->text = BYTES("rtrim");
    } else {
        parser_accept(parser, "BOTH");
    }
    Syntax *first = parser_at(parser, "FROM") ? NULL : parse_expression(parser);
    if (parser_accept(parser, "FROM")) syntax_add(parser, call, parse_expression(parser));
    if (first != NULL) syntax_add(parser, call, first);
    parse_later_arguments(parser, call);
}

static const struct {
    const char *phrase;
    void (*rule)(Parser *parser, Syntax *call);
} call_forms[] = {
    {"extract", parse_extract}, {"position", parse_position}, {"substring", parse_substring},
    {"overlay", parse_overlay}, {"trim", parse_trim},
};

// distinct := [ALL | DISTINCT]
bool parse_distinct(Parser *parser) {
    if (parser->ksql == NULL && parser_accept(parser, "ALL")) return false;
    return parser_accept(parser, "DISTINCT");
}

static bool parse_null_treatment(Parser *parser) {
    return !parser_accept(parser, "RESPECT NULLS") && parser_accept(parser, "IGNORE NULLS");
}

// arguments := [DISTINCT | ALL] [argument {"," argument}] [ORDER BY terms] [IGNORE NULLS]
static void parse_arguments(Parser *parser, Syntax *call, CallClauses *clauses) {
    for (size_t row = 0; row < COUNT_OF(call_forms) && call->arguments.count == 0; row++) {
        if (parser->ksql != NULL || !syntax_is_call(call, call_forms[row].phrase)) continue;
        call_forms[row].rule(parser, call);
        return;
    }
    clauses->distinct = parse_distinct(parser);
    if (parser_at(parser, "* )") && syntax_is_call(call, "count") && !clauses->distinct) {
        parser_take(parser);
    } else if (!parser_at(parser, ")") && !parser_at(parser, "ORDER BY")) {
        syntax_add(parser, call, parse_argument(parser, call));
        parse_later_arguments(parser, call);
    }
    clauses->ignore_nulls = parse_null_treatment(parser);
    if (parser_accept(parser, "ORDER BY")) parse_order_terms(parser, &clauses->order);
    clauses->ignore_nulls |= parse_null_treatment(parser);
}

// clauses := [WITHIN GROUP "(" ORDER BY terms ")"] [FILTER "(" [WHERE] expression ")"] [OVER over]
static void parse_call_clauses(Parser *parser, CallClauses *clauses) {
    if (clauses->order.count == 0 && parser_accept(parser, "WITHIN GROUP")) {
        parser_expect(parser, "(");
        parser_expect(parser, "ORDER BY");
        parse_order_terms(parser, &clauses->order);
        parser_expect(parser, ")");
        clauses->within_group = true;
    }
    if (parser_accept(parser, "FILTER (")) {
        parser_accept(parser, "WHERE");
        clauses->filter = parse_expression(parser);
        parser_expect(parser, ")");
    }
    clauses->ignore_nulls |= parse_null_treatment(parser);
    if (!parser_accept(parser, "OVER")) return;
    clauses->over = PARSER_NEW(parser, over);
    if (parser_at(parser, "(")) {
        parse_over_clause(parser, clauses->over);
    } else {
        clauses->over->base = parse_name(parser, "\"(\" or the name of a window");
    }
}

// call := [receiver "."] name "(" arguments ")" clauses
Syntax *parse_call(Parser *parser, Syntax *receiver) {
    Name name = parse_label(parser, "the name of a function");
    Syntax *call = syntax_make(parser, SYNTAX_CALL, call_lower_case(parser, name.text),
                               receiver != NULL ? receiver->place : name.place);
    call->focus = name.place;
    if (receiver != NULL) {
        syntax_add(parser, call, receiver);
        if (!parser->failed && !receiver->bracketed && syntax_is_path(receiver)) {
            call->style = STYLE_METHOD;
        }
    }
    CallClauses clauses = {0};
    parser_expect(parser, "(");
    parse_arguments(parser, call, &clauses);
    parser_expect(parser, ")");
    parse_call_clauses(parser, &clauses);
    call->place = parser_since(parser, call->place);
    if (clauses.distinct || clauses.ignore_nulls || clauses.order.count > 0 ||
        clauses.filter != NULL || clauses.over != NULL) {
        call->clauses = PARSER_NEW(parser, clauses);
        *call->clauses = clauses;
    } else if (syntax_is_call(call, "date") && call->arguments.count == 1 && !parser->failed &&
               parser->ksql == NULL) {
        CastTarget date = {.type = type_of(TYPE_DATE)};
        return syntax_cast(parser, call->arguments.items[0], date, call->place);
    }
    return call;
}

// terms := (ALL | expression) [ASC | DESC] [NULLS (FIRST | LAST)] {"," terms}
void parse_order_terms(Parser *parser, OrderBy *order) {
    do {
        OrderTerm term = {.key = parser_accept(parser, "ALL") ? NULL : parse_expression(parser)};
        term.ascending = parser_accept(parser, "ASC");
        term.descending = !term.ascending && parser_accept(parser, "DESC");
        if (parser_accept(parser, "NULLS")) {
            term.nulls = parser_accept(parser, "FIRST") ? NULLS_FIRST : NULLS_LAST;
            if (term.nulls == NULLS_LAST) parser_expect(parser, "LAST");
        }
        order->items = parser_append(parser, order->items, &order->count, &term, sizeof term);
    } while (parser_accept(parser, ","));
}

// edge := CURRENT ROW | (UNBOUNDED | operand) (PRECEDING | FOLLOWING)
static FrameEdge parse_frame_edge(Parser *parser) {
    if (parser_accept(parser, "CURRENT ROW")) return (FrameEdge){0};
    Syntax *distance = parser_accept(parser, "UNBOUNDED") ? NULL : parse_operand(parser);
    if (parser_accept(parser, "FOLLOWING")) return (FrameEdge){1, distance};
    if (!parser_accept(parser, "PRECEDING")) {
        parser_fail_expecting(parser, "PRECEDING or FOLLOWING");
    }
    return (FrameEdge){-1, distance};
}

// frame := (ROWS | RANGE) (edge | BETWEEN edge AND edge)
static void parse_frame(Parser *parser, OverClause *over) {
    static const Refusal refusals[] = {
        {"GROUPS", "a GROUPS frame", "use ROWS or RANGE"},
        {"EXCLUDE", "EXCLUDE in a frame", NULL},
    };
    Place first = parser->token->place;
    over->unit = parser_accept(parser, "ROWS")    ? FRAME_ROWS
                 : parser_accept(parser, "RANGE") ? FRAME_RANGE
                                                  : FRAME_UNSAID;
    if (over->unit != FRAME_UNSAID) {
        bool between = parser_accept(parser, "BETWEEN");
        over->start = parse_frame_edge(parser);
        if (between) parser_expect(parser, "AND");
        if (between) over->end = parse_frame_edge(parser);
        if (over->start.direction > over->end.direction ||
            (over->start.direction > 0 && over->start.distance == NULL) ||
            (over->end.direction < 0 && over->end.distance == NULL)) {
            parser_fail(parser, ERROR_PARSE, parser_since(parser, first),
                        "this frame ends before it starts");
        }
        parser_accept(parser, "EXCLUDE NO OTHERS");
    }
    parser_refuse(parser, refusals, COUNT_OF(refusals));
}

// over := "(" [name] [PARTITION BY expressions] [ORDER BY terms] [frame] ")"
void parse_over_clause(Parser *parser, OverClause *over) {
    parser_expect(parser, "(");
    if (parser_at_name(parser) && !parser_at(parser, "PARTITION BY") &&
        !parser_at(parser, "ROWS") && !parser_at(parser, "RANGE") && !parser_at(parser, "GROUPS")) {
        over->base = parse_name(parser, "the name of a window");
    }
    if (parser_accept(parser, "PARTITION BY")) parse_expressions(parser, &over->partition);
    if (parser_accept(parser, "ORDER BY")) parse_order_terms(parser, &over->order);
    parse_frame(parser, over);
    parser_expect(parser, ")");
}
