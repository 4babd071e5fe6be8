#include "engine/run/pipeline.h"

#include "engine/change/change.h"
#include "engine/cluster/exchange.h"
#include "engine/cluster/task.h"
#include "engine/operator/join.h"
#include "engine/operator/tap.h"
#include "engine/source/latest.h"

// Where a chain of operators is being built. It grows from its end towards its scan.
typedef struct {
    Pipeline *pipeline;
    Workshop workshop;
    Feed ***next_feed; // Shared by all of the pipeline's chains.
    size_t round;
    Operator *first;
    bool folds_early; // It changes state before a chunk's turn.
    bool goes_first;  // It is a table that a stream looks up.
    bool is_rebuilt;  // See `FlowPlan`, for these three.
    bool is_paired;
    const atomic_bool *is_ahead;
    Source *changes; // It carries these to a table, in place of its scan's own records.
} Chain;

static const struct {
    OperatorMaker *make;
    bool needs_order, holds_rows;
} operator_kinds[] = {
    [PLAN_FILTER] = {filter_create, false, false},
    [PLAN_PROJECT] = {project_create, false, false},
    [PLAN_UNNEST] = {unnest_create, false, false},
    [PLAN_AGGREGATE] = {aggregate_create, false, true},
    [PLAN_OVER] = {over_create, true, true},
    [PLAN_DISTINCT] = {distinct_create, true, true},
    [PLAN_SORT] = {sort_create, true, true},
    [PLAN_LIMIT] = {limit_create, true, false},
};

static bool operators_add(Operators *list, Operator *added, Arena *arena, Error *error) {
    Operator **items = arena_grow_array(arena, list->items, list->count, sizeof *items, error);
    if (items == NULL) return false;
    items[list->count] = added;
    *list = (Operators){items, list->count + 1};
    return true;
}

// Puts a new operator at the front. It is NULL if making it failed.
static bool chain_prepend(Chain *chain, Operator *made, Error *error) {
    if (made == NULL) return false;
    Pipeline *pipeline = chain->pipeline;
    if (!operators_add(&pipeline->operators, made, &pipeline->arena, error)) {
        if (made->methods->destroy != NULL) made->methods->destroy(made);
        return false;
    }
    made->next = chain->first;
    chain->first = made;
    return made->methods->save == NULL || chain->is_rebuilt ||
           operators_add(&pipeline->kept, made, &pipeline->arena, error);
}

static bool chain_prepend_sequencer(Chain *chain, Error *error) {
    chain->folds_early = false;
    return chain_prepend(chain, sequencer_create(&chain->workshop, NULL, error), error);
}

static Source *chain_open_source(const Chain *chain, const Input *input, Error *error) {
    if (chain->changes != NULL) return chain->changes;
    const Feed *taken = chain->pipeline->plant->feeds;
    while (taken != NULL && taken->source != input->source) {
        taken = taken->next;
    }
    if (taken == NULL) return input->source;
    if (input->source->can_rewind) return input_open_source(input, error);
    error_set(error, ERROR_NOT_SUPPORTED,
              "the query reads \"%s\" twice, but it can be read only once", input->name);
    error_hint(error, "save it to a file first");
    return NULL;
}

// A scan has the same feed in each of a query's pipelines.
static Feed *chain_take_feed(Chain *chain, uint32_t relation, Error *error) {
    Feed **link = *chain->next_feed;
    if (*link == NULL) {
        Input *input = relation == RELATION_NONE ? NULL : &chain->pipeline->plant->inputs[relation];
        Source *source = input == NULL ? NULL : chain_open_source(chain, input, error);
        if (input == NULL || source != NULL) *link = feed_create(input, source, error);
        if (*link == NULL) return NULL;
    }
    *chain->next_feed = &(*link)->next;
    return *link;
}

// Puts a round at this place. Those that were there or beyond will run before it.
static bool pipeline_insert_round(Pipeline *pipeline, size_t place, Error *error) {
    RoundPlan *rounds = arena_grow_array(&pipeline->arena, pipeline->rounds, pipeline->round_count,
                                         sizeof *rounds, error);
    if (rounds == NULL) return false;
    pipeline->rounds = rounds;
    memmove(rounds + place + 1, rounds + place, (pipeline->round_count++ - place) * sizeof *rounds);
    rounds[place] = (RoundPlan){0};
    return true;
}

