// The DELIMITED format, and results as CSV.
#include "text/delimited.h"

#include "engine/codec/kind.h"
#include "text/csv_write.h"

typedef struct {
    CodecWriter base;
    CodecOptions options;
} DelimitedWriter;

static uint8_t delimited_codec_delimiter(const CodecOptions *options) {
    return options->encoding.delimiter != 0 ? options->encoding.delimiter : ',';
}

static bool delimited_codec_write_row(const CodecWriter *writer, const CodecWrite *write,
                                      uint32_t row, Error *error) {
    (void)error;
    const CodecOptions *options = &((const DelimitedWriter *)writer)->options;
    uint32_t count = options->row->field_count;
    if (options->style == CODEC_AS_DECLARED) {
        delimited_write(write->out, delimited_codec_delimiter(options), write->columns, count, row);
    } else if (options->guards_formulas) {
        csv_write_row(write->out, ',', write->columns, count, row);
    } else {
        dsv_write_row(write->out, delimited_codec_delimiter(options), write->columns, count, row);
    }
    return true;
}

static bool delimited_codec_write(const CodecWriter *writer, const CodecWrite *write,
                                  Error *error) {
    return codec_write_rows(writer, write, delimited_codec_write_row, error);
}

static const CodecWriter *delimited_codec_create_writer(const CodecOptions *options,
                                                        const RegistrySchema *schema, Arena *arena,
                                                        Error *error) {
    (void)schema;
    DelimitedWriter *writer = arena_reserve(arena, sizeof *writer, error);
    if (writer == NULL) return NULL;
    *writer = (DelimitedWriter){{delimited_codec_write}, *options};
    return &writer->base;
}

static bool delimited_codec_read(CodecReader *reader, const CodecRead *read, Error *error) {
    const CodecOptions *options = &((CodecPlainReader *)reader)->options;
    uint8_t delimiter = delimited_codec_delimiter(options);
    for (uint32_t at = 0; at < read->selection.count; at++) {
        uint32_t row = read->selection.rows[at];
        if (!delimited_read(read->records[row], delimiter, options->row, read->columns, row,
                            read->arena, error) &&
            !codec_fail_row(read->failures, row, error)) {
            return false;
        }
    }
    return true;
}

static CodecReader *delimited_codec_create_reader(const CodecOptions *options, Error *error) {
    return codec_plain_reader_create(options, delimited_codec_read, error);
}

const CodecKind codec_delimited = {.create_writer = delimited_codec_create_writer,
                                   .create_reader = delimited_codec_create_reader};
