// type_syntax.c: types as CAST spells them.
#include "base/suggest.h"
#include "sql/cast/range.h"
#include "sql/parse/parser.h"
#include "sql/sql.h"

typedef struct {
    const char *phrase;
    TypeKind kind;
    bool standard; // In the name of a column, it is shown by its kind and not as it was written.
} TypeSpelling;

// A phrase comes before any that it starts with. An unsigned type is the next wider signed one.
static const TypeSpelling type_spellings[] = {
    {"BOOLEAN", TYPE_BOOLEAN, true},
    {"BOOL", TYPE_BOOLEAN, false},
    {"LOGICAL", TYPE_BOOLEAN, false},
    {"TINYINT", TYPE_TINYINT, false},
    {"INT1", TYPE_TINYINT, false},
    {"SMALLINT", TYPE_SMALLINT, true},
    {"INT2", TYPE_SMALLINT, false},
    {"INT16", TYPE_SMALLINT, false},
    {"SHORT", TYPE_SMALLINT, false},
    {"UTINYINT", TYPE_SMALLINT, false},
    {"UINT8", TYPE_SMALLINT, false},
    {"INTEGER", TYPE_INTEGER, true},
    {"INT", TYPE_INTEGER, true},
    {"INT4", TYPE_INTEGER, false},
    {"INT32", TYPE_INTEGER, false},
    {"SIGNED", TYPE_INTEGER, false},
    {"USMALLINT", TYPE_INTEGER, false},
    {"UINT16", TYPE_INTEGER, false},
    {"BIGINT", TYPE_BIGINT, true},
    {"INT8", TYPE_BIGINT, false},
    {"INT64", TYPE_BIGINT, false},
    {"LONG", TYPE_BIGINT, false},
    {"UINTEGER", TYPE_BIGINT, false},
    {"UINT32", TYPE_BIGINT, false},
    {"HUGEINT", TYPE_HUGEINT, false},
    {"INT128", TYPE_HUGEINT, false},
    {"UBIGINT", TYPE_HUGEINT, false},
    {"UINT64", TYPE_HUGEINT, false},
    {"DECIMAL", TYPE_DECIMAL, true},
    {"NUMERIC", TYPE_DECIMAL, true},
    {"DEC", TYPE_DECIMAL, true},
    {"FLOAT", TYPE_FLOAT, true},
    {"REAL", TYPE_FLOAT, true},
    {"FLOAT4", TYPE_FLOAT, false},
    {"DOUBLE PRECISION", TYPE_DOUBLE, true},
    {"DOUBLE", TYPE_DOUBLE, false},
    {"FLOAT8", TYPE_DOUBLE, false},
    {"DATE", TYPE_DATE, false},
    {"TIME WITHOUT TIME ZONE", TYPE_TIME, true},
    {"TIME", TYPE_TIME, true},
    {"TIMESTAMP WITH TIME ZONE", TYPE_TIMESTAMPTZ, true},
    {"TIMESTAMPTZ", TYPE_TIMESTAMPTZ, false},
    {"TIMESTAMP WITHOUT TIME ZONE", TYPE_TIMESTAMP, true},
    {"TIMESTAMP", TYPE_TIMESTAMP, true},
    {"TIMESTAMP_US", TYPE_TIMESTAMP, false},
    {"DATETIME", TYPE_TIMESTAMP, false},
    {"INTERVAL", TYPE_INTERVAL, true},
    {"VARCHAR", TYPE_TEXT, true},
    {"CHARACTER VARYING", TYPE_TEXT, true},
    {"CHARACTER", TYPE_TEXT, true},
    {"CHAR", TYPE_TEXT, true},
    {"NVARCHAR", TYPE_TEXT, false},
    {"BPCHAR", TYPE_TEXT, false},
    {"TEXT", TYPE_TEXT, false},
    {"STRING", TYPE_TEXT, false},
    {"UUID", TYPE_TEXT, false},
    {"BLOB", TYPE_BLOB, false},
    {"BYTEA", TYPE_BLOB, false},
    {"BYTES", TYPE_BLOB, false},
    {"BINARY", TYPE_BLOB, false},
    {"VARBINARY", TYPE_BLOB, false},
    {"JSON", TYPE_JSON, false},
    {"STRUCT", TYPE_STRUCT, true},
    {"ROW", TYPE_STRUCT, true},
    {"MAP", TYPE_MAP, true},
};

