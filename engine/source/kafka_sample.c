// Shows a sampler the first records of each partition: the same ones in the same order, however the
// brokers' replies are cut or timed. Each partition gives an equal share; if some have less, a
// second pass takes the rest from the first that have more. A few partitions are fetched at once,
// and their chunks wait, unloaded, for their turn.
#include "base/memory.h"
#include "engine/source/kafka_chunk.h"

enum {
    SAMPLE_WINDOW = 8,         // Partitions being fetched at once.
    SAMPLE_RECORD_BYTES = 256, // A guess, to size the fetches.
};
#define SAMPLE_SIP_BYTES_MIN (16 * KIB)
#define SAMPLE_SIP_BYTES_MAX (1 * MIB)

typedef struct {
    int64_t shown_until; // The offset after the last record shown.
    int64_t end;         // What could be read when it was first heard from.
    bool has_end, is_exhausted;
    KafkaChunk *first, *last; // Waiting.
} SamplePartition;

typedef struct {
    Source *source;
    KafkaConsumer *consumer;
    Sampler sampler;
    SamplePartition *partitions;
    uint32_t partition_count;
    uint64_t shown;
    bool enough;
} KafkaSample;

// Takes one chunk from the brokers and sets it to wait, unless its partition's turn has passed.
static bool sample_receive(KafkaSample *sample, uint32_t current, Error *error) {
    Source *source = sample->source;
    Chunk *chunk;
    SourceStatus status = source->methods->next(source, -1, NULL, &chunk, error);
    if (status == SOURCE_END) sample->partitions[current].is_exhausted = true;
    if (status != SOURCE_CHUNK) return status != SOURCE_FAILED;
    if (chunk->partition != current) kafka_consumer_pause(sample->consumer, chunk->partition, true);
    if (chunk->partition < current || chunk->partition >= sample->partition_count) {
        source->methods->release(source, chunk);
        return true;
    }
    SamplePartition *partition = &sample->partitions[chunk->partition];
    KafkaChunk *own = (KafkaChunk *)chunk;
    own->next = NULL;
    *(partition->first == NULL ? &partition->first : &partition->last->next) = own;
    partition->last = own;
    return true;
}

static void sample_release_first(KafkaSample *sample, SamplePartition *partition) {
    KafkaChunk *own = partition->first;
    partition->first = own->next;
    sample->source->methods->release(sample->source, &own->chunk);
}

// Shows what is new in the partition's first waiting chunk, until the total reaches `goal`.
static bool sample_show(KafkaSample *sample, SamplePartition *partition, uint64_t goal,
                        Error *error) {
    Source *source = sample->source;
    KafkaRun *run = &partition->first->run;
    Chunk *chunk = &partition->first->chunk;
    if (!partition->has_end) partition->end = run->readable;
    partition->has_end = true;
    run->from = MAX(run->from, partition->shown_until);
    run->until = MIN(run->until, partition->end);
    // A damaged batch only ends the sample here: the run reports it, after the rows before it.
    bool is_sound = source->methods->load(source, chunk, error);
    if (!is_sound && sample->shown + chunk->count == 0) return false;
    bool is_cut = chunk->count > goal - sample->shown;
    partition->is_exhausted = !is_cut && (!is_sound || chunk->last || run->until == partition->end);
    if (is_cut) chunk->count = (uint32_t)(goal - sample->shown);
    if (chunk->count == 0) return true;
    sample->shown += chunk->count;
    partition->shown_until = source->methods->locate(source, chunk, chunk->count - 1).offset + 1;
    return sample->sampler.visit(sample->sampler.context, chunk, &sample->enough, error);
}

static bool sample_partition(KafkaSample *sample, uint32_t index, uint64_t goal, Error *error) {
    SamplePartition *partition = &sample->partitions[index];
    while (!partition->is_exhausted && !sample->enough && sample->shown < goal) {
        if (partition->first == NULL) {
            kafka_consumer_pause(sample->consumer, index, false);
            if (!sample_receive(sample, index, error)) return false;
            continue;
        }
        if (!sample_show(sample, partition, goal, error)) return false;
        sample_release_first(sample, partition);
    }
    kafka_consumer_pause(sample->consumer, index, true);
    while (partition->first != NULL) {
        sample_release_first(sample, partition);
    }
    return true;
}

// Takes up to `share` more records from each partition, and stops when `most` have been shown.
static bool sample_pass(KafkaSample *sample, uint64_t share, uint64_t most, Error *error) {
    uint64_t sip_bytes =
        MIN(share, SAMPLE_SIP_BYTES_MAX / SAMPLE_RECORD_BYTES) * SAMPLE_RECORD_BYTES;
    kafka_consumer_rewind(sample->consumer, (size_t)MAX(sip_bytes, SAMPLE_SIP_BYTES_MIN));
    uint32_t count = sample->partition_count, started = 0;
    for (uint32_t index = 0; index < count; index++) {
        kafka_consumer_pause(sample->consumer, index, true);
    }
    for (uint32_t index = 0; index < count && !sample->enough && sample->shown < most; index++) {
        for (; started < MIN(index + SAMPLE_WINDOW, count); started++) {
            kafka_consumer_pause(sample->consumer, started,
                                 sample->partitions[started].is_exhausted);
        }
        uint64_t goal = sample->shown + MIN(share, most - sample->shown);
        if (!sample_partition(sample, index, goal, error)) return false;
    }
    return true;
}

static bool sample_what_is_there(KafkaSample *sample, uint64_t count, Error *error) {
    sample->partition_count = sample->source->partition_count;
    sample->partitions =
        memory_allocate(sample->partition_count, sizeof *sample->partitions, error);
    if (sample->partitions == NULL) return false;
    uint64_t share = count == UINT64_MAX ? count : (count - 1) / sample->partition_count + 1;
    bool is_sound = sample_pass(sample, share, UINT64_MAX, error);
    if (is_sound && !sample->enough && sample->shown < count) {
        is_sound = sample_pass(sample, count - sample->shown, count, error);
    }
    for (uint32_t index = 0; index < sample->partition_count; index++) {
        while (sample->partitions[index].first != NULL) {
            sample_release_first(sample, &sample->partitions[index]);
        }
    }
    memory_free(sample->partitions);
    kafka_consumer_rewind(sample->consumer, 0);
    return is_sound;
}

// Gives SOURCE_CHUNK once there is a record.
static SourceStatus sample_await_record(Source *source, Error *error) {
    for (uint32_t count = 0; count == 0;) {
        Chunk *chunk;
        SourceStatus status = source->methods->next(source, -1, NULL, &chunk, error);
        if (status != SOURCE_CHUNK) return status;
        bool is_sound = source->methods->load(source, chunk, error);
        count = chunk->count;
        source->methods->release(source, chunk);
        if (!is_sound) return SOURCE_FAILED;
    }
    return SOURCE_CHUNK;
}

bool kafka_source_sample(Source *source, uint64_t count, Sampler sampler, Error *error) {
    KafkaSample sample = {
        .source = source, .consumer = ((KafkaSource *)source)->consumer, .sampler = sampler};
    SourceStatus status = SOURCE_CHUNK;
    while (count > 0 && status == SOURCE_CHUNK) {
        if (!sample_what_is_there(&sample, count, error)) return false;
        if (sample.shown > 0 || !source->endless) return true;
        status = sample_await_record(source, error);
        kafka_consumer_rewind(sample.consumer, 0);
    }
    return status != SOURCE_FAILED;
}
