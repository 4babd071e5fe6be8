// http_response.h: reads an HTTP/1.x response (not to a HEAD), from bytes that arrive in any
// pieces. It does no I/O. Start with `HttpResponse response = {0}`, and release its `body` when
// done.
#ifndef NET_HTTP_RESPONSE_H
#define NET_HTTP_RESPONSE_H

#include "base/buffer.h"

#define HTTP_HEAD_BYTES_MAX (256 * KIB) // The status line and the headers; also any later line.
#define HTTP_BODY_BYTES_MAX (64 * MIB)

typedef enum {
    HTTP_STATUS_LINE,
    HTTP_HEADERS,
    HTTP_SIZED_BODY,
    HTTP_OPEN_BODY, // It ends when the connection does.
    HTTP_CHUNK_SIZE,
    HTTP_CHUNK,
    HTTP_CHUNK_END,
    HTTP_TRAILERS,
    HTTP_COMPLETE,
} HttpPhase;

typedef struct {
    HttpPhase phase;
    int status;  // Of the final response; interim ones are passed over.
    Buffer body; // With its chunks joined.
    bool chunked, sized;
    uint64_t remaining; // Of the body or the chunk.
    size_t head_size;
} HttpResponse;

// Takes what it can from the front of `input`; give the rest again with what arrives next. `ended`
// says that nothing will. Fails with ERROR_NETWORK if that cuts the response short, ERROR_PROTOCOL
// if it is not HTTP, or ERROR_LIMIT.
MUST_CHECK bool http_response_feed(HttpResponse *response, Bytes *input, bool ended, Error *error);

#endif
