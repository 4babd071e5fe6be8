#include "engine/envelope/event.h"

#include "base/value/number.h"
#include "engine/format/json.h"

// The head of an entry in `schemas`.
typedef struct {
    TableSchema schema;
    bool is_made;
} KnownSchema;

enum { KNOWN_SCHEMA_SIZE = (sizeof(KnownSchema) + 7) / 8 * 8 };

Opener opener_make(const EnvelopeOptions *options) {
    Opener opener = {options, .schemas = table_empty(KNOWN_SCHEMA_SIZE, NULL)};
    opener.arena.budget = opener.schemas.entries.arena.budget = OPENER_BYTES_MAX;
    return opener;
}

void opener_release(Opener *opener) {
    table_release(&opener->schemas);
    arena_release(&opener->arena);
}

TableSchema *opener_find_schema(Opener *opener, Bytes text, SchemaMaker *make, Error *error) {
    uint8_t *entry = table_insert(&opener->schemas, text, error);
    if (entry == NULL) {
        error_wrap(error, "could not remember one more schema");
        return NULL;
    }
    KnownSchema *known = (KnownSchema *)entry;
    if (known->is_made) return &known->schema;
    known->schema = (TableSchema){.text = entry_key(entry, KNOWN_SCHEMA_SIZE)};
    known->is_made = make(opener, known->schema.text, &known->schema, error);
    return known->is_made ? &known->schema : NULL;
}

bool schema_make_room(Opener *opener, TableSchema *schema, size_t count, Error *error) {
    if (count > TYPE_FIELDS_MAX) {
        return error_set(error, ERROR_LIMIT, "a row has more than %d columns", TYPE_FIELDS_MAX);
    }
    schema->column_count = (uint32_t)count;
    schema->columns = arena_allocate_array(&opener->arena, count, sizeof(TableColumn), error);
    return schema->columns != NULL;
}

bool event_refuse(const Opener *opener, Bytes json, const char *complaint, Error *error) {
    if (!json_validate(json, error)) return false;
    error_set(error, ERROR_DECODE, "expected a %s event, but %s",
              envelope_name(opener->options->kind),
              skim_is(json, '{') ? complaint : "found no JSON object");
    return error_hint(error, "check which envelope the source has");
}

bool event_name_table(Event *event, Bytes owner, Bytes table, Arena *arena, Error *error) {
    event->table = table.size > 0 ? table : (Bytes){0};
    if (owner.size == 0 || table.size == 0) return true;
    uint8_t *name = arena_reserve(arena, owner.size + 1 + table.size, error);
    if (name == NULL) return false;
    memcpy(name, owner.data, owner.size);
    name[owner.size] = '.';
    memcpy(name + owner.size + 1, table.data, table.size);
    event->table = (Bytes){name, owner.size + 1 + table.size};
    return true;
}

void event_set_time(Event *event, Bytes number, int64_t unit_us) {
    event->has_time = number.data != NULL && number_parse_int64(number, &event->time_us) &&
                      event->time_us >= 0 &&
                      !__builtin_mul_overflow(event->time_us, unit_us, &event->time_us);
}

// All the rows of a record must fit one batch.
bool event_add_row(Event *event, Images images, Arena *arena, Error *error) {
    uint32_t most = event->kind == EVENT_UPDATE ? BATCH_ROWS_MAX / 2 : BATCH_ROWS_MAX;
    if (event->row_count == most) {
        return error_set(error, ERROR_LIMIT, "the message has more than %" PRIu32 " rows", most);
    }
    if ((event->kind == EVENT_DELETE ? images.before : images.after).data == NULL) {
        return error_set(error, ERROR_DECODE, "the event has no row");
    }
    if (event->kind == EVENT_DELETE) images.after = (Bytes){0};
    if (event->kind < EVENT_UPDATE) images.before = (Bytes){0};
    event->rows = arena_grow_array(arena, event->rows, event->row_count, sizeof images, error);
    if (event->rows != NULL) event->rows[event->row_count++] = images;
    return event->rows != NULL;
}

TableChange *event_add_change(Event *event, Bytes operation, Arena *arena, Error *error) {
    if (event->change_count == BATCH_ROWS_MAX) {
        error_set(error, ERROR_LIMIT, "the message changes more than %d tables", BATCH_ROWS_MAX);
        return NULL;
    }
    event->changes =
        arena_grow_array(arena, event->changes, event->change_count, sizeof(TableChange), error);
    if (event->changes == NULL) return NULL;
    TableChange *change = &event->changes[event->change_count++];
    *change = (TableChange){operation, .shape.table = event->table};
    return change;
}

