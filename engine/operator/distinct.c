// DISTINCT: lets through the first row with each key, at once, and remembers the key.
#include "engine/operator/operator.h"
#include "window/table.h"

typedef struct {
    Operator base;
    Table seen; // An entry's first byte is set once its row has gone through.
} Distinct;

static bool distinct_push(Operator *self, Batch *batch, Work *work, Error *error) {
    Expressions expressions = self->node->distinct;
    Failures failures;
    Evaluation evaluation = operator_evaluation(batch, work, &failures);
    const Vector *values = evaluate_all(&evaluation, expressions, batch->selection, error);
    if (values == NULL || !work_drop_failed(work, batch, &failures, error)) return false;
    Selection selection = batch->selection;
    const Bytes *keys = keys_encode(values, NULL, expressions.count, selection, work->arena, error);
    uint8_t **entries = arena_reserve_array(work->arena, selection.count, sizeof *entries, error);
    uint32_t *rows = arena_reserve_array(work->arena, selection.count, sizeof *rows, error);
    if (keys == NULL || entries == NULL || rows == NULL ||
        !table_insert_all(&((Distinct *)self)->seen, keys, selection.count, entries, error)) {
        return false;
    }
    uint32_t kept = 0;
    for (uint32_t at = 0; at < selection.count; at++) {
        rows[kept] = selection.rows[at];
        kept += !*entries[at];
        *entries[at] = true;
    }
    batch->selection = (Selection){rows, kept};
    return operator_push(self->next, batch, work, error);
}

static bool distinct_adopt(Operator *self, const Operator *narrower, Error *error) {
    const Entries *old = &((const Distinct *)narrower)->seen.entries;
    Buffer key = {0};
    bool adopted = true;
    EntryWalk walk = {.entries = old};
    for (const uint8_t *entry; adopted && (entry = entries_next(&walk)) != NULL;) {
        Reader reader = {.input = entry_key(entry, old->head_size)};
        key.size = 0;
        uint8_t *copy = NULL;
        if (operator_widen_key(&reader, narrower->node->distinct, self->node->distinct, NULL, &key,
                               error)) {
            copy = table_insert(&((Distinct *)self)->seen, buffer_bytes(&key), error);
        }
        adopted = copy != NULL;
        if (adopted) *copy = true;
    }
    buffer_release(&key);
    return adopted;
}

static void distinct_destroy(Operator *self) {
    table_release(&((Distinct *)self)->seen);
}

Operator *distinct_create(const Workshop *workshop, const PlanNode *node, Error *error) {
    static const OperatorMethods methods = {
        .push = distinct_push, .adopt = distinct_adopt, .destroy = distinct_destroy};
    Distinct *distinct = operator_create(workshop, sizeof *distinct, &methods, node, error);
    if (distinct == NULL) return NULL;
    distinct->seen = table_empty(ARENA_ALIGNMENT, NULL);
    return &distinct->base;
}
