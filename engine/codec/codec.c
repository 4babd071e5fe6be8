// Chooses a kind, and does for every kind what does not depend on it.
#include "engine/codec/kind.h"

#include "base/memory.h"

static const CodecKind *const codec_kinds[ENCODING_XML + 1] = {
    [ENCODING_KAFKA] = &codec_kafka,
    [ENCODING_DELIMITED] = &codec_delimited,
    [ENCODING_JSON] = &codec_json,
    [ENCODING_JSON_SR] = &codec_json_sr,
    [ENCODING_AVRO] = &codec_avro,
    [ENCODING_PROTOBUF] = &codec_protobuf,
    [ENCODING_PROTOBUF_NOSR] = &codec_protobuf,
    [ENCODING_XML] = &codec_xml,
};

const CodecKind *codec_kind(EncodingKind kind) {
    return codec_kinds[kind];
}

bool codec_options_of(CodecOptions *options, const Definition *definition, bool is_key,
                      Registry *registry, Arena *arena, Error *error) {
    *options = (CodecOptions){
        .encoding = is_key ? definition->key_encoding : definition->value_encoding,
        .row = is_key ? definition->keys : definition->values,
        .registry = registry,
        .key_of = is_key ? definition->name : BYTES(""),
    };
    if (definition->topic == NULL) return true;
    options->subject =
        arena_printf(arena, error, "%s-%s", definition->topic, is_key ? "key" : "value");
    return options->subject != NULL;
}

// It stands in front of a kind's writer, and keeps from it the rows that are written as a null.
typedef struct {
    CodecWriter base;
    const CodecWriter *inner; // NULL if there are no columns.
    uint32_t column_count;
} NullingWriter;

static bool nulling_write(const CodecWriter *base, const CodecWrite *write, Error *error) {
    const NullingWriter *writer = (const NullingWriter *)base;
    uint32_t *rows =
        arena_reserve_array(write->scratch, write->selection.count, sizeof *rows, error);
    if (rows == NULL) return false;
    CodecWrite rest = *write;
    rest.selection = (Selection){rows, 0};
    for (uint32_t at = 0; at < write->selection.count; at++) {
        uint32_t row = write->selection.rows[at], column = 0;
        while (column < writer->column_count && write->columns[column].nulls[row]) {
            column++;
        }
        write->spans[row] = (Span){0, CODEC_NULL};
        if (column < writer->column_count) rows[rest.selection.count++] = row;
    }
    return rest.selection.count == 0 || writer->inner->write(writer->inner, &rest, error);
}

static bool codec_writes_nulls(const CodecOptions *options) {
    if (options->style != CODEC_AS_DECLARED || options->encoding.is_never_null) return false;
    return options->key_of.size > 0 ||
           (options->encoding.is_bare && options->encoding.kind != ENCODING_DELIMITED);
}

const CodecWriter *codec_writer_create(const CodecOptions *options, Arena *arena, Error *error) {
    const CodecWriter *inner = NULL;
    if (options->row->field_count > 0 || options->style != CODEC_AS_DECLARED) {
        const RegistrySchema *schema;
        if (!codec_settle_schema(options, &schema, error)) return NULL;
        inner = codec_kind(options->encoding.kind)->create_writer(options, schema, arena, error);
        if (inner == NULL && schema != NULL && error->code == ERROR_SCHEMA) {
            error_wrap(error, "the columns do not suit schema %" PRId32, schema->id);
        }
        if (inner == NULL || !codec_writes_nulls(options)) return inner;
    }
    NullingWriter *writer = arena_reserve(arena, sizeof *writer, error);
    if (writer == NULL) return NULL;
    *writer = (NullingWriter){{nulling_write}, inner, options->row->field_count};
    return &writer->base;
}

bool codec_whole_vector(const CodecOptions *options, const CodecWrite *write, Vector *whole,
                        Error *error) {
    if (options->encoding.is_bare) {
        *whole = write->columns[0];
        return true;
    }
    Selection rows = write->selection;
    uint32_t count = rows.count == 0 ? 0 : rows.rows[rows.count - 1] + 1;
    *whole = (Vector){options->row, count, count, arena_allocate(write->scratch, count, error),
                      .children = (Vector *)write->columns};
    return whole->nulls != NULL;
}

bool codec_fail_row(Failures *failures, uint32_t row, const Error *error) {
    if (error->code < ERROR_DECODE || error->code > ERROR_RANGE) return false;
    failures_add_error(failures, row, error);
    return true;
}

bool codec_write_rows(const CodecWriter *writer, const CodecWrite *write, CodecWriteRow *write_row,
                      Error *error) {
    Buffer *out = write->out;
    for (uint32_t at = 0; at < write->selection.count; at++) {
        uint32_t row = write->selection.rows[at];
        size_t start = out->size;
        if (UNLIKELY(!write_row(writer, write, row, error))) {
            if (!codec_fail_row(write->failures, row, error)) return false;
            out->size = start;
        }
        if (UNLIKELY(out->size >= CODEC_NULL)) {
            return error_set(error, ERROR_LIMIT, "a batch of messages is larger than 4 GiB");
        }
        write->spans[row] = (Span){(uint32_t)start, (uint32_t)(out->size - start)};
    }
    return buffer_check(out, error);
}

static void codec_plain_reader_destroy(CodecReader *reader) {
    memory_free(reader);
}

CodecReader *codec_plain_reader_create(const CodecOptions *options,
                                       bool (*read)(CodecReader *, const CodecRead *, Error *),
                                       Error *error) {
    CodecPlainReader *reader = memory_allocate(1, sizeof *reader, error);
    if (reader == NULL) return NULL;
    *reader = (CodecPlainReader){{read, codec_plain_reader_destroy}, *options};
    return &reader->base;
}

static bool codec_read_nothing(CodecReader *reader, const CodecRead *read, Error *error) {
    (void)reader;
    (void)read;
    (void)error;
    return true;
}

CodecReader *codec_reader_create(const CodecOptions *options, Error *error) {
    if (options->row->field_count == 0) {
        return codec_plain_reader_create(options, codec_read_nothing, error);
    }
    return codec_kind(options->encoding.kind)->create_reader(options, error);
}

bool codec_unframe(const CodecRead *read, uint32_t row, Bytes *id, Bytes *body) {
    Bytes record = read->records[row];
    bool in_header = read->schema_ids != NULL && read->schema_ids[row].size > 0;
    *id = registry_id_at(in_header ? read->schema_ids[row] : record);
    *body = in_header ? record : bytes_drop(record, id->size);
    if (LIKELY(id->size > 0)) return true;
    Error fault;
    error_set(&fault, ERROR_DECODE, "%s",
              in_header ? "the header for its schema's id holds none"
                        : "it does not begin with a zero byte and a schema id");
    error_hint(&fault, "check that the producer uses a schema registry, and the declared format");
    failures_add_error(read->failures, row, &fault);
    return false;
}
