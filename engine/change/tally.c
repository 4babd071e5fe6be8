// The operator for PLAN_TALLY: when its updates come out, and when its windows close.
#include "engine/change/tally.h"

#include "base/clock.h"

enum {
    GIVEN_AT_ONCE = 1024,
    SHARED_HOPS_MAX = 64, // A worker holds a whole chunk's rows, once for each of their windows.
};

bool tally_needs_order(const PlanNode *node, const QuerySettings *settings) {
    const PlanTally *plan = &node->tally;
    for (uint32_t at = 0; at < plan->groups.call_count; at++) {
        if (plan->groups.calls[at].aggregate.methods->needs_order) return true;
    }
    if (plan->window.kind == WINDOW_HOP &&
        plan->window.size_ms / plan->window.advance_ms > SHARED_HOPS_MAX) {
        return true;
    }
    return !(settings->coalesces || plan->is_final) || plan->window.kind == WINDOW_SESSION ||
           node->input->gives_old;
}

static bool tally_push(Operator *self, Batch *batch, Work *work, Error *error) {
    Tally *tally = (Tally *)self;
    return work->in_turn
               ? tally_prepare(tally, batch, (TallyTaker){.take = tally_fold}, work, error)
               : tally_shares_push(tally, batch, work, error);
}

static bool tally_give_changed(Tally *tally, Work *work, Error *error) {
    LedgerGroup *groups[GIVEN_AT_ONCE];
    uint32_t count = 0;
    EntryWalk walk = {.entries = &tally->ledger.open.entries};
    for (LedgerGroup *group; (group = (LedgerGroup *)entries_next(&walk)) != NULL;) {
        if (group->is_gone ? !group->is_shown : !group->is_changed) continue;
        groups[count++] = group;
        if (count < GIVEN_AT_ONCE) continue;
        if (!tally_give(tally, (TallyUpdates){groups, .count = count}, work, error)) return false;
        count = 0;
    }
    return tally_give(tally, (TallyUpdates){groups, .count = count}, work, error);
}

StreamTime *tally_stream_time(Operator *self) {
    return &((Tally *)self)->time;
}

bool tally_post(Tally *tally, Work *work, Error *error) {
    if (tally->part_taker.take != NULL) {
        return tally_shares_gather(tally, error) && tally_give_parts(tally, error);
    }
    return tally_shares_gather(tally, error) &&
           (tally->is_eager || tally->plan->is_final || tally_give_changed(tally, work, error)) &&
           ledger_post(&tally->ledger, error);
}

static bool tally_close(Tally *tally, int64_t horizon, Work *work, Error *error) {
    Ledger *ledger = &tally->ledger;
    if (!tally_post(tally, work, error)) return false;
    uint32_t count = GIVEN_AT_ONCE;
    while (tally->plan->is_final && count == GIVEN_AT_ONCE && ledger->next_closing <= horizon) {
        LedgerGroup *groups[GIVEN_AT_ONCE];
        if (!ledger_open_closed(ledger, horizon, groups, &count, error) ||
            !tally_give(tally, (TallyUpdates){groups, .count = count}, work, error) ||
            !ledger_post(ledger, error)) {
            return false;
        }
        work->counters.of[COUNTER_WINDOWS_CLOSED] += count;
    }
    arena_release(&tally->results);
    return true;
}

static bool tally_advance(Operator *self, int64_t watermark, Work *work, Error *error) {
    Tally *tally = (Tally *)self;
    if (!tally_shares_take_turn(tally, work, error)) return false;
    bool is_due = work->committing || work->stopping || tally_shares_are_full(tally);
    // With no chunks there are no commits, yet a partition that falls quiet lets windows close.
    bool is_prompt = tally->plan->is_final && (!tally->coalesces || work->partition_count == 0);
    if (tally->part_taker.take != NULL) {
        if (is_due && !tally_post(tally, work, error)) return false;
    } else if (!work->faulted && (is_due || is_prompt)) {
        int64_t horizon = stream_time_horizon(&tally->time, clock_wall_us() / 1000);
        horizon = MIN(horizon, tally->pace->floor);
        if (is_due || tally->ledger.next_closing <= horizon) {
            if (!tally_close(tally, horizon, work, error)) return false;
            if (tally->plan->window.kind != WINDOW_NONE) ledger_expire(&tally->ledger, horizon);
        }
    }
    return operator_advance(self->next, watermark, work, error);
}

static bool tally_finish(Operator *self, Work *work, Error *error) {
    return tally_close((Tally *)self, INT64_MAX, work, error) &&
           operator_finish(self->next, work, error);
}

static void tally_destroy(Operator *self) {
    Tally *tally = (Tally *)self;
    tally_shares_close(tally);
    ledger_release(&tally->ledger);
    stream_time_release(&tally->time);
    arena_release(&tally->results);
}

// The turn before a commit has posted all that was due.
static bool tally_save(Operator *self, Buffer *note, Error *error) {
    Tally *tally = (Tally *)self;
    if (!tally_shares_gather(tally, error)) return false;
    CHECK(tally->is_eager || tally->plan->is_final || tally->ledger.open.entries.count == 0 ||
          !operator_is_wanted(self));
    stream_time_save(&tally->time, note);
    return ledger_save(&tally->ledger, note, error);
}

static bool tally_restore(Operator *self, Reader *note, Error *error) {
    Tally *tally = (Tally *)self;
    return stream_time_restore(&tally->time, note, error) &&
           ledger_restore(&tally->ledger, note, error);
}

Operator *tally_create(const Workshop *workshop, const PlanNode *node, Error *error) {
    static const OperatorMethods methods = {.push = tally_push,
                                            .advance = tally_advance,
                                            .finish = tally_finish,
                                            .adopt = change_refuse_widening,
                                            .destroy = tally_destroy,
                                            .save = tally_save,
                                            .restore = tally_restore};
    const QuerySettings *settings = workshop->settings;
    const PlanTally *plan = &node->tally;
    uint32_t call_count = plan->groups.call_count;
    Tally *tally = operator_create(workshop, sizeof *tally, &methods, node, error);
    GroupCall *calls = arena_allocate_array(workshop->arena, call_count, sizeof *calls, error);
    if (tally == NULL || calls == NULL) return NULL;
    for (uint32_t at = 0; at < call_count; at++) {
        calls[at].aggregate = &plan->groups.calls[at].aggregate;
    }
    tally->plan = plan;
    tally->pace = workshop->pace;
    tally->coalesces = settings->coalesces;
    tally->is_eager = !settings->coalesces && !plan->is_final;
    tally->run_count = 1;
    LedgerRules rules = {plan->window.kind, plan->window.size_ms, plan->window.grace_ms,
                         plan->window.retention_ms, .has_timers = plan->is_final};
    if (ledger_create(&tally->ledger, calls, call_count, rules, workshop->disk, workshop->arena,
                      error) &&
        (tally_needs_order(node, settings) ||
         tally_shares_open(tally, settings->worker_count, workshop->disk, error))) {
        return &tally->base;
    }
    tally_destroy(&tally->base);
    return NULL;
}
