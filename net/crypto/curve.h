// curve.h: key agreement on X25519 (RFC 7748), P-256 and P-384, and ECDSA on the last two (FIPS
// 186). A secret is `curve_size` bytes. A NIST point is the byte 4, then x and y.
#ifndef NET_CRYPTO_CURVE_H
#define NET_CRYPTO_CURVE_H

#include "base/digest/digest.h"

typedef enum { CURVE_X25519, CURVE_P256, CURVE_P384, CURVE_COUNT } Curve;

enum { CURVE_SIZE_MAX = 48, CURVE_POINT_SIZE_MAX = 1 + 2 * CURVE_SIZE_MAX };

size_t curve_size(Curve curve);
const char *curve_name(Curve curve);

// Whether these bytes may be a secret. Random ones nearly always may.
bool curve_accepts(Curve curve, const uint8_t *secret);

Bytes curve_public(Curve curve, const uint8_t *secret, uint8_t room[CURVE_POINT_SIZE_MAX]);

// Writes `curve_size` bytes. False if the peer's point is not on the curve, or is of small order.
MUST_CHECK bool curve_agree(Curve curve, const uint8_t *secret, Bytes peer, uint8_t *shared);

// Writes r and then s, each of `curve_size` bytes. The nonce is RFC 6979's.
void ecdsa_sign(Curve curve, const uint8_t *secret, DigestKind kind, Bytes digest, uint8_t *to);
MUST_CHECK bool ecdsa_verify(Curve curve, Bytes point, Bytes digest, Bytes r, Bytes s);

#endif
