// wire.h: reading and writing the fields of handshake messages.
#ifndef NET_TLS_WIRE_H
#define NET_TLS_WIRE_H

#include "base/reader.h"
#include "net/tls/state.h"

enum {
    MESSAGE_HELLO_REQUEST = 0,
    MESSAGE_CLIENT_HELLO = 1,
    MESSAGE_SERVER_HELLO = 2,
    MESSAGE_TICKET = 4,
    MESSAGE_EXTENSIONS = 8,
    MESSAGE_CERTIFICATE = 11,
    MESSAGE_SERVER_KEY_EXCHANGE = 12,
    MESSAGE_CERTIFICATE_REQUEST = 13,
    MESSAGE_SERVER_DONE = 14,
    MESSAGE_VERIFY = 15,
    MESSAGE_CLIENT_KEY_EXCHANGE = 16,
    MESSAGE_FINISHED = 20,
    MESSAGE_KEY_UPDATE = 24,
    MESSAGE_DIGEST = 254,
};

enum { MESSAGE_HEADER_SIZE = 4 };

typedef enum {
    EXTENSION_SERVER_NAME,
    EXTENSION_GROUPS,
    EXTENSION_POINT_FORMATS,
    EXTENSION_SCHEMES,
    EXTENSION_PROTOCOLS,
    EXTENSION_EXTENDED_MASTER,
    EXTENSION_VERSIONS,
    EXTENSION_COOKIE,
    EXTENSION_KEY_SHARE,
    EXTENSION_RENEGOTIATION,
    EXTENSION_OTHER,
} TlsExtension;

#define EXTENSION_BIT(name) (1U << EXTENSION_##name)

typedef struct {
    unsigned present;               // A bit for each.
    Reader bodies[EXTENSION_OTHER]; // Empty where it is absent.
} TlsExtensions;

// The ServerHello's random that makes it a HelloRetryRequest.
Bytes tls_retry_random(uint8_t room[DIGEST_SIZE_MAX]);

static inline Bytes tls_random(const uint8_t *random) {
    return (Bytes){random, TLS_RANDOM_SIZE};
}

// A vector is bytes after their count, which takes `width` bytes.
Bytes tls_vector_read(Reader *reader, size_t width);

// A malformed list, or one that repeats an extension of ours, fails the reader.
TlsExtensions tls_extensions_read(Reader *reader);

// Refuses the peer's message unless all of this part was read, and no more.
MUST_CHECK bool tls_read_fully(TlsSession *session, const Reader *reader);

// The same, for an extension that is one vector.
MUST_CHECK bool tls_extension_vector(TlsSession *session, TlsExtensions *extensions,
                                     TlsExtension which, size_t width, Bytes *vector);

// The item of an ALPN list that equals `name`, or no bytes.
Bytes tls_protocol_find(Bytes list, Bytes name);

// A vector whose count is yet to be written.
typedef struct {
    size_t start, width;
} TlsVector;

TlsVector tls_vector_begin(Buffer *buffer, size_t width);
TlsVector tls_extension_begin(Buffer *buffer, TlsExtension which);
void tls_vector_end(Buffer *buffer, TlsVector vector);
void tls_vector_put(Buffer *buffer, size_t width, Bytes bytes);
void tls_extension_put(Buffer *buffer, TlsExtension which, Bytes body);
void tls_extension_put_vector(Buffer *buffer, TlsExtension which, Bytes vector); // Of width 2.

// Between these, append the message's body to the transcript.
TlsVector tls_message_begin(TlsSession *session, uint8_t type);
void tls_message_send(TlsSession *session, TlsVector message);

const char *tls_message_name(uint8_t type);

#endif
