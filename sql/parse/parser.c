#include "sql/parse/parser.h"

#include "sql/parse/keyword.h"

static const Token parser_end_token = {.kind = TOKEN_END, .text = {(const uint8_t *)"", 0}};

bool parser_start(Parser *parser, Bytes text, const Catalog *ksql, Arena *arena, Error *error) {
    *parser = (Parser){.text = text, .ksql = ksql, .arena = arena, .error = error};
    parser->token = sql_tokens(text, ksql != NULL, arena, error);
    return parser->token != NULL;
}

const Token *parser_peek(const Parser *parser, size_t ahead) {
    const Token *token = parser->token;
    for (; ahead > 0 && token->kind != TOKEN_END; ahead--) {
        token++;
    }
    return token;
}

const Token *parser_take(Parser *parser) {
    const Token *token = parser->token;
    if (token->kind == TOKEN_END) return token;
    parser->end = token->place.offset + token->place.size;
    return parser->token++;
}

// The number of tokens that the phrase covers, or 0.
static size_t parser_match(const Token *token, const char *phrase) {
    for (size_t count = 1;; count++, token++) {
        if (token->kind != TOKEN_WORD && token->kind != TOKEN_SYMBOL) return 0;
        if (ascii_lower(token->text.data[0]) != ascii_lower((uint8_t)phrase[0])) return 0;
        Bytes word = {(const uint8_t *)phrase, strcspn(phrase, " ")};
        if (!bytes_equal_any_case(token->text, word)) return 0;
        if (phrase[word.size] == '\0') return count;
        phrase += word.size + 1;
    }
}

bool parser_at(const Parser *parser, const char *phrase) {
    return parser_match(parser->token, phrase) > 0;
}

bool parser_at_later(const Parser *parser, size_t ahead, const char *phrase) {
    return parser_match(parser_peek(parser, ahead), phrase) > 0;
}

bool parser_accept(Parser *parser, const char *phrase) {
    size_t count = parser_match(parser->token, phrase);
    for (size_t taken = 0; taken < count; taken++) {
        parser_take(parser);
    }
    return count > 0;
}

void parser_expect(Parser *parser, const char *phrase) {
    if (parser_accept(parser, phrase)) return;
    char quoted[] = {'"', phrase[0], '"', '\0'};
    parser_fail_expecting(parser, phrase[1] == '\0' ? quoted : phrase);
}

bool parser_continues(Parser *parser, const char *closer) {
    if (parser_accept(parser, ",") && !parser_at(parser, closer)) return true;
    parser_expect(parser, closer);
    return false;
}

bool parser_at_name(const Parser *parser) {
    const Token *token = parser->token;
    if (token->kind != TOKEN_WORD) return token_is_name(token);
    return parser->ksql != NULL ? !keyword_is_reserved_by_ksql(token->text)
                                : !keyword_is_reserved(token->text);
}

bool parser_at_alias(const Parser *parser) {
    const Token *token = parser->token;
    if (token->kind != TOKEN_WORD) return token_is_name(token);
    if (parser_at(parser, "EMIT CHANGES") || parser_at(parser, "EMIT FINAL")) return false;
    if (parser->ksql == NULL) return !keyword_ends_phrase(token->text);
    return parser_at_name(parser) && !parser_at_later(parser, 1, "BY") &&
           !parser_at(parser, "CROSS JOIN") && !parser_at(parser, "UNION");
}

bool parser_at_query(const Parser *parser, size_t ahead) {
    return parser_at_later(parser, ahead, "SELECT") || parser_at_later(parser, ahead, "WITH") ||
           parser_at_later(parser, ahead, "FROM") || parser_at_later(parser, ahead, "VALUES (");
}

Name parse_label(Parser *parser, const char *what) {
    if (!token_is_name(parser->token) && parser->token->kind != TOKEN_STRING) {
        parser_fail_expecting(parser, what);
    }
    const Token *token = parser_take(parser);
    return (Name){token->text, token->place};
}

Name parse_name(Parser *parser, const char *what) {
    if (!parser_at_name(parser)) parser_fail_expecting(parser, what);
    return parse_label(parser, what);
}

Names parse_names(Parser *parser) {
    Names names = {0};
    parser_expect(parser, "(");
    do {
        Name name = parse_label(parser, "the name of a column");
        names.items = parser_append(parser, names.items, &names.count, &name, sizeof name);
    } while (parser_continues(parser, ")"));
    return names;
}

