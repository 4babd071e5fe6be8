// unnest.c: a row for each element of a list, in SELECT and in FROM.
#include "sql/bind/scope.h"

bool unnest_is_recursive(Scope *scope, SyntaxList arguments, bool *recursive) {
    *recursive = false;
    for (uint32_t at = 0; at < arguments.count; at++) {
        const Syntax *option = arguments.items[at];
        if (!name_given(option->alias)) continue;
        if (!bytes_equal_any_case(option->alias.text, BYTES("recursive"))) {
            return bind_fail(scope->binder, ERROR_NOT_SUPPORTED, option->alias.place,
                             "the only option that unnest supports is recursive := true");
        }
        const Expression *value = bind_in(scope, (Clause){.name = "an option"}, option);
        const Vector *truth =
            bind_constant(scope->binder, value, TYPE_BOOLEAN, "recursive", option->place);
        if (truth == NULL) return false;
        *recursive = !truth->nulls[0] && truth->booleans[0];
    }
    return true;
}

// The argument as a LIST, flattened if that is asked for.
static const Expression *unnest_as_list(Binder *binder, const Expression *value, bool recursive,
                                        Place place) {
    if (value == NULL) return NULL;
    if (value->type->kind == TYPE_NULL) {
        const Type *type = type_list(binder->arena, value->type, binder->error);
        return type == NULL ? NULL : expression_null(&binder->builder, type, binder->error);
    }
    if (value->type->kind != TYPE_LIST) {
        bind_fail(binder, ERROR_BIND, place, "unnest needs a list, not %s",
                  type_name(value->type).text);
        if (value->type->kind == TYPE_MAP) bind_hint(binder, "write unnest(map_entries(x))");
        if (value->type->kind == TYPE_JSON) bind_hint(binder, "write unnest(x::JSON[])");
        return NULL;
    }
    while (value != NULL && recursive && value->type->element->kind == TYPE_LIST) {
        value = make_call(binder, "flatten", value);
    }
    return value;
}

const Expression *unnest_defer(Scope *scope, const Syntax *call, const Expression *list) {
    if (list == NULL) return NULL;
    for (uint32_t at = 0; at < scope->deferred_count; at++) {
        const Deferred *other = scope->deferred[at];
        if (other->kind == DEFERRED_UNNEST && other->list == list) return other->placeholder;
    }
    Deferred *deferred = scope_defer(scope, DEFERRED_UNNEST, call, list->type->element);
    if (deferred == NULL) return NULL;
    deferred->list = list;
    return deferred->placeholder;
}

const Expression *bind_unnest(Scope *scope, const Syntax *call) {
    Binder *binder = scope->binder;
    SyntaxList arguments = call->arguments;
    bool recursive;
    if (!scope_permit(scope, scope->clause.unnests, "unnest", call)) {
        bind_hint(binder, "move it to FROM: FROM source, unnest(list) AS t(element)");
        return NULL;
    }
    if (arguments.count == 0 || name_given(arguments.items[0]->alias) || call->clauses != NULL ||
        (arguments.count > 1 && !name_given(arguments.items[1]->alias))) {
        bind_fail(binder, ERROR_BIND, call->place, "here unnest takes one list");
        return NULL;
    }
    if (!unnest_is_recursive(scope, arguments, &recursive)) return NULL;
    Clause inside = scope->clause;
    inside.name = "unnest";
    inside.unnests = false;
    const Expression *list = bind_in(scope, inside, arguments.items[0]);
    // A STRUCT is spread into columns when the items are named.
    bool whole_item = scope->item != NULL && scope->item->syntax == call;
    if (list != NULL && list->type->kind == TYPE_STRUCT && whole_item) return list;
    list = unnest_as_list(binder, list, recursive, arguments.items[0]->place);
    return unnest_defer(scope, call, list);
}

// Adds the step. The elements of one row arrive in their list's order.
static bool unnest_push(Scope *scope, Expressions lists, Place place) {
    Binder *binder = scope->binder;
    Step *step = step_unnest(binder, scope->rows.step, lists, place);
    if (step == NULL) return false;
    scope->rows.step = step;
    scope->rows.key = (ResultKey){0};
    return sort_keys_push(binder, &scope->rows.arrival,
                          make_column(binder, step->node.row, step_width(step) - 1), (KeyOrder){0});
}

