// The classic flow: InitProducerId, then for each transaction AddPartitionsToTxn before a
// partition's first batch, AddOffsetsToTxn, TxnOffsetCommit and EndTxn.
//
// A broker says the same to a producer whose transaction timed out as to one that another has
// fenced, and asking InitProducerId which it was would abort the other's transaction. So each copy
// of a job takes a number above all before it, and stores it as a plain offset's note before it
// fences them. A producer that is refused reads that number, and goes on only if none is above its
// own. A member of a group asks its group instead.
#include <stdio.h>

#include "kproto/producer/state.h"

enum {
    TRANSACTION_WATCH_MS = 3000,
    TRANSACTION_STANDING_POLL_MS = 20,
    TRANSACTION_COPY_RANDOM_BITS = 16, // Below the time, which orders copies that start together.
};

typedef struct {
    KafkaGroupOffsets offsets;
    int64_t offset;
    char text[KAFKA_MARKER_SIZE_MAX + 32];
} TransactionNote;

static void transaction_compose_note(const KafkaProducer *producer, const KafkaRoute *route,
                                     Bytes marker, TransactionNote *note) {
    snprintf(note->text, sizeof note->text, "%.*s" KAFKA_NOTE_SIGNATURE "%" PRIu64,
             (int)marker.size, (const char *)marker.data, producer->options.tenure->copy);
    note->offset = 0;
    note->offsets = (KafkaGroupOffsets){route->key, producer->options.marker_topic, &note->offset,
                                        1, .note = bytes_of(note->text)};
}

// The marker lives until the next request.
static bool transaction_load_note(KafkaProducer *producer, KafkaRoute *route, bool is_once,
                                  Bytes *marker, uint64_t *copy, Error *error) {
    int64_t offset;
    KafkaGroupOffsets offsets = {route->key, producer->options.marker_topic, &offset, 1,
                                 .note = BYTES("")};
    if (!kafka_admin_load(producer->admin, route, &offsets, is_once, error)) return false;
    *marker = offsets.note;
    *copy = kafka_note_split(marker);
    return true;
}

static bool transaction_check_copy(const KafkaProducer *producer, uint64_t copy, Error *error) {
    if (copy <= producer->options.tenure->copy) return true;
    error_set(error, ERROR_FENCED,
              "a newer copy of this job has taken over the transactional id \"%s\"",
              producer->options.transactional_id);
    return error_hint(error, "give jobs that are to run side by side different --job names");
}

// Unless it `is_once`, this waits until the group's thread knows.
static bool transaction_check_standing(KafkaProducer *producer, bool is_once, Error *error) {
    KafkaAdmin *admin = producer->admin;
    bool has_warned = false;
    for (int64_t since_ms = kafka_admin_now_ms(admin);;) {
        KafkaStanding standing;
        if (!kafka_group_stand(producer->options.group, producer->options.grant, &standing,
                               error)) {
            return false;
        }
        if (standing.is_current || is_once) return true;
        struct pollfd entries[KAFKA_ADMIN_LATCHES];
        error_set(error, ERROR_NETWORK, "the group's coordinator does not answer");
        if (!kafka_admin_bear(admin, since_ms, &has_warned, error) ||
            !kafka_admin_poll(admin, entries, COUNT_OF(entries),
                              kafka_admin_now_ms(admin) + TRANSACTION_STANDING_POLL_MS, error)) {
            return false;
        }
    }
}

// The owner's note expires as any offset does. Then the marker, which each commit renews, tells.
static bool transaction_check_tenure(KafkaProducer *producer, bool is_once, Error *error) {
    if (producer->options.group != NULL) {
        return transaction_check_standing(producer, is_once, error);
    }
    KafkaTransaction *transaction = &producer->transaction;
    Bytes marker;
    uint64_t copy;
    return transaction_load_note(producer, &transaction->owner_route, is_once, &marker, &copy,
                                 error) &&
           (copy != 0 || transaction_load_note(producer, &transaction->marker_route, is_once,
                                               &marker, &copy, error)) &&
           transaction_check_copy(producer, copy, error);
}

