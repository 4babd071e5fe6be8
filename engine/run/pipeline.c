#include "engine/run/pipeline.h"

// Where a chain of operators is being built. It grows from its end towards its scan.
typedef struct {
    Pipeline *pipeline;
    Workshop workshop;
    Feed ***next_feed; // Shared by all of the pipeline's chains.
    size_t round;
    Operator *first;
    bool folds_early; // It changes state before a chunk's turn.
} Chain;

static const struct {
    OperatorMaker *make;
    bool needs_order, holds_rows;
} operator_kinds[] = {
    [PLAN_FILTER] = {filter_create, false, false},
    [PLAN_PROJECT] = {project_create, false, false},
    [PLAN_UNNEST] = {unnest_create, false, false},
    [PLAN_AGGREGATE] = {aggregate_create, false, true},
    [PLAN_DISTINCT] = {distinct_create, true, true},
    [PLAN_SORT] = {sort_create, true, true},
    [PLAN_LIMIT] = {limit_create, true, false},
};

// Puts a new operator at the front. It is NULL if making it failed.
static bool chain_prepend(Chain *chain, Operator *made, Error *error) {
    if (made == NULL) return false;
    Pipeline *pipeline = chain->pipeline;
    Operator **operators = arena_grow_array(&pipeline->arena, pipeline->operators,
                                            pipeline->operator_count, sizeof *operators, error);
    if (operators == NULL) {
        if (made->methods->destroy != NULL) made->methods->destroy(made);
        return false;
    }
    pipeline->operators = operators;
    operators[pipeline->operator_count++] = made;
    made->next = chain->first;
    chain->first = made;
    return true;
}

static bool chain_prepend_sequencer(Chain *chain, Error *error) {
    chain->folds_early = false;
    return chain_prepend(chain, sequencer_create(&chain->workshop, NULL, error), error);
}

static Feed *chain_take_feed(Chain *chain, Input *input, Error *error) {
    Feed **link = *chain->next_feed;
    if (*link == NULL) {
        bool is_taken = false;
        for (const Feed *feed = chain->pipeline->plant->feeds; feed != NULL; feed = feed->next) {
            is_taken = is_taken || feed->input == input;
        }
        *link = feed_create(input, is_taken, error);
        if (*link == NULL) return NULL;
    }
    *chain->next_feed = &(*link)->next;
    return *link;
}

static bool pipeline_add_flow(Pipeline *pipeline, size_t round, FlowPlan flow, Error *error) {
    Arena *arena = &pipeline->arena;
    while (pipeline->round_count <= round) {
        RoundPlan *rounds =
            arena_grow_array(arena, pipeline->rounds, pipeline->round_count, sizeof *rounds, error);
        if (rounds == NULL) return false;
        pipeline->rounds = rounds;
        pipeline->round_count++;
    }
    RoundPlan *plan = &pipeline->rounds[round];
    FlowPlan *flows = arena_grow_array(arena, plan->flows, plan->flow_count, sizeof flow, error);
    if (flows == NULL) return false;
    plan->flows = flows;
    flows[plan->flow_count++] = flow;
    return true;
}

static bool chain_start_at_scan(Chain *chain, const PlanNode *scan, Error *error) {
    Pipeline *pipeline = chain->pipeline;
    FlowPlan flow = {.scan = scan,
                     .first = chain->first,
                     .is_main = scan->scan.relation == 0,
                     .is_irrevocable = chain->folds_early && !pipeline->plant->can_rewind};
    if (scan->scan.relation != RELATION_NONE) {
        flow.feed = chain_take_feed(chain, &pipeline->plant->inputs[scan->scan.relation], error);
        if (flow.feed == NULL) return false;
    }
    pipeline->reads_all = pipeline->reads_all || (flow.is_main && scan->row->whole);
    return pipeline_add_flow(pipeline, chain->round, flow, error);
}

static bool chain_build(Chain *chain, const PlanNode *node, Error *error) {
    for (; node->kind != PLAN_SCAN; node = node->input) {
        OperatorMaker *make = operator_kinds[node->kind].make;
        if (make == NULL)
            return error_set(error, ERROR_NOT_SUPPORTED, "joins and OVER are not supported");
        if (!chain_prepend(chain, make(&chain->workshop, node, error), error)) return false;
        chain->pipeline->holds_rows |= operator_kinds[node->kind].holds_rows;
        chain->folds_early |= operator_kinds[node->kind].holds_rows;
        if (operator_kinds[node->kind].needs_order && !chain_prepend_sequencer(chain, error)) {
            return false;
        }
    }
    return chain_start_at_scan(chain, node, error);
}

bool pipeline_build(Pipeline *pipeline, const PlanNode *plan, Error *error) {
    Plant *plant = pipeline->plant;
    const QuerySettings *settings = plant->context.settings;
    Feed **next_feed = &plant->feeds;
    bool endless = settings->input_count > 0 && plant->inputs[0].source->endless;
    Chain chain = {pipeline, {settings, &pipeline->arena, endless}, &next_feed, 0, NULL, false};
    return chain_prepend(&chain, output_create(&chain.workshop, &plant->output, plan, error),
                         error) &&
           (!output_needs_order(&plant->output) || chain_prepend_sequencer(&chain, error)) &&
           chain_build(&chain, plan, error);
}

void pipeline_release(Pipeline *pipeline) {
    for (size_t at = 0; at < pipeline->operator_count; at++) {
        Operator *ending = pipeline->operators[at];
        if (ending->methods->destroy != NULL) ending->methods->destroy(ending);
    }
    arena_release(&pipeline->arena);
    *pipeline = (Pipeline){.plant = pipeline->plant};
}

RoundOutcome pipeline_run(Pipeline *pipeline, Error *error) {
    RoundOutcome outcome = ROUND_DONE;
    for (size_t at = pipeline->round_count; outcome == ROUND_DONE && at-- > 0;) {
        RoundPlan *round = &pipeline->rounds[at];
        size_t count = 0;
        for (size_t flow = 0; flow < round->flow_count; flow++) {
            const Feed *feed = round->flows[flow].feed;
            if (feed == NULL || !feed->finished) round->flows[count++] = round->flows[flow];
        }
        outcome = round_run(&pipeline->plant->context, round->flows, count, error);
        round->flow_count = outcome == ROUND_DONE ? 0 : count;
    }
    return outcome;
}

bool pipeline_adopt(Pipeline *pipeline, const Pipeline *narrower, Error *error) {
    bool is_alike = pipeline->operator_count == narrower->operator_count;
    for (size_t at = 0; is_alike && at < pipeline->operator_count; at++) {
        is_alike = pipeline->operators[at]->methods == narrower->operators[at]->methods;
    }
    if (!is_alike) return error_set(error, ERROR_MISFIT, "the query would need another plan");
    for (size_t at = 0; at < pipeline->operator_count; at++) {
        Operator *heir = pipeline->operators[at];
        if (heir->methods->adopt != NULL &&
            !heir->methods->adopt(heir, narrower->operators[at], error)) {
            return false;
        }
    }
    return true;
}
