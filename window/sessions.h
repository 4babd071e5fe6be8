// sessions.h: SESSION windows, on the same panes as the other kinds.
//
// Rows are folded into panes as wide as the gap, so all of a key's rows in one pane share a
// session, and a session can only go on into the very next pane. Each group keeps its first and
// last time. Once a pane is whole, its groups are settled in the order of their last times: each is
// either merged into the next pane's group, or is a session that has closed.
#ifndef WINDOW_SESSIONS_H
#define WINDOW_SESSIONS_H

#include "window/panes.h"
#include "window/results.h"
#include "window/sorted.h"

typedef struct {
    GroupShape
        shape; // The query's, with tumbling panes and a last call whose argument is the time.
    int64_t gap;
    Results *results;
    uint64_t *closed_count;
    Buffer key;
    // The earliest pane's groups by last time and key, once it is whole. A head is a group's
    // address.
    Entries queue;
    Sorted queue_order;
    const uint8_t *queue_next;
    bool has_queue;
} Sessions;

// `results` has the query's own shape.
MUST_CHECK bool sessions_open(Sessions *sessions, Results *results, uint64_t *closed_count,
                              Arena *arena, Error *error);
void sessions_close(Sessions *sessions); // Accepts zeros.

// Merges `fresh` into `held`, and gives the sessions that the watermark has passed, by end and key.
// `fresh` has the workers' panes that start before it.
MUST_CHECK bool sessions_give_closed(Sessions *sessions, Panes *fresh, Panes *held,
                                     int64_t watermark, Error *error);

// No session that is held, or is still to come, starts before this.
int64_t sessions_earliest(const Panes *held, int64_t watermark);

// Gives all that the panes hold, by key.
MUST_CHECK bool sessions_give_all(Sessions *sessions, Panes *held, Error *error);

#endif
