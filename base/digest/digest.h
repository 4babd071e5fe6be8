// digest.h: MD5, SHA-1 and SHA-256, piece by piece. Nothing here allocates, and the bytes' values
// choose no branch or index. Copy a `Digest` to finish it and also go on.
#ifndef BASE_DIGEST_DIGEST_H
#define BASE_DIGEST_DIGEST_H

#include "base/bytes.h"

typedef enum { DIGEST_MD5, DIGEST_SHA1, DIGEST_SHA256 } DigestKind;

enum { DIGEST_BLOCK_SIZE = 64, DIGEST_SIZE_MAX = 32 };

typedef struct {
    DigestKind kind;
    uint32_t state[DIGEST_SIZE_MAX / 4];
    uint64_t size;
    uint8_t pending[DIGEST_BLOCK_SIZE]; // The last `size % DIGEST_BLOCK_SIZE` bytes.
} Digest;

void digest_start(Digest *digest, DigestKind kind);
void digest_add(Digest *digest, Bytes bytes);

// Returns the part of `room` that it filled: 16, 20 or 32 bytes. The digest is then spent.
Bytes digest_finish(Digest *digest, uint8_t room[DIGEST_SIZE_MAX]);

Bytes digest_of(DigestKind kind, Bytes bytes, uint8_t room[DIGEST_SIZE_MAX]); // All three steps.

#endif
