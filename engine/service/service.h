// service.h: carries out statements under ksqlDB's rules, remembers what they made, and keeps the
// persistent queries running. Any thread may call these; statements take effect one at a time.
// Nothing is printed: a statement gives a `Reply`, and the queries' news goes to a listener.
#ifndef ENGINE_SERVICE_SERVICE_H
#define ENGINE_SERVICE_SERVICE_H

#include "engine/cluster/cluster.h"
#include "engine/service/topics.h"

typedef struct Service Service;

typedef enum {
    QUERY_WAITING, // To be started.
    QUERY_RUNNING,
    QUERY_PAUSED,
    QUERY_FAILED, // It may yet be tried again.
    QUERY_DONE,   // It has reached the ends of its sources.
    QUERY_STOPPED,
} QueryState;

const char *query_state_name(QueryState state); // "running".

// What this points to lives as long as the service.
typedef struct {
    const BoundQuery *query;
    Bytes statement;
    Assignments properties;
    QueryState state;
    Progress progress;
    Vitals vitals;
    Error error; // The last failure. Its code is ERROR_NONE if there has been none.
    // Which node has what. It lies in a list's arena, and has no members outside a cluster.
    KafkaGroupView sharing;
} QueryStatus;

// Hears of each change of state, on any thread. `detail` is a phrase, or empty.
typedef struct {
    void (*tell)(void *context, const QueryStatus *status, const char *detail);
    void *context;
} QueryListener;

// A new query of this id, or with a sink of this name, takes over from a consumer group.
typedef struct {
    Bytes query;
    const char *group;
} Adoption;

enum { CLUSTER_NAME_SIZE_MAX = 64 };

// All that this points to must outlive the service.
typedef struct {
    // What all queries have in common. Its `registry`, `stop` and `warnings` serve statements too.
    const QuerySettings *queries;
    Topics *topics; // NULL if there is no broker.
    Topics *files;
    // NULL to remember nothing. Then a query that is started again starts afresh, so one that fails
    // is not tried again.
    const char *state_path;
    bool until_caught_up;    // Queries stop at the ends of their sources.
    bool starts_at_earliest; // Streams too, unless `auto.offset.reset` says otherwise.
    // Tables are not kept for pull queries. Every run with one state folder must say the same.
    bool answers_no_pulls;
    Adoption *adoptions;
    uint32_t adoption_count;
    QueryListener listener; // Its function may be NULL.
    // Its name is NULL for a process that runs alone. A node needs a state folder and topics.
    ClusterNode cluster;
    const TlsConfig *node_tls; // For asking other nodes, which must then all serve HTTPS; or NULL.
} ServiceSettings;

// Locks the state folder and reads what it holds. No query runs until `service_start`.
MUST_CHECK Service *service_open(const ServiceSettings *settings, Error *error);
void service_close(Service *service); // Stops it first. Accepts NULL.

// What SET and DEFINE have said, for one client. `Session session = {0}` is ready; release its
// arena.
typedef struct {
    Assignments variables, properties;
    bool is_read_only; // A statement that would change anything else is ERROR_DENIED.
    bool is_fenced;    // So is one whose PATH leads out of the queries' `fence`.
    Arena arena;
} Session;

Bytes property_shown(Assignment property); // Its value, unless that may be a secret.

typedef struct {
    Action action;   // What was done. SELECT and PRINT are only bound, and are the caller's to run.
    Catalog catalog; // As the statement left it, with the session's variables and properties.
    uint64_t number; // The statements that the service has recorded so far.
    QueryStatus *queries; // For SHOW, DESCRIBE and EXPLAIN: all of the persistent ones.
    uint32_t query_count;
    ListedTopic *topics; // For SHOW TOPICS.
    uint32_t topic_count;
    Arena arena;
} Reply;

// One statement, as `script_next` gives it. With a state folder, its effect is safe on return.
// Release the reply's arena, even after a failure. The reply borrows from the session.
MUST_CHECK bool service_execute(Service *service, Session *session, Bytes text, Reply *reply,
                                Error *error);

// Finds a mistake in some statements before any is carried out, as far as that can be done. It
// changes nothing. On a failure, `culprit` is the statement, from which the place counts.
MUST_CHECK bool service_try(Service *service, const Session *session, Bytes statements,
                            Bytes *culprit, Error *error);

// As INSERT VALUES, for the selected rows of a batch as the definition's sink takes it.
MUST_CHECK bool service_insert(Service *service, const Definition *definition, const Batch *rows,
                               Error *error);

// Takes each reply of a script. False ends the script.
typedef struct {
    bool (*take)(void *context, const Reply *reply, Error *error);
    void *context;
} ReplyListener;

// Carries out the statements that earlier scripts have not, once all of those have been found to
// bind, and warns of what earlier scripts made and this one lacks. A mistake's place counts from
// the start of the script.
MUST_CHECK bool service_run_script(Service *service, Bytes script, ReplyListener listener,
                                   Error *error);

// From here on, queries start as they are made or resumed.
MUST_CHECK bool service_start(Service *service, Error *error);

// Returns when `stop` is raised, or when no query runs and none will without another statement.
// A cluster's node stays, and follows the other nodes' statements meanwhile.
void service_wait(Service *service);

// Has every query commit and stop, and waits for that.
void service_stop(Service *service);

// The persistent queries, in the order of their creation. This never waits for a statement.
MUST_CHECK bool service_list_queries(Service *service, QueryStatus **queries, uint32_t *count,
                                     Arena *arena, Error *error);

// The cluster's nodes, of which there are none outside one. Neither this nor the next waits.
MUST_CHECK bool service_view_nodes(Service *service, KafkaGroupView *nodes, Arena *arena,
                                   Error *error);
// Fails if this node no longer follows its cluster's catalog.
MUST_CHECK bool service_check_catalog(Service *service, Error *error);

// Applies the statements that other nodes have taken so far. False outside a cluster.
bool service_catch_up(Service *service);

Bytes service_find_statement(Service *service, Bytes name); // That made a definition, or empty.

const ServiceSettings *service_settings(const Service *service);

Catalog service_catalog(Service *service); // A snapshot, which lives as long as the service.

#endif
