// blocks.h: the compression functions. Each mixes one block into its state.
#ifndef BASE_DIGEST_BLOCKS_H
#define BASE_DIGEST_BLOCKS_H

#include "base/digest/digest.h"

void digest_md5_block(DigestState *digest, const uint8_t *block);    // RFC 1321.
void digest_sha1_block(DigestState *digest, const uint8_t *block);   // FIPS 180-4, section 6.1.
void digest_sha256_block(DigestState *digest, const uint8_t *block); // FIPS 180-4, section 6.2.
void digest_sha512_block(DigestState *digest, const uint8_t *block); // FIPS 180-4, section 6.4.

#endif
