// snapshot.h: where a query stands at a commit: its place in each source, and its operators' notes.
// Nothing here does I/O.
#ifndef ENGINE_COMMIT_SNAPSHOT_H
#define ENGINE_COMMIT_SNAPSHOT_H

#include "base/arena.h"
#include "base/buffer.h"

typedef struct {
    Bytes name; // Of its input.
    bool is_topic, is_finished;
    Bytes place; // What the source saved.
    int64_t watermark;
    int64_t *watermarks; // By partition.
    uint32_t watermark_count;
} FeedMark;

typedef struct {
    bool is_finished;           // The query has given its whole answer, and holds no state.
    int64_t start_us;           // Its `now()`.
    uint64_t rows_in, rows_out; // By all of the job's runs.
    FeedMark *feeds;
    Bytes *notes;
    uint32_t feed_count, note_count;
    Bytes tables;        // Those that the sink holds to their first shapes. Often empty.
    Bytes table_letters; // See engine/rejects.h. Likewise.
} Snapshot;

void snapshot_pack(const Snapshot *snapshot, Buffer *packed);

// The snapshot borrows from the bytes. Damage is ERROR_CHECKPOINT.
MUST_CHECK bool snapshot_unpack(Bytes packed, Snapshot *snapshot, Arena *arena, Error *error);

#endif
