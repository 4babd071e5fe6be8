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

// An integer of three bytes may be a count of iterations, which is slow on purpose.
static void read_any_key(uint8_t *room, Bytes der) {
    read_key(der);
    if (bytes_find(der, BYTES("\2\3")) != NULL || bytes_find(der, BYTES("\2\4")) != NULL) return;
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
