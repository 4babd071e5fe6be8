// The state is sliced into eight planes: bit i of plane b is bit b of the batch's byte i. So a
// block is 16 bits of each plane and a column is 4, and arithmetic in the field of bytes is done on
// all 64 at once with AND and XOR. The S-box is computed as it is defined.
#include "net/crypto/aes.h"

#include "net/crypto/secret.h"

#define UNROLLED _Pragma("GCC unroll 16")
#define EACH_BLOCK(bits) (UINT64_C(0x0001000100010001) * (bits))
#define EACH_COLUMN(bits) (UINT64_C(0x1111111111111111) * (bits))

// Bit b of byte i changes places with bit i of byte b.
static uint64_t aes_transpose(uint64_t square) {
    static const uint64_t masks[] = {0x00aa00aa00aa00aa, 0x0000cccc0000cccc, 0x00000000f0f0f0f0};
    for (unsigned level = 0; level < 3; level++) {
        unsigned distance = 7U << level;
        uint64_t differing = (square ^ square >> distance) & masks[level];
        square ^= differing ^ differing << distance;
    }
    return square;
}

static void aes_slice(uint64_t planes[8], const uint8_t *batch) {
    uint8_t *bytes = (uint8_t *)planes;
    for (size_t word = 0; word < 8; word++) {
        uint64_t square = aes_transpose(load_le64(batch + 8 * word));
        for (size_t bit = 0; bit < 8; bit++) {
            bytes[8 * bit + word] = (uint8_t)(square >> 8 * bit);
        }
    }
}

static void aes_unslice(uint8_t *batch, const uint64_t planes[8]) {
    for (size_t word = 0; word < 8; word++) {
        uint64_t square = 0;
        for (size_t bit = 0; bit < 8; bit++) {
            square |= (planes[bit] >> 8 * word & 0xff) << 8 * bit;
        }
        store_le64(batch + 8 * word, aes_transpose(square));
    }
}

// x^8 = x^4 + x^3 + x + 1
static ALWAYS_INLINE void field_reduce(uint64_t to[8], uint64_t product[15]) {
    UNROLLED for (size_t power = 14; power >= 8; power--) {
        product[power - 4] ^= product[power], product[power - 5] ^= product[power];
        product[power - 7] ^= product[power], product[power - 8] ^= product[power];
    }
    memcpy(to, product, 8 * sizeof *to);
}

static void field_multiply(uint64_t to[8], const uint64_t left[8], const uint64_t right[8]) {
    uint64_t product[15] = {0};
    UNROLLED for (size_t i = 0; i < 8; i++) {
        UNROLLED for (size_t j = 0; j < 8; j++) {
            product[i + j] ^= left[i] & right[j];
        }
    }
    field_reduce(to, product);
}

static void field_square(uint64_t to[8], const uint64_t x[8]) {
    field_reduce(to,
                 (uint64_t[]){x[0], 0, x[1], 0, x[2], 0, x[3], 0, x[4], 0, x[5], 0, x[6], 0, x[7]});
}

// x^254, which leaves zero as it is.
static void field_invert(uint64_t x[8]) {
    uint64_t x2[8], x3[8], x12[8];
    field_square(x2, x);
    field_multiply(x3, x2, x);
    field_square(x12, x3);
    field_square(x12, x12);
    field_multiply(x, x12, x3);
    for (size_t times = 0; times < 4; times++) {
        field_square(x, x);
    }
    field_multiply(x, x, x12);
    field_multiply(x, x, x2);
}

// Bit b becomes the sum of the bits b + t, for each t set in `taps`, and bit b of `constant`.
static ALWAYS_INLINE void aes_affine(uint64_t planes[8], unsigned taps, unsigned constant) {
    uint64_t sums[8];
    UNROLLED for (size_t bit = 0; bit < 8; bit++) {
        sums[bit] = 0 - (uint64_t)(constant >> bit & 1);
        UNROLLED for (size_t tap = 0; tap < 8; tap++) {
            if (taps >> tap & 1) sums[bit] ^= planes[(bit + tap) % 8];
        }
    }
    memcpy(planes, sums, sizeof sums);
}

static void aes_substitute(uint64_t planes[8]) {
    field_invert(planes);
    aes_affine(planes, 0xf1, 0x63);
}

