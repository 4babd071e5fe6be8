// Interval joins of two streams. A row is paired with what the other side holds, and is then held
// itself until the other side's watermark shows that no match can still come.
#include "engine/operator/join.h"
#include "engine/operator/pairing.h"
#include "window/join/timeline.h"

// A side may get ahead of the other until it holds so much.
#define INTERVAL_LEAD_BYTES_MAX (8 * MIB)

typedef struct IntervalSide IntervalSide;

struct IntervalSide {
    Operator base;
    Side side;
    IntervalSide *other;
    int64_t least, most; // A match's time, less this side's.
    Timeline held;
    int64_t watermark; // INT64_MAX once it has finished.
    bool caught_up;
    bool has_finished_next; // The left side's alone.
    atomic_bool is_ahead;
};

static const Operator *interval_left(const IntervalSide *side) {
    return side->side == SIDE_LEFT ? &side->base : &side->other->base;
}

static bool interval_has_finished(const IntervalSide *side) {
    return side->watermark == INT64_MAX;
}

// This side's rows at or before this time can have no further match.
static int64_t interval_settled_until(const IntervalSide *side) {
    int64_t theirs = side->other->watermark;
    if (theirs == INT64_MAX || theirs == WATERMARK_NONE) return theirs;
    return saturating_add(saturating_add(theirs, -side->most), -1);
}

typedef struct {
    Pairing *pairing;
    uint32_t row;
} Asker;

static bool interval_take_candidate(void *context, JoinRow *candidate, Error *error) {
    const Asker *asker = context;
    return pairing_offer(asker->pairing, asker->row, candidate, error);
}

static bool interval_flush(IntervalSide *side, Pairing *pairing, Error *error) {
    return pairing_flush(pairing, error) && timeline_settle(&side->other->held, error);
}

static bool interval_offer(IntervalSide *side, Pairing *pairing, uint32_t row, Bytes key,
                           int64_t time, Error *error) {
    Timeline *held = &side->other->held;
    bool settles = timeline_is_crowded(held) && !pairing_is_inside_record(pairing, row);
    return (!settles || interval_flush(side, pairing, error)) &&
           timeline_offer(held, key, saturating_add(time, side->least),
                          saturating_add(time, side->most), interval_take_candidate,
                          &(Asker){pairing, row}, error);
}

static bool interval_push(Operator *self, Batch *batch, Work *work, Error *error) {
    IntervalSide *side = (IntervalSide *)self;
    JoinTerms terms;
    if (!join_evaluate(self->node, side->side, batch, &terms, work, error)) return false;
    Pairing *pairing = pairing_start(interval_left(side), side->side, batch, work, error);
    if (pairing == NULL) return false;
    int64_t settled_until = interval_settled_until(side);
    for (uint32_t at = 0; at < batch->selection.count; at++) {
        uint32_t row = batch->selection.rows[at];
        Bytes *key = &terms.keys[at];
        if (key->data != NULL &&
            !interval_offer(side, pairing, row, *key, terms.times[row], error)) {
            return false;
        }
        if (key->data != NULL && terms.times[row] > settled_until) continue;
        key->data = NULL; // It is not to be held.
        if (side->held.keeps_waiting && !pairing_offer(pairing, row, NULL, error)) return false;
    }
    if (!interval_flush(side, pairing, error)) return false;
    if (interval_has_finished(side->other)) return true;
    const Bytes *rows =
        rows_encode(join_side_shape(self->node, side->side), batch, work->arena, error);
    for (uint32_t at = 0; rows != NULL && at < batch->selection.count; at++) {
        uint32_t row = batch->selection.rows[at];
        if (terms.keys[at].data != NULL &&
            !timeline_add(&side->held, terms.keys[at], terms.times[row], pairing->matched[row],
                          rows[at], error)) {
            return false;
        }
    }
    return rows != NULL && timeline_settle(&side->held, error);
}

// Gives a batch of the settled rows that never had a match, if there are any.
static bool interval_give_unmatched(IntervalSide *side, bool *has_more, Work *work, Error *error) {
    Bytes *rows = arena_reserve_array(work->arena, BATCH_ROWS_MAX, sizeof *rows, error);
    uint32_t count = BATCH_ROWS_MAX;
    if (rows == NULL ||
        !timeline_take_unmatched(&side->held, interval_settled_until(side), rows, &count, error)) {
        return false;
    }
    *has_more = count == BATCH_ROWS_MAX;
    if (count == 0) return true;
    Batch batch;
    if (!rows_decode(join_side_shape(side->base.node, side->side), rows, count, &batch, work->arena,
                     error)) {
        return false;
    }
    Pairing *pairing = pairing_start(interval_left(side), side->side, &batch, work, error);
    for (uint32_t row = 0; pairing != NULL && row < count; row++) {
        if (!pairing_offer(pairing, row, NULL, error)) return false;
    }
    return pairing != NULL && pairing_flush(pairing, error);
}

static bool interval_settle(IntervalSide *side, Work *work, Error *error) {
    Arena brief = {0}, *outer = work->arena;
    work->arena = &brief;
    bool given = true;
    for (bool has_more = side->held.keeps_waiting; given && has_more; arena_reset(&brief)) {
        given = interval_give_unmatched(side, &has_more, work, error) &&
                (!has_more || timeline_settle(&side->held, error));
    }
    work->arena = outer;
    arena_release(&brief);
    if (given) timeline_expire(&side->held, interval_settled_until(side));
    return given && timeline_settle(&side->held, error);
}

