#include "window/over/frame.h"

#include "base/widen.h"
#include "window/over/queue.h"

size_t frame_size(const FrameCall *call) {
    return call->kind == ANSWER_POSITION ? 0 : sizeof(Queue) + call->group.states_size;
}

void frame_start(const FrameCall *call, void *frame) {
    if (call->kind == ANSWER_AGGREGATE) group_clear(&call->group, ((Queue *)frame)->back);
}

static bool frames_admit_values(const FrameRows *rows, Error *error) {
    const FrameCall *call = rows->call;
    Answers *answers = rows->answers;
    for (uint32_t row = 0; row < rows->count; row++) {
        Reader reader = {.input = rows->operands[row]};
        Bytes value = key_skip(&reader, call->result);
        Queue *queue = queue_of(rows, row);
        if (!call->ignores_nulls || value.data[0] == KEY_PRESENT) {
            QueueItem *item =
                queue_append(queue, rows->positions[row], value.size, rows->arena, error);
            if (item == NULL) return false;
            memcpy(item->data, value.data, value.size);
        }
        queue->source = VECTOR_NO_ROW;
        // This is the answer unless the frame has a better one.
        uint32_t turn = rows->first_turn + row;
        if (!call->has_default) {
            vector_set_null(&answers->values, turn);
        } else if (!key_decode(&reader, &answers->values, turn, answers->failures.arena, error)) {
            return false;
        }
        rows->operands[row] = reader_rest(&reader);
    }
    return true;
}

static const QueueItem *queue_find_last(const FrameCall *call, Queue *queue, int64_t first,
                                        int64_t last) {
    while (queue_reach(queue, last) != NULL) {
        if (queue->reached_count - 1 > call->skip) queue_drop_oldest(queue);
    }
    bool found = queue->reached_count > call->skip && queue->oldest->position >= first;
    return found ? queue->oldest : NULL;
}

static const QueueItem *queue_find_first(const FrameCall *call, Queue *queue, int64_t first,
                                         int64_t last) {
    while (queue->oldest != NULL && queue->oldest->position < first) {
        queue_drop_oldest(queue);
    }
    while (queue->reached_count <= call->skip) {
        if (queue_reach(queue, last) == NULL) return NULL;
    }
    if (call->start == INT64_MIN) { // No later row will ever be the answer.
        queue->newest = queue->reached;
        queue->newest->next = NULL;
    }
    return queue->reached;
}

static bool frames_pick_values(const FrameRows *rows, Error *error) {
    const FrameCall *call = rows->call;
    Answers *answers = rows->answers;
    Arena *arena = answers->failures.arena;
    for (uint32_t row = 0; row < rows->count; row++) {
        Queue *queue = queue_of(rows, row);
        int64_t first = queue_edge(rows->positions[row], call->start);
        int64_t last = queue_edge(rows->positions[row], call->end);
        const QueueItem *item = call->kind == ANSWER_LAST
                                    ? queue_find_last(call, queue, first, last)
                                    : queue_find_first(call, queue, first, last);
        uint32_t turn = rows->first_turn + row;
        if (item != NULL && queue->source == VECTOR_NO_ROW) {
            Reader reader = {.input = {item->data, item->size}};
            if (!key_decode(&reader, &answers->values, turn, arena, error) ||
                !vector_keep_value(&answers->values, turn, arena, error)) {
                return false;
            }
            queue->source = turn;
        }
        answers->sources[turn] = item == NULL ? turn : queue->source;
    }
    return true;
}

bool frames_answer(const FrameRows *rows, Error *error) {
    if (rows->call->kind == ANSWER_AGGREGATE) return sliding_answer(rows, error);
    if (rows->call->kind != ANSWER_POSITION) {
        return frames_admit_values(rows, error) && frames_pick_values(rows, error);
    }
    for (uint32_t row = 0, turn = rows->first_turn; row < rows->count; row++, turn++) {
        rows->answers->values.integers[turn] = rows->positions[row];
        rows->answers->sources[turn] = turn;
    }
    return true;
}

int64_t frame_needed_until(const FrameCall *call, const void *frame) {
    if (call->measure != MEASURE_SORT_KEY || call->start == INT64_MIN) return INT64_MAX;
    const Queue *queue = frame;
    return queue->oldest == NULL ? INT64_MIN
                                 : saturating_add(queue->newest->position, -call->start);
}

static QueueItem *queue_copy_state(const FrameCall *call, Queue *into, const FrameCall *narrower,
                                   const QueueItem *from, Arena *arena, Error *error) {
    QueueItem *item = queue_append(into, from->position, call->group.states_size, arena, error);
    if (item == NULL) return NULL;
    item->covers_front = from->covers_front;
    group_clear(&call->group, item->data);
    bool merged =
        group_merge_narrower(&call->group, item->data, &narrower->group, from->data, arena, error);
    return merged ? item : NULL;
}

static QueueItem *queue_copy_value(const FrameCall *call, Queue *into, const FrameCall *narrower,
                                   const QueueItem *from, Arena *arena, Error *error) {
    Bytes value = {from->data, from->size};
    Buffer wide = {0};
    bool fits = true;
    if (call != narrower) {
        fits = key_widen(&(Reader){.input = value}, narrower->result, call->result, &wide, error) &&
               buffer_check(&wide, error);
        value = buffer_bytes(&wide);
    }
    QueueItem *item = fits ? queue_append(into, from->position, value.size, arena, error) : NULL;
    if (item != NULL) memcpy(item->data, value.data, value.size);
    buffer_release(&wide);
    return item;
}

bool frame_copy(const FrameCall *call, void *into, const FrameCall *narrower, const void *from,
                Arena *arena, Error *error) {
    if (call->kind == ANSWER_POSITION) return true;
    bool aggregates = call->kind == ANSWER_AGGREGATE;
    Queue *queue = into;
    const Queue *old = from;
    for (const QueueItem *item = old->oldest; item != NULL; item = item->next) {
        QueueItem *copy = (aggregates ? queue_copy_state : queue_copy_value)(call, queue, narrower,
                                                                             item, arena, error);
        if (copy == NULL) return false;
        if (item == old->reached) queue->reached = copy;
    }
    queue->reached_count = old->reached_count;
    queue->front_count = old->front_count;
    return !aggregates || group_merge_narrower(&call->group, queue->back, &narrower->group,
                                               old->back, arena, error);
}
