#include "net/tls/proof.h"

#include "net/crypto/secret.h"
#include "net/tls/alert.h"
#include "net/tls/schedule.h"
#include "net/x509/chain.h"

enum { VERIFY_CONTENT_SIZE_MAX = 128 + DIGEST_SIZE_MAX };

void tls_certificate_asked(TlsSession *session, Bytes schemes) {
    session->handshake->scheme =
        tls_scheme_choose(schemes, &session->config->key.public, session->suite->version);
    session->was_asked_for_certificate = true;
    session->showed_certificate = session->handshake->scheme != NULL;
}

// TLS 1.3 adds a context, and extensions to each certificate. Ours are empty.
void tls_certificate_send(TlsSession *session) {
    Buffer *out = &session->handshake->transcript;
    Certificates chain = session->config->chain;
    TlsVector message = tls_message_begin(session, MESSAGE_CERTIFICATE);
    if (tls_is_13(session)) buffer_append_byte(out, 0);
    TlsVector list = tls_vector_begin(out, 3);
    for (size_t index = 0; index < chain.count && session->handshake->scheme != NULL; index++) {
        tls_vector_put(out, 3, chain.items[index].whole);
        if (tls_is_13(session)) buffer_append_uint16(out, 0);
    }
    tls_vector_end(out, list);
    tls_message_send(session, message);
}

// RFC 8446, section 4.4.3.
static Bytes verify_content(const TlsSession *session, bool is_ours,
                            uint8_t room[VERIFY_CONTENT_SIZE_MAX]) {
    Bytes context = is_ours == session->config->is_server
                        ? BYTES("TLS 1.3, server CertificateVerify\0")
                        : BYTES("TLS 1.3, client CertificateVerify\0");
    memset(room, ' ', 64);
    uint8_t *digest = mempcpy(room + 64, context.data, context.size);
    size_t omitted = is_ours ? 0 : session->handshake->message_size;
    return bytes_between(room, digest + tls_transcript_digest(session, omitted, digest).size);
}

bool tls_verify_send(TlsSession *session) {
    const TlsScheme *scheme = session->handshake->scheme;
    if (scheme == NULL) return true;
    Buffer *out = &session->handshake->transcript;
    uint8_t content_room[VERIFY_CONTENT_SIZE_MAX], salt[DIGEST_SIZE_MAX], room[SIGNATURE_SIZE_MAX];
    Bytes content =
        tls_is_13(session) ? verify_content(session, true, content_room) : buffer_bytes(out);
    tls_draw(session, salt, sizeof salt);
    Bytes signature = signature_make(&session->config->key, scheme->method, content, salt, room);
    if (signature.size == 0) {
        error_set(&session->fault, ERROR_SYSTEM, "a signature by our own key came out wrong");
        return tls_alert_send(session, ALERT_INTERNAL);
    }
    TlsVector message = tls_message_begin(session, MESSAGE_VERIFY);
    buffer_append_uint16(out, scheme->id);
    tls_vector_put(out, 2, signature);
    tls_message_send(session, message);
    return true;
}

void tls_finished_send(TlsSession *session) {
    uint8_t room[DIGEST_SIZE_MAX];
    Bytes proof = tls_finished_proof(session, true, room);
    TlsVector message = tls_message_begin(session, MESSAGE_FINISHED);
    buffer_append(&session->handshake->transcript, proof);
    tls_message_send(session, message);
}

static bool certificates_read(TlsSession *session, Reader *body, Certificate *items,
                              size_t *count) {
    if (tls_is_13(session) && tls_vector_read(body, 1).size > 0) body->failed = true;
    Reader list = {.input = tls_vector_read(body, 3)};
    if (!tls_read_fully(session, body)) return false;
    for (; reader_remaining(&list) > 0; ++*count) {
        Bytes der = tls_vector_read(&list, 3);
        if (tls_is_13(session) && tls_vector_read(&list, 2).size > 0) list.failed = true;
        if (list.failed) return tls_read_fully(session, &list);
        if (*count == TLS_PRESENTED_MAX) {
            return tls_fail(session, ALERT_BAD_CERTIFICATE, "sent more than %d certificates",
                            TLS_PRESENTED_MAX);
        }
        if (*count == 0) {
            Buffer *leaf = &session->handshake->leaf;
            buffer_append(leaf, der);
            if (!buffer_check(leaf, &session->fault)) return false;
            der = buffer_bytes(leaf);
        }
        if (!certificate_read(&items[*count], der)) {
            return tls_fail(session, ALERT_BAD_CERTIFICATE,
                            "sent a malformed certificate (number %zu)", *count + 1);
        }
    }
    return *count > 0 || tls_fail(session, ALERT_DECODE, "sent no certificate");
}

static bool certificates_judge(TlsSession *session, Certificates presented) {
    const TlsConfig *config = session->config;
    const Certificate *leaf = presented.items;
    if (leaf->key.kind == KEY_UNSUPPORTED) {
        return tls_fail(session, ALERT_BAD_CERTIFICATE, "has a key that is not " KEY_KINDS_TEXT);
    }
    if (!config->trusts_anyone &&
        (!chain_verify(presented, config->trusted, session->handshake->now_s, &session->fault) ||
         (!config->ignores_host && !names_check_host(leaf, session->host, &session->fault)))) {
        return tls_alert_send(session, ALERT_BAD_CERTIFICATE);
    }
    session->handshake->peer_key = leaf->key;
    session->subject = certificate_name_text(leaf->subject);
    session->issuer = certificate_name_text(leaf->issuer);
    session->expiry_s = leaf->end_s;
    return true;
}

bool tls_certificate_take(TlsSession *session, Reader *body) {
    Certificate items[TLS_PRESENTED_MAX] = {0};
    size_t count = 0;
    return certificates_read(session, body, items, &count) &&
           certificates_judge(session, (Certificates){items, count});
}

bool tls_signature_take(TlsSession *session, Reader *body, Bytes content) {
    const PublicKey *key = &session->handshake->peer_key;
    Bytes id = reader_bytes(body, 2), signature = tls_vector_read(body, 2);
    if (!tls_read_fully(session, body)) return false;
    const TlsScheme *scheme = tls_scheme_choose(id, key, session->suite->version);
    if (scheme == NULL) {
        return tls_fail(session, ALERT_ILLEGAL,
                        "signed by scheme 0x%04x, which was not offered for its key",
                        load_be16(id.data));
    }
    return signature_verify(key, scheme->method, content, signature) ||
           tls_fail(session, ALERT_BAD_PROOF,
                    "sent a %s whose signature is wrong: the handshake was altered, or it lacks "
                    "its certificate's key",
                    tls_message_name(session->message_type));
}

bool tls13_verify_take(TlsSession *session, Reader *body) {
    uint8_t room[VERIFY_CONTENT_SIZE_MAX];
    return tls_signature_take(session, body, verify_content(session, false, room));
}

bool tls_finished_take(TlsSession *session, Reader *body) {
    uint8_t room[DIGEST_SIZE_MAX];
    return secret_equal(tls_finished_proof(session, false, room), body->input) ||
           tls_fail(session, ALERT_BAD_PROOF, "sent a wrong Finished: the handshake was altered");
}
