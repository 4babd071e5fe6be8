#include "kproto/message.h"

// MurmurHash2, with Kafka's seed.
uint32_t message_hash(Bytes key) {
    const uint32_t factor = 0x5bd1e995;
    uint32_t hash = 0x9747b28c ^ (uint32_t)key.size;
    for (; key.size >= 4; key = bytes_drop(key, 4)) {
        uint32_t word = load_le32(key.data) * factor;
        hash = hash * factor ^ (word ^ word >> 24) * factor;
    }
    for (size_t at = 0; at < key.size; at++) {
        hash ^= (uint32_t)key.data[at] << 8 * at;
    }
    if (key.size > 0) hash *= factor;
    hash = (hash ^ hash >> 13) * factor;
    return (hash ^ hash >> 15) & INT32_MAX;
}