static bool chain_start_at_scan(Chain *chain, const PlanNode *scan, Error *error) {
    Pipeline *pipeline = chain->pipeline;
    if (pipeline->is_dry) return true;
    bool can_undo = pipeline->plant->can_rewind && !pipeline->plant->is_wary;
    FlowPlan flow = {.scan = scan,
                     .feed = chain_take_feed(chain, scan->scan.relation, error),
                     .first = chain->first,
                     .is_main = scan->scan.relation == 0,
                     .is_irrevocable = chain->folds_early && !can_undo,
                     .is_rebuilt = chain->is_rebuilt,
                     .is_background = chain->changes != NULL,
                     .is_paired = chain->is_paired,
                     .is_ahead = chain->is_ahead};
    RoundPlan *round = &pipeline->rounds[chain->round];
    FlowPlan *flows =
        arena_grow_array(&pipeline->arena, round->flows, round->flow_count, sizeof flow, error);
    if (flow.feed == NULL || flows == NULL) return false;
    flow.feed->is_rebuilt = flow.is_rebuilt;
    round->flows = flows;
    flows[round->flow_count++] = flow;
    pipeline->reads_all = pipeline->reads_all || (flow.is_main && scan->row->whole);
    return true;
}

static bool chain_build(Chain *chain, const PlanNode *node, Error *error);

// Builds the chain of a join's right side, which ends in `end`.
static bool chain_build_right(Chain right, Operator *end, Error *error) {
    right.first = NULL;
    return chain_prepend(&right, end, error) && chain_prepend_sequencer(&right, error) &&
           chain_build(&right, end->node->join.right, error);
}

// The changes of a topic that is a table, if each can be followed through to the rows of `node`.
static Source *plan_find_changes(const PlanNode *node, const Feed *feed) {
    while (node->kind == PLAN_FILTER || node->kind == PLAN_PROJECT || node->kind == PLAN_UNNEST) {
        node = node->input;
    }
    return node->kind == PLAN_SCAN && feed->input != NULL ? latest_source_changes(feed->source)
                                                          : NULL;
}

static bool chain_prepend_lookup(Chain *chain, const PlanNode *node, Error *error) {
    Operator *left = lookup_create(&chain->workshop, node, error);
    if (!chain_prepend(chain, left, error)) return false;
    Chain right = {chain->pipeline, chain->workshop, chain->next_feed,
                   .round = chain->pipeline->round_count, .is_rebuilt = true};
    right.workshop.endless = false;
    Feed **own_feed = *chain->next_feed;
    if (!pipeline_insert_round(chain->pipeline, right.round, error) ||
        !chain_build_right(right, lookup_create_right(&right.workshop, left, false, error),
                           error)) {
        return false;
    }
    right.round = chain->round;
    right.changes = chain->workshop.endless && !chain->pipeline->is_dry
                        ? plan_find_changes(node->join.right, *own_feed)
                        : NULL;
    return (right.changes == NULL ||
            chain_build_right(right, lookup_create_right(&right.workshop, left, true, error),
                              error)) &&
           chain_prepend(chain, sequencer_create(&chain->workshop, lookup_needs_order(left), error),
                         error);
}

// Without watermarks the right side is read first, so that the left one need not be held. It can
// give results already, so it comes after the tables that those will look up.
static bool chain_prepend_interval(Chain *chain, const PlanNode *node, Error *error) {
    Operator *left = interval_create(&chain->workshop, node, error);
    if (!chain_prepend(chain, left, error)) return false;
    Operator *end = interval_create_right(&chain->workshop, left, error);
    if (end == NULL) return false;
    chain->is_paired = true;
    Chain right = *chain;
    right.is_ahead = interval_is_ahead(end);
    chain->is_ahead = interval_is_ahead(left);
    return (node->timed || pipeline_insert_round(chain->pipeline, ++right.round, error)) &&
           chain_build_right(right, end, error) && chain_prepend_sequencer(chain, error);
}

static bool chain_prepend_change_join(Chain *chain, const PlanNode *node, Error *error) {
    chain->pipeline->holds_rows = true;
    Operator *left = change_join_create(&chain->workshop, node, error);
    if (!chain_prepend(chain, left, error)) return false;
    Chain right = *chain;
    right.goes_first = node->join.kind == JOIN_STREAM_TABLE;
    return chain_build_right(right, change_join_create_right(&right.workshop, left, error),
                             error) &&
           chain_prepend_sequencer(chain, error);
}

