// work.h: all that goes with one chunk through the operators, and that is settled in its turn.
#ifndef ENGINE_OPERATOR_WORK_H
#define ENGINE_OPERATOR_WORK_H

#include "engine/monitor.h"
#include "engine/rejects.h"

typedef struct {
    uint32_t record;
    const Failure *failure; // NULL for a late record.
} Reject;

typedef struct Parcel Parcel;

typedef struct {
    uint32_t worker; // The one that pushed it, below the settings' count.
    bool in_turn;
    Arena *arena;       // For the batch in hand. Before the chunk's turn, it is `chunk_arena`.
    Arena *chunk_arena; // Lives until the turn is over.

    bool caught_up;  // All partitions have been read to their present ends.
    bool stopping;   // The query is stopping before its input's end: this is the last turn.
    bool has_ended;  // This input has no more for now, though its operators do not finish.
    bool committing; // A commit follows this turn, so updates that were being coalesced are due.
    bool has_news;   // An operator wants a commit when one is next due, though no chunk has come.
    bool satisfied;  // A LIMIT has been reached, and has finished what follows it.

    // The chunk's news. The count is 0 in a turn that has no chunk.
    uint32_t partition, partition_count;
    bool partition_caught_up;
    bool has_stamps;
    int64_t greatest_stamp;
    int64_t latest_time_ms; // Of any stamp, paced or not. It is only for showing.

    Rejects *policy;
    Reject *rejects; // In no order, and perhaps repeated.
    uint32_t reject_count;
    uint32_t record_limit; // The run stops at this record, so rows from it on are left out.
    bool faulted;          // It came down after the chunk had moved the watermark.
    // The rows in hand are pairs from two streams. Which of its records made a pair is a matter of
    // timing, so a pair that is skipped takes no other with it.
    bool has_pairs;

    const char *excuse; // Why the first expression that only gave NULL failed; else NULL.
    Counters counters;
    Batch *held; // By the sequencer.
    uint32_t held_count;
    Parcel *parcel; // Held by a tally.
    Bundle output;
} Work;

// Takes the rows that have failed out of the batch's selection, with the other rows of their
// records, and notes those as bad. It also counts the failures that were excused.
MUST_CHECK bool work_drop_failed(Work *work, Batch *batch, const Failures *failures, Error *error);

// Takes out and counts the rows that came too late: those whose `deadlines[row]` is at or before
// the watermark that they arrived to. Does nothing to a batch that has no such lane.
MUST_CHECK bool work_drop_late(Work *work, Batch *batch, const int64_t *deadlines, Error *error);

// The same, where a row is late when its time is below that watermark. A NULL time never is.
MUST_CHECK bool work_drop_late_times(Work *work, Batch *batch, const Vector *times, Error *error);

void work_trim(const Work *work, Batch *batch); // Applies `record_limit`.

#endif
