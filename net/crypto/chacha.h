// chacha.h: ChaCha20 and Poly1305 (RFC 8439). Callers want net/crypto/aead.h.
#ifndef NET_CRYPTO_CHACHA_H
#define NET_CRYPTO_CHACHA_H

#include "base/bytes.h"

enum { CHACHA_KEY_SIZE = 32 };

// Adds the key stream, from block `counter` on. `to` is `from.data`, or apart from it.
void chacha_crypt(const uint8_t *key, const uint8_t *nonce, uint32_t counter, Bytes from,
                  uint8_t *to);

// Section 2.8's tag, under a key that is used once.
void poly1305_tag(const uint8_t *key, Bytes header, Bytes ciphertext, uint8_t *tag);

#endif
