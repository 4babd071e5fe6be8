// queue.h: the inside of a frame, shared by the calls that pick a value and those that aggregate.
#ifndef WINDOW_OVER_QUEUE_H
#define WINDOW_OVER_QUEUE_H

#include "base/windowing.h"
#include "window/over/frame.h"

typedef struct QueueItem QueueItem;
struct QueueItem {
    QueueItem *next;
    int64_t position;
    uint32_t size;
    bool covers_front; // Its state holds the later items of the front as well as its own row.
    _Alignas(ARENA_ALIGNMENT) uint8_t data[]; // An encoded value, or an aggregate's state.
};

typedef struct {
    QueueItem *oldest, *newest;
    QueueItem *reached;     // The last of the first `reached_count` items.
    uint32_t reached_count; // For an aggregate, these are the frame.
    uint32_t front_count;   // Of the reached items, those that `back` does not hold.
    uint32_t source;        // The last answer, or VECTOR_NO_ROW if the frame has changed since.
    _Alignas(ARENA_ALIGNMENT) uint8_t back[]; // An aggregate's state.
} Queue;

static inline Queue *queue_of(const FrameRows *rows, uint32_t row) {
    return (Queue *)(void *)(rows->partitions[row] + rows->frame_offset);
}

// The item's data is left for the caller to fill.
MUST_CHECK static inline QueueItem *queue_append(Queue *queue, int64_t position, size_t size,
                                                 Arena *arena, Error *error) {
    QueueItem *item = arena_reserve(arena, sizeof *item + size, error);
    if (item == NULL) return NULL;
    *item = (QueueItem){.position = position, .size = (uint32_t)size};
    *(queue->oldest == NULL ? &queue->oldest : &queue->newest->next) = item;
    return queue->newest = item;
}

static inline void queue_drop_oldest(Queue *queue) {
    queue->oldest = queue->oldest->next;
    queue->reached_count -= queue->reached_count > 0;
    queue->front_count -= queue->front_count > 0;
    queue->source = VECTOR_NO_ROW;
}

// Reaches one more item and returns it, or NULL if there is none up to the position `last`.
static inline QueueItem *queue_reach(Queue *queue, int64_t last) {
    QueueItem *item = queue->reached_count == 0 ? queue->oldest : queue->reached->next;
    if (item == NULL || item->position > last) return NULL;
    queue->reached_count++;
    queue->source = VECTOR_NO_ROW;
    return queue->reached = item;
}

// Where an edge of a row's frame lies. No distance leads to or from a NULL or an infinity.
static inline int64_t queue_edge(int64_t position, int64_t distance) {
    if (distance == INT64_MIN || distance == INT64_MAX) return distance;
    if (position <= INT64_MIN + 1 || position >= INT64_MAX - 1) return position;
    int64_t edge = saturating_add(position, distance);
    return MAX(MIN(edge, INT64_MAX - 1), INT64_MIN + 1);
}

MUST_CHECK bool sliding_answer(const FrameRows *rows, Error *error);

#endif
