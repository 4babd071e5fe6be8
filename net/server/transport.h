// transport.h: the one place where a client's bytes are read and written. Nothing blocks, and
// SIGPIPE is never raised. A client's faults concern nobody else, so they carry no message.
#ifndef NET_SERVER_TRANSPORT_H
#define NET_SERVER_TRANSPORT_H

#include "base/buffer.h"
#include "net/tls/stream.h"

typedef struct {
    int descriptor;
    bool has_ended;  // All that the client will send has been received.
    bool has_failed; // Only close it.
    Buffer unsent;   // What the socket had no room for. It holds no memory when it is empty.
    TlsStream tls;   // Only its session is used, if it has one. `unsent` is then encrypted.
} Transport;

// Appends what has come. `most` is more than a TLS record, so that no whole one is left waiting.
void transport_receive(Transport *transport, Buffer *input, size_t most);

// Takes all of `bytes`, which go after `unsent`. True if the client has taken anything.
bool transport_send(Transport *transport, Bytes bytes);

void transport_finish(Transport *transport); // Tells the client that nothing more will be sent.
void transport_close(Transport *transport);

#endif
