#include "base/digest/blocks.h"

// A block is 16 words.
// clang-format off
static const struct {
    void (*mix)(DigestState *digest, const uint8_t *block);
    size_t word_size, size;
    DigestState start;
} digest_kinds[] = {
    [DIGEST_MD5] = {digest_md5_block, 4, 16, {{0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476}}},
    [DIGEST_SHA1] = {digest_sha1_block, 4, 20, {{
        0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476, 0xc3d2e1f0}}},
    [DIGEST_SHA256] = {digest_sha256_block, 4, 32, {{
        0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a,
        0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19}}},
    [DIGEST_SHA384] = {digest_sha512_block, 8, 48, {.wide = {
        0xcbbb9d5dc1059ed8, 0x629a292a367cd507, 0x9159015a3070dd17, 0x152fecd8f70e5939,
        0x67332667ffc00b31, 0x8eb44a8768581511, 0xdb0c2e0d64f98fa7, 0x47b5481dbefa4fa4}}},
    [DIGEST_SHA512] = {digest_sha512_block, 8, 64, {.wide = {
        0x6a09e667f3bcc908, 0xbb67ae8584caa73b, 0x3c6ef372fe94f82b, 0xa54ff53a5f1d36f1,
        0x510e527fade682d1, 0x9b05688c2b3e6c1f, 0x1f83d9abfb41bd6b, 0x5be0cd19137e2179}}},
};
// clang-format on

size_t digest_size(DigestKind kind) {
    return digest_kinds[kind].size;
}

size_t digest_block_size(DigestKind kind) {
    return 16 * digest_kinds[kind].word_size;
}

void digest_start(Digest *digest, DigestKind kind) {
    digest->kind = kind;
    digest->size = 0;
    digest->state = digest_kinds[kind].start;
}

void digest_add(Digest *digest, Bytes bytes) {
    size_t block_size = digest_block_size(digest->kind);
    while (bytes.size > 0) {
        size_t held = (size_t)digest->size & (block_size - 1);
        Bytes part = bytes_take(bytes, block_size - held);
        const uint8_t *block = part.size == block_size ? part.data : digest->pending;
        if (block == digest->pending) memcpy(digest->pending + held, part.data, part.size);
        if (held + part.size == block_size) digest_kinds[digest->kind].mix(&digest->state, block);
        digest->size += part.size;
        bytes = bytes_drop(bytes, part.size);
    }
}

// The message ends with a 1 bit, zeros, and its length in bits in the last two words of a block.
Bytes digest_finish(Digest *digest, uint8_t room[DIGEST_SIZE_MAX]) {
    static const uint8_t padding[DIGEST_BLOCK_SIZE_MAX] = {0x80};
    bool big_endian = digest->kind != DIGEST_MD5;
    size_t word_size = digest_kinds[digest->kind].word_size, size = digest_size(digest->kind);
    uint8_t length[16] = {0};
    (big_endian ? store_be64 : store_le64)(length + 2 * word_size - 8, digest->size * 8);
    size_t over = ((size_t)digest->size + 2 * word_size) & (16 * word_size - 1);
    digest_add(digest, (Bytes){padding, 16 * word_size - over});
    digest_add(digest, (Bytes){length, 2 * word_size});
    for (size_t at = 0; at < size; at += word_size) {
        if (word_size == 8) {
            store_be64(room + at, digest->state.wide[at / 8]);
        } else {
            uint32_t word = digest->state.narrow[at / 4];
            store_le32(room + at, big_endian ? __builtin_bswap32(word) : word);
        }
    }
    return (Bytes){room, size};
}

Bytes digest_of(DigestKind kind, Bytes bytes, uint8_t room[DIGEST_SIZE_MAX]) {
    Digest digest;
    digest_start(&digest, kind);
    digest_add(&digest, bytes);
    return digest_finish(&digest, room);
}
