// group.h: membership of a consumer group, by which several processes share some work. A thread of
// its own joins, keeps the heartbeat however busy the caller is, and bears any outage. Any thread
// may make any call but `leave`.
//
// The work is *tasks*. A *stage* has some topics, and its task p is partition p of them all, so
// partitions that are joined stay together. Each stage is spread evenly, and so is the whole, by
// moving as few tasks as can be. Those that do not move run on through a rebalance.
//
//   granted --> no longer granted --the caller commits, stops and releases it--> granted to another
//      \------> lost, when the brokers have dropped us: no commit for it is accepted again
//
// To Kafka's tools it is a group of consumers, so they show its members, partitions and lag.
#ifndef KPROTO_GROUP_H
#define KPROTO_GROUP_H

#include "kproto/admin.h"

enum {
    KAFKA_STAGES_MAX = 32,
    KAFKA_TASKS_MAX = 16384, // Of a stage.
    KAFKA_MEMBERS_MAX = 256,
    KAFKA_MEMBER_TEXT_SIZE = 512, // For a member's id or address, with its NUL.
    KAFKA_NO_MEMBER = -1,
};

typedef struct {
    const char *const *topics;
    uint32_t topic_count;
    uint32_t task_count; // Where members differ, the greatest holds for all.
    // NULL, or for each task whether its state is on this disk. It decides who gets a task that has
    // to move anyway.
    const bool *is_warm;
} KafkaStage;

// All that this points to must outlive the group.
typedef struct {
    KafkaAccess access; // Its timeout and `stop` are not used. session.timeout.ms is a setting.
    const char *name;
    const char *address;      // What the others are told of this member: its URL.
    const KafkaStage *stages; // As many in every member; there may be none.
    uint32_t stage_count;
    // Hears, on the group's thread, that the view has changed. It must not block. May be NULL.
    void (*changed)(void *context);
    void *context;
} KafkaGroupOptions;

typedef struct KafkaGroup KafkaGroup;

MUST_CHECK KafkaGroup *kafka_group_join(const KafkaGroupOptions *options, Error *error); // At once.

// Takes a moment to tell the brokers, so that the others need not wait for the session to time out.
// Commit first. Accepts NULL.
void kafka_group_leave(KafkaGroup *group);

typedef struct {
    // Not 0 while this member is to run the task. Another number than before means that it was lost
    // meanwhile, and others may have run it.
    uint64_t grant;
    int32_t owner; // Among the members, or KAFKA_NO_MEMBER. One that must release it still owns it.
} KafkaTask;

typedef struct {
    KafkaTask *tasks;
    uint32_t task_count;
} KafkaStageView;

// The whole group as of its latest assignment. It has no members before the first, or after a loss.
typedef struct {
    uint64_t version; // Grows with each change.
    int32_t generation;
    const char **addresses; // Of the members, sorted.
    uint32_t member_count;
    int32_t self;
    bool is_current; // The brokers have answered so lately that they cannot have dropped us.
    bool is_settled; // No task is on its way from one member to another.
    KafkaStageView *stages;
    uint32_t stage_count;
} KafkaGroupView;

// Fails if the membership has ended for good, as when the brokers deny it.
MUST_CHECK bool kafka_group_view(KafkaGroup *group, KafkaGroupView *view, Arena *arena,
                                 Error *error);
uint64_t kafka_group_version(KafkaGroup *group); // That of the view, cheaply.

// Call it for every task whose grant a view shows to have ended, once nothing more will be
// committed for it; and for one that was never started. Until then nobody else gets it. This
// releases all such tasks as of the view with that version.
void kafka_group_release(KafkaGroup *group, uint64_t version);

// What a commit says of its maker.
typedef struct {
    int32_t generation;
    char member[KAFKA_MEMBER_TEXT_SIZE];
    bool is_current; // As in the view.
} KafkaStanding;

// ERROR_FENCED if this grant was lost. One that has ended and is not yet released still stands.
MUST_CHECK bool kafka_group_stand(KafkaGroup *group, uint64_t grant, KafkaStanding *standing,
                                  Error *error);

const char *kafka_group_name(const KafkaGroup *group);

#endif
