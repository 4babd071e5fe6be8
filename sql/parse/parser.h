// parser.h: what the parts of the grammar share. The first mistake sets `failed` and the error.
// From then on the input seems to have ended and later mistakes are ignored, so every loop stops
// and no rule needs to check. No rule returns NULL unless it says so; after a failure what it
// returns means nothing.
#ifndef SQL_PARSE_PARSER_H
#define SQL_PARSE_PARSER_H

#include "sql/catalog.h"
#include "sql/parse/lexer.h"

typedef struct {
    Bytes text;
    const Token *token; // The next one.
    uint32_t end;       // Of the last token that was taken.
    uint32_t depth, type_part_count;
    bool failed;
    const Catalog *ksql; // Under ksqlDB's rules, the types that have names; else NULL.
    Arena *arena;
    Error *error;
    // Where allocations lead once memory has run out: one of each, so that their pointers hold.
    struct {
        Syntax syntax;
        CallClauses clauses;
        OverClause over;
        Star star;
        CastTarget target;
        From from;
        Query query;
    } spare;
} Parser;

MUST_CHECK bool parser_start(Parser *parser, Bytes text, const Catalog *ksql, Arena *arena,
                             Error *error);

// A phrase is keywords and symbols with a space between each two: "IS NOT NULL", "( SELECT".
bool parser_at(const Parser *parser, const char *phrase);
bool parser_at_later(const Parser *parser, size_t ahead, const char *phrase);
bool parser_accept(Parser *parser, const char *phrase);
void parser_expect(Parser *parser, const char *phrase);
const Token *parser_peek(const Parser *parser, size_t ahead);
const Token *parser_take(Parser *parser);

// In a list that `closer` ends: whether another item follows. A last comma is allowed.
bool parser_continues(Parser *parser, const char *closer);

static inline bool token_is_name(const Token *token) {
    return token->kind == TOKEN_WORD || token->kind == TOKEN_QUOTED_NAME;
}

bool parser_at_name(const Parser *parser);  // One that is not a reserved word.
bool parser_at_alias(const Parser *parser); // One that needs no AS.
bool parser_at_query(const Parser *parser, size_t ahead);
Name parse_name(Parser *parser, const char *what);
Name parse_label(Parser *parser, const char *what); // Any word or quoted text.
Names parse_names(Parser *parser);                  // `( name, ... )`

// From the start of `first` to the end of the last token taken.
Place parser_since(const Parser *parser, Place first);

// These are true for the first mistake, to which a hint may then be added.
bool parser_fail(Parser *parser, ErrorCode code, Place place, const char *format, ...)
    PRINTF_LIKE(4, 5);
bool parser_fail_expecting(Parser *parser, const char *what);
void parser_stop(Parser *parser); // For a failure that has already set the error.

// What SQL has and we do not. The first row whose phrase comes next fails the parser.
typedef struct {
    const char *phrase;
    const char *what;
    const char *hint; // May be NULL.
} Refusal;
void parser_refuse(Parser *parser, const Refusal *refusals, size_t count);

// Takes what a builder of types gave. On failure any type will do.
const Type *type_or_stop(Parser *parser, const Type *type, Place first);

// Each rule that can contain itself calls these two. Past the limit, `parser_enter` fails.
void parser_enter(Parser *parser);
void parser_leave(Parser *parser);

// Zeroed memory, or `spare` on failure.
void *parser_allocate(Parser *parser, void *spare, size_t size);
#define PARSER_NEW(parser, part) \
    parser_allocate(parser, &(parser)->spare.part, sizeof((parser)->spare.part))

// Copies an item to the end of an array, and returns the array.
void *parser_append(Parser *parser, void *items, uint32_t *count, const void *item, size_t size);
void parser_push(Parser *parser, SyntaxList *list, Syntax *item);

// A node's place runs from `first` to the last token taken, and grows as it gains arguments.
Syntax *syntax_make(Parser *parser, SyntaxKind kind, Bytes text, Place first);
void syntax_add(Parser *parser, Syntax *parent, Syntax *argument);
Syntax *syntax_call(Parser *parser, const char *function, Place first, Syntax *left, Syntax *right);
Syntax *syntax_cast(Parser *parser, Syntax *operand, CastTarget target, Place first);
Syntax *syntax_negate(Parser *parser, Syntax *operand);

// The rules that other files use. The grammar of each is above its definition.
Syntax *parse_expression(Parser *parser);
Syntax *parse_operand(Parser *parser); // An expression with no comparison at its top.
void parse_expressions(Parser *parser, SyntaxList *list);
Syntax *parse_postfix(Parser *parser);
Syntax *parse_literal(Parser *parser); // NULL if none comes next.
bool parse_distinct(Parser *parser);
Syntax *parse_duration(Parser *parser);
Syntax *parse_call(Parser *parser, Syntax *receiver);
Syntax *parse_star(Parser *parser, Syntax *owner, Place first);
Syntax *parse_columns(Parser *parser);
void parse_order_terms(Parser *parser, OrderBy *order);
void parse_over_clause(Parser *parser, OverClause *over);
CastTarget parse_type(Parser *parser);
const Type *parse_ksql_type(Parser *parser);
uint32_t parse_type_number(Parser *parser);
const Type *parser_make_decimal(Parser *parser, uint32_t precision, uint32_t scale, Place first);
const Type *parse_struct_fields(Parser *parser, const char *closer);
bool parser_at_typed_literal(const Parser *parser);
From *parse_from(Parser *parser);
Query *parse_query(Parser *parser);
Query *parse_values(Parser *parser);

#endif
