#include "net/crypto/gcm.h"

#include "net/crypto/secret.h"

static void gcm_crypt_scalar(const Gcm *gcm, GcmState *state, Bytes from, uint8_t *to) {
    uint32_t number = load_be32(state->counter + 12);
    store_be32(state->counter + 12, number + (uint32_t)(from.size / AES_BLOCK_SIZE));
    uint8_t stream[AES_BATCH_SIZE];
    for (size_t done = 0; done < from.size; done += sizeof stream) {
        for (size_t at = 0; at < sizeof stream; at += AES_BLOCK_SIZE) {
            memcpy(stream + at, state->counter, 12);
            store_be32(stream + at + 12, number++);
        }
        aes_encrypt(&gcm->aes, stream);
        for (size_t at = 0; at < MIN(sizeof stream, from.size - done); at += 8) {
            store_le64(to + done + at, load_le64(from.data + done + at) ^ load_le64(stream + at));
        }
    }
    secret_wipe(stream, sizeof stream);
}

// A product with no carries, by whole-number multiplications of every fourth bit. At most eight
// bits meet in one place, so their carries stay within the gap above it.
static uint64_t carryless_32(uint32_t left, uint32_t right) {
    uint64_t product = 0;
#pragma GCC unroll 4
    for (unsigned phase = 0; phase < 4; phase++) {
        uint64_t sum = 0;
#pragma GCC unroll 4
        for (unsigned part = 0; part < 4; part++) {
            sum ^= (uint64_t)(left & 0x11111111U << part) *
                   (right & 0x11111111U << (phase - part) % 4);
        }
        product |= sum & UINT64_C(0x1111111111111111) << phase;
    }
    return product;
}

typedef struct {
    uint64_t low, high;
} Polynomial;

static Polynomial carryless_64(uint64_t left, uint64_t right) {
    uint64_t low = carryless_32((uint32_t)left, (uint32_t)right);
    uint64_t high = carryless_32((uint32_t)(left >> 32), (uint32_t)(right >> 32));
    uint64_t middle =
        carryless_32((uint32_t)(left ^ left >> 32), (uint32_t)(right ^ right >> 32)) ^ low ^ high;
    return (Polynomial){low ^ middle << 32, high ^ middle >> 32};
}

// GCM writes the lowest power first. So the product lies one bit too low, and the powers to fold
// back, by x^128 = x^7 + x^2 + x + 1, are in its low words.
static Polynomial gcm_multiply(Polynomial left, Polynomial right) {
    Polynomial low = carryless_64(left.low, right.low), high = carryless_64(left.high, right.high);
    Polynomial middle = carryless_64(left.low ^ left.high, right.low ^ right.high);
    uint64_t one = low.high ^ middle.low ^ low.low ^ high.low;
    uint64_t two = high.low ^ middle.high ^ low.high ^ high.high;
    uint64_t words[] = {low.low << 1, one << 1 | low.low >> 63, two << 1 | one >> 63,
                        high.high << 1 | two >> 63};
    for (size_t index = 0; index < 2; index++) {
        uint64_t word = words[index];
        words[index + 2] ^= word ^ word >> 1 ^ word >> 2 ^ word >> 7;
        words[index + 1] ^= word << 63 ^ word << 62 ^ word << 57;
    }
    return (Polynomial){words[2], words[3]};
}

static void gcm_hash_scalar(const Gcm *gcm, GcmState *state, Bytes bytes) {
    Polynomial key = {load_be64(gcm->hash_key + 8), load_be64(gcm->hash_key)};
    Polynomial hash = {load_be64(state->hash + 8), load_be64(state->hash)};
    for (size_t at = 0; at < bytes.size; at += AES_BLOCK_SIZE) {
        hash.high ^= load_be64(bytes.data + at);
        hash.low ^= load_be64(bytes.data + at + 8);
        hash = gcm_multiply(hash, key);
    }
    store_be64(state->hash, hash.high);
    store_be64(state->hash + 8, hash.low);
}

void gcm_start(Gcm *gcm, Bytes key, const GcmKernel *kernel) {
    static const GcmKernel scalar = {.crypt = gcm_crypt_scalar, .hash = gcm_hash_scalar};
    *gcm = (Gcm){.kernel = kernel != NULL ? kernel : &scalar};
    aes_start(&gcm->aes, key);
    gcm->kernel->crypt(gcm, &(GcmState){0}, (Bytes){gcm->hash_key, AES_BLOCK_SIZE}, gcm->hash_key);
    if (gcm->kernel->prepare != NULL) gcm->kernel->prepare(gcm);
}

static void gcm_hash_padded(const Gcm *gcm, GcmState *state, Bytes bytes) {
    size_t over = bytes.size % AES_BLOCK_SIZE;
    if (bytes.size > over) gcm->kernel->hash(gcm, state, bytes_take(bytes, bytes.size - over));
    if (over == 0) return;
    uint8_t last[AES_BLOCK_SIZE] = {0};
    memcpy(last, bytes.data + bytes.size - over, over);
    gcm->kernel->hash(gcm, state, (Bytes){last, sizeof last});
}

static void gcm_crypt_ragged(const Gcm *gcm, GcmState *state, Bytes from, uint8_t *to) {
    size_t over = from.size % AES_BLOCK_SIZE, whole = from.size - over;
    gcm->kernel->crypt(gcm, state, bytes_take(from, whole), to);
    if (over == 0) return;
    uint8_t last[AES_BLOCK_SIZE] = {0};
    memcpy(last, from.data + whole, over);
    gcm->kernel->crypt(gcm, state, (Bytes){last, sizeof last}, last);
    memcpy(to + whole, last, over);
}

void gcm_run(const Gcm *gcm, const uint8_t *nonce, Bytes header, Bytes from, uint8_t *to,
             bool seals, uint8_t *tag) {
    GcmState state = {.counter[15] = 2};
    memcpy(state.counter, nonce, 12);
    gcm_hash_padded(gcm, &state, header);

    size_t strides = gcm->kernel->stride == NULL ? 0 : from.size - from.size % GCM_STRIDE_SIZE;
    if (strides > 0) gcm->kernel->stride(gcm, &state, bytes_take(from, strides), to, seals);
    Bytes rest = bytes_drop(from, strides);
    if (!seals) gcm_hash_padded(gcm, &state, rest);
    gcm_crypt_ragged(gcm, &state, rest, to + strides);
    if (seals) gcm_hash_padded(gcm, &state, (Bytes){to + strides, rest.size});

    uint8_t sizes[AES_BLOCK_SIZE];
    store_be64(sizes, (uint64_t)header.size * 8);
    store_be64(sizes + 8, (uint64_t)from.size * 8);
    gcm_hash_padded(gcm, &state, (Bytes){sizes, sizeof sizes});
    store_be32(state.counter + 12, 1);
    gcm->kernel->crypt(gcm, &state, (Bytes){state.hash, sizeof state.hash}, tag);
    secret_wipe(&state, sizeof state);
}
