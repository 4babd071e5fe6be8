// DISTINCT: lets through the first row with each key, at once, and remembers the key.
#include "engine/operator/operator.h"
#include "window/key_set.h"

typedef struct {
    Operator base;
    KeySet seen;
} Distinct;

static bool distinct_push(Operator *self, Batch *batch, Work *work, Error *error) {
    Expressions expressions = self->node->distinct;
    Failures failures;
    Evaluation evaluation = operator_evaluation(batch, work, &failures);
    const Vector *values = evaluate_all(&evaluation, expressions, batch->selection, error);
    if (values == NULL || !work_drop_failed(work, batch, &failures, error)) return false;
    Selection selection = batch->selection;
    const Bytes *keys = keys_encode(values, NULL, expressions.count, selection, work->arena, error);
    bool *is_new = arena_reserve_array(work->arena, selection.count, sizeof *is_new, error);
    uint32_t *rows = arena_reserve_array(work->arena, selection.count, sizeof *rows, error);
    if (keys == NULL || is_new == NULL || rows == NULL ||
        !key_set_add_all(&((Distinct *)self)->seen, keys, selection.count, is_new, work->arena,
                         error)) {
        return false;
    }
    uint32_t kept = 0;
    for (uint32_t at = 0; at < selection.count; at++) {
        rows[kept] = selection.rows[at];
        kept += is_new[at];
    }
    batch->selection = (Selection){rows, kept};
    return operator_push(self->next, batch, work, error);
}

// Keys are widened and added a batch at a time.
typedef struct {
    Distinct *distinct;
    const PlanNode *narrower;
    Buffer key;
    Arena arena;
    uint32_t count;
    Bytes keys[BATCH_ROWS_MAX];
    bool is_new[BATCH_ROWS_MAX];
} Adoption;

static bool distinct_adopt_batch(Adoption *adoption, Error *error) {
    bool added = key_set_add_all(&adoption->distinct->seen, adoption->keys, adoption->count,
                                 adoption->is_new, &adoption->arena, error);
    adoption->count = 0;
    arena_reset(&adoption->arena);
    return added;
}

static bool distinct_adopt_key(void *context, Bytes key, Error *error) {
    Adoption *adoption = context;
    adoption->key.size = 0;
    if (!operator_widen_key(&(Reader){.input = key}, adoption->narrower->distinct,
                            adoption->distinct->base.node->distinct, NULL, &adoption->key, error)) {
        return false;
    }
    Bytes *wide = &adoption->keys[adoption->count++];
    *wide = buffer_bytes(&adoption->key);
    return arena_keep(&adoption->arena, wide, error) &&
           (adoption->count < BATCH_ROWS_MAX || distinct_adopt_batch(adoption, error));
}

static bool distinct_adopt(Operator *self, const Operator *narrower, Error *error) {
    Adoption adoption = {.distinct = (Distinct *)self, .narrower = narrower->node};
    bool adopted =
        key_set_visit(&((const Distinct *)narrower)->seen, distinct_adopt_key, &adoption, error) &&
        distinct_adopt_batch(&adoption, error);
    buffer_release(&adoption.key);
    arena_release(&adoption.arena);
    return adopted;
}

static bool distinct_save(Operator *self, Buffer *note, Error *error) {
    return store_save(((Distinct *)self)->seen.store, note, error);
}

static bool distinct_restore(Operator *self, Reader *note, Error *error) {
    return store_restore(((Distinct *)self)->seen.store, note, error);
}

static void distinct_destroy(Operator *self) {
    key_set_close(&((Distinct *)self)->seen);
}

Operator *distinct_create(const Workshop *workshop, const PlanNode *node, Error *error) {
    static const OperatorMethods methods = {.push = distinct_push,
                                            .adopt = distinct_adopt,
                                            .destroy = distinct_destroy,
                                            .save = distinct_save,
                                            .restore = distinct_restore};
    Distinct *distinct = operator_create(workshop, sizeof *distinct, &methods, node, error);
    if (distinct == NULL || !key_set_open(&distinct->seen, workshop->disk, error)) return NULL;
    return &distinct->base;
}
