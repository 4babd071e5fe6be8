// EncryptedPrivateKeyInfo (RFC 5958) under PBES2 (RFC 8018, appendix A).
#include "net/crypto/aes.h"
#include "net/crypto/hmac.h"
#include "net/crypto/secret.h"
#include "net/x509/key.h"

#define OID_RSADSI "\x2a\x86\x48\x86\xf7\x0d"      // 1.2.840.113549
#define OID_AES "\x60\x86\x48\x01\x65\x03\x04\x01" // 2.16.840.1.101.3.4.1

enum { KEY_ITERATIONS_MAX = 10 * 1000 * 1000 };

typedef struct {
    DigestKind digest;
    Bytes salt, vector;
    uint32_t iterations;
    size_t key_size;
} KeyCipher;

// Each of these three is false if it meets an algorithm that we lack.
static bool cipher_read_derivation(KeyCipher *cipher, Der *der) {
    static const struct {
        const char *oid;
        DigestKind digest;
    } hmacs[] = {{OID_RSADSI "\x02\x07", DIGEST_SHA1},
                 {OID_RSADSI "\x02\x09", DIGEST_SHA256},
                 {OID_RSADSI "\x02\x0a", DIGEST_SHA384},
                 {OID_RSADSI "\x02\x0b", DIGEST_SHA512}};
    Der parameters;
    if (!bytes_equal(der_algorithm(der, &parameters), BYTES(OID_RSADSI "\x01\x05\x0c"))) {
        return false;
    }
    Der fields = der_enter(&parameters, DER_SEQUENCE);
    cipher->salt = der_take(&fields, DER_OCTETS);
    cipher->iterations = der_small(&fields);
    if (der_is_next(&fields, DER_INTEGER)) der_small(&fields); // The cipher fixes the key's size.
    Bytes oid =
        der_has_more(&fields) ? der_algorithm(&fields, &parameters) : bytes_of(hmacs[0].oid);
    for (size_t row = 0; row < COUNT_OF(hmacs); row++) {
        cipher->digest = hmacs[row].digest;
        if (bytes_equal(oid, bytes_of(hmacs[row].oid))) return true;
    }
    return false;
}

static bool cipher_read_encryption(KeyCipher *cipher, Der *der) {
    static const char *const oids[] = {OID_AES "\x02", OID_AES "\x16", OID_AES "\x2a"};
    Der parameters;
    Bytes oid = der_algorithm(der, &parameters);
    for (size_t row = 0; row < COUNT_OF(oids); row++) {
        if (!bytes_equal(oid, bytes_of(oids[row]))) continue;
        cipher->key_size = 16 + 8 * row;
        cipher->vector = der_take(&parameters, DER_OCTETS);
        der_require(der, cipher->vector.size == AES_BLOCK_SIZE);
        return true;
    }
    return false;
}

static bool cipher_read(KeyCipher *cipher, Der *der) {
    Der parameters;
    if (!bytes_equal(der_algorithm(der, &parameters), BYTES(OID_RSADSI "\x01\x05\x0d"))) {
        return false;
    }
    Der steps = der_enter(&parameters, DER_SEQUENCE);
    return cipher_read_derivation(cipher, &steps) && cipher_read_encryption(cipher, &steps);
}

// From the last block back, so that each block's predecessor is still ciphertext.
NEVER_INLINE static void cipher_decrypt(const KeyCipher *cipher, Bytes password, uint8_t *data,
                                        size_t size) {
    uint8_t batch[AES_BATCH_SIZE] = {0};
    Aes aes;
    pbkdf2(cipher->digest, password, cipher->salt, cipher->iterations, batch, cipher->key_size);
    aes_start(&aes, (Bytes){batch, cipher->key_size});
    for (size_t end = size; end > 0; end -= AES_BLOCK_SIZE) {
        uint8_t *block = data + end - AES_BLOCK_SIZE;
        const uint8_t *previous = block == data ? cipher->vector.data : block - AES_BLOCK_SIZE;
        memcpy(batch, block, AES_BLOCK_SIZE);
        aes_decrypt(&aes, batch);
        for (size_t index = 0; index < AES_BLOCK_SIZE; index++) {
            block[index] = batch[index] ^ previous[index];
        }
    }
}

bool private_key_decrypt(uint8_t *data, Bytes *der, Bytes password, Error *error) {
    bool failed = false;
    Der fields = der_enter(&(Der){*der, &failed}, DER_SEQUENCE);
    KeyCipher cipher = {0};
    bool is_known = cipher_read(&cipher, &fields);
    Bytes sealed = der_take(&fields, DER_OCTETS);
    if (!failed && !is_known) {
        return error_set(error, ERROR_NOT_SUPPORTED,
                         "the key is encrypted by other means than PBKDF2 and AES-CBC");
    }
    if (failed || sealed.size % AES_BLOCK_SIZE != 0 || cipher.iterations == 0) {
        return error_set(error, ERROR_USAGE, "the key is damaged");
    }
    if (cipher.iterations > KEY_ITERATIONS_MAX) {
        return error_set(error, ERROR_NOT_SUPPORTED,
                         "the key's password is hashed more than %d times", KEY_ITERATIONS_MAX);
    }
    cipher_decrypt(&cipher, password, data + (sealed.data - data), sealed.size);
    secret_wipe_stack();

    // Each byte of the padding is its size.
    Der plain = {sealed, &failed};
    *der = der_whole(&plain, DER_SEQUENCE);
    der_require(&plain, plain.rest.size >= 1 && plain.rest.size <= AES_BLOCK_SIZE);
    for (size_t index = 0; index < plain.rest.size; index++) {
        der_require(&plain, plain.rest.data[index] == plain.rest.size);
    }
    return !failed || error_set(error, ERROR_USAGE, "the key's password is wrong");
}
