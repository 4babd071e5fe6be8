// reordering.h: puts answered rows back in the order in which they arrived, however many there are.
// A row's failure goes with it, so that it is reported in its place.
#ifndef WINDOW_OVER_REORDERING_H
#define WINDOW_OVER_REORDERING_H

#include "window/results.h"
#include "window/rows.h"
#include "window/sorter.h"

typedef struct {
    RowShape shape;
    Sorter sorter;
    Buffer value; // Scratch.
} Reordering;

Reordering reordering_empty(RowShape shape, Disk *disk);
void reordering_release(Reordering *reordering);

// All of the batch's rows are selected. It allocates from the failures' arena.
MUST_CHECK bool reordering_add(Reordering *reordering, const Batch *batch, const Failures *failures,
                               const uint64_t *numbers, Error *error);

// It is empty afterwards.
MUST_CHECK bool reordering_give(Reordering *reordering, ResultSink sink, Error *error);

#endif
