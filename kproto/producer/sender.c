// The loop that carries pieces to their leaders. Writing never blocks. Asking for metadata and
// enlisting partitions do, since little can go on without them, and replies wait in the kernel.

#include "base/memory.h"
#include "kproto/producer/state.h"
#include "kproto/wire/produce.h"

enum {
    SENDER_REST_MS = 250, // After so long with nothing to send, it gives back what it can.
    SENDER_FIXED_POLLS = KAFKA_ADMIN_LATCHES + 1,
};
#define SENDER_REQUEST_BYTES (4 * MIB)

static void sender_wake_by(KafkaSender *sender, int64_t time_ms) {
    sender->wake_ms = MIN(sender->wake_ms, time_ms);
}

bool kafka_sender_accept(KafkaProducer *producer, KafkaPiece *pieces, Error *error) {
    KafkaSender *sender = &producer->sender;
    for (KafkaPiece *next; pieces != NULL; pieces = next) {
        next = pieces->next;
        KafkaTopic *topic = pieces->topic;
        bool is_new = topic->queue_count == 0;
        if (!kafka_topic_grow(topic, error)) {
            kafka_pieces_free(pieces, NULL);
            return false;
        }
        if (is_new) {
            topic->next_active = sender->topics;
            sender->topics = topic;
        }
        pieces->queued_ms = sender->now_ms;
        kafka_queue_append(&topic->queues[pieces->partition], pieces);
    }
    return true;
}

// What the outlet carried may or may not be written, so it goes again under the same sequence.
static bool sender_lose(KafkaProducer *producer, KafkaOutlet *outlet, Error *error) {
    KafkaConnection *connection = &outlet->connection;
    int64_t since_ms = kafka_connection_due_ms(connection);
    producer->sender.has_lost_request |= connection->greeted && connection->pending_count > 0;
    kafka_connection_close(connection);
    if (error->code != ERROR_NETWORK) {
        return error_wrap(error, "could not use the broker at %s",
                          address_name(&connection->address).text);
    }
    if (outlet->fastest_ms < 0 && error->hint[0] == '\0') {
        error_hint(error, "the cluster named this address: correct the broker's "
                          "advertised.listeners, or use -X broker.address.map");
    }
    const Error fault = *error;
    for (KafkaTopic *topic = producer->sender.topics; topic != NULL; topic = topic->next_active) {
        for (KafkaQueue *queue = topic->queues; queue < topic->queues + topic->queue_count;
             queue++) {
            if (queue->first == NULL ||
                (queue->flying > 0 ? queue->carrier : queue->leader) != outlet) {
                continue;
            }
            queue->flying = 0;
            *error = fault;
            if (!kafka_queue_trouble(producer, queue, since_ms, error)) return false;
        }
    }
    return true;
}

// The queue that awaits this answer, or NULL.
static KafkaQueue *sender_claim(KafkaSender *sender, Bytes name, uint32_t partition,
                                uint64_t ticket) {
    for (KafkaTopic *topic = sender->topics; topic != NULL; topic = topic->next_active) {
        if (partition >= topic->queue_count || !bytes_equal(bytes_of(topic->name), name)) continue;
        KafkaQueue *queue = &topic->queues[partition];
        return queue->flying > 0 && queue->tickets[0] == ticket ? queue : NULL;
    }
    return NULL;
}

