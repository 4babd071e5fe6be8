// keyed_items.c: the items of a SELECT under ksqlDB's rules: what stars stand for, and the names of
// the items that have no alias.
#include "sql/bind/keyed.h"
#include "sql/ksql/ksql.h"

static const Clause keyed_select_clause = {"SELECT", .aggregates = true, .unnests = true};

typedef struct {
    Scope *scope;
    const KeyedRows *rows;
    Columns taken;   // The names that a generated one must avoid.
    uint32_t number; // Of the next KSQL_COL.
} Naming;

static bool naming_is_join(const Naming *naming) {
    return naming->scope->query->from->kind == FROM_JOIN;
}

static bool naming_prefix(Binder *binder, const Column *column, Bytes *name) {
    const char *prefixed = arena_printf(binder->arena, binder->error, "%.*s_%.*s",
                                        (int)column->table.size, (const char *)column->table.data,
                                        (int)column->name.size, (const char *)column->name.data);
    if (prefixed != NULL) *name = bytes_of(prefixed);
    return prefixed != NULL;
}

// In a join, a name that several sources have gains its source's.
static bool name_column(Naming *naming, const Syntax *syntax, Bytes *name) {
    Scope *scope = naming->scope;
    *name = syntax->text;
    if (syntax->kind == SYNTAX_NAME || !naming_is_join(naming)) return true;
    Column named = {syntax->arguments.items[0]->text, syntax->text, .value = NULL};
    for (uint32_t at = 0; at < scope->rows.columns.count; at++) {
        const Column *other = &scope->rows.columns.items[at];
        if (bytes_equal(other->name, named.name) && !bytes_equal(other->table, named.table)) {
            return naming_prefix(scope->binder, &named, name);
        }
    }
    return true;
}

static bool name_field(Naming *naming, Bytes field, const Expression *value, Bytes *name) {
    Binder *binder = naming->scope->binder;
    return keyed_unused_name(binder, naming->taken, field, name) &&
           columns_push(binder, &naming->taken, (Column){.name = *name, .value = value});
}

static bool name_expression(Naming *naming, const Syntax *syntax, const Expression *value,
                            Bytes *name) {
    Binder *binder = naming->scope->binder;
    if (keyed_is_column(syntax)) return name_column(naming, syntax, name);
    if (syntax->kind == SYNTAX_FIELD) return name_field(naming, syntax->text, value, name);
    do {
        const char *numbered =
            arena_printf(binder->arena, binder->error, "KSQL_COL_%" PRIu32, naming->number++);
        if (numbered == NULL || !bind_spend(binder, naming->taken.count / 64, syntax->place)) {
            return false;
        }
        *name = bytes_of(numbered);
    } while (keyed_has_column(naming->taken, *name));
    return true;
}

static bool items_push(Scope *scope, Item item) {
    Binder *binder = scope->binder;
    if (item.value == NULL || !bind_spend(binder, 1, item.syntax->place)) return false;
    Item *items = arena_grow_array(binder->arena, scope->items, scope->item_count, sizeof item,
                                   binder->error);
    if (items == NULL) return false;
    items[scope->item_count++] = item;
    scope->items = items;
    return true;
}

// Over a join, `*` gives every column the name of its source.
static bool star_push(Naming *naming, const Syntax *star, const Column *column) {
    Item item = {star, *column, column->name, .value = scope_mention(naming->scope, column, star)};
    bool prefixed = naming_is_join(naming) && column->table.size > 0;
    return (!prefixed || naming_prefix(naming->scope->binder, column, &item.name)) &&
           items_push(naming->scope, item);
}

static bool rows_have_key(const KeyedRows *rows, const Column *column) {
    for (uint32_t at = 0; at < rows->key_count; at++) {
        const KeyColumn *key = &rows->keys[at];
        if (keyed_is_column(key->syntax) && key->values.items[0] == column->value) return true;
    }
    return false;
}

static bool star_push_key(Naming *naming, const Syntax *star, const KeyColumn *key) {
    if (keyed_is_column(key->syntax)) {
        const Column *column = keyed_find_column(naming->scope, key->syntax);
        return column != NULL && star_push(naming, star, column);
    }
    Item item = {key->syntax, .value = key->values.items[0]};
    return name_expression(naming, key->syntax, item.value, &item.name) &&
           items_push(naming->scope, item);
}

typedef enum { RANK_VALUE, RANK_PSEUDO, RANK_KEY, RANK_WINDOW_BOUND, RANK_COUNT } ColumnRank;

