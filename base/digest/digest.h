// digest.h: MD5, SHA-1 and SHA-2, piece by piece. Nothing here allocates, and the bytes' values
// choose no branch or index. Copy a `Digest` to finish it and also go on.
#ifndef BASE_DIGEST_DIGEST_H
#define BASE_DIGEST_DIGEST_H

#include "base/bytes.h"

typedef enum { DIGEST_MD5, DIGEST_SHA1, DIGEST_SHA256, DIGEST_SHA384, DIGEST_SHA512 } DigestKind;

enum { DIGEST_BLOCK_SIZE_MAX = 128, DIGEST_SIZE_MAX = 64 };

typedef union {
    uint32_t narrow[8];
    uint64_t wide[8]; // SHA-384 and SHA-512.
} DigestState;

typedef struct {
    DigestKind kind;
    DigestState state;
    uint64_t size;
    uint8_t pending[DIGEST_BLOCK_SIZE_MAX]; // What follows the last whole block.
} Digest;

size_t digest_size(DigestKind kind);
size_t digest_block_size(DigestKind kind);

void digest_start(Digest *digest, DigestKind kind);
void digest_add(Digest *digest, Bytes bytes);

// Returns the part of `room` that it filled. The digest is then spent.
Bytes digest_finish(Digest *digest, uint8_t room[DIGEST_SIZE_MAX]);

Bytes digest_of(DigestKind kind, Bytes bytes, uint8_t room[DIGEST_SIZE_MAX]); // All three steps.

#endif
