// state.h: what the consumer's parts share. kproto/README.md tells how they work together.
//
// Functions here return false only for what ends the whole read. A fault that may pass becomes a
// partition's *trouble* instead: it waits, gets fresh metadata and asks again.
#ifndef KPROTO_CONSUMER_STATE_H
#define KPROTO_CONSUMER_STATE_H

#include "kproto/cluster.h"
#include "kproto/consumer.h"
#include "kproto/log/cutter.h"
#include "kproto/pool.h"
#include "kproto/wire/fetch.h"

#define KAFKA_NO_END INT64_MAX
enum { KAFKA_QUIET_MS = 3000 };

typedef enum {
    PHASE_SURVEY,   // Asking for the log's ends, and for the times that bound the read.
    PHASE_VALIDATE, // Asking a new leader whether it has all that we read from the last.
    PHASE_READ,
    PHASE_DONE,
} Phase;

// In the order of asking: a time that no record has reached stands for an end taken before it.
typedef enum {
    QUESTION_LATEST,
    QUESTION_EARLIEST,
    QUESTION_START_TIME,
    QUESTION_END_TIME,
    QUESTION_EPOCH_END,
    QUESTION_RECORDS,
} Question;

typedef struct KafkaLink KafkaLink;

typedef struct {
    Phase phase;
    KafkaLink *link; // To its leader; NULL while it has none.
    int32_t leader_epoch;

    bool is_placed;        // The start and the end are known.
    bool is_added;         // It was not there at first, so all of it is read.
    bool awaits_end_time;  // Following towards a time that it has not reached.
    bool has_met_end_time; // A batch has shown that it has now.
    bool was_refused;      // The leader says that the position is out of range.
    int64_t start, end;
    int64_t position;
    int32_t position_epoch; // Of the last batch before the position, or -1.
    bool is_resumed;        // Its start is an earlier consumer's position.
    KafkaPosition given;    // After the last run that the caller has had.

    bool has_fetched; // Since the start or a rewind.
    bool is_current;  // The leader's latest word on these two can be relied on.
    int64_t readable, high_watermark;
    bool caught_up; // As the caller was last told.
    bool paused;
    uint64_t turn;     // When it was last served; the longest unserved is asked for first.
    size_t batch_size; // Of the last batch that a broker cut short.

    uint64_t ticket;     // Of the requests that it awaits, or 0. Other replies are stale.
    unsigned unanswered; // A bit for each `Question` in them.
    int64_t answers[QUESTION_RECORDS];

    unsigned faults;          // In a row,
    int64_t trouble_ms;       // since this time.
    int64_t retry_ms;         // No request before this time,
    uint64_t needed_metadata; // nor before the answer to this request, unless it is 0.
} KafkaPartition;

typedef enum { STAGE_HEAD, STAGE_PARTITION, STAGE_BATCHES, STAGE_SKIP } ReplyStage;

// A broker that leads some of the partitions.
struct KafkaLink {
    int32_t node;
    KafkaConnection connection;
    bool has_connected; // Ever.
    bool is_needed;     // A member is free to make a request.
    bool is_doubted;    // Its reply is overdue.
    uint32_t member_count;
    int64_t doze_until_ms; // It has given its connection back, and asks nothing before then.

    // The Fetch reply that is arriving.
    ReplyStage stage;
    uint32_t partitions_left;
    bool is_throttled, has_carried; // The second: an earlier partition in it had records.
    uint32_t partition;             // The one in hand,
    int64_t first_position;         // and where it stood when its share began.
    bool has_news;                  // Its head said something that the caller has not heard.
    size_t skip;
    KafkaCutter cutter;
    Buffer batches;
};

struct KafkaConsumer {
    KafkaConsumerOptions options;
    KafkaNetwork *network;
    Bytes topic;
    KafkaCluster cluster;
    uint8_t topic_id[KAFKA_ID_SIZE];
    bool has_topic_id, is_open;

    KafkaPartition *partitions;
    uint32_t partition_count, done_count;
    KafkaLink **links;
    size_t link_count, link_turn;

    int64_t now_ms, patience_ms;
    int64_t fed_ms;  // When records last came.
    int64_t plan_ms; // When to look for requests to make; 0 after any change.
    uint64_t tickets, turns;
    size_t sip_bytes;

    Buffer queue;                  // Of `KafkaRun`,
    size_t queue_at, queued_bytes; // from this one on.
    Buffer spares;                 // Of `Buffer`, the most recently used last.
    Buffer chosen, items, polls;   // Scratch arrays.

    Error trouble; // The latest.
    bool has_warned_of_outage, has_warned_of_throttle;
};

