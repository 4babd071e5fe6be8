// Debezium's events in Avro. A row's datum is left for the Avro decoder. Events that have no rows
// are rare, and are read by way of JSON.
#include "avro/value.h"
#include "base/utf8.h"
#include "engine/envelope/event.h"

// One value, inside its union if it has one.
typedef struct {
    const AvroSchema *schema;
    Bytes datum;
} AvroPart;

// Of a datum that has been measured.
static AvroPart avro_take_part(const AvroSchema *schema, AvroCursor *cursor) {
    if (schema->kind == AVRO_UNION) schema = schema->branches[avro_long(cursor)];
    const uint8_t *start = cursor->at;
    avro_skip(schema, cursor, 0);
    return (AvroPart){schema, bytes_between(start, cursor->at)};
}

static bool schema_of_record(Opener *opener, Bytes name, TableSchema *schema, Error *error) {
    memcpy(&schema->avro, name.data + 1, sizeof schema->avro);
    schema->is_typed = true;
    if (!schema_make_room(opener, schema, schema->avro->count, error)) return false;
    for (uint32_t at = 0; at < schema->column_count; at++) {
        const AvroField *field = &schema->avro->fields[at];
        schema->columns[at].name = field->name;
        if (!column_of_avro(&schema->columns[at], field->schema, &opener->arena, error)) {
            return false;
        }
    }
    return true;
}

static bool debezium_take_image(Opener *opener, AvroPart part, Bytes *image, Event *event,
                                Error *error) {
    if (part.schema->kind != AVRO_RECORD) return true;
    *image = part.datum;
    if (event->schema != NULL) {
        return event->schema->avro == part.schema ||
               error_set(error, ERROR_DECODE, "\"before\" and \"after\" have different schemas");
    }
    uint8_t name[1 + sizeof part.schema] = {'@'}; // No id or JSON starts so.
    memcpy(name + 1, &part.schema, sizeof part.schema);
    event->schema = opener_find_schema(opener, (Bytes){name, sizeof name}, schema_of_record, error);
    return event->schema != NULL;
}

// A string's contents or a number's digits; anything else is absent.
static bool avro_part_text(AvroPart part, Bytes *text, Arena *arena, Error *error) {
    AvroCursor cursor = avro_cursor(part.datum);
    if (part.schema->kind == AVRO_STRING) {
        *text = avro_sized(&cursor);
        return utf8_mend(text, arena, error);
    }
    if (part.schema->kind != AVRO_LONG && part.schema->kind != AVRO_INT) return true;
    const char *digits = arena_printf(arena, error, "%" PRId64, avro_long(&cursor));
    if (digits != NULL) *text = bytes_of(digits);
    return digits != NULL;
}

static bool debezium_take_source(AvroPart source, DebeziumParts *parts, Event *event, Arena *arena,
                                 Error *error) {
    const Wanted wanted[] = {{"connector", &parts->connector},
                             {"db", &parts->db},
                             {"schema", &parts->schema},
                             {"table", &parts->table},
                             {"txId", &parts->transaction},
                             {"gtid", &parts->gtid},
                             {"name", &parts->name}};
    AvroCursor cursor = avro_cursor(source.datum);
    for (uint32_t at = 0; source.schema->kind == AVRO_RECORD && at < source.schema->count; at++) {
        const AvroField *field = &source.schema->fields[at];
        AvroPart part = avro_take_part(field->schema, &cursor);
        if (part.schema->kind == AVRO_LONG && bytes_equal(field->name, BYTES("ts_ms"))) {
            AvroCursor time = avro_cursor(part.datum);
            event->has_time = !__builtin_mul_overflow(avro_long(&time), 1000, &event->time_us) &&
                              event->time_us >= 0;
        }
        for (size_t each = 0; each < COUNT_OF(wanted); each++) {
            if (bytes_equal(field->name, bytes_of(wanted[each].name)) &&
                !avro_part_text(part, wanted[each].value, arena, error)) {
                return false;
            }
        }
    }
    return true;
}

static bool debezium_open_as_json(Opener *opener, const AvroSchema *schema, Bytes datum,
                                  Event *event, Error *error) {
    Buffer text = {0};
    Bytes json;
    bool is_written = avro_write_json(&text, schema, avro_cursor(datum), &(uint32_t){0},
                                      opener->scratch, error) &&
                      arena_keep_buffer(opener->scratch, &text, &json, error);
    buffer_release(&text);
    *event = (Event){0};
    return is_written && debezium_open(opener, json, event, error);
}

bool debezium_open_avro(Opener *opener, const AvroSchema *schema, Bytes datum, Event *event,
                        Error *error) {
    size_t size;
    if (avro_measure(schema, datum, &size, error) != AVRO_COMPLETE) {
        error->code = ERROR_DECODE;
        return false;
    }
    if (size < datum.size) {
        return error_set(error, ERROR_DECODE, "%zu bytes follow the event", datum.size - size);
    }
    DebeziumParts parts = {0};
    Images *images = &parts.images;
    AvroCursor cursor = avro_cursor(datum);
    bool is_well = true;
    for (uint32_t at = 0; is_well && schema->kind == AVRO_RECORD && at < schema->count; at++) {
        Bytes name = schema->fields[at].name;
        AvroPart part = avro_take_part(schema->fields[at].schema, &cursor);
        if (bytes_equal(name, BYTES("before"))) {
            is_well = debezium_take_image(opener, part, &images->before, event, error);
        } else if (bytes_equal(name, BYTES("after"))) {
            is_well = debezium_take_image(opener, part, &images->after, event, error);
        } else if (bytes_equal(name, BYTES("source"))) {
            is_well = debezium_take_source(part, &parts, event, opener->scratch, error);
        } else if (bytes_equal(name, BYTES("op"))) {
            is_well = avro_part_text(part, &parts.op, opener->scratch, error);
        }
    }
    return is_well &&
           (parts.op.data != NULL ? debezium_assemble(&parts, event, opener->scratch, error)
                                  : debezium_open_as_json(opener, schema, datum, event, error));
}

void debezium_read_avro_key(const Event *event, Bytes image, Bytes *values) {
    const AvroSchema *record = event->schema->avro;
    AvroCursor cursor = avro_cursor(image);
    for (uint32_t at = 0, found = 0; at < record->count && found < event->key.count; at++) {
        AvroPart part = avro_take_part(record->fields[at].schema, &cursor);
        uint32_t place = names_place(event->key, record->fields[at].name);
        if (place > 0) values[place - 1] = part.datum;
        found += place > 0;
    }
}
