#include "kproto/wire/metadata.h"

#include <stdlib.h>

enum { METADATA_BROKER_SIZE_MIN = 10, METADATA_PARTITION_SIZE_MIN = 16 };

static const uint8_t metadata_no_id[KAFKA_ID_SIZE];

void kafka_metadata_write(WireWriter *wire, Bytes topic) {
    wire_put_count(wire, 1);
    if (wire->version >= 10) buffer_append(wire->buffer, (Bytes){metadata_no_id, KAFKA_ID_SIZE});
    wire_put_string(wire, topic);
    wire_put_no_tags(wire);
    wire_put_int8(wire, 0);                                                // Do not create it.
    if (wire->version >= 8 && wire->version <= 10) wire_put_int8(wire, 0); // No cluster rights.
    if (wire->version >= 8) wire_put_int8(wire, 0);                        // No topic rights.
    wire_put_no_tags(wire);
}

static int metadata_compare_brokers(const void *left, const void *right) {
    int32_t first = ((const KafkaBroker *)left)->node, second = ((const KafkaBroker *)right)->node;
    return (first > second) - (first < second);
}

// brokers := [node host port rack]
static bool metadata_read_brokers(WireReader *wire, KafkaMetadata *metadata, Arena *arena,
                                  Error *error) {
    uint32_t count = wire_count(wire, METADATA_BROKER_SIZE_MIN);
    if (count > KAFKA_BROKERS_MAX) {
        return error_set(error, ERROR_LIMIT, "the cluster has more than %d brokers",
                         KAFKA_BROKERS_MAX);
    }
    metadata->brokers = arena_allocate_array(arena, count, sizeof(KafkaBroker), error);
    if (metadata->brokers == NULL) return false;
    metadata->broker_count = count;
    for (KafkaBroker *broker = metadata->brokers; broker < metadata->brokers + count; broker++) {
        broker->node = wire_int32(wire);
        broker->host = wire_string(wire);
        broker->port = wire_int32(wire);
        wire_string(wire);
        wire_skip_tags(wire);
    }
    qsort(metadata->brokers, count, sizeof(KafkaBroker), metadata_compare_brokers);
    return true;
}

// partition := error index leader epoch [replica] [in_sync] [offline]
// The error is passed over: it may only say that a follower is down, and the leader tells the rest.
static uint32_t metadata_read_partition(WireReader *wire, const KafkaMetadata *metadata,
                                        KafkaLeader *leader) {
    wire_int16(wire);
    uint32_t index = (uint32_t)wire_int32(wire);
    KafkaBroker wanted = {.node = wire_int32(wire)};
    leader->epoch = wire->version >= 7 ? wire_int32(wire) : -1;
    leader->broker = wanted.node < 0 ? NULL
                                     : bsearch(&wanted, metadata->brokers, metadata->broker_count,
                                               sizeof wanted, metadata_compare_brokers);
    for (int lists = wire->version >= 5 ? 3 : 2; lists > 0; lists--) {
        wire_array(wire, sizeof(int32_t));
    }
    wire_skip_tags(wire);
    return index;
}

// Partitions come in any order, so one pass finds the greatest and a second files them.
static bool metadata_read_partitions(WireReader *wire, KafkaMetadata *metadata, Arena *arena,
                                     Error *error) {
    uint32_t listed = wire_count(wire, METADATA_PARTITION_SIZE_MIN);
    WireReader again = *wire;
    KafkaLeader leader;
    for (uint32_t item = 0; item < listed; item++) {
        uint32_t index = metadata_read_partition(wire, metadata, &leader);
        if (index >= KAFKA_PARTITIONS_MAX) {
            return error_set(error, ERROR_LIMIT, "the topic has more than %d partitions",
                             KAFKA_PARTITIONS_MAX);
        }
        metadata->partition_count = MAX(metadata->partition_count, index + 1);
    }
    metadata->leaders = arena_reserve_array(arena, metadata->partition_count, sizeof leader, error);
    if (metadata->leaders == NULL) return false;
    for (uint32_t index = 0; index < metadata->partition_count; index++) {
        metadata->leaders[index] = (KafkaLeader){.epoch = -1};
    }
    for (uint32_t item = 0; item < listed; item++) {
        uint32_t index = metadata_read_partition(&again, metadata, &leader);
        metadata->leaders[index] = leader;
    }
    return true;
}

// reply := throttle brokers cluster_id controller [error name id is_internal [partition] ...] ...
bool kafka_metadata_read(WireReader *wire, Bytes topic, KafkaMetadata *metadata, Arena *arena,
                         Error *error) {
    *metadata = (KafkaMetadata){.topic_id = BYTES("")};
    wire_int32(wire);
    if (!metadata_read_brokers(wire, metadata, arena, error)) return false;
    metadata->cluster_id = wire_string(wire);
    wire_int32(wire);
    bool is_single = wire_count(wire, 1) == 1;
    metadata->topic_code = wire_int16(wire);
    if (!is_single || !bytes_equal(wire_string(wire), topic)) wire->reader.failed = true;
    if (wire->version >= 10) {
        Bytes id = reader_bytes(&wire->reader, KAFKA_ID_SIZE);
        if (!bytes_equal(id, (Bytes){metadata_no_id, KAFKA_ID_SIZE})) metadata->topic_id = id;
    }
    reader_uint8(&wire->reader);
    return metadata_read_partitions(wire, metadata, arena, error) &&
           wire_check(wire, "Metadata", error);
}
