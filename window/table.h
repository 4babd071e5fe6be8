// table.h: the hash table under every operator: entries, found by key. Nothing is removed from it;
// a closed window drops its whole table. One thread at a time may change it.
#ifndef WINDOW_TABLE_H
#define WINDOW_TABLE_H

#include "window/entries.h"

typedef struct {
    uint32_t hash, number; // The number is 0 in an empty slot.
} TableSlot;

typedef struct {
    Entries entries;
    TableSlot *slots; // Probed in line from the hash's top bits, so growing walks them in order.
    uint32_t slot_bits;
    uint64_t seed;
} Table;

Table table_empty(size_t head_size, const uint8_t *blank); // See `Entries`.
Table table_like(const Table *model);                      // Empty too, and cheaper to make.
void table_release(Table *table);                          // It is empty afterwards.

// Frees the slots early. The entries can still be walked and sorted, but no longer found.
void table_drop_slots(Table *table);

// Finds the entry of each key, adding those that are missing with blank heads.
MUST_CHECK bool table_insert_all(Table *table, const Bytes *keys, uint32_t count, uint8_t **found,
                                 Error *error);

MUST_CHECK static inline uint8_t *table_insert(Table *table, Bytes key, Error *error) {
    uint8_t *entry;
    return table_insert_all(table, &key, 1, &entry, error) ? entry : NULL;
}

uint8_t *table_find(const Table *table, Bytes key); // NULL if it is missing.

// The same for many keys. One whose data is NULL is missing.
void table_find_all(const Table *table, const Bytes *keys, uint32_t count, uint8_t **found);

static inline size_t table_bytes(const Table *table) {
    size_t slot_count = table->slots == NULL ? 0 : (size_t)1 << table->slot_bits;
    return table->entries.arena.held + slot_count * sizeof(TableSlot);
}

#endif
