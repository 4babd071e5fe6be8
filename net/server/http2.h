// http2.h: the server's side of HTTP/2 (RFC 9113), from bytes that arrive in any pieces. It does no
// I/O and holds no memory. A request's id is that of its stream, and may be written to from its
// NEWS_HEAD or NEWS_REFUSAL until its response ends or NEWS_CANCEL comes.
#ifndef NET_SERVER_HTTP2_H
#define NET_SERVER_HTTP2_H

#include "net/server/head.h"
#include "net/server/hpack.h"

#define HTTP2_PREFACE BYTES("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n")

enum {
    HTTP2_STREAMS_MAX = 128,
    HTTP2_WINDOW_SIZE = 256 * 1024, // How much of a body may come before it is released.
};

typedef struct {
    uint32_t id;
    bool has_ended; // The request has.
    bool has_length;
    uint64_t remaining; // Of the length that it declared.
    int64_t send_window;
    uint32_t held, released; // Of its body: bytes given as news; those not yet granted again.
} Http2Stream;

typedef struct {
    bool has_settings; // The client's first have come.
    bool is_closing;   // GOAWAY is written, and nothing more will be read.
    bool has_no_table; // The client has been told that we keep none for it.
    uint32_t last_id;  // The highest that the client has used.
    uint32_t received; // Body bytes since the connection's window was last granted.
    uint32_t waste;    // Frames that served no request, less an allowance.
    int64_t send_window, first_send_window;
    uint32_t stream_count;
    Http2Stream streams[HTTP2_STREAMS_MAX];
    HpackTable table;
} Http2;

void http2_start(Http2 *http, Buffer *output); // Once the caller has taken the preface.

// Takes whole frames from the front of `input` until one is news, and answers those that need it.
void http2_read(Http2 *http, Bytes *input, Arena *arena, Buffer *output, News *news);

void http2_forgive(Http2 *http); // A second has passed, which allows for some more waste.
void http2_close(Http2 *http, Buffer *output);

void http2_release(Http2 *http, uint32_t id, size_t size, Buffer *output); // Bytes of a body.

size_t http2_room(Http2 *http, uint32_t id); // The most that `http2_write_body` now takes.

void http2_write_continue(Http2 *http, uint32_t id, Buffer *output);
void http2_write_head(Http2 *http, uint32_t id, const ResponseHead *head, Buffer *output);
void http2_write_body(Http2 *http, uint32_t id, Bytes piece, bool is_last, Buffer *output);
void http2_cancel(Http2 *http, uint32_t id, Buffer *output);

#endif
