#include "window/store/ordered.h"

#include "base/memory.h"

enum { LEAF_ENTRIES_MAX = 126 };

struct OrderedLeaf {
    uint32_t count;
    uint8_t *entries[LEAF_ENTRIES_MAX];
};

static inline bool ordered_is_below(const Ordered *ordered, const uint8_t *entry, Bytes key) {
    return bytes_compare(entry_key(entry, ordered->head_size), key) < 0;
}

static inline bool ordered_leaf_is_below(const Ordered *ordered, size_t at, Bytes key) {
    const OrderedLeaf *leaf = ordered->leaves[at];
    return ordered_is_below(ordered, leaf->entries[leaf->count - 1], key);
}

OrderedPlace ordered_seek(const Ordered *ordered, Bytes key) {
    size_t low = 0, high = ordered->leaf_count;
    // Keys often come in order.
    if (high == 0 || ordered_leaf_is_below(ordered, high - 1, key)) return (OrderedPlace){high, 0};
    for (high--; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (ordered_leaf_is_below(ordered, middle, key)) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    const OrderedLeaf *leaf = ordered->leaves[low];
    OrderedPlace place = {low, 0};
    for (uint32_t end = leaf->count - 1; place.at < end;) {
        uint32_t middle = (place.at + end) / 2;
        if (ordered_is_below(ordered, leaf->entries[middle], key)) {
            place.at = middle + 1;
        } else {
            end = middle;
        }
    }
    return place;
}

static OrderedLeaf *ordered_add_leaf(Ordered *ordered, size_t at, Error *error) {
    if (ordered->leaf_count == ordered->capacity) {
        size_t capacity = MAX(2 * ordered->capacity, 4);
        OrderedLeaf **leaves = memory_resize(ordered->leaves, capacity, sizeof *leaves, error);
        if (leaves == NULL) return NULL;
        ordered->leaves = leaves;
        ordered->capacity = capacity;
    }
    OrderedLeaf *leaf = memory_allocate(1, sizeof *leaf, error);
    if (leaf == NULL) return NULL;
    memmove(ordered->leaves + at + 1, ordered->leaves + at,
            (ordered->leaf_count++ - at) * sizeof *ordered->leaves);
    return ordered->leaves[at] = leaf;
}

bool ordered_add(Ordered *ordered, uint8_t *entry, Error *error) {
    OrderedPlace place = ordered_seek(ordered, entry_key(entry, ordered->head_size));
    if (place.at == 0 && place.leaf > 0 &&
        ordered->leaves[place.leaf - 1]->count < LEAF_ENTRIES_MAX) {
        place = (OrderedPlace){place.leaf - 1, ordered->leaves[place.leaf - 1]->count};
    }
    OrderedLeaf *leaf = place.leaf < ordered->leaf_count
                            ? ordered->leaves[place.leaf]
                            : ordered_add_leaf(ordered, place.leaf, error);
    if (leaf == NULL) return false;
    if (leaf->count == LEAF_ENTRIES_MAX) {
        OrderedLeaf *upper = ordered_add_leaf(ordered, place.leaf + 1, error);
        if (upper == NULL) return false;
        upper->count = leaf->count = LEAF_ENTRIES_MAX / 2;
        memcpy(upper->entries, leaf->entries + leaf->count, upper->count * sizeof entry);
        if (place.at > leaf->count) {
            place.at -= leaf->count;
            leaf = upper;
        }
    }
    memmove(leaf->entries + place.at + 1, leaf->entries + place.at,
            (leaf->count++ - place.at) * sizeof entry);
    leaf->entries[place.at] = entry;
    return true;
}

uint8_t *ordered_entry(const Ordered *ordered, OrderedPlace place) {
    return place.leaf < ordered->leaf_count ? ordered->leaves[place.leaf]->entries[place.at] : NULL;
}

void ordered_step(const Ordered *ordered, OrderedPlace *place) {
    if (++place->at == ordered->leaves[place->leaf]->count) {
        *place = (OrderedPlace){place->leaf + 1, 0};
    }
}

void ordered_remove(Ordered *ordered, OrderedPlace *place) {
    OrderedLeaf *leaf = ordered->leaves[place->leaf];
    memmove(leaf->entries + place->at, leaf->entries + place->at + 1,
            (--leaf->count - place->at) * sizeof *leaf->entries);
    if (leaf->count == 0) {
        memory_free(leaf);
        memmove(ordered->leaves + place->leaf, ordered->leaves + place->leaf + 1,
                (--ordered->leaf_count - place->leaf) * sizeof *ordered->leaves);
    } else if (place->at == leaf->count) {
        *place = (OrderedPlace){place->leaf + 1, 0};
    }
}

size_t ordered_bytes(const Ordered *ordered) {
    return ordered->leaf_count * sizeof(OrderedLeaf) + ordered->capacity * sizeof(OrderedLeaf *);
}

void ordered_release(Ordered *ordered) {
    for (size_t at = 0; at < ordered->leaf_count; at++) {
        memory_free(ordered->leaves[at]);
    }
    memory_free(ordered->leaves);
    *ordered = (Ordered){.head_size = ordered->head_size};
}
