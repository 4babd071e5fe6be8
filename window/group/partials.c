#include "window/group/partials.h"

#include <stdlib.h>

#include "base/hash.h"
#include "base/key.h"
#include "base/memory.h"
#include "base/threads.h"

enum { SHARED_GROUPS_MIN = 1 << 16 }; // A smaller table is better off in one core's cache.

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

// Some of a batch's rows, with their keys in the same order.
typedef struct {
    Selection selection;
    const Bytes *keys;
    bool share_key; // They are of one group, and only the first has its key there.
} KeyedRows;

// For rows that go to one table.
static bool partial_encode_keys(const Archive *archive, const GroupRows *rows, Selection selection,
                                KeyedRows *keyed, Arena *scratch, Error *error) {
    uint32_t key_count = archive->shape->key_count;
    *keyed = (KeyedRows){selection, .share_key = key_count == (archive->by_pane ? 1 : 0)};
    if (keyed->share_key) selection.count = 1;
    keyed->keys = keys_encode(rows->keys, NULL, key_count, selection, scratch, error);
    return keyed->keys != NULL;
}

// `groups` has room for a pointer for each row of the batch.
static bool partial_fold_pane(const GroupShape *shape, Table *table, const GroupRows *rows,
                              KeyedRows part, uint8_t **groups, Arena *scratch, Error *error) {
    Selection selection = part.selection;
    uint8_t **found = groups;
    if (selection.count < rows->count) {
        found = arena_reserve_array(scratch, selection.count, sizeof *found, error);
        if (found == NULL) return false;
    }
    uint32_t key_count = part.share_key ? 1 : selection.count;
    if (!table_insert_all(table, part.keys, key_count, found, error)) return false;
    for (uint32_t at = key_count; at < selection.count; at++) {
        found[at] = found[0];
    }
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
static bool partial_fold_by_pane(const Partials *partials, Panes *panes, const GroupRows *rows,
                                 uint8_t **groups, size_t *bytes, Arena *scratch, Error *error) {
    const GroupShape *shape = partials->archive->shape;
    uint32_t count = rows->selection.count;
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
        KeyedRows part;
        size_t before = pane_bytes(pane);
        if (!partial_encode_keys(partials->archive, rows, (Selection){ordered + first, end - first},
                                 &part, scratch, error) ||
            !partial_fold_pane(shape, &pane->table, rows, part, groups, scratch, error)) {
            return false;
        }
        *bytes += pane_bytes(pane) - before;
    }
    return true;
}

// Ends a fold: spills if the budget is spent, and unlocks.
static bool partial_leave(Partials *partials, Partial *partial, bool folded, size_t bytes,
                          Error *error) {
    if (folded && allowance_charge(&partial->allowance, bytes)) {
        partials->have_spilled = true;
        folded = archive_write(partials->archive, &partial->panes, error);
        allowance_charge(&partial->allowance, 0);
    }
    pthread_mutex_unlock(&partial->lock);
    return folded;
}

// Folds into the one table of a partial that the caller has locked, and unlocks it.
static bool partial_fold_whole(Partials *partials, Partial *partial, const GroupRows *rows,
                               KeyedRows part, uint8_t **groups, Arena *scratch, Error *error) {
    if (part.selection.count == 0) {
        return partial_leave(partials, partial, true, partial->allowance.bytes, error);
    }
    Pane *pane = panes_find(&partial->panes, PERIOD_NEVER, &partials->model, error);
    bool folded = pane != NULL && partial_fold_pane(partials->archive->shape, &pane->table, rows,
                                                    part, groups, scratch, error);
    if (folded && !partials->are_large && pane->table.entries.count > SHARED_GROUPS_MIN) {
        partials->are_large = true;
    }
    return partial_leave(partials, partial, folded, folded ? pane_bytes(pane) : 0, error);
}

// By the hash's lowest bit, which no table uses. Both halves stay in order.
static bool keyed_rows_halve(KeyedRows all, uint64_t seed, KeyedRows halves[2], Arena *scratch,
                             Error *error) {
    size_t count = all.selection.count, even = 0, odd = count;
    uint32_t *rows = arena_reserve_array(scratch, 2 * count, sizeof *rows, error);
    Bytes *keys = arena_reserve_array(scratch, 2 * count, sizeof *keys, error);
    if (rows == NULL || keys == NULL) return false;
    for (size_t at = 0; at < count; at++) {
        size_t is_odd = hash_bytes(all.keys[at], seed) & 1;
        rows[even] = rows[odd] = all.selection.rows[at];
        keys[even] = keys[odd] = all.keys[at];
        even += is_odd ^ 1;
        odd += is_odd;
    }
    halves[0] = (KeyedRows){{rows, (uint32_t)even}, .keys = keys};
    halves[1] = (KeyedRows){{rows + count, (uint32_t)(odd - count)}, .keys = keys + count};
    return true;
}

// Begins with whichever of the pair's tables is free.
static bool partials_fold_shared(Partials *partials, uint32_t worker, const GroupRows *rows,
                                 KeyedRows all, uint8_t **groups, Arena *scratch, Error *error) {
    KeyedRows halves[2];
    if (!keyed_rows_halve(all, partials->model.seed, halves, scratch, error)) return false;
    bool has_own = pthread_mutex_trylock(&partials->items[worker].lock) == 0;
    for (uint32_t step = 0; step < COUNT_OF(halves); step++) {
        uint32_t owner = worker ^ step ^ !has_own;
        if (step > 0 || !has_own) mutex_lock_eagerly(&partials->items[owner].lock);
        if (!partial_fold_whole(partials, &partials->items[owner], rows, halves[owner & 1], groups,
                                scratch, error)) {
            return false;
        }
    }
    return true;
}

bool partials_fold(Partials *partials, uint32_t worker, const GroupRows *rows, Arena *scratch,
                   Error *error) {
    if (rows->selection.count == 0) return true;
    Partial *partial = &partials->items[worker];
    uint8_t **groups = arena_reserve_array(scratch, rows->count, sizeof *groups, error);
    if (groups == NULL) return false;
    if (partials->archive->by_pane) {
        pthread_mutex_lock(&partial->lock);
        size_t bytes = partial->allowance.bytes;
        bool folded =
            partial_fold_by_pane(partials, &partial->panes, rows, groups, &bytes, scratch, error);
        return partial_leave(partials, partial, folded, bytes, error);
    }
    KeyedRows all;
    if (!partial_encode_keys(partials->archive, rows, rows->selection, &all, scratch, error)) {
        return false;
    }
    if (rows->is_unordered && partials->are_large && !partials->have_spilled &&
        (worker ^ 1) < partials->count) {
        return partials_fold_shared(partials, worker, rows, all, groups, scratch, error);
    }
    pthread_mutex_lock(&partial->lock);
    return partial_fold_whole(partials, partial, rows, all, groups, scratch, error);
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
