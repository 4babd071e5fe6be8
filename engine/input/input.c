// Opening an input's source and format.
#include "engine/input/input.h"

#include "avro/schema.h"
#include "base/file.h"
#include "engine/envelope/envelope.h"
#include "engine/file/listing.h"
#include "engine/format/declared.h"
#include "engine/format/protobuf.h"
#include "engine/source/file.h"
#include "engine/source/kafka.h"
#include "engine/source/latest.h"
#include "engine/source/topics.h"

#define SCHEMA_FILE_BYTES_MAX (16 * MIB)

static bool input_is_main(const Input *input) {
    return input->own == input->settings->inputs;
}

EnvelopeKind input_envelope(const Input *input) {
    if (input->own->definition != NULL) return input->own->definition->envelope;
    return input_is_main(input) ? input->settings->envelope : ENVELOPE_NONE;
}

Format *input_create_envelope(const Input *input, bool is_avro, Error *error) {
    EnvelopeOptions options = {input_envelope(input), is_avro ? input->registry : NULL,
                               input->settings->primary_key, input->own->definition};
    bool is_framed = input->schema == NULL && input->source->format != FORMAT_AVRO;
    if (input->kind == FORMAT_CSV || input->kind == FORMAT_PROTOBUF ||
        (is_avro && (options.kind != ENVELOPE_DEBEZIUM || !is_framed))) {
        error_set(error, ERROR_USAGE, "the envelope %s must be written in JSON%s",
                  envelope_name(options.kind),
                  options.kind == ENVELOPE_DEBEZIUM ? ", or in Avro with a registry's schema ids"
                                                    : "");
        return NULL;
    }
    if (!is_avro || input->registry != NULL) return envelope_format_create(&options, error);
    error_set(error, ERROR_USAGE, "Avro messages cannot be read without their schema");
    error_hint(error, "add --schema-registry URL");
    return NULL;
}

LaneSet input_lanes(const Input *input) {
    return (input_is_topic(input) ? LANES_OF_TOPICS : LANES_OF_FILES) |
           envelope_lanes(input_envelope(input));
}

bool input_is_topic(const Input *input) {
    return input->own->uri != NULL && uri_is_kafka(input->own->uri);
}

// A table is read whole, and offsets belong to the main source's partitions alone.
static KafkaBound input_bound(const Input *input, KafkaBound bound, KafkaBound own) {
    if (input->own->definition != NULL) return own;
    bool applies =
        input_is_main(input) || (!input->own->is_table && bound.kind != KAFKA_BOUND_OFFSETS);
    return applies ? bound : (KafkaBound){0};
}

static bool input_has_length_frames(const Input *input) {
    const Definition *definition = input->own->definition;
    if (definition != NULL) return definition->value_encoding.has_length_frame;
    return input->settings->reads_length_frames && input->schema == NULL && input->message == NULL;
}

static Source *input_open_topic(const Input *input, Error *error) {
    const QuerySettings *settings = input->settings;
    KafkaSourceOptions options = {
        .uri = input->own->uri,
        .settings = &settings->kafka,
        .start = input_bound(input, settings->start, input->own->start),
        .end = input_bound(input, settings->end, input->own->end),
        .follow = settings->follow,
        .continue_on_gap = settings->continue_on_gap,
        .keep_tombstones = input->own->is_table || input->own->definition != NULL,
        .keep_empty_values = input->message != NULL,
        .splits_frames = input_has_length_frames(input),
        .start_patience_ms = settings_start_patience_ms(settings),
        .patience_ms = settings_patience_ms(settings),
        .stop = settings->stop,
        .warnings = settings->warnings,
        .share = input->own->share,
        .fixed_count = input->own->fixed_count,
    };
    Source *topic =
        uri_has_topic_pattern(options.uri)
            ? topics_source_open(&options,
                                 (const char *[]){settings->sink.uri, settings->dead_letter_path,
                                                  settings->late_path},
                                 3, error)
            : kafka_source_open(&options, error);
    if (topic == NULL || !input->own->is_table) return topic;
    return latest_source_open(topic, settings->stop, input->disk, error);
}

// A source that took in the records that the query sets aside would be changed by it, and might
// never end. What cannot be listed is left for the source to report.
static bool input_check_apart(const Input *input, const char *option, const char *written,
                              Error *error) {
    struct stat status;
    if (written == NULL || stat(file_uri_path(written), &status) != 0) return true;
    FilePattern pattern;
    FileListing listing = {0};
    Arena arena = {0};
    Error unheard;
    bool listed = file_pattern_parse(&pattern, file_uri_path(input->own->uri), &arena, &unheard) &&
                  file_list(&listing, &pattern, &unheard);
    bool apart = true;
    for (size_t at = 0; listed && at < listing.count; at++) {
        apart &= listing.files[at].inode != status.st_ino ||
                 listing.files[at].device != (uint64_t)status.st_dev;
    }
    arena_release(&listing.arena);
    arena_release(&arena);
    if (apart) return true;
    error_set(error, ERROR_USAGE, "%s names \"%s\", which the query also reads", option, written);
    return error_hint(error, "choose a file outside the source");
}

