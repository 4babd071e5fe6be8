// An aggregate over a frame that moves, by merging alone: taking a row back out of a DOUBLE sum is
// not exact, and most aggregates cannot do it at all. The frame is a front and a back.
//
//   oldest                     reached
//   [a+b+c] [b+c] [c]   [d]    [e]       [f] [g]     back = d+e
//   ------ front ----   --- back ---     to come
//
// Rows enter the back and leave the front, and the answer is the oldest item merged with the back.
// When a row must leave the back, the back becomes the front. So a row costs four merges at most.
#include "window/over/queue.h"

enum {
    // A state that grows with its rows, as a list does, covers the front only in so few items that
    // it takes this much memory for each.
    SLIDING_BYTES_PER_ITEM = 64,
    SLIDING_SCRATCH_BYTES = 1 << 16,
    SLIDING_PREFETCH_ROWS = 6,
};

static const Vector *sliding_decode(const Type *const *types, uint32_t type_count, Bytes *operands,
                                    uint32_t count, Arena *arena, Error *error) {
    Vector *columns = arena_reserve_array(arena, type_count, sizeof *columns, error);
    for (uint32_t at = 0; columns != NULL && at < type_count; at++) {
        if (!vector_create(&columns[at], types[at], count, arena, error) ||
            !keys_decode_column(operands, &columns[at], arena, error)) {
            return NULL;
        }
    }
    return columns;
}

// Gives each of a batch of rows a state of its own, unless every frame is the whole partition.
static bool sliding_admit(const FrameRows *rows, uint32_t first, uint32_t count, Error *error) {
    const FrameCall *call = rows->call;
    const Aggregate *aggregate = call->group.calls->aggregate;
    Bytes *operands = rows->operands + first;
    arena_reset(rows->scratch);
    const Vector *filter = sliding_decode(&(const Type *){type_of(TYPE_BOOLEAN)}, call->has_filter,
                                          operands, count, rows->scratch, error);
    if (filter == NULL) return false;
    GroupArguments arguments = {sliding_decode(aggregate->arguments, aggregate->argument_count,
                                               operands, count, rows->scratch, error),
                                call->has_filter ? filter->booleans : NULL};
    uint8_t **states = arena_allocate_array(rows->scratch, count, sizeof *states, error);
    if (arguments.arguments == NULL || states == NULL) return false;
    bool is_whole = call->start == INT64_MIN && call->end == INT64_MAX;
    for (uint32_t at = 0; at < count; at++) {
        Queue *queue = queue_of(rows, first + at);
        queue->source = VECTOR_NO_ROW;
        states[at] = queue->back;
        if (is_whole || (call->has_filter && !arguments.wanted[at])) continue;
        QueueItem *item = queue_append(queue, rows->positions[first + at], call->group.states_size,
                                       rows->arena, error);
        if (item == NULL) return false;
        group_clear(&call->group, item->data);
        states[at] = item->data;
    }
    Selection all;
    return selection_all(&all, count, rows->scratch, error) &&
           groups_update(&call->group, &arguments, all, states, rows->arena, rows->scratch, error);
}

// Merges in the last `count` items of the front, of which `item` is the first.
static bool sliding_merge_front(const FrameCall *call, uint8_t *into, const QueueItem *item,
                                uint32_t count, Arena *arena, Error *error) {
    for (; count > 0; count--, item = item->next) {
        if (!group_merge(&call->group, into, item->data, arena, error)) return false;
        if (item->covers_front) break;
    }
    return true;
}

// Turns the back into the front. The links are reversed, and put right on the way back.
static bool sliding_flip(const FrameCall *call, Queue *queue, Arena *arena, Error *error) {
    QueueItem *earlier = NULL, *later = queue->oldest;
    for (uint32_t at = 0; at < queue->reached_count; at++) {
        QueueItem *item = later;
        later = item->next;
        item->next = earlier;
        earlier = item;
    }
    for (size_t skipped = 0; earlier != NULL; queue->front_count++) {
        QueueItem *item = earlier;
        earlier = item->next;
        item->next = later;
        later = item;
        if (skipped > 0) {
            skipped--;
            continue;
        }
        size_t used = arena->held - arena->room;
        if (!sliding_merge_front(call, item->data, item->next, queue->front_count, arena, error)) {
            return false;
        }
        item->covers_front = true;
        skipped = (arena->held - arena->room - used) / SLIDING_BYTES_PER_ITEM;
    }
    group_clear(&call->group, queue->back);
    return true;
}

