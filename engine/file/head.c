#include "engine/file/head.h"

#include "base/match.h"
#include "base/utf8.h"
#include "engine/file/container.h"
#include "engine/file/guess.h"
#include "text/csv_sniff.h"

// Each step moves `input->framing` on if it can, and leaves it if it needs more bytes.

static bool head_settle_format(FileInput *input, FormatKind format, Error *error) {
    static const char *const names[] = {[FORMAT_JSON] = "JSON",
                                        [FORMAT_AVRO] = "Avro",
                                        [FORMAT_CSV] = "CSV",
                                        [FORMAT_PROTOBUF] = "Protobuf"};
    FileContext *context = input->context;
    FormatKind settled = context->source.format;
    if (settled == format) return true;
    if (settled == FORMAT_UNKNOWN) {
        context->source.format = format;
        context->format_file = arena_printf(&context->arena, error, "%s", input->stream.name);
        return context->format_file != NULL;
    }
    if (context->format_file == NULL) {
        error_set(error, ERROR_SOURCE, "it holds %s, not %s", names[format], names[settled]);
        return error_hint(error, "leave out --format");
    }
    error_set(error, ERROR_SOURCE, "it holds %s, but \"%s\" holds %s", names[format],
              context->format_file, names[settled]);
    return error_hint(error, "choose files of one format with a glob, such as 'logs/*.json'");
}

static bool head_shows_magic(const FileInput *input, Bytes head) {
    if (head.size >= COMPRESSION_MAGIC_SIZE || input->ending == SPLIT_END) return true;
    if (head.size == 0 || !input->context->options.follow) return false;
    if (input->context->options.avro_schema != NULL || input->context->options.has_lengths) {
        return true;
    }
    return bytes_end_with(head, BYTES("\n")) && memchr(head.data, 0, head.size) == NULL &&
           utf8_is_valid(head);
}

static bool head_find_compression(FileInput *input, Bytes head) {
    if (!head_shows_magic(input, head)) return true;
    Compression compression = compression_detect(head);
    if (compression == COMPRESSION_GZIP || compression == COMPRESSION_ZSTD) {
        file_stream_unpack(&input->stream, compression, &input->pending);
        input->ending = SPLIT_MORE;
    }
    input->framing = FRAMING_FIND_ENCODING;
    return true;
}

static bool head_find_encoding(FileInput *input, Bytes head, Error *error) {
    const FileOptions *options = &input->context->options;
    if (!head_shows_magic(input, head) || head.size == 0) return true;
    if (bytes_start_with(head, AVRO_CONTAINER_MAGIC)) {
        return head_settle_format(input, FORMAT_AVRO, error) && file_container_begin(input, error);
    }
    if (options->avro_schema != NULL) {
        input->framing = FRAMING_DATUMS;
        return head_settle_format(input, FORMAT_AVRO, error);
    }
    if (options->has_lengths) {
        static const Preamble lengths = {.has_lengths = true};
        input->preamble = &lengths;
        input->framing = FRAMING_DATUMS;
        return head_settle_format(input, FORMAT_PROTOBUF, error);
    }
    if (options->format == FORMAT_PROTOBUF) {
        error_set(error, ERROR_SOURCE, "a file of Protobuf messages does not hold their schema");
        return error_hint(error, "give the schema with --schema FILE.proto");
    }
    if (options->format == FORMAT_AVRO) {
        error_set(error, ERROR_SOURCE, "it is not an Avro container file, so it has no schema");
        return error_hint(error, "give the schema with --schema FILE.avsc");
    }
    size_t mark_size;
    input->encoding = encoding_detect(head, &mark_size);
    if (input->encoding == ENCODING_UTF32) {
        error_set(error, ERROR_SOURCE, "it is UTF-32 text, which weir does not read");
        return error_hint(error, "convert it with: iconv -f UTF-32 -t UTF-8");
    }
    file_input_skip(input, mark_size);
    input->framing = FRAMING_FIND_FORMAT;
    return file_input_recode(input, &input->pending, 0, error);
}

static void head_warn_of_csv(FileInput *input, Bytes head, const CsvSniff *sniff) {
    FileContext *context = input->context;
    const char *name = input->stream.name;
    size_t valid = utf8_valid_size(head);
    if (head.size - valid >= UTF8_SIZE_MAX || (valid < head.size && input->ending == SPLIT_END)) {
        file_warn(context, FILE_WARNING_ENCODING,
                  "if it is in another encoding, convert it with: iconv -f NAME -t UTF-8",
                  "\"%s\" is not UTF-8 at line %" PRId64 ", so such text is read as Windows-1252",
                  name, input->line + (int64_t)count_line_feeds(bytes_take(head, valid)));
    }
    if (sniff->title_size > 0) {
        file_warn(context, FILE_WARNING_TITLE, "--skip-lines N says where the table starts",
                  "the table in \"%s\" starts at line %" PRId64 "; what is above it is left out",
                  name,
                  input->line + (int64_t)count_line_feeds(bytes_take(head, sniff->title_size)));
    }
    if (!sniff->has_rows && sniff->layout.column_count == 1) {
        file_warn(context, FILE_WARNING_LONE_CELL, "--header no reads it as a row",
                  "\"%s\" holds only \"%.*s\", which is taken for a CSV header", name,
                  BYTES_SHOWN(utf8_take(sniff->layout.names[0], CSV_SHOWN_CHARACTERS)));
    }
    if (sniff->has_units) {
        file_warn(context, FILE_WARNING_UNITS, "--header yes reads it as data",
                  "the row below the header of \"%s\" holds units, and is left out", name);
    }
}

