// keyed_group.c: the two clauses that give rows a new key: PARTITION BY and GROUP BY.
#include "sql/bind/changes.h"
#include "sql/bind/keyed.h"

enum { DEFAULT_GRACE_MS = 24 * 60 * 60 * 1000 }; // Less the size of the window.

static bool keys_push(Scope *scope, const char *clause, const Syntax *syntax, KeyedRows *rows) {
    Binder *binder = scope->binder;
    KeyColumn key = {.syntax = syntax};
    const Expression *value = bind_in(scope, (Clause){.name = clause}, syntax);
    if (!expressions_push(binder, &key.values, value) ||
        !bind_spend(binder, rows->key_count / 32, syntax->place)) {
        return false;
    }
    if (value->type->kind == TYPE_NULL && binder->options == NULL) {
        return bind_fail(binder, ERROR_BIND, syntax->place, "NULL cannot be a part of a key");
    }
    for (uint32_t at = 0; at < rows->key_count; at++) {
        if (!keyed_is_key(&rows->keys[at], 0, syntax, value)) continue;
        return bind_fail(binder, ERROR_BIND, syntax->place, "%s has this expression twice", clause);
    }
    rows->keys =
        arena_grow_array(binder->arena, rows->keys, rows->key_count, sizeof key, binder->error);
    if (rows->keys != NULL) rows->keys[rows->key_count++] = key;
    return rows->keys != NULL;
}

static bool syntax_only_reads(const Syntax *syntax) {
    return keyed_is_column(syntax) || syntax->kind == SYNTAX_FIELD || syntax->kind == SYNTAX_STAR;
}

// AS_VALUE(k), or a cast to k's own type, is the same expression as k, yet is not the key.
bool keyed_is_key(const KeyColumn *key, uint32_t choice, const Syntax *syntax,
                  const Expression *value) {
    if (key->values.items[choice] != value) return false;
    if (key->syntax == NULL || syntax_only_reads(key->syntax)) return syntax_only_reads(syntax);
    return syntax->kind == key->syntax->kind && bytes_equal(syntax->text, key->syntax->text);
}

static bool keys_are_same(const KeyedRows *old, const KeyedRows *new) {
    bool same = old->key_count == new->key_count;
    for (uint32_t at = 0; at < old->key_count && same; at++) {
        same = old->keys[at].values.items[0] == new->keys[at].values.items[0];
    }
    return same;
}

bool keyed_bind_partition(Scope *scope, KeyedRows *rows) {
    const Query *query = scope->query;
    SyntaxList keys = query->partition;
    if (keys.count == 0) return true;
    if (rows->is_table) {
        bind_fail(scope->binder, ERROR_BIND, query->partition_place,
                  "only a stream can be given a new key with PARTITION BY");
        return bind_hint(scope->binder, "give a table a new key with GROUP BY");
    }
    KeyedRows old = *rows;
    rows->keys = NULL;
    rows->key_count = 0;
    bool keyless = keys.count == 1 && keys.items[0]->kind == SYNTAX_NULL;
    for (uint32_t at = 0; at < keys.count && !keyless; at++) {
        if (!keys_push(scope, "PARTITION BY", keys.items[at], rows)) return false;
    }
    rows->is_rekeyed = !keys_are_same(&old, rows);
    return rows->window == WINDOW_NONE || !rows->is_rekeyed ||
           bind_fail(scope->binder, ERROR_NOT_SUPPORTED, query->partition_place,
                     "a windowed stream cannot be given a new key");
}

// The key itself, or the window whose alias it is.
static const Syntax *group_key_meant(const Query *query, const Syntax *key) {
    for (uint32_t at = 0; at < query->items.count && key->kind == SYNTAX_NAME; at++) {
        const Syntax *item = query->items.items[at];
        if (syntax_is_window(item) && name_given(item->alias) &&
            bytes_equal(item->alias.text, key->text)) {
            return item;
        }
    }
    return key;
}

