// The PROTOBUF and PROTOBUF_NOSR formats. The second has no frame, and its schema is derived from
// the columns. There a bare STRUCT is the message itself, and any other bare column its one field.
#include "base/memory.h"
#include "engine/codec/kind.h"
#include "engine/format/protobuf_frames.h"
#include "protobuf/derive.h"
#include "protobuf/encode.h"
#include "protobuf/index.h"

static bool protobuf_codec_is_inner(const CodecOptions *options) {
    return options->encoding.is_bare && options->row->fields[0].type->kind == TYPE_STRUCT;
}

// The STRUCT that a message is.
static const Type *protobuf_codec_row(const CodecOptions *options, Arena *arena, Error *error) {
    if (!options->encoding.is_bare) return options->row;
    const Type *column = options->row->fields[0].type;
    if (column->kind == TYPE_STRUCT) return column;
    return type_struct(arena, &(Field){BYTES("value"), column, true}, 1, error);
}

static bool protobuf_codec_derive(const CodecOptions *options, Buffer *text, Error *error) {
    static const ProtobufNullStyle styles[] = {[NULLS_AS_ZEROS] = PROTOBUF_NULLS_LOST,
                                               [NULLS_AS_OPTIONAL] = PROTOBUF_NULLS_OPTIONAL,
                                               [NULLS_AS_WRAPPERS] = PROTOBUF_NULLS_WRAPPED};
    // A bare NULL is no message at all, so a bare value needs no mark.
    bool is_alone = options->encoding.is_bare && !protobuf_codec_is_inner(options);
    Arena arena = {0};
    const Type *row = protobuf_codec_row(options, &arena, error);
    bool derived =
        row != NULL &&
        protobuf_derive(text, row, options->encoding.full_name,
                        styles[is_alone ? NULLS_AS_ZEROS : options->encoding.nulls], error);
    arena_release(&arena);
    return derived;
}

static const ProtobufSchema *protobuf_codec_parse_derived(const CodecOptions *options, Arena *arena,
                                                          Error *error) {
    Buffer buffer = {0};
    Bytes text;
    bool derived = protobuf_codec_derive(options, &buffer, error) &&
                   arena_keep_buffer(arena, &buffer, &text, error);
    buffer_release(&buffer);
    return derived ? protobuf_schema_parse(&text, 1, NULL, arena, error) : NULL;
}

static const Type *protobuf_codec_describe(const RegistrySchema *schema, Bytes full_name,
                                           Arena *arena, Error *error) {
    const ProtobufSchema *parsed = protobuf_parse_registered(schema, arena, error);
    const ProtobufMessage *message =
        parsed == NULL ? NULL : protobuf_schema_find(parsed, full_name, error);
    return message == NULL ? NULL : protobuf_row_type(message, PROTOBUF_CONNECT, arena, error);
}

typedef struct {
    CodecWriter base;
    const ProtobufEncoder *encoder;
    Bytes frame;
    bool is_inner;
    const Bytes *messages; // Set in the copy that serves one call.
} ProtobufWriter;

static bool protobuf_codec_write_row(const CodecWriter *base, const CodecWrite *write, uint32_t row,
                                     Error *error) {
    (void)error;
    const ProtobufWriter *writer = (const ProtobufWriter *)base;
    if (failures_find(write->failures, row) != NULL) return true;
    buffer_append(write->out, writer->frame);
    buffer_append(write->out, writer->messages[row]);
    return true;
}

static bool protobuf_codec_write(const CodecWriter *base, const CodecWrite *write, Error *error) {
    ProtobufWriter writer = *(const ProtobufWriter *)base;
    Selection rows = write->selection;
    if (rows.count == 0) return true;
    Bytes *messages =
        arena_reserve_array(write->scratch, rows.rows[rows.count - 1] + 1, sizeof *messages, error);
    writer.messages = messages;
    return messages != NULL &&
           protobuf_encode(writer.encoder,
                           writer.is_inner ? write->columns->children : write->columns, rows,
                           messages, write->scratch, write->failures, error) &&
           codec_write_rows(&writer.base, write, protobuf_codec_write_row, error);
}

