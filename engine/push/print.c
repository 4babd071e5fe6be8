// PRINT: a topic's messages as text. Keys and values are read as a stream or table on the topic
// declares them. With none, or where that fails, their format is guessed, a message at a time.
#include "base/utf8.h"
#include "engine/change/change.h"
#include "engine/codec/example.h"
#include "engine/format/declared.h"
#include "engine/push/state.h"
#include "sql/ksql/text_forms.h"
#include "text/table_write.h"

typedef struct {
    const char *title;
    CodecOptions declared; // Its row is NULL if nothing declares one.
    const char *format;    // The last that was announced.
} Part;

typedef struct {
    Operator base;
    const Definition *raw, *declared; // The second is NULL if there is none.
    Registry *registry;
    Part parts[2];
    uint64_t interval, count;
} Printer;

const Definition *print_define(Bytes topic, Arena *arena, Error *error) {
    const Field fields[] = {{BYTES("KEY"), type_of(TYPE_BLOB), true},
                            {BYTES("VALUE"), type_of(TYPE_BLOB), true}};
    Definition *raw = arena_reserve(arena, sizeof *raw, error);
    if (raw == NULL || !arena_keep(arena, &topic, error)) return NULL;
    Encoding bytes = {ENCODING_KAFKA, .is_bare = true, .full_name = BYTES("")};
    *raw = (Definition){.name = topic,
                        .message = type_struct(arena, fields, 2, error),
                        .keys = type_struct(arena, fields, 1, error),
                        .values = type_struct(arena, fields + 1, 1, error),
                        .topic = (const char *)topic.data,
                        .key_encoding = bytes,
                        .value_encoding = bytes};
    return raw->message != NULL && raw->keys != NULL && raw->values != NULL ? raw : NULL;
}

// What cannot be decoded is shown some other way, so the reason is of no interest.
static bool part_decode(const CodecOptions *options, Bytes bytes, Buffer *text, Arena *arena) {
    CodecExample example;
    if (!codec_example_decode(options, bytes, &example, arena, &(Error){0})) return false;
    if (example.value->kind == JSON_STRING) {
        text_append_visible(text, example.value->text);
    } else {
        json_minify(text, example.value->source);
    }
    return true;
}

static const char *part_guess_framed(const Printer *printer, Bytes bytes, Buffer *text,
                                     Arena *arena) {
    Bytes id = registry_id_at(bytes);
    if (printer->registry == NULL || id.size == 0 || bytes.size == sizeof(int64_t)) return NULL;
    const RegistrySchema *schema = registry_find(printer->registry, id, &(Error){0});
    if (schema == NULL) return NULL;
    CodecOptions options = {.encoding.full_name = BYTES(""),
                            .row = printer->raw->values,
                            .registry = printer->registry,
                            .subject = ""};
    options.encoding.kind = bytes_equal(schema->type, BYTES("AVRO"))   ? ENCODING_AVRO
                            : bytes_equal(schema->type, BYTES("JSON")) ? ENCODING_JSON_SR
                                                                       : ENCODING_PROTOBUF;
    return part_decode(&options, bytes, text, arena) ? encoding_name(options.encoding.kind) : NULL;
}

// Appends the key or value, and gives the name of its format.
static const char *part_write(const Printer *printer, const Part *part, Bytes bytes, Buffer *text,
                              Arena *arena) {
    if (part->declared.row != NULL && part_decode(&part->declared, bytes, text, arena)) {
        return encoding_name(part->declared.encoding.kind);
    }
    const char *format = part_guess_framed(printer, bytes, text, arena);
    if (format != NULL) return format;
    if (utf8_is_plain_text(bytes)) {
        bool is_json = json_validate(bytes, &(Error){0});
        (is_json ? json_minify : text_append_visible)(text, bytes);
        return is_json ? "JSON or KAFKA_STRING" : "KAFKA_STRING";
    }
    if (bytes.size == sizeof(int32_t) || bytes.size == sizeof(int64_t)) {
        bool is_long = bytes.size == sizeof(int64_t);
        buffer_printf(text, "%" PRId64,
                      is_long ? (int64_t)load_be64(bytes.data) : (int32_t)load_be32(bytes.data));
        return is_long ? "KAFKA_BIGINT" : "KAFKA_INT";
    }
    for (size_t at = 0; at < bytes.size; at++) {
        uint8_t byte = bytes.data[at];
        buffer_printf(text, byte >= ' ' && byte <= '~' && byte != '\\' ? "%c" : "\\x%02X", byte);
    }
    return "unknown";
}

