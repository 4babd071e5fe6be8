// offsets.h: the two requests that a leader answers with an offset. ListOffsets finds a log's ends
// or a time in it, and OffsetForLeaderEpoch finds where an earlier leader's records end.
//
// A request is its head, then `count` partitions. A reply's head says how many answers follow.
#ifndef KPROTO_WIRE_OFFSETS_H
#define KPROTO_WIRE_OFFSETS_H

#include "kproto/wire/api.h"

enum { KAFKA_TIME_LATEST = -1, KAFKA_TIME_EARLIEST = -2 };

typedef struct {
    int32_t partition;
    int16_t code;
    int64_t offset; // Negative if there is no such time or epoch.
} KafkaOffsetAnswer;

void kafka_list_offsets_write_head(WireWriter *wire, Bytes topic, size_t count, bool committed);
void kafka_list_offsets_write(WireWriter *wire, int32_t partition, int32_t leader_epoch,
                              int64_t time_ms);

void kafka_epoch_end_write_head(WireWriter *wire, Bytes topic, size_t count);
void kafka_epoch_end_write(WireWriter *wire, int32_t partition, int32_t leader_epoch,
                           int32_t earlier_epoch);

uint32_t kafka_offsets_read_head(WireReader *wire, Bytes topic, int32_t *throttle_ms);
KafkaOffsetAnswer kafka_offsets_read(WireReader *wire, KafkaApi api);

#endif
