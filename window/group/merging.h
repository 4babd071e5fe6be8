// merging.h: gives a span's groups as results, in key order, each merged with those that share its
// key. It changes the entries, so the tables are good for nothing afterwards.
#ifndef WINDOW_GROUP_MERGING_H
#define WINDOW_GROUP_MERGING_H

#include "window/group/archive.h"
#include "window/results.h"

typedef struct {
    PaneSpan span; // Unless it is stored, its panes may be of several periods.
    // If not NULL, each group is merged into its total here, which is given instead. The span is
    // not stored.
    Table *totals;
    uint32_t thread_count;
} Merging;

// The sink is called by one thread at a time, though not always this one. Adds the number of
// windows that the groups were in to `window_count`.
MUST_CHECK bool merging_give(const Merging *merging, Results *results, uint64_t *window_count,
                             Error *error);

#endif
