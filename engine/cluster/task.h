// task.h: one partition of one stage, as a run sees it. Kafka has all of its state and is the only
// arbiter of its commits. The checkpoint is a copy, which is written after a commit, and only
// spares the next run on this node the reading of the changelog up to there.
//
//   connect, restore, commit ...
#ifndef ENGINE_CLUSTER_TASK_H
#define ENGINE_CLUSTER_TASK_H

#include "engine/cluster/changelog.h"
#include "engine/cluster/staging.h"

struct Task {
    const Stage *stage;
    uint32_t number;
    const char *transactional_id; // The same on every node.
    KafkaGroup *group;
    uint64_t grant;
    Bytes changelog_id; // Tells the topic from an earlier one of its name.
};

// What one attempt at a task keeps. It must not move once it is open.
typedef struct {
    StoreLog stores;
    Changelog changelog;
    Buffer snapshot; // The last that was committed.
    int64_t offset;  // In the changelog, at or before that.
    int64_t copy_due_ms;
} TaskRun;

StoreLog *task_run_open(TaskRun *tasking); // The log is for the run's disk.
void task_run_close(TaskRun *tasking);     // Accepts zeros.

struct Run;

// Once the committer has recovered: fences whoever ran the task before, and ends its transaction.
MUST_CHECK bool task_connect(struct Run *run, Error *error);
// Once the operators exist: fills their stores, and finds the snapshot that the run resumes from.
MUST_CHECK bool task_restore(struct Run *run, Error *error);
MUST_CHECK bool task_commit(struct Run *run, Bytes snapshot, Error *error);

#endif
