#include "avro/value.h"

#include "json/write.h"

typedef struct {
    Buffer *buffer;
    AvroCursor cursor;
    uint32_t *weightless_spent;
    Arena *arena;
    Error *error;
} AvroJsonWriter;

static bool avro_json_value(AvroJsonWriter *writer, const AvroSchema *schema, uint32_t depth);

static NEVER_INLINE bool avro_json_scalar(AvroJsonWriter *writer, const AvroSchema *schema) {
    AvroScalar scalar;
    if (!avro_read_alone(schema, &writer->cursor, &scalar, writer->arena, writer->error)) {
        return false;
    }
    json_write_value(writer->buffer, &scalar.vector, 0);
    return true;
}

static bool avro_json_record(AvroJsonWriter *writer, const AvroSchema *record, uint32_t depth) {
    if (record->size == 0 &&
        !avro_spend_weightless(writer->weightless_spent, record->count, writer->error)) {
        return false;
    }
    buffer_append_byte(writer->buffer, '{');
    for (uint32_t at = 0; at < record->count; at++) {
        if (at > 0) buffer_append_byte(writer->buffer, ',');
        json_write_string(writer->buffer, record->fields[at].name);
        buffer_append_byte(writer->buffer, ':');
        if (!avro_json_value(writer, record->fields[at].schema, depth + 1)) return false;
    }
    buffer_append_byte(writer->buffer, '}');
    return true;
}

static bool avro_json_items(AvroJsonWriter *writer, const AvroSchema *schema, uint32_t depth) {
    bool keyed = schema->kind == AVRO_MAP, first = true;
    buffer_append_byte(writer->buffer, keyed ? '{' : '[');
    for (uint64_t count; (count = avro_block(&writer->cursor)) > 0;) {
        if (!keyed && schema->items->size == 0 &&
            !avro_spend_weightless(writer->weightless_spent, count, writer->error)) {
            return false;
        }
        for (; count > 0; count--, first = false) {
            if (!first) buffer_append_byte(writer->buffer, ',');
            if (keyed) {
                if (!avro_json_scalar(writer, schema->keys)) return false;
                buffer_append_byte(writer->buffer, ':');
            }
            if (!avro_json_value(writer, schema->items, depth + 1)) return false;
        }
    }
    buffer_append_byte(writer->buffer, keyed ? '}' : ']');
    return true;
}

static bool avro_json_value(AvroJsonWriter *writer, const AvroSchema *schema, uint32_t depth) {
    if (schema->kind == AVRO_UNION) schema = schema->branches[avro_long(&writer->cursor)];
    if (schema->type != NULL) return avro_json_scalar(writer, schema);
    // Skipping does not look inside a record of one size, so it has not seen every depth.
    if (depth == AVRO_DEPTH_MAX) return avro_refuse_depth(writer->error);
    if (schema->kind == AVRO_RECORD) return avro_json_record(writer, schema, depth);
    return avro_json_items(writer, schema, depth);
}

bool avro_write_json(Buffer *buffer, const AvroSchema *schema, AvroCursor cursor,
                     uint32_t *weightless_spent, Arena *arena, Error *error) {
    AvroJsonWriter writer = {buffer, cursor, weightless_spent, arena, error};
    return avro_json_value(&writer, schema, 0);
}
