#include "sql/aggregate/pile.h"

enum { PILE_CHUNK_MIN = 32, PILE_CHUNK_MAX = 64 * 1024 };

bool pile_grow(Pile *pile, size_t size, Arena *arena, Error *error) {
    if ((uint64_t)pile->size + size > PILE_BYTES_MAX) {
        return error_set(error, ERROR_LIMIT, "an aggregate holds more than %zu MiB for one group",
                         PILE_BYTES_MAX / MIB);
    }
    size_t capacity = MIN(MAX(pile->size / 2, PILE_CHUNK_MIN), PILE_CHUNK_MAX);
    capacity = (MAX(capacity, size) + ARENA_ALIGNMENT - 1) & ~(size_t)(ARENA_ALIGNMENT - 1);
    uint8_t *bytes = arena_reserve(arena, capacity + sizeof(PileChunk), error);
    if (bytes == NULL) return false;
    PileChunk *chunk = (void *)(bytes + capacity), *before = pile->newest;
    *chunk = (PileChunk){before == NULL ? chunk : before->next, (uint32_t)capacity, 0};
    if (before != NULL) *before = (PileChunk){chunk, before->capacity, pile->room};
    pile->newest = chunk;
    pile->room = chunk->capacity;
    return true;
}

bool pile_next(const Pile *pile, PileCursor *cursor) {
    if (cursor->chunk == pile->newest) return false;
    const PileChunk *chunk = (cursor->chunk == NULL ? pile->newest : cursor->chunk)->next;
    const uint8_t *end = (const uint8_t *)chunk;
    uint32_t unused = chunk == pile->newest ? pile->room : chunk->unused;
    *cursor = (PileCursor){chunk, bytes_between(end - chunk->capacity, end - unused)};
    return true;
}

void pile_copy(const Pile *pile, void *to) {
    uint8_t *next = to;
    for (PileCursor cursor = {0}; pile_next(pile, &cursor); next += cursor.bytes.size) {
        memcpy(next, cursor.bytes.data, cursor.bytes.size);
    }
}

bool pile_add_all(Pile *pile, const Pile *from, Arena *arena, Error *error) {
    if (from->size == 0) return true;
    uint8_t *room = pile_add(pile, from->size, arena, error);
    if (room != NULL) pile_copy(from, room);
    return room != NULL;
}
