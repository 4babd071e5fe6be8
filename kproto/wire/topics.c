#include "kproto/wire/topics.h"

enum { RESOURCE_TOPIC = 2 };

void kafka_create_topic_write(WireWriter *wire, const KafkaNewTopic *topic, int32_t timeout_ms) {
    int32_t unstated = wire->version >= 4 ? -1 : 1; // An older broker applies no default.
    wire_put_count(wire, 1);
    wire_put_text(wire, topic->name);
    wire_put_int32(wire, topic->partitions == 0 ? unstated : (int32_t)topic->partitions);
    wire_put_int16(wire, (int16_t)(topic->replicas == 0 ? unstated : (int32_t)topic->replicas));
    wire_put_count(wire, 0); // The cluster places the replicas.
    wire_put_count(wire, topic->config_count);
    for (size_t index = 0; index < topic->config_count; index++) {
        wire_put_text(wire, topic->configs[index].name);
        wire_put_text(wire, topic->configs[index].value);
    }
    wire_put_int32(wire, timeout_ms);
    wire_put_int8(wire, 0); // It is no rehearsal.
}

void kafka_delete_topic_write(WireWriter *wire, const char *topic, int32_t timeout_ms) {
    wire_put_count(wire, 1);
    wire_put_text(wire, topic);
    wire_put_int32(wire, timeout_ms);
}

// reply := throttle [name error message], where a deletion has no message
bool kafka_topic_change_read(WireReader *wire, KafkaApi api, KafkaVerdict *verdict, Error *error) {
    wire_int32(wire);
    if (wire_count(wire, 1) != 1) wire->reader.failed = true;
    *verdict = (KafkaVerdict){.topic = wire_string(wire)};
    verdict->code = wire_int16(wire);
    if (api == KAFKA_API_CREATE_TOPICS) verdict->message = wire_string(wire);
    return wire_check(wire, kafka_api_name(api), error);
}

void kafka_topic_config_write(WireWriter *wire, const char *topic, const char *name) {
    wire_put_count(wire, 1);
    wire_put_int8(wire, RESOURCE_TOPIC);
    wire_put_text(wire, topic);
    wire_put_count(wire, 1);
    wire_put_text(wire, name);
    wire_put_int8(wire, 0); // No synonyms.
}

// reply := throttle [error message resource_type topic [name value ...]]
bool kafka_topic_config_read(WireReader *wire, Bytes *value, KafkaVerdict *verdict, Error *error) {
    wire_int32(wire);
    if (wire_count(wire, 1) != 1) wire->reader.failed = true;
    *verdict = (KafkaVerdict){.code = wire_int16(wire)};
    verdict->message = wire_string(wire);
    reader_uint8(&wire->reader);
    verdict->topic = wire_string(wire);
    *value = BYTES("");
    if (wire_count(wire, 1) > 0) {
        wire_string(wire);
        *value = wire_string(wire);
    }
    return wire_check(wire, kafka_api_name(KAFKA_API_DESCRIBE_CONFIGS), error);
}
