// kafka.h: a Kafka topic as a source. Chunk partitions are the topic's own, and the backlog counts
// offsets. A bounded source fixes each partition's end when it opens.
#ifndef ENGINE_SOURCE_KAFKA_H
#define ENGINE_SOURCE_KAFKA_H

#include "engine/source/source.h"
#include "kproto/bound.h"
#include "kproto/settings.h"

#define KAFKA_URI_PREFIX "kafka://"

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
    // How long an outage may last before ERROR_BROKER_LOST. With 0: 5 s at the start, then 5
    // minutes, or for ever when following.
    int64_t broker_timeout_ms;
    const Latch *stop;
    Warnings warnings;
} KafkaSourceOptions;

// Connects, and finds the topic and where to start and end. NULL on failure.
MUST_CHECK Source *kafka_source_open(const KafkaSourceOptions *options, Error *error);

#endif