static bool transaction_claim(KafkaProducer *producer, Error *error) {
    KafkaRoute *route = &producer->transaction.owner_route;
    KafkaNetwork *network = producer->admin->network;
    Bytes marker;
    uint64_t last;
    if (!transaction_load_note(producer, route, false, &marker, &last, error)) return false;
    uint64_t now_ms = (uint64_t)network->wall_ms(network);
    uint64_t rank = MAX((last >> TRANSACTION_COPY_RANDOM_BITS) + 1, now_ms);
    producer->options.tenure->copy =
        rank << TRANSACTION_COPY_RANDOM_BITS | (uint16_t)network->noise(network);
    TransactionNote note;
    transaction_compose_note(producer, route, BYTES("owner"), &note);
    if (kafka_admin_store(producer->admin, route, &note.offsets, error)) return true;
    producer->options.tenure->copy = 0;
    return false;
}

// With an identity, this bumps its epoch; without, it takes the transactional id from any holder.
static bool transaction_initialise(KafkaProducer *producer, Error *error) {
    KafkaRoute *route = kafka_is_transactional(producer) ? &producer->transaction.route : NULL;
    int64_t timeout_ms = producer->options.access.settings->transaction_timeout_ms;
    KafkaCall call = kafka_call_start(producer->admin, KAFKA_API_INIT_PRODUCER, route);
    while (kafka_call_next(&call, error)) {
        if (producer->identity.id >= 0 && call.writer.version < KAFKA_INIT_CHECKS_EPOCH) {
            kafka_connection_close(call.connection);
            return error_set(error, ERROR_FENCED, "the broker is too old to renew an epoch safely");
        }
        kafka_init_producer_write(&call.writer, &producer->identity, (int32_t)timeout_ms);
        if (kafka_call_send(&call, error) &&
            kafka_init_producer_read(&call.reader, &producer->identity, &call.verdict, error) &&
            kafka_verdict_check(&call.verdict, error)) {
            producer->identity_number++;
            return true;
        }
        if (error->code == ERROR_FENCED && producer->identity.id < 0) error->code = ERROR_NETWORK;
    }
    if (route != NULL) {
        return error_wrap(error, "could not take the transactional id \"%s\"", route->key);
    }
    if (error->code == ERROR_DENIED || error->code == ERROR_NOT_SUPPORTED) {
        error_hint(error, "weir needs IdempotentWrite, or -X enable.idempotence=false");
    }
    return error_wrap(error, "could not get a producer id");
}

static bool transaction_set_routes(KafkaProducer *producer, Error *error) {
    const KafkaProducerOptions *options = &producer->options;
    KafkaTransaction *transaction = &producer->transaction;
    if (!kafka_name_check("transactional id", options->transactional_id, error) ||
        !kafka_name_check("group", options->marker_group, error)) {
        return false;
    }
    buffer_printf(&transaction->owner_group, "%s.owner", options->marker_group);
    transaction->route =
        (KafkaRoute){.kind = KAFKA_ROUTE_TRANSACTION, .key = options->transactional_id};
    transaction->marker_route =
        (KafkaRoute){.kind = KAFKA_ROUTE_GROUP, .key = options->marker_group};
    transaction->owner_route =
        (KafkaRoute){.kind = KAFKA_ROUTE_GROUP, .key = buffer_text(&transaction->owner_group)};
    return buffer_check(&transaction->owner_group, error);
}

bool kafka_transaction_start(KafkaProducer *producer, Error *error) {
    const KafkaProducerOptions *options = &producer->options;
    KafkaTransaction *transaction = &producer->transaction;
    producer->identity = (KafkaIdentity){options->transactional_id, -1, -1};
    producer->identity_number = transaction->number = 1;
    if (!kafka_is_transactional(producer)) {
        return !options->access.settings->idempotent || transaction_initialise(producer, error);
    }
    if (options->group != NULL) {
        producer->options.marker_group = kafka_group_name(options->group);
        return transaction_set_routes(producer, error) &&
               transaction_check_standing(producer, false, error) &&
               transaction_initialise(producer, error);
    }
    Bytes marker;
    uint64_t copy;
    if (!transaction_set_routes(producer, error) ||
        kafka_producer_topic(producer, options->marker_topic, error) == NULL ||
        !(options->tenure->copy == 0 ? transaction_claim(producer, error)
                                     : transaction_check_tenure(producer, false, error)) ||
        !transaction_initialise(producer, error) ||
        !transaction_load_note(producer, &transaction->marker_route, false, &marker, &copy,
                               error)) {
        return false;
    }
    buffer_append(&transaction->marker, marker);
    transaction->checked_ms = kafka_admin_now_ms(producer->admin);
    return buffer_check(&transaction->marker, error);
}

