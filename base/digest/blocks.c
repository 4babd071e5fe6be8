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

// The first 32 bits of the fractions of the first 64 primes' cube roots.
static const uint32_t sha256_roots[64] = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2,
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

void digest_md5_block(uint32_t *state, const uint8_t *block) {
    static const struct {
        uint8_t first_word, word_step, shifts[4];
    } rounds[] = {
        {0, 1, {7, 12, 17, 22}},
        {1, 5, {5, 9, 14, 20}},
        {5, 3, {4, 11, 16, 23}},
        {0, 7, {6, 10, 15, 21}},
    };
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

void digest_sha1_block(uint32_t *state, const uint8_t *block) {
    static const uint32_t k[] = {0x5a827999, 0x6ed9eba1, 0x8f1bbcdc, 0xca62c1d6};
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

void digest_sha256_block(uint32_t *state, const uint8_t *block) {
    uint32_t a = state[0], b = state[1], c = state[2], d = state[3];
    uint32_t e = state[4], f = state[5], g = state[6], h = state[7], w[64];
#pragma GCC unroll 64
    for (size_t t = 0; t < 64; t++) {
        w[t] = t < 16 ? load_be32(block + 4 * t)
                      : sha256_small_sigma(w[t - 2], 17, 19, 10) + w[t - 7] +
                            sha256_small_sigma(w[t - 15], 7, 18, 3) + w[t - 16];
        uint32_t t1 =
            h + sha256_roots[t] + w[t] + digest_choose(e, f, g) + sha256_big_sigma(e, 6, 11, 25);
        uint32_t t2 = sha256_big_sigma(a, 2, 13, 22) + digest_majority(a, b, c);
        h = g, g = f, f = e, e = d + t1, d = c, c = b, b = a, a = t1 + t2;
    }
    digest_accumulate(state, (uint32_t[]){a, b, c, d, e, f, g, h}, 8);
}
