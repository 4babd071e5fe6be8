// partial.h: one worker's share of an aggregation. The worker folds rows in; any thread may take
// panes away meanwhile.
#ifndef WINDOW_PARTIAL_H
#define WINDOW_PARTIAL_H

#include <pthread.h>

#include "window/groups.h"
#include "window/panes.h"

typedef struct {
    const GroupShape *shape;
    bool by_pane; // Otherwise all of its groups are in one table, of PERIOD_NEVER.
    Table model;
    pthread_mutex_t lock;
    Panes panes;
} Partial;

void partial_open(Partial *partial, const GroupShape *shape, bool by_pane);
void partial_close(Partial *partial);

MUST_CHECK bool partial_fold(Partial *partial, const GroupRows *rows, Arena *scratch, Error *error);

// Moves the panes that end at or before `until`.
MUST_CHECK bool partial_give_panes(Partial *partial, int64_t until, Panes *to, Error *error);

#endif
