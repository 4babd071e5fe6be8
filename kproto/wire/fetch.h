// fetch.h: the Fetch request, for one topic, with no session and no reading from followers. A reply
// is read while it arrives: its head, then for each partition a head and that many bytes of
// batches. A read that fails may only need more bytes.
#ifndef KPROTO_WIRE_FETCH_H
#define KPROTO_WIRE_FETCH_H

#include "kproto/wire/api.h"

typedef struct {
    int32_t partition, leader_epoch;
    int64_t offset;
    int32_t bytes_max;
} KafkaFetchItem;

// The limits are soft: the first batch of the first partition that has any comes whole.
typedef struct {
    Bytes topic;
    bool committed;
    int32_t wait_ms, bytes_min, bytes_max;
    const KafkaFetchItem *items; // Served in this order.
    size_t item_count;
} KafkaFetch;

typedef struct {
    int32_t throttle_ms;
    int16_t code;
    uint32_t partition_count;
} KafkaFetchHead;

enum { KAFKA_ABORTED_SIZE = 16 }; // A producer id, and its transaction's first offset.

typedef struct {
    int32_t partition;
    int16_t code;
    int64_t high_watermark;
    int64_t last_stable; // Where the first open transaction starts, else the high watermark.
    Bytes aborted;       // Transactions, in any order.
    size_t records_size;
} KafkaPartitionHead;

void kafka_fetch_write(WireWriter *wire, const KafkaFetch *fetch);
KafkaFetchHead kafka_fetch_read_head(WireReader *wire, Bytes topic);
KafkaPartitionHead kafka_fetch_read_partition(WireReader *wire);

#endif