static const Refusal type_refusals[] = {
    {"TIMESTAMP_S", "TIMESTAMP_S", "use TIMESTAMP, and date_trunc to drop the fraction"},
    {"TIMESTAMP_MS", "TIMESTAMP_MS", "use TIMESTAMP, and date_trunc to drop digits"},
    {"TIMESTAMP_NS", "TIMESTAMP_NS", "use TIMESTAMP, which has microseconds"},
    {"TIME WITH TIME ZONE", "TIME WITH TIME ZONE", "use TIME or TIMESTAMPTZ"},
    {"TIMETZ", "TIMETZ", "use TIME or TIMESTAMPTZ"},
    {"UHUGEINT", "UHUGEINT", "use HUGEINT"},
    {"BIT", "BIT", "use an integer or a BLOB"},
    {"BITSTRING", "BITSTRING", "use an integer or a BLOB"},
    {"ENUM", "ENUM", "use VARCHAR"},
    {"UNION", "UNION", "use a STRUCT or JSON"},
    {"VARIANT", "VARIANT", "use JSON"},
};

static const TypeSpelling *type_spelling_at(const Parser *parser) {
    for (size_t row = 0; row < COUNT_OF(type_spellings); row++) {
        if (parser_at(parser, type_spellings[row].phrase)) return &type_spellings[row];
    }
    return NULL;
}

bool parser_at_typed_literal(const Parser *parser) {
    const TypeSpelling *spelling = type_spelling_at(parser);
    if (spelling == NULL || parser->ksql != NULL) return false;
    size_t words = 1;
    for (const char *letter = spelling->phrase; *letter != '\0'; letter++) {
        words += *letter == ' ';
    }
    return parser_peek(parser, words)->kind == TOKEN_STRING;
}

const Type *type_or_stop(Parser *parser, const Type *type, Place first) {
    if (type != NULL) return type;
    if (!parser->failed) error_place(parser->error, parser_since(parser, first));
    parser_stop(parser);
    return type_of(TYPE_NULL);
}

// Large ones all come out alike, since no type has a use for them.
uint32_t parse_type_number(Parser *parser) {
    uint32_t value = 0;
    Bytes digits = parser->token->text;
    bool whole = parser->token->kind == TOKEN_NUMBER;
    for (size_t at = 0; at < digits.size && whole; at++) {
        whole = ascii_is_digit(digits.data[at]);
        value = MIN(value * 10 + (uint32_t)(digits.data[at] - '0'), UINT16_MAX);
    }
    if (!whole) parser_fail_expecting(parser, "a whole number");
    parser_take(parser);
    return value;
}

const Type *parser_make_decimal(Parser *parser, uint32_t precision, uint32_t scale, Place first) {
    uint32_t most = parser->ksql != NULL ? DECIMAL_DIGITS_MAX : DECIMAL_STANDARD_DIGITS_MAX;
    if (precision < 1 || precision > most || scale > precision) {
        parser_fail(parser, ERROR_PARSE, parser_since(parser, first),
                    "a DECIMAL has from 1 to %" PRIu32
                    " digits, and no more than that after its point",
                    most);
    }
    return parser->failed ? NULL : type_decimal(parser->arena, precision, scale, parser->error);
}

// decimal := DECIMAL ["(" precision ["," scale] ")"]
static const Type *parse_decimal_type(Parser *parser, Place first) {
    uint32_t precision = 18, scale = 3;
    if (parser_accept(parser, "(")) {
        precision = parse_type_number(parser);
        scale = parser_accept(parser, ",") ? parse_type_number(parser) : 0;
        parser_expect(parser, ")");
    }
    return parser_make_decimal(parser, precision, scale, first);
}

