// keyed_select.c: one query under ksqlDB's rules. Its clauses work in this order: FROM, WHERE,
// PARTITION BY, table functions or else GROUP BY and HAVING, the projection, LIMIT.
#include "sql/bind/changes.h"
#include "sql/bind/keyed.h"
#include "sql/ksql/ksql.h"

void keyed_start(Binder *binder, const Catalog *catalog) {
    binder->catalog = catalog;
    binder->builder.dialect = &ksql_dialect;
}

// What the grammar has for standard rules alone.
static bool select_check_clauses(Binder *binder, const Query *query) {
    const struct {
        bool present;
        const char *name;
        Place place;
    } clauses[] = {
        {query->table_count > 0, "WITH before SELECT", query->place},
        {query->distinct, "SELECT DISTINCT", query->place},
        {query->from == NULL, "SELECT with no FROM", query->place},
        {query->grouped && query->group.count == 0, "GROUP BY with no key", query->group_place},
        {query->over_count > 0 || query->qualify != NULL, "OVER or QUALIFY", query->place},
        {query->order.count > 0, "ORDER BY", query->order_place},
        {query->offset != NULL, "OFFSET", query->place},
    };
    for (size_t row = 0; row < COUNT_OF(clauses); row++) {
        if (!clauses[row].present) continue;
        return bind_fail(binder, ERROR_NOT_SUPPORTED, clauses[row].place,
                         "%s is not supported under ksqlDB's rules", clauses[row].name);
    }
    return true;
}

static bool select_filter(Scope *scope) {
    const Syntax *where = scope->query->where;
    if (where == NULL) return true;
    const Expression *condition = bind_condition(scope, (Clause){.name = "WHERE"}, where);
    if (condition == NULL) return false;
    scope->rows.step = step_make(scope->binder, PLAN_FILTER, scope->rows.step, where->place);
    if (scope->rows.step != NULL) scope->rows.step->node.filter = condition;
    return scope->rows.step != NULL;
}

static bool item_is_itself(const Item *item) {
    return item->syntax->kind == SYNTAX_STAR ||
           (keyed_is_column(item->syntax) && bytes_equal(item->syntax->text, item->name));
}

// The same name twice, or a pseudo-column's name for what is not that column.
static bool select_check_names(Scope *scope) {
    for (uint32_t at = 0; at < scope->item_count; at++) {
        const Item *item = &scope->items[at];
        if (!bind_spend(scope->binder, at / 64, item->syntax->place)) return false;
        if (keyed_is_reserved(item->name) && !item_is_itself(item)) {
            return bind_fail(scope->binder, ERROR_BIND, item->syntax->place,
                             "%.*s is the name of a pseudo-column, so it cannot be an alias",
                             BYTES_SHOWN(item->name));
        }
        for (uint32_t other = 0; other < at; other++) {
            if (!bytes_equal(scope->items[other].name, item->name)) continue;
            bind_fail(scope->binder, ERROR_BIND, item->syntax->place,
                      "the result has two columns named \"%.*s\"", BYTES_SHOWN(item->name));
            return bind_hint(scope->binder, "give one of them another name with AS");
        }
    }
    return true;
}

bool keyed_bind_clauses(Scope *scope, KeyedRows *rows) {
    Binder *binder = scope->binder;
    const Query *query = scope->query;
    if (!select_check_clauses(binder, query) || !keyed_bind_from(scope, query->from, rows)) {
        return false;
    }
    scope->rows = (Rows){.step = rows->step, .columns = rows->columns};
    if (!select_filter(scope) || !keyed_bind_partition(scope, rows) ||
        !keyed_bind_group(scope, rows) || !keyed_bind_items(scope, rows) ||
        !select_check_names(scope)) {
        return false;
    }
    if (query->emit == EMIT_FINAL && scope->window.time == NULL) {
        return bind_fail(binder, ERROR_BIND, query->emit_place,
                         "EMIT FINAL needs a WINDOW and GROUP BY");
    }
    bool groups = query->grouped || scope->aggregates;
    const Syntax *exploded = scope_first_deferred(scope, DEFERRED_UNNEST);
    if (exploded != NULL && (groups || rows->is_table)) {
        bind_fail(binder, ERROR_NOT_SUPPORTED, exploded->place, "a table function cannot %s",
                  groups ? "be in a query that aggregates" : "read a table");
        return groups && bind_hint(binder, "explode in one query, and aggregate in the next");
    }
    return groups ? keyed_plan_group(scope, rows) : unnest_plan(scope, false);
}

