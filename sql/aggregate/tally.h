// tally.h: a hash table small enough to be one group's state: 16 bytes, which as zeros are empty,
// and slots in the group's arena. Its keys are either words or bytes, and each has a payload of
// words that start as zeros. A payload's address holds until the next key is added.
#ifndef SQL_AGGREGATE_TALLY_H
#define SQL_AGGREGATE_TALLY_H

#include "base/arena.h"
#include "base/hash.h"

typedef struct {
    uint64_t seed;
    uint32_t key_words, slot_words;
} TallyShape;

enum { TALLY_OF_WORDS = 1, TALLY_OF_BYTES = 2 }; // The words that a key takes in its slot.
enum { TALLY_BITS_MAX = 30 };
enum { TALLY_KEYS_AHEAD = 16 }; // How early `tally_prefetch` is best called.

// A slot begins with its key's word, or with 0 if it is free. Bytes have a word made of their hash
// and size, then their address. The key 0 has a slot apart, after the others, and begins with 1.
typedef struct {
    uint64_t *slots;
    uint32_t count, bits;
} Tally;

TallyShape tally_shape(uint32_t key_words, size_t payload_size);

// Where the search for a word begins. The slots' address is mixed in, because keys that came in
// the order of another table's slots would otherwise pile up.
static inline size_t tally_home(const Tally *tally, const TallyShape *shape, uint64_t word) {
    uint64_t mixed = hash_mix(word ^ shape->seed, HASH_GOLDEN) ^ (uintptr_t)tally->slots;
    return (size_t)(hash_mix(mixed, HASH_GOLDEN) >> (64 - tally->bits));
}

// GCC drops a call that only prefetches, as having no effect, unless it is inlined first.
static ALWAYS_INLINE void tally_prefetch(const Tally *tally, const TallyShape *shape,
                                         uint64_t word) {
    if (tally->slots == NULL) return;
    __builtin_prefetch(tally->slots + tally_home(tally, shape, word) * shape->slot_words);
}

static inline uint64_t tally_word_of_bytes(const TallyShape *shape, Bytes key) {
    return hash_bytes(key, shape->seed) << 32 | (uint32_t)key.size;
}

// Makes room for `count` keys in all, in one step.
MUST_CHECK bool tally_reserve(Tally *tally, const TallyShape *shape, uint32_t count, Arena *arena,
                              Error *error);

MUST_CHECK uint64_t *tally_add_word(Tally *tally, const TallyShape *shape, uint64_t word,
                                    Arena *arena, Error *error);

// Both return the key's payload, after adding the key if it is missing. Bytes are not empty.
MUST_CHECK static inline uint64_t *tally_word(Tally *tally, const TallyShape *shape, uint64_t word,
                                              Arena *arena, Error *error) {
    if (LIKELY(tally->slots != NULL && word != 0)) {
        size_t mask = ((size_t)1 << tally->bits) - 1;
        for (size_t at = tally_home(tally, shape, word);; at = (at + 1) & mask) {
            uint64_t *slot = tally->slots + at * shape->slot_words;
            if (*slot == word) return slot + TALLY_OF_WORDS;
            if (*slot == 0) break;
        }
    }
    return tally_add_word(tally, shape, word, arena, error);
}

MUST_CHECK uint64_t *tally_bytes(Tally *tally, const TallyShape *shape, uint64_t word, Bytes key,
                                 Arena *arena, Error *error);

// Removes every key, and keeps the slots.
void tally_clear(Tally *tally, const TallyShape *shape);

// Start from zeros. Keys come in no particular order.
typedef struct {
    size_t next;
    uint64_t word;
    Bytes bytes;
    const uint64_t *payload;
} TallyCursor;

bool tally_next(const Tally *tally, const TallyShape *shape, TallyCursor *cursor);

#endif
