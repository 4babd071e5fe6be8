// relay.h: asks another node for the rows that some of its tasks have. The request is a client's,
// with "cluster" and "tasks" added, and bears that client's credentials. The reply is an answer's
// lines, and then one that is "." or, for a failure, "!" and an error's JSON.
#ifndef ENGINE_PULL_RELAY_H
#define ENGINE_PULL_RELAY_H

#include "engine/answer.h"
#include "net/http_client.h"

// Keeps connections for their next use. Any thread may use it.
typedef struct Relay Relay;

MUST_CHECK Relay *relay_create(const Service *service, Error *error);
void relay_destroy(Relay *relay); // Accepts NULL.

bool relay_pause(const Relay *relay, int64_t timeout_ms); // True if the service is stopping.

// One request. ERROR_NETWORK means that it is worth another, if none of its rows has been taken.
typedef struct {
    Relay *relay;
    const char *address;
    HttpCall call;
    bool was_idle; // Its connection had been kept, so the other side may have closed it.
    bool has_ended;
} Leg;

// End the leg whatever the outcome. It borrows the address.
MUST_CHECK bool leg_begin(Leg *leg, Relay *relay, const char *address, const Question *question,
                          Error *error);

// Waits until the node has agreed, or `until_ms` has come.
MUST_CHECK bool leg_await(Leg *leg, int64_t until_ms, bool *has_agreed, Error *error);

// Waits for more whole lines, and appends them; or sets `has_ended`.
MUST_CHECK bool leg_read(Leg *leg, Buffer *lines, Error *error);
// The same for what has come already. It does no I/O.
MUST_CHECK bool leg_take(Leg *leg, Buffer *lines, Error *error);

void leg_end(Leg *leg);

#endif
