// index.h: rows by key, for joins. An index is a table whose heads are buckets of rows; the rows
// are in the encoding of rows.h, and live in the table's arena.
#ifndef WINDOW_JOIN_INDEX_H
#define WINDOW_JOIN_INDEX_H

#include "base/buffer.h"
#include "window/table.h"

typedef struct {
    int64_t time;
    uint64_t arrival; // Orders the rows of one time.
    uint32_t size;
    bool matched;
    uint8_t data[];
} JoinRow;

typedef struct {
    _Alignas(ARENA_ALIGNMENT) JoinRow **rows;
    uint32_t count, capacity;
    JoinRow *only; // Most keys have one row, which needs no array.
} Bucket;

static inline Table index_empty(void) {
    return table_empty(sizeof(Bucket), NULL);
}

static inline Bucket *index_find(const Table *index, Bytes key) {
    return (void *)table_find(index, key);
}

static inline Bytes join_row_bytes(const JoinRow *row) {
    return (Bytes){row->data, row->size};
}

static inline bool join_row_precedes(const JoinRow *left, const JoinRow *right) {
    return left->time != right->time ? left->time < right->time : left->arrival < right->arrival;
}

// Adds a copy of a row at the end of its key's bucket, with the other members of `model`.
MUST_CHECK Bucket *index_add(Table *index, Bytes key, const JoinRow *model, Bytes row,
                             Error *error);

// Takes out one row with these bytes, if there is one. Its memory stays in the arena.
void bucket_remove(Bucket *bucket, Bytes row);

void bucket_sort(Bucket *bucket);       // By time.
void bucket_place_last(Bucket *bucket); // The same, when only the last row is out of place.

// In a sorted bucket: how many rows have a time before this.
uint32_t bucket_count_before(const Bucket *bucket, int64_t time);

// A heap of pointers to rows, by time. The first is NULL if it is empty.
MUST_CHECK bool row_heap_add(Buffer *heap, JoinRow *row, Error *error);
JoinRow *row_heap_first(const Buffer *heap);
void row_heap_drop_first(Buffer *heap);

#endif
