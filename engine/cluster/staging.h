// staging.h: a query's plan, cut into stages. A cut lies below each tally or join whose rows are
// not known to be in the right partition already. Every node makes the same staging of the same
// query. Nothing here does I/O.
#ifndef ENGINE_CLUSTER_STAGING_H
#define ENGINE_CLUSTER_STAGING_H

#include "engine/settings.h"
#include "kproto/group.h"
#include "sql/catalog.h"
#include "window/rows.h"

typedef struct Stage Stage;

typedef struct {
    const PlanNode *node; // Whose rows come in here: a scan, or what lies below a cut.
    PlanNode scan;        // What reads them. Its relation is its place among the stage's inputs.
    const Definition *definition;
    const Stage *sender; // NULL for one of the query's sources.
    bool is_keyed;       // State depends on each key's staying in its partition.
} StageInput;

struct Stage {
    uint32_t number, task_count;
    const PlanNode *root;
    StageInput *inputs; // From left to right: all sources, or all from other stages.
    uint32_t input_count;
    const char *changelog;

    // For a stage that sends its rows to another.
    const PlanNode *taker; // The tally or join that they are for. NULL in stage 0.
    Definition repartition;
    Expressions keys; // Which choose the partition.
    RowShape shape;
    uint32_t shape_sum;
    bool sends_parts; // Its root is that tally too, and folds the rows first.
    bool sends_news;  // Something downstream goes by time.
};

typedef enum {
    STAGING_USUAL,
    STAGING_HASHED, // Nothing is trusted to be in the right partition.
    STAGING_WHOLE,  // One task does it all.
} StagingKind;

typedef struct {
    Stage *stages[KAFKA_STAGES_MAX];
    uint32_t stage_count;
    uint32_t meeting_count; // The plan's tallies and joins.
    bool hashes_results;    // `staging_choose_task` of a result's key is the task that gives it.
} Staging;

typedef struct {
    const BoundQuery *query;
    const char *prefix; // Of the topics' names.
    StagingKind kind;   // A plan that cannot be divided is whole in any case.
    const QuerySettings *settings;
} StagingOrder;

MUST_CHECK bool staging_make(Staging *staging, const StagingOrder *order, Arena *arena,
                             Error *error);

const StageInput *stage_find_input(const Stage *stage, const PlanNode *node); // NULL if none is.

uint32_t staging_choose_task(Bytes keys, uint32_t task_count);

// `role` is "changelog" or "repartition".
MUST_CHECK const char *staging_name_topic(const char *prefix, const char *role, uint32_t stage,
                                          Arena *arena, Error *error);

uint32_t staging_count_stages_max(const PlanNode *plan); // In a staging of any kind.

#endif
