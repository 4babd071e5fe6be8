// state.h: what the parts of the service share.
#ifndef ENGINE_SERVICE_STATE_H
#define ENGINE_SERVICE_STATE_H

#include "base/bell.h"
#include "engine/service/entry.h"
#include "engine/service/journal.h"
#include "engine/service/service.h"

typedef struct Runner Runner;
typedef struct Node Node;

struct Service {
    ServiceSettings settings;
    Storage *storage;
    struct Pulls *pulls;
    struct Pushes *pushes;
    Frontiers frontiers; // Each runner's.
    Node *node;          // NULL outside a cluster.
    Bell changed;        // A query's thread has ended, or the cluster has news.

    pthread_mutex_t statement_lock; // Guards this group. A query's thread never takes it.
    Journal journal;
    char id[32];                                  // Random, and kept in the journal.
    char cluster_name[CLUSTER_NAME_SIZE_MAX + 1]; // That the journal says it belongs to.
    Entry *first, *last;
    Entry *unsettled; // Recorded, but what follows its record may not have been done.
    bool is_started;
    Arena arena;

    // Guards the runners' states. These two change only under both locks.
    pthread_mutex_t status_lock;
    Catalog catalog;
    Runner *runners;
};

static inline Topics *service_topics_of(const Service *service, const Definition *definition) {
    return definition->path != NULL ? service->settings.files : service->settings.topics;
}

static inline bool service_is_durable(const Service *service) {
    return service->settings.state_path != NULL;
}

// As `service_topics_of`, but it is an error if there is no broker.
MUST_CHECK Topics *service_reach(const Service *service, const Definition *definition,
                                 Error *error);

// Links may have changed since the statement was bound.
static inline bool service_check_fence(const Service *service, const Definition *definition,
                                       Error *error) {
    return !definition->is_fenced ||
           fence_check(service->settings.queries->fence, definition->path, error);
}

bool service_is_paused(Service *service, Bytes table); // The query that makes it.

Informants service_informants(const Service *service, const Session *session);

// Completes an input that has its definition, and undoes that for all of a query's.
MUST_CHECK bool service_attach_input(const Service *service, InputSettings *input, Arena *arena,
                                     Error *error);
void service_detach_inputs(const Service *service, QuerySettings *settings);

static inline Warnings service_warnings(const Service *service) {
    return service->settings.queries->warnings;
}

// The caller of the rest holds the statement lock.

// If it `is_overtaken`, it has done nothing, since another node has changed the catalog meanwhile.
MUST_CHECK bool service_execute_locked(Service *service, Session *session, Bytes text,
                                       bool is_from_script, Reply *reply, bool *is_overtaken,
                                       Error *error);

MUST_CHECK bool session_permits(const Session *session, const Action *action, Error *error);

// Does what SET, UNSET, DEFINE or UNDEFINE says. Any other action it leaves alone.
MUST_CHECK bool session_apply(Session *session, const Action *action, Error *error);

// Reads the journal, and settles its last entry.
MUST_CHECK bool annals_open(Service *service, Error *error);

// Records a bound entry, whose arena it takes, applies it to the catalog and the queries, and
// settles it.
MUST_CHECK bool annals_add(Service *service, Entry *entry, Error *error);

// Finds out, or finishes, what a crash or a failure has left of the last entry.
MUST_CHECK bool annals_settle(Service *service, Error *error);

// These three are for a cluster's node. A fault in a record is ERROR_CHECKPOINT.
MUST_CHECK bool annals_replay(Service *service, Bytes record, Error *error);
void annals_describe_settled(const Entry *entry, bool has_failed, Buffer *line);
MUST_CHECK bool annals_note_cluster(Service *service, Error *error); // The folder is a node's now.

// The entry that made a definition as it stands; else NULL.
Entry *annals_find_maker(const Service *service, Bytes name);

#endif
