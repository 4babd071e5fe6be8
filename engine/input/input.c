// Opening an input's source and format. learn.c has the rest.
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

static bool input_put_field(Field **fields, size_t *count, Field field, Arena *arena,
                            Error *error) {
    size_t at = (size_t)type_find_field(&(Type){.fields = *fields, .field_count = (uint32_t)*count},
                                        field.name);
    if (at < *count) {
        field.name = (*fields)[at].name;
        if (field.declared) (*fields)[at] = field;
        return true;
    }
    (*fields)[(*count)++] = field;
    return arena_keep(arena, &(*fields)[*count - 1].name, error);
}

// The input that a declared column belongs to, and its name there.
static const InputSettings *declared_column_owner(const QuerySettings *settings, Bytes *name) {
    Bytes rest = *name, prefix;
    bool has_prefix = bytes_cut(&rest, '.', &prefix);
    for (uint32_t at = 1; has_prefix && at < settings->input_count; at++) {
        if (!bytes_equal_any_case(prefix, bytes_of(settings->inputs[at].name))) continue;
        *name = rest;
        return &settings->inputs[at];
    }
    return settings->inputs;
}

// The type with a NULL field at the path's end, unless records have since put something there.
static const Type *assumption_apply(Assumption assumption, const Type *type, Arena *arena,
                                    Error *error) {
    if (assumption.length == 0) return type;
    if (type->kind == TYPE_LIST) {
        const Type *element = assumption_apply(assumption, type->element, arena, error);
        return element == NULL ? NULL : type_list(arena, element, error);
    }
    if (type->kind != TYPE_STRUCT) return type;
    size_t count = type->field_count;
    Field *fields = arena_reserve_array(arena, count + 1, sizeof *fields, error);
    if (fields == NULL) return NULL;
    memcpy(fields, type->fields, count * sizeof *fields);
    Field absent = {assumption.path[0], type_of(TYPE_NULL), false};
    if (!input_put_field(&fields, &count, absent, arena, error)) return NULL;
    Field *field = count > type->field_count ? &fields[count - 1]
                                             : &fields[type_find_field(type, absent.name)];
    Assumption rest = {assumption.path + 1, assumption.length - 1};
    field->type = assumption_apply(rest, field->type, arena, error);
    return field->type == NULL ? NULL : type_struct(arena, fields, count, error);
}

const Type *input_row(Input *input, Arena *arena, Error *error) {
    const QuerySettings *settings = input->settings;
    const Type *learned = input->format->methods->row(input->format, arena, error);
    learned = learned == NULL ? NULL : type_copy(arena, learned, error);
    if (learned == NULL) return NULL;
    size_t count = learned->field_count;
    Field *fields =
        arena_reserve_array(arena, count + settings->column_count, sizeof *fields, error);
    if (fields == NULL) return NULL;
    memcpy(fields, learned->fields, count * sizeof *fields);
    for (uint32_t at = 0; at < settings->column_count; at++) {
        Field field = {settings->columns[at].name, settings->columns[at].type, true};
        if (declared_column_owner(settings, &field.name) != input->own) continue;
        if (!input_put_field(&fields, &count, field, arena, error)) return NULL;
    }
    const Type *row = type_struct(arena, fields, count, error);
    for (size_t at = 0; row != NULL && at < input->assumed_count; at++) {
        row = assumption_apply(input->assumed[at], row, arena, error);
    }
    return row;
}

// Notes in `path` the names that lead from a type to `owner`, if any do.
static bool assumption_find_path(const Type *type, const Type *owner, Bytes *path, size_t *length) {
    if (type == owner) return true;
    if (type->kind == TYPE_LIST) return assumption_find_path(type->element, owner, path, length);
    for (uint32_t at = 0; at < type->field_count; at++) {
        if (type->fields[at].declared) continue;
        path[(*length)++] = type->fields[at].name;
        if (assumption_find_path(type->fields[at].type, owner, path, length)) return true;
        --*length;
    }
    return false;
}

bool input_assume(Input *input, const Type *row, const Type *owner, Bytes name, bool *assumed,
                  Error *error) {
    Bytes path[TYPE_DEPTH_MAX + 1];
    size_t length = 0;
    *assumed = type_find_field(owner, name) < 0 && assumption_find_path(row, owner, path, &length);
    if (!*assumed) return true;
    path[length++] = name;
    Arena *arena = &input->arena;
    Bytes *kept = arena_reserve_array(arena, length, sizeof *kept, error);
    Assumption *all =
        arena_grow_array(arena, input->assumed, input->assumed_count, sizeof *all, error);
    if (kept == NULL || all == NULL) return false;
    for (size_t at = 0; at < length; at++) {
        kept[at] = path[at];
        if (!arena_keep(arena, &kept[at], error)) return false;
    }
    input->assumed = all;
    all[input->assumed_count++] = (Assumption){kept, length};
    return true;
}

static bool input_add_refusal(Input *input, Refusal refusal, Error *error) {
    Refusal *refusals = arena_grow_array(&input->arena, input->refusals, input->refusal_count,
                                         sizeof refusal, error);
    if (refusals == NULL) return false;
    input->refusals = refusals;
    refusals[input->refusal_count++] = refusal;
    return true;
}

bool input_refuse(Input *input, const char *hint, Bytes record, const Error *reason, Error *error) {
    char text[ERROR_TEXT_SIZE];
    error_text(reason, text);
    Arena *arena = &input->arena;
    Refusal refusal = {arena_printf(arena, error, "%s", hint),
                       input->refusal_count < RECORD_REFUSALS_MAX ? record : BYTES(""),
                       arena_printf(arena, error, "%s", text)};
    if (refusal.hint == NULL || refusal.reason == NULL ||
        !arena_keep(arena, &refusal.record, error) || !input_add_refusal(input, refusal, error)) {
        return false;
    }
    if (input->refusal_count < REFUSALS_MAX) return true;
    Refusal rest = {NULL, BYTES(""),
                    arena_printf(arena, error,
                                 "%d other widenings have been refused, which is the limit",
                                 REFUSALS_MAX)};
    return rest.reason != NULL && input_add_refusal(input, rest, error);
}

const Refusal *input_find_refusal(const Input *input, const char *hint, Bytes record) {
    for (size_t at = 0; at < input->refusal_count; at++) {
        const Refusal *refusal = &input->refusals[at];
        if ((refusal->hint == NULL || strcmp(refusal->hint, hint) == 0) &&
            (refusal->record.size == 0 || bytes_equal(refusal->record, record))) {
            return refusal;
        }
    }
    return NULL;
}
