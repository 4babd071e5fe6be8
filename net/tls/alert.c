#include "net/tls/alert.h"

#include <stdio.h>

#include "net/tls/record.h"

enum { ALERT_WARNING = 1, ALERT_FATAL = 2 };

typedef struct {
    uint8_t number;
    ErrorCode code;
    const char *name, *meaning; // The meaning follows "the server".
} AlertKind;

// RFC 8446, section 6.
static const AlertKind alert_kinds[] = {
    {0, ERROR_NETWORK, "close_notify", "left the handshake"},
    {10, ERROR_PROTOCOL, "unexpected_message", "did not expect our message"},
    {20, ERROR_NETWORK, "bad_record_mac", "received a damaged record"},
    {22, ERROR_PROTOCOL, "record_overflow", "received too long a record"},
    {40, ERROR_DENIED, "handshake_failure", "refused the handshake"},
    {42, ERROR_DENIED, "bad_certificate", "refused our certificate"},
    {43, ERROR_DENIED, "unsupported_certificate", "refused our kind of certificate"},
    {44, ERROR_DENIED, "certificate_revoked", "says that our certificate is revoked"},
    {45, ERROR_DENIED, "certificate_expired", "says that our certificate has expired"},
    {46, ERROR_DENIED, "certificate_unknown", "refused our certificate"},
    {47, ERROR_PROTOCOL, "illegal_parameter", "refused a field of the handshake"},
    {48, ERROR_DENIED, "unknown_ca", "does not trust our certificate's CA"},
    {49, ERROR_DENIED, "access_denied", "denied access"},
    {50, ERROR_PROTOCOL, "decode_error", "could not read our message"},
    {51, ERROR_DENIED, "decrypt_error", "could not verify our signature"},
    {70, ERROR_DENIED, "protocol_version", "speaks no version of TLS that we offered"},
    {71, ERROR_DENIED, "insufficient_security", "wants stronger ciphers"},
    {80, ERROR_NETWORK, "internal_error", "has a fault of its own"},
    {90, ERROR_NETWORK, "user_canceled", "left the handshake"},
    {109, ERROR_PROTOCOL, "missing_extension", "needs an extension that we did not send"},
    {110, ERROR_PROTOCOL, "unsupported_extension", "refused an extension"},
    {112, ERROR_DENIED, "unrecognized_name", "does not serve this host name"},
    {116, ERROR_DENIED, "certificate_required", "requires a client certificate"},
    {120, ERROR_DENIED, "no_application_protocol", "speaks no protocol that we offered"},
};

static AlertKind alert_find(uint8_t number) {
    for (size_t row = 0; row < COUNT_OF(alert_kinds); row++) {
        if (alert_kinds[row].number == number) return alert_kinds[row];
    }
    return (AlertKind){number, ERROR_PROTOCOL, "unknown", "ended the connection"};
}

bool tls_alert_send(TlsSession *session, TlsAlert alert) {
    bool is_warning = alert == ALERT_CLOSE || alert == ALERT_NO_RENEGOTIATION;
    uint8_t body[] = {is_warning ? ALERT_WARNING : ALERT_FATAL, (uint8_t)alert};
    tls_record_send(session, RECORD_ALERT, (Bytes){body, sizeof body});
    session->closed |= alert != ALERT_NO_RENEGOTIATION;
    return false;
}

bool tls_fail(TlsSession *session, TlsAlert alert, const char *format, ...) {
    char text[sizeof session->fault.message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    bool is_early_damage = alert == ALERT_BAD_RECORD && session->handshake != NULL;
    ErrorCode code = is_early_damage ? ERROR_PROTOCOL : alert_find((uint8_t)alert).code;
    error_set(&session->fault, code, "the %s %s", tls_peer(session), text);
    return tls_alert_send(session, alert);
}

// Servers do not say why a handshake fails, but what went before tells the likely cause.
static bool alert_explain(TlsSession *session, AlertKind kind) {
    Error *fault = &session->fault;
    if (kind.code != ERROR_DENIED || session->config->is_server) return false;
    if (session->was_asked_for_certificate && session->config->chain.count == 0) {
        error_wrap(fault, "the server asked for a client certificate, and we have none");
        return error_hint(
            fault,
            "give one (for Kafka, -X ssl.certificate.location=FILE -X ssl.key.location=FILE)");
    }
    if (session->was_asked_for_certificate) {
        return error_hint(fault,
                          session->showed_certificate
                              ? "the server must trust the CA of our certificate %s, and its file "
                                "must hold any intermediates"
                              : "the server accepts no signature that the key of %s can make",
                          certificate_name_text(session->config->chain.items->subject).text);
    }
    if (kind.number != ALERT_HANDSHAKE && kind.number != ALERT_VERSION) return false;
    return error_hint(fault, "weir speaks TLS 1.2 and 1.3 with ECDHE (X25519, P-256, P-384), "
                             "AES-GCM or ChaCha20-Poly1305, and keys that are " KEY_KINDS_TEXT);
}

bool tls_alert_take(TlsSession *session, Bytes body) {
    if (body.size != 2) return tls_fail(session, ALERT_DECODE, "sent a malformed alert");
    AlertKind kind = alert_find(body.data[1]);
    if (kind.number == ALERT_CLOSE && session->handshake == NULL) {
        session->ended = true;
        return true;
    }
    // TLS 1.3 has one warning, which Java sends before it closes.
    bool may_warn = tls_is_13(session) ? kind.number == ALERT_CANCELED : kind.number != ALERT_CLOSE;
    if (may_warn && body.data[0] == ALERT_WARNING) return true;
    session->closed = true;
    error_set(&session->fault, kind.code, "the %s %s (TLS alert %d, %s)", tls_peer(session),
              kind.meaning, kind.number, kind.name);
    return alert_explain(session, kind);
}
