#include "window/aggregator.h"

#include "base/key.h"
#include "base/memory.h"
#include "window/merging.h"
#include "window/partials.h"
#include "window/sessions.h"

struct Aggregator {
    const GroupShape *shape; // Of the groups that it holds.
    Partials partials;
    Panes taken;          // From the workers, and still needed by some window.
    int64_t closed_until; // Every window that ends at or before this has been given.
    uint64_t windows_closed;
    bool gives_changes;
    Table totals; // Every group, if it gives changes.
    Sessions sessions;
    Buffer key; // Scratch.
    Results results;
};

static bool aggregator_has_sessions(const Aggregator *aggregator) {
    return aggregator->shape->window.kind == WINDOW_SESSION;
}

Aggregator *aggregator_create(const GroupShape *shape, bool timed, uint32_t worker_count,
                              ResultSink sink, Arena *arena, Error *error) {
    Aggregator *aggregator = arena_allocate(arena, sizeof *aggregator, error);
    if (aggregator == NULL) return NULL;
    aggregator->shape = aggregator->results.shape = shape;
    aggregator->results.sink = sink;
    aggregator->closed_until = INT64_MIN;
    if (aggregator_has_sessions(aggregator)) {
        aggregator->shape = &aggregator->sessions.shape;
        if (!sessions_open(&aggregator->sessions, &aggregator->results, &aggregator->windows_closed,
                           arena, error)) {
            return NULL;
        }
    }
    if (!partials_open(&aggregator->partials, aggregator->shape, timed, worker_count, error)) {
        return NULL;
    }
    aggregator->totals = table_like(&aggregator->partials.model);
    return aggregator;
}

void aggregator_release(Aggregator *aggregator) {
    partials_close(&aggregator->partials);
    panes_release(&aggregator->taken);
    table_release(&aggregator->totals);
    sessions_close(&aggregator->sessions);
    buffer_release(&aggregator->key);
    arena_release(&aggregator->results.arena);
}

const Windowing *aggregator_panes(const Aggregator *aggregator) {
    return &aggregator->shape->window;
}

uint64_t aggregator_count_closed(Aggregator *aggregator) {
    uint64_t count = aggregator->windows_closed;
    aggregator->windows_closed = 0;
    return count;
}

bool aggregator_fold(Aggregator *aggregator, uint32_t worker, const GroupRows *rows, Arena *scratch,
                     Error *error) {
    return partials_fold(&aggregator->partials, worker, rows, scratch, error);
}

static bool aggregator_take_panes(Aggregator *aggregator, int64_t until, Error *error) {
    return partials_give(&aggregator->partials, until, &aggregator->taken, error);
}

// Gives the groups of the first `count` panes, and drops those.
static bool aggregator_give(Aggregator *aggregator, Panes *panes, size_t count, Error *error) {
    const Entries **stores = memory_allocate(count, sizeof *stores, error);
    if (stores == NULL) return false;
    for (size_t at = 0; at < count; at++) {
        table_drop_slots(&panes_at(panes, at)->table);
        stores[at] = &panes_at(panes, at)->table.entries;
    }
    Merging merging = {.stores = stores,
                       .store_count = count,
                       .totals = aggregator->gives_changes ? &aggregator->totals : NULL,
                       .seed = aggregator->totals.seed,
                       .thread_count = aggregator->partials.count};
    bool given = merging_give(&merging, &aggregator->results, &aggregator->windows_closed, error);
    memory_free(stores);
    for (; count > 0; count--) {
        panes_drop_first(panes);
    }
    return given;
}

// Merges each group of a pane's table into its open windows that start at or before `last_start`.
static bool aggregator_spread(Aggregator *aggregator, const Table *from, int64_t last_start,
                              Table *to, Error *error) {
    const GroupShape *shape = aggregator->shape;
    EntryWalk walk = {.entries = &from->entries};
    for (const uint8_t *entry; (entry = entries_next(&walk)) != NULL;) {
        Bytes key = entry_key(entry, shape->states_size), start = group_key_window(shape, key);
        if (start.size != KEY_INTEGER_SIZE) { // A NULL time has one window of its own.
            if (!group_merge_at(shape, to, key, entry, error)) return false;
            continue;
        }
        int64_t pane = key_load_integer(start.data);
        for (Period window = windowing_first(&shape->window, MAX(pane, aggregator->closed_until));
             window.start <= MIN(pane, last_start);
             window = windowing_next(&shape->window, window)) {
            if (!group_key_move(shape, key, window.start, &aggregator->key, error) ||
                !group_merge_at(shape, to, buffer_bytes(&aggregator->key), entry, error)) {
                return false;
            }
        }
    }
    return true;
}

// Builds the open hopping windows that start at or before `last.start` from their panes, and gives
// them. The panes stay.
static bool aggregator_give_hops(Aggregator *aggregator, Period last, Error *error) {
    Panes built = {0};
    Pane *windows = panes_find(&built, last, &aggregator->totals, error);
    bool given = windows != NULL;
    const Pane *pane;
    for (size_t at = 0;
         given && (pane = panes_at(&aggregator->taken, at)) != NULL && pane->period.end <= last.end;
         at++) {
        given = aggregator_spread(aggregator, &pane->table, last.start, &windows->table, error);
    }
    given = given && aggregator_give(aggregator, &built, 1, error);
    panes_release(&built);
    return given;
}