static bool protobuf_codec_frame(Bytes *frame, int32_t schema_id, const ProtobufSchema *schema,
                                 const ProtobufMessage *message, Arena *arena, Error *error) {
    Buffer buffer = {0};
    codec_append_frame(&buffer, schema_id);
    bool made = protobuf_indexes_append(&buffer, schema, message, error) &&
                arena_keep_buffer(arena, &buffer, frame, error);
    buffer_release(&buffer);
    return made;
}

static const CodecWriter *protobuf_codec_create_writer(const CodecOptions *options,
                                                       const RegistrySchema *schema, Arena *arena,
                                                       Error *error) {
    const ProtobufSchema *parsed = schema == NULL
                                       ? protobuf_codec_parse_derived(options, arena, error)
                                       : protobuf_parse_registered(schema, arena, error);
    const ProtobufMessage *message =
        parsed == NULL ? NULL : protobuf_schema_find(parsed, options->encoding.full_name, error);
    const Type *row = message == NULL ? NULL : protobuf_codec_row(options, arena, error);
    ProtobufWriter *writer = row == NULL ? NULL : arena_reserve(arena, sizeof *writer, error);
    if (writer == NULL) return NULL;
    *writer = (ProtobufWriter){
        .base = {protobuf_codec_write},
        .encoder = protobuf_encoder_create(message, row, PROTOBUF_CONNECT, arena, error),
        .frame = BYTES(""),
        .is_inner = protobuf_codec_is_inner(options),
    };
    bool made = writer->encoder != NULL &&
                (schema == NULL ||
                 protobuf_codec_frame(&writer->frame, schema->id, parsed, message, arena, error));
    return made ? &writer->base : NULL;
}

typedef struct {
    CodecReader base;
    ProtobufFrames frames;
    const ProtobufProgram *unframed;
    bool is_inner;
} ProtobufReader;

static bool protobuf_codec_read(CodecReader *base, const CodecRead *read, Error *error) {
    ProtobufReader *reader = (ProtobufReader *)base;
    Vector *columns = reader->is_inner ? read->columns->children : read->columns;
    if (reader->unframed != NULL) {
        return protobuf_decode(reader->unframed, read->records, read->selection, columns,
                               read->arena, read->failures, error);
    }
    return protobuf_frames_decode(&reader->frames, read->records, read->schema_ids, read->selection,
                                  columns, read->arena, read->failures, error);
}

static void protobuf_codec_destroy_reader(CodecReader *reader) {
    arena_release(&((ProtobufReader *)reader)->frames.arena);
    memory_free(reader);
}

static bool protobuf_codec_prepare(ProtobufReader *reader, const CodecOptions *options,
                                   Error *error) {
    Arena *arena = &reader->frames.arena;
    const Type *row = reader->frames.wanted = protobuf_codec_row(options, arena, error);
    if (row == NULL) return false;
    if (options->encoding.kind == ENCODING_PROTOBUF) return codec_need_registry(options, error);
    const ProtobufSchema *schema = protobuf_codec_parse_derived(options, arena, error);
    if (schema == NULL) return false;
    reader->unframed =
        protobuf_compile(schema->file->nested[0], row, PROTOBUF_CONNECT, arena, error);
    return reader->unframed != NULL;
}

static CodecReader *protobuf_codec_create_reader(const CodecOptions *options, Error *error) {
    ProtobufReader *reader = memory_allocate(1, sizeof *reader, error);
    if (reader == NULL) return NULL;
    reader->base = (CodecReader){protobuf_codec_read, protobuf_codec_destroy_reader};
    reader->frames = (ProtobufFrames){options->registry, .mapping = PROTOBUF_CONNECT};
    reader->is_inner = protobuf_codec_is_inner(options);
    if (protobuf_codec_prepare(reader, options, error)) return &reader->base;
    protobuf_codec_destroy_reader(&reader->base);
    return NULL;
}

const CodecKind codec_protobuf = {protobuf_codec_create_writer, protobuf_codec_create_reader,
                                  protobuf_codec_derive, protobuf_codec_describe};
