// visit.h: what the parts of the API share. A visit is one call of the handler.
#ifndef CMD_API_VISIT_H
#define CMD_API_VISIT_H

#include "cmd/api/api.h"
#include "cmd/api/put.h"
#include "json/tree.h"

#define MEDIA_JSON "application/json"
#define MEDIA_KSQL "application/vnd.ksql.v1+json"
#define MEDIA_DELIMITED "application/vnd.ksqlapi.delimited.v1"
#define MEDIA_TEXT "text/plain; charset=utf-8"

// How the ids of push queries begin.
#define PUSH_PREFIX BYTES("transient_")
#define SHARED_PUSH_PREFIX BYTES("SCALABLE_PUSH_QUERY_")

// ksqlDB's. The HTTP status is a hundredth of it.
typedef enum {
    CODE_BAD_REQUEST = 40000,
    CODE_BAD_STATEMENT = 40001,
    CODE_QUERY_ENDPOINT = 40002,
    CODE_TOO_MANY_PUSHES = 40003,
    CODE_HTTP2_ONLY = 40004,
    CODE_UNAUTHORIZED = 40100,
    CODE_FORBIDDEN = 40300,
    CODE_NOT_FOUND = 40400,
    CODE_BAD_METHOD = 40500,
    CODE_NOT_ACCEPTABLE = 40600,
    CODE_TOO_MANY_REQUESTS = 42900,
    CODE_SERVER_ERROR = 50000,
    CODE_STOPPING = 50303,
} ApiCode;

// A query that goes on for as long as its client, or some client that closes it, wants.
typedef struct Push Push;
struct Push {
    Bytes id, statement, source;
    const User *user;
    Waker waker;
    atomic_bool is_closed;
    Push *next, **link;
};

enum { OUTCOMES_KEPT = 256 };

// What a statement has done, for /status.
typedef struct {
    Buffer id, status; // Text, and JSON.
} Outcome;

typedef struct {
    Handler handler;
    ApiSettings settings;
    int64_t start_ms;
    atomic_size_t pull_count, relay_count, push_serial, dropped_count;

    pthread_mutex_t lock; // Guards the rest.
    Push *pushes;
    uint32_t push_count;
    Outcome outcomes[OUTCOMES_KEPT]; // A ring.
    size_t outcome_count;
} Api;

typedef struct {
    Api *api;
    Exchange *exchange;
    const Request *request;
    Response *response;
    Buffer *body;
    Arena *arena;
    bool may_block;
    bool would_block;  // A route sets this in place of a response.
    const User *user;  // NULL if the caller has not said, or need not.
    Bytes credentials; // That user's, as they were sent.
    Bytes subject;     // What follows a route's prefix, decoded.
} Visit;

// faults.c

ApiCode code_of(const Error *error);

// The members but for its type. Returns the code that it wrote: a host's fault is the server's.
ApiCode put_fault(Buffer *json, ApiCode code, const Error *error);

// These replace the response, and are always false.
bool visit_refuse(Visit *visit, ApiCode code, const char *format, ...) PRINTF_LIKE(3, 4);
bool visit_fail(Visit *visit, ApiCode code, const Error *error);
bool visit_fail_statement(Visit *visit, ApiCode code, const Error *error, Bytes statement,
                          Bytes entities);

// guard.c. Each is false if the visit has been refused, or would block.

bool visit_check_origin(Visit *visit, const char **foreign_origin);
bool visit_log_in(Visit *visit);

// order.c

bool visit_accepts(const Visit *visit, const char *media_type); // By name, not by a wildcard.
const JsonNode *visit_read_object(Visit *visit);                // NULL if it has been refused.

// Statements, and the session in which they are to run. It lives in the visit's arena.
typedef struct {
    Bytes text;
    Session session;
    const JsonNode *request;
} Order;

bool visit_read_order(Visit *visit, const char *text_member, const char *properties_member,
                      Order *order);
MUST_CHECK bool property_check(Bytes *name, const Bytes *value, Arena *arena, Error *error);
Bytes statement_first_word(Bytes statement);

// pushes.c

bool pushes_add(Api *api, Push *push); // False if there are too many.
void pushes_remove(Api *api, Push *push);
bool pushes_close(Api *api, Bytes id, const User *user); // False if that user has no such query.
void pushes_put(Api *api, Buffer *json, void (*put_one)(Buffer *json, const Push *push));

// health.c

typedef struct {
    const QueryStatus *status;
    Bytes id;
    const char *state; // As `query_state_name` gives it, or "stuck".
    bool is_stuck, is_cut_off;
    const char *reason; // Why it is stuck or has failed; else NULL.
    bool has_watermark;
    int64_t watermark_ms;
} Checkup;

// Of each query. NULL if the visit has failed.
Checkup *visit_check_queries(Visit *visit, uint32_t *count);

// outcomes.c, listings.c, descriptions.c: the members of the entity that answers a statement.

void put_outcome(Visit *visit, const Reply *reply);
MUST_CHECK bool put_listing(Visit *visit, const Reply *reply, Error *error);
MUST_CHECK bool put_description(Visit *visit, const Reply *reply, Error *error);
void put_query_summary(Buffer *json, const QueryStatus *status);
void put_schema(Buffer *json, const Type *type);
const char *query_state_word(QueryState state); // ksqlDB's.

static inline const char *definition_word(const Definition *definition) {
    return definition->is_table ? "TABLE" : "STREAM";
}

// nodes.c. Outside a cluster these put nothing.

// An element for each node, and a member for each.
void put_shares(Buffer *json, const QueryStatus *status);
void put_hosts(Buffer *json, const KafkaGroupView *sharing, const char *state);

// A node that has started again is there twice in a row, until its former self's session ends.
bool node_is_repeated(const KafkaGroupView *nodes, uint32_t member);

// The routes.

void route_statements(Visit *visit);
void route_query(Visit *visit);
void route_query_stream(Visit *visit);
void route_relay(Visit *visit);
void route_cluster_status(Visit *visit);
void route_close_query(Visit *visit);
void route_inserts(Visit *visit);
void route_statuses(Visit *visit);
void route_status(Visit *visit);
void route_health(Visit *visit);
void route_overview(Visit *visit);
void route_metrics(Visit *visit);

#endif
