// subquery.c: subqueries inside expressions. None may read the query around it, so each becomes a
// lookup that keeps every row and takes one match at most.
#include "sql/bind/scope.h"

static bool subquery_bind_rows(Scope *scope, const Syntax *syntax, Rows *rows) {
    Binder *binder = scope->binder;
    uint32_t parameter_count = binder->builder.parameter_count;
    binder->builder.parameter_count = 0;
    bool bound = bind_query(binder, syntax->query, scope->visible, scope, rows);
    binder->builder.parameter_count = parameter_count;
    if (!bound || syntax->kind == SYNTAX_EXISTS || rows->columns.count == 1) return bound;
    return bind_fail(binder, ERROR_BIND, syntax->query->place,
                     "this subquery must have one column, not %" PRIu32, rows->columns.count);
}

const Expression *bind_subquery(Scope *scope, const Syntax *syntax) {
    if (!scope_permit(scope, scope->clause.subqueries, "a subquery", syntax)) return NULL;
    const Expression *sought = NULL;
    if (syntax->kind == SYNTAX_IN_QUERY) {
        sought = bind_in(scope, scope->clause, syntax->arguments.items[0]);
        if (sought == NULL) return NULL;
    }
    for (uint32_t at = 0; at < scope->deferred_count; at++) {
        const Deferred *other = scope->deferred[at];
        if (other->syntax == syntax && other->sought == sought) return other->placeholder;
    }
    Rows rows;
    if (!subquery_bind_rows(scope, syntax, &rows)) return NULL;
    const Type *type =
        syntax->kind == SYNTAX_SUBQUERY ? rows.columns.items[0].value->type : type_of(TYPE_BOOLEAN);
    Deferred *deferred = scope_defer(scope, DEFERRED_SUBQUERY, syntax, type);
    if (deferred == NULL) return NULL;
    deferred->sought = sought;
    return deferred->placeholder;
}

static Step *subquery_join(Scope *scope, Rows *rows, const Expression **matched, Place place) {
    Step *join = rows_join(scope->binder, &scope->rows, rows, matched, place);
    if (join == NULL) return NULL;
    join->node.join.keep_left = join->node.join.first_only = true;
    return scope->rows.step = join;
}

// Joins one row about the subquery's column: its rows, its values that are not NULL, and the least.
enum { SUMMARY_ROWS, SUMMARY_VALUES, SUMMARY_LEAST };
static bool subquery_join_summary(Scope *scope, const Syntax *syntax, uint32_t count,
                                  Rows *summary) {
    Binder *binder = scope->binder;
    Rows rows;
    if (!subquery_bind_rows(scope, syntax, &rows)) return false;
    Step *step = step_make(binder, PLAN_AGGREGATE, rows.step, syntax->place);
    PlanCall *calls = step == NULL ? NULL : bind_allocate(binder, count, sizeof *calls);
    if (calls == NULL) return false;
    step->node.aggregate = (PlanAggregate){.calls = calls, .call_count = count};
    *summary = (Rows){.step = step};
    Expressions results = {0};
    for (uint32_t at = 0; at < count; at++) {
        const AggregateFunction *function =
            aggregate_find(at == SUMMARY_LEAST ? BYTES("min") : BYTES("count"));
        AggregateRequest request = {
            .arguments = {&rows.columns.items[0].value, at != SUMMARY_ROWS}};
        if (!aggregate_bind(function, &request, &calls[at], &binder->builder, binder->error)) {
            return false;
        }
        Column result = {BYTES(""), BYTES(""),
                         .value = expression_input(&binder->builder, EXPRESSION_COLUMN, at,
                                                   calls[at].aggregate.result, binder->error)};
        if (!columns_push(binder, &summary->columns, result) ||
            !expressions_push(binder, &results, result.value)) {
            return false;
        }
    }
    const Expression *matched;
    return step_set_row(binder, step, NULL, results) &&
           subquery_join(scope, summary, &matched, syntax->place) != NULL;
}