bool keyed_push_item(Scope *scope, const Item *item, Columns *columns) {
    Column column = {BYTES(""), item->name,
                     .value = scope_resolve(scope, item->value, item->syntax->place)};
    return columns_push(scope->binder, columns, column);
}

bool keyed_resolve_columns(Scope *scope, Columns columns) {
    for (uint32_t at = 0; at < columns.count; at++) {
        Column *column = &columns.items[at];
        column->value = scope_resolve(scope, column->value, scope->query->place);
        if (column->value == NULL) return false;
    }
    return true;
}

Step *keyed_project(Binder *binder, Step *input, Columns columns, Place place) {
    Rows rows = {.step = columns_project(binder, input, columns, place), .columns = columns};
    return rows.step == NULL ? NULL : select_name_result(binder, &rows, place);
}

// An aggregate's key follows the items, as sql/sql.h says.
static bool select_push_key(Scope *scope, const KeyedRows *rows, Columns *columns) {
    uint32_t count = scope->query->grouped ? rows->key_count + (rows->window != WINDOW_NONE) : 0;
    for (uint32_t at = 0; at < count; at++) {
        Item key = {scope->query->group.items[0], .name = BYTES("key"),
                    .value =
                        at < rows->key_count ? rows->keys[at].values.items[0] : rows->window_start};
        if (!keyed_push_item(scope, &key, columns)) return false;
    }
    return true;
}

static const bool *select_mark_keys(Scope *scope, const KeyedRows *rows) {
    bool *is_key = bind_allocate(scope->binder, scope->item_count, sizeof *is_key);
    for (uint32_t at = 0; is_key != NULL && at < scope->item_count; at++) {
        const Item *item = &scope->items[at];
        is_key[at] = item->value == rows->window_start || item->value == rows->window_end;
        for (const KeyColumn *key = rows->keys; key < rows->keys + rows->key_count; key++) {
            for (uint32_t choice = 0; choice < key->values.count; choice++) {
                is_key[at] |= item->value == key->values.items[choice];
            }
        }
    }
    return is_key;
}

const PlanNode *keyed_bind_select(Binder *binder, const Query *query, const bool **is_key) {
    Scope scope = {.binder = binder, .query = query};
    KeyedRows rows;
    Columns columns = {0};
    bool bound = keyed_bind_clauses(&scope, &rows) &&
                 (is_key == NULL || (*is_key = select_mark_keys(&scope, &rows)) != NULL);
    for (uint32_t at = 0; at < scope.item_count && bound; at++) {
        Item *item = &scope.items[at];
        // Such results are written as standard ones are, which would make text of a TIMESTAMP.
        if (binder->options != NULL && item->value->type->kind == TYPE_TIMESTAMP) {
            item->value = make_call(binder, "epoch_ms", item->value);
        }
        bound = keyed_push_item(&scope, item, &columns);
    }
    MessageDraft *message = binder->message;
    bound = bound && (message == NULL || (message_bind(&scope, message, false, false) &&
                                          keyed_resolve_columns(&scope, message->columns) &&
                                          columns_push_all(binder, &columns, message->columns)));
    uint32_t unkeyed_count = columns.count;
    bound = bound && (message == NULL || select_push_key(&scope, &rows, &columns)) &&
            select_limit(&scope);
    Step *root = bound ? keyed_project(binder, scope.rows.step, columns, query->place) : NULL;
    if (root == NULL) {
        error_place(binder->error, query->place);
        return NULL;
    }
    root->passes_all = scope.passes_all;
    if (message == NULL) {
        root = changes_mark_deletes(binder, root);
        return root != NULL && step_prune(binder, root, 0) ? &root->node : NULL;
    }
    *binder->options->key = (ResultKey){scope.past_grouping, columns.count - unkeyed_count};
    return message_finish(binder, message, root, NULL, *binder->options->key);
}
