// http_client.h: one request at a time on a connection. It follows no redirect and uses no proxy.
#ifndef NET_HTTP_CLIENT_H
#define NET_HTTP_CLIENT_H

#include "base/latch.h"
#include "net/http_response.h"
#include "net/socket.h"
#include "net/url.h"

typedef struct {
    const Url *base;      // Its credentials, if any, are sent as Basic,
    Bytes bearer;         // unless there is a token. It must pass `http_is_token`.
    Bytes basic;          // So must this: credentials that are encoded already, in place of either.
    const TlsConfig *tls; // Needed if the base is secure, and otherwise unused.
    const char *method;
    const char *target;       // Follows the base's path. Already escaped.
    const char *accept;       // Media types.
    const char *headers;      // Any others, each with its CR and LF; or NULL.
    const char *content_type; // Of the body; NULL if there is none.
    Bytes body;
    int64_t deadline_ms; // For all of it, by `clock_steady_ms`.
    const Latch *stop;   // May be NULL.
    // With this, the socket of a call whose response is complete may be taken from it, and given to
    // a later request as `kept`, which takes it over.
    bool keeps_alive;
    Socket *kept;
} HttpRequest;

bool http_is_token(Bytes text); // Printable ASCII with no space, so that it cannot end a header.

// Any status is a success. The response starts zeroed; release its body whatever the outcome.
// ERROR_NETWORK means that another try may work.
MUST_CHECK bool http_ask(const HttpRequest *request, HttpResponse *response, Error *error);

// The same for a response that is taken as it comes: the caller empties `response.body` as it
// likes.
typedef struct {
    Socket *socket;
    Buffer received; // Not yet part of the response.
    HttpResponse response;
} HttpCall;

// Sends the request, by its deadline. End the call whatever the outcome.
MUST_CHECK bool http_begin(HttpCall *call, const HttpRequest *request, Error *error);

// Returns once more of the response has come, or `until_ms` has.
MUST_CHECK bool http_advance(HttpCall *call, int64_t until_ms, const Latch *stop, Error *error);

void http_end(HttpCall *call);

#endif
