// names.c: what a name means. In order: a lambda's parameter, a column, an alias, the window's
// edges, a table as a STRUCT, and a function that needs no brackets.
#include "sql/bind/scope.h"
#include "sql/parse/keyword.h"

bool columns_push(Binder *binder, Columns *columns, Column column) {
    if (column.value == NULL) return false;
    Column *items = arena_grow_array(binder->arena, columns->items, columns->count, sizeof *items,
                                     binder->error);
    if (items == NULL) return false;
    items[columns->count++] = column;
    columns->items = items;
    binder->work++;
    return true;
}

Step *columns_project(Binder *binder, Step *input, Columns columns, Place place) {
    Expressions values = {0};
    for (uint32_t at = 0; at < columns.count; at++) {
        if (!expressions_push(binder, &values, columns.items[at].value)) return NULL;
    }
    return step_project(binder, input, values, place);
}

bool columns_push_all(Binder *binder, Columns *columns, Columns more) {
    for (uint32_t at = 0; at < more.count; at++) {
        if (!columns_push(binder, columns, more.items[at])) return false;
    }
    return true;
}

bool columns_push_fields(Binder *binder, Columns *columns, Bytes table, const Expression *value,
                         bool recursive) {
    for (uint32_t at = 0; at < value->type->field_count; at++) {
        const Expression *field = expression_field(&binder->builder, value, at, binder->error);
        if (field == NULL) return false;
        Column column = {.table = table, .name = value->type->fields[at].name, .value = field};
        bool pushed = recursive && field->type->kind == TYPE_STRUCT
                          ? columns_push_fields(binder, columns, table, field, true)
                          : columns_push(binder, columns, column);
        if (!pushed) return false;
    }
    return true;
}

// A table named `shop.orders` also answers to `orders`.
bool column_is_of(const Column *column, Bytes table) {
    if (column->table.size == 0 || column->table.size < table.size) return false;
    size_t start = column->table.size - table.size;
    return (start == 0 || column->table.data[start - 1] == '.') &&
           rules_match_name(table, bytes_drop(column->table, start)) != MATCH_NONE;
}

bool columns_have_table(Columns columns, Bytes table) {
    for (uint32_t at = 0; at < columns.count; at++) {
        if (column_is_of(&columns.items[at], table)) return true;
    }
    return false;
}

const Expression *column_value(Binder *binder, const Column *column) {
    return column->shown_by == NULL ? column->value
                                    : make_call(binder, column->shown_by, column->value);
}

// 0 if the name does not fit; the more, the better it does.
static int column_fit(const Column *column, Bytes table, Bytes name) {
    NameMatch match = rules_match_name(name, column->name);
    if (match == MATCH_NONE) return 0;
    if (table.data == NULL ? column->role == COLUMN_MERGED : !column_is_of(column, table)) return 0;
    return column->role == COLUMN_IMPLICIT ? 1 : 1 + (int)match;
}

// Within one table the first wins, as does the first table's implicit column.
bool columns_find(Binder *binder, Columns columns, Bytes table, Name name, Column **found) {
    const Column *rival = NULL;
    int best = 0;
    *found = NULL;
    for (Column *column = columns.items; column != NULL && column < columns.items + columns.count;
         column++) {
        int fit = column_fit(column, table, name.text);
        if (fit > best) {
            best = fit;
            *found = column;
            rival = NULL;
        } else if (fit == best && fit > 1 && column->table.data != (*found)->table.data) {
            rival = column;
        }
    }
    if (rival == NULL) return bind_spend(binder, columns.count / 128, name.place);
    bind_fail(binder, ERROR_BIND, name.place, "more than one table has a column \"%.*s\"",
              BYTES_SHOWN(name.text));
    if ((*found)->table.size == 0 || rival->table.size == 0) {
        return bind_hint(binder, "give the tables names with AS, and say which is meant");
    }
    return error_hint(binder->error, "write %.*s.%.*s or %.*s.%.*s", BYTES_SHOWN((*found)->table),
                      BYTES_SHOWN(name.text), BYTES_SHOWN(rival->table), BYTES_SHOWN(name.text));
}

static bool columns_have_name(Columns columns, Bytes table, Bytes name) {
    for (uint32_t at = 0; at < columns.count; at++) {
        if (column_fit(&columns.items[at], table, name) > 0) return true;
    }
    return false;
}

