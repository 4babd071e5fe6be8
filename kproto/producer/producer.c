// The calls, and the thread that runs the sender between them.
#include "base/memory.h"
#include "kproto/producer/state.h"

// The functions from here to `producer_release` are called with the lock held.

static bool producer_is_sound(const KafkaProducer *producer, Error *error) {
    if (producer->failure.code == ERROR_NONE) return true;
    *error = producer->failure;
    return false;
}

static void producer_fail(KafkaProducer *producer, const Error *error) {
    if (producer->failure.code == ERROR_NONE) producer->failure = *error;
    pthread_cond_broadcast(&producer->changed);
}

static void producer_ring(KafkaProducer *producer) {
    if (producer->has_thread) bell_ring(&producer->bell);
}

// Sends what is due, then waits for something to happen, unless told not to.
static void producer_turn(KafkaProducer *producer, bool waits) {
    KafkaSender *sender = &producer->sender;
    KafkaPiece *pieces = producer->intake;
    bool is_hurried = producer->waiters > 0;
    producer->intake = NULL;
    pthread_mutex_unlock(&producer->lock);
    Error error = {0};
    sender->now_ms = kafka_admin_now_ms(producer->admin);
    bool is_sound = kafka_sender_accept(producer, pieces, &error) &&
                    kafka_sender_plan(producer, is_hurried, &error);
    if (!waits) sender->wake_ms = 0;
    is_sound = is_sound && kafka_sender_listen(producer, &error);
    if (!is_sound) kafka_transaction_judge(producer, &error);
    pthread_mutex_lock(&producer->lock);
    if (!is_sound) producer_fail(producer, &error);
    if (sender->released > 0) pthread_cond_broadcast(&producer->changed);
    producer->held -= sender->released;
    sender->released = 0;
}

static void *producer_run(void *context) {
    KafkaProducer *producer = context;
    pthread_mutex_lock(&producer->lock);
    while (producer->failure.code == ERROR_NONE) {
        producer_turn(producer, true);
    }
    pthread_mutex_unlock(&producer->lock);
    return NULL;
}

// Waits until no more than `held_max` is held, and nobody has reserved the producer.
static bool producer_await(KafkaProducer *producer, size_t held_max, Error *error) {
    while (producer->failure.code == ERROR_NONE &&
           (producer->held > held_max || producer->is_reserved)) {
        if (producer->waiters++ == 0) producer_ring(producer);
        if (producer->admin->network->is_scripted && !producer->is_reserved) {
            producer_turn(producer, true);
        } else {
            pthread_cond_wait(&producer->changed, &producer->lock);
        }
        producer->waiters--;
    }
    return producer_is_sound(producer, error);
}

static bool producer_start_thread(KafkaProducer *producer, Error *error) {
    if (producer->has_thread || producer->admin->network->is_scripted) return true;
    if (producer->bell.descriptor < 0 && !bell_open(&producer->bell, error)) return false;
    if (!latch_open(&producer->closing, error)) return false;
    producer->admin->interrupt = &producer->closing;
    producer->has_thread = thread_start(&producer->thread, producer_run, producer, error);
    if (producer->has_thread) return true;
    producer->admin->interrupt = NULL;
    latch_close(&producer->closing);
    return false;
}

// Ends a reservation, in which `error` may have been met.
static void producer_release(KafkaProducer *producer, bool is_sound, const Error *error) {
    producer->is_reserved = false;
    if (!is_sound) producer_fail(producer, error);
    pthread_cond_broadcast(&producer->changed);
}

bool kafka_producer_send(KafkaProducer *producer, KafkaParcel *parcel, Error *error) {
    size_t room = (size_t)producer->options.access.settings->buffer_bytes;
    mutex_lock_eagerly(&producer->lock);
    bool is_sound = parcel->first == NULL
                        ? producer_is_sound(producer, error)
                        : producer_await(producer, room - MIN(room, parcel->bytes), error) &&
                              producer_start_thread(producer, error);
    if (!is_sound) producer_fail(producer, error);
    if (is_sound && parcel->first != NULL) {
        if (producer->intake == NULL) producer_ring(producer);
        *(producer->intake == NULL ? &producer->intake : &producer->intake_last->next) =
            parcel->first;
        producer->intake_last = parcel->last;
        producer->held += parcel->bytes;
        parcel->first = NULL;
        if (!producer->has_thread) producer_turn(producer, false);
    }
    pthread_mutex_unlock(&producer->lock);
    kafka_parcel_clear(parcel);
    return is_sound;
}

