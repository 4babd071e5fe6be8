// Holds a chunk's rows until its turn, so that what follows sees them in order, on one thread.
#include "engine/operator/operator.h"

static bool sequencer_push(Operator *self, Batch *batch, Work *work, Error *error) {
    if (work->in_turn) return operator_push(self->next, batch, work, error);
    Batch *held =
        arena_grow_array(work->chunk_arena, work->held, work->held_count, sizeof *held, error);
    if (held == NULL) return false;
    work->held = held;
    held[work->held_count++] = *batch;
    return true;
}

static bool sequencer_advance(Operator *self, int64_t watermark, Work *work, Error *error) {
    uint32_t count = work->held_count;
    work->held_count = 0;
    for (uint32_t at = 0; at < count; at++) {
        if (!operator_push(self->next, &work->held[at], work, error)) return false;
    }
    return operator_advance(self->next, watermark, work, error);
}

Operator *sequencer_create(const Workshop *workshop, const PlanNode *node, Error *error) {
    static const OperatorMethods methods = {.push = sequencer_push, .advance = sequencer_advance};
    return operator_create(workshop, sizeof(Operator), &methods, node, error);
}
