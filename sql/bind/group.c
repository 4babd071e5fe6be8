// group.c: GROUP BY and the aggregates.
#include "sql/bind/changes.h"
#include "sql/parse/keyword.h"

static const Clause group_clause = {"GROUP BY", .unnests = true, .subqueries = true,
                                    .aliases = true};
static const Clause aggregate_clause = {"an aggregate", .subqueries = true, .aliases = true};

// `f(fraction) WITHIN GROUP (ORDER BY x)` is `f(x, fraction ORDER BY x)`. To any other aggregate,
// WITHIN GROUP gives only an order.
static bool aggregate_take_ordered_set(Binder *binder, const Syntax *call, bool within_group,
                                       AggregateRequest *request) {
    bool needed = words_include("percentile_cont percentile_disc", call->text);
    if (!needed &&
        !(within_group && words_include("quantile_cont quantile_disc mode", call->text))) {
        return true;
    }
    if (request->order.keys.count != 1) {
        bind_fail(binder, ERROR_BIND, call->place, "%.*s needs WITHIN GROUP with one value",
                  BYTES_SHOWN(call->text));
        return bind_hint(binder, "write percentile_cont(0.95) WITHIN GROUP (ORDER BY x)");
    }
    Expressions arguments = {0};
    if (!expressions_push(binder, &arguments, request->order.keys.items[0])) return false;
    for (uint32_t at = 0; at < request->arguments.count; at++) {
        if (!expressions_push(binder, &arguments, request->arguments.items[at])) return false;
    }
    request->arguments = arguments;
    return true;
}

bool aggregate_call_read(Scope *scope, Clause inside, const Syntax *call,
                         AggregateCall *aggregate) {
    const CallClauses *clauses = call->clauses != NULL ? call->clauses : &(CallClauses){0};
    *aggregate = (AggregateCall){rules_find_aggregate(scope->binder, call->text),
                                 .request.distinct = clauses->distinct};
    AggregateRequest *request = &aggregate->request;
    SyntaxList arguments = call->arguments;
    if (syntax_is_call(call, "count") && arguments.count == 1 && !clauses->distinct &&
        arguments.items[0]->kind == SYNTAX_STAR && !arguments.items[0]->star->in_columns) {
        arguments.count = 0;
    }
    if (!bind_all_in(scope, inside, arguments, &request->arguments) ||
        !bind_order_in(scope, inside, clauses->order, &request->order)) {
        return false;
    }
    if (clauses->filter != NULL) {
        aggregate->filter = bind_condition(scope, inside, clauses->filter);
        if (aggregate->filter == NULL) return false;
    }
    if (clauses->ignore_nulls && request->arguments.count > 0) {
        const Expression *known =
            make_call(scope->binder, "is not null", request->arguments.items[0]);
        aggregate->filter = aggregate->filter == NULL ? known
                                                      : make_choice(scope->binder, EXPRESSION_AND,
                                                                    aggregate->filter, known);
        if (aggregate->filter == NULL) return false;
    }
    return aggregate_take_ordered_set(scope->binder, call, clauses->within_group, request);
}

const Type *aggregate_call_type(Scope *scope, const AggregateCall *aggregate) {
    PlanCall call;
    Binder *binder = scope->binder;
    bool bound = aggregate_bind(aggregate->function, &aggregate->request, &call, &binder->builder,
                                binder->error);
    return bound ? call.aggregate.result : NULL;
}

bool aggregate_call_plan(Scope *scope, const AggregateCall *aggregate, SortKeys arrival,
                         PlanCall *call, Place place) {
    Binder *binder = scope->binder;
    AggregateRequest request = {.distinct = aggregate->request.distinct,
                                .arrival = arrival,
                                .most_values = rules_most_values(binder, aggregate->function)};
    if (!scope_resolve_all(scope, aggregate->request.arguments, &request.arguments, place) ||
        !scope_resolve_keys(scope, aggregate->request.order, &request.order, place)) {
        return false;
    }
    if (!aggregate_bind(aggregate->function, &request, call, &binder->builder, binder->error)) {
        return error_place(binder->error, place);
    }
    call->filter = scope_resolve(scope, aggregate->filter, place);
    return call->filter != NULL || aggregate->filter == NULL;
}

static bool aggregate_calls_equal(const AggregateCall *left, const AggregateCall *right) {
    return left->function == right->function && left->filter == right->filter &&
           left->request.distinct == right->request.distinct &&
           expressions_equal(left->request.arguments, right->request.arguments) &&
           sort_keys_equal(left->request.order, right->request.order);
}