bool kafka_producer_flush(KafkaProducer *producer, Error *error) {
    pthread_mutex_lock(&producer->lock);
    bool is_sound = producer_await(producer, 0, error);
    pthread_mutex_unlock(&producer->lock);
    return is_sound;
}

static bool producer_commit(KafkaProducer *producer, Bytes marker, const KafkaBookmark *bookmarks,
                            size_t count, Error *error) {
    CHECK(kafka_is_transactional(producer));
    pthread_mutex_lock(&producer->lock);
    bool is_flushed = producer_await(producer, 0, error);
    producer->is_reserved |= is_flushed;
    pthread_mutex_unlock(&producer->lock);
    if (!is_flushed) return false;
    // A fault after the commit is for the next call to report.
    Error fault = {0};
    bool is_committed = kafka_transaction_commit(producer, marker, bookmarks, count, &fault);
    bool is_sound = is_committed && kafka_transaction_seal(producer, &fault);
    if (!is_sound) kafka_transaction_judge(producer, &fault);
    if (!is_committed) *error = fault;
    pthread_mutex_lock(&producer->lock);
    producer_release(producer, is_sound, &fault);
    pthread_mutex_unlock(&producer->lock);
    return is_committed;
}

bool kafka_producer_commit(KafkaProducer *producer, Bytes marker, Error *error) {
    CHECK(producer->options.group == NULL);
    return producer_commit(producer, marker, NULL, 0, error);
}

bool kafka_producer_commit_bookmarks(KafkaProducer *producer, const KafkaBookmark *bookmarks,
                                     size_t count, Error *error) {
    CHECK(producer->options.group != NULL);
    return producer_commit(producer, BYTES(""), bookmarks, count, error);
}

bool kafka_producer_check(KafkaProducer *producer, Error *error) {
    pthread_mutex_lock(&producer->lock);
    bool is_free = producer->failure.code == ERROR_NONE && !producer->is_reserved;
    if (is_free && producer->held == 0 && kafka_is_transactional(producer)) {
        producer->is_reserved = true;
        pthread_mutex_unlock(&producer->lock);
        Error fault = {0};
        is_free = kafka_transaction_watch(producer, &fault);
        pthread_mutex_lock(&producer->lock);
        producer_release(producer, is_free, &fault);
    }
    if (is_free && producer->admin->network->is_scripted) producer_turn(producer, false);
    bool is_sound = producer_is_sound(producer, error);
    pthread_mutex_unlock(&producer->lock);
    return is_sound;
}

KafkaProducer *kafka_producer_open(const KafkaProducerOptions *options, Error *error) {
    KafkaProducer *producer = memory_allocate(1, sizeof *producer, error);
    if (producer == NULL) return NULL;
    producer->options = *options;
    producer->bell.descriptor = -1;
    pthread_mutex_init(&producer->lock, NULL);
    pthread_cond_init(&producer->changed, NULL);
    producer->admin = kafka_admin_open(&options->access, error);
    if (producer->admin != NULL && kafka_transaction_start(producer, error)) return producer;
    if (error->code == ERROR_SOURCE) error->code = ERROR_SINK;
    kafka_producer_close(producer);
    return NULL;
}

Bytes kafka_producer_marker(const KafkaProducer *producer) {
    return buffer_bytes(&producer->transaction.marker);
}

void kafka_producer_close(KafkaProducer *producer) {
    if (producer == NULL) return;
    if (producer->has_thread) {
        latch_raise(&producer->closing);
        pthread_join(producer->thread, NULL);
    }
    kafka_transaction_abort(producer);
    if (producer->has_thread) latch_close(&producer->closing);
    if (producer->bell.descriptor >= 0) bell_close(&producer->bell);
    kafka_sender_release(&producer->sender);
    kafka_pieces_free(producer->intake, NULL);
    kafka_topics_destroy(producer->topics);
    kafka_admin_close(producer->admin);
    buffer_release(&producer->transaction.owner_group);
    buffer_release(&producer->transaction.marker);
    pthread_cond_destroy(&producer->changed);
    pthread_mutex_destroy(&producer->lock);
    memory_free(producer);
}
