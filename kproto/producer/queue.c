// One partition's batches. Sequence numbers follow from a piece's place in the queue, and only the
// answer for the first piece ever counts: if that one fails, all behind it are sent again.
#include "base/hash.h"
#include "kproto/producer/state.h"

enum {
    QUEUE_TRUST_MS = 10000,
    // From a broker this far, full batches repay the work of joining sealed ones.
    QUEUE_FAR_MS = 20,
};

void kafka_queue_append(KafkaQueue *queue, KafkaPiece *piece) {
    piece->next = NULL;
    *(queue->first == NULL ? &queue->first : &queue->last->next) = piece;
    queue->last = piece;
    queue->fresh_weight += piece->weight;
}

static KafkaPiece **queue_next_link(KafkaQueue *queue) {
    KafkaPiece **link = &queue->first;
    for (unsigned passed = 0; passed < queue->flying; passed++) {
        link = &(*link)->next;
    }
    return link;
}

// A leader that does not know a producer accepts any sequence from it. So until it is known to, one
// batch goes at a time, or the second could be written after the first was refused.
KafkaPiece *kafka_queue_peek(const KafkaProducer *producer, KafkaQueue *queue) {
    if (queue->flying == 0) return queue->first;
    bool has_room = queue->flying < KAFKA_WINDOW && !queue->is_failing &&
                    queue->carrier == queue->leader &&
                    producer->sender.now_ms < queue->trusted_until_ms;
    return has_room ? *queue_next_link(queue) : NULL;
}

// Replaces the pieces from `*link` up to `end` with this many.
static bool queue_recut(KafkaProducer *producer, KafkaQueue *queue, KafkaPiece **link,
                        KafkaPiece *end, uint32_t parts, Error *error) {
    KafkaParcel *workspace = &producer->sender.workspace;
    KafkaDraft draft = {.parcel = workspace,
                        .topic = (*link)->topic,
                        .partition = (*link)->partition,
                        .compression = (Compression)producer->options.access.settings->compression};
    if (!kafka_draft_recut(&draft, *link, end, parts, error)) return false;
    kafka_pieces_free(*link, end);
    *link = workspace->first;
    workspace->last->next = end;
    if (end == NULL) queue->last = workspace->last;
    workspace->first = NULL;
    kafka_parcel_clear(workspace);
    return true;
}

// A record's deltas can grow when it joins others.
static size_t queue_joined_size(const KafkaPiece *piece) {
    return piece->plain_size + (size_t)piece->count * 4;
}

KafkaPiece *kafka_queue_shape(KafkaProducer *producer, KafkaQueue *queue, Error *error) {
    KafkaPiece **link = queue_next_link(queue);
    if ((*link)->was_sent) return *link;
    size_t size_max = atomic_load(&(*link)->topic->batch_bytes);
    while ((*link)->plain_size > size_max && (*link)->count > 1) {
        if (!queue_recut(producer, queue, link, (*link)->next, 2, error)) return NULL;
    }
    KafkaPiece *piece = *link, *end = piece->next;
    bool is_far = queue->leader->fastest_ms >= QUEUE_FAR_MS;
    for (size_t size = queue_joined_size(piece); end != NULL; end = end->next) {
        size += queue_joined_size(end);
        if (size > size_max || (!is_far && (piece->is_sealed || end->is_sealed))) break;
    }
    if (piece->is_sealed && end == piece->next) return piece;
    return queue_recut(producer, queue, link, end, 1, error) ? *link : NULL;
}

static int32_t queue_sequence_after(int32_t sequence, const KafkaPiece *piece) {
    return (int32_t)(((uint32_t)sequence + piece->count) & INT32_MAX);
}

void kafka_queue_launch(KafkaProducer *producer, KafkaQueue *queue, KafkaPiece *piece,
                        uint64_t ticket, uint8_t header[KAFKA_BATCH_HEADER_SIZE]) {
    if (queue->identity_number != producer->identity_number) {
        queue->identity_number = producer->identity_number;
        queue->identity = producer->identity;
        queue->sequence = 0;
        queue->trusted_until_ms = 0;
    }
    int32_t sequence = queue->sequence;
    for (const KafkaPiece *earlier = queue->first; earlier != piece; earlier = earlier->next) {
        sequence = queue_sequence_after(sequence, earlier);
    }
    kafka_piece_write_header(piece, &queue->identity, sequence, header);
    if (!piece->was_sent) queue->fresh_weight -= piece->weight;
    piece->was_sent = true;
    queue->is_failing = false;
    queue->carrier = queue->leader;
    queue->tickets[queue->flying++] = ticket;
}

