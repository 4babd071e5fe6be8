// kafka.h: a Kafka topic as a source. Chunk partitions are the topic's own, and the backlog counts
// offsets. A bounded source fixes each partition's end when it opens.
#ifndef ENGINE_SOURCE_KAFKA_H
#define ENGINE_SOURCE_KAFKA_H

#include "engine/source/source.h"
#include "kproto/consumer.h"

#define KAFKA_URI_PREFIX "kafka://"

enum { KAFKA_TOPIC_SIZE_MAX = 249 }; // Kafka's own limit.

static inline bool uri_is_kafka(const char *uri) {
    return bytes_start_with(bytes_of(uri), BYTES(KAFKA_URI_PREFIX));
}

bool kafka_name_is_legal(Bytes name, size_t size_max); // Letters, digits and ".-_".

// The topic is the URI's end. `role` is "source" or "sink", for messages.
MUST_CHECK bool kafka_uri_split(const char *uri, const char *role, Bytes *brokers, Bytes *topic,
                                Error *error);

// All that this points to must outlive the source.
typedef struct {
    const char *uri;               // kafka://host[:port][,host[:port]...]/topic
    const KafkaSettings *settings; // NULL for the defaults.
    KafkaBound start, end;         // The end is exclusive.
    bool follow;                   // With an `end` too, it waits for those offsets or that time.
    bool continue_on_gap;          // Offsets that are gone bring a warning, not ERROR_DATA_LOST.
    // For a table: a tombstone is kept, as a value of size 0. So is an empty value.
    bool keep_tombstones;
    bool keep_empty_values; // But no tombstones. In Protobuf, one is a message of zeros.
    bool splits_frames;     // Each of Striim's frames in a message is a record.
    // How long an outage may last before ERROR_BROKER_LOST; INT64_MAX for ever.
    int64_t start_patience_ms, patience_ms;
    const Latch *stop;
    Warnings warnings;
    KafkaShare share;
    uint32_t fixed_count; // If this is not 0, it fails once the topic has more or fewer partitions.
} KafkaSourceOptions;

// Connects, and finds the topic and where to start and end. NULL on failure.
MUST_CHECK Source *kafka_source_open(const KafkaSourceOptions *options, Error *error);

// Reads what the source's `save` appended. The place borrows from that.
MUST_CHECK bool kafka_place_unpack(Bytes packed, KafkaPlace *place, Arena *arena, Error *error);

#endif
