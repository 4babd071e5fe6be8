// Where a Kafka source has come to, as a checkpoint holds it and as lag monitors see it.
//
//   place := topic_id count {offset epoch}
#include "base/memory.h"
#include "base/pack.h"
#include "engine/source/kafka_chunk.h"

enum { ANNOUNCE_TIMEOUT_MS = 2000 };

bool kafka_place_unpack(Bytes packed, KafkaPlace *place, Arena *arena, Error *error) {
    Reader reader = {.input = packed};
    place->topic_id = unpack_bytes(&reader);
    KafkaPosition *positions =
        unpack_array(&reader, &place->count, sizeof *positions, arena, error);
    if (positions == NULL) return false;
    for (uint32_t at = 0; at < place->count; at++) {
        positions[at].offset = reader_zigzag(&reader);
        positions[at].epoch = (int32_t)reader_zigzag(&reader);
    }
    place->positions = positions;
    return !reader.failed || error_set(error, ERROR_CHECKPOINT, "a topic's offsets are damaged");
}

bool kafka_source_resume(Source *source, Bytes packed, Error *error) {
    if (packed.size == 0) return true;
    Arena arena = {0};
    KafkaPlace place;
    bool resumed = kafka_place_unpack(packed, &place, &arena, error) &&
                   kafka_consumer_resume(((KafkaSource *)source)->consumer, &place, error);
    arena_release(&arena);
    return resumed;
}

bool kafka_source_save(Source *source, Buffer *place, Error *error) {
    const KafkaConsumer *consumer = ((KafkaSource *)source)->consumer;
    uint32_t count = kafka_consumer_partition_count(consumer);
    pack_bytes(place, kafka_consumer_topic_id(consumer));
    buffer_append_varint(place, count);
    for (uint32_t partition = 0; partition < count; partition++) {
        KafkaPosition position = kafka_consumer_position(consumer, partition);
        pack_signed(place, position.offset);
        pack_signed(place, position.epoch);
    }
    return buffer_check(place, error);
}

static bool kafka_source_commit_offsets(KafkaSource *kafka, const char *group, Error *error) {
    if (kafka->admin == NULL) {
        kafka->access.timeout_ms = ANNOUNCE_TIMEOUT_MS;
        kafka->admin = kafka_admin_open(&kafka->access, error);
        if (kafka->admin == NULL) return false;
    }
    uint32_t count = kafka_consumer_partition_count(kafka->consumer);
    int64_t *offsets = memory_allocate(count, sizeof *offsets, error);
    if (offsets == NULL) return false;
    for (uint32_t partition = 0; partition < count; partition++) {
        offsets[partition] = kafka_consumer_position(kafka->consumer, partition).offset;
    }
    bool committed =
        kafka_admin_commit_offsets(kafka->admin, group, kafka->topic, offsets, count, error);
    memory_free(offsets);
    return committed;
}

// No result depends on these offsets, so a failure only brings a warning.
void kafka_source_announce(Source *source, const char *job) {
    KafkaSource *kafka = (KafkaSource *)source;
    Error error;
    if (kafka_source_commit_offsets(kafka, job, &error) || kafka->has_warned_of_group) return;
    kafka->has_warned_of_group = true;
    error_wrap(&error, "lag monitors may be behind: could not commit offsets to group \"%s\"", job);
    error_hint(&error, "each commit tries again");
    warnings_give(kafka->warnings, &error);
}