static bool names_add(Names *names, Bytes name, Arena *arena, Error *error) {
    if (names->count == EVENT_KEY_COLUMNS_MAX) {
        return error_set(error, ERROR_LIMIT, "a primary key has more than %d columns",
                         EVENT_KEY_COLUMNS_MAX);
    }
    names->items = arena_grow_array(arena, names->items, names->count, sizeof name, error);
    if (names->items != NULL) names->items[names->count++] = name;
    return names->items != NULL;
}

bool names_read(Names *names, Bytes json_array, Arena *arena, Error *error) {
    for (Skimmer items = skim_start(json_array, '['); skim_next(&items);) {
        if (!skim_unquote(&items.value, arena, error) ||
            !names_add(names, items.value, arena, error)) {
            return false;
        }
    }
    return true;
}

uint32_t names_place(Names names, Bytes name) {
    for (uint32_t at = 0; at < names.count; at++) {
        if (bytes_equal_any_case(names.items[at], name)) return at + 1;
    }
    return 0;
}

bool shape_take_columns(TableShape *shape, Bytes columns, Bytes key, Arena *arena, Error *error) {
    Names names = {0};
    ShapeColumn *all = NULL;
    if (!names_read(&names, key, arena, error)) return false;
    for (Skimmer items = skim_start(columns, '['); skim_next(&items);) {
        Bytes name;
        if (!SKIM_PICK(skim_start(items.value, '{'), {"name", &name}) || name.size == 0) continue;
        all = arena_grow_array(arena, all, shape->column_count, sizeof *all, error);
        if (all == NULL || !skim_unquote(&name, arena, error)) return false;
        all[shape->column_count++] = (ShapeColumn){name, .key_place = names_place(names, name)};
        shape->columns = all;
    }
    return true;
}

// The schema of a message in Avro is kept as one with no columns, under its id.
static bool schema_fetch(Opener *opener, Bytes id, TableSchema *schema, Error *error) {
    const RegistrySchema *entry = registry_find(opener->options->registry, id, error);
    if (entry == NULL) return false;
    if (!bytes_equal(entry->type, BYTES("AVRO")) || entry->encrypts) {
        return error_set(error, ERROR_DECODE, "schema %s is not plain Avro",
                         registry_id_name(id).text);
    }
    schema->avro = avro_schema_parse_all(entry->texts, entry->text_count, &opener->arena, error);
    if (schema->avro == NULL && error->code == ERROR_SCHEMA) error->code = ERROR_DECODE;
    return schema->avro != NULL;
}

static bool event_open_avro(Opener *opener, const Chunk *chunk, uint32_t record, Event *event,
                            Error *error) {
    Bytes value = chunk->values[record];
    bool in_header = chunk->schema_ids != NULL && chunk->schema_ids[record].size > 0;
    Bytes id = registry_id_at(in_header ? chunk->schema_ids[record] : value);
    if (id.size == 0) return error_set(error, ERROR_DECODE, "the message has no schema id");
    const TableSchema *whole = opener_find_schema(opener, id, schema_fetch, error);
    return whole != NULL &&
           debezium_open_avro(opener, whole->avro, bytes_drop(value, in_header ? 0 : id.size),
                              event, error);
}

bool event_open(Opener *opener, const Chunk *chunk, uint32_t record, Event *event, Error *error) {
    static EventOpener *const openers[] = {[ENVELOPE_DEBEZIUM] = debezium_open,
                                           [ENVELOPE_MAXWELL] = maxwell_open,
                                           [ENVELOPE_CANAL] = canal_open,
                                           [ENVELOPE_WAEVENT] = waevent_open};
    *event = (Event){0};
    if (chunk->values[record].size == 0) return true;
    if (opener->options->registry != NULL) {
        return event_open_avro(opener, chunk, record, event, error);
    }
    Bytes json = bytes_trim(json_record_body(chunk->values[record]));
    return json.size == 0 || bytes_equal(json, BYTES("null")) ||
           openers[opener->options->kind](opener, json, event, error);
}

static bool key_take_members(Bytes object, Bytes prefix, Names *key, Arena *arena, Error *error) {
    for (Skimmer members = skim_start(object, '{'); skim_next(&members);) {
        Bytes name = members.name;
        if (!skim_unquote(&name, arena, error) ||
            (bytes_start_with(name, prefix) &&
             !names_add(key, bytes_drop(name, prefix.size), arena, error))) {
            return false;
        }
    }
    return true;
}

