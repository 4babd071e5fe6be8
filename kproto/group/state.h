// state.h: what the group's calls and its thread share.
#ifndef KPROTO_GROUP_STATE_H
#define KPROTO_GROUP_STATE_H

#include "base/bell.h"
#include "base/threads.h"
#include "kproto/admin/call.h"
#include "kproto/group/letters.h"

// This member's side of a task.
typedef struct {
    uint64_t grant;
    uint64_t ended_version; // Not 0 from the end of its grant until its release.
    bool is_warm;
} KafkaHolding;

typedef struct {
    KafkaHolding *tasks;
    uint32_t task_count;
} KafkaHoldings;

struct KafkaGroup {
    KafkaGroupOptions options;
    Latch stop;
    Bell bell; // There is a reason to join again.
    pthread_t thread;
    bool has_latch, has_bell, has_thread;

    // The thread's.
    KafkaAdmin *admin;
    KafkaRoute route;

    pthread_mutex_t lock; // For the rest. Only the thread changes `member` and `generation`.
    char member[KAFKA_MEMBER_TEXT_SIZE];
    int32_t generation;
    int64_t current_until_ms;
    uint64_t version;
    uint64_t grants, lost_grants; // How many have been made, and how many of those are void.
    bool must_join;
    KafkaHoldings stages[KAFKA_STAGES_MAX];
    KafkaRoster roster;
    uint32_t self;
    Arena roster_arena;
    Error failure;
};

// holdings.c. Each takes the lock, and tells the listener of what it has changed.

// Writes what this member has as its subscription. Only later changes then make `must_join`.
void kafka_group_bid(KafkaGroup *group, Buffer *subscription);
MUST_CHECK bool kafka_group_accept(KafkaGroup *group, Bytes assignment, Error *error);
// The brokers have dropped this member; or with an error, its membership has ended.
void kafka_group_lose(KafkaGroup *group, const Error *failure);

// The caller holds the lock.
MUST_CHECK bool kafka_holdings_grow(KafkaHoldings *holdings, uint32_t task_count, Error *error);

#endif
