// The envelopes that have a row in "data", whatever happened to it: Maxwell's, Canal's flat
// messages, and Striim's WAEvent.
#include "base/value/time_text.h"
#include "engine/envelope/event.h"

typedef struct {
    const char *word;
    EventKind kind;
    const char *operation; // Of DDL.
} Verb;

// The list ends with a verb that has no word, which stands for any other.
static const Verb *verb_find(const Verb *verbs, Bytes word) {
    while (verbs->word != NULL && !skim_says(word, verbs->word)) {
        verbs++;
    }
    return verbs;
}

static bool event_has_rows(const Event *event) {
    return event->kind >= EVENT_SELECT && event->kind <= EVENT_DELETE;
}

static bool event_take_verb(Event *event, const Verb *verb, Bytes database, Bytes table,
                            Arena *arena, Error *error) {
    event->kind = verb->kind;
    return skim_unquote(&database, arena, error) && skim_unquote(&table, arena, error) &&
           skim_unquote(&event->transaction, arena, error) &&
           skim_unquote(&event->statement, arena, error) &&
           event_name_table(event, database, table, arena, error) &&
           (verb->kind != EVENT_DDL ||
            event_add_change(event, bytes_of(verb->operation), arena, error) != NULL);
}

// `old` has only the columns that an update changed.
static bool event_add_data(Event *event, Bytes data, Bytes old, Arena *arena, Error *error) {
    Images images = {data, data};
    return (event->kind != EVENT_UPDATE || data.data == NULL ||
            skim_overlay(&images.before, data, old, false, arena, error)) &&
           event_add_row(event, images, arena, error);
}

bool maxwell_open(Opener *opener, Bytes json, Event *event, Error *error) {
    static const Verb verbs[] = {
        {"insert", .kind = EVENT_INSERT},      {"update", .kind = EVENT_UPDATE},
        {"delete", .kind = EVENT_DELETE},      {"bootstrap-insert", .kind = EVENT_SELECT},
        {"table-create", EVENT_DDL, "CREATE"}, {"table-alter", EVENT_DDL, "ALTER"},
        {"table-drop", EVENT_DDL, "DROP"},     {.kind = EVENT_NONE}};
    Arena *arena = opener->scratch;
    Bytes database, table, type, time, data, old, key, definition, columns;
    if (!SKIM_PICK(skim_start(json, '{'), {"database", &database}, {"table", &table},
                   {"type", &type}, {"ts", &time}, {"xid", &event->transaction}, {"data", &data},
                   {"old", &old}, {"primary_key_columns", &key}, {"sql", &event->statement},
                   {"def", &definition}) ||
        type.data == NULL || database.data == NULL) {
        return event_refuse(opener, json, "it lacks a \"type\" or a \"database\"", error);
    }
    if (!event_take_verb(event, verb_find(verbs, type), database, table, arena, error)) {
        return false;
    }
    event_set_time(event, time, event->kind == EVENT_DDL ? 1000 : 1000000);
    if (event->kind == EVENT_DDL) {
        SKIM_PICK(skim_start(definition, '{'), {"columns", &columns}, {"primary-key", &key});
        return shape_take_columns(&event->changes->shape, columns, key, arena, error);
    }
    return !event_has_rows(event) || (names_read(&event->key, key, arena, error) &&
                                      event_add_data(event, data, old, arena, error));
}

static bool schema_of_mysql(Opener *opener, Bytes text, TableSchema *schema, Error *error) {
    const JsonNode *types = json_parse(text, &opener->arena, error);
    if (types == NULL || !schema_make_room(opener, schema, types->count, error)) return false;
    schema->is_typed = true;
    TableColumn *column = schema->columns;
    for (const JsonNode *type = types->first; type != NULL; type = type->next, column++) {
        column->name = type->name;
        if (!column_of_mysql(column, type->text, &opener->arena, error)) return false;
    }
    return true;
}

// Every value is a string, so where no types are given, numbers are known by their looks.
static bool canal_add_rows(Event *event, Bytes data, Bytes old, Arena *arena, Error *error) {
    Skimmer rows = skim_start(data, '['), olds = skim_start(old, '[');
    while (skim_next(&rows)) {
        Bytes row = rows.value, changed = {0};
        if (skim_next(&olds) && !skim_is(olds.value, 'n')) changed = olds.value;
        if (event->schema == NULL &&
            (!skim_overlay(&row, row, (Bytes){0}, true, arena, error) ||
             !skim_overlay(&changed, changed, (Bytes){0}, true, arena, error))) {
            return false;
        }
        if (!event_add_data(event, row, changed, arena, error)) return false;
    }
    return (!rows.failed && data.data != NULL) ||
           error_set(error, ERROR_DECODE, "\"data\" must be an array of rows");
}

