// tls.h: TLS 1.3 and 1.2 as a client, and TLS 1.3 as a server. A session is a state machine with
// no I/O: bytes, the time and randomness are given to it. net/tls/stream.h joins one to a
// descriptor, and net/socket.h hides all of it.
//
// A session's faults are ERROR_DENIED when either side refused the other's certificate or they have
// no version or cipher in common; ERROR_NETWORK when the peer reports trouble of its own, or a
// record is damaged after the handshake; and else ERROR_PROTOCOL. After a fault, send what
// `tls_output` holds (an alert) if you can, and release the session.
#ifndef NET_TLS_TLS_H
#define NET_TLS_TLS_H

#include "base/bytes.h"
#include "base/error.h"

typedef enum { TLS_1_2 = 0x0303, TLS_1_3 = 0x0304 } TlsVersion;

// PEM, given by a path or as text. Both are NULL when there is none.
typedef struct {
    const char *path, *text;
} TlsPem;

// Zeroed, these make a client that trusts the system's authorities and checks everything.
typedef struct {
    bool is_server;                      // It needs a certificate, and asks clients for none.
    TlsPem authorities;                  // The path may be a folder. None: the system's bundle.
    TlsPem certificate;                  // Ours first, then its intermediates.
    TlsPem key;                          // None: it is in `certificate`.
    const char *key_password;            // For an encrypted key; may be NULL.
    bool trusts_anyone;                  // Accept any certificate.
    bool ignores_host;                   // Accept a trusted certificate whatever names it holds.
    TlsVersion version_min, version_max; // 0 for no bound.
    const char *protocols; // For ALPN, the preferred first: "h2,http/1.1". May be NULL.
} TlsSettings;

// Reads the files, and keeps nothing of `settings`. What is wrong with them is ERROR_USAGE; for a
// Java key store or PKCS#12, the hint is the command that converts it. A configuration never
// changes, so threads may share it. It must outlive its sessions.
typedef struct TlsConfig TlsConfig;
MUST_CHECK TlsConfig *tls_config_create(const TlsSettings *settings, Error *error);
void tls_config_release(TlsConfig *config); // Accepts NULL.

enum { TLS_SEED_SIZE = 32 };

// `host` is the name or numeric address that the server must prove; a server passes NULL. All of
// the session's randomness comes from `seed`. One thread at a time may use a session.
typedef struct TlsSession TlsSession;
MUST_CHECK TlsSession *tls_session_create(const TlsConfig *config, const char *host, int64_t now_s,
                                          const uint8_t seed[TLS_SEED_SIZE], Error *error);
void tls_session_release(TlsSession *session); // Accepts NULL.

// Where the peer's bytes go. There is room whenever `tls_read` has just yielded nothing.
uint8_t *tls_input_room(TlsSession *session, size_t *size);
void tls_input_added(TlsSession *session, size_t count);

// What is to be sent to the peer.
Bytes tls_output(const TlsSession *session);
void tls_output_sent(TlsSession *session, size_t count);

// Works through the input, shaking hands as it goes, and yields at most `size` bytes; those of
// `room` past `count` may be overwritten. With a `size` of 0 it only shakes hands.
MUST_CHECK bool tls_read(TlsSession *session, uint8_t *room, size_t size, size_t *count,
                         Error *error);

// Takes nothing before the handshake ends or after `tls_close`, and no more than fills about 64 KiB
// of output.
MUST_CHECK bool tls_write(TlsSession *session, Bytes bytes, size_t *count, Error *error);

void tls_close(TlsSession *session); // Adds the notice of closing to the output.

bool tls_established(const TlsSession *session);
bool tls_ended(const TlsSession *session); // The peer's notice of closing has been read.

// Whether `tls_read` can go on with no more input. No poll of a descriptor shows that.
bool tls_has_input(const TlsSession *session);

// Once established: the protocol that ALPN chose, or no bytes.
Bytes tls_protocol(const TlsSession *session);

// Once established: "TLS 1.3, AES-128-GCM, X25519; certificate CN=a, from CN=b, until 2027-01-31".
typedef struct {
    char text[384];
} TlsSummary;
TlsSummary tls_summary(const TlsSession *session);

#endif
