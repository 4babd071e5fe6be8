#include "kproto/wire/produce.h"

enum { PRODUCE_ACKS_ALL = -1, PRODUCE_ITEM_SIZE_MIN = 6 };

static void produce_count_one_more(Buffer *buffer, size_t count_at) {
    if (buffer->failed) return;
    store_be32(buffer->data + count_at, load_be32(buffer->data + count_at) + 1);
}

KafkaProduceWriter kafka_produce_write_head(WireWriter wire, const char *transactional_id,
                                            int32_t timeout_ms) {
    wire_put_text(&wire, transactional_id);
    wire_put_int16(&wire, PRODUCE_ACKS_ALL);
    wire_put_int32(&wire, timeout_ms);
    KafkaProduceWriter writer = {.wire = wire, .topic_count_at = wire.buffer->size};
    wire_put_count(&wire, 0);
    return writer;
}

void kafka_produce_write_topic(KafkaProduceWriter *writer, Bytes topic) {
    produce_count_one_more(writer->wire.buffer, writer->topic_count_at);
    wire_put_string(&writer->wire, topic);
    writer->partition_count_at = writer->wire.buffer->size;
    wire_put_count(&writer->wire, 0);
}

void kafka_produce_write_batch(KafkaProduceWriter *writer, uint32_t partition, Bytes header,
                               Bytes body) {
    produce_count_one_more(writer->wire.buffer, writer->partition_count_at);
    wire_put_int32(&writer->wire, (int32_t)partition);
    wire_put_count(&writer->wire, header.size + body.size);
    buffer_append(writer->wire.buffer, header);
    buffer_append(writer->wire.buffer, body);
}

// reply := [topic [partition error offset time log_start [record message] message]] throttle
bool kafka_produce_read(KafkaProduceReader *reader, uint32_t *partition, KafkaVerdict *verdict) {
    WireReader *wire = reader->wire;
    if (!reader->has_begun) reader->topics_left = wire_count(wire, PRODUCE_ITEM_SIZE_MIN);
    reader->has_begun = true;
    for (; reader->partitions_left == 0; reader->topics_left--) {
        if (reader->topics_left == 0) {
            reader->throttle_ms = wire_int32(wire);
            return false;
        }
        reader->topic = wire_string(wire);
        reader->partitions_left = wire_count(wire, PRODUCE_ITEM_SIZE_MIN);
    }
    reader->partitions_left--;
    *partition = (uint32_t)wire_int32(wire);
    *verdict = (KafkaVerdict){.code = wire_int16(wire), .topic = reader->topic};
    reader->offset = (int64_t)reader_uint64(&wire->reader);
    reader_bytes(&wire->reader, (wire->version >= 5 ? 2 : 1) * sizeof(int64_t));
    if (wire->version >= 8) {
        for (uint32_t left = wire_count(wire, PRODUCE_ITEM_SIZE_MIN); left > 0; left--) {
            wire_int32(wire);
            Bytes message = wire_string(wire);
            if (verdict->message.size == 0) verdict->message = message;
        }
        Bytes message = wire_string(wire);
        if (verdict->message.size == 0) verdict->message = message;
    }
    return !wire->reader.failed;
}
