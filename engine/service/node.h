// node.h: the service as one node of a cluster. Its entries come from the ledger, its own among
// them, and the state folder's journal says only which cluster the folder belongs to. Each of these
// but the last two does nothing where there is no cluster. The caller holds the statement lock.
#ifndef ENGINE_SERVICE_NODE_H
#define ENGINE_SERVICE_NODE_H

#include "engine/service/ledger.h"
#include "engine/service/state.h"

struct Node {
    KafkaAccess access;
    char group[CLUSTER_NAME_SIZE_MAX + 16], topic[CLUSTER_NAME_SIZE_MAX + 16];
    Ledger *ledger;
    KafkaGroup *fellows; // All the nodes. It has no tasks.
    Buffer record;
    int64_t settle_ms; // From then on, the last entry is this node's to settle.
    // The first entry that has ended a query since the last sweep, and when the next is due.
    const Entry *unswept;
    int64_t sweep_ms;
    bool has_warned;
    Error failure; // A record could not be applied, so none after it can. Under the status lock.
};

// Follows the ledger to its end. `own` is the journal's records, which have been replayed: if they
// are of a process that ran alone, they and its queries' state become the cluster's.
MUST_CHECK bool node_open(Service *service, Bytes own, Error *error);
void node_close(Service *service);

// Refuses what a cluster cannot do.
MUST_CHECK bool node_permits(const Service *service, const Action *action, Error *error);

// Applies what the other nodes have recorded up to now. True if that changed the catalog.
bool node_catch_up(Service *service);

// Applies what is at hand, and settles an entry that its own node has left for too long.
void node_tend(Service *service);

// As `annals_settle`. It gives the node that made the entry some time first.
MUST_CHECK bool node_settle(Service *service, Error *error);

// Applies at most `most` of the records at hand.
MUST_CHECK bool node_follow(Service *service, uint64_t most, Error *error);

// As `annals_add`, but `*added` is a copy of the entry; or NULL, if another node's came first.
MUST_CHECK bool node_add(Service *service, const Entry *bound, const Entry **added, Error *error);

#endif
