// outlet.h: the way out of an operator that keeps rows as bytes. It gathers results, each made of
// a left and a right row in the form of window/rows.h, and hands them on as batches.
#ifndef ENGINE_CHANGE_OUTLET_H
#define ENGINE_CHANGE_OUTLET_H

#include "engine/change/change.h"
#include "engine/operator/pairing.h"

// What an operator keeps of each side's rows: the columns that are read above it.
typedef struct {
    RowShape of[2];
} SideShapes;

MUST_CHECK bool side_shapes_make(SideShapes *shapes, const PlanNode *node, Arena *arena,
                                 Error *error);

// The note lets `side_shapes_restore` refuse rows that were kept with other columns.
void side_shapes_save(const SideShapes *shapes, Buffer *note);
MUST_CHECK bool side_shapes_restore(const SideShapes *shapes, Reader *note, Error *error);

// A side whose data is NULL is NULL throughout.
typedef struct {
    Bytes of[2];
} RowPair;

static inline RowPair row_pair(Side side, Bytes own, Bytes other) {
    return side == SIDE_LEFT ? (RowPair){{own, other}} : (RowPair){{other, own}};
}

// What made a result.
typedef struct {
    int64_t stamp;
    uint32_t partition;
    uint32_t row; // Of the driver, whose other lanes the result takes; or VECTOR_NO_ROW.
} Cause;

static inline Cause cause_of(const Batch *batch, uint32_t row) {
    return (Cause){batch->lanes[LANE_STAMP]->integers[row], change_partition(batch, row), row};
}

typedef struct OutletRows OutletRows;

// Set the first four members. The bytes of its rows must last until it is flushed or closed.
typedef struct {
    const Operator *from;
    const SideShapes *shapes;
    const Batch *driver; // May be NULL.
    Work *work;
    OutletRows *rows;
    uint32_t count;
    Arena arena;
} Outlet;

MUST_CHECK bool outlet_insert(Outlet *outlet, RowPair row, Cause cause, Error *error);

// A table's row changes. `before` and `after` are NULL where there is no such row; `identity` has
// at least its keys, and is for a tombstone.
MUST_CHECK bool outlet_replace(Outlet *outlet, const RowPair *before, const RowPair *after,
                               RowPair identity, Cause cause, Error *error);

MUST_CHECK bool outlet_flush(Outlet *outlet, Error *error);

// Flushes if `is_well`, and frees the outlet in any case. True if all is still well.
MUST_CHECK bool outlet_close(Outlet *outlet, bool is_well, Error *error);

#endif
