// history.h: answers rows in their order, and remembers of each partition only what later rows can
// need.
#ifndef WINDOW_OVER_HISTORY_H
#define WINDOW_OVER_HISTORY_H

#include "window/over/held.h"
#include "window/over/partitions.h"

// How far past a row one must read to answer it.
typedef enum { LOOKS_AT_ROW, LOOKS_AT_PEERS, LOOKS_AT_PARTITION } LookAhead;

typedef struct {
    const OverShape *shape;
    LookAhead look_ahead;
    Partitions partitions;
    uint64_t peer_group; // Counts the changes of sort key, in whatever partition.
    Arena slice_arena, scratch;
} History;

MUST_CHECK bool history_open(History *history, const OverShape *shape, Disk *disk, Arena *arena,
                             Error *error);
void history_close(History *history);

// Whether `next`, which follows `row` in their order, can be answered in a later call.
bool history_may_part(const History *history, const HeldRow *row, const HeldRow *next);

// Answers the next rows. It notes each row's turn, and returns the answers of each call. By time,
// it also lists the rows in `turns`.
MUST_CHECK Answers *history_answer(History *history, const Entries *held, const HeldRow **turns,
                                   Arena *arena, Error *error);

#endif