// When no name is near, the hint is the first few names that there are.
typedef struct {
    Suggestion nearest;
    char listed[160];
    size_t size;
    bool cut;
} Candidates;

static void candidates_add(Candidates *candidates, Bytes name) {
    suggest(&candidates->nearest, name);
    candidates->cut |= name.size + 2 > sizeof candidates->listed - candidates->size;
    if (candidates->cut) return;
    Bytes separator = candidates->size > 0 ? BYTES(", ") : BYTES("");
    memcpy(candidates->listed + candidates->size, separator.data, separator.size);
    memcpy(candidates->listed + candidates->size + separator.size, name.data, name.size);
    candidates->size += separator.size + name.size;
}

static bool candidates_hint(Binder *binder, const Candidates *candidates, const char *plural) {
    *binder->missing = (Missing){candidates->nearest.wanted, NULL, candidates->nearest.found};
    if (candidates->nearest.found) return bind_hint_nearest(binder, &candidates->nearest);
    return candidates->size > 0 &&
           error_hint(binder->error, "the %s are %.*s%s", plural, (int)candidates->size,
                      candidates->listed, candidates->cut ? " and others" : "");
}

static bool scope_fail_correlated(Scope *scope, Name name) {
    bind_fail(scope->binder, ERROR_NOT_SUPPORTED, name.place,
              "a correlated subquery is not supported: \"%.*s\" belongs to the query around it",
              BYTES_SHOWN(name.text));
    return bind_hint(scope->binder, "write it as a JOIN, a SEMI JOIN or an ANTI JOIN");
}

bool columns_fail_unknown(Scope *scope, Columns columns, Bytes table, Name name) {
    Binder *binder = scope->binder;
    bool qualified = table.data != NULL;
    for (const Scope *outer = scope->outer; outer != NULL && !qualified; outer = outer->outer) {
        if (columns_have_name(outer->rows.columns, table, name.text) ||
            columns_have_table(outer->rows.columns, name.text)) {
            return scope_fail_correlated(scope, name);
        }
    }
    Candidates candidates = {.nearest.wanted = name.text};
    for (uint32_t at = 0; at < columns.count; at++) {
        const Column *column = &columns.items[at];
        if (qualified && !column_is_of(column, table)) continue;
        if (column->role == COLUMN_IMPLICIT) {
            suggest(&candidates.nearest, column->name);
        } else if (qualified || column->role == COLUMN_PLAIN) {
            candidates_add(&candidates, column->name);
        }
    }
    for (uint32_t at = 0; at < scope->item_count && scope->clause.aliases && !qualified; at++) {
        const Item *item = &scope->items[at];
        if (item->aliased && !item->in_use) suggest(&candidates.nearest, item->name);
    }
    if (qualified) {
        bind_fail(binder, ERROR_UNKNOWN_COLUMN, name.place, "\"%.*s\" has no column \"%.*s\"",
                  BYTES_SHOWN(table), BYTES_SHOWN(name.text));
    } else {
        bind_fail(binder, ERROR_UNKNOWN_COLUMN, name.place, "there is no column \"%.*s\"",
                  BYTES_SHOWN(name.text));
    }
    candidates_hint(binder, &candidates, "columns");
    if (!candidates.nearest.found && scope->query->text.data[name.place.offset] == '"') {
        error_hint(binder->error, "double quotes make a name; for text, write '%.*s'",
                   BYTES_SHOWN(name.text));
    }
    return false;
}

Item *scope_find_alias(const Scope *scope, Bytes name) {
    Item *found = NULL;
    NameMatch best = MATCH_NONE;
    scope->binder->work += scope->item_count / 128;
    for (uint32_t at = 0; at < scope->item_count; at++) {
        Item *item = &scope->items[at];
        NameMatch match =
            item->aliased && !item->in_use ? rules_match_name(name, item->name) : MATCH_NONE;
        if (match <= best) continue;
        best = match;
        found = item;
    }
    return found;
}

const Expression *scope_mention(Scope *scope, const Column *column, const Syntax *syntax) {
    Binder *binder = scope->binder;
    const Expression *value = column_value(binder, column);
    if (value == NULL || !scope->clause.aggregates) return value;
    Mention *mentions = arena_grow_array(binder->arena, scope->mentions, scope->mention_count,
                                         sizeof *mentions, binder->error);
    if (mentions == NULL) return NULL;
    mentions[scope->mention_count++] = (Mention){value, syntax};
    scope->mentions = mentions;
    return value;
}

