#include "kproto/wire/fetch.h"

void kafka_fetch_write(WireWriter *wire, const KafkaFetch *fetch) {
    wire_put_int32(wire, KAFKA_NOT_A_REPLICA);
    wire_put_int32(wire, fetch->wait_ms);
    wire_put_int32(wire, fetch->bytes_min);
    wire_put_int32(wire, fetch->bytes_max);
    wire_put_int8(wire, (int8_t)fetch->committed);
    if (wire->version >= 7) { // Session 0 at epoch -1 is no session.
        wire_put_int32(wire, 0);
        wire_put_int32(wire, -1);
    }
    wire_put_topic(wire, fetch->topic, fetch->item_count);
    for (size_t index = 0; index < fetch->item_count; index++) {
        const KafkaFetchItem *item = &fetch->items[index];
        wire_put_int32(wire, item->partition);
        if (wire->version >= 9) wire_put_int32(wire, item->leader_epoch);
        wire_put_int64(wire, item->offset);
        if (wire->version >= 5) wire_put_int64(wire, -1); // A follower's log start.
        wire_put_int32(wire, item->bytes_max);
    }
    if (wire->version >= 7) wire_put_count(wire, 0);           // Topics to drop from the session.
    if (wire->version >= 11) wire_put_string(wire, BYTES("")); // Our rack.
}

// reply := throttle error session [topic [partition]]
KafkaFetchHead kafka_fetch_read_head(WireReader *wire, Bytes topic) {
    KafkaFetchHead head = {.throttle_ms = wire_int32(wire)};
    if (wire->version >= 7) {
        head.code = wire_int16(wire);
        wire_int32(wire);
    }
    head.partition_count = wire_topic(wire, topic);
    return head;
}

// partition := index error high_watermark last_stable log_start [aborted] preferred_replica records
KafkaPartitionHead kafka_fetch_read_partition(WireReader *wire) {
    KafkaPartitionHead head = {.partition = wire_int32(wire)};
    head.code = wire_int16(wire);
    head.high_watermark = wire_int64(wire);
    head.last_stable = wire_int64(wire);
    if (head.last_stable < 0) head.last_stable = head.high_watermark;
    if (wire->version >= 5) wire_int64(wire);
    head.aborted = wire_array(wire, KAFKA_ABORTED_SIZE);
    if (wire->version >= 11) wire_int32(wire);
    int32_t size = wire_int32(wire);
    if (size < -1) wire->reader.failed = true;
    head.records_size = size < 0 ? 0 : (size_t)size;
    return head;
}
