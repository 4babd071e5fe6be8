#include "engine/push/ring.h"

#include "base/memory.h"

enum { BLOCK_SIZE_MIN = 2048 }; // Small, since a thousand quiet queries each hold one.

struct RingBlock {
    RingBlock *next;
    uint64_t start;
    size_t size, capacity;
    uint32_t cursor_count;
    uint8_t data[];
};

static bool ring_grow(Ring *ring, size_t capacity, Error *error) {
    RingBlock *block = memory_resize(NULL, 1, sizeof *block + capacity, error);
    if (block == NULL) return false;
    *block = (RingBlock){.start = ring->end, .capacity = capacity};
    *(ring->last == NULL ? &ring->first : &ring->last->next) = block;
    ring->last = block;
    ring->held_bytes += capacity;
    return true;
}

static void ring_trim(Ring *ring) {
    while (ring->end > ring->kept_until && ring->first != ring->last &&
           ring->first->cursor_count == 0) {
        RingBlock *passed = ring->first;
        ring->first = passed->next;
        ring->start = ring->first->start;
        ring->held_bytes -= passed->capacity;
        memory_free(passed);
    }
}

bool ring_open(Ring *ring, uint64_t kept_until, Error *error) {
    *ring = (Ring){.kept_until = kept_until};
    return ring_grow(ring, 0, error);
}

void ring_close(Ring *ring) {
    for (RingBlock *block; (block = ring->first) != NULL;) {
        ring->first = block->next;
        memory_free(block);
    }
    *ring = (Ring){0};
}

bool ring_append(Ring *ring, Bytes lines, Error *error) {
    if (lines.size > ring->last->capacity - ring->last->size &&
        !ring_grow(ring, MAX(lines.size, BLOCK_SIZE_MIN), error)) {
        return false;
    }
    memcpy(ring->last->data + ring->last->size, lines.data, lines.size);
    ring->last->size += lines.size;
    ring->end += lines.size;
    ring_trim(ring);
    return true;
}

void ring_enter(Ring *ring, RingCursor *cursor, bool at_start) {
    *cursor = at_start ? (RingCursor){ring->first, 0} : (RingCursor){ring->last, ring->last->size};
    cursor->block->cursor_count++;
    if (!at_start) ring->furthest = ring->end;
}

void ring_leave(Ring *ring, RingCursor *cursor) {
    cursor->block->cursor_count--;
    cursor->block = NULL;
    ring_trim(ring);
}

bool ring_read(Ring *ring, RingCursor *cursor, size_t size, Buffer *lines) {
    for (size_t taken = 0;;) {
        RingBlock *block = cursor->block;
        Bytes rest = {block->data + cursor->offset, block->size - cursor->offset};
        if (taken > 0 && taken + rest.size > size) break;
        buffer_append(lines, rest);
        taken += rest.size;
        cursor->offset = block->size;
        if (block->next == NULL) break;
        block->cursor_count--;
        *cursor = (RingCursor){block->next, 0};
        block->next->cursor_count++;
    }
    uint64_t place = cursor->block->start + cursor->offset;
    ring->furthest = MAX(ring->furthest, place);
    ring_trim(ring);
    return place < ring->end;
}

void ring_forget(Ring *ring) {
    ring->kept_until = 0;
    ring_trim(ring);
}
