// state.h: what the parts of a shared query have in common.
#ifndef ENGINE_CLUSTER_STATE_H
#define ENGINE_CLUSTER_STATE_H

#include <stdatomic.h>

#include "base/bell.h"
#include "engine/cluster/cluster.h"
#include "engine/cluster/task.h"

struct SharedQuery {
    ClusterNode node;
    const BoundQuery *query;
    const char *name; // Its group's, and the start of its topics'.
    Arena arena;

    atomic_uint hashed_count; // Stage 0's tasks, if a key's hash chooses among them; else 0.

    pthread_mutex_t lock; // Guards the pointer.
    KafkaGroup *group;
};

// topics.c
typedef struct {
    Staging staging;
    uint8_t changelog_ids[KAFKA_STAGES_MAX][16];
} Ground;

KafkaAccess shared_query_access(const SharedQuery *shared, const QuerySettings *settings);
MUST_CHECK bool ground_lay_out(Ground *ground, const SharedQuery *shared,
                               const QuerySettings *settings, StagingKind kind, Arena *arena,
                               Error *error);
// That which the topics were made for, if there are any.
MUST_CHECK bool ground_find_staging(Ground *ground, const SharedQuery *shared,
                                    const QuerySettings *settings, KafkaAdmin *admin, Arena *arena,
                                    Error *error);
MUST_CHECK bool ground_create_topics(Ground *ground, const SharedQuery *shared, KafkaAdmin *admin,
                                     Error *error);

// What one call of `shared_query_run` has for all of its tasks.
typedef struct {
    SharedQuery *shared;
    const QuerySettings *settings;
    Bytes sql;
    const TaskTaps *taps;
    Ground ground;
    Bell changed; // The group has, or a task's thread has ended.
} Shift;

// duty.c: one task that this node has been granted, and its thread.
typedef struct {
    Shift *shift;
    Task task;
    QuerySettings settings;
    Arena arena;
    Monitor monitor;
    Counters reported; // Of the monitor's, those that the query's has.
    Latch stop;
    pthread_t thread;
    atomic_bool has_ended;
    Error error; // Why, once it has.
} Duty;

MUST_CHECK const char *duty_path(const Shift *shift, uint32_t stage, uint32_t number, Arena *arena,
                                 Error *error);
MUST_CHECK Duty *duty_start(Shift *shift, Task task, Error *error);
void duty_join(Duty *duty);    // Has it commit and stop, and waits.
void duty_destroy(Duty *duty); // After that.

#endif
