#include "net/x509/key.h"

#include "net/crypto/secret.h"

#define OID_PKCS1 "\x2a\x86\x48\x86\xf7\x0d\x01\x01" // 1.2.840.113549.1.1
#define OID_X962 "\x2a\x86\x48\xce\x3d"              // 1.2.840.10045
#define OID_SHA2 "\x60\x86\x48\x01\x65\x03\x04\x02"  // 2.16.840.1.101.3.4.2

// The OIDs of SHA-256, SHA-384 and SHA-512, alone or with a kind of key, end in successive arcs.
static bool oid_names_sha2(Bytes oid, Bytes stem, uint8_t first_arc, DigestKind *kind) {
    if (oid.size != stem.size + 1 || !bytes_start_with(oid, stem)) return false;
    uint8_t place = (uint8_t)(oid.data[stem.size] - first_arc);
    if (place > DIGEST_SHA512 - DIGEST_SHA256) return false;
    *kind = (DigestKind)(DIGEST_SHA256 + place);
    return true;
}

static void parameters_end(Der *parameters) {
    if (der_is_next(parameters, DER_NULL)) {
        der_require(parameters, der_take(parameters, DER_NULL).size == 0);
    }
    der_end(parameters);
}

static bool digest_read(Der *der, DigestKind *kind) {
    Der parameters;
    return oid_names_sha2(der_algorithm(der, &parameters), BYTES(OID_SHA2), 1, kind);
}

// RFC 4055, section 3.1. A digest that is left out is SHA-1.
static bool pss_parameters_read(Der *parameters, RsaPadding *padding) {
    Der fields = der_enter(parameters, DER_SEQUENCE), mask_parameters;
    if (!der_is_next(&fields, DER_EXPLICIT + 0)) return false;
    Der field = der_enter(&fields, DER_EXPLICIT + 0);
    if (!digest_read(&field, &padding->digest) || !der_is_next(&fields, DER_EXPLICIT + 1)) {
        return false;
    }
    field = der_enter(&fields, DER_EXPLICIT + 1);
    DigestKind mask_digest;
    if (!bytes_equal(der_algorithm(&field, &mask_parameters), BYTES(OID_PKCS1 "\x08")) ||
        !digest_read(&mask_parameters, &mask_digest) || mask_digest != padding->digest) {
        return false;
    }
    padding->is_pss = true;
    padding->salt_size = 20;
    if (der_is_next(&fields, DER_EXPLICIT + 2)) {
        field = der_enter(&fields, DER_EXPLICIT + 2);
        padding->salt_size = der_small(&field);
    }
    return !der_has_more(&fields);
}

SignatureMethod signature_method_read(Der *der) {
    Der parameters;
    Bytes oid = der_algorithm(der, &parameters);
    SignatureMethod method = {0};
    if (oid_names_sha2(oid, BYTES(OID_X962 "\x04\x03"), 2, &method.padding.digest)) {
        method.key = KEY_ECDSA;
    } else if (oid_names_sha2(oid, BYTES(OID_PKCS1), 11, &method.padding.digest) ||
               (bytes_equal(oid, BYTES(OID_PKCS1 "\x0a")) &&
                pss_parameters_read(&parameters, &method.padding))) {
        method.key = KEY_RSA;
    }
    if (method.key != KEY_UNSUPPORTED) parameters_end(&parameters);
    return method;
}

static PublicKey key_of_curve(Der *parameters) {
    Bytes oid = der_is_next(parameters, DER_OID) ? der_take(parameters, DER_OID) : BYTES("");
    bool is_p256 = bytes_equal(oid, BYTES(OID_X962 "\x03\x01\x07"));
    if (!is_p256 && !bytes_equal(oid, BYTES("\x2b\x81\x04\x00\x22"))) return (PublicKey){0};
    return (PublicKey){.kind = KEY_ECDSA, .curve = is_p256 ? CURVE_P256 : CURVE_P384};
}

// Only the kind and the curve.
static PublicKey key_of_algorithm(Der *der) {
    Der parameters;
    Bytes oid = der_algorithm(der, &parameters);
    if (bytes_equal(oid, BYTES(OID_X962 "\x02\x01"))) return key_of_curve(&parameters);
    if (!bytes_equal(oid, BYTES(OID_PKCS1 "\x01"))) return (PublicKey){0};
    parameters_end(&parameters);
    return (PublicKey){.kind = KEY_RSA};
}

static PublicKey key_of_rsa_numbers(Der *numbers) {
    PublicKey key = {.rsa.modulus = der_natural(numbers)};
    key.rsa.exponent = der_natural(numbers);
    key.kind = rsa_is_usable(&key.rsa) ? KEY_RSA : KEY_UNSUPPORTED;
    return key;
}

PublicKey public_key_read(Der *der) {
    Der info = der_enter(der, DER_SEQUENCE);
    PublicKey key = key_of_algorithm(&info);
    Der bits = {der_bit_bytes(&info), der->failed};
    der_end(&info);
    key.point = bits.rest;
    if (key.kind != KEY_RSA) return key;
    Der numbers = der_enter(&bits, DER_SEQUENCE);
    key = key_of_rsa_numbers(&numbers);
    der_end(&numbers);
    der_end(&bits);
    return key;
}

