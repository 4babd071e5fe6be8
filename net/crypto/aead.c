#include "net/crypto/aead.h"

#include "net/crypto/secret.h"

static const struct {
    const char *name;
    size_t key_size;
} aead_kinds[] = {
    [AEAD_AES_128_GCM] = {"AES-128-GCM", 16},
    [AEAD_AES_256_GCM] = {"AES-256-GCM", 32},
    [AEAD_CHACHA20_POLY1305] = {"ChaCha20-Poly1305", CHACHA_KEY_SIZE},
};

size_t aead_key_size(AeadKind kind) {
    return aead_kinds[kind].key_size;
}

const char *aead_name(AeadKind kind) {
    return aead_kinds[kind].name;
}

void aead_start(Aead *aead, AeadKind kind, const uint8_t *key) {
    aead->kind = kind;
    if (kind == AEAD_CHACHA20_POLY1305) {
        memcpy(aead->chacha_key, key, CHACHA_KEY_SIZE);
    } else {
        gcm_start(&aead->gcm, (Bytes){key, aead_key_size(kind)}, gcm_kernel_of_processor());
    }
}

static void aead_run(const Aead *aead, const uint8_t *nonce, Bytes header, Bytes from, uint8_t *to,
                     bool seals, uint8_t *tag) {
    if (aead->kind != AEAD_CHACHA20_POLY1305) {
        gcm_run(&aead->gcm, nonce, header, from, to, seals, tag);
        return;
    }
    uint8_t tag_key[32] = {0};
    chacha_crypt(aead->chacha_key, nonce, 0, (Bytes){tag_key, sizeof tag_key}, tag_key);
    if (!seals) poly1305_tag(tag_key, header, from, tag);
    chacha_crypt(aead->chacha_key, nonce, 1, from, to);
    if (seals) poly1305_tag(tag_key, header, (Bytes){to, from.size}, tag);
    secret_wipe(tag_key, sizeof tag_key);
}

void aead_seal(const Aead *aead, const uint8_t *nonce, Bytes header, Bytes message, uint8_t *to) {
    aead_run(aead, nonce, header, message, to, true, to + message.size);
}

bool aead_open(const Aead *aead, const uint8_t *nonce, Bytes header, Bytes sealed, uint8_t *to) {
    if (sealed.size < AEAD_TAG_SIZE) return false;
    size_t size = sealed.size - AEAD_TAG_SIZE;
    uint8_t tag[AEAD_TAG_SIZE];
    aead_run(aead, nonce, header, bytes_take(sealed, size), to, false, tag);
    bool is_sound = secret_equal((Bytes){tag, sizeof tag}, bytes_drop(sealed, size));
    secret_wipe(tag, sizeof tag);
    if (!is_sound) secret_wipe(to, size);
    return is_sound;
}