static const Parameter *scope_find_parameter(const Scope *scope, Bytes name) {
    const Parameter *parameter = scope->parameters;
    while (parameter != NULL && rules_match_name(name, parameter->name) == MATCH_NONE) {
        parameter = parameter->outer;
    }
    return parameter;
}

static const Expression *bind_table_as_struct(Scope *scope, const Syntax *syntax) {
    Binder *binder = scope->binder;
    Columns columns = scope->rows.columns;
    Argument *arguments = bind_allocate(binder, columns.count, sizeof *arguments);
    if (arguments == NULL || !bind_spend(binder, columns.count, syntax->place)) return NULL;
    size_t count = 0;
    for (uint32_t at = 0; at < columns.count; at++) {
        const Column *column = &columns.items[at];
        if (column->role == COLUMN_IMPLICIT || !column_is_of(column, syntax->text)) continue;
        arguments[count] = (Argument){scope_mention(scope, column, syntax), .name = column->name};
        if (arguments[count++].value == NULL) return NULL;
    }
    scope->passes_all = true;
    return expression_call(&binder->builder, BYTES("struct_pack"), arguments, count, binder->error);
}

static const Expression *bind_unknown_name(Scope *scope, const Syntax *syntax) {
    Binder *binder = scope->binder;
    Name name = {syntax->text, syntax->focus};
    if (columns_have_table(scope->rows.columns, name.text)) {
        return bind_table_as_struct(scope, syntax);
    }
    if (words_include("current_date current_time current_timestamp localtime localtimestamp",
                      name.text)) {
        return expression_call(&binder->builder, name.text, NULL, 0, binder->error);
    }
    columns_fail_unknown(scope, scope->rows.columns, (Bytes){0}, name);
    if (words_include("window_start window_end", name.text)) {
        bind_hint(binder, scope->window.time != NULL
                              ? "a window's edges are known only after grouping: use HAVING"
                              : "it needs a window: GROUP BY TUMBLE(time, INTERVAL 1 MINUTE)");
    }
    return NULL;
}

static const Expression *scope_window_edge(const Scope *scope, Bytes name, Bytes *spelled) {
    bool start = rules_match_name(name, BYTES("window_start")) != MATCH_NONE;
    if (!start && rules_match_name(name, BYTES("window_end")) == MATCH_NONE) return NULL;
    if (scope->window.time == NULL || !scope->clause.aggregates) return NULL;
    *spelled = start ? BYTES("window_start") : BYTES("window_end");
    return start ? scope->window.start : scope->window.end;
}

static const Expression *bind_name(Scope *scope, const Syntax *syntax, Bytes *spelled) {
    Name name = {syntax->text, syntax->focus};
    *spelled = name.text;
    const Parameter *parameter = scope_find_parameter(scope, name.text);
    if (parameter != NULL) return parameter->value;
    Item *item = scope->clause.aliases ? scope_find_alias(scope, name.text) : NULL;
    Column *column;
    if (!columns_find(scope->binder, scope->rows.columns, (Bytes){0}, name, &column)) {
        // `SELECT o.id AS id ... GROUP BY id` is clear, though several tables have an id.
        return item != NULL && scope->item == NULL ? bind_item(scope, item) : NULL;
    }
    bool lost = column == NULL || (scope->aggregates && !scope->clause.prefers_columns &&
                                   scope_find_key(scope, column->value) < 0);
    if (item != NULL && (column == NULL || (lost && scope->clause.prefers_aliases))) {
        return bind_item(scope, item);
    }
    const Expression *edge = lost ? scope_window_edge(scope, name.text, spelled) : NULL;
    if (edge != NULL) return edge;
    if (column == NULL) return bind_unknown_name(scope, syntax);
    *spelled = column->name;
    return scope_mention(scope, column, syntax);
}

