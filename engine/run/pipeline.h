// pipeline.h: a plan made into operators, ready to run. It lasts until the query ends or a type
// widens; then another takes over its state.
#ifndef ENGINE_RUN_PIPELINE_H
#define ENGINE_RUN_PIPELINE_H

#include "engine/operator/output.h"
#include "engine/run/flow.h"
#include "window/disk/disk.h"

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

// Whether the main source's rows never end, though this run's reading of them may.
static inline bool plant_is_endless(const Plant *plant) {
    const QuerySettings *settings = plant->context.settings;
    return settings->input_count > 0 &&
           (plant->inputs[0].source->endless || settings->commit.pauses_at_end);
}

// Flows run a round at a time, the last round first: a table is read before what looks it up.
typedef struct {
    FlowPlan *flows;
    size_t flow_count;
} RoundPlan;

typedef struct {
    Operator **items;
    size_t count;
} Operators;

typedef struct {
    Plant *plant;
    bool is_dry;       // It only holds state for another to adopt, and has no feeds or output.
    Arena arena;       // Holds the plan too.
    const Type **rows; // Each input's, as the plan was bound.
    const PlanNode *plan;
    ResultKey key;
    Operators operators;
    Operators kept; // Those whose state a checkpoint holds.
    RoundPlan *rounds;
    size_t round_count;
    bool holds_rows; // Its results depend on earlier rows' values.
    bool reads_all;  // It uses every column of the main source, however many turn up.
} Pipeline;

// Makes the operators of the pipeline's plan.
MUST_CHECK bool pipeline_build(Pipeline *pipeline, Error *error);
void pipeline_release(Pipeline *pipeline);

// Goes on from where the feeds are. When it pauses or stops, the operators have given what is due.
MUST_CHECK RoundOutcome pipeline_run(Pipeline *pipeline, Error *error);

// Copies in the state of the same query as it was bound before a type widened, which stays usable.
// ERROR_MISFIT when that cannot be exact.
MUST_CHECK bool operators_adopt(Operators heirs, Operators narrower, Error *error);

#endif
