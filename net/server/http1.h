// http1.h: the server's side of HTTP/1.1, from bytes that arrive in any pieces. It does no I/O and
// holds no memory. Start with `Http1 http = {0}`. One request is in hand at a time: the next is
// read once this one's response has ended.
#ifndef NET_SERVER_HTTP1_H
#define NET_SERVER_HTTP1_H

#include "net/server/head.h"

typedef enum {
    HTTP1_HEAD,
    HTTP1_SIZED_BODY,
    HTTP1_CHUNK_SIZE,
    HTTP1_CHUNK,
    HTTP1_CHUNK_END,
    HTTP1_TRAILERS,
    HTTP1_ANSWERING, // The request is whole.
    HTTP1_CLOSING,   // Nothing more will be read.
} Http1Phase;

typedef struct {
    Http1Phase phase;
    size_t scanned;     // The bytes of the input that are known not to end the head.
    size_t extra_size;  // Of chunks' extensions and of trailers, which count as headers.
    uint64_t remaining; // Of the body or the chunk.
    bool is_old;        // The client speaks HTTP/1.0.
    bool closes;        // This response is the last.
    bool sends_chunks;
} Http1;

// Takes what it can from the front of `input`; give the rest again with what arrives next.
void http1_read(Http1 *http, Bytes *input, News *news);

void http1_write_continue(const Http1 *http, Buffer *output);
void http1_write_head(Http1 *http, const ResponseHead *head, Buffer *output);
void http1_write_body(Http1 *http, Bytes piece, bool is_last, Buffer *output);

#endif