// Calls are shared only if they are also spelled alike. Otherwise sum(x) and sum(x::DOUBLE) would
// become one when x widens, and the plan would change its shape.
const Expression *bind_aggregate(Scope *scope, const Syntax *call) {
    if (!scope_permit(scope, scope->clause.aggregates, "an aggregate", call)) {
        if (strcmp(scope->clause.name, "WHERE") == 0) bind_hint(scope->binder, "use HAVING");
        return NULL;
    }
    AggregateCall aggregate;
    Bytes spelling;
    if (!aggregate_call_read(scope, aggregate_clause, call, &aggregate) ||
        !rules_name_item(scope->binder, call, &spelling)) {
        return NULL;
    }
    scope->aggregates = true;
    for (uint32_t at = 0; at < scope->deferred_count; at++) {
        const Deferred *other = scope->deferred[at];
        if (other->kind == DEFERRED_AGGREGATE &&
            aggregate_calls_equal(&other->aggregate, &aggregate) &&
            bytes_equal_any_case(other->spelling, spelling)) {
            return other->placeholder;
        }
    }
    const Type *type = aggregate_call_type(scope, &aggregate);
    Deferred *deferred = type == NULL ? NULL : scope_defer(scope, DEFERRED_AGGREGATE, call, type);
    if (deferred == NULL) return NULL;
    deferred->aggregate = aggregate;
    deferred->spelling = spelling;
    return deferred->placeholder;
}

// The item that a key names by its number, or a window's alias, which hides a column of its name:
// `TUMBLE(ts, ...) AS ts ... GROUP BY ts` means the window.
static bool group_find_item(Scope *scope, const Syntax *key, Item **item) {
    if (key->kind != SYNTAX_NAME) return items_find_numbered(scope, key, item);
    *item = scope_find_alias(scope, key->text);
    if (*item != NULL && !syntax_is_window((*item)->syntax)) *item = NULL;
    return true;
}

static bool group_declare_window(Scope *scope, const Syntax *call, Item *item) {
    if (item != NULL) item->in_use = true;
    bool declared = window_declare(scope, call);
    if (item != NULL) item->in_use = false;
    return declared;
}

static bool group_push_window(Scope *scope) {
    if (scope_find_key(scope, scope->window.start) >= 0) return true;
    scope->window.windowing.key = scope->keys.count;
    return expressions_push(scope->binder, &scope->keys, scope->window.start);
}

// With a window, its edges add nothing to the keys.
static bool group_names_edge(const Scope *scope, const Syntax *key) {
    if (scope->window.time == NULL || key->kind != SYNTAX_NAME) return false;
    for (uint32_t at = 0; at < scope->rows.columns.count; at++) {
        if (rules_match_name(key->text, scope->rows.columns.items[at].name)) return false;
    }
    return rules_match_name(key->text, BYTES("window_start")) != MATCH_NONE ||
           rules_match_name(key->text, BYTES("window_end")) != MATCH_NONE;
}

// The first pass finds the window, and the second binds the keys.
static bool group_bind_key(Scope *scope, const Syntax *key, bool first_pass) {
    Item *item;
    if (!group_find_item(scope, key, &item)) return false;
    const Syntax *meant = item != NULL ? item->syntax : key;
    if (syntax_is_window(meant)) {
        return first_pass ? group_declare_window(scope, meant, item) : group_push_window(scope);
    }
    if (first_pass || group_names_edge(scope, meant)) return true;
    return expressions_push(scope->binder, &scope->keys,
                            item != NULL ? bind_item(scope, item) : bind_expression(scope, key));
}

bool group_bind_keys(Scope *scope) {
    const Query *query = scope->query;
    scope->clause = group_clause;
    if (query->window != NULL && !window_declare(scope, query->window)) return false;
    for (uint32_t at = 0; at < scope->item_count && query->group_all; at++) {
        Item *item = &scope->items[at];
        if (syntax_is_window(item->syntax) && !group_declare_window(scope, item->syntax, item)) {
            return false;
        }
    }
    for (int pass = 0; pass < 2; pass++) {
        for (uint32_t at = 0; at < query->group.count; at++) {
            if (!group_bind_key(scope, query->group.items[at], pass == 0)) return false;
        }
    }
    scope->aggregates = query->grouped || query->window != NULL || query->having != NULL;
    return true;
}

bool group_bind_all_keys(Scope *scope) {
    for (uint32_t at = 0; at < scope->item_count && scope->query->group_all; at++) {
        const Expression *value = scope->items[at].value;
        if (value == scope->window.start && !group_push_window(scope)) return false;
        if (value->reach != 0 || scope_has_deferred(scope, value, DEFERRED_AGGREGATE) ||
            scope_has_deferred(scope, value, DEFERRED_WINDOW) ||
            scope_has_deferred(scope, value, DEFERRED_OVER)) {
            continue;
        }
        if (!expressions_push(scope->binder, &scope->keys, value)) return false;
    }
    return scope->window.time == NULL || group_push_window(scope);
}

