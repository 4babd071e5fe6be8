// variables.h: gives `${name}` its value. Inside quotes the value is only more text, and outside
// them it must be one name, number or text, so a variable never changes a statement's shape.
#ifndef SQL_PARSE_VARIABLES_H
#define SQL_PARSE_VARIABLES_H

#include "sql/catalog.h"
#include "sql/parse/lexer.h"

// Changes the tokens of `*text` but not their places, and points `text` at a statement that has
// those tokens with no need of the variables.
MUST_CHECK bool tokens_substitute(Token *tokens, Assignments variables, Bytes *text, Arena *arena,
                                  Error *error);

#endif
