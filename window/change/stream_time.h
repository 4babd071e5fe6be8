// stream_time.h: the greatest stamp that has reached an operator from each partition of an input.
// That judges the partition's own rows. What concerns all partitions, such as closing a window,
// goes by the *horizon*. This code reads no clock: the host's time comes as an argument. That is
// the time since 1970, since a partition's silence goes on across runs, however short each is.
#ifndef WINDOW_CHANGE_STREAM_TIME_H
#define WINDOW_CHANGE_STREAM_TIME_H

#include "base/buffer.h"
#include "base/reader.h"

#define STAMP_NONE INT64_MIN

enum {
    STREAM_PARTITIONS_MAX = 1 << 20,
    STREAM_QUIET_MS = 10000, // A partition that has been silent for so long holds nothing back.
};

typedef struct {
    int64_t time;
    int64_t heard_ms;
    bool is_heard; // Since the horizon was last asked for.
} PartitionTime;

// `StreamTime stream = {0}` has heard from no partition.
typedef struct {
    PartitionTime *partitions;
    uint32_t count;
} StreamTime;

void stream_time_release(StreamTime *stream);

MUST_CHECK bool stream_time_extend(StreamTime *stream, uint32_t partition, Error *error);

static inline int64_t stream_time_of(const StreamTime *stream, uint32_t partition) {
    return partition < stream->count ? stream->partitions[partition].time : STAMP_NONE;
}

MUST_CHECK static inline bool stream_time_hear(StreamTime *stream, uint32_t partition,
                                               int64_t stamp, Error *error) {
    if (partition >= stream->count && !stream_time_extend(stream, partition, error)) return false;
    PartitionTime *heard = &stream->partitions[partition];
    heard->time = MAX(heard->time, stamp);
    heard->is_heard = true;
    return true;
}

// The least time among the partitions that are not quiet, or the greatest if all are.
int64_t stream_time_horizon(StreamTime *stream, int64_t now_ms);

bool stream_time_is_quiet(const StreamTime *stream, int64_t now_ms); // All were, at that call.

void stream_time_save(const StreamTime *stream, Buffer *note);
MUST_CHECK bool stream_time_restore(StreamTime *stream, Reader *note, Error *error);

#endif
