// Topics on a Kafka cluster. A write with a ticket is a transaction whose marker is the ticket's
// number, so Kafka itself says whether it happened.
#include <stdio.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/value/number.h"
#include "engine/service/topics.h"
#include "engine/source/kafka.h"
#include "kproto/producer.h"

enum {
    TIMEOUT_MS = 15 * 1000, // Somebody waits for a statement.
    COMMIT_PATIENCE_MS = 5000,
    COMMIT_POLL_MS = 10,
};

typedef struct {
    Topics topics;
    const char *brokers;
    KafkaAccess access;
    KafkaAdmin *admin;

    // The last write's, for the next. Under another definition the topic may have been made anew.
    KafkaProducer *producer;
    const Definition *written;
    bool has_tickets;
    char writer[64];
    KafkaTenure tenure;
} KafkaTopics;

static KafkaAdmin *admin_of(Topics *topics) {
    return ((KafkaTopics *)topics)->admin;
}

static TopicFacts facts_of(uint32_t partitions, uint32_t replicas) {
    return (TopicFacts){
        .exists = true, .partition_count = (int32_t)partitions, .replica_count = (int32_t)replicas};
}

static bool kafka_describe(Topics *topics, const char *name, TopicFacts *facts, Error *error) {
    KafkaTopicFacts found;
    if (!kafka_admin_describe(admin_of(topics), name, &found, error)) return false;
    *facts = found.exists ? facts_of(found.partitions, found.replicas) : (TopicFacts){0};
    return !found.exists ||
           kafka_admin_find_retention(admin_of(topics), name, &facts->retention_ms, error);
}

static bool kafka_list(Topics *topics, ListedTopic **listed, uint32_t *count, Arena *arena,
                       Error *error) {
    KafkaListedTopic *found;
    size_t found_count;
    if (!kafka_admin_list(admin_of(topics), arena, &found, &found_count, error)) return false;
    *listed = arena_reserve_array(arena, found_count, sizeof **listed, error);
    for (*count = 0; *listed != NULL && *count < found_count; ++*count, found++) {
        (*listed)[*count] =
            (ListedTopic){found->name, facts_of(found->partitions, found->replicas)};
    }
    return *listed != NULL;
}

static const char *cleanup_policy_of(const Definition *definition) {
    if (!definition->is_table) return "delete";
    return definition->window == WINDOW_NONE ? "compact" : "compact,delete";
}

static bool kafka_create(Topics *topics, const Definition *definition, Error *error) {
    char retention[24];
    snprintf(retention, sizeof retention, "%" PRId64, definition->retention_ms);
    KafkaConfig configs[] = {{"cleanup.policy", cleanup_policy_of(definition)},
                             {"retention.ms", retention}};
    KafkaNewTopic topic = {definition->topic, (uint32_t)definition->partition_count,
                           (uint32_t)definition->replica_count, configs,
                           definition->retention_ms != 0 ? 2 : 1};
    return kafka_admin_create(admin_of(topics), &topic, &(KafkaTopicFacts){0}, error);
}

static bool kafka_remove(Topics *topics, const Definition *definition, Error *error) {
    return kafka_admin_delete(admin_of(topics), definition->topic, error);
}

// A group's offsets or, with no group, an edge's.
static bool offsets_find(Topics *topics, const char *topic, const char *group, KafkaBoundKind edge,
                         Bytes *listed, Arena *arena, Error *error) {
    KafkaAdmin *admin = admin_of(topics);
    KafkaTopicFacts facts;
    if (!kafka_admin_describe(admin, topic, &facts, error)) return false;
    if (!facts.exists) return error_set(error, ERROR_SOURCE, "there is no topic \"%.200s\"", topic);
    uint32_t count = facts.partitions;
    int64_t *offsets = arena_reserve_array(arena, count, sizeof *offsets, error);
    if (offsets == NULL ||
        !(group != NULL ? kafka_admin_fetch_offsets(admin, group, topic, offsets, count, error)
                        : kafka_admin_find_edges(admin, topic, edge == KAFKA_BOUND_LATEST, offsets,
                                                 count, error))) {
        return false;
    }
    Buffer text = {0};
    for (uint32_t partition = 0; partition < count; partition++) {
        if (offsets[partition] == KAFKA_NO_OFFSET) continue;
        buffer_printf(&text, "%s%" PRIu32 ":%" PRId64, text.size > 0 ? "," : "", partition,
                      offsets[partition]);
    }
    return arena_keep_buffer(arena, &text, listed, error);
}

