// kafka_chunk.h: what the parts of the Kafka source share.
#ifndef ENGINE_SOURCE_KAFKA_CHUNK_H
#define ENGINE_SOURCE_KAFKA_CHUNK_H

#include <pthread.h>

#include "engine/source/kafka.h"
#include "kproto/admin.h"
#include "kproto/log/records.h"

typedef struct KafkaChunk {
    Chunk chunk;
    KafkaRun run;
    KafkaRecords records;
    Buffer tombstones;
    Arena frames;
    const uint32_t *owners;  // The message of each record, where they were split; else NULL.
    struct KafkaChunk *next; // In whichever list holds it.
} KafkaChunk;

typedef struct {
    Source source;
    char topic[KAFKA_TOPIC_SIZE_MAX + 1];
    KafkaSettings settings;
    bool keep_tombstones, keep_empty_values, splits_frames;
    uint32_t fixed_count;
    KafkaConsumer *consumer;
    Warnings warnings;

    KafkaAccess access; // For the job's group.
    KafkaAdmin *admin;
    bool has_warned_of_group;

    pthread_mutex_t lock; // For `unused`.
    KafkaChunk *unused;   // The last released comes first: its memory is still in a cache.
} KafkaSource;

static inline KafkaRecord kafka_chunk_record_at(const Chunk *chunk, uint32_t index) {
    const KafkaChunk *own = (const KafkaChunk *)chunk;
    return kafka_records_at(&own->records, own->owners != NULL ? own->owners[index] : index);
}

MUST_CHECK bool kafka_chunk_split_frames(KafkaChunk *own, Error *error); // Once it is loaded.

// The work of `add_lanes`, for any source whose records are like Kafka's.
typedef KafkaRecord KafkaRecordFinder(const Chunk *chunk, uint32_t index);
MUST_CHECK bool kafka_lanes_add(const Source *source, const Chunk *chunk,
                                KafkaRecordFinder *record_at, uint32_t first, LaneSet lanes,
                                Batch *batch, Arena *arena, Error *error);

// The methods of these names.
MUST_CHECK bool kafka_source_sample(Source *source, uint64_t count, Sampler sampler, Error *error);
MUST_CHECK bool kafka_source_add_lanes(Source *source, const Chunk *chunk, uint32_t first,
                                       LaneSet lanes, Batch *batch, Arena *arena, Error *error);
MUST_CHECK bool kafka_source_resume(Source *source, Bytes packed, Error *error);
MUST_CHECK bool kafka_source_save(Source *source, Buffer *place, Error *error);
void kafka_source_announce(Source *source, const char *job);

#endif
