#include "base/memory.h"

#include <stdlib.h>
#include <sys/mman.h>

static void *memory_refuse(size_t count, size_t size, Error *error) {
    error_set(error, ERROR_MEMORY, "out of memory: could not allocate %.0f bytes",
              (double)count * (double)size);
    return NULL;
}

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
