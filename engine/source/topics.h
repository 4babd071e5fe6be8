// topics.h: all the topics that a pattern names, as one source. Its partitions are theirs, numbered
// in the order in which they were found. When following, it looks for new topics every few seconds,
// and reads those from their starts. There is no order between topics.
#ifndef ENGINE_SOURCE_TOPICS_H
#define ENGINE_SOURCE_TOPICS_H

#include "engine/source/kafka.h"

enum { PATTERN_TOPICS_MAX = 1000 };

// A pattern has `*` for any characters, `?` for one, and `,` between alternatives.
bool uri_has_topic_pattern(const char *uri);
bool topic_matches(Bytes pattern, Bytes topic);

// It leaves out Kafka's own topics, and those of the `written` URIs, any of which may be NULL.
MUST_CHECK Source *topics_source_open(const KafkaSourceOptions *options, const char *const *written,
                                      size_t written_count, Error *error);

typedef struct {
    Bytes name;
    Bytes place;       // As a Kafka source saves it.
    uint32_t *numbers; // Of its partitions among the source's.
    uint32_t partition_count;
} TopicPlace;

typedef struct {
    TopicPlace *topics;
    uint32_t count;
} TopicsPlace;

// What this source's `save` appends starts so, and a single topic's never does.
#define TOPICS_PLACE_MARK BYTES("\x01*")

static inline bool place_has_topics(Bytes packed) {
    return bytes_start_with(packed, TOPICS_PLACE_MARK);
}

// The place borrows from the bytes.
MUST_CHECK bool topics_place_unpack(Bytes packed, TopicsPlace *place, Arena *arena, Error *error);

#endif
