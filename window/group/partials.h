// partials.h: the workers' shares of an aggregation. Each worker folds rows into its own panes; any
// thread may take panes away meanwhile. A worker that finds the budget spent spills its own.
//
// Large tables would each hold most of the same keys, so then workers pair up, and divide the keys
// between their two tables. That ends at the first spill, for which the other would have to wait.
// Results never depend on it: whatever key is in several tables is merged.
#ifndef WINDOW_GROUP_PARTIALS_H
#define WINDOW_GROUP_PARTIALS_H

#include <stdatomic.h>

#include "window/group/archive.h"

typedef struct {
    pthread_mutex_t lock;
    Panes panes;
    Allowance allowance;
} Partial;

typedef struct {
    Archive *archive; // Unless it is by pane, each worker has one table, of PERIOD_NEVER.
    Table model;
    Partial *items;
    uint32_t count;
    atomic_bool are_large, have_spilled;
} Partials;

MUST_CHECK bool partials_open(Partials *partials, Archive *archive, uint32_t worker_count,
                              Error *error);
void partials_close(Partials *partials); // Accepts zeros.

MUST_CHECK bool partials_fold(Partials *partials, uint32_t worker, const GroupRows *rows,
                              Arena *scratch, Error *error);

// Moves the panes that end at or before `until`.
MUST_CHECK bool partials_give(Partials *partials, int64_t until, Panes *to, Error *error);

#endif