static bool sender_read_reply(KafkaProducer *producer, KafkaOutlet *outlet, WireReader *wire,
                              Error *error) {
    KafkaSender *sender = &producer->sender;
    KafkaRequest request = outlet->connection.pending[0];
    KafkaProduceReader reader = {.wire = wire};
    KafkaVerdict verdict;
    unsigned answered = 0;
    if (outlet->connection.pending_count == 1 || outlet->fastest_ms < 0) {
        int64_t waited_ms = sender->now_ms - outlet->sent_ms;
        if (outlet->fastest_ms < 0 || waited_ms < outlet->fastest_ms) {
            outlet->fastest_ms = waited_ms;
        }
    }
    kafka_connection_finish(&outlet->connection);
    for (uint32_t partition; kafka_produce_read(&reader, &partition, &verdict); answered++) {
        KafkaQueue *queue = sender_claim(sender, verdict.topic, partition, request.ticket);
        if (queue == NULL) wire->reader.failed = true;
        if (queue == NULL) break;
        if (verdict.code == KAFKA_OK && reader.offset >= 0 && queue->first != NULL) {
            atomic_store(&queue->first->topic->last_offset, reader.offset);
        }
        if (!kafka_queue_answer(producer, queue, &verdict, error)) return false;
    }
    if (answered != request.purpose) wire->reader.failed = true;
    kafka_connection_throttle(&outlet->connection, reader.throttle_ms);
    return wire_check(wire, kafka_api_name(KAFKA_API_PRODUCE), error);
}

static bool sender_hear(KafkaProducer *producer, KafkaOutlet *outlet, Error *error) {
    KafkaConnection *connection = &outlet->connection;
    for (;;) {
        WireReader wire;
        bool is_whole = false;
        if (!kafka_connection_step(connection, producer->sender.now_ms, error) ||
            (connection->greeted && connection->in_reply &&
             !kafka_connection_gather(connection, &wire, &is_whole, error))) {
            return sender_lose(producer, outlet, error);
        }
        if (!is_whole) break;
        if (!sender_read_reply(producer, outlet, &wire, error)) return false;
    }
    return kafka_connection_check(connection, producer->admin->access.timeout_ms, error) ||
           sender_lose(producer, outlet, error);
}

bool kafka_sender_listen(KafkaProducer *producer, Error *error) {
    KafkaSender *sender = &producer->sender;
    size_t count = SENDER_FIXED_POLLS + sender->outlet_count;
    struct pollfd *polls = (void *)buffer_reserve(&sender->polls, count * sizeof *polls);
    if (polls == NULL) return buffer_check(&sender->polls, error);
    struct pollfd *bell = &polls[KAFKA_ADMIN_LATCHES], *entry = bell;
    *bell = (struct pollfd){.fd = producer->bell.descriptor, .events = POLLIN};
    for (KafkaOutlet *outlet = sender->outlets; outlet != NULL; outlet = outlet->next) {
        *++entry = kafka_connection_interest(&outlet->connection,
                                             producer->admin->access.timeout_ms, &sender->wake_ms);
    }
    if (!kafka_admin_poll(producer->admin, polls, count, sender->wake_ms, error)) return false;
    sender->now_ms = kafka_admin_now_ms(producer->admin);
    if (bell->revents != 0) bell_hush(&producer->bell);
    entry = bell;
    for (KafkaOutlet *outlet = sender->outlets; outlet != NULL; outlet = outlet->next) {
        kafka_connection_polled(&outlet->connection, *++entry);
        if (!sender_hear(producer, outlet, error)) return false;
    }
    return true;
}

static bool sender_is_enlisted(const KafkaProducer *producer, const KafkaQueue *queue) {
    return !kafka_is_transactional(producer) ||
           queue->transaction_number == producer->transaction.number;
}

typedef struct {
    KafkaOutlet *outlet;
    KafkaProduceWriter writer;
    size_t room;
    unsigned count;
} SenderRequest;

