// pipeline.h: a plan made into operators, ready to run. It lasts until the query ends or a type
// widens; then another takes over its state.
#ifndef ENGINE_RUN_PIPELINE_H
#define ENGINE_RUN_PIPELINE_H

#include "engine/operator/output.h"
#include "engine/run/flow.h"

// What all of a query's pipelines share.
typedef struct {
    RoundContext context;
    Input *inputs;
    Feed *feeds; // One for each scan, in the order in which a pipeline meets them.
    Output output;
    Disk *disk;
    bool can_rewind; // Every source can be read again, and what went to side files taken back.
    bool is_wary; // Chunks wait at the gate even so, and a refused widening leaves nothing to undo.
} Plant;

// Flows run a round at a time, the last round first: a table is read before what looks it up.
typedef struct {
    FlowPlan *flows;
    size_t flow_count;
} RoundPlan;

typedef struct {
    Plant *plant;
    Arena arena;       // Holds the plan too.
    const Type **rows; // Each input's, as the plan was bound.
    Operator **operators;
    size_t operator_count;
    RoundPlan *rounds;
    size_t round_count;
    bool holds_rows; // Its results depend on earlier rows' values.
    bool reads_all;  // It uses every column of the main source, however many turn up.
} Pipeline;

// The plan lives in the pipeline's arena.
MUST_CHECK bool pipeline_build(Pipeline *pipeline, const PlanNode *plan, Error *error);
void pipeline_release(Pipeline *pipeline);

// Goes on from where the feeds are.
MUST_CHECK RoundOutcome pipeline_run(Pipeline *pipeline, Error *error);

// Copies in the state of the same query as it was bound before a type widened, which stays usable.
// ERROR_MISFIT when that cannot be exact.
MUST_CHECK bool pipeline_adopt(Pipeline *pipeline, const Pipeline *narrower, Error *error);

#endif
