// over_clause.c: the partition, order and frame after OVER, and the steps that compute such calls.
#include "base/value/calendar.h"
#include "sql/bind/scope.h"

// Fills in what the clause takes from a named window, which may build on those defined before it.
static bool over_inherit(Scope *scope, OverClause *clause) {
    const Query *query = scope->query;
    for (uint32_t count = query->over_count; name_given(clause->base);) {
        Suggestion suggestion = {.wanted = clause->base.text};
        while (count > 0 &&
               !rules_match_name(clause->base.text, query->overs[count - 1].name.text)) {
            suggest(&suggestion, query->overs[--count].name.text);
        }
        if (count == 0) {
            bind_fail(scope->binder, ERROR_BIND, clause->base.place, "there is no window \"%.*s\"",
                      BYTES_SHOWN(clause->base.text));
            return bind_hint_nearest(scope->binder, &suggestion);
        }
        const OverClause *base = &query->overs[--count];
        if ((base->partition.count > 0 && clause->partition.count > 0) ||
            (base->order.count > 0 && clause->order.count > 0) ||
            (base->unit != FRAME_UNSAID && clause->unit != FRAME_UNSAID)) {
            return bind_fail(scope->binder, ERROR_BIND, clause->base.place,
                             "what the window \"%.*s\" says cannot be said again here",
                             BYTES_SHOWN(clause->base.text));
        }
        OverClause merged = *base;
        if (clause->partition.count > 0) merged.partition = clause->partition;
        if (clause->order.count > 0) merged.order = clause->order;
        if (clause->unit != FRAME_UNSAID) {
            merged.unit = clause->unit;
            merged.start = clause->start;
            merged.end = clause->end;
        }
        *clause = merged;
    }
    return bind_spend(scope->binder, query->over_count / 16, query->place);
}

static bool over_bind_distance(Scope *scope, const Syntax *syntax, bool in_time,
                               int64_t *distance) {
    Binder *binder = scope->binder;
    const Expression *bound = bind_in(scope, (Clause){.name = "a frame"}, syntax);
    if (bound != NULL && !in_time && !type_is_integer(bound->type)) {
        return bind_fail(binder, ERROR_BIND, syntax->place, "this must be a whole number, not %s",
                         type_name(bound->type).text);
    }
    const Vector *value = bind_constant(binder, bound, in_time ? TYPE_INTERVAL : TYPE_BIGINT,
                                        "the edge of a frame", syntax->place);
    if (value == NULL) return false;
    *distance = value->nulls[0] ? -1 : in_time ? 0 : value->integers[0];
    if (in_time && !value->nulls[0] && !interval_to_microseconds(value->intervals[0], distance)) {
        bind_fail(binder, ERROR_NOT_SUPPORTED, syntax->place, "a frame in months is not supported");
        return bind_hint(binder, "give it in days");
    }
    return *distance >= 0 || bind_fail(binder, ERROR_BIND, syntax->place,
                                       "the edge of a frame cannot be negative or NULL");
}

static bool over_bind_edge(Scope *scope, const OverCall *over, FrameEdge edge, int64_t *offset) {
    if (edge.distance == NULL) {
        *offset = edge.direction == 0 ? 0 : edge.direction < 0 ? INT64_MIN : INT64_MAX;
        return true;
    }
    bool in_time = false;
    if (!over->call.frame_in_rows) {
        const Type *key = over->order.keys.count == 1 ? over->order.keys.items[0]->type : NULL;
        in_time = key != NULL && (key->kind == TYPE_TIMESTAMP || key->kind == TYPE_TIME);
        if (!in_time && (key == NULL || !type_is_integer(key) || key->layout != LAYOUT_INTEGER)) {
            return bind_fail(scope->binder, ERROR_NOT_SUPPORTED, edge.distance->place,
                             "a RANGE with a distance needs ORDER BY one time or integer");
        }
    }
    if (!over_bind_distance(scope, edge.distance, in_time, offset)) return false;
    *offset *= edge.direction;
    return true;
}

