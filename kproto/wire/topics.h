// topics.h: the requests that create and delete a topic, which go to the controller, and the one
// that asks for one of its settings.
#ifndef KPROTO_WIRE_TOPICS_H
#define KPROTO_WIRE_TOPICS_H

#include "kproto/wire/api.h"
#include "kproto/wire/codes.h"

typedef struct {
    const char *name, *value; // Such as "cleanup.policy" and "compact".
} KafkaConfig;

typedef struct {
    const char *name;
    uint32_t partitions, replicas; // 0 for the cluster's default.
    const KafkaConfig *configs;
    size_t config_count;
} KafkaNewTopic;

void kafka_create_topic_write(WireWriter *wire, const KafkaNewTopic *topic, int32_t timeout_ms);
void kafka_delete_topic_write(WireWriter *wire, const char *topic, int32_t timeout_ms);

// The reply to either.
MUST_CHECK bool kafka_topic_change_read(WireReader *wire, KafkaApi api, KafkaVerdict *verdict,
                                        Error *error);

void kafka_topic_config_write(WireWriter *wire, const char *topic, const char *name);

// The value is empty if the topic has no such setting.
MUST_CHECK bool kafka_topic_config_read(WireReader *wire, Bytes *value, KafkaVerdict *verdict,
                                        Error *error);

#endif
