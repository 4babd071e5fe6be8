// watermarks.h: how far event time has come, in each partition of a stream and in the whole.
//
// A partition's watermark is its greatest event time so far, less the delay. It alone judges that
// partition's rows, so lateness depends on the log and not on timing. The stream's watermark is the
// least among the partitions that can still bring rows, and never goes back. This code reads no
// clock: the time comes as an argument.
#ifndef WINDOW_WATERMARKS_H
#define WINDOW_WATERMARKS_H

#include "base/vector.h"

#define WATERMARK_NONE INT64_MIN

typedef struct {
    int64_t watermark;
    int64_t heard_ms; // When it last brought a record, or was first seen.
    bool caught_up, finished;
} PartitionClock;

// Set the first two members, and `watermark` to WATERMARK_NONE.
typedef struct {
    int64_t delay_us;
    int64_t idle_ms; // Unless 0: a partition caught up and quiet for so long holds nothing back.
    int64_t watermark;
    PartitionClock *partitions;
    uint32_t partition_count;
} Watermarks;

void watermarks_release(Watermarks *watermarks);

// Adds partitions until there are `count`.
MUST_CHECK bool watermarks_extend(Watermarks *watermarks, uint32_t count, int64_t now_ms,
                                  Error *error);

// Takes a partition's next rows: gives each the watermark that it arrived to, then lets its time
// move that. A NULL or infinite time moves nothing, and neither does one beyond `future_us`.
// Returns how many were beyond.
uint32_t watermarks_stamp(Watermarks *watermarks, uint32_t partition, const Vector *times,
                          Selection selection, int64_t future_us, int64_t *arrived_to);

// Moves the stream's watermark as far as the partitions allow, and returns it.
int64_t watermarks_advance(Watermarks *watermarks, int64_t now_ms);

// The partition that the stream's watermark waits for, or -1.
int32_t watermarks_slowest(const Watermarks *watermarks, int64_t now_ms);

#endif
