#include "cmd/setters.h"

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

bool set_flag(Command *command, const Option *option, const char *value, Error *error) {
    (void)value, (void)error;
    *(bool *)option_target(command, option) = true;
    return true;
}

bool set_text(Command *command, const Option *option, const char *value, Error *error) {
    *(const char **)option_target(command, option) = value;
    return value[0] != '\0' || option_expects(option->value, value, error);
}

bool set_duration(Command *command, const Option *option, const char *value, Error *error) {
    return option_duration(value, MILLISECOND_US, option_target(command, option), error);
}

// For an option with two choices: the second makes it true.
bool set_switch(Command *command, const Option *option, const char *value, Error *error) {
    int place = option_choose(option, value, error);
    *(bool *)option_target(command, option) = place == 1;
    return place >= 0;
}

bool set_verb(Command *command, const Option *option, const char *value, Error *error) {
    (void)value, (void)error;
    command->verb = (Verb)option->offset;
    return true;
}

bool set_from(Command *command, const Option *option, const char *value, Error *error) {
    if (command->settings.inputs[0].uri != NULL) {
        error_set(error, ERROR_USAGE, "a query has one main source");
        return error_hint(error,
                          "name a second one with --stream NAME=SOURCE or --table NAME=SOURCE");
    }
    command->settings.inputs[0].uri = value;
    return value[0] != '\0' || option_expects(option->value, value, error);
}

