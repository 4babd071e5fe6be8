// pull.h: reading a pull query's WHERE for the keys that it can pass.
#ifndef SQL_STATEMENT_PULL_H
#define SQL_STATEMENT_PULL_H

#include "sql/statement/draft.h"

// What WHERE says of the key columns, for the refusals that depend on it.
typedef struct {
    uint32_t test_count; // Comparisons of a key column with constants.
    bool is_overtested;  // One way through its ORs compares a column twice.
    bool is_bounded;     // No span is the whole table.
} KeyUse;

// The key column that the syntax names; the key count for WINDOWSTART; else -1.
int32_t pull_find_column(const Definition *table, const Syntax *syntax);

// Sets all but the literals. WHERE may be NULL. It goes by the syntax, so what it does not
// understand only makes the spans wider.
MUST_CHECK bool pull_find_spans(Binder *binder, const Definition *table, const Query *query,
                                PullKeys *keys, KeyUse *use);

MUST_CHECK bool bind_pull(Draft *draft);

#endif
