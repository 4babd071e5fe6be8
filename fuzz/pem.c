// PEM texts, and the private keys that their blocks may hold.
#include "net/x509/pem.h"

#include "base/buffer.h"
#include "fuzz/fuzz.h"
#include "net/x509/key.h"

static void read_key(Bytes der) {
    PrivateKey key;
    Error error = {0};
    bool is_read = private_key_read(&key, der, &error);
    CHECK(is_read == (error.code == ERROR_NONE));
    if (is_read && key.public.kind == KEY_ECDSA) {
        CHECK(key.scalar.size == curve_size(key.public.curve));
    }
    if (is_read && key.public.kind == KEY_RSA && key.public.rsa.modulus.size <= 256) {
        private_key_fits(&key, &key.public);
    }
}

// Many iterations are slow on purpose.
static bool is_slow(Bytes der) {
    Bytes pbkdf2 = BYTES("\x2a\x86\x48\x86\xf7\x0d\x01\x05\x0c");
    const uint8_t *found = bytes_find(der, pbkdf2);
    if (found == NULL) return false;
    Der rest = {bytes_between(found + pbkdf2.size, der.data + der.size), &(bool){false}};
    Der fields = der_enter(&rest, DER_SEQUENCE);
    der_take(&fields, DER_OCTETS);
    return der_small(&fields) > 10;
}

static void read_any_key(uint8_t *room, Bytes der) {
    read_key(der);
    if (is_slow(der)) return;
    if (private_key_decrypt(room, &der, BYTES("sesame"), &(Error){0})) read_key(der);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Buffer copy = {0};
    buffer_append(&copy, (Bytes){data, size});
    read_any_key(copy.data, buffer_bytes(&copy));
    Bytes rest = {data, size}, der;
    for (PemBlock block; pem_next(&rest, &block);) {
        if (!pem_decode(&block, copy.data, &der)) continue;
        CHECK(block.is_whole && der.size <= block.body.size);
        read_any_key(copy.data, der);
    }
    CHECK(rest.size == 0);
    buffer_release(&copy);
    return 0;
}