const Expression *bind_field(Scope *scope, const Expression *parent, Name name) {
    Binder *binder = scope->binder;
    const Type *type = parent->type;
    if (type->kind == TYPE_MAP || type->kind == TYPE_JSON) {
        const char *function = type->kind == TYPE_MAP ? "map_extract_value" : "json_extract";
        return make_call(binder, function, parent, make_text(binder, name.text));
    }
    if (type->kind != TYPE_STRUCT && type->kind != TYPE_NULL) {
        bind_fail(binder, ERROR_BIND, name.place, "a %s has no field \"%.*s\"",
                  type_name(type).text, BYTES_SHOWN(name.text));
        if (type->kind == TYPE_TEXT) {
            error_hint(binder->error, "if it holds JSON, write ->>'%.*s'", BYTES_SHOWN(name.text));
        } else if (type->kind == TYPE_LIST) {
            bind_hint(binder, "take one element with [1], or each with unnest");
        }
        return NULL;
    }
    int32_t index = type_find_field(type, name.text);
    if (index >= 0) {
        return expression_field(&binder->builder, parent, (uint32_t)index, binder->error);
    }
    Candidates candidates = {.nearest.wanted = name.text};
    for (uint32_t at = 0; at < type->field_count; at++) {
        candidates_add(&candidates, type->fields[at].name);
    }
    bind_fail(binder, ERROR_UNKNOWN_COLUMN, name.place, "there is no field \"%.*s\"",
              BYTES_SHOWN(name.text));
    candidates_hint(binder, &candidates, "fields");
    binder->missing->owner = type;
    return NULL;
}

// `owner.name`, where the owner may be a table. Leaves `*value` NULL if it is something else.
static bool bind_qualified(Scope *scope, const Syntax *syntax, Bytes *spelled,
                           const Expression **value) {
    const Syntax *owner = syntax->arguments.items[0];
    if (owner->kind != SYNTAX_NAME || owner->bracketed) return true;
    if (scope_find_parameter(scope, owner->text) != NULL) return true;
    Columns columns = scope->rows.columns;
    Name name = {syntax->text, syntax->focus};
    Column *column;
    if (!columns_find(scope->binder, columns, owner->text, name, &column)) return false;
    if (column != NULL) {
        *spelled = column->name;
        return (*value = scope_mention(scope, column, syntax)) != NULL;
    }
    if (columns_have_name(columns, (Bytes){0}, owner->text)) return true;
    if (columns_have_table(columns, owner->text)) {
        return columns_fail_unknown(scope, columns, owner->text, name);
    }
    if (scope->clause.aliases && scope_find_alias(scope, owner->text) != NULL) return true;
    columns_fail_unknown(scope, columns, (Bytes){0}, (Name){owner->text, owner->focus});
    if (scope->binder->error->code != ERROR_UNKNOWN_COLUMN) return false;
    // If some table has the column, it is the table that was misnamed.
    if (!columns_find(scope->binder, columns, (Bytes){0}, name, &column) || column == NULL) {
        return false;
    }
    bind_fail(scope->binder, ERROR_UNKNOWN_COLUMN, owner->focus,
              "there is no table or column \"%.*s\"", BYTES_SHOWN(owner->text));
    scope->binder->missing->is_near_miss = column->table.size > 0;
    return column->table.size > 0 &&
           error_hint(scope->binder->error, "did you mean %.*s.%.*s?", BYTES_SHOWN(column->table),
                      BYTES_SHOWN(column->name));
}

// `#2` is the second column of FROM.
static const Expression *bind_position(Scope *scope, const Syntax *syntax, Bytes *spelled) {
    const Vector *number = bind_constant(scope->binder, bind_number(scope->binder, syntax->text),
                                         TYPE_BIGINT, "a position", syntax->place);
    if (number == NULL) return NULL;
    int64_t seen = 0;
    for (uint32_t at = 0; at < scope->rows.columns.count; at++) {
        const Column *column = &scope->rows.columns.items[at];
        if (column->role != COLUMN_PLAIN || ++seen != number->integers[0]) continue;
        *spelled = column->name;
        return scope_mention(scope, column, syntax);
    }
    bind_fail(scope->binder, ERROR_BIND, syntax->place, "FROM has only %" PRId64 " columns", seen);
    return NULL;
}

const Expression *bind_path(Scope *scope, const Syntax *syntax, Bytes *spelled) {
    if (syntax->kind == SYNTAX_NAME) return bind_name(scope, syntax, spelled);
    if (syntax->kind == SYNTAX_POSITION) return bind_position(scope, syntax, spelled);
    const Expression *value = NULL;
    if (!bind_qualified(scope, syntax, spelled, &value) || value != NULL) return value;
    const Expression *parent = bind_expression(scope, syntax->arguments.items[0]);
    if (parent == NULL) return NULL;
    *spelled = syntax->text;
    return bind_field(scope, parent, (Name){syntax->text, syntax->focus});
}
