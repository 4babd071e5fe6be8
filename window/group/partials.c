#include "window/group/partials.h"

#include <stdlib.h>

#include "base/key.h"
#include "base/memory.h"

bool partials_open(Partials *partials, Archive *archive, uint32_t worker_count, Error *error) {
    *partials = (Partials){.archive = archive,
                           .model = table_empty(archive->shape->states_size, archive->shape->blank),
                           .items = memory_allocate(worker_count, sizeof(Partial), error)};
    for (; partials->items != NULL && partials->count < worker_count; partials->count++) {
        pthread_mutex_init(&partials->items[partials->count].lock, NULL);
        partials->items[partials->count].allowance.disk = archive->stack.disk;
    }
    return partials->items != NULL;
}

void partials_close(Partials *partials) {
    for (uint32_t worker = 0; worker < partials->count; worker++) {
        pthread_mutex_destroy(&partials->items[worker].lock);
        panes_release(&partials->items[worker].panes);
        allowance_charge(&partials->items[worker].allowance, 0);
    }
    memory_free(partials->items);
}

// `groups` has room for a pointer for each row of the batch.
static bool partial_fold_pane(const GroupShape *shape, Table *table, const GroupRows *rows,
                              Selection selection, uint8_t **groups, Arena *scratch, Error *error) {
    const Bytes *keys = keys_encode(rows->keys, NULL, shape->key_count, selection, scratch, error);
    if (keys == NULL) return false;
    uint8_t **found = groups;
    if (selection.count < rows->count) {
        found = arena_reserve_array(scratch, selection.count, sizeof *found, error);
        if (found == NULL) return false;
    }
    if (!table_insert_all(table, keys, selection.count, found, error)) return false;
    for (uint32_t at = 0; found != groups && at < selection.count; at++) {
        groups[selection.rows[at]] = found[at];
    }
    return groups_update(shape, rows->calls, selection, groups, &table->entries.arena, scratch,
                         error);
}

typedef struct {
    int64_t pane;
    uint32_t row;
} PaneRow;

static int pane_row_compare(const void *left, const void *right) {
    const PaneRow *ours = left, *theirs = right;
    if (ours->pane != theirs->pane) return ours->pane < theirs->pane ? -1 : 1;
    return ours->row < theirs->row ? -1 : 1;
}

static inline int64_t partial_row_pane(const Vector *starts, uint32_t row) {
    return starts->nulls[row] ? PERIOD_NEVER.start : starts->integers[row];
}

// Reorders rows so that each pane's are together, still ascending. Most batches touch a pane or
// two, which are picked out directly; what remains after a few is sorted.
static bool partial_order_by_pane(const Vector *starts, Selection selection, uint32_t *ordered,
                                  Arena *scratch, Error *error) {
    enum { PANES_PICKED_MAX = 4 };
    PaneRow *rest = arena_reserve_array(scratch, selection.count, sizeof *rest, error);
    if (rest == NULL) return false;
    uint32_t rest_count = selection.count;
    for (uint32_t at = 0; at < rest_count; at++) {
        rest[at] = (PaneRow){partial_row_pane(starts, selection.rows[at]), selection.rows[at]};
    }
    for (int picked = 0; picked < PANES_PICKED_MAX && rest_count > 0; picked++) {
        int64_t pane = rest[0].pane;
        uint32_t kept = 0;
        for (uint32_t at = 0; at < rest_count; at++) {
            PaneRow item = rest[at];
            *ordered = item.row;
            rest[kept] = item;
            ordered += item.pane == pane;
            kept += item.pane != pane;
        }
        rest_count = kept;
    }
    qsort(rest, rest_count, sizeof *rest, pane_row_compare);
    for (uint32_t at = 0; at < rest_count; at++) {
        ordered[at] = rest[at].row;
    }
    return true;
}

// Adds what the panes grow by to `bytes`.
static bool partial_fold_locked(const Partials *partials, Panes *panes, const GroupRows *rows,
                                size_t *bytes, Arena *scratch, Error *error) {
    const GroupShape *shape = partials->archive->shape;
    uint32_t count = rows->selection.count;
    uint8_t **groups = arena_reserve_array(scratch, rows->count, sizeof *groups, error);
    if (groups == NULL) return false;
    if (!partials->archive->by_pane) {
        Pane *pane = panes_find(panes, PERIOD_NEVER, &partials->model, error);
        if (pane == NULL || !partial_fold_pane(shape, &pane->table, rows, rows->selection, groups,
                                               scratch, error)) {
            return false;
        }
        *bytes = pane_bytes(pane);
        return true;
    }
    const Vector *starts = &rows->keys[shape->window.key];
    uint32_t *ordered = arena_reserve_array(scratch, count, sizeof *ordered, error);
    if (ordered == NULL) return false;
    if (!partial_order_by_pane(starts, rows->selection, ordered, scratch, error)) return false;
    for (uint32_t first = 0, end = 0; first < count; first = end) {
        int64_t start = partial_row_pane(starts, ordered[first]);
        while (end < count && partial_row_pane(starts, ordered[end]) == start) {
            end++;
        }
        Period period =
            start == PERIOD_NEVER.start ? PERIOD_NEVER : windowing_pane(&shape->window, start);
        Pane *pane = panes_find(panes, period, &partials->model, error);
        if (pane == NULL) return false;
        Selection part = {ordered + first, end - first};
        size_t before = pane_bytes(pane);
        if (!partial_fold_pane(shape, &pane->table, rows, part, groups, scratch, error)) {
            return false;
        }
        *bytes += pane_bytes(pane) - before;
    }
    return true;
}

bool partials_fold(Partials *partials, uint32_t worker, const GroupRows *rows, Arena *scratch,
                   Error *error) {
    if (rows->selection.count == 0) return true;
    Partial *partial = &partials->items[worker];
    pthread_mutex_lock(&partial->lock);
    size_t bytes = partial->allowance.bytes;
    bool folded = partial_fold_locked(partials, &partial->panes, rows, &bytes, scratch, error);
    if (folded && allowance_charge(&partial->allowance, bytes)) {
        folded = archive_write(partials->archive, &partial->panes, error);
        allowance_charge(&partial->allowance, 0);
    }
    pthread_mutex_unlock(&partial->lock);
    return folded;
}

bool partials_give(Partials *partials, int64_t until, Panes *to, Error *error) {
    bool moved = true;
    for (uint32_t worker = 0; moved && worker < partials->count; worker++) {
        Partial *partial = &partials->items[worker];
        pthread_mutex_lock(&partial->lock);
        size_t bytes = partial->allowance.bytes;
        allowance_charge(&partial->allowance,
                         bytes - MIN(panes_bytes(&partial->panes, until), bytes));
        moved = panes_move_ended(&partial->panes, to, until, error);
        pthread_mutex_unlock(&partial->lock);
    }
    return moved;
}
