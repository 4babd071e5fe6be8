// A frame's portable form:
//
//   frame  varint items, reached and in front; each item; for an aggregate, the back's state
//   item   zigzag position, less that of the one before; then a state after a byte that says
//          whether it covers the front, or a varint size and a value
#include "window/disk/disk.h"
#include "window/over/queue.h"

void frame_serialise(const FrameCall *call, const void *frame, Buffer *buffer) {
    if (call->kind == ANSWER_POSITION) return;
    const Queue *queue = frame;
    uint64_t count = 0, position = 0;
    for (const QueueItem *item = queue->oldest; item != NULL; item = item->next) {
        count++;
    }
    buffer_append_varint(buffer, count);
    buffer_append_varint(buffer, queue->reached_count);
    buffer_append_varint(buffer, queue->front_count);
    for (const QueueItem *item = queue->oldest; item != NULL; item = item->next) {
        buffer_append_varint(buffer, zigzag_encode((int64_t)((uint64_t)item->position - position)));
        position = (uint64_t)item->position;
        if (call->kind == ANSWER_AGGREGATE) {
            buffer_append_byte(buffer, item->covers_front);
            group_serialise(&call->group, item->data, buffer);
        } else {
            buffer_append_varint(buffer, item->size);
            buffer_append(buffer, (Bytes){item->data, item->size});
        }
    }
    if (call->kind == ANSWER_AGGREGATE) group_serialise(&call->group, queue->back, buffer);
}

static bool queue_read_item(const FrameCall *call, Queue *queue, int64_t position, Reader *reader,
                            Arena *arena, Error *error) {
    if (call->kind != ANSWER_AGGREGATE) {
        Bytes value = reader_bytes(reader, reader_varint(reader));
        QueueItem *item = queue_append(queue, position, value.size, arena, error);
        if (item != NULL) memcpy(item->data, value.data, value.size);
        return item != NULL;
    }
    QueueItem *item = queue_append(queue, position, call->group.states_size, arena, error);
    if (item == NULL) return false;
    item->covers_front = reader_uint8(reader) != 0;
    group_clear(&call->group, item->data);
    return group_read(&call->group, item->data, reader, arena, error);
}

bool frame_deserialise(const FrameCall *call, void *frame, Reader *reader, Arena *arena,
                       Error *error) {
    if (call->kind == ANSWER_POSITION) return true;
    Queue *queue = frame;
    uint64_t count = reader_varint(reader), position = 0;
    uint64_t reached_count = reader_varint(reader), front_count = reader_varint(reader);
    reader->failed |= count > UINT32_MAX || reached_count > count || front_count > reached_count;
    queue->reached_count = (uint32_t)reached_count;
    queue->front_count = (uint32_t)front_count;
    for (uint64_t at = 0; at < count && !reader->failed; at++) {
        position += (uint64_t)reader_zigzag(reader);
        if (!queue_read_item(call, queue, (int64_t)position, reader, arena, error)) return false;
        if (at < reached_count) queue->reached = queue->newest;
    }
    return note_check(reader, error) &&
           (call->kind != ANSWER_AGGREGATE ||
            group_read(&call->group, queue->back, reader, arena, error));
}
