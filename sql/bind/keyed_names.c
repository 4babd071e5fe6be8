// keyed_names.c: what names and calls mean under ksqlDB's rules. A name is a lambda's parameter, a
// bound of the query's window or a column, and never an alias.
#include "sql/bind/keyed.h"
#include "sql/ksql/ksql.h"
#include "sql/parse/keyword.h"

// Nobody declared the names of a relation, so those match in any case.
bool keyed_names_match(const Binder *binder, Bytes written, Bytes actual) {
    return binder->options != NULL ? bytes_equal_any_case(written, actual)
                                   : bytes_equal(written, actual);
}

bool keyed_hint_nearest(Binder *binder, const Suggestion *suggestion) {
    if (!suggestion->found || !bytes_equal_any_case(suggestion->best, suggestion->wanted)) {
        return bind_hint_nearest(binder, suggestion);
    }
    return error_hint(binder->error,
                      "did you mean `%.*s`? A name keeps its case only between backticks",
                      BYTES_SHOWN(suggestion->best));
}

bool keyed_is_column(const Syntax *syntax) {
    return syntax->kind == SYNTAX_NAME || syntax->kind == SYNTAX_MEMBER;
}

bool keyed_is_window_bound(Bytes name) {
    return bytes_equal(name, BYTES("WINDOWSTART")) || bytes_equal(name, BYTES("WINDOWEND"));
}

bool keyed_is_reserved(Bytes name) {
    return keyed_is_window_bound(name) || bytes_equal(name, BYTES("ROWTIME")) ||
           bytes_equal(name, BYTES("ROWPARTITION")) || bytes_equal(name, BYTES("ROWOFFSET"));
}

bool keyed_has_column(Columns columns, Bytes name) {
    for (uint32_t at = 0; at < columns.count; at++) {
        if (bytes_equal(columns.items[at].name, name)) return true;
    }
    return false;
}

bool keyed_unused_name(Binder *binder, Columns columns, Bytes stem, Bytes *name) {
    *name = stem;
    for (uint32_t number = 1; keyed_has_column(columns, *name); number++) {
        const char *numbered = arena_printf(binder->arena, binder->error, "%.*s_%" PRIu32,
                                            (int)stem.size, (const char *)stem.data, number);
        if (numbered == NULL || !bind_spend(binder, 1 + columns.count / 64, (Place){0})) {
            return false;
        }
        *name = bytes_of(numbered);
    }
    return true;
}

bool keyed_check_table(Scope *scope, const Syntax *owner) {
    Columns columns = scope->rows.columns;
    Suggestion suggestion = {.wanted = owner->text};
    for (uint32_t at = 0; at < columns.count && owner->kind == SYNTAX_NAME; at++) {
        if (bytes_equal(columns.items[at].table, owner->text)) return true;
        suggest(&suggestion, columns.items[at].table);
    }
    bind_fail(scope->binder, ERROR_BIND, owner->place,
              "\"%.*s\" is not the name or the alias of a stream or table in FROM",
              BYTES_SHOWN(owner->text));
    if (owner->kind == SYNTAX_NAME && !keyed_has_column(columns, owner->text)) {
        return keyed_hint_nearest(scope->binder, &suggestion);
    }
    return bind_hint(scope->binder, "take the field of a STRUCT with ->");
}

static void keyed_fail_unknown(Scope *scope, Bytes table, const Syntax *syntax) {
    Columns columns = scope->rows.columns;
    columns_fail_unknown(scope, columns, table, (Name){syntax->text, syntax->focus});
    for (uint32_t at = 0; at < columns.count && table.data == NULL; at++) {
        Suggestion near = {.wanted = syntax->text, .best = columns.items[at].name, .found = true};
        if (bytes_equal_any_case(near.best, near.wanted)) keyed_hint_nearest(scope->binder, &near);
    }
    if (keyed_is_window_bound(syntax->text)) {
        bind_hint(scope->binder, "it needs a WINDOW clause, or a source that has a WINDOW_TYPE");
    }
}

