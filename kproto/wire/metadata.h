// metadata.h: the Metadata request, for one topic: which brokers there are, and which of them leads
// each partition. It never lets the broker create the topic.
#ifndef KPROTO_WIRE_METADATA_H
#define KPROTO_WIRE_METADATA_H

#include "base/arena.h"
#include "kproto/wire/wire.h"

enum { KAFKA_BROKERS_MAX = 10000, KAFKA_PARTITIONS_MAX = 100000, KAFKA_ID_SIZE = 16 };

typedef struct {
    int32_t node, port;
    Bytes host;
} KafkaBroker;

typedef struct {
    const KafkaBroker *broker; // NULL while there is none.
    int32_t epoch;             // -1 if unknown.
} KafkaLeader;

// Text is borrowed from the reply.
typedef struct {
    Bytes cluster_id; // Empty if unknown.
    KafkaBroker *brokers;
    uint32_t broker_count;
    int16_t topic_code;
    Bytes topic_id;       // Empty if unknown.
    KafkaLeader *leaders; // By partition. One that the reply passed over has no leader.
    uint32_t partition_count;
} KafkaMetadata;

void kafka_metadata_write(WireWriter *wire, Bytes topic);
MUST_CHECK bool kafka_metadata_read(WireReader *wire, Bytes topic, KafkaMetadata *metadata,
                                    Arena *arena, Error *error);

#endif
