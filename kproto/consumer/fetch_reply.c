// Reads a Fetch reply while it arrives. Each stage returns having moved on, queued a run, or found
// the connection dry.
#include "kproto/consumer/state.h"
#include "kproto/wire/codes.h"

// Accepts what `wire` has read. If it ran out of bytes, brings more and leaves `is_read` false.
static bool reply_accept(KafkaLink *link, const WireReader *wire, bool *is_read, Error *error) {
    KafkaConnection *connection = &link->connection;
    *is_read = !wire->reader.failed;
    if (*is_read) {
        kafka_connection_take(connection, wire);
        return true;
    }
    if (kafka_connection_has_all(connection)) return wire_check(wire, "Fetch", error);
    return kafka_connection_fill(connection, error);
}

static void reply_note_throttle(KafkaConsumer *consumer, KafkaLink *link, int32_t throttle_ms) {
    link->is_throttled = throttle_ms > 0;
    // Before version 8 the broker has already made us wait.
    if (link->connection.pending[0].version >= 8) {
        kafka_connection_throttle(&link->connection, throttle_ms);
    }
    if (!link->is_throttled || consumer->has_warned_of_throttle) return;
    consumer->has_warned_of_throttle = true;
    warnings_say(consumer->options.warnings, "",
                 "%s is slowing client \"%s\" down, to keep it within a quota",
                 address_name(&link->connection.address).text,
                 consumer->options.settings->client_id);
}

static bool reply_read_head(KafkaConsumer *consumer, KafkaLink *link, Error *error) {
    WireReader wire = kafka_connection_peek(&link->connection);
    KafkaFetchHead head = kafka_fetch_read_head(&wire, consumer->topic);
    bool is_read;
    if (!reply_accept(link, &wire, &is_read, error)) return false;
    if (!is_read) return true;
    if (head.code != KAFKA_OK) return kafka_code_explain(head.code, error);
    reply_note_throttle(consumer, link, head.throttle_ms);
    link->partitions_left = head.partition_count;
    link->has_carried = false;
    link->stage = STAGE_PARTITION;
    return true;
}

static bool reply_start_share(KafkaConsumer *consumer, KafkaLink *link, KafkaPartition *partition,
                              const KafkaPartitionHead *head, Error *error) {
    const KafkaSettings *settings = consumer->options.settings;
    int64_t high_watermark = MIN(MAX(head->high_watermark, 0), KAFKA_OFFSET_MAX);
    link->has_news = !partition->is_current || high_watermark != partition->high_watermark;
    partition->high_watermark = high_watermark;
    partition->readable =
        settings->read_committed ? MIN(MAX(head->last_stable, 0), high_watermark) : high_watermark;
    partition->has_fetched = partition->is_current = true;
    link->partition = kafka_partition_index(consumer, partition);
    link->first_position = partition->position;
    link->stage = STAGE_BATCHES;

    KafkaCutter *cutter = &link->cutter;
    cutter->position = partition->position;
    cutter->end = partition->end;
    cutter->end_time_ms = partition->awaits_end_time ? consumer->options.end.time_ms : INT64_MAX;
    cutter->run_bytes = consumer->options.run_bytes;
    cutter->check_crcs = settings->check_crcs;
    Bytes aborted = settings->read_committed ? head->aborted : BYTES("");
    return kafka_cutter_start(cutter, head->records_size, aborted, error);
}

static bool reply_read_partition(KafkaConsumer *consumer, KafkaLink *link, Error *error) {
    KafkaConnection *connection = &link->connection;
    if (link->partitions_left == 0) {
        if (connection->reply_left == 0) {
            return kafka_link_finish(consumer, link, link->is_throttled, error);
        }
        return error_set(error, ERROR_PROTOCOL, "the reply to Fetch has %zu bytes after its end",
                         connection->reply_left);
    }
    WireReader wire = kafka_connection_peek(connection);
    KafkaPartitionHead head = kafka_fetch_read_partition(&wire);
    bool is_read;
    if (!reply_accept(link, &wire, &is_read, error)) return false;
    if (!is_read) return true;
    if (head.records_size > connection->reply_left) {
        return error_set(error, ERROR_PROTOCOL,
                         "the reply to Fetch declares %zu bytes of records, but only %zu remain",
                         head.records_size, connection->reply_left);
    }
    link->partitions_left--;
    link->skip = head.records_size;
    link->stage = STAGE_SKIP;
    KafkaPartition *partition = kafka_link_claim(consumer, link, head.partition);
    if (partition == NULL) return true;
    if (head.code == KAFKA_OK) return reply_start_share(consumer, link, partition, &head, error);
    if (head.code == KAFKA_OFFSET_OUT_OF_RANGE) {
        partition->phase = PHASE_SURVEY;
        partition->was_refused = true;
    }
    return kafka_trouble_code(consumer, partition, head.code, error);
}

