// Each column is reduced to a hash of how it is computed from the sources' columns, and all that
// holds state to one more. The hashes serve one comparison, and are never stored.
#include "engine/commit/likeness.h"

#include "base/hash.h"
#include "engine/operator/operator.h"
#include "sql/expression.h"
#include "window/table.h"

typedef struct {
    Arena arena;
    uint64_t state;
    const uint64_t *columns; // Those that expressions now read.
    Table known;             // Their hashes by address, since they share their parts.
    bool failed;
    Error *error;
} Tracer;

static uint64_t hash_then(uint64_t hash, uint64_t next) {
    return hash_bytes((Bytes){(const uint8_t *)&next, sizeof next}, hash);
}

#define HASH_OF(...) \
    hash_bytes(      \
        (Bytes){(const uint8_t *)(uint64_t[]){__VA_ARGS__}, sizeof((uint64_t[]){__VA_ARGS__})}, 0)

static void tracer_read(Tracer *tracer, const uint64_t *columns) {
    tracer->columns = columns;
    table_release(&tracer->known);
}

static uint64_t trace_expression(Tracer *tracer, const Expression *node) {
    if (node == NULL) return 0;
    if (node->kind == EXPRESSION_COLUMN) return tracer->columns[node->index];
    uintptr_t address = (uintptr_t)node;
    Bytes key = {(const uint8_t *)&address, sizeof address};
    const uint8_t *known = table_find(&tracer->known, key);
    if (known != NULL) return load_le64(known);
    uint64_t hash = HASH_OF(node->kind, node->index, node->type->kind, (uintptr_t)node->function);
    if (node->kind == EXPRESSION_CONSTANT) hash = hash_bytes(node->spelling, hash);
    for (uint32_t at = 0; at < node->argument_count; at++) {
        hash = hash_then(hash, trace_expression(tracer, node->arguments[at]));
    }
    uint8_t *entry = table_insert(&tracer->known, key, tracer->error);
    tracer->failed |= entry == NULL;
    if (entry != NULL) store_le64(entry, hash);
    return hash;
}

static uint64_t trace_all(Tracer *tracer, Expressions list) {
    uint64_t hash = list.count;
    for (uint32_t at = 0; at < list.count; at++) {
        hash = hash_then(hash, trace_expression(tracer, list.items[at]));
    }
    return hash;
}

static uint64_t trace_order(Tracer *tracer, SortKeys order) {
    Bytes orders = {(const uint8_t *)order.orders, order.keys.count * sizeof *order.orders};
    return hash_bytes(orders, trace_all(tracer, order.keys));
}

// A FILTER is part of what a call means, unlike a WHERE.
static uint64_t trace_call(Tracer *tracer, const PlanCall *call) {
    uint64_t arguments = trace_all(tracer, call->arguments);
    uint64_t filter = trace_expression(tracer, call->filter);
    return HASH_OF((uintptr_t)call->aggregate.methods, call->aggregate.state_size, arguments,
                   filter);
}

// What an operator that holds whole rows of the node keeps of each.
static uint64_t trace_held(const PlanNode *node, const uint64_t *columns) {
    uint64_t hash = operator_lanes(node);
    for (uint32_t at = 0; at < node->row->field_count; at++) {
        if (node->row->fields[at].type->kind != TYPE_UNUSED) hash = hash_then(hash, columns[at]);
    }
    return hash;
}

static uint64_t trace_groups(Tracer *tracer, const PlanAggregate *plan, uint64_t *columns) {
    const Windowing *window = &plan->window;
    uint64_t hash = HASH_OF(window->kind, window->key, (uint64_t)window->origin_us,
                            window->in_months, (uint64_t)window->size, (uint64_t)window->slide);
    for (uint32_t at = 0; at < plan->keys.count + plan->call_count; at++) {
        columns[at] = at < plan->keys.count
                          ? trace_expression(tracer, plan->keys.items[at])
                          : trace_call(tracer, &plan->calls[at - plan->keys.count]);
        hash = hash_then(hash, columns[at]);
    }
    return hash;
}

static uint64_t trace_over(Tracer *tracer, const PlanNode *node, uint64_t *columns) {
    const PlanOver *plan = &node->over;
    uint64_t hash = hash_then(trace_all(tracer, plan->partition), trace_order(tracer, plan->order));
    uint64_t *results = columns + node->input->row->field_count;
    for (uint32_t at = 0; at < plan->call_count; at++) {
        const PlanOverCall *call = &plan->calls[at];
        uint64_t inner = trace_call(tracer, &call->call);
        hash = results[at] =
            HASH_OF(hash, inner, call->kind, (uint64_t)call->shift, call->skip, call->ignores_nulls,
                    call->frame_in_rows, (uint64_t)call->frame_start, (uint64_t)call->frame_end);
    }
    return hash_then(hash, trace_held(node->input, columns));
}

static const uint64_t *trace_node(Tracer *tracer, const PlanNode *node);

