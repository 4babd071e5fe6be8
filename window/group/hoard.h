// hoard.h: one table of groups that spills when it must. Groups are merged in by key, in any order,
// and read back in key order.
#ifndef WINDOW_GROUP_HOARD_H
#define WINDOW_GROUP_HOARD_H

#include "window/group/archive.h"

typedef struct {
    Archive archive;
    Panes panes; // One, from the time that it is first needed.
    Table model;
    Allowance allowance;
    size_t charged_held; // By its arena, when it was last charged.
} Hoard;

Hoard hoard_empty(const Table *model, const GroupShape *shape, bool is_probed, Disk *disk);
void hoard_clear(Hoard *hoard); // Accepts zeros.

MUST_CHECK Pane *hoard_pane(Hoard *hoard, Error *error);
MUST_CHECK bool hoard_span(Hoard *hoard, PaneSpan *span, Error *error);
bool hoard_is_empty(const Hoard *hoard);

MUST_CHECK bool hoard_merge(Hoard *hoard, Bytes key, const uint8_t *states, Error *error);

// For one who has changed its table directly: spills it if the budget is spent.
MUST_CHECK bool hoard_settle(Hoard *hoard, Error *error);
MUST_CHECK bool hoard_spill(Hoard *hoard, Error *error);

#endif
