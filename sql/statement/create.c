// create.c: CREATE STREAM and CREATE TABLE, with columns or with a query, and ALTER.
#include "base/value/calendar.h"
#include "base/value/time_text.h"
#include "sql/encoding.h"
#include "sql/ksql/ksql.h"
#include "sql/statement/draft.h"

// Leaves nothing to do where IF NOT EXISTS says so. `*old` is NULL unless it is to be replaced.
static bool create_find_old(Draft *draft, const Definition **old) {
    Binder *binder = draft->binder;
    const Statement *statement = draft->statement;
    Action *action = draft->action;
    *old = catalog_find(binder->catalog, statement->name.text);
    if (action->or_replace && (statement->is_source || (*old != NULL && (*old)->is_read_only))) {
        return bind_fail(binder, ERROR_BIND, statement->name.place,
                         "a SOURCE stream or table cannot be replaced or altered");
    }
    action->replaces = *old != NULL && action->or_replace;
    if (*old == NULL || action->replaces) return true;
    action->notice = arena_printf(binder->arena, binder->error, "there is a %s named %.*s already",
                                  definition_kind(*old), BYTES_SHOWN((*old)->name));
    if (action->notice == NULL) return false;
    action->kind = ACTION_NOTHING;
    if (statement->is_conditional) return true;
    bind_fail(binder, ERROR_BIND, statement->name.place, "%s", action->notice);
    return bind_hint(binder, "write CREATE OR REPLACE, or IF NOT EXISTS, or DROP it first");
}

static bool encodings_agree(const Encoding *left, const Encoding *right) {
    return left->kind == right->kind && left->is_bare == right->is_bare &&
           left->delimiter == right->delimiter && left->nulls == right->nulls &&
           bytes_equal(left->full_name, right->full_name);
}

static bool texts_agree(const char *left, const char *right) {
    return left == NULL || right == NULL ? left == right : strcmp(left, right) == 0;
}

static bool definition_keeps_columns(const Definition *new, const Definition *old) {
    if (new->values->field_count < old->values->field_count) return false;
    Type kept = *new->values;
    kept.field_count = old->values->field_count;
    return type_equal(&kept, old->values);
}

// Messages that are already written, and queries that read them, must stay right.
static bool create_check_replacement(Draft *draft, const Definition *old) {
    const Definition *new = draft->definition;
    if (old == NULL) return true;
    Encoding value = new->value_encoding;
    value.is_bare |= !encoding_traits(value.kind)->can_wrap && old->value_encoding.is_bare;
    const char *changed =
        new->is_table != old->is_table ? "kind"
        : !texts_agree(new->topic, old->topic) || !texts_agree(new->path, old->path)
            ? "topic or path"
        : !type_equal(new->keys, old->keys)                                        ? "key"
        : new->window != old->window || new->window_size_ms != old->window_size_ms ? "window"
        : !encodings_agree(&new->key_encoding, &old->key_encoding)                 ? "key's format"
        : new->envelope != old->envelope                                           ? "ENVELOPE"
        : !encodings_agree(&value, &old->value_encoding) ? "value's format"
        : !bytes_equal(new->timestamp_column, old->timestamp_column) ||
                !bytes_equal(new->timestamp_pattern, old->timestamp_pattern)
            ? "TIMESTAMP"
        : !definition_keeps_columns(new, old) ? "columns, except by adding more at the end"
                                              : NULL;
    if (changed == NULL) return true;
    bind_fail(draft->binder, ERROR_BIND, draft->statement->name.place,
              "replacing the %s %.*s cannot change its %s", definition_kind(old),
              BYTES_SHOWN(old->name), changed);
    return bind_hint(draft->binder, "DROP it and create it again");
}

static bool create_choose_envelope(Draft *draft) {
    Definition *definition = draft->definition;
    const Property *property = draft_property(draft, PROPERTY_ENVELOPE);
    if (!property->given) return true;
    for (EnvelopeKind kind = ENVELOPE_DEBEZIUM; kind < ENVELOPE_COUNT; kind++) {
        if (bytes_equal_any_case(property->text, bytes_of(envelope_name(kind)))) {
            definition->envelope = kind;
        }
    }
    EncodingKind format = definition->value_encoding.kind;
    bool is_avro = format == ENCODING_AVRO && definition->envelope == ENVELOPE_DEBEZIUM;
    const char *fault =
        definition->envelope == ENVELOPE_NONE ? "is debezium, maxwell, canal or waevent"
        : format != ENCODING_JSON && format != ENCODING_JSON_SR && !is_avro
            ? "needs the value format JSON, or AVRO for debezium"
        : definition->window != WINDOW_NONE   ? "cannot go with WINDOW_TYPE"
        : draft->statement->column_count == 0 ? "needs the row's columns to be declared"
                                              : NULL;
    definition->is_read_only = true;
    definition->key_encoding.kind = format; // The key's columns come from the row too.
    return fault == NULL ||
           bind_fail(draft->binder, ERROR_BIND, property->place, "ENVELOPE %s", fault);
}

