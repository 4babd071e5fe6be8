#include "net/crypto/chacha.h"

#include "net/crypto/secret.h"

// The same word of four blocks. The compiler uses what vector instructions the target always has.
typedef uint32_t Quad __attribute__((vector_size(16)));

enum { CHACHA_BLOCK_SIZE = 64, POLY_LIMB_MASK = (1 << 26) - 1 };

static ALWAYS_INLINE void chacha_step(Quad *sum, const Quad *addend, Quad *mixed, unsigned turn) {
    *sum += *addend;
    *mixed ^= *sum;
    *mixed = *mixed << turn | *mixed >> (32 - turn);
}

static ALWAYS_INLINE void chacha_quarter(Quad *a, Quad *b, Quad *c, Quad *d) {
    chacha_step(a, b, d, 16);
    chacha_step(c, d, b, 12);
    chacha_step(a, b, d, 8);
    chacha_step(c, d, b, 7);
}

static void chacha_four_blocks(const Quad start[16], uint8_t *stream) {
    Quad x[16];
    memcpy(x, start, sizeof x);
    for (size_t round = 0; round < 20; round += 2) {
#pragma GCC unroll 8
        for (size_t quarter = 0; quarter < 8; quarter++) {
            size_t column = quarter % 4, slant = quarter / 4;
            chacha_quarter(&x[column], &x[4 + (column + slant) % 4],
                           &x[8 + (column + 2 * slant) % 4], &x[12 + (column + 3 * slant) % 4]);
        }
    }
    for (size_t word = 0; word < 16; word++) {
        Quad sum = x[word] + start[word];
#pragma GCC unroll 4
        for (size_t block = 0; block < 4; block++) {
            store_le32(stream + block * CHACHA_BLOCK_SIZE + 4 * word, sum[block]);
        }
    }
    secret_wipe(x, sizeof x);
}

void chacha_crypt(const uint8_t *key, const uint8_t *nonce, uint32_t counter, Bytes from,
                  uint8_t *to) {
    uint8_t stream[4 * CHACHA_BLOCK_SIZE] = "expand 32-byte k";
    memcpy(stream + 16, key, CHACHA_KEY_SIZE);
    store_le32(stream + 48, counter);
    memcpy(stream + 52, nonce, 12);
    Quad start[16];
    for (size_t word = 0; word < 16; word++) {
        start[word] = (Quad){0} + load_le32(stream + 4 * word);
    }
    start[12] += (Quad){0, 1, 2, 3};
    for (size_t done = 0; done < from.size; done += sizeof stream) {
        chacha_four_blocks(start, stream);
        start[12] += 4;
        size_t size = MIN(sizeof stream, from.size - done), at = 0;
        for (; size - at >= 8; at += 8) {
            store_le64(to + done + at, load_le64(from.data + done + at) ^ load_le64(stream + at));
        }
        for (; at < size; at++) {
            to[done + at] = from.data[done + at] ^ stream[at];
        }
    }
    secret_wipe(start, sizeof start);
    secret_wipe(stream, sizeof stream);
}

// Numbers modulo 2^130 - 5, in five limbs of about 26 bits.
typedef struct {
    uint32_t key[5], sum[5];
} Poly;

static ALWAYS_INLINE void poly_split(uint32_t limbs[5], uint64_t low, uint64_t high) {
    limbs[0] = (uint32_t)low & POLY_LIMB_MASK;
    limbs[1] = (uint32_t)(low >> 26) & POLY_LIMB_MASK;
    limbs[2] = (uint32_t)(low >> 52 | high << 12) & POLY_LIMB_MASK;
    limbs[3] = (uint32_t)(high >> 14) & POLY_LIMB_MASK;
    limbs[4] = (uint32_t)(high >> 40);
}

// sum = (sum + block + 2^128) * key
static void poly_add_block(Poly *poly, const uint8_t *block) {
    uint32_t x[5];
    poly_split(x, load_le64(block), load_le64(block + 8));
    x[4] |= 1 << 24;
#pragma GCC unroll 5
    for (size_t limb = 0; limb < 5; limb++) {
        x[limb] += poly->sum[limb];
    }
    uint64_t carry = 0;
#pragma GCC unroll 5
    for (size_t limb = 0; limb < 5; limb++) {
#pragma GCC unroll 5
        for (size_t part = 0; part < 5; part++) {
            uint32_t factor =
                part <= limb ? poly->key[limb - part] : 5 * poly->key[limb + 5 - part];
            carry += (uint64_t)x[part] * factor;
        }
        poly->sum[limb] = (uint32_t)carry & POLY_LIMB_MASK;
        carry >>= 26;
    }
    carry = carry * 5 + poly->sum[0];
    poly->sum[0] = (uint32_t)carry & POLY_LIMB_MASK;
    poly->sum[1] += (uint32_t)(carry >> 26);
}

static void poly_add_padded(Poly *poly, Bytes bytes) {
    for (; bytes.size >= 16; bytes = bytes_drop(bytes, 16)) {
        poly_add_block(poly, bytes.data);
    }
    if (bytes.size == 0) return;
    uint8_t last[16] = {0};
    memcpy(last, bytes.data, bytes.size);
    poly_add_block(poly, last);
}

// The sum is below twice the prime. Adding 5 carries out of bit 130 just when the prime must be
// taken off, and in the low 128 bits taking it off is adding 5.
static void poly_finish(const Poly *poly, const uint8_t *addend, uint8_t *tag) {
    uint32_t excess = 5;
    for (size_t limb = 0; limb < 5; limb++) {
        excess = (excess + poly->sum[limb]) >> 26;
    }
    uint64_t carry = poly->sum[0] + 5 * excess;
    for (size_t word = 0; word < 4; word++) {
        carry += ((uint64_t)poly->sum[word + 1] << (26 - 6 * word)) + load_le32(addend + 4 * word);
        store_le32(tag + 4 * word, (uint32_t)carry);
        carry >>= 32;
    }
}

void poly1305_tag(const uint8_t *key, Bytes header, Bytes ciphertext, uint8_t *tag) {
    Poly poly = {0};
    poly_split(poly.key, load_le64(key) & 0x0ffffffc0fffffff,
               load_le64(key + 8) & 0x0ffffffc0ffffffc);
    poly_add_padded(&poly, header);
    poly_add_padded(&poly, ciphertext);
    uint8_t sizes[16];
    store_le64(sizes, header.size);
    store_le64(sizes + 8, ciphertext.size);
    poly_add_block(&poly, sizes);
    poly_finish(&poly, key + 16, tag);
    secret_wipe(&poly, sizeof poly);
}
