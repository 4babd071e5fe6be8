// entries.h: what every store here is made of. An entry is a fixed head, which belongs to its owner
// (a group's states, say), then a key:
//
//   head[head_size]  uint32 key size  key bytes  padding to 8
//
// Entries are appended to pages in an arena, and never move or go away alone. Each has a 32-bit
// number, which is half the size of a pointer in a hash table.
#ifndef WINDOW_ENTRIES_H
#define WINDOW_ENTRIES_H

#include "base/arena.h"

typedef struct {
    uint8_t *data;
    uint32_t used, size;
} EntryPage;

// Start with `Entries entries = {.head_size = size}`, a multiple of 8. Release its arena to end it.
typedef struct {
    Arena arena; // The owner may allocate from it too.
    size_t head_size, count;
    const uint8_t *blank; // What a new head holds; NULL for zeros.
    EntryPage *pages;
    uint32_t page_count;
} Entries;

// Refuses a key that, with its state, is too large for a table, a store or a run.
MUST_CHECK static inline bool entry_check_size(uint64_t size, Error *error) {
    return LIKELY(size <= 1024 * MIB) ||
           error_set(error, ERROR_LIMIT, "one key's state is above the limit of 1 GiB");
}

enum { ENTRY_OFFSET_BITS = 13 }; // Of a number. They count words; the rest count pages from 1.

// Returns an entry with a blank head. Its number is never 0.
MUST_CHECK uint8_t *entries_add(Entries *entries, Bytes key, uint32_t *number, Error *error);

static inline uint8_t *entries_at(const Entries *entries, uint32_t number) {
    size_t words = number & ((1u << ENTRY_OFFSET_BITS) - 1);
    return entries->pages[(number >> ENTRY_OFFSET_BITS) - 1].data + words * ARENA_ALIGNMENT;
}

static inline Bytes entry_key(const uint8_t *entry, size_t head_size) {
    return (Bytes){entry + head_size + sizeof(uint32_t), load_le32(entry + head_size)};
}

// Most keys are short, and for those a call to memcmp costs more than the comparison.
static ALWAYS_INLINE bool entry_keys_equal(Bytes left, Bytes right) {
    if (left.size != right.size) return false;
    if (left.size < 8 || left.size > 32) return memcmp(left.data, right.data, left.size) == 0;
    size_t last = left.size - 8, second = MIN(last, 8), third = MIN(last, 16);
    return ((load_le64(left.data) ^ load_le64(right.data)) |
            (load_le64(left.data + second) ^ load_le64(right.data + second)) |
            (load_le64(left.data + third) ^ load_le64(right.data + third)) |
            (load_le64(left.data + last) ^ load_le64(right.data + last))) == 0;
}

static inline size_t entry_size(size_t head_size, size_t key_size) {
    size_t size = head_size + sizeof(uint32_t) + key_size;
    return (size + ARENA_ALIGNMENT - 1) & ~(size_t)(ARENA_ALIGNMENT - 1);
}

// Walks entries in the order they were added. Start with `{.entries = entries}`.
typedef struct {
    const Entries *entries;
    uint32_t page, offset;
} EntryWalk;

static inline uint8_t *entries_next(EntryWalk *walk) {
    const Entries *entries = walk->entries;
    if (walk->page == entries->page_count) return NULL;
    const EntryPage *page = &entries->pages[walk->page];
    uint8_t *entry = page->data + walk->offset;
    size_t key_size = entry_key(entry, entries->head_size).size;
    walk->offset += (uint32_t)entry_size(entries->head_size, key_size);
    if (walk->offset == page->used) *walk = (EntryWalk){entries, walk->page + 1, 0};
    return entry;
}

#endif
