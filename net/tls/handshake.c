#include "net/tls/handshake.h"

#include "base/memory.h"
#include "net/crypto/secret.h"
#include "net/tls/alert.h"
#include "net/tls/proof.h"
#include "net/tls/record.h"
#include "net/tls/schedule.h"

static TlsTaker key_update_take;

typedef struct {
    TlsStep step;
    uint8_t type;
    TlsTaker *take;
    TlsStep next;
} Transition;

// clang-format off
static const Transition transitions[] = {
    {STEP_SERVER_HELLO, MESSAGE_SERVER_HELLO, tls_server_hello_take, STEP_13_EXTENSIONS},

    {STEP_13_EXTENSIONS, MESSAGE_EXTENSIONS, tls13_extensions_take, STEP_13_MAY_REQUEST},
    {STEP_13_MAY_REQUEST, MESSAGE_CERTIFICATE, tls_certificate_take, STEP_13_VERIFY},
    {STEP_13_MAY_REQUEST, MESSAGE_CERTIFICATE_REQUEST, tls13_request_take, STEP_13_CERTIFICATE},
    {STEP_13_CERTIFICATE, MESSAGE_CERTIFICATE, tls_certificate_take, STEP_13_VERIFY},
    {STEP_13_VERIFY, MESSAGE_VERIFY, tls13_verify_take, STEP_13_FINISHED},
    {STEP_13_FINISHED, MESSAGE_FINISHED, tls13_server_finished_take, STEP_13_OPEN},
    {STEP_13_OPEN, MESSAGE_KEY_UPDATE, key_update_take, STEP_13_OPEN},
    {STEP_13_OPEN, MESSAGE_TICKET, tls13_ticket_take, STEP_13_OPEN},

    {STEP_12_CERTIFICATE, MESSAGE_CERTIFICATE, tls_certificate_take, STEP_12_SHARE},
    {STEP_12_SHARE, MESSAGE_SERVER_KEY_EXCHANGE, tls12_key_exchange_take, STEP_12_MAY_REQUEST},
    {STEP_12_MAY_REQUEST, MESSAGE_SERVER_DONE, tls12_done_take, STEP_12_CHANGE_CIPHER},
    {STEP_12_MAY_REQUEST, MESSAGE_CERTIFICATE_REQUEST, tls12_request_take, STEP_12_DONE},
    {STEP_12_DONE, MESSAGE_SERVER_DONE, tls12_done_take, STEP_12_CHANGE_CIPHER},
    {STEP_12_FINISHED, MESSAGE_FINISHED, tls_finished_take, STEP_12_OPEN},
    {STEP_12_OPEN, MESSAGE_HELLO_REQUEST, tls12_hello_request_take, STEP_12_OPEN},

    {STEP_CLIENT_HELLO, MESSAGE_CLIENT_HELLO, tls_client_hello_take, STEP_CLIENT_FINISHED},
    {STEP_CLIENT_FINISHED, MESSAGE_FINISHED, tls_client_finished_take, STEP_SERVER_OPEN},
    {STEP_SERVER_OPEN, MESSAGE_KEY_UPDATE, key_update_take, STEP_SERVER_OPEN},
};
// clang-format on

static bool handshake_refuse(TlsSession *session, const char *found) {
    const char *due = session->handshake == NULL ? "data" : "ChangeCipherSpec";
    for (size_t row = COUNT_OF(transitions); row-- > 0 && session->handshake != NULL;) {
        if (transitions[row].step == session->step) due = tls_message_name(transitions[row].type);
    }
    return tls_fail(session, ALERT_UNEXPECTED, "sent %s where %s was due", found, due);
}

static const Transition *transition_find(TlsStep step, uint8_t type) {
    for (size_t row = 0; row < COUNT_OF(transitions); row++) {
        if (transitions[row].step == step && transitions[row].type == type) {
            return &transitions[row];
        }
    }
    return NULL;
}

bool tls_count_idle(TlsSession *session) {
    return ++session->idle_count <= TLS_IDLE_MAX ||
           tls_fail(session, ALERT_UNEXPECTED, "sent more than %d records in a row with no data",
                    TLS_IDLE_MAX);
}

