// sinks.h: all that one query writes to: its results, its dead letters and its late records.
// Those that are topics lie on one cluster and share a producer, and so its transactions.
#ifndef ENGINE_SINK_SINKS_H
#define ENGINE_SINK_SINKS_H

#include "engine/sink/sink.h"

enum { SINKS_MAX = 3 };

// It must not move once it is open.
typedef struct {
    const QuerySettings *settings;
    Sink *results, *dead_letters, *late; // The last two may be NULL, and any may be the same.
    Sink *all[SINKS_MAX];                // Each of them once.
    uint32_t count;

    const char *first_topic; // NULL if none is a topic.
    KafkaAccess access;
    KafkaTopicFacts facts[SINKS_MAX];
    KafkaProducer *producer; // Once it is connected.
} Sinks;

// Opens the files, changing none that exists, and connects to nothing. Close it even if this fails.
MUST_CHECK bool sinks_open(Sinks *sinks, const QuerySettings *settings, Error *error);
void sinks_close(Sinks *sinks);

// Creates the topics that are missing. It does nothing if there are none.
MUST_CHECK bool sinks_create_topics(Sinks *sinks, Error *error);

// After that. `options` says whether there are transactions; its `access` is filled in here.
MUST_CHECK bool sinks_connect(Sinks *sinks, KafkaProducerOptions options, Error *error);

// Refuses results with no keys for a topic that is to be created compacted.
MUST_CHECK bool sinks_check_keys(const Sinks *sinks, Error *error);

// Once they are connected, and from any thread: another topic for results, in the same
// transactions. If it is missing, it is created as the results' own would be.
MUST_CHECK KafkaTopic *sinks_route(const Sinks *sinks, const char *topic, Error *error);

// Then each goes back to its mark, if one has its name.
MUST_CHECK bool sinks_begin(Sinks *sinks, const SinkMark *marks, size_t mark_count, Error *error);

// Whether anything, or only a topic, has been written since the last seal.
bool sinks_are_written(const Sinks *sinks, bool topics_only);

// For a query with nothing to write: fails if its producer has, or has been fenced.
MUST_CHECK bool sinks_check(const Sinks *sinks, Error *error);

// Syncs the files, and gives a mark for each sink that a later run can check.
MUST_CHECK bool sinks_seal(Sinks *sinks, SinkMark marks[SINKS_MAX], uint32_t *mark_count,
                           Error *error);

// What a checkpoint knows the sink by, wherever it is reached from: a topic, a file's own name
// without its folder, or "-".
const char *sink_short_name(const Sink *sink);

#endif
