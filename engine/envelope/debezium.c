// Debezium's events in JSON, with or without Kafka Connect's {"schema": ..., "payload": ...}.
#include "engine/envelope/event.h"

static bool schema_of_wrapper(Opener *opener, Bytes text, TableSchema *schema, Error *error) {
    const JsonNode *wrapper = json_parse(text, &opener->arena, error), *columns = NULL;
    if (wrapper == NULL) return false;
    const JsonNode *member = json_element(json_member(wrapper, "fields"), 0);
    for (; member != NULL && columns == NULL; member = member->next) {
        const JsonNode *name = json_member(member, "field");
        if (name != NULL && bytes_equal(name->text, BYTES("after"))) {
            columns = json_member(member, "fields");
        }
    }
    schema->is_typed = json_is(columns, JSON_ARRAY);
    if (!schema->is_typed) return true;
    if (!schema_make_room(opener, schema, columns->count, error)) return false;
    TableColumn *column = schema->columns;
    for (member = columns->first; member != NULL; member = member->next, column++) {
        if (!json_get_text(json_member(member, "field"), &column->name)) {
            return error_set(error, ERROR_DECODE, "a field of the message's schema has no name");
        }
        if (!column_of_connect(column, member, &opener->arena, error)) return false;
    }
    return true;
}

static bool connector_is(const DebeziumParts *parts, const char *name) {
    return parts->connector.data != NULL && bytes_equal(parts->connector, bytes_of(name));
}

bool debezium_assemble(const DebeziumParts *parts, Event *event, Arena *arena, Error *error) {
    static const char operations[] = {
        [EVENT_NONE] = 'm',   [EVENT_SELECT] = 'r', [EVENT_INSERT] = 'c',
        [EVENT_UPDATE] = 'u', [EVENT_DELETE] = 'd', [EVENT_TRUNCATE] = 't'};
    const char *found =
        parts->op.size == 1 ? memchr(operations, parts->op.data[0], sizeof operations) : NULL;
    if (found == NULL) {
        return error_set(error, ERROR_DECODE, "\"op\" must be r, c, u, d, t or m, not \"%.*s\"",
                         BYTES_SHOWN(parts->op));
    }
    event->kind = (EventKind)(found - operations);
    event->transaction = parts->transaction.size > 0 ? parts->transaction : parts->gtid;
    event->server = parts->name;
    event->database = parts->db;
    event->is_partial = !connector_is(parts, "mysql") && !connector_is(parts, "mariadb");
    return event_name_table(event, parts->schema.size > 0 ? parts->schema : parts->db, parts->table,
                            arena, error) &&
           (event->kind == EVENT_NONE || event->kind == EVENT_TRUNCATE ||
            event_add_row(event, parts->images, arena, error));
}

static bool debezium_read_source(Bytes source, DebeziumParts *parts, Event *event, Arena *arena,
                                 Error *error) {
    Bytes time;
    SKIM_PICK(skim_start(source, '{'), {"connector", &parts->connector}, {"name", &parts->name},
              {"ts_ms", &time}, {"db", &parts->db}, {"schema", &parts->schema},
              {"table", &parts->table}, {"txId", &parts->transaction}, {"gtid", &parts->gtid});
    event_set_time(event, time, 1000);
    Bytes *texts[] = {&parts->op,    &parts->connector,   &parts->db,   &parts->schema,
                      &parts->table, &parts->transaction, &parts->gtid, &parts->name};
    for (size_t at = 0; at < COUNT_OF(texts); at++) {
        if (!skim_unquote(texts[at], arena, error)) return false;
    }
    return true;
}

// An id is "shop"."parcel", with a catalog before that in some databases. A rename may have two,
// with a comma between.
static bool debezium_name_changed_table(Bytes id, Event *event, Arena *arena, Error *error) {
    Bytes owner = {0}, table = {0}, part;
    if (!skim_unquote(&id, arena, error)) return false;
    bool has_quotes = skim_is(id, '"');
    while (id.size > 0 && (!has_quotes || bytes_cut(&id, '"', &part))) {
        bytes_cut(&id, has_quotes ? '"' : '.', &part);
        owner = table;
        table = part;
    }
    return event_name_table(event, owner, table, arena, error);
}