static bool kafka_find_edge(Topics *topics, const Definition *definition, KafkaBoundKind edge,
                            Bytes *offsets, Arena *arena, Error *error) {
    return offsets_find(topics, definition->topic, NULL, edge, offsets, arena, error);
}

static bool kafka_find_committed(Topics *topics, const Definition *definition, const char *group,
                                 Bytes *offsets, Arena *arena, Error *error) {
    return offsets_find(topics, definition->topic, group, KAFKA_BOUND_DEFAULT, offsets, arena,
                        error);
}

bool topics_send(KafkaProducer *producer, const char *name, Bytes messages, Error *error) {
    KafkaTopic *topic = kafka_producer_topic(producer, name, error);
    KafkaParcel parcel = {0};
    bool is_sent = topic != NULL && kafka_producer_prepare(topic, messages, &parcel, error) &&
                   kafka_producer_send(producer, &parcel, error);
    kafka_parcel_release(&parcel);
    return is_sent;
}

// Opening the producer aborts what an earlier one of the same writer left open.
static bool writer_open(KafkaTopics *kafka, const Definition *definition, const Ticket *ticket,
                        Error *error) {
    kafka_producer_close(kafka->producer);
    kafka->producer = NULL;
    KafkaProducerOptions options = {.access = kafka->access};
    kafka->written = definition;
    kafka->has_tickets = ticket != NULL;
    if (ticket != NULL) {
        snprintf(kafka->writer, sizeof kafka->writer, "weir-%s-statements", ticket->writer);
        kafka->tenure = (KafkaTenure){0};
        options.transactional_id = options.marker_group = kafka->writer;
        options.marker_topic = definition->topic;
        options.tenure = &kafka->tenure;
    }
    kafka->producer = kafka_producer_open(&options, error);
    return kafka->producer != NULL;
}

static bool kafka_write(Topics *topics, const Definition *definition, Bytes messages,
                        const Ticket *ticket, Error *error) {
    KafkaTopics *kafka = (KafkaTopics *)topics;
    bool is_open = kafka->producer != NULL && kafka->written == definition &&
                   kafka->has_tickets == (ticket != NULL);
    uint8_t marker[NUMBER_TEXT_SIZE];
    bool is_written =
        (is_open || writer_open(kafka, definition, ticket, error)) &&
        topics_send(kafka->producer, definition->topic, messages, error) &&
        (ticket == NULL
             ? kafka_producer_flush(kafka->producer, error)
             : kafka_producer_commit(kafka->producer,
                                     (Bytes){marker, number_format_uint64(marker, ticket->number)},
                                     error));
    if (is_written) return true;
    kafka_producer_close(kafka->producer);
    kafka->producer = NULL;
    return false;
}

static bool kafka_has_written(Topics *topics, const Definition *definition, Bytes messages,
                              const Ticket *ticket, bool *has, Error *error) {
    (void)messages;
    KafkaTopics *kafka = (KafkaTopics *)topics;
    TopicFacts facts;
    *has = false;
    if (!kafka_describe(topics, definition->topic, &facts, error)) return false;
    if (!facts.exists) return true;
    if (!writer_open(kafka, definition, ticket, error)) return false;
    uint64_t number;
    *has = number_parse_uint64(kafka_producer_marker(kafka->producer), &number) &&
           number >= ticket->number;
    return true;
}