static void aes_shift_rows(uint64_t planes[8]) {
    for (size_t bit = 0; bit < 8; bit++) {
        uint64_t x = planes[bit];
        planes[bit] = (x & EACH_BLOCK(0x1111)) | (x >> 4 & EACH_BLOCK(0x0222)) |
                      (x << 12 & EACH_BLOCK(0x2000)) | (x >> 8 & EACH_BLOCK(0x0044)) |
                      (x << 8 & EACH_BLOCK(0x4400)) | (x >> 12 & EACH_BLOCK(0x0008)) |
                      (x << 4 & EACH_BLOCK(0x8880));
    }
}

// Each byte a, with b, c and d below it, becomes 2(a + b) + b + (c + d).
static void aes_mix_columns(uint64_t planes[8]) {
    uint64_t mixed[15] = {0};
    UNROLLED for (size_t bit = 0; bit < 8; bit++) {
        uint64_t b = (planes[bit] >> 1 & EACH_COLUMN(7)) | (planes[bit] << 3 & EACH_COLUMN(8));
        uint64_t pair = planes[bit] ^ b;
        mixed[bit] ^= b ^ (pair >> 2 & EACH_COLUMN(3)) ^ (pair << 2 & EACH_COLUMN(12));
        mixed[bit + 1] = pair;
    }
    field_reduce(planes, mixed);
}

static void aes_add_key(uint64_t planes[8], const uint64_t key[8]) {
    for (size_t bit = 0; bit < 8; bit++) {
        planes[bit] ^= key[bit];
    }
}

static uint32_t aes_substitute_word(uint32_t word) {
    uint8_t batch[AES_BATCH_SIZE] = {0};
    uint64_t planes[8];
    store_le32(batch, word);
    aes_slice(planes, batch);
    aes_substitute(planes);
    aes_unslice(batch, planes);
    return load_le32(batch);
}

void aes_start(Aes *aes, Bytes key) {
    CHECK(key.size == 16 || key.size == 24 || key.size == 32);
    aes->rounds = key.size / 4 + 6;
    memcpy(aes->round_keys, key.data, key.size);
    uint32_t constant = 1;
    for (size_t at = key.size; at < (aes->rounds + 1) * AES_BLOCK_SIZE; at += 4) {
        uint32_t word = load_le32(aes->round_keys + at - 4);
        if (at % key.size == 0) {
            word = aes_substitute_word(word >> 8 | word << 24) ^ constant;
            constant = constant << 1 ^ (constant >> 7) * 0x11b;
        } else if (key.size == 32 && at % key.size == 16) {
            word = aes_substitute_word(word);
        }
        store_le32(aes->round_keys + at, word ^ load_le32(aes->round_keys + at - key.size));
    }
    uint8_t batch[AES_BATCH_SIZE];
    for (size_t round = 0; round <= aes->rounds; round++) {
        for (size_t at = 0; at < sizeof batch; at += AES_BLOCK_SIZE) {
            memcpy(batch + at, aes->round_keys + round * AES_BLOCK_SIZE, AES_BLOCK_SIZE);
        }
        aes_slice(aes->sliced[round], batch);
    }
    secret_wipe(batch, sizeof batch);
}

void aes_encrypt(const Aes *aes, uint8_t batch[AES_BATCH_SIZE]) {
    uint64_t planes[8];
    aes_slice(planes, batch);
    aes_add_key(planes, aes->sliced[0]);
    for (size_t round = 1; round <= aes->rounds; round++) {
        aes_substitute(planes);
        aes_shift_rows(planes);
        if (round < aes->rounds) aes_mix_columns(planes);
        aes_add_key(planes, aes->sliced[round]);
    }
    aes_unslice(batch, planes);
}

// Only key files are decrypted so, and speed is no matter: both linear steps have order 4, so three
// of each undo one.
void aes_decrypt(const Aes *aes, uint8_t batch[AES_BATCH_SIZE]) {
    uint64_t planes[8];
    aes_slice(planes, batch);
    for (size_t round = aes->rounds; round >= 1; round--) {
        aes_add_key(planes, aes->sliced[round]);
        for (size_t times = 0; times < 3 && round < aes->rounds; times++) {
            aes_mix_columns(planes);
        }
        for (size_t times = 0; times < 3; times++) {
            aes_shift_rows(planes);
        }
        aes_affine(planes, 0xa4, 0x05);
        field_invert(planes);
    }
    aes_add_key(planes, aes->sliced[0]);
    aes_unslice(batch, planes);
}
