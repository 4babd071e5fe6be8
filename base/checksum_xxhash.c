// xxHash, in 32 and 64 bits: four lanes take a stripe at a time, and the rest is mixed in last.
#include "base/checksum.h"

#define XXHASH32_PRIME_1 0x9e3779b1u
#define XXHASH32_PRIME_2 0x85ebca77u
#define XXHASH32_PRIME_3 0xc2b2ae3du
#define XXHASH32_PRIME_4 0x27d4eb2fu
#define XXHASH32_PRIME_5 0x165667b1u

#define XXHASH64_PRIME_1 UINT64_C(0x9e3779b185ebca87)
#define XXHASH64_PRIME_2 UINT64_C(0xc2b2ae3d27d4eb4f)
#define XXHASH64_PRIME_3 UINT64_C(0x165667b19e3779f9)
#define XXHASH64_PRIME_4 UINT64_C(0x85ebca77c2b2ae63)
#define XXHASH64_PRIME_5 UINT64_C(0x27d4eb2f165667c5)

static inline uint32_t xxhash32_rotate(uint32_t value, unsigned count) {
    return value << count | value >> (32 - count);
}

static inline uint32_t xxhash32_round(uint32_t lane, const uint8_t *word) {
    lane = xxhash32_rotate(lane + load_le32(word) * XXHASH32_PRIME_2, 13) * XXHASH32_PRIME_1;
    __asm__("" : "+r"(lane)); // Keeps the lanes out of vectors, whose multiplication is slower.
    return lane;
}

uint32_t checksum_xxhash32(Bytes bytes) {
    const uint8_t *at = bytes.data, *end = at + bytes.size;
    uint32_t sum = XXHASH32_PRIME_5;
    if (bytes.size >= 16) {
        uint32_t lanes[] = {XXHASH32_PRIME_1 + XXHASH32_PRIME_2, XXHASH32_PRIME_2, 0,
                            0 - XXHASH32_PRIME_1};
        for (; end - at >= 16; at += 16) {
#pragma GCC unroll 4
            for (size_t lane = 0; lane < 4; lane++) {
                lanes[lane] = xxhash32_round(lanes[lane], at + 4 * lane);
            }
        }
        sum = xxhash32_rotate(lanes[0], 1) + xxhash32_rotate(lanes[1], 7) +
              xxhash32_rotate(lanes[2], 12) + xxhash32_rotate(lanes[3], 18);
    }
    sum += (uint32_t)bytes.size;
    for (; end - at >= 4; at += 4) {
        sum = xxhash32_rotate(sum + load_le32(at) * XXHASH32_PRIME_3, 17) * XXHASH32_PRIME_4;
    }
    for (; at < end; at++) {
        sum = xxhash32_rotate(sum + *at * XXHASH32_PRIME_5, 11) * XXHASH32_PRIME_1;
    }
    sum = (sum ^ sum >> 15) * XXHASH32_PRIME_2;
    sum = (sum ^ sum >> 13) * XXHASH32_PRIME_3;
    return sum ^ sum >> 16;
}

static inline uint64_t xxhash64_rotate(uint64_t value, unsigned count) {
    return value << count | value >> (64 - count);
}

static inline uint64_t xxhash64_round(uint64_t lane, uint64_t word) {
    return xxhash64_rotate(lane + word * XXHASH64_PRIME_2, 31) * XXHASH64_PRIME_1;
}

// Returns what is left after the last whole stripe.
static Bytes xxhash64_add_stripes(Xxhash64 *hash, Bytes bytes) {
    uint64_t lanes[4];
    memcpy(lanes, hash->lanes, sizeof lanes);
    size_t at = 0;
    for (; bytes.size - at >= sizeof lanes; at += sizeof lanes) {
#pragma GCC unroll 4
        for (size_t lane = 0; lane < 4; lane++) {
            lanes[lane] = xxhash64_round(lanes[lane], load_le64(bytes.data + at + 8 * lane));
        }
    }
    memcpy(hash->lanes, lanes, sizeof lanes);
    return bytes_drop(bytes, at);
}

Xxhash64 checksum_xxhash64_start(void) {
    return (Xxhash64){
        .lanes = {XXHASH64_PRIME_1 + XXHASH64_PRIME_2, XXHASH64_PRIME_2, 0, 0 - XXHASH64_PRIME_1}};
}

void checksum_xxhash64_add(Xxhash64 *hash, Bytes bytes) {
    size_t held = (size_t)(hash->size % sizeof hash->pending);
    hash->size += bytes.size;
    Bytes head = bytes_take(bytes, sizeof hash->pending - held);
    memcpy(hash->pending + held, head.data, head.size);
    xxhash64_add_stripes(hash, (Bytes){hash->pending, held + head.size});
    Bytes rest = xxhash64_add_stripes(hash, bytes_drop(bytes, head.size));
    memcpy(hash->pending, rest.data, rest.size);
}

uint64_t checksum_xxhash64_finish(const Xxhash64 *hash) {
    uint64_t sum = XXHASH64_PRIME_5;
    if (hash->size >= sizeof hash->pending) {
        sum = xxhash64_rotate(hash->lanes[0], 1) + xxhash64_rotate(hash->lanes[1], 7) +
              xxhash64_rotate(hash->lanes[2], 12) + xxhash64_rotate(hash->lanes[3], 18);
        for (size_t lane = 0; lane < 4; lane++) {
            sum =
                (sum ^ xxhash64_round(0, hash->lanes[lane])) * XXHASH64_PRIME_1 + XXHASH64_PRIME_4;
        }
    }
    sum += hash->size;
    const uint8_t *at = hash->pending, *end = at + hash->size % sizeof hash->pending;
    for (; end - at >= 8; at += 8) {
        sum ^= xxhash64_round(0, load_le64(at));
        sum = xxhash64_rotate(sum, 27) * XXHASH64_PRIME_1 + XXHASH64_PRIME_4;
    }
    for (; end - at >= 4; at += 4) {
        sum ^= load_le32(at) * XXHASH64_PRIME_1;
        sum = xxhash64_rotate(sum, 23) * XXHASH64_PRIME_2 + XXHASH64_PRIME_3;
    }
    for (; at < end; at++) {
        sum = xxhash64_rotate(sum ^ *at * XXHASH64_PRIME_5, 11) * XXHASH64_PRIME_1;
    }
    sum = (sum ^ sum >> 33) * XXHASH64_PRIME_2;
    sum = (sum ^ sum >> 29) * XXHASH64_PRIME_3;
    return sum ^ sum >> 32;
}
