#include "kproto/settings.h"

#include "base/compress/compress.h"
#include "base/suggest.h"
#include "base/value/number.h"
#include "kproto/properties.h"

typedef enum {
    SETTING_NUMBER,
    SETTING_CHOICE,
    SETTING_CODEC,
    SETTING_TEXT,
    SETTING_ADDRESS_MAP,
} SettingKind;

typedef struct {
    const char *name, *other_name; // The second is for where Java's differs from librdkafka's.
    const char *initial, *help;
    SettingKind kind;
    size_t offset, size;
    int64_t least;        // Of a number.
    const char *no, *yes; // The two words of a choice.
} KafkaSetting;

#define SETTING(kind_, member)                                  \
    .kind = (kind_), .offset = offsetof(KafkaSettings, member), \
    .size = sizeof(((KafkaSettings *)NULL)->member)

static const KafkaSetting kafka_settings[] = {
    {"client.id", NULL, "weir", "the name in the brokers' logs and quotas",
     SETTING(SETTING_TEXT, client_id)},
    {"isolation.level", NULL, "read_committed", "read_uncommitted shows aborted and open records",
     SETTING(SETTING_CHOICE, read_committed), .no = "read_uncommitted", .yes = "read_committed"},
    {"check.crcs", NULL, "true", "verify each batch's checksum",
     SETTING(SETTING_CHOICE, check_crcs), .no = "false", .yes = "true"},
    {"fetch.min.bytes", NULL, "1", "how much a broker gathers before it ends a wait",
     SETTING(SETTING_NUMBER, fetch_min_bytes), .least = 1},
    {"fetch.wait.max.ms", "fetch.max.wait.ms", "500", "how long a broker waits for new records",
     SETTING(SETTING_NUMBER, fetch_wait_ms)},
    {"fetch.max.bytes", NULL, "33554432", "the most to ask of a broker at once",
     SETTING(SETTING_NUMBER, fetch_max_bytes), .least = 1},
    {"max.partition.fetch.bytes", "fetch.message.max.bytes", "8388608",
     "the most to ask of a partition at once", SETTING(SETTING_NUMBER, partition_fetch_bytes),
     .least = 1},
    {"receive.message.max.bytes", NULL, "268435456", "the largest reply",
     SETTING(SETTING_NUMBER, reply_bytes_max), .least = 1000},
    {"decompressed.batch.max.bytes", NULL, "67108864", "the largest batch, once decompressed",
     SETTING(SETTING_NUMBER, batch_bytes_max), .least = 1},
    {"topic.metadata.refresh.interval.ms", "metadata.max.age.ms", "2000",
     "how often to look for added partitions", SETTING(SETTING_NUMBER, metadata_age_ms),
     .least = 1},
    {"socket.timeout.ms", "request.timeout.ms", "30000", "how long a broker may be silent",
     SETTING(SETTING_NUMBER, request_timeout_ms), .least = 1},
    {"socket.connection.setup.timeout.ms", NULL, "10000", "how long connecting may take",
     SETTING(SETTING_NUMBER, connect_timeout_ms), .least = 1},
    {"connections.max.idle.ms", NULL, "180000", "when an unused connection is replaced; 0: never",
     SETTING(SETTING_NUMBER, idle_ms)},
    {"retry.backoff.ms", "reconnect.backoff.ms", "50", "the first pause after a fault",
     SETTING(SETTING_NUMBER, backoff_ms), .least = 1},
    {"retry.backoff.max.ms", "reconnect.backoff.max.ms", "1000", "the longest such pause",
     SETTING(SETTING_NUMBER, backoff_max_ms), .least = 1},
    {"broker.address.map", NULL, "", "advertised=actual,...: where to find brokers instead",
     SETTING(SETTING_ADDRESS_MAP, address_map)},
    {"compression.type", "compression.codec", "none", "none, gzip, snappy, lz4 or zstd, to write",
     SETTING(SETTING_CODEC, compression)},
    {"linger.ms", "queue.buffering.max.ms", "5", "how long a message waits for others to join it",
     SETTING(SETTING_NUMBER, linger_ms)},
    {"batch.size", NULL, "1000000", "the most to put in one batch, before compression",
     SETTING(SETTING_NUMBER, batch_bytes), .least = 1},
    {"message.max.bytes", "max.request.size", "67108864",
     "the largest message or request to send; the topic has a limit of its own",
     SETTING(SETTING_NUMBER, message_bytes_max), .least = 1000},
    {"buffer.memory", NULL, "16777216", "how much may await the brokers before the query waits",
     SETTING(SETTING_NUMBER, buffer_bytes), .least = 1},
    {"max.in.flight.requests.per.connection", "max.in.flight", "5",
     "unanswered writes to one broker; more than 5 means 5", SETTING(SETTING_NUMBER, in_flight_max),
     .least = 1},
    {"enable.idempotence", NULL, "true",
     "false lets a retry repeat messages; transactions ignore it",
     SETTING(SETTING_CHOICE, idempotent), .no = "false", .yes = "true"},
    {"transaction.timeout.ms", NULL, "60000", "when the brokers abort a transaction left open",
     SETTING(SETTING_NUMBER, transaction_timeout_ms), .least = 1},
    {"session.timeout.ms", NULL, "6000", "how long a cluster's node may be silent",
     SETTING(SETTING_NUMBER, session_timeout_ms), .least = 100},
    {"heartbeat.interval.ms", NULL, "500", "how often a cluster's node reports to the brokers",
     SETTING(SETTING_NUMBER, heartbeat_ms), .least = 1},
};