// A change of format is announced in `lines`, before the line that is being made.
static void part_print(const Printer *printer, Part *part, Bytes bytes, Buffer *line, Buffer *lines,
                       Arena *arena) {
    if (bytes.data == NULL) {
        buffer_append_text(line, "<null>");
        return;
    }
    const char *format = part_write(printer, part, bytes, line, arena);
    if (format != part->format) buffer_printf(lines, "%s format: %s\n", part->title, format);
    part->format = format;
}

static void key_print(Printer *printer, Bytes key, Buffer *line, Buffer *lines, Arena *arena) {
    const Definition *declared = printer->declared;
    int64_t start_ms, end_ms;
    bool has_window =
        key.data != NULL && declared != NULL && declared->window != WINDOW_NONE &&
        declared_cut_window(&key, declared->window, declared->window_size_ms, &start_ms, &end_ms);
    if (has_window) buffer_append_byte(line, '[');
    part_print(printer, &printer->parts[0], key, line, lines, arena);
    if (has_window) buffer_printf(line, "@%" PRId64 "/%" PRId64 "]", start_ms, end_ms);
}

// "2024/03/09 07:05:00.000 Z", from "2024-03-09T07:05:00.000".
static void time_print(const Vector *times, uint32_t row, Buffer *line) {
    if (times == NULL || times->nulls[row]) {
        buffer_append_text(line, "N/A");
        return;
    }
    size_t at = line->size + 1;
    ksql_format_value(line, times, row);
    for (; at < line->size; at++) {
        if (line->data[at] == '-') line->data[at] = '/';
        if (line->data[at] == 'T') line->data[at] = ' ';
    }
    buffer_append_text(line, " Z");
}

static Bytes column_bytes(const Vector *column, uint32_t row) {
    return column->nulls[row] ? (Bytes){0} : column->texts[row];
}

static bool printer_push(Operator *self, Batch *batch, Work *work, Error *error) {
    Printer *printer = (Printer *)self;
    Buffer line = {0}, *lines = &work->output.bytes;
    Arena arena = {0};
    for (uint32_t at = 0; at < batch->selection.count; at++) {
        uint32_t row = batch->selection.rows[at];
        if (printer->count++ % printer->interval != 0) continue;
        line.size = 0;
        arena_reset(&arena);
        buffer_append_text(&line, "rowtime: ");
        time_print(batch->lanes[LANE_TIMESTAMP], row, &line);
        buffer_append_text(&line, ", key: ");
        key_print(printer, column_bytes(&batch->columns[0], row), &line, lines, &arena);
        buffer_append_text(&line, ", value: ");
        part_print(printer, &printer->parts[1], column_bytes(&batch->columns[1], row), &line, lines,
                   &arena);
        buffer_printf(&line, ", partition: %" PRIu32 "\n", change_partition(batch, row));
        buffer_append(lines, buffer_bytes(&line));
    }
    bool is_written = buffer_check(&line, error) && buffer_check(lines, error);
    buffer_release(&line);
    arena_release(&arena);
    return is_written;
}

Operator *print_create(const BoundQuestion *bound, Registry *registry, Arena *arena, Error *error) {
    static const OperatorMethods methods = {.push = printer_push};
    Printer *printer =
        operator_create(&(Workshop){.arena = arena}, sizeof *printer, &methods, NULL, error);
    if (printer == NULL) return NULL;
    printer->raw = bound->action.definition;
    printer->registry = registry;
    printer->interval = bound->action.print.interval;
    for (uint32_t at = bound->catalog.definition_count; at-- > 0;) {
        const Definition *definition = bound->catalog.definitions[at];
        if (topic_is_shared(definition, printer->raw)) printer->declared = definition;
    }
    for (size_t at = 0; at < COUNT_OF(printer->parts); at++) {
        Part *part = &printer->parts[at];
        part->title = at == 0 ? "Key" : "Value";
        if (printer->declared == NULL) continue;
        if (!codec_options_of(&part->declared, printer->declared, at == 0, registry, arena,
                              error)) {
            return NULL;
        }
        if (part->declared.row->field_count == 0) part->declared.row = NULL;
    }
    return &printer->base;
}
