// operator.h: one step of a running plan. Operators form a chain, and each hands its rows to the
// next by calling it.
//
// A chunk's rows first run as far as they can on the worker that decoded them, beside other chunks.
// Then the chunk takes its turn: one chunk at a time, in the order they were read, `advance` goes
// down the whole chain. So `advance`, `finish` and whatever they push need no lock. An operator
// that must see rows in order stands behind a sequencer, which holds them until that turn.
#ifndef ENGINE_OPERATOR_OPERATOR_H
#define ENGINE_OPERATOR_OPERATOR_H

#include "engine/operator/work.h"
#include "sql/evaluate.h"
#include "window/disk/disk.h"
#include "window/watermarks.h"

typedef struct Operator Operator;

typedef struct {
    // Takes rows; at least one is selected. It may change the batch, but not the vectors in it.
    bool (*push)(Operator *self, Batch *batch, Work *work, Error *error);

    // All rows of this chunk and those before it have been pushed, and no later row is on time
    // before `watermark`. A watermark lower than an earlier one says nothing. Each of these two
    // must call its like on the next operator; where it is NULL, that is all that happens.
    bool (*advance)(Operator *self, int64_t watermark, Work *work, Error *error);
    bool (*finish)(Operator *self, Work *work, Error *error);

    // Copies in the state of `narrower`, which is this operator as it was before a type widened,
    // and stays usable. ERROR_MISFIT when that cannot be exact. NULL when there is no state.
    bool (*adopt)(Operator *self, const Operator *narrower, Error *error);

    void (*destroy)(Operator *self); // Frees what is outside the pipeline's arena. May be NULL.

    // These are NULL when there is no state, and no chunk is in hand during either. `save` writes
    // what has changed to the workshop's disk, and appends to `note` all that `restore` needs, on
    // any machine and with any number of workers. `restore` comes before the first row, with a note
    // that a node of the same shape wrote, and refuses a damaged one with ERROR_CHECKPOINT.
    bool (*save)(Operator *self, Buffer *note, Error *error);
    bool (*restore)(Operator *self, Reader *note, Error *error);
} OperatorMethods;

// An operator embeds this at the start of its own struct.
struct Operator {
    const OperatorMethods *methods;
    const PlanNode *node;
    Operator *next;
    const Operator *joins; // For the end of a join's right side, which has no `next`: the left.
    bool is_spent;         // A LIMIT that has finished what follows it, and takes no more.
};

// What operators are built with. It lasts as long as they do.
typedef struct {
    const QuerySettings *settings;
    Arena *arena;
    bool endless; // The rows that reach the operator being built never end.
    Disk *disk;
    struct Pace *pace; // Of the inputs whose rows are changes.
} Workshop;

// Allocates a zeroed operator of `size` bytes. Its `next` is set later.
MUST_CHECK void *operator_create(const Workshop *workshop, size_t size,
                                 const OperatorMethods *methods, const PlanNode *node,
                                 Error *error);

MUST_CHECK bool operator_push(Operator *self, Batch *batch, Work *work, Error *error);
MUST_CHECK bool operator_advance(Operator *self, int64_t watermark, Work *work, Error *error);
MUST_CHECK bool operator_finish(Operator *self, Work *work, Error *error);

// Whether rows that come here can still reach the results: no LIMIT on their way is spent.
bool operator_is_wanted(const Operator *self);

// In its turn, pushes a batch that an operator has made in an arena of its own, less the rows that
// have failed. The arena may be reset afterwards.
MUST_CHECK bool operator_emit(Operator *next, Batch *batch, Failures *failures, Work *work,
                              Error *error);

// Starts computing over a batch. Follow it with `work_drop_failed`, before any state changes.
static inline Evaluation operator_evaluation(const Batch *batch, Work *work, Failures *failures) {
    *failures = (Failures){.arena = work->arena, .row_count = batch->count};
    return (Evaluation){batch, work->arena, failures};
}

// The source's lanes that the rows of a node carry, and that an operator which holds rows keeps.
LaneSet operator_lanes(const PlanNode *node);

// Reads a key of the `narrow` expressions' values, and appends it in the types of the `wide` ones.
// `orders` may be NULL. ERROR_MISFIT when that cannot be exact.
MUST_CHECK bool operator_widen_key(Reader *reader, Expressions narrow, Expressions wide,
                                   const KeyOrder *orders, Buffer *buffer, Error *error);

// Each of these makes the operator for one kind of node.
typedef Operator *OperatorMaker(const Workshop *workshop, const PlanNode *node, Error *error);
OperatorMaker filter_create, project_create, unnest_create, aggregate_create, distinct_create,
    over_create, sort_create, limit_create;

// Until its turn, a chunk holds every row that it has made. So an operator that may make more than
// this of one row stands behind a sequencer, and in the turn frees each batch as it goes.
enum { PARALLEL_REPEATS_MAX = 16 };
bool unnest_needs_order(const PlanNode *node);

// `is_needed` is NULL for always. Otherwise it stays as it is while rows flow.
MUST_CHECK Operator *sequencer_create(const Workshop *workshop, const bool *is_needed,
                                      Error *error);

#endif
