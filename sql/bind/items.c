// items.c: the list after SELECT: its stars, its aliases and the names of its columns.
#include "sql/bind/scope.h"

static const Clause select_clause = {"SELECT",        .aggregates = true, .overs = true,
                                     .unnests = true, .subqueries = true, .aliases = true};

static bool items_push(Scope *scope, Item item) {
    Binder *binder = scope->binder;
    if (scope->item_count == TYPE_FIELDS_MAX) {
        return bind_fail(binder, ERROR_LIMIT, item.syntax->place,
                         "a query can have no more than %d columns", TYPE_FIELDS_MAX);
    }
    Item *items = arena_grow_array(binder->arena, scope->items, scope->item_count, sizeof *items,
                                   binder->error);
    if (items == NULL) return false;
    items[scope->item_count++] = item;
    scope->items = items;
    return true;
}

// The columns of FROM, of one table or of a STRUCT.
static bool star_columns(Scope *scope, const Syntax *syntax, Columns *columns) {
    Binder *binder = scope->binder;
    const Syntax *owner = syntax->star->owner;
    Columns all = scope->rows.columns;
    if (owner != NULL && (owner->kind != SYNTAX_NAME || !columns_have_table(all, owner->text))) {
        Clause clause = select_clause;
        clause.name = "what stands before .*";
        const Expression *value = bind_in(scope, clause, owner);
        if (value == NULL) return false;
        if (value->type->kind != TYPE_STRUCT) {
            return bind_fail(binder, ERROR_BIND, syntax->place,
                             ".* needs a table or a STRUCT, not %s", type_name(value->type).text);
        }
        return expressions_push(binder, &scope->opened, value) &&
               columns_push_fields(binder, columns, BYTES(""), value, false);
    }
    if (scope->query->from == NULL) {
        return bind_fail(binder, ERROR_BIND, syntax->place, "* needs a FROM");
    }
    scope->passes_all = true;
    for (uint32_t at = 0; at < all.count; at++) {
        const Column *column = &all.items[at];
        bool wanted = owner == NULL
                          ? column->role == COLUMN_PLAIN
                          : column->role != COLUMN_IMPLICIT && column_is_of(column, owner->text);
        Column copy = *column;
        copy.role = COLUMN_PLAIN;
        if (wanted && !columns_push(binder, columns, copy)) return false;
    }
    return true;
}

// What EXCLUDE, REPLACE and RENAME say of one column.
typedef struct {
    bool excluded;
    const Syntax *replaced, *renamed;
} StarChange;

// A change applies to each table's column of its name, the best match in each.
static bool star_mark(Scope *scope, Columns columns, const Syntax *change, const Star *star,
                      SyntaxList list, StarChange *changes) {
    bool replaces = list.items == star->replace.items;
    bool qualified = !replaces && change->kind == SYNTAX_MEMBER;
    Name name = replaces ? change->alias : (Name){change->text, change->place};
    Bytes table = qualified ? change->arguments.items[0]->text : (Bytes){0};
    NameMatch best = MATCH_NONE;
    for (int pass = 0; pass < 2; pass++) {
        for (uint32_t at = 0; at < columns.count; at++) {
            if (qualified && !column_is_of(&columns.items[at], table)) continue;
            NameMatch match = rules_match_name(name.text, columns.items[at].name);
            best = MAX(best, match);
            if (pass == 0 || match != best) continue;
            changes[at].excluded |= list.items == star->exclude.items;
            if (replaces) changes[at].replaced = change;
            if (list.items == star->rename.items) changes[at].renamed = change;
        }
        if (best == MATCH_NONE) return columns_fail_unknown(scope, columns, table, name);
    }
    return bind_spend(scope->binder, columns.count / 64, name.place);
}

static bool star_matches(Scope *scope, const Star *star, const Expression *pattern, Bytes name,
                         bool *matches) {
    Binder *binder = scope->binder;
    const Expression *text = make_text(binder, name);
    const Expression *test = pattern->type->kind == TYPE_LIST
                                 ? make_call(binder, "list_contains", pattern, text)
                                 : make_call(binder, star->matcher, text, pattern);
    const Vector *truth =
        bind_constant(binder, test, TYPE_BOOLEAN, "a pattern of columns", star->pattern->place);
    *matches = truth != NULL && !truth->nulls[0] && truth->booleans[0] != star->negated;
    return truth != NULL;
}