Place parser_since(const Parser *parser, Place first) {
    return (Place){first.offset, MAX(parser->end, first.offset + first.size) - first.offset};
}

void parser_stop(Parser *parser) {
    parser->failed = true;
    parser->token = &parser_end_token;
}

bool parser_fail(Parser *parser, ErrorCode code, Place place, const char *format, ...) {
    if (parser->failed) return false;
    va_list arguments;
    va_start(arguments, format);
    error_set_list(parser->error, code, format, arguments);
    va_end(arguments);
    error_place(parser->error, place);
    parser_stop(parser);
    return true;
}

bool parser_fail_expecting(Parser *parser, const char *what) {
    Place place = parser->token->place;
    if (parser->token->kind == TOKEN_END) {
        Place last = parser->end > 0 ? parser->token[parser->failed ? 0 : -1].place : place;
        return parser_fail(parser, ERROR_PARSE, last, "expected %s, but the text ends here", what);
    }
    Bytes found = {parser->text.data + place.offset, place.size};
    bool quoted = parser->token->kind == TOKEN_STRING || parser->token->kind == TOKEN_QUOTED_NAME;
    const char *quote = quoted ? "" : "\"";
    return parser_fail(parser, ERROR_PARSE, place, "expected %s, but found %s%.*s%s", what, quote,
                       BYTES_SHOWN(found), quote);
}

void parser_refuse(Parser *parser, const Refusal *refusals, size_t count) {
    Place first = parser->token->place;
    for (const Refusal *refusal = refusals; refusal < refusals + count; refusal++) {
        if (!parser_accept(parser, refusal->phrase)) continue;
        parser_fail(parser, ERROR_NOT_SUPPORTED, parser_since(parser, first), "%s is not supported",
                    refusal->what);
        if (refusal->hint != NULL) error_hint(parser->error, "%s", refusal->hint);
    }
}

void parser_enter(Parser *parser) {
    if (++parser->depth <= SQL_NESTING_MAX) return;
    parser_fail(parser, ERROR_LIMIT, parser->token->place,
                "the query nests more than %d levels deep", SQL_NESTING_MAX);
}

void parser_leave(Parser *parser) {
    parser->depth--;
}

void *parser_allocate(Parser *parser, void *spare, size_t size) {
    void *memory = parser->failed ? NULL : arena_allocate(parser->arena, size, parser->error);
    if (memory != NULL) return memory;
    parser_stop(parser);
    return spare;
}

void *parser_append(Parser *parser, void *items, uint32_t *count, const void *item, size_t size) {
    if (parser->failed) return items;
    uint8_t *grown = arena_grow_array(parser->arena, items, *count, size, parser->error);
    if (grown == NULL) {
        parser_stop(parser);
        return items;
    }
    memcpy(grown + (*count)++ * size, item, size);
    return grown;
}

void parser_push(Parser *parser, SyntaxList *list, Syntax *item) {
    list->items = parser_append(parser, list->items, &list->count, &item, sizeof item);
}

Syntax *syntax_make(Parser *parser, SyntaxKind kind, Bytes text, Place first) {
    Syntax *syntax = PARSER_NEW(parser, syntax);
    *syntax = (Syntax){.kind = kind, .text = text, .place = parser_since(parser, first)};
    syntax->focus = syntax->place;
    return syntax;
}

void syntax_add(Parser *parser, Syntax *parent, Syntax *argument) {
    parser_push(parser, &parent->arguments, argument);
    parent->place = parser_since(parser, parent->place);
    if (parent->expands == NULL) parent->expands = argument->expands;
}

Syntax *syntax_call(Parser *parser, const char *function, Place first, Syntax *left,
                    Syntax *right) {
    Syntax *call = syntax_make(parser, SYNTAX_CALL, bytes_of(function), first);
    if (left != NULL) syntax_add(parser, call, left);
    if (right != NULL) syntax_add(parser, call, right);
    return call;
}

Syntax *syntax_cast(Parser *parser, Syntax *operand, CastTarget target, Place first) {
    CastTarget *kept = PARSER_NEW(parser, target);
    *kept = target;
    Syntax *cast = syntax_make(parser, SYNTAX_CAST, BYTES(""), first);
    cast->target = kept;
    syntax_add(parser, cast, operand);
    return cast;
}

Syntax *syntax_negate(Parser *parser, Syntax *operand) {
    Syntax *negation = syntax_call(parser, "not", operand->place, operand, NULL);
    negation->style = STYLE_PREFIX;
    negation->symbol = "NOT";
    return negation;
}
