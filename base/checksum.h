// checksum.h: the checksums that file and wire formats prescribe. None allocates or needs padded
// input, and all are safe from any thread. For hash tables, see hash.h.
#ifndef BASE_CHECKSUM_H
#define BASE_CHECKSUM_H

#include "base/bytes.h"

// Start with a `crc` of 0; pass an earlier result to go on with more bytes.
uint32_t checksum_crc32c(uint32_t crc, Bytes bytes); // Castagnoli: Kafka's record batches.
uint32_t checksum_crc32(uint32_t crc, Bytes bytes);  // IEEE: gzip, Avro, Kafka's old messages.

// The CRC-32C of two runs of bytes, one after the other, from that of each.
uint32_t checksum_crc32c_join(uint32_t first, uint32_t second, size_t second_size);

// The twins that define the answers, for processors with no instructions to help.
uint32_t checksum_crc32c_scalar(uint32_t crc, Bytes bytes);
uint32_t checksum_crc32_scalar(uint32_t crc, Bytes bytes);

// xxHash with a seed of 0: 32 bits for LZ4, and 64 bits, piece by piece, for zstd.
uint32_t checksum_xxhash32(Bytes bytes);

typedef struct {
    uint64_t lanes[4], size;
    uint8_t pending[32]; // The last `size % 32` bytes.
} Xxhash64;

Xxhash64 checksum_xxhash64_start(void);
void checksum_xxhash64_add(Xxhash64 *hash, Bytes bytes);
uint64_t checksum_xxhash64_finish(const Xxhash64 *hash);

#endif