static ColumnRank column_rank(const Column *column) {
    if (column->role == COLUMN_IMPLICIT) return RANK_PSEUDO;
    return column->in_key                        ? RANK_KEY
           : keyed_is_window_bound(column->name) ? RANK_WINDOW_BOUND
                                                 : RANK_VALUE;
}

// After PARTITION BY: the new keys, then each source's other columns in the order of their ranks.
// ksqlDB does not know a join's pseudo-columns by their new names, so those come too.
static bool star_expand_partitioned(Naming *naming, const Syntax *star) {
    const KeyedRows *rows = naming->rows;
    const Column *columns = rows->columns.items;
    for (uint32_t at = 0; at < rows->key_count; at++) {
        if (!star_push_key(naming, star, &rows->keys[at])) return false;
    }
    for (uint32_t first = 0, end = 0; first < rows->columns.count; first = end) {
        while (end < rows->columns.count && bytes_equal(columns[end].table, columns[first].table)) {
            end++;
        }
        for (ColumnRank rank = RANK_VALUE; rank < RANK_COUNT; rank++) {
            if (rank == RANK_PSEUDO && !naming_is_join(naming)) continue;
            for (uint32_t at = first; at < end; at++) {
                if (column_rank(&columns[at]) != rank || rows_have_key(rows, &columns[at])) {
                    continue;
                }
                if (!star_push(naming, star, &columns[at])) return false;
            }
        }
    }
    return true;
}

static bool star_expand(Naming *naming, const Syntax *star) {
    Scope *scope = naming->scope;
    const Syntax *owner = star->star->owner;
    if (owner != NULL && !keyed_check_table(scope, owner)) return false;
    scope->passes_all = true;
    if (scope->query->partition.count > 0 && !scope->query->grouped &&
        (owner == NULL || !naming_is_join(naming))) {
        return star_expand_partitioned(naming, star);
    }
    for (uint32_t at = 0; at < scope->rows.columns.count; at++) {
        const Column *column = &scope->rows.columns.items[at];
        if (owner != NULL && !bytes_equal(column->table, owner->text)) continue;
        if (column->role != COLUMN_IMPLICIT && !star_push(naming, star, column)) return false;
    }
    return true;
}

static bool star_expand_struct(Naming *naming, const Syntax *star) {
    Scope *scope = naming->scope;
    Binder *binder = scope->binder;
    const Expression *whole = bind_in(scope, keyed_select_clause, star->star->owner);
    if (whole == NULL) return false;
    if (whole->type->kind != TYPE_STRUCT) {
        return bind_fail(binder, ERROR_BIND, star->place, "->* needs a STRUCT, not %s",
                         ksql_type_name(whole->type).text);
    }
    for (uint32_t at = 0; at < whole->type->field_count; at++) {
        Item item = {star, .name = whole->type->fields[at].name,
                     .value = expression_field(&binder->builder, whole, at, binder->error)};
        if (!items_push(scope, item)) return false;
    }
    return true;
}

static bool item_bind(Naming *naming, const Syntax *syntax) {
    Scope *scope = naming->scope;
    Item item = {syntax, .name = syntax->alias.text, .aliased = name_given(syntax->alias)};
    if (syntax->expands != NULL && (syntax->kind == SYNTAX_STAR ? item.aliased : true)) {
        return bind_fail(scope->binder, ERROR_BIND, syntax->place,
                         "under ksqlDB's rules, * stands alone and has no alias");
    }
    if (syntax->kind == SYNTAX_STAR) {
        return syntax->star->of_struct ? star_expand_struct(naming, syntax)
                                       : star_expand(naming, syntax);
    }
    scope->item = &item;
    item.value = bind_in(scope, keyed_select_clause, syntax);
    scope->item = NULL;
    if (item.value == NULL) return false;
    if (item.value->type->kind == TYPE_NULL && scope->binder->options == NULL) {
        bind_fail(scope->binder, ERROR_BIND, syntax->place, "this NULL has no type");
        return bind_hint(scope->binder, "give it one, as in CAST(NULL AS STRING)");
    }
    return (item.aliased || name_expression(naming, syntax, item.value, &item.name)) &&
           items_push(scope, item);
}

bool keyed_bind_items(Scope *scope, const KeyedRows *rows) {
    Naming naming = {.scope = scope, .rows = rows};
    if (!columns_push_all(scope->binder, &naming.taken, rows->columns)) return false;
    scope->clause = keyed_select_clause;
    for (uint32_t at = 0; at < scope->query->items.count; at++) {
        if (!item_bind(&naming, scope->query->items.items[at])) return false;
    }
    return true;
}
