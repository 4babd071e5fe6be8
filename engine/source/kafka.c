#include "base/memory.h"
#include "engine/source/kafka_chunk.h"

#define KAFKA_CHUNK_KEPT_BYTES_MAX (8 * MIB) // What one huge batch needed is given back.

static void kafka_source_release(Source *source, Chunk *chunk) {
    KafkaSource *kafka = (KafkaSource *)source;
    KafkaChunk *own = (KafkaChunk *)chunk;
    if (kafka_records_held(&own->records) > KAFKA_CHUNK_KEPT_BYTES_MAX) {
        kafka_records_release(&own->records);
    }
    if (own->run.batches.capacity > KAFKA_CHUNK_KEPT_BYTES_MAX) buffer_release(&own->run.batches);
    pthread_mutex_lock(&kafka->lock);
    own->next = kafka->unused;
    kafka->unused = own;
    pthread_mutex_unlock(&kafka->lock);
}

static KafkaChunk *kafka_source_take_chunk(KafkaSource *kafka, Error *error) {
    pthread_mutex_lock(&kafka->lock);
    KafkaChunk *own = kafka->unused;
    if (own != NULL) kafka->unused = own->next;
    pthread_mutex_unlock(&kafka->lock);
    return own != NULL ? own : memory_allocate(1, sizeof *own, error);
}

static bool kafka_source_check_count(const KafkaSource *kafka, Error *error) {
    uint32_t count = kafka_consumer_partition_count(kafka->consumer);
    if (kafka->fixed_count == 0 || count == kafka->fixed_count) return true;
    error_set(error, ERROR_NOT_SUPPORTED,
              "topic \"%s\" had %" PRIu32 " partitions and now has %" PRIu32
              ", so its keys no longer come to the tasks that hold their state",
              kafka->topic, kafka->fixed_count, count);
    return error_hint(error, "drop the query and its source, and create both again");
}

static SourceStatus kafka_source_next(Source *source, int64_t timeout_ms, const Latch *interrupt,
                                      Chunk **chunk, Error *error) {
    KafkaSource *kafka = (KafkaSource *)source;
    KafkaChunk *own = kafka_source_take_chunk(kafka, error);
    if (own == NULL) return SOURCE_FAILED;
    const KafkaRun *run = &own->run;
    KafkaStatus status =
        kafka_consumer_next(kafka->consumer, timeout_ms, interrupt, &own->run, error);
    uint32_t partition_count = kafka_consumer_partition_count(kafka->consumer);
    if (partition_count != source->partition_count) source->partition_count = partition_count;
    const Error *outage = kafka_consumer_outage(kafka->consumer);
    if (outage != source->outage) source->outage = outage;
    if (status == KAFKA_RUN && !kafka_source_check_count(kafka, error)) status = KAFKA_FAILED;
    if (status != KAFKA_RUN) {
        kafka_source_release(source, &own->chunk);
        return status == KAFKA_QUIET ? SOURCE_QUIET
               : status == KAFKA_END ? SOURCE_END
                                     : SOURCE_FAILED;
    }
    own->chunk = (Chunk){.partition = run->partition,
                         .caught_up = run->caught_up,
                         .last = run->last,
                         .backlog = run->backlog};
    *chunk = &own->chunk;
    return SOURCE_CHUNK;
}

static bool kafka_chunk_mark_tombstones(KafkaChunk *own, Error *error) {
    Chunk *chunk = &own->chunk;
    bool *marks = (bool *)buffer_reserve(&own->tombstones, chunk->count);
    if (marks == NULL) return buffer_check(&own->tombstones, error);
    for (uint32_t record = 0; record < chunk->count; record++) {
        marks[record] =
            chunk->values[record].size == 0 && kafka_chunk_record_at(chunk, record).is_tombstone;
        if (marks[record]) chunk->tombstones = marks;
    }
    return true;
}

static bool kafka_source_load(Source *source, Chunk *chunk, Error *error) {
    const KafkaSource *kafka = (KafkaSource *)source;
    KafkaChunk *own = (KafkaChunk *)chunk;
    KafkaLoad load = {.from = own->run.from,
                      .until = own->run.until,
                      .check_crcs = kafka->settings.check_crcs,
                      .keep_empty = kafka->keep_tombstones,
                      .keep_blank = kafka->keep_empty_values,
                      .batch_bytes_max = (size_t)kafka->settings.batch_bytes_max,
                      .noted_header = BYTES("__value_schema_id")};
    bool is_sound =
        kafka_records_load(&own->records, buffer_bytes(&own->run.batches), &load, error);
    chunk->count = own->records.count;
    chunk->values = own->records.values;
    chunk->schema_ids = own->records.noted;
    own->owners = NULL;
    if ((kafka->splits_frames && !kafka_chunk_split_frames(own, error)) ||
        (kafka->keep_tombstones && !kafka_chunk_mark_tombstones(own, error))) {
        chunk->count = 0;
        return false;
    }
    if (is_sound) return true;
    if (error->code == ERROR_DECODE) error->code = ERROR_SOURCE; // It is not one record's fault.
    if (error->code == ERROR_LIMIT) {
        error_hint(error, "raise the limit with -X decompressed.batch.max.bytes=N");
    }
    return error_wrap(error, "could not read topic \"%s\", partition %" PRIu32 ", offset %" PRId64,
                      kafka->topic, chunk->partition, own->records.fault_offset);
}

