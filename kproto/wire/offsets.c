#include "kproto/wire/offsets.h"

void kafka_list_offsets_write_head(WireWriter *wire, Bytes topic, size_t count, bool committed) {
    wire_put_int32(wire, KAFKA_NOT_A_REPLICA);
    wire_put_int8(wire, (int8_t)committed);
    wire_put_topic(wire, topic, count);
}

void kafka_list_offsets_write(WireWriter *wire, int32_t partition, int32_t leader_epoch,
                              int64_t time_ms) {
    wire_put_int32(wire, partition);
    if (wire->version >= 4) wire_put_int32(wire, leader_epoch);
    wire_put_int64(wire, time_ms);
}

void kafka_epoch_end_write_head(WireWriter *wire, Bytes topic, size_t count) {
    if (wire->version >= 3) wire_put_int32(wire, KAFKA_NOT_A_REPLICA);
    wire_put_topic(wire, topic, count);
}

void kafka_epoch_end_write(WireWriter *wire, int32_t partition, int32_t leader_epoch,
                           int32_t earlier_epoch) {
    wire_put_int32(wire, partition);
    wire_put_int32(wire, leader_epoch);
    wire_put_int32(wire, earlier_epoch);
}

uint32_t kafka_offsets_read_head(WireReader *wire, Bytes topic, int32_t *throttle_ms) {
    *throttle_ms = wire_int32(wire);
    return wire_topic(wire, topic);
}

// ListOffsets           partition error time offset epoch
// OffsetForLeaderEpoch  error partition epoch offset
KafkaOffsetAnswer kafka_offsets_read(WireReader *wire, KafkaApi api) {
    KafkaOffsetAnswer answer;
    if (api == KAFKA_API_LIST_OFFSETS) {
        answer.partition = wire_int32(wire);
        answer.code = wire_int16(wire);
        wire_int64(wire);
        answer.offset = wire_int64(wire);
        if (wire->version >= 4) wire_int32(wire);
    } else {
        answer.code = wire_int16(wire);
        answer.partition = wire_int32(wire);
        wire_int32(wire);
        answer.offset = wire_int64(wire);
    }
    return answer;
}
