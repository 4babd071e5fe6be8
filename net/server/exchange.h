// exchange.h: a request and its response, as a handler sees them. Nothing here knows of sockets or
// of a version's framing, so a handler serves a server (server.h) and a caller in the same process
// (call.h) alike.
#ifndef NET_SERVER_EXCHANGE_H
#define NET_SERVER_EXCHANGE_H

#include "base/arena.h"
#include "base/buffer.h"

// The headers that a handler can see. All others are checked and dropped.
typedef enum {
    HEADER_HOST,
    HEADER_ORIGIN,
    HEADER_FETCH_SITE, // Sec-Fetch-Site.
    HEADER_ACCEPT,
    HEADER_AUTHORIZATION,
    HEADER_COUNT,
} HeaderKind;

typedef struct {
    Bytes method;
    Bytes path;                  // As it was sent, less any `?` and what follows it.
    Bytes headers[HEADER_COUNT]; // `data` is NULL where one is absent.
    Bytes body;                  // Empty if the handler takes it in pieces.
    bool is_http2;
} Request;

typedef enum {
    STREAM_MORE,    // Advance it again as soon as there is room for its bytes.
    STREAM_WAITING, // It has nothing until it wakes its exchange, or more of the request comes.
    STREAM_ENDED,
} StreamStatus;

enum { STREAM_PIECE_SIZE = 16 * 1024 }; // About what one advance should append.

// The rest of a response's body, which is asked for only as fast as the client takes it. A kind
// embeds this at the start of its own struct. No two calls overlap.
typedef struct Stream Stream;
struct Stream {
    // Appends the next bytes, if there are any. `piece` is the next part of a request's body that
    // is taken in pieces, and `is_last` says that no other follows.
    StreamStatus (*advance)(Stream *stream, Bytes piece, bool is_last, Buffer *body);
    void (*close)(Stream *stream); // Always called, also if the client has gone. It may block.
    bool may_block;                // `advance` may.
};

// Any thread may call it, under any lock, until the stream's `close` returns.
typedef struct {
    void (*wake)(void *context);
    void *context;
} Waker;

typedef struct {
    int status;
    const char *content_type; // NULL if there is no body.
    const char *headers;      // NULL, or lines of the form "lower-case-name: value\r\n".
    Buffer body;              // All of it, or with a stream its start.
    Stream *stream;
} Response;

// The request lives only as long as the call that handles it; the rest, until the stream is closed.
typedef struct {
    Request request;
    Response response;
    Waker waker;
    Arena arena; // The handler's to use.
    // The handler sets this for another server's request, which exchanges there are blocked on. It
    // then never waits for a thread behind those that are blocked here.
    bool is_awaited;
} Exchange;

// A kind embeds this at the start of its own struct. Any thread may call it.
typedef struct Handler Handler;
struct Handler {
    // Sets the response, which starts zeroed. If that could take long and `may_block` is false, it
    // does nothing and returns false, and is called again on a thread that can wait.
    bool (*handle)(Handler *handler, Exchange *exchange, bool may_block);

    // Whether a request is to be handled as soon as its head is in, with its body going to the
    // response's stream in pieces. NULL if none is.
    bool (*takes_pieces)(Handler *handler, const Request *request);

    // Words the refusal of a request that never reaches `handle`. The status is set already.
    void (*refuse)(Handler *handler, Response *response, const char *reason);

    void (*destroy)(Handler *handler); // Once no exchange is left.
};

#endif
