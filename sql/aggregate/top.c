// min, max, arg_min and arg_max with an `n`: the values of the n rows that rank first. The state is
// a heap with the last of them at its root, and grows only as rows come.
#include "sql/aggregate/families.h"
#include "sql/aggregate/record.h"

typedef struct {
    HeldRecord *heap;
    uint32_t count, capacity;
} Top;

// A heap is not stable, so values settle ties.
static int top_order(const Record *left, const Record *right) {
    int order = record_by_rank(left, right);
    return order != 0 ? order : record_by_value(left, right);
}

static bool top_follows(const Top *top, uint32_t one, uint32_t other) {
    Record left = record_held(&top->heap[one]), right = record_held(&top->heap[other]);
    return top_order(&left, &right) > 0;
}

static void top_swap(Top *top, uint32_t one, uint32_t other) {
    HeldRecord held = top->heap[one];
    top->heap[one] = top->heap[other];
    top->heap[other] = held;
}

static bool top_push(Top *top, const Record *record, uint32_t limit, Arena *arena, Error *error) {
    if (top->count == top->capacity) {
        uint32_t capacity = MIN(MAX(2 * top->capacity, 3), limit);
        HeldRecord *heap = arena_allocate_array(arena, capacity, sizeof *heap, error);
        if (heap == NULL) return false;
        if (top->count > 0) memcpy(heap, top->heap, top->count * sizeof *heap);
        *top = (Top){heap, top->count, capacity};
    }
    if (!record_hold(&top->heap[top->count], record, arena, error)) return false;
    for (uint32_t at = top->count++; at > 0 && top_follows(top, at, (at - 1) / 2);) {
        top_swap(top, at, (at - 1) / 2);
        at = (at - 1) / 2;
    }
    return true;
}

static bool top_add(const Aggregate *aggregate, void *state, const Record *record, Arena *arena,
                    Error *error) {
    Top *top = state;
    uint32_t limit = aggregate_settings(aggregate)->limit;
    if (top->count < limit) return top_push(top, record, limit, arena, error);
    Record last = record_held(top->heap);
    if (top_order(record, &last) >= 0) return true;
    if (!record_hold(top->heap, record, arena, error)) return false;
    for (uint32_t at = 0, child; (child = 2 * at + 1) < top->count; at = child) {
        child += child + 1 < top->count && top_follows(top, child + 1, child);
        if (!top_follows(top, child, at)) break;
        top_swap(top, at, child);
    }
    return true;
}

static bool top_visit(const Aggregate *aggregate, const void *state, RecordVisitor *visitor,
                      void *context, Error *error) {
    (void)aggregate;
    const Top *top = state;
    for (uint32_t at = 0; at < top->count; at++) {
        Record record = record_held(&top->heap[at]);
        if (!visitor(context, &record, error)) return false;
    }
    return true;
}

// Most rows lose to a full heap on their rank's first word, and need not be encoded.
static bool top_update(const Aggregate *aggregate, const AggregateUpdate *update, Error *error) {
    const AggregateSettings *settings = aggregate->settings;
    const Vector *by = &update->arguments[1];
    if (!type_is_word(by->type)) return records_update(aggregate, update, error);
    Selection selection = update->selection;
    uint32_t *rows = arena_reserve_array(update->scratch, selection.count, sizeof *rows, error);
    if (rows == NULL || !update_keep_required(aggregate, update, &selection, error)) return false;
    uint64_t flip = settings->orders[0].descending ? UINT64_MAX : 0;
    uint32_t count = 0;
    FOR_SELECTED (row, selection) {
        const Top *top = update_state(update, row);
        Bytes last = top->count < settings->limit ? BYTES("") : record_held(top->heap).rank;
        bool comparable = last.size >= KEY_INTEGER_SIZE && last.data[0] == KEY_PRESENT;
        rows[count] = row;
        count +=
            !comparable || (!by->nulls[row] && (word_of_row(by, row) ^ flip) <= word_of_key(last));
    }
    return records_add_rows(aggregate, update, (Selection){rows, count}, error);
}

static bool top_finish(const Aggregate *aggregate, const Finishing *finishing, Error *error) {
    Records records;
    return records_sorted(aggregate, finishing, top_order, &records, error) &&
           records_finish_list(finishing, records, error);
}

bool top_bind(AggregateBinding *binding, Error *error) {
    static const RecordStore store = {top_add, top_visit};
    static const AggregateMethods methods = {
        .update = top_update, .merge = records_merge, RECORD_METHODS};
    if (!aggregate_take_limit(binding, error)) return false;
    AggregateSettings *settings = binding->settings;
    settings->required = pick_required(settings->variant, true);
    settings->store = &store;
    settings->finish = top_finish;
    const Expression *by = binding->arguments.items[binding->arguments.count - 1];
    binding->arguments.count = 1;
    const Type *element = aggregate_argument_type(binding, 0);
    return aggregate_rank(binding, by, settings->variant & PICK_GREATEST, error) &&
           aggregate_define(binding, &methods, sizeof(Top),
                            type_list(binding->builder->arena, element, error));
}