// Partitions take turns at coming first, so that a full request leaves none out for long.
static bool sender_load_topic(KafkaProducer *producer, KafkaTopic *topic, SenderRequest *request,
                              Error *error) {
    KafkaSender *sender = &producer->sender;
    unsigned count_before = request->count;
    for (uint32_t step = 0; step < topic->queue_count && request->room > 0; step++) {
        KafkaQueue *queue = &topic->queues[(sender->tickets + step) % topic->queue_count];
        if (queue->leader != request->outlet || queue->needs_leader ||
            queue->retry_ms > sender->now_ms || kafka_queue_peek(producer, queue) == NULL ||
            !sender_is_enlisted(producer, queue)) {
            continue;
        }
        KafkaPiece *piece = kafka_queue_shape(producer, queue, error);
        if (piece == NULL) return false;
        uint8_t header[KAFKA_BATCH_HEADER_SIZE];
        size_t size = sizeof header + piece->size;
        if (size > request->room && request->count > 0) break;
        request->room -= MIN(size, request->room);
        if (request->count++ == count_before) {
            kafka_produce_write_topic(&request->writer, bytes_of(topic->name));
        }
        kafka_queue_launch(producer, queue, piece, sender->tickets, header);
        kafka_produce_write_batch(&request->writer, piece->partition,
                                  (Bytes){header, sizeof header},
                                  (Bytes){piece->body, piece->size});
    }
    return true;
}

static bool sender_produce(KafkaProducer *producer, KafkaOutlet *outlet, Error *error) {
    KafkaSender *sender = &producer->sender;
    KafkaConnection *connection = &outlet->connection;
    const KafkaSettings *settings = connection->settings;
    if (!kafka_versions_check(&connection->versions, KAFKA_API_PRODUCE, error)) return false;
    KafkaRequest head = {.api = KAFKA_API_PRODUCE, .ticket = ++sender->tickets};
    // The broker is to give up on its replicas a little before we give up on it.
    int64_t timeout_ms = settings->request_timeout_ms - settings->request_timeout_ms / 8;
    SenderRequest request = {
        .outlet = outlet,
        .writer = kafka_produce_write_head(kafka_connection_begin(connection, head, sender->now_ms),
                                           producer->options.transactional_id, (int32_t)timeout_ms),
        .room = MIN((size_t)settings->message_bytes_max, SENDER_REQUEST_BYTES)};
    KafkaTopic *last = NULL;
    for (KafkaTopic *topic = sender->topics; topic != NULL; topic = topic->next_active) {
        if (!sender_load_topic(producer, topic, &request, error)) return false;
        last = topic;
    }
    CHECK(request.count > 0 && last != NULL);
    last->next_active = sender->topics; // Topics take turns too.
    sender->topics = sender->topics->next_active;
    last->next_active->next_active = NULL;
    connection->pending[connection->pending_count - 1].purpose = request.count;
    outlet->sent_ms = sender->now_ms;
    sender->wake_ms = 0;
    return kafka_connection_send(connection, error) || sender_lose(producer, outlet, error);
}

static bool sender_serve(KafkaProducer *producer, KafkaOutlet *outlet, Error *error) {
    KafkaSender *sender = &producer->sender;
    KafkaConnection *connection = &outlet->connection;
    if (connection->throttled_until_ms > sender->now_ms) {
        sender_wake_by(sender, connection->throttled_until_ms);
        return true;
    }
    if (!kafka_connection_prepare(connection, sender->now_ms, error)) {
        sender->wake_ms = 0;
        return sender_lose(producer, outlet, error);
    }
    int64_t pending_max = MIN(connection->settings->in_flight_max, KAFKA_WINDOW);
    bool has_room =
        connection->output.size == 0 && (int64_t)connection->pending_count < pending_max;
    return !kafka_connection_is_ready(connection, sender->now_ms) || !has_room ||
           sender_produce(producer, outlet, error);
}

typedef struct {
    bool is_hurried, has_pieces, must_enlist;
    KafkaTopic *stale; // Its leaders must be asked for,
    KafkaTopic *aged;  // or may as well be, in case it has grown.
} SenderSurvey;