void tls_handshake_release(TlsSession *session) {
    if (session->handshake == NULL) return;
    secret_release(&session->handshake->transcript);
    buffer_release(&session->handshake->leaf);
    secret_wipe(session->handshake, sizeof *session->handshake);
    memory_free(session->handshake);
    session->handshake = NULL;
}

static bool handshake_take_message(TlsSession *session, const Transition *transition,
                                   Bytes message) {
    TlsHandshake *handshake = session->handshake;
    Reader body = {.input = bytes_drop(message, MESSAGE_HEADER_SIZE)};
    session->message_type = transition->type;
    session->step = transition->next;
    if (handshake == NULL) return tls_count_idle(session) && transition->take(session, &body);

    buffer_append(&handshake->transcript, message);
    handshake->message_size = message.size;
    bool is_taken = buffer_check(&handshake->transcript, &session->fault) &&
                    transition->take(session, &body) &&
                    buffer_check(&handshake->transcript, &session->fault);
    secret_wipe_stack();
    if (is_taken && session->step >= STEP_13_OPEN) tls_handshake_release(session);
    return is_taken;
}

bool tls_handshake_take(TlsSession *session, Bytes fragment) {
    if (fragment.size == 0) {
        return tls_fail(session, ALERT_UNEXPECTED, "sent an empty handshake record");
    }
    Buffer *fragments = &session->fragments;
    buffer_append(fragments, fragment);
    if (!buffer_check(fragments, &session->fault)) return false;
    while (fragments->size >= MESSAGE_HEADER_SIZE) {
        const char *name = tls_message_name(fragments->data[0]);
        const Transition *transition = transition_find(session->step, fragments->data[0]);
        if (transition == NULL) return handshake_refuse(session, name);
        size_t size = MESSAGE_HEADER_SIZE + (load_be32(fragments->data) & 0xffffff);
        if (size > TLS_MESSAGE_SIZE_MAX) {
            return tls_fail(session, ALERT_ILLEGAL, "sent a %s of more than %d bytes", name,
                            TLS_MESSAGE_SIZE_MAX);
        }
        if (size > fragments->size) return true;
        unsigned generation = session->reading.generation;
        if (!handshake_take_message(session, transition, (Bytes){fragments->data, size})) {
            return false;
        }
        buffer_consume(fragments, size);
        // What follows in the same record was not protected by the keys that are now in force.
        if (session->reading.generation != generation && fragments->size > 0) {
            return tls_fail(session, ALERT_UNEXPECTED, "sent more after its %s under the old keys",
                            name);
        }
    }
    if (fragments->size == 0) buffer_release(fragments);
    return true;
}

// In TLS 1.3 it means nothing, and is sent once for the sake of middleboxes.
bool tls_change_cipher_take(TlsSession *session, Bytes body) {
    TlsHandshake *handshake = session->handshake;
    if (handshake == NULL || handshake->saw_change_cipher ||
        (!tls_is_13(session) && session->step != STEP_12_CHANGE_CIPHER)) {
        return handshake_refuse(session, "ChangeCipherSpec");
    }
    if (!bytes_equal(body, BYTES("\1"))) {
        return tls_fail(session, ALERT_UNEXPECTED, "sent a malformed ChangeCipherSpec");
    }
    handshake->saw_change_cipher = true;
    if (tls_is_13(session)) return true;
    tls12_use_keys(session, &session->reading);
    session->step = STEP_12_FINISHED;
    return true;
}

void tls_change_cipher_send(TlsSession *session) {
    tls_record_send(session, RECORD_CHANGE_CIPHER, BYTES("\1"));
}

// A request is answered before our next data, so that many of them cannot swell the output.
static bool key_update_take(TlsSession *session, Reader *body) {
    uint8_t asks = reader_uint8(body);
    body->failed |= asks > 1;
    if (!tls_read_fully(session, body)) return false;
    session->owes_key_update |= asks == 1;
    tls13_update_keys(session, &session->reading);
    return true;
}

void tls_key_update_send(TlsSession *session) {
    static const uint8_t message[] = {MESSAGE_KEY_UPDATE, 0, 0, 1, 0};
    tls_record_send(session, RECORD_HANDSHAKE, (Bytes){message, sizeof message});
    tls13_update_keys(session, &session->writing);
    session->owes_key_update = false;
}
