// Computes a tally's keys and arguments, and finds the windows that still take each row.
#include "engine/change/tally.h"

uint32_t tally_argument_count(const PlanTally *plan) {
    uint32_t count = 0;
    for (uint32_t at = 0; at < plan->groups.call_count; at++) {
        count += plan->groups.calls[at].arguments.count;
    }
    return count;
}

bool tally_update(const Tally *tally, const Vector *arguments, bool retracts, Selection selection,
                  uint8_t *const *groups, Arena *arena, Arena *scratch, Error *error) {
    const GroupShape *shape = &tally->ledger.shape;
    for (uint32_t at = 0; selection.count > 0 && at < shape->call_count; at++) {
        const Aggregate *aggregate = shape->calls[at].aggregate;
        const AggregateMethods *methods = aggregate->methods;
        AggregateUpdate update = {arguments, selection, groups, shape->calls[at].offset,
                                  arena,     scratch};
        if (!(retracts ? methods->retract : methods->update)(aggregate, &update, error)) {
            return false;
        }
        arguments += tally->plan->groups.calls[at].arguments.count;
    }
    return true;
}

bool tally_drop_null_keys(Batch *batch, const Vector *key, Work *work, Error *error) {
    if (!vector_has_nulls(key)) return true;
    uint32_t *rows = arena_reserve_array(work->arena, batch->selection.count, sizeof *rows, error);
    if (rows == NULL) return false;
    uint32_t kept = 0;
    for (uint32_t at = 0; at < batch->selection.count; at++) {
        uint32_t row = rows[kept] = batch->selection.rows[at];
        kept += !key->nulls[row];
        work->counters.of[COUNTER_NULL_KEYS] +=
            key->nulls[row] && !change_is_old(change_of(batch, row));
    }
    batch->selection = (Selection){rows, kept};
    return true;
}

// Makes the batch's columns the keys, an unused place for the window, and the arguments.
static bool tally_evaluate(const PlanTally *plan, Batch *batch, Work *work, Error *error) {
    uint32_t key_count = plan->groups.keys.count;
    Expressions all = {.count = tally_key_count(plan)};
    all.items = arena_allocate_array(work->arena, all.count + tally_argument_count(plan),
                                     sizeof *all.items, error);
    if (all.items == NULL || !changes_leave_out(batch, CHANGE_BIT(CHANGE_TOMBSTONE),
                                                &batch->selection, work->arena, error)) {
        return false;
    }
    for (uint32_t at = 0; at < key_count; at++) {
        all.items[at] = plan->groups.keys.items[at];
    }
    for (uint32_t call = 0; call < plan->groups.call_count; call++) {
        Expressions arguments = plan->groups.calls[call].arguments;
        for (uint32_t at = 0; at < arguments.count; at++) {
            all.items[all.count++] = arguments.items[at];
        }
    }
    Failures failures;
    Evaluation evaluation = operator_evaluation(batch, work, &failures);
    Vector *columns = evaluate_all(&evaluation, all, batch->selection, error);
    if (columns == NULL || !work_drop_failed(work, batch, &failures, error)) return false;
    batch->columns = columns;
    batch->column_count = all.count;
    for (uint32_t at = 0; at < key_count; at++) {
        if (!tally_drop_null_keys(batch, &columns[at], work, error)) return false;
    }
    return true;
}

static int64_t *tally_keep_time(Tally *tally, const Batch *batch, int64_t *chunk_time, Arena *arena,
                                Error *error) {
    int64_t *times = arena_reserve_array(arena, batch->count, sizeof *times, error);
    const int64_t *stamps = batch->lanes[LANE_STAMP]->integers;
    const Vector *given = batch->lanes[LANE_WATERMARK];
    for (uint32_t at = 0; times != NULL && at < batch->selection.count; at++) {
        uint32_t row = batch->selection.rows[at];
        if (chunk_time != NULL) {
            times[row] = *chunk_time = MAX(*chunk_time, stamps[row]);
            continue;
        }
        if (given != NULL) {
            times[row] = ledger_stream_time(&tally->ledger, given->integers[row]);
            continue;
        }
        uint32_t partition = change_partition(batch, row);
        if (!stream_time_hear(&tally->time, partition, stamps[row], error)) return NULL;
        times[row] = ledger_stream_time(&tally->ledger, stream_time_of(&tally->time, partition));
    }
    return times;
}

static bool tally_hand_on(Tally *tally, const Batch *batch, TallyRows rows, TallyTaker taker,
                          Work *work, Error *error) {
    rows.batch = batch;
    rows.keys = batch->columns;
    rows.arguments = batch->columns + tally_key_count(tally->plan);
    return batch->selection.count == 0 || taker.take(tally, &rows, work, error);
}

