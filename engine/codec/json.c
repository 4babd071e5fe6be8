// The JSON and JSON_SR formats, and results as JSON. Reading JSON_SR asks the registry nothing.
#include "base/memory.h"
#include "engine/codec/kind.h"
#include "json/decode.h"
#include "json/encode.h"
#include "json/write.h"

typedef struct {
    CodecWriter base;
    CodecOptions options;
    const JsonRowWriter *results;
    const JsonEncoding *encoding;
    int32_t schema_id; // 0 for no frame.
    Vector whole;      // Set in the copy that serves one call.
} JsonWriter;

static bool json_codec_write_result(const CodecWriter *writer, const CodecWrite *write,
                                    uint32_t row, Error *error) {
    (void)error;
    json_write_row(write->out, ((const JsonWriter *)writer)->results, write->columns, row);
    return true;
}

static bool json_codec_write_array(const CodecWriter *writer, const CodecWrite *write, uint32_t row,
                                   Error *error) {
    (void)error;
    uint32_t count = ((const JsonWriter *)writer)->options.row->field_count;
    buffer_append_byte(write->out, '[');
    for (uint32_t column = 0; column < count; column++) {
        if (column > 0) buffer_append_byte(write->out, ',');
        json_write_value(write->out, &write->columns[column], row);
    }
    buffer_append_byte(write->out, ']');
    return true;
}

static bool json_codec_write_declared(const CodecWriter *base, const CodecWrite *write,
                                      uint32_t row, Error *error) {
    const JsonWriter *writer = (const JsonWriter *)base;
    if (writer->schema_id != 0) codec_append_frame(write->out, writer->schema_id);
    return json_encode_value(writer->encoding, &writer->whole, row, write->out, error);
}

static bool json_codec_write(const CodecWriter *base, const CodecWrite *write, Error *error) {
    JsonWriter writer = *(const JsonWriter *)base;
    switch (writer.options.style) {
    case CODEC_AS_RESULTS: return codec_write_rows(base, write, json_codec_write_result, error);
    case CODEC_AS_ARRAY: return codec_write_rows(base, write, json_codec_write_array, error);
    default:
        return codec_whole_vector(&writer.options, write, &writer.whole, error) &&
               codec_write_rows(&writer.base, write, json_codec_write_declared, error);
    }
}

static const JsonShape *json_codec_shape(const RegistrySchema *schema, Arena *arena, Error *error) {
    return json_schema_parse(schema->texts, schema->names, schema->text_count, arena, error);
}

static const CodecWriter *json_codec_create_writer(const CodecOptions *options,
                                                   const RegistrySchema *schema, Arena *arena,
                                                   Error *error) {
    JsonWriter *writer = arena_reserve(arena, sizeof *writer, error);
    if (writer == NULL) return NULL;
    *writer = (JsonWriter){{json_codec_write}, *options, .schema_id = schema ? schema->id : 0};
    if (options->style != CODEC_AS_DECLARED) {
        writer->results = json_row_writer_create(options->row, arena, error);
        return writer->results == NULL ? NULL : &writer->base;
    }
    const JsonShape *shape = schema == NULL ? NULL : json_codec_shape(schema, arena, error);
    if (schema != NULL && shape == NULL) return NULL;
    writer->encoding = json_encoding_create(codec_whole_type(options), shape, arena, error);
    return writer->encoding == NULL ? NULL : &writer->base;
}

typedef struct {
    CodecReader base;
    Encoding encoding;
    uint32_t column_count;
    JsonDecoder *decoder;
} JsonReader;

// Gives the text of each selected row that has one, and narrows the selection to those. The decoder
// takes every row, so the others get an object with no members.
static const Bytes *json_codec_bodies(const JsonReader *reader, const CodecRead *read,
                                      Selection *selection, Error *error) {
    static const uint8_t empty[2 + BYTES_PADDING] = "{}";
    bool is_framed = reader->encoding.kind == ENCODING_JSON_SR;
    if (!is_framed && selection->count == read->count) return read->records;
    Bytes *bodies = arena_reserve_array(read->arena, read->count, sizeof *bodies, error);
    uint32_t *rows = arena_reserve_array(read->arena, selection->count, sizeof *rows, error);
    if (bodies == NULL || rows == NULL) return NULL;
    for (uint32_t row = 0; row < read->count; row++) {
        bodies[row] = (Bytes){empty, 2};
    }
    *selection = (Selection){rows, 0};
    for (uint32_t at = 0; at < read->selection.count; at++) {
        uint32_t row = read->selection.rows[at];
        Bytes id, body = read->records[row];
        if (is_framed && !codec_unframe(read, row, &id, &body)) continue;
        bodies[row] = body;
        rows[selection->count++] = row;
    }
    return bodies;
}

static bool json_codec_read(CodecReader *base, const CodecRead *read, Error *error) {
    JsonReader *reader = (JsonReader *)base;
    Batch batch = {read->count, read->selection, reader->column_count, .columns = read->columns};
    const Bytes *bodies = json_codec_bodies(reader, read, &batch.selection, error);
    return bodies != NULL &&
           (reader->encoding.is_bare ? json_decode_bare : json_decode)(
               reader->decoder, bodies, &batch, read->arena, read->failures, error);
}

static void json_codec_destroy_reader(CodecReader *reader) {
    json_decoder_destroy(((JsonReader *)reader)->decoder);
    memory_free(reader);
}

static CodecReader *json_codec_create_reader(const CodecOptions *options, Error *error) {
    JsonCoercion coercion = {0};
    if (options->encoding.kind == ENCODING_JSON_SR) {
        coercion.with_unions = options->whole_row != NULL ? options->whole_row : options->row;
    }
    JsonReader *reader = memory_allocate(1, sizeof *reader, error);
    if (reader == NULL) return NULL;
    *reader = (JsonReader){{json_codec_read, json_codec_destroy_reader},
                           options->encoding,
                           options->row->field_count,
                           json_decoder_create_coercing(options->row, coercion, error)};
    if (reader->decoder != NULL) return &reader->base;
    memory_free(reader);
    return NULL;
}

static bool json_codec_derive(const CodecOptions *options, Buffer *text, Error *error) {
    json_schema_derive(text, codec_whole_type(options), !options->encoding.is_bare,
                       options->encoding.full_name);
    return buffer_check(text, error);
}

static const Type *json_codec_describe(const RegistrySchema *schema, Bytes full_name, Arena *arena,
                                       Error *error) {
    (void)full_name;
    const JsonShape *shape = json_codec_shape(schema, arena, error);
    return shape == NULL ? NULL : shape->type;
}

const CodecKind codec_json = {.create_writer = json_codec_create_writer,
                              .create_reader = json_codec_create_reader};
const CodecKind codec_json_sr = {json_codec_create_writer, json_codec_create_reader,
                                 json_codec_derive, json_codec_describe};
