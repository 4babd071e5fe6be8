// With its bytes reversed and its key multiplied by x, GHASH is POLYVAL (RFC 8452, appendix A),
// whose reduction is two carryless products. Eight blocks share one, each multiplied by its own
// power of the key.
#include "net/crypto/gcm.h"
#include "net/crypto/gcm_lanes.h"

#ifdef GCM_TARGET

#define UNROLLED _Pragma("GCC unroll 8")
#define GCM_POLYNOMIAL UINT64_C(0xc200000000000000)

// Karatsuba's three products, summed and not yet reduced.
typedef struct {
    Lanes low, middle, high;
} GcmSum;

GCM_INLINE void gcm_sum_add(GcmSum *sum, Lanes block, Lanes power) {
    sum->low ^= lanes_low_product(block, power);
    sum->high ^= lanes_high_product(block, power);
    sum->middle ^= lanes_low_product(block ^ lanes_swap(block), power ^ lanes_swap(power));
}

GCM_INLINE Lanes gcm_fold(Lanes lanes) {
    return lanes_swap(lanes) ^ lanes_low_product(lanes, (Lanes){GCM_POLYNOMIAL, 0});
}

GCM_INLINE Lanes gcm_sum_reduce(GcmSum sum) {
    return sum.high ^ gcm_fold(sum.middle ^ sum.low ^ sum.high ^ gcm_fold(sum.low));
}

GCM_INLINE Lanes gcm_product(Lanes left, Lanes right) {
    GcmSum sum = {0};
    gcm_sum_add(&sum, left, right);
    return gcm_sum_reduce(sum);
}

GCM_INLINE Lanes gcm_count_up(Lanes reversed_counter) {
    return (Lanes)((LaneWords)reversed_counter + (LaneWords){1, 0, 0, 0});
}

// The powers run from the eighth down to the first, as a stride's blocks need them.
GCM_TARGET static void gcm_prepare_vector(Gcm *gcm) {
    uint64_t high = load_be64(gcm->hash_key), low = load_be64(gcm->hash_key + 8);
    uint64_t carry = 0 - (high >> 63);
    Lanes key = {low << 1 ^ (carry & 1), (high << 1 | low >> 63) ^ (carry & GCM_POLYNOMIAL)};
    Lanes power = key;
    for (size_t at = GCM_STRIDE_SIZE; at > 0; at -= AES_BLOCK_SIZE) {
        lanes_store(gcm->powers + at - AES_BLOCK_SIZE, power);
        power = gcm_product(power, key);
    }
}

GCM_TARGET static void gcm_crypt_vector(const Gcm *gcm, GcmState *state, Bytes from, uint8_t *to) {
    Lanes counter = lanes_reverse(lanes_load(state->counter));
    for (size_t at = 0; at < from.size; at += AES_BLOCK_SIZE) {
        Lanes block = lanes_first(&gcm->aes, lanes_reverse(counter));
        counter = gcm_count_up(counter);
        for (size_t round = 1; round < gcm->aes.rounds; round++) {
            block = lanes_round(&gcm->aes, round, block);
        }
        lanes_store(to + at, lanes_load(from.data + at) ^ lanes_last(&gcm->aes, block));
    }
    lanes_store(state->counter, lanes_reverse(counter));
}

GCM_TARGET static void gcm_hash_vector(const Gcm *gcm, GcmState *state, Bytes bytes) {
    Lanes hash = lanes_reverse(lanes_load(state->hash));
    Lanes key = lanes_load(gcm->powers + GCM_STRIDE_SIZE - AES_BLOCK_SIZE);
    for (size_t at = 0; at < bytes.size; at += AES_BLOCK_SIZE) {
        hash = gcm_product(hash ^ lanes_reverse(lanes_load(bytes.data + at)), key);
    }
    lanes_store(state->hash, lanes_reverse(hash));
}

GCM_INLINE void gcm_round_of_all(const Aes *aes, size_t round, Lanes *blocks) {
    UNROLLED for (size_t index = 0; index < GCM_STRIDE_BLOCKS; index++) {
        blocks[index] = lanes_round(aes, round, blocks[index]);
    }
}

// Each of the first eight rounds also hashes a block of `hashed`, to keep both units busy.
GCM_TARGET static void gcm_overlap(const Gcm *gcm, GcmState *state, Bytes from, uint8_t *to,
                                   const uint8_t *hashed) {
    Lanes counter = lanes_reverse(lanes_load(state->counter));
    Lanes hash = lanes_reverse(lanes_load(state->hash));
    for (size_t done = 0; done < from.size; done += GCM_STRIDE_SIZE) {
        Lanes blocks[GCM_STRIDE_BLOCKS];
        UNROLLED for (size_t index = 0; index < GCM_STRIDE_BLOCKS; index++) {
            blocks[index] = lanes_first(&gcm->aes, lanes_reverse(counter));
            counter = gcm_count_up(counter);
        }
        GcmSum sum = {0};
        UNROLLED for (size_t round = 1; round <= GCM_STRIDE_BLOCKS; round++) {
            gcm_round_of_all(&gcm->aes, round, blocks);
            size_t at = GCM_STRIDE_SIZE - round * AES_BLOCK_SIZE;
            Lanes block = lanes_reverse(lanes_load(hashed + done + at));
            gcm_sum_add(&sum, at == 0 ? block ^ hash : block, lanes_load(gcm->powers + at));
        }
        hash = gcm_sum_reduce(sum);
        for (size_t round = GCM_STRIDE_BLOCKS + 1; round < gcm->aes.rounds; round++) {
            gcm_round_of_all(&gcm->aes, round, blocks);
        }
        UNROLLED for (size_t index = 0; index < GCM_STRIDE_BLOCKS; index++) {
            size_t at = done + index * AES_BLOCK_SIZE;
            lanes_store(to + at, lanes_load(from.data + at) ^ lanes_last(&gcm->aes, blocks[index]));
        }
    }
    lanes_store(state->counter, lanes_reverse(counter));
    lanes_store(state->hash, lanes_reverse(hash));
}

// The hash is of the ciphertext, so in sealing it runs a stride behind.
static void gcm_stride_vector(const Gcm *gcm, GcmState *state, Bytes from, uint8_t *to,
                              bool seals) {
    if (!seals) {
        gcm_overlap(gcm, state, from, to, from.data);
        return;
    }
    gcm_crypt_vector(gcm, state, bytes_take(from, GCM_STRIDE_SIZE), to);
    gcm_overlap(gcm, state, bytes_drop(from, GCM_STRIDE_SIZE), to + GCM_STRIDE_SIZE, to);
    gcm_hash_vector(gcm, state, (Bytes){to + from.size - GCM_STRIDE_SIZE, GCM_STRIDE_SIZE});
}

#endif

const GcmKernel *gcm_kernel_of_processor(void) {
#ifdef GCM_TARGET
    static const GcmKernel kernel = {gcm_prepare_vector, gcm_crypt_vector, gcm_hash_vector,
                                     gcm_stride_vector};
    if (lanes_supported()) return &kernel;
#endif
    return NULL;
}