const Column *keyed_find_column(Scope *scope, const Syntax *syntax) {
    Binder *binder = scope->binder;
    Columns columns = scope->rows.columns;
    const Syntax *owner = syntax->kind == SYNTAX_MEMBER ? syntax->arguments.items[0] : NULL;
    if (owner != NULL && !keyed_check_table(scope, owner)) return NULL;
    if (!bind_spend(binder, columns.count / 128, syntax->place)) return NULL;
    const Column *found = NULL;
    for (uint32_t at = 0; at < columns.count; at++) {
        const Column *column = &columns.items[at];
        if (!keyed_names_match(binder, syntax->text, column->name)) continue;
        if (owner != NULL && !bytes_equal(owner->text, column->table)) continue;
        if (found == NULL) found = column;
        if (bytes_equal(found->table, column->table)) continue;
        bind_fail(binder, ERROR_BIND, syntax->focus, "more than one source has a column \"%.*s\"",
                  BYTES_SHOWN(syntax->text));
        error_hint(binder->error, "write %.*s.%.*s or %.*s.%.*s", BYTES_SHOWN(found->table),
                   BYTES_SHOWN(syntax->text), BYTES_SHOWN(column->table),
                   BYTES_SHOWN(syntax->text));
        return NULL;
    }
    if (found == NULL) keyed_fail_unknown(scope, owner != NULL ? owner->text : (Bytes){0}, syntax);
    return found;
}

static const Parameter *keyed_find_parameter(const Scope *scope, const Syntax *syntax) {
    const Parameter *parameter = syntax->kind == SYNTAX_NAME ? scope->parameters : NULL;
    while (parameter != NULL && !bytes_equal(syntax->text, parameter->name)) {
        parameter = parameter->outer;
    }
    return parameter;
}

static const Expression *keyed_bind_window_bound(Scope *scope, const Syntax *syntax) {
    if (syntax->kind == SYNTAX_MEMBER && !keyed_check_table(scope, syntax->arguments.items[0])) {
        return NULL;
    }
    if (scope->item != NULL && scope->clause.aggregates) {
        return bytes_equal(syntax->text, BYTES("WINDOWSTART")) ? scope->window.start
                                                               : scope->window.end;
    }
    bind_fail(scope->binder, ERROR_BIND, syntax->place,
              "%.*s is known only after grouping, so it cannot be in %s", BYTES_SHOWN(syntax->text),
              scope->clause.name);
    bind_hint(scope->binder, "select it under another name, and filter that in a later query");
    return NULL;
}

const Expression *keyed_bind_name(Scope *scope, const Syntax *syntax) {
    const Parameter *parameter = keyed_find_parameter(scope, syntax);
    if (parameter != NULL) return parameter->value;
    if (scope->window.time != NULL && keyed_is_window_bound(syntax->text)) {
        return keyed_bind_window_bound(scope, syntax);
    }
    const Column *column = keyed_find_column(scope, syntax);
    return column == NULL ? NULL : scope_mention(scope, column, syntax);
}

const Expression *keyed_bind_field(Scope *scope, const Syntax *syntax) {
    Binder *binder = scope->binder;
    const Expression *parent = bind_expression(scope, syntax->arguments.items[0]);
    if (parent == NULL) return NULL;
    const Type *type = parent->type;
    if (type->kind != TYPE_STRUCT) {
        bind_fail(binder, ERROR_BIND, syntax->focus, "-> needs a STRUCT, not %s",
                  ksql_type_name(type).text);
        if (type->kind == TYPE_MAP) bind_hint(binder, "take the value of a key with ['key']");
        return NULL;
    }
    Suggestion suggestion = {.wanted = syntax->text};
    for (uint32_t at = 0; at < type->field_count; at++) {
        if (keyed_names_match(binder, syntax->text, type->fields[at].name)) {
            return expression_field(&binder->builder, parent, at, binder->error);
        }
        suggest(&suggestion, type->fields[at].name);
    }
    *binder->missing = (Missing){syntax->text, type, suggestion.found};
    bind_fail(binder, ERROR_UNKNOWN_COLUMN, syntax->focus, "there is no field \"%.*s\" in %s",
              BYTES_SHOWN(syntax->text), ksql_type_name(type).text);
    keyed_hint_nearest(binder, &suggestion);
    return NULL;
}

static bool keyed_is_time_unit(const Scope *scope, const Syntax *call, const Syntax *argument) {
    if (argument->kind != SYNTAX_NAME || !ksql_is_time_unit(argument->text)) return false;
    if (keyed_find_parameter(scope, argument) != NULL) return false;
    bool shifts =
        bytes_end_with(call->text, BYTES("add")) || bytes_end_with(call->text, BYTES("sub"));
    return shifts && argument == call->arguments.items[0];
}