static bool create_choose_window(Draft *draft) {
    static const char *const names[] = {
        [WINDOW_TUMBLE] = "TUMBLING", [WINDOW_HOP] = "HOPPING", [WINDOW_SESSION] = "SESSION"};
    Binder *binder = draft->binder;
    Definition *definition = draft->definition;
    const Property *type = draft_property(draft, PROPERTY_WINDOW_TYPE);
    const Property *size = draft_property(draft, PROPERTY_WINDOW_SIZE);
    for (WindowKind kind = WINDOW_TUMBLE; kind < COUNT_OF(names); kind++) {
        if (bytes_equal_any_case(type->text, bytes_of(names[kind]))) definition->window = kind;
    }
    if (type->given && definition->window == WINDOW_NONE) {
        return bind_fail(binder, ERROR_BIND, type->place,
                         "WINDOW_TYPE is TUMBLING, HOPPING or SESSION");
    }
    if (size->given != (definition->window == WINDOW_TUMBLE || definition->window == WINDOW_HOP)) {
        return bind_fail(binder, ERROR_BIND, size->given ? size->place : type->place,
                         "a WINDOW_TYPE of TUMBLING or HOPPING needs a WINDOW_SIZE, and nothing "
                         "else takes one");
    }
    if (!size->given) return true;
    Interval width;
    int64_t size_us;
    bool in_months;
    if (!interval_parse(size->text, &width) || !window_measure(width, &size_us, &in_months) ||
        in_months || size_us % 1000 != 0) {
        return bind_fail(
            binder, ERROR_BIND, size->place,
            "WINDOW_SIZE is a number of MILLISECONDS, SECONDS, MINUTES, HOURS or DAYS");
    }
    definition->window_size_ms = size_us / 1000;
    return true;
}

static bool type_is_header_list(const Type *type) {
    const Type *entry = type->kind == TYPE_LIST ? type->element : type;
    return type->kind == TYPE_LIST && entry->field_count == 2 &&
           bytes_equal(entry->fields[0].name, BYTES("KEY")) &&
           entry->fields[0].type->kind == TYPE_TEXT &&
           bytes_equal(entry->fields[1].name, BYTES("VALUE")) &&
           entry->fields[1].type->kind == TYPE_BLOB;
}

static const char *column_header_mistake(const Definition *definition,
                                         const DefinedColumn *column) {
    if (column->role == COLUMN_HEADERS && !type_is_header_list(column->type)) {
        return "a HEADERS column is an ARRAY<STRUCT<key STRING, value BYTES>>";
    }
    if (column->role == COLUMN_HEADER && column->type->kind != TYPE_BLOB) {
        return "a HEADER column is BYTES";
    }
    for (uint32_t at = 0; at < definition->column_count && column->role >= COLUMN_HEADERS; at++) {
        const DefinedColumn *other = &definition->columns[at];
        if (other->role < COLUMN_HEADERS) continue;
        if (other->role == COLUMN_HEADERS || column->role == COLUMN_HEADERS ||
            bytes_equal(other->header, column->header)) {
            return "another column has this header already";
        }
    }
    return NULL;
}

static bool create_add_column(Draft *draft, const ColumnSyntax *written) {
    const DefinedColumn *column = &written->column;
    bool is_table = draft->definition->is_table;
    if (keyed_is_reserved(column->name)) {
        return bind_fail(draft->binder, ERROR_BIND, written->place,
                         "%.*s is the name of a pseudo-column, so it cannot be declared",
                         BYTES_SHOWN(column->name));
    }
    const char *mistake = column->role != COLUMN_KEY || written->is_primary == is_table
                              ? column_header_mistake(draft->definition, column)
                          : is_table ? "a table's key is its PRIMARY KEY, and not only a KEY"
                                     : "a stream has a KEY, and only a table has a PRIMARY KEY";
    if (mistake != NULL) return bind_fail(draft->binder, ERROR_BIND, written->place, "%s", mistake);
    return draft_add_column(draft, *column, written->place);
}

