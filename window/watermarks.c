#include "window/watermarks.h"

#include "base/memory.h"
#include "base/value/calendar.h"
#include "base/windowing.h"

void watermarks_release(Watermarks *watermarks) {
    memory_free(watermarks->partitions);
    watermarks->partitions = NULL;
    watermarks->partition_count = 0;
    watermarks->watermark = WATERMARK_NONE;
}

bool watermarks_extend(Watermarks *watermarks, uint32_t count, int64_t now_ms, Error *error) {
    if (count <= watermarks->partition_count) return true;
    PartitionClock *partitions =
        memory_resize(watermarks->partitions, count, sizeof *partitions, error);
    if (partitions == NULL) return false;
    watermarks->partitions = partitions;
    while (watermarks->partition_count < count) {
        partitions[watermarks->partition_count++] =
            (PartitionClock){.watermark = WATERMARK_NONE, .heard_ms = now_ms};
    }
    return true;
}

uint32_t watermarks_stamp(Watermarks *watermarks, uint32_t partition, const Vector *times,
                          Selection selection, int64_t future_us, int64_t *arrived_to) {
    PartitionClock *clock = &watermarks->partitions[partition];
    // A partition that is new, or was idle, starts at what has been closed without it.
    int64_t watermark = MAX(clock->watermark, watermarks->watermark);
    uint32_t beyond = 0;
    for (uint32_t at = 0; at < selection.count; at++) {
        uint32_t row = selection.rows[at];
        arrived_to[row] = watermark;
        if (times->nulls[row] || !timestamp_is_finite(times->integers[row])) continue;
        if (times->integers[row] > future_us) {
            beyond++;
            continue;
        }
        int64_t reached = saturating_add(times->integers[row], -watermarks->delay_us);
        watermark = MAX(watermark, reached);
    }
    clock->watermark = watermark;
    return beyond;
}

static bool partition_holds_back(const Watermarks *watermarks, const PartitionClock *clock,
                                 int64_t now_ms) {
    bool idle = watermarks->idle_ms > 0 && clock->caught_up &&
                now_ms - clock->heard_ms >= watermarks->idle_ms;
    return !clock->finished && !idle;
}

int32_t watermarks_slowest(const Watermarks *watermarks, int64_t now_ms) {
    const PartitionClock *slowest = NULL;
    for (uint32_t partition = 0; partition < watermarks->partition_count; partition++) {
        const PartitionClock *clock = &watermarks->partitions[partition];
        if (!partition_holds_back(watermarks, clock, now_ms)) continue;
        if (slowest == NULL || clock->watermark < slowest->watermark) slowest = clock;
    }
    return slowest == NULL ? -1 : (int32_t)(slowest - watermarks->partitions);
}

// With nothing to wait for, event time is the greatest that any partition reached, whichever of
// them fell silent last. Unless they have all ended, it goes on from there with the clock.
static int64_t watermarks_unhindered(const Watermarks *watermarks, int64_t now_ms) {
    int64_t greatest = WATERMARK_NONE, heard_ms = INT64_MIN;
    bool finished = true;
    for (uint32_t partition = 0; partition < watermarks->partition_count; partition++) {
        const PartitionClock *clock = &watermarks->partitions[partition];
        greatest = MAX(greatest, clock->watermark);
        heard_ms = MAX(heard_ms, clock->heard_ms);
        finished = finished && clock->finished;
    }
    if (finished || greatest == WATERMARK_NONE) return greatest;
    return saturating_add(greatest, (now_ms - heard_ms) * MILLISECOND_US);
}

int64_t watermarks_advance(Watermarks *watermarks, int64_t now_ms) {
    int32_t slowest = watermarks_slowest(watermarks, now_ms);
    int64_t reached = slowest < 0 ? watermarks_unhindered(watermarks, now_ms)
                                  : watermarks->partitions[slowest].watermark;
    watermarks->watermark = MAX(watermarks->watermark, reached);
    return watermarks->watermark;
}