static uint32_t transaction_count_newcomers(const KafkaTopic *topic, uint64_t number) {
    uint32_t count = 0;
    for (const KafkaQueue *queue = topic->queues; queue < topic->queues + topic->queue_count;
         queue++) {
        count += queue->first != NULL && queue->transaction_number != number;
    }
    return count;
}

static void transaction_write_newcomers(WireWriter *wire, const KafkaTopic *topics,
                                        uint64_t number) {
    size_t topic_count = 0;
    for (const KafkaTopic *topic = topics; topic != NULL; topic = topic->next_active) {
        topic_count += transaction_count_newcomers(topic, number) > 0;
    }
    wire_put_count(wire, topic_count);
    for (const KafkaTopic *topic = topics; topic != NULL; topic = topic->next_active) {
        uint32_t count = transaction_count_newcomers(topic, number);
        if (count == 0) continue;
        wire_put_text(wire, topic->name);
        wire_put_count(wire, count);
        for (uint32_t index = 0; index < topic->queue_count; index++) {
            const KafkaQueue *queue = &topic->queues[index];
            if (queue->first != NULL && queue->transaction_number != number) {
                wire_put_int32(wire, (int32_t)index);
            }
        }
    }
}

typedef struct {
    const KafkaBookmark *bookmarks;
    size_t count;
} TransactionOffsets;

// A member's generation may have passed in the meantime, so each attempt asks for it anew.
static bool transaction_offer(KafkaProducer *producer, KafkaCall *call,
                              const TransactionOffsets *offsets, Error *error) {
    const KafkaProducerOptions *options = &producer->options;
    KafkaStanding standing = {.generation = -1};
    if (options->group != NULL &&
        !(kafka_group_stand(options->group, options->grant, &standing, error) &&
          (call->writer.version >= KAFKA_COMMIT_CHECKS_GENERATION ||
           error_set(error, ERROR_NOT_SUPPORTED,
                     "a cluster needs brokers of Kafka 2.5 or later")))) {
        kafka_connection_close(call->connection);
        return false;
    }
    KafkaSpeaker speaker = {options->marker_group, standing.member, standing.generation};
    kafka_txn_offset_commit_write(&call->writer, &producer->identity, &speaker, offsets->bookmarks,
                                  offsets->count);
    if (kafka_call_agree(call, error)) return true;
    if (options->group != NULL && kafka_code_asks_to_join(call->verdict.code)) {
        error->code = ERROR_NETWORK;
        error->hint[0] = '\0';
    }
    return false;
}

// Makes one of a transaction's requests. `offsets` is for TxnOffsetCommit, and `commits` for
// EndTxn.
static bool transaction_ask(KafkaProducer *producer, KafkaApi api,
                            const TransactionOffsets *offsets, bool commits, Error *error) {
    KafkaTransaction *transaction = &producer->transaction;
    const KafkaIdentity *identity = &producer->identity;
    KafkaRoute *route = offsets != NULL ? &transaction->marker_route : &transaction->route;
    KafkaCall call = kafka_call_start(producer->admin, api, route);
    bool is_agreed = false;
    while (!is_agreed && kafka_call_next(&call, error)) {
        if (offsets != NULL) {
            is_agreed = transaction_offer(producer, &call, offsets, error);
            continue;
        }
        if (api == KAFKA_API_ADD_OFFSETS) {
            kafka_add_offsets_write(&call.writer, identity, producer->options.marker_group);
        } else if (api == KAFKA_API_END_TXN) {
            kafka_end_txn_write(&call.writer, identity, commits);
        } else {
            kafka_identity_write(&call.writer, identity);
            transaction_write_newcomers(&call.writer, producer->sender.topics, transaction->number);
        }
        is_agreed = kafka_call_agree(&call, error);
    }
    transaction->has_stray_request |= call.went_unanswered;
    transaction->is_open |= is_agreed;
    if (is_agreed || call.verdict.code != KAFKA_TOPIC_DENIED) return is_agreed;
    error_hint(error, "weir needs %s on the topic", offsets != NULL ? "Read" : "Write");
    return error_wrap(error, "could not use topic \"%.*s\"", BYTES_SHOWN(call.verdict.topic));
}

