#include "kproto/wire/api.h"

#include "kproto/wire/codes.h"

enum { API_NEVER_FLEXIBLE = INT16_MAX };

// A request goes as far as flexible versions only for something that we use: a topic's id, stable
// offsets, a bump of our own epoch, or a commit's generation. Some services that speak Kafka's
// protocol stop short of them. Staying below Produce 12 and EndTxn 5 keeps to the classic
// transactions, which every broker serves.
static const struct {
    const char *name;
    int16_t key, oldest, newest, first_flexible;
    bool optional;
} kafka_apis[KAFKA_API_COUNT] = {
    [KAFKA_API_VERSIONS] = {"ApiVersions", 18, 0, 2, API_NEVER_FLEXIBLE, true},
    [KAFKA_API_METADATA] = {"Metadata", 3, 4, 12, 9, false},
    [KAFKA_API_LIST_OFFSETS] = {"ListOffsets", 2, 2, 5, API_NEVER_FLEXIBLE, false},
    [KAFKA_API_EPOCH_END] = {"OffsetForLeaderEpoch", 23, 2, 3, API_NEVER_FLEXIBLE, true},
    [KAFKA_API_FETCH] = {"Fetch", 1, 4, 11, API_NEVER_FLEXIBLE, false},
    [KAFKA_API_PRODUCE] = {"Produce", 0, 3, 8, API_NEVER_FLEXIBLE, true},
    [KAFKA_API_CREATE_TOPICS] = {"CreateTopics", 19, 2, 4, API_NEVER_FLEXIBLE, true},
    [KAFKA_API_DELETE_TOPICS] = {"DeleteTopics", 20, 1, 3, API_NEVER_FLEXIBLE, true},
    [KAFKA_API_FIND_COORDINATOR] = {"FindCoordinator", 10, 1, 2, API_NEVER_FLEXIBLE, true},
    [KAFKA_API_OFFSET_COMMIT] = {"OffsetCommit", 8, 3, 7, API_NEVER_FLEXIBLE, true},
    [KAFKA_API_OFFSET_FETCH] = {"OffsetFetch", 9, 3, 7, 6, true},
    [KAFKA_API_INIT_PRODUCER] = {"InitProducerId", 22, 0, 4, 2, true},
    [KAFKA_API_ADD_PARTITIONS] = {"AddPartitionsToTxn", 24, 0, 2, API_NEVER_FLEXIBLE, true},
    [KAFKA_API_ADD_OFFSETS] = {"AddOffsetsToTxn", 25, 0, 2, API_NEVER_FLEXIBLE, true},
    [KAFKA_API_TXN_OFFSET_COMMIT] = {"TxnOffsetCommit", 28, 0, 3, 3, true},
    [KAFKA_API_END_TXN] = {"EndTxn", 26, 0, 2, API_NEVER_FLEXIBLE, true},
    [KAFKA_API_DESCRIBE_CONFIGS] = {"DescribeConfigs", 32, 1, 2, API_NEVER_FLEXIBLE, true},
    [KAFKA_API_SASL_HANDSHAKE] = {"SaslHandshake", 17, 1, 1, API_NEVER_FLEXIBLE, true},
    [KAFKA_API_SASL_AUTHENTICATE] = {"SaslAuthenticate", 36, 0, 1, API_NEVER_FLEXIBLE, true},
    [KAFKA_API_JOIN_GROUP] = {"JoinGroup", 11, 2, 4, API_NEVER_FLEXIBLE, true},
    [KAFKA_API_SYNC_GROUP] = {"SyncGroup", 14, 1, 2, API_NEVER_FLEXIBLE, true},
    [KAFKA_API_HEARTBEAT] = {"Heartbeat", 12, 1, 2, API_NEVER_FLEXIBLE, true},
    [KAFKA_API_LEAVE_GROUP] = {"LeaveGroup", 13, 1, 2, API_NEVER_FLEXIBLE, true},
    [KAFKA_API_DELETE_GROUPS] = {"DeleteGroups", 42, 0, 1, API_NEVER_FLEXIBLE, true},
};

#define API_HINT_TLS "this listener needs TLS: set security.protocol to SSL or SASL_SSL"
#define API_HINT_PORT "check the port: brokers usually listen on 9092"

static const struct {
    const char *start, *protocol, *hint;
} kafka_strangers[] = {
    {"\x15\x03", "TLS", API_HINT_TLS},
    {"\x16\x03", "TLS", API_HINT_TLS},
    {"HTTP", "HTTP", API_HINT_PORT},
    {"SSH-", "SSH", API_HINT_PORT},
};

const char *kafka_api_name(KafkaApi api) {
    return kafka_apis[api].name;
}

int16_t kafka_api_newest(KafkaApi api) {
    return kafka_apis[api].newest;
}

