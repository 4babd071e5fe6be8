// pace.h: how far a query has read its inputs, in stamps. Partitions and inputs are read side by
// side and unevenly, so one may be hours ahead of another that merely has a backlog. The pace says
// how far back the backlogs reach, so that nothing is closed or freed that they need, and holds
// back an input that is ahead. Only a chunk's turn may use it, but for `is_ahead`.
#ifndef ENGINE_CHANGE_PACE_H
#define ENGINE_CHANGE_PACE_H

#include <stdatomic.h>

#include "engine/operator/work.h"
#include "window/change/stream_time.h"

typedef struct Pace Pace;
typedef struct PartitionPace PartitionPace;

typedef struct PaceInput {
    Pace *pace;
    PartitionPace *partitions;
    uint32_t partition_count;
    int64_t floor; // The least time among its partitions that have a backlog; else INT64_MAX.
    int64_t greatest;
    bool is_table;   // That a stream looks up, so its stamps are in no result.
    bool goes_first; // The others wait for such a table, until it has been read to an end.
    atomic_bool is_ahead;
    // Where other tasks send its rows (engine/cluster/senders.h), they may fall silent with rows in
    // hand, so `reach` bounds the floor even with no backlog. The times are since 1970: of their
    // latest news, and as of which all have given theirs. Otherwise these are INT64_MAX and zeros.
    int64_t reach, heard_ms, whole_ms;
    struct PaceInput *next;
} PaceInput;

struct Pace {
    Arena *arena;
    PaceInput *inputs;
    // An input that was read to its end a moment ago may have more on the way. A patient pace
    // gives that a second to arrive.
    bool is_patient;
    int64_t sample, older_sample, sampled_ms;

    int64_t floor; // Rows that exist and are still to be read follow on from this stamp.
};

MUST_CHECK Pace *pace_create(bool is_patient, Arena *arena, Error *error);
MUST_CHECK PaceInput *pace_add_input(Pace *pace, bool goes_first, Error *error);

// Takes the news of a turn, with or without a chunk.
MUST_CHECK bool pace_note(PaceInput *input, const Work *work, int64_t now_ms, Error *error);
void pace_end(PaceInput *input);
void pace_revise(Pace *pace); // In place of those two, after an input's members have been set.

#endif