// A name that holds one of these words concerns security.
static const char *const setting_security_words[] = {
    "ssl",    "tls",   "sasl",     "security",   "kerberos", "gssapi",
    "jaas",   "oauth", "password", "secret",     "token",    "credential",
    "keytab", "cert",  "keystore", "truststore", "auth",     "https",
};

// Other clients' settings whose work weir does in another way.
static const struct {
    const char *name, *hint;
} setting_replacements[] = {
    {"bootstrap.servers", "brokers are named in the source: kafka://host:port/topic"},
    {"metadata.broker.list", "brokers are named in the source: kafka://host:port/topic"},
    {"auto.offset.reset", "use --start, and --on-gap for offsets that are gone"},
    {"group.id", "weir joins no group, but for those that --cluster names"},
    {"transactional.id", "--job names the transactional id"},
    {"acks", "weir always waits for all replicas in sync"},
    {"request.required.acks", "weir always waits for all replicas in sync"},
    {"retries", "--broker-timeout sets how long weir tries"},
    {"delivery.timeout.ms", "--broker-timeout sets how long weir tries"},
    {"message.timeout.ms", "--broker-timeout sets how long weir tries"},
    {"partitioner", "keys go to the partitions that Java's producer chooses"},
};

// Moves the first `advertised=actual` off the front of a map.
static bool setting_next_mapping(Bytes *map, Address *advertised, Address *actual, Error *error) {
    Bytes pair, left;
    bytes_cut(map, ',', &pair);
    if (!bytes_cut(&pair, '=', &left)) {
        return error_set(error, ERROR_USAGE, "expected host:port=host:port, separated by commas");
    }
    return address_parse(advertised, bytes_trim(left), KAFKA_DEFAULT_PORT, error) &&
           address_parse(actual, bytes_trim(pair), KAFKA_DEFAULT_PORT, error);
}

void kafka_settings_map_address(const KafkaSettings *settings, Address *address) {
    Bytes map = bytes_of(settings->address_map);
    Address advertised, actual;
    Error ignored; // The map was checked when it was set.
    while (map.size > 0 && setting_next_mapping(&map, &advertised, &actual, &ignored)) {
        if (!address_equal(&advertised, address)) continue;
        *address = actual;
        return;
    }
}

