// rows.h: whole rows as bytes, for the operators that hold rows: sorts, joins and OVER. A row is
// its columns and then its lanes, each in the encoding of base/key.h.
#ifndef WINDOW_ROWS_H
#define WINDOW_ROWS_H

#include "base/batch.h"
#include "base/key.h"

typedef struct {
    const Type *row;
    LaneSet lanes;
} RowShape;

// One for each selected row, in the order of the selection. Columns that the shape has as unused
// are left out, whatever the batch holds there.
MUST_CHECK Bytes *rows_encode(RowShape shape, const Batch *batch, Arena *arena, Error *error);

// Makes a batch that borrows from the rows. One of size 0 whose data is NULL is NULL throughout.
MUST_CHECK bool rows_decode(RowShape shape, const Bytes *rows, uint32_t count, Batch *batch,
                            Arena *arena, Error *error);

// Appends a row of `narrower` in the types of `shape`. ERROR_MISFIT when that cannot be exact.
MUST_CHECK bool row_widen(RowShape shape, RowShape narrower, Bytes row, Buffer *buffer,
                          Error *error);

#endif
