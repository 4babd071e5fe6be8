#include "window/image.h"

#include "base/memory.h"
#include "window/store/state.h"

struct Image {
    atomic_uint share_count;
    int64_t expired_before;
    size_t run_count;
    DiskRun *runs[]; // Oldest first.
};

Image *image_take(Store *store, Error *error) {
    if (!store_spill(store, error)) return NULL;
    const RunStack *stack = &store->stack;
    Image *image = memory_allocate(1, sizeof *image + stack->count * sizeof(DiskRun *), error);
    if (image == NULL) return NULL;
    image->share_count = 1;
    image->expired_before = stack->expired_before;
    for (; image->run_count < stack->count; image->run_count++) {
        image->runs[image->run_count] = stack->runs[image->run_count];
        if (!run_share(stack->runs[image->run_count], error)) {
            image_let_go(image);
            return NULL;
        }
    }
    return image;
}

Image *image_share(Image *image) {
    image->share_count++;
    return image;
}

void image_let_go(Image *image) {
    if (image == NULL || --image->share_count > 0) return;
    for (size_t at = 0; at < image->run_count; at++) {
        run_destroy(image->runs[at]);
    }
    memory_free(image);
}

static bool image_shows(const Image *image, const RunEntry *entry) {
    return entry->value.data != NULL && entry->time >= image->expired_before;
}

bool image_get(const Image *image, Bytes key, Bytes *value, Arena *arena, Error *error) {
    FilterKey filtered = filter_key(key);
    bool is_read = true, is_found = false;
    *value = (Bytes){0};
    for (size_t at = image->run_count; is_read && !is_found && at-- > 0;) {
        bool may_hold;
        if (!run_may_hold(image->runs[at], filtered, &may_hold, error)) return false;
        if (!may_hold) continue;
        RunCursor cursor = {.run = image->runs[at]};
        is_read = run_cursor_seek(&cursor, key, error);
        is_found = is_read && cursor.has_entry && bytes_equal(cursor.entry.key, key);
        if (is_found && image_shows(image, &cursor.entry)) {
            *value = cursor.entry.value;
            is_read = arena_keep_padded(arena, value, error);
        }
        run_cursor_release(&cursor);
    }
    return is_read;
}

bool image_seek(ImageScan *scan, Bytes from, Error *error) {
    scan->has_last = false;
    return (scan->merge.count > 0 ||
            run_merge_borrow(&scan->merge, scan->image->runs, scan->image->run_count, error)) &&
           run_merge_seek(&scan->merge, from, error);
}

bool image_next(ImageScan *scan, Bytes until, StoreItem *item, Error *error) {
    *item = (StoreItem){0};
    for (const RunEntry *entry; (entry = run_merge_entry(&scan->merge)) != NULL;) {
        if (!scan->has_last || !bytes_equal(entry->key, buffer_bytes(&scan->last))) {
            if (bytes_compare(entry->key, until) >= 0) return true;
            scan->has_last = true;
            scan->last.size = 0;
            buffer_append(&scan->last, entry->key);
            if (!buffer_check(&scan->last, error)) return false;
            if (image_shows(scan->image, entry)) {
                *item = (StoreItem){entry->key, entry->value, entry->time};
                return true;
            }
        }
        if (!run_merge_step(&scan->merge, error)) return false;
    }
    return true;
}

void image_scan_release(ImageScan *scan) {
    run_merge_close(&scan->merge);
    buffer_release(&scan->last);
}