static bool group_check_source(Scope *scope, const KeyedRows *rows) {
    Binder *binder = scope->binder;
    if (scope->window.time != NULL && rows->is_table) {
        return bind_fail(binder, ERROR_NOT_SUPPORTED, scope->query->group_place,
                         "only a stream can be grouped by a window, and this is a table");
    }
    if (rows->definition->value_encoding.kind != ENCODING_KAFKA) return true;
    bind_fail(binder, ERROR_NOT_SUPPORTED, scope->query->group_place,
              "%.*s has the value format KAFKA, so it cannot be grouped",
              BYTES_SHOWN(rows->definition->name));
    return bind_hint(binder, "copy it WITH (VALUE_FORMAT='JSON'), and group the copy");
}

bool keyed_bind_group(Scope *scope, KeyedRows *rows) {
    const Query *query = scope->query;
    if (!query->grouped) {
        const Syntax *lone = query->window != NULL ? query->window : query->having;
        return lone == NULL ||
               bind_fail(scope->binder, ERROR_BIND, lone->place, "%s needs GROUP BY",
                         lone == query->window ? "WINDOW" : "HAVING");
    }
    scope->clause = (Clause){.name = "GROUP BY"};
    if (query->window != NULL && !window_declare(scope, query->window)) return false;
    rows->keys = NULL;
    rows->key_count = 0;
    for (uint32_t at = 0; at < query->group.count; at++) {
        const Syntax *key = group_key_meant(query, query->group.items[at]);
        if (syntax_is_window(key) ? !window_declare(scope, key)
                                  : !keys_push(scope, "GROUP BY", key, rows)) {
            return false;
        }
    }
    return group_check_source(scope, rows);
}

static bool group_bind_period(Scope *scope, const Syntax *syntax, int64_t *period_ms) {
    int64_t period_us;
    if (syntax == NULL) return true;
    if (!keyed_bind_duration(scope, syntax, &period_us)) return false;
    *period_ms = period_us / 1000;
    return true;
}

static bool group_plan_window(Scope *scope, PlanWindow *window) {
    Binder *binder = scope->binder;
    const Query *query = scope->query;
    const Windowing *asked = &scope->window.windowing;
    Place place = scope->deferred[scope->window.start->index]->syntax->place;
    *window = (PlanWindow){asked->kind, asked->size / 1000, .advance_ms = asked->slide / 1000};
    if (asked->in_months || asked->size % 1000 != 0 || asked->slide % 1000 != 0) {
        return bind_fail(binder, ERROR_BIND, place,
                         "under ksqlDB's rules, a window is measured in MILLISECONDS, SECONDS, "
                         "MINUTES, HOURS or DAYS");
    }
    if (window->advance_ms > window->size_ms) {
        return bind_fail(binder, ERROR_BIND, place,
                         "a window cannot advance by more than its size");
    }
    window->retention_ms = DEFAULT_GRACE_MS;
    if (!group_bind_period(scope, query->retention, &window->retention_ms)) return false;
    if (query->emit != EMIT_FINAL) {
        window->grace_ms = MAX(MIN(window->retention_ms, DEFAULT_GRACE_MS) - window->size_ms, 0);
    }
    if (!group_bind_period(scope, query->grace, &window->grace_ms)) return false;
    int64_t needed_ms = window->size_ms + window->grace_ms;
    if (query->retention != NULL && window->retention_ms < needed_ms) {
        return bind_fail(binder, ERROR_BIND, query->retention->place,
                         "RETENTION must be at least the window's size plus its GRACE PERIOD");
    }
    window->retention_ms = MAX(window->retention_ms, needed_ms);
    return true;
}

// A window over a time other than ROWTIME gives the rows that time.
static bool group_enter_window(Scope *scope, KeyedRows *rows, PlanTally *tally) {
    rows->window = scope->window.windowing.kind;
    rows->window_start = scope->window.start;
    rows->window_end = scope->window.end;
    rows->window_size_ms = 0;
    if (rows->window == WINDOW_NONE) return true;
    if (!group_plan_window(scope, &tally->window)) return false;
    if (rows->window != WINDOW_SESSION) rows->window_size_ms = tally->window.size_ms;
    if (scope->query->retention != NULL) rows->retention_ms = tally->window.retention_ms;
    if (scope->query->window != NULL) return true;
    scope->rows.step = keyed_stamp(scope->binder, scope->rows.step,
                                   make_call(scope->binder, "epoch_ms", scope->window.time),
                                   scope->query->group_place);
    return scope->rows.step != NULL;
}

