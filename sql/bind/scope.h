// scope.h: one SELECT while it is being bound.
//
// Every clause is bound over the row that FROM gives. What is not computed from that row alone (an
// aggregate, an OVER call, an unnest, a subquery) is *deferred*: a placeholder stands for it. The
// steps are then stacked in SQL's order, each giving its placeholders a column, and `scope_resolve`
// turns an expression into one over the top step's row.
#ifndef SQL_BIND_SCOPE_H
#define SQL_BIND_SCOPE_H

#include "sql/aggregate/aggregates.h"
#include "sql/bind/rules.h"

typedef enum {
    COLUMN_PLAIN,
    COLUMN_MERGED,   // USING has made one column of two: this one needs its table's name.
    COLUMN_IMPLICIT, // `*` leaves it out, and a plain column of its name hides it.
} ColumnStanding;

typedef struct {
    Bytes table, name;
    const Expression *value;
    ColumnStanding role;
    const char *shown_by; // A function that the value passes through when it is used, or NULL.
    bool in_key;          // Under ksqlDB's rules: it comes from the key of its source.
} Column;

typedef struct {
    Column *items;
    uint32_t count;
} Columns;

// Rows, with what may be said of them. The expressions are over the step's row.
typedef struct {
    Step *step;
    Columns columns;
    SortKeys arrival; // Puts the rows in an order that does not depend on timing.
    bool sorted;      // The query asked for that order, so it comes before event time.
    ResultKey key;    // If each row is one group: the last of the arrival keys are its keys.
} Rows;

// The CTEs that can be seen: the first `count` of a query's, then those around it.
typedef struct Visible Visible;
struct Visible {
    const CommonTable *tables;
    uint32_t count;
    const Visible *outer;
};

// One column of the result.
typedef struct {
    const Syntax *syntax;
    Column column; // What the item's star stands for, if it has one.
    Bytes name;    // `data` is NULL until it is known.
    bool aliased;
    bool in_use; // It is being bound, so its alias does not refer to it.
    const Expression *value;
    // What its alias was last bound to, and the name of the clause in which it was.
    const Expression *remembered;
    const char *remembered_in;
} Item;

// An aggregate as it was written. It is bound again once the order of its rows is known.
typedef struct {
    const AggregateFunction *function;
    AggregateRequest request;
    const Expression *filter;
} AggregateCall;

typedef struct {
    Expressions partition;
    SortKeys order;
    PlanOverCall call;
    AggregateCall aggregate; // For OVER_AGGREGATE.
} OverCall;

typedef enum {
    DEFERRED_WINDOW,
    DEFERRED_AGGREGATE,
    DEFERRED_OVER,
    DEFERRED_UNNEST,
    DEFERRED_SUBQUERY,
} DeferredKind;

typedef struct {
    DeferredKind kind;
    const Syntax *syntax;
    const Expression *placeholder;
    const Expression *value; // Over the top step's row, once a step computes it.
    union {
        struct {
            AggregateCall aggregate;
            Bytes spelling;
        };
        OverCall over;
        const Expression *list;
        struct {
            const Expression *sought; // By IN.
            bool null_is_false;       // As it is for a term of WHERE.
        };
    };
} Deferred;

typedef struct {
    Windowing windowing;
    const Expression *time;
    const Expression *start, *end; // Placeholders.
} GroupWindow;

typedef struct Parameter Parameter;
struct Parameter {
    Bytes name;
    const Expression *value;
    const Parameter *outer;
};

// Where an expression stands, and so what it may contain.
typedef struct {
    const char *name; // For messages: "WHERE".
    bool aggregates, overs, unnests, subqueries, aliases;
    bool prefers_aliases; // To a column that grouping has taken away.
    bool prefers_columns; // To all else, grouped or not.
} Clause;

// A column named where grouping may forbid it.
typedef struct {
    const Expression *value;
    const Syntax *syntax;
} Mention;

typedef struct Scope Scope;
struct Scope {
    Binder *binder;
    const Query *query;
    const Visible *visible;
    const Scope *outer; // The query whose columns a correlated subquery would read.
    Rows rows;

