// A signature is verified by encoding the digest afresh and comparing every byte, so there is no
// parser of padding to deceive.
#include "net/crypto/rsa.h"

#include "net/crypto/modular.h"
#include "net/crypto/secret.h"

static size_t rsa_bits(const RsaPublic *key) {
    if (key->modulus.size == 0 || key->modulus.data[0] == 0) return 0;
    return 8 * key->modulus.size + 24 - (size_t)__builtin_clz(key->modulus.data[0]);
}

static bool number_is_odd(Bytes number) {
    return number.size > 0 && number.data[number.size - 1] % 2 == 1;
}

bool rsa_is_usable(const RsaPublic *key) {
    return rsa_bits(key) >= RSA_BITS_MIN && rsa_bits(key) <= RSA_BITS_MAX &&
           number_is_odd(key->modulus) && number_is_odd(key->exponent) && key->exponent.size <= 8 &&
           key->exponent.data[0] != 0 && !bytes_equal(key->exponent, BYTES("\1"));
}

// 0, 1, bytes of ones, 0, and the DER of the digest's name and value.
static void rsa_encode_pkcs1(DigestKind kind, Bytes digest, uint8_t *to, size_t size) {
    CHECK(kind >= DIGEST_SHA256);
    uint8_t arc = (uint8_t)(1 + kind - DIGEST_SHA256), length = (uint8_t)digest.size;
    // clang-format off
    uint8_t head[] = {0, 0x30, (uint8_t)(17 + length),
                      0x30, 13, 6, 9, 0x60, 0x86, 0x48, 1, 0x65, 3, 4, 2, arc, 5, 0, 4, length};
    // clang-format on
    memset(to, 0xff, size);
    store_be16(to, 1);
    memcpy(to + size - digest.size - sizeof head, head, sizeof head);
    memcpy(to + size - digest.size, digest.data, digest.size);
}

// Adds MGF1's mask to the bytes from `start` to `seed`.
static void rsa_mask(DigestKind kind, uint8_t *start, const uint8_t *seed) {
    size_t step = digest_size(kind), size = (size_t)(seed - start);
    uint8_t input[DIGEST_SIZE_MAX + 4], mask[DIGEST_SIZE_MAX];
    memcpy(input, seed, step);
    for (size_t at = 0; at < size; at += step) {
        store_be32(input + step, (uint32_t)(at / step));
        digest_of(kind, (Bytes){input, step + 4}, mask);
        for (size_t index = 0; index < MIN(step, size - at); index++) {
            start[at + index] ^= mask[index];
        }
    }
}

// The encoding is a bit shorter than the modulus, which may spare a whole byte.
static size_t rsa_pss_start(const RsaPublic *key) {
    return key->modulus.data[0] == 1;
}

// Zeros, 1 and the salt, all masked; the digest of the digest and the salt; 0xbc.
static void rsa_encode_pss(const RsaPublic *key, DigestKind kind, Bytes digest, Bytes salt,
                           uint8_t *to) {
    size_t size = key->modulus.size;
    uint8_t *seed = to + size - 1 - digest.size, room[DIGEST_SIZE_MAX];
    Digest salted;
    digest_start(&salted, kind);
    digest_add(&salted, BYTES("\0\0\0\0\0\0\0\0"));
    digest_add(&salted, digest);
    digest_add(&salted, salt);
    memset(to, 0, size);
    *(seed - salt.size - 1) = 1;
    memcpy(seed - salt.size, salt.data, salt.size);
    memcpy(seed, digest_finish(&salted, room).data, digest.size);
    to[size - 1] = 0xbc;
    rsa_mask(kind, to + rsa_pss_start(key), seed);
    to[0] &= (uint8_t)((1U << (rsa_bits(key) - 1) % 8) - 1);
}

static void rsa_encode(const RsaPublic *key, RsaPadding padding, Bytes digest, const uint8_t *salt,
                       uint8_t *to) {
    CHECK(digest.size == digest_size(padding.digest));
    if (padding.is_pss) {
        rsa_encode_pss(key, padding.digest, digest, (Bytes){salt, padding.salt_size}, to);
    } else {
        rsa_encode_pkcs1(padding.digest, digest, to, key->modulus.size);
    }
}