static inline uint32_t kafka_partition_index(const KafkaConsumer *consumer,
                                             const KafkaPartition *partition) {
    return (uint32_t)(partition - consumer->partitions);
}

static inline int64_t kafka_consumer_wall_ms(const KafkaConsumer *consumer) {
    return consumer->network->wall_ms(consumer->network);
}

static inline bool kafka_consumer_is_quiet(const KafkaConsumer *consumer) {
    return consumer->now_ms - consumer->fed_ms >= KAFKA_QUIET_MS;
}

// A fetch that waits at the broker takes up a connection. So among many readers, one whose topic is
// quiet waits here instead, and borrows a connection only to ask.
static inline bool kafka_consumer_is_dozing(const KafkaConsumer *consumer) {
    const KafkaPool *pool = consumer->options.settings->pool;
    return pool != NULL && kafka_pool_is_crowded(pool) && kafka_consumer_is_quiet(consumer);
}

// Its next request may be made now, if its leader can take one.
static inline bool kafka_partition_is_free(const KafkaConsumer *consumer,
                                           const KafkaPartition *partition) {
    return partition->phase != PHASE_DONE && partition->ticket == 0 &&
           partition->needed_metadata == 0 && partition->retry_ms <= consumer->now_ms &&
           !(partition->paused && partition->is_placed);
}

// runs.c: the queue of runs for the caller, and their buffers.

// Queues the partition's progress to `until`, with these batches if not NULL, and ends the
// partition if that is its end. The buffer is taken.
MUST_CHECK bool kafka_runs_add(KafkaConsumer *consumer, KafkaPartition *partition, Buffer *batches,
                               int64_t until, Error *error);
// Takes back the news that the partition is caught up, until its leader confirms it again.
MUST_CHECK bool kafka_runs_doubt(KafkaConsumer *consumer, KafkaPartition *partition, Error *error);
bool kafka_runs_take(KafkaConsumer *consumer, KafkaRun *run);
void kafka_runs_clear(KafkaConsumer *consumer);
Buffer kafka_spare_take(KafkaConsumer *consumer);
void kafka_spare_give(KafkaConsumer *consumer, Buffer *buffer);
void kafka_spares_release(KafkaConsumer *consumer);

// trouble.c: faults, and how long they are borne.

// `error` holds the fault, which began at `since_ms`. True if the partition will try again.
MUST_CHECK bool kafka_trouble(KafkaConsumer *consumer, KafkaPartition *partition, int64_t since_ms,
                              Error *error);
MUST_CHECK bool kafka_trouble_code(KafkaConsumer *consumer, KafkaPartition *partition, int16_t code,
                                   Error *error);
MUST_CHECK bool kafka_trouble_link(KafkaConsumer *consumer, KafkaLink *link, Error *error);
MUST_CHECK bool kafka_trouble_cluster(KafkaConsumer *consumer, Error *error);
void kafka_trouble_end(KafkaConsumer *consumer, KafkaPartition *partition);
// `error` says what is gone. True, after a warning, if the read is to go on without it.
MUST_CHECK bool kafka_trouble_gap(KafkaConsumer *consumer, Error *error);

// topology.c: partitions and their leaders.

MUST_CHECK bool kafka_topology_update(KafkaConsumer *consumer, const KafkaMetadata *metadata,
                                      Error *error);
void kafka_link_reset(KafkaConsumer *consumer, KafkaLink *link); // Closes it and frees its members.
void kafka_link_destroy(KafkaConsumer *consumer, KafkaLink *link);

// The partition that this answer is for, now no longer awaited; NULL if the answer is stale.
KafkaPartition *kafka_link_claim(KafkaConsumer *consumer, const KafkaLink *link, int32_t index);

// Ends the reply in hand. A partition that it left out is in trouble, unless it was throttled.
MUST_CHECK bool kafka_link_finish(KafkaConsumer *consumer, KafkaLink *link, bool is_throttled,
                                  Error *error);

// position.c, fetch_plan.c and fetch_reply.c. An `ask` makes the requests that are due to a link
// that is greeted; a `hear` reads on in the reply in hand.

MUST_CHECK bool kafka_position_ask(KafkaConsumer *consumer, KafkaLink *link, Error *error);
MUST_CHECK bool kafka_position_hear(KafkaConsumer *consumer, KafkaLink *link, Error *error);
MUST_CHECK bool kafka_fetch_ask(KafkaConsumer *consumer, KafkaLink *link, Error *error);
// It returns after queueing a run, so that the bytes are decoded while they are in the cache.
MUST_CHECK bool kafka_fetch_hear(KafkaConsumer *consumer, KafkaLink *link, Error *error);

#endif
