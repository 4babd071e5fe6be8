// link.h: the way to the API: over HTTP to a server, or straight to a handler in this process.
#ifndef CMD_SHELL_LINK_H
#define CMD_SHELL_LINK_H

#include "net/http_client.h"
#include "net/server/call.h"

typedef struct {
    Handler *handler; // NULL to use the other two.
    Url url;
    TlsConfig *tls;
} Link;

// A request and its reply. It must not move until it is ended.
typedef struct {
    int status;     // 0 until it is known.
    Buffer body;    // What has come and the caller has not removed.
    bool has_ended; // Nothing more will.
    const Link *link;
    bool is_begun;
    union {
        Call near;
        HttpCall far;
    };
} Errand;

// A GET if the body is empty, and else a POST. The body must outlive the errand, which is to be
// ended whatever the outcome. Both fail with ERROR_STOPPED when `stop` is raised.
MUST_CHECK bool errand_begin(Errand *errand, const Link *link, const char *path, Bytes body,
                             const Latch *stop, Error *error);
MUST_CHECK bool errand_advance(Errand *errand, int64_t timeout_ms, const Latch *stop, Error *error);

void errand_end(Errand *errand); // Before the reply has ended, this ends its query.

#endif
