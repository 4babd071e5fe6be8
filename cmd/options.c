#include "cmd/options.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/threads.h"
#include "base/value/calendar.h"
#include "base/value/number.h"
#include "base/value/time_text.h"
#include "engine/commit/committer.h"
#include "engine/source/kafka.h"
#include "net/crypto/secret.h"
#include "net/url.h"
#include "sql/sql.h"

#define PROPERTIES_FILE_BYTES_MAX MIB
#define CHUNK_BYTES_MAX (64 * MIB)
#define DURATION_US_MAX (365000 * DAY_US) // So that sums of times and durations stay in range.

static void *option_target(Command *command, const Option *option) {
    return (uint8_t *)command + option->offset;
}

static bool option_expects(const char *expected, const char *value, Error *error) {
    return error_set(error, ERROR_USAGE, "expected %s, not \"%.100s\"", expected, value);
}

// The place of the value among the option's own `a|b|c`, or -1.
static int option_choose(const Option *option, const char *value, Error *error) {
    Bytes rest = bytes_of(option->value), choice;
    for (int place = 0; rest.size > 0; place++) {
        bytes_cut(&rest, '|', &choice);
        if (bytes_equal_any_case(choice, bytes_of(value))) return place;
    }
    option_expects(option->value, value, error);
    return -1;
}

static bool option_count(const char *value, int64_t least, int64_t most, int64_t *count,
                         Error *error) {
    if (number_parse_int64(bytes_of(value), count) && *count >= least && *count <= most) {
        return true;
    }
    return error_set(error, ERROR_USAGE,
                     "expected a number from %" PRId64 " to %" PRId64 ", not \"%.100s\"", least,
                     most, value);
}

static bool option_duration(const char *value, int64_t least_us, int64_t *duration_us,
                            Error *error) {
    Interval interval;
    int64_t bare;
    *duration_us = 0;
    bool is_duration = number_parse_int64(bytes_of(value), &bare)
                           ? bare == 0 // Any other number needs its unit.
                           : interval_parse(bytes_of(value), &interval) &&
                                 interval_to_microseconds(interval, duration_us);
    if (is_duration && *duration_us >= least_us && *duration_us <= DURATION_US_MAX) return true;
    return option_expects(least_us > 0 ? "a duration of 1ms or more, such as 5s or '5 seconds'"
                                       : "a duration such as 5s or '5 seconds'",
                          value, error);
}

static bool set_flag(Command *command, const Option *option, const char *value, Error *error) {
    (void)value, (void)error;
    *(bool *)option_target(command, option) = true;
    return true;
}

static bool set_text(Command *command, const Option *option, const char *value, Error *error) {
    *(const char **)option_target(command, option) = value;
    return value[0] != '\0' || option_expects(option->value, value, error);
}

static bool set_duration(Command *command, const Option *option, const char *value, Error *error) {
    return option_duration(value, MILLISECOND_US, option_target(command, option), error);
}

// For an option with two choices: the second makes it true.
static bool set_switch(Command *command, const Option *option, const char *value, Error *error) {
    int place = option_choose(option, value, error);
    *(bool *)option_target(command, option) = place == 1;
    return place >= 0;
}

static bool set_verb(Command *command, const Option *option, const char *value, Error *error) {
    (void)value, (void)error;
    command->verb = (Verb)option->offset;
    return true;
}

static bool set_from(Command *command, const Option *option, const char *value, Error *error) {
    if (command->settings.inputs[0].uri != NULL) {
        error_set(error, ERROR_USAGE, "a query has one main source");
        return error_hint(error,
                          "name a second one with --stream NAME=SOURCE or --table NAME=SOURCE");
    }
    command->settings.inputs[0].uri = value;
    return value[0] != '\0' || option_expects(option->value, value, error);
}

static bool add_input(Command *command, const Option *option, const char *value, Error *error) {
    QuerySettings *settings = &command->settings;
    Bytes uri = bytes_of(value), name;
    if (!bytes_cut(&uri, '=', &name) || name.size == 0 || uri.size == 0) {
        return error_set(error, ERROR_USAGE, "expected %s", option->value);
    }
    for (uint32_t at = 1; at < settings->input_count; at++) {
        if (!bytes_equal_any_case(name, bytes_of(settings->inputs[at].name))) continue;
        return error_set(error, ERROR_USAGE, "two sources are named \"%.*s\"", BYTES_SHOWN(name));
    }
    InputSettings *inputs = arena_grow_array(&command->arena, settings->inputs,
                                             settings->input_count, sizeof *inputs, error);
    if (inputs == NULL || !arena_keep(&command->arena, &name, error)) return false;
    settings->inputs = inputs;
    inputs[settings->input_count++] = (InputSettings){
        .name = (const char *)name.data, .uri = (const char *)uri.data, .is_table = option->offset};
    return true;
}

