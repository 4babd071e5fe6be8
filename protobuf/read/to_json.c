// Any value as JSON, for recursive messages and for columns that hold several kinds.
#include "base/memory.h"
#include "protobuf/read/value.h"
#include "json/write.h"

typedef struct {
    Buffer *buffer;
    uint64_t *allowance;
    uint32_t depth;
    Arena *arena;
    Error *error;
} ProtobufJsonWriter;

static bool protobuf_json_field(ProtobufJsonWriter *writer, const ProtobufField *field,
                                ProtobufCell cell);

// `cells` is the scalar's, or else those of the parts of a time or a decimal.
static NEVER_INLINE bool protobuf_json_scalar(ProtobufJsonWriter *writer,
                                              const ProtobufField *field,
                                              const ProtobufCell *cells) {
    union {
        uint64_t words[2];
        int64_t integer;
        double real;
        Interval interval;
        Bytes text;
    } storage = {0};
    uint8_t null = 0;
    ProtobufMeaning meaning = protobuf_field_meaning(field);
    TypeKind kind =
        meaning == MEANING_DECIMAL ? TYPE_JSON : protobuf_value_kind(field, PROTOBUF_NATURAL);
    Vector vector = {type_of(kind), 1, 1, &null, .words = storage.words};
    bool read = meaning == MEANING_NONE
                    ? protobuf_read_scalar(field, *cells, PROTOBUF_NATURAL, &vector, 0,
                                           writer->arena, writer->error)
                    : protobuf_read_parts(meaning, cells, 1, PROTOBUF_NATURAL, &vector, 0,
                                          writer->arena, writer->error);
    if (read) json_write_value(writer->buffer, &vector, 0);
    return read;
}

static bool protobuf_json_object(ProtobufJsonWriter *writer, const ProtobufMessage *message,
                                 const ProtobufCell *cells) {
    buffer_append_byte(writer->buffer, '{');
    for (uint32_t at = 0, written = 0; at < message->field_count; at++) {
        const ProtobufField *field = &message->fields[at];
        if (cells[at].at == NULL && field->label != LABEL_REPEATED) continue;
        if (written++ > 0) buffer_append_byte(writer->buffer, ',');
        json_write_string(writer->buffer, field->name);
        buffer_append_byte(writer->buffer, ':');
        if (!protobuf_json_field(writer, field, cells[at])) return false;
    }
    buffer_append_byte(writer->buffer, '}');
    return true;
}

static bool protobuf_json_entry(ProtobufJsonWriter *writer, const ProtobufField *fields,
                                const ProtobufCell *cells) {
    TypeKind key = protobuf_value_kind(fields, PROTOBUF_NATURAL);
    size_t start = writer->buffer->size;
    if (key != TYPE_TEXT && key != TYPE_BLOB) buffer_append_byte(writer->buffer, '"');
    size_t key_start = writer->buffer->size;
    if (!protobuf_json_field(writer, fields, cells[0])) return false;
    if (key_start > start && !writer->buffer->failed) {
        uint8_t *text = writer->buffer->data + key_start;
        if (*text == '"') { // NaN and the infinities have quotes of their own.
            memmove(text - 1, text, writer->buffer->size-- - key_start);
        } else {
            buffer_append_byte(writer->buffer, '"');
        }
    }
    buffer_append_byte(writer->buffer, ':');
    return protobuf_json_field(writer, &fields[1], cells[1]);
}

// The cells are those of the message's fields.
static bool protobuf_json_scanned(ProtobufJsonWriter *writer, const ProtobufField *field,
                                  const ProtobufCell *cells, bool is_entry) {
    const ProtobufMessage *message = field->message;
    if (is_entry) return protobuf_json_entry(writer, message->fields, cells);
    switch (message->meaning) {
    case MEANING_NONE:
    case MEANING_ENTRY: return protobuf_json_object(writer, message, cells);
    case MEANING_WRAPPER:
    case MEANING_JSON_CONTAINER: return protobuf_json_field(writer, message->fields, cells[0]);
    case MEANING_JSON_VALUE: break;
    default: return protobuf_json_scalar(writer, field, cells);
    }
    uint32_t chosen = 1; // The first field stands for null.
    while (chosen + 1 < message->field_count && cells[chosen].at == NULL) {
        chosen++;
    }
    return protobuf_json_field(writer, &message->fields[chosen], cells[chosen]);
}

static bool protobuf_json_value(ProtobufJsonWriter *writer, const ProtobufField *field,
                                ProtobufCell cell, bool is_entry) {
    if (cell.at == NULL) {
        buffer_append_text(writer->buffer, "null");
        return true;
    }
    if (field->message == NULL) return protobuf_json_scalar(writer, field, &cell);
    if (writer->depth == PROTOBUF_DEPTH_MAX) {
        return error_set(writer->error, ERROR_DECODE, "messages lie more than %d deep",
                         PROTOBUF_DEPTH_MAX);
    }
    const ProtobufTable *table = field->message->table;
    if (!protobuf_spend(writer->allowance, table->slot_count, writer->error)) return false;
    ProtobufCell few[16], *cells = few;
    if (table->slot_count > COUNT_OF(few)) {
        cells = memory_allocate(table->slot_count, sizeof *cells, writer->error);
    }
    writer->depth++;
    bool written = cells != NULL &&
                   protobuf_scan(table, &cell, 0, 1, cells, writer->arena, writer->error) == 1 &&
                   protobuf_json_scanned(writer, field, cells + 1, is_entry);
    writer->depth--;
    if (cells != few) memory_free(cells);
    return written;
}

static bool protobuf_json_map(ProtobufJsonWriter *writer, const ProtobufField *field,
                              ProtobufCell stretch) {
    Buffer entries = {0};
    bool written = protobuf_map_entries(&entries, field, stretch, writer->error);
    const ProtobufCell *cells = (const void *)entries.data;
    buffer_append_byte(writer->buffer, '{');
    for (size_t at = 0; written && at < entries.size / sizeof *cells; at++) {
        if (at > 0) buffer_append_byte(writer->buffer, ',');
        written = protobuf_json_value(writer, field, cells[at], true);
    }
    buffer_append_byte(writer->buffer, '}');
    buffer_release(&entries);
    return written;
}

static bool protobuf_json_field(ProtobufJsonWriter *writer, const ProtobufField *field,
                                ProtobufCell cell) {
    if (field->label != LABEL_REPEATED) return protobuf_json_value(writer, field, cell, false);
    if (protobuf_field_is_map(field)) return protobuf_json_map(writer, field, cell);
    ProtobufItems items = protobuf_items(field, cell);
    buffer_append_byte(writer->buffer, '[');
    for (bool first = true; protobuf_items_next(&items, &cell); first = false) {
        if (!first) buffer_append_byte(writer->buffer, ',');
        if (!protobuf_json_value(writer, field, cell, false)) return false;
    }
    buffer_append_byte(writer->buffer, ']');
    return protobuf_items_check(&items, writer->error);
}

bool protobuf_write_json(Buffer *buffer, const ProtobufField *field, ProtobufCell cell,
                         bool is_whole, uint64_t *allowance, Arena *arena, Error *error) {
    ProtobufJsonWriter writer = {buffer, allowance, 0, arena, error};
    return is_whole ? protobuf_json_field(&writer, field, cell)
                    : protobuf_json_value(&writer, field, cell, false);
}