static void interval_pace(IntervalSide *side) {
    const IntervalSide *other = side->other;
    side->is_ahead = side->base.node->timed && !other->caught_up &&
                     side->watermark > other->watermark &&
                     timeline_holds_more(&side->held, INTERVAL_LEAD_BYTES_MAX);
}

// No result that is still to come has this side's time before the result.
static int64_t interval_earliest(const IntervalSide *side) {
    return MIN(side->watermark,
               interval_settled_until(side) + (interval_settled_until(side) < INT64_MAX));
}

static bool interval_move(IntervalSide *side, int64_t watermark, Work *work, Error *error) {
    IntervalSide *other = side->other;
    bool has_moved = watermark > side->watermark;
    side->watermark = MAX(side->watermark, watermark);
    side->caught_up = work->caught_up || interval_has_finished(side);
    if (has_moved && !interval_settle(other, work, error)) return false;
    interval_pace(side);
    interval_pace(other);
    IntervalSide *left = side->side == SIDE_LEFT ? side : other;
    Operator *next = left->base.next;
    if (interval_has_finished(side) && interval_has_finished(other)) {
        // A side that had finished before a restart says so again.
        bool is_due = !left->has_finished_next;
        left->has_finished_next = true;
        return !is_due || operator_finish(next, work, error);
    }
    bool has_time = side->base.node->timed && side->watermark != WATERMARK_NONE &&
                    other->watermark != WATERMARK_NONE;
    return operator_advance(
        next, has_time ? MIN(interval_earliest(side), interval_earliest(other)) : WATERMARK_NONE,
        work, error);
}

static bool interval_advance(Operator *self, int64_t watermark, Work *work, Error *error) {
    watermark = self->node->timed ? MIN(watermark, INT64_MAX - 1) : WATERMARK_NONE;
    return interval_move((IntervalSide *)self, watermark, work, error);
}

static bool interval_finish(Operator *self, Work *work, Error *error) {
    IntervalSide *side = (IntervalSide *)self;
    return (interval_has_finished(side->other) || timeline_end(&side->held, error)) &&
           interval_move(side, INT64_MAX, work, error);
}

static bool interval_adopt(Operator *self, const Operator *narrower, Error *error) {
    IntervalSide *side = (IntervalSide *)self, *old = (IntervalSide *)narrower;
    side->watermark = old->watermark;
    side->caught_up = old->caught_up;
    JoinWidening widening = {self->node, narrower->node, side->side};
    return timeline_adopt(&side->held, &old->held, join_widener(&widening), error);
}

static bool interval_save(Operator *self, Buffer *note, Error *error) {
    IntervalSide *side = (IntervalSide *)self;
    buffer_append_uint64(note, (uint64_t)side->watermark);
    return timeline_save(&side->held, note, error);
}

static bool interval_restore(Operator *self, Reader *note, Error *error) {
    IntervalSide *side = (IntervalSide *)self;
    side->watermark = (int64_t)reader_uint64(note);
    return timeline_restore(&side->held, note, error);
}

static void interval_destroy(Operator *self) {
    timeline_close(&((IntervalSide *)self)->held);
}

static IntervalSide *interval_create_side(const Workshop *workshop, const PlanNode *node,
                                          Side which, Error *error) {
    static const OperatorMethods methods = {.push = interval_push,
                                            .advance = interval_advance,
                                            .finish = interval_finish,
                                            .adopt = interval_adopt,
                                            .destroy = interval_destroy,
                                            .save = interval_save,
                                            .restore = interval_restore};
    IntervalSide *side = operator_create(workshop, sizeof *side, &methods, node, error);
    if (side == NULL) return NULL;
    const PlanJoin *plan = &node->join;
    int64_t least = MAX(plan->least_difference, -INT64_MAX),
            most = MAX(plan->greatest_difference, -INT64_MAX);
    side->side = which;
    side->least = which == SIDE_LEFT ? least : -most;
    side->most = which == SIDE_LEFT ? most : -least;
    side->watermark = WATERMARK_NONE;
    int64_t width = saturating_add(saturating_add(most, -least), 1);
    bool keeps_waiting = which == SIDE_LEFT ? plan->keep_left : plan->keep_right;
    if (timeline_open(&side->held, MAX(width, 1), node->timed, keeps_waiting, workshop->disk,
                      error)) {
        return side;
    }
    timeline_close(&side->held);
    return NULL;
}

Operator *interval_create(const Workshop *workshop, const PlanNode *node, Error *error) {
    IntervalSide *left = interval_create_side(workshop, node, SIDE_LEFT, error);
    return left == NULL ? NULL : &left->base;
}

Operator *interval_create_right(const Workshop *workshop, Operator *left, Error *error) {
    IntervalSide *right = interval_create_side(workshop, left->node, SIDE_RIGHT, error);
    if (right == NULL) return NULL;
    right->base.joins = left;
    right->other = (IntervalSide *)left;
    right->other->other = right;
    return &right->base;
}

const atomic_bool *interval_is_ahead(const Operator *side) {
    return &((const IntervalSide *)side)->is_ahead;
}
