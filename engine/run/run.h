// run.h: one attempt at a query, from opening its inputs to its last commit. engine/query.c drives
// it; the three files named below are its parts.
#ifndef ENGINE_RUN_RUN_H
#define ENGINE_RUN_RUN_H

#include "engine/cluster/task.h"
#include "engine/commit/committer.h"
#include "engine/commit/pinned.h"
#include "engine/commit/snapshot.h"
#include "engine/run/pipeline.h"

typedef struct Run {
    const QuerySettings *settings;
    Bytes sql;
    Arena arena;
    const Query *parsed; // NULL for a plan that was bound beforehand.
    Registry *registry, *sink_registry;
    uint32_t opened_count;
    Sinks sinks;
    Rejects rejects;
    Plant plant;
    Pipeline pipeline;
    uint32_t restart_count;
    int64_t start_us;

    Committer committer;
    bool is_resumed; // A query has been committed before, and the next two are what it left.
    PinnedQuery pinned;
    Snapshot resumed;
    bool is_replanned;  // Since the last commit.
    Counters uncounted; // What the monitor held when this attempt began.

    TaskRun tasking;     // In a cluster.
    StoreLog *store_log; // What follows its stores; else NULL.
} Run;

// planning.c: binding the query to what is known of its inputs.

// `rows` are the inputs' own. The plan lives in the arena.
MUST_CHECK const PlanNode *run_bind(const Run *run, const Query *query, const Type *const *rows,
                                    BindOptions options, Missing *missing, Arena *arena,
                                    Error *error);
BindOptions run_bind_options(const Run *run);

// Makes the first pipeline, looking further into the inputs where the query needs that.
MUST_CHECK bool run_plan_first(Run *run, Error *error);

// After ROUND_MISFIT: makes a pipeline for the wider type, or makes such records bad ones.
MUST_CHECK bool run_widen(Run *run, Error *error);

// resuming.c: going on from the checkpoint, if there is one.

// After the committer is open: reads what was left.
MUST_CHECK bool run_recall(Run *run, Error *error);

// Gives an input that has just been opened its columns: the pinned ones, or else a sample's.
MUST_CHECK bool run_learn_input(Run *run, Input *input, Error *error);

// After the first plan: checks that the checkpoint is this query's, and puts the feeds and the
// operators where they were. `is_done` says that the job has already given its whole answer.
MUST_CHECK bool run_resume(Run *run, bool *is_done, Error *error);

// keeping.c: saving the run in it.

// Records where the main source starts, before anything else is known.
MUST_CHECK bool run_place(Run *run, const Input *input, Error *error);

// Between rounds: saves the operators, and appends the snapshot.
MUST_CHECK bool run_pack_snapshot(const Run *run, bool is_finished, Buffer *packed, Arena *arena,
                                  Error *error);
// Between rounds. Even with no checkpoint it delivers what has been written.
MUST_CHECK bool run_commit(Run *run, bool is_finished, Error *error);

#endif