// {"database":"shop","table":"parcel","pk.id":7}, or ["shop","parcel",[{"id":7}]].
static bool key_take_maxwell(Bytes json, Names *key, Arena *arena, Error *error) {
    Skimmer parts = skim_start(json, '[');
    while (skim_next(&parts) && parts.count < 3) {
    }
    if (parts.count < 3) return key_take_members(json, BYTES("pk."), key, arena, error);
    for (Skimmer columns = skim_start(parts.value, '['); skim_next(&columns);) {
        if (!key_take_members(columns.value, BYTES(""), key, arena, error)) return false;
    }
    return true;
}

static bool key_take_avro(Opener *opener, Bytes id, Names *key, Error *error) {
    const TableSchema *whole = opener_find_schema(opener, id, schema_fetch, error);
    if (whole == NULL) return false;
    for (uint32_t at = 0; whole->avro->kind == AVRO_RECORD && at < whole->avro->count; at++) {
        if (!names_add(key, whole->avro->fields[at].name, opener->scratch, error)) return false;
    }
    return true;
}

static bool key_take_kafka(Opener *opener, Bytes bytes, Bytes header, Names *key, Error *error) {
    if (bytes.size == 0) return true;
    Bytes id = registry_id_at(header.size > 0 ? header : bytes);
    if (opener->options->registry != NULL && id.size > 0) {
        return key_take_avro(opener, id, key, error);
    }
    Bytes json = bytes_trim(json_record_body(bytes)), schema, payload;
    if (opener->options->kind == ENVELOPE_MAXWELL) {
        return key_take_maxwell(json, key, opener->scratch, error);
    }
    Skimmer members = skim_start(json, '{');
    if (!SKIM_PICK(members, {"schema", &schema}, {"payload", &payload})) return true;
    if (skim_is(schema, '{') && skim_is(payload, '{')) json = payload;
    return key_take_members(json, BYTES(""), key, opener->scratch, error);
}

bool event_find_key(Opener *opener, Bytes kafka_key, Bytes key_id, Event *event, Error *error) {
    const Definition *definition = opener->options->definition;
    const char *given = opener->options->primary_key;
    Names key = {0};
    bool is_declared = definition != NULL && definition->is_table;
    for (uint32_t at = 0; is_declared && at < definition->keys->field_count; at++) {
        Bytes name = definition->keys->fields[at].name;
        if (!names_add(&key, name, opener->scratch, error)) return false;
    }
    for (Bytes rest = bytes_of(given != NULL ? given : ""), name; rest.size > 0;) {
        bytes_cut(&rest, ',', &name);
        if (!names_add(&key, bytes_trim(name), opener->scratch, error)) return false;
    }
    if (key.count > 0) event->key = key;
    return event->key.count > 0 || key_take_kafka(opener, kafka_key, key_id, &event->key, error);
}

static bool schema_of_names(Opener *opener, Bytes array, TableSchema *schema, Error *error) {
    Skimmer names = skim_start(array, '[');
    while (skim_next(&names)) {
    }
    if (!schema_make_room(opener, schema, names.count, error)) return false;
    for (names = skim_start(array, '['); skim_next(&names);) {
        Bytes *name = &schema->columns[names.count - 1].name;
        *name = names.value;
        if (!skim_unquote(name, &opener->arena, error)) return false;
    }
    return true;
}

bool event_name_columns(Opener *opener, Event *event, Error *error) {
    Bytes image = event->kind == EVENT_DELETE ? event->rows->before : event->rows->after;
    uint8_t *array = arena_reserve(opener->scratch, image.size + 2, error);
    if (array == NULL) return false;
    size_t size = 0;
    for (Skimmer members = skim_start(image, '{'); skim_next(&members);) {
        array[size++] = ',';
        memcpy(array + size, members.name.data, members.name.size);
        size += members.name.size;
    }
    size += size == 0;
    array[0] = '[';
    array[size++] = ']';
    event->schema = opener_find_schema(opener, (Bytes){array, size}, schema_of_names, error);
    return event->schema != NULL;
}

bool event_read_key(const Event *event, Bytes image, Bytes *values, Arena *arena, Error *error) {
    memset(values, 0, event->key.count * sizeof *values);
    if (event->schema != NULL && event->schema->avro != NULL) {
        debezium_read_avro_key(event, image, values);
        return true;
    }
    Skimmer members = skim_start(image, '{');
    for (uint32_t found = 0; found < event->key.count && skim_next(&members);) {
        if (!skim_unquote(&members.name, arena, error)) return false;
        uint32_t place = names_place(event->key, members.name);
        if (place == 0) continue;
        values[place - 1] = members.value;
        found++;
    }
    return true;
}
