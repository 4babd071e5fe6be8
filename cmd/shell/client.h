// client.h: sends statements over a link, and prints what comes back. The API keeps no session, so
// what SET and DEFINE have said is kept here and goes with each request.
#ifndef CMD_SHELL_CLIENT_H
#define CMD_SHELL_CLIENT_H

#include "cmd/console.h"
#include "cmd/shell/link.h"
#include "engine/service/service.h"
#include "json/tree.h"

// Release the session's arena.
typedef struct {
    Link link;
    Console *console;
    OutputKind output;
    bool is_quiet;       // Say nothing of what a statement has done.
    bool is_interactive; // Say how many rows a query gave.
    const Latch *stop;
    const Latch *interrupt; // Ends a statement, as `stop` does. May be NULL.
    Session session;
} Client;

// One statement, as `script_next` gives it. A mistake's place counts from its start.
MUST_CHECK bool client_run(Client *client, Bytes statement, Error *error);

// The reply to a GET or, given statements, to a POST. It prints nothing.
MUST_CHECK const JsonNode *client_ask(Client *client, const char *path, Bytes statements,
                                      int64_t deadline_ms, Arena *arena, Error *error);

#endif
