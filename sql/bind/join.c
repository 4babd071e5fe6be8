// join.c: the columns and conditions of a join. How it will be run is decided in join_terms.c.
#include "sql/bind/scope.h"

static const Clause join_clause = {.name = "ON"};

// Moves a value into the right side's projection, and points it at its place in the joined row.
static bool join_carry(Binder *binder, Expressions *projected, uint32_t left_width,
                       const Expression **value) {
    uint32_t index = left_width + projected->count;
    if (!expressions_push(binder, projected, *value)) return false;
    *value =
        expression_input(&binder->builder, EXPRESSION_COLUMN, index, (*value)->type, binder->error);
    return *value != NULL;
}

// A joined row has only the left row's lanes, so all that is known of the right becomes columns.
Step *rows_join(Binder *binder, const Rows *left, Rows *right, const Expression **matched,
                Place place) {
    Expressions projected = {0};
    uint32_t width = step_width(left->step);
    for (uint32_t at = 0; at < right->columns.count; at++) {
        if (!join_carry(binder, &projected, width, &right->columns.items[at].value)) return NULL;
    }
    for (uint32_t at = 0; at < right->arrival.keys.count; at++) {
        if (!join_carry(binder, &projected, width, &right->arrival.keys.items[at])) return NULL;
    }
    *matched = make_integer(binder, TYPE_BOOLEAN, true);
    if (!join_carry(binder, &projected, width, matched)) return NULL;
    Step *projection = step_project(binder, right->step, projected, place);
    if (projection == NULL) return NULL;
    projection->passes_all = true;
    return step_join(binder, left->step, projection, place);
}

static bool join_find_shared(Scope *scope, Columns columns, Name name, Column **column) {
    return columns_find(scope->binder, columns, (Bytes){0}, name, column) &&
           (*column != NULL || columns_fail_unknown(scope, columns, (Bytes){0}, name));
}

// The names that NATURAL stands for.
static bool join_natural_names(Binder *binder, const From *from, Columns left, Columns right,
                               Names *names) {
    names->items = bind_allocate(binder, left.count, sizeof *names->items);
    if (names->items == NULL) return false;
    for (uint32_t at = 0; at < left.count; at++) {
        Name name = {left.items[at].name, from->place};
        Column *other;
        if (left.items[at].role != COLUMN_PLAIN) continue;
        if (!columns_find(binder, right, (Bytes){0}, name, &other)) return false;
        if (other != NULL && other->role == COLUMN_PLAIN) names->items[names->count++] = name;
    }
    return names->count > 0 || bind_fail(binder, ERROR_BIND, from->place,
                                         "the two sides have no column of the same name");
}

// USING compares each pair of columns, and puts one column in the place of the first of the two.
static bool join_bind_using(Scope *scope, const From *from, Columns *left, Columns right,
                            Step *step) {
    Binder *binder = scope->binder;
    const JoinClause *clause = &from->join;
    Names names = clause->using;
    if (clause->natural && !join_natural_names(binder, from, *left, right, &names)) return false;
    for (uint32_t at = 0; at < names.count; at++) {
        Column *first, *second;
        if (!join_find_shared(scope, *left, names.items[at], &first) ||
            !join_find_shared(scope, right, names.items[at], &second)) {
            return false;
        }
        const Expression *values[] = {column_value(binder, first), column_value(binder, second)};
        const char *comparison = clause->asof && at + 1 == names.count ? ">=" : "=";
        if (!expressions_push(binder, &step->terms, make_call_of(binder, comparison, values, 2))) {
            return error_place(binder->error, names.items[at].place);
        }
        second->role = second->role == COLUMN_PLAIN ? COLUMN_MERGED : second->role;
        if (!clause->keep_right || first->role != COLUMN_PLAIN) continue;
        Column own = *first;
        own.role = COLUMN_MERGED;
        first->table = BYTES("");
        first->value =
            clause->keep_left ? make_choice_of(binder, EXPRESSION_COALESCE, values, 2) : values[1];
        if (first->value == NULL || !columns_push(binder, left, own)) return false;
    }
    return true;
}

