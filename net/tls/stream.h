// stream.h: a TLS session over a connected descriptor that does not block. Sending and receiving
// both carry the handshake forward and push out waiting output. So try, and when nothing moved,
// poll for `tls_stream_events`, unless `tls_has_input`. Faults are those of net/tls/tls.h, or
// ERROR_NETWORK; the alert has then been sent if it could be.
#ifndef NET_TLS_STREAM_H
#define NET_TLS_STREAM_H

#include "net/tls/tls.h"

typedef struct {
    TlsSession *session;
    int descriptor; // The owner sets it before the first send or receive, and closes it.
    bool ended;     // The peer has closed, and all is received.
    bool was_cut;   // It closed with no notice, so anyone on the way may have cut what it sent.
} TlsStream;

// As `tls_session_create`, with the host's clock and the kernel's randomness.
MUST_CHECK bool tls_stream_begin(TlsStream *stream, const TlsConfig *config, const char *host,
                                 Error *error);

// Says goodbye if there is room to, and releases the session. Accepts a zeroed stream.
void tls_stream_end(TlsStream *stream);

// The bytes counted are taken, but up to 64 KiB of them may wait in `tls_output`: before closing,
// send no bytes until that is empty.
MUST_CHECK bool tls_stream_send(TlsStream *stream, Bytes bytes, size_t *count, Error *error);
MUST_CHECK bool tls_stream_receive(TlsStream *stream, uint8_t *room, size_t size, size_t *count,
                                   Error *error);

// What to poll for, when the caller would like to send (POLLOUT) or receive (POLLIN).
short tls_stream_events(const TlsStream *stream, short events);

#endif
