#include "net/tls/record.h"

#include "net/crypto/secret.h"
#include "net/tls/alert.h"

enum { RECORD_SEQUENCE_SIZE = 8 };

// With AES in TLS 1.2, the end of the nonce is sent before the ciphertext.
static size_t record_nonce_size(const TlsSession *session) {
    return tls_is_13(session) || session->suite->cipher == AEAD_CHACHA20_POLY1305
               ? 0
               : RECORD_SEQUENCE_SIZE;
}

static void record_put_header(uint8_t *to, uint8_t type, size_t size) {
    to[0] = type;
    store_be16(to + 1, TLS_1_2);
    store_be16(to + 3, (uint16_t)size);
}

// What a record is sealed with, beside the key.
typedef struct {
    uint8_t nonce[AEAD_NONCE_SIZE], room[RECORD_SEQUENCE_SIZE + RECORD_HEADER_SIZE];
    Bytes header;
} RecordSeal;

// Spends a sequence number. TLS 1.2 proves that number, and the size of the plain text.
static void record_prepare(const TlsSession *session, TlsKeys *keys, const uint8_t *record,
                           size_t plain_size, RecordSeal *seal) {
    uint64_t varying =
        record_nonce_size(session) > 0 ? load_be64(record + RECORD_HEADER_SIZE) : keys->sequence;
    memcpy(seal->nonce, keys->nonce, AEAD_NONCE_SIZE);
    store_be64(seal->nonce + 4, load_be64(seal->nonce + 4) ^ varying);
    store_be64(seal->room, keys->sequence++);
    memcpy(seal->room + RECORD_SEQUENCE_SIZE, record, RECORD_HEADER_SIZE);
    seal->header = (Bytes){seal->room, sizeof seal->room};
    if (tls_is_13(session)) {
        seal->header = bytes_drop(seal->header, RECORD_SEQUENCE_SIZE);
    } else {
        store_be16(seal->room + sizeof seal->room - 2, (uint16_t)plain_size);
    }
}

// Returns the size after the header.
static size_t record_seal(TlsSession *session, uint8_t type, Bytes body, uint8_t *record) {
    size_t nonce_size = record_nonce_size(session);
    uint8_t *sealed = record + RECORD_HEADER_SIZE + nonce_size;
    if (nonce_size > 0) store_be64(record + RECORD_HEADER_SIZE, session->writing.sequence);
    if (tls_is_13(session)) {
        memcpy(sealed, body.data, body.size);
        sealed[body.size] = type;
        body = (Bytes){sealed, body.size + 1};
        type = RECORD_DATA;
    }
    size_t size = nonce_size + body.size + AEAD_TAG_SIZE;
    record_put_header(record, type, size);
    RecordSeal seal;
    record_prepare(session, &session->writing, record, body.size, &seal);
    aead_seal(&session->writing.aead, seal.nonce, seal.header, body, sealed);
    secret_publish(record, RECORD_HEADER_SIZE + size);
    return size;
}

void tls_record_send(TlsSession *session, uint8_t type, Bytes body) {
    while (body.size > 0 && !session->closed) {
        Bytes part = bytes_take(body, RECORD_PLAIN_MAX);
        body = bytes_drop(body, part.size);
        uint8_t *record =
            buffer_reserve(&session->output,
                           RECORD_HEADER_SIZE + RECORD_SEQUENCE_SIZE + part.size + AEAD_TAG_SIZE);
        if (record == NULL) return;
        size_t size = part.size;
        if (session->writing.generation > 0) {
            size = record_seal(session, type, part, record);
        } else {
            record_put_header(record, type, size);
            memcpy(record + RECORD_HEADER_SIZE, part.data, size);
        }
        session->output.size += RECORD_HEADER_SIZE + size;
    }
}

static size_t record_size(const uint8_t *record) {
    return (size_t)RECORD_HEADER_SIZE + load_be16(record + 3);
}

static bool record_looks_right(const uint8_t *record) {
    return record[0] >= RECORD_CHANGE_CIPHER && record[0] <= RECORD_DATA && record[1] == 3;
}

bool tls_record_is_ready(const TlsSession *session) {
    const uint8_t *record = session->input + session->input_start;
    size_t held = session->input_end - session->input_start;
    return held >= RECORD_HEADER_SIZE &&
           (held >= record_size(record) || record_size(record) > RECORD_SIZE_MAX ||
            !record_looks_right(record));
}

// In TLS 1.3 the true type follows the body, and zeros may follow that.
static bool record_unwrap(TlsSession *session, TlsRecord *record) {
    do {
        if (record->body.size == 0) {
            return tls_fail(session, ALERT_UNEXPECTED, "sent a record with no type");
        }
        record->type = record->body.data[--record->body.size];
    } while (record->type == 0);
    return record->type != RECORD_CHANGE_CIPHER ||
           tls_fail(session, ALERT_UNEXPECTED, "sent an encrypted ChangeCipherSpec");
}

static bool record_open(TlsSession *session, uint8_t *start, uint8_t *room, size_t size,
                        TlsRecord *record) {
    size_t nonce_size = record_nonce_size(session);
    if (record->body.size >= nonce_size + AEAD_TAG_SIZE) {
        Bytes sealed = bytes_drop(record->body, nonce_size);
        size_t plain_size = sealed.size - AEAD_TAG_SIZE;
        uint8_t *to = plain_size < size ? room : start + RECORD_HEADER_SIZE + nonce_size;
        RecordSeal seal;
        record_prepare(session, &session->reading, start, plain_size, &seal);
        if (aead_open(&session->reading.aead, seal.nonce, seal.header, sealed, to)) {
            secret_publish(to, plain_size);
            record->body = (Bytes){to, plain_size};
            return !tls_is_13(session) || record_unwrap(session, record);
        }
    }
    return tls_fail(session, ALERT_BAD_RECORD,
                    "sent a record that does not decrypt: it was altered, repeated or reordered");
}

// During TLS 1.3's handshake, a peer that fails may not have its keys yet.
static bool record_may_be_clear(const TlsSession *session, uint8_t type) {
    return session->reading.generation == 0 ||
           (tls_is_13(session) && session->handshake != NULL &&
            (type == RECORD_CHANGE_CIPHER || type == RECORD_ALERT));
}

bool tls_record_take(TlsSession *session, uint8_t *room, size_t size, TlsRecord *record) {
    uint8_t *start = session->input + session->input_start;
    if (!record_looks_right(start)) {
        if (session->suite != NULL) {
            return tls_fail(session, ALERT_BAD_RECORD, "sent bytes that are not a TLS record");
        }
        tls_fail(session, ALERT_UNEXPECTED, "does not speak TLS");
        return error_hint(&session->fault, "check the port, and whether it is meant for TLS");
    }
    if (record_size(start) <= RECORD_SIZE_MAX) {
        session->input_start += record_size(start);
        *record = (TlsRecord){
            start[0], bytes_between(start + RECORD_HEADER_SIZE, start + record_size(start))};
        if (!record_may_be_clear(session, record->type)) {
            if (tls_is_13(session) && record->type != RECORD_DATA) {
                return tls_fail(session, ALERT_UNEXPECTED,
                                "sent a record that should be encrypted");
            }
            if (!record_open(session, start, room, size, record)) return false;
        }
        if (record->body.size <= RECORD_PLAIN_MAX) return true;
    }
    return tls_fail(session, ALERT_OVERFLOW, "sent a record longer than TLS allows");
}
