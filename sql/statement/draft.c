#include "sql/statement/draft.h"

#include "sql/ksql/ksql.h"
#include "sql/parse/lexer.h"

enum { TOPIC_BYTES_MAX = 249 };

bool name_holds_only(Bytes name, const char *signs) {
    for (size_t at = 0; at < name.size; at++) {
        uint8_t byte = name.data[at];
        bool sign = byte != 0 && strchr(signs, byte) != NULL;
        if (!ascii_is_letter(byte) && !ascii_is_digit(byte) && !sign) return false;
    }
    return name.size > 0;
}

bool draft_start(Draft *draft, PropertyUse use) {
    Binder *binder = draft->binder;
    const Statement *statement = draft->statement;
    if (!name_holds_only(statement->name.text, "_-")) {
        return bind_fail(binder, ERROR_BIND, statement->name.place,
                         "the name of a stream or table has only ASCII letters, digits, _ and -");
    }
    draft->definition = bind_allocate(binder, 1, sizeof *draft->definition);
    if (draft->definition == NULL) return false;
    *draft->definition = (Definition){.name = statement->name.text,
                                      .is_table = statement->is_table,
                                      .is_read_only = statement->is_source,
                                      .timestamp_column = BYTES(""),
                                      .timestamp_pattern = BYTES("")};
    draft->action->definition = draft->definition;
    if (!properties_read(binder, statement->properties, use, &draft->properties)) return false;
    binder->structure = draft->definition->structure = draft->properties.structure;
    return true;
}

static const char *draft_default_topic(const Draft *draft) {
    const Bytes *set = assignments_find(draft->binder->catalog->properties,
                                        BYTES("ksql.output.topic.name.prefix"));
    Bytes prefix = set != NULL ? *set : BYTES(""), name = draft->definition->name;
    return arena_printf(draft->binder->arena, draft->binder->error, "%.*s%.*s", (int)prefix.size,
                        (const char *)prefix.data, (int)name.size, (const char *)name.data);
}

bool draft_place(Draft *draft) {
    Binder *binder = draft->binder;
    Definition *definition = draft->definition;
    const Property *topic = draft_property(draft, PROPERTY_KAFKA_TOPIC);
    const Property *path = draft_property(draft, PROPERTY_PATH);
    if (!properties_exclude(binder, topic, path)) return false;
    if (path->given) {
        definition->path = (const char *)path->text.data;
        if (path->text.size == 0) {
            return bind_fail(binder, ERROR_BIND, path->place, "PATH is empty");
        }
        const Outside *outside = draft->outside;
        return outside->place_path == NULL ||
               outside->place_path(outside->context, definition, binder->error) ||
               error_place(binder->error, path->place);
    }
    if (!topic->given && draft->inherited == NULL) {
        bind_fail(binder, ERROR_BIND, draft->statement->name.place,
                  "WITH does not say where the messages of %.*s are",
                  BYTES_SHOWN(definition->name));
        return bind_hint(binder, "give KAFKA_TOPIC='name', or PATH='file'");
    }
    definition->topic = topic->given ? (const char *)topic->text.data : draft_default_topic(draft);
    if (definition->topic == NULL) return false;
    Bytes name = bytes_of(definition->topic);
    return (name_holds_only(name, "._-") && name.size <= TOPIC_BYTES_MAX) ||
           bind_fail(binder, ERROR_BIND, topic->given ? topic->place : draft->statement->name.place,
                     "\"%.*s\" cannot be a topic's name, which has up to %d ASCII letters, digits, "
                     "dots, _ and -",
                     BYTES_SHOWN(name), TOPIC_BYTES_MAX);
}

