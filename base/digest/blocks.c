// The variables have the names that the standards give them. Once a loop is unrolled, passing the
// values down a round costs nothing.
#include "base/digest/blocks.h"

// The first 32 bits of |sin(1)| to |sin(64)|.
static const uint32_t md5_sines[64] = {
    0xd76aa478, 0xe8c7b756, 0x242070db, 0xc1bdceee, 0xf57c0faf, 0x4787c62a, 0xa8304613, 0xfd469501,
    0x698098d8, 0x8b44f7af, 0xffff5bb1, 0x895cd7be, 0x6b901122, 0xfd987193, 0xa679438e, 0x49b40821,
    0xf61e2562, 0xc040b340, 0x265e5a51, 0xe9b6c7aa, 0xd62f105d, 0x02441453, 0xd8a1e681, 0xe7d3fbc8,
    0x21e1cde6, 0xc33707d6, 0xf4d50d87, 0x455a14ed, 0xa9e3e905, 0xfcefa3f8, 0x676f02d9, 0x8d2a4c8a,
    0xfffa3942, 0x8771f681, 0x6d9d6122, 0xfde5380c, 0xa4beea44, 0x4bdecfa9, 0xf6bb4b60, 0xbebfbc70,
    0x289b7ec6, 0xeaa127fa, 0xd4ef3085, 0x04881d05, 0xd9d4d039, 0xe6db99e5, 0x1fa27cf8, 0xc4ac5665,
    0xf4292244, 0x432aff97, 0xab9423a7, 0xfc93a039, 0x655b59c3, 0x8f0ccc92, 0xffeff47d, 0x85845dd1,
    0x6fa87e4f, 0xfe2ce6e0, 0xa3014314, 0x4e0811a1, 0xf7537e82, 0xbd3af235, 0x2ad7d2bb, 0xeb86d391,
};

// The first 64 bits of the fractions of the first 80 primes' cube roots. SHA-256 takes 32 of 64.
static const uint64_t sha2_roots[80] = {
    0x428a2f98d728ae22, 0x7137449123ef65cd, 0xb5c0fbcfec4d3b2f, 0xe9b5dba58189dbbc,
    0x3956c25bf348b538, 0x59f111f1b605d019, 0x923f82a4af194f9b, 0xab1c5ed5da6d8118,
    0xd807aa98a3030242, 0x12835b0145706fbe, 0x243185be4ee4b28c, 0x550c7dc3d5ffb4e2,
    0x72be5d74f27b896f, 0x80deb1fe3b1696b1, 0x9bdc06a725c71235, 0xc19bf174cf692694,
    0xe49b69c19ef14ad2, 0xefbe4786384f25e3, 0x0fc19dc68b8cd5b5, 0x240ca1cc77ac9c65,
    0x2de92c6f592b0275, 0x4a7484aa6ea6e483, 0x5cb0a9dcbd41fbd4, 0x76f988da831153b5,
    0x983e5152ee66dfab, 0xa831c66d2db43210, 0xb00327c898fb213f, 0xbf597fc7beef0ee4,
    0xc6e00bf33da88fc2, 0xd5a79147930aa725, 0x06ca6351e003826f, 0x142929670a0e6e70,
    0x27b70a8546d22ffc, 0x2e1b21385c26c926, 0x4d2c6dfc5ac42aed, 0x53380d139d95b3df,
    0x650a73548baf63de, 0x766a0abb3c77b2a8, 0x81c2c92e47edaee6, 0x92722c851482353b,
    0xa2bfe8a14cf10364, 0xa81a664bbc423001, 0xc24b8b70d0f89791, 0xc76c51a30654be30,
    0xd192e819d6ef5218, 0xd69906245565a910, 0xf40e35855771202a, 0x106aa07032bbd1b8,
    0x19a4c116b8d2d0c8, 0x1e376c085141ab53, 0x2748774cdf8eeb99, 0x34b0bcb5e19b48a8,
    0x391c0cb3c5c95a63, 0x4ed8aa4ae3418acb, 0x5b9cca4f7763e373, 0x682e6ff3d6b2b8a3,
    0x748f82ee5defb2fc, 0x78a5636f43172f60, 0x84c87814a1f0ab72, 0x8cc702081a6439ec,
    0x90befffa23631e28, 0xa4506cebde82bde9, 0xbef9a3f7b2c67915, 0xc67178f2e372532b,
    0xca273eceea26619c, 0xd186b8c721c0c207, 0xeada7dd6cde0eb1e, 0xf57d4f7fee6ed178,
    0x06f067aa72176fba, 0x0a637dc5a2c898a6, 0x113f9804bef90dae, 0x1b710b35131c471b,
    0x28db77f523047d84, 0x32caab7b40c72493, 0x3c9ebe0a15c9bebc, 0x431d67c49c100d4c,
    0x4cc5d4becb3e42b6, 0x597f299cfc657e2a, 0x5fcb6fab3ad6faec, 0x6c44198c4a475817,
};

static inline uint32_t digest_rotate_left(uint32_t word, unsigned count) {
    return word << count | word >> (32 - count);
}

static inline uint32_t digest_rotate_right(uint32_t word, unsigned count) {
    return digest_rotate_left(word, 32 - count);
}

static inline uint32_t digest_choose(uint32_t chooser, uint32_t ones, uint32_t zeros) {
    return zeros ^ (chooser & (ones ^ zeros));
}

static inline uint32_t digest_majority(uint32_t x, uint32_t y, uint32_t z) {
    return digest_choose(x ^ y, z, y);
}

