#include "net/crypto/hmac.h"

#include "net/crypto/secret.h"

static void hmac_start_half(Digest *half, DigestKind kind, Bytes key, uint8_t pad) {
    uint8_t block[DIGEST_BLOCK_SIZE_MAX];
    memset(block, pad, sizeof block);
    for (size_t index = 0; index < key.size; index++) {
        block[index] ^= key.data[index];
    }
    digest_start(half, kind);
    digest_add(half, (Bytes){block, digest_block_size(kind)});
    secret_wipe(block, sizeof block);
}

void hmac_start(Hmac *hmac, DigestKind kind, Bytes key) {
    uint8_t shortened[DIGEST_SIZE_MAX];
    if (key.size > digest_block_size(kind)) key = digest_of(kind, key, shortened);
    hmac_start_half(&hmac->inner, kind, key, 0x36);
    hmac_start_half(&hmac->outer, kind, key, 0x5c);
    secret_wipe(shortened, sizeof shortened);
}

void hmac_add(Hmac *hmac, Bytes bytes) {
    digest_add(&hmac->inner, bytes);
}

Bytes hmac_finish(Hmac *hmac, uint8_t *room) {
    uint8_t digest[DIGEST_SIZE_MAX];
    digest_add(&hmac->outer, digest_finish(&hmac->inner, digest));
    size_t size = digest_finish(&hmac->outer, digest).size;
    memcpy(room, digest, size);
    secret_wipe(digest, sizeof digest);
    secret_wipe(hmac, sizeof *hmac);
    return (Bytes){room, size};
}

Bytes hmac_of(DigestKind kind, Bytes key, Bytes message, uint8_t *room) {
    Hmac hmac;
    hmac_start(&hmac, kind, key);
    hmac_add(&hmac, message);
    return hmac_finish(&hmac, room);
}

void pbkdf2(DigestKind kind, Bytes password, Bytes salt, uint32_t iterations, uint8_t *to,
            size_t size) {
    Hmac keyed;
    hmac_start(&keyed, kind, password);
    memset(to, 0, size);
    size_t step = digest_size(kind);
    uint8_t link[DIGEST_SIZE_MAX];
    for (size_t at = 0; at < size; at += step) {
        store_be32(link, (uint32_t)(at / step + 1));
        Bytes last = {link, 4};
        for (uint32_t iteration = 0; iteration < iterations; iteration++) {
            Hmac hmac = keyed;
            if (iteration == 0) hmac_add(&hmac, salt);
            hmac_add(&hmac, last);
            last = hmac_finish(&hmac, link);
            for (size_t index = 0; index < MIN(step, size - at); index++) {
                to[at + index] ^= link[index];
            }
        }
    }
    secret_wipe(&keyed, sizeof keyed);
    secret_wipe_stack();
    secret_wipe(link, sizeof link);
}

void hkdf_expand(DigestKind kind, Bytes key, Bytes info, uint8_t *to, size_t size) {
    size_t step = digest_size(kind);
    CHECK(size <= 255 * step);
    Hmac keyed;
    hmac_start(&keyed, kind, key);
    uint8_t link[DIGEST_SIZE_MAX] = {0};
    Bytes last = {link, 0};
    for (size_t at = 0; at < size; at += step) {
        Hmac hmac = keyed;
        hmac_add(&hmac, last);
        hmac_add(&hmac, info);
        hmac_add(&hmac, (Bytes){&(uint8_t){(uint8_t)(at / step + 1)}, 1});
        last = hmac_finish(&hmac, link);
        memcpy(to + at, link, MIN(step, size - at));
    }
    secret_wipe(&keyed, sizeof keyed);
    secret_wipe(link, sizeof link);
}