static bool head_begin_csv(FileInput *input, Bytes head, Arena *scratch, Error *error) {
    FileContext *context = input->context;
    bool whole = input->ending == SPLIT_END && head.size == input->pending.size;
    CsvSniff sniff;
    if (!csv_sniff(head, whole, &context->options.csv, scratch, &sniff, error)) return false;
    if (sniff.layout.column_count == 0 || (!sniff.has_rows && !whole)) return true;
    if (!head_settle_format(input, FORMAT_CSV, error) ||
        !arena_keep(&input->arena, &sniff.header, error)) {
        return false;
    }
    input->preamble = file_share_layout(context, &sniff.layout, error);
    if (input->preamble == NULL) return false;
    head_warn_of_csv(input, head, &sniff);
    input->midway.csv = (CsvSplitter){.delimiter = sniff.layout.delimiter, .header = sniff.header};
    input->splitter = input->midway;
    input->framing = FRAMING_CSV;
    file_input_skip(input, sniff.start);
    return true;
}

// Passes over the lines that the user said to. False if some are still to come.
static bool head_skip_lines(FileInput *input) {
    Bytes pending = buffer_bytes(&input->pending);
    int64_t line = input->line, last = input->context->options.csv.skip_lines;
    size_t size = 0;
    for (size_t feed; line <= last; line++, size = feed + 1) {
        feed = match_find(pending, size, '\n', '\n');
        if (feed == pending.size) break;
    }
    file_input_skip(input, size);
    return line > last;
}

static bool head_find_format(FileInput *input, Error *error) {
    FileContext *context = input->context;
    Buffer *pending = &input->pending;
    if (!input->return_lines && encoding_has_return_lines(buffer_bytes(pending))) {
        input->return_lines = true;
        pending->size =
            encoding_returns_to_feeds(pending->data, pending->size, &input->after_return);
    }
    if (!head_skip_lines(input)) return true;
    Bytes head = bytes_take(buffer_bytes(pending), input->head_size);
    bool full = head.size == input->head_size || input->ending == SPLIT_END;
    if (!full && input->ending == SPLIT_MORE && !context->options.follow) return true;
    if (bytes_trim(head).size == 0) return true;
    FormatKind format = context->options.format;
    if (format == FORMAT_UNKNOWN) format = file_guess_format(head, input->stream.name);
    // Only a live reader settles for less than a full head, since that depends on timing.
    if (format == FORMAT_CSV && !full && !context->options.follow) return true;
    if (!file_check_is_text(head, context->options.format, error)) return false;
    if (format == FORMAT_CSV) {
        Arena scratch = {0};
        bool begun = head_begin_csv(input, head, &scratch, error);
        arena_release(&scratch);
        return begun;
    }
    input->splitter.json = json_splitter_at_start(context->level);
    input->midway.json = json_splitter_midway(context->level);
    input->framing = FRAMING_JSON;
    return head_settle_format(input, FORMAT_JSON, error);
}

static bool head_take_step(FileInput *input, Error *error) {
    Bytes head = buffer_bytes(&input->pending);
    switch (input->framing) {
    case FRAMING_FIND_COMPRESSION: return head_find_compression(input, head);
    case FRAMING_FIND_ENCODING: return head_find_encoding(input, head, error);
    default: return head_find_format(input, error);
    }
}

bool file_head_read(FileInput *input, Error *error) {
    for (bool moved_on = false; input->framing < FRAMING_JSON;) {
        Framing before = input->framing;
        size_t missing = input->head_size - MIN(input->head_size, input->pending.size);
        if (!moved_on && missing > 0 && !file_input_read(input, &input->pending, missing, error)) {
            return false;
        }
        if (!head_take_step(input, error)) {
            return error_wrap(error, "could not read \"%s\"", input->stream.name);
        }
        moved_on = input->framing != before;
        if (moved_on) continue;
        if (input->pending.size < input->head_size) {
            if (input->ending != SPLIT_MORE) break;
        } else if (input->head_size < FILE_RECORD_BYTES_MAX) {
            input->head_size *= 2;
        } else {
            return error_set(error, ERROR_LIMIT, "no record ends in the first %zu MiB of \"%s\"",
                             FILE_RECORD_BYTES_MAX / MIB, input->stream.name);
        }
    }
    return true;
}
