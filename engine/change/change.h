// change.h: the operators of plans whose rows are changes (see sql/plan.h).
#ifndef ENGINE_CHANGE_CHANGE_H
#define ENGINE_CHANGE_CHANGE_H

#include "engine/change/pace.h"
#include "engine/operator/operator.h"
#include "json/write.h"

// `input` is NULL unless this is the first stamp that its rows get.
MUST_CHECK Operator *stamp_create(const Workshop *workshop, const PlanNode *node, PaceInput *input,
                                  Error *error);

OperatorMaker keyed_table_create, tally_create;
OperatorMaker recall_create; // For a scan of change data. It needs a sequencer.
bool keyed_table_needs_order(const PlanNode *node);
bool tally_needs_order(const PlanNode *node, const QuerySettings *settings);

// Leaves out, and counts, the rows in which this part of a group's key is NULL.
MUST_CHECK bool tally_drop_null_keys(Batch *batch, const Vector *key, Work *work, Error *error);

// Some of a group's rows, folded. Both are as window/change/ledger.h has them.
typedef struct {
    Bytes key, state;
} TallyPart;

typedef struct {
    bool (*take)(void *context, Bytes keys, TallyPart part, Error *error); // `keys` has no window.
    void *context;
} PartTaker;

// For a tally that needs no order. The first makes it give parts in place of results, and the
// second adds at most BATCH_ROWS_MAX of those to another, in a turn.
void tally_divert(Operator *self, PartTaker taker);
MUST_CHECK bool tally_take_parts(Operator *self, const TallyPart *parts, uint32_t count, Work *work,
                                 Error *error);

// That of the rows which are pushed to a tally, or to either operator of a join. Where a tally's
// rows have LANE_WATERMARK, that judges them instead, and they do not move this.
StreamTime *tally_stream_time(Operator *self);
StreamTime *change_join_stream_time(Operator *self);

// As in engine/operator/join.h: the left operator has the `next`. Both need a sequencer.
OperatorMaker change_join_create;
MUST_CHECK Operator *change_join_create_right(const Workshop *workshop, Operator *left,
                                              Error *error);

// The `adopt` of those that keep state. Their sources are declared, or else are read again.
bool change_refuse_widening(Operator *self, const Operator *narrower, Error *error);

// Narrows a batch to the rows that have `passed` the node's filter, or does what `withdraws` says.
// It keeps rows of CHANGE_SCHEMA unless it rules their tables out by name, and leaves no half of an
// update alone, and no old row unless the node gives them.
MUST_CHECK bool changes_filter(const PlanNode *node, Batch *batch, Selection passed, Arena *arena,
                               Error *error);

// For a sink that is no topic: leaves one row for each change, and a deletion as a tombstone.
MUST_CHECK bool changes_flatten(Batch *batch, Arena *arena, Error *error);

// As `json_write_rows`, and a tombstone's object ends with DELETED_MARK.
void changes_write_json(Buffer *text, const JsonRowWriter *writer, const Batch *batch);

static inline Change change_of(const Batch *batch, uint32_t row) {
    const Vector *lane = batch->lanes[LANE_CHANGE];
    return lane == NULL || lane->nulls[row] ? CHANGE_INSERT : (Change)lane->integers[row];
}

static inline bool change_is_old(Change change) {
    return change == CHANGE_RETRACT || change == CHANGE_UPDATE_OLD;
}

static inline uint32_t change_partition(const Batch *batch, uint32_t row) {
    const Vector *lane = batch->lanes[LANE_PARTITION];
    return lane == NULL || lane->nulls[row] ? 0 : (uint32_t)lane->integers[row];
}

// Leaves out of `selection` the rows whose Change is in `unwanted`, a set of CHANGE_BITs.
#define CHANGE_BIT(change) (1u << (change))
MUST_CHECK bool changes_leave_out(const Batch *batch, unsigned unwanted, Selection *selection,
                                  Arena *arena, Error *error);

#endif
