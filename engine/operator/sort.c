// ORDER BY. Under a LIMIT it keeps only the rows that can still come out.
#include "engine/operator/operator.h"
#include "window/rows.h"
#include "window/sorter.h"

enum { SORT_SURPLUS_ROWS_MIN = 4096 };

typedef struct {
    Operator base;
    RowShape shape;
    Sorter sorter;
    uint64_t arrivals;
    Buffer last_wanted; // Under a LIMIT, later rows are kept only if below this. Empty at first.
} Sort;

// Narrows the batch, and its keys with it.
static bool sort_drop_unwanted(const Sort *sort, Batch *batch, Bytes *keys, Arena *arena,
                               Error *error) {
    uint32_t *rows = arena_reserve_array(arena, batch->selection.count, sizeof *rows, error);
    if (rows == NULL) return false;
    uint32_t kept = 0;
    for (uint32_t at = 0; at < batch->selection.count; at++) {
        if (bytes_compare(keys[at], buffer_bytes(&sort->last_wanted)) >= 0) continue;
        keys[kept] = keys[at];
        rows[kept++] = batch->selection.rows[at];
    }
    batch->selection = (Selection){rows, kept};
    return true;
}

static bool sort_push(Operator *self, Batch *batch, Work *work, Error *error) {
    Sort *sort = (Sort *)self;
    const PlanSort *plan = &self->node->sort;
    Failures failures;
    Evaluation evaluation = operator_evaluation(batch, work, &failures);
    const Vector *values = evaluate_all(&evaluation, plan->order.keys, batch->selection, error);
    if (values == NULL || !work_drop_failed(work, batch, &failures, error)) return false;
    Bytes *keys = keys_encode(values, plan->order.orders, plan->order.keys.count, batch->selection,
                              work->arena, error);
    if (keys == NULL) return false;
    if (sort->last_wanted.size > 0 && !sort_drop_unwanted(sort, batch, keys, work->arena, error)) {
        return false;
    }
    const Bytes *rows = rows_encode(sort->shape, batch, work->arena, error);
    if (rows == NULL) return false;
    for (uint32_t at = 0; at < batch->selection.count; at++) {
        SorterRow row = {keys[at], sort->arrivals++, rows[at]};
        if (!sorter_add(&sort->sorter, row, error)) return false;
    }
    size_t count = sort->sorter.rows.count;
    bool has_surplus = count > SORT_SURPLUS_ROWS_MIN && count / 2 > plan->rows_wanted;
    return (!has_surplus ||
            sorter_keep_first(&sort->sorter, plan->rows_wanted, &sort->last_wanted, error)) &&
           sorter_settle(&sort->sorter, error);
}

static bool sort_give(Sort *sort, SorterReader *reader, Arena *arena, Work *work, Error *error) {
    for (;; arena_reset(arena)) {
        uint32_t count;
        const Bytes *rows = sorter_reader_fill(reader, BATCH_ROWS_MAX, &count, arena, error);
        if (rows == NULL || count == 0) return rows != NULL;
        Batch batch;
        Failures none = {.arena = arena, .row_count = count};
        if (!rows_decode(sort->shape, rows, count, &batch, arena, error) ||
            !operator_emit(sort->base.next, &batch, &none, work, error)) {
            return false;
        }
    }
}

// What follows sees no rows until the end, so it must not see time pass either.
static bool sort_advance(Operator *self, int64_t watermark, Work *work, Error *error) {
    (void)watermark;
    return operator_advance(self->next, WATERMARK_NONE, work, error);
}

static bool sort_finish(Operator *self, Work *work, Error *error) {
    Sort *sort = (Sort *)self;
    SorterReader reader;
    Arena arena = {0};
    bool given = sorter_reader_open(&reader, &sort->sorter, error) &&
                 sort_give(sort, &reader, &arena, work, error);
    arena_release(&arena);
    sorter_reader_close(&reader);
    sorter_clear(&sort->sorter);
    return given && operator_finish(self->next, work, error);
}

typedef struct {
    Sort *sort;
    const Sort *old;
    Buffer key, row;
} Adoption;

static bool sort_adopt_row(void *context, SorterRow row, Error *error) {
    Adoption *adoption = context;
    Sort *sort = adoption->sort;
    const SortKeys *order = &sort->base.node->sort.order;
    adoption->key.size = adoption->row.size = 0;
    if (!operator_widen_key(&(Reader){.input = row.key}, adoption->old->base.node->sort.order.keys,
                            order->keys, order->orders, &adoption->key, error) ||
        !row_widen(sort->shape, adoption->old->shape, row.value, &adoption->row, error)) {
        return false;
    }
    row = (SorterRow){buffer_bytes(&adoption->key), row.arrival, buffer_bytes(&adoption->row)};
    return sorter_add(&sort->sorter, row, error) && sorter_settle_often(&sort->sorter, error);
}

static bool sort_adopt(Operator *self, const Operator *narrower, Error *error) {
    Adoption adoption = {.sort = (Sort *)self, .old = (const Sort *)narrower};
    adoption.sort->arrivals = adoption.old->arrivals;
    bool adopted = sorter_visit(&adoption.old->sorter, sort_adopt_row, &adoption, error);
    buffer_release(&adoption.key);
    buffer_release(&adoption.row);
    return adopted;
}

static bool sort_save(Operator *self, Buffer *note, Error *error) {
    Sort *sort = (Sort *)self;
    buffer_append_varint(note, sort->arrivals);
    return sorter_save(&sort->sorter, note, error);
}

static bool sort_restore(Operator *self, Reader *note, Error *error) {
    Sort *sort = (Sort *)self;
    sort->arrivals = reader_varint(note);
    return sorter_restore(&sort->sorter, note, error);
}

static void sort_destroy(Operator *self) {
    Sort *sort = (Sort *)self;
    sorter_clear(&sort->sorter);
    buffer_release(&sort->last_wanted);
}

Operator *sort_create(const Workshop *workshop, const PlanNode *node, Error *error) {
    static const OperatorMethods methods = {.push = sort_push,
                                            .advance = sort_advance,
                                            .finish = sort_finish,
                                            .adopt = sort_adopt,
                                            .destroy = sort_destroy,
                                            .save = sort_save,
                                            .restore = sort_restore};
    Sort *sort = operator_create(workshop, sizeof *sort, &methods, node, error);
    if (sort == NULL) return NULL;
    sort->shape = (RowShape){node->row, operator_lanes(node)};
    sort->sorter = sorter_empty(workshop->disk);
    return &sort->base;
}