bool canal_open(Opener *opener, Bytes json, Event *event, Error *error) {
    static const Verb verbs[] = {
        {"INSERT", .kind = EVENT_INSERT},     {"UPDATE", .kind = EVENT_UPDATE},
        {"DELETE", .kind = EVENT_DELETE},     {"INIT", .kind = EVENT_SELECT},
        {"TRUNCATE", .kind = EVENT_TRUNCATE}, {"CREATE", EVENT_DDL, "CREATE"},
        {"ALTER", EVENT_DDL, "ALTER"},        {"RENAME", EVENT_DDL, "ALTER"},
        {"ERASE", EVENT_DDL, "DROP"},         {.kind = EVENT_NONE}};
    Arena *arena = opener->scratch;
    Bytes database, table, type, time, data, old, key, types;
    if (!SKIM_PICK(skim_start(json, '{'), {"database", &database}, {"table", &table},
                   {"type", &type}, {"es", &time}, {"gtid", &event->transaction}, {"data", &data},
                   {"old", &old}, {"pkNames", &key}, {"sql", &event->statement},
                   {"mysqlType", &types}) ||
        type.data == NULL) {
        return event_refuse(opener, json, "it has no \"type\"", error);
    }
    if (!event_take_verb(event, verb_find(verbs, type), database, table, arena, error)) {
        return false;
    }
    event_set_time(event, time, 1000);
    if (!event_has_rows(event)) return true;
    if (skim_is(types, '{')) {
        event->schema = opener_find_schema(opener, types, schema_of_mysql, error);
        if (event->schema == NULL) return false;
    }
    return names_read(&event->key, key, arena, error) &&
           canal_add_rows(event, data, old, arena, error);
}

// An update's `data` may leave out the columns that did not change.
static bool waevent_add_row(Event *event, Bytes data, Bytes before, Arena *arena, Error *error) {
    Images images = {0};
    if (event->kind != EVENT_UPDATE) before = (Bytes){0};
    if ((before.data != NULL &&
         !skim_overlay(&images.before, before, (Bytes){0}, true, arena, error)) ||
        (data.data != NULL &&
         !skim_overlay(event->kind == EVENT_DELETE ? &images.before : &images.after, before, data,
                       true, arena, error))) {
        return false;
    }
    return event_add_row(event, images, arena, error);
}

// JSON in a lane has no line break in it.
static bool waevent_take_user_data(Event *event, Bytes object, Arena *arena, Error *error) {
    if (!skim_is(object, '{')) return true;
    Buffer text = {0};
    json_minify(&text, object);
    return arena_keep_buffer(arena, &text, &event->user_data, error);
}

bool waevent_open(Opener *opener, Bytes json, Event *event, Error *error) {
    static const Verb verbs[] = {
        {"INSERT", .kind = EVENT_INSERT},     {"UPDATE", .kind = EVENT_UPDATE},
        {"DELETE", .kind = EVENT_DELETE},     {"SELECT", .kind = EVENT_SELECT},
        {"TRUNCATE", .kind = EVENT_TRUNCATE}, {"CREATE", EVENT_DDL, "CREATE"},
        {"ALTER", EVENT_DDL, "ALTER"},        {"AlterColumns", EVENT_DDL, "ALTER"},
        {"DROP", EVENT_DDL, "DROP"},          {.kind = EVENT_NONE}};
    Arena *arena = opener->scratch;
    Skimmer events = skim_start(json, '['); // The formatter may put a lone event in an array.
    Bytes lone = skim_next(&events) ? events.value : json;
    Bytes metadata, data, before, user_data, table, operation, time;
    if (skim_next(&events)) {
        return error_set(error, ERROR_DECODE, "the message has more than one WAEvent");
    }
    if ((skim_is(json, '[') && events.failed) ||
        !SKIM_PICK(skim_start(lone, '{'), {"metadata", &metadata}, {"data", &data},
                   {"before", &before}, {"userdata", &user_data}) ||
        !SKIM_PICK(skim_start(metadata, '{'), {"TableName", &table}, {"OperationName", &operation},
                   {"TxnID", &event->transaction}, {"TimeStamp", &time}) ||
        operation.data == NULL) {
        return event_refuse(opener, json, "its \"metadata\" has no \"OperationName\"", error);
    }
    if (!event_take_verb(event, verb_find(verbs, operation), (Bytes){0}, table, arena, error) ||
        !waevent_take_user_data(event, user_data, arena, error) ||
        !skim_unquote(&time, arena, error)) {
        return false;
    }
    event_set_time(event, time, 1000);
    event->has_time = event->has_time || (time.size > 0 && timestamp_parse(time, &event->time_us));
    event->is_partial = event->is_sparse = true;
    return !event_has_rows(event) || waevent_add_row(event, data, before, arena, error);
}