static bool group_plan_keys(Scope *scope, Expressions *keys, Place place) {
    for (uint32_t at = 0; at < scope->keys.count; at++) {
        const Expression *key = scope->keys.items[at];
        if (key == scope->window.start) key = scope->window.time;
        if (!expressions_push(scope->binder, keys, scope_resolve(scope, key, place))) {
            return false;
        }
    }
    return true;
}

static bool group_find_arrival(Scope *scope, const PlanAggregate *plan, SortKeys *arrival) {
    if (scope->window.time != NULL && !scope->rows.sorted) {
        CHECK(plan->window.key < plan->keys.count);
        const Expression *time = plan->keys.items[plan->window.key];
        if (!sort_keys_push(scope->binder, arrival, time, (KeyOrder){0})) return false;
    }
    return sort_keys_push_all(scope->binder, arrival, scope->rows.arrival);
}

bool group_plan_calls(Scope *scope, SortKeys arrival, PlanAggregate *plan, Expressions *results) {
    Binder *binder = scope->binder;
    PlanCall *calls = bind_allocate(binder, scope->deferred_count, sizeof *calls);
    if (calls == NULL) return false;
    plan->calls = calls;
    for (uint32_t at = 0; at < scope->deferred_count; at++) {
        const Deferred *call = scope->deferred[at];
        if (call->kind != DEFERRED_AGGREGATE) continue;
        if (!aggregate_call_plan(scope, &call->aggregate, arrival, &calls[plan->call_count++],
                                 call->syntax->place) ||
            !expressions_push(binder, results, call->placeholder)) {
            return false;
        }
    }
    return true;
}

// The groups arrive in the order of their keys.
bool group_enter(Scope *scope, Step *step, Expressions columns) {
    Binder *binder = scope->binder;
    for (uint32_t at = 0; at < scope->deferred_count; at++) {
        scope->deferred[at]->value = NULL;
    }
    scope->rows =
        (Rows){.step = step, .columns = scope->rows.columns, .key = {true, scope->keys.count}};
    scope->grouped_row = step->node.row;
    scope->past_grouping = true;
    for (uint32_t at = 0; at < columns.count; at++) {
        const Expression *column = make_column(binder, step->node.row, at);
        if (column == NULL) return false;
        if (at < scope->keys.count) {
            if (!sort_keys_push(binder, &scope->rows.arrival, column, (KeyOrder){0})) return false;
        } else if (columns.items[at]->kind == EXPRESSION_PLACEHOLDER) {
            scope->deferred[columns.items[at]->index]->value = column;
        }
    }
    return true;
}

bool group_plan(Scope *scope) {
    if (!scope->aggregates) return true;
    Binder *binder = scope->binder;
    const Query *query = scope->query;
    Place place = query->grouped ? query->group_place : query->place;
    if (scope->window.time != NULL) {
        place = scope->deferred[scope->window.start->index]->syntax->place;
    }
    PlanAggregate plan = {.window = scope->window.windowing};
    Expressions columns = {0};
    if (!unnest_plan(scope, true) || !group_plan_keys(scope, &plan.keys, place)) return false;
    for (uint32_t at = 0; at < plan.keys.count; at++) {
        if (!expressions_push(binder, &columns, plan.keys.items[at])) return false;
    }
    SortKeys arrival = {0};
    bool retracts = step_retracts(scope->rows.step); // A row that is taken back arrives anew.
    if ((!retracts && !group_find_arrival(scope, &plan, &arrival)) ||
        !group_plan_calls(scope, arrival, &plan, &columns) ||
        (retracts && !changes_plan_calls(scope, &plan, true, &columns))) {
        return false;
    }
    Step *step = step_make(binder, PLAN_AGGREGATE, scope->rows.step, place);
    if (step == NULL) return false;
    step->node.aggregate = plan;
    if (!step_settle(binder, step->input) || !step_inherit_window(binder, step)) return false;
    if (step->node.aggregate.window.kind != WINDOW_NONE) {
        const Expression *end = scope->window.time != NULL
                                    ? scope->window.end
                                    : make_integer(binder, TYPE_TIMESTAMP, 0);
        if (!expressions_push(binder, &columns, end)) return false;
    }
    if (!step_set_row(binder, step, NULL, columns) || !group_enter(scope, step, columns)) {
        return false;
    }
    if (!retracts || plan.keys.count == 0) return true;
    scope->rows.step = step_filter(binder, step, changes_group_exists(binder, step, &plan), place);
    return scope->rows.step != NULL;
}