bool draft_add_column(Draft *draft, DefinedColumn column, Place place) {
    Binder *binder = draft->binder;
    Definition *definition = draft->definition;
    if (!bind_spend(binder, 1 + definition->column_count / 64, place) ||
        !type_count_parts(column.type, &draft->type_part_count, binder->error)) {
        return error_place(binder->error, place);
    }
    for (uint32_t at = 0; at < definition->column_count; at++) {
        if (!bytes_equal(definition->columns[at].name, column.name)) continue;
        return bind_fail(binder, ERROR_BIND, place, "%.*s has two columns named \"%.*s\"",
                         BYTES_SHOWN(definition->name), BYTES_SHOWN(column.name));
    }
    if (column.role == COLUMN_KEY && type_holds_map(column.type)) {
        bind_fail(binder, ERROR_BIND, place, "the key column \"%.*s\" cannot hold a MAP",
                  BYTES_SHOWN(column.name));
        return bind_hint(binder, "equal maps can be written as different bytes; use a STRUCT");
    }
    DefinedColumn *columns =
        arena_grow_array(binder->arena, (DefinedColumn *)definition->columns,
                         definition->column_count, sizeof column, binder->error);
    if (columns == NULL) return false;
    columns[definition->column_count++] = column;
    definition->columns = columns;
    return true;
}

static uint32_t definition_fields(const Definition *definition, ColumnRole role, Field *fields) {
    uint32_t count = 0;
    for (uint32_t at = 0; at < definition->column_count; at++) {
        const DefinedColumn *column = &definition->columns[at];
        if (column->role == role) fields[count++] = (Field){column->name, column->type, true};
    }
    return count;
}

bool draft_lay_out(Draft *draft) {
    Binder *binder = draft->binder;
    Definition *definition = draft->definition;
    Field *fields = bind_allocate(binder, definition->column_count + 2, sizeof *fields);
    if (fields == NULL) return false;
    uint32_t key_count = definition_fields(definition, COLUMN_KEY, fields), first = key_count;
    if (definition->window != WINDOW_NONE) {
        if (key_count == 0) {
            return bind_fail(binder, ERROR_BIND, draft->statement->name.place,
                             "a window is a part of a key, so %.*s needs a key column",
                             BYTES_SHOWN(definition->name));
        }
        fields[first++] = (Field){BYTES("WINDOWSTART"), type_of(TYPE_BIGINT), true};
        fields[first++] = (Field){BYTES("WINDOWEND"), type_of(TYPE_BIGINT), true};
    }
    uint32_t value_count = definition_fields(definition, COLUMN_VALUE, fields + first);
    definition->message = type_struct(binder->arena, fields, first + value_count, binder->error);
    definition->keys = type_struct(binder->arena, fields, key_count, binder->error);
    definition->values = type_struct(binder->arena, fields + first, value_count, binder->error);
    return definition->message != NULL && definition->keys != NULL && definition->values != NULL;
}

// The property names a column as SQL does: in upper case, unless it is between backticks.
static const Field *draft_find_time_column(Draft *draft, const Property *property) {
    Binder *binder = draft->binder;
    Bytes name = property->text;
    if (name.size > 2 && strchr("`\"", name.data[0]) && name.data[name.size - 1] == name.data[0]) {
        name = (Bytes){name.data + 1, name.size - 2};
    } else if (!name_fold(&name, binder->arena, binder->error)) {
        return NULL;
    }
    const Type *message = draft->definition->message;
    Suggestion suggestion = {.wanted = name};
    for (uint32_t at = 0; at < message->field_count; at++) {
        if (bytes_equal(message->fields[at].name, name)) return &message->fields[at];
        suggest(&suggestion, message->fields[at].name);
    }
    bind_fail(binder, ERROR_BIND, property->place,
              "%.*s has no column \"%.*s\" to be its TIMESTAMP",
              BYTES_SHOWN(draft->definition->name), BYTES_SHOWN(name));
    keyed_hint_nearest(binder, &suggestion);
    return NULL;
}

