// state.h: what the producer's parts share. kproto/README.md tells how they work together.
#ifndef KPROTO_PRODUCER_STATE_H
#define KPROTO_PRODUCER_STATE_H

#include "base/bell.h"
#include "base/threads.h"
#include "kproto/admin/call.h"
#include "kproto/producer/piece.h"

enum { KAFKA_WINDOW = 5 }; // The batches of a producer that a partition's leader remembers.

// A broker that leads, or has led, some of the partitions.
typedef struct KafkaOutlet {
    struct KafkaOutlet *next;
    KafkaConnection connection;
    bool is_due;                 // One of its partitions has waited long enough.
    int64_t sent_ms, fastest_ms; // The latest request, and the shortest wait for a reply.
} KafkaOutlet;

// A partition's pieces, until they are acknowledged. Those in flight are at the front.
typedef struct {
    KafkaPiece *first, *last;
    size_t fresh_weight; // Of those that were never sent.
    uint64_t tickets[KAFKA_WINDOW];
    unsigned flying;
    KafkaOutlet *leader, *carrier; // The second has the requests in flight.

    uint64_t identity_number, transaction_number; // The producer's, when it last wrote here.
    KafkaIdentity identity;
    int32_t sequence;         // Of the first piece.
    int64_t trusted_until_ms; // The leader is sure to remember that sequence until then.

    bool is_failing;   // The first piece was refused, so the answers for the rest mean nothing.
    bool needs_leader; // Fresh metadata comes first.
    unsigned faults;   // In a row,
    int64_t trouble_ms, retry_ms; // since then; and no request before then.
} KafkaQueue;

struct KafkaTopic {
    KafkaTopic *next;
    const KafkaSettings *settings;
    uint8_t id[KAFKA_ID_SIZE];
    _Atomic uint32_t partition_count;
    _Atomic uint32_t batch_bytes; // It shrinks when the broker finds a batch too large.
    _Atomic uint32_t sticky_turn, sticky_bytes; // Where messages with no key go, and how much has.
    _Atomic int64_t last_offset;

    // The sender's.
    KafkaTopic *next_active;
    KafkaQueue *queues;
    uint32_t queue_count;
    int64_t refreshed_ms;
    char name[];
};

typedef struct {
    KafkaTopic *topics; // Those that it has had a message for.
    KafkaOutlet *outlets;
    size_t outlet_count;
    KafkaParcel workspace;
    Buffer polls;
    uint64_t tickets;
    int64_t now_ms, wake_ms;
    size_t released; // Weight acknowledged in this turn.
    bool has_warned;
    bool has_lost_request; // In this transaction: its batches may yet reach a broker.
} KafkaSender;

typedef struct {
    KafkaRoute route, marker_route, owner_route;
    Buffer owner_group, marker;
    uint64_t number; // Counts from 1.
    bool is_open, is_ending;
    bool has_stray_request; // One went unanswered, and could land in a later transaction.
    int64_t checked_ms;
} KafkaTransaction;

struct KafkaProducer {
    KafkaProducerOptions options;

    pthread_mutex_t lock; // For this group.
    pthread_cond_t changed;
    KafkaTopic *topics;
    KafkaPiece *intake, *intake_last;
    size_t held;      // The weight of all that is sent and not acknowledged.
    unsigned waiters; // Callers that wait for that to fall, so nothing lingers.
    bool is_reserved; // A caller has the next group, and nothing may be sent.
    bool has_thread;
    Error failure;

    // The sender's while anything is held; otherwise for whoever reserves them.
    KafkaAdmin *admin;
    KafkaIdentity identity;
    uint64_t identity_number; // Counts the times that it has changed.
    KafkaTransaction transaction;

    KafkaSender sender;
    pthread_t thread;
    Bell bell; // Wakes it. Its descriptor is -1 until the thread starts.
    Latch closing;
};

static inline bool kafka_is_transactional(const KafkaProducer *producer) {
    return producer->options.transactional_id != NULL;
}

// sender.c: the loop. Here and below, false is the producer's end.

MUST_CHECK bool kafka_sender_accept(KafkaProducer *producer, KafkaPiece *pieces, Error *error);
// Waits for the brokers, the bell or `sender.wake_ms`, and reads the replies that have come.
MUST_CHECK bool kafka_sender_listen(KafkaProducer *producer, Error *error);
// Makes the requests that are due, and sets `sender.wake_ms`.
MUST_CHECK bool kafka_sender_plan(KafkaProducer *producer, bool is_hurried, Error *error);
// Waits until no request is unanswered. False if one stays so.
bool kafka_sender_drain(KafkaProducer *producer, int64_t patience_ms);
void kafka_sender_release(KafkaSender *sender);

// queue.c: one partition's batches, and what the answers to them mean.

void kafka_queue_append(KafkaQueue *queue, KafkaPiece *piece);
// The piece that could leave next, or NULL if none waits or the window has no room for it.
KafkaPiece *kafka_queue_peek(const KafkaProducer *producer, KafkaQueue *queue);
// Joins or halves pieces until that one is a batch to send, and returns it.
MUST_CHECK KafkaPiece *kafka_queue_shape(KafkaProducer *producer, KafkaQueue *queue, Error *error);
void kafka_queue_launch(KafkaProducer *producer, KafkaQueue *queue, KafkaPiece *piece,
                        uint64_t ticket, uint8_t header[KAFKA_BATCH_HEADER_SIZE]);
MUST_CHECK bool kafka_queue_answer(KafkaProducer *producer, KafkaQueue *queue,
                                   const KafkaVerdict *verdict, Error *error);
// `error` holds a fault, which began at `since_ms`. True if the queue will try again.
MUST_CHECK bool kafka_queue_trouble(KafkaProducer *producer, KafkaQueue *queue, int64_t since_ms,
                                    Error *error);

// topic.c: topics, and their leaders.

MUST_CHECK bool kafka_topic_grow(KafkaTopic *topic, Error *error); // A queue for each partition.
// Unless it `is_needed`, one attempt is made, and a fault that may pass is no failure.
MUST_CHECK bool kafka_topic_refresh(KafkaProducer *producer, KafkaTopic *topic, bool is_needed,
                                    Error *error);
void kafka_topics_destroy(KafkaTopic *topics);

// transaction.c: the producer's identity, and all that is said to coordinators.

MUST_CHECK bool kafka_transaction_start(KafkaProducer *producer, Error *error);
// Adds each partition that has pieces and is not yet in the transaction.
MUST_CHECK bool kafka_transaction_enlist(KafkaProducer *producer, Error *error);
// With a marker or with bookmarks.
MUST_CHECK bool kafka_transaction_commit(KafkaProducer *producer, Bytes marker,
                                         const KafkaBookmark *bookmarks, size_t count,
                                         Error *error);
// After a commit: makes sure that no request of that transaction can land in the next.
MUST_CHECK bool kafka_transaction_seal(KafkaProducer *producer, Error *error);
void kafka_transaction_abort(KafkaProducer *producer);
MUST_CHECK bool kafka_transaction_watch(KafkaProducer *producer, Error *error);
// A broker's ERROR_FENCED stays so only if there is a newer copy, and otherwise is ERROR_NETWORK.
void kafka_transaction_judge(KafkaProducer *producer, Error *error);

#endif
