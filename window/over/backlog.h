// backlog.h: held rows, arranged by time, that the watermark has yet to pass. A row costs a
// logarithm once, however long it waits, and memory follows the number that are waiting.
#ifndef WINDOW_OVER_BACKLOG_H
#define WINDOW_OVER_BACKLOG_H

#include "window/over/held.h"

typedef struct {
    int64_t time; // INT64_MAX for NULL.
    const HeldRow *row;
} BacklogItem;

// Start with `Backlog backlog = {.rows = held_empty()}`.
typedef struct {
    Entries rows;       // Those that have left are among them, until the rest are moved.
    BacklogItem *items; // A heap of those that wait.
    size_t count, capacity;
    size_t waiting_bytes;
} Backlog;

// Copies to `due`, in no order, each row of the backlog and of `arrivals` whose time is `last` or
// earlier. The other arrivals join the backlog.
MUST_CHECK bool backlog_exchange(Backlog *backlog, const Entries *arrivals, int64_t last,
                                 Entries *due, Error *error);

void backlog_release(Backlog *backlog);

#endif
