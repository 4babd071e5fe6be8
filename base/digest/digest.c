#include "base/digest/blocks.h"

// clang-format off
static const struct {
    void (*mix)(uint32_t *state, const uint8_t *block);
    bool big_endian;
    size_t word_count;
    uint32_t start[DIGEST_SIZE_MAX / 4];
} digest_kinds[] = {
    [DIGEST_MD5] = {digest_md5_block, false, 4, {0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476}},
    [DIGEST_SHA1] = {digest_sha1_block, true, 5,
                     {0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476, 0xc3d2e1f0}},
    [DIGEST_SHA256] = {digest_sha256_block, true, 8,
                       {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a,
                        0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19}},
};
// clang-format on

void digest_start(Digest *digest, DigestKind kind) {
    digest->kind = kind;
    digest->size = 0;
    memcpy(digest->state, digest_kinds[kind].start, sizeof digest->state);
}

void digest_add(Digest *digest, Bytes bytes) {
    while (bytes.size > 0) {
        size_t held = (size_t)(digest->size % DIGEST_BLOCK_SIZE);
        Bytes part = bytes_take(bytes, DIGEST_BLOCK_SIZE - held);
        const uint8_t *block = part.size == DIGEST_BLOCK_SIZE ? part.data : digest->pending;
        if (block == digest->pending) memcpy(digest->pending + held, part.data, part.size);
        if (held + part.size == DIGEST_BLOCK_SIZE) {
            digest_kinds[digest->kind].mix(digest->state, block);
        }
        digest->size += part.size;
        bytes = bytes_drop(bytes, part.size);
    }
}

// The message ends with a 1 bit, zeros, and its length in bits at the end of a block.
Bytes digest_finish(Digest *digest, uint8_t room[DIGEST_SIZE_MAX]) {
    static const uint8_t padding[DIGEST_BLOCK_SIZE] = {0x80};
    bool big_endian = digest_kinds[digest->kind].big_endian;
    uint8_t length[8];
    (big_endian ? store_be64 : store_le64)(length, digest->size * 8);
    size_t over = (size_t)((digest->size + sizeof length) % DIGEST_BLOCK_SIZE);
    digest_add(digest, (Bytes){padding, DIGEST_BLOCK_SIZE - over});
    digest_add(digest, (Bytes){length, sizeof length});
    size_t word_count = digest_kinds[digest->kind].word_count;
    for (size_t word = 0; word < word_count; word++) {
        uint32_t value = digest->state[word];
        store_le32(room + 4 * word, big_endian ? __builtin_bswap32(value) : value);
    }
    return (Bytes){room, 4 * word_count};
}

Bytes digest_of(DigestKind kind, Bytes bytes, uint8_t room[DIGEST_SIZE_MAX]) {
    Digest digest;
    digest_start(&digest, kind);
    digest_add(&digest, bytes);
    return digest_finish(&digest, room);
}