static PaceInput *chain_add_pace(Chain *chain, Error *error) {
    PaceInput *input = pace_add_input(chain->workshop.pace, chain->goes_first, error);
    if (input != NULL) chain->is_ahead = &input->is_ahead;
    return input;
}

static bool chain_prepend_stamp(Chain *chain, const PlanNode *node, Error *error) {
    const PlanNode *below = node->input;
    while (below->kind != PLAN_SCAN && below->kind != PLAN_STAMP) {
        below = below->input;
    }
    PaceInput *input = NULL;
    if (below->kind == PLAN_SCAN && (input = chain_add_pace(chain, error)) == NULL) return false;
    return chain_prepend(chain, stamp_create(&chain->workshop, node, input, error), error);
}

// These two change no state before a chunk's turn.
static bool chain_prepend_keeper(Chain *chain, const PlanNode *node, Error *error) {
    bool is_table = node->kind == PLAN_TABLE;
    bool needs_order = is_table ? keyed_table_needs_order(node)
                                : tally_needs_order(node, chain->workshop.settings);
    OperatorMaker *make = is_table ? keyed_table_create : tally_create;
    chain->pipeline->holds_rows |= !is_table || needs_order;
    return chain_prepend(chain, make(&chain->workshop, node, error), error) &&
           (!needs_order || chain_prepend_sequencer(chain, error));
}

static bool chain_prepend_node(Chain *chain, const PlanNode *node, Error *error) {
    if (node->kind == PLAN_STAMP) return chain_prepend_stamp(chain, node, error);
    if (node->kind == PLAN_TABLE || node->kind == PLAN_TALLY) {
        return chain_prepend_keeper(chain, node, error);
    }
    if (plan_joins_changes(node)) return chain_prepend_change_join(chain, node, error);
    if (node->kind == PLAN_JOIN) {
        chain->pipeline->holds_rows = true;
        return node->join.kind == JOIN_INTERVAL ? chain_prepend_interval(chain, node, error)
                                                : chain_prepend_lookup(chain, node, error);
    }
    OperatorMaker *make = operator_kinds[node->kind].make;
    chain->pipeline->holds_rows |= operator_kinds[node->kind].holds_rows;
    chain->folds_early |= operator_kinds[node->kind].holds_rows;
    bool needs_order = operator_kinds[node->kind].needs_order ||
                       (node->kind == PLAN_UNNEST && unnest_needs_order(node));
    return chain_prepend(chain, make(&chain->workshop, node, error), error) &&
           (!needs_order || chain_prepend_sequencer(chain, error));
}

static bool chain_start_at_cut(Chain *chain, const StageInput *input, Error *error) {
    PaceInput *pace = NULL;
    if (input->sender->sends_news && (pace = chain_add_pace(chain, error)) == NULL) return false;
    Operator *inbox = inbox_create(&chain->workshop, input->sender, chain->first, pace, error);
    return chain_prepend(chain, inbox, error) && chain_prepend_sequencer(chain, error) &&
           chain_start_at_scan(chain, &input->scan, error);
}

// A task runs only as much of the plan as lies above the inputs of its stage.
static bool chain_build(Chain *chain, const PlanNode *node, Error *error) {
    const Task *task = chain->workshop.settings->task;
    const StageInput *input = NULL;
    for (;; node = node->input) {
        if (task != NULL) input = stage_find_input(task->stage, node);
        if (input != NULL || node->kind == PLAN_SCAN) break;
        if (!chain_prepend_node(chain, node, error)) return false;
    }
    if (input != NULL && input->sender != NULL) return chain_start_at_cut(chain, input, error);
    if (input != NULL) node = &input->scan;
    if (node->scan.changes.exist &&
        (!chain_prepend(chain, recall_create(&chain->workshop, node, error), error) ||
         !chain_prepend_sequencer(chain, error))) {
        return false;
    }
    return chain_start_at_scan(chain, node, error);
}