// Takes `name=` or `"quoted name"=` off the front.
static bool column_take_name(Bytes *text, Bytes *name, Arena *arena, Error *error) {
    uint8_t *plain = arena_reserve(arena, text->size, error);
    if (plain == NULL) return false;
    size_t size = 0;
    bool quoted = false;
    for (size_t at = 0; at < text->size; at++) {
        uint8_t byte = text->data[at];
        if (byte == '=' && !quoted && at > 0) {
            *name = (Bytes){plain, size};
            *text = bytes_drop(*text, at + 1);
            return true;
        }
        quoted ^= byte == '"';
        bool is_doubled = byte == '"' && quoted && at > 0 && text->data[at - 1] == '"';
        if (byte != '"' || is_doubled) plain[size++] = byte;
    }
    return option_expects("NAME=TYPE", (const char *)text->data, error);
}

static bool add_column(Command *command, const Option *option, const char *value, Error *error) {
    (void)option;
    QuerySettings *settings = &command->settings;
    Bytes text = bytes_of(value);
    DeclaredColumn column;
    if (!column_take_name(&text, &column.name, &command->arena, error)) return false;
    column.type = sql_parse_type(text, &command->arena, error);
    if (column.type == NULL) return false;
    DeclaredColumn *columns = arena_grow_array(&command->arena, settings->columns,
                                               settings->column_count, sizeof column, error);
    if (columns == NULL) return false;
    settings->columns = columns;
    columns[settings->column_count++] = column;
    return true;
}

static bool set_envelope(Command *command, const Option *option, const char *value, Error *error) {
    int place = option_choose(option, value, error);
    command->settings.envelope = (EnvelopeKind)(ENVELOPE_DEBEZIUM + place);
    return place >= 0;
}

static bool set_format(Command *command, const Option *option, const char *value, Error *error) {
    static const FormatKind kinds[] = {FORMAT_JSON, FORMAT_AVRO, FORMAT_PROTOBUF, FORMAT_CSV,
                                       FORMAT_CSV};
    int place = option_choose(option, value, error);
    if (place < 0) return false;
    command->settings.format = kinds[place];
    if (bytes_equal_any_case(bytes_of(value), BYTES("tsv"))) command->settings.csv.delimiter = '\t';
    return true;
}

static bool set_delimiter(Command *command, const Option *option, const char *value, Error *error) {
    (void)option;
    bool is_tab = strcmp(value, "tab") == 0 || strcmp(value, "\\t") == 0;
    uint8_t byte = (uint8_t)value[0];
    command->settings.csv.delimiter = is_tab ? '\t' : byte;
    return is_tab || (strlen(value) == 1 && byte < 0x80 && strchr("\"\r\n", byte) == NULL) ||
           option_expects("tab, or one ASCII character other than a quote", value, error);
}

static bool set_decimal_mark(Command *command, const Option *option, const char *value,
                             Error *error) {
    command->settings.csv.decimal_mark = (uint8_t)value[0];
    return option_choose(option, value, error) >= 0;
}

static bool set_date_order(Command *command, const Option *option, const char *value,
                           Error *error) {
    int place = option_choose(option, value, error);
    command->settings.csv.date_order = place == 0 ? CSV_DATES_DAY_FIRST : CSV_DATES_MONTH_FIRST;
    return place >= 0;
}

static bool set_header(Command *command, const Option *option, const char *value, Error *error) {
    int place = option_choose(option, value, error);
    command->settings.csv.header = place == 0 ? CSV_HEADER_YES : CSV_HEADER_NO;
    return place >= 0;
}

static bool set_skip_lines(Command *command, const Option *option, const char *value,
                           Error *error) {
    (void)option;
    int64_t count;
    if (!option_count(value, 0, INT32_MAX, &count, error)) return false;
    command->settings.csv.has_skip_lines = true;
    command->settings.csv.skip_lines = (uint32_t)count;
    return true;
}

