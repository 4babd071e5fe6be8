// sorted.h: entries in key order. Each store is sorted by itself, so several can be sorted at once,
// and reading merges them. The entries stay where they are. Among several stores, no key may be a
// prefix of another, which base/key.h sees to.
#ifndef WINDOW_SORTED_H
#define WINDOW_SORTED_H

#include "window/entries.h"

enum { SORTED_BYTES_PER_ENTRY = 32 }; // The memory that sorting takes.

typedef struct SortedRun SortedRun;

typedef struct {
    size_t head_size;
    SortedRun *runs; // A heap, by each run's next key.
    size_t run_count, live_count;
} Sorted;

// The stores have one head size. Large ones are sorted on up to `thread_count` threads.
MUST_CHECK bool sorted_open(Sorted *sorted, const Entries *const *stores, size_t count,
                            uint32_t thread_count, Error *error);

// NULL after the last. Entries with equal keys come together, in no particular order.
uint8_t *sorted_next(Sorted *sorted);

void sorted_close(Sorted *sorted); // Also after `sorted_open` has failed.

// Sorts a list of some entries in place.
MUST_CHECK bool entries_sort(uint8_t **entries, size_t count, size_t head_size, Error *error);

#endif