static Source *input_open_files(const Input *input, Error *error) {
    const QuerySettings *settings = input->settings;
    KafkaBoundKind start = input_bound(input, settings->start, input->own->start).kind;
    bool is_main = input_is_main(input);
    if (is_main && (start > KAFKA_BOUND_LATEST || settings->end.kind != KAFKA_BOUND_DEFAULT)) {
        error_set(error, ERROR_USAGE, "a file has no offsets or record times to start or end at");
        error_hint(error, "choose its rows with WHERE");
        return NULL;
    }
    if (!input_check_apart(input, "--to", settings->sink.uri, error) ||
        !input_check_apart(input, "--dead-letter", settings->dead_letter_path, error) ||
        !input_check_apart(input, "--late-to", settings->late_path, error)) {
        return NULL;
    }
    CsvOptions csv = is_main ? settings->csv : (CsvOptions){0};
    if (input->own->definition != NULL) {
        csv = (CsvOptions){input->own->definition->value_encoding.delimiter,
                           .header = CSV_HEADER_NO, .has_skip_lines = true};
    }
    bool is_fenced = input->own->definition != NULL && input->own->definition->is_fenced;
    if (is_fenced && !fence_check(settings->fence, input->own->definition->path, error)) {
        return NULL;
    }
    FileOptions options = {
        .fence = is_fenced ? settings->fence : NULL,
        .frontiers = settings->commit.frontier != NULL ? settings->commit.frontier->all : NULL,
        .path = input->own->uri,
        .format = input->kind,
        .avro_schema = input->schema,
        .has_lengths = input->message != NULL,
        .csv = csv,
        .follow = settings->follow && !input->own->is_table,
        .awaits_file = input->own->definition != NULL,
        .start_latest = start == KAFKA_BOUND_LATEST,
        .continue_on_gap = settings->continue_on_gap,
        .chunk_bytes = settings->chunk_bytes,
        .stop = settings->stop,
        .warnings = settings->warnings,
    };
    return file_source_open(&options, error);
}

Source *input_open_source(const Input *input, Error *error) {
    const InputSettings *own = input->own;
    if (own->open != NULL) return own->open(own->context, input->settings->stop, error);
    const char *uri = own->uri, *scheme_end = strstr(uri, "://");
    if (uri_is_kafka(uri)) return input_open_topic(input, error);
    if (scheme_end == NULL || bytes_start_with(bytes_of(uri), BYTES("file://"))) {
        return input_open_files(input, error);
    }
    // The rest of a URL may hold a password.
    error_set(error, ERROR_USAGE, "weir cannot read from %.*s://", (int)(scheme_end - uri), uri);
    error_hint(error, "a source is kafka://HOST:PORT/TOPIC, a path, or - for standard input");
    return NULL;
}

static bool input_read_schema(Input *input, const char *path, Error *error) {
    const char *name = input->settings->schema_message;
    if (input->kind == FORMAT_PROTOBUF || name != NULL ||
        bytes_equal_any_case(file_extension(path), BYTES("proto"))) {
        input->kind = FORMAT_PROTOBUF;
        input->message = protobuf_load_message(path, name, &input->arena, error);
        return input->message != NULL;
    }
    if (!file_keep(path, SCHEMA_FILE_BYTES_MAX, &input->schema_text, &input->arena, error)) {
        return false;
    }
    input->kind = FORMAT_AVRO;
    input->schema = avro_schema_parse(input->schema_text, &input->arena, error);
    return input->schema != NULL || error_wrap(error, "could not use the schema in \"%s\"", path);
}

bool input_open(Input *input, const QuerySettings *settings, const InputSettings *own,
                Registry *registry, Disk *disk, Error *error) {
    *input = (Input){.settings = settings, .own = own, .registry = registry, .disk = disk};
    if (own->definition != NULL && own->definition->path != NULL) {
        input->kind =
            own->definition->value_encoding.kind == ENCODING_JSON ? FORMAT_JSON : FORMAT_CSV;
    } else if (input_is_main(input)) {
        input->kind = settings->format;
        if (settings->schema_path != NULL &&
            !input_read_schema(input, settings->schema_path, error)) {
            return false;
        }
    }
    input->source = input_open_source(input, error);
    if (input->source == NULL) return false;
    input->name = own->name != NULL ? own->name : input->source->name;
    if (own->definition == NULL) return true;
    bool is_avro = own->definition->value_encoding.kind == ENCODING_AVRO;
    input->format = input_envelope(input) != ENVELOPE_NONE
                        ? input_create_envelope(input, is_avro, error)
                        : format_create_declared(own->definition, input->source, registry, error);
    return input->format != NULL;
}

void input_close(Input *input) {
    if (input->format != NULL) input->format->methods->destroy(input->format);
    if (input->source != NULL) input->source->methods->close(input->source);
    arena_release(&input->arena);
}
