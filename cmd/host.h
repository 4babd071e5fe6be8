// host.h: a service, with all that its queries share: threads, connections and the registry.
#ifndef CMD_HOST_H
#define CMD_HOST_H

#include "cmd/command.h"

// `Host host = {0}` can be closed.
typedef struct {
    Service *service;
    QuerySettings *queries;
    Topics *topics, *files;
    TlsConfig *node_tls;
} Host;

// Completes and borrows the command's settings. Close the host even if this fails.
MUST_CHECK bool host_open(Host *host, Command *command, QueryListener listener, Error *error);
void host_close(Host *host);

#endif
