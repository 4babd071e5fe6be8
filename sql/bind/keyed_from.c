// keyed_from.c: the rows of one stream or table. A projection over the scan makes plain columns of
// the headers and the pseudo-columns, so that they pass through joins as the others do.
#include "sql/bind/keyed.h"
#include "sql/ksql/ksql.h"

const Expression *keyed_if_tombstone(Binder *binder, const Expression *then,
                                     const Expression *otherwise) {
    const Expression *test = make_call(binder, "=", make_lane(binder, LANE_CHANGE),
                                       make_integer(binder, TYPE_TINYINT, CHANGE_TOMBSTONE));
    return make_standard_choice(binder, EXPRESSION_CASE, ARGUMENTS(test, then, otherwise));
}

const Expression *keyed_time_of(Binder *binder, const Definition *definition,
                                const Expression *column) {
    if (column == NULL || column->type->kind == TYPE_BIGINT) return column;
    if (column->type->kind == TYPE_TEXT) {
        column = ksql_parse_timestamp(&binder->builder, column, definition->timestamp_pattern,
                                      binder->error);
    }
    return make_call(binder, "epoch_ms", column);
}

Step *keyed_stamp(Binder *binder, Step *input, const Expression *value, Place place) {
    Step *step = value == NULL ? NULL : step_make(binder, PLAN_STAMP, input, place);
    if (step != NULL) step->node.stamp = value;
    return step;
}

typedef struct {
    Binder *binder;
    Bytes name;
} HeaderSearch;

static const Expression *bind_header_test(void *context, const Expression *const *header,
                                          Error *error) {
    const HeaderSearch *search = context;
    Binder *binder = search->binder;
    return make_call(binder, "=", expression_field(&binder->builder, header[0], 0, error),
                     make_text(binder, search->name));
}

// All the headers, or the value of the last that has the column's name.
static const Expression *scan_header(Binder *binder, const DefinedColumn *column) {
    ExpressionBuilder *builder = &binder->builder;
    const Expression *headers = make_lane(binder, LANE_HEADERS);
    if (headers == NULL) return NULL;
    if (column->role == COLUMN_HEADERS) {
        return expression_cast(builder, headers, column->type, CAST_EXPLICIT, binder->error);
    }
    Argument arguments[] = {{.value = headers},
                            {.parameter_count = 1,
                             .bind_body = bind_header_test,
                             .context = &(HeaderSearch){binder, column->header}}};
    const Expression *last =
        make_call(binder, "list_extract",
                  expression_call(builder, BYTES("list_filter"), arguments, 2, binder->error),
                  make_integer(binder, TYPE_BIGINT, -1));
    return last == NULL ? NULL : expression_field(builder, last, 1, binder->error);
}

// A tombstone has no value to take its time from, and a file's lines have no timestamps.
static const Expression *scan_time(Binder *binder, const Definition *definition, Columns columns) {
    const Expression *own = make_call(binder, "epoch_ms", make_lane(binder, LANE_TIMESTAMP));
    if (definition->topic == NULL) {
        own = make_standard_choice(binder, EXPRESSION_COALESCE,
                                   ARGUMENTS(own, make_integer(binder, TYPE_BIGINT, 0)));
    }
    for (uint32_t at = 0; at < columns.count && definition->timestamp_column.size > 0; at++) {
        const Column *column = &columns.items[at];
        if (!bytes_equal(column->name, definition->timestamp_column)) continue;
        const Expression *time = keyed_time_of(binder, definition, column->value);
        return column->in_key ? time : keyed_if_tombstone(binder, own, time);
    }
    return own;
}

// The columns of a source, over the row of its scan.
static bool scan_columns(Binder *binder, const Definition *definition, Bytes table,
                         Columns *columns) {
    const Type *message = definition->message;
    for (uint32_t at = 0; at < message->field_count; at++) {
        Column column = {table, message->fields[at].name, make_column(binder, message, at),
                         .in_key = at < definition->keys->field_count};
        if (!keyed_adopt_column(binder, &column) || !columns_push(binder, columns, column)) {
            return false;
        }
    }
    for (uint32_t at = 0; at < definition->column_count; at++) {
        const DefinedColumn *header = &definition->columns[at];
        if (header->role != COLUMN_HEADERS && header->role != COLUMN_HEADER) continue;
        binder->builder.standard = true;
        Column column = {table, header->name, .value = scan_header(binder, header)};
        binder->builder.standard = false;
        if (!columns_push(binder, columns, column)) return false;
    }
    const Column pseudo[] = {
        {table, BYTES("ROWTIME"), scan_time(binder, definition, *columns), .role = COLUMN_IMPLICIT},
        {table, BYTES("ROWPARTITION"), make_lane(binder, LANE_PARTITION), .role = COLUMN_IMPLICIT},
        {table, BYTES("ROWOFFSET"), make_lane(binder, LANE_OFFSET), .role = COLUMN_IMPLICIT},
    };
    for (size_t at = 0; at < COUNT_OF(pseudo); at++) {
        if (!columns_push(binder, columns, pseudo[at])) return false;
    }
    return true;
}