static bool set_bound(Command *command, const Option *option, const char *value, Error *error) {
    KafkaBound *bound = option_target(command, option);
    Bytes text = bytes_trim(bytes_of(value));
    if (kafka_bound_parse(bound, text)) return true;
    Interval back;
    int64_t time_us = clock_wall_us();
    bool is_time = bytes_equal_any_case(text, BYTES("now")) ||
                   (bytes_end_with(text, BYTES("ago"))
                        ? interval_parse(text, &back) && timestamp_add(time_us, back, &time_us)
                        : timestamp_parse(text, &time_us) && timestamp_is_finite(time_us));
    // Records are stamped in whole milliseconds, and one stamped before the bound lies before it.
    *bound = (KafkaBound){.kind = KAFKA_BOUND_TIME,
                          .time_ms = is_time ? -floor_divide(-time_us, 1000) : 0};
    bound->time_ms = MAX(bound->time_ms, 0);
    return is_time ||
           option_expects("earliest, latest, a time such as '2026-07-18 10:00' or '1 hour ago', "
                          "or offsets such as 0:1500,1:1200",
                          value, error);
}

static bool set_watermark_delay(Command *command, const Option *option, const char *value,
                                Error *error) {
    (void)option;
    command->settings.watermarks = true;
    return option_duration(value, 0, &command->settings.watermark_delay_us, error);
}

static bool set_max_future(Command *command, const Option *option, const char *value,
                           Error *error) {
    (void)option;
    command->settings.max_future_us = -1;
    return bytes_equal_any_case(bytes_of(value), BYTES("off")) ||
           option_duration(value, 0, &command->settings.max_future_us, error);
}

static bool set_emit_every(Command *command, const Option *option, const char *value,
                           Error *error) {
    command->has_emit_every = true;
    return set_duration(command, option, value, error);
}

static bool set_on_error(Command *command, const Option *option, const char *value, Error *error) {
    command->has_on_error = true;
    return set_switch(command, option, value, error);
}

static bool set_output(Command *command, const Option *option, const char *value, Error *error) {
    int place = option_choose(option, value, error);
    if (place >= 0) command->settings.output = (OutputKind)place;
    command->has_output = true;
    return place >= 0;
}

static bool set_milliseconds(Command *command, const Option *option, const char *value,
                             Error *error) {
    int64_t duration_us;
    bool is_valid = option_duration(value, MILLISECOND_US, &duration_us, error);
    *(int64_t *)option_target(command, option) = duration_us / MILLISECOND_US;
    return is_valid;
}

static bool set_kafka_setting(Command *command, const Option *option, const char *value,
                              Error *error) {
    (void)option;
    if (strcmp(value, "help") == 0 || strcmp(value, "list") == 0) {
        command->verb = VERB_HELP_KAFKA;
        return true;
    }
    return kafka_settings_assign(&command->settings.kafka, bytes_of(value),
                                 command->settings.warnings, error);
}

bool option_read_kafka_settings(KafkaSettings *kafka, const char *path, Warnings warnings,
                                Error *error) {
    Buffer contents = {0};
    // With room to spare, so that no copy is left behind as it grows.
    bool read = (buffer_reserve(&contents, 2 * PROPERTIES_FILE_BYTES_MAX) != NULL ||
                 buffer_check(&contents, error)) &&
                file_read_all(path, PROPERTIES_FILE_BYTES_MAX, &contents, error) &&
                kafka_settings_read(kafka, buffer_bytes(&contents), path, warnings, error);
    if (contents.size > 0) secret_wipe(contents.data, contents.size);
    buffer_release(&contents);
    return read;
}

static bool read_kafka_settings(Command *command, const Option *option, const char *path,
                                Error *error) {
    (void)option;
    return fence_bar(&command->fence, path, &command->arena, error) &&
           option_read_kafka_settings(&command->settings.kafka, path, command->settings.warnings,
                                      error);
}

static bool add_sink_setting(Command *command, const Option *option, const char *value,
                             Error *error) {
    (void)option;
    command->sink_kafka = arena_grow_array(&command->arena, command->sink_kafka,
                                           command->sink_kafka_count, sizeof value, error);
    if (command->sink_kafka != NULL) command->sink_kafka[command->sink_kafka_count++] = value;
    return command->sink_kafka != NULL;
}

static bool set_topic_count(Command *command, const Option *option, const char *value,
                            Error *error) {
    int64_t count;
    if (!option_count(value, 1, INT16_MAX, &count, error)) return false;
    *(int32_t *)option_target(command, option) = (int32_t)count;
    return true;
}

