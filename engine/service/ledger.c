#include "engine/service/ledger.h"

#include <stdio.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/threads.h"
#include "base/value/number.h"
#include "engine/service/topics.h"
#include "kproto/consumer.h"
#include "kproto/log/records.h"
#include "kproto/producer.h"

enum { REPLICAS_WANTED = 3, CATCH_UP_MS = 2000 };

typedef struct Page {
    struct Page *next;
    uint64_t token;
    size_t size;
    uint8_t record[];
} Page;

struct Ledger {
    KafkaAccess access;
    const char *topic;
    KafkaAdmin *admin; // It has little patience.
    KafkaProducer *producer;
    uint64_t taken_count;

    KafkaConsumer *consumer; // The thread's.
    uint64_t read_count;
    pthread_t thread;
    Latch closing;
    Bell *news, arrival;
    bool has_latch, has_bell, has_thread;

    pthread_mutex_t lock; // For the rest.
    Page *first, **end;
    int64_t offset; // All before it has been read.
    Error failure;
};

static bool ledger_admit(Ledger *ledger, KafkaRecord message, Bytes record, Error *error) {
    Bytes rest = message.key.data != NULL ? message.key : BYTES(""), word;
    uint64_t number, token;
    if (!bytes_cut(&rest, ' ', &word) || !number_parse_uint64(word, &number) ||
        !number_parse_uint64(rest, &token)) {
        error_set(error, ERROR_DECODE, "offset %" PRId64 " of \"%s\" is not weir's, and is ignored",
                  message.offset, ledger->topic);
        warnings_give(ledger->access.warnings, error);
        return true;
    }
    if (number <= ledger->read_count) return true;
    if (number > ledger->read_count + 1) {
        return error_set(error, ERROR_DATA_LOST,
                         "record %" PRIu64 " is missing before offset %" PRId64,
                         ledger->read_count + 1, message.offset);
    }
    Page *page = memory_allocate(1, sizeof *page + record.size, error);
    if (page == NULL) return false;
    page->token = token;
    page->size = record.size;
    memcpy(page->record, record.data, record.size);
    ledger->read_count++;
    pthread_mutex_lock(&ledger->lock);
    *ledger->end = page;
    ledger->end = &page->next;
    pthread_mutex_unlock(&ledger->lock);
    return true;
}

static bool ledger_read_run(Ledger *ledger, KafkaRun *run, KafkaRecords *records, Error *error) {
    KafkaStatus status = kafka_consumer_next(ledger->consumer, -1, &ledger->closing, run, error);
    if (status == KAFKA_FAILED || !latch_check(&ledger->closing, error)) return false;
    if (status != KAFKA_RUN || run->partition != 0) return true;
    KafkaLoad load = {run->from, run->until, .check_crcs = true,
                      .batch_bytes_max = (size_t)ledger->access.settings->batch_bytes_max};
    if (!kafka_records_load(records, buffer_bytes(&run->batches), &load, error)) return false;
    for (uint32_t at = 0; at < records->count; at++) {
        if (!ledger_admit(ledger, kafka_records_at(records, at), records->values[at], error)) {
            return false;
        }
    }
    pthread_mutex_lock(&ledger->lock);
    ledger->offset = run->until;
    pthread_mutex_unlock(&ledger->lock);
    bell_ring(&ledger->arrival);
    if (records->count > 0) bell_ring(ledger->news);
    return true;
}

static bool ledger_blame(const Ledger *ledger, Error *error) {
    if (error->code == ERROR_DATA_LOST) {
        error_hint(error, "the catalog's topic must keep all its messages for ever");
    }
    return error->code != ERROR_STOPPED &&
           error_wrap(error, "could not read the cluster's catalog in \"%s\"", ledger->topic);
}

static void *ledger_read(void *context) {
    Ledger *ledger = context;
    KafkaRun run = {0};
    KafkaRecords records = {0};
    Error error;
    while (ledger_read_run(ledger, &run, &records, &error)) {
    }
    ledger_blame(ledger, &error);
    pthread_mutex_lock(&ledger->lock);
    ledger->failure = error;
    pthread_mutex_unlock(&ledger->lock);
    bell_ring(&ledger->arrival);
    bell_ring(ledger->news);
    buffer_release(&run.batches);
    kafka_records_release(&records);
    return NULL;
}