// In the alias of COLUMNS, \0 is the column's name and \1 to \9 are groups of the pattern.
static bool star_alias(Scope *scope, const Syntax *item, const Expression *pattern, Bytes *name) {
    Binder *binder = scope->binder;
    const Expression *column = make_text(binder, *name), *alias = make_text(binder, BYTES(""));
    for (Bytes rest = item->alias.text, plain; rest.size > 0;) {
        bytes_cut(&rest, '\\', &plain);
        alias = make_call(binder, "||", alias, make_text(binder, plain));
        if (rest.size == 0 || !ascii_is_digit(rest.data[0])) continue;
        const Expression *group = make_integer(binder, TYPE_INTEGER, rest.data[0] - '0');
        bool whole = rest.data[0] == '0' || pattern == NULL;
        alias =
            make_call(binder, "||", alias,
                      whole ? column : make_call(binder, "regexp_extract", column, pattern, group));
        rest = bytes_drop(rest, 1);
    }
    const Vector *text = bind_constant(binder, alias, TYPE_TEXT, "an alias", item->alias.place);
    if (text != NULL && !text->nulls[0]) *name = text->texts[0];
    return text != NULL;
}

static StarChange *star_changes(Scope *scope, const Star *star, Columns columns) {
    StarChange *changes = bind_allocate(scope->binder, columns.count, sizeof *changes);
    const SyntaxList lists[] = {star->exclude, star->replace, star->rename};
    for (size_t list = 0; list < COUNT_OF(lists) && changes != NULL; list++) {
        for (uint32_t at = 0; at < lists[list].count; at++) {
            if (!star_mark(scope, columns, lists[list].items[at], star, lists[list], changes)) {
                return NULL;
            }
        }
    }
    return changes;
}

static bool items_expand_star(Scope *scope, const Syntax *syntax) {
    const Star *star = syntax->expands->star;
    const Expression *pattern = NULL;
    Columns columns = {0};
    if (!star_columns(scope, syntax->expands, &columns)) return false;
    if (star->pattern != NULL) {
        pattern = bind_in(scope, (Clause){.name = "a pattern of columns"}, star->pattern);
        if (pattern == NULL) return false;
    }
    const StarChange *changes = star_changes(scope, star, columns);
    if (changes == NULL) return false;
    uint32_t count_before = scope->item_count;
    for (uint32_t at = 0; at < columns.count; at++) {
        Item item = {.syntax = syntax, .column = columns.items[at], .name = columns.items[at].name};
        bool matches = true;
        if (pattern != NULL && !star_matches(scope, star, pattern, item.name, &matches)) {
            return false;
        }
        if (!matches || changes[at].excluded) continue;
        if (changes[at].replaced != NULL && syntax == syntax->expands) {
            item = (Item){.syntax = changes[at].replaced, .name = changes[at].replaced->alias.text};
        }
        if (changes[at].renamed != NULL) item.name = changes[at].renamed->alias.text;
        item.aliased = changes[at].renamed != NULL || changes[at].replaced != NULL ||
                       name_given(syntax->alias);
        if (name_given(syntax->alias) && !star_alias(scope, syntax, pattern, &item.name)) {
            return false;
        }
        if (!items_push(scope, item)) return false;
    }
    return pattern == NULL || scope->item_count > count_before ||
           bind_fail(scope->binder, ERROR_BIND, star->pattern->place, "no column matches this");
}

bool items_expand(Scope *scope) {
    SyntaxList list = scope->query->items;
    for (uint32_t at = 0; at < list.count; at++) {
        const Syntax *syntax = list.items[at];
        if (syntax->expands == syntax ||
            (syntax->expands != NULL && syntax->expands->star->in_columns)) {
            if (!items_expand_star(scope, syntax)) return false;
            continue;
        }
        Item item = {.syntax = syntax, .name = syntax->alias.text};
        if (!name_given(syntax->alias) && syntax_is_window(syntax)) {
            item.name = BYTES("window_start");
        }
        item.aliased = item.name.data != NULL;
        if (!items_push(scope, item)) return false;
    }
    // A source may have shown no column yet.
    bool bare = list.count == 1 && list.items[0]->kind == SYNTAX_STAR &&
                list.items[0]->star->exclude.count == 0;
    return scope->item_count > 0 || bare ||
           bind_fail(scope->binder, ERROR_BIND, list.items[0]->place,
                     "no column is left to select");
}

static Bytes scope_text_at(const Scope *scope, Place place) {
    return (Bytes){scope->query->text.data + place.offset, place.size};
}