bool kafka_versions_check(const KafkaVersions *versions, KafkaApi api, Error *error) {
    return versions->of[api] != KAFKA_NO_VERSION ||
           error_set(error, ERROR_NOT_SUPPORTED, "the broker does not offer %s, versions %d to %d",
                     kafka_apis[api].name, kafka_apis[api].oldest, kafka_apis[api].newest);
}

WireWriter kafka_request_begin(Buffer *buffer, KafkaApi api, int16_t version, int32_t correlation,
                               Bytes client_id) {
    WireWriter wire = {.buffer = buffer, .version = version};
    wire_put_int32(&wire, 0); // The size, once it is known.
    buffer_append_uint16(buffer, (uint16_t)kafka_apis[api].key);
    buffer_append_uint16(buffer, (uint16_t)version);
    wire_put_int32(&wire, correlation);
    wire_put_string(&wire, client_id); // In the old form, whatever the version.
    wire.flexible = version >= kafka_apis[api].first_flexible;
    wire_put_no_tags(&wire);
    return wire;
}

void kafka_request_end(Buffer *buffer, size_t start) {
    if (buffer->failed) return;
    store_be32(buffer->data + start, (uint32_t)(buffer->size - start - sizeof(uint32_t)));
}

bool kafka_protocol_check(Bytes first, Error *error) {
    for (size_t row = 0; row < COUNT_OF(kafka_strangers); row++) {
        if (!bytes_start_with(first, bytes_of(kafka_strangers[row].start))) continue;
        error_set(error, ERROR_PROTOCOL, "it answers in %s, not in Kafka's protocol",
                  kafka_strangers[row].protocol);
        return error_hint(error, "%s", kafka_strangers[row].hint);
    }
    return true;
}

bool kafka_reply_prefix_check(const uint8_t *prefix, int32_t correlation, size_t size_max,
                              size_t *size, Error *error) {
    uint32_t declared = load_be32(prefix);
    if ((int32_t)load_be32(prefix + 4) != correlation || declared < sizeof correlation) {
        return error_set(error, ERROR_PROTOCOL,
                         "it sent bytes starting %016" PRIx64
                         ", which are not Kafka's reply to request %" PRId32,
                         load_be64(prefix), correlation);
    }
    if (declared > size_max) {
        error_set(error, ERROR_LIMIT, "its reply of %" PRIu32 " bytes exceeds the limit of %zu",
                  declared, size_max);
        return error_hint(error, "raise the limit with -X receive.message.max.bytes=N");
    }
    *size = declared - sizeof correlation;
    return true;
}

WireReader kafka_reply_reader(Bytes reply, KafkaApi api, int16_t version) {
    WireReader wire = {.reader = {.input = reply},
                       .version = version,
                       .flexible = version >= kafka_apis[api].first_flexible};
    wire_skip_tags(&wire);
    return wire;
}

// reply := error [key oldest newest]
static bool kafka_versions_choose(Bytes ranges, KafkaApi api, int16_t *version, Error *error) {
    int16_t oldest = KAFKA_NO_VERSION, newest = KAFKA_NO_VERSION;
    for (WireReader wire = {.reader = {.input = ranges}}; reader_remaining(&wire.reader) > 0;) {
        int16_t key = wire_int16(&wire), from = wire_int16(&wire), to = wire_int16(&wire);
        if (key != kafka_apis[api].key) continue;
        oldest = from;
        newest = to;
    }
    *version = (int16_t)MIN(newest, kafka_apis[api].newest);
    if (*version >= oldest && *version >= kafka_apis[api].oldest) return true;
    *version = KAFKA_NO_VERSION;
    if (kafka_apis[api].optional) return true;
    if (newest < 0) {
        error_set(error, ERROR_NOT_SUPPORTED, "it does not offer %s", kafka_apis[api].name);
        return error_hint(error, "check that this is a broker's listener, not a controller's");
    }
    return error_set(
        error, ERROR_NOT_SUPPORTED, "it offers %s versions %d to %d, and weir speaks %d to %d",
        kafka_apis[api].name, oldest, newest, kafka_apis[api].oldest, kafka_apis[api].newest);
}

bool kafka_versions_read(WireReader *wire, KafkaVersions *versions, bool *refused, Error *error) {
    int16_t code = wire_int16(wire);
    *refused = code == KAFKA_UNSUPPORTED_VERSION && wire->version > 0;
    if (*refused) return true;
    if (code != KAFKA_OK) return kafka_code_explain(code, error);
    Bytes ranges = wire_array(wire, 3 * sizeof(int16_t));
    if (!wire_check(wire, kafka_api_name(KAFKA_API_VERSIONS), error)) return false;
    for (KafkaApi api = 0; api < KAFKA_API_COUNT; api++) {
        if (!kafka_versions_choose(ranges, api, &versions->of[api], error)) return false;
    }
    return true;
}