bool over_bind_clause(Scope *scope, Clause inside, const Syntax *call, OverCall *over) {
    OverClause clause = *call->clauses->over;
    if (!over_inherit(scope, &clause) ||
        !bind_all_in(scope, inside, clause.partition, &over->partition) ||
        !bind_order_in(scope, inside, clause.order, &over->order)) {
        return false;
    }
    for (uint32_t at = 0; at < over->order.keys.count; at++) {
        const Expression **key = &over->order.keys.items[at];
        *key = expression_order_key(&scope->binder->builder, *key, scope->binder->error);
        if (*key == NULL) return false;
    }
    // Frames and watermarks count in microseconds.
    const Expression **first = over->order.keys.items;
    if (over->order.keys.count > 0 &&
        ((*first)->type->kind == TYPE_DATE || (*first)->type->kind == TYPE_TIMESTAMPTZ)) {
        *first = make_cast(scope->binder, *first, TYPE_TIMESTAMP);
        if (*first == NULL) return false;
    }
    over->call =
        (PlanOverCall){.frame_in_rows = clause.unit == FRAME_ROWS, .frame_start = INT64_MIN};
    return clause.unit == FRAME_UNSAID ||
           (over_bind_edge(scope, over, clause.start, &over->call.frame_start) &&
            over_bind_edge(scope, over, clause.end, &over->call.frame_end));
}

static bool over_shares_step(const Deferred *first, const Deferred *other) {
    return other->kind == DEFERRED_OVER && other->value == NULL &&
           expressions_equal(first->over.partition, other->over.partition) &&
           sort_keys_equal(first->over.order, other->over.order);
}

static bool over_plan_call(Scope *scope, const Deferred *deferred, SortKeys arrival,
                           PlanOverCall *call) {
    const OverCall *over = &deferred->over;
    Place place = deferred->syntax->place;
    *call = over->call;
    return call->kind == OVER_AGGREGATE
               ? aggregate_call_plan(scope, &over->aggregate, arrival, &call->call, place)
               : scope_resolve_all(scope, over->call.call.arguments, &call->call.arguments, place);
}

// One step for this call and each later one that divides and orders the rows as it does.
static bool over_plan_step(Scope *scope, uint32_t first_index) {
    Binder *binder = scope->binder;
    const Deferred *first = scope->deferred[first_index];
    Place place = first->syntax->place;
    PlanOver plan = {0};
    SortKeys total = {0};
    Expressions results = {0};
    PlanOverCall *calls = bind_allocate(binder, scope->deferred_count - first_index, sizeof *calls);
    if (calls == NULL || !scope_resolve_all(scope, first->over.partition, &plan.partition, place) ||
        !scope_resolve_keys(scope, first->over.order, &plan.order, place) ||
        !sort_keys_push_all(binder, &total, plan.order) ||
        !sort_keys_push_all(binder, &total, scope->rows.arrival)) {
        return false;
    }
    plan.peer_key_count = plan.order.keys.count;
    plan.order = total; // So that no result depends on timing.
    for (uint32_t at = first_index; at < scope->deferred_count; at++) {
        const Deferred *call = scope->deferred[at];
        if (!over_shares_step(first, call)) continue;
        if (!over_plan_call(scope, call, total, &calls[plan.call_count++]) ||
            !expressions_push(binder, &results, call->placeholder)) {
            return false;
        }
    }
    plan.calls = calls;
    Step *input = scope->rows.step, *step = step_make(binder, PLAN_OVER, input, place);
    if (step == NULL || !step_set_row(binder, step, input->node.row, results)) return false;
    step->node.over = plan;
    scope->rows.step = step;
    for (uint32_t at = 0; at < results.count; at++) {
        Deferred *call = scope->deferred[results.items[at]->index];
        call->value = make_column(binder, step->node.row, step_width(input) + at);
        if (call->value == NULL) return false;
    }
    return true;
}

bool over_plan(Scope *scope) {
    for (uint32_t at = 0; at < scope->deferred_count; at++) {
        const Deferred *call = scope->deferred[at];
        if (call->kind == DEFERRED_OVER && call->value == NULL && !over_plan_step(scope, at)) {
            return false;
        }
    }
    return true;
}
