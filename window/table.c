#include "window/table.h"

#include "base/hash.h"
#include "base/memory.h"

enum {
    SLOT_BITS_MIN = 3,
    SLOT_BITS_MAX = 31,
    SPARSE_SLOT_BITS = 18,
    // Keys are looked up so many at a time, in three sweeps, so that their cache misses overlap.
    SWEEP_KEYS = 128,
};

Table table_empty(size_t head_size, const uint8_t *blank) {
    return (Table){.entries = {.head_size = head_size, .blank = blank}, .seed = hash_random_seed()};
}

Table table_like(const Table *model) {
    return (Table){
        .entries = {.head_size = model->entries.head_size, .blank = model->entries.blank},
        .seed = model->seed};
}

void table_drop_slots(Table *table) {
    memory_free(table->slots);
    table->slots = NULL;
}

void table_release(Table *table) {
    table_drop_slots(table);
    arena_release(&table->entries.arena);
    *table = table_like(table);
}

static inline uint32_t table_hash(const Table *table, Bytes key) {
    return (uint32_t)(hash_bytes(key, table->seed) >> 32);
}

static inline uint32_t table_home(uint32_t hash, uint32_t slot_bits) {
    return hash >> (32 - slot_bits);
}

// A probe that leaves its home slot is a mispredicted branch, so a table is kept sparse while that
// costs little memory.
static size_t table_room(uint32_t slot_bits) {
    size_t quarters = slot_bits < SPARSE_SLOT_BITS ? 1 : slot_bits < SPARSE_SLOT_BITS + 2 ? 2 : 3;
    return ((size_t)1 << slot_bits) / 4 * quarters;
}

static bool table_grow(Table *table, size_t count, Error *error) {
    uint32_t bits = MAX(table->slot_bits, SLOT_BITS_MIN);
    while (table_room(bits) < count) {
        if (bits >= SLOT_BITS_MAX) return error_set(error, ERROR_LIMIT, "too many groups");
        bits++;
    }
    size_t slot_count = (size_t)1 << bits;
    TableSlot *slots = memory_reserve_large(slot_count, sizeof *slots, error);
    if (slots == NULL) return false;
    memset(slots, 0, slot_count * sizeof *slots);
    for (size_t old = 0; table->slots != NULL && old < (size_t)1 << table->slot_bits; old++) {
        if (table->slots[old].number == 0) continue;
        size_t at = table_home(table->slots[old].hash, bits);
        while (slots[at].number != 0) {
            at = (at + 1) & (slot_count - 1);
        }
        slots[at] = table->slots[old];
    }
    memory_free(table->slots);
    table->slots = slots;
    table->slot_bits = bits;
    return true;
}

// Returns the key's slot with its entry, or the empty slot where it belongs with NULL.
static ALWAYS_INLINE TableSlot *table_probe(const Table *table, Bytes key, uint32_t hash,
                                            uint8_t **entry) {
    uint32_t mask = (1u << table->slot_bits) - 1;
    for (uint32_t at = table_home(hash, table->slot_bits);; at = (at + 1) & mask) {
        TableSlot *slot = &table->slots[at];
        *entry = NULL;
        if (slot->number == 0) return slot;
        if (slot->hash != hash) continue;
        *entry = entries_at(&table->entries, slot->number);
        if (LIKELY(entry_keys_equal(entry_key(*entry, table->entries.head_size), key))) return slot;
    }
}

uint8_t *table_find(const Table *table, Bytes key) {
    uint8_t *entry = NULL;
    if (table->slots != NULL) table_probe(table, key, table_hash(table, key), &entry);
    return entry;
}

// The first entry with this hash, which is all but sure to be the key's; else NULL.
static ALWAYS_INLINE uint8_t *table_guess(const Table *table, uint32_t hash) {
    uint32_t mask = (1u << table->slot_bits) - 1;
    for (uint32_t at = table_home(hash, table->slot_bits);; at = (at + 1) & mask) {
        TableSlot slot = table->slots[at];
        if (slot.number == 0) return NULL;
        if (slot.hash == hash) return entries_at(&table->entries, slot.number);
    }
}

static void table_find_sweep(const Table *table, const Bytes *keys, uint32_t count,
                             uint8_t **found) {
    uint32_t hashes[SWEEP_KEYS];
    for (uint32_t at = 0; at < count; at++) {
        hashes[at] = keys[at].data == NULL ? 0 : table_hash(table, keys[at]);
        __builtin_prefetch(&table->slots[table_home(hashes[at], table->slot_bits)]);
    }
    for (uint32_t at = 0; at < count; at++) {
        found[at] = keys[at].data == NULL ? NULL : table_guess(table, hashes[at]);
        if (found[at] != NULL) __builtin_prefetch(found[at] + table->entries.head_size);
    }
    for (uint32_t at = 0; at < count; at++) {
        if (found[at] != NULL) table_probe(table, keys[at], hashes[at], &found[at]);
    }
}

void table_find_all(const Table *table, const Bytes *keys, uint32_t count, uint8_t **found) {
    if (table->slots == NULL) {
        memset(found, 0, count * sizeof *found);
        return;
    }
    for (uint32_t done = 0; done < count; done += SWEEP_KEYS) {
        table_find_sweep(table, keys + done, MIN(count - done, SWEEP_KEYS), found + done);
    }
}

static uint8_t *table_insert_hashed(Table *table, Bytes key, uint32_t hash, Error *error) {
    uint8_t *entry;
    TableSlot *slot = table_probe(table, key, hash, &entry);
    if (entry != NULL) return entry;
    slot->hash = hash;
    return entries_add(&table->entries, key, &slot->number, error);
}

static bool table_insert_sweep(Table *table, const Bytes *keys, uint32_t count, uint8_t **found,
                               Error *error) {
    const Table fixed = *table; // A copy, which the stores below cannot be taken to change.
    size_t head_size = fixed.entries.head_size;
    uint32_t hashes[SWEEP_KEYS];
    for (uint32_t at = 0; at < count; at++) {
        hashes[at] = table_hash(&fixed, keys[at]);
        __builtin_prefetch(&fixed.slots[table_home(hashes[at], fixed.slot_bits)]);
    }
    for (uint32_t at = 0; at < count; at++) {
        found[at] = table_guess(&fixed, hashes[at]);
        if (found[at] == NULL) continue;
        __builtin_prefetch(found[at]);
        __builtin_prefetch(found[at] + head_size + keys[at].size);
    }
    for (uint32_t at = 0; at < count; at++) {
        if (found[at] != NULL && entry_keys_equal(entry_key(found[at], head_size), keys[at])) {
            continue;
        }
        found[at] = table_insert_hashed(table, keys[at], hashes[at], error);
        if (found[at] == NULL) return false;
    }
    return true;
}

bool table_insert_all(Table *table, const Bytes *keys, uint32_t count, uint8_t **found,
                      Error *error) {
    for (uint32_t done = 0; done < count; done += SWEEP_KEYS) {
        uint32_t sweep = MIN(count - done, SWEEP_KEYS);
        size_t most = table->entries.count + sweep;
        if (most > table_room(table->slot_bits) && !table_grow(table, most, error)) return false;
        if (!table_insert_sweep(table, keys + done, sweep, found + done, error)) return false;
    }
    return true;
}
