// plan.h: a bound query: a tree of operators with every name resolved and every type fixed. It is
// immutable, lives in the arena that it was bound in, and is shared by all threads. Nothing in it
// says which rules of SQL made it: the binder has turned those into kernels and settings.
//
// A node's expressions read the columns of its input. A column that nothing above reads has
// TYPE_UNUSED in the node's `row`, and keeps its place; but what an aggregate or OVER computes
// always has its type. Binding one query against wider types gives a tree of the same shape.
#ifndef SQL_PLAN_H
#define SQL_PLAN_H

#include "base/aggregate.h"
#include "base/batch.h"
#include "base/key.h"
#include "base/windowing.h"

typedef struct Expression Expression;
typedef struct PlanNode PlanNode;

typedef struct {
    const Expression **items;
    uint32_t count;
} Expressions;

typedef struct {
    Expressions keys;
    const KeyOrder *orders;
} SortKeys;

#define RELATION_NONE UINT32_MAX // For a query with no FROM: one row, of no columns.

// Reads one relation. The node's row is the relation's, less the fields that are not used.
typedef struct {
    uint32_t relation; // Its place in the list that the binder was given.
    LaneSet lanes;     // Those that expressions above read.
    // A TIMESTAMP over the scan's own columns and lanes, which its watermarks follow. NULL when no
    // node above is `timed`.
    const Expression *event_time;
} PlanScan;

// Repeats each row once for each element of its lists, which are walked side by side, the shorter
// padded with NULL. The row gains a column for each list, then a BIGINT: the place, from 1.
typedef struct {
    Expressions lists;
    bool keep_empty; // A row with no elements stays, once, as in a LEFT JOIN.
} PlanUnnest;

typedef struct {
    Aggregate aggregate;
    Expressions arguments;
    const Expression *filter; // May be NULL.
} PlanCall;

// Its row is the keys, then each call's result, then, if there is a window, the window's end. With
// no keys it gives one row even for no input.
typedef struct {
    Expressions keys; // In GROUP BY order.
    Windowing window;
    const PlanCall *calls;
    uint32_t call_count;
} PlanAggregate;

typedef enum { JOIN_LOOKUP, JOIN_ASOF, JOIN_INTERVAL } JoinKind;

// Its row is the left input's columns, then the right's. Its lanes are the left row's.
typedef struct {
    JoinKind kind;
    const PlanNode *right;
    bool keep_left, keep_right;        // Outer sides. Only an interval join keeps the right.
    bool first_only;                   // A lookup's left row takes only its first match.
    Expressions left_keys, right_keys; // Pairs of one type; maybe none. NULL matches nothing.
    const Expression *condition;       // The rest of ON, over the joined row. May be NULL.
    // ASOF and interval joins: a pair can match when `right_time - left_time` lies between these
    // bounds, both included. INT64_MIN and INT64_MAX are no bound; ASOF has exactly one, and takes
    // the right row nearest to it. The times have LAYOUT_INTEGER and one type.
    const Expression *left_time, *right_time;
    int64_t least_difference, greatest_difference;
} PlanJoin;

typedef enum {
    OVER_ROW_NUMBER,
    OVER_RANK,
    OVER_DENSE_RANK,
    OVER_SHIFT, // lag and lead. Its arguments are the value and the default.
    OVER_FIRST_VALUE,
    OVER_LAST_VALUE,
    OVER_AGGREGATE,
} OverKind;

typedef struct {
    OverKind kind;
    PlanCall call; // Only OVER_AGGREGATE has more than `arguments`.
    int64_t shift; // OVER_SHIFT: rows ahead; negative for lag.
    // OVER_FIRST_VALUE and OVER_LAST_VALUE: how many values to pass over from that end of the
    // frame, and whether NULLs do not count as values.
    uint64_t skip;
    bool ignores_nulls;
    // The frame, counted from the current row, both ends included; INT64_MIN and INT64_MAX are
    // unbounded. Without `frame_in_rows` they are distances in the one integer or time that orders
    // the rows, and 0 takes in all of the current row's peers.
    bool frame_in_rows;
    int64_t frame_start, frame_end;
} PlanOverCall;

// Functions OVER one partitioning and order. The row gains a column for each call.
typedef struct {
    Expressions partition;
    SortKeys order;
    uint32_t peer_key_count; // Rows that tie in these first keys are peers; the rest order those.
    const PlanOverCall *calls;
    uint32_t call_count;
    // When the node is timed. True: the partition includes the window of an aggregate below, so
    // every partition is whole each time that the watermark moves. False: the first sort key is the
    // event time, ascending with NULL last, and no call looks ahead of the current row.
    bool per_window;
} PlanOver;

typedef struct {
    SortKeys order;       // Ties keep their order of arrival.
    uint64_t rows_wanted; // A LIMIT above reads no more than this; else UINT64_MAX.
} PlanSort;

typedef struct {
    uint64_t skip, take; // `take` is UINT64_MAX for no limit.
} PlanLimit;

typedef enum {
    PLAN_SCAN,
    PLAN_FILTER,
    PLAN_PROJECT,
    PLAN_UNNEST,
    PLAN_AGGREGATE,
    PLAN_JOIN,
    PLAN_OVER,
    PLAN_DISTINCT,
    PLAN_SORT,
    PLAN_LIMIT,
} PlanKind;

struct PlanNode {
    PlanKind kind;
    const PlanNode *input; // NULL for a scan.
    const Type *row;       // A STRUCT of the columns that come out.
    // The watermark releases this node's results, and its time (the window's, the join's, the
    // first sort key) is the one that the watermark of its input follows. Otherwise a node that
    // holds rows back releases them when its input ends.
    bool timed;
    union {
        PlanScan scan;
        const Expression *filter; // BOOLEAN; a row stays when it is true.
        Expressions project;      // One for each column; NULL where it is unused.
        PlanUnnest unnest;
        PlanAggregate aggregate;
        PlanJoin join;
        PlanOver over;
        Expressions distinct; // Passes the first row with each value of these.
        PlanSort sort;
        PlanLimit limit;
    };
};

#endif
