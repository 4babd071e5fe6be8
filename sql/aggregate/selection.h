// selection.h: finds the word at a place in sorted order, in linear time whatever the input.
#ifndef SQL_AGGREGATE_SELECTION_H
#define SQL_AGGREGATE_SELECTION_H

#include "base/common.h"

typedef struct {
    uint64_t word, next; // `next` is at the following place; after the last, it is `word` again.
} Neighbours;

// `place` counts from 0. `spare` has room for `count` words, and may not be `words`.
Neighbours words_select(const uint64_t *words, size_t count, size_t place, uint64_t *spare);

#endif