bool rsa_verify(const RsaPublic *key, RsaPadding padding, Bytes digest, Bytes signature) {
    size_t size = key->modulus.size;
    if (!rsa_is_usable(key) || signature.size != size) return false;
    Modulus modulus;
    modulus_set(&modulus, key->modulus);
    if (!modulus_exceeds(&modulus, signature)) return false;
    Limb number[MODULUS_LIMBS_MAX];
    uint8_t found[RSA_SIZE_MAX], unmasked[RSA_SIZE_MAX], expected[RSA_SIZE_MAX];
    modular_read(&modulus, number, signature);
    modular_power_public(&modulus, number, number, key->exponent);
    modular_write(&modulus, found, number);

    const uint8_t *salt = unmasked;
    if (padding.is_pss) {
        if (padding.salt_size > size - rsa_pss_start(key) - digest.size - 2) return false;
        const uint8_t *seed = unmasked + size - 1 - digest.size;
        memcpy(unmasked, found, size);
        rsa_mask(padding.digest, unmasked + rsa_pss_start(key), seed);
        salt = seed - padding.salt_size;
    }
    rsa_encode(key, padding, digest, salt, expected);
    return memcmp(found, expected, size) == 0;
}

// With a = m^dp mod p and b = m^dq mod q, the root is b + q ((a - b) / q mod p).
NEVER_INLINE static bool rsa_take_root(const RsaPublic *key, const RsaSecret *secret, Bytes message,
                                       uint8_t *to) {
    Modulus modulus;
    Limb x[MODULUS_LIMBS_MAX], y[MODULUS_LIMBS_MAX];
    uint8_t b[RSA_SIZE_MAX / 2], quotient[RSA_SIZE_MAX / 2];
    modulus_set(&modulus, secret->q);
    modular_read(&modulus, x, message);
    modular_power(&modulus, x, x, secret->q_exponent);
    modular_write(&modulus, b, x);

    modulus_set(&modulus, secret->p);
    modular_read(&modulus, x, message);
    modular_power(&modulus, x, x, secret->p_exponent);
    modular_read(&modulus, y, (Bytes){b, secret->q.size});
    modular_subtract(&modulus, x, x, y);
    modular_read(&modulus, y, secret->q_inverse);
    modular_multiply(&modulus, x, x, y);
    modular_write(&modulus, quotient, x);

    modulus_set(&modulus, key->modulus);
    modular_read(&modulus, x, (Bytes){quotient, secret->p.size});
    modular_read(&modulus, y, secret->q);
    modular_multiply(&modulus, x, x, y);
    modular_read(&modulus, y, (Bytes){b, secret->q.size});
    modular_add(&modulus, x, x, y);

    // A root that is right modulo only one prime would give that prime away.
    Limb expected[MODULUS_LIMBS_MAX];
    modular_power_public(&modulus, y, x, key->exponent);
    modular_read(&modulus, expected, message);
    modular_subtract(&modulus, y, y, expected);
    if (!modular_is_zero(&modulus, y)) return false;
    modular_write(&modulus, to, x);
    secret_publish(to, modulus.size);
    return true;
}

bool rsa_sign(const RsaPublic *key, const RsaSecret *secret, RsaPadding padding, Bytes digest,
              const uint8_t *salt, uint8_t *to) {
    CHECK(padding.salt_size <= digest.size);
    if (!rsa_is_usable(key) || MIN(secret->p.size, secret->q.size) == 0 ||
        MAX(secret->p.size, secret->q.size) > RSA_SIZE_MAX / 2) {
        return false;
    }
    uint8_t message[RSA_SIZE_MAX];
    rsa_encode(key, padding, digest, salt, message);
    bool is_signed = rsa_take_root(key, secret, (Bytes){message, key->modulus.size}, to);
    secret_wipe_stack();
    return is_signed;
}
