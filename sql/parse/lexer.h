// lexer.h: cuts the text of a query into tokens, dropping white space and comments.
#ifndef SQL_PARSE_LEXER_H
#define SQL_PARSE_LEXER_H

#include "sql/parse/syntax.h"

typedef enum {
    TOKEN_END,
    TOKEN_WORD, // A keyword, or a name without quotes.
    TOKEN_QUOTED_NAME,
    TOKEN_NUMBER,
    TOKEN_STRING,
    TOKEN_BLOB, // X'..': its text is the same bytes as `\xAB` escapes.
    TOKEN_SYMBOL,
} TokenKind;

typedef struct {
    TokenKind kind;
    Place place;
    Bytes text; // With quotes and escapes resolved. Valid UTF-8.
} Token;

// The last token, and only that one, is TOKEN_END.
MUST_CHECK const Token *sql_tokens(Bytes text, Arena *arena, Error *error);

#endif