static bool debezium_read_changes(Bytes changes, Event *event, Arena *arena, Error *error) {
    event->kind = EVENT_DDL;
    for (Skimmer items = skim_start(changes, '['); skim_next(&items);) {
        Bytes type, id, table, columns, key;
        SKIM_PICK(skim_start(items.value, '{'), {"type", &type}, {"id", &id}, {"table", &table});
        SKIM_PICK(skim_start(table, '{'), {"columns", &columns}, {"primaryKeyColumnNames", &key});
        if (!skim_unquote(&type, arena, error) ||
            !debezium_name_changed_table(id, event, arena, error)) {
            return false;
        }
        TableChange *change = event_add_change(event, type, arena, error);
        if (change == NULL || !shape_take_columns(&change->shape, columns, key, arena, error)) {
            return false;
        }
    }
    return skim_unquote(&event->statement, arena, error);
}

typedef struct {
    Bytes schema, payload, source, changes, time, status, position;
    DebeziumParts parts;
} DebeziumMembers;

static bool debezium_pick(const Opener *opener, Bytes json, DebeziumMembers *found, Event *event) {
    Skimmer members = skim_start(json, '{');
    if (opener->last != NULL) members.known = opener->last->text;
    DebeziumParts *parts = &found->parts;
    return SKIM_PICK(members, {"schema", &found->schema}, {"payload", &found->payload},
                     {"before", &parts->images.before}, {"after", &parts->images.after},
                     {"source", &found->source}, {"op", &parts->op}, {"ts_ms", &found->time},
                     {"ddl", &event->statement}, {"tableChanges", &found->changes},
                     {"status", &found->status}, {"position", &found->position});
}

static bool debezium_find_schema(Opener *opener, Bytes text, Event *event, Error *error) {
    if (!skim_is(text, '{')) return true;
    if (opener->last == NULL || !bytes_equal(opener->last->text, text)) {
        opener->last = opener_find_schema(opener, text, schema_of_wrapper, error);
    }
    if (opener->last != NULL && opener->last->is_typed) event->schema = opener->last;
    return opener->last != NULL;
}

// Even a null one.
static bool debezium_has_payload(Bytes json) {
    for (Skimmer members = skim_start(json, '{'); skim_next(&members);) {
        if (skim_says(members.name, "payload")) return true;
    }
    return false;
}

bool debezium_open(Opener *opener, Bytes json, Event *event, Error *error) {
    Arena *arena = opener->scratch;
    DebeziumMembers found = {0};
    bool is_valid = debezium_pick(opener, json, &found, event);
    Bytes schema = found.schema;
    if (is_valid && found.payload.data != NULL) {
        is_valid = debezium_pick(opener, found.payload, &found, event);
    } else if (is_valid && found.parts.op.data == NULL && debezium_has_payload(json)) {
        return true; // A tombstone in a wrapper.
    }
    if (!is_valid) return event_refuse(opener, json, "its payload is no object", error);
    if (!debezium_read_source(found.source, &found.parts, event, arena, error)) return false;
    if (found.parts.op.data != NULL) {
        return debezium_find_schema(opener, schema, event, error) &&
               debezium_assemble(&found.parts, event, arena, error);
    }
    // The connector's own history has a position, and repeats the DDL topic.
    if (found.position.data != NULL && found.source.data != NULL) return true;
    if (found.changes.data != NULL || event->statement.data != NULL) {
        return debezium_read_changes(found.changes, event, arena, error);
    }
    bool is_heartbeat = found.time.data != NULL && found.source.data == NULL;
    return is_heartbeat || skim_says(found.status, "BEGIN") || skim_says(found.status, "END") ||
           event_refuse(opener, json, "it has no \"op\"", error);
}
