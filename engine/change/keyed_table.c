// Makes a topic's upserts a table. Its rows are stored only if something needs them: then each
// upsert can come with the row that it replaces.
#include "engine/change/outlet.h"
#include "window/store.h"

typedef struct {
    Operator base;
    SideShapes shapes;
    Store *store; // From the keys to the row.
} KeyedTable;

bool keyed_table_needs_order(const PlanNode *node) {
    return node->gives_old || node->table.is_kept;
}

// Returns the keys, having dropped the rows that have none.
static const Vector *keyed_table_evaluate(const PlanNode *node, Batch *batch, Work *work,
                                          Error *error) {
    Failures failures;
    Evaluation evaluation = operator_evaluation(batch, work, &failures);
    const Vector *keys = evaluate_all(&evaluation, node->table.keys, batch->selection, error);
    uint32_t *rows = arena_reserve_array(work->arena, batch->count, sizeof *rows, error);
    if (keys == NULL || rows == NULL || !work_drop_failed(work, batch, &failures, error)) {
        return NULL;
    }
    uint32_t kept = 0;
    for (uint32_t at = 0; at < batch->selection.count; at++) {
        uint32_t row = rows[kept] = batch->selection.rows[at], part = 0;
        while (part < node->table.keys.count && keys[part].nulls[row]) {
            part++;
        }
        kept += part < node->table.keys.count;
    }
    work->counters.of[COUNTER_NULL_KEYS] += batch->selection.count - kept;
    batch->selection = (Selection){rows, kept};
    return keys;
}

static bool keyed_table_apply(KeyedTable *table, const Bytes *keys, Outlet *outlet, Error *error) {
    const Batch *batch = outlet->driver;
    Arena *arena = outlet->work->arena;
    uint32_t count = batch->selection.count;
    const Bytes *rows = rows_encode(table->shapes.of[SIDE_LEFT], batch, arena, error);
    StoreSlot **slots = arena_reserve_array(arena, count, sizeof *slots, error);
    if (rows == NULL || slots == NULL ||
        !store_find_slots(table->store, keys, count, slots, error)) {
        return false;
    }
    for (uint32_t at = 0; at < count; at++) {
        uint32_t row = batch->selection.rows[at];
        bool deletes = change_of(batch, row) == CHANGE_TOMBSTONE;
        RowPair before = {{store_slot_value(table->store, slots[at])}}, after = {{rows[at]}};
        if (!store_slot_put(table->store, slots[at], deletes ? (Bytes){0} : rows[at], STORE_FOREVER,
                            error) ||
            !outlet_replace(outlet, before.of[SIDE_LEFT].data != NULL ? &before : NULL,
                            deletes ? NULL : &after, after, cause_of(batch, row), error)) {
            return false;
        }
    }
    return true;
}

static bool keyed_table_push(Operator *self, Batch *batch, Work *work, Error *error) {
    KeyedTable *table = (KeyedTable *)self;
    const Vector *parts = keyed_table_evaluate(self->node, batch, work, error);
    if (parts == NULL) return false;
    if (table->store == NULL) return operator_push(self->next, batch, work, error);
    const Bytes *keys = keys_encode(parts, NULL, self->node->table.keys.count, batch->selection,
                                    work->arena, error);
    Outlet outlet = {self, &table->shapes, batch, .work = work};
    return outlet_close(&outlet, keys != NULL && keyed_table_apply(table, keys, &outlet, error),
                        error) &&
           store_settle(table->store, error);
}

static void keyed_table_destroy(Operator *self) {
    store_destroy(((KeyedTable *)self)->store);
}

static bool keyed_table_save(Operator *self, Buffer *note, Error *error) {
    KeyedTable *table = (KeyedTable *)self;
    side_shapes_save(&table->shapes, note);
    return store_save(table->store, note, error);
}

static bool keyed_table_restore(Operator *self, Reader *note, Error *error) {
    KeyedTable *table = (KeyedTable *)self;
    return side_shapes_restore(&table->shapes, note, error) &&
           store_restore(table->store, note, error);
}

Operator *keyed_table_create(const Workshop *workshop, const PlanNode *node, Error *error) {
    static const OperatorMethods passing = {.push = keyed_table_push};
    static const OperatorMethods keeping = {.push = keyed_table_push,
                                            .adopt = change_refuse_widening,
                                            .destroy = keyed_table_destroy,
                                            .save = keyed_table_save,
                                            .restore = keyed_table_restore};
    bool keeps = keyed_table_needs_order(node);
    KeyedTable *table =
        operator_create(workshop, sizeof *table, keeps ? &keeping : &passing, node, error);
    if (table == NULL || !side_shapes_make(&table->shapes, node, workshop->arena, error)) {
        return NULL;
    }
    if (keeps && (table->store = store_create(workshop->disk, error)) == NULL) return NULL;
    return &table->base;
}
