#include "cmd/sink.h"

#include "engine/file/listing.h"
#include "engine/source/kafka.h"
#include "sql/encoding.h"

// --value-format is --output for the formats that both have, and DSV is not CSV.
static bool sink_settle_format(Command *command, bool is_topic, Error *error) {
    QuerySettings *settings = &command->settings;
    const StructureValue *format = &settings->sink.structure.of[STRUCTURE_VALUE_FORMAT];
    if (!format->is_given) return true;
    if (command->has_output) {
        return command_refuse("--output and --value-format both name the format", "give one",
                              error);
    }
    command->has_output = true;
    bool is_csv = bytes_equal_any_case(format->text, BYTES("csv"));
    settings->output = is_csv                            ? OUTPUT_CSV
                       : format->choice == ENCODING_AVRO ? OUTPUT_AVRO
                                                         : OUTPUT_JSON;
    return is_topic || settings->output != OUTPUT_JSON || format->choice == ENCODING_JSON ||
           command_refuse("only a topic's messages can have that --value-format",
                          "choose json, csv or avro, or add --to kafka://HOST:PORT/TOPIC", error);
}

bool sink_settle_structure(Command *command, Error *error) {
    QuerySettings *settings = &command->settings;
    Structure *structure = &settings->sink.structure;
    bool is_topic = settings->sink.uri != NULL && uri_is_kafka(settings->sink.uri);
    if (!structure_settle(structure, &command->arena, error)) return false;
    if (!command->has_source_serializer) {
        settings->reads_length_frames =
            structure_is(structure, STRUCTURE_SERIALIZER, SERIALIZER_STRIIM);
    }
    StructureSetting setting = structure_needs_topic(structure);
    if (is_topic || setting == STRUCTURE_COUNT) return sink_settle_format(command, is_topic, error);
    error_set(error, ERROR_USAGE, "%s is for a topic's messages", structure_name(setting));
    return error_hint(error, "add --to kafka://HOST:PORT/TOPIC");
}

static bool sink_needs_registry(const QuerySettings *settings) {
    for (StructureSetting side = STRUCTURE_KEY_FORMAT; side <= STRUCTURE_VALUE_FORMAT; side++) {
        const StructureValue *format = &settings->sink.structure.of[side];
        if (encoding_traits((EncodingKind)format->choice)->schema_type != NULL) return true;
    }
    return settings->output == OUTPUT_AVRO;
}

static bool sink_settle_file(Command *command, const char *path, Error *error) {
    Bytes name = bytes_of(path), extension = file_extension(path);
    if (bytes_end_with(name, BYTES(".gz")) || bytes_end_with(name, BYTES(".zst"))) {
        return command_refuse("weir does not compress the files that it writes",
                              "leave out --to, and pipe the results through gzip or zstd", error);
    }
    if (command->has_output) return true;
    command->settings.writes_tabs = bytes_equal_any_case(extension, BYTES("tsv"));
    if (bytes_equal_any_case(extension, BYTES("csv")) || command->settings.writes_tabs) {
        command->settings.output = OUTPUT_CSV;
    }
    if (bytes_equal_any_case(extension, BYTES("avro"))) command->settings.output = OUTPUT_AVRO;
    return true;
}

static bool sink_check_topic(const QuerySettings *settings, Error *error) {
    for (uint32_t at = 0; settings->follow && at < settings->input_count; at++) {
        if (strcmp(settings->inputs[at].uri, settings->sink.uri) != 0) continue;
        return command_refuse("the query would read its own results, for ever",
                              "write to another topic", error);
    }
    if (settings->output == OUTPUT_TABLE) {
        return command_refuse("a topic cannot hold a table for people to read",
                              "choose --output json, avro or csv", error);
    }
    if (sink_needs_registry(settings) && settings->registry_url == NULL &&
        settings->sink.registry_url == NULL) {
        return command_refuse("messages of this format need a registry for their schema",
                              "add --schema-registry URL or --to-schema-registry URL", error);
    }
    return true;
}

bool sink_settle(Command *command, Error *error) {
    const QuerySettings *settings = &command->settings;
    const SinkSettings *sink = &settings->sink;
    bool is_named = sink->uri != NULL && strcmp(sink->uri, "-") != 0;
    bool is_topic = is_named && uri_is_kafka(sink->uri);
    if (!is_topic && (sink->partition_count > 0 || sink->cleanup_policy != NULL)) {
        return command_refuse("--partitions and --cleanup-policy describe a topic to create",
                              "add --to kafka://HOST:PORT/TOPIC", error);
    }
    if (is_topic ? !sink_check_topic(settings, error)
                 : is_named && !sink_settle_file(command, sink->uri, error)) {
        return false;
    }
    if (is_named && settings->output == OUTPUT_TABLE && settings->commit.path != NULL) {
        return command_refuse("a table for people to read cannot be resumed",
                              "choose --output json, avro or csv", error);
    }
    if (is_named && settings->follow && settings->commit.path == NULL) {
        settings->warnings.warn(settings->warnings.context,
                                "there is no checkpoint, so a restart repeats rows in the sink",
                                "add --checkpoint DIR to write each row exactly once");
    }
    return true;
}