static Step *scan_make(Binder *binder, const Definition *definition, Place place) {
    uint32_t relation = 0;
    while (relation < binder->source_count && binder->sources[relation] != definition) {
        relation++;
    }
    if (relation == binder->source_count) {
        binder->sources = arena_grow_array(binder->arena, binder->sources, relation,
                                           sizeof definition, binder->error);
        if (binder->sources == NULL) return NULL;
        binder->sources[binder->source_count++] = definition;
    }
    Step *step = step_make(binder, PLAN_SCAN, NULL, place);
    if (step == NULL) return NULL;
    step->node.scan.relation = relation;
    step->node.row = definition->message;
    if (definition->envelope != ENVELOPE_NONE) {
        step->node.scan.changes =
            (PlanChanges){true, definition->is_table, .upserts = definition->is_table};
    } else if (binder->options != NULL) {
        step->node.scan.changes.exist =
            (binder->options->relations[relation].lanes & LANE_BIT(LANE_SHAPE)) != 0;
    }
    return step;
}

// Computes the columns, which then read the new step.
static bool scan_project(Binder *binder, KeyedRows *rows, Place place) {
    rows->step = columns_project(binder, rows->step, rows->columns, place);
    if (rows->step != NULL) rows->step->passes_all = binder->options != NULL;
    for (uint32_t at = 0; at < rows->columns.count && rows->step != NULL; at++) {
        rows->columns.items[at].value = make_column(binder, rows->step->node.row, at);
        if (rows->columns.items[at].value == NULL) return false;
    }
    return rows->step != NULL;
}

static bool scan_find_keys(Binder *binder, KeyedRows *rows, Place place) {
    const Column *columns = rows->columns.items;
    rows->key_count = rows->definition->keys->field_count;
    rows->keys = bind_allocate(binder, rows->key_count, sizeof *rows->keys);
    for (uint32_t at = 0; at < rows->key_count && rows->keys != NULL; at++) {
        if (!expressions_push(binder, &rows->keys[at].values, columns[at].value)) return false;
    }
    if (rows->window != WINDOW_NONE) {
        rows->window_start = columns[rows->key_count].value;
        rows->window_end = columns[rows->key_count + 1].value;
    }
    if (rows->keys == NULL || !rows->is_table) return rows->keys != NULL;
    rows->step = step_make(binder, PLAN_TABLE, rows->step, place);
    uint32_t count = rows->key_count + (rows->window != WINDOW_NONE ? 2 : 0);
    for (uint32_t at = 0; at < count && rows->step != NULL; at++) {
        if (!expressions_push(binder, &rows->step->node.table.keys, columns[at].value)) {
            return false;
        }
    }
    return rows->step != NULL;
}

const Definition *keyed_find_source(Binder *binder, Name name) {
    const Catalog *catalog = binder->catalog;
    Suggestion suggestion = {.wanted = name.text};
    for (uint32_t at = 0; at < catalog->definition_count; at++) {
        const Definition *definition = catalog->definitions[at];
        if (keyed_names_match(binder, name.text, definition->name)) return definition;
        suggest(&suggestion, definition->name);
    }
    bind_fail(binder, ERROR_UNKNOWN_TABLE, name.place, "there is no stream or table \"%.*s\"",
              BYTES_SHOWN(name.text));
    keyed_hint_nearest(binder, &suggestion);
    return NULL;
}

static bool definition_is_readable(const Definition *definition) {
    return definition->value_encoding.kind != ENCODING_XML &&
           (definition->key_encoding.kind != ENCODING_XML || definition->keys->field_count == 0) &&
           (definition->structure == NULL ||
            !definition->structure->of[STRUCTURE_MEMBERS].is_given);
}

static bool keyed_bind_source(Binder *binder, const From *from, KeyedRows *rows) {
    const Definition *definition = keyed_find_source(binder, from->name);
    if (definition == NULL) return false;
    if (!definition_is_readable(definition)) {
        return bind_fail(binder, ERROR_NOT_SUPPORTED, from->name.place,
                         "%.*s can only be written: its messages are XML, or have other MEMBERS "
                         "than its columns",
                         BYTES_SHOWN(definition->name));
    }
    *rows = (KeyedRows){.step = scan_make(binder, definition, from->place),
                        .is_table = definition->is_table,
                        .window = definition->window,
                        .window_size_ms = definition->window_size_ms,
                        .definition = definition};
    Bytes table = name_given(from->alias) ? from->alias.text : from->name.text;
    if (rows->step == NULL || !scan_columns(binder, definition, table, &rows->columns) ||
        !scan_project(binder, rows, from->place)) {
        return false;
    }
    const Column *time = &rows->columns.items[rows->columns.count - PSEUDO_COLUMN_COUNT];
    rows->step = keyed_stamp(binder, rows->step, time->value, from->place);
    return rows->step != NULL && scan_find_keys(binder, rows, from->place);
}

bool keyed_bind_from(Scope *scope, const From *from, KeyedRows *rows) {
    Binder *binder = scope->binder;
    if (from->kind != FROM_JOIN && (from->kind != FROM_NAME || from->column_aliases.count > 0)) {
        bind_fail(binder, ERROR_NOT_SUPPORTED, from->place,
                  "under ksqlDB's rules, FROM takes only the names of streams and tables");
        return bind_hint(binder, "give a subquery a name with CREATE STREAM ... AS SELECT");
    }
    if (!bind_enter(binder, from->place)) return false;
    bool bound = from->kind == FROM_JOIN ? keyed_bind_join(scope, from, rows)
                                         : keyed_bind_source(binder, from, rows);
    bind_leave(binder);
    return bound || error_place(binder->error, from->place);
}
