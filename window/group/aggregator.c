#include "window/group/aggregator.h"

#include "base/key.h"
#include "window/group/aggregator_state.h"
#include "window/group/merging.h"

static bool aggregator_has_sessions(const Aggregator *aggregator) {
    return aggregator->shape->window.kind == WINDOW_SESSION;
}

Aggregator *aggregator_create(const GroupShape *shape, bool timed, uint32_t worker_count,
                              ResultSink sink, Disk *disk, Arena *arena, Error *error) {
    Aggregator *aggregator = arena_allocate(arena, sizeof *aggregator, error);
    if (aggregator == NULL) return NULL;
    aggregator->shape = aggregator->results.shape = shape;
    aggregator->results.sink = sink;
    aggregator->closed_until = INT64_MIN;
    aggregator->allowance.disk = disk;
    if (aggregator_has_sessions(aggregator)) {
        aggregator->shape = &aggregator->sessions.shape;
        if (!sessions_open(&aggregator->sessions, &aggregator->results, &aggregator->archive,
                           &aggregator->windows_closed, arena, error)) {
            return NULL;
        }
    }
    bool is_probed = timed && aggregator_has_sessions(aggregator);
    aggregator->archive = archive_empty(aggregator->shape, timed, is_probed, disk);
    if (!partials_open(&aggregator->partials, &aggregator->archive, worker_count, error)) {
        return NULL;
    }
    aggregator->totals = totals_empty(&aggregator->partials.model, aggregator->shape, disk);
    return aggregator;
}

void aggregator_expect_changes(Aggregator *aggregator) {
    aggregator->archive.stack.policy.is_probed = true;
}