// An item may repeat its COLUMNS, if it is written alike each time.
const Expression *bind_star(Scope *scope, const Syntax *syntax) {
    const Item *item = scope->item;
    if (item == NULL || item->column.value == NULL ||
        !bytes_equal(scope_text_at(scope, syntax->focus),
                     scope_text_at(scope, item->syntax->expands->focus))) {
        bind_fail(scope->binder, ERROR_BIND, syntax->place, "%s cannot be used here",
                  syntax->star->in_columns ? "COLUMNS" : "*");
        return NULL;
    }
    return item->column.value;
}

static const Expression *bind_item_named(Scope *scope, Item *item, Bytes *spelled) {
    const Item *outer = scope->item;
    const Parameter *parameters = scope->parameters;
    bool prefers_aliases = scope->clause.prefers_aliases;
    scope->item = item;
    scope->parameters = NULL;
    scope->clause.prefers_aliases = false;
    item->in_use = true;
    const Expression *value = NULL;
    if (spelled == NULL) {
        value = bind_expression(scope, item->syntax);
    } else if ((value = bind_path(scope, item->syntax, spelled)) == NULL) {
        error_place(scope->binder->error, item->syntax->focus);
    }
    item->in_use = false;
    scope->clause.prefers_aliases = prefers_aliases;
    scope->parameters = parameters;
    scope->item = outer;
    return value;
}

const Expression *bind_item(Scope *scope, Item *item) {
    // Inside a lambda, the item's own lambdas would number their parameters differently.
    bool reusable = scope->binder->builder.parameter_count == 0 && !scope->clause.prefers_columns;
    if (reusable && item->remembered_in == scope->clause.name) return item->remembered;
    const Expression *value = bind_item_named(scope, item, NULL);
    if (reusable && value != NULL) {
        item->remembered = value;
        item->remembered_in = scope->clause.name;
    }
    return value;
}

static bool item_bind_and_name(Scope *scope, Item *item) {
    bool unnamed = item->name.data == NULL;
    bool is_path =
        unnamed && (syntax_is_path(item->syntax) || item->syntax->kind == SYNTAX_POSITION);
    Bytes spelled = item->name;
    item->value = bind_item_named(scope, item, is_path ? &spelled : NULL);
    item->name = spelled;
    if (item->value == NULL) return false;
    return !unnamed || is_path || rules_name_item(scope->binder, item->syntax, &item->name);
}

// `unnest` of a STRUCT, or a recursive one that ends in STRUCTs, gives a column for each field.
static bool items_push_bound(Scope *scope, Item item) {
    bool recursive = false;
    if (!syntax_is_call(item.syntax, "unnest") || item.value->type->kind != TYPE_STRUCT) {
        return items_push(scope, item);
    }
    if (!unnest_is_recursive(scope, item.syntax->arguments, &recursive)) return false;
    bool is_element = item.value->kind == EXPRESSION_PLACEHOLDER &&
                      scope->deferred[item.value->index]->kind == DEFERRED_UNNEST;
    if (is_element && !recursive) return items_push(scope, item);
    Columns fields = {0};
    if (!expressions_push(scope->binder, &scope->opened, item.value) ||
        !columns_push_fields(scope->binder, &fields, BYTES(""), item.value, recursive)) {
        return false;
    }
    for (uint32_t at = 0; at < fields.count; at++) {
        Item field = {item.syntax, .name = fields.items[at].name, .value = fields.items[at].value};
        if (!items_push(scope, field)) return false;
    }
    return true;
}

bool items_bind(Scope *scope) {
    scope->clause = select_clause;
    for (uint32_t at = 0; at < scope->item_count; at++) {
        if (!item_bind_and_name(scope, &scope->items[at])) return false;
    }
    const Item *bound = scope->items;
    uint32_t count = scope->item_count;
    scope->items = NULL;
    scope->item_count = 0;
    for (uint32_t at = 0; at < count; at++) {
        if (!items_push_bound(scope, bound[at])) return false;
    }
    return true;
}

bool items_find_numbered(Scope *scope, const Syntax *syntax, Item **item) {
    *item = NULL;
    if (syntax->kind != SYNTAX_NUMBER && syntax->kind != SYNTAX_POSITION) return true;
    const Expression *value = bind_number(scope->binder, syntax->text);
    if (value == NULL || !type_is_integer(value->type)) return value != NULL;
    int64_t place = value->type->layout == LAYOUT_INTEGER ? value->value.integers[0] : 0;
    if (place < 1 || place > scope->item_count) {
        return bind_fail(scope->binder, ERROR_BIND, syntax->place,
                         "there is no column %.*s: SELECT has %" PRIu32, BYTES_SHOWN(syntax->text),
                         scope->item_count);
    }
    *item = &scope->items[place - 1];
    return true;
}
