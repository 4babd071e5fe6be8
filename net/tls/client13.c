// The TLS 1.3 client, after the hellos.
#include "net/tls/handshake.h"
#include "net/tls/proof.h"
#include "net/tls/schedule.h"

bool tls13_request_take(TlsSession *session, Reader *body) {
    // Only a request after the handshake has a context.
    if (tls_vector_read(body, 1).size > 0) body->failed = true;
    TlsExtensions extensions = tls_extensions_read(body);
    Bytes schemes;
    if (!tls_read_fully(session, body) ||
        !tls_extension_vector(session, &extensions, EXTENSION_SCHEMES, 2, &schemes)) {
        return false;
    }
    tls_certificate_asked(session, schemes);
    return true;
}

bool tls13_server_finished_take(TlsSession *session, Reader *body) {
    if (!tls_finished_take(session, body)) return false;
    tls13_derive_traffic(session);
    if (session->was_asked_for_certificate) tls_certificate_send(session);
    if (!tls_verify_send(session)) return false;
    tls_finished_send(session);
    tls13_use_traffic(session, &session->reading);
    tls13_use_traffic(session, &session->writing);
    return true;
}

// No session is ever resumed, so a ticket is of no use.
bool tls13_ticket_take(TlsSession *session, Reader *body) {
    reader_uint64(body);      // Its lifetime, and what hides its age.
    tls_vector_read(body, 1); // A nonce.
    tls_vector_read(body, 2); // The ticket.
    tls_vector_read(body, 2); // Extensions.
    return tls_read_fully(session, body);
}