static bool unnest_is_due(const Scope *scope, const Deferred *unnest, bool for_keys) {
    if (unnest->kind != DEFERRED_UNNEST || unnest->value != NULL) return false;
    bool in_keys = scope->window.time != NULL &&
                   expression_contains(scope->binder, scope->window.time, unnest->placeholder);
    for (uint32_t at = 0; at < scope->keys.count && !in_keys; at++) {
        in_keys = expression_contains(scope->binder, scope->keys.items[at], unnest->placeholder);
    }
    return in_keys == for_keys;
}

bool unnest_plan(Scope *scope, bool for_keys) {
    Binder *binder = scope->binder;
    Expressions placeholders = {0}, lists = {0};
    Place place = {0};
    for (uint32_t at = 0; at < scope->deferred_count; at++) {
        const Deferred *unnest = scope->deferred[at];
        if (!unnest_is_due(scope, unnest, for_keys)) continue;
        place = unnest->syntax->place;
        if (!expressions_push(binder, &placeholders, unnest->placeholder) ||
            !expressions_push(binder, &lists, scope_resolve(scope, unnest->list, place))) {
            return false;
        }
    }
    if (lists.count == 0) return true;
    uint32_t first = step_width(scope->rows.step);
    if (!unnest_push(scope, lists, place)) return false;
    for (uint32_t at = 0; at < lists.count; at++) {
        Deferred *unnest = scope->deferred[placeholders.items[at]->index];
        unnest->value = make_column(binder, scope->rows.step->node.row, first + at);
        if (unnest->value == NULL) return false;
    }
    return true;
}

// A lone column takes the alias as its name, and still answers to the function's.
static bool unnest_name_columns(Binder *binder, const From *from, const Step *step, bool recursive,
                                Columns *columns) {
    Bytes table = name_given(from->alias) ? from->alias.text : from->name.text;
    uint32_t first = step_width(step->input), last = step_width(step) - 1;
    for (uint32_t at = first; at < last + from->ordinality; at++) {
        Column column = {table, at == last ? BYTES("ordinality") : from->name.text,
                         .value = make_column(binder, step->node.row, at)};
        if (column.value == NULL) return false;
        bool pushed = recursive && column.value->type->kind == TYPE_STRUCT
                          ? columns_push_fields(binder, columns, table, column.value, true)
                          : columns_push(binder, columns, column);
        if (!pushed) return false;
    }
    if (columns->count == 1 && name_given(from->alias) && from->column_aliases.count == 0) {
        Column original = columns->items[0];
        original.role = COLUMN_IMPLICIT;
        columns->items[0].name = table;
        return columns_push(binder, columns, original);
    }
    return columns_rename(binder, *columns, table, from->column_aliases);
}

bool unnest_plan_from(Scope *scope, const From *from, bool keep_empty) {
    Binder *binder = scope->binder;
    Expressions lists = {0};
    bool recursive;
    if (!unnest_is_recursive(scope, from->lists, &recursive)) return false;
    for (uint32_t at = 0; at < from->lists.count; at++) {
        const Syntax *syntax = from->lists.items[at];
        if (name_given(syntax->alias)) continue;
        const Expression *list = bind_in(scope, (Clause){.name = "FROM"}, syntax);
        if (!expressions_push(binder, &lists,
                              unnest_as_list(binder, list, recursive, syntax->place))) {
            return false;
        }
    }
    if (lists.count == 0) return bind_fail(binder, ERROR_BIND, from->place, "unnest needs a list");
    Columns columns = {0};
    if (!unnest_push(scope, lists, from->place) ||
        !unnest_name_columns(binder, from, scope->rows.step, recursive, &columns)) {
        return false;
    }
    scope->rows.step->node.unnest.keep_empty = keep_empty;
    return columns_push_all(binder, &scope->rows.columns, columns);
}
