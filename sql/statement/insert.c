// insert.c: INSERT INTO, with a query or with VALUES.
#include "sql/ksql/ksql.h"
#include "sql/parse/lexer.h"
#include "sql/statement/draft.h"

static const Definition *insert_find_target(Draft *draft) {
    Binder *binder = draft->binder;
    Name name = draft->statement->name;
    const Definition *target = keyed_find_source(binder, name);
    if (target != NULL && target->is_read_only) {
        bind_fail(binder, ERROR_BIND, name.place, "%.*s is a SOURCE %s, which can only be read",
                  BYTES_SHOWN(name.text), definition_kind(target));
        return NULL;
    }
    draft->action->definition = target;
    return target;
}

static bool insert_refuse_header(Binder *binder, const DefinedColumn *column, Place place) {
    return column->role < COLUMN_HEADERS ||
           bind_fail(binder, ERROR_BIND, place,
                     "the column \"%.*s\" is a header, which cannot be written",
                     BYTES_SHOWN(column->name));
}

// Only a number that is a constant, or a narrower DECIMAL, is widened to a DECIMAL column.
static bool insert_fit_column(Binder *binder, Column *column, const Field *field) {
    const Type *from = column->value->type, *to = field->type;
    if (!bytes_equal(column->name, field->name)) return false;
    if (type_equal(from, to)) return true;
    bool narrower = from->kind == TYPE_DECIMAL && from->scale <= to->scale &&
                    from->precision - from->scale <= to->precision - to->scale;
    bool constant = column->value->kind == EXPRESSION_CONSTANT && type_is_numeric(from);
    if (to->kind != TYPE_DECIMAL || (!narrower && !constant)) return false;
    const Expression *cast =
        expression_cast(&binder->builder, column->value, to, CAST_IMPLICIT, binder->error);
    if (cast == NULL || (constant && expression_value(cast) == NULL)) return false;
    column->value = cast;
    return true;
}

static bool insert_fit(Draft *draft, Columns columns, const Type *row, const char *part) {
    Binder *binder = draft->binder;
    uint32_t at = 0;
    while (at < MIN(columns.count, row->field_count) &&
           insert_fit_column(binder, &columns.items[at], &row->fields[at])) {
        at++;
    }
    Bytes target = draft->statement->name.text;
    Place place = draft->statement->query->place;
    if (at == columns.count && at == row->field_count) return true;
    if (at == columns.count || at == row->field_count) {
        bind_fail(binder, ERROR_BIND, place,
                  "the query has %" PRIu32 " %s columns, and %.*s has %" PRIu32, columns.count,
                  part, BYTES_SHOWN(target), row->field_count);
    } else {
        bind_fail(binder, ERROR_BIND, place,
                  "the query has the %s column `%.*s` %s where %.*s has `%.*s` %s", part,
                  BYTES_SHOWN(columns.items[at].name),
                  ksql_type_name(columns.items[at].value->type).text, BYTES_SHOWN(target),
                  BYTES_SHOWN(row->fields[at].name), ksql_type_name(row->fields[at].type).text);
    }
    return error_hint(binder->error, "its %s is %s", part, ksql_type_name(row).text);
}

static bool insert_name_query(Draft *draft, BoundQuery *query) {
    static const char *const generated[] = {"CSAS_", "CTAS_", "CST_", "INSERTQUERY_"};
    Binder *binder = draft->binder;
    const Property *id = draft_property(draft, PROPERTY_QUERY_ID);
    if (!id->given) return query_name(binder, query, "INSERTQUERY", BYTES(""));
    query->id = id->text;
    if (!name_fold(&query->id, binder->arena, binder->error)) return false;
    if (!name_holds_only(query->id, "_")) {
        return bind_fail(binder, ERROR_BIND, id->place,
                         "a QUERY_ID has only ASCII letters, digits and _");
    }
    for (size_t row = 0; row < COUNT_OF(generated); row++) {
        if (!bytes_start_with(query->id, bytes_of(generated[row]))) continue;
        return bind_fail(binder, ERROR_BIND, id->place, "only a generated id starts with %s",
                         generated[row]);
    }
    return catalog_find_query(binder->catalog, query->id) == NULL ||
           bind_fail(binder, ERROR_BIND, id->place, "there is a query %.*s already",
                     BYTES_SHOWN(query->id));
}

