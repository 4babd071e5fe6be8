// aes.h: AES (FIPS 197) with no table and no branch on the key or the data, for any processor.
#ifndef NET_CRYPTO_AES_H
#define NET_CRYPTO_AES_H

#include "base/bytes.h"

enum { AES_BLOCK_SIZE = 16, AES_BATCH_SIZE = 4 * AES_BLOCK_SIZE, AES_ROUNDS_MAX = 14 };

typedef struct {
    size_t rounds;
    uint8_t round_keys[(AES_ROUNDS_MAX + 1) * AES_BLOCK_SIZE];
    uint64_t sliced[AES_ROUNDS_MAX + 1][8];
} Aes;

void aes_start(Aes *aes, Bytes key); // Of 16, 24 or 32 bytes.

// Four blocks at a time, in place.
void aes_encrypt(const Aes *aes, uint8_t batch[AES_BATCH_SIZE]);
void aes_decrypt(const Aes *aes, uint8_t batch[AES_BATCH_SIZE]);

#endif