    Item *items;
    uint32_t item_count;
    bool passes_all; // These two are for the projection: see `Step`.
    Expressions opened;

    Clause clause;
    const Parameter *parameters; // Of the lambdas around the expression in hand.
    const Item *item;            // The one that it is part of, or NULL.

    Deferred **deferred; // By the index of the placeholder.
    uint32_t deferred_count;
    Mention *mentions;
    uint32_t mention_count;

    bool aggregates;    // The query groups or aggregates its rows,
    bool past_grouping; // and the step that does so has been made.
    Expressions keys;   // As they were bound; a window's is its `start`.
    const Type *grouped_row;
    GroupWindow window;
};

// scope.c
MUST_CHECK Deferred *scope_defer(Scope *scope, DeferredKind kind, const Syntax *syntax,
                                 const Type *type);
MUST_CHECK const Expression *scope_resolve(Scope *scope, const Expression *expression, Place place);
MUST_CHECK bool scope_resolve_all(Scope *scope, Expressions list, Expressions *resolved,
                                  Place place);
MUST_CHECK bool scope_resolve_keys(Scope *scope, SortKeys keys, SortKeys *resolved, Place place);
MUST_CHECK bool scope_filter(Scope *scope, const Expression *condition, Place place);
bool scope_has_deferred(const Scope *scope, const Expression *expression, DeferredKind kind);
const Syntax *scope_first_deferred(const Scope *scope, DeferredKind kind); // Or NULL.
int32_t scope_find_key(const Scope *scope, const Expression *value);       // -1 if it is none.

// False, with the error, unless `allowed`. `what` is "an aggregate" or the like.
MUST_CHECK bool scope_permit(Scope *scope, bool allowed, const char *what, const Syntax *syntax);

// names.c
MUST_CHECK bool columns_push(Binder *binder, Columns *columns, Column column);
MUST_CHECK bool columns_push_all(Binder *binder, Columns *columns, Columns more);
MUST_CHECK Step *columns_project(Binder *binder, Step *input, Columns columns, Place place);
MUST_CHECK bool columns_push_fields(Binder *binder, Columns *columns, Bytes table,
                                    const Expression *value, bool recursive);
bool columns_have_table(Columns columns, Bytes table);
bool column_is_of(const Column *column, Bytes table);
MUST_CHECK const Expression *column_value(Binder *binder, const Column *column);

// Sets `*found`, to NULL if there is none; fails if the name is ambiguous. `table` may be absent.
MUST_CHECK bool columns_find(Binder *binder, Columns columns, Bytes table, Name name,
                             Column **found);
bool columns_fail_unknown(Scope *scope, Columns columns, Bytes table, Name name);

// The column's value, noting where it was named in case grouping forbids it.
MUST_CHECK const Expression *scope_mention(Scope *scope, const Column *column,
                                           const Syntax *syntax);
Item *scope_find_alias(const Scope *scope, Bytes name);

// A NAME, POSITION or MEMBER. `*spelled` becomes its name: for a column, as the data has it.
MUST_CHECK const Expression *bind_path(Scope *scope, const Syntax *syntax, Bytes *spelled);
MUST_CHECK const Expression *bind_field(Scope *scope, const Expression *parent, Name name);

// scalar.c
MUST_CHECK const Expression *bind_number(Binder *binder, Bytes text);
MUST_CHECK const Expression *bind_expression(Scope *scope, const Syntax *syntax);
MUST_CHECK bool bind_argument(Scope *scope, const Syntax *call, const Syntax *syntax,
                              Argument *argument);
MUST_CHECK const Expression *bind_in(Scope *scope, Clause clause, const Syntax *syntax);
MUST_CHECK const Expression *bind_condition(Scope *scope, Clause clause, const Syntax *syntax);
MUST_CHECK bool bind_all_in(Scope *scope, Clause clause, SyntaxList list, Expressions *bound);
MUST_CHECK bool bind_order_in(Scope *scope, Clause clause, OrderBy order, SortKeys *bound);