static bool join_gather_columns(Binder *binder, const From *from, Columns left, Columns right,
                                Columns *all) {
    Bytes table = right.count > 0 ? right.items[0].table : BYTES("");
    *all = (Columns){0};
    for (uint32_t at = 0; at < left.count; at++) {
        if (table.size > 0 && rules_match_name(table, left.items[at].table) != MATCH_NONE) {
            bind_fail(binder, ERROR_BIND, from->join.right->place, "FROM has \"%.*s\" twice",
                      BYTES_SHOWN(table));
            return bind_hint(binder, "give each a name of its own with AS");
        }
    }
    return columns_push_all(binder, all, left) && columns_push_all(binder, all, right);
}

// A list that reads the rows to its left is walked beside each of them.
static bool join_unnest(Scope *scope, const From *from) {
    const JoinClause *clause = &from->join;
    if (!unnest_plan_from(scope, clause->right, clause->keep_left)) return false;
    if (clause->on == NULL) return true;
    if (clause->keep_left &&
        (clause->on->kind != SYNTAX_BOOLEAN || clause->on->text.data[0] != 't')) {
        bind_fail(scope->binder, ERROR_NOT_SUPPORTED, clause->on->place,
                  "a LEFT JOIN to unnest supports only ON true");
        return bind_hint(scope->binder, "choose the elements first, with list_filter");
    }
    return scope_filter(scope, bind_condition(scope, join_clause, clause->on), clause->on->place);
}

static bool join_is_lateral(const JoinClause *clause) {
    const From *right = clause->right;
    if (right->kind != FROM_UNNEST || clause->keep_right || clause->semi || clause->anti ||
        clause->asof || clause->natural || clause->using.count > 0) {
        return false;
    }
    bool numbers = !bytes_equal(right->name.text, BYTES("unnest"));
    return clause->on == NULL || clause->on->kind == SYNTAX_BOOLEAN || !clause->keep_left ||
           !numbers;
}

// The side that is looked up must be the right one: the table, or the side that a RIGHT JOIN drops.
static bool join_swaps(const JoinClause *clause, const Rows *left, const Rows *right) {
    if (clause->keep_left || clause->semi || clause->anti || clause->asof) return false;
    return clause->keep_right || (!left->step->reads_stream && right->step->reads_stream);
}

bool bind_join(Scope *scope, const From *from) {
    Binder *binder = scope->binder;
    const JoinClause *clause = &from->join;
    if (clause->asof && (clause->keep_right || clause->semi || clause->anti)) {
        return bind_fail(binder, ERROR_NOT_SUPPORTED, from->place,
                         "only ASOF JOIN and ASOF LEFT JOIN are supported");
    }
    if (!bind_from(scope, clause->left)) return false;
    if (join_is_lateral(clause)) return join_unnest(scope, from);
    Rows left = scope->rows;
    if (!bind_from(scope, clause->right)) return false;
    Rows right = scope->rows;
    bool swaps = join_swaps(clause, &left, &right);
    Rows *driver = swaps ? &right : &left, *sought = swaps ? &left : &right;
    const Expression *matched;
    Step *step = rows_join(binder, driver, sought, &matched, from->place);
    if (step == NULL) return false;
    PlanJoin *join = &step->node.join;
    join->kind = clause->asof ? JOIN_ASOF : JOIN_LOOKUP;
    join->keep_left = clause->keep_left || clause->keep_right || clause->anti;
    join->keep_right = clause->keep_left && clause->keep_right;
    join->first_only = clause->semi;
    scope->rows = (Rows){.step = step, .arrival = driver->arrival, .sorted = driver->sorted};
    if (!join_bind_using(scope, from, &left.columns, right.columns, step) ||
        !join_gather_columns(binder, from, left.columns, right.columns, &scope->rows.columns)) {
        return false;
    }
    if (clause->on != NULL &&
        !expressions_push_terms(binder, &step->terms,
                                bind_condition(scope, join_clause, clause->on))) {
        return false;
    }
    if (clause->semi || clause->anti) scope->rows.columns = left.columns;
    if (clause->anti) {
        return scope_filter(scope, make_call(binder, "is null", matched), from->place);
    }
    return clause->semi || clause->asof ||
           sort_keys_push_all(binder, &scope->rows.arrival, sought->arrival);
}
