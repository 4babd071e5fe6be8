#include "engine/operator/work.h"

#include "base/windowing.h"

static bool work_reject(Work *work, uint32_t record, const Failure *failure, Error *error) {
    Arena *arena = work->chunk_arena;
    Reject *rejects =
        arena_grow_array(arena, work->rejects, work->reject_count, sizeof *rejects, error);
    if (rejects == NULL) return false;
    work->rejects = rejects;
    rejects[work->reject_count] = (Reject){record, failure};
    if (failure != NULL && work->arena != arena) {
        Failure *copy = arena_reserve(arena, sizeof *copy, error);
        if (copy == NULL) return false;
        *copy = (Failure){failure->code, arena_printf(arena, error, "%s", failure->reason),
                          arena_printf(arena, error, "%s", failure->hint)};
        if (copy->reason == NULL || copy->hint == NULL) return false;
        rejects[work->reject_count].failure = copy;
    }
    work->reject_count++;
    return true;
}

// Rows that no one record made exist only in a chunk's turn, so they are settled at once.
static bool work_drop_unplaced(Work *work, Batch *batch, const Failures *failures, Error *error) {
    CHECK(work->in_turn);
    for (uint32_t at = 0; at < batch->selection.count; at++) {
        const Failure *failure = failures_find(failures, batch->selection.rows[at]);
        if (failure == NULL) continue;
        work->counters.of[COUNTER_BAD_RECORDS]++;
        if (!rejects_take_bad(work->policy, NULL, BYTES(""), false, failure, error)) return false;
    }
    return failures_remove(failures, &batch->selection, error);
}

bool work_drop_failed(Work *work, Batch *batch, const Failures *failures, Error *error) {
    if (!failures_check(failures, error)) return false;
    work->counters.of[COUNTER_FAILED_EXPRESSIONS] += failures->excused_count;
    if (failures->excused != NULL && work->excuse == NULL) {
        work->excuse = arena_printf(work->chunk_arena, error, "%s", failures->excused->reason);
        if (work->excuse == NULL) return false;
    }
    if (failures->count == 0) return true;
    if (batch->lanes[LANE_RECORD] == NULL) return work_drop_unplaced(work, batch, failures, error);
    const int64_t *records = batch->lanes[LANE_RECORD]->integers;
    Selection selection = batch->selection;
    uint32_t *rows = arena_reserve_array(work->arena, selection.count, sizeof *rows, error);
    if (rows == NULL) return false;
    uint32_t kept = 0;
    int64_t bad_record = -1;
    bool skips = work->policy->settings->skip_bad_records, spares = skips && work->has_pairs;
    for (uint32_t at = 0; at < selection.count; at++) {
        uint32_t row = selection.rows[at];
        const Failure *failure = failures_find(failures, row);
        if (failure == NULL && (spares || records[row] != bad_record)) rows[kept++] = row;
        if (failure == NULL || records[row] == bad_record) continue;
        bad_record = records[row];
        while (!spares && kept > 0 && records[rows[kept - 1]] == bad_record) {
            kept--;
        }
        if (!work_reject(work, (uint32_t)bad_record, failure, error)) return false;
        if (!skips) {
            work->record_limit = MIN(work->record_limit, (uint32_t)bad_record);
            work->faulted = true;
            break;
        }
    }
    batch->selection = (Selection){rows, kept};
    return true;
}

bool work_drop_late(Work *work, Batch *batch, const int64_t *deadlines, Error *error) {
    if (batch->lanes[LANE_WATERMARK] == NULL) return true;
    const int64_t *watermarks = batch->lanes[LANE_WATERMARK]->integers;
    const Vector *records = work->policy->sinks->late == NULL ? NULL : batch->lanes[LANE_RECORD];
    Selection selection = batch->selection;
    uint32_t *rows = arena_reserve_array(work->arena, selection.count, sizeof *rows, error);
    if (rows == NULL) return false;
    uint32_t kept = 0;
    for (uint32_t at = 0; at < selection.count; at++) {
        uint32_t row = selection.rows[at];
        if (LIKELY(deadlines[row] > watermarks[row])) {
            rows[kept++] = row;
        } else if (records != NULL &&
                   !work_reject(work, (uint32_t)records->integers[row], NULL, error)) {
            return false;
        }
    }
    work->counters.of[COUNTER_LATE_DROPPED] += selection.count - kept;
    batch->selection = (Selection){rows, kept};
    return true;
}

bool work_drop_late_times(Work *work, Batch *batch, const Vector *times, Error *error) {
    int64_t *deadlines = arena_reserve_array(work->arena, batch->count, sizeof *deadlines, error);
    if (deadlines == NULL) return false;
    for (uint32_t at = 0; at < batch->selection.count; at++) {
        uint32_t row = batch->selection.rows[at];
        deadlines[row] = times->nulls[row] ? INT64_MAX : saturating_add(times->integers[row], 1);
    }
    return work_drop_late(work, batch, deadlines, error);
}

void work_trim(const Work *work, Batch *batch) {
    const Vector *records = batch->lanes[LANE_RECORD];
    Selection *selection = &batch->selection;
    while (records != NULL && selection->count > 0 &&
           records->integers[selection->rows[selection->count - 1]] >= work->record_limit) {
        selection->count--;
    }
}
