// literal.c: numbers, text, typed literals and intervals.
#include "sql/parse/keyword.h"
#include "sql/parse/parser.h"

static const struct {
    const char *words;
    const char *function;
    TypeKind takes;
} interval_units[] = {
    {"microsecond microseconds", "to_microseconds", TYPE_BIGINT},
    {"millisecond milliseconds", "to_milliseconds", TYPE_DOUBLE},
    {"second seconds", "to_seconds", TYPE_DOUBLE},
    {"minute minutes", "to_minutes", TYPE_BIGINT},
    {"hour hours", "to_hours", TYPE_BIGINT},
    {"day days", "to_days", TYPE_INTEGER},
    {"week weeks", "to_weeks", TYPE_INTEGER},
    {"month months", "to_months", TYPE_INTEGER},
    {"quarter quarters", "to_quarters", TYPE_INTEGER},
    {"year years", "to_years", TYPE_INTEGER},
    {"decade decades", "to_decades", TYPE_INTEGER},
    {"century centuries", "to_centuries", TYPE_INTEGER},
    {"millennium millennia", "to_millennia", TYPE_INTEGER},
};

static int interval_unit_of(const Token *token) {
    for (size_t row = 0; token->kind == TOKEN_WORD && row < COUNT_OF(interval_units); row++) {
        if (words_include(interval_units[row].words, token->text)) return (int)row;
    }
    return -1;
}

static Syntax *literal_cast(Parser *parser, Syntax *operand, TypeKind kind, Place first) {
    return syntax_cast(parser, operand, (CastTarget){.type = type_of(kind)}, first);
}

static Syntax *literal_take(Parser *parser, SyntaxKind kind) {
    const Token *token = parser_take(parser);
    return syntax_make(parser, kind, token->text, token->place);
}

// The unit that follows an amount. Above the second, a fraction of it is dropped.
static Syntax *parse_interval_unit(Parser *parser, Syntax *amount, Place first) {
    static const Refusal range = {"TO", "an interval with a range of units",
                                  "write it as text, such as INTERVAL '1 hour 30 minutes'"};
    int unit = interval_unit_of(parser->token);
    if (unit < 0) {
        parser_fail_expecting(parser, "a unit of time, such as SECOND or DAY");
        return amount;
    }
    parser_take(parser);
    parser_refuse(parser, &range, 1);
    amount = literal_cast(parser, amount, TYPE_DOUBLE, first);
    if (interval_units[unit].takes != TYPE_DOUBLE) {
        amount = syntax_call(parser, "trunc", first, amount, NULL);
        amount = literal_cast(parser, amount, interval_units[unit].takes, first);
    }
    return syntax_call(parser, interval_units[unit].function, first, amount, NULL);
}

// duration := number unit
Syntax *parse_duration(Parser *parser) {
    if (parser->token->kind != TOKEN_NUMBER) parser_fail_expecting(parser, "a number");
    Syntax *amount = literal_take(parser, SYNTAX_NUMBER);
    return parse_interval_unit(parser, amount, amount->place);
}

static bool parser_at_interval(const Parser *parser) {
    if (!parser_at(parser, "INTERVAL")) return false;
    TokenKind next = parser_peek(parser, 1)->kind;
    if (next == TOKEN_STRING || next == TOKEN_NUMBER || parser_at(parser, "INTERVAL (")) {
        return true;
    }
    return parser_at(parser, "INTERVAL -") && parser_peek(parser, 2)->kind == TOKEN_NUMBER &&
           interval_unit_of(parser_peek(parser, 3)) >= 0;
}

// interval := INTERVAL (string [unit] | ["-"] number unit | "(" expression ")" [unit])
static Syntax *parse_interval(Parser *parser) {
    Place first = parser_take(parser)->place;
    Syntax *amount;
    bool needs_unit = false;
    if (parser->token->kind == TOKEN_STRING) {
        amount = literal_take(parser, SYNTAX_STRING);
    } else if (parser_accept(parser, "(")) {
        amount = parse_expression(parser);
        parser_expect(parser, ")");
    } else {
        bool negative = parser_accept(parser, "-");
        amount = literal_take(parser, SYNTAX_NUMBER);
        if (negative) amount = syntax_call(parser, "-", first, amount, NULL);
        needs_unit = true;
    }
    if (needs_unit || interval_unit_of(parser->token) >= 0) {
        return parse_interval_unit(parser, amount, first);
    }
    return literal_cast(parser, amount, TYPE_INTERVAL, first);
}

// literal := number | string | blob | NULL | TRUE | FALSE | interval | type string
Syntax *parse_literal(Parser *parser) {
    Place first = parser->token->place;
    switch (parser->token->kind) {
    case TOKEN_NUMBER: return literal_take(parser, SYNTAX_NUMBER);
    case TOKEN_STRING: return literal_take(parser, SYNTAX_STRING);
    case TOKEN_BLOB:
        return literal_cast(parser, literal_take(parser, SYNTAX_STRING), TYPE_BLOB, first);
    default: break;
    }
    if (parser_accept(parser, "NULL")) {
        return syntax_make(parser, SYNTAX_NULL, BYTES("NULL"), first);
    }
    if (parser_accept(parser, "TRUE")) {
        return syntax_make(parser, SYNTAX_BOOLEAN, BYTES("true"), first);
    }
    if (parser_accept(parser, "FALSE")) {
        return syntax_make(parser, SYNTAX_BOOLEAN, BYTES("false"), first);
    }
    if (parser_at_interval(parser)) return parse_interval(parser);
    if (!parser_at_typed_literal(parser)) return NULL;
    CastTarget target = parse_type(parser);
    return syntax_cast(parser, literal_take(parser, SYNTAX_STRING), target, first);
}
