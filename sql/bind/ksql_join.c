// ksql_join.c: the step of a join under ksqlDB's rules, and the key of its result.
#include "sql/bind/ksql_join.h"

static bool join_check_clause(Binder *binder, const From *from) {
    const JoinClause *clause = &from->join;
    if (clause->asof || clause->semi || clause->anti || clause->on == NULL ||
        clause->right->kind == FROM_JOIN) {
        return bind_fail(binder, ERROR_NOT_SUPPORTED, from->place,
                         "under ksqlDB's rules, a join is [LEFT | RIGHT | FULL] JOIN name ON ...");
    }
    return true;
}

static bool join_check_format(const KeyedJoin *join, const Definition *source) {
    if (source->value_encoding.kind != ENCODING_KAFKA) return true;
    Binder *binder = join->scope->binder;
    bind_fail(binder, ERROR_NOT_SUPPORTED, join->from->place,
              "%.*s has the value format KAFKA, so it cannot be joined", BYTES_SHOWN(source->name));
    return bind_hint(binder, "copy it WITH (VALUE_FORMAT='JSON'), and join the copy");
}

static bool join_bind_sides(KeyedJoin *join) {
    Binder *binder = join->scope->binder;
    const JoinClause *clause = &join->from->join;
    if (!keyed_bind_from(join->scope, clause->left, &join->left)) return false;
    uint32_t source_count = binder->source_count;
    if (!keyed_bind_from(join->scope, clause->right, &join->right)) return false;
    if (binder->source_count == source_count) {
        bind_fail(binder, ERROR_NOT_SUPPORTED, clause->right->place,
                  "%.*s cannot be joined to itself", BYTES_SHOWN(join->right.definition->name));
        return bind_hint(binder, "declare its topic again under another name, and join that");
    }
    Bytes alias = join->right.columns.items[0].table;
    for (uint32_t at = 0; at < join->left.columns.count; at++) {
        if (!bytes_equal(join->left.columns.items[at].table, alias)) continue;
        return bind_fail(binder, ERROR_BIND, clause->right->place, "FROM has the name %.*s twice",
                         BYTES_SHOWN(alias));
    }
    return join_check_format(join, join->left.definition) &&
           join_check_format(join, join->right.definition);
}

// What one side is matched on. Rows that are on that key already keep it, even where an outer join
// below has left the column that ON names NULL. A window is a part of the key.
static bool join_find_side_keys(const KeyedJoin *join, const KeyedRows *rows, Expressions *keys) {
    Binder *binder = join->scope->binder;
    for (uint32_t at = 0; at < join->equality_count; at++) {
        JoinOperand operand =
            rows == &join->left ? join->equalities[at].left : join->equalities[at].right;
        const KeyColumn *key = keyed_join_find_key(rows, operand);
        bool is_joined = key != NULL && key->joined != NULL;
        if (!expressions_push(binder, keys, is_joined ? key->joined : operand.value)) return false;
    }
    return (rows->window == WINDOW_NONE || expressions_push(binder, keys, rows->window_start)) &&
           (rows->window != WINDOW_SESSION || expressions_push(binder, keys, rows->window_end));
}

// Makes each key a column: then the workers compute it, and it is NULL where an outer join pads.
static bool join_project_keys(Binder *binder, KeyedRows *rows, Expressions keys, Place place) {
    Expressions columns = {0};
    uint32_t width = step_width(rows->step);
    for (uint32_t at = 0; at < width; at++) {
        if (!expressions_push(binder, &columns, make_column(binder, rows->step->node.row, at))) {
            return false;
        }
    }
    for (uint32_t at = 0; at < keys.count; at++) {
        const Expression *key = keys.items[at];
        if (key->kind == EXPRESSION_COLUMN) continue;
        keys.items[at] = expression_input(&binder->builder, EXPRESSION_COLUMN, columns.count,
                                          key->type, binder->error);
        if (keys.items[at] == NULL || !expressions_push(binder, &columns, key)) return false;
    }
    if (columns.count > width) rows->step = step_project(binder, rows->step, columns, place);
    return rows->step != NULL;
}

static const Expression *join_from_right(const KeyedJoin *join, const Expression *value) {
    return make_shifted(join->scope->binder, value, step_width(join->left.step));
}

// A value that both sides have, from whichever is there.
static const Expression *join_either(const KeyedJoin *join, const Expression *left,
                                     const Expression *right) {
    if (!join->from->join.keep_right) return left;
    return make_standard_choice(join->scope->binder, EXPRESSION_COALESCE,
                                ARGUMENTS(left, join_from_right(join, right)));
}

