#include "sql/bind/scope.h"

Deferred *scope_defer(Scope *scope, DeferredKind kind, const Syntax *syntax, const Type *type) {
    Binder *binder = scope->binder;
    // Its maker has searched the others, and its planner will.
    if (!bind_spend(binder, scope->deferred_count / 32, syntax->place)) return NULL;
    Deferred **all = arena_grow_array(binder->arena, scope->deferred, scope->deferred_count,
                                      sizeof *all, binder->error);
    Deferred *deferred = all == NULL ? NULL : bind_allocate(binder, 1, sizeof *deferred);
    if (deferred == NULL) return NULL;
    *deferred = (Deferred){.kind = kind, .syntax = syntax};
    deferred->placeholder = expression_input(&binder->builder, EXPRESSION_PLACEHOLDER,
                                             scope->deferred_count, type, binder->error);
    all[scope->deferred_count++] = deferred;
    scope->deferred = all;
    return deferred->placeholder != NULL ? deferred : NULL;
}

bool scope_permit(Scope *scope, bool allowed, const char *what, const Syntax *syntax) {
    return allowed || bind_fail(scope->binder, ERROR_BIND, syntax->place, "%s cannot contain %s",
                                scope->clause.name, what);
}

typedef struct {
    const Scope *scope;
    DeferredKind kind;
    bool found;
} DeferredSearch;

static bool search_deferred(void *context, const Expression *node) {
    DeferredSearch *search = context;
    if (node->kind != EXPRESSION_PLACEHOLDER) return !search->found;
    const Deferred *deferred = search->scope->deferred[node->index];
    const Expression *inside = deferred->kind == DEFERRED_UNNEST     ? deferred->list
                               : deferred->kind == DEFERRED_SUBQUERY ? deferred->sought
                                                                     : NULL;
    search->found |= deferred->kind == search->kind ||
                     (inside != NULL && scope_has_deferred(search->scope, inside, search->kind));
    return !search->found;
}

bool scope_has_deferred(const Scope *scope, const Expression *expression, DeferredKind kind) {
    DeferredSearch search = {.scope = scope, .kind = kind};
    expression_walk(&scope->binder->builder, expression, search_deferred, &search);
    return search.found;
}

const Syntax *scope_first_deferred(const Scope *scope, DeferredKind kind) {
    for (uint32_t at = 0; at < scope->deferred_count; at++) {
        if (scope->deferred[at]->kind == kind) return scope->deferred[at]->syntax;
    }
    return NULL;
}

int32_t scope_find_key(const Scope *scope, const Expression *value) {
    for (uint32_t at = 0; at < scope->keys.count; at++) {
        if (scope->keys.items[at] == value) return (int32_t)at;
    }
    return -1;
}

typedef struct {
    Scope *scope;
    Place place;
} Resolution;

// Blames the mention of the column in the expression at fault, or else (behind an alias) the first.
static bool resolution_fail_ungrouped(const Resolution *resolution, const Expression *column) {
    Scope *scope = resolution->scope;
    const Syntax *blamed = NULL;
    bool ksql = scope->binder->catalog != NULL;
    for (uint32_t at = 0; at < scope->mention_count; at++) {
        const Mention *mention = &scope->mentions[at];
        if (!expression_contains(scope->binder, mention->value, column)) continue;
        bool inside =
            mention->syntax->place.offset - resolution->place.offset < resolution->place.size;
        if (blamed == NULL || inside) blamed = mention->syntax;
        if (inside) break;
    }
    if (blamed == NULL || blamed->kind == SYNTAX_STAR) {
        bind_fail(scope->binder, ERROR_BIND, blamed != NULL ? blamed->place : resolution->place,
                  "this takes in a column that is neither in GROUP BY nor inside an aggregate");
        return bind_hint(scope->binder,
                         ksql ? "name the columns" : "name the columns, or write GROUP BY ALL");
    }
    bind_fail(scope->binder, ERROR_BIND, blamed->place,
              "the column \"%.*s\" must be in GROUP BY or inside an aggregate",
              BYTES_SHOWN(blamed->text));
    return error_hint(scope->binder->error, "add it to GROUP BY, or write %s(%.*s)",
                      ksql ? "LATEST_BY_OFFSET" : "any_value", BYTES_SHOWN(blamed->text));
}

static bool resolve_node(void *context, const Expression *node, const Expression **replacement,
                         Error *error) {
    (void)error;
    const Resolution *resolution = context;
    Scope *scope = resolution->scope;
    if (node->reach != 0) {
        *replacement = node;
        return true;
    }
    int32_t key = scope->past_grouping ? scope_find_key(scope, node) : -1;
    if (key >= 0) {
        *replacement = make_column(scope->binder, scope->grouped_row, (uint32_t)key);
        return *replacement != NULL;
    }
    if (node->kind == EXPRESSION_PLACEHOLDER) {
        Deferred *deferred = scope->deferred[node->index];
        if (deferred->value == NULL && deferred->kind == DEFERRED_SUBQUERY) {
            if (!subquery_plan(scope, deferred)) return false;
        }
        *replacement = deferred->value;
        return *replacement != NULL ||
               bind_fail(scope->binder, ERROR_BIND, deferred->syntax->place,
                         "this is computed too late for the clause that uses it");
    }
    bool reads_input = node->kind == EXPRESSION_COLUMN || node->kind == EXPRESSION_LANE;
    return !reads_input || !scope->past_grouping || resolution_fail_ungrouped(resolution, node);
}

const Expression *scope_resolve(Scope *scope, const Expression *expression, Place place) {
    if (expression == NULL) return NULL;
    if (scope->deferred_count == 0 && !scope->past_grouping) return expression;
    Binder *binder = scope->binder;
    expression = expression_rewrite(&binder->builder, expression, resolve_node,
                                    &(Resolution){scope, place}, binder->error);
    if (expression == NULL) error_place(binder->error, place);
    return expression;
}

bool scope_resolve_all(Scope *scope, Expressions list, Expressions *resolved, Place place) {
    *resolved = (Expressions){0};
    for (uint32_t at = 0; at < list.count; at++) {
        const Expression *item = scope_resolve(scope, list.items[at], place);
        if (!expressions_push(scope->binder, resolved, item)) return false;
    }
    return true;
}

bool scope_resolve_keys(Scope *scope, SortKeys keys, SortKeys *resolved, Place place) {
    *resolved = (SortKeys){0};
    for (uint32_t at = 0; at < keys.keys.count; at++) {
        const Expression *key = scope_resolve(scope, keys.keys.items[at], place);
        if (!sort_keys_push(scope->binder, resolved, key, keys.orders[at])) return false;
    }
    return true;
}

bool scope_filter(Scope *scope, const Expression *condition, Place place) {
    condition = scope_resolve(scope, condition, place);
    if (condition == NULL) return false;
    scope->rows.step = step_filter(scope->binder, scope->rows.step, condition, place);
    return scope->rows.step != NULL;
}
