// select.c: one query, clause by clause. Its steps are stacked in this order: FROM, WHERE, GROUP
// BY, HAVING, OVER, QUALIFY, unnest, the projection, DISTINCT and ORDER BY, LIMIT.
#include "sql/bind/changes.h"
#include "sql/bind/keyed.h"

// clang-format off
static const Clause where_clause = {"WHERE", .subqueries = true, .aliases = true};
static const Clause having_clause = {
    "HAVING", .aggregates = true, .subqueries = true, .aliases = true, .prefers_aliases = true};
static const Clause qualify_clause = {
    "QUALIFY", .aggregates = true, .overs = true, .subqueries = true, .aliases = true,
    .prefers_aliases = true};
static const Clause order_clause = {
    "ORDER BY", .aggregates = true, .overs = true, .unnests = true, .subqueries = true,
    .aliases = true};
// clang-format on

// The projection computes the items, then whatever else the steps above it need.
typedef struct {
    Expressions columns;
    Place *places;
    Columns added;  // For a topic's messages. They follow the items.
    SortKeys order; // These two read the projection's row.
    Expressions distinct;
} Projection;

static const Expression *projection_add(Binder *binder, Projection *projection,
                                        const Expression *value, Place place) {
    uint32_t index = projection->columns.count;
    if (value == NULL) return NULL;
    projection->places =
        arena_grow_array(binder->arena, projection->places, index, sizeof place, binder->error);
    if (projection->places == NULL || !expressions_push(binder, &projection->columns, value)) {
        return NULL;
    }
    projection->places[index] = place;
    return expression_input(&binder->builder, EXPRESSION_COLUMN, index, value->type, binder->error);
}

static const Expression *select_item_column(Scope *scope, const Item *item) {
    return expression_input(&scope->binder->builder, EXPRESSION_COLUMN,
                            (uint32_t)(item - scope->items), item->value->type,
                            scope->binder->error);
}

// In ORDER BY and DISTINCT ON, a number or a bare name means a column of the result, if it can.
static const Expression *select_bind_key(Scope *scope, Projection *projection, const Syntax *key) {
    Item *item;
    if (!items_find_numbered(scope, key, &item)) return NULL;
    if (key->kind == SYNTAX_NAME) item = scope_find_alias(scope, key->text);
    for (NameMatch wanted = MATCH_EXACT; wanted != MATCH_NONE && key->kind == SYNTAX_NAME;
         wanted--) {
        for (uint32_t at = 0; at < scope->item_count && item == NULL; at++) {
            if (rules_match_name(key->text, scope->items[at].name) == wanted) {
                item = &scope->items[at];
            }
        }
    }
    if (item != NULL) return select_item_column(scope, item);
    if (key->kind == SYNTAX_STRING) {
        bind_fail(scope->binder, ERROR_BIND, key->place, "constant text puts nothing in order");
        error_hint(scope->binder->error, "for a column, write \"%.*s\"", BYTES_SHOWN(key->text));
        return NULL;
    }
    return projection_add(scope->binder, projection, bind_in(scope, order_clause, key), key->place);
}

static bool select_bind_order(Scope *scope, Projection *projection) {
    Binder *binder = scope->binder;
    OrderBy order = scope->query->order;
    for (const OrderTerm *term = order.items; order.count > 0; term++, order.count--) {
        bool all =
            term->key == NULL || (term->key->kind == SYNTAX_STAR && term->key->place.size == 1);
        uint32_t count = all ? scope->item_count : 1;
        if (!bind_spend(binder, count, scope->query->order_place)) return false;
        for (uint32_t at = 0; at < count; at++) {
            const Expression *key = all ? select_item_column(scope, &scope->items[at])
                                        : select_bind_key(scope, projection, term->key);
            if (key != NULL) key = expression_order_key(&binder->builder, key, binder->error);
            if (!sort_keys_push(binder, &projection->order, key, rules_key_order(term))) {
                return false;
            }
        }
    }
    return true;
}

static bool select_bind_message(Scope *scope, Projection *projection) {
    MessageDraft *draft = scope->binder->message;
    if (draft == NULL || draft->query != scope->query) return true;
    if (!message_bind(scope, draft, false, false)) return false;
    projection->added = draft->columns;
    for (uint32_t at = 0; at < draft->columns.count; at++) {
        const Expression *value = draft->columns.items[at].value;
        if (projection_add(scope->binder, projection, value, scope->query->place) == NULL) {
            return false;
        }
    }
    return true;
}

static bool select_bind_projection(Scope *scope, Projection *projection) {
    Binder *binder = scope->binder;
    SyntaxList distinct_on = scope->query->distinct_on;
    for (uint32_t at = 0; at < scope->item_count; at++) {
        const Item *item = &scope->items[at];
        const Expression *column =
            projection_add(binder, projection, item->value, item->syntax->place);
        if (column == NULL) return false;
        if (scope->query->distinct && distinct_on.count == 0 &&
            !expressions_push(binder, &projection->distinct, column)) {
            return false;
        }
    }
    if (!select_bind_message(scope, projection)) return false;
    for (uint32_t at = 0; at < distinct_on.count; at++) {
        const Expression *key = select_bind_key(scope, projection, distinct_on.items[at]);
        if (!expressions_push(binder, &projection->distinct, key)) return false;
    }
    return select_bind_order(scope, projection);
}

