#include "net/tls/offer.h"

// ChaCha20's come last.
enum { TLS_CHACHA_SUITES = 3 };
static const TlsSuite tls_suites[] = {
    {0x1301, TLS_1_3, AEAD_AES_128_GCM, DIGEST_SHA256, KEY_UNSUPPORTED},
    {0x1302, TLS_1_3, AEAD_AES_256_GCM, DIGEST_SHA384, KEY_UNSUPPORTED},
    {0xc02b, TLS_1_2, AEAD_AES_128_GCM, DIGEST_SHA256, KEY_ECDSA},
    {0xc02f, TLS_1_2, AEAD_AES_128_GCM, DIGEST_SHA256, KEY_RSA},
    {0xc02c, TLS_1_2, AEAD_AES_256_GCM, DIGEST_SHA384, KEY_ECDSA},
    {0xc030, TLS_1_2, AEAD_AES_256_GCM, DIGEST_SHA384, KEY_RSA},
    {0x1303, TLS_1_3, AEAD_CHACHA20_POLY1305, DIGEST_SHA256, KEY_UNSUPPORTED},
    {0xcca9, TLS_1_2, AEAD_CHACHA20_POLY1305, DIGEST_SHA256, KEY_ECDSA},
    {0xcca8, TLS_1_2, AEAD_CHACHA20_POLY1305, DIGEST_SHA256, KEY_RSA},
};

static const TlsScheme tls_schemes[] = {
    {0x0403, {KEY_ECDSA, {.digest = DIGEST_SHA256}}, .curve = CURVE_P256},
    {0x0503, {KEY_ECDSA, {.digest = DIGEST_SHA384}}, .curve = CURVE_P384},
    {0x0804, .method = {KEY_RSA, {DIGEST_SHA256, .is_pss = true, .salt_size = 32}}},
    {0x0805, .method = {KEY_RSA, {DIGEST_SHA384, .is_pss = true, .salt_size = 48}}},
    {0x0806, .method = {KEY_RSA, {DIGEST_SHA512, .is_pss = true, .salt_size = 64}}},
    {0x0401, .method = {KEY_RSA, {.digest = DIGEST_SHA256}}},
    {0x0501, .method = {KEY_RSA, {.digest = DIGEST_SHA384}}},
    {0x0601, .method = {KEY_RSA, {.digest = DIGEST_SHA512}}},
};

static const uint16_t tls_groups[CURVE_COUNT] = {
    [CURVE_X25519] = 29, [CURVE_P256] = 23, [CURVE_P384] = 24};

// With no instructions for AES, ChaCha20 is many times faster, and so comes first.
const TlsSuite *tls_suite_at(size_t rank) {
    size_t count = COUNT_OF(tls_suites);
    size_t first = gcm_kernel_of_processor() != NULL ? 0 : count - TLS_CHACHA_SUITES;
    return rank < count ? &tls_suites[(first + rank) % count] : NULL;
}

const TlsScheme *tls_scheme_at(size_t rank) {
    return rank < COUNT_OF(tls_schemes) ? &tls_schemes[rank] : NULL;
}

const TlsScheme *tls_scheme_choose(Bytes listed, const PublicKey *key, TlsVersion version) {
    for (size_t row = 0; row < COUNT_OF(tls_schemes); row++) {
        const TlsScheme *scheme = &tls_schemes[row];
        if (scheme->method.key != key->kind || !tls_list_has(listed, scheme->id)) continue;
        if (version == TLS_1_2) return scheme;
        if (key->kind == KEY_RSA ? scheme->method.padding.is_pss : scheme->curve == key->curve) {
            return scheme;
        }
    }
    return NULL;
}

uint16_t tls_group_id(Curve curve) {
    return tls_groups[curve];
}

Curve tls_group_find(uint16_t id) {
    Curve curve = 0;
    while (curve < CURVE_COUNT && tls_groups[curve] != id) {
        curve++;
    }
    return curve;
}

bool tls_list_has(Bytes listed, uint16_t id) {
    for (; listed.size >= 2; listed = bytes_drop(listed, 2)) {
        if (load_be16(listed.data) == id) return true;
    }
    return false;
}
