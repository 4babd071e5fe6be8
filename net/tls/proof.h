// proof.h: the messages by which each side shows who it is, and that both saw the same handshake.
#ifndef NET_TLS_PROOF_H
#define NET_TLS_PROOF_H

#include "net/tls/wire.h"

// With no scheme to sign by, the Certificate is empty and no CertificateVerify is sent.
void tls_certificate_send(TlsSession *session);
MUST_CHECK bool tls_verify_send(TlsSession *session);
void tls_finished_send(TlsSession *session);

// Judges the server's chain, and keeps its key.
MUST_CHECK bool tls_certificate_take(TlsSession *session, Reader *body);

// The rest of the body is a scheme and the server's signature of `content`.
MUST_CHECK bool tls_signature_take(TlsSession *session, Reader *body, Bytes content);
MUST_CHECK bool tls13_verify_take(TlsSession *session, Reader *body);
MUST_CHECK bool tls_finished_take(TlsSession *session, Reader *body);

// Notes a CertificateRequest that lists these schemes.
void tls_certificate_asked(TlsSession *session, Bytes schemes);

#endif