bool add_input(Command *command, const Option *option, const char *value, Error *error) {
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

bool add_column(Command *command, const Option *option, const char *value, Error *error) {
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

bool set_envelope(Command *command, const Option *option, const char *value, Error *error) {
    int place = option_choose(option, value, error);
    command->settings.envelope = (EnvelopeKind)(ENVELOPE_DEBEZIUM + place);
    return place >= 0;
}

bool set_format(Command *command, const Option *option, const char *value, Error *error) {
    static const FormatKind kinds[] = {FORMAT_JSON, FORMAT_AVRO, FORMAT_PROTOBUF, FORMAT_CSV,
                                       FORMAT_CSV};
    int place = option_choose(option, value, error);
    if (place < 0) return false;
    command->settings.format = kinds[place];
    if (bytes_equal_any_case(bytes_of(value), BYTES("tsv"))) command->settings.csv.delimiter = '\t';
    return true;
}

bool set_delimiter(Command *command, const Option *option, const char *value, Error *error) {
    (void)option;
    bool is_tab = strcmp(value, "tab") == 0 || strcmp(value, "\\t") == 0;
    uint8_t byte = (uint8_t)value[0];
    command->settings.csv.delimiter = is_tab ? '\t' : byte;
    return is_tab || (strlen(value) == 1 && byte < 0x80 && strchr("\"\r\n", byte) == NULL) ||
           option_expects("tab, or one ASCII character other than a quote", value, error);
}

bool set_decimal_mark(Command *command, const Option *option, const char *value, Error *error) {
    command->settings.csv.decimal_mark = (uint8_t)value[0];
    return option_choose(option, value, error) >= 0;
}

bool set_date_order(Command *command, const Option *option, const char *value, Error *error) {
    int place = option_choose(option, value, error);
    command->settings.csv.date_order = place == 0 ? CSV_DATES_DAY_FIRST : CSV_DATES_MONTH_FIRST;
    return place >= 0;
}

bool set_header(Command *command, const Option *option, const char *value, Error *error) {
    int place = option_choose(option, value, error);
    command->settings.csv.header = place == 0 ? CSV_HEADER_YES : CSV_HEADER_NO;
    return place >= 0;
}

bool set_skip_lines(Command *command, const Option *option, const char *value, Error *error) {
    (void)option;
    int64_t count;
    if (!option_count(value, 0, INT32_MAX, &count, error)) return false;
    command->settings.csv.has_skip_lines = true;
    command->settings.csv.skip_lines = (uint32_t)count;
    return true;
}

bool set_bound(Command *command, const Option *option, const char *value, Error *error) {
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

bool set_watermark_delay(Command *command, const Option *option, const char *value, Error *error) {
    (void)option;
    command->settings.watermarks = true;
    return option_duration(value, 0, &command->settings.watermark_delay_us, error);
}

bool set_max_future(Command *command, const Option *option, const char *value, Error *error) {
    (void)option;
    command->settings.max_future_us = -1;
    return bytes_equal_any_case(bytes_of(value), BYTES("off")) ||
           option_duration(value, 0, &command->settings.max_future_us, error);
}

bool set_emit_every(Command *command, const Option *option, const char *value, Error *error) {
    command->has_emit_every = true;
    return set_duration(command, option, value, error);
}

bool set_on_error(Command *command, const Option *option, const char *value, Error *error) {
    command->has_on_error = true;
    return set_switch(command, option, value, error);
}

bool set_output(Command *command, const Option *option, const char *value, Error *error) {
    int place = option_choose(option, value, error);
    if (place >= 0) command->settings.output = (OutputKind)place;
    command->has_output = true;
    return place >= 0;
}

bool set_milliseconds(Command *command, const Option *option, const char *value, Error *error) {
    int64_t duration_us;
    bool is_valid = option_duration(value, MILLISECOND_US, &duration_us, error);
    *(int64_t *)option_target(command, option) = duration_us / MILLISECOND_US;
    return is_valid;
}

bool set_kafka_setting(Command *command, const Option *option, const char *value, Error *error) {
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

bool read_kafka_settings(Command *command, const Option *option, const char *path, Error *error) {
    (void)option;
    return fence_bar(&command->fence, path, &command->arena, error) &&
           option_read_kafka_settings(&command->settings.kafka, path, command->settings.warnings,
                                      error);
}

bool add_sink_setting(Command *command, const Option *option, const char *value, Error *error) {
    (void)option;
    command->sink_kafka = arena_grow_array(&command->arena, command->sink_kafka,
                                           command->sink_kafka_count, sizeof value, error);
    if (command->sink_kafka != NULL) command->sink_kafka[command->sink_kafka_count++] = value;
    return command->sink_kafka != NULL;
}

bool set_topic_count(Command *command, const Option *option, const char *value, Error *error) {
    int64_t count;
    if (!option_count(value, 1, INT16_MAX, &count, error)) return false;
    *(int32_t *)option_target(command, option) = (int32_t)count;
    return true;
}

bool set_limit(Command *command, const Option *option, const char *value, Error *error) {
    int64_t count;
    if (!option_count(value, 1, 1 << 30, &count, error)) return false;
    *(uint32_t *)option_target(command, option) = (uint32_t)count;
    return true;
}

bool set_address(Command *command, const Option *option, const char *value, Error *error) {
    Address *address = option_target(command, option);
    int64_t port;
    return number_parse_int64(bytes_of(value), &port)
               ? address_set(address, BYTES("127.0.0.1"), port, error)
               : address_parse(address, bytes_of(value), API_PORT, error);
}

// As a browser sends it, which also makes it safe in a header.
bool add_origin(Command *command, const Option *option, const char *value, Error *error) {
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

bool set_cleanup_policy(Command *command, const Option *option, const char *value, Error *error) {
    static const char *const policies[] = {"delete", "compact", "compact,delete"};
    int place = option_choose(option, value, error);
    if (place >= 0) command->settings.sink.cleanup_policy = policies[MIN(place, 2)];
    return place >= 0;
}

bool set_job(Command *command, const Option *option, const char *value, Error *error) {
    (void)option;
    command->settings.commit.job_name = value;
    return kafka_name_is_legal(bytes_of(value), JOB_NAME_SIZE_MAX) ||
           option_expects("up to 200 letters, digits, dots, hyphens and underscores", value, error);
}

bool set_cluster(Command *command, const Option *option, const char *value, Error *error) {
    (void)option;
    command->service.cluster.name = value;
    return kafka_name_is_legal(bytes_of(value), CLUSTER_NAME_SIZE_MAX) ||
           option_expects("up to 64 letters, digits, dots, hyphens and underscores", value, error);
}

bool set_workers(Command *command, const Option *option, const char *value, Error *error) {
    (void)option;
    int64_t count;
    if (!option_count(value, 1, THREADS_MAX, &count, error)) return false;
    command->settings.worker_count = (uint32_t)count;
    return true;
}

bool set_state_memory(Command *command, const Option *option, const char *value, Error *error) {
    (void)option;
    int64_t count;
    if (!option_count(value, 0, INT32_MAX, &count, error)) return false;
    command->settings.state_memory_bytes = MAX((uint64_t)count * MIB, 1);
    return true;
}

bool set_chunk_bytes(Command *command, const Option *option, const char *value, Error *error) {
    (void)option;
    int64_t count;
    if (!option_count(value, 1, CHUNK_BYTES_MAX, &count, error)) return false;
    command->settings.chunk_bytes = (size_t)count;
    return true;
}

bool add_adoption(Command *command, const Option *option, const char *value, Error *error) {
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
bool add_script(Command *command, const Option *option, const char *value, Error *error) {
    ShellOptions *shell = &command->shell;
    ShellScript *scripts = arena_grow_array(&command->arena, shell->scripts, shell->script_count,
                                            sizeof *scripts, error);
    if (scripts == NULL) return false;
    shell->scripts = scripts;
    scripts[shell->script_count++] = (ShellScript){value, option->offset != 0};
    return true;
}

bool refuse_extensions(Command *command, const Option *option, const char *value, Error *error) {
    (void)command, (void)option, (void)value;
    return error_set(error, ERROR_NOT_SUPPORTED, "weir cannot run Java functions");
}

bool set_structure(Command *command, const Option *option, const char *value, Error *error) {
    return structure_set(&command->settings.sink.structure, (StructureSetting)option->offset,
                         bytes_of(value), &command->arena, error);
}

bool set_source_serializer(Command *command, const Option *option, const char *value,
                           Error *error) {
    command->has_source_serializer = true;
    return set_switch(command, option, value, error);
}