bool ledger_check(Ledger *ledger, Error *error) {
    pthread_mutex_lock(&ledger->lock);
    bool is_sound = ledger->failure.code == ERROR_NONE;
    if (!is_sound) *error = ledger->failure;
    pthread_mutex_unlock(&ledger->lock);
    return is_sound;
}

// For a record, or else until `offset` has been reached. Running out of time is no failure.
static bool ledger_wait(Ledger *ledger, int64_t offset, int64_t timeout_ms, bool *has_come,
                        Error *error) {
    for (int64_t start_ms = clock_steady_ms();;) {
        pthread_mutex_lock(&ledger->lock);
        *has_come = offset < 0 ? ledger->first != NULL : ledger->offset >= offset;
        pthread_mutex_unlock(&ledger->lock);
        if (*has_come) return true;
        if (!ledger_check(ledger, error) || !latch_check(ledger->access.stop, error)) return false;
        int64_t left_ms = timeout_ms - (clock_steady_ms() - start_ms);
        if (left_ms <= 0) return true;
        bell_wait(&ledger->arrival, ledger->access.stop, NULL, MIN(left_ms, INT32_MAX));
    }
}

static bool ledger_expect(Ledger *ledger, int64_t offset, Error *error) {
    bool has_come;
    if (!ledger_wait(ledger, offset, ledger->access.timeout_ms, &has_come, error)) return false;
    if (has_come) return true;
    error_set(error, ERROR_BROKER_LOST, "its messages did not come in time");
    return ledger_blame(ledger, error);
}

bool ledger_await(Ledger *ledger, int64_t timeout_ms, Error *error) {
    return ledger_wait(ledger, -1, timeout_ms, &(bool){false}, error);
}

void ledger_catch_up(Ledger *ledger) {
    int64_t end;
    Error ignored;
    if (kafka_admin_find_edges(ledger->admin, ledger->topic, true, &end, 1, &ignored)) {
        ledger_wait(ledger, end, CATCH_UP_MS, &(bool){false}, &ignored);
    }
}

static bool ledger_make_topic(const Ledger *ledger, int64_t *end, Error *error) {
    KafkaAdmin *admin = kafka_admin_open(&ledger->access, error);
    KafkaTopicFacts facts = {0};
    bool is_known = admin != NULL && kafka_admin_describe(admin, ledger->topic, &facts, error);
    uint32_t replicas = MIN(facts.broker_count, REPLICAS_WANTED);
    KafkaConfig configs[] = {{"cleanup.policy", "delete"},
                             {"retention.ms", "-1"},
                             {"retention.bytes", "-1"},
                             {"unclean.leader.election.enable", "false"},
                             {"min.insync.replicas", replicas == REPLICAS_WANTED ? "2" : "1"}};
    KafkaNewTopic topic = {ledger->topic, 1, replicas, configs, COUNT_OF(configs)};
    bool is_made = is_known && kafka_admin_create(admin, &topic, &facts, error) &&
                   kafka_admin_find_edges(admin, ledger->topic, true, end, 1, error);
    kafka_admin_close(admin);
    return is_made;
}

static bool ledger_start(Ledger *ledger, Error *error) {
    const KafkaAccess *access = &ledger->access;
    int64_t end;
    ledger->has_latch =
        ledger_make_topic(ledger, &end, error) && latch_open(&ledger->closing, error);
    ledger->has_bell = ledger->has_latch && bell_open(&ledger->arrival, error);
    if (!ledger->has_bell) return false;
    KafkaAccess brief = {access->brokers, access->settings, CATCH_UP_MS, .stop = access->stop};
    KafkaConsumerOptions options = {.brokers = access->brokers,
                                    .topic = ledger->topic,
                                    .settings = access->settings,
                                    .start = {KAFKA_BOUND_OFFSETS, .offsets = BYTES("0:0")},
                                    .follow = true,
                                    .start_patience_ms = access->timeout_ms,
                                    .patience_ms = INT64_MAX,
                                    .run_bytes = MIB,
                                    .stop = access->stop,
                                    .warnings = access->warnings,
                                    .topic_is_known = true};
    ledger->admin = kafka_admin_open(&brief, error);
    ledger->consumer = ledger->admin == NULL ? NULL : kafka_consumer_open(&options, error);
    if (ledger->consumer == NULL) return ledger_blame(ledger, error);
    ledger->has_thread = thread_start(&ledger->thread, ledger_read, ledger, error);
    return ledger->has_thread && ledger_expect(ledger, end, error);
}

