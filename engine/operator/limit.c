// LIMIT and OFFSET. The last row that it lets through ends the flows that lead to it.
#include "engine/operator/operator.h"
#include "window/disk/disk.h"

typedef struct {
    Operator base;
    PlanLimit left;
} Limit;

// Unwinds the operators before this one, which have nothing more to do.
static bool limit_reach(Operator *self, Work *work, Error *error) {
    if (!operator_finish(self->next, work, error)) return false;
    self->is_spent = work->satisfied = true;
    return error_set(error, ERROR_STOPPED, "the limit has been reached");
}

static bool limit_push(Operator *self, Batch *batch, Work *work, Error *error) {
    PlanLimit *left = &((Limit *)self)->left;
    Selection *selection = &batch->selection;
    uint32_t skipped = (uint32_t)MIN(left->skip, selection->count);
    uint32_t taken = (uint32_t)MIN(left->take, selection->count - skipped);
    *selection = (Selection){selection->rows + skipped, taken};
    left->skip -= skipped;
    left->take -= taken;
    uint32_t record_limit = work->record_limit;
    if (!operator_push(self->next, batch, work, error)) return false;
    bool one_of_ours_failed = work->record_limit < record_limit;
    return left->take > 0 || one_of_ours_failed || limit_reach(self, work, error);
}

static bool limit_advance(Operator *self, int64_t watermark, Work *work, Error *error) {
    if (self->node->limit.take == 0) return limit_reach(self, work, error);
    return operator_advance(self->next, watermark, work, error);
}

static bool limit_adopt(Operator *self, const Operator *narrower, Error *error) {
    (void)error;
    ((Limit *)self)->left = ((const Limit *)narrower)->left;
    self->is_spent = narrower->is_spent;
    return true;
}

// What has gone by is saved, and not what is left, so a checkpoint fits the plan that reads it.
static bool limit_save(Operator *self, Buffer *note, Error *error) {
    PlanLimit whole = self->node->limit, left = ((Limit *)self)->left;
    buffer_append_varint(note, whole.skip - left.skip);
    buffer_append_varint(note, whole.take - left.take);
    buffer_append_byte(note, self->is_spent);
    return buffer_check(note, error);
}

static bool limit_restore(Operator *self, Reader *note, Error *error) {
    PlanLimit *left = &((Limit *)self)->left;
    uint64_t skipped = reader_varint(note), taken = reader_varint(note);
    left->skip -= MIN(skipped, left->skip);
    left->take -= MIN(taken, left->take);
    self->is_spent = reader_uint8(note) != 0;
    return note_check(note, error);
}

Operator *limit_create(const Workshop *workshop, const PlanNode *node, Error *error) {
    static const OperatorMethods methods = {.push = limit_push,
                                            .advance = limit_advance,
                                            .adopt = limit_adopt,
                                            .save = limit_save,
                                            .restore = limit_restore};
    Limit *limit = operator_create(workshop, sizeof *limit, &methods, node, error);
    if (limit == NULL) return NULL;
    limit->left = node->limit;
    return &limit->base;
}
