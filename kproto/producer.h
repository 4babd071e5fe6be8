// producer.h: writes messages to the topics of one cluster: each once and in order, with acks=all,
// through leader changes and outages. Any thread may make any call but `close`.
//
//   workers, in parallel    in order    the producer's own thread
//   messages --prepare--> parcel --send--> queues --> brokers
//
// Except in `topic` and `prepare`, a failure is final: each later call repeats it, and the producer
// can only be closed. The error's code says what to do next:
//
//   ERROR_NETWORK  The transaction was aborted, or its outcome is unknown. Close, open again with
//                  the same tenure, and replay from the marker that then stands.
//   ERROR_FENCED   A newer copy of the job has taken over. Exit.
//   any other      The run has failed. The marker says whether a commit in progress was made.
#ifndef KPROTO_PRODUCER_H
#define KPROTO_PRODUCER_H

#include "kproto/group.h"
#include "kproto/message.h"

enum { KAFKA_MARKER_SIZE_MAX = 1024 };

// What tells this copy of a job from others. Zero it when the job starts, and keep it from one
// producer to the next: only the first takes the job from whoever has it.
typedef struct {
    uint64_t copy;
} KafkaTenure;

typedef struct {
    KafkaAccess access; // Its `stop` abandons what is unsent, so raise it only to give up.

    // For transactions, all of these; else none. Markers are kept in `marker_group`, on partition 0
    // of `marker_topic`, and the newest copy's name beside them in the group `marker_group`.owner.
    const char *transactional_id, *marker_group, *marker_topic;
    KafkaTenure *tenure;
    // Or, for a member of a group, `transactional_id` and these, with any grant that it has. Then
    // there is no marker, and ERROR_FENCED means that the member has lost its tasks.
    KafkaGroup *group;
    uint64_t grant;
} KafkaProducerOptions;

typedef struct KafkaProducer KafkaProducer;
typedef struct KafkaTopic KafkaTopic;
typedef struct KafkaPiece KafkaPiece;

// With transactions, it fences the producer before it and settles what that one left open.
MUST_CHECK KafkaProducer *kafka_producer_open(const KafkaProducerOptions *options, Error *error);

// Drops what is unsent, and takes a moment to abort an open transaction. Accepts NULL.
void kafka_producer_close(KafkaProducer *producer);

// The marker of the last transaction committed before `open`. Empty if Kafka has none: there was no
// commit, or it is older than the brokers' offsets.retention.minutes.
Bytes kafka_producer_marker(const KafkaProducer *producer);

// Looks up a topic, which must exist. The result lives as long as the producer.
MUST_CHECK KafkaTopic *kafka_producer_topic(KafkaProducer *producer, const char *name,
                                            Error *error);
uint32_t kafka_topic_partition_count(const KafkaTopic *topic); // It can grow.
// For a topic of which one partition is written: an offset at or before the start of the last batch
// that has been acknowledged.
int64_t kafka_topic_last_offset(const KafkaTopic *topic);

// Messages that are ready to leave. `KafkaParcel parcel = {0}` is empty. It keeps its scratch space
// from one use to the next, and is for one thread at a time.
typedef struct {
    KafkaPiece *first, *last;
    size_t bytes;
    Buffer places, order, plain, packed, scratch;
} KafkaParcel;

void kafka_parcel_clear(KafkaParcel *parcel); // Drops its messages.
void kafka_parcel_release(KafkaParcel *parcel);

// Adds packed messages to a parcel, which may hold several topics': partitions, encodes, compresses
// and sums them. It takes no lock, and keeps nothing of `messages`. A message beyond
// message.max.bytes, or for a partition that the topic lacks, is ERROR_SINK.
MUST_CHECK bool kafka_producer_prepare(KafkaTopic *topic, Bytes messages, KafkaParcel *parcel,
                                       Error *error);

// Queues the parcel's messages behind those sent before, and empties it, in constant time. They
// leave within linger.ms with no further call. It waits while buffer.memory is full or a commit is
// in progress. The first message after a commit begins a transaction.
MUST_CHECK bool kafka_producer_send(KafkaProducer *producer, KafkaParcel *parcel, Error *error);

// Waits until the brokers have acknowledged all that was sent.
MUST_CHECK bool kafka_producer_flush(KafkaProducer *producer, Error *error);

// Flushes, then commits all that was sent together with `marker`, which is text. True means
// committed. With an empty marker the last one stands, and if nothing was sent either, no request
// is made. Commit within transaction.timeout.ms of the first message.
MUST_CHECK bool kafka_producer_commit(KafkaProducer *producer, Bytes marker, Error *error);

// The same for a member, with bookmarks in place of a marker. The brokers take them only from a
// member of the group's present generation; during a rebalance this waits to learn of the next.
MUST_CHECK bool kafka_producer_commit_bookmarks(KafkaProducer *producer,
                                                const KafkaBookmark *bookmarks, size_t count,
                                                Error *error);

// For a caller with nothing to send: reports a failure that the producer's thread has met, and
// every few seconds asks, once, whether a newer copy has taken over.
MUST_CHECK bool kafka_producer_check(KafkaProducer *producer, Error *error);

#endif