static bool create_add_declared(Draft *draft) {
    for (uint32_t at = 0; at < draft->statement->column_count; at++) {
        if (!create_add_column(draft, &draft->statement->columns[at])) return false;
    }
    return true;
}

// Where no key, or no value, is declared, a format that has schemas takes it from the registry.
static bool create_add_registered(Draft *draft, ColumnRole role) {
    const Statement *statement = draft->statement;
    const Definition *definition = draft->definition;
    bool is_key = role == COLUMN_KEY;
    const Property *id = draft_property(draft, PROPERTY_KEY_SCHEMA_ID + !is_key);
    for (uint32_t at = 0; at < statement->column_count; at++) {
        if (statement->columns[at].column.role != role) continue;
        return !id->given ||
               bind_fail(draft->binder, ERROR_BIND, statement->columns[at].place,
                         "%s gives these columns, so they cannot be declared", id->name);
    }
    EncodingKind kind = is_key ? definition->key_encoding.kind : definition->value_encoding.kind;
    if (encoding_traits(kind)->schema_type == NULL) return true;
    const Type *row = draft_read_schema(draft, is_key);
    for (uint32_t at = 0; row != NULL && at < row->field_count; at++) {
        ColumnSyntax registered = {{row->fields[at].name, row->fields[at].type, .role = role},
                                   definition->is_table,
                                   statement->name.place};
        if (!create_add_column(draft, &registered)) return false;
    }
    return row != NULL;
}

static bool create_check_columns(Draft *draft) {
    Binder *binder = draft->binder;
    const Definition *definition = draft->definition;
    Place place = draft->statement->name.place;
    if (definition->column_count == 0) {
        bind_fail(binder, ERROR_BIND, place, "%.*s has no columns", BYTES_SHOWN(definition->name));
        return bind_hint(binder, "list them in brackets: only AVRO, PROTOBUF and JSON_SR find "
                                 "them in a registry");
    }
    if (!definition->is_table || definition->keys->field_count > 0) return true;
    bind_fail(binder, ERROR_BIND, place, "the table %.*s needs a PRIMARY KEY",
              BYTES_SHOWN(definition->name));
    return bind_hint(binder,
                     "declare the column in the messages' keys, as in (id STRING PRIMARY KEY)");
}

static bool bind_alter(Draft *draft, const Definition *old) {
    Binder *binder = draft->binder;
    const Statement *statement = draft->statement;
    if (catalog_find_maker(binder->catalog, old) != NULL) {
        bind_fail(binder, ERROR_BIND, statement->name.place,
                  "the columns of %.*s come from its query", BYTES_SHOWN(old->name));
        return bind_hint(binder, "add to them with CREATE OR REPLACE ... AS SELECT");
    }
    *draft->definition = *old;
    draft->definition->is_table = statement->is_table;
    draft->definition->columns = NULL;
    draft->definition->column_count = 0;
    for (uint32_t at = 0; at < old->column_count; at++) {
        if (!draft_add_column(draft, old->columns[at], statement->name.place)) return false;
    }
    return create_add_declared(draft) && draft_lay_out(draft) && draft_settle_formats(draft) &&
           create_check_replacement(draft, old);
}

bool bind_create(Draft *draft) {
    const Definition *old;
    if (!draft_start(draft, USED_BY_CREATE) || !create_find_old(draft, &old)) return false;
    if (draft->action->kind == ACTION_NOTHING) return true;
    if (draft->statement->alters) {
        return keyed_find_source(draft->binder, draft->statement->name) != NULL &&
               bind_alter(draft, old);
    }
    return draft_place(draft) && create_choose_window(draft) && draft_choose_formats(draft, true) &&
           create_choose_envelope(draft) && create_add_registered(draft, COLUMN_KEY) &&
           create_add_declared(draft) && create_add_registered(draft, COLUMN_VALUE) &&
           draft_lay_out(draft) && create_check_columns(draft) && draft_settle_formats(draft) &&
           draft_choose_time(draft) && draft_find_topic(draft) &&
           create_check_replacement(draft, old);
}

static bool create_add_selected(Draft *draft, Columns columns, ColumnRole role) {
    for (uint32_t at = 0; at < columns.count; at++) {
        DefinedColumn column = {columns.items[at].name, columns.items[at].value->type,
                                .role = role};
        if (!draft_add_column(draft, column, draft->statement->query->place)) return false;
    }
    return true;
}