static bool set_limit(Command *command, const Option *option, const char *value, Error *error) {
    int64_t count;
    if (!option_count(value, 1, 1 << 30, &count, error)) return false;
    *(uint32_t *)option_target(command, option) = (uint32_t)count;
    return true;
}

static bool set_address(Command *command, const Option *option, const char *value, Error *error) {
    Address *address = option_target(command, option);
    int64_t port;
    return number_parse_int64(bytes_of(value), &port)
               ? address_set(address, BYTES("127.0.0.1"), port, error)
               : address_parse(address, bytes_of(value), API_PORT, error);
}

// As a browser sends it, which also makes it safe in a header.
static bool add_origin(Command *command, const Option *option, const char *value, Error *error) {
    (void)option;
    ApiSettings *api = &command->api;
    Url url;
    if (!url_parse(&url, bytes_of(value), &command->arena, error)) return false;
    AddressName name = address_name(&url.address);
    if (url.address.port == (url.secure ? 443 : 80)) *strrchr(name.text, ':') = '\0';
    const char *origin =
        arena_printf(&command->arena, error, "http%s://%s", url.secure ? "s" : "", name.text);
    if (origin == NULL) return false;
    api->origins =
        arena_grow_array(&command->arena, api->origins, api->origin_count, sizeof origin, error);
    if (api->origins != NULL) api->origins[api->origin_count++] = origin;
    return api->origins != NULL;
}

static bool set_cleanup_policy(Command *command, const Option *option, const char *value,
                               Error *error) {
    static const char *const policies[] = {"delete", "compact", "compact,delete"};
    int place = option_choose(option, value, error);
    if (place >= 0) command->settings.sink.cleanup_policy = policies[MIN(place, 2)];
    return place >= 0;
}

static bool set_job(Command *command, const Option *option, const char *value, Error *error) {
    (void)option;
    command->settings.commit.job_name = value;
    return kafka_name_is_legal(bytes_of(value), JOB_NAME_SIZE_MAX) ||
           option_expects("up to 200 letters, digits, dots, hyphens and underscores", value, error);
}

static bool set_workers(Command *command, const Option *option, const char *value, Error *error) {
    (void)option;
    int64_t count;
    if (!option_count(value, 1, THREADS_MAX, &count, error)) return false;
    command->settings.worker_count = (uint32_t)count;
    return true;
}

static bool set_state_memory(Command *command, const Option *option, const char *value,
                             Error *error) {
    (void)option;
    int64_t count;
    if (!option_count(value, 0, INT32_MAX, &count, error)) return false;
    command->settings.state_memory_bytes = MAX((uint64_t)count * MIB, 1);
    return true;
}

static bool set_chunk_bytes(Command *command, const Option *option, const char *value,
                            Error *error) {
    (void)option;
    int64_t count;
    if (!option_count(value, 1, CHUNK_BYTES_MAX, &count, error)) return false;
    command->settings.chunk_bytes = (size_t)count;
    return true;
}

static bool add_adoption(Command *command, const Option *option, const char *value, Error *error) {
    ServiceSettings *service = &command->service;
    Bytes group = bytes_of(value), query;
    if (!bytes_cut(&group, '=', &query) || query.size == 0 || group.size == 0) {
        return option_expects(option->value, value, error);
    }
    Adoption *adoptions = arena_grow_array(&command->arena, service->adoptions,
                                           service->adoption_count, sizeof *adoptions, error);
    if (adoptions == NULL) return false;
    service->adoptions = adoptions;
    adoptions[service->adoption_count++] = (Adoption){query, (const char *)group.data};
    return true;
}

// The option's offset says whether its value is a path.
static bool add_script(Command *command, const Option *option, const char *value, Error *error) {
    ShellOptions *shell = &command->shell;
    ShellScript *scripts = arena_grow_array(&command->arena, shell->scripts, shell->script_count,
                                            sizeof *scripts, error);
    if (scripts == NULL) return false;
    shell->scripts = scripts;
    scripts[shell->script_count++] = (ShellScript){value, option->offset != 0};
    return true;
}

static bool refuse_extensions(Command *command, const Option *option, const char *value,
                              Error *error) {
    (void)command, (void)option, (void)value;
    return error_set(error, ERROR_NOT_SUPPORTED, "weir cannot run Java functions");
}

