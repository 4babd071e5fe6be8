// ksql_join_terms.c: reads the ON and WITHIN of a join under ksqlDB's rules, and chooses its kind.
#include "sql/bind/ksql_join.h"
#include "sql/ksql/ksql.h"

enum { DEFAULT_KEPT_MS = 24 * 60 * 60 * 1000 }; // With no GRACE PERIOD.

bool keyed_join_columns(const KeyedJoin *join, Columns *columns) {
    Binder *binder = join->scope->binder;
    Columns left = join->left.columns, right = join->right.columns;
    if (!bind_spend(binder, (left.count + right.count) / 4, join->from->place)) return false;
    for (uint32_t at = 0; at < left.count + right.count; at++) {
        Column column = at < left.count ? left.items[at] : right.items[at - left.count];
        if (at >= left.count) {
            column.value = make_shifted(binder, column.value, step_width(join->left.step));
        }
        if (column.value == NULL || !columns_push(binder, columns, column)) return false;
    }
    return true;
}

// Returns its value, over the row of its own side.
static const Expression *join_read_operand(KeyedJoin *join, const Syntax *syntax, bool *is_right) {
    Scope *scope = join->scope;
    Binder *binder = scope->binder;
    Columns columns = scope->rows.columns;
    const Expression *value = bind_in(scope, (Clause){.name = "ON"}, syntax);
    if (value == NULL || !bind_spend(binder, columns.count / 4, syntax->place)) return NULL;
    const Column *read = NULL;
    bool reads_several = false;
    for (const Column *column = columns.items; column < columns.items + columns.count; column++) {
        if (!expression_contains(binder, value, column->value)) continue;
        reads_several |= read != NULL && !bytes_equal(read->table, column->table);
        read = column;
    }
    if (read == NULL || reads_several) {
        bind_fail(binder, ERROR_BIND, syntax->place,
                  "each side of a join's equality must read exactly one stream or table");
        bind_hint(binder, "put other conditions in WHERE");
        return NULL;
    }
    if (type_holds_map(value->type)) {
        bind_fail(binder, ERROR_BIND, syntax->place,
                  "what a join matches on is a key, which cannot be or hold a MAP");
        return NULL;
    }
    *is_right = read >= columns.items + join->left.columns.count;
    return *is_right ? make_shifted(binder, value, -(int64_t)step_width(join->left.step)) : value;
}

static bool join_add_equality(KeyedJoin *join, JoinEquality equality, Place place) {
    Binder *binder = join->scope->binder;
    const Type *left = equality.left.value->type, *right = equality.right.value->type;
    if (!type_equal(left, right)) {
        bind_fail(binder, ERROR_BIND, place, "a join matches values of one type, not %s with %s",
                  ksql_type_name(left).text, ksql_type_name(right).text);
        return bind_hint(binder, "CAST one of them");
    }
    for (uint32_t at = 0; at < join->equality_count; at++) {
        if (join->equalities[at].left.value == equality.left.value ||
            join->equalities[at].right.value == equality.right.value) {
            return bind_fail(binder, ERROR_BIND, place, "ON matches on one value twice");
        }
    }
    join->equalities = arena_grow_array(binder->arena, join->equalities, join->equality_count,
                                        sizeof equality, binder->error);
    if (join->equalities != NULL) join->equalities[join->equality_count++] = equality;
    return join->equalities != NULL;
}

// terms := operand "=" operand | terms AND terms
static bool join_read_terms(KeyedJoin *join, const Syntax *syntax) {
    Binder *binder = join->scope->binder;
    if (syntax->kind == SYNTAX_AND) {
        if (!bind_enter(binder, syntax->place)) return false;
        bool is_read = true;
        for (uint32_t at = 0; is_read && at < syntax->arguments.count; at++) {
            is_read = join_read_terms(join, syntax->arguments.items[at]);
        }
        bind_leave(binder);
        return is_read;
    }
    if (syntax->kind != SYNTAX_CALL || !bytes_equal(syntax->text, BYTES("=")) ||
        syntax->arguments.count != 2) {
        bind_fail(binder, ERROR_NOT_SUPPORTED, syntax->place,
                  "under ksqlDB's rules, ON takes only equalities");
        return bind_hint(binder, "put other conditions in WHERE");
    }
    JoinOperand operands[2];
    bool is_right[2];
    for (size_t at = 0; at < COUNT_OF(operands); at++) {
        const Syntax *operand = syntax->arguments.items[at];
        operands[at].is_column = keyed_is_column(operand);
        operands[at].value = join_read_operand(join, operand, &is_right[at]);
        if (operands[at].value == NULL) return false;
    }
    if (is_right[0] == is_right[1]) {
        return bind_fail(binder, ERROR_BIND, syntax->place,
                         "exactly one side of this equality must read %.*s, which is being joined",
                         BYTES_SHOWN(join->right.columns.items[0].table));
    }
    return join_add_equality(join, (JoinEquality){operands[is_right[0]], operands[is_right[1]]},
                             syntax->place);
}

bool keyed_join_read_on(KeyedJoin *join) {
    join->scope->rows = (Rows){0};
    return keyed_join_columns(join, &join->scope->rows.columns) &&
           join_read_terms(join, join->from->join.on);
}

static bool expressions_have(Expressions list, const Expression *item) {
    for (uint32_t at = 0; at < list.count; at++) {
        if (list.items[at] == item) return true;
    }
    return false;
}

const KeyColumn *keyed_join_find_key(const KeyedRows *rows, JoinOperand operand) {
    for (const KeyColumn *key = rows->keys; key < rows->keys + rows->key_count; key++) {
        if (expressions_have(operand.is_column ? key->values : key->formulas, operand.value)) {
            return key;
        }
    }
    return NULL;
}

