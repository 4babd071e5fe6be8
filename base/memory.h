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

#endif
