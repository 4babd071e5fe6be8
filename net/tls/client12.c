// The TLS 1.2 client, after the hellos (RFC 5246 and RFC 8422).
#include "net/tls/alert.h"
#include "net/tls/handshake.h"
#include "net/tls/proof.h"
#include "net/tls/schedule.h"

enum { CURVE_FORM_NAMED = 3, PARAMETERS_SIZE_MAX = 4 + UINT8_MAX };

// The server signs both randoms, and its curve and share.
bool tls12_key_exchange_take(TlsSession *session, Reader *body) {
    const TlsHandshake *handshake = session->handshake;
    if (handshake->peer_key.kind != session->suite->key) {
        return tls_fail(session, ALERT_ILLEGAL,
                        "chose a cipher suite for another kind of key than its own");
    }
    uint8_t form = reader_uint8(body);
    Curve curve = tls_group_find(reader_uint16(body));
    Bytes point = tls_vector_read(body, 1);
    uint8_t content[2 * TLS_RANDOM_SIZE + PARAMETERS_SIZE_MAX];
    uint8_t *end = mempcpy(content, handshake->client_random, TLS_RANDOM_SIZE);
    end = mempcpy(end, handshake->server_random, TLS_RANDOM_SIZE);
    end = mempcpy(end, body->input.data, body->offset);
    if (!tls_signature_take(session, body, bytes_between(content, end))) return false;
    if (form != CURVE_FORM_NAMED || curve == CURVE_COUNT) {
        return tls_fail(session, ALERT_ILLEGAL, "chose a curve that we did not offer");
    }
    session->curve = curve;
    tls_share_make(session);
    return tls_share_agree(session, point);
}

// We have one certificate at most, so the CAs that the server lists leave nothing to choose.
bool tls12_request_take(TlsSession *session, Reader *body) {
    tls_vector_read(body, 1); // Kinds of key, which the schemes imply.
    Bytes schemes = tls_vector_read(body, 2);
    tls_vector_read(body, 2);
    tls_certificate_asked(session, schemes);
    return tls_read_fully(session, body);
}

bool tls12_done_take(TlsSession *session, Reader *body) {
    if (!tls_read_fully(session, body)) return false;
    if (session->was_asked_for_certificate) tls_certificate_send(session);
    TlsVector message = tls_message_begin(session, MESSAGE_CLIENT_KEY_EXCHANGE);
    tls_vector_put(&session->handshake->transcript, 1, session->handshake->share);
    tls_message_send(session, message);
    tls12_derive_master(session);
    if (!tls_verify_send(session)) return false;
    tls_change_cipher_send(session);
    tls12_use_keys(session, &session->writing);
    tls_finished_send(session);
    return true;
}

// A peer that does not read our refusals gets no more of them.
bool tls12_hello_request_take(TlsSession *session, Reader *body) {
    if (!tls_read_fully(session, body)) return false;
    if (tls_output(session).size == 0) tls_alert_send(session, ALERT_NO_RENEGOTIATION);
    return true;
}
