// Turns a tally's groups into the changes of its table.
#include "engine/change/tally.h"

static bool tally_fill_columns(const Tally *tally, LedgerGroup *const *groups, Batch *batch,
                               Failures *failures, Error *error) {
    Arena *arena = failures->arena;
    const GroupShape *shape = &tally->ledger.shape;
    Bytes *keys = arena_reserve_array(arena, batch->count, sizeof *keys, error);
    const uint8_t **states = arena_reserve_array(arena, batch->count, sizeof *states, error);
    if (keys == NULL || states == NULL) return false;
    for (uint32_t at = 0; at < batch->count; at++) {
        keys[at] = ledger_key(&tally->ledger, groups[at]);
        states[at] = (const uint8_t *)groups[at];
    }
    Vector *column = batch->columns;
    for (uint32_t at = 0; at < tally->plan->groups.keys.count; at++) {
        if (!keys_decode_column(keys, column++, arena, error)) return false;
    }
    for (uint32_t at = 0; at < shape->call_count; at++) {
        const Aggregate *aggregate = shape->calls[at].aggregate;
        AggregateFinish finish = {states, shape->calls[at].offset, column++, arena, failures};
        if (!aggregate->methods->finish(aggregate, &finish, error)) return false;
    }
    for (uint32_t at = 0; tally->plan->window.kind != WINDOW_NONE && at < batch->count; at++) {
        column[0].integers[at] = groups[at]->start;
        column[1].integers[at] = groups[at]->end;
    }
    return true;
}

// Narrows `shown` to the groups that have a row.
static bool tally_find_shown(const Tally *tally, LedgerGroup *const *groups, const Batch *batch,
                             Selection *shown, Failures *failures, Error *error) {
    uint32_t *rows = arena_reserve_array(failures->arena, batch->count, sizeof *rows, error);
    if (rows == NULL) return false;
    *shown = (Selection){rows, 0};
    for (uint32_t at = 0; at < batch->count; at++) {
        if (!groups[at]->is_gone) rows[shown->count++] = at;
    }
    return tally->plan->having == NULL ||
           evaluate_filter(&(Evaluation){batch, failures->arena, failures}, tally->plan->having,
                           shown, error);
}

static bool tally_add_headers(TallyUpdates updates, Batch *batch, Arena *arena, Error *error) {
    if (updates.driver == NULL || updates.driver->lanes[LANE_HEADERS] == NULL) return true;
    Vector *headers = batch->lanes[LANE_HEADERS] = arena_reserve(arena, sizeof *headers, error);
    return headers != NULL && vector_gather(headers, updates.driver->lanes[LANE_HEADERS],
                                            updates.causes, updates.count, arena, error);
}

bool tally_give(Tally *tally, TallyUpdates updates, Work *work, Error *error) {
    LedgerGroup *const *groups = updates.groups;
    uint32_t count = updates.count;
    if (count == 0) return true;
    Arena *arena = &tally->results;
    arena_reset(arena);
    Batch batch;
    Selection shown = {0};
    Failures failures = {.arena = arena, .row_count = count};
    if (!batch_create(&batch, tally->base.node->row, count, arena, error) ||
        !tally_fill_columns(tally, groups, &batch, &failures, error) ||
        !tally_add_headers(updates, &batch, arena, error) ||
        (!updates.is_withdrawn &&
         !tally_find_shown(tally, groups, &batch, &shown, &failures, error))) {
        return false;
    }
    Vector *changes = batch_add_lane(&batch, LANE_CHANGE, arena, error);
    Vector *stamps = batch_add_lane(&batch, LANE_STAMP, arena, error);
    uint32_t *rows = arena_reserve_array(arena, count, sizeof *rows, error);
    if (changes == NULL || stamps == NULL || rows == NULL) return false;
    batch.selection = (Selection){rows, 0};
    for (uint32_t at = 0, next = 0; at < count; at++) {
        bool is_shown = next < shown.count && shown.rows[next] == at;
        next += is_shown;
        if (is_shown || groups[at]->is_shown) rows[batch.selection.count++] = at;
        groups[at]->is_shown = is_shown;
        changes->integers[at] = is_shown ? CHANGE_INSERT : CHANGE_TOMBSTONE;
        stamps->integers[at] = groups[at]->stamp;
    }
    return operator_emit(tally->base.next, &batch, &failures, work, error);
}
