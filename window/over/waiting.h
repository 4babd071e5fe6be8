// waiting.h: the rows of an OVER that cannot be answered yet. They are in memory until they must be
// saved or do not fit. From then on they are on disk in the order of their answers, in a store if
// time releases them and otherwise in a sorter, and come back a portion at a time.
#ifndef WINDOW_OVER_WAITING_H
#define WINDOW_OVER_WAITING_H

#include "window/over/backlog.h"
#include "window/over/history.h"
#include "window/sorter.h"

typedef struct {
    const OverShape *shape;
    Entries arrivals; // Since rows were last taken. The owner adds to it, and then settles.
    Backlog backlog;
    Allowance allowance;
    uint64_t stored_count; // Ever. It numbers them as they arrived.
    Store *store;
    Sorter sorter;
    Buffer key, head; // Scratch.
} Waiting;

MUST_CHECK bool waiting_open(Waiting *waiting, const OverShape *shape, Disk *disk, Error *error);
void waiting_close(Waiting *waiting); // Accepts zeros.

MUST_CHECK bool waiting_settle(Waiting *waiting, Error *error); // Spills if the budget is spent.

static inline bool waiting_is_stored(const Waiting *waiting) {
    return waiting->store != NULL || !sorter_is_empty(&waiting->sorter);
}

// Rows that can be answered together, and the numbers that they arrived with, in the same order.
typedef bool PortionTaker(void *context, const Entries *rows, const uint64_t *numbers,
                          Error *error);

// Takes the stored rows and the arrivals: by time, those up to `last`; otherwise all of them.
MUST_CHECK bool waiting_take_stored(Waiting *waiting, const History *history, int64_t last,
                                    PortionTaker *take, void *context, Error *error);

// As an operator's methods.
MUST_CHECK bool waiting_adopt(Waiting *waiting, Waiting *narrower, Error *error);
MUST_CHECK bool waiting_save(Waiting *waiting, Buffer *note, Error *error);
MUST_CHECK bool waiting_restore(Waiting *waiting, Reader *note, Error *error);

#endif
