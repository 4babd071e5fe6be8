// aggregator.h: GROUP BY, with or without a window. Workers fold rows into tables of
// their own, all at once; releasing results sorts and merges those tables. Only `aggregator_fold`
// may run beside another call.
//
// A group's key holds its pane's start in the window's place. A timed aggregator has a table for
// each pane, so that windows close one by one; an untimed one keeps all in one table. Tables go
// to an archive when the budget is spent or the state is saved, and results merge what is there.
#ifndef WINDOW_GROUP_AGGREGATOR_H
#define WINDOW_GROUP_AGGREGATOR_H

#include "window/disk/disk.h"
#include "window/results.h"

typedef struct Aggregator Aggregator;

// It lives in the arena, and holds more memory until it is released.
MUST_CHECK Aggregator *aggregator_create(const GroupShape *shape, bool timed, uint32_t worker_count,
                                         ResultSink sink, Disk *disk, Arena *arena, Error *error);
void aggregator_release(Aggregator *aggregator);

const Windowing *aggregator_panes(const Aggregator *aggregator); // How its panes are cut.

// The window's key holds each row's pane start. For sessions, one more call follows the query's
// own, whose argument is the row's time. No row may be late.
MUST_CHECK bool aggregator_fold(Aggregator *aggregator, uint32_t worker, const GroupRows *rows,
                                Arena *scratch, Error *error);

// Gives the windows that end at or before the watermark (sessions: before it), by end and key.
MUST_CHECK bool aggregator_close(Aggregator *aggregator, int64_t watermark, Error *error);

// After closing up to this watermark, no window that is still to come starts before the result.
int64_t aggregator_earliest(const Aggregator *aggregator, int64_t watermark);

// Without a window: gives the groups that have changed since the last call, by key. Call the first
// before any row is folded.
void aggregator_expect_changes(Aggregator *aggregator);
MUST_CHECK bool aggregator_give_changes(Aggregator *aggregator, Error *error);

// Gives all that has not been given, by key.
MUST_CHECK bool aggregator_finish(Aggregator *aggregator, Error *error);

uint64_t aggregator_count_closed(Aggregator *aggregator); // Windows given since the last call.

// Copies in the state of the same query as it was bound before a type widened, and leaves that as
// it is. ERROR_MISFIT when the copy cannot be exact.
MUST_CHECK bool aggregator_adopt(Aggregator *aggregator, Aggregator *narrower, Error *error);

// As an operator's `save` and `restore`.
MUST_CHECK bool aggregator_save(Aggregator *aggregator, Buffer *note, Error *error);
MUST_CHECK bool aggregator_restore(Aggregator *aggregator, Reader *note, Error *error);

#endif
