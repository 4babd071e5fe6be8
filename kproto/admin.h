// admin.h: topics and groups' offsets. Each call blocks, and tries again through outages until the
// timeout, which is ERROR_BROKER_LOST. After any failure the next call starts afresh. One thread at
// a time may use an admin.
#ifndef KPROTO_ADMIN_H
#define KPROTO_ADMIN_H

#include "base/arena.h"
#include "base/latch.h"
#include "kproto/settings.h"
#include "kproto/wire/coordinator.h"
#include "kproto/wire/topics.h"

// How to reach a cluster. All that this points to must outlive whatever is opened with it.
typedef struct {
    Bytes brokers; // `host[:port]`, separated by commas.
    const KafkaSettings *settings;
    int64_t timeout_ms;    // How long an outage may last; -1 or INT64_MAX for ever.
    const Latch *stop;     // May be NULL.
    Warnings warnings;     // Hears of a long outage, once. May be zero.
    int64_t stop_grace_ms; // After `stop` is raised, calls go on for so long before they give up.
} KafkaAccess;

typedef struct KafkaAdmin KafkaAdmin;

MUST_CHECK KafkaAdmin *kafka_admin_open(const KafkaAccess *access, Error *error); // No I/O yet.
void kafka_admin_close(KafkaAdmin *admin);                                        // Accepts NULL.

typedef struct {
    bool exists;
    uint8_t id[16];       // All zero if the brokers give none.
    char cluster_id[128]; // Empty if they give none.
    uint32_t partitions, replicas;
    uint32_t broker_count; // Of those that are up.
} KafkaTopicFacts;

// A topic that is missing is no error, and asking never creates it.
MUST_CHECK bool kafka_admin_describe(KafkaAdmin *admin, const char *topic, KafkaTopicFacts *facts,
                                     Error *error);

// Makes the topic and waits until each partition has a leader. One that exists is left as it is,
// and needs no right to create: `facts` tells what it is like.
MUST_CHECK bool kafka_admin_create(KafkaAdmin *admin, const KafkaNewTopic *topic,
                                   KafkaTopicFacts *facts, Error *error);

// The topic's retention.ms, which is -1 for ever; or 0 if the brokers do not say.
MUST_CHECK bool kafka_admin_find_retention(KafkaAdmin *admin, const char *topic,
                                           int64_t *retention_ms, Error *error);

// Whether its cleanup.policy has "compact"; false if the brokers do not say.
MUST_CHECK bool kafka_admin_find_compaction(KafkaAdmin *admin, const char *topic,
                                            bool *is_compacted, Error *error);

MUST_CHECK bool kafka_admin_delete(KafkaAdmin *admin, const char *topic, // It may be missing.
                                   Error *error);

typedef struct {
    const char *name;
    uint32_t partitions, replicas;
    bool is_internal;
} KafkaListedTopic;

// Every topic that we may see, in the order of their names.
MUST_CHECK bool kafka_admin_list(KafkaAdmin *admin, Arena *arena, KafkaListedTopic **topics,
                                 size_t *count, Error *error);

enum { KAFKA_NO_OFFSET = -1 };

// Where each of the first `count` partitions starts, or ends: under read_committed, at its first
// open transaction.
MUST_CHECK bool kafka_admin_find_edges(KafkaAdmin *admin, const char *topic, bool latest,
                                       int64_t *offsets, uint32_t count, Error *error);

// In both, `offsets[p]` is the next offset to read in partition p, or KAFKA_NO_OFFSET. Fetching
// waits for offsets that an open transaction holds. Committing joins no group, so it fails while
// the group has live members.
MUST_CHECK bool kafka_admin_fetch_offsets(KafkaAdmin *admin, const char *group, const char *topic,
                                          int64_t *offsets, uint32_t count, Error *error);
MUST_CHECK bool kafka_admin_commit_offsets(KafkaAdmin *admin, const char *group, const char *topic,
                                           const int64_t *offsets, uint32_t count, Error *error);

// Waits until the group has no members, and deletes it with its offsets. It may be missing.
MUST_CHECK bool kafka_admin_delete_group(KafkaAdmin *admin, const char *group, Error *error);

// Appends the marker that a producer last committed in this group, if any. It fences nobody, and
// does not wait for a transaction that is being committed, so the next may be about to stand.
MUST_CHECK bool kafka_admin_peek_marker(KafkaAdmin *admin, const char *group, const char *topic,
                                        Buffer *marker, Error *error);

#endif
