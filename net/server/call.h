// call.h: a request to a handler in this process, with no socket between them.
//
//     Call call;
//     if (!call_begin(&call, handler, &request, error)) return false;
//     ... call.exchange.response.status ...
//     while (!call.has_ended && call_read(&call, &body, stop, -1, error)) ...
//     call_end(&call);
#ifndef NET_SERVER_CALL_H
#define NET_SERVER_CALL_H

#include "base/bell.h"
#include "net/server/exchange.h"

// It must not move between `call_begin` and `call_end`. One thread at a time may use it.
typedef struct {
    Exchange exchange;
    bool has_ended; // All of the body has been read.
    Bytes unsent;   // Of a request's body that the handler takes in pieces.
    Bell bell;
} Call;

// Returns once the response's status is known. The request's body must outlive the call.
MUST_CHECK bool call_begin(Call *call, Handler *handler, const Request *request, Error *error);

// Appends more of the body. It returns with none only at the end or after `timeout_ms` (-1: never),
// and fails with ERROR_STOPPED when `stop` is raised.
MUST_CHECK bool call_read(Call *call, Buffer *body, const Latch *stop, int64_t timeout_ms,
                          Error *error);

void call_end(Call *call); // Before the end of the body, this is the client going away.

#endif
