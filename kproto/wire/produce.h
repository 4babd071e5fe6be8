// produce.h: the Produce request, with acks=all and one batch for each partition that it names.
#ifndef KPROTO_WIRE_PRODUCE_H
#define KPROTO_WIRE_PRODUCE_H

#include "kproto/wire/codes.h"
#include "kproto/wire/wire.h"

// A request is written as its partitions are chosen, so its counts grow in place.
typedef struct {
    WireWriter wire;
    size_t topic_count_at, partition_count_at;
} KafkaProduceWriter;

KafkaProduceWriter kafka_produce_write_head(WireWriter wire, const char *transactional_id,
                                            int32_t timeout_ms);
void kafka_produce_write_topic(KafkaProduceWriter *writer, Bytes topic);
void kafka_produce_write_batch(KafkaProduceWriter *writer, uint32_t partition, Bytes header,
                               Bytes body);

// Set `wire`, and leave the rest zero.
typedef struct {
    WireReader *wire;
    bool has_begun;
    uint32_t topics_left, partitions_left;
    Bytes topic;
    int64_t offset;      // Where that partition has put the batch; negative if it does not say.
    int32_t throttle_ms; // Known at the end.
} KafkaProduceReader;

// Reads the answer for one partition. False at the end of the reply: then check `wire`.
bool kafka_produce_read(KafkaProduceReader *reader, uint32_t *partition, KafkaVerdict *verdict);

#endif
