#include "sql/bind/changes.h"

#include "sql/aggregate/retraction.h"
#include "sql/parse/keyword.h"

// The scan whose retractions come out of this step, if any do.
static Step *step_find_retracting(const Step *step) {
    while (step->node.kind != PLAN_SCAN) {
        PlanKind kind = step->node.kind;
        if (kind == PLAN_AGGREGATE || kind == PLAN_TALLY || kind == PLAN_TABLE) return NULL;
        step = step->input;
    }
    const PlanChanges *changes = &step->node.scan.changes;
    return changes->exist && !changes->upserts ? (Step *)step : NULL;
}

bool step_retracts(const Step *step) {
    return step_find_retracting(step) != NULL;
}

static bool call_needs_order(const Deferred *call, const PlanCall *bound) {
    const AggregateMethods *methods = bound->aggregate.methods;
    return (methods->needs_order && methods->retract == NULL) ||
           (call->aggregate.request.order.keys.count == 0 &&
            words_include("first last", call->syntax->text));
}

static bool changes_bind_count(Binder *binder, PlanCall *call) {
    bool was_standard = binder->builder.standard;
    binder->builder.standard = true;
    bool is_bound = aggregate_bind(aggregate_find(BYTES("count")), &(AggregateRequest){0}, call,
                                   &binder->builder, binder->error);
    binder->builder.standard = was_standard;
    return is_bound;
}

bool changes_plan_calls(Scope *scope, PlanAggregate *plan, bool is_signed, Expressions *columns) {
    Binder *binder = scope->binder;
    PlanCall *calls = bind_allocate(binder, plan->call_count + 1, sizeof *calls);
    const Expression *change = make_lane(binder, LANE_CHANGE);
    if (calls == NULL || change == NULL) return false;
    uint32_t count = 0;
    for (uint32_t at = 0; at < scope->deferred_count; at++) {
        const Deferred *call = scope->deferred[at];
        if (call->kind != DEFERRED_AGGREGATE) continue;
        calls[count] = plan->calls[count];
        if (!call_needs_order(call, &calls[count++])) continue;
        bind_fail(binder, ERROR_NOT_SUPPORTED, call->syntax->place,
                  "%.*s depends on the order of its rows, which is lost when one is updated or "
                  "deleted",
                  BYTES_SHOWN(call->syntax->text));
        return bind_hint(binder, is_signed ? "give it an ORDER BY, or use arg_min or arg_max"
                                           : "use MIN or MAX");
    }
    if (!changes_bind_count(binder, &calls[count++])) return false;
    plan->calls = calls;
    plan->call_count = count;
    for (uint32_t at = 0; at < count; at++) {
        if (!aggregate_make_retractable(&calls[at], binder->arena, binder->error) ||
            (is_signed &&
             !aggregate_make_signed(&calls[at], change, binder->arena, binder->error))) {
            return false;
        }
    }
    return expressions_push(binder, columns, make_integer(binder, TYPE_BIGINT, 0));
}

const Expression *changes_group_exists(Binder *binder, const Step *step,
                                       const PlanAggregate *plan) {
    uint32_t count_column = plan->keys.count + plan->call_count - 1;
    return make_call(binder, ">", make_column(binder, step->node.row, count_column),
                     make_integer(binder, TYPE_BIGINT, 0));
}

static const Expression *change_compare(Binder *binder, const char *comparison, Change change) {
    return make_call(binder, comparison, make_lane(binder, LANE_CHANGE),
                     make_integer(binder, TYPE_TINYINT, change));
}

Step *changes_drop_old(Binder *binder, Step *step, Place place) {
    if (!step_retracts(step)) return step;
    step = step_make(binder, PLAN_FILTER, step, place);
    if (step == NULL) return NULL;
    step->node.filter = change_compare(binder, "<>", CHANGE_UPDATE_OLD);
    return step->node.filter != NULL ? step : NULL;
}

