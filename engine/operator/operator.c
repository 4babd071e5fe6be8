#include "engine/operator/operator.h"

#include "base/widen.h"

void *operator_create(const Workshop *workshop, size_t size, const OperatorMethods *methods,
                      const PlanNode *node, Error *error) {
    Operator *created = arena_allocate(workshop->arena, size, error);
    if (created != NULL) *created = (Operator){.methods = methods, .node = node};
    return created;
}

bool operator_push(Operator *self, Batch *batch, Work *work, Error *error) {
    work_trim(work, batch);
    return batch->selection.count == 0 || self->methods->push(self, batch, work, error);
}

bool operator_advance(Operator *self, int64_t watermark, Work *work, Error *error) {
    while (self != NULL && self->methods->advance == NULL) {
        self = self->next;
    }
    // A window that a failed record was to join must not come out without it.
    if (work->faulted) watermark = WATERMARK_NONE;
    return self == NULL || self->methods->advance(self, watermark, work, error);
}

bool operator_finish(Operator *self, Work *work, Error *error) {
    while (self != NULL && self->methods->finish == NULL) {
        self = self->next;
    }
    return self == NULL || self->methods->finish(self, work, error);
}

bool operator_is_wanted(const Operator *self) {
    while (self != NULL && !self->is_spent) {
        self = self->next != NULL ? self->next : self->joins;
    }
    return self == NULL;
}

bool operator_emit(Operator *next, Batch *batch, Failures *failures, Work *work, Error *error) {
    Arena *outer = work->arena;
    work->arena = failures->arena;
    bool pushed =
        work_drop_failed(work, batch, failures, error) && operator_push(next, batch, work, error);
    work->arena = outer;
    return pushed;
}

LaneSet operator_lanes(const PlanNode *node) {
    for (; node->kind != PLAN_SCAN; node = node->input) {
        if (node->kind == PLAN_AGGREGATE) return 0;
    }
    return node->scan.lanes;
}

bool operator_widen_key(Reader *reader, Expressions narrow, Expressions wide,
                        const KeyOrder *orders, Buffer *buffer, Error *error) {
    if (narrow.count != wide.count) {
        return error_set(error, ERROR_MISFIT, "the keys that the query holds cannot gain a column");
    }
    for (uint32_t at = 0; at < wide.count; at++) {
        const Type *from = expression_type(narrow.items[at]), *to = expression_type(wide.items[at]);
        bool descending = orders != NULL && orders[at].descending;
        if (!(descending ? key_widen_descending : key_widen)(reader, from, to, buffer, error)) {
            return false;
        }
    }
    return buffer_check(buffer, error);
}