Ledger *ledger_open(const KafkaAccess *access, const char *topic, Bell *news, Error *error) {
    Ledger *ledger = memory_allocate(1, sizeof *ledger, error);
    if (ledger == NULL) return NULL;
    *ledger = (Ledger){*access, topic, .news = news, .end = &ledger->first};
    pthread_mutex_init(&ledger->lock, NULL);
    if (ledger_start(ledger, error)) return ledger;
    ledger_close(ledger);
    return NULL;
}

void ledger_close(Ledger *ledger) {
    if (ledger == NULL) return;
    if (ledger->has_thread) {
        latch_raise(&ledger->closing);
        pthread_join(ledger->thread, NULL);
    }
    kafka_consumer_close(ledger->consumer);
    kafka_producer_close(ledger->producer);
    kafka_admin_close(ledger->admin);
    if (ledger->has_bell) bell_close(&ledger->arrival);
    if (ledger->has_latch) latch_close(&ledger->closing);
    for (Page *page; (page = ledger->first) != NULL; memory_free(page)) {
        ledger->first = page->next;
    }
    pthread_mutex_destroy(&ledger->lock);
    memory_free(ledger);
}

bool ledger_take(Ledger *ledger, Buffer *record) {
    pthread_mutex_lock(&ledger->lock);
    Page *page = ledger->first;
    if (page != NULL) ledger->first = page->next;
    if (ledger->first == NULL) ledger->end = &ledger->first;
    pthread_mutex_unlock(&ledger->lock);
    if (page == NULL) return false;
    ledger->taken_count++;
    record->size = 0;
    buffer_append(record, (Bytes){page->record, page->size});
    memory_free(page);
    return true;
}

uint64_t ledger_count(const Ledger *ledger) {
    return ledger->taken_count;
}

static bool ledger_write(Ledger *ledger, Bytes key, Bytes record, Error *error) {
    if (ledger->producer == NULL) {
        ledger->producer =
            kafka_producer_open(&(KafkaProducerOptions){.access = ledger->access}, error);
        if (ledger->producer == NULL) return false;
    }
    Buffer packed = {0};

    MessageHead head = {MESSAGE_NOW, .key_size = (uint32_t)key.size,
                        .value_size = (uint32_t)record.size};
    message_append(&packed, &(Message){head, key, record, BYTES("")});
    bool is_written = buffer_check(&packed, error) &&
                      topics_send(ledger->producer, ledger->topic, buffer_bytes(&packed), error) &&
                      kafka_producer_flush(ledger->producer, error);
    buffer_release(&packed);
    if (is_written) return true;
    kafka_producer_close(ledger->producer);
    ledger->producer = NULL;
    return error_wrap(error, "could not write to the cluster's catalog in \"%s\"", ledger->topic);
}

bool ledger_propose(Ledger *ledger, Bytes record, bool *is_accepted, Error *error) {
    uint64_t token = hash_random_seed();
    char key[2 * NUMBER_TEXT_SIZE];
    snprintf(key, sizeof key, "%" PRIu64 " %" PRIu64, ledger->taken_count + 1, token);
    bool is_filled;
    if (!ledger_wait(ledger, -1, 0, &is_filled, error)) return false;
    if (!is_filled &&
        !(ledger_write(ledger, bytes_of(key), record, error) && ledger_expect(ledger, -1, error))) {
        return error->code == ERROR_BROKER_LOST &&
               error_hint(error, "it may yet take effect: look once the brokers are back");
    }
    pthread_mutex_lock(&ledger->lock);
    *is_accepted = ledger->first->token == token;
    pthread_mutex_unlock(&ledger->lock);
    return true;
}