bool draft_choose_time(Draft *draft) {
    Binder *binder = draft->binder;
    const Property *property = draft_property(draft, PROPERTY_TIMESTAMP);
    const Property *pattern = draft_property(draft, PROPERTY_TIMESTAMP_FORMAT);
    if (!property->given) {
        return !pattern->given || bind_fail(binder, ERROR_BIND, pattern->place,
                                            "TIMESTAMP_FORMAT needs TIMESTAMP to name a column");
    }
    const Field *column = draft_find_time_column(draft, property);
    if (column == NULL) return false;
    TypeKind kind = column->type->kind;
    if (pattern->given ? kind != TYPE_TEXT : kind != TYPE_BIGINT && kind != TYPE_TIMESTAMP) {
        bind_fail(binder, ERROR_BIND, property->place, "the TIMESTAMP column \"%.*s\" is %s%s",
                  BYTES_SHOWN(column->name), ksql_type_name(column->type).text,
                  pattern->given ? ", with a TIMESTAMP_FORMAT" : "");
        return bind_hint(binder, "use a BIGINT of milliseconds, a TIMESTAMP, or a STRING with a "
                                 "TIMESTAMP_FORMAT");
    }
    draft->definition->timestamp_column = column->name;
    draft->definition->timestamp_pattern = pattern->text;
    const Expression *value =
        expression_input(&binder->builder, EXPRESSION_COLUMN, 0, column->type, binder->error);
    return keyed_time_of(binder, draft->definition, value) != NULL ||
           error_place(binder->error, pattern->place);
}

// What the statement asks for must be what an existing topic has.
static bool draft_agree(Draft *draft, PropertyId id, int64_t actual, int64_t inherited,
                        int64_t *chosen) {
    const Property *property = draft_property(draft, id);
    *chosen = actual != 0 ? actual : property->given ? property->number : inherited;
    return !property->given || *chosen == property->number ||
           bind_fail(draft->binder, ERROR_BIND, property->place,
                     "the topic \"%s\" exists, and its %s is %" PRId64 ", not %" PRId64,
                     draft->definition->topic, property->name, actual, property->number);
}

bool draft_find_topic(Draft *draft) {
    Binder *binder = draft->binder;
    Definition *definition = draft->definition;
    const Property *retention = draft_property(draft, PROPERTY_RETENTION_MS);
    bool compacts = definition->is_table && definition->window == WINDOW_NONE;
    if (retention->given && compacts) {
        return bind_fail(binder, ERROR_BIND, retention->place,
                         "a table with no window keeps every key, so it takes no RETENTION_MS");
    }
    if (definition->topic == NULL) return true;
    const Outside *outside = draft->outside;
    TopicFacts facts = {.exists = outside->describe_topic == NULL};
    if (!facts.exists &&
        !outside->describe_topic(outside->context, definition->topic, &facts, binder->error)) {
        return false;
    }
    draft->action->creates_topic = !facts.exists;
    if (!facts.exists && draft->inherited == NULL &&
        !draft_property(draft, PROPERTY_PARTITIONS)->given) {
        bind_fail(binder, ERROR_BIND, draft_property(draft, PROPERTY_KAFKA_TOPIC)->place,
                  "there is no topic \"%s\"", definition->topic);
        return bind_hint(binder, "to create it, add PARTITIONS=1");
    }
    const Definition *source = draft->inherited != NULL ? draft->inherited : &(Definition){0};
    int64_t partitions, replicas, window_retention_ms = definition->retention_ms;
    if (!draft_agree(draft, PROPERTY_PARTITIONS, facts.partition_count, source->partition_count,
                     &partitions) ||
        !draft_agree(draft, PROPERTY_REPLICAS, facts.replica_count, source->replica_count,
                     &replicas) ||
        !draft_agree(draft, PROPERTY_RETENTION_MS, facts.retention_ms,
                     compacts ? 0 : source->retention_ms, &definition->retention_ms)) {
        return false;
    }
    definition->partition_count = (int32_t)partitions;
    definition->replica_count = (int32_t)replicas;
    if (window_retention_ms != 0 && !facts.exists) definition->retention_ms = window_retention_ms;
    return true;
}
