// ordered.h: entries in key order, while they come and go. It is a list of short sorted leaves, and
// holds only pointers. Start with `{.head_size = size}`.
#ifndef WINDOW_STORE_ORDERED_H
#define WINDOW_STORE_ORDERED_H

#include "window/entries.h"

typedef struct OrderedLeaf OrderedLeaf;

typedef struct {
    size_t head_size;
    OrderedLeaf **leaves; // None is empty.
    size_t leaf_count, capacity;
} Ordered;

// Adding an entry moves the others, and so spoils every place.
typedef struct {
    size_t leaf;
    uint32_t at;
} OrderedPlace;

MUST_CHECK bool ordered_add(Ordered *ordered, uint8_t *entry, Error *error); // Its key is new.
OrderedPlace ordered_seek(const Ordered *ordered, Bytes key);                // To it, or the next.
uint8_t *ordered_entry(const Ordered *ordered, OrderedPlace place);          // NULL past the end.

// Both leave the place at the next entry.
void ordered_step(const Ordered *ordered, OrderedPlace *place);
void ordered_remove(Ordered *ordered, OrderedPlace *place);

size_t ordered_bytes(const Ordered *ordered);
void ordered_release(Ordered *ordered); // It is empty afterwards.

#endif
