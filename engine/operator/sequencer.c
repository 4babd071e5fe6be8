// Holds a chunk's rows until its turn, so that what follows sees them in order, on one thread.
#include "engine/operator/operator.h"

typedef struct {
    Operator base;
    const bool *is_needed;
} Sequencer;

static bool sequencer_holds(const Operator *self) {
    const bool *is_needed = ((const Sequencer *)self)->is_needed;
    return is_needed == NULL || *is_needed;
}

static bool sequencer_push(Operator *self, Batch *batch, Work *work, Error *error) {
    if (work->in_turn || !sequencer_holds(self)) {
        return operator_push(self->next, batch, work, error);
    }
    Batch *held =
        arena_grow_array(work->chunk_arena, work->held, work->held_count, sizeof *held, error);
    if (held == NULL) return false;
    work->held = held;
    held[work->held_count++] = *batch;
    return true;
}

static bool sequencer_advance(Operator *self, int64_t watermark, Work *work, Error *error) {
    uint32_t count = sequencer_holds(self) ? work->held_count : 0;
    work->held_count -= count;
    for (uint32_t at = 0; at < count; at++) {
        if (!operator_push(self->next, &work->held[at], work, error)) return false;
    }
    return operator_advance(self->next, watermark, work, error);
}

Operator *sequencer_create(const Workshop *workshop, const bool *is_needed, Error *error) {
    static const OperatorMethods methods = {.push = sequencer_push, .advance = sequencer_advance};
    Sequencer *sequencer = operator_create(workshop, sizeof *sequencer, &methods, NULL, error);
    if (sequencer == NULL) return NULL;
    sequencer->is_needed = is_needed;
    return &sequencer->base;
}
