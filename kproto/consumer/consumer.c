#include "base/memory.h"
#include "kproto/consumer/state.h"

enum {
    CONSUMER_DOUBT_MS = 2000, // What the brokers last said is not trusted for longer than this.
    CONSUMER_FIXED_POLLS = 3, // The two latches and the cluster.
};
#define CONSUMER_READ_AHEAD_BYTES (2 * MIB)

static void consumer_plan_by(KafkaConsumer *consumer, int64_t time_ms) {
    consumer->plan_ms = MIN(consumer->plan_ms, time_ms);
}

// Ends the partitions that are at their ends, and notes what the others are waiting for.
static bool consumer_review(KafkaConsumer *consumer, Error *error) {
    int64_t until_end_ms = consumer->options.end.time_ms - kafka_consumer_wall_ms(consumer);
    for (uint32_t index = 0; index < consumer->partition_count; index++) {
        KafkaPartition *partition = &consumer->partitions[index];
        if (partition->phase == PHASE_DONE || partition->ticket != 0) continue;
        if (partition->is_placed && partition->position >= partition->end) {
            if (!kafka_runs_add(consumer, partition, NULL, partition->position, error)) {
                return false;
            }
            continue;
        }
        if (partition->awaits_end_time && until_end_ms <= 0) partition->phase = PHASE_SURVEY;
        if (partition->retry_ms > consumer->now_ms) {
            consumer_plan_by(consumer, partition->retry_ms);
        } else if (partition->needed_metadata > consumer->cluster.asked) {
            consumer->cluster.is_wanted = true;
        } else if (partition->link != NULL && kafka_partition_is_free(consumer, partition)) {
            partition->link->is_needed = true;
        }
    }
    return true;
}

static bool consumer_ask(KafkaConsumer *consumer, KafkaLink *link, Error *error) {
    KafkaConnection *connection = &link->connection;
    kafka_connection_retire(connection, consumer->now_ms);
    int64_t free_ms = MAX(connection->throttled_until_ms, link->doze_until_ms);
    if (free_ms > consumer->now_ms) {
        consumer_plan_by(consumer, free_ms);
        return true;
    }
    if (!kafka_connection_prepare(connection, consumer->now_ms, error)) return false;
    link->has_connected |= connection->greeted;
    return !kafka_connection_is_ready(connection, consumer->now_ms) ||
           (kafka_position_ask(consumer, link, error) &&
            (!consumer->is_open || kafka_fetch_ask(consumer, link, error)));
}

static bool consumer_link_failed(KafkaConsumer *consumer, KafkaLink *link, Error *error) {
    if (error->code == ERROR_NETWORK) return kafka_trouble_link(consumer, link, error);
    if (error->code != ERROR_PROTOCOL && error->code != ERROR_NOT_SUPPORTED &&
        error->code != ERROR_LIMIT && (error->code != ERROR_DENIED || link->connection.greeted)) {
        return false;
    }
    return error_wrap(error, "could not use the broker at %s",
                      address_name(&link->connection.address).text);
}

static bool consumer_plan(KafkaConsumer *consumer, Error *error) {
    if (consumer->now_ms < consumer->plan_ms) return true;
    consumer->plan_ms = DEADLINE_NEVER;
    if (!consumer_review(consumer, error)) return false;
    for (size_t index = 0; index < consumer->link_count; index++) {
        KafkaLink *link = consumer->links[index];
        if (!link->is_needed) continue;
        link->is_needed = false;
        if (!consumer_ask(consumer, link, error) && !consumer_link_failed(consumer, link, error)) {
            return false;
        }
    }
    return true;
}

static bool consumer_tend_cluster(KafkaConsumer *consumer, Error *error) {
    KafkaMetadata metadata;
    switch (kafka_cluster_step(&consumer->cluster, consumer->now_ms, consumer->patience_ms,
                               &metadata, error)) {
    case KAFKA_CLUSTER_ANSWER: return kafka_topology_update(consumer, &metadata, error);
    case KAFKA_CLUSTER_FAULT: return kafka_trouble_cluster(consumer, error);
    case KAFKA_CLUSTER_QUIET: break;
    }
    return true;
}

