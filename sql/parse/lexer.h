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
    TOKEN_VARIABLE, // `${text}`, until variables.h replaces it.
} TokenKind;

typedef struct {
    TokenKind kind;
    Place place;
    Bytes text; // With quotes and escapes resolved. Valid UTF-8.
} Token;

// The last token, and only that one, is TOKEN_END. Under ksqlDB's rules a word's text is in upper
// case, there are fewer symbols and kinds of quotes, and comments do not nest.
MUST_CHECK Token *sql_tokens(Bytes text, bool ksql, Arena *arena, Error *error);

// Points `name` at a copy with its ASCII letters in upper case.
MUST_CHECK bool name_fold(Bytes *name, Arena *arena, Error *error);

#endif
