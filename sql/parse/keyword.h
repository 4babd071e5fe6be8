// keyword.h: what SQL's grammar lets a word be. The classes are DuckDB's.
#ifndef SQL_PARSE_KEYWORD_H
#define SQL_PARSE_KEYWORD_H

#include "base/bytes.h"

// Whether a list of words, with a space between each two, has this one in any case.
bool words_include(const char *words, Bytes word);

bool keyword_is_reserved(Bytes word); // It is a name only in quotes, after AS or after a dot.
bool keyword_ends_phrase(Bytes word); // It is no alias without AS. Reserved words included.
bool keyword_is_any(Bytes word);      // DuckDB quotes it in the name of a column.
bool keyword_is_reserved_by_ksql(Bytes word); // It is a name only in quotes.

#endif
