// keyed.h: a query under ksqlDB's rules while it is being bound. Its rows are messages: each has a
// key and a timestamp, which every clause must carry along and the projection must name.
#ifndef SQL_BIND_KEYED_H
#define SQL_BIND_KEYED_H

#include "sql/bind/reference.h"
#include "sql/catalog.h"

enum { PSEUDO_COLUMN_COUNT = 3 }; // ROWTIME, ROWPARTITION and ROWOFFSET, in that order.

// One column of the key.
typedef struct {
    // All of these are the key, as both sides of a join's equality are. The first that the
    // projection has gives the key its name and its value, and the others are then plain values.
    Expressions values;
    const Syntax *syntax; // As GROUP BY or PARTITION BY wrote it; else NULL.

    // After a join: the key itself, which one of `values` is not where an outer join pads it, and
    // what else is known to equal it but cannot name it.
    const Expression *joined;
    Expressions formulas;
    bool is_synthetic;
} KeyColumn;

// Every expression is over the step's row. None of them reads a lane.
typedef struct {
    Step *step;
    // Each source's in turn, under its alias and in the order of `*`: keys, window bounds, values.
    // Then come its pseudo-columns, which are COLUMN_IMPLICIT. A join's synthetic key goes first
    // of all, with an empty `table`.
    Columns columns;
    KeyColumn *keys;
    uint32_t key_count;
    bool is_table;
    bool is_rekeyed;   // PARTITION BY has changed the key.
    WindowKind window; // Of the key.
    int64_t window_size_ms;
    int64_t retention_ms;                        // 0 unless the WINDOW clause gives one.
    const Expression *window_start, *window_end; // BIGINT milliseconds; NULL with no window.
    const Definition *definition;                // The leftmost source.
} KeyedRows;

// keyed_from.c: a name, or else `keyed_bind_join`. A scan's relation is its place among the
// sources.
MUST_CHECK bool keyed_bind_from(Scope *scope, const From *from, KeyedRows *rows);

// ksql_join.c. To bind ON, put both sides' columns in `scope->rows.columns` and call `bind_in`.
MUST_CHECK bool keyed_bind_join(Scope *scope, const From *from, KeyedRows *rows);

MUST_CHECK const Definition *keyed_find_source(Binder *binder, Name name);

// Gives the rows the time `value`, in milliseconds.
MUST_CHECK Step *keyed_stamp(Binder *binder, Step *input, const Expression *value, Place place);

// The milliseconds in the column that a definition's TIMESTAMP property names.
MUST_CHECK const Expression *keyed_time_of(Binder *binder, const Definition *definition,
                                           const Expression *column);

// What a tombstone makes of a value, and what any other row does.
MUST_CHECK const Expression *keyed_if_tombstone(Binder *binder, const Expression *then,
                                                const Expression *otherwise);

// keyed_names.c
bool keyed_is_column(const Syntax *syntax); // `a` or `t.a`.
bool keyed_names_match(const Binder *binder, Bytes written, Bytes actual);
bool keyed_hint_nearest(Binder *binder, const Suggestion *suggestion); // Always false.
bool keyed_has_column(Columns columns, Bytes name);
MUST_CHECK bool keyed_check_table(Scope *scope, const Syntax *owner); // That FROM has it.
bool keyed_is_window_bound(Bytes name);
bool keyed_is_reserved(Bytes name); // That, or the name of another pseudo-column.
MUST_CHECK const Column *keyed_find_column(Scope *scope, const Syntax *syntax);
MUST_CHECK const Expression *keyed_bind_name(Scope *scope, const Syntax *syntax);
MUST_CHECK const Expression *keyed_bind_field(Scope *scope, const Syntax *syntax);
MUST_CHECK const Expression *keyed_bind_call(Scope *scope, const Syntax *call);

// `stem`, or else the first of `stem_1`, `stem_2` and so on that none of the columns is named.
MUST_CHECK bool keyed_unused_name(Binder *binder, Columns columns, Bytes stem, Bytes *name);

// A duration of WINDOW or WITHIN.
MUST_CHECK bool keyed_bind_duration(Scope *scope, const Syntax *syntax, int64_t *duration_us);

// keyed_items.c: gives the scope its items, each with its value and its name.
MUST_CHECK bool keyed_bind_items(Scope *scope, const KeyedRows *rows);

// keyed_group.c
bool keyed_is_key(const KeyColumn *key, uint32_t choice, const Syntax *syntax,
                  const Expression *value);
MUST_CHECK bool keyed_bind_partition(Scope *scope, KeyedRows *rows);
MUST_CHECK bool keyed_bind_group(Scope *scope, KeyedRows *rows); // Before the items are bound,
MUST_CHECK bool keyed_plan_group(Scope *scope, KeyedRows *rows); // and after.

// keyed_select.c
void keyed_start(Binder *binder, const Catalog *catalog);

// `is_key`, unless it is NULL, gets whether each item is a key column or a window's bound.
MUST_CHECK const PlanNode *keyed_bind_select(Binder *binder, const Query *query,
                                             const bool **is_key);

// Makes every step below the projection. The items, and the expressions of `rows`, are left for
// `scope_resolve`, which `keyed_push_item` calls.
MUST_CHECK bool keyed_bind_clauses(Scope *scope, KeyedRows *rows);
MUST_CHECK bool keyed_push_item(Scope *scope, const Item *item, Columns *columns);
MUST_CHECK bool keyed_resolve_columns(Scope *scope, Columns columns); // In place.
MUST_CHECK Step *keyed_project(Binder *binder, Step *input, Columns columns, Place place);

// keyed_sink.c

// A query that lacks only its last projection. The expressions are over the row of `rows.step`.
typedef struct {
    KeyedRows rows;
    Columns keys, values;
    MessageDraft message;
    Bytes state_shape; // As in `BoundQuery`.
} KeyedResult;

// The binder's `structure` is the sink's.
MUST_CHECK bool keyed_bind_persistent(Binder *binder, const Query *query, KeyedResult *result);

// The messages take their timestamps from the sink's TIMESTAMP column, if it has one.
MUST_CHECK const PlanNode *keyed_plan_sink(Binder *binder, const KeyedResult *result,
                                           const Definition *sink, Place place);

// keyed_relations.c: a query over the relations of `BindOptions`, as streams that have no key.
MUST_CHECK const PlanNode *keyed_bind_relations(Binder *binder, const Query *query);

// Gives a relation's column the name and type that it would have been declared with.
MUST_CHECK bool keyed_adopt_column(Binder *binder, Column *column);

#endif