static bool set_structure(Command *command, const Option *option, const char *value, Error *error) {
    return structure_set(&command->settings.sink.structure, (StructureSetting)option->offset,
                         bytes_of(value), &command->arena, error);
}

static bool set_source_serializer(Command *command, const Option *option, const char *value,
                                  Error *error) {
    command->has_source_serializer = true;
    return set_switch(command, option, value, error);
}

#define STRUCTURE_OPTION(name, options, values, help) \
    {options, values, set_structure, STRUCTURE_##name, help},
#define SETTING(member) offsetof(Command, settings.member)

static const Option options[] = {
    {.help = "Sources"},
    {"from", "SOURCE", set_from, 0,
     "kafka://HOST:PORT/TOPIC, a file, a folder, a glob, or - for standard input"},
    {"table", "NAME=SOURCE", add_input, true, "a table to look rows up in"},
    {"stream", "NAME=SOURCE", add_input, false, "a second stream, for an interval join"},
    {"follow", NULL, set_flag, SETTING(follow),
     "keep reading; otherwise the ends are fixed at the start"},
    {"start,backfill-start-time,backfill-start-offsets", "WHERE", set_bound, SETTING(start),
     "earliest (the default), latest, a time, '1 hour ago', or PARTITION:OFFSET,..."},
    {"end,backfill-end-time,backfill-end-offsets", "WHERE", set_bound, SETTING(end),
     "a time or offsets to stop before"},

    {.help = "Formats, where the bytes do not tell"},
    {"schema-registry", "URL", set_text, SETTING(registry_url),
     "for framed Avro and Protobuf; it takes WEIR_SCHEMA_REGISTRY_USER, _PASSWORD, _TOKEN, _CA, "
     "_CERT and _KEY"},
    {"schema", "FILE", set_text, SETTING(schema_path),
     "an .avsc or a .proto, for Avro or Protobuf with no frame"},
    {"schema-message", "NAME", set_text, SETTING(schema_message),
     "which of the .proto file's messages the records are"},
    {"format", "json|avro|protobuf|csv|tsv", set_format, 0, "instead of detecting it"},
    {"envelope", "debezium|maxwell|canal|waevent", set_envelope, 0,
     "the records are changes to a database's rows"},
    {"primary-key", "NAME,...", set_text, SETTING(primary_key),
     "the key of those rows, instead of what each record says"},
    {"column", "NAME=TYPE", add_column, 0, "instead of the sampled type; may be repeated"},
    {"delimiter", "CHARACTER", set_delimiter, 0, "between a CSV file's cells"},
    {"decimal-mark", ".|,", set_decimal_mark, 0, "in a CSV file's numbers"},
    {"date-order", "dmy|mdy", set_date_order, 0, "for a CSV file's dates such as 03/04/2026"},
    {"header", "yes|no", set_header, 0, "whether a CSV file's first row names its columns"},
    {"skip-lines", "N", set_skip_lines, 0, "lines before a CSV file's table"},

    {.help = "Time"},
    {"watermark-delay", "DURATION", set_watermark_delay, 0,
     "how far out of order rows may come; 5s when following, else no row is late"},
    {"idle-partition-timeout", "DURATION", set_duration, SETTING(idle_timeout_us),
     "a partition that is quiet for so long stops holding windows back"},
    {"max-future", "DURATION|off", set_max_future, 0,
     "a row stamped further ahead of the clock moves no watermark; default 1m"},
    {"emit-every", "DURATION", set_emit_every, SETTING(emit_every_us),
     "how often a GROUP BY with no window gives its changed groups; default 2s"},
    {"late-to", "SINK", set_text, SETTING(late_path), "keeps late records there"},

    {.help = "Results"},
    {"rules", "standard|ksql", set_switch, SETTING(ksql_rules),
     "whose SQL a --from query is: DuckDB's, the default, or ksqlDB's"},
    {"to", "SINK", set_text, SETTING(sink.uri),
     "kafka://HOST:PORT/TOPIC or a file; default: standard output"},
    {"output", "json|csv|table|avro", set_output, 0,
     "default: what a file's ending says, or else JSON"},
    {"on-error", "fail|skip", set_on_error, SETTING(skip_bad_records),
     "for a record that cannot be decoded or computed; default fail"},
    {"dead-letter", "SINK", set_text, SETTING(dead_letter_path),
     "keeps bad records there, and makes skip the default"},
    {"progress-interval", "DURATION", set_duration, offsetof(Command, progress_interval_us),
     "reports progress as JSON lines on standard error"},
    {"quiet", NULL, set_flag, offsetof(Command, quiet), "prints only rows, warnings and errors"},

    {.help = "Messages, for --to a topic"},
    STRUCTURE_SETTINGS(STRUCTURE_OPTION) // Each is a property of WITH too.
    {"source-serializer", "Confluent|Striim", set_source_serializer, SETTING(reads_length_frames),
     "For reading, where that differs."},

    {.help = "Exactly once"},
    {"checkpoint", "DIR", set_text, SETTING(commit.path),
     "keeps the job's place and state there, and resumes from it after any stop"},
    {"commit-interval", "DURATION", set_milliseconds, SETTING(commit.interval_ms), "default 1s"},
    {"job", "NAME", set_job, 0,
     "names its consumer group and transactions; by default random, and kept in the checkpoint"},

    {.help = "Kafka"},
    {"F", "FILE", read_kafka_settings, 0, "a file of client settings, as kcat and Java take them"},
    {"X", "NAME=VALUE", set_kafka_setting, 0, "one client setting; `-X help` lists them"},
    {"to-F", "FILE", set_text, offsetof(Command, sink_kafka_path),
     "settings for the sink's cluster, in place of those two"},
    {"to-X", "NAME=VALUE", add_sink_setting, 0, "one setting for the sink alone"},
    {"to-schema-registry", "URL", set_text, SETTING(sink.registry_url),
     "for the sink's schemas; by default the source's"},
    {"partitions", "N", set_topic_count, SETTING(sink.partition_count),
     "for a sink topic that weir creates; by default the cluster's choice"},
    {"replicas", "N", set_topic_count, SETTING(sink.replica_count), "likewise"},
    {"cleanup-policy", "delete|compact|compact,delete", set_cleanup_policy, 0, "likewise"},
    {"broker-timeout", "DURATION", set_milliseconds, SETTING(broker_timeout_ms),
     "how long to bear an outage; 5s at the start, then 5m, or for ever when following"},
    {"on-gap", "stop|continue", set_switch, SETTING(continue_on_gap),
     "when offsets that were to be read are gone; default stop"},

    {.help = "weir run and weir serve"},
    {"broker", "HOST:PORT", set_text, offsetof(Command, brokers),
     "the Kafka cluster, for all but streams of files; several are separated by commas"},
    {"state-dir", "DIR", set_text, offsetof(Command, service.state_path),
     "keeps the catalog and the queries' state, so that another run goes on from there"},
    {"until-caught-up", NULL, set_flag, offsetof(Command, service.until_caught_up),
     "commit and exit once every query has reached the ends of its sources"},
    {"data-dir", "DIR", set_text, offsetof(Command, data_path),
     "the only folder that a PATH sent over HTTP may reach"},
    {"adopt", "QUERY=GROUP", add_adoption, 0,
     "a new query, named by its id or its sink, starts from that consumer group's offsets"},

    {.help = "weir serve"},
    {"listen", "ADDRESS", set_address, offsetof(Command, server.address),
     "HOST:PORT; default 127.0.0.1:8088"},
    {"allow-origin", "URL", add_origin, 0,
     "lets that site's pages send requests, and any client use its host's name"},
    {"max-connections", "N", set_limit, offsetof(Command, server.connection_max), "default 4096"},
    {"max-push-queries", "N", set_limit, offsetof(Command, api.push_query_max), "default 2000"},
    {"max-request-bytes", "N", set_limit, offsetof(Command, server.body_bytes_max),
     "default 8388608"},
    {"request-timeout", "DURATION", set_milliseconds, offsetof(Command, server.request_timeout_ms),
     "for a request to arrive, and for a client to take some of a reply; default 30s"},

    {.help = "weir shell"},
    {"execute,e", "SQL", add_script, false,
     "or -e: runs these statements and exits; may be repeated"},
    {"file,f", "FILE", add_script, true, "or -f: likewise for a file's; - is standard input"},
    {"user", "NAME", set_text, offsetof(Command, shell.user),
     "for the server; the password comes from WEIR_PASSWORD, or is asked for"},
    {"server-ca", "FILE", set_text, offsetof(Command, shell.authorities_path),
     "the authorities to trust for an https URL; by default the system's"},
    {"history", "FILE", set_text, offsetof(Command, shell.history_path), "default ~/.weir_history"},

    {.help = "weir user"},
    {"read-only", NULL, set_flag, offsetof(Command, is_read_only),
     "the user may query and look, and change nothing"},
    {"iterations", "N", set_limit, offsetof(Command, iterations),
     "of the password's hash; default 600000"},

    {.help = "Metrics and access"},
    {"metrics", "ADDRESS", set_address, offsetof(Command, metrics_address),
     "serves /metrics and /healthcheck there"},
    {"stuck-after", "DURATION", set_milliseconds, offsetof(Command, api.stuck_after_ms),
     "a query that should move, and has not for so long, is stuck; default 10s"},
    {"users", "FILE", set_text, offsetof(Command, users_path),
     "who may send requests; `weir user` makes its lines"},
    {"no-auth", NULL, set_flag, offsetof(Command, allows_anybody),
     "lets anybody in, also on an address that is not loopback"},

    {.help = "weir test"},
    {"sql-file,s", "FILE", set_text, offsetof(Command, rehearsal.statements),
     "or -s: the statements"},
    {"input-file,i", "FILE", set_text, offsetof(Command, rehearsal.inputs),
     "or -i: {\"inputs\":[...]}"},
    {"output-file,o", "FILE", set_text, offsetof(Command, rehearsal.outputs),
     "or -o: {\"outputs\":[...]}"},
    {"extension-dir,e", "DIR", refuse_extensions, 0, "or -e: refused, since weir runs no Java"},

    {.help = "Other"},
    {"workers", "N", set_workers, 0, "threads; by default one for each core that weir may use"},
    {"state-memory-mb", "N", set_state_memory, 0,
     "state beyond this goes to disk; by default half of the memory that weir may use"},
    {"spill-dir", "DIR", set_text, SETTING(spill_path),
     "where it goes without a checkpoint; by default $TMPDIR or /var/tmp"},
    {"chunk-bytes", "N", set_chunk_bytes, 0, "how much of a file a worker takes at a time"},
    {"help,h", NULL, set_verb, VERB_HELP, "this text"},
    {"version,V", NULL, set_verb, VERB_VERSION, "weir's version"},
};

_Static_assert(COUNT_OF(options) <= OPTIONS_MAX, "a set of options has a place for each");

const Option *option_at(size_t position) {
    return position < COUNT_OF(options) ? &options[position] : NULL;
}

Bytes option_name(const Option *option) {
    Bytes names = bytes_of(option->names), first;
    bytes_cut(&names, ',', &first);
    return first;
}

static bool list_has(const char *list, Bytes name) {
    for (Bytes rest = bytes_of(list), word; rest.size > 0;) {
        bytes_cut(&rest, ' ', &word);
        if (bytes_equal(word, name)) return true;
    }
    return false;
}

// The options under a verb's own heading are for it alone. It shares those that are listed here.
bool option_serves(const Option *option, Verb verb) {
    CHECK(option->names != NULL);
    const Option *heading = option;
    while (heading->names != NULL) {
        heading--;
    }
    bool is_service = verb == VERB_RUN || verb == VERB_SERVE;
    bool has_engine = is_service || verb == VERB_SHELL;
    if (strcmp(heading->help, "weir run and weir serve") == 0) {
        return list_has("data-dir", option_name(option)) ? is_service : has_engine;
    }
    if (strcmp(heading->help, "weir shell") == 0) return verb == VERB_SHELL;
    if (strcmp(heading->help, "weir serve") == 0) return verb == VERB_SERVE;
    if (strcmp(heading->help, "weir user") == 0) return verb == VERB_USER;
    if (strcmp(heading->help, "Metrics and access") == 0) return is_service || verb == VERB_QUERY;
    if (verb == VERB_USER) return false;
    if (verb == VERB_CHECK) {
        return list_has("F X broker-timeout schema-registry output", option_name(option));
    }
    if (strcmp(heading->help, "weir test") == 0) return verb == VERB_TEST;
    if (verb == VERB_TEST) return list_has("quiet", option_name(option));
    return !has_engine || list_has("schema-registry output on-error dead-letter quiet F X "
                                   "broker-timeout on-gap commit-interval "
                                   "workers state-memory-mb spill-dir chunk-bytes",
                                   option_name(option));
}

bool option_is_verb(const Option *option) {
    return option->apply == set_verb;
}
