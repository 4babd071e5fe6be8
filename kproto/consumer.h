// consumer.h: reads every partition of one topic, from several brokers at once, through leader
// changes and outages. It yields runs of whole batches as they arrive, to be opened with
// log/records.h. It starts no thread, and works only inside its calls, one caller at a time.
#ifndef KPROTO_CONSUMER_H
#define KPROTO_CONSUMER_H

#include "base/latch.h"
#include "kproto/bound.h"
#include "kproto/settings.h"

// The partitions whose numbers leave `index` when divided by `count`. Zeros are all of them.
typedef struct {
    uint32_t index, count;
} KafkaShare;

static inline bool kafka_share_has(KafkaShare share, uint32_t partition) {
    return share.count == 0 || partition % share.count == share.index;
}

// All that this points to must outlive the consumer.
typedef struct {
    Bytes brokers; // `host[:port]`, separated by commas.
    const char *topic;
    const KafkaSettings *settings;
    KafkaBound start, end;
    bool follow, continue_on_gap;
    int64_t start_patience_ms, patience_ms; // How long an outage may last; INT64_MAX for ever.
    size_t run_bytes;                       // A run ends once it decompresses to about this much.
    const Latch *stop;
    Warnings warnings;
    KafkaShare share;    // Any other partition seems to end at offset 0.
    bool topic_is_known; // It exists, so a broker that denies that has yet to hear of it.
} KafkaConsumerOptions;

typedef struct {
    int64_t offset; // The next to read; -1 for the earliest.
    int32_t epoch;  // The leader's epoch of the batch before it, or -1.
} KafkaPosition;

// A partition's runs come in order. One with no batches only brings news.
typedef struct {
    Buffer batches;
    uint32_t partition;
    int64_t from, until; // The offsets that it covers; batches may reach beyond them on both sides.
    int32_t epoch;       // That goes with `until`.
    int64_t readable;    // Where the part of the log that may be read was last seen to end.
    uint64_t backlog;    // Offsets known to follow, readable yet or not.
    bool caught_up;      // The leader has just confirmed that nothing follows.
    bool last;
} KafkaRun;

typedef enum { KAFKA_RUN, KAFKA_QUIET, KAFKA_END, KAFKA_FAILED } KafkaStatus;

typedef struct KafkaConsumer KafkaConsumer;

// Returns once each partition's start and end are known.
MUST_CHECK KafkaConsumer *kafka_consumer_open(const KafkaConsumerOptions *options, Error *error);
void kafka_consumer_close(KafkaConsumer *consumer); // Accepts NULL.

uint32_t kafka_consumer_partition_count(const KafkaConsumer *consumer); // It grows when following.

// Why some partition has been out of reach for a while, until the next call; else NULL.
const Error *kafka_consumer_outage(const KafkaConsumer *consumer);

// Takes over the buffer in `run`, to receive into, and on KAFKA_RUN gives one back. Waits for at
// most `timeout_ms` (-1: no limit). `interrupt` may be NULL. After ERROR_STOPPED it can go on.
MUST_CHECK KafkaStatus kafka_consumer_next(KafkaConsumer *consumer, int64_t timeout_ms,
                                           const Latch *interrupt, KafkaRun *run, Error *error);

// Goes back to the start, with the same ends and no partition paused. A `sip_bytes` that is not 0
// makes it frugal: it asks a partition for no more than that, and only when the caller is waiting.
void kafka_consumer_rewind(KafkaConsumer *consumer, size_t sip_bytes);

// Where a partition's runs have come to, of those that `next` has given.
KafkaPosition kafka_consumer_position(const KafkaConsumer *consumer, uint32_t partition);
Bytes kafka_consumer_topic_id(const KafkaConsumer *consumer); // Empty if the brokers give none.

typedef struct {
    Bytes topic_id;
    const KafkaPosition *positions;
    uint32_t count; // Any further partitions are read from their starts.
} KafkaPlace;

// Makes an earlier consumer's place the start, and rewinds to it. If the topic has become another,
// or has lost offsets on either side of that place, it is a gap, as it would have been to that one.
MUST_CHECK bool kafka_consumer_resume(KafkaConsumer *consumer, const KafkaPlace *place,
                                      Error *error);

// A paused partition is not fetched, though what was already asked for still comes.
void kafka_consumer_pause(KafkaConsumer *consumer, uint32_t partition, bool paused);

#endif