static Place kafka_source_locate(Source *source, const Chunk *chunk, uint32_t record) {
    const KafkaChunk *own = (const KafkaChunk *)chunk;
    bool is_loaded = record < chunk->count;
    return (Place){.topic = source->name,
                   .partition = (int32_t)chunk->partition,
                   .offset =
                       is_loaded ? kafka_chunk_record_at(chunk, record).offset : own->run.until};
}

static bool kafka_source_rewind(Source *source, Error *error) {
    (void)error;
    kafka_consumer_rewind(((KafkaSource *)source)->consumer, 0);
    return true;
}

static void kafka_source_close(Source *source) {
    KafkaSource *kafka = (KafkaSource *)source;
    kafka_consumer_close(kafka->consumer);
    kafka_admin_close(kafka->admin);
    while (kafka->unused != NULL) {
        KafkaChunk *own = kafka->unused;
        kafka->unused = own->next;
        buffer_release(&own->run.batches);
        kafka_records_release(&own->records);
        buffer_release(&own->tombstones);
        arena_release(&own->frames);
        memory_free(own);
    }
    pthread_mutex_destroy(&kafka->lock);
    memory_free(kafka);
}

static const SourceMethods kafka_source_methods = {
    .sample = kafka_source_sample,
    .next = kafka_source_next,
    .load = kafka_source_load,
    .add_lanes = kafka_source_add_lanes,
    .locate = kafka_source_locate,
    .release = kafka_source_release,
    .rewind = kafka_source_rewind,
    .close = kafka_source_close,
    .resume = kafka_source_resume,
    .save = kafka_source_save,
    .announce = kafka_source_announce,
};

bool kafka_name_is_legal(Bytes name, size_t size_max) {
    for (size_t at = 0; at < name.size; at++) {
        uint8_t byte = name.data[at];
        if (!ascii_is_letter(byte) && !ascii_is_digit(byte) && !strchr("._-", byte)) return false;
    }
    return name.size > 0 && name.size <= size_max;
}

// The URI is never quoted, since a faulty one may hold a password.
bool kafka_uri_split(const char *uri, const char *role, Bytes *brokers, Bytes *topic,
                     Error *error) {
    CHECK(uri_is_kafka(uri));
    *topic = bytes_of(uri + strlen(KAFKA_URI_PREFIX));
    bytes_cut(topic, '/', brokers);
    if (strchr(uri, '@') != NULL) {
        error_set(error, ERROR_USAGE, "a Kafka %s cannot hold a user or a password", role);
    } else if (topic->size == 0) {
        error_set(error, ERROR_USAGE, "the Kafka %s names no topic", role);
    } else if (!kafka_name_is_legal(*topic, KAFKA_TOPIC_SIZE_MAX)) {
        error_set(error, ERROR_USAGE,
                  "a topic's name is at most %d letters, digits, dots, hyphens and underscores",
                  KAFKA_TOPIC_SIZE_MAX);
    } else {
        return true;
    }
    return error_hint(error, "write kafka://host:port/topic");
}

Source *kafka_source_open(const KafkaSourceOptions *options, Error *error) {
    Bytes brokers, topic;
    if (!kafka_uri_split(options->uri, "source", &brokers, &topic, error)) return NULL;
    KafkaSource *kafka = memory_allocate(1, sizeof *kafka, error);
    if (kafka == NULL) return NULL;
    memcpy(kafka->topic, topic.data, topic.size);
    kafka->source = (Source){.methods = &kafka_source_methods,
                             .name = kafka->topic,
                             .backlog_unit = "records",
                             .endless = options->follow,
                             .can_rewind = true,
                             .can_resume = true};
    kafka->settings = options->settings != NULL ? *options->settings : kafka_settings_default();
    kafka->keep_tombstones = options->keep_tombstones;
    kafka->keep_empty_values = options->keep_empty_values;
    kafka->splits_frames = options->splits_frames;
    kafka->warnings = options->warnings;
    kafka->fixed_count = options->fixed_count;
    kafka->access = (KafkaAccess){.brokers = brokers, .settings = &kafka->settings};
    pthread_mutex_init(&kafka->lock, NULL);

    KafkaConsumerOptions wanted = {
        .brokers = brokers,
        .topic = kafka->topic,
        .settings = &kafka->settings,
        .start = options->start,
        .end = options->end,
        .follow = options->follow,
        .continue_on_gap = options->continue_on_gap,
        .start_patience_ms = options->start_patience_ms,
        .patience_ms = options->patience_ms,
        .run_bytes = CHUNK_BYTES / 2, // A run ends with the batch that passes this.
        .stop = options->stop,
        .warnings = options->warnings,
        .share = options->share,
    };
    kafka->consumer = kafka_consumer_open(&wanted, error);
    if (kafka->consumer == NULL) {
        kafka_source_close(&kafka->source);
        return NULL;
    }
    kafka->source.partition_count = kafka_consumer_partition_count(kafka->consumer);
    return &kafka->source;
}
