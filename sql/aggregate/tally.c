#include "sql/aggregate/tally.h"

TallyShape tally_shape(uint32_t key_words, size_t payload_size) {
    return (TallyShape){hash_random_seed(), key_words,
                        key_words + (uint32_t)((payload_size + 7) / 8)};
}

static size_t tally_capacity(const Tally *tally) {
    return tally->slots == NULL ? 0 : (size_t)1 << tally->bits;
}

static uint64_t *tally_slot(const Tally *tally, const TallyShape *shape, size_t at) {
    return tally->slots + at * shape->slot_words;
}

// Counting the one for the key 0, which bytes do not need.
static size_t tally_slot_count(size_t capacity, const TallyShape *shape) {
    return capacity + (capacity > 0 && shape->key_words == TALLY_OF_WORDS);
}

static uint64_t *tally_free_slot(const Tally *tally, const TallyShape *shape, uint64_t word) {
    if (word == 0) return tally_slot(tally, shape, tally_capacity(tally));
    size_t at = tally_home(tally, shape, word), mask = tally_capacity(tally) - 1;
    while (*tally_slot(tally, shape, at) != 0) {
        at = (at + 1) & mask;
    }
    return tally_slot(tally, shape, at);
}

static uint32_t tally_room(uint32_t bits) {
    return (UINT32_C(1) << bits) / 4 * 3;
}

bool tally_reserve(Tally *tally, const TallyShape *shape, uint32_t count, Arena *arena,
                   Error *error) {
    if (count <= tally_room(tally->bits)) return true;
    if (count > tally_room(TALLY_BITS_MAX)) {
        return error_set(error, ERROR_LIMIT, "a group has more than %" PRIu32 " distinct values",
                         tally_room(TALLY_BITS_MAX));
    }
    Tally grown = *tally;
    while (count > tally_room(grown.bits)) {
        grown.bits++;
    }
    grown.slots = arena_allocate_array(arena, tally_slot_count((size_t)1 << grown.bits, shape),
                                       shape->slot_words * sizeof(uint64_t), error);
    if (grown.slots == NULL) return false;
    size_t capacity = tally_capacity(tally);
    for (size_t at = 0; at < tally_slot_count(capacity, shape); at++) {
        const uint64_t *from = tally_slot(tally, shape, at);
        if (at + TALLY_KEYS_AHEAD < capacity) {
            tally_prefetch(&grown, shape, *tally_slot(tally, shape, at + TALLY_KEYS_AHEAD));
        }
        if (*from == 0) continue;
        uint64_t *to = tally_free_slot(&grown, shape, at < capacity ? *from : 0);
        for (uint32_t word = 0; word < shape->slot_words; word++) {
            to[word] = from[word];
        }
    }
    *tally = grown;
    return true;
}

// Returns the slot of a key that was missing.
static uint64_t *tally_claim(Tally *tally, const TallyShape *shape, uint64_t word, Arena *arena,
                             Error *error) {
    if (!tally_reserve(tally, shape, tally->count + 1, arena, error)) return NULL;
    uint64_t *slot = tally_free_slot(tally, shape, word);
    *slot = MAX(word, 1);
    tally->count++;
    return slot;
}

uint64_t *tally_add_word(Tally *tally, const TallyShape *shape, uint64_t word, Arena *arena,
                         Error *error) {
    uint64_t *slot = word == 0 && tally->slots != NULL ? tally_free_slot(tally, shape, 0) : NULL;
    if (slot == NULL || *slot == 0) slot = tally_claim(tally, shape, word, arena, error);
    return slot == NULL ? NULL : slot + TALLY_OF_WORDS;
}

static Bytes tally_slot_bytes(const uint64_t *slot) {
    Bytes bytes = {.size = (uint32_t)slot[0]};
    memcpy(&bytes.data, &slot[1], sizeof bytes.data);
    return bytes;
}

uint64_t *tally_bytes(Tally *tally, const TallyShape *shape, uint64_t word, Bytes key, Arena *arena,
                      Error *error) {
    uint64_t *slot;
    if (tally->slots != NULL) {
        size_t at = tally_home(tally, shape, word), mask = tally_capacity(tally) - 1;
        for (; *(slot = tally_slot(tally, shape, at)) != 0; at = (at + 1) & mask) {
            if (*slot == word && bytes_equal(tally_slot_bytes(slot), key)) {
                return slot + TALLY_OF_BYTES;
            }
        }
    }
    uint8_t *copy = arena_reserve(arena, key.size, error);
    slot = copy == NULL ? NULL : tally_claim(tally, shape, word, arena, error);
    if (slot == NULL) return NULL;
    memcpy(copy, key.data, key.size);
    memcpy(&slot[1], &copy, sizeof copy);
    return slot + TALLY_OF_BYTES;
}

void tally_clear(Tally *tally, const TallyShape *shape) {
    size_t words = tally_slot_count(tally_capacity(tally), shape) * shape->slot_words;
    if (tally->slots != NULL) memset(tally->slots, 0, words * sizeof *tally->slots);
    tally->count = 0;
}

bool tally_next(const Tally *tally, const TallyShape *shape, TallyCursor *cursor) {
    size_t capacity = tally_capacity(tally), end = tally_slot_count(capacity, shape);
    for (size_t at = cursor->next; at < end; at++) {
        const uint64_t *slot = tally_slot(tally, shape, at);
        if (*slot == 0) continue;
        cursor->next = at + 1;
        cursor->word = at < capacity ? *slot : 0;
        if (shape->key_words == TALLY_OF_BYTES) cursor->bytes = tally_slot_bytes(slot);
        cursor->payload = slot + shape->key_words;
        return true;
    }
    return false;
}