bool kafka_transaction_enlist(KafkaProducer *producer, Error *error) {
    if (!producer->transaction.is_open) producer->sender.has_lost_request = false;
    if (!transaction_ask(producer, KAFKA_API_ADD_PARTITIONS, NULL, false, error)) {
        return error_wrap(error, "could not add partitions to the transaction");
    }
    for (KafkaTopic *topic = producer->sender.topics; topic != NULL; topic = topic->next_active) {
        for (KafkaQueue *queue = topic->queues; queue < topic->queues + topic->queue_count;
             queue++) {
            if (queue->first != NULL) queue->transaction_number = producer->transaction.number;
        }
    }
    return true;
}

bool kafka_transaction_commit(KafkaProducer *producer, Bytes marker, const KafkaBookmark *bookmarks,
                              size_t count, Error *error) {
    KafkaTransaction *transaction = &producer->transaction;
    CHECK(marker.size <= KAFKA_MARKER_SIZE_MAX);
    TransactionOffsets offsets = {bookmarks, count};
    TransactionNote note;
    KafkaBookmark marked = {.topic = producer->options.marker_topic};
    if (marker.size > 0) {
        transaction_compose_note(producer, &transaction->marker_route, marker, &note);
        marked.note = note.offsets.note;
        offsets = (TransactionOffsets){&marked, 1};
    }
    if (offsets.count > 0 &&
        (!transaction_ask(producer, KAFKA_API_ADD_OFFSETS, NULL, false, error) ||
         !transaction_ask(producer, KAFKA_API_TXN_OFFSET_COMMIT, &offsets, false, error))) {
        return error_wrap(error, "could not add the commit's %s to group \"%s\"",
                          marker.size > 0 ? "marker" : "offsets", producer->options.marker_group);
    }
    if (!transaction->is_open) return true;
    transaction->is_ending = true; // From here on an abort could tear it.
    if (!transaction_ask(producer, KAFKA_API_END_TXN, NULL, true, error)) {
        return error_wrap(error, "could not commit the transaction");
    }
    transaction->is_open = transaction->is_ending = false;
    transaction->number++;
    transaction->checked_ms = kafka_admin_now_ms(producer->admin);
    return true;
}

// A late EndTxn would commit half of the next transaction, and a late TxnOffsetCommit would give it
// an old marker. Under a new epoch the brokers refuse both.
bool kafka_transaction_seal(KafkaProducer *producer, Error *error) {
    if (!producer->transaction.has_stray_request) return true;
    producer->transaction.has_stray_request = false;
    return transaction_initialise(producer, error);
}

// Only so that readers need not wait for the timeout. A batch that lands after the abort would
// leave an older broker's partition blocked for good, so then the timeout, which bumps the epoch,
// is better.
void kafka_transaction_abort(KafkaProducer *producer) {
    enum { PATIENCE_MS = 1000 };
    ErrorCode code = producer->failure.code;
    bool has_lost_id = code == ERROR_FENCED && producer->options.group == NULL;
    if (!producer->transaction.is_open || producer->transaction.is_ending || has_lost_id ||
        code == ERROR_NETWORK || code == ERROR_BROKER_LOST) {
        return;
    }
    KafkaAdmin *admin = producer->admin;
    admin->access.stop = admin->interrupt = NULL;
    admin->access.timeout_ms = PATIENCE_MS;
    Error ignored;
    if (kafka_sender_drain(producer, PATIENCE_MS)) {
        transaction_ask(producer, KAFKA_API_END_TXN, NULL, false, &ignored);
    }
}

bool kafka_transaction_watch(KafkaProducer *producer, Error *error) {
    KafkaTransaction *transaction = &producer->transaction;
    if (kafka_admin_now_ms(producer->admin) - transaction->checked_ms < TRANSACTION_WATCH_MS) {
        return true;
    }
    bool is_ours = transaction_check_tenure(producer, true, error) || error->code == ERROR_NETWORK;
    transaction->checked_ms = kafka_admin_now_ms(producer->admin);
    return is_ours;
}

void kafka_transaction_judge(KafkaProducer *producer, Error *error) {
    if (error->code == ERROR_SOURCE) error->code = ERROR_SINK;
    if (error->code != ERROR_FENCED) return;
    if (!kafka_is_transactional(producer)) {
        error->code = ERROR_SINK;
        return;
    }
    Error refusal = *error;
    if (!transaction_check_tenure(producer, false, error)) return;
    *error = refusal;
    error->code = ERROR_NETWORK;
    error_hint(error, "a transaction may stay open for -X transaction.timeout.ms=%" PRId64,
               producer->options.access.settings->transaction_timeout_ms);
}
