// keyed_sink.c: makes messages of a persistent query's items: those that are its key, and the rest.
#include "sql/bind/keyed.h"
#include "sql/parse/spell.h"

static bool sink_fail_missing_key(Scope *scope, const KeyColumn *key) {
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
static Item *sink_find_key(Scope *scope, const KeyColumn *key) {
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
    if (found == NULL) sink_fail_missing_key(scope, key);
    return found;
}

// A tombstone's new key is NULL, unless it comes from the old key alone.
static const Expression *sink_partition_key(Binder *binder, const KeyedRows *rows,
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

static bool sink_take_keys(Scope *scope, KeyedResult *result) {
    const KeyedRows *rows = &result->rows;
    for (uint32_t at = 0; at < rows->key_count; at++) {
        Item *item = sink_find_key(scope, &rows->keys[at]);
        if (item == NULL) return false;
        Item key = *item;
        item->in_use = true;
        if (rows->keys[at].joined != NULL) key.value = rows->keys[at].joined;
        if (scope->query->partition.count > 0 && !scope->past_grouping) {
            key.value = sink_partition_key(scope->binder, rows, key.value);
        }
        if (!keyed_push_item(scope, &key, &result->keys)) return false;
    }
    return true;
}

// The bounds of a window are in the key already.
static bool sink_take_values(Scope *scope, KeyedResult *result) {
    for (const Item *item = scope->items; item < scope->items + scope->item_count; item++) {
        bool implied = item->syntax->kind == SYNTAX_STAR || scope->window.time != NULL;
        if (item->in_use || (implied && keyed_is_window_bound(item->name))) continue;
        if (keyed_is_reserved(item->name)) {
            bind_fail(scope->binder, ERROR_BIND, item->syntax->place,
                      "a stream or table cannot have a column named %.*s", BYTES_SHOWN(item->name));
            return bind_hint(scope->binder, "give it another name with AS");
        }
        if (!keyed_push_item(scope, item, &result->values)) return false;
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
static bool sink_describe_state(const Scope *scope, Bytes *description) {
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
    return arena_keep_buffer(binder->arena, &shape, description, binder->error);
}

static bool sink_check_persistent(const Scope *scope) {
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
    if (!keyed_bind_clauses(&scope, rows) || !sink_check_persistent(&scope) ||
        (!structure_rekeys(binder->structure, rows->is_table) && !sink_take_keys(&scope, result)) ||
        !sink_take_values(&scope, result) ||
        !message_bind(&scope, &result->message, true, rows->is_table) ||
        !keyed_resolve_columns(&scope, result->message.columns)) {
        return error_place(binder->error, query->place);
    }
    rows->step = scope.rows.step;
    if (rows->window != WINDOW_NONE) {
        rows->window_start = scope_resolve(&scope, rows->window_start, query->place);
        rows->window_end = scope_resolve(&scope, rows->window_end, query->place);
        if (rows->window_start == NULL || rows->window_end == NULL) return false;
    }
    return sink_describe_state(&scope, &result->state_shape);
}

const PlanNode *keyed_plan_sink(Binder *binder, const KeyedResult *result, const Definition *sink,
                                Place place) {
    const KeyedRows *rows = &result->rows;
    Column bounds[] = {{.name = BYTES("WINDOWSTART"), .value = rows->window_start},
                       {.name = BYTES("WINDOWEND"), .value = rows->window_end}};
    Columns columns = {0};
    if (!columns_push_all(binder, &columns, result->keys) ||
        !columns_push_all(binder, &columns,
                          (Columns){bounds, rows->window != WINDOW_NONE ? 2 : 0}) ||
        !columns_push_all(binder, &columns, result->values)) {
        return NULL;
    }
    Step *step = rows->step;
    for (uint32_t at = 0; at < columns.count && sink->timestamp_column.size > 0; at++) {
        if (!bytes_equal(columns.items[at].name, sink->timestamp_column)) continue;
        step =
            keyed_stamp(binder, step, keyed_time_of(binder, sink, columns.items[at].value), place);
        if (step == NULL) return NULL;
    }
    Column time = {.name = BYTES("ROWTIME"), .value = make_lane(binder, LANE_STAMP)};
    bool is_pushed = columns_push(binder, &columns, time) &&
                     columns_push_all(binder, &columns, result->message.columns);
    Step *root = is_pushed ? keyed_project(binder, step, columns, place) : NULL;
    if (root != NULL && sink->path == NULL) {
        return message_finish(binder, &result->message, root, sink, (ResultKey){0});
    }
    return root != NULL && step_prune(binder, root, 0) ? &root->node : NULL;
}
