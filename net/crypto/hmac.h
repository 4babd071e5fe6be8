// hmac.h: HMAC (RFC 2104), and the two ways of deriving keys with it. Nothing here allocates.
#ifndef NET_CRYPTO_HMAC_H
#define NET_CRYPTO_HMAC_H

#include "base/digest/digest.h"

typedef struct {
    Digest inner, outer;
} Hmac;

void hmac_start(Hmac *hmac, DigestKind kind, Bytes key);
void hmac_add(Hmac *hmac, Bytes bytes);

// Both fill and return `digest_size` bytes of `room`, which may hold the key or the message. The
// `Hmac` is wiped.
Bytes hmac_finish(Hmac *hmac, uint8_t *room);
Bytes hmac_of(DigestKind kind, Bytes key, Bytes message, uint8_t *room);

// RFC 8018, section 5.2. There is at least one iteration.
void pbkdf2(DigestKind kind, Bytes password, Bytes salt, uint32_t iterations, uint8_t *to,
            size_t size);

// RFC 5869's second step, for at most 255 digests. Its first is `hmac_of(kind, salt, material)`.
void hkdf_expand(DigestKind kind, Bytes key, Bytes info, uint8_t *to, size_t size);

#endif
