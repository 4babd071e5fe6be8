// key.h: RSA and ECDSA keys, and signatures in the form that certificates and TLS share. A key
// points into the bytes that it was read from.
#ifndef NET_X509_KEY_H
#define NET_X509_KEY_H

#include "base/error.h"
#include "net/crypto/curve.h"
#include "net/crypto/rsa.h"
#include "net/x509/der.h"

typedef enum { KEY_UNSUPPORTED, KEY_RSA, KEY_ECDSA } KeyKind;

#define KEY_KINDS_TEXT "RSA of 2048 to 8192 bits, or ECDSA on P-256 or P-384"

typedef struct {
    KeyKind kind;
    RsaPublic rsa;
    Curve curve;
    Bytes point;
} PublicKey;

typedef struct {
    PublicKey public; // With no point.
    RsaSecret rsa;
    Bytes scalar;
} PrivateKey;

typedef struct {
    KeyKind key;
    RsaPadding padding; // ECDSA heeds only the digest.
} SignatureMethod;

enum { SIGNATURE_SIZE_MAX = RSA_SIZE_MAX };

PublicKey public_key_read(Der *der);             // SubjectPublicKeyInfo.
SignatureMethod signature_method_read(Der *der); // AlgorithmIdentifier. SHA-1 is unsupported.

// PKCS#8, PKCS#1 or SEC1, told apart by their shapes. Faults are ERROR_USAGE.
MUST_CHECK bool private_key_read(PrivateKey *key, Bytes der, Error *error);

// Decrypts PKCS#8 in place, and narrows `der` to the key. A cipher other than PBKDF2 with AES-CBC
// is ERROR_NOT_SUPPORTED, and other faults are ERROR_USAGE.
MUST_CHECK bool private_key_decrypt(uint8_t *data, Bytes *der, Bytes password, Error *error);

bool private_key_fits(const PrivateKey *key, const PublicKey *public);

MUST_CHECK bool signature_verify(const PublicKey *key, SignatureMethod method, Bytes message,
                                 Bytes signature);

// `salt` is DIGEST_SIZE_MAX random bytes. Returns no bytes if an RSA key is unsound.
Bytes signature_make(const PrivateKey *key, SignatureMethod method, Bytes message,
                     const uint8_t *salt, uint8_t room[SIGNATURE_SIZE_MAX]);

#endif