static bool insert_check_result(Draft *draft, const Definition *target, const KeyedResult *result) {
    Binder *binder = draft->binder;
    Place place = draft->statement->name.place;
    if (target->is_table || result->rows.is_table) {
        return bind_fail(binder, ERROR_BIND, place,
                         "INSERT INTO ... SELECT adds a stream to a stream, and %s is a table",
                         target->is_table ? "its target" : "this query's result");
    }
    for (uint32_t at = 0; at < target->column_count; at++) {
        if (!insert_refuse_header(binder, &target->columns[at], place)) return false;
    }
    if (result->rows.window != target->window) {
        return bind_fail(binder, ERROR_BIND, place,
                         "the keys of the query and of %.*s have different kinds of window",
                         BYTES_SHOWN(target->name));
    }
    return insert_fit(draft, result->keys, target->keys, "key") &&
           insert_fit(draft, result->values, target->values, "value");
}

bool bind_insert_query(Draft *draft) {
    Binder *binder = draft->binder;
    const Statement *statement = draft->statement;
    const Definition *target = insert_find_target(draft);
    KeyedResult result;
    if (target == NULL) return false;
    binder->structure = target->structure;
    if (!properties_read(binder, statement->properties, USED_BY_INSERT, &draft->properties) ||
        !keyed_bind_persistent(binder, statement->query, &result) ||
        !insert_check_result(draft, target, &result)) {
        return false;
    }
    Definition *sink = bind_allocate(binder, 1, sizeof *sink);
    if (sink == NULL) return false;
    *sink = *target;
    sink->timestamp_column = BYTES(""); // The messages keep the times that they have.
    query_shape_key(&result, sink);
    const PlanNode *plan = keyed_plan_sink(binder, &result, sink, statement->query->place);
    BoundQuery *query = query_make(binder, plan, result.state_shape);
    if (query == NULL) return false;
    query->sink = sink;
    query->is_insert = true;
    draft->action->query = query;
    return insert_name_query(draft, query);
}

// Computes a value that reads no row, as the type of its column.
static bool insert_compute(Draft *draft, const Syntax *syntax, const Field *field, Vector *value) {
    Binder *binder = draft->binder;
    Scope scope = {.binder = binder, .query = &(Query){.text = draft->statement->text}};
    const Expression *bound = bind_in(&scope, (Clause){.name = "VALUES"}, syntax);
    if (bound == NULL) return false;
    bound = expression_cast(&binder->builder, bound, field->type, CAST_IMPLICIT, binder->error);
    Batch batch = {.count = 1};
    Failures failures = {.arena = binder->arena, .row_count = 1};
    Evaluation evaluation = {&batch, binder->arena, &failures};
    if (bound != NULL && selection_all(&batch.selection, 1, binder->arena, binder->error) &&
        evaluate(&evaluation, bound, batch.selection, value, binder->error)) {
        const Failure *failure =
            failures.count > 0 ? failures_find(&failures, 0) : failures.excused;
        if (failure == NULL) return true;
        error_set(binder->error, ERROR_BIND, "%s", failure->reason);
    }
    error_wrap(binder->error, "this cannot be the value of \"%.*s\"", BYTES_SHOWN(field->name));
    return error_place(binder->error, syntax->place);
}

// The place of a listed column in the sink's row.
static bool insert_find_column(Draft *draft, const Type *row, Name name, uint32_t *place) {
    const Definition *target = draft->action->definition;
    Suggestion suggestion = {.wanted = name.text};
    for (*place = 0; *place < row->field_count; ++*place) {
        if (bytes_equal(row->fields[*place].name, name.text)) return true;
        suggest(&suggestion, row->fields[*place].name);
    }
    for (uint32_t at = 0; at < target->column_count; at++) {
        if (!bytes_equal(target->columns[at].name, name.text)) continue;
        return insert_refuse_header(draft->binder, &target->columns[at], name.place);
    }
    bind_fail(draft->binder, ERROR_BIND, name.place,
              "%.*s has no column \"%.*s\" that can be written", BYTES_SHOWN(target->name),
              BYTES_SHOWN(name.text));
    return keyed_hint_nearest(draft->binder, &suggestion);
}

