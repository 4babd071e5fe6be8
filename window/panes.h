// panes.h: tables of groups in the order of their periods. Each has an arena of its own, so that
// closing a window frees it whole.
#ifndef WINDOW_PANES_H
#define WINDOW_PANES_H

#include "base/windowing.h"
#include "window/sorted.h"
#include "window/table.h"

// For rows that no watermark releases: those with a NULL time, and all rows of an untimed query.
#define PERIOD_NEVER ((Period){INT64_MAX, INT64_MAX})

typedef struct {
    Period period;
    int64_t earliest; // No group in it began before this. Only sessions reach back past the start.
    Table table;
    bool is_stored; // More of its groups, or pieces of them, are on disk.
} Pane;

// What it holds, and what sorting that will take.
static inline size_t pane_bytes(const Pane *pane) {
    return table_bytes(&pane->table) + pane->table.entries.count * SORTED_BYTES_PER_ENTRY;
}

// `Panes panes = {0}` is empty. Several panes may have one period.
typedef struct {
    Pane **items; // Those from `first` up to `end` are in use.
    size_t first, end, capacity;
} Panes;

static inline size_t panes_count(const Panes *panes) {
    return panes->end - panes->first;
}

static inline Pane *panes_at(const Panes *panes, size_t position) {
    return position < panes_count(panes) ? panes->items[panes->first + position] : NULL;
}

Pane *panes_look_up(const Panes *panes, int64_t start); // NULL if none starts there.

// Returns a pane of this period, which it adds, with a table like `model`, if there is none.
MUST_CHECK Pane *panes_find(Panes *panes, Period period, const Table *model, Error *error);

// Moves the panes that end at or before `until` from one list to another.
MUST_CHECK bool panes_move_ended(Panes *from, Panes *to, int64_t until, Error *error);

bool panes_are_stored(const Panes *panes);             // Any of them.
size_t panes_bytes(const Panes *panes, int64_t until); // Of those that end at or before it.

// Their tables have been written out. Leaves one pane for each period, empty and stored.
void panes_empty_to_disk(Panes *panes);

void panes_drop_first(Panes *panes);
void panes_release(Panes *panes);

#endif