static bool aggregator_give_window(Aggregator *aggregator, Period window, Error *error) {
    if (aggregator->shape->window.kind == WINDOW_HOP) {
        return aggregator_give_hops(aggregator, window, error);
    }
    size_t count = 1;
    while (count < panes_count(&aggregator->taken) &&
           panes_at(&aggregator->taken, count)->period.start == window.start) {
        count++;
    }
    return aggregator_give(aggregator, &aggregator->taken, count, error);
}

// A session can end in a pane that is not yet whole, so those that have begun are taken too.
static bool aggregator_close_sessions(Aggregator *aggregator, int64_t watermark, Error *error) {
    if (watermark <= aggregator->closed_until) return true;
    aggregator->closed_until = watermark;
    int64_t until = MIN(saturating_add(watermark, aggregator->sessions.gap), PERIOD_NEVER.end - 1);
    Panes fresh = {0};
    bool closed =
        partials_give(&aggregator->partials, until, &fresh, error) &&
        sessions_give_closed(&aggregator->sessions, &fresh, &aggregator->taken, watermark, error);
    panes_release(&fresh);
    return closed;
}

int64_t aggregator_earliest(const Aggregator *aggregator, int64_t watermark) {
    if (aggregator_has_sessions(aggregator)) {
        return sessions_earliest(&aggregator->taken, watermark);
    }
    return windowing_first(&aggregator->shape->window, watermark).start;
}

bool aggregator_close(Aggregator *aggregator, int64_t watermark, Error *error) {
    watermark = MIN(watermark, PERIOD_NEVER.end - 1);
    if (aggregator_has_sessions(aggregator)) {
        return aggregator_close_sessions(aggregator, watermark, error);
    }
    if (!aggregator_take_panes(aggregator, watermark, error)) return false;
    for (const Pane *pane; (pane = panes_at(&aggregator->taken, 0)) != NULL;) {
        int64_t start = pane->period.start;
        Period window =
            windowing_first(&aggregator->shape->window, MAX(start, aggregator->closed_until));
        if (window.start > start) { // No open window holds it.
            panes_drop_first(&aggregator->taken);
            continue;
        }
        if (window.end > watermark) break;
        if (!aggregator_give_window(aggregator, window, error)) return false;
        aggregator->closed_until = window.end;
    }
    return true;
}

bool aggregator_give_changes(Aggregator *aggregator, Error *error) {
    aggregator->gives_changes = true;
    return aggregator_take_panes(aggregator, PERIOD_NEVER.end, error) &&
           aggregator_give(aggregator, &aggregator->taken, panes_count(&aggregator->taken), error);
}

bool aggregator_finish(Aggregator *aggregator, Error *error) {
    const GroupShape *shape = aggregator->shape;
    if (!aggregator_take_panes(aggregator, PERIOD_NEVER.end, error)) return false;
    if (aggregator_has_sessions(aggregator)) {
        return sessions_give_all(&aggregator->sessions, &aggregator->taken, error);
    }
    if (shape->key_count == 0 &&
        aggregator->totals.entries.count == 0) { // A row even for no input.
        Pane *pane = panes_find(&aggregator->taken, PERIOD_NEVER, &aggregator->totals, error);
        if (pane == NULL || table_insert(&pane->table, BYTES(""), error) == NULL) return false;
    }
    if (shape->window.kind == WINDOW_HOP) {
        return aggregator_give_hops(aggregator, PERIOD_NEVER, error);
    }
    return aggregator_give(aggregator, &aggregator->taken, panes_count(&aggregator->taken), error);
}

static bool aggregator_adopt_table(Aggregator *aggregator, Table *to, const GroupShape *narrower,
                                   const Table *from, Error *error) {
    const GroupShape *shape = aggregator->shape;
    EntryWalk walk = {.entries = &from->entries};
    for (const uint8_t *entry; (entry = entries_next(&walk)) != NULL;) {
        Bytes key = entry_key(entry, narrower->states_size);
        if (!group_key_widen(shape, narrower, key, &aggregator->key, error)) return false;
        uint8_t *group = table_insert(to, buffer_bytes(&aggregator->key), error);
        if (group == NULL ||
            !group_merge_narrower(shape, group, narrower, entry, &to->entries.arena, error)) {
            return false;
        }
    }
    return true;
}

static bool aggregator_adopt_panes(Aggregator *aggregator, Panes *to, const GroupShape *narrower,
                                   const Panes *from, Error *error) {
    for (size_t at = 0; at < panes_count(from); at++) {
        const Pane *old = panes_at(from, at);
        Pane *pane = panes_find(to, old->period, &aggregator->totals, error);
        if (pane == NULL ||
            !aggregator_adopt_table(aggregator, &pane->table, narrower, &old->table, error)) {
            return false;
        }
        pane->earliest = MIN(pane->earliest, old->earliest);
    }
    return true;
}

bool aggregator_adopt(Aggregator *aggregator, const Aggregator *narrower, Error *error) {
    const GroupShape *old = narrower->shape;
    aggregator->closed_until = narrower->closed_until;
    aggregator->gives_changes = narrower->gives_changes;
    for (uint32_t worker = 0; worker < narrower->partials.count; worker++) {
        if (!aggregator_adopt_panes(aggregator, &aggregator->partials.items[0].panes, old,
                                    &narrower->partials.items[worker].panes, error)) {
            return false;
        }
    }
    return aggregator_adopt_panes(aggregator, &aggregator->taken, old, &narrower->taken, error) &&
           aggregator_adopt_table(aggregator, &aggregator->totals, old, &narrower->totals, error);
}