// The kernel's buffers are our queue, so a reply is left there until the caller wants a run. But a
// broker with no further request would stand idle, so then the reply's end is read ahead.
static bool consumer_should_read(const KafkaConsumer *consumer, const KafkaLink *link) {
    const KafkaConnection *connection = &link->connection;
    if (consumer->queue.size == 0 || connection->pending[0].api != KAFKA_API_FETCH) return true;
    return consumer->sip_bytes == 0 && connection->pending_count == 1 &&
           consumer->queued_bytes + connection->reply_left <= CONSUMER_READ_AHEAD_BYTES;
}

static int64_t consumer_doubt_ms(const KafkaLink *link) {
    int64_t due_ms = kafka_connection_due_ms(&link->connection);
    return link->is_doubted || due_ms == DEADLINE_NEVER ? DEADLINE_NEVER
                                                        : due_ms + CONSUMER_DOUBT_MS;
}

static bool consumer_doubt(KafkaConsumer *consumer, KafkaLink *link, Error *error) {
    if (!link->connection.is_dry || consumer->now_ms < consumer_doubt_ms(link)) return true;
    link->is_doubted = true;
    for (uint32_t index = 0; index < consumer->partition_count; index++) {
        KafkaPartition *partition = &consumer->partitions[index];
        if (partition->link == link && !kafka_runs_doubt(consumer, partition, error)) return false;
    }
    return true;
}

static bool consumer_hear(KafkaConsumer *consumer, KafkaLink *link, Error *error) {
    KafkaConnection *connection = &link->connection;
    do {
        bool was_greeted = connection->greeted;
        if (!kafka_connection_step(connection, consumer->now_ms, error)) return false;
        if (connection->greeted && !was_greeted) {
            link->has_connected = true;
            consumer->plan_ms = 0;
        }
        if (!connection->greeted || !connection->in_reply ||
            !consumer_should_read(consumer, link)) {
            break;
        }
        bool is_fetch = connection->pending[0].api == KAFKA_API_FETCH;
        if (!(is_fetch ? kafka_fetch_hear : kafka_position_hear)(consumer, link, error)) {
            return false;
        }
    } while (!connection->is_dry);
    return consumer_doubt(consumer, link, error) &&
           kafka_connection_check(connection, consumer->patience_ms, error);
}

static bool consumer_poll(KafkaConsumer *consumer, int64_t deadline_ms, const Latch *interrupt,
                          Error *error) {
    size_t count = CONSUMER_FIXED_POLLS + consumer->link_count;
    struct pollfd *polls = (void *)buffer_reserve(&consumer->polls, count * sizeof *polls);
    if (polls == NULL) return buffer_check(&consumer->polls, error);
    struct pollfd *link_polls = polls + CONSUMER_FIXED_POLLS;
    int64_t wake_ms =
        consumer->queue.size > 0 && consumer->is_open ? 0 : MIN(deadline_ms, consumer->plan_ms);
    polls[0] = kafka_cluster_interest(&consumer->cluster, consumer->patience_ms, &wake_ms);
    polls[1] = (struct pollfd){.fd = consumer->options.stop->descriptor, .events = POLLIN};
    polls[2] = (struct pollfd){.fd = interrupt ? interrupt->descriptor : -1, .events = POLLIN};
    for (size_t index = 0; index < consumer->link_count; index++) {
        const KafkaLink *link = consumer->links[index];
        link_polls[index] =
            kafka_connection_interest(&link->connection, consumer->patience_ms, &wake_ms);
        int64_t doubt_ms = consumer_doubt_ms(link);
        wake_ms = MIN(wake_ms, doubt_ms);
    }
    if (!consumer->network->poll_until(consumer->network, polls, count, wake_ms, error)) {
        return false;
    }
    consumer->now_ms = consumer->network->steady_ms(consumer->network);
    kafka_connection_polled(&consumer->cluster.connection, polls[0]);
    for (size_t index = 0; index < consumer->link_count; index++) {
        kafka_connection_polled(&consumer->links[index]->connection, link_polls[index]);
    }
    return latch_check(consumer->options.stop, error) &&
           (interrupt == NULL || latch_check(interrupt, error));
}

