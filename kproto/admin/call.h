// call.h: one request, its reply awaited, and made again until it succeeds:
//
//   KafkaCall call = kafka_call_start(admin, api, route);
//   while (kafka_call_next(&call, error)) {
//       write the body to call.writer
//       if (kafka_call_send(&call, error) && read call.reader && the verdict is good) return true;
//   }
//   return false;
//
// `kafka_call_next` judges the error that the last attempt left: ERROR_NETWORK earns a pause and
// another attempt, within the admin's timeout, and anything else is the end.
#ifndef KPROTO_ADMIN_CALL_H
#define KPROTO_ADMIN_CALL_H

#include "kproto/admin.h"
#include "kproto/connection.h"
#include "kproto/directory.h"
#include "kproto/wire/coordinator.h"

enum { KAFKA_ADMIN_CONNECTIONS = 4, KAFKA_NAME_SIZE_MAX = 1024 };

typedef enum {
    KAFKA_ROUTE_CONTROLLER,
    KAFKA_ROUTE_LEADER,
    KAFKA_ROUTE_GROUP,
    KAFKA_ROUTE_TRANSACTION,
} KafkaRouteKind;

// The broker that a request must go to. It is looked up when it is needed, and after a fault.
typedef struct {
    KafkaRouteKind kind;
    const char *key; // The topic, the group or the transactional id.
    uint32_t partition;
    bool is_known;
    Address address;
} KafkaRoute;

struct KafkaAdmin {
    KafkaAccess access; // Its timeout is never negative.
    KafkaNetwork *network;
    const Latch *interrupt;     // A second `stop`, or NULL.
    _Atomic int64_t give_up_ms; // The end of the grace after `stop`; 0 until that has been seen.
    KafkaDirectory directory;
    KafkaConnection connections[KAFKA_ADMIN_CONNECTIONS];
    size_t evictions;
    Buffer reply; // The latest, and what was read from it.
    Arena arena;
    Buffer group; // The name that `group_route` is for.
    KafkaRoute group_route;
    uint64_t noise;
};

typedef struct {
    KafkaAdmin *admin;
    KafkaApi api;
    KafkaRoute *route; // NULL for any broker.
    bool is_once;      // Set it to make only one attempt.
    int64_t wait_ms;   // Set it to how long the broker may rightly hold the reply back.

    WireWriter writer;
    WireReader reader; // Over bytes that live until the admin's next request.
    KafkaVerdict verdict;
    bool went_unanswered; // An attempt may yet reach the broker, however late.

    KafkaConnection *connection;
    int64_t start_ms;
    unsigned attempts, faults;
    bool has_warned;
} KafkaCall;

KafkaCall kafka_call_start(KafkaAdmin *admin, KafkaApi api, KafkaRoute *route);
MUST_CHECK bool kafka_call_next(KafkaCall *call, Error *error);
MUST_CHECK bool kafka_call_send(KafkaCall *call, Error *error);

// Sends, reads the reply with `kafka_verdict_read`, and checks that verdict.
MUST_CHECK bool kafka_call_agree(KafkaCall *call, Error *error);

// Asks any broker about a topic, within a call of KAFKA_API_METADATA. The topic's code is unjudged.
MUST_CHECK bool kafka_call_metadata(KafkaCall *call, const char *topic, KafkaMetadata *metadata,
                                    Error *error);

MUST_CHECK bool kafka_admin_store(KafkaAdmin *admin, KafkaRoute *route,
                                  const KafkaGroupOffsets *offsets, Error *error);
MUST_CHECK bool kafka_admin_load(KafkaAdmin *admin, KafkaRoute *route, KafkaGroupOffsets *offsets,
                                 bool is_once, Error *error);

// note := marker " copy=" number. This leaves the marker, and returns the number, or 0.
#define KAFKA_NOTE_SIGNATURE " copy="
uint64_t kafka_note_split(Bytes *note);

// Waits as `poll_until` does. It fills in the first KAFKA_ADMIN_LATCHES entries itself.
enum { KAFKA_ADMIN_LATCHES = 2 };
MUST_CHECK bool kafka_admin_poll(KafkaAdmin *admin, struct pollfd *entries, size_t count,
                                 int64_t deadline_ms, Error *error);

// Judges an outage that began at `since_ms`, and whose latest fault is in `error`. It warns once,
// and is false when the outage has outlasted the timeout.
MUST_CHECK bool kafka_admin_bear(const KafkaAdmin *admin, int64_t since_ms, bool *has_warned,
                                 Error *error);

// ERROR_USAGE if the name of a `thing` is empty, or too long for a request.
MUST_CHECK bool kafka_name_check(const char *thing, const char *name, Error *error);

static inline int64_t kafka_admin_now_ms(const KafkaAdmin *admin) {
    return admin->network->steady_ms(admin->network);
}

#endif