// Both sides of the equality are the key, and so is all that the left one was known to equal.
static bool join_name_key(const KeyedJoin *join, JoinEquality equality, KeyColumn *key) {
    Binder *binder = join->scope->binder;
    const KeyColumn *earlier = keyed_join_find_key(&join->left, equality.left);
    JoinOperand left = equality.left, right = equality.right;
    bool is_named =
        earlier == NULL
            ? expressions_push(binder, left.is_column ? &key->values : &key->formulas, left.value)
            : expressions_push_all(binder, &key->formulas, earlier->formulas) &&
                  (earlier->is_synthetic ||
                   expressions_push_all(binder, &key->values, earlier->values));
    return is_named && expressions_push(binder, right.is_column ? &key->values : &key->formulas,
                                        join_from_right(join, right.value));
}

// Where no column is sure to be the key, the result gains one.
static bool join_add_synthetic_key(Binder *binder, Columns sources, KeyColumn *key,
                                   Columns *synthetic) {
    Column column = {BYTES(""), .value = key->joined, .in_key = true};
    Columns taken = {0};
    key->is_synthetic = true;
    return columns_push_all(binder, &taken, sources) &&
           columns_push_all(binder, &taken, *synthetic) &&
           keyed_unused_name(binder, taken, BYTES("ROWKEY"), &column.name) &&
           columns_push(binder, synthetic, column) &&
           expressions_push(binder, &key->values, column.value);
}

// `sources` has no synthetic columns, since only the last join's are shown.
static bool join_make_keys(const KeyedJoin *join, const PlanJoin *plan, Columns sources,
                           KeyedRows *rows) {
    Binder *binder = join->scope->binder;
    rows->key_count = join->equality_count;
    rows->keys = bind_allocate(binder, rows->key_count, sizeof *rows->keys);
    for (uint32_t at = 0; rows->keys != NULL && at < rows->key_count; at++) {
        KeyColumn *key = &rows->keys[at];
        key->joined = join_either(join, plan->left_keys.items[at], plan->right_keys.items[at]);
        bool is_full = plan->keep_left && plan->keep_right;
        if (key->joined == NULL || (!is_full && !join_name_key(join, join->equalities[at], key)) ||
            (key->values.count == 0 &&
             !join_add_synthetic_key(binder, sources, key, &rows->columns))) {
            return false;
        }
    }
    if (rows->window == WINDOW_NONE) return rows->keys != NULL;
    rows->window_start = join_either(join, join->left.window_start, join->right.window_start);
    rows->window_end = join_either(join, join->left.window_end, join->right.window_end);
    return rows->keys != NULL && rows->window_start != NULL && rows->window_end != NULL;
}

static bool join_describe_result(const KeyedJoin *join, PlanJoin *plan, KeyedRows *rows) {
    Binder *binder = join->scope->binder;
    Columns both = {0}, sources = {0};
    if (!keyed_join_columns(join, &both)) return false;
    for (uint32_t at = 0; at < both.count; at++) {
        if (both.items[at].table.size > 0 && !columns_push(binder, &sources, both.items[at])) {
            return false;
        }
    }
    rows->columns = (Columns){0};
    if (plan->kind != JOIN_FOREIGN && !join_make_keys(join, plan, sources, rows)) return false;
    for (uint32_t at = 0; plan->kind == JOIN_FOREIGN && at < rows->key_count; at++) {
        if (!expressions_push(binder, &plan->left_identity, rows->keys[at].values.items[0])) {
            return false;
        }
    }
    return columns_push_all(binder, &rows->columns, sources);
}

bool keyed_bind_join(Scope *scope, const From *from, KeyedRows *rows) {
    Binder *binder = scope->binder;
    KeyedJoin join = {.scope = scope, .from = from};
    PlanJoin plan = {0};
    if (!join_check_clause(binder, from) || !join_bind_sides(&join) || !keyed_join_read_on(&join) ||
        !keyed_join_choose(&join, &plan) ||
        !join_find_side_keys(&join, &join.left, &plan.left_keys) ||
        !join_find_side_keys(&join, &join.right, &plan.right_keys) ||
        !join_project_keys(binder, &join.left, plan.left_keys, from->place) ||
        !join_project_keys(binder, &join.right, plan.right_keys, from->place)) {
        return false;
    }
    *rows = join.left;
    rows->step = step_join(binder, join.left.step, join.right.step, from->place);
    if (rows->step == NULL || !join_describe_result(&join, &plan, rows)) return false;
    plan.right = rows->step->node.join.right;
    rows->step->node.join = plan;
    return true;
}
