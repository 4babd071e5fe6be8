// api.h: ksqlDB's HTTP API over a service, and weir's own routes beside it. docs/http-api.md has
// them all. Give the handler to a server (net/server/server.h), or call it (net/server/call.h).
#ifndef CMD_API_API_H
#define CMD_API_API_H

#include "cmd/api/users.h"
#include "engine/service/service.h"
#include "net/server/server.h"

enum { API_PORT = 8088 };

// All that this points to must outlive the handler. With only a service, it trusts every caller.
typedef struct {
    Service *service;
    Monitor *monitor;     // Of the one query, where there is no service.
    bool only_watches;    // It serves only /metrics and /healthcheck.
    bool may_be_silent;   // That query may read a pipe, which can hold it up and be no fault.
    const Server *server; // Whose counts /metrics gives; or NULL.

    Users *users;                       // NULL if nobody need say who they are.
    bool is_on_loopback;                // A request's Host must then be a name for this machine.
    const char *host, *advertised_host; // Two more such names, or NULL.
    const char **origins; // Besides the server's own, those whose pages may send requests.
    uint32_t origin_count;
    bool is_fenced; // As in a `Session`.

    // 0 for the defaults.
    uint32_t push_query_max;
    int64_t stuck_after_ms;

    // Hears, on any thread, of each statement that has changed something. It may be NULL.
    void (*tell)(void *context, const Reply *reply, Bytes user);
    void *context;
} ApiSettings;

MUST_CHECK Handler *api_create(const ApiSettings *settings, Error *error);

#endif
