// totals.h: for a GROUP BY with no window on an endless stream, all that has been given so far.
//
// While it fits in memory and is never saved, that is one table. Otherwise each round's changes are
// a run, which joins the earlier rounds' once it has been given, and memory holds only a cache of
// whole groups. So a checkpoint costs what has changed even in a group that is very large.
#ifndef WINDOW_GROUP_TOTALS_H
#define WINDOW_GROUP_TOTALS_H

#include "window/group/hoard.h"
#include "window/results.h"

typedef struct {
    Hoard given;
    Table cache;
    Allowance allowance; // The cache's.
} Totals;

Totals totals_empty(const Table *model, const GroupShape *shape, Disk *disk);
void totals_release(Totals *totals);

// Adds the changes, which are the panes' groups and all that the archive holds, and gives the total
// of each group among them, by key. Both are empty afterwards.
MUST_CHECK bool totals_give(Totals *totals, Archive *archive, Panes *changes, Results *results,
                            uint32_t thread_count, Error *error);

#endif
