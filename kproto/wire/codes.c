#include "kproto/wire/codes.h"

#include <stdio.h>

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
    {10, ERROR_SINK, "MESSAGE_TOO_LARGE",
     "raise the topic's max.message.bytes, or make the message smaller"},
    {12, ERROR_SINK, "OFFSET_METADATA_TOO_LARGE", "raise the brokers' offset.metadata.max.bytes"},
    {13, ERROR_NETWORK, "NETWORK_EXCEPTION", ""},
    {14, ERROR_NETWORK, "COORDINATOR_LOAD_IN_PROGRESS", ""},
    {15, ERROR_NETWORK, "COORDINATOR_NOT_AVAILABLE",
     "with under 3 brokers, lower their offsets.topic.replication.factor, "
     "transaction.state.log.replication.factor and transaction.state.log.min.isr"},
    {16, ERROR_NETWORK, "NOT_COORDINATOR", ""},
    {17, ERROR_USAGE, "INVALID_TOPIC_EXCEPTION", ""},
    {18, ERROR_SINK, "RECORD_LIST_TOO_LARGE", "raise the topic's segment.bytes"},
    {19, ERROR_NETWORK, "NOT_ENOUGH_REPLICAS",
     "fewer replicas are in sync than min.insync.replicas"},
    {20, ERROR_NETWORK, "NOT_ENOUGH_REPLICAS_AFTER_APPEND", ""},
    {22, ERROR_SINK, "ILLEGAL_GENERATION", "the group has live members"},
    {23, ERROR_USAGE, "INCONSISTENT_GROUP_PROTOCOL", "the group's members are of another kind"},
    {24, ERROR_USAGE, "INVALID_GROUP_ID", ""},
    {25, ERROR_SINK, "UNKNOWN_MEMBER_ID", "the group has live members"},
    {26, ERROR_USAGE, "INVALID_SESSION_TIMEOUT",
     "keep -X session.timeout.ms within the brokers' group.min.session.timeout.ms and .max"},
    {27, ERROR_SINK, "REBALANCE_IN_PROGRESS", "the group has live members"},
    {29, ERROR_DENIED, "TOPIC_AUTHORIZATION_FAILED", "weir needs Describe and Read on the topic"},
    {30, ERROR_DENIED, "GROUP_AUTHORIZATION_FAILED", "weir needs Read on the group"},
    {31, ERROR_DENIED, "CLUSTER_AUTHORIZATION_FAILED", ""},
    {32, ERROR_SINK, "INVALID_TIMESTAMP",
     "check this host's clock, and the topic's message.timestamp.after.max.ms and .before.max.ms"},
    {34, ERROR_DENIED, "ILLEGAL_SASL_STATE",
     "if this listener has no SASL, set security.protocol to PLAINTEXT or SSL"},
    {35, ERROR_PROTOCOL, "UNSUPPORTED_VERSION", ""},
    {36, ERROR_SINK, "TOPIC_ALREADY_EXISTS", ""},
    {37, ERROR_SINK, "INVALID_PARTITIONS", ""},
    {38, ERROR_SINK, "INVALID_REPLICATION_FACTOR",
     "ask for no more replicas than there are brokers"},
    {40, ERROR_SINK, "INVALID_CONFIG", ""},
    {41, ERROR_NETWORK, "NOT_CONTROLLER", ""},
    {42, ERROR_PROTOCOL, "INVALID_REQUEST", ""},
    {43, ERROR_SOURCE, "UNSUPPORTED_FOR_MESSAGE_FORMAT", "this log's records have no timestamps"},
    {44, ERROR_DENIED, "POLICY_VIOLATION", ""},
    {45, ERROR_FENCED, "OUT_OF_ORDER_SEQUENCE_NUMBER", ""},
    {47, ERROR_FENCED, "INVALID_PRODUCER_EPOCH", ""},
    {48, ERROR_FENCED, "INVALID_TXN_STATE", ""},
    {49, ERROR_FENCED, "INVALID_PRODUCER_ID_MAPPING", ""},
    {50, ERROR_USAGE, "INVALID_TRANSACTION_TIMEOUT",
     "keep -X transaction.timeout.ms within the brokers' transaction.max.timeout.ms"},
    {51, ERROR_NETWORK, "CONCURRENT_TRANSACTIONS", ""},
    {53, ERROR_DENIED, "TRANSACTIONAL_ID_AUTHORIZATION_FAILED",
     "weir needs Write on the transactional id"},
    {55, ERROR_NETWORK, "OPERATION_NOT_ATTEMPTED", ""},
    {56, ERROR_NETWORK, "KAFKA_STORAGE_ERROR", ""},
    {58, ERROR_DENIED, "SASL_AUTHENTICATION_FAILED", ""},
    {59, ERROR_FENCED, "UNKNOWN_PRODUCER_ID", ""},
    {68, ERROR_NETWORK, "NON_EMPTY_GROUP", "a member has yet to leave it"},
    {72, ERROR_NETWORK, "LISTENER_NOT_FOUND", ""},
    {73, ERROR_DENIED, "TOPIC_DELETION_DISABLED", ""},
    {74, ERROR_NETWORK, "FENCED_LEADER_EPOCH", ""},
    {75, ERROR_NETWORK, "UNKNOWN_LEADER_EPOCH", ""},
    {76, ERROR_SOURCE, "UNSUPPORTED_COMPRESSION_TYPE", "the broker is too old for zstd"},
    {78, ERROR_NETWORK, "OFFSET_NOT_AVAILABLE", ""},
    {79, ERROR_NETWORK, "MEMBER_ID_REQUIRED", ""},
    {81, ERROR_LIMIT, "GROUP_MAX_SIZE_REACHED", "raise the brokers' group.max.size"},
    {87, ERROR_SINK, "INVALID_RECORD", "a compacted topic takes only messages that have a key"},
    {88, ERROR_NETWORK, "UNSTABLE_OFFSET_COMMIT", ""},
    {89, ERROR_NETWORK, "THROTTLING_QUOTA_EXCEEDED", ""},
    {90, ERROR_FENCED, "PRODUCER_FENCED", ""},
    {100, ERROR_NETWORK, "UNKNOWN_TOPIC_ID", ""},
    {103, ERROR_NETWORK, "INCONSISTENT_TOPIC_ID", ""},
    {120, ERROR_FENCED, "TRANSACTION_ABORTABLE", ""},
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

bool kafka_verdict_check(const KafkaVerdict *verdict, Error *error) {
    if (verdict->code == KAFKA_OK) return true;
    kafka_code_explain(verdict->code, error);
    if (verdict->message.size == 0) return false;
    snprintf(error->cause, sizeof error->cause, "%.*s", BYTES_SHOWN(verdict->message));
    for (char *at = error->cause; *at != '\0'; at++) {
        if ((uint8_t)*at < ' ' || (uint8_t)*at > '~') *at = '?';
    }
    return false;
}
