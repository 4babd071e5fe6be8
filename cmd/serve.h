// serve.h: an address at which the API, or only its metrics, is served as the command's options
// say.
#ifndef CMD_SERVE_H
#define CMD_SERVE_H

#include "cmd/command.h"

// `Site site = {0}` can be started and closed, which does nothing.
typedef struct {
    TlsConfig *tls;
    Server *server;
    Handler *handler;
    const Address *address;
} Site;

// Reads the users, and fences the data folder. Once, before any site is opened.
MUST_CHECK bool sites_prepare(Command *command, Error *error);

// Takes the address, unless its port is 0. Close the site even if this fails.
MUST_CHECK bool site_open(Site *site, const Command *command, const Address *address, Error *error);

// `api` says what is served. Who may have it is added from the command.
MUST_CHECK bool site_start(Site *site, const Command *command, ApiSettings api, Error *error);

void site_close(Site *site);

// `weir user NAME`: asks for a password, and appends the line for a file of users.
MUST_CHECK bool serve_write_user(const Command *command, Buffer *line, Error *error);

#endif
