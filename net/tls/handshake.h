// handshake.h: the state machine. One table says which message may come at each step, what takes
// it, and which step follows; anything else ends the session.
#ifndef NET_TLS_HANDSHAKE_H
#define NET_TLS_HANDSHAKE_H

#include "net/tls/wire.h"

// Each takes one record's body.
MUST_CHECK bool tls_handshake_take(TlsSession *session, Bytes fragment);
MUST_CHECK bool tls_change_cipher_take(TlsSession *session, Bytes body);

void tls_handshake_release(TlsSession *session);
void tls_change_cipher_send(TlsSession *session);
void tls_key_update_send(TlsSession *session);
MUST_CHECK bool tls_count_idle(TlsSession *session);

// The table's entries. The step has been moved on, and they may move it elsewhere.
typedef bool TlsTaker(TlsSession *session, Reader *body);
TlsTaker tls_server_hello_take, tls13_extensions_take;                      // client_hello.c
TlsTaker tls13_request_take, tls13_server_finished_take, tls13_ticket_take; // client13.c
TlsTaker tls12_key_exchange_take, tls12_request_take, tls12_done_take;      // client12.c
TlsTaker tls12_hello_request_take;
TlsTaker tls_client_hello_take, tls_client_finished_take; // server.c

void tls_client_begin(TlsSession *session);

#endif
