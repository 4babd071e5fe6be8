// server.h: serves a handler over HTTP/1.1 and HTTP/2. A few threads wait on all the connections,
// and others are started for whatever may block.
#ifndef NET_SERVER_SERVER_H
#define NET_SERVER_SERVER_H

#include "net/address.h"
#include "net/server/exchange.h"
#include "net/tls/tls.h"

// A limit of 0 means the default.
typedef struct {
    Address address;
    bool may_leave_loopback; // Else any other address is ERROR_USAGE.
    const TlsConfig *tls;    // NULL to speak in the clear. It outlives the server.
    bool has_fellows;        // Some exchanges will be `is_awaited`.
    uint32_t thread_count;
    uint32_t connection_max;
    uint32_t body_bytes_max;    // Of a request that is taken whole.
    int64_t request_timeout_ms; // For a request to arrive, and for some of a reply to be taken.
} ServerSettings;

typedef struct {
    uint64_t connections; // Open now.
    uint64_t requests;    // So far,
    uint64_t refusals;    // of which these were malformed or past a limit.
} ServerCounts;

typedef struct Server Server;

// Takes the address. Clients that come before `server_start` wait.
MUST_CHECK Server *server_open(const ServerSettings *settings, Error *error);
bool server_is_on_loopback(const Server *server);

MUST_CHECK bool server_start(Server *server, Handler *handler, Error *error);
ServerCounts server_count(const Server *server); // Any thread may.

// Lets the calls to the handler that have begun end and be answered, advances each stream once
// more, and closes all connections. Accepts NULL.
void server_close(Server *server);

#endif
