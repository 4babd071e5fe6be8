// alert.h: how a session fails, and hears that its peer has.
#ifndef NET_TLS_ALERT_H
#define NET_TLS_ALERT_H

#include "net/tls/state.h"

typedef enum {
    ALERT_CLOSE = 0,
    ALERT_UNEXPECTED = 10,
    ALERT_BAD_RECORD = 20,
    ALERT_OVERFLOW = 22,
    ALERT_HANDSHAKE = 40,
    ALERT_BAD_CERTIFICATE = 42,
    ALERT_ILLEGAL = 47,
    ALERT_DECODE = 50,
    ALERT_BAD_PROOF = 51,
    ALERT_VERSION = 70,
    ALERT_INTERNAL = 80,
    ALERT_CANCELED = 90,
    ALERT_NO_RENEGOTIATION = 100,
    ALERT_MISSING_EXTENSION = 109,
    ALERT_UNASKED_EXTENSION = 110,
    ALERT_NO_PROTOCOL = 120,
} TlsAlert;

// Always false. The fault's text is "the server " or "the client ", and then `format`.
bool tls_fail(TlsSession *session, TlsAlert alert, const char *format, ...) PRINTF_LIKE(3, 4);

// Tells the peer. Always false, for when `session->fault` has been set.
bool tls_alert_send(TlsSession *session, TlsAlert alert);

MUST_CHECK bool tls_alert_take(TlsSession *session, Bytes body);

#endif