// A schema that is chosen by its id starts with the query's columns, and may have more.
static bool create_check_schema(Draft *draft, bool is_key) {
    const Definition *definition = draft->definition;
    const Property *id = draft_property(draft, PROPERTY_KEY_SCHEMA_ID + !is_key);
    if (!id->given) return true;
    const Type *schema = draft_read_schema(draft, is_key);
    const Type *row = is_key ? definition->keys : definition->values;
    bool is_bare = is_key ? definition->key_encoding.is_bare : definition->value_encoding.is_bare;
    for (uint32_t at = 0; schema != NULL && at < row->field_count; at++) {
        const Field *column = &row->fields[at];
        if (at < schema->field_count && type_equal(column->type, schema->fields[at].type) &&
            (is_bare || bytes_equal(column->name, schema->fields[at].name))) {
            continue;
        }
        bind_fail(draft->binder, ERROR_BIND, id->place,
                  "schema %" PRId64 " does not have `%.*s` %s as its field %" PRIu32, id->number,
                  BYTES_SHOWN(column->name), ksql_type_name(column->type).text, at + 1);
        return error_hint(draft->binder->error, "its fields are %s", ksql_type_name(schema).text);
    }
    return schema != NULL;
}

static bool create_define_sink(Draft *draft, const KeyedResult *result) {
    Definition *definition = draft->definition;
    if (result->rows.is_table != definition->is_table) {
        bind_fail(draft->binder, ERROR_BIND, draft->statement->name.place, "this query gives a %s",
                  definition->is_table ? "stream, and not a table" : "table, and not a stream");
        return bind_hint(draft->binder,
                         definition->is_table ? "write CREATE STREAM" : "write CREATE TABLE");
    }
    draft->inherited = result->rows.definition;
    definition->window = result->rows.window;
    definition->window_size_ms = result->rows.window_size_ms;
    definition->retention_ms = result->rows.retention_ms;
    return draft_place(draft) && draft_choose_formats(draft, result->keys.count > 0) &&
           create_add_selected(draft, result->keys, COLUMN_KEY) &&
           create_add_selected(draft, result->values, COLUMN_VALUE) && draft_lay_out(draft) &&
           draft_settle_formats(draft) && create_check_schema(draft, true) &&
           create_check_schema(draft, false) && draft_choose_time(draft) && draft_find_topic(draft);
}

// The new query takes the id of the one that it replaces, and goes on from its state.
static bool create_succeed(Draft *draft, BoundQuery *query) {
    Binder *binder = draft->binder;
    const Catalog *catalog = binder->catalog;
    Place place = draft->statement->name.place;
    for (uint32_t at = 0; at < query->source_count; at++) {
        if (!bytes_equal(query->sources[at]->name, query->sink->name)) continue;
        return bind_fail(binder, ERROR_BIND, place, "a query cannot read what it creates");
    }
    for (uint32_t at = 0; at < catalog->query_count; at++) {
        const BoundQuery *old = catalog->queries[at];
        if (!bytes_equal(old->sink->name, query->sink->name)) continue;
        if (old->is_insert) {
            bind_fail(binder, ERROR_BIND, place, "the query %.*s also writes to %.*s",
                      BYTES_SHOWN(old->id), BYTES_SHOWN(old->sink->name));
            return bind_hint(binder, "TERMINATE that query first");
        }
        if (!bytes_equal(old->state_shape, query->state_shape)) {
            bind_fail(binder, ERROR_BIND, place,
                      "replacing a query cannot change its sources, joins, groups or aggregates, "
                      "or the columns that it stores");
            return bind_hint(binder, "DROP it and create it again");
        }
        query->id = old->id;
    }
    return query->id.size > 0 ||
           query_name(binder, query, query->sink->is_table ? "CTAS" : "CSAS", query->sink->name);
}

bool bind_create_as(Draft *draft) {
    Binder *binder = draft->binder;
    const Query *syntax = draft->statement->query;
    const Definition *old;
    KeyedResult result;
    if (!draft_start(draft, USED_BY_CREATE_AS) || !create_find_old(draft, &old)) return false;
    if (draft->action->kind == ACTION_NOTHING) return true;
    if (!keyed_bind_persistent(binder, syntax, &result) || !create_define_sink(draft, &result) ||
        !create_check_replacement(draft, old)) {
        return false;
    }
    const PlanNode *plan = keyed_plan_sink(binder, &result, draft->definition, syntax->place);
    BoundQuery *query = query_make(binder, plan, result.state_shape);
    if (query == NULL) return false;
    query_shape_key(&result, draft->definition);
    query->sink = draft->definition;
    draft->action->query = query;
    return create_succeed(draft, query);
}