static bool select_filter_where(Scope *scope) {
    const Syntax *where = scope->query->where;
    if (where == NULL) return true;
    const Expression *condition = bind_condition(scope, where_clause, where);
    Expressions terms = {0};
    if (!expressions_push_terms(scope->binder, &terms, condition)) return false;
    for (uint32_t at = 0; at < terms.count; at++) {
        if (terms.items[at]->kind != EXPRESSION_PLACEHOLDER) continue;
        scope->deferred[terms.items[at]->index]->null_is_false = true;
    }
    return scope_filter(scope, condition, where->place);
}

// The columns of the result, and the order of arrival, come to be over the projection's row.
static bool select_project(Scope *scope, Projection *projection) {
    Binder *binder = scope->binder;
    Place place = scope->query->place;
    Expressions columns = projection->columns, opened;
    for (uint32_t at = 0; at < columns.count; at++) {
        columns.items[at] = scope_resolve(scope, columns.items[at], projection->places[at]);
        if (columns.items[at] == NULL) return false;
    }
    SortKeys arrival = scope->rows.arrival;
    for (uint32_t at = 0; at < arrival.keys.count; at++) {
        arrival.keys.items[at] = projection_add(binder, projection, arrival.keys.items[at], place);
        if (arrival.keys.items[at] == NULL) return false;
    }
    if (scope->past_grouping) scope->opened.count = 0;
    if (!scope_resolve_all(scope, scope->opened, &opened, place)) return false;
    Step *step = step_project(binder, scope->rows.step, projection->columns, place);
    if (step == NULL) return false;
    step->passes_all = scope->passes_all;
    step->opened = opened;
    scope->rows.step = step;
    scope->rows.columns = (Columns){0};
    for (uint32_t at = 0; at < scope->item_count + projection->added.count; at++) {
        Bytes name = at < scope->item_count ? scope->items[at].name
                                            : projection->added.items[at - scope->item_count].name;
        Column column = {BYTES(""), name, .value = make_column(binder, step->node.row, at)};
        if (!columns_push(binder, &scope->rows.columns, column)) return false;
    }
    return true;
}

static bool select_push_step(Scope *scope, PlanKind kind, Place place) {
    scope->rows.step = step_make(scope->binder, kind, scope->rows.step, place);
    return scope->rows.step != NULL;
}

static bool select_distinct(Scope *scope, Expressions keys) {
    if (!select_push_step(scope, PLAN_DISTINCT, scope->query->place)) return false;
    scope->rows.step->node.distinct = keys;
    scope->rows.key = (ResultKey){0};
    return true;
}

// Ties are broken by the order of arrival where they could decide which rows come out.
static bool select_sort(Scope *scope, SortKeys order) {
    const Query *query = scope->query;
    if (order.keys.count == 0) return true;
    SortKeys total = {0}, arrival = {0};
    bool chooses = query->limit != NULL || query->offset != NULL || query->distinct_on.count > 0;
    if (!sort_keys_push_all(scope->binder, &arrival, order) ||
        !sort_keys_push_all(scope->binder, &arrival, scope->rows.arrival) ||
        !sort_keys_push_all(scope->binder, &total, chooses ? arrival : order) ||
        !select_push_step(scope, PLAN_SORT, query->order_place)) {
        return false;
    }
    scope->rows.step->node.sort = (PlanSort){.order = total, .rows_wanted = UINT64_MAX};
    scope->rows.arrival = arrival;
    scope->rows.sorted = true;
    return true;
}

// NULL leaves the count as it is.
static bool select_bind_count(Scope *scope, const Syntax *syntax, const char *name,
                              uint64_t *count) {
    if (syntax == NULL) return true;
    const Expression *bound = bind_in(scope, (Clause){.name = name}, syntax);
    if (bound != NULL && scope->query->ksql && !type_is_integer(bound->type)) {
        return bind_fail(scope->binder, ERROR_BIND, syntax->place, "%s is a whole number", name);
    }
    const Vector *value = bind_constant(scope->binder, bound, TYPE_BIGINT, name, syntax->place);
    if (value == NULL || value->nulls[0]) return value != NULL;
    *count = (uint64_t)value->integers[0];
    return value->integers[0] >= 0 ||
           bind_fail(scope->binder, ERROR_BIND, syntax->place, "%s cannot be negative", name);
}

