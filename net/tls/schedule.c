#include "net/tls/schedule.h"

#include "net/crypto/hmac.h"
#include "net/crypto/secret.h"
#include "net/tls/alert.h"
#include "net/tls/wire.h"

enum { TLS12_MASTER_SIZE = 48, TLS12_PROOF_SIZE = 12 };

// Each draw replaces the seed, so what is left of it tells nothing of earlier ones.
static void draw_secretly(TlsHandshake *handshake, uint8_t *to, size_t size) {
    Bytes seed = {handshake->seed, TLS_SEED_SIZE};
    hkdf_expand(DIGEST_SHA256, seed, BYTES("draw"), to, size);
    hkdf_expand(DIGEST_SHA256, seed, BYTES("next"), handshake->seed, TLS_SEED_SIZE);
}

void tls_draw(TlsSession *session, uint8_t *to, size_t size) {
    draw_secretly(session->handshake, to, size);
    secret_publish(to, size);
}

void tls_share_make(TlsSession *session) {
    TlsHandshake *handshake = session->handshake;
    do {
        draw_secretly(handshake, handshake->share_secret, curve_size(session->curve));
    } while (!curve_accepts(session->curve, handshake->share_secret));
    handshake->share = curve_public(session->curve, handshake->share_secret, handshake->share_room);
}

bool tls_share_agree(TlsSession *session, Bytes peer) {
    TlsHandshake *handshake = session->handshake;
    return curve_agree(session->curve, handshake->share_secret, peer, handshake->shared) ||
           tls_fail(session, ALERT_ILLEGAL, "sent a key share that is not a sound point of %s",
                    curve_name(session->curve));
}

Bytes tls_transcript_digest(const TlsSession *session, size_t omitted,
                            uint8_t room[DIGEST_SIZE_MAX]) {
    Bytes transcript = buffer_bytes(&session->handshake->transcript);
    return digest_of(session->suite->digest, bytes_take(transcript, transcript.size - omitted),
                     room);
}

static size_t secret_size(const TlsSession *session) {
    return digest_size(session->suite->digest);
}

static Bytes shared_secret(const TlsSession *session) {
    return (Bytes){session->handshake->shared, curve_size(session->curve)};
}

static bool keys_are_clients(const TlsSession *session, const TlsKeys *keys) {
    return (keys == &session->writing) != session->config->is_server;
}

static void keys_begin(const TlsSession *session, TlsKeys *keys, const uint8_t *key, Bytes nonce) {
    aead_start(&keys->aead, session->suite->cipher, key);
    memset(keys->nonce, 0, sizeof keys->nonce);
    memcpy(keys->nonce, nonce.data, nonce.size);
    keys->sequence = 0;
    keys->generation++;
}

// HKDF-Expand-Label.
static void tls13_expand(const TlsSession *session, const uint8_t *secret, Bytes label,
                         Bytes context, uint8_t *to, size_t size) {
    uint8_t info[32 + DIGEST_SIZE_MAX] = {0, (uint8_t)size, (uint8_t)(6 + label.size)};
    uint8_t *end = mempcpy(mempcpy(info + 3, "tls13 ", 6), label.data, label.size);
    *end++ = (uint8_t)context.size;
    end = mempcpy(end, context.data, context.size);
    hkdf_expand(session->suite->digest, (Bytes){secret, secret_size(session)},
                bytes_between(info, end), to, size);
}

static void tls13_set_keys(const TlsSession *session, TlsKeys *keys, const uint8_t *secret) {
    uint8_t key[AEAD_KEY_SIZE_MAX], nonce[AEAD_NONCE_SIZE];
    memmove(keys->secret, secret, secret_size(session));
    tls13_expand(session, secret, BYTES("key"), BYTES(""), key,
                 aead_key_size(session->suite->cipher));
    tls13_expand(session, secret, BYTES("iv"), BYTES(""), nonce, sizeof nonce);
    keys_begin(session, keys, key, (Bytes){nonce, sizeof nonce});
    secret_wipe(key, sizeof key);
}

// Mixes `material` into the master secret, and derives both sides' secrets from the result.
static void tls13_advance(TlsSession *session, Bytes material, Bytes client_label,
                          Bytes server_label) {
    TlsHandshake *handshake = session->handshake;
    DigestKind kind = session->suite->digest;
    uint8_t *master = handshake->master, room[DIGEST_SIZE_MAX];
    size_t size = secret_size(session);
    tls13_expand(session, master, BYTES("derived"), digest_of(kind, BYTES(""), room), master, size);
    hmac_of(kind, (Bytes){master, size}, material, master);
    Bytes transcript = tls_transcript_digest(session, 0, room);
    tls13_expand(session, master, client_label, transcript, handshake->client_traffic, size);
    tls13_expand(session, master, server_label, transcript, handshake->server_traffic, size);
}

static Bytes tls13_zeros(const TlsSession *session) {
    static const uint8_t zeros[DIGEST_SIZE_MAX];
    return (Bytes){zeros, secret_size(session)};
}

