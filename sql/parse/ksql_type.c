// ksql_type.c: types as ksqlDB spells them.
#include "base/suggest.h"
#include "sql/parse/parser.h"

static const struct {
    const char *name;
    TypeKind kind;
} ksql_simple_types[] = {
    {"BOOLEAN", TYPE_BOOLEAN}, {"INT", TYPE_INTEGER},         {"INTEGER", TYPE_INTEGER},
    {"BIGINT", TYPE_BIGINT},   {"DOUBLE", TYPE_DOUBLE},       {"STRING", TYPE_TEXT},
    {"VARCHAR", TYPE_TEXT},    {"BYTES", TYPE_BLOB},          {"DATE", TYPE_DATE},
    {"TIME", TYPE_TIME},       {"TIMESTAMP", TYPE_TIMESTAMP},
};

bool type_count_parts(const Type *type, uint32_t *count, Error *error) {
    if (++*count > SQL_TYPE_PARTS_MAX) {
        return error_set(error, ERROR_LIMIT, "written out, these types have more than %d parts",
                         SQL_TYPE_PARTS_MAX);
    }
    for (uint32_t at = 0; at < type->field_count; at++) {
        if (!type_count_parts(type->fields[at].type, count, error)) return false;
    }
    return type->element == NULL || type_count_parts(type->element, count, error);
}

// Like the builders of types, the rules below return NULL on failure.

// decimal := DECIMAL "(" precision "," scale ")"
static const Type *parse_ksql_decimal(Parser *parser, Place first) {
    parser_expect(parser, "(");
    uint32_t precision = parse_type_number(parser);
    parser_expect(parser, ",");
    uint32_t scale = parse_type_number(parser);
    parser_expect(parser, ")");
    return parser_make_decimal(parser, precision, scale, first);
}

// container := ARRAY "<" type ">" | MAP "<" type "," type ">"
static const Type *parse_ksql_container(Parser *parser, bool is_map) {
    parser_expect(parser, "<");
    const Type *key = is_map ? parse_ksql_type(parser) : NULL;
    if (is_map) parser_expect(parser, ",");
    const Type *value = parse_ksql_type(parser);
    parser_expect(parser, ">");
    if (parser->failed) return NULL;
    return is_map ? type_map(parser->arena, key, value, parser->error)
                  : type_list(parser->arena, value, parser->error);
}

// struct := STRUCT "<" [fields] ">"
static const Type *parse_ksql_struct_type(Parser *parser) {
    if (parser_accept(parser, "<>") || parser_accept(parser, "< >")) {
        return type_struct(parser->arena, &(Field){0}, 0, parser->error);
    }
    parser_expect(parser, "<");
    return parse_struct_fields(parser, ">");
}

// named := name ["(" (number | STRING) ")"]. What is in the brackets limits nothing.
static const Type *parse_named_type(Parser *parser) {
    Name name = parse_name(parser, "a type");
    const Type *type = catalog_find_type(parser->ksql, name.text);
    Suggestion suggestion = {.wanted = name.text};
    for (size_t row = 0; row < COUNT_OF(ksql_simple_types); row++) {
        Bytes simple = bytes_of(ksql_simple_types[row].name);
        if (bytes_equal(name.text, simple)) type = type_of(ksql_simple_types[row].kind);
        suggest(&suggestion, simple);
    }
    for (uint32_t at = 0; at < parser->ksql->type_count && type == NULL; at++) {
        suggest(&suggestion, parser->ksql->types[at].name);
    }
    if (type == NULL &&
        parser_fail(parser, ERROR_PARSE, name.place, "there is no type \"%.*s\"",
                    BYTES_SHOWN(name.text)) &&
        suggestion.found) {
        error_hint(parser->error, "did you mean %.*s?", BYTES_SHOWN(suggestion.best));
    }
    if (parser_accept(parser, "(")) {
        if (!parser_accept(parser, "STRING")) parse_type_number(parser);
        parser_expect(parser, ")");
    }
    return !parser->failed && type != NULL &&
                   type_count_parts(type, &parser->type_part_count, parser->error)
               ? type
               : NULL;
}

// type := (decimal | container | struct | named) {ARRAY}
const Type *parse_ksql_type(Parser *parser) {
    Place first = parser->token->place;
    parser_enter(parser);
    const Type *type = parser_accept(parser, "DECIMAL")  ? parse_ksql_decimal(parser, first)
                       : parser_accept(parser, "ARRAY")  ? parse_ksql_container(parser, false)
                       : parser_accept(parser, "MAP")    ? parse_ksql_container(parser, true)
                       : parser_accept(parser, "STRUCT") ? parse_ksql_struct_type(parser)
                                                         : parse_named_type(parser);
    parser_leave(parser);
    while (type != NULL && parser_accept(parser, "ARRAY")) {
        type = type_list(parser->arena, type, parser->error);
    }
    return type_or_stop(parser, type, first);
}
