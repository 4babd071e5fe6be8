// The KAFKA format: one column, as Kafka's own Java serializers write it. Numbers are big-endian.
#include "base/utf8.h"
#include "engine/codec/kind.h"

static bool kafka_codec_write_row(const CodecWriter *writer, const CodecWrite *write, uint32_t row,
                                  Error *error) {
    (void)writer;
    (void)error;
    const Vector *column = write->columns;
    if (column->type->layout == LAYOUT_BYTES) {
        buffer_append(write->out, column->texts[row]);
    } else if (column->type->kind == TYPE_INTEGER) {
        buffer_append_uint32(write->out, (uint32_t)column->integers[row]);
    } else if (column->type->kind == TYPE_BIGINT) {
        buffer_append_uint64(write->out, (uint64_t)column->integers[row]);
    } else { // Java has one NaN, and equal keys must have equal bytes.
        double real = column->doubles[row];
        buffer_append_uint64(write->out,
                             __builtin_isnan(real) ? UINT64_C(0x7ff8) << 48 : double_to_bits(real));
    }
    return true;
}

static bool kafka_codec_write(const CodecWriter *writer, const CodecWrite *write, Error *error) {
    return codec_write_rows(writer, write, kafka_codec_write_row, error);
}

static const CodecWriter *kafka_codec_create_writer(const CodecOptions *options,
                                                    const RegistrySchema *schema, Arena *arena,
                                                    Error *error) {
    (void)options;
    (void)schema;
    (void)arena;
    (void)error;
    static const CodecWriter writer = {kafka_codec_write};
    return &writer;
}

static void kafka_codec_read_numbers(const CodecRead *read) {
    Vector *column = read->columns;
    TypeKind kind = column->type->kind;
    size_t size = kind == TYPE_INTEGER ? 4 : 8;
    for (uint32_t at = 0; at < read->selection.count; at++) {
        uint32_t row = read->selection.rows[at];
        Bytes record = read->records[row];
        if (UNLIKELY(record.size != size)) {
            failures_add(read->failures, row, ERROR_DECODE,
                         "expected the %zu bytes of a KAFKA %s, but found %zu", size,
                         type_name(column->type).text, record.size);
        } else if (kind == TYPE_DOUBLE) {
            column->doubles[row] = double_from_bits(load_be64(record.data));
        } else {
            column->integers[row] =
                size == 4 ? (int32_t)load_be32(record.data) : (int64_t)load_be64(record.data);
        }
    }
}

static bool kafka_codec_read(CodecReader *reader, const CodecRead *read, Error *error) {
    (void)reader;
    Vector *column = read->columns;
    if (column->type->layout != LAYOUT_BYTES) {
        if (column->type->kind != TYPE_UNUSED) kafka_codec_read_numbers(read);
        return true;
    }
    bool is_text = column->type->kind == TYPE_TEXT;
    for (uint32_t at = 0; at < read->selection.count; at++) {
        uint32_t row = read->selection.rows[at];
        column->texts[row] = read->records[row];
        if (is_text && UNLIKELY(!utf8_is_ascii(column->texts[row])) &&
            !utf8_mend(&column->texts[row], read->arena, error)) {
            return false;
        }
    }
    return true;
}

static CodecReader *kafka_codec_create_reader(const CodecOptions *options, Error *error) {
    return codec_plain_reader_create(options, kafka_codec_read, error);
}

const CodecKind codec_kafka = {.create_writer = kafka_codec_create_writer,
                               .create_reader = kafka_codec_create_reader};
