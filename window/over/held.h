// held.h: rows that wait for their answers. Each is an entry whose key is its parts, arranged so
// that sorting gives the order in which rows are answered:
//
//   whole partitions   partition  peers  ties       operands  row
//   by time            peers      ties   partition  operands  row
#ifndef WINDOW_OVER_HELD_H
#define WINDOW_OVER_HELD_H

#include "window/over/shape.h"

typedef struct {
    uint32_t starts[PART_COUNT]; // Of the parts, as they lie in the key.
    uint32_t turn;               // How many rows were answered before it.
} HeldRow;

static inline Entries held_empty(void) {
    return (Entries){.head_size = sizeof(HeldRow)};
}

static inline HeldRow *held_next(EntryWalk *walk) {
    return (HeldRow *)(void *)entries_next(walk);
}

static inline Bytes held_key(const HeldRow *row) {
    return entry_key((const uint8_t *)row, sizeof *row);
}

// Of a row that is answered by time. INT64_MAX for NULL.
static inline int64_t held_time(const HeldRow *row) {
    const uint8_t *key = held_key(row).data;
    return key[0] == KEY_PRESENT ? key_load_integer(key) : INT64_MAX;
}

static inline size_t held_slot(const OverShape *shape, RowPart part) {
    if (!shape->by_time || part > PART_TIES) return part;
    return part == PART_PARTITION ? PART_TIES : part - 1;
}

static inline Bytes held_part(const OverShape *shape, const HeldRow *row, RowPart part) {
    Bytes key = held_key(row);
    size_t slot = held_slot(shape, part), end = part == PART_ROW ? key.size : row->starts[slot + 1];
    return (Bytes){key.data + row->starts[slot], end - row->starts[slot]};
}

// Adds the selected rows of a batch. `parts` has the vectors of each part but the row.
MUST_CHECK bool held_add_all(Entries *held, const OverShape *shape, const Vector *const *parts,
                             const Batch *batch, Arena *scratch, Error *error);

MUST_CHECK HeldRow *held_copy(Entries *held, const HeldRow *row, Error *error);

// A row's head in a portable form, and the row again from that and its key.
void held_append_head(Buffer *buffer, const HeldRow *row);
MUST_CHECK HeldRow *held_add_stored(Entries *held, Bytes key, Bytes head, Error *error);

// Appends a part of `narrower` in the types of `shape`. ERROR_MISFIT when that cannot be exact.
MUST_CHECK bool held_widen_part(const OverShape *shape, const OverShape *narrower, RowPart part,
                                Bytes bytes, Buffer *buffer, Error *error);

// Copies a row of `narrower`, likewise.
MUST_CHECK HeldRow *held_copy_narrower(Entries *held, const OverShape *shape,
                                       const OverShape *narrower, const HeldRow *row, Error *error);

void held_clear(Entries *held); // Keeps some memory for the next rows.

#endif
