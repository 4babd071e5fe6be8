// keyed_select.c: one query under ksqlDB's rules. Its clauses work in this order: FROM, WHERE,
// PARTITION BY, table functions or else GROUP BY and HAVING, the projection, LIMIT.
#include "sql/bind/keyed.h"
#include "sql/ksql/ksql.h"
#include "sql/parse/spell.h"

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

static const Syntax *scope_first_deferred(const Scope *scope, DeferredKind kind) {
    for (uint32_t at = 0; at < scope->deferred_count; at++) {
        if (scope->deferred[at]->kind == kind) return scope->deferred[at]->syntax;
    }
    return NULL;
}

// Leaves the items, and the expressions of `rows`, for `scope_resolve`.
static bool select_bind(Scope *scope, KeyedRows *rows) {
    Binder *binder = scope->binder;
    const Query *query = scope->query;
    if (!select_check_clauses(binder, query) || !keyed_bind_from(scope, query->from, rows)) {
        return false;
    }
    scope->rows = (Rows){.step = rows->step, .columns = rows->columns};
    if (!select_filter(scope) || !keyed_bind_partition(scope, rows) ||
        !keyed_bind_group(scope, rows) || !keyed_bind_items(scope, rows)) {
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

static bool item_push_column(Scope *scope, const Item *item, Columns *columns) {
    Column column = {BYTES(""), item->name,
                     .value = scope_resolve(scope, item->value, item->syntax->place)};
    return columns_push(scope->binder, columns, column);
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

static bool select_fail_missing_key(Scope *scope, const KeyColumn *key) {
    Bytes name = BYTES("");
    if (key->syntax != NULL) {
        Place place = key->syntax->place;
        name = (Bytes){scope->query->text.data + place.offset, place.size};
    }
    for (uint32_t at = 0; at < scope->rows.columns.count && name.size == 0; at++) {
        const Column *column = &scope->rows.columns.items[at];
        if (column->value == key->values.items[0]) name = column->name;
    }
    bind_fail(scope->binder, ERROR_BIND, scope->query->items.items[0]->place,
              "the key of the result is %.*s, so SELECT must have it", BYTES_SHOWN(name));
    return bind_hint(scope->binder, "it will be in each message's key, and not in its value");
}

// The one item that is this column of the key.
static Item *select_find_key(Scope *scope, const KeyColumn *key) {
    Item *found = NULL;
    for (uint32_t choice = 0; choice < key->values.count && found == NULL; choice++) {
        if (!bind_spend(scope->binder, scope->item_count / 64, scope->query->place)) return NULL;
        for (Item *item = scope->items; item < scope->items + scope->item_count; item++) {
            if (!keyed_is_key(key, choice, item->syntax, item->value)) continue;
            if (found == NULL) {
                found = item;
                continue;
            }
            bind_fail(scope->binder, ERROR_BIND, item->syntax->place,
                      "SELECT has a column of the key twice, as %.*s and as %.*s",
                      BYTES_SHOWN(found->name), BYTES_SHOWN(item->name));
            bind_hint(scope->binder, "to copy it to the value, write AS_VALUE(...) AS name");
            return NULL;
        }
    }
    if (found == NULL) select_fail_missing_key(scope, key);
    return found;
}

// A tombstone's new key is NULL, unless it comes from the old key alone.
static const Expression *select_partition_key(Binder *binder, const KeyedRows *rows,
                                              const Expression *key) {
    for (uint32_t at = 0; at < rows->columns.count; at++) {
        const Column *column = &rows->columns.items[at];
        if (!bind_spend(binder, key->weight / 64, (Place){0})) return NULL;
        bool is_null_anyway = key == column->value && column->role == COLUMN_PLAIN;
        if (column->in_key || is_null_anyway || !expression_contains(binder, key, column->value)) {
            continue;
        }
        return keyed_if_tombstone(binder,
                                  expression_null(&binder->builder, key->type, binder->error), key);
    }
    return key;
}

static bool select_take_keys(Scope *scope, KeyedResult *result) {
    const KeyedRows *rows = &result->rows;
    for (uint32_t at = 0; at < rows->key_count; at++) {
        Item *item = select_find_key(scope, &rows->keys[at]);
        if (item == NULL) return false;
        Item key = *item;
        item->in_use = true;
        if (rows->keys[at].joined != NULL) key.value = rows->keys[at].joined;
        if (scope->query->partition.count > 0 && !scope->past_grouping) {
            key.value = select_partition_key(scope->binder, rows, key.value);
        }
        if (!item_push_column(scope, &key, &result->keys)) return false;
    }
    return true;
}

// The bounds of a window are in the key already.
static bool select_take_values(Scope *scope, KeyedResult *result) {
    for (const Item *item = scope->items; item < scope->items + scope->item_count; item++) {
        bool implied = item->syntax->kind == SYNTAX_STAR || scope->window.time != NULL;
        if (item->in_use || (implied && keyed_is_window_bound(item->name))) continue;
        if (keyed_is_reserved(item->name)) {
            bind_fail(scope->binder, ERROR_BIND, item->syntax->place,
                      "a stream or table cannot have a column named %.*s", BYTES_SHOWN(item->name));
            return bind_hint(scope->binder, "give it another name with AS");
        }
        if (!item_push_column(scope, item, &result->values)) return false;
    }
    if (result->values.count > 0) return true;
    bind_fail(scope->binder, ERROR_BIND, scope->query->items.items[0]->place,
              "SELECT has only the key, so the messages would have no value");
    return bind_hint(scope->binder, "add a column, or AS_VALUE(key) AS name");
}

static void shape_append_joins(Buffer *shape, const From *from) {
    for (; from->kind == FROM_JOIN; from = from->join.left) {
        buffer_printf(shape, " JOIN %d%d ", from->join.keep_left, from->join.keep_right);
        if (from->join.on != NULL) syntax_spell(shape, from->join.on);
    }
}

// All that decides what the saved state means. Rows that are stored come in once they are pruned.
static bool select_describe_state(const Scope *scope, Bytes *description) {
    Binder *binder = scope->binder;
    Buffer shape = {0};
    for (uint32_t at = 0; at < binder->source_count; at++) {
        buffer_printf(&shape, " FROM %.*s", BYTES_SHOWN(binder->sources[at]->name));
    }
    shape_append_joins(&shape, scope->query->from);
    for (uint32_t at = 0; at < scope->query->group.count; at++) {
        buffer_append_text(&shape, " BY ");
        syntax_spell(&shape, scope->query->group.items[at]);
    }
    const Windowing *window = &scope->window.windowing;
    buffer_printf(&shape, " IN %d %" PRId64 " %" PRId64, window->kind, window->size, window->slide);
    for (uint32_t at = 0; at < scope->deferred_count; at++) {
        if (scope->deferred[at]->kind != DEFERRED_AGGREGATE) continue;
        buffer_append_byte(&shape, ' ');
        buffer_append(&shape, scope->deferred[at]->spelling);
    }
    *description = buffer_bytes(&shape);
    bool kept = buffer_check(&shape, binder->error) &&
                arena_keep(binder->arena, description, binder->error);
    buffer_release(&shape);
    return kept;
}

static bool select_check_persistent(const Scope *scope) {
    Binder *binder = scope->binder;
    const Query *query = scope->query;
    if (query->limit != NULL) {
        return bind_fail(binder, ERROR_BIND, query->limit->place,
                         "a persistent query never ends, so it takes no LIMIT");
    }
    if (scope->aggregates && !query->grouped) {
        bind_fail(binder, ERROR_BIND, scope_first_deferred(scope, DEFERRED_AGGREGATE)->place,
                  "a table needs a key, so this aggregate needs GROUP BY");
        return bind_hint(binder, "for one group, write SELECT 1 AS k, ... GROUP BY 1");
    }
    for (uint32_t at = 0; at < binder->source_count; at++) {
        const Definition *source = binder->sources[at];
        if (!source->is_table || source->window == WINDOW_NONE) continue;
        bind_fail(binder, ERROR_NOT_SUPPORTED, query->from->place,
                  "a persistent query cannot read the windowed table %.*s",
                  BYTES_SHOWN(source->name));
        return bind_hint(binder, "declare a stream over its topic, with the same WINDOW_TYPE");
    }
    return true;
}

bool keyed_bind_persistent(Binder *binder, const Query *query, KeyedResult *result) {
    Scope scope = {.binder = binder, .query = query};
    KeyedRows *rows = &result->rows;
    *result = (KeyedResult){0};
    if (!select_bind(&scope, rows) || !select_check_persistent(&scope) ||
        !select_check_names(&scope) || !select_take_keys(&scope, result) ||
        !select_take_values(&scope, result)) {
        return error_place(binder->error, query->place);
    }
    rows->step = scope.rows.step;
    if (rows->window != WINDOW_NONE) {
        rows->window_start = scope_resolve(&scope, rows->window_start, query->place);
        rows->window_end = scope_resolve(&scope, rows->window_end, query->place);
        if (rows->window_start == NULL || rows->window_end == NULL) return false;
    }
    return select_describe_state(&scope, &result->state_shape);
}

static bool sink_push_columns(Binder *binder, Columns *all, Columns more) {
    for (uint32_t at = 0; at < more.count; at++) {
        if (!columns_push(binder, all, more.items[at])) return false;
    }
    return true;
}

static const PlanNode *select_finish(Binder *binder, Step *input, Columns columns, LaneSet lanes,
                                     Place place) {
    Expressions values = {0};
    for (uint32_t at = 0; at < columns.count; at++) {
        if (!expressions_push(binder, &values, columns.items[at].value)) return NULL;
    }
    Rows rows = {.step = step_project(binder, input, values, place), .columns = columns};
    Step *root = rows.step == NULL ? NULL : select_name_result(binder, &rows, place);
    return root != NULL && step_prune(binder, root, lanes) ? &root->node : NULL;
}

const PlanNode *keyed_plan_sink(Binder *binder, const KeyedResult *result, const Definition *sink,
                                bool restamps, Place place) {
    const KeyedRows *rows = &result->rows;
    Column bounds[] = {{.name = BYTES("WINDOWSTART"), .value = rows->window_start},
                       {.name = BYTES("WINDOWEND"), .value = rows->window_end}};
    Columns columns = {0};
    if (!sink_push_columns(binder, &columns, result->keys) ||
        !sink_push_columns(binder, &columns,
                           (Columns){bounds, rows->window != WINDOW_NONE ? 2 : 0}) ||
        !sink_push_columns(binder, &columns, result->values)) {
        return NULL;
    }
    Step *step = rows->step;
    for (uint32_t at = 0; at < columns.count && restamps && sink->timestamp_column.size > 0; at++) {
        if (!bytes_equal(columns.items[at].name, sink->timestamp_column)) continue;
        step =
            keyed_stamp(binder, step, keyed_time_of(binder, sink, columns.items[at].value), place);
        if (step == NULL) return NULL;
    }
    LaneSet lanes = sink->path == NULL ? LANE_BIT(LANE_HEADERS) : 0;
    Column time = {.name = BYTES("ROWTIME"), .value = make_lane(binder, LANE_STAMP)};
    return columns_push(binder, &columns, time) ? select_finish(binder, step, columns, lanes, place)
                                                : NULL;
}

const PlanNode *keyed_bind_select(Binder *binder, const Query *query) {
    Scope scope = {.binder = binder, .query = query};
    KeyedRows rows;
    Columns columns = {0};
    bool bound = select_bind(&scope, &rows) && select_check_names(&scope);
    for (uint32_t at = 0; at < scope.item_count && bound; at++) {
        Item *item = &scope.items[at];
        // Such results are written as standard ones are, which would make text of a TIMESTAMP.
        if (binder->options != NULL && item->value->type->kind == TYPE_TIMESTAMP) {
            item->value = make_call(binder, "epoch_ms", item->value);
        }
        bound = item_push_column(&scope, item, &columns);
    }
    const PlanNode *plan = bound && select_limit(&scope)
                               ? select_finish(binder, scope.rows.step, columns, 0, query->place)
                               : NULL;
    if (plan == NULL) error_place(binder->error, query->place);
    return plan;
}
