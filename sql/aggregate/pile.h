// pile.h: bytes that only grow at the end, as one group's state: 16 bytes, which as zeros are
// empty, and chunks in the group's arena. Nothing is ever moved, so growing leaves nothing behind.
#ifndef SQL_AGGREGATE_PILE_H
#define SQL_AGGREGATE_PILE_H

#include "base/arena.h"

#define PILE_BYTES_MAX (2047 * MIB)

// It follows its bytes, so that adding to them need not touch it.
typedef struct PileChunk PileChunk;
struct PileChunk {
    PileChunk *next; // The newest leads round to the oldest.
    uint32_t capacity, unused;
};

typedef struct {
    PileChunk *newest;
    uint32_t size, room; // Of all the bytes, and what is free in the newest chunk.
} Pile;

MUST_CHECK bool pile_grow(Pile *pile, size_t size, Arena *arena, Error *error);

// Adds `size` bytes in one piece, at least one, for the caller to fill.
MUST_CHECK static inline uint8_t *pile_add(Pile *pile, size_t size, Arena *arena, Error *error) {
    if (UNLIKELY(size > pile->room) && !pile_grow(pile, size, arena, error)) return NULL;
    uint8_t *piece = (uint8_t *)pile->newest - pile->room;
    pile->room -= (uint32_t)size;
    pile->size += (uint32_t)size;
    return piece;
}

// Walks the chunks, oldest first. Start from zeros.
typedef struct {
    const PileChunk *chunk;
    Bytes bytes;
} PileCursor;

bool pile_next(const Pile *pile, PileCursor *cursor);

void pile_copy(const Pile *pile, void *to); // All `size` bytes.

MUST_CHECK bool pile_add_all(Pile *pile, const Pile *from, Arena *arena, Error *error);

#endif