// Waits for something to happen, and deals with it. Brokers take turns at being heard first.
static bool consumer_turn(KafkaConsumer *consumer, int64_t deadline_ms, const Latch *interrupt,
                          Error *error) {
    if (!consumer_poll(consumer, deadline_ms, interrupt, error) ||
        !consumer_tend_cluster(consumer, error)) {
        return false;
    }
    consumer->link_turn++;
    for (size_t step = 0; step < consumer->link_count; step++) {
        KafkaLink *link = consumer->links[(consumer->link_turn + step) % consumer->link_count];
        if (!consumer_hear(consumer, link, error) && !consumer_link_failed(consumer, link, error)) {
            return false;
        }
    }
    return (consumer->sip_bytes > 0 && consumer->queue.size > 0) || consumer_plan(consumer, error);
}

// Nothing is watched while the caller is away. Records may have come to a partition that was caught
// up, and the topic may have become another with the same offsets.
static bool consumer_wake(KafkaConsumer *consumer, Error *error) {
    int64_t away_ms = consumer->network->steady_ms(consumer->network) - consumer->now_ms;
    consumer->now_ms += away_ms;
    if (away_ms <= CONSUMER_DOUBT_MS) return true;
    consumer->plan_ms = 0;
    for (uint32_t index = 0; index < consumer->partition_count; index++) {
        KafkaPartition *partition = &consumer->partitions[index];
        partition->needed_metadata = consumer->cluster.asked + 1;
        partition->trouble_ms += away_ms;
        if (!kafka_runs_doubt(consumer, partition, error)) return false;
    }
    return true;
}

static bool consumer_is_finished(const KafkaConsumer *consumer) {
    bool can_end = !consumer->options.follow || consumer->options.end.kind != KAFKA_BOUND_DEFAULT;
    return can_end && consumer->done_count == consumer->partition_count;
}

KafkaStatus kafka_consumer_next(KafkaConsumer *consumer, int64_t timeout_ms, const Latch *interrupt,
                                KafkaRun *run, Error *error) {
    kafka_spare_give(consumer, &run->batches);
    if (!consumer_wake(consumer, error)) return KAFKA_FAILED;
    int64_t deadline_ms = timeout_ms < 0 || timeout_ms > DEADLINE_NEVER - consumer->now_ms
                              ? DEADLINE_NEVER
                              : consumer->now_ms + timeout_ms;
    do {
        if (consumer_is_finished(consumer)) {
            return kafka_runs_take(consumer, run) ? KAFKA_RUN : KAFKA_END;
        }
        if (!consumer_turn(consumer, deadline_ms, interrupt, error)) return KAFKA_FAILED;
        if (kafka_runs_take(consumer, run)) return KAFKA_RUN;
    } while (consumer->now_ms < deadline_ms);
    return KAFKA_QUIET;
}

static bool consumer_is_placed(const KafkaConsumer *consumer) {
    for (uint32_t index = 0; index < consumer->partition_count; index++) {
        if (!consumer->partitions[index].is_placed) return false;
    }
    return consumer->partition_count > 0;
}

static bool consumer_check_bound(const KafkaConsumer *consumer, const KafkaBound *bound,
                                 const char *name, Error *error) {
    if (bound->kind != KAFKA_BOUND_OFFSETS) return true;
    Bytes offsets = bound->offsets;
    int32_t index;
    for (int64_t offset; kafka_bound_next(&offsets, &index, &offset);) {
        if ((uint32_t)index < consumer->partition_count) continue;
        return error_set(error, ERROR_USAGE,
                         "the %s names partition %" PRId32
                         ", but topic \"%s\" has partitions 0 to %" PRIu32,
                         name, index, consumer->options.topic, consumer->partition_count - 1);
    }
    return true;
}

static bool consumer_place(KafkaConsumer *consumer, Error *error) {
    const KafkaConsumerOptions *options = &consumer->options;
    int64_t start_ms = consumer->now_ms = consumer->network->steady_ms(consumer->network);
    int64_t deadline_ms = start_ms + MIN(options->start_patience_ms, DEADLINE_NEVER - start_ms);
    error_set(&consumer->trouble, ERROR_NETWORK, "no broker has answered");
    while (!consumer_is_placed(consumer)) {
        if (consumer->now_ms >= deadline_ms) {
            *error = consumer->trouble;
            error->code = ERROR_BROKER_LOST;
            if (error->hint[0] == '\0') {
                error_hint(error, "check the address; --broker-timeout sets how long weir waits");
            }
            return error_wrap(error, "could not reach topic \"%s\" at %.*s in %.1f s",
                              options->topic, BYTES_SHOWN(options->brokers),
                              (double)(deadline_ms - start_ms) / 1000);
        }
        if (!consumer_turn(consumer, deadline_ms, NULL, error)) return false;
    }
    return consumer_check_bound(consumer, &options->start, "start", error) &&
           consumer_check_bound(consumer, &options->end, "end", error);
}

