// arena.h: an arena is a lifetime: a query, a window or a batch. It has one owner and a byte
// budget, hands out zeroed memory aligned to 8 bytes, and is released whole. Pointers in it lead
// only to data that lives as long. `Arena arena = {0}` is ready for use, with no budget.
#ifndef BASE_ARENA_H
#define BASE_ARENA_H

#include "base/buffer.h"

typedef struct ArenaBlock ArenaBlock;

typedef struct {
    uint8_t *next;      // The free part of the newest block,
    size_t room;        // and its size: a multiple of the alignment.
    ArenaBlock *blocks; // In use, newest first.
    ArenaBlock *spare;  // Kept by `arena_reset`.
    size_t held;        // Bytes in the blocks in use.
    size_t budget;      // The most that `held` may reach, else ERROR_LIMIT; 0 for no limit.
} Arena;

enum { ARENA_ALIGNMENT = 8 };

#if defined(__SANITIZE_ADDRESS__)
#define ARENA_GUARDED 1 // Each piece is fenced, so that the sanitizer sees an overrun.
#elif defined(__has_feature)
#define ARENA_GUARDED __has_feature(address_sanitizer)
#else
#define ARENA_GUARDED 0
#endif

MUST_CHECK void *arena_reserve_slowly(Arena *arena, size_t size, Error *error);

// Memory that is not zeroed, for callers that fill it at once. Not NULL, even for size 0, unless
// it fails.
MUST_CHECK static inline void *arena_reserve(Arena *arena, size_t size, Error *error) {
    if (ARENA_GUARDED || UNLIKELY(size >= arena->room)) {
        return arena_reserve_slowly(arena, size, error);
    }
    size_t rounded = (size + ARENA_ALIGNMENT - 1) & ~(size_t)(ARENA_ALIGNMENT - 1);
    void *piece = arena->next;
    arena->next += rounded;
    arena->room -= rounded;
    return piece;
}

MUST_CHECK static inline void *arena_allocate(Arena *arena, size_t size, Error *error) {
    void *piece = arena_reserve(arena, size, error);
    return piece == NULL ? NULL : memset(piece, 0, size);
}

// The same two for `count` items of `size` bytes; they fail when that overflows.
MUST_CHECK void *arena_reserve_array(Arena *arena, size_t count, size_t size, Error *error);
MUST_CHECK void *arena_allocate_array(Arena *arena, size_t count, size_t size, Error *error);

// Returns an array that holds the `count` items and has room for one more, zeroed. Start from NULL
// and 0, and grow the array by no other means: it doubles when `count` is a power of two.
MUST_CHECK void *arena_grow_array(Arena *arena, void *items, size_t count, size_t size,
                                  Error *error);

// Points `bytes` at a copy in the arena, which a NUL follows.
MUST_CHECK bool arena_keep(Arena *arena, Bytes *bytes, Error *error);

// As `arena_keep`, and the copy is padded.
MUST_CHECK bool arena_keep_padded(Arena *arena, Bytes *bytes, Error *error);
// The same for a buffer's contents, unless a write to it has failed. It releases the buffer.
MUST_CHECK bool arena_keep_buffer(Arena *arena, Buffer *buffer, Bytes *bytes, Error *error);

MUST_CHECK char *arena_printf(Arena *arena, Error *error, const char *format, ...)
    PRINTF_LIKE(3, 4);

// Ends the lifetime but keeps a few MiB of blocks, so that the next batch calls no allocator.
void arena_reset(Arena *arena);

// Frees everything. The arena keeps its budget and may be used again.
void arena_release(Arena *arena);

#endif
