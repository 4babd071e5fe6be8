// plan.h: a bound query: a tree of operators with every name resolved and every type fixed. It is
// immutable, lives in the arena that it was bound in, and is shared by all threads. Nothing in it
// says which rules of SQL made it: the binder has turned those into kernels and settings.
//
// A node's expressions read the columns of its input. A column that nothing above reads has
// TYPE_UNUSED in the node's `row`, and keeps its place; but what an aggregate or OVER computes
// always has its type. Binding one query against wider types gives a tree of the same shape.
//
// In a plan with a PLAN_STAMP above each scan, rows are changes:
//
//   scan, [project], stamp, [table], {join}, [filter], [project], [unnest], [tally], project
//
// LANE_CHANGE says what a row does, and LANE_STAMP when. The stamp is the change's, so a row that
// is taken back has the stamp of what took it back; a time that belongs to the row itself is a
// column like any other. The last projection reads LANE_STAMP for the sink. A node gives only
// CHANGE_INSERT (for a table: the key now has this row) and CHANGE_TOMBSTONE, unless `gives_old`.
//
// Only a tombstone's key columns mean anything; from a scan, the rest are NULL. A projection
// computes over them, and does not count its failures. A filter or an unnest drops it. Of an
// update, a filter that keeps only the new row makes an insert, and one that keeps only the old a
// deletion.
#ifndef SQL_PLAN_H
#define SQL_PLAN_H

#include "base/aggregate.h"
#include "base/batch.h"
#include "base/key.h"
#include "base/windowing.h"

typedef struct Expression Expression;
typedef struct PlanNode PlanNode;
typedef struct MessagePlan MessagePlan;

typedef struct {
    const Expression **items;
    uint32_t count;
} Expressions;

typedef struct {
    Expressions keys;
    const KeyOrder *orders;
} SortKeys;

#define RELATION_NONE UINT32_MAX // For a query with no FROM: one row, of no columns.

// What is to become of the updates and deletes in change data (engine/change/shape.h).
typedef struct {
    bool exist;
    bool is_exact; // Nothing is taken back that was not given, and no key has two rows.
    bool splits;   // An update is a CHANGE_RETRACT and a CHANGE_INSERT.
    bool upserts;  // Rows are CHANGE_INSERT and CHANGE_TOMBSTONE, for a PLAN_TABLE.
} PlanChanges;

#define DELETED_MARK "__deleted" // The column that tells a deleted row where there are no keys.

