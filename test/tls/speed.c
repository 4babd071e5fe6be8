// Prints how many bytes each cipher seals and opens in a second of the processor's time, in
// messages as long as a TLS record's.
#include <stdio.h>
#include <time.h>

#include "net/crypto/aead.h"

enum { MESSAGE_SIZE = 16384, ROUND_COUNT = 100 };

static double measure(const Aead *aead, bool seals) {
    static uint8_t message[MESSAGE_SIZE], sealed[MESSAGE_SIZE + AEAD_TAG_SIZE];
    static const uint8_t nonce[AEAD_NONCE_SIZE];
    Bytes header = BYTES("thirteen long");
    aead_seal(aead, nonce, header, (Bytes){message, sizeof message}, sealed);
    clock_t start = clock();
    double total = 0;
    while (clock() - start < CLOCKS_PER_SEC) {
        for (size_t round = 0; round < ROUND_COUNT; round++) {
            if (seals) aead_seal(aead, nonce, header, (Bytes){message, sizeof message}, sealed);
            CHECK(seals || aead_open(aead, nonce, header, (Bytes){sealed, sizeof sealed}, message));
        }
        total += ROUND_COUNT * MESSAGE_SIZE;
    }
    return total * CLOCKS_PER_SEC / (double)(clock() - start);
}

int main(void) {
    static const uint8_t key[AEAD_KEY_SIZE_MAX] = {1};
    for (AeadKind kind = 0; kind <= AEAD_CHACHA20_POLY1305; kind++) {
        Aead aead;
        aead_start(&aead, kind, key);
        printf("%s %.0f %.0f\n", aead_name(kind), measure(&aead, true), measure(&aead, false));
    }
    return 0;
}