// No value is matched on twice, but two may be known to be one column of the key.
static bool join_is_on_key(const KeyedJoin *join, bool of_right) {
    const KeyedRows *rows = of_right ? &join->right : &join->left;
    if (join->equality_count != rows->key_count) return false;
    for (uint32_t key = 0; key < rows->key_count; key++) {
        bool is_found = false;
        for (uint32_t at = 0; at < join->equality_count; at++) {
            JoinEquality equality = join->equalities[at];
            is_found |= keyed_join_find_key(rows, of_right ? equality.right : equality.left) ==
                        &rows->keys[key];
        }
        if (!is_found) return false;
    }
    return true;
}

static bool join_refuse(const KeyedJoin *join, const char *message, const char *hint) {
    Binder *binder = join->scope->binder;
    bind_fail(binder, ERROR_BIND, join->from->place, "%s", message);
    return hint != NULL && bind_hint(binder, hint);
}

static bool join_check_windows(const KeyedJoin *join) {
    WindowKind left = join->left.window, right = join->right.window;
    if (left == WINDOW_NONE && right == WINDOW_NONE) return true;
    if (left == WINDOW_NONE || right == WINDOW_NONE) {
        return join_refuse(join, "a windowed source can be joined only to another", NULL);
    }
    if ((left == WINDOW_SESSION) != (right == WINDOW_SESSION)) {
        return join_refuse(join, "sessions can be joined only to sessions", NULL);
    }
    return (join_is_on_key(join, false) && join_is_on_key(join, true)) ||
           join_refuse(join, "windowed sources can be joined only on their keys", NULL);
}

static bool join_choose_streams(KeyedJoin *join, PlanJoin *plan) {
    const JoinClause *clause = &join->from->join;
    if (clause->before == NULL) {
        return join_refuse(join, "a join of two streams needs WITHIN",
                           "write JOIN ... WITHIN 1 HOUR GRACE PERIOD 10 MINUTES ON ...");
    }
    int64_t before_us, after_us, grace_us = 0;
    if (!keyed_bind_duration(join->scope, clause->before, &before_us) ||
        !keyed_bind_duration(join->scope, clause->after, &after_us) ||
        (clause->grace != NULL && !keyed_bind_duration(join->scope, clause->grace, &grace_us))) {
        return false;
    }
    plan->kind = JOIN_STREAMS;
    plan->least_difference = -before_us / 1000;
    plan->greatest_difference = after_us / 1000;
    plan->defers = clause->grace != NULL;
    plan->grace_ms =
        plan->defers ? grace_us / 1000 : MAX(DEFAULT_KEPT_MS - (before_us + after_us) / 1000, 0);
    return true;
}

static void join_order_by_right_key(KeyedJoin *join) {
    for (uint32_t at = 0; at < join->equality_count;) {
        JoinEquality moved = join->equalities[at];
        ptrdiff_t place = keyed_join_find_key(&join->right, moved.right) - join->right.keys;
        join->equalities[at] = join->equalities[place];
        join->equalities[place] = moved;
        at += place == (ptrdiff_t)at;
    }
}

static bool join_choose_with_table(KeyedJoin *join, PlanJoin *plan) {
    if (join->from->join.before != NULL) {
        return join_refuse(join, "WITHIN is only for a join of two streams", NULL);
    }
    if (!join_is_on_key(join, true)) {
        return join_refuse(join, "a table can be joined only on its whole primary key, as it is",
                           "GROUP BY makes a table with another key");
    }
    join_order_by_right_key(join);
    plan->kind = !join->left.is_table          ? JOIN_STREAM_TABLE
                 : join_is_on_key(join, false) ? JOIN_TABLES
                                               : JOIN_FOREIGN;
    if (plan->kind != JOIN_TABLES && plan->keep_right) {
        return join_refuse(join,
                           plan->kind == JOIN_FOREIGN
                               ? "a foreign key can be joined only with JOIN or LEFT JOIN"
                               : "a stream can be joined to a table only with JOIN or LEFT JOIN",
                           NULL);
    }
    return plan->kind != JOIN_FOREIGN || join->from->join.left->kind != FROM_JOIN ||
           join_refuse(join, "after the first join, tables can be joined only on the result's key",
                       "make the first join a table of its own");
}

static bool join_check_partitions(const KeyedJoin *join) {
    const Definition *left = join->left.definition, *right = join->right.definition;
    if (left->partition_count == right->partition_count || left->partition_count == 0 ||
        right->partition_count == 0) {
        return true;
    }
    Binder *binder = join->scope->binder;
    bind_fail(binder, ERROR_BIND, join->from->place,
              "%.*s has %" PRId32 " partitions and %.*s has %" PRId32 ", so they cannot be joined",
              BYTES_SHOWN(left->name), left->partition_count, BYTES_SHOWN(right->name),
              right->partition_count);
    return bind_hint(binder, "copy one of them WITH (PARTITIONS=...), and join the copy");
}

bool keyed_join_choose(KeyedJoin *join, PlanJoin *plan) {
    plan->keep_left = join->from->join.keep_left;
    plan->keep_right = join->from->join.keep_right;
    if (join->left.is_table && !join->right.is_table) {
        return join_refuse(join, "a table cannot be joined to a stream", "put the stream first");
    }
    return join_check_windows(join) &&
           (join->right.is_table ? join_choose_with_table : join_choose_streams)(join, plan) &&
           (plan->kind == JOIN_FOREIGN || join_check_partitions(join));
}
