// join.h: what the four joins of changes share. Each takes both sides' rows in their chunks' turns.
#ifndef ENGINE_CHANGE_JOIN_H
#define ENGINE_CHANGE_JOIN_H

#include "engine/change/outlet.h"
#include "window/store.h"

enum { JOIN_STORES_MAX = 3 };

typedef struct {
    Operator base;
    SideShapes shapes;
    Store *stores[JOIN_STORES_MAX]; // The first two are the sides'.
    bool has_ended[2];
    Buffer key, value; // For spelling entries.

    // Only two streams keep time.
    const Pace *pace;
    StreamTime times[2];
    int64_t floor;    // The pace's, as of the rows that have come here.
    int64_t horizon;  // The outer rows that were due before this have come out,
    int64_t next_due; // and no other is due before this.
    uint64_t arrivals;
} ChangeJoin;

// A batch of one side's, by its selection.
typedef struct {
    Side side;
    const Bytes *keys; // Its data is NULL where a key can match nothing.
    const Bytes *rows;
} JoinArrivals;

static inline Side side_other(Side side) {
    return side == SIDE_LEFT ? SIDE_RIGHT : SIDE_LEFT;
}

static inline bool join_keeps(const ChangeJoin *join, Side side) {
    return side == SIDE_LEFT ? join->base.node->join.keep_left : join->base.node->join.keep_right;
}

// These take the outlet's driver. The caller closes the outlet, and then settles the stores.
typedef bool JoinTaker(ChangeJoin *join, const JoinArrivals *arrivals, Outlet *outlet,
                       Error *error);
JoinTaker stream_table_take, streams_take, tables_take, foreign_take;

// Gives the outer rows that are due, and frees what no row can match any more.
MUST_CHECK bool streams_advance(ChangeJoin *join, bool has_ended, Outlet *outlet, Error *error);

#endif
