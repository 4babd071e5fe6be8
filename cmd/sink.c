#include "cmd/sink.h"

#include "cmd/options.h"
#include "engine/file/listing.h"
#include "engine/source/kafka.h"

bool sink_settle_kafka(Command *command, Error *error) {
    QuerySettings *settings = &command->settings;
    KafkaSettings *kafka = &settings->sink.kafka;
    *kafka = command->sink_kafka_path != NULL ? kafka_settings_default() : settings->kafka;
    bool is_valid =
        command->sink_kafka_path == NULL ||
        option_read_kafka_settings(kafka, command->sink_kafka_path, settings->warnings, error) ||
        error_wrap(error, "could not use --to-F");
    for (size_t at = 0; is_valid && at < command->sink_kafka_count; at++) {
        is_valid = kafka_settings_assign(kafka, bytes_of(command->sink_kafka[at]),
                                         settings->warnings, error) ||
                   error_wrap(error, "could not use --to-X");
    }
    if (!is_valid && error->code == ERROR_SOURCE) error->code = ERROR_USAGE;
    return is_valid;
}

static bool sink_refuse(const char *message, const char *hint, Error *error) {
    error_set(error, ERROR_USAGE, "%s", message);
    return error_hint(error, "%s", hint);
}

static bool sink_settle_file(Command *command, const char *path, Error *error) {
    Bytes name = bytes_of(path), extension = file_extension(path);
    if (bytes_end_with(name, BYTES(".gz")) || bytes_end_with(name, BYTES(".zst"))) {
        return sink_refuse("weir does not compress the files that it writes",
                           "leave out --to, and pipe the results through gzip or zstd", error);
    }
    if (command->has_output) return true;
    if (bytes_equal_any_case(extension, BYTES("csv"))) command->settings.output = OUTPUT_CSV;
    if (bytes_equal_any_case(extension, BYTES("avro"))) command->settings.output = OUTPUT_AVRO;
    return true;
}

static bool sink_check_topic(const QuerySettings *settings, Error *error) {
    for (uint32_t at = 0; settings->follow && at < settings->input_count; at++) {
        if (strcmp(settings->inputs[at].uri, settings->sink.uri) != 0) continue;
        return sink_refuse("the query would read its own results, for ever",
                           "write to another topic", error);
    }
    if (settings->output == OUTPUT_TABLE) {
        return sink_refuse("a topic cannot hold a table for people to read",
                           "choose --output json, avro or csv", error);
    }
    if (settings->output == OUTPUT_AVRO && settings->registry_url == NULL &&
        settings->sink.registry_url == NULL) {
        return sink_refuse("Avro messages need a registry for their schema",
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
        return sink_refuse("--partitions and --cleanup-policy describe a topic to create",
                           "add --to kafka://HOST:PORT/TOPIC", error);
    }
    if (is_topic ? !sink_check_topic(settings, error)
                 : is_named && !sink_settle_file(command, sink->uri, error)) {
        return false;
    }
    if (is_named && settings->output == OUTPUT_TABLE && settings->commit.path != NULL) {
        return sink_refuse("a table for people to read cannot be resumed",
                           "choose --output json, avro or csv", error);
    }
    if (is_named && settings->follow && settings->commit.path == NULL) {
        settings->warnings.warn(settings->warnings.context,
                                "there is no checkpoint, so a restart repeats rows in the sink",
                                "add --checkpoint DIR to write each row exactly once");
    }
    return true;
}