// items.c
MUST_CHECK bool items_expand(Scope *scope); // Gives each column of each star an item.
MUST_CHECK bool items_bind(Scope *scope);
MUST_CHECK const Expression *bind_item(Scope *scope, Item *item); // In the clause in hand.
MUST_CHECK const Expression *bind_star(Scope *scope, const Syntax *syntax);

// The item that a whole number stands for in GROUP BY or ORDER BY; NULL if it is anything else.
MUST_CHECK bool items_find_numbered(Scope *scope, const Syntax *syntax, Item **item);

// window.c
bool syntax_is_window(const Syntax *syntax);
MUST_CHECK bool window_declare(Scope *scope, const Syntax *call);                // As the query's.
MUST_CHECK bool window_matches(Scope *scope, const Syntax *call, bool *matches); // The query's.
MUST_CHECK const Expression *bind_window(Scope *scope, const Syntax *call);

// group.c
MUST_CHECK bool aggregate_call_read(Scope *scope, Clause inside, const Syntax *call,
                                    AggregateCall *aggregate);
MUST_CHECK const Type *aggregate_call_type(Scope *scope, const AggregateCall *aggregate);
MUST_CHECK bool aggregate_call_plan(Scope *scope, const AggregateCall *aggregate, SortKeys arrival,
                                    PlanCall *call, Place place);
MUST_CHECK const Expression *bind_aggregate(Scope *scope, const Syntax *call);
MUST_CHECK bool group_bind_keys(Scope *scope);     // Before the items are bound,
MUST_CHECK bool group_bind_all_keys(Scope *scope); // and after, for GROUP BY ALL.
MUST_CHECK bool group_plan(Scope *scope);

// Gives the plan the scope's aggregates, and `results` the placeholder of each.
MUST_CHECK bool group_plan_calls(Scope *scope, SortKeys arrival, PlanAggregate *plan,
                                 Expressions *results);

// From here on, the scope's rows are the groups: `columns` are the keys, then placeholders.
MUST_CHECK bool group_enter(Scope *scope, Step *step, Expressions columns);

// over.c
bool syntax_needs_over(const Syntax *call);
MUST_CHECK const Expression *bind_over(Scope *scope, const Syntax *call);

// over_clause.c
MUST_CHECK bool over_bind_clause(Scope *scope, Clause inside, const Syntax *call, OverCall *over);
MUST_CHECK bool over_plan(Scope *scope);

// unnest.c
MUST_CHECK const Expression *bind_unnest(Scope *scope, const Syntax *call);
MUST_CHECK const Expression *unnest_defer(Scope *scope, const Syntax *call, const Expression *list);
MUST_CHECK bool unnest_is_recursive(Scope *scope, SyntaxList arguments, bool *recursive);

// Those that GROUP BY uses are planned before it, and the others after QUALIFY.
MUST_CHECK bool unnest_plan(Scope *scope, bool for_keys);

// Puts the elements of FROM's lists beside each of the scope's rows.
MUST_CHECK bool unnest_plan_from(Scope *scope, const From *from, bool keep_empty);

// subquery.c
MUST_CHECK const Expression *bind_subquery(Scope *scope, const Syntax *syntax);
MUST_CHECK bool subquery_plan(Scope *scope, Deferred *subquery);

// from.c and join.c. Both leave their result in `scope->rows`.
MUST_CHECK bool bind_from(Scope *scope, const From *from);
MUST_CHECK bool bind_join(Scope *scope, const From *from);
MUST_CHECK bool columns_rename(Binder *binder, Columns columns, Bytes table, Names names);

// Makes a join of the two. `right` then describes its columns in the joined row, followed by one
// that is TRUE, or NULL where nothing matched, which `*matched` reads.
MUST_CHECK Step *rows_join(Binder *binder, const Rows *left, Rows *right,
                           const Expression **matched, Place place);

// select.c
MUST_CHECK bool select_limit(Scope *scope);

// The result's columns are the first of its step's row, in order.
MUST_CHECK bool bind_query(Binder *binder, const Query *query, const Visible *visible,
                           const Scope *outer, Rows *rows);

// The top step has exactly the result's columns, under their names, and then any key.
MUST_CHECK Step *select_name_result(Binder *binder, Rows *rows, Place place);

#endif
