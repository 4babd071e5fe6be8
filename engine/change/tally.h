// tally.h: the parts of the operator for PLAN_TALLY.
//
//   batch --rows--> keys and windows --fold, in order-----------------> ledger --results--> batches
//                                    \--shares, on the workers--(commit)--/
#ifndef ENGINE_CHANGE_TALLY_H
#define ENGINE_CHANGE_TALLY_H

#include "engine/change/change.h"
#include "window/change/ledger.h"

typedef struct Share Share;

typedef struct {
    Operator base;
    const PlanTally *plan;
    const Pace *pace;
    bool coalesces;
    bool is_eager; // Each update comes out at once.
    Ledger ledger;
    StreamTime time;
    uint64_t run_count;
    Share *shares; // One for each worker; NULL if rows must be folded in order.
    uint32_t share_count;
    Arena results;
    PartTaker part_taker; // Zeros unless it has been diverted.
} Tally;

// Rows that are ready to be folded: one for each window that takes a row of the input.
typedef struct {
    const Batch *batch;      // For its lanes and its selection.
    const Vector *keys;      // The group's, then the start of a window that is not a session.
    const Vector *arguments; // Each call's in turn.
    const int64_t *times;    // By row: its partition's stream time. Only with a window.
    int64_t least_start;
} TallyRows;

static inline uint32_t tally_key_count(const PlanTally *plan) {
    return plan->groups.keys.count +
           (plan->window.kind == WINDOW_TUMBLE || plan->window.kind == WINDOW_HOP);
}

// tally_rows.c

typedef struct {
    bool (*take)(Tally *tally, const TallyRows *rows, Work *work, Error *error);
    // Before the chunk's turn, the greatest stamp in it so far: all that is known of stream time.
    int64_t *chunk_time;
} TallyTaker;

MUST_CHECK bool tally_prepare(Tally *tally, Batch *batch, TallyTaker taker, Work *work,
                              Error *error);

uint32_t tally_argument_count(const PlanTally *plan);

// Folds in, or takes back, the selected rows. `groups` is by row.
MUST_CHECK bool tally_update(const Tally *tally, const Vector *arguments, bool retracts,
                             Selection selection, uint8_t *const *groups, Arena *arena,
                             Arena *scratch, Error *error);

// tally_fold.c: in a chunk's turn.
MUST_CHECK bool tally_fold(Tally *tally, const TallyRows *rows, Work *work, Error *error);

// tally_shares.c

MUST_CHECK bool tally_shares_open(Tally *tally, uint32_t count, Disk *disk, Error *error);
void tally_shares_close(Tally *tally);
MUST_CHECK bool tally_shares_push(Tally *tally, Batch *batch, Work *work, Error *error);
MUST_CHECK bool tally_shares_take_turn(Tally *tally, Work *work, Error *error);
bool tally_shares_are_full(const Tally *tally);

// Merges the rows of all chunks that have had their turns into the ledger's open groups.
MUST_CHECK bool tally_shares_gather(Tally *tally, Error *error);

// tally_parts.c: hands on the open groups, and forgets them.
MUST_CHECK bool tally_give_parts(Tally *tally, Error *error);

// tally_results.c

typedef struct {
    LedgerGroup *const *groups;
    uint32_t count;    // At most BATCH_ROWS_MAX.
    bool is_withdrawn; // They have no rows, as a group that is gone has none.
    // The row that changed each group, where it was just one; else both are NULL.
    const Batch *driver;
    const uint32_t *causes;
} TallyUpdates;

// Gives each group's row, or its tombstone, or nothing, as HAVING and what it last gave decide.
MUST_CHECK bool tally_give(Tally *tally, TallyUpdates updates, Work *work, Error *error);

// tally.c: gives the updates that are due, and posts the ledger.
MUST_CHECK bool tally_post(Tally *tally, Work *work, Error *error);

#endif
