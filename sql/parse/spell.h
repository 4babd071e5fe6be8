// spell.h: the name that DuckDB gives a column that has no alias: its expression, written out.
#ifndef SQL_PARSE_SPELL_H
#define SQL_PARSE_SPELL_H

#include "sql/parse/syntax.h"

enum { SPELLING_BYTES_MAX = 4096 }; // A name stops growing here.

// The expression must have been bound, which limits its depth.
void syntax_spell(Buffer *buffer, const Syntax *syntax);

#endif
