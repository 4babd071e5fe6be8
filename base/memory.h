// memory.h: the only door to the heap, so that running out of it is an ordinary error. Most code
// wants an `Arena` or a `Buffer` instead.
#ifndef BASE_MEMORY_H
#define BASE_MEMORY_H

#include "base/error.h"

MUST_CHECK void *memory_allocate(size_t count, size_t size, Error *error); // Zeroed.

// As realloc: new bytes are not zeroed, and on failure `memory` is untouched.
MUST_CHECK void *memory_resize(void *memory, size_t count, size_t size, Error *error);

// For large tables that are read at random: from MEMORY_HUGE_PAGE bytes on, it asks the kernel for
// huge pages, which spare most page faults and TLB misses. Not zeroed.
#define MEMORY_HUGE_PAGE (2 * MIB)
MUST_CHECK void *memory_reserve_large(size_t count, size_t size, Error *error);

void memory_free(void *memory);

// From now on large blocks go back to the kernel when they are freed. Otherwise glibc learns to
// keep them, which is quicker, but a process that refills its tables holds three times their size.
void memory_stop_hoarding(void);

// Gives the kernel the pages that have been freed, or glibc would keep all that the largest backlog
// took for as long as the process runs. Any thread may call it often: it acts every few seconds.
void memory_return_freed(int64_t now_ms);

#endif