static bool group_check_retractions(Scope *scope, const PlanAggregate *groups) {
    const PlanCall *call = groups->calls;
    for (uint32_t at = 0; at < scope->deferred_count; at++) {
        const Syntax *syntax = scope->deferred[at]->syntax;
        if (scope->deferred[at]->kind != DEFERRED_AGGREGATE) continue;
        if (call++->aggregate.methods->retract != NULL) continue;
        bind_fail(scope->binder, ERROR_BIND, syntax->place,
                  "%.*s cannot take back a row that changes, so it cannot aggregate a table",
                  BYTES_SHOWN(syntax->text));
        return bind_hint(scope->binder, "declare the topic as a stream, and aggregate that");
    }
    return true;
}

// With no key of its own, the one group has a constant for its key.
static bool group_plan_keys(Scope *scope, const KeyedRows *rows, Expressions *columns,
                            PlanAggregate *groups) {
    Binder *binder = scope->binder;
    uint32_t count = scope->query->grouped ? rows->key_count : 0;
    for (uint32_t at = 0; at < MAX(count, 1); at++) {
        const Expression *key =
            count > 0 ? rows->keys[at].values.items[0] : make_integer(binder, TYPE_INTEGER, 1);
        if (!expressions_push(binder, &scope->keys, key) ||
            !expressions_push(binder, columns, key) ||
            !expressions_push(binder, &groups->keys, key)) {
            return false;
        }
    }
    return true;
}

// A group's rows are folded in order, but sessions that merge have interleaved theirs.
static bool group_find_arrival(Binder *binder, const KeyedRows *rows, SortKeys *arrival) {
    return rows->window != WINDOW_SESSION ||
           (sort_keys_push(binder, arrival, make_lane(binder, LANE_PARTITION), (KeyOrder){0}) &&
            sort_keys_push(binder, arrival, make_lane(binder, LANE_OFFSET), (KeyOrder){0}));
}

bool keyed_plan_group(Scope *scope, KeyedRows *rows) {
    static const Clause having_clause = {"HAVING", .aggregates = true};
    Binder *binder = scope->binder;
    const Query *query = scope->query;
    Place place = query->grouped ? query->group_place : query->place;
    PlanTally tally = {.is_final = query->emit == EMIT_FINAL};
    if (query->having != NULL) {
        tally.having = bind_condition(scope, having_clause, query->having);
        if (tally.having == NULL) return false;
    }
    if (!scope->aggregates) {
        bind_fail(binder, ERROR_BIND, place, "GROUP BY needs an aggregate in SELECT or HAVING");
        return bind_hint(binder, "to keep the last row of each key, use LATEST_BY_OFFSET");
    }
    Expressions columns = {0};
    SortKeys arrival = {0};
    const PlanNode *below = &scope->rows.step->node;
    bool has_changes =
        step_retracts(scope->rows.step) || (rows->is_table && plan_reads_changes(below));
    if (!group_enter_window(scope, rows, &tally) || !group_find_arrival(binder, rows, &arrival) ||
        !group_plan_keys(scope, rows, &columns, &tally.groups) ||
        !group_plan_calls(scope, arrival, &tally.groups, &columns) ||
        (has_changes ? !changes_plan_calls(scope, &tally.groups, false, &columns)
                     : rows->is_table && !group_check_retractions(scope, &tally.groups))) {
        return false;
    }
    if (rows->window != WINDOW_NONE && (!expressions_push(binder, &columns, rows->window_start) ||
                                        !expressions_push(binder, &columns, rows->window_end))) {
        return false;
    }
    Step *step = step_make(binder, PLAN_TALLY, scope->rows.step, place);
    if (step == NULL || !step_set_row(binder, step, NULL, columns) ||
        !group_enter(scope, step, columns)) {
        return false;
    }
    rows->is_table = true;
    step->node.tally = tally;
    const Expression **having = &step->node.tally.having;
    if (query->having != NULL) {
        *having = scope_resolve(scope, tally.having, query->having->place);
        if (*having == NULL) return false;
    }
    if (!has_changes || !query->grouped) return true;
    const Expression *exists = changes_group_exists(binder, step, &tally.groups);
    *having = *having == NULL ? exists : make_choice(binder, EXPRESSION_AND, exists, *having);
    return *having != NULL;
}
