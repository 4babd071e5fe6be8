// keyed.h: a query under ksqlDB's rules while it is being bound. Its rows are messages: each has a
// key and a timestamp, which every clause must carry along and the projection must name.
#ifndef SQL_BIND_KEYED_H
#define SQL_BIND_KEYED_H

#include "sql/bind/scope.h"
#include "sql/catalog.h"

// One column of the key.
typedef struct {
    // All of these are the key, as both sides of a join's equality are. The first that the
    // projection has gives the key its name and its value, and the others are then plain values.
    Expressions values;
    const Syntax *syntax; // As GROUP BY or PARTITION BY wrote it; else NULL.
} KeyColumn;

// Every expression is over the step's row. Above a scan, none of them reads a lane.
typedef struct {
    Step *step;
    // Each source's in turn, under its alias and in the order of `*`: keys, window bounds, values.
    // Then come its pseudo-columns, which are COLUMN_IMPLICIT. A join's synthetic key goes first
    // of all, with an empty `table`.
    Columns columns;
    KeyColumn *keys;
    uint32_t key_count;
    bool is_table;
    const Expression *time; // TIMESTAMP: what windows go by and a message is stamped with.
    WindowKind window;      // Of the key.
    int64_t window_size_ms;
    const Expression *window_start, *window_end; // BIGINT milliseconds; NULL with no window.
    const Definition *definition;                // The leftmost source.
} KeyedRows;

// keyed_from.c: a name, or else `keyed_bind_join`. A scan's relation is its place among the sources.
MUST_CHECK bool keyed_bind_from(Scope *scope, const From *from, KeyedRows *rows);

// ksql_join.c. To bind ON, put both sides' columns in `scope->rows.columns` and call `bind_in`.
MUST_CHECK bool keyed_bind_join(Scope *scope, const From *from, KeyedRows *rows);

// keyed_names.c
bool keyed_is_column(const Syntax *syntax); // `a` or `t.a`.

// `stem`, or else the first of `stem_1`, `stem_2` and so on that none of the columns is named.
MUST_CHECK bool keyed_unused_name(Binder *binder, Columns columns, Bytes stem, Bytes *name);

// A duration of WINDOW or WITHIN.
MUST_CHECK bool keyed_bind_duration(Scope *scope, const Syntax *syntax, int64_t *duration_us);

#endif
