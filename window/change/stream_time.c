#include "window/change/stream_time.h"

#include "base/memory.h"

void stream_time_release(StreamTime *stream) {
    memory_free(stream->partitions);
    *stream = (StreamTime){0};
}

bool stream_time_extend(StreamTime *stream, uint32_t partition, Error *error) {
    if (partition < stream->count) return true;
    if (partition >= STREAM_PARTITIONS_MAX) {
        return error_set(error, ERROR_LIMIT, "a topic has more than %d partitions",
                         STREAM_PARTITIONS_MAX);
    }
    PartitionTime *partitions =
        memory_resize(stream->partitions, partition + 1, sizeof *partitions, error);
    if (partitions == NULL) return false;
    stream->partitions = partitions;
    while (stream->count <= partition) {
        partitions[stream->count++] = (PartitionTime){.time = STAMP_NONE};
    }
    return true;
}

int64_t stream_time_horizon(StreamTime *stream, int64_t now_ms) {
    int64_t least = INT64_MAX, greatest = STAMP_NONE;
    for (uint32_t at = 0; at < stream->count; at++) {
        PartitionTime *partition = &stream->partitions[at];
        if (partition->time == STAMP_NONE) continue;
        if (partition->is_heard) partition->heard_ms = now_ms;
        partition->is_heard = false;
        greatest = MAX(greatest, partition->time);
        if (now_ms - partition->heard_ms < STREAM_QUIET_MS) least = MIN(least, partition->time);
    }
    return MIN(least, greatest);
}

bool stream_time_is_quiet(const StreamTime *stream, int64_t now_ms) {
    for (uint32_t at = 0; at < stream->count; at++) {
        const PartitionTime *partition = &stream->partitions[at];
        if (partition->time != STAMP_NONE && now_ms - partition->heard_ms < STREAM_QUIET_MS) {
            return false;
        }
    }
    return true;
}

void stream_time_save(const StreamTime *stream, Buffer *note) {
    buffer_append_uint32(note, stream->count);
    for (uint32_t at = 0; at < stream->count; at++) {
        buffer_append_uint64(note, (uint64_t)stream->partitions[at].time);
        buffer_append_uint64(note, (uint64_t)stream->partitions[at].heard_ms);
    }
}

bool stream_time_restore(StreamTime *stream, Reader *note, Error *error) {
    uint32_t count = reader_uint32(note);
    if (note->failed || count > MIN(reader_remaining(note) / 16, STREAM_PARTITIONS_MAX)) {
        return error_set(error, ERROR_CHECKPOINT, "the saved times of the partitions are damaged");
    }
    for (uint32_t at = 0; at < count; at++) {
        if (!stream_time_hear(stream, at, (int64_t)reader_uint64(note), error)) return false;
        stream->partitions[at].heard_ms = (int64_t)(reader_uint64(note) & INT64_MAX);
        stream->partitions[at].is_heard = false;
    }
    return true;
}
