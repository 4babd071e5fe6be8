#include "base/arena.h"

#include <stdio.h>

#include "base/memory.h"

#if ARENA_GUARDED
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)(start), (void)(size))
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void)(start), (void)(size))
#endif

// Blocks double, so that a window with one group stays small. A large arena takes huge pages.
#define BLOCK_BYTES_MIN KIB
#define BLOCK_BYTES_MAX MIB
#define LARGE_ARENA_BYTES (4 * MIB)
#define SPARE_BYTES_MAX (4 * MIB)
#define GUARD_BYTES (ARENA_GUARDED ? 2 * ARENA_ALIGNMENT : 0)

struct ArenaBlock {
    ArenaBlock *older;
    size_t size;
    _Alignas(ARENA_ALIGNMENT) uint8_t data[];
};

static bool arena_refuse(const Arena *arena, Error *error) {
    if (arena->budget == 0) return error_set(error, ERROR_MEMORY, "out of memory");
    return error_set(error, ERROR_LIMIT, "the work needs more than its limit of %zu KiB of memory",
                     arena->budget / KIB);
}

static ArenaBlock *arena_take_spare(Arena *arena, size_t least, size_t most) {
    for (ArenaBlock **link = &arena->spare; *link != NULL; link = &(*link)->older) {
        ArenaBlock *block = *link;
        if (block->size >= least && block->size <= most) {
            *link = block->older;
            return block;
        }
    }
    return NULL;
}

static bool arena_add_block(Arena *arena, size_t needed, Error *error) {
    size_t allowed = (arena->budget == 0 ? SIZE_MAX / 2 : arena->budget) - arena->held;
    if (needed > allowed) return arena_refuse(arena, error);
    ArenaBlock *block = arena_take_spare(arena, needed, allowed);
    if (block == NULL) {
        size_t size = MIN(MAX(arena->held, BLOCK_BYTES_MIN), BLOCK_BYTES_MAX);
        if (arena->held >= LARGE_ARENA_BYTES) size = MEMORY_HUGE_PAGE - sizeof *block;
        size = MAX(MIN(size, allowed) & ~(size_t)(ARENA_ALIGNMENT - 1), needed);
        block = memory_reserve_large(1, sizeof *block + size, error);
        if (block == NULL) return false;
        block->size = size;
    }
    ASAN_POISON_MEMORY_REGION(block->data, block->size);
    block->older = arena->blocks;
    arena->blocks = block;
    arena->held += block->size;
    arena->next = block->data;
    arena->room = block->size;
    return true;
}

void *arena_reserve_slowly(Arena *arena, size_t size, Error *error) {
    if (size > SIZE_MAX / 2) {
        arena_refuse(arena, error);
        return NULL;
    }
    size_t rounded = (MAX(size, 1) + ARENA_ALIGNMENT - 1) & ~(size_t)(ARENA_ALIGNMENT - 1);
    rounded += GUARD_BYTES;
    if (rounded > arena->room && !arena_add_block(arena, rounded, error)) return NULL;
    void *piece = arena->next;
    arena->next += rounded;
    arena->room -= rounded;
    ASAN_UNPOISON_MEMORY_REGION(piece, size);
    return piece;
}

void *arena_reserve_array(Arena *arena, size_t count, size_t size, Error *error) {
    size_t total;
    if (__builtin_mul_overflow(count, size, &total)) total = SIZE_MAX;
    return arena_reserve(arena, total, error);
}

void *arena_allocate_array(Arena *arena, size_t count, size_t size, Error *error) {
    void *items = arena_reserve_array(arena, count, size, error);
    return items == NULL ? NULL : memset(items, 0, count * size);
}

void *arena_grow_array(Arena *arena, void *items, size_t count, size_t size, Error *error) {
    if ((count & (count - 1)) != 0) return items;
    void *grown = arena_allocate_array(arena, MAX(2 * count, 1), size, error);
    if (grown != NULL && count > 0) memcpy(grown, items, count * size);
    return grown;
}

static bool arena_keep_with_zeros(Arena *arena, Bytes *bytes, size_t zeros, Error *error) {
    uint8_t *copy = arena_reserve(arena, bytes->size + zeros, error);
    if (copy == NULL) return false;
    memcpy(copy, bytes->data, bytes->size);
    memset(copy + bytes->size, 0, zeros);
    bytes->data = copy;
    return true;
}

bool arena_keep(Arena *arena, Bytes *bytes, Error *error) {
    return arena_keep_with_zeros(arena, bytes, 1, error);
}

bool arena_keep_padded(Arena *arena, Bytes *bytes, Error *error) {
    return arena_keep_with_zeros(arena, bytes, BYTES_PADDING, error);
}

bool arena_keep_buffer(Arena *arena, Buffer *buffer, Bytes *bytes, Error *error) {
    Bytes contents = buffer_bytes(buffer);
    bool is_kept = buffer_check(buffer, error) && arena_keep_padded(arena, &contents, error);
    buffer_release(buffer);
    *bytes = is_kept ? contents : BYTES("");
    return is_kept;
}

char *arena_printf(Arena *arena, Error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    CHECK(length >= 0);
    char *text = arena_reserve(arena, (size_t)length + 1, error);
    if (text == NULL) return NULL;
    va_start(arguments, format);
    vsnprintf(text, (size_t)length + 1, format, arguments);
    va_end(arguments);
    return text;
}

static void arena_free_blocks(ArenaBlock *block) {
    while (block != NULL) {
        ArenaBlock *older = block->older;
        memory_free(block);
        block = older;
    }
}

void arena_reset(Arena *arena) {
    ArenaBlock *lists[] = {arena->blocks, arena->spare};
    *arena = (Arena){.budget = arena->budget};
    size_t kept = 0;
    for (size_t list = 0; list < COUNT_OF(lists); list++) {
        for (ArenaBlock *block = lists[list], *older; block != NULL; block = older) {
            older = block->older;
            if (block->size > SPARE_BYTES_MAX - kept) {
                memory_free(block);
                continue;
            }
            ASAN_POISON_MEMORY_REGION(block->data, block->size);
            kept += block->size;
            block->older = arena->spare;
            arena->spare = block;
        }
    }
}

void arena_release(Arena *arena) {
    arena_free_blocks(arena->blocks);
    arena_free_blocks(arena->spare);
    *arena = (Arena){.budget = arena->budget};
}