void tls13_transcript_restart(TlsSession *session, size_t kept) {
    Buffer *transcript = &session->handshake->transcript;
    uint8_t stand_in[MESSAGE_HEADER_SIZE + DIGEST_SIZE_MAX] = {MESSAGE_DIGEST, 0, 0,
                                                               (uint8_t)secret_size(session)};
    size_t size = MESSAGE_HEADER_SIZE +
                  tls_transcript_digest(session, kept, stand_in + MESSAGE_HEADER_SIZE).size;
    if (buffer_reserve(transcript, size) == NULL) return;
    memmove(transcript->data + size, transcript->data + transcript->size - kept, kept);
    memcpy(transcript->data, stand_in, size);
    transcript->size = size + kept;
}

void tls13_begin_handshake_keys(TlsSession *session) {
    hmac_of(session->suite->digest, tls13_zeros(session), tls13_zeros(session),
            session->handshake->master);
    tls13_advance(session, shared_secret(session), BYTES("c hs traffic"), BYTES("s hs traffic"));
    tls13_use_traffic(session, &session->reading);
    tls13_use_traffic(session, &session->writing);
}

void tls13_derive_traffic(TlsSession *session) {
    tls13_advance(session, tls13_zeros(session), BYTES("c ap traffic"), BYTES("s ap traffic"));
}

void tls13_use_traffic(TlsSession *session, TlsKeys *keys) {
    const TlsHandshake *handshake = session->handshake;
    tls13_set_keys(session, keys,
                   keys_are_clients(session, keys) ? handshake->client_traffic
                                                   : handshake->server_traffic);
}

void tls13_update_keys(const TlsSession *session, TlsKeys *keys) {
    tls13_expand(session, keys->secret, BYTES("traffic upd"), BYTES(""), keys->secret,
                 secret_size(session));
    tls13_set_keys(session, keys, keys->secret);
    secret_wipe_stack();
}

// The PRF, with its seed in two parts.
static void tls12_expand(const TlsSession *session, Bytes secret, Bytes label, Bytes first,
                         Bytes second, uint8_t *to, size_t size) {
    size_t step = secret_size(session);
    uint8_t chain[DIGEST_SIZE_MAX + 32 + 2 * TLS_RANDOM_SIZE], block[DIGEST_SIZE_MAX];
    uint8_t *end = mempcpy(chain + step, label.data, label.size);
    end = mempcpy(mempcpy(end, first.data, first.size), second.data, second.size);
    Bytes link = bytes_between(chain + step, end);
    for (size_t at = 0; at < size; at += step) {
        link = hmac_of(session->suite->digest, secret, link, chain);
        hmac_of(session->suite->digest, secret, bytes_between(chain, end), block);
        memcpy(to + at, block, MIN(step, size - at));
    }
    secret_wipe(chain, sizeof chain);
    secret_wipe(block, sizeof block);
}

void tls12_derive_master(TlsSession *session) {
    TlsHandshake *handshake = session->handshake;
    uint8_t room[DIGEST_SIZE_MAX];
    if (handshake->has_extended_master) {
        tls12_expand(session, shared_secret(session), BYTES("extended master secret"),
                     tls_transcript_digest(session, 0, room), BYTES(""), handshake->master,
                     TLS12_MASTER_SIZE);
    } else {
        tls12_expand(session, shared_secret(session), BYTES("master secret"),
                     tls_random(handshake->client_random), tls_random(handshake->server_random),
                     handshake->master, TLS12_MASTER_SIZE);
    }
}

// The block holds the client's key, the server's, and then their nonces in that order.
void tls12_use_keys(TlsSession *session, TlsKeys *keys) {
    const TlsHandshake *handshake = session->handshake;
    uint8_t block[2 * (AEAD_KEY_SIZE_MAX + AEAD_NONCE_SIZE)];
    tls12_expand(session, (Bytes){handshake->master, TLS12_MASTER_SIZE}, BYTES("key expansion"),
                 tls_random(handshake->server_random), tls_random(handshake->client_random), block,
                 sizeof block);
    size_t side = keys_are_clients(session, keys) ? 0 : 1,
           key_size = aead_key_size(session->suite->cipher);
    size_t nonce_size = session->suite->cipher == AEAD_CHACHA20_POLY1305 ? AEAD_NONCE_SIZE : 4;
    keys_begin(session, keys, block + side * key_size,
               (Bytes){block + 2 * key_size + side * nonce_size, nonce_size});
    secret_wipe(block, sizeof block);
}

Bytes tls_finished_proof(const TlsSession *session, bool is_ours, uint8_t room[DIGEST_SIZE_MAX]) {
    const TlsHandshake *handshake = session->handshake;
    uint8_t digest_room[DIGEST_SIZE_MAX];
    Bytes transcript =
        tls_transcript_digest(session, is_ours ? 0 : handshake->message_size, digest_room);
    if (tls_is_13(session)) {
        const TlsKeys *keys = is_ours ? &session->writing : &session->reading;
        tls13_expand(session, keys->secret, BYTES("finished"), BYTES(""), room, transcript.size);
        return hmac_of(session->suite->digest, (Bytes){room, transcript.size}, transcript, room);
    }
    tls12_expand(session, (Bytes){handshake->master, TLS12_MASTER_SIZE},
                 is_ours ? BYTES("client finished") : BYTES("server finished"), transcript,
                 BYTES(""), room, TLS12_PROOF_SIZE);
    return (Bytes){room, TLS12_PROOF_SIZE};
}