static inline void digest_accumulate(uint32_t *state, const uint32_t *mixed, size_t count) {
    for (size_t word = 0; word < count; word++) {
        state[word] += mixed[word];
    }
}

void digest_md5_block(DigestState *digest, const uint8_t *block) {
    static const struct {
        uint8_t first_word, word_step, shifts[4];
    } rounds[] = {
        {0, 1, {7, 12, 17, 22}},
        {1, 5, {5, 9, 14, 20}},
        {5, 3, {4, 11, 16, 23}},
        {0, 7, {6, 10, 15, 21}},
    };
    uint32_t *state = digest->narrow;
    uint32_t a = state[0], b = state[1], c = state[2], d = state[3];
#pragma GCC unroll 64
    for (size_t step = 0; step < 64; step++) {
        size_t round = step / 16;
        size_t word = (rounds[round].first_word + step * rounds[round].word_step) % 16;
        uint32_t f[] = {digest_choose(b, c, d), digest_choose(d, b, c), b ^ c ^ d, c ^ (b | ~d)};
        uint32_t sum = a + md5_sines[step] + load_le32(block + 4 * word) + f[round];
        a = d, d = c, c = b;
        b += digest_rotate_left(sum, rounds[round].shifts[step % 4]);
    }
    digest_accumulate(state, (uint32_t[]){a, b, c, d}, 4);
}

void digest_sha1_block(DigestState *digest, const uint8_t *block) {
    static const uint32_t k[] = {0x5a827999, 0x6ed9eba1, 0x8f1bbcdc, 0xca62c1d6};
    uint32_t *state = digest->narrow;
    uint32_t a = state[0], b = state[1], c = state[2], d = state[3], e = state[4], w[80];
#pragma GCC unroll 80
    for (size_t t = 0; t < 80; t++) {
        w[t] = t < 16 ? load_be32(block + 4 * t)
                      : digest_rotate_left(w[t - 3] ^ w[t - 8] ^ w[t - 14] ^ w[t - 16], 1);
        uint32_t f[] = {digest_choose(b, c, d), b ^ c ^ d, digest_majority(b, c, d), b ^ c ^ d};
        uint32_t sum = digest_rotate_left(a, 5) + f[t / 20] + e + k[t / 20] + w[t];
        e = d, d = c, c = digest_rotate_left(b, 30), b = a, a = sum;
    }
    digest_accumulate(state, (uint32_t[]){a, b, c, d, e}, 5);
}

static inline uint32_t sha256_big_sigma(uint32_t x, unsigned one, unsigned two, unsigned three) {
    return digest_rotate_right(x, one) ^ digest_rotate_right(x, two) ^
           digest_rotate_right(x, three);
}

static inline uint32_t sha256_small_sigma(uint32_t x, unsigned one, unsigned two, unsigned shift) {
    return digest_rotate_right(x, one) ^ digest_rotate_right(x, two) ^ x >> shift;
}

void digest_sha256_block(DigestState *digest, const uint8_t *block) {
    uint32_t *state = digest->narrow;
    uint32_t a = state[0], b = state[1], c = state[2], d = state[3];
    uint32_t e = state[4], f = state[5], g = state[6], h = state[7], w[64];
#pragma GCC unroll 64
    for (size_t t = 0; t < 64; t++) {
        w[t] = t < 16 ? load_be32(block + 4 * t)
                      : sha256_small_sigma(w[t - 2], 17, 19, 10) + w[t - 7] +
                            sha256_small_sigma(w[t - 15], 7, 18, 3) + w[t - 16];
        uint32_t t1 = h + (uint32_t)(sha2_roots[t] >> 32) + w[t] + digest_choose(e, f, g) +
                      sha256_big_sigma(e, 6, 11, 25);
        uint32_t t2 = sha256_big_sigma(a, 2, 13, 22) + digest_majority(a, b, c);
        h = g, g = f, f = e, e = d + t1, d = c, c = b, b = a, a = t1 + t2;
    }
    digest_accumulate(state, (uint32_t[]){a, b, c, d, e, f, g, h}, 8);
}

static inline uint64_t sha512_rotate(uint64_t word, unsigned count) {
    return word >> count | word << (64 - count);
}

void digest_sha512_block(DigestState *digest, const uint8_t *block) {
    uint64_t *state = digest->wide, w[80];
    for (size_t t = 0; t < 16; t++) {
        w[t] = load_be64(block + 8 * t);
    }
    for (size_t t = 16; t < 80; t++) {
        uint64_t x = w[t - 15], y = w[t - 2];
        w[t] = w[t - 16] + (sha512_rotate(x, 1) ^ sha512_rotate(x, 8) ^ x >> 7) + w[t - 7] +
               (sha512_rotate(y, 19) ^ sha512_rotate(y, 61) ^ y >> 6);
    }
    uint64_t a = state[0], b = state[1], c = state[2], d = state[3];
    uint64_t e = state[4], f = state[5], g = state[6], h = state[7];
    for (size_t t = 0; t < 80; t++) {
        uint64_t t1 = h + sha2_roots[t] + w[t] + (g ^ (e & (f ^ g))) +
                      (sha512_rotate(e, 14) ^ sha512_rotate(e, 18) ^ sha512_rotate(e, 41));
        uint64_t t2 = (sha512_rotate(a, 28) ^ sha512_rotate(a, 34) ^ sha512_rotate(a, 39)) +
                      ((a & b) | (c & (a | b)));
        h = g, g = f, f = e, e = d + t1, d = c, c = b, b = a, a = t1 + t2;
    }
    state[0] += a, state[1] += b, state[2] += c, state[3] += d;
    state[4] += e, state[5] += f, state[6] += g, state[7] += h;
}