Step *changes_mark_deletes(Binder *binder, Step *result) {
    if (result == NULL || binder->options == NULL || !binder->options->marks_deletes ||
        !plan_reads_changes(&result->node)) {
        return result;
    }
    if (!binder_follows_ksql(binder) && !step_settle(binder, result)) return NULL;
    bool is_table = plan_is_table(&result->node);
    if (!is_table && !step_retracts(result) && result->flow != FLOW_UPDATES) return result;
    const Type *row = result->node.row;
    Rows rows = {0};
    for (uint32_t at = 0; at <= row->field_count; at++) {
        Column column = {BYTES(""), BYTES(DELETED_MARK), .role = COLUMN_PLAIN};
        if (at < row->field_count) column.name = row->fields[at].name;
        column.value = at < row->field_count
                           ? make_column(binder, row, at)
                           : change_compare(binder, "is not distinct from",
                                            is_table ? CHANGE_TOMBSTONE : CHANGE_RETRACT);
        if (!columns_push(binder, &rows.columns, column)) return NULL;
    }
    rows.step = columns_project(binder, result, rows.columns, result->place);
    if (rows.step == NULL) return NULL;
    rows.step->passes_all = true;
    return select_name_result(binder, &rows, result->place);
}

static bool changes_refuse(Binder *binder, const Step *step, const char *what, const char *hint) {
    bind_fail(binder, ERROR_NOT_SUPPORTED, step->place,
              "%s cannot take back a row of change data that is updated or deleted", what);
    return bind_hint(binder, hint);
}

static bool changes_check_join(Binder *binder, const Step *step) {
    const PlanJoin *join = &step->node.join;
    if (plan_joins_changes(&step->node)) {
        return changes_refuse(binder, step, "a join of streams",
                              "declare the change data with CREATE TABLE");
    }
    if (step_retracts(step->right) || join->kind == JOIN_INTERVAL || join->keep_right) {
        return changes_refuse(binder, step, "this join",
                              "put the change data first, and look its rows up in a --table");
    }
    const Step *table = step->right;
    while (table->input != NULL) {
        table = table->input;
    }
    uint32_t relation = table->node.scan.relation;
    bool table_changes = binder->options->endless && relation != RELATION_NONE &&
                         (binder->options->relations[relation].lanes & LANE_BIT(LANE_TOPIC)) != 0;
    return !table_changes ||
           changes_refuse(binder, step, "a join to a table that keeps changing",
                          "declare both with CREATE TABLE, in a file for `weir run`");
}

static bool steps_have_limit(const Step *step, const Step *scan) {
    while (step != scan && step->node.kind != PLAN_LIMIT) {
        step = step->input;
    }
    return step != scan;
}

static bool changes_check_grouping(Binder *binder, const Step *step, const Step *scan) {
    const PlanNode *node = &step->node;
    if (steps_have_limit(step, scan)) {
        return changes_refuse(binder, step, "LIMIT", "put the LIMIT after the GROUP BY");
    }
    bool is_by_arrival = node->kind == PLAN_TALLY ? node->tally.window.kind != WINDOW_NONE
                                                  : node->aggregate.window.kind == WINDOW_SESSION;
    return !is_by_arrival || changes_refuse(binder, step, "this window",
                                            "group by a bucket of one of the row's own times");
}

bool changes_settle(Binder *binder, Step *step, LaneSet *lanes) {
    static const char *const hint =
        "use GROUP BY first; without --follow, anything can follow that";
    PlanNode *node = &step->node;
    node->gives_old |= step_retracts(step);
    node->withdraws =
        node->kind == PLAN_FILTER && step->flow == FLOW_UPDATES && plan_reads_changes(node);
    if (node->kind == PLAN_SCAN && node->scan.changes.exist) *lanes |= LANE_BIT(LANE_CHANGE);
    if (node->kind == PLAN_JOIN && step_retracts(step->right)) {
        return changes_check_join(binder, step);
    }
    if (node->kind == PLAN_TABLE) *lanes &= ~LANE_BIT(LANE_DDL);
    Step *scan = step->input == NULL ? NULL : step_find_retracting(step->input);
    if (scan == NULL) return true;
    PlanChanges *changes = &scan->node.scan.changes;
    switch (node->kind) {
    case PLAN_AGGREGATE:
    case PLAN_TALLY: changes->is_exact = true; return changes_check_grouping(binder, step, scan);
    case PLAN_JOIN:
    case PLAN_UNNEST:
        changes->splits = true;
        *lanes &= ~LANE_BIT(LANE_DDL);
        return node->kind == PLAN_UNNEST || changes_check_join(binder, step);
    case PLAN_OVER: return changes_refuse(binder, step, "OVER", hint);
    case PLAN_DISTINCT: return changes_refuse(binder, step, "DISTINCT", hint);
    case PLAN_SORT: return changes_refuse(binder, step, "ORDER BY", hint);
    default: return true;
    }
}
