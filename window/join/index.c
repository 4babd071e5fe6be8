#include "window/join/index.h"

#include <stdlib.h>

static bool bucket_make_room(Bucket *bucket, Arena *arena, Error *error) {
    if (bucket->capacity == 0) {
        *bucket = (Bucket){.rows = &bucket->only, .capacity = 1};
    } else if (bucket->count == bucket->capacity) {
        if (bucket->capacity > UINT32_MAX / 2) {
            return error_set(error, ERROR_LIMIT, "a join has too many rows with one key");
        }
        HeldRow **rows = arena_reserve_array(arena, bucket->capacity, 2 * sizeof *rows, error);
        if (rows == NULL) return false;
        bucket->rows = memcpy(rows, bucket->rows, bucket->count * sizeof *rows);
        bucket->capacity *= 2;
    }
    return true;
}

Bucket *index_add(Table *index, Bytes key, const HeldRow *model, Bytes row, Error *error) {
    Arena *arena = &index->entries.arena;
    Bucket *bucket = (void *)table_insert(index, key, error);
    HeldRow *held = bucket == NULL ? NULL : arena_reserve(arena, sizeof *held + row.size, error);
    if (held == NULL || !bucket_make_room(bucket, arena, error)) return NULL;
    *held = (HeldRow){model->time, model->arrival, (uint32_t)row.size, model->matched};
    memcpy(held->data, row.data, row.size);
    bucket->rows[bucket->count++] = held;
    return bucket;
}

void bucket_remove(Bucket *bucket, Bytes row) {
    for (uint32_t at = 0; at < bucket->count; at++) {
        if (!bytes_equal(held_row_bytes(bucket->rows[at]), row)) continue;
        bucket->count--;
        memmove(bucket->rows + at, bucket->rows + at + 1,
                (bucket->count - at) * sizeof *bucket->rows);
        return;
    }
}

static int held_rows_compare(const void *left, const void *right) {
    return held_row_precedes(*(HeldRow *const *)left, *(HeldRow *const *)right) ? -1 : 1;
}

void bucket_sort(Bucket *bucket) {
    if (bucket->count > 1) {
        qsort(bucket->rows, bucket->count, sizeof *bucket->rows, held_rows_compare);
    }
}

void bucket_place_last(Bucket *bucket) {
    uint32_t at = bucket->count - 1;
    HeldRow *last = bucket->rows[at];
    for (; at > 0 && held_row_precedes(last, bucket->rows[at - 1]); at--) {
        bucket->rows[at] = bucket->rows[at - 1];
    }
    bucket->rows[at] = last;
}

uint32_t bucket_count_before(const Bucket *bucket, int64_t time) {
    uint32_t low = 0, high = bucket->count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (bucket->rows[middle]->time < time) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

bool row_heap_add(Buffer *heap, HeldRow *row, Error *error) {
    size_t at = heap->size / sizeof(HeldRow *);
    buffer_append_repeated(heap, 0, sizeof(HeldRow *));
    if (!buffer_check(heap, error)) return false;
    HeldRow **rows = (void *)heap->data;
    for (; at > 0 && held_row_precedes(row, rows[(at - 1) / 2]); at = (at - 1) / 2) {
        rows[at] = rows[(at - 1) / 2];
    }
    rows[at] = row;
    return true;
}

HeldRow *row_heap_first(const Buffer *heap) {
    return heap->size == 0 ? NULL : *(HeldRow **)(void *)heap->data;
}

void row_heap_drop_first(Buffer *heap) {
    HeldRow **rows = (void *)heap->data;
    heap->size -= sizeof(HeldRow *);
    size_t count = heap->size / sizeof(HeldRow *), at = 0;
    HeldRow *last = rows[count];
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && held_row_precedes(rows[child + 1], rows[child]);
        if (!held_row_precedes(rows[child], last)) break;
        rows[at] = rows[child];
    }
    rows[at] = last;
}
