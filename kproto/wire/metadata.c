#include "kproto/wire/metadata.h"

#include <stdlib.h>

enum {
    METADATA_BROKER_SIZE_MIN = 10,
    METADATA_TOPIC_SIZE_MIN = 5,
    METADATA_PARTITION_SIZE_MIN = 16
};

static const uint8_t metadata_no_id[KAFKA_ID_SIZE];

static void metadata_write_tail(WireWriter *wire, bool wants_rights) {
    wire_put_int8(wire, 0);                                                // Create nothing.
    if (wire->version >= 8 && wire->version <= 10) wire_put_int8(wire, 0); // No cluster rights.
    if (wire->version >= 8) wire_put_int8(wire, wants_rights ? 1 : 0);
    wire_put_no_tags(wire);
}

static void metadata_write_one(WireWriter *wire, Bytes topic, bool wants_rights) {
    wire_put_count(wire, 1);
    if (wire->version >= 10) buffer_append(wire->buffer, (Bytes){metadata_no_id, KAFKA_ID_SIZE});
    wire_put_string(wire, topic);
    wire_put_no_tags(wire);
    metadata_write_tail(wire, wants_rights);
}

void kafka_metadata_write(WireWriter *wire, Bytes topic) {
    metadata_write_one(wire, topic, false);
}

void kafka_metadata_write_for_rights(WireWriter *wire, Bytes topic) {
    metadata_write_one(wire, topic, true);
}

int32_t kafka_metadata_read_rights(WireReader *wire) {
    int32_t rights = wire->version >= 8 ? wire_int32(wire) : KAFKA_RIGHTS_UNTOLD;
    return wire->reader.failed ? KAFKA_RIGHTS_UNTOLD : rights;
}

void kafka_metadata_write_many(WireWriter *wire, bool wants_all) {
    wire_put_count(wire, wants_all ? SIZE_MAX : 0); // Either form of a count wraps to its null.
    metadata_write_tail(wire, false);
}

static int metadata_compare_brokers(const void *left, const void *right) {
    int32_t first = ((const KafkaBroker *)left)->node, second = ((const KafkaBroker *)right)->node;
    return (first > second) - (first < second);
}

static const KafkaBroker *metadata_find_broker(const KafkaMetadata *metadata, int32_t node) {
    KafkaBroker wanted = {.node = node};
    return node < 0 ? NULL
                    : bsearch(&wanted, metadata->brokers, metadata->broker_count, sizeof wanted,
                              metadata_compare_brokers);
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
static uint32_t metadata_read_partition(WireReader *wire, KafkaMetadata *metadata,
                                        KafkaLeader *leader) {
    wire_int16(wire);
    uint32_t index = (uint32_t)wire_int32(wire);
    leader->broker = metadata_find_broker(metadata, wire_int32(wire));
    leader->epoch = wire->version >= 7 ? wire_int32(wire) : -1;
    size_t replicas = wire_array(wire, sizeof(int32_t)).size / sizeof(int32_t);
    metadata->replica_count = MAX(metadata->replica_count, (uint32_t)replicas);
    wire_array(wire, sizeof(int32_t));
    if (wire->version >= 5) wire_array(wire, sizeof(int32_t));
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

// reply := throttle brokers cluster_id controller [topic] ...
bool kafka_metadata_read_head(WireReader *wire, KafkaMetadata *metadata, Arena *arena,
                              Error *error) {
    *metadata = (KafkaMetadata){0};
    wire_int32(wire);
    if (!metadata_read_brokers(wire, metadata, arena, error)) return false;
    metadata->cluster_id = wire_string(wire);
    metadata->controller = metadata_find_broker(metadata, wire_int32(wire));
    metadata->topic_count = wire_count(wire, METADATA_TOPIC_SIZE_MIN);
    return wire_check(wire, "Metadata", error);
}

// topic := error name id is_internal [partition] rights
bool kafka_metadata_read_topic(WireReader *wire, KafkaMetadata *metadata, Arena *arena,
                               Error *error) {
    metadata->topic_code = wire_int16(wire);
    metadata->topic = wire_string(wire);
    metadata->topic_id = reader_bytes(&wire->reader, wire->version >= 10 ? KAFKA_ID_SIZE : 0);
    if (bytes_equal(metadata->topic_id, (Bytes){metadata_no_id, KAFKA_ID_SIZE})) {
        metadata->topic_id.size = 0;
    }
    metadata->is_internal = reader_uint8(&wire->reader) != 0;
    metadata->partition_count = metadata->replica_count = 0;
    if (!metadata_read_partitions(wire, metadata, arena, error)) return false;
    if (--metadata->topic_count > 0) { // Nothing that we need follows the last one's partitions.
        if (wire->version >= 8) wire_int32(wire);
        wire_skip_tags(wire);
    }
    return wire_check(wire, "Metadata", error);
}

bool kafka_metadata_read(WireReader *wire, Bytes topic, KafkaMetadata *metadata, Arena *arena,
                         Error *error) {
    if (!kafka_metadata_read_head(wire, metadata, arena, error)) return false;
    if (metadata->topic_count != 1) wire->reader.failed = true;
    if (!kafka_metadata_read_topic(wire, metadata, arena, error)) return false;
    if (!bytes_equal(metadata->topic, topic)) wire->reader.failed = true;
    return wire_check(wire, "Metadata", error);
}
