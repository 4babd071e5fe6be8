// ORDER BY. Each row is an entry whose key is its sort key, its number in order of arrival and then
// the row itself, and whose head says where the row starts. Under a LIMIT it keeps only the rows
// that can still come out.
#include "base/widen.h"
#include "engine/operator/operator.h"
#include "window/rows.h"
#include "window/sorted.h"

enum { SORT_SURPLUS_ROWS_MIN = 4096 };

typedef struct {
    Operator base;
    RowShape shape;
    Entries rows;
    uint64_t arrivals;
    Bytes last_wanted; // Under a LIMIT, rows that sort after this are not kept. Empty at first.
    Buffer scratch;
} Sort;

static const uint8_t *sort_add(Entries *rows, Bytes key, uint64_t row_start, Error *error) {
    uint32_t number;
    uint8_t *entry = entries_add(rows, key, &number, error);
    if (entry != NULL) store_le64(entry, row_start);
    return entry;
}

static Bytes sort_entry_key(const uint8_t *entry) {
    return entry_key(entry, sizeof(uint64_t));
}

static bool sort_open(const Sort *sort, Sorted *sorted, Error *error) {
    return sorted_open(sorted, (const Entries *[]){&sort->rows}, 1, 1, error);
}

static bool sort_drop_surplus(Sort *sort, Error *error) {
    Entries kept = {.head_size = sort->rows.head_size};
    Sorted sorted;
    bool done = sort_open(sort, &sorted, error);
    while (done && kept.count < sort->base.node->sort.rows_wanted) {
        const uint8_t *entry = sorted_next(&sorted);
        entry = sort_add(&kept, sort_entry_key(entry), load_le64(entry), error);
        done = entry != NULL;
        if (done) sort->last_wanted = sort_entry_key(entry);
    }
    sorted_close(&sorted);
    arena_release(&sort->rows.arena);
    sort->rows = kept;
    return done;
}

// Narrows the batch, and its keys with it.
static bool sort_drop_unwanted(const Sort *sort, Batch *batch, Bytes *keys, Arena *arena,
                               Error *error) {
    uint32_t *rows = arena_reserve_array(arena, batch->selection.count, sizeof *rows, error);
    if (rows == NULL) return false;
    uint32_t kept = 0;
    for (uint32_t at = 0; at < batch->selection.count; at++) {
        if (bytes_compare(keys[at], bytes_take(sort->last_wanted, keys[at].size)) >= 0) continue;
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
    Buffer *whole = &sort->scratch;
    for (uint32_t at = 0; at < batch->selection.count; at++) {
        whole->size = 0;
        buffer_append(whole, keys[at]);
        buffer_append_uint64(whole, sort->arrivals++);
        size_t row_start = whole->size;
        buffer_append(whole, rows[at]);
        if (!buffer_check(whole, error)) return false;
        if (sort_add(&sort->rows, buffer_bytes(whole), row_start, error) == NULL) return false;
    }
    size_t count = sort->rows.count;
    bool has_surplus = count > SORT_SURPLUS_ROWS_MIN && count / 2 > plan->rows_wanted;
    return !has_surplus || sort_drop_surplus(sort, error);
}

static bool sort_give(Sort *sort, Sorted *sorted, Arena *arena, Work *work, Error *error) {
    for (const uint8_t *entry = sorted_next(sorted); entry != NULL; arena_reset(arena)) {
        Bytes *rows = arena_reserve_array(arena, BATCH_ROWS_MAX, sizeof *rows, error);
        if (rows == NULL) return false;
        uint32_t count = 0;
        for (; entry != NULL && count < BATCH_ROWS_MAX; entry = sorted_next(sorted)) {
            rows[count++] = bytes_drop(sort_entry_key(entry), (size_t)load_le64(entry));
        }
        Batch batch;
        Failures none = {.arena = arena, .row_count = count};
        if (!rows_decode(sort->shape, rows, count, &batch, arena, error) ||
            !operator_emit(sort->base.next, &batch, &none, work, error)) {
            return false;
        }
    }
    return true;
}

// What follows sees no rows until the end, so it must not see time pass either.
static bool sort_advance(Operator *self, int64_t watermark, Work *work, Error *error) {
    (void)watermark;
    return operator_advance(self->next, WATERMARK_NONE, work, error);
}

static bool sort_finish(Operator *self, Work *work, Error *error) {
    Sort *sort = (Sort *)self;
    Sorted sorted;
    Arena arena = {0};
    bool given = sort_open(sort, &sorted, error) && sort_give(sort, &sorted, &arena, work, error);
    arena_release(&arena);
    sorted_close(&sorted);
    return given && operator_finish(self->next, work, error);
}

static bool sort_adopt(Operator *self, const Operator *narrower, Error *error) {
    Sort *sort = (Sort *)self;
    const Sort *old = (const Sort *)narrower;
    const SortKeys *order = &self->node->sort.order;
    Buffer *whole = &sort->scratch;
    sort->arrivals = old->arrivals;
    EntryWalk walk = {.entries = &old->rows};
    for (const uint8_t *entry; (entry = entries_next(&walk)) != NULL;) {
        Reader reader = {.input = sort_entry_key(entry)};
        whole->size = 0;
        if (!operator_widen_key(&reader, narrower->node->sort.order.keys, order->keys,
                                order->orders, whole, error)) {
            return false;
        }
        buffer_append_uint64(whole, reader_uint64(&reader));
        size_t row_start = whole->size;
        if (!row_widen(sort->shape, old->shape, reader_rest(&reader), whole, error) ||
            sort_add(&sort->rows, buffer_bytes(whole), row_start, error) == NULL) {
            return false;
        }
    }
    return true;
}

static void sort_destroy(Operator *self) {
    Sort *sort = (Sort *)self;
    arena_release(&sort->rows.arena);
    buffer_release(&sort->scratch);
}

Operator *sort_create(const Workshop *workshop, const PlanNode *node, Error *error) {
    static const OperatorMethods methods = {.push = sort_push,
                                            .advance = sort_advance,
                                            .finish = sort_finish,
                                            .adopt = sort_adopt,
                                            .destroy = sort_destroy};
    Sort *sort = operator_create(workshop, sizeof *sort, &methods, node, error);
    if (sort == NULL) return NULL;
    sort->shape = (RowShape){node->row, operator_lanes(node)};
    sort->rows.head_size = sizeof(uint64_t);
    return &sort->base;
}