// Builds all of a stage that sends its rows to another.
static bool chain_build_sender(Chain *chain, const Stage *stage, Error *error) {
    Operator *outbox = outbox_create(&chain->workshop, chain->pipeline->plant->output.sink, error);
    if (!chain_prepend(chain, outbox, error)) return false;
    if (!stage->sends_parts) {
        return chain_prepend_sequencer(chain, error) && chain_build(chain, stage->root, error);
    }
    if (!chain_prepend_keeper(chain, stage->root, error)) return false;
    outbox_take_parts(outbox, chain->first);
    return chain_build(chain, stage->root->input, error);
}

static bool chain_prepend_ending(Chain *chain, Error *error) {
    const Pipeline *pipeline = chain->pipeline;
    Output *output = &pipeline->plant->output;
    const Workshop *workshop = &chain->workshop;
    Tap *tap = workshop->settings->tap;
    return ((tap != NULL && tap->is_end) ||
            chain_prepend(chain, output_create(workshop, output, pipeline->plan, error), error)) &&
           (tap == NULL ||
            chain_prepend(chain, tap->create(tap, workshop, pipeline->plan, error), error)) &&
           ((tap == NULL && !output_needs_order(output)) || chain_prepend_sequencer(chain, error));
}

bool pipeline_build(Pipeline *pipeline, Error *error) {
    const PlanNode *plan = pipeline->plan;
    Plant *plant = pipeline->plant;
    const QuerySettings *settings = plant->context.settings;
    Feed **next_feed = &plant->feeds;
    Workshop workshop = {settings, &pipeline->arena, plant_is_endless(plant), .disk = plant->disk};
    workshop.pace = pace_create(settings->coalesces, &pipeline->arena, error);
    Chain chain = {pipeline, workshop, &next_feed, .first = NULL};
    if (workshop.pace == NULL || !pipeline_insert_round(pipeline, chain.round, error)) return false;
    if (settings->task != NULL && settings->task->stage->taker != NULL) {
        return chain_build_sender(&chain, settings->task->stage, error);
    }
    return (pipeline->is_dry || chain_prepend_ending(&chain, error)) &&
           chain_build(&chain, plan, error);
}

void pipeline_release(Pipeline *pipeline) {
    for (size_t at = 0; at < pipeline->operators.count; at++) {
        Operator *ending = pipeline->operators.items[at];
        if (ending->methods->destroy != NULL) ending->methods->destroy(ending);
    }
    arena_release(&pipeline->arena);
    *pipeline = (Pipeline){.plant = pipeline->plant};
}

// Keeps the flows that are due, and says whether the round has any to wait for.
static bool round_plan_sift(RoundPlan *round) {
    size_t count = 0;
    bool has_foreground = false;
    for (size_t at = 0; at < round->flow_count; at++) {
        round->flows[at].feed->finished = !flow_is_due(&round->flows[at]);
        if (round->flows[at].feed->finished) continue;
        has_foreground |= !round->flows[at].is_background;
        round->flows[count++] = round->flows[at];
    }
    round->flow_count = count;
    return has_foreground;
}

static RoundOutcome round_plan_run(const RoundPlan *round, RoundContext *context, Error *error) {
    RoundOutcome outcome = flows_run(context, round->flows, round->flow_count, error);
    if (outcome != ROUND_PAUSED && outcome != ROUND_STOPPED) return outcome;
    return flows_prepare_commit(context, round->flows, round->flow_count, outcome == ROUND_STOPPED,
                                error)
               ? outcome
               : ROUND_FAILED;
}

RoundOutcome pipeline_run(Pipeline *pipeline, Error *error) {
    RoundOutcome outcome = ROUND_DONE;
    for (size_t at = pipeline->round_count; at-- > 0;) {
        RoundPlan *round = &pipeline->rounds[at];
        while (outcome == ROUND_DONE && round_plan_sift(round)) {
            outcome = round_plan_run(round, &pipeline->plant->context, error);
        }
    }
    return outcome;
}

bool operators_adopt(Operators heirs, Operators narrower, Error *error) {
    bool is_alike = heirs.count == narrower.count;
    for (size_t at = 0; is_alike && at < heirs.count; at++) {
        is_alike = heirs.items[at]->methods == narrower.items[at]->methods;
    }
    if (!is_alike) return error_set(error, ERROR_MISFIT, "the query would need another plan");
    for (size_t at = 0; at < heirs.count; at++) {
        Operator *heir = heirs.items[at];
        if (heir->methods->adopt != NULL &&
            !heir->methods->adopt(heir, narrower.items[at], error)) {
            return false;
        }
    }
    return true;
}
