// coordinator.h: finding the broker in charge of a group or of a transactional id, and the requests
// that go to it.
#ifndef KPROTO_WIRE_COORDINATOR_H
#define KPROTO_WIRE_COORDINATOR_H

#include "kproto/wire/api.h"
#include "kproto/wire/codes.h"
#include "kproto/wire/metadata.h"

void kafka_find_coordinator_write(WireWriter *wire, const char *key, bool is_transactional_id);
MUST_CHECK bool kafka_find_coordinator_read(WireReader *wire, KafkaBroker *broker,
                                            KafkaVerdict *verdict, Error *error);

// A group's offsets in a topic's first `count` partitions. A negative one stands for none.
typedef struct {
    const char *group, *topic;
    int64_t *offsets;
    uint32_t count;
    Bytes note; // Written with each offset; read from partition 0's, and borrowed from the reply.
    bool may_be_unstable; // A fetch does not wait for those that an open transaction holds.
} KafkaGroupOffsets;

void kafka_offset_commit_write(WireWriter *wire, const KafkaGroupOffsets *offsets);
void kafka_offset_fetch_write(WireWriter *wire, const KafkaGroupOffsets *offsets);
MUST_CHECK bool kafka_offset_fetch_read(WireReader *wire, KafkaGroupOffsets *offsets,
                                        KafkaVerdict *verdict, Error *error);

// A group's place in one partition. Those of one topic stand together in a list.
typedef struct {
    const char *topic;
    uint32_t partition;
    int64_t offset; // The next to read.
    Bytes note;     // Text. Brokers take 4,096 bytes by default.
} KafkaBookmark;

typedef struct {
    const char *transactional_id; // NULL without transactions.
    int64_t id;                   // Both are -1 for none.
    int16_t epoch;
} KafkaIdentity;

// From this version of InitProducerId, the coordinator refuses an identity that is not the latest.
enum { KAFKA_INIT_CHECKS_EPOCH = 3 };

void kafka_init_producer_write(WireWriter *wire, const KafkaIdentity *identity, int32_t timeout_ms);
MUST_CHECK bool kafka_init_producer_read(WireReader *wire, KafkaIdentity *identity,
                                         KafkaVerdict *verdict, Error *error);

// This begins AddPartitionsToTxn, which goes on with `[topic [partition]]`.
void kafka_identity_write(WireWriter *wire, const KafkaIdentity *identity);

void kafka_add_offsets_write(WireWriter *wire, const KafkaIdentity *identity, const char *group);

// Who speaks to a group's coordinator. One that is no member has generation -1 and an empty id.
typedef struct {
    const char *group, *member;
    int32_t generation;
} KafkaSpeaker;

enum { KAFKA_COMMIT_CHECKS_GENERATION = 3 }; // From this version of TxnOffsetCommit.

void kafka_txn_offset_commit_write(WireWriter *wire, const KafkaIdentity *identity,
                                   const KafkaSpeaker *speaker, const KafkaBookmark *bookmarks,
                                   size_t count);
void kafka_end_txn_write(WireWriter *wire, const KafkaIdentity *identity, bool commits);

// The reply to any request here or in group.h that has no reader of its own. Of several codes it
// takes the first that gives a reason.
MUST_CHECK bool kafka_verdict_read(WireReader *wire, KafkaApi api, KafkaVerdict *verdict,
                                   Error *error);

#endif
