// match.h: where a byte occurs among the next 64, as one bit for each, the first byte's lowest.
// It uses only what every processor of its architecture has, so it is inlined with no choosing.
#ifndef BASE_MATCH_H
#define BASE_MATCH_H

#include "base/bytes.h"

#if defined(__SSE2__)
#include <emmintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

enum { MATCH_BYTES = 64 };

static inline uint64_t match_byte_scalar(const uint8_t *at, uint8_t byte) {
    const uint64_t ones = UINT64_MAX / 0xff, low_bits = ones * 0x7f;
    uint64_t mask = 0;
    for (unsigned index = 0; index < MATCH_BYTES; index += 8) {
        uint64_t word = load_le64(at + index) ^ (ones * byte);
        uint64_t zeros = ~(((word & low_bits) + low_bits) | word | low_bits);
        mask |= ((zeros >> 7) * UINT64_C(0x0102040810204080) >> 56) << index;
    }
    return mask;
}

static ALWAYS_INLINE uint64_t match_byte(const uint8_t *at, uint8_t byte) {
#if defined(__SSE2__)
    __m128i wanted = _mm_set1_epi8((char)byte);
    uint64_t mask = 0;
#pragma GCC unroll 4
    for (unsigned index = 0; index < MATCH_BYTES; index += 16) {
        __m128i equal = _mm_cmpeq_epi8(_mm_loadu_si128((const void *)(at + index)), wanted);
        mask |= (uint64_t)(unsigned)_mm_movemask_epi8(equal) << index;
    }
    return mask;
#elif defined(__aarch64__)
    uint8x16_t wanted = vdupq_n_u8(byte), bits[4];
    uint8x16_t weights = vreinterpretq_u8_u64(vdupq_n_u64(UINT64_C(0x8040201008040201)));
#pragma GCC unroll 4
    for (unsigned part = 0; part < 4; part++) {
        bits[part] = vandq_u8(vceqq_u8(vld1q_u8(at + 16 * part), wanted), weights);
    }
    uint8x16_t sums = vpaddq_u8(vpaddq_u8(bits[0], bits[1]), vpaddq_u8(bits[2], bits[3]));
    return vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(sums, sums)), 0);
#else
    return match_byte_scalar(at, byte);
#endif
}

// The bits of the first `count` bytes.
static inline uint64_t match_below(size_t count) {
    return count >= MATCH_BYTES ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

static inline size_t match_first(uint64_t mask) { // The mask is not 0.
    return (size_t)__builtin_ctzll(mask);
}

// The index of the first of either byte at or after `from`, else the size. `bytes` is padded.
static ALWAYS_INLINE size_t match_find(Bytes bytes, size_t from, uint8_t one, uint8_t other) {
    for (; from < bytes.size; from += MATCH_BYTES) {
        uint64_t mask = match_byte(bytes.data + from, one) | match_byte(bytes.data + from, other);
        if (mask != 0) return MIN(from + match_first(mask), bytes.size);
    }
    return bytes.size;
}

#endif