static bool step_gives_one_row(const Step *step) {
    for (; step->input != NULL; step = step->input) {
        const PlanNode *node = &step->node;
        if (node->kind == PLAN_AGGREGATE && node->aggregate.keys.count == 0) return true;
        if (node->kind == PLAN_LIMIT && node->limit.take <= 1) return true;
        if (node->kind == PLAN_UNNEST || (node->kind == PLAN_JOIN && !node->join.first_only)) {
            return false;
        }
    }
    return step->node.scan.relation == RELATION_NONE;
}

// Where a second row cannot be ruled out, it fails the rows that need the value.
static const Expression *subquery_plan_value(Scope *scope, const Syntax *syntax, Rows *rows) {
    Binder *binder = scope->binder;
    const Expression *matched;
    if (step_gives_one_row(rows->step)) {
        return subquery_join(scope, rows, &matched, syntax->place) == NULL
                   ? NULL
                   : rows->columns.items[0].value;
    }
    Rows summary;
    if (!subquery_join_summary(scope, syntax, SUMMARY_LEAST + 1, &summary)) return NULL;
    const Column *columns = summary.columns.items;
    const Expression *several =
        make_call(binder, ">", columns[SUMMARY_ROWS].value, make_integer(binder, TYPE_BIGINT, 1));
    const Expression *reason =
        make_text(binder, BYTES("a subquery that is used as a value gave more than one row"));
    return make_choice(binder, EXPRESSION_CASE, several, make_call(binder, "error", reason),
                       columns[SUMMARY_LEAST].value);
}

// With no match, IN is FALSE if the subquery is empty or no NULL is involved, and otherwise NULL.
static const Expression *subquery_plan_in(Scope *scope, const Deferred *subquery, Rows *rows) {
    Binder *binder = scope->binder;
    const Syntax *syntax = subquery->syntax;
    const Expression *sought = scope_resolve(scope, subquery->sought, syntax->place), *matched;
    Step *join = sought == NULL ? NULL : subquery_join(scope, rows, &matched, syntax->place);
    if (join == NULL ||
        !expressions_push(binder, &join->terms,
                          make_call(binder, "=", sought, rows->columns.items[0].value))) {
        return NULL;
    }
    if (subquery->null_is_false) return matched;
    Rows summary;
    if (!subquery_join_summary(scope, syntax, SUMMARY_VALUES + 1, &summary)) return NULL;
    const Expression *count = summary.columns.items[SUMMARY_ROWS].value;
    const Expression *empty = make_call(binder, "=", count, make_integer(binder, TYPE_BIGINT, 0));
    const Expression *certain =
        make_choice(binder, EXPRESSION_AND, make_call(binder, "is not null", sought),
                    make_call(binder, "=", count, summary.columns.items[SUMMARY_VALUES].value));
    return make_choice(binder, EXPRESSION_CASE, matched, matched,
                       make_choice(binder, EXPRESSION_OR, empty, certain),
                       make_integer(binder, TYPE_BOOLEAN, false));
}

bool subquery_plan(Scope *scope, Deferred *subquery) {
    Binder *binder = scope->binder;
    const Syntax *syntax = subquery->syntax;
    Rows rows;
    if (!subquery_bind_rows(scope, syntax, &rows) || !step_settle(binder, rows.step)) return false;
    if (rows.step->flow != FLOW_ENDS) {
        bind_fail(binder, ERROR_NOT_SUPPORTED, syntax->query->place,
                  "this subquery reads an endless stream, so its answer is never known");
        return bind_hint(binder, "give its source to --table");
    }
    const Expression *matched;
    if (syntax->kind == SYNTAX_SUBQUERY) {
        subquery->value = subquery_plan_value(scope, syntax, &rows);
    } else if (syntax->kind == SYNTAX_IN_QUERY) {
        subquery->value = subquery_plan_in(scope, subquery, &rows);
    } else if (subquery_join(scope, &rows, &matched, syntax->place) != NULL) {
        subquery->value = make_call(binder, "is not null", matched);
    }
    return subquery->value != NULL || error_place(binder->error, syntax->focus);
}
