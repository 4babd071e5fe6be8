#include "window/group/hoard.h"

Hoard hoard_empty(const Table *model, const GroupShape *shape, bool is_probed, Disk *disk) {
    return (Hoard){.archive = archive_empty(shape, false, is_probed, disk),
                   .model = table_like(model),
                   .allowance.disk = disk};
}

void hoard_clear(Hoard *hoard) {
    archive_clear(&hoard->archive);
    panes_release(&hoard->panes);
    allowance_charge(&hoard->allowance, 0);
    hoard->charged_held = 0;
}

Pane *hoard_pane(Hoard *hoard, Error *error) {
    Pane *pane = panes_at(&hoard->panes, 0);
    return pane != NULL ? pane : panes_find(&hoard->panes, PERIOD_NEVER, &hoard->model, error);
}

bool hoard_span(Hoard *hoard, PaneSpan *span, Error *error) {
    if (hoard_pane(hoard, error) == NULL) return false;
    *span = span_at(&hoard->archive, &hoard->panes, 0);
    span->is_stored = hoard->archive.stack.count > 0;
    return true;
}

bool hoard_is_empty(const Hoard *hoard) {
    const Pane *pane = panes_at(&hoard->panes, 0);
    return hoard->archive.stack.count == 0 && (pane == NULL || pane->table.entries.count == 0);
}

bool hoard_spill(Hoard *hoard, Error *error) {
    bool written = archive_write(&hoard->archive, &hoard->panes, error);
    allowance_charge(&hoard->allowance, 0);
    hoard->charged_held = 0;
    return written;
}

bool hoard_settle(Hoard *hoard, Error *error) {
    const Pane *pane = panes_at(&hoard->panes, 0);
    // An arena's first block is too little to be worth a run.
    if (pane == NULL || pane->table.entries.arena.held <= MAX(hoard->charged_held, KIB)) {
        return true;
    }
    hoard->charged_held = pane->table.entries.arena.held;
    return !allowance_charge(&hoard->allowance, pane_bytes(pane)) || hoard_spill(hoard, error);
}

bool hoard_merge(Hoard *hoard, Bytes key, const uint8_t *states, Error *error) {
    Pane *pane = hoard_pane(hoard, error);
    uint8_t *group = pane == NULL ? NULL : table_insert(&pane->table, key, error);
    if (group == NULL) return false;
    Arena *arena = &pane->table.entries.arena;
    return group_merge(hoard->archive.shape, group, states, arena, error) &&
           (LIKELY(arena->held == hoard->charged_held) || hoard_settle(hoard, error));
}
