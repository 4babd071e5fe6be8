// offer.h: the cipher suites, groups and signature schemes that we speak, by their numbers in TLS.
#ifndef NET_TLS_OFFER_H
#define NET_TLS_OFFER_H

#include "net/crypto/aead.h"
#include "net/tls/tls.h"
#include "net/x509/key.h"

typedef struct {
    uint16_t id;
    TlsVersion version;
    AeadKind cipher;
    DigestKind digest;
    KeyKind key; // In TLS 1.2, that of the server's certificate.
} TlsSuite;

typedef struct {
    uint16_t id;
    SignatureMethod method;
    Curve curve; // TLS 1.3 ties an ECDSA scheme to one.
} TlsScheme;

// Both are in order of preference, and NULL past the last.
const TlsSuite *tls_suite_at(size_t rank);
const TlsScheme *tls_scheme_at(size_t rank);

// Our best scheme among the listed numbers that this key can sign a handshake with, or NULL.
const TlsScheme *tls_scheme_choose(Bytes listed, const PublicKey *key, TlsVersion version);

uint16_t tls_group_id(Curve curve);
Curve tls_group_find(uint16_t id); // CURVE_COUNT if it is none of ours.

bool tls_list_has(Bytes listed, uint16_t id); // The list is of 16-bit numbers.

#endif
