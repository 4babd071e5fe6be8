// gcm.h: AES-GCM (NIST SP 800-38D) with nonces of 12 bytes. Callers want net/crypto/aead.h.
#ifndef NET_CRYPTO_GCM_H
#define NET_CRYPTO_GCM_H

#include "net/crypto/aes.h"

enum { GCM_STRIDE_BLOCKS = 8, GCM_STRIDE_SIZE = GCM_STRIDE_BLOCKS * AES_BLOCK_SIZE };

typedef struct Gcm Gcm;

// One message's way through the cipher.
typedef struct {
    uint8_t counter[AES_BLOCK_SIZE]; // The nonce, then the next block's number.
    uint8_t hash[AES_BLOCK_SIZE];
} GcmState;

// Sizes are whole blocks.
typedef struct {
    void (*prepare)(Gcm *gcm); // Fills `powers` from `hash_key`. May be NULL.
    void (*crypt)(const Gcm *gcm, GcmState *state, Bytes from, uint8_t *to);
    void (*hash)(const Gcm *gcm, GcmState *state, Bytes bytes);
    // Both at once, on one or more whole strides. May be NULL.
    void (*stride)(const Gcm *gcm, GcmState *state, Bytes from, uint8_t *to, bool seals);
} GcmKernel;

struct Gcm {
    const GcmKernel *kernel;
    Aes aes;
    uint8_t hash_key[AES_BLOCK_SIZE];
    uint8_t powers[GCM_STRIDE_SIZE];
};

const GcmKernel *gcm_kernel_of_processor(void); // NULL if it has no instructions for AES.

void gcm_start(Gcm *gcm, Bytes key, const GcmKernel *kernel); // NULL for the scalar twin.

// Encrypts or decrypts, and computes the tag. `to` is `from.data`, or apart from it.
void gcm_run(const Gcm *gcm, const uint8_t *nonce, Bytes header, Bytes from, uint8_t *to,
             bool seals, uint8_t *tag);

#endif