static bool tally_tumble(Tally *tally, Batch *batch, TallyRows rows, TallyTaker taker, Work *work,
                         Error *error) {
    const LedgerRules *rules = &tally->ledger.rules;
    const int64_t *stamps = batch->lanes[LANE_STAMP]->integers;
    Vector *starts = &batch->columns[tally->plan->groups.keys.count];
    uint32_t *kept = arena_reserve_array(work->arena, batch->selection.count, sizeof *kept, error);
    if (kept == NULL ||
        !vector_create(starts, type_of(TYPE_BIGINT), batch->count, work->arena, error)) {
        return false;
    }
    uint32_t count = 0;
    int64_t start = INT64_MAX, closing = 0;
    for (uint32_t at = 0; at < batch->selection.count; at++) {
        uint32_t row = kept[count] = batch->selection.rows[at];
        if (UNLIKELY(stamps[row] < start || stamps[row] - start >= rules->size || at == 0)) {
            start = stamps[row] - stamps[row] % rules->size;
            closing = ledger_closing(rules, saturating_add(start, rules->size));
            if (closing > rows.times[row]) rows.least_start = MIN(rows.least_start, start);
        }
        starts->integers[row] = start;
        count += closing > rows.times[row];
    }
    work->counters.of[COUNTER_LATE_DROPPED] += batch->selection.count - count;
    work->counters.of[COUNTER_ROWS_FOLDED] += count;
    batch->selection = (Selection){kept, count};
    return tally_hand_on(tally, batch, rows, taker, work, error);
}

// The rows of the next batch of hops: which row each repeats, and in which window.
typedef struct {
    uint32_t count;
    uint32_t rows[BATCH_ROWS_MAX];
    int64_t starts[BATCH_ROWS_MAX];
    Arena arena;
} Hops;

static bool tally_flush_hops(Tally *tally, const Batch *batch, Hops *hops, TallyTaker taker,
                             Work *work, Error *error) {
    Arena *outer = work->arena;
    Batch repeated;
    TallyRows rows = {.least_start = INT64_MAX};
    arena_reset(&hops->arena);
    if (!batch_gather(&repeated, batch, hops->rows, hops->count, &hops->arena, error)) return false;
    Vector *starts = &repeated.columns[tally->plan->groups.keys.count];
    if (!vector_create(starts, type_of(TYPE_BIGINT), hops->count, &hops->arena, error)) {
        return false;
    }
    for (uint32_t at = 0; at < hops->count; at++) {
        starts->integers[at] = hops->starts[at];
        rows.least_start = MIN(rows.least_start, hops->starts[at]);
    }
    work->counters.of[COUNTER_ROWS_FOLDED] += hops->count;
    hops->count = 0;
    work->arena = &hops->arena;
    bool is_taken = tally_hand_on(tally, &repeated, rows, taker, work, error);
    work->arena = outer;
    return is_taken;
}

static bool tally_hop(Tally *tally, const Batch *batch, const int64_t *times, Hops *hops,
                      TallyTaker taker, Work *work, Error *error) {
    const LedgerRules *rules = &tally->ledger.rules;
    int64_t advance = tally->plan->window.advance_ms;
    for (uint32_t at = 0; at < batch->selection.count; at++) {
        uint32_t row = batch->selection.rows[at];
        int64_t stamp = batch->lanes[LANE_STAMP]->integers[row];
        int64_t first = stamp < rules->size ? 0 : (stamp - rules->size) / advance + 1;
        for (int64_t hop = first; hop <= stamp / advance && hop < INT64_MAX; hop++) {
            int64_t start = hop * advance;
            if (ledger_closing(rules, saturating_add(start, rules->size)) <= times[row]) {
                work->counters.of[COUNTER_LATE_DROPPED]++;
                continue;
            }
            hops->rows[hops->count] = row;
            hops->starts[hops->count++] = start;
            if (hops->count == BATCH_ROWS_MAX &&
                !tally_flush_hops(tally, batch, hops, taker, work, error)) {
                return false;
            }
        }
    }
    return hops->count == 0 || tally_flush_hops(tally, batch, hops, taker, work, error);
}

bool tally_prepare(Tally *tally, Batch *batch, TallyTaker taker, Work *work, Error *error) {
    WindowKind window = tally->plan->window.kind;
    TallyRows rows = {.least_start = INT64_MAX};
    if (!tally_evaluate(tally->plan, batch, work, error)) return false;
    if (window != WINDOW_NONE) {
        rows.times = tally_keep_time(tally, batch, taker.chunk_time, work->arena, error);
        if (rows.times == NULL) return false;
    }
    if (window == WINDOW_TUMBLE) return tally_tumble(tally, batch, rows, taker, work, error);
    if (window != WINDOW_HOP) return tally_hand_on(tally, batch, rows, taker, work, error);
    Hops *hops = arena_reserve(work->arena, sizeof *hops, error);
    if (hops == NULL) return false;
    hops->count = 0;
    hops->arena = (Arena){0};
    bool is_taken = tally_hop(tally, batch, rows.times, hops, taker, work, error);
    arena_release(&hops->arena);
    return is_taken;
}
