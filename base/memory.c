#include "base/memory.h"

#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>

static void *memory_refuse(size_t count, size_t size, Error *error) {
    error_set(error, ERROR_MEMORY, "out of memory: could not allocate %.0f bytes",
              (double)count * (double)size);
    return NULL;
}

#ifdef __GLIBC__

// From now on, blocks of this size or more are mapped by themselves and unmapped when freed.
static void memory_map_apart(size_t bytes) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static size_t least = SIZE_MAX;
    pthread_mutex_lock(&lock);
    if (bytes < least) {
        least = bytes;
        mallopt(M_MMAP_THRESHOLD, (int)bytes);
        mallopt(M_TRIM_THRESHOLD, (int)MAX(2 * bytes, 4 * MIB));
    }
    pthread_mutex_unlock(&lock);
}

static void memory_trim(void) {
    malloc_trim(0);
}

#else // musl returns large and unused blocks by itself.

static void memory_map_apart(size_t bytes) {
    (void)bytes;
}

static void memory_trim(void) {
}

#endif

void *memory_allocate(size_t count, size_t size, Error *error) {
    void *memory = calloc(MAX(count, 1), MAX(size, 1));
    return memory != NULL ? memory : memory_refuse(count, size, error);
}

void *memory_resize(void *memory, size_t count, size_t size, Error *error) {
    size_t total;
    if (__builtin_mul_overflow(count, size, &total)) return memory_refuse(count, size, error);
    void *resized = realloc(memory, MAX(total, 1));
    return resized != NULL ? resized : memory_refuse(count, size, error);
}

void *memory_reserve_large(size_t count, size_t size, Error *error) {
    size_t total;
    if (__builtin_mul_overflow(count, size, &total) || total < MEMORY_HUGE_PAGE) {
        return memory_resize(NULL, count, size, error);
    }
    // glibc looks for an aligned block's size plus its alignment, so the hole that one leaves in
    // the heap is too small for the next, and the heap would grow for as long as they came and
    // went.
    memory_map_apart(2 * MEMORY_HUGE_PAGE);
    void *memory;
    if (posix_memalign(&memory, MEMORY_HUGE_PAGE, total) != 0) {
        return memory_refuse(count, size, error);
    }
    madvise(memory, total - total % MEMORY_HUGE_PAGE, MADV_HUGEPAGE); // Only advice.
    return memory;
}

void memory_free(void *memory) {
    free(memory);
}

void memory_stop_hoarding(void) {
    memory_map_apart(3 * MIB / 2); // Above a chunk's buffers.
    memory_trim();
}

void memory_return_freed(int64_t now_ms) {
    enum { EVERY_MS = 5000 };
    static atomic_uint last_turn;
    unsigned turn = (unsigned)(now_ms / EVERY_MS);
    if (atomic_exchange(&last_turn, turn) != turn) memory_trim();
}
