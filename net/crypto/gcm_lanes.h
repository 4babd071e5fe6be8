// gcm_lanes.h: the few instructions that the GCM kernel needs, under the same names on x86-64 and
// 64-bit ARM. GCM_TARGET is defined where they exist.
#ifndef NET_CRYPTO_GCM_LANES_H
#define NET_CRYPTO_GCM_LANES_H

#include "base/cpu.h"
#include "net/crypto/aes.h"

typedef uint64_t Lanes __attribute__((vector_size(16)));
typedef uint32_t LaneWords __attribute__((vector_size(16)));

static ALWAYS_INLINE Lanes lanes_load(const uint8_t *from) {
    Lanes lanes;
    memcpy(&lanes, from, sizeof lanes);
    return lanes;
}

static ALWAYS_INLINE void lanes_store(uint8_t *to, Lanes lanes) {
    memcpy(to, &lanes, sizeof lanes);
}

static ALWAYS_INLINE Lanes lanes_key(const Aes *aes, size_t round) {
    return lanes_load(aes->round_keys + round * AES_BLOCK_SIZE);
}

// A block is encrypted by `lanes_first`, then `lanes_round` from 1 to rounds - 1, then
// `lanes_last`. The two products are carryless: of the low halves, and of the high ones.
#if defined(__x86_64__)

#include <tmmintrin.h>
#include <wmmintrin.h>

#define GCM_TARGET __attribute__((target("aes,pclmul,ssse3")))
#define GCM_INLINE GCM_TARGET static ALWAYS_INLINE

static inline bool lanes_supported(void) {
    return cpu_has_aes();
}

GCM_INLINE Lanes lanes_first(const Aes *aes, Lanes block) {
    return block ^ lanes_key(aes, 0);
}

GCM_INLINE Lanes lanes_round(const Aes *aes, size_t round, Lanes block) {
    return (Lanes)_mm_aesenc_si128((__m128i)block, (__m128i)lanes_key(aes, round));
}

GCM_INLINE Lanes lanes_last(const Aes *aes, Lanes block) {
    return (Lanes)_mm_aesenclast_si128((__m128i)block, (__m128i)lanes_key(aes, aes->rounds));
}

GCM_INLINE Lanes lanes_reverse(Lanes block) {
    Lanes order = {0x08090a0b0c0d0e0f, 0x0001020304050607};
    return (Lanes)_mm_shuffle_epi8((__m128i)block, (__m128i)order);
}

GCM_INLINE Lanes lanes_swap(Lanes block) {
    return (Lanes)_mm_shuffle_epi32((__m128i)block, 0x4e);
}

GCM_INLINE Lanes lanes_low_product(Lanes left, Lanes right) {
    return (Lanes)_mm_clmulepi64_si128((__m128i)left, (__m128i)right, 0x00);
}

GCM_INLINE Lanes lanes_high_product(Lanes left, Lanes right) {
    return (Lanes)_mm_clmulepi64_si128((__m128i)left, (__m128i)right, 0x11);
}

#elif defined(__aarch64__) && (!defined(__clang__) || __clang_major__ >= 16)

#include <arm_neon.h>
#include <sys/auxv.h>

#define GCM_TARGET __attribute__((target("+crypto")))
#define GCM_INLINE GCM_TARGET static ALWAYS_INLINE

static inline bool lanes_supported(void) {
    return (~getauxval(AT_HWCAP) & (HWCAP_AES | HWCAP_PMULL)) == 0;
}

// ARM adds a round's key before the round, not after it.
GCM_INLINE Lanes lanes_first(const Aes *aes, Lanes block) {
    (void)aes;
    return block;
}

GCM_INLINE Lanes lanes_round(const Aes *aes, size_t round, Lanes block) {
    return (Lanes)vaesmcq_u8(vaeseq_u8((uint8x16_t)block, (uint8x16_t)lanes_key(aes, round - 1)));
}

GCM_INLINE Lanes lanes_last(const Aes *aes, Lanes block) {
    uint8x16_t key = (uint8x16_t)lanes_key(aes, aes->rounds - 1);
    return (Lanes)vaeseq_u8((uint8x16_t)block, key) ^ lanes_key(aes, aes->rounds);
}

GCM_INLINE Lanes lanes_swap(Lanes block) {
    return (Lanes)vextq_u8((uint8x16_t)block, (uint8x16_t)block, 8);
}

GCM_INLINE Lanes lanes_reverse(Lanes block) {
    return lanes_swap((Lanes)vrev64q_u8((uint8x16_t)block));
}

GCM_INLINE Lanes lanes_low_product(Lanes left, Lanes right) {
    return (Lanes)vreinterpretq_u8_p128(vmull_p64(left[0], right[0]));
}

GCM_INLINE Lanes lanes_high_product(Lanes left, Lanes right) {
    return (Lanes)vreinterpretq_u8_p128(vmull_high_p64((poly64x2_t)left, (poly64x2_t)right));
}

#endif

#endif
