// Decides what to fetch from a broker. A partition's next offset is known only when its last reply
// has been read, so the partitions with records waiting take turns in two requests: the broker
// serves one while we read the other. With none waiting, one request holds them all, and the broker
// answers it as soon as any gets a record.
#include <stdlib.h>

#include "kproto/consumer/state.h"

enum { FETCH_PIPELINE = 2 };
#define FETCH_SHARE_BYTES_MIN (256 * KIB)

typedef struct {
    KafkaPartition **items; // Those that are free to be asked for.
    size_t count;
    size_t eager_count;  // Of all the link's partitions, free or not.
    int64_t backlog_max; // Of all the topic's.
} FetchChoice;

// Its leader can answer at once: with records, or with the word that there are none.
static bool fetch_is_eager(const KafkaConsumer *consumer, const KafkaPartition *partition) {
    return !consumer->options.follow || !partition->is_current ||
           partition->position < partition->readable;
}

static int64_t fetch_backlog(const KafkaPartition *partition) {
    return MIN(partition->readable, partition->end) - partition->position;
}

static int fetch_compare_turns(const void *left_item, const void *right_item) {
    const KafkaPartition *left = *(KafkaPartition *const *)left_item;
    const KafkaPartition *right = *(KafkaPartition *const *)right_item;
    if (left->turn != right->turn) return left->turn < right->turn ? -1 : 1;
    return (left > right) - (left < right);
}

static bool fetch_survey(KafkaConsumer *consumer, const KafkaLink *link, FetchChoice *choice,
                         Error *error) {
    uint8_t *room = buffer_reserve(&consumer->chosen, link->member_count * sizeof *choice->items);
    *choice = (FetchChoice){.items = (KafkaPartition **)(void *)room, .backlog_max = 1};
    if (room == NULL) return buffer_check(&consumer->chosen, error);
    for (uint32_t index = 0; index < consumer->partition_count; index++) {
        KafkaPartition *partition = &consumer->partitions[index];
        if (partition->phase != PHASE_READ || partition->paused) continue;
        int64_t backlog = fetch_backlog(partition);
        choice->backlog_max = MAX(choice->backlog_max, backlog);
        if (partition->link != link) continue;
        choice->eager_count += fetch_is_eager(consumer, partition);
        if (kafka_partition_is_free(consumer, partition)) {
            choice->items[choice->count++] = partition;
        }
    }
    qsort(choice->items, choice->count, sizeof *choice->items, fetch_compare_turns);
    return true;
}

// Keeps all that are not eager, and the longest unserved half of those that are. Returns how many
// of the second kind it kept.
static size_t fetch_narrow(const KafkaConsumer *consumer, FetchChoice *choice) {
    size_t most = (choice->eager_count + FETCH_PIPELINE - 1) / FETCH_PIPELINE;
    size_t kept = 0, eager_count = 0;
    for (size_t index = 0; index < choice->count; index++) {
        bool is_eager = fetch_is_eager(consumer, choice->items[index]);
        if (is_eager && eager_count == most) continue;
        eager_count += is_eager;
        choice->items[kept++] = choice->items[index];
    }
    choice->count = kept;
    return eager_count;
}

// A share is in proportion to the backlog, so that partitions cross the same span of time together
// however unequally they are filled. It always has room for a batch that was last cut short.
static int32_t fetch_share(const KafkaConsumer *consumer, const KafkaPartition *partition,
                           const FetchChoice *choice, size_t eager_count) {
    const KafkaSettings *settings = consumer->options.settings;
    int64_t share = settings->fetch_max_bytes / (int64_t)MAX(eager_count, 1),
            backlog = fetch_backlog(partition);
    share = MIN(share, settings->partition_fetch_bytes);
    if (backlog > 0) {
        share = (int64_t)((double)share * (double)backlog / (double)choice->backlog_max);
    }
    share = MAX(share, (int64_t)FETCH_SHARE_BYTES_MIN);
    if (consumer->sip_bytes > 0) share = (int64_t)consumer->sip_bytes;
    share = MIN(share, settings->partition_fetch_bytes);
    return (int32_t)MAX(share, (int64_t)partition->batch_size);
}

static bool fetch_send(KafkaConsumer *consumer, KafkaLink *link, const FetchChoice *choice,
                       size_t eager_count, Error *error) {
    const KafkaSettings *settings = consumer->options.settings;
    KafkaFetchItem *items = (void *)buffer_reserve(&consumer->items, choice->count * sizeof *items);
    if (items == NULL) return buffer_check(&consumer->items, error);
    bool waits = eager_count == 0 && !kafka_consumer_is_dozing(consumer);
    KafkaRequest request = {.api = KAFKA_API_FETCH,
                            .wait_ms = waits ? settings->fetch_wait_ms : 0,
                            .ticket = ++consumer->tickets,
                            .purpose = QUESTION_RECORDS};
    for (size_t index = 0; index < choice->count; index++) {
        KafkaPartition *partition = choice->items[index];
        partition->ticket = request.ticket;
        partition->unanswered = 1u << QUESTION_RECORDS;
        items[index] =
            (KafkaFetchItem){.partition = (int32_t)kafka_partition_index(consumer, partition),
                             .leader_epoch = partition->leader_epoch,
                             .offset = partition->position,
                             .bytes_max = fetch_share(consumer, partition, choice, eager_count)};
    }
    // Half of the largest reply leaves room for the heads, and for a first batch that comes whole.
    KafkaFetch fetch = {.topic = consumer->topic,
                        .committed = settings->read_committed,
                        .wait_ms = (int32_t)request.wait_ms,
                        .bytes_min = (int32_t)settings->fetch_min_bytes,
                        .bytes_max =
                            (int32_t)MIN(settings->fetch_max_bytes, settings->reply_bytes_max / 2),
                        .items = items,
                        .item_count = choice->count};
    WireWriter wire = kafka_connection_begin(&link->connection, request, consumer->now_ms);
    kafka_fetch_write(&wire, &fetch);
    return kafka_connection_send(&link->connection, error);
}

bool kafka_fetch_ask(KafkaConsumer *consumer, KafkaLink *link, Error *error) {
    while (link->connection.pending_count < FETCH_PIPELINE) {
        FetchChoice choice;
        if (!fetch_survey(consumer, link, &choice, error)) return false;
        size_t eager_count = fetch_narrow(consumer, &choice);
        // A request that waits holds up all behind it, so it must leave no partition out.
        bool may_wait = link->connection.pending_count == 0 && choice.count > 0;
        if (eager_count == 0 && !may_wait) break;
        if (!fetch_send(consumer, link, &choice, eager_count, error)) return false;
    }
    return true;
}
