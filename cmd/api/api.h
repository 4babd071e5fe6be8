// api.h: ksqlDB's HTTP API over a service, and weir's own routes beside it. docs/http-api.md has
// them all. Give the handler to a server (net/server/server.h), or call it (net/server/call.h).
#ifndef CMD_API_API_H
#define CMD_API_API_H

#include "engine/service/service.h"
#include "net/server/exchange.h"

typedef struct Users Users;

// All that this points to must outlive the handler. With only a service, it trusts every caller.
typedef struct {
    Service *service;
    Users *users;         // NULL if nobody need say who they are.
    bool is_on_loopback;  // A request's Host must then be a name for this machine.
    const char **origins; // Besides the server's own, those whose pages may send requests.
    uint32_t origin_count;
    bool confines_paths;     // Statements reach only the files under `data_path`,
    const char *data_path;   // or none if it is NULL.
    uint32_t push_query_max; // 0 for the default.
} ApiSettings;

MUST_CHECK Handler *api_create(const ApiSettings *settings, Error *error);

#endif
