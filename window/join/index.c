#include "window/join/index.h"

#include <stdlib.h>

static bool bucket_make_room(Bucket *bucket, Arena *arena, Error *error) {
    if (bucket->capacity == 0) {
        *bucket = (Bucket){.rows = &bucket->only, .capacity = 1};
    } else if (bucket->count == bucket->capacity) {
        if (bucket->capacity > UINT32_MAX / 2) {
            return error_set(error, ERROR_LIMIT,
                             "a join has more than %" PRIu32 " rows with one key",
                             bucket->capacity);
        }
        JoinRow **rows = arena_reserve_array(arena, bucket->capacity, 2 * sizeof *rows, error);
        if (rows == NULL) return false;
        bucket->rows = memcpy(rows, bucket->rows, bucket->count * sizeof *rows);
        bucket->capacity *= 2;
    }
    return true;
}

Bucket *index_add(Table *index, Bytes key, const JoinRow *model, Bytes row, Error *error) {
    Arena *arena = &index->entries.arena;
    Bucket *bucket = (void *)table_insert(index, key, error);
    JoinRow *held = bucket == NULL ? NULL : arena_reserve(arena, sizeof *held + row.size, error);
    if (held == NULL || !bucket_make_room(bucket, arena, error)) return NULL;
    *held = (JoinRow){model->time, model->arrival, (uint32_t)row.size, model->matched};
    memcpy(held->data, row.data, row.size);
    bucket->rows[bucket->count++] = held;
    return bucket;
}

void bucket_remove(Bucket *bucket, Bytes row) {
    for (uint32_t at = 0; at < bucket->count; at++) {
        if (!bytes_equal(join_row_bytes(bucket->rows[at]), row)) continue;
        bucket->count--;
        memmove(bucket->rows + at, bucket->rows + at + 1,
                (bucket->count - at) * sizeof *bucket->rows);
        return;
    }
}

static int join_rows_compare(const void *left, const void *right) {
    return join_row_precedes(*(JoinRow *const *)left, *(JoinRow *const *)right) ? -1 : 1;
}

void bucket_sort(Bucket *bucket) {
    if (bucket->count > 1) {
        qsort(bucket->rows, bucket->count, sizeof *bucket->rows, join_rows_compare);
    }
}

void bucket_place_last(Bucket *bucket) {
    uint32_t at = bucket->count - 1;
    JoinRow *last = bucket->rows[at];
    for (; at > 0 && join_row_precedes(last, bucket->rows[at - 1]); at--) {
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

bool row_heap_add(Buffer *heap, JoinRow *row, Error *error) {
    size_t at = heap->size / sizeof(JoinRow *);
    buffer_append_repeated(heap, 0, sizeof(JoinRow *));
    if (!buffer_check(heap, error)) return false;
    JoinRow **rows = (void *)heap->data;
    for (; at > 0 && join_row_precedes(row, rows[(at - 1) / 2]); at = (at - 1) / 2) {
        rows[at] = rows[(at - 1) / 2];
    }
    rows[at] = row;
    return true;
}

JoinRow *row_heap_first(const Buffer *heap) {
    return heap->size == 0 ? NULL : *(JoinRow **)(void *)heap->data;
}

void row_heap_drop_first(Buffer *heap) {
    JoinRow **rows = (void *)heap->data;
    heap->size -= sizeof(JoinRow *);
    size_t count = heap->size / sizeof(JoinRow *), at = 0;
    JoinRow *last = rows[count];
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && join_row_precedes(rows[child + 1], rows[child]);
        if (!join_row_precedes(rows[child], last)) break;
        rows[at] = rows[child];
    }
    rows[at] = last;
}
