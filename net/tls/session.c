#include <stdio.h>

#include "base/memory.h"
#include "net/crypto/secret.h"
#include "net/tls/alert.h"
#include "net/tls/handshake.h"
#include "net/tls/record.h"

enum {
    SESSION_CLIENT_INPUT_SIZE = 8 * RECORD_SIZE_MAX, // A client mostly reads, in few large calls.
    SESSION_OUTPUT_SIZE = 4 * RECORD_PLAIN_MAX,
    SESSION_RECORDS_PER_KEY = 1 << 24, // Within AES-GCM's bound: RFC 8446, section 5.5.
};

static bool session_is_sound(TlsSession *session, Error *error) {
    if (session->fault.code == ERROR_NONE && buffer_check(&session->output, &session->fault)) {
        return true;
    }
    *error = session->fault;
    return false;
}

TlsSession *tls_session_create(const TlsConfig *config, const char *host, int64_t now_s,
                               const uint8_t seed[TLS_SEED_SIZE], Error *error) {
    size_t capacity = config->is_server ? RECORD_SIZE_MAX : SESSION_CLIENT_INPUT_SIZE;
    TlsSession *session = memory_resize(NULL, 1, sizeof *session + capacity, error);
    if (session == NULL) return NULL;
    *session = (TlsSession){.config = config,
                            .step = config->is_server ? STEP_CLIENT_HELLO : STEP_SERVER_HELLO,
                            .protocol = BYTES(""),
                            .plain = BYTES(""),
                            .input_capacity = capacity};
    session->handshake = memory_allocate(1, sizeof *session->handshake, error);
    if (session->handshake != NULL) {
        memcpy(session->handshake->seed, seed, TLS_SEED_SIZE);
        session->handshake->now_s = now_s;
        if (config->is_server) return session;
        CHECK(strlen(host) < sizeof session->host);
        memcpy(session->host, host, strlen(host));
        tls_client_begin(session);
        if (buffer_check(&session->handshake->transcript, error) &&
            session_is_sound(session, error)) {
            return session;
        }
    }
    tls_session_release(session);
    return NULL;
}

void tls_session_release(TlsSession *session) {
    if (session == NULL) return;
    tls_handshake_release(session);
    buffer_release(&session->output);
    buffer_release(&session->fragments);
    secret_wipe(session, sizeof *session + session->input_reached);
    memory_free(session);
}

// What is held moves to the front only when a record might not fit after its start.
uint8_t *tls_input_room(TlsSession *session, size_t *size) {
    size_t held = session->input_end - session->input_start;
    if (session->plain.size == 0 &&
        (held == 0 || session->input_capacity - session->input_start < RECORD_SIZE_MAX)) {
        memmove(session->input, session->input + session->input_start, held);
        session->input_start = 0;
        session->input_end = held;
    }
    *size = session->input_capacity - session->input_end;
    return session->input + session->input_end;
}

void tls_input_added(TlsSession *session, size_t count) {
    CHECK(count <= session->input_capacity - session->input_end);
    session->input_end += count;
    session->input_reached = MAX(session->input_reached, session->input_end);
}

Bytes tls_output(const TlsSession *session) {
    return bytes_drop(buffer_bytes(&session->output), session->output_sent);
}

void tls_output_sent(TlsSession *session, size_t count) {
    CHECK(count <= session->output.size - session->output_sent);
    session->output_sent += count;
    if (session->output_sent == session->output.size) {
        session->output_sent = session->output.size = 0;
    }
}

static bool session_take_data(TlsSession *session, Bytes body) {
    if (session->handshake != NULL) {
        return tls_fail(session, ALERT_UNEXPECTED, "sent data before the handshake ended");
    }
    if (body.size == 0) return tls_count_idle(session);
    session->idle_count = 0;
    session->plain = body;
    return true;
}

static bool session_take_record(TlsSession *session, uint8_t *room, size_t size) {
    TlsRecord record;
    if (!tls_record_take(session, room, size, &record)) return false;
    if (record.type == RECORD_HANDSHAKE) return tls_handshake_take(session, record.body);
    if (record.type == RECORD_ALERT) {
        return tls_alert_take(session, record.body) && tls_count_idle(session);
    }
    if (session->fragments.size > 0) {
        return tls_fail(session, ALERT_UNEXPECTED, "cut its %s short",
                        tls_message_name(session->fragments.data[0]));
    }
    if (record.type == RECORD_CHANGE_CIPHER) return tls_change_cipher_take(session, record.body);
    if (record.type == RECORD_DATA) return session_take_data(session, record.body);
    return tls_fail(session, ALERT_UNEXPECTED, "sent a record of the unknown type %d", record.type);
}

// A fault that comes after some data waits for the next call.
bool tls_read(TlsSession *session, uint8_t *room, size_t size, size_t *count, Error *error) {
    uint8_t nowhere;
    if (size == 0) room = &nowhere;
    *count = 0;
    for (;;) {
        Bytes part = bytes_take(session->plain, size - *count);
        if (part.data != room + *count) memcpy(room + *count, part.data, part.size);
        *count += part.size;
        session->plain = bytes_drop(session->plain, part.size);
        if (session->plain.size > 0 || (*count == size && size > 0)) return true;
        if (session->fault.code != ERROR_NONE || session->ended || !tls_record_is_ready(session) ||
            !session_take_record(session, room + *count, size - *count)) {
            return *count > 0 || session_is_sound(session, error);
        }
    }
}

bool tls_write(TlsSession *session, Bytes bytes, size_t *count, Error *error) {
    *count = 0;
    if (!session_is_sound(session, error)) return false;
    if (session->handshake != NULL || session->closed) return true;
    while (*count < bytes.size && session->output.size < SESSION_OUTPUT_SIZE &&
           !session->output.failed) {
        bool is_worn = tls_is_13(session) && session->writing.sequence >= SESSION_RECORDS_PER_KEY;
        if (is_worn || session->owes_key_update) tls_key_update_send(session);
        Bytes part = bytes_take(bytes_drop(bytes, *count), RECORD_PLAIN_MAX);
        tls_record_send(session, RECORD_DATA, part);
        *count += part.size;
    }
    return session_is_sound(session, error);
}

void tls_close(TlsSession *session) {
    tls_alert_send(session, ALERT_CLOSE);
}

bool tls_established(const TlsSession *session) {
    return session->handshake == NULL;
}

bool tls_ended(const TlsSession *session) {
    return session->ended;
}

bool tls_has_input(const TlsSession *session) {
    return session->plain.size > 0 || session->ended || session->fault.code != ERROR_NONE ||
           tls_record_is_ready(session);
}

Bytes tls_protocol(const TlsSession *session) {
    return session->protocol;
}

TlsSummary tls_summary(const TlsSession *session) {
    CHECK(tls_established(session));
    TlsSummary summary;
    int size =
        snprintf(summary.text, sizeof summary.text, "TLS 1.%d, %s, %s", tls_is_13(session) ? 3 : 2,
                 aead_name(session->suite->cipher), curve_name(session->curve));
    if (session->config->is_server) return summary;
    snprintf(summary.text + size, sizeof summary.text - (size_t)size,
             "; certificate %s, from %s, until %.10s%s", session->subject.text,
             session->issuer.text, certificate_time_text(session->expiry_s).text,
             session->config->trusts_anyone  ? " (not checked)"
             : session->config->ignores_host ? " (host not checked)"
                                             : "");
    return summary;
}