Address kafka_settings_unmap_address(const KafkaSettings *settings, const Address *address) {
    Bytes map = bytes_of(settings->address_map);
    Address advertised, actual;
    Error ignored;
    while (map.size > 0 && setting_next_mapping(&map, &advertised, &actual, &ignored)) {
        if (address_equal(&actual, address)) return advertised;
    }
    return *address;
}

bool kafka_settings_settle(KafkaSettings *settings, Warnings warnings, Error *error) {
    if (!kafka_security_settle(settings->security, warnings, error)) return false;
    if (kafka_security_tls(settings->security) == NULL) return true;
    Address advertised, actual;
    for (Bytes map = bytes_of(settings->address_map); map.size > 0;) {
        if (!setting_next_mapping(&map, &advertised, &actual, error)) return false;
        Address first = kafka_settings_unmap_address(settings, &actual);
        if (bytes_equal_any_case(bytes_of(first.host), bytes_of(advertised.host))) continue;
        error_set(error, ERROR_USAGE, "broker.address.map sends two hosts to %s",
                  address_name(&actual).text);
        return error_hint(error, "with TLS, give each an address or a port of its own");
    }
    return true;
}

static bool setting_store_text(char *text, const KafkaSetting *setting, Bytes value, Error *error) {
    if (value.size >= setting->size || memchr(value.data, 0, value.size) != NULL) {
        return error_set(error, ERROR_USAGE, "expected text of at most %zu bytes",
                         setting->size - 1);
    }
    for (Bytes map = value; setting->kind == SETTING_ADDRESS_MAP && map.size > 0;) {
        Address advertised, actual;
        if (!setting_next_mapping(&map, &advertised, &actual, error)) return false;
    }
    memcpy(text, value.data, value.size);
    text[value.size] = '\0';
    return true;
}

static bool setting_store_codec(char *member, Bytes value, Error *error) {
    for (int64_t codec = COMPRESSION_NONE; codec <= COMPRESSION_ZSTD; codec++) {
        const char *name = compression_name((Compression)codec);
        if (!bytes_equal_any_case(value, bytes_of(name))) continue;
        memcpy(member, &codec, sizeof codec);
        return true;
    }
    return error_set(error, ERROR_USAGE, "expected none, gzip, snappy, lz4 or zstd");
}

static bool setting_store(KafkaSettings *settings, const KafkaSetting *setting, Bytes value,
                          Error *error) {
    char *member = (char *)settings + setting->offset;
    if (setting->kind == SETTING_NUMBER) {
        int64_t number;
        if (!number_parse_int64(value, &number) || number < setting->least || number > INT32_MAX) {
            return error_set(error, ERROR_USAGE, "expected a whole number from %" PRId64 " to %d",
                             setting->least, INT32_MAX);
        }
        memcpy(member, &number, sizeof number);
        return true;
    }
    if (setting->kind == SETTING_CODEC) return setting_store_codec(member, value, error);
    if (setting->kind != SETTING_CHOICE) return setting_store_text(member, setting, value, error);
    bool is_yes = bytes_equal_any_case(value, bytes_of(setting->yes));
    if (!is_yes && !bytes_equal_any_case(value, bytes_of(setting->no))) {
        return error_set(error, ERROR_USAGE, "expected %s or %s", setting->yes, setting->no);
    }
    memcpy(member, &is_yes, sizeof is_yes);
    return true;
}

KafkaSettings kafka_settings_default(void) {
    KafkaSettings settings = {.network = kafka_network_of_host()};
    for (size_t row = 0; row < COUNT_OF(kafka_settings); row++) {
        const KafkaSetting *setting = &kafka_settings[row];
        Error error;
        CHECK(setting_store(&settings, setting, bytes_of(setting->initial), &error));
    }
    return settings;
}

static bool setting_concerns_security(Bytes text) {
    for (; text.size > 0; text = bytes_drop(text, 1)) {
        for (size_t row = 0; row < COUNT_OF(setting_security_words); row++) {
            Bytes word = bytes_of(setting_security_words[row]);
            if (bytes_equal_any_case(bytes_take(text, word.size), word)) return true;
        }
    }
    return false;
}