// Reads one relation. The node's row is the relation's, less the fields that are not used.
typedef struct {
    uint32_t relation; // Its place in the list that the binder was given.
    LaneSet lanes;     // Those that expressions above read.
    // A TIMESTAMP over the scan's own columns and lanes, which its watermarks follow. NULL when no
    // node above is `timed`.
    const Expression *event_time;
    PlanChanges changes;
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

// Makes a stream of upserts a table. Rows whose keys are all NULL are dropped.
typedef struct {
    Expressions keys;
    bool is_kept; // Its rows are stored even if the node does not give old ones.
} PlanTable;

// Times are milliseconds, and windows start at multiples of the advance, from 0.
typedef struct {
    WindowKind kind;
    int64_t size_ms;    // SESSION: the gap.
    int64_t advance_ms; // TUMBLE: the same as the size.
    // A window takes rows until the greatest stamp that has come here from their partition is so
    // far past its end. A session has its gap too.
    int64_t grace_ms;
    int64_t retention_ms; // From its start. A window that can still take rows is kept anyway.
} PlanWindow;

// GROUP BY whose result is a table, which changes with each row. Its input is a stream, whose
// tombstones it ignores, or a table, whose old rows it takes back: then there is no window, and
// every call can retract. A row with a NULL key is dropped. A group's rows are folded in order.
//
// Its row is the keys, then each call's result, then, if there is a window, its start and its end
// as BIGINT. Its lanes are LANE_CHANGE and LANE_STAMP: the greatest that the group has seen. An
// update that is not coalesced has its row's LANE_HEADERS too.
typedef struct {
    PlanAggregate groups; // With no window, and no call has a filter.
    PlanWindow window;
    // Over the node's own row; may be NULL. A group that ceases to pass gives one tombstone.
    const Expression *having;
    bool is_final; // Each window comes out once, when it can take no more rows.
} PlanTally;

typedef enum {
    JOIN_LOOKUP,
    JOIN_ASOF,
    JOIN_INTERVAL,
    // The rest join changes, with no `condition` and no times but the stamps. A table's row is
    // replaced by the next with its keys. A result has the greater of its rows' stamps, and the
    // other lanes of the row that caused it.
    JOIN_STREAM_TABLE, // Only left rows give results, which have their stamps.
    JOIN_STREAMS,      // The bounds are on the right stamp less the left.
    JOIN_TABLES,
    JOIN_FOREIGN, // Two tables, of which the left is keyed by `left_identity`.
} JoinKind;

// Its row is the left input's columns, then the right's. Its lanes are the left row's.
typedef struct {
    JoinKind kind;
    const PlanNode *right;
    bool keep_left, keep_right;        // Outer sides. A lookup keeps only the left.
    bool first_only;                   // A lookup's left row takes only its first match.
    Expressions left_keys, right_keys; // Pairs of one type; maybe none. NULL matches nothing.
    const Expression *condition;       // The rest of ON, over the joined row. May be NULL.
    // ASOF and interval joins: a pair can match when `right_time - left_time` lies between these
    // bounds, both included. INT64_MIN and INT64_MAX are no bound; ASOF has exactly one, and takes
    // the right row nearest to it. The times have LAYOUT_INTEGER and one type.
    const Expression *left_time, *right_time;
    int64_t least_difference, greatest_difference;

    // JOIN_STREAMS: how long past its bounds a row waits for matches that come out of order. An
    // outer row that finds none on arrival comes out at once, unless it `defers` for that long.
    int64_t grace_ms;
    bool defers;
    Expressions left_identity;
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
    PLAN_STAMP,
    PLAN_TABLE,
    PLAN_TALLY,
} PlanKind;

struct PlanNode {
    PlanKind kind;
    const PlanNode *input; // NULL for a scan.
    const Type *row;       // A STRUCT of the columns that come out.
    // The watermark releases this node's results, and its time (the window's, the join's, the
    // first sort key) is the one that the watermark of its input follows. Otherwise a node that
    // holds rows back releases them when its input ends.
    bool timed;
    // What a change replaces comes with it, as CHANGE_UPDATE_OLD or CHANGE_RETRACT. Pruning sets
    // this, where a table goes on to a filter or a tally.
    bool gives_old;
    // A filter over groups that keep changing. One that does not pass goes on, as CHANGE_RETRACT.
    bool withdraws;
    const MessagePlan *message; // At the top of a plan for a topic: see sql/structure/message.h.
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
        // BIGINT milliseconds, for LANE_STAMP. Where it is NULL or negative the record is bad,
        // unless it is a tombstone that has a stamp already, and keeps it.
        const Expression *stamp;
        PlanTable table;
        PlanTally tally;
    };
};

static inline bool plan_joins_changes(const PlanNode *node) {
    return node->kind == PLAN_JOIN && node->join.kind >= JOIN_STREAM_TABLE;
}

// Whether the node's rows come, in the end, from change data.
static inline bool plan_reads_changes(const PlanNode *node) {
    while (node->kind != PLAN_SCAN) {
        node = node->input;
    }
    return node->scan.changes.exist;
}

// Whether the node's rows are the changes of a table.
static inline bool plan_is_table(const PlanNode *node) {
    while (node->kind == PLAN_FILTER || node->kind == PLAN_PROJECT || node->kind == PLAN_STAMP) {
        node = node->input;
    }
    return node->kind == PLAN_TABLE || node->kind == PLAN_TALLY ||
           (node->kind == PLAN_JOIN && node->join.kind >= JOIN_TABLES);
}

#endif
