// aead.h: ciphers that hide a message and prove it and its header unchanged. A nonce must never be
// used twice with one key. `to` is the message's own place, or apart from it. Wipe an `Aead` after
// use.
#ifndef NET_CRYPTO_AEAD_H
#define NET_CRYPTO_AEAD_H

#include "net/crypto/chacha.h"
#include "net/crypto/gcm.h"

typedef enum { AEAD_AES_128_GCM, AEAD_AES_256_GCM, AEAD_CHACHA20_POLY1305 } AeadKind;

enum { AEAD_KEY_SIZE_MAX = 32, AEAD_NONCE_SIZE = 12, AEAD_TAG_SIZE = 16 };

typedef struct {
    AeadKind kind;
    union {
        Gcm gcm;
        uint8_t chacha_key[CHACHA_KEY_SIZE];
    };
} Aead;

size_t aead_key_size(AeadKind kind);
const char *aead_name(AeadKind kind);
void aead_start(Aead *aead, AeadKind kind, const uint8_t *key);

// Writes the ciphertext and then the tag.
void aead_seal(const Aead *aead, const uint8_t *nonce, Bytes header, Bytes message, uint8_t *to);

// Writes all but the tag's size. If the tag is wrong, what it wrote is zeros.
MUST_CHECK bool aead_open(const Aead *aead, const uint8_t *nonce, Bytes header, Bytes sealed,
                          uint8_t *to);

#endif
