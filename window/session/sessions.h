// sessions.h: SESSION windows, on the same panes as the other kinds.
//
// Rows are folded into panes as wide as the gap, so all of a key's rows in one pane share a
// session, and a session can only go on into the very next pane. Each group keeps its first and
// last time. Once a pane is whole, its groups are settled in the order of their last times: each is
// either merged into the next pane's group, or is a session that has closed.
//
// Nothing on disk is marked as settled. A whole group has been if it ended before the watermark.
#ifndef WINDOW_SESSION_SESSIONS_H
#define WINDOW_SESSION_SESSIONS_H

#include "window/group/hoard.h"
#include "window/results.h"

// The earliest pane's groups by last time and key, once it is whole.
typedef struct {
    bool is_made, is_stored;
    // For a pane that is all in memory. A head is a group's address.
    Entries places;
    Sorted order;
    // For any other, copies of its groups.
    Hoard copies;
    GroupReader reader;
    Arena arena;
    Group next;          // Its key has its session's start. NULL states after the last.
    uint8_t *next_entry; // That group in the pane's table; NULL for a copy.
} SessionQueue;

typedef struct {
    GroupShape shape; // The query's, with tumbling panes and a last call that keeps the times.
    int64_t gap;
    int64_t settled_until; // The owner sets it before each call that gives: the last watermark.
    Results *results;
    Archive *archive;
    uint64_t *closed_count;
    Buffer key;
    Arena scratch;
    SessionQueue queue;
} Sessions;

// `results` has the query's own shape. The archive is that of the panes, and may be made later.
MUST_CHECK bool sessions_open(Sessions *sessions, Results *results, Archive *archive,
                              uint64_t *closed_count, Arena *arena, Error *error);
void sessions_close(Sessions *sessions); // Accepts zeros.

void sessions_leave_memory(Sessions *sessions); // The held panes are about to be written out.

// Merges `fresh` into `held`, and gives the sessions that the watermark has passed, by end and key.
// `fresh` has the workers' panes that start before it.
MUST_CHECK bool sessions_give_closed(Sessions *sessions, Panes *fresh, Panes *held,
                                     int64_t watermark, Error *error);

// No session that is held, or is still to come, starts before this.
int64_t sessions_earliest(const Panes *held, int64_t watermark);

// Gives all that the panes hold, by key. If any is stored, there is one for each period.
MUST_CHECK bool sessions_give_all(Sessions *sessions, Panes *held, Error *error);

// The rest is for the files of this folder.

// The group, whose key has its session's start, must last until the results are flushed.
MUST_CHECK bool sessions_give(Sessions *sessions, Group group, Error *error);

// Merges the groups of the first of `from` into a table, and drops it.
MUST_CHECK bool sessions_absorb(const Sessions *sessions, Table *table, Panes *from, Error *error);

void sessions_drop_queue(Sessions *sessions);
bool sessions_have_settled(const Sessions *sessions, Group group); // It must be whole.

#endif