void aggregator_release(Aggregator *aggregator) {
    partials_close(&aggregator->partials);
    panes_release(&aggregator->taken);
    allowance_charge(&aggregator->allowance, 0);
    archive_clear(&aggregator->archive);
    totals_release(&aggregator->totals);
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

bool aggregator_take_panes(Aggregator *aggregator, int64_t until, Error *error) {
    if (!partials_give(&aggregator->partials, until, &aggregator->taken, error)) return false;
    allowance_charge(&aggregator->allowance, panes_bytes(&aggregator->taken, INT64_MAX));
    return true;
}

bool aggregator_spill(Aggregator *aggregator, Error *error) {
    sessions_leave_memory(&aggregator->sessions);
    bool written = archive_write(&aggregator->archive, &aggregator->taken, error);
    allowance_charge(&aggregator->allowance, 0);
    return written;
}

bool aggregator_settle(Aggregator *aggregator, Error *error) {
    return !allowance_charge(&aggregator->allowance, panes_bytes(&aggregator->taken, INT64_MAX)) ||
           aggregator_spill(aggregator, error);
}

static bool aggregator_give(Aggregator *aggregator, PaneSpan span, Error *error) {
    Merging merging = {.span = span, .thread_count = aggregator->partials.count};
    return merging_give(&merging, &aggregator->results, &aggregator->windows_closed, error);
}

// Gives a span of the first panes, and drops those.
static bool aggregator_give_first(Aggregator *aggregator, PaneSpan span, Error *error) {
    bool given = aggregator_give(aggregator, span, error);
    for (size_t count = span.count; count > 0; count--) {
        panes_drop_first(&aggregator->taken);
    }
    return given;
}

typedef struct {
    Aggregator *aggregator;
    int64_t last_start;
    Hoard windows;
} Spreading;

// Merges a pane's group into its open windows that start at or before the last start.
static bool aggregator_spread(void *context, Group group, Error *error) {
    Spreading *spreading = context;
    Aggregator *aggregator = spreading->aggregator;
    const GroupShape *shape = aggregator->shape;
    Bytes start = group_key_window(shape, group.key);
    if (start.size != KEY_INTEGER_SIZE) { // A NULL time has one window of its own.
        return hoard_merge(&spreading->windows, group.key, group.states, error);
    }
    int64_t pane = key_load_integer(start.data);
    for (Period window = windowing_first(&shape->window, MAX(pane, aggregator->closed_until));
         window.start <= MIN(pane, spreading->last_start);
         window = windowing_next(&shape->window, window)) {
        if (!group_key_move(shape, group.key, window.start, &aggregator->key, error) ||
            !hoard_merge(&spreading->windows, buffer_bytes(&aggregator->key), group.states,
                         error)) {
            return false;
        }
    }
    return true;
}

// Builds the open windows that start at or before `last.start` from their panes, and gives them.
// The panes stay.
static bool aggregator_give_built(Aggregator *aggregator, Period last, Error *error) {
    Spreading spreading = {aggregator, last.start,
                           hoard_empty(&aggregator->partials.model, aggregator->shape, false,
                                       aggregator->allowance.disk)};
    bool given = true;
    const Pane *pane;
    PaneSpan span;
    for (size_t at = 0;
         given && (pane = panes_at(&aggregator->taken, at)) != NULL && pane->period.end <= last.end;
         at += span.count) {
        span = span_at(&aggregator->archive, &aggregator->taken, at);
        given = span_visit(span, aggregator_spread, &spreading, error);
    }
    given = given && hoard_span(&spreading.windows, &span, error) &&
            aggregator_give(aggregator, span, error);
    hoard_clear(&spreading.windows);
    return given;
}

static bool aggregator_give_window(Aggregator *aggregator, Period window, Error *error) {
    if (aggregator->shape->window.kind == WINDOW_HOP) {
        return aggregator_give_built(aggregator, window, error);
    }
    return aggregator_give_first(aggregator, span_at(&aggregator->archive, &aggregator->taken, 0),
                                 error);
}

// A session can end in a pane that is not yet whole, so those that have begun are taken too.
static bool aggregator_close_sessions(Aggregator *aggregator, int64_t watermark, Error *error) {
    if (watermark <= aggregator->closed_until) return true;
    aggregator->sessions.settled_until = aggregator->closed_until;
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

static bool aggregator_close_windows(Aggregator *aggregator, int64_t watermark, Error *error) {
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

bool aggregator_close(Aggregator *aggregator, int64_t watermark, Error *error) {
    watermark = MIN(watermark, PERIOD_NEVER.end - 1);
    bool closed = aggregator_has_sessions(aggregator)
                      ? aggregator_close_sessions(aggregator, watermark, error)
                      : aggregator_close_windows(aggregator, watermark, error);
    if (!closed) return false;
    const Pane *first = panes_at(&aggregator->taken, 0);
    int64_t needed_end = first == NULL ? watermark + 1 : MIN(first->period.end, watermark + 1);
    return archive_expire(&aggregator->archive, needed_end, error) &&
           aggregator_settle(aggregator, error);
}

bool aggregator_give_changes(Aggregator *aggregator, Error *error) {
    return aggregator_take_panes(aggregator, PERIOD_NEVER.end, error) &&
           totals_give(&aggregator->totals, &aggregator->archive, &aggregator->taken,
                       &aggregator->results, aggregator->partials.count, error) &&
           aggregator_settle(aggregator, error);
}

// Tables in memory can be sorted together whatever their periods. Runs are in the order of panes.
static bool aggregator_give_rest(Aggregator *aggregator, Error *error) {
    Panes *taken = &aggregator->taken;
    if (panes_count(taken) == 0) return true;
    PaneSpan span = span_at(&aggregator->archive, taken, 0);
    if (aggregator->shape->window.kind == WINDOW_HOP ||
        (span.count < panes_count(taken) && panes_are_stored(taken))) {
        // The windows need the memory more than the panes do.
        return (!panes_are_stored(taken) || aggregator_spill(aggregator, error)) &&
               aggregator_give_built(aggregator, PERIOD_NEVER, error);
    }
    span.count = panes_count(taken);
    return aggregator_give(aggregator, span, error);
}

bool aggregator_finish(Aggregator *aggregator, Error *error) {
    Panes *taken = &aggregator->taken;
    if (!aggregator_take_panes(aggregator, PERIOD_NEVER.end, error)) return false;
    if (aggregator->shape->key_count == 0 && hoard_is_empty(&aggregator->totals.given)) {
        // There is a row even for no input.
        Pane *pane = panes_find(taken, PERIOD_NEVER, &aggregator->partials.model, error);
        if (pane == NULL || table_insert(&pane->table, BYTES(""), error) == NULL) return false;
    }
    if (!hoard_is_empty(&aggregator->totals.given)) {
        return aggregator_give_changes(aggregator, error);
    }
    aggregator->sessions.settled_until = aggregator->closed_until;
    bool given = aggregator_has_sessions(aggregator)
                     ? (!panes_are_stored(taken) || aggregator_spill(aggregator, error)) &&
                           sessions_give_all(&aggregator->sessions, taken, error)
                     : aggregator_give_rest(aggregator, error);
    panes_release(taken);
    archive_clear(&aggregator->archive);
    allowance_charge(&aggregator->allowance, 0);
    return given;
}
