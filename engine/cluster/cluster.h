// cluster.h: one persistent query, shared among the nodes of a cluster. Its plan is cut into
// *stages* wherever rows must change partitions, and each stage is as many *tasks* as the widest
// source has partitions. The query's consumer group deals the tasks out. Stage 0 gives the results.
#ifndef ENGINE_CLUSTER_CLUSTER_H
#define ENGINE_CLUSTER_CLUSTER_H

#include "engine/monitor.h"
#include "engine/settings.h"
#include "kproto/group.h"
#include "sql/catalog.h"

// The query's group is `_weir-NAME-ID`, and its topics' names start with that and a hyphen.
typedef struct {
    const char *name;    // The cluster's.
    const char *address; // What the other nodes are told of this one.
    const char *brokers;
} ClusterNode;

// Each task of stage 0 that this node runs has a tap, from `open` until `close`. Its first commit
// comes once the state is restored. Both are called on the thread of `shared_query_run`.
typedef struct {
    Tap *(*open)(void *context, uint32_t task, Error *error);
    void (*close)(void *context, uint32_t task);
    void *context;
} TaskTaps;

typedef struct SharedQuery SharedQuery;

// Refuses what no cluster can run. It does no I/O. The texts and the query must outlive the result.
MUST_CHECK SharedQuery *shared_query_create(const ClusterNode *node, const BoundQuery *query,
                                            Error *error);
void shared_query_destroy(SharedQuery *shared); // Accepts NULL.

// In place of `query_run`, with the settings that it would get, which must have a checkpoint's
// folder. It returns only with an error: ERROR_STOPPED once it has committed and left the group.
// The monitor has the sums of this node's tasks. `taps` is NULL where the settings have no tap.
MUST_CHECK bool shared_query_run(SharedQuery *shared, const QuerySettings *settings, Bytes sql,
                                 const TaskTaps *taps, Monitor *monitor, Error *error);

// Makes the state in the checkpoint of a query that ran alone the cluster's. Call it, with the same
// settings as above, before any node runs the query. It does nothing if there is no checkpoint, or
// the cluster has state already.
MUST_CHECK bool shared_query_move_in(SharedQuery *shared, const QuerySettings *settings, Bytes sql,
                                     Error *error);

// Once no node runs the query.
MUST_CHECK bool shared_query_remove_topics(const SharedQuery *shared, KafkaAdmin *admin,
                                           Error *error);

// Any thread may call the rest.

const char *shared_query_group(const SharedQuery *shared); // Its name.

// Who has which task. It has no members and no stages while the query is not running here.
MUST_CHECK bool shared_query_view(SharedQuery *shared, KafkaGroupView *view, Arena *arena,
                                  Error *error);

// The task of stage 0 that has the row with these key columns, less any window, as base/key.h
// encodes them. -1 where the source's producers decide that, so that any task may have it.
int32_t shared_query_find_task(SharedQuery *shared, Bytes key);

#endif
