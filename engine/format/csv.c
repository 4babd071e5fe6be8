#include "engine/format/csv.h"

#include "base/memory.h"
#include "base/utf8.h"
#include "engine/source/preamble.h"
#include "text/csv_decode.h"
#include "text/csv_sniff.h"

typedef struct {
    Format format;
    CsvSample sample;
    Warnings warnings;
    bool has_warned;
    CsvLayout unnamed; // For messages, which have no preamble: as wide as the first one seen.
} CsvFormat;

typedef struct {
    Decoder decoder;
    CsvDecoder *csv;
    Bytes records[BATCH_ROWS_MAX];
} CsvFormatDecoder;

// A message may have kept its line end.
static Bytes csv_format_record(Bytes value) {
    return bytes_take(value, value.size - bytes_end_with(value, BYTES("\n")));
}

static const CsvLayout *csv_format_layout(const CsvFormat *csv, const Chunk *chunk) {
    return chunk->preamble != NULL ? chunk->preamble->csv : &csv->unnamed;
}

static bool csv_format_observe(Format *format, const Chunk *chunk, uint32_t first, uint32_t count,
                               Error *error) {
    CsvFormat *csv = (CsvFormat *)format;
    if (chunk->preamble != NULL) {
        const Bytes *records = count > 0 ? chunk->values + first : NULL;
        return csv_sample_observe(&csv->sample, chunk->preamble->csv, records, count, error);
    }
    for (uint32_t index = first; index < first + count; index++) {
        Bytes record = csv_format_record(chunk->values[index]);
        if (csv->unnamed.names == NULL) {
            CsvRow row = csv_cut_cells(record, csv->unnamed.delimiter, NULL, 0);
            if (row.fault != CSV_ROW_SOUND || row.count > TYPE_FIELDS_MAX) continue;
            if (!csv_name_columns(&csv->unnamed, NULL, row.count, &csv->sample.arena, error)) {
                return false;
            }
        }
        if (!csv_sample_observe(&csv->sample, &csv->unnamed, &record, 1, error)) return false;
    }
    return true;
}

// Names the cells that alone made columns text, since nothing else would show why they are.
static void csv_format_warn_of_odd_cells(CsvFormat *csv) {
    Buffer message = {0}, hint = {0};
    for (size_t index = 0; index < csv->sample.count && message.size < KIB / 4; index++) {
        const CsvTally *tally = &csv->sample.tallies[index];
        if (tally->odd == 0 || tally->typed <= tally->odd || tally->kind == TYPE_TEXT) continue;
        Bytes name = csv->sample.fields[index].name;
        buffer_printf(&message, "%scolumn \"%.*s\" is read as VARCHAR because it holds \"%.*s\"",
                      message.size > 0 ? "; " : "",
                      BYTES_SHOWN(utf8_take(name, CSV_SHOWN_CHARACTERS)),
                      BYTES_SHOWN(tally->first_odd));
        if (hint.size > 0) continue;
        buffer_append_text(&hint, "try_cast(");
        type_format_name(&hint, name);
        buffer_printf(&hint, " AS %s) makes such cells NULL", type_name(type_of(tally->kind)).text);
    }
    csv->has_warned = message.size > 0 && !message.failed && !hint.failed;
    if (csv->has_warned) {
        warnings_say(csv->warnings, buffer_text(&hint), "%s", buffer_text(&message));
    }
    buffer_release(&message);
    buffer_release(&hint);
}

static const Type *csv_format_row(Format *format, Arena *arena, Error *error) {
    CsvFormat *csv = (CsvFormat *)format;
    if (!csv->has_warned) csv_format_warn_of_odd_cells(csv);
    return csv_sample_row(&csv->sample, arena, error);
}

static Decoder *csv_format_create_decoder(Format *format, const Type *wanted, Error *error) {
    CsvDecoder *csv = csv_decoder_create(wanted, &((CsvFormat *)format)->sample, error);
    if (csv == NULL) return NULL;
    CsvFormatDecoder *decoder = memory_allocate(1, sizeof *decoder, error);
    if (decoder == NULL) {
        csv_decoder_destroy(csv);
        return NULL;
    }
    decoder->decoder.format = format;
    decoder->csv = csv;
    return &decoder->decoder;
}

static bool csv_format_decode(Decoder *base, const Chunk *chunk, uint32_t first, Batch *batch,
                              Arena *arena, Failures *failures, Error *error) {
    CsvFormatDecoder *decoder = (CsvFormatDecoder *)base;
    for (uint32_t row = 0; row < batch->count; row++) {
        decoder->records[row] = csv_format_record(chunk->values[first + row]);
    }
    const CsvLayout *layout = csv_format_layout((const CsvFormat *)base->format, chunk);
    return csv_decode(decoder->csv, layout, decoder->records, batch, arena, failures, error);
}

static void csv_format_destroy_decoder(Decoder *decoder) {
    csv_decoder_destroy(((CsvFormatDecoder *)decoder)->csv);
    memory_free(decoder);
}

static void csv_format_destroy(Format *format) {
    arena_release(&((CsvFormat *)format)->sample.arena);
    memory_free(format);
}

Format *csv_format_create(const CsvOptions *options, Warnings warnings, Error *error) {
    static const FormatMethods methods = {
        .observe = csv_format_observe,
        .row = csv_format_row,
        .create_decoder = csv_format_create_decoder,
        .decode = csv_format_decode,
        .destroy_decoder = csv_format_destroy_decoder,
        .destroy = csv_format_destroy,
    };
    CsvFormat *csv = memory_allocate(1, sizeof *csv, error);
    if (csv == NULL) return NULL;
    csv->format = (Format){.methods = &methods, .name = "csv", .needs_sample = true};
    csv->sample.options = *options;
    csv->warnings = warnings;
    csv->unnamed.delimiter = options->delimiter != 0 ? options->delimiter : ',';
    return &csv->format;
}