static bool sliding_move(const FrameCall *call, Queue *queue, int64_t position, Arena *arena,
                         Error *error) {
    int64_t first = queue_edge(position, call->start), last = queue_edge(position, call->end);
    bool must_flip = false;
    while (queue->oldest != NULL && queue->oldest->position < first) {
        must_flip = must_flip || (queue->front_count == 0 && queue->reached_count > 0);
        queue_drop_oldest(queue);
    }
    if (must_flip && !sliding_flip(call, queue, arena, error)) return false;
    for (const QueueItem *item; (item = queue_reach(queue, last)) != NULL;) {
        if (!group_merge(&call->group, queue->back, item->data, arena, error)) return false;
        if (call->start == INT64_MIN) queue_drop_oldest(queue); // It will never leave the back.
    }
    return true;
}

static const uint8_t *sliding_total(const FrameCall *call, const Queue *queue, Arena *scratch,
                                    Error *error) {
    if (queue->front_count == 0) return queue->back;
    uint8_t *total = group_create(&call->group, scratch, error);
    if (total == NULL) return NULL;
    bool merged =
        sliding_merge_front(call, total, queue->oldest, queue->front_count, scratch, error) &&
        group_merge(&call->group, total, queue->back, scratch, error);
    return merged ? total : NULL;
}

// One row at a time, because the state is about to change, and may be too large to copy.
static bool sliding_finish(const FrameRows *rows, const uint8_t *state, uint32_t turn,
                           Error *error) {
    const Aggregate *aggregate = rows->call->group.calls->aggregate;
    Answers *answers = rows->answers;
    Vector *values = &answers->values;
    Arena *arena = answers->failures.arena;
    const Type *type = values->type;
    bool is_nested = type_is_nested(type);
    Vector cell = {type, 1, 1, values->nulls + turn, {values->data + (size_t)turn * type->width},
                   NULL};
    Failures failures = {.arena = arena, .row_count = 1};
    AggregateFinish finish = {&state, 0, &cell, rows->scratch, &failures};
    if ((is_nested && !vector_create(&cell, type, 1, rows->scratch, error)) ||
        !aggregate->methods->finish(aggregate, &finish, error)) {
        return false;
    }
    if (UNLIKELY(failures.count > 0 || failures.exhausted)) {
        vector_set_null(values, turn);
        failures_inherit(&answers->failures, turn, &failures, 0);
        return failures_check(&failures, error) && failures_check(&answers->failures, error);
    }
    return (!is_nested || vector_copy_value(values, turn, &cell, 0, arena, error)) &&
           vector_keep_value(values, turn, arena, error);
}

// Where partitions take turns, the items that leave their frames lie far apart. It is inlined
// because gcc drops calls to a function that only prefetches.
static ALWAYS_INLINE void sliding_prefetch(const FrameRows *rows, uint32_t row) {
    if (rows->count - row <= 2 * SLIDING_PREFETCH_ROWS) return;
    const QueueItem *soon = queue_of(rows, row + SLIDING_PREFETCH_ROWS)->oldest;
    __builtin_prefetch(queue_of(rows, row + 2 * SLIDING_PREFETCH_ROWS)->oldest);
    if (soon == NULL || soon->next == NULL) return;
    __builtin_prefetch(soon->next);
    __builtin_prefetch(soon->next->data + rows->call->group.states_size - 1);
}

bool sliding_answer(const FrameRows *rows, Error *error) {
    for (uint32_t first = 0; first < rows->count; first += BATCH_ROWS_MAX) {
        if (!sliding_admit(rows, first, MIN(rows->count - first, BATCH_ROWS_MAX), error)) {
            return false;
        }
    }
    for (uint32_t row = 0, turn = rows->first_turn; row < rows->count; row++, turn++) {
        Queue *queue = queue_of(rows, row);
        sliding_prefetch(rows, row);
        if (!sliding_move(rows->call, queue, rows->positions[row], rows->arena, error)) {
            return false;
        }
        if (queue->source == VECTOR_NO_ROW) {
            Arena *scratch = rows->scratch;
            if (scratch->held - scratch->room > SLIDING_SCRATCH_BYTES) arena_reset(scratch);
            const uint8_t *total = sliding_total(rows->call, queue, scratch, error);
            if (total == NULL || !sliding_finish(rows, total, turn, error)) return false;
            queue->source = turn;
        }
        rows->answers->sources[turn] = queue->source;
    }
    return true;
}
