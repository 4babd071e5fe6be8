#include "kproto/wire/codes.h"

static const struct {
    int16_t code;
    ErrorCode ours;
    const char *name, *hint;
} kafka_codes[] = {
    {-1, ERROR_NETWORK, "UNKNOWN_SERVER_ERROR", "the broker's log has the reason"},
    {1, ERROR_NETWORK, "OFFSET_OUT_OF_RANGE", ""},
    {2, ERROR_SOURCE, "CORRUPT_MESSAGE", "the broker's copy of the log is damaged"},
    {3, ERROR_NETWORK, "UNKNOWN_TOPIC_OR_PARTITION", "the topic may have been deleted"},
    {5, ERROR_NETWORK, "LEADER_NOT_AVAILABLE", ""},
    {6, ERROR_NETWORK, "NOT_LEADER_OR_FOLLOWER", ""},
    {7, ERROR_NETWORK, "REQUEST_TIMED_OUT", ""},
    {8, ERROR_NETWORK, "BROKER_NOT_AVAILABLE", ""},
    {9, ERROR_NETWORK, "REPLICA_NOT_AVAILABLE", ""},
    {13, ERROR_NETWORK, "NETWORK_EXCEPTION", ""},
    {17, ERROR_USAGE, "INVALID_TOPIC_EXCEPTION", ""},
    {29, ERROR_DENIED, "TOPIC_AUTHORIZATION_FAILED", "weir needs Describe and Read on the topic"},
    {31, ERROR_DENIED, "CLUSTER_AUTHORIZATION_FAILED", ""},
    {34, ERROR_DENIED, "ILLEGAL_SASL_STATE", "this listener needs SASL, which weir lacks"},
    {35, ERROR_PROTOCOL, "UNSUPPORTED_VERSION", ""},
    {42, ERROR_PROTOCOL, "INVALID_REQUEST", ""},
    {43, ERROR_SOURCE, "UNSUPPORTED_FOR_MESSAGE_FORMAT", "this log's records have no timestamps"},
    {56, ERROR_NETWORK, "KAFKA_STORAGE_ERROR", ""},
    {72, ERROR_NETWORK, "LISTENER_NOT_FOUND", ""},
    {74, ERROR_NETWORK, "FENCED_LEADER_EPOCH", ""},
    {75, ERROR_NETWORK, "UNKNOWN_LEADER_EPOCH", ""},
    {76, ERROR_SOURCE, "UNSUPPORTED_COMPRESSION_TYPE", "the broker is too old to serve zstd"},
    {78, ERROR_NETWORK, "OFFSET_NOT_AVAILABLE", ""},
    {89, ERROR_NETWORK, "THROTTLING_QUOTA_EXCEEDED", ""},
    {100, ERROR_NETWORK, "UNKNOWN_TOPIC_ID", ""},
    {103, ERROR_NETWORK, "INCONSISTENT_TOPIC_ID", ""},
};

bool kafka_code_explain(int16_t code, Error *error) {
    for (size_t row = 0; row < COUNT_OF(kafka_codes); row++) {
        if (kafka_codes[row].code != code) continue;
        error_set(error, kafka_codes[row].ours, "the broker answered %s (%d)",
                  kafka_codes[row].name, code);
        return error_hint(error, "%s", kafka_codes[row].hint);
    }
    return error_set(error, ERROR_SOURCE, "the broker answered with error %d", code);
}