// RFC 8017, appendix A.1.2, after the version.
static void private_key_read_rsa(PrivateKey *key, Der *fields) {
    key->public = key_of_rsa_numbers(fields);
    der_natural(fields); // The whole private exponent.
    key->rsa.p = der_natural(fields);
    key->rsa.q = der_natural(fields);
    key->rsa.p_exponent = der_natural(fields);
    key->rsa.q_exponent = der_natural(fields);
    key->rsa.q_inverse = der_natural(fields);
    der_end(fields);
}

// RFC 5915, section 3, after the version.
static void private_key_read_ecdsa(PrivateKey *key, Der *fields) {
    key->scalar = der_take(fields, DER_OCTETS);
    if (der_is_next(fields, DER_EXPLICIT + 0)) {
        Der parameters = der_enter(fields, DER_EXPLICIT + 0);
        key->public = key_of_curve(&parameters);
    }
    if (key->public.kind != KEY_ECDSA) return;
    size_t size = curve_size(key->public.curve);
    der_require(fields,
                key->scalar.size == size && curve_accepts(key->public.curve, key->scalar.data));
}

static Der private_key_fields(Der *der) {
    Der fields = der_enter(der, DER_SEQUENCE);
    der_end(der);
    der_require(der, der_small(&fields) <= 1);
    return fields;
}

bool private_key_read(PrivateKey *key, Bytes der, Error *error) {
    *key = (PrivateKey){0};
    bool failed = false, is_known = true;
    Der fields = private_key_fields(&(Der){der, &failed});
    if (der_is_next(&fields, DER_SEQUENCE)) {
        key->public = key_of_algorithm(&fields);
        Der inner = der_enter(&fields, DER_OCTETS);
        is_known = key->public.kind != KEY_UNSUPPORTED;
        if (is_known) fields = private_key_fields(&inner);
    }
    if (is_known && der_is_next(&fields, DER_INTEGER)) {
        private_key_read_rsa(key, &fields);
    } else if (is_known) {
        der_require(&fields, key->public.kind != KEY_RSA);
        private_key_read_ecdsa(key, &fields);
    }
    if (failed) return error_set(error, ERROR_USAGE, "the key is damaged");
    if (key->public.kind != KEY_UNSUPPORTED) return true;
    return error_set(error, ERROR_USAGE, "the key is not " KEY_KINDS_TEXT);
}

bool private_key_fits(const PrivateKey *key, const PublicKey *public) {
    SignatureMethod method = {key->public.kind, {.digest = DIGEST_SHA256}};
    uint8_t room[SIGNATURE_SIZE_MAX];
    Bytes message = BYTES("a trial, which nobody sees");
    bool fits =
        signature_verify(public, method, message, signature_make(key, method, message, NULL, room));
    secret_wipe(room, sizeof room);
    return fits;
}

bool signature_verify(const PublicKey *key, SignatureMethod method, Bytes message,
                      Bytes signature) {
    if (key->kind == KEY_UNSUPPORTED || key->kind != method.key) return false;
    uint8_t room[DIGEST_SIZE_MAX];
    Bytes digest = digest_of(method.padding.digest, message, room);
    if (key->kind == KEY_RSA) return rsa_verify(&key->rsa, method.padding, digest, signature);
    bool failed = false;
    Der whole = {signature, &failed}, pair = der_enter(&whole, DER_SEQUENCE);
    Bytes r = der_natural(&pair), s = der_natural(&pair);
    der_end(&pair);
    der_end(&whole);
    return !failed && ecdsa_verify(key->curve, key->point, digest, r, s);
}

// The number is not zero, and is short enough for a length of one byte.
static uint8_t *signature_put_natural(uint8_t *to, Bytes number) {
    while (number.data[0] == 0) {
        number = bytes_drop(number, 1);
    }
    bool needs_zero = number.data[0] >= 0x80;
    *to++ = DER_INTEGER;
    *to++ = (uint8_t)(number.size + needs_zero);
    if (needs_zero) *to++ = 0;
    memcpy(to, number.data, number.size);
    return to + number.size;
}

Bytes signature_make(const PrivateKey *key, SignatureMethod method, Bytes message,
                     const uint8_t *salt, uint8_t room[SIGNATURE_SIZE_MAX]) {
    uint8_t digest_room[DIGEST_SIZE_MAX], pair[2 * CURVE_SIZE_MAX];
    Bytes digest = digest_of(method.padding.digest, message, digest_room);
    if (key->public.kind == KEY_RSA) {
        bool is_signed = rsa_sign(&key->public.rsa, &key->rsa, method.padding, digest, salt, room);
        return (Bytes){room, is_signed ? key->public.rsa.modulus.size : 0};
    }
    size_t size = curve_size(key->public.curve);
    ecdsa_sign(key->public.curve, key->scalar.data, method.padding.digest, digest, pair);
    uint8_t *end = signature_put_natural(room + 2, (Bytes){pair, size});
    end = signature_put_natural(end, (Bytes){pair + size, size});
    room[0] = DER_SEQUENCE;
    room[1] = (uint8_t)(end - room - 2);
    return bytes_between(room, end);
}