bool select_limit(Scope *scope) {
    const Query *query = scope->query;
    PlanLimit limit = {.skip = 0, .take = UINT64_MAX};
    if (!select_bind_count(scope, query->limit, "LIMIT", &limit.take) ||
        !select_bind_count(scope, query->offset, "OFFSET", &limit.skip)) {
        return false;
    }
    if (limit.skip == 0 && limit.take == UINT64_MAX) return true;
    PlanNode *below = &scope->rows.step->node;
    if (below->kind == PLAN_SORT && limit.take != UINT64_MAX) {
        below->sort.rows_wanted = limit.skip + limit.take;
    }
    scope->rows.step = changes_drop_old(scope->binder, scope->rows.step, query->place);
    if (scope->rows.step == NULL || !select_push_step(scope, PLAN_LIMIT, query->place)) {
        return false;
    }
    scope->rows.step->node.limit = limit;
    return true;
}

// DISTINCT ON keeps the first row in the order asked for, so it follows the sort.
static bool select_finish(Scope *scope, Projection *projection) {
    const Query *query = scope->query;
    bool on = query->distinct_on.count > 0;
    return select_project(scope, projection) &&
           (!query->distinct || on || select_distinct(scope, projection->distinct)) &&
           select_sort(scope, projection->order) &&
           (!on || select_distinct(scope, projection->distinct)) && select_limit(scope);
}

static bool select_bind(Scope *scope) {
    const Query *query = scope->query;
    const Expression *having = NULL, *qualify = NULL;
    Projection projection = {0};
    if (!bind_from(scope, query->from) || !items_expand(scope) || !group_bind_keys(scope) ||
        !items_bind(scope) || !group_bind_all_keys(scope) || !select_filter_where(scope)) {
        return false;
    }
    if (query->having != NULL) {
        having = bind_condition(scope, having_clause, query->having);
        if (having == NULL) return false;
    }
    if (query->qualify != NULL) {
        qualify = bind_condition(scope, qualify_clause, query->qualify);
        if (qualify == NULL) return false;
    }
    return select_bind_projection(scope, &projection) && group_plan(scope) &&
           (having == NULL || scope_filter(scope, having, query->having->place)) &&
           over_plan(scope) &&
           (qualify == NULL || scope_filter(scope, qualify, query->qualify->place)) &&
           unnest_plan(scope, false) && select_finish(scope, &projection);
}

bool bind_query(Binder *binder, const Query *query, const Visible *visible, const Scope *outer,
                Rows *rows) {
    Visible own = {query->tables, query->table_count, visible};
    Scope scope = {.binder = binder, .query = query, .visible = &own, .outer = outer};
    if (!bind_enter(binder, query->place)) return false;
    bool bound = select_bind(&scope);
    bind_leave(binder);
    *rows = scope.rows;
    if (!bound || query->emit == EMIT_UNSAID) {
        return bound || error_place(binder->error, query->place);
    }
    return step_settle(binder, rows->step) && rules_check_emit(binder, query, rows->step);
}

Step *select_name_result(Binder *binder, Rows *rows, Place place) {
    Step *step = rows->step;
    bool wants_key = binder->options != NULL && binder->options->key != NULL;
    ResultKey key = wants_key ? rows->key : (ResultKey){0};
    if (wants_key) *binder->options->key = key;
    Expressions arrival = rows->arrival.keys;
    for (uint32_t at = arrival.count - key.column_count; at < arrival.count; at++) {
        Column column = {BYTES(""), BYTES("key"), .value = arrival.items[at]};
        if (!columns_push(binder, &rows->columns, column)) return NULL;
    }
    uint32_t count = rows->columns.count;
    if (step->node.kind != PLAN_PROJECT || key.column_count > 0) {
        step = columns_project(binder, step, rows->columns, place);
        if (step == NULL) return NULL;
        step->passes_all = true;
    }
    Field *fields = bind_allocate(binder, count, sizeof *fields);
    if (fields == NULL) return NULL;
    for (uint32_t at = 0; at < count; at++) {
        const Column *column = &rows->columns.items[at];
        fields[at] = (Field){.name = column->name, .type = column->value->type};
    }
    step->node.project.count = count;
    step->node.row = type_struct(binder->arena, fields, count, binder->error);
    return step->node.row != NULL ? step : NULL;
}

static const PlanNode *select_bind_whole(Binder *binder, const Query *query) {
    Rows rows;
    if (!bind_query(binder, query, NULL, NULL, &rows)) return NULL;
    Step *root = changes_mark_deletes(binder, select_name_result(binder, &rows, query->place));
    if (root == NULL || !step_settle(binder, root)) return NULL;
    if (binder->message != NULL) {
        return message_finish(binder, binder->message, root, NULL, *binder->options->key);
    }
    return step_prune(binder, root, 0) ? &root->node : NULL;
}

const PlanNode *sql_bind(const Query *query, const BindOptions *options, Missing *missing,
                         Arena *arena, Error *error) {
    MessageDraft draft = {.query = query};
    Binder binder = {.options = options,
                     .structure = options->structure,
                     .message = options->key != NULL ? &draft : NULL,
                     .builder.arena = arena,
                     .builder.now_us = options->endless ? NULL : &options->start_us,
                     .arena = arena,
                     .error = error,
                     .missing = missing};
    const PlanNode *plan = (query->ksql ? keyed_bind_relations : select_bind_whole)(&binder, query);
    if (draft.has_failed) error->sql_size = 0;
    return plan;
}
