// record.h: framing and protecting bytes (RFC 8446, section 5; RFC 5288 and 7905 for TLS 1.2).
#ifndef NET_TLS_RECORD_H
#define NET_TLS_RECORD_H

#include "net/tls/state.h"

enum { RECORD_CHANGE_CIPHER = 20, RECORD_ALERT, RECORD_HANDSHAKE, RECORD_DATA };

enum {
    RECORD_HEADER_SIZE = 5,
    RECORD_PLAIN_MAX = 16384,
    RECORD_SIZE_MAX = RECORD_HEADER_SIZE + RECORD_PLAIN_MAX + 256,
};

typedef struct {
    uint8_t type;
    Bytes body;
} TlsRecord;

// Adds as many records to the output as it takes. A failure shows in that buffer.
void tls_record_send(TlsSession *session, uint8_t type, Bytes body);

// Whether the input begins with a whole record, or with what can never be one.
bool tls_record_is_ready(const TlsSession *session);

// Takes that record. It is decrypted into `room` if it fits, and else where it lies.
MUST_CHECK bool tls_record_take(TlsSession *session, uint8_t *room, size_t size, TlsRecord *record);

#endif
