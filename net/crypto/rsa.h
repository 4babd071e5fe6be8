// rsa.h: RSA signatures (RFC 8017) over SHA-256, SHA-384 or SHA-512. Numbers are big-endian, with
// no leading zero byte. With PSS, the mask is made with the message's own kind of digest.
#ifndef NET_CRYPTO_RSA_H
#define NET_CRYPTO_RSA_H

#include "base/digest/digest.h"

enum { RSA_BITS_MIN = 2048, RSA_BITS_MAX = 8192, RSA_SIZE_MAX = RSA_BITS_MAX / 8 };

typedef struct {
    Bytes modulus, exponent;
} RsaPublic;

// For the Chinese remainder theorem: each prime, its exponent, and the inverse of q modulo p.
typedef struct {
    Bytes p, q, p_exponent, q_exponent, q_inverse;
} RsaSecret;

typedef struct {
    DigestKind digest;
    bool is_pss;
    size_t salt_size; // For PSS.
} RsaPadding;

// Its size is within the bounds, and its exponent is odd, above 1 and at most 64 bits long.
bool rsa_is_usable(const RsaPublic *key);

MUST_CHECK bool rsa_verify(const RsaPublic *key, RsaPadding padding, Bytes digest, Bytes signature);

// Writes as many bytes as the modulus has. `salt` is random, and no longer than the digest. False
// if the signature does not verify, as when the secret is not this key's; nothing is then written.
MUST_CHECK bool rsa_sign(const RsaPublic *key, const RsaSecret *secret, RsaPadding padding,
                         Bytes digest, const uint8_t *salt, uint8_t *to);

#endif