bool kafka_queue_trouble(KafkaProducer *producer, KafkaQueue *queue, int64_t since_ms,
                         Error *error) {
    KafkaSender *sender = &producer->sender;
    if (error->code == ERROR_SOURCE) error->code = ERROR_SINK;
    if (queue->faults == 0) queue->trouble_ms = MIN(since_ms, sender->now_ms);
    // The noise is the same for partitions that fail together, so they try again together.
    uint64_t noise = hash_mix(producer->admin->noise + (uint64_t)sender->now_ms, HASH_GOLDEN);
    queue->retry_ms =
        sender->now_ms + kafka_backoff_ms(producer->options.access.settings, queue->faults, noise);
    queue->faults += queue->faults < UINT16_MAX;
    queue->is_failing = queue->needs_leader = true;
    queue->trusted_until_ms = 0;
    error_wrap(error, "could not write to topic \"%s\", partition %" PRIu32,
               queue->first->topic->name, queue->first->partition);
    return error->code == ERROR_NETWORK &&
           kafka_admin_bear(producer->admin, queue->trouble_ms, &sender->has_warned, error);
}

static void queue_acknowledge(KafkaSender *sender, KafkaQueue *queue) {
    KafkaPiece *piece = queue->first;
    queue->first = piece->next;
    queue->sequence = queue_sequence_after(queue->sequence, piece);
    if (queue->identity.id >= 0) queue->trusted_until_ms = sender->now_ms + QUEUE_TRUST_MS;
    queue->faults = 0;
    sender->released += piece->weight;
    kafka_pieces_free(piece, piece->next);
}

// The halves take the sequence numbers that the whole had, so those behind them keep theirs.
static bool queue_halve(KafkaProducer *producer, KafkaQueue *queue, Error *error) {
    KafkaPiece *piece = queue->first;
    uint32_t size_max = atomic_load(&piece->topic->batch_bytes);
    atomic_store(&piece->topic->batch_bytes, (uint32_t)MIN(size_max, piece->plain_size / 4 * 3));
    queue->is_failing = true;
    return queue_recut(producer, queue, &queue->first, piece->next, 2, error);
}

// The leader has forgotten us, and has not written the batch. Outside a transaction a producer may
// choose a new epoch for itself, which starts the partition's sequence again.
static bool queue_can_start_again(const KafkaQueue *queue, int16_t code) {
    return (code == KAFKA_OUT_OF_SEQUENCE || code == KAFKA_UNKNOWN_PRODUCER) &&
           queue->identity.transactional_id == NULL && queue->identity.epoch < INT16_MAX;
}

bool kafka_queue_answer(KafkaProducer *producer, KafkaQueue *queue, const KafkaVerdict *verdict,
                        Error *error) {
    queue->flying--;
    memmove(queue->tickets, queue->tickets + 1, queue->flying * sizeof *queue->tickets);
    if (queue->is_failing) return true;
    int16_t code = verdict->code;
    if (code == KAFKA_DUPLICATE_SEQUENCE || kafka_verdict_check(verdict, error)) {
        queue_acknowledge(&producer->sender, queue);
        return true;
    }
    if (code == KAFKA_MESSAGE_TOO_LARGE || code == KAFKA_BATCH_TOO_LARGE) {
        if (queue->first->count > 1) return queue_halve(producer, queue, error);
        error_wrap(error, "a message of %zu bytes is too large", queue->first->plain_size);
    } else if (queue_can_start_again(queue, code)) {
        queue->identity.epoch++;
        queue->sequence = 0;
        error->code = ERROR_NETWORK;
    } else if (code == KAFKA_TOPIC_DENIED) {
        error_hint(error, "weir needs Write on the topic");
    } else if (code == KAFKA_CORRUPT_MESSAGE) {
        error_hint(error, "an older broker says this when a compacted topic gets no key");
    }
    return kafka_queue_trouble(producer, queue, producer->sender.now_ms, error);
}