// A share may rightly be empty when an earlier one used up the reply. Otherwise a leader that has
// records beyond our position, or once had, must give some.
static bool reply_end_share(KafkaConsumer *consumer, KafkaLink *link, KafkaPartition *partition,
                            Error *error) {
    const KafkaCutter *cutter = &link->cutter;
    bool was_first = !link->has_carried;
    bool has_moved = partition->position > link->first_position || cutter->met_end_time;
    bool is_owed = !consumer->options.follow || partition->position < partition->readable;
    link->has_carried |= link->skip > 0;
    link->skip = cutter->unread;
    link->stage = STAGE_SKIP;
    partition->ticket = 0;
    partition->batch_size = cutter->fragment_size;
    if (cutter->met_end_time) {
        partition->phase = PHASE_SURVEY;
        partition->has_met_end_time = true;
    }
    if (has_moved || !is_owed) {
        partition->turn = ++consumer->turns;
        kafka_trouble_end(consumer, partition);
        return true;
    }
    if (!was_first || link->is_throttled) return true;
    error_set(error, ERROR_NETWORK,
              "%s sends nothing from offset %" PRId64 ", though the log should reach %" PRId64,
              address_name(&link->connection.address).text, partition->position,
              consumer->options.follow ? partition->readable : partition->end);
    return kafka_trouble(consumer, partition, consumer->now_ms, error);
}

static bool reply_queue_run(KafkaConsumer *consumer, KafkaLink *link, KafkaPartition *partition,
                            Error *error) {
    const KafkaCutter *cutter = &link->cutter;
    if (cutter->position > partition->position || link->has_news) {
        link->has_news = false;
        if (cutter->epoch >= 0) partition->position_epoch = cutter->epoch;
        if (!kafka_runs_add(consumer, partition, &link->batches, cutter->position, error)) {
            return false;
        }
    }
    kafka_spare_give(consumer, &link->batches);
    return !cutter->finished || reply_end_share(consumer, link, partition, error);
}

static bool reply_read_batches(KafkaConsumer *consumer, KafkaLink *link, Error *error) {
    KafkaPartition *partition = &consumer->partitions[link->partition];
    KafkaCutter *cutter = &link->cutter;
    Buffer *batches = &link->batches;
    if (partition->ticket != link->connection.pending[0].ticket) { // It was moved or rewound.
        kafka_spare_give(consumer, batches);
        link->has_carried = true;
        link->skip = cutter->unread;
        link->stage = STAGE_SKIP;
        return true;
    }
    if (batches->capacity == 0) *batches = kafka_spare_take(consumer);
    size_t wanted, count;
    switch (kafka_cutter_next(cutter, batches, &wanted, error)) {
    case KAFKA_CUT_RUN: return reply_queue_run(consumer, link, partition, error);
    case KAFKA_CUT_MORE: break;
    case KAFKA_CUT_FAILED:
        if (error->code == ERROR_DECODE) error->code = ERROR_SOURCE;
        return error_wrap(error,
                          "could not read topic \"%s\", partition %" PRIu32 ", offset %" PRId64,
                          consumer->options.topic, link->partition, cutter->position);
    }
    uint8_t *room = batches->data + batches->size;
    if (!kafka_connection_receive(&link->connection, room, wanted, &count, error)) return false;
    kafka_cutter_received(cutter, batches, count);
    return true;
}

static bool reply_skip(KafkaConsumer *consumer, KafkaLink *link, Error *error) {
    (void)consumer;
    size_t count = 0;
    if (link->skip > 0 &&
        !kafka_connection_receive(&link->connection, NULL, link->skip, &count, error)) {
        return false;
    }
    link->skip -= count;
    if (link->skip == 0) link->stage = STAGE_PARTITION;
    return true;
}

bool kafka_fetch_hear(KafkaConsumer *consumer, KafkaLink *link, Error *error) {
    static bool (*const stages[])(KafkaConsumer *, KafkaLink *, Error *) = {
        [STAGE_HEAD] = reply_read_head,
        [STAGE_PARTITION] = reply_read_partition,
        [STAGE_BATCHES] = reply_read_batches,
        [STAGE_SKIP] = reply_skip,
    };
    size_t queued_bytes = consumer->queued_bytes;
    while (link->connection.in_reply && !link->connection.is_dry) {
        // What separates two shares is read at once, so that a reply ends with its last run.
        if (consumer->queued_bytes > queued_bytes && link->stage == STAGE_BATCHES) break;
        if (!stages[link->stage](consumer, link, error)) return false;
    }
    return true;
}