static bool setting_refuse_or_warn(Bytes name, Bytes value, Warnings warnings, Error *error) {
    Suggestion suggestion = {.wanted = name};
    kafka_security_suggest(&suggestion);
    bool is_secure_protocol =
        bytes_equal_any_case(value, BYTES("ssl")) ||
        bytes_equal_any_case(bytes_take(value, sizeof "sasl_" - 1), BYTES("sasl_"));
    if (setting_concerns_security(name) || is_secure_protocol ||
        (suggestion.found && suggestion.distance <= 2)) {
        error_set(error, ERROR_NOT_SUPPORTED,
                  "the Kafka setting \"%.*s\" concerns security, and weir does not support it",
                  BYTES_SHOWN(name));
        return suggestion.found
                   ? error_hint(error, "did you mean %.*s?", BYTES_SHOWN(suggestion.best))
                   : error_hint(error, "remove it if you can do without; -X help lists the rest");
    }
    Error warning;
    error_set(&warning, ERROR_USAGE, "weir has no Kafka setting \"%.*s\", so it has no effect",
              BYTES_SHOWN(name));
    for (size_t row = 0; row < COUNT_OF(kafka_settings); row++) {
        const KafkaSetting *setting = &kafka_settings[row];
        suggest(&suggestion, bytes_of(setting->name));
        if (setting->other_name != NULL) suggest(&suggestion, bytes_of(setting->other_name));
    }
    if (suggestion.found) error_hint(&warning, "did you mean %.*s?", BYTES_SHOWN(suggestion.best));
    for (size_t row = 0; row < COUNT_OF(setting_replacements); row++) {
        if (!bytes_equal(name, bytes_of(setting_replacements[row].name))) continue;
        error_hint(&warning, "%s", setting_replacements[row].hint);
    }
    warnings_give(warnings, &warning);
    return true;
}

static bool setting_apply(KafkaSettings *settings, Bytes name, Bytes value, Warnings warnings,
                          Error *error) {
    for (size_t row = 0; row < COUNT_OF(kafka_settings); row++) {
        const KafkaSetting *setting = &kafka_settings[row];
        bool is_other = setting->other_name && bytes_equal(name, bytes_of(setting->other_name));
        if (!is_other && !bytes_equal(name, bytes_of(setting->name))) continue;
        return setting_store(settings, setting, value, error) ||
               error_wrap(error, "the Kafka setting %.*s has a bad value", BYTES_SHOWN(name));
    }
    if (!kafka_security_knows(name)) return setting_refuse_or_warn(name, value, warnings, error);
    return kafka_security_assign(&settings->security, name, value, error) ||
           error_wrap(error, "the Kafka setting %.*s has a bad value", BYTES_SHOWN(name));
}

bool kafka_settings_assign(KafkaSettings *settings, Bytes assignment, Warnings warnings,
                           Error *error) {
    Bytes name, value;
    return properties_split(assignment, &name, &value, error) &&
           setting_apply(settings, name, value, warnings, error);
}

bool kafka_settings_read(KafkaSettings *settings, Bytes contents, const char *path,
                         Warnings warnings, Error *error) {
    Properties properties;
    bool is_sound = properties_open(&properties, contents, error);
    for (Bytes assignment; is_sound && properties_next(&properties, &assignment);) {
        is_sound = kafka_settings_assign(settings, assignment, warnings, error) ||
                   error_wrap(error, "could not use %s, line %zu", path, properties.line);
    }
    properties_close(&properties);
    return is_sound;
}

void kafka_settings_describe(Buffer *buffer) {
    for (size_t row = 0; row < COUNT_OF(kafka_settings); row++) {
        const KafkaSetting *setting = &kafka_settings[row];
        buffer_printf(buffer, "%s=%s", setting->name, setting->initial);
        if (setting->other_name != NULL) buffer_printf(buffer, " (or %s)", setting->other_name);
        buffer_printf(buffer, "\n    %s\n", setting->help);
    }
    kafka_security_describe(buffer);
}
