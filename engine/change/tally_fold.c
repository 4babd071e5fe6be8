// Folds rows into the ledger in their order. A batch is cut into runs, within which the order makes
// no difference, and each run goes to the aggregates whole.
#include "engine/change/tally.h"
#include "window/change/session_book.h"

typedef struct {
    Tally *tally;
    const TallyRows *rows;
    Work *work;
    uint8_t **by_row;      // Each row's group.
    uint32_t *olds, *news; // The run's rows: those to take back, and those to add.
    LedgerGroup **changed; // The groups that it is to give.
    uint32_t *causes;      // And the first row of each.
    uint32_t old_count, new_count, changed_count;
} Folding;

static bool folding_end_run(Folding *folding, Error *error) {
    Tally *tally = folding->tally;
    const Vector *arguments = folding->rows->arguments;
    Arena *arena = &tally->ledger.open.entries.arena, *scratch = folding->work->arena;
    Selection olds = {folding->olds, folding->old_count},
              news = {folding->news, folding->new_count};
    TallyUpdates updates = {folding->changed, folding->changed_count, false, folding->rows->batch,
                            folding->causes};
    folding->old_count = folding->new_count = folding->changed_count = 0;
    tally->run_count++;
    return tally_update(tally, arguments, true, olds, folding->by_row, arena, scratch, error) &&
           tally_update(tally, arguments, false, news, folding->by_row, arena, scratch, error) &&
           (!tally->is_eager || tally_give(tally, updates, folding->work, error));
}

static void folding_add(Folding *folding, uint32_t row, LedgerGroup *group) {
    const Batch *batch = folding->rows->batch;
    group->stamp = MAX(group->stamp, batch->lanes[LANE_STAMP]->integers[row]);
    folding->by_row[row] = (uint8_t *)group;
    if (change_is_old(change_of(batch, row))) {
        folding->olds[folding->old_count++] = row;
    } else {
        folding->news[folding->new_count++] = row;
    }
    if (group->mark != folding->tally->run_count) {
        folding->causes[folding->changed_count] = row;
        folding->changed[folding->changed_count++] = group;
    }
    group->mark = folding->tally->run_count;
}

// An update that stays in its group changes it once.
static bool folding_completes_update(const Folding *folding, uint32_t row,
                                     const LedgerGroup *group) {
    return change_of(folding->rows->batch, row) == CHANGE_UPDATE_NEW && folding->old_count > 0 &&
           folding->olds[folding->old_count - 1] == row - 1 &&
           folding->by_row[row - 1] == (const uint8_t *)group;
}

static bool folding_take_groups(Folding *folding, const Bytes *keys, Error *error) {
    Tally *tally = folding->tally;
    const Batch *batch = folding->rows->batch;
    Arena *arena = folding->work->arena;
    uint32_t count = batch->selection.count;
    LedgerGroup **groups = arena_reserve_array(arena, count, sizeof *groups, error);
    if (groups == NULL || !ledger_open_all(&tally->ledger, keys, count, groups, arena, error)) {
        return false;
    }
    for (uint32_t at = 0; at < count; at++) {
        uint32_t row = batch->selection.rows[at];
        LedgerGroup *group = groups[at];
        bool ends_run = group->mark == tally->run_count &&
                        (tally->is_eager ? !folding_completes_update(folding, row, group)
                                         : change_is_old(change_of(batch, row)));
        if (ends_run && !folding_end_run(folding, error)) return false;
        folding_add(folding, row, group);
    }
    return true;
}

// Each session that is joined gets a tombstone, unless the result is still a single instant.
static bool folding_withdraw_sessions(Folding *folding, uint32_t row, const SessionPlace *place,
                                      Error *error) {
    for (uint32_t at = 0; place->start != place->end && at < place->count; at++) {
        TallyUpdates update = {&place->list->items[place->first + at], 1, true,
                               folding->rows->batch, &row};
        if (!tally_give(folding->tally, update, folding->work, error)) return false;
    }
    return true;
}

static bool folding_take_sessions(Folding *folding, const Bytes *keys, Error *error) {
    Tally *tally = folding->tally;
    const Batch *batch = folding->rows->batch;
    for (uint32_t at = 0; at < batch->selection.count; at++) {
        uint32_t row = batch->selection.rows[at];
        int64_t time = folding->rows->times[row];
        SessionPlace place;
        if (!session_find(&tally->ledger, keys[at], batch->lanes[LANE_STAMP]->integers[row], time,
                          &place, error)) {
            return false;
        }
        bool is_late = ledger_closing(&tally->ledger.rules, place.end) <= time;
        folding->work->counters.of[is_late ? COUNTER_LATE_DROPPED : COUNTER_ROWS_FOLDED]++;
        if (is_late) continue;
        bool ends_run = tally->is_eager ? place.count > 0 : !session_stays(&place);
        if ((ends_run && !folding_end_run(folding, error)) ||
            (tally->is_eager && !folding_withdraw_sessions(folding, row, &place, error))) {
            return false;
        }
        LedgerGroup *session = session_merge(&tally->ledger, &place, error);
        if (session == NULL) return false;
        folding_add(folding, row, session);
    }
    return true;
}

bool tally_fold(Tally *tally, const TallyRows *rows, Work *work, Error *error) {
    const Batch *batch = rows->batch;
    Arena *arena = work->arena;
    Folding folding = {
        .tally = tally,
        .rows = rows,
        .work = work,
        .by_row = arena_reserve_array(arena, batch->count, sizeof *folding.by_row, error),
        .olds = arena_reserve_array(arena, batch->count, sizeof *folding.olds, error),
        .news = arena_reserve_array(arena, batch->count, sizeof *folding.news, error),
        .causes = arena_reserve_array(arena, batch->count, sizeof *folding.causes, error),
        .changed = arena_reserve_array(arena, batch->count, sizeof *folding.changed, error)};
    const Bytes *keys =
        keys_encode(rows->keys, NULL, tally_key_count(tally->plan), batch->selection, arena, error);
    if (folding.by_row == NULL || folding.olds == NULL || folding.news == NULL ||
        folding.changed == NULL || folding.causes == NULL || keys == NULL) {
        return false;
    }
    bool is_taken = tally->plan->window.kind == WINDOW_SESSION
                        ? folding_take_sessions(&folding, keys, error)
                        : folding_take_groups(&folding, keys, error);
    return is_taken && folding_end_run(&folding, error) &&
           (!ledger_is_full(&tally->ledger) || tally_post(tally, work, error));
}
