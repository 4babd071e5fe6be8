// framing.h: one connection's protocol, whichever version its first bytes choose. It does no I/O.
// `Framing framing = {0}` is ready. http1.h and http2.h have the contracts.
#ifndef NET_SERVER_FRAMING_H
#define NET_SERVER_FRAMING_H

#include "net/server/http1.h"
#include "net/server/http2.h"

typedef struct {
    bool is_chosen;
    Http1 http1;
    Http2 *http2; // NULL unless it is the one.
} Framing;

void framing_release(Framing *framing);

void framing_read(Framing *framing, Bytes *input, Arena *arena, Buffer *output, News *news);
bool framing_wants_input(const Framing *framing);

// Once the requests in hand are answered (HTTP/1.1) or at once (HTTP/2), the connection is over.
bool framing_is_closing(const Framing *framing);
void framing_close(Framing *framing, Buffer *output);

void framing_release_body(Framing *framing, uint32_t id, size_t size, Buffer *output);
size_t framing_room(Framing *framing, uint32_t id);

void framing_write_continue(Framing *framing, uint32_t id, Buffer *output);
void framing_write_head(Framing *framing, uint32_t id, const ResponseHead *head, Buffer *output);
void framing_write_body(Framing *framing, uint32_t id, Bytes piece, bool is_last, Buffer *output);
void framing_cancel(Framing *framing, uint32_t id, Buffer *output); // The client sees it cut short.

#endif
