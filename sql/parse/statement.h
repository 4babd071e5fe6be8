// statement.h: a statement as it was written. It lives in its arena and borrows the text.
#ifndef SQL_PARSE_STATEMENT_H
#define SQL_PARSE_STATEMENT_H

#include "sql/parse/syntax.h"
#include "sql/statement.h"

typedef struct {
    DefinedColumn column;
    bool is_primary;
    Place place;
} ColumnSyntax;

typedef struct {
    Action action; // As much of it as the text alone gives.
    Bytes text;    // Which places count from.
    Place place;
    Name name; // Of the stream, table, query or type. It is absent for ALL.
    bool is_table, is_source;
    bool is_conditional; // IF EXISTS or IF NOT EXISTS.
    bool alters, explains;
    ColumnSyntax *columns;
    uint32_t column_count;
    SyntaxList properties; // Literals, each with the property's name as its alias.
    const Query *query;
    Names targets;     // The columns of INSERT,
    SyntaxList values; // and its VALUES.
} Statement;

// The catalog gives the variables and the types that have names.
MUST_CHECK bool statement_parse(Bytes text, const Catalog *catalog, Statement *statement,
                                Arena *arena, Error *error);

#endif