// fields := label type {"," label type}. NULL on failure.
const Type *parse_struct_fields(Parser *parser, const char *closer) {
    Field *fields = NULL;
    uint32_t count = 0;
    do {
        Name name = parse_label(parser, "the name of a field");
        for (uint32_t other = 0; other < MIN(count, TYPE_FIELDS_MAX); other++) {
            if (!bytes_equal(fields[other].name, name.text)) continue;
            parser_fail(parser, ERROR_PARSE, name.place, "the field \"%.*s\" is named twice",
                        BYTES_SHOWN(name.text));
        }
        Field field = {.name = name.text, .type = parse_type(parser).type};
        fields = parser_append(parser, fields, &count, &field, sizeof field);
    } while (parser_continues(parser, closer));
    return parser->failed ? NULL : type_struct(parser->arena, fields, count, parser->error);
}

// map := MAP "(" type "," type ")"
static const Type *parse_map_type(Parser *parser) {
    parser_expect(parser, "(");
    const Type *key = parse_type(parser).type;
    parser_expect(parser, ",");
    const Type *value = parse_type(parser).type;
    parser_expect(parser, ")");
    return parser->failed ? NULL : type_map(parser->arena, key, value, parser->error);
}

// A length or a precision limits nothing, except that a FLOAT of many bits is a DOUBLE.
static const Type *parse_sized_type(Parser *parser, TypeKind kind) {
    if (!parser_accept(parser, "(")) return type_of(kind);
    uint32_t size = parse_type_number(parser);
    parser_expect(parser, ")");
    if (kind == TYPE_TIMESTAMP && parser_accept(parser, "WITH TIME ZONE")) kind = TYPE_TIMESTAMPTZ;
    return type_of(kind == TYPE_FLOAT && size > 24 ? TYPE_DOUBLE : kind);
}

static void type_fail_unknown(Parser *parser) {
    const Token *token = parser->token;
    if (!token_is_name(token)) {
        parser_fail_expecting(parser, "a type");
        return;
    }
    Suggestion suggestion = {.wanted = token->text};
    for (size_t row = 0; row < COUNT_OF(type_spellings); row++) {
        suggest(&suggestion, bytes_of(type_spellings[row].phrase));
    }
    parser_fail(parser, ERROR_PARSE, token->place, "there is no type \"%.*s\"",
                BYTES_SHOWN(token->text));
    if (suggestion.found) {
        error_hint(parser->error, "did you mean %.*s?", BYTES_SHOWN(suggestion.best));
    }
}

static CastTarget parse_element_type(Parser *parser) {
    parser_refuse(parser, type_refusals, COUNT_OF(type_refusals));
    const Token *first = parser->token;
    const TypeSpelling *spelling = type_spelling_at(parser);
    if (spelling == NULL) {
        type_fail_unknown(parser);
        return (CastTarget){.type = type_of(TYPE_NULL)};
    }
    parser_accept(parser, spelling->phrase);
    const Type *type;
    switch (spelling->kind) {
    case TYPE_DECIMAL: type = parse_decimal_type(parser, first->place); break;
    case TYPE_STRUCT:
        parser_expect(parser, "(");
        type = parse_struct_fields(parser, ")");
        break;
    case TYPE_MAP: type = parse_map_type(parser); break;
    default: type = parse_sized_type(parser, spelling->kind);
    }
    return (CastTarget){.type = type_or_stop(parser, type, first->place),
                        .spelling = spelling->standard ? BYTES("") : first->text};
}

// type := element {"[" [number] "]" | ARRAY}
CastTarget parse_type(Parser *parser) {
    if (parser->ksql != NULL) return (CastTarget){.type = parse_ksql_type(parser)};
    Place first = parser->token->place;
    parser_enter(parser);
    CastTarget target = parse_element_type(parser);
    parser_leave(parser);
    for (;;) {
        if (parser_accept(parser, "[")) {
            if (!parser_at(parser, "]")) parse_type_number(parser);
            parser_expect(parser, "]");
        } else if (!parser_accept(parser, "ARRAY")) {
            return target;
        }
        if (parser->failed) return target;
        target.type =
            type_or_stop(parser, type_list(parser->arena, target.type, parser->error), first);
    }
}

const Type *sql_parse_type(Bytes text, Arena *arena, Error *error) {
    Parser parser;
    if (!parser_start(&parser, text, NULL, arena, error)) return NULL;
    const Type *type = parse_type(&parser).type;
    if (parser.token->kind != TOKEN_END) parser_fail_expecting(&parser, "the end of the type");
    return parser.failed ? NULL : type;
}