// The message's columns, then ROWTIME.
static const Type *insert_row_type(Binder *binder, const Type *message) {
    Field *fields = bind_allocate(binder, message->field_count + 1, sizeof *fields);
    if (fields == NULL) return NULL;
    memcpy(fields, message->fields, message->field_count * sizeof *fields);
    fields[message->field_count] = (Field){BYTES("ROWTIME"), .type = type_of(TYPE_BIGINT)};
    return type_struct(binder->arena, fields, message->field_count + 1, binder->error);
}

static bool insert_fill(Draft *draft, const Type *row, Batch *batch) {
    Binder *binder = draft->binder;
    const Statement *statement = draft->statement;
    bool *given = bind_allocate(binder, row->field_count, sizeof *given);
    if (given == NULL || !batch_create(batch, row, 1, binder->arena, binder->error)) return false;
    for (uint32_t at = 0; at < row->field_count; at++) {
        vector_set_all_null(&batch->columns[at]);
    }
    for (uint32_t at = 0; at < statement->values.count; at++) {
        uint32_t place = at;
        if (statement->targets.count > 0) {
            Name name = statement->targets.items[at];
            if (!insert_find_column(draft, row, name, &place)) return false;
            if (given[place]) {
                return bind_fail(binder, ERROR_BIND, name.place, "this column is listed twice");
            }
        }
        given[place] = true;
        if (!insert_compute(draft, statement->values.items[at], &row->fields[place],
                            &batch->columns[place])) {
            return false;
        }
    }
    return true;
}

static bool insert_check_row(Draft *draft, const Definition *target, Batch *batch) {
    Binder *binder = draft->binder;
    Place place = draft->statement->name.place;
    for (uint32_t at = 0; at < target->keys->field_count && target->is_table; at++) {
        if (!batch->columns[at].nulls[0]) continue;
        return bind_fail(binder, ERROR_BIND, place,
                         "a table's row needs a value for its key \"%.*s\"",
                         BYTES_SHOWN(target->keys->fields[at].name));
    }
    Vector *time = &batch->columns[batch->column_count - 1];
    if (!time->nulls[0]) {
        return time->integers[0] >= 0 ||
               bind_fail(binder, ERROR_BIND, place, "ROWTIME cannot be negative");
    }
    if (!vector_create(time, time->type, 1, binder->arena, binder->error)) return false;
    time->integers[0] = draft->outside->now_ms;
    return true;
}

bool bind_insert_values(Draft *draft) {
    Binder *binder = draft->binder;
    const Statement *statement = draft->statement;
    const Definition *target = insert_find_target(draft);
    if (target == NULL) return false;
    StructureSetting setting =
        target->structure == NULL ? STRUCTURE_COUNT : structure_needs_topic(target->structure);
    if (setting != STRUCTURE_COUNT) {
        return bind_fail(binder, ERROR_NOT_SUPPORTED, statement->name.place,
                         "only a query can write to %.*s, since it has %s",
                         BYTES_SHOWN(target->name), structure_name(setting));
    }
    if (target->window != WINDOW_NONE) {
        return bind_fail(binder, ERROR_NOT_SUPPORTED, statement->name.place,
                         "VALUES cannot give a key its window, and the keys of %.*s have one",
                         BYTES_SHOWN(target->name));
    }
    uint32_t count =
        statement->targets.count > 0 ? statement->targets.count : target->message->field_count;
    if (statement->values.count != count) {
        bind_fail(binder, ERROR_BIND, statement->values.items[0]->place,
                  "there are %" PRIu32 " values for %" PRIu32 " columns", statement->values.count,
                  count);
        return statement->targets.count == 0 &&
               error_hint(binder->error, "list the columns, or give all of %s",
                          ksql_type_name(target->message).text);
    }
    const Type *row = insert_row_type(binder, target->message);
    return row != NULL && insert_fill(draft, row, &draft->action->row) &&
           insert_check_row(draft, target, &draft->action->row);
}