// `settings` are the admin's own, whose isolation level this changes.
static bool admin_await_commits(KafkaAdmin *admin, KafkaSettings *settings, const char *topic,
                                const Latch *stop, Arena *arena, Error *error) {
    KafkaTopicFacts facts;
    if (!kafka_admin_describe(admin, topic, &facts, error)) return false;
    uint32_t count = facts.exists ? facts.partitions : 0;
    int64_t *written = arena_reserve_array(arena, count, 2 * sizeof *written, error);
    settings->read_committed = false;
    if (written == NULL || !kafka_admin_find_edges(admin, topic, true, written, count, error)) {
        return false;
    }
    settings->read_committed = true;
    int64_t *stable = written + count, deadline_ms = clock_steady_ms() + COMMIT_PATIENCE_MS;
    uint32_t ready_count = 0;
    do {
        if (!kafka_admin_find_edges(admin, topic, true, stable, count, error)) return false;
        while (ready_count < count && stable[ready_count] >= written[ready_count]) {
            ready_count++;
        }
    } while (ready_count < count && clock_steady_ms() < deadline_ms &&
             !latch_wait(stop, COMMIT_POLL_MS));
    return true;
}

static bool kafka_await_commits(Topics *topics, const Definition *definition, const Latch *stop,
                                Error *error) {
    KafkaAccess access = ((KafkaTopics *)topics)->access;
    KafkaSettings settings = *access.settings;
    access.settings = &settings;
    access.stop = stop;
    Arena arena = {0};
    KafkaAdmin *admin = kafka_admin_open(&access, error);
    bool is_awaited = admin != NULL &&
                      admin_await_commits(admin, &settings, definition->topic, stop, &arena, error);
    kafka_admin_close(admin);
    arena_release(&arena);
    return is_awaited;
}

static const char *uri_of(Topics *topics, const Definition *definition, Arena *arena,
                          Error *error) {
    return arena_printf(arena, error, KAFKA_URI_PREFIX "%s/%s", ((KafkaTopics *)topics)->brokers,
                        definition->topic);
}

static bool kafka_attach_sink(Topics *topics, QuerySettings *settings, Arena *arena, Error *error) {
    SinkSettings *sink = &settings->sink;
    sink->partition_count = sink->definition->partition_count;
    sink->replica_count = sink->definition->replica_count;
    sink->cleanup_policy = cleanup_policy_of(sink->definition);
    sink->uri = uri_of(topics, sink->definition, arena, error);
    return sink->uri != NULL;
}

static bool kafka_attach_input(Topics *topics, InputSettings *input, Arena *arena, Error *error) {
    input->uri = uri_of(topics, input->definition, arena, error);
    return input->uri != NULL;
}

static void kafka_destroy(Topics *topics) {
    KafkaTopics *kafka = (KafkaTopics *)topics;
    kafka_producer_close(kafka->producer);
    kafka_admin_close(kafka->admin);
    memory_free(kafka);
}

KafkaAccess topics_access(const char *brokers, const QuerySettings *settings) {
    return (KafkaAccess){.brokers = bytes_of(brokers),
                         .settings = &settings->kafka,
                         .timeout_ms = settings->broker_timeout_ms > 0 ? settings->broker_timeout_ms
                                                                       : TIMEOUT_MS,
                         .stop = settings->stop,
                         .warnings = settings->warnings};
}

Topics *topics_create_on_kafka(const char *brokers, const QuerySettings *settings, Error *error) {
    KafkaTopics *kafka = memory_allocate(1, sizeof *kafka, error);
    if (kafka == NULL) return NULL;
    kafka->topics = (Topics){.describe = kafka_describe,
                             .list = kafka_list,
                             .create = kafka_create,
                             .remove = kafka_remove,
                             .find_edge = kafka_find_edge,
                             .find_committed = kafka_find_committed,
                             .write = kafka_write,
                             .has_written = kafka_has_written,
                             .destroy = kafka_destroy,
                             .await_commits = kafka_await_commits,
                             .attach_sink = kafka_attach_sink,
                             .attach_input = kafka_attach_input};
    kafka->brokers = brokers;
    kafka->access = topics_access(brokers, settings);
    kafka->admin = kafka_admin_open(&kafka->access, error);
    if (kafka->admin != NULL) return &kafka->topics;
    memory_free(kafka);
    return NULL;
}
