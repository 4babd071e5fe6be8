// hash.h: a fast hash for tables in memory. Hashes are never stored or shown, so it may change.
// Whoever knows the seed can make any number of keys collide, so a table whose keys come from input
// or from a query uses `hash_of_input`, or a seed from `hash_random_seed` or `hash_run_seed`.
#ifndef BASE_HASH_H
#define BASE_HASH_H

#include "base/bytes.h"

// The 128-bit product of two words: returns the low half.
static inline uint64_t multiply_wide(uint64_t left, uint64_t right, uint64_t *high) {
#ifdef __SIZEOF_INT128__
    __extension__ unsigned __int128 product = (unsigned __int128)left * right;
    *high = (uint64_t)(product >> 64);
    return (uint64_t)product;
#else
    uint64_t low = (left & UINT32_MAX) * (right & UINT32_MAX);
    uint64_t middle = (left >> 32) * (right & UINT32_MAX) + (low >> 32);
    uint64_t other = (left & UINT32_MAX) * (right >> 32) + (middle & UINT32_MAX);
    *high = (left >> 32) * (right >> 32) + (middle >> 32) + (other >> 32);
    return other << 32 | (low & UINT32_MAX);
#endif
}

static inline uint64_t hash_mix(uint64_t left, uint64_t right) {
    uint64_t high, low = multiply_wide(left, right, &high);
    return high ^ low;
}

#define HASH_GOLDEN UINT64_C(0x9e3779b97f4a7c15) // 2^64 divided by the golden ratio.

static inline uint64_t hash_bytes(Bytes bytes, uint64_t seed) {
    const uint8_t *at = bytes.data, *end = at + bytes.size;
    uint64_t secret = seed * HASH_GOLDEN + HASH_GOLDEN, state = seed, first = 0, last = 0;
    if (bytes.size > 16) {
        for (; end - at > 16; at += 16) {
            state = hash_mix(load_le64(at) ^ secret, load_le64(at + 8) ^ state);
        }
        first = load_le64(end - 16);
        last = load_le64(end - 8);
    } else if (bytes.size >= 8) {
        first = load_le64(at);
        last = load_le64(end - 8);
    } else if (bytes.size >= 4) {
        first = load_le32(at);
        last = load_le32(end - 4);
    } else if (bytes.size > 0) {
        first = (uint64_t)at[0] << 16 | (uint64_t)at[bytes.size / 2] << 8 | end[-1];
    }
    state = hash_mix(first ^ secret, last ^ state ^ HASH_GOLDEN);
    return hash_mix(state ^ bytes.size, HASH_GOLDEN);
}

uint64_t hash_random_seed(void);     // From the kernel.
uint64_t hash_run_seed(void);        // One of those, which stays the same until the process ends.
uint64_t hash_of_input(Bytes bytes); // With that seed.

#endif
