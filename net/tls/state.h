// state.h: what a session holds. Functions that take one and return false have put the fault in it.
#ifndef NET_TLS_STATE_H
#define NET_TLS_STATE_H

#include "net/tls/config.h"
#include "net/tls/offer.h"
#include "net/x509/names.h"

enum {
    TLS_RANDOM_SIZE = 32,
    TLS_MESSAGE_SIZE_MAX = 256 * 1024, // Of one handshake message.
    TLS_PRESENTED_MAX = 32,            // Certificates from a server.
    TLS_IDLE_MAX = 64,                 // Records and late messages in a row that bring no data.
};

// The message that is awaited.
typedef enum {
    STEP_SERVER_HELLO,
    STEP_13_EXTENSIONS,
    STEP_13_MAY_REQUEST,
    STEP_13_CERTIFICATE,
    STEP_13_VERIFY,
    STEP_13_FINISHED,
    STEP_12_CERTIFICATE,
    STEP_12_SHARE,
    STEP_12_MAY_REQUEST,
    STEP_12_DONE,
    STEP_12_CHANGE_CIPHER,
    STEP_12_FINISHED,
    STEP_CLIENT_HELLO,
    STEP_CLIENT_FINISHED,
    STEP_13_OPEN, // From here on, the handshake is over.
    STEP_12_OPEN,
    STEP_SERVER_OPEN,
} TlsStep;

// One direction's protection.
typedef struct {
    unsigned generation; // 0 while records are in the clear.
    uint64_t sequence;
    Aead aead;
    uint8_t nonce[AEAD_NONCE_SIZE];
    uint8_t secret[DIGEST_SIZE_MAX]; // In TLS 1.3, what the keys came from.
} TlsKeys;

// What is wiped when the handshake ends.
typedef struct {
    uint8_t seed[TLS_SEED_SIZE];
    int64_t now_s;
    Buffer transcript;   // Every message so far, both ways. Ours are composed at its end.
    size_t message_size; // Of the peer's latest.
    bool was_retried, saw_change_cipher, has_extended_master;
    uint8_t client_random[TLS_RANDOM_SIZE], server_random[TLS_RANDOM_SIZE],
        session_id[TLS_RANDOM_SIZE];

    uint8_t share_secret[CURVE_SIZE_MAX], share_room[CURVE_POINT_SIZE_MAX], shared[CURVE_SIZE_MAX];
    Bytes share;
    uint8_t master[DIGEST_SIZE_MAX];
    uint8_t client_traffic[DIGEST_SIZE_MAX], server_traffic[DIGEST_SIZE_MAX]; // Yet to be used.

    Buffer leaf; // The server's certificate, which `peer_key` points into.
    PublicKey peer_key;
    const TlsScheme *scheme; // That we sign with. NULL if we show no certificate.
} TlsHandshake;

struct TlsSession {
    const TlsConfig *config;
    char host[sizeof((HostName){0}.bytes) + 1];
    TlsStep step;
    uint8_t message_type;    // Of the peer's latest.
    TlsHandshake *handshake; // NULL once established.
    const TlsSuite *suite;   // NULL until it is chosen, and with it the version.
    Curve curve;
    Bytes protocol;
    CertificateText subject, issuer;
    int64_t expiry_s;
    bool was_asked_for_certificate, showed_certificate;

    TlsKeys reading, writing;
    bool owes_key_update, ended, closed;
    unsigned idle_count;
    Error fault;

    Buffer output;
    size_t output_sent;
    Buffer fragments; // Of a handshake message.
    Bytes plain;      // Data that is decrypted, within `input`, and not yet read.
    size_t input_start, input_end, input_capacity;
    size_t input_reached; // How much of it there is to wipe.
    uint8_t input[];
};

static inline bool tls_is_13(const TlsSession *session) {
    return session->suite != NULL && session->suite->version == TLS_1_3;
}

static inline const char *tls_peer(const TlsSession *session) {
    return session->config->is_server ? "client" : "server";
}

#endif
