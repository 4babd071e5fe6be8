// history.h: answers rows in their order, and remembers of each partition only what later rows can
// need: its counts, and a frame for each call. Whenever its memory has doubled, it copies what is
// still needed to a new arena, so memory follows that and not the number of rows.
#ifndef WINDOW_OVER_HISTORY_H
#define WINDOW_OVER_HISTORY_H

#include "window/over/frame.h"
#include "window/over/held.h"

// How far past a row one must read to answer it.
typedef enum { LOOKS_AT_ROW, LOOKS_AT_PEERS, LOOKS_AT_PARTITION } LookAhead;

typedef struct {
    const OverShape *shape;
    LookAhead look_ahead;
    Table partitions;
    size_t kept_bytes;   // By the last copy.
    uint64_t peer_group; // Counts the changes of sort key, in whatever partition.
    Arena slice_arena, scratch;
} History;

MUST_CHECK bool history_open(History *history, const OverShape *shape, Arena *arena, Error *error);
void history_close(History *history);

// Answers some rows: whole partitions, or by time, all those up to some time. It notes each row's
// turn, and returns the answers of each call. By time, it also lists the rows in `turns`.
MUST_CHECK Answers *history_answer(History *history, const Entries *held, const HeldRow **turns,
                                   Arena *arena, Error *error);

// Copies in the history of the same calls, as they were before a type widened. ERROR_MISFIT when
// that cannot be exact.
MUST_CHECK bool history_adopt(History *history, const History *narrower, Error *error);

#endif