KafkaConsumer *kafka_consumer_open(const KafkaConsumerOptions *options, Error *error) {
    KafkaConsumer *consumer = memory_allocate(1, sizeof *consumer, error);
    if (consumer == NULL) return NULL;
    consumer->options = *options;
    consumer->network = options->settings->network;
    kafka_pool_count_readers(options->settings->pool, 1);
    consumer->topic = bytes_of(options->topic);
    // A little less than all of it, so that a silent broker is found out and named in time.
    consumer->patience_ms = options->start_patience_ms - options->start_patience_ms / 16;
    if (!kafka_cluster_open(&consumer->cluster, options->brokers, consumer->topic,
                            options->settings, error) ||
        !consumer_place(consumer, error)) {
        kafka_consumer_close(consumer);
        return NULL;
    }
    consumer->is_open = true;
    consumer->fed_ms = consumer->now_ms;
    consumer->patience_ms = options->patience_ms;
    consumer->plan_ms = 0;
    return consumer;
}

void kafka_consumer_close(KafkaConsumer *consumer) {
    if (consumer == NULL) return;
    kafka_runs_clear(consumer);
    for (size_t index = 0; index < consumer->link_count; index++) {
        kafka_link_destroy(consumer, consumer->links[index]);
    }
    kafka_spares_release(consumer);
    kafka_pool_count_readers(consumer->options.settings->pool, -1);
    Buffer *buffers[] = {&consumer->queue, &consumer->spares, &consumer->chosen, &consumer->items,
                         &consumer->polls};
    for (size_t index = 0; index < COUNT_OF(buffers); index++) {
        buffer_release(buffers[index]);
    }
    kafka_cluster_close(&consumer->cluster);
    memory_free(consumer->links);
    memory_free(consumer->partitions);
    memory_free(consumer);
}

uint32_t kafka_consumer_partition_count(const KafkaConsumer *consumer) {
    return consumer->partition_count;
}

KafkaPosition kafka_consumer_position(const KafkaConsumer *consumer, uint32_t partition) {
    return consumer->partitions[partition].given;
}

Bytes kafka_consumer_topic_id(const KafkaConsumer *consumer) {
    return (Bytes){consumer->topic_id, consumer->has_topic_id ? KAFKA_ID_SIZE : 0};
}

void kafka_consumer_rewind(KafkaConsumer *consumer, size_t sip_bytes) {
    kafka_runs_clear(consumer);
    for (size_t index = 0; index < consumer->link_count; index++) {
        const KafkaConnection *connection = &consumer->links[index]->connection;
        bool is_held_up = connection->pending_count > 0 && connection->pending[0].wait_ms > 0;
        if (is_held_up) kafka_link_reset(consumer, consumer->links[index]);
        consumer->links[index]->doze_until_ms = 0;
    }
    for (uint32_t index = 0; index < consumer->partition_count; index++) {
        KafkaPartition *partition = &consumer->partitions[index];
        partition->phase = partition->is_placed ? PHASE_READ : PHASE_SURVEY;
        partition->position = partition->start;
        partition->position_epoch = -1;
        partition->given = (KafkaPosition){partition->is_placed ? partition->start : -1, -1};
        partition->ticket = partition->turn = 0;
        partition->is_current = partition->caught_up = partition->paused = false;
        partition->has_fetched = partition->was_refused = partition->has_met_end_time = false;
    }
    consumer->done_count = 0;
    consumer->sip_bytes = sip_bytes;
    consumer->plan_ms = 0;
}

void kafka_consumer_pause(KafkaConsumer *consumer, uint32_t partition, bool paused) {
    consumer->partitions[partition].paused = paused;
    consumer->plan_ms = 0;
}