// Text that is compared with a pseudo-column of milliseconds is a time.
static bool keyed_compares_time(const Syntax *call) {
    if (!words_include("= <> < <= > >= between", call->text)) return false;
    for (uint32_t at = 0; at < call->arguments.count; at++) {
        const Syntax *side = call->arguments.items[at];
        bool timely =
            keyed_is_window_bound(side->text) || bytes_equal(side->text, BYTES("ROWTIME"));
        if (keyed_is_column(side) && timely) return true;
    }
    return false;
}

static const Expression *keyed_bind_function(Scope *scope, const Syntax *call) {
    Binder *binder = scope->binder;
    uint32_t count = call->arguments.count;
    bool compares_time = keyed_compares_time(call);
    Argument *arguments = bind_allocate(binder, count, sizeof *arguments);
    if (arguments == NULL) return NULL;
    for (uint32_t at = 0; at < count; at++) {
        const Syntax *syntax = call->arguments.items[at];
        const Expression **value = &arguments[at].value;
        if (keyed_is_time_unit(scope, call, syntax)) {
            arguments[at].name = BYTES("");
            *value = ksql_time_unit(&binder->builder, syntax->text, binder->error);
            if (*value == NULL) return NULL;
        } else if (!bind_argument(scope, call, syntax, &arguments[at])) {
            return NULL;
        } else if (compares_time && *value != NULL) {
            *value = ksql_time_literal(&binder->builder, *value, binder->error);
            if (*value == NULL) return NULL;
        }
    }
    return expression_call(&binder->builder, call->text, arguments, count, binder->error);
}

static const Expression *keyed_bind_table_function(Scope *scope, const Syntax *call) {
    if (!scope_permit(scope, scope->clause.unnests && scope->parameters == NULL,
                      "a table function here", call)) {
        return NULL;
    }
    Clause clause = scope->clause;
    scope->clause = (Clause){.name = "a table function"};
    const Expression *list = keyed_bind_function(scope, call);
    scope->clause = clause;
    return unnest_defer(scope, call, list);
}

// After GROUP BY TUMBLE(...) and its kin, the same call is the start of the window.
static const Expression *keyed_bind_window_start(Scope *scope, const Syntax *call) {
    bool matches;
    if (!window_matches(scope, call, &matches)) return NULL;
    if (matches && scope->clause.aggregates) {
        return make_call(scope->binder, "epoch_ms", scope->window.start);
    }
    bind_fail(scope->binder, ERROR_BIND, call->place,
              "%.*s has a value only after a GROUP BY that has this same window",
              BYTES_SHOWN(call->text));
    return NULL;
}

const Expression *keyed_bind_call(Scope *scope, const Syntax *call) {
    if (call->clauses != NULL) {
        bind_fail(scope->binder, ERROR_NOT_SUPPORTED, call->place,
                  "under ksqlDB's rules, a call takes no DISTINCT, ORDER BY, FILTER or OVER");
        if (call->clauses->distinct) bind_hint(scope->binder, "use COUNT_DISTINCT or COLLECT_SET");
        return NULL;
    }
    if (ksql_aggregate_find(call->text) != NULL) return bind_aggregate(scope, call);
    if (ksql_is_table_function(call->text)) return keyed_bind_table_function(scope, call);
    if (syntax_is_window(call)) return keyed_bind_window_start(scope, call);
    return keyed_bind_function(scope, call);
}

bool keyed_bind_duration(Scope *scope, const Syntax *syntax, int64_t *duration_us) {
    Binder *binder = scope->binder;
    binder->builder.standard = true;
    const Vector *value =
        bind_constant(binder, bind_in(scope, (Clause){.name = "a duration"}, syntax), TYPE_INTERVAL,
                      "a duration", syntax->place);
    binder->builder.standard = false;
    if (value == NULL) return false;
    Interval duration = value->intervals[0];
    bool in_months = false;
    *duration_us = 0;
    bool is_zero = duration.months == 0 && duration.days == 0 && duration.microseconds == 0;
    if ((is_zero || window_measure(duration, duration_us, &in_months)) && !in_months &&
        *duration_us % 1000 == 0) {
        return true;
    }
    return bind_fail(binder, ERROR_BIND, syntax->place,
                     "a duration is a number of MILLISECONDS, SECONDS, MINUTES, HOURS or DAYS, "
                     "up to 10,000 years");
}