static bool sender_survey(KafkaProducer *producer, KafkaQueue *queue, SenderSurvey *survey,
                          Error *error) {
    KafkaSender *sender = &producer->sender;
    survey->has_pieces |= queue->first != NULL;
    const KafkaPiece *piece = kafka_queue_peek(producer, queue);
    if (piece == NULL) return true;
    KafkaTopic *topic = piece->topic;
    if (queue->retry_ms > sender->now_ms) {
        sender_wake_by(sender, queue->retry_ms);
    } else if (queue->needs_leader) {
        survey->stale = topic;
    } else if (queue->leader == NULL) {
        sender->wake_ms = 0;
        error_set(error, ERROR_NETWORK, "the partition has no leader");
        return kafka_queue_trouble(producer, queue, sender->now_ms, error);
    } else if (!sender_is_enlisted(producer, queue)) {
        survey->must_enlist = true;
    } else {
        bool is_ripe = survey->is_hurried || piece->is_sealed ||
                       queue->fresh_weight >= atomic_load(&topic->batch_bytes);
        int64_t due_ms = is_ripe ? 0 : piece->queued_ms + topic->settings->linger_ms;
        queue->leader->is_due |= due_ms <= sender->now_ms;
        if (due_ms > sender->now_ms) sender_wake_by(sender, due_ms);
        if (sender->now_ms - topic->refreshed_ms > topic->settings->metadata_age_ms) {
            survey->aged = topic;
        }
    }
    return true;
}

static void sender_rest(KafkaSender *sender) {
    sender->has_warned = false;
    int64_t rest_ms = 0;
    for (KafkaOutlet *outlet = sender->outlets; outlet != NULL; outlet = outlet->next) {
        rest_ms = MAX(rest_ms, outlet->sent_ms + SENDER_REST_MS);
    }
    if (sender->now_ms < rest_ms) {
        sender_wake_by(sender, rest_ms);
        return;
    }
    for (KafkaOutlet *outlet = sender->outlets; outlet != NULL; outlet = outlet->next) {
        kafka_connection_rest(&outlet->connection);
    }
    kafka_parcel_release(&sender->workspace);
}

bool kafka_sender_plan(KafkaProducer *producer, bool is_hurried, Error *error) {
    KafkaSender *sender = &producer->sender;
    SenderSurvey survey = {.is_hurried = is_hurried};
    sender->wake_ms = DEADLINE_NEVER;
    for (KafkaTopic *topic = sender->topics; topic != NULL; topic = topic->next_active) {
        for (uint32_t index = 0; index < topic->queue_count; index++) {
            if (!sender_survey(producer, &topic->queues[index], &survey, error)) return false;
        }
    }
    if (!survey.has_pieces) sender_rest(sender);
    for (KafkaOutlet *outlet = sender->outlets; outlet != NULL; outlet = outlet->next) {
        if (outlet->is_due && !sender_serve(producer, outlet, error)) return false;
        outlet->is_due = false;
    }
    if (survey.stale == NULL && survey.aged == NULL && !survey.must_enlist) return true;
    sender->wake_ms = 0;
    if (survey.stale != NULL) return kafka_topic_refresh(producer, survey.stale, true, error);
    return survey.must_enlist ? kafka_transaction_enlist(producer, error)
                              : kafka_topic_refresh(producer, survey.aged, false, error);
}

bool kafka_sender_drain(KafkaProducer *producer, int64_t patience_ms) {
    KafkaSender *sender = &producer->sender;
    int64_t deadline_ms = kafka_admin_now_ms(producer->admin) + patience_ms;
    for (KafkaOutlet *outlet = sender->outlets; outlet != NULL; outlet = outlet->next) {
        while (outlet->connection.pending_count > 0) {
            Error error;
            sender->wake_ms = deadline_ms;
            bool is_heard = kafka_sender_listen(producer, &error) || error.code == ERROR_SINK;
            if (!is_heard || sender->now_ms >= deadline_ms) return false;
        }
    }
    return !sender->has_lost_request;
}

void kafka_sender_release(KafkaSender *sender) {
    while (sender->outlets != NULL) {
        KafkaOutlet *outlet = sender->outlets;
        sender->outlets = outlet->next;
        kafka_connection_close(&outlet->connection);
        memory_free(outlet);
    }
    kafka_parcel_release(&sender->workspace);
    buffer_release(&sender->polls);
}
