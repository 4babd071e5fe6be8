// api.h: the requests that we make, the versions of each that we speak, and their frames. Versions
// are agreed for each request and each connection; no "Kafka version" is ever inferred.
#ifndef KPROTO_WIRE_API_H
#define KPROTO_WIRE_API_H

#include "kproto/wire/wire.h"

typedef enum {
    KAFKA_API_VERSIONS,
    KAFKA_API_METADATA,
    KAFKA_API_LIST_OFFSETS,
    KAFKA_API_EPOCH_END,
    KAFKA_API_FETCH,
    KAFKA_API_PRODUCE,
    KAFKA_API_CREATE_TOPICS,
    KAFKA_API_DELETE_TOPICS,
    KAFKA_API_FIND_COORDINATOR,
    KAFKA_API_OFFSET_COMMIT,
    KAFKA_API_OFFSET_FETCH,
    KAFKA_API_INIT_PRODUCER,
    KAFKA_API_ADD_PARTITIONS,
    KAFKA_API_ADD_OFFSETS,
    KAFKA_API_TXN_OFFSET_COMMIT,
    KAFKA_API_END_TXN,
    KAFKA_API_DESCRIBE_CONFIGS,
    KAFKA_API_SASL_HANDSHAKE,
    KAFKA_API_SASL_AUTHENTICATE,
    KAFKA_API_JOIN_GROUP,
    KAFKA_API_SYNC_GROUP,
    KAFKA_API_HEARTBEAT,
    KAFKA_API_LEAVE_GROUP,
    KAFKA_API_DELETE_GROUPS,
    KAFKA_API_COUNT,
} KafkaApi;

enum { KAFKA_NO_VERSION = -1, KAFKA_NOT_A_REPLICA = -1 };

typedef struct {
    int16_t of[KAFKA_API_COUNT]; // The newest that both sides speak; or none, if we can do without.
} KafkaVersions;

const char *kafka_api_name(KafkaApi api); // Kafka's own.
int16_t kafka_api_newest(KafkaApi api);

// ERROR_NOT_SUPPORTED unless the two sides share a version of a request that reading can do
// without.
MUST_CHECK bool kafka_versions_check(const KafkaVersions *versions, KafkaApi api, Error *error);

// Starts a frame at the end of `buffer`, and returns a writer for its body. `kafka_request_end`
// takes the size that the buffer had before.
WireWriter kafka_request_begin(Buffer *buffer, KafkaApi api, int16_t version, int32_t correlation,
                               Bytes client_id);
void kafka_request_end(Buffer *buffer, size_t start);

enum { KAFKA_REPLY_PREFIX_SIZE = 8 }; // The frame's size, and the correlation id.

// Refuses a server whose first bytes, however few, show that it speaks TLS, HTTP or SSH.
MUST_CHECK bool kafka_protocol_check(Bytes first, Error *error);

// Checks a reply's prefix, and gives the number of bytes that follow it.
MUST_CHECK bool kafka_reply_prefix_check(const uint8_t *prefix, int32_t correlation,
                                         size_t size_max, size_t *size, Error *error);

// A reader for the body of the reply that follows such a prefix.
WireReader kafka_reply_reader(Bytes reply, KafkaApi api, int16_t version);

// Reads the reply to ApiVersions, whose request has no body. Sets `refused` instead if the broker
// wants an older version of that request. ERROR_NOT_SUPPORTED if it lacks something that we need.
MUST_CHECK bool kafka_versions_read(WireReader *wire, KafkaVersions *versions, bool *refused,
                                    Error *error);

#endif
