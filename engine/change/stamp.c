// Gives each row the time of its change, and tells the pace how far each input has come.
#include "base/clock.h"
#include "engine/change/change.h"

typedef struct {
    Operator base;
    PaceInput *input;
} StampOperator;

// Finds stamps for the rows that have none, or fails them.
static bool stamp_repair(const Batch *batch, Vector *stamps, Failures *failures, Error *error) {
    const Vector given = *stamps, *earlier = batch->lanes[LANE_STAMP];
    if (!vector_create(stamps, lane_type(LANE_STAMP), batch->count, failures->arena, error)) {
        return false;
    }
    for (uint32_t at = 0; at < batch->selection.count; at++) {
        uint32_t row = batch->selection.rows[at];
        if (!given.nulls[row] && given.integers[row] >= 0) {
            stamps->integers[row] = given.integers[row];
        } else if (earlier != NULL && change_of(batch, row) == CHANGE_TOMBSTONE) {
            stamps->integers[row] = earlier->integers[row];
        } else if (change_of(batch, row) == CHANGE_SCHEMA) {
            const Vector *times = batch->lanes[LANE_CHANGED_AT];
            if (times != NULL && !times->nulls[row]) {
                stamps->integers[row] = MAX(times->integers[row], 0) / 1000;
            }
        } else if (given.nulls[row]) {
            failures_add(failures, row, ERROR_RANGE, "the row has no timestamp");
        } else {
            failures_add(failures, row, ERROR_RANGE,
                         "the row's timestamp, %" PRId64 ", is negative", given.integers[row]);
        }
    }
    return true;
}

static bool stamp_push(Operator *self, Batch *batch, Work *work, Error *error) {
    Failures failures;
    Evaluation evaluation = operator_evaluation(batch, work, &failures);
    Vector *stamps = arena_reserve(work->arena, sizeof *stamps, error);
    if (stamps == NULL ||
        !evaluate(&evaluation, self->node->stamp, batch->selection, stamps, error)) {
        return false;
    }
    int64_t greatest = 0;
    bool is_sound = true;
    for (uint32_t at = 0; at < batch->selection.count; at++) {
        uint32_t row = batch->selection.rows[at];
        int64_t stamp = stamps->nulls[row] ? -1 : stamps->integers[row];
        is_sound &= stamp >= 0;
        greatest = MAX(greatest, stamp);
    }
    if ((!is_sound && !stamp_repair(batch, stamps, &failures, error)) ||
        !work_drop_failed(work, batch, &failures, error)) {
        return false;
    }
    work->latest_time_ms = MAX(work->latest_time_ms, greatest);
    if (((StampOperator *)self)->input != NULL) {
        work->greatest_stamp = MAX(work->greatest_stamp, greatest);
        work->has_stamps = true;
    }
    batch->lanes[LANE_STAMP] = stamps;
    return operator_push(self->next, batch, work, error);
}

static bool stamp_advance(Operator *self, int64_t watermark, Work *work, Error *error) {
    PaceInput *input = ((StampOperator *)self)->input;
    if (input != NULL && work->has_ended) pace_end(input);
    return (input == NULL || pace_note(input, work, clock_steady_ms(), error)) &&
           operator_advance(self->next, watermark, work, error);
}

static bool stamp_finish(Operator *self, Work *work, Error *error) {
    PaceInput *input = ((StampOperator *)self)->input;
    if (input != NULL) pace_end(input);
    return operator_finish(self->next, work, error);
}

Operator *stamp_create(const Workshop *workshop, const PlanNode *node, PaceInput *input,
                       Error *error) {
    static const OperatorMethods methods = {
        .push = stamp_push, .advance = stamp_advance, .finish = stamp_finish};
    StampOperator *stamp = operator_create(workshop, sizeof *stamp, &methods, node, error);
    if (stamp == NULL) return NULL;
    stamp->input = input;
    return &stamp->base;
}
