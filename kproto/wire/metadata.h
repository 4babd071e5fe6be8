// metadata.h: the Metadata request: which brokers there are, and which of them leads each partition
// of a topic. It never lets the broker create the topic.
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
    const KafkaBroker *controller; // NULL if unknown.
    uint32_t topic_count;

    Bytes topic;
    int16_t topic_code;
    bool is_internal;
    Bytes topic_id;       // Empty if unknown.
    KafkaLeader *leaders; // By partition. One that the reply passed over has no leader.
    uint32_t partition_count, replica_count;
} KafkaMetadata;

void kafka_metadata_write(WireWriter *wire, Bytes topic);
MUST_CHECK bool kafka_metadata_read(WireReader *wire, Bytes topic, KafkaMetadata *metadata,
                                    Arena *arena, Error *error);

// Also asks what we may do to the topic. The answer follows what `kafka_metadata_read` reads.
enum { KAFKA_RIGHT_READ = 1 << 3, KAFKA_RIGHT_WRITE = 1 << 4, KAFKA_RIGHTS_UNTOLD = INT32_MIN };
void kafka_metadata_write_for_rights(WireWriter *wire, Bytes topic);
int32_t kafka_metadata_read_rights(WireReader *wire);

// The same for all topics, or for none. After the head, read each of `topic_count` topics in turn.
void kafka_metadata_write_many(WireWriter *wire, bool wants_all);
MUST_CHECK bool kafka_metadata_read_head(WireReader *wire, KafkaMetadata *metadata, Arena *arena,
                                         Error *error);
MUST_CHECK bool kafka_metadata_read_topic(WireReader *wire, KafkaMetadata *metadata, Arena *arena,
                                          Error *error);

#endif