// A table is read again at each start, so nothing on that side is state.
static bool trace_join(Tracer *tracer, const PlanNode *node, uint64_t *columns) {
    const PlanJoin *plan = &node->join;
    uint64_t state = tracer->state, left_keys = trace_all(tracer, plan->left_keys);
    const uint64_t *right = trace_node(tracer, plan->right);
    if (right == NULL) return false;
    tracer_read(tracer, right);
    uint64_t right_keys = trace_all(tracer, plan->right_keys);
    uint64_t hash = HASH_OF(plan->kind, plan->keep_left, plan->keep_right, left_keys, right_keys);
    for (uint32_t at = 0; at < plan->right->row->field_count; at++) {
        columns[node->input->row->field_count + at] = hash_then(hash, right[at]);
    }
    tracer->state =
        plan->kind == JOIN_LOOKUP || plan->kind == JOIN_ASOF
            ? state
            : HASH_OF(tracer->state, hash, node->timed, trace_held(node->input, columns),
                      trace_held(plan->right, right), (uint64_t)plan->least_difference,
                      (uint64_t)plan->greatest_difference);
    return true;
}

// `columns` start as the input's. Returns the hash of what the node holds, or 0.
static uint64_t trace_step(Tracer *tracer, const PlanNode *node, uint64_t *columns) {
    uint32_t width = node->input->row->field_count;
    switch (node->kind) {
    case PLAN_PROJECT:
        for (uint32_t at = 0; at < node->project.count; at++) {
            columns[at] = trace_expression(tracer, node->project.items[at]);
        }
        return 0;
    case PLAN_UNNEST:
        for (uint32_t at = width; at < node->row->field_count; at++) {
            columns[at] = hash_then(trace_all(tracer, node->unnest.lists), at - width);
        }
        return 0;
    case PLAN_AGGREGATE: return trace_groups(tracer, &node->aggregate, columns);
    case PLAN_TALLY: {
        PlanWindow window = node->tally.window;
        uint64_t groups = trace_groups(tracer, &node->tally.groups, columns);
        return HASH_OF(groups, window.kind, (uint64_t)window.size_ms, (uint64_t)window.advance_ms);
    }
    case PLAN_TABLE:
        return hash_then(trace_all(tracer, node->table.keys), trace_held(node, columns));
    case PLAN_OVER: return trace_over(tracer, node, columns);
    case PLAN_DISTINCT: return trace_all(tracer, node->distinct);
    case PLAN_SORT:
        return hash_then(trace_order(tracer, node->sort.order), trace_held(node, columns));
    case PLAN_LIMIT: return HASH_OF(node->limit.skip, node->limit.take);
    default: return 0;
    }
}

static const uint64_t *trace_node(Tracer *tracer, const PlanNode *node) {
    const Type *row = node->row;
    uint64_t *columns =
        arena_allocate_array(&tracer->arena, row->field_count, sizeof *columns, tracer->error);
    if (columns == NULL) return NULL;
    if (node->kind == PLAN_SCAN) {
        for (uint32_t at = 0; at < row->field_count; at++) {
            columns[at] = hash_bytes(row->fields[at].name, node->scan.relation);
        }
        return columns;
    }
    const uint64_t *input = trace_node(tracer, node->input);
    if (input == NULL) return NULL;
    if (node->kind != PLAN_AGGREGATE && node->kind != PLAN_TALLY) {
        memcpy(columns, input,
               MIN(row->field_count, node->input->row->field_count) * sizeof *input);
    }
    tracer_read(tracer, input);
    if (node->kind == PLAN_JOIN) return trace_join(tracer, node, columns) ? columns : NULL;
    uint64_t held = trace_step(tracer, node, columns);
    if (held != 0) tracer->state = HASH_OF(tracer->state, node->kind, node->timed, held);
    return columns;
}

static bool columns_include(const PlanNode *plan, const uint64_t *columns, uint64_t wanted) {
    for (uint32_t at = 0; at < plan->row->field_count; at++) {
        if (columns[at] == wanted) return true;
    }
    return false;
}

bool plans_compare(const PlanNode *before, const PlanNode *now, Likeness *likeness, Error *error) {
    Tracer tracer = {.known = table_empty(sizeof(uint64_t), NULL), .error = error};
    const uint64_t *old_columns = trace_node(&tracer, before);
    uint64_t old_state = tracer.state;
    tracer.state = 0;
    const uint64_t *columns = old_columns == NULL ? NULL : trace_node(&tracer, now);
    bool traced = columns != NULL && !tracer.failed;
    *likeness = tracer.state == old_state ? LIKENESS_CONTINUES : LIKENESS_OTHER_STATE;
    for (uint32_t at = 0;
         traced && *likeness == LIKENESS_CONTINUES && at < before->row->field_count; at++) {
        if (!columns_include(now, columns, old_columns[at])) *likeness = LIKENESS_OTHER_COLUMNS;
    }
    table_release(&tracer.known);
    arena_release(&tracer.arena);
    return traced;
}
