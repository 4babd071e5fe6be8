// Reading in key order: the table's ordered entries, merged with the runs unless it is whole.
#include "window/sorted.h"
#include "window/store/state.h"

enum { GAP_KEYS_MIN = 32 };

static void buffer_set(Buffer *buffer, Bytes bytes) {
    buffer->size = 0;
    buffer_append(buffer, bytes);
}

static bool store_scan_gap_holds(const StoreScan *scan, Bytes key) {
    return scan->gap_end.size > 0 && bytes_compare(key, buffer_bytes(&scan->gap_end)) < 0 &&
           bytes_compare(key, buffer_bytes(&scan->gap_start)) >= 0;
}

bool store_scan_notice(Store *store, StoreSlot *slot, Error *error) {
    StoreScan *scan = &store->scan;
    if (store_scan_gap_holds(scan, store_slot_key(slot))) {
        buffer_set(&scan->gap_end, store_slot_key(slot));
        if (!buffer_check(&scan->gap_end, error)) return false;
    }
    if (!scan->is_kept || slot->is_listed) return true;
    slot->is_listed = true;
    slots_append(&scan->arrivals, slot);
    return buffer_check(&scan->arrivals, error);
}

static bool store_scan_list(Store *store, Error *error) {
    StoreScan *scan = &store->scan;
    bool is_first = !scan->is_kept;
    scan->is_kept = true;
    EntryWalk walk = {.entries = &store->table.entries};
    for (StoreSlot *slot; is_first && (slot = (void *)entries_next(&walk)) != NULL;) {
        slot->is_listed = store_slot_is_live(store, slot);
        if (slot->is_listed) slots_append(&scan->arrivals, slot);
    }
    if (!buffer_check(&scan->arrivals, error)) return false;
    uint8_t **arrivals = (void *)scan->arrivals.data;
    size_t count = scan->arrivals.size / sizeof *arrivals;
    if (is_first && !entries_sort(arrivals, count, sizeof(StoreSlot), error)) return false;
    for (size_t at = 0; at < count; at++) {
        if (!ordered_add(&scan->ordered, arrivals[at], error)) return false;
    }
    scan->arrivals.size = 0;
    if (is_first) buffer_release(&scan->arrivals);
    return true;
}

bool store_seek(Store *store, Bytes prefix, Bytes from, Error *error) {
    StoreScan *scan = &store->scan;
    buffer_set(&scan->prefix, prefix);
    buffer_set(&scan->from, from.size > 0 && bytes_compare(from, prefix) > 0 ? from : prefix);
    scan->last = (Bytes){0};
    scan->is_open = true;
    scan->is_placed = false;
    return buffer_check(&scan->prefix, error) && buffer_check(&scan->from, error);
}

static bool store_scan_place(Store *store, Error *error) {
    StoreScan *scan = &store->scan;
    if (!store_scan_list(store, error)) return false;
    Bytes from = buffer_bytes(&scan->from);
    if (store_scan_gap_holds(scan, from)) from = buffer_bytes(&scan->gap_end);
    scan->place = ordered_seek(&scan->ordered, from);
    scan->is_placed = true;
    if (store->is_whole) return true;
    store->trip_count += store->stack.count;
    return (scan->merge.count > 0 ||
            run_merge_open(&scan->merge, store->stack.runs, store->stack.count, error)) &&
           run_merge_seek(&scan->merge, from, error);
}

// The next live entry of the table that has the prefix, or NULL. Dead ones leave the list.
static StoreSlot *store_scan_peek(Store *store) {
    StoreScan *scan = &store->scan;
    for (StoreSlot *slot; (slot = (void *)ordered_entry(&scan->ordered, scan->place)) != NULL;) {
        if (store_slot_is_live(store, slot)) {
            bool is_within = bytes_start_with(store_slot_key(slot), buffer_bytes(&scan->prefix));
            return is_within ? slot : NULL;
        }
        slot->is_listed = false;
        ordered_remove(&scan->ordered, &scan->place);
    }
    return NULL;
}

static StoreItem store_slot_item(const Store *store, const StoreSlot *slot) {
    return (StoreItem){store_slot_key(slot), store_slot_value(store, slot), slot->time};
}

// Takes all of the runs' entries for their next key, whose value may turn out to be absent.
static bool store_scan_take_stored(Store *store, StoreItem *item, Error *error) {
    StoreScan *scan = &store->scan;
    const RunEntry *entry = run_merge_entry(&scan->merge);
    const StoreSlot *slot = (const void *)table_find(&store->table, entry->key);
    if (slot != NULL) {
        *item = store_slot_item(store, slot);
    } else {
        *item = (StoreItem){entry->key, entry->value, entry->time};
        if (!store_entry_is_live(store, entry)) item->value = (Bytes){0};
        if (!arena_keep(&scan->arena, &item->key, error) ||
            (item->value.data != NULL && !arena_keep(&scan->arena, &item->value, error))) {
            return false;
        }
    }
    do {
        if (!run_merge_step(&scan->merge, error)) return false;
        entry = run_merge_entry(&scan->merge);
    } while (entry != NULL && bytes_equal(entry->key, item->key));
    return true;
}

static bool store_scan_note_gap(StoreScan *scan, Bytes end, Error *error) {
    buffer_set(&scan->gap_start, buffer_bytes(&scan->from));
    buffer_set(&scan->gap_end, end);
    return buffer_check(&scan->gap_start, error) && buffer_check(&scan->gap_end, error);
}

bool store_next(Store *store, StoreItem *item, Error *error) {
    StoreScan *scan = &store->scan;
    *item = (StoreItem){0};
    if (!scan->is_open) return true;
    bool is_first = !scan->is_placed;
    if (is_first && !store_scan_place(store, error)) return false;
    const StoreSlot *slot = store_scan_peek(store);
    for (size_t passed = 1; item->value.data == NULL; passed++) {
        const RunEntry *entry = run_merge_entry(&scan->merge);
        if (entry != NULL && !bytes_start_with(entry->key, buffer_bytes(&scan->prefix))) {
            entry = NULL;
        }
        if (entry == NULL && slot == NULL) {
            *item = (StoreItem){0};
            scan->is_open = false;
            return true;
        }
        int order = entry == NULL  ? -1
                    : slot == NULL ? 1
                                   : bytes_compare(store_slot_key(slot), entry->key);
        if (order <= 0) {
            *item = store_slot_item(store, slot);
            ordered_step(&scan->ordered, &scan->place);
        }
        if (order >= 0 && !store_scan_take_stored(store, item, error)) return false;
        if (is_first && passed % GAP_KEYS_MIN == 0 &&
            !store_scan_note_gap(scan, item->key, error)) {
            return false;
        }
    }
    scan->last = item->key;
    return true;
}

bool store_visit(Store *store, StoreVisitor *visit, void *context, Error *error) {
    if (!store_seek(store, BYTES(""), BYTES(""), error)) return false;
    size_t count = 0;
    for (StoreItem item; store_next(store, &item, error);) {
        if (item.value.data == NULL) return store_settle(store, error);
        if (!visit(context, item, error) || !store_settle_often(store, &count, error)) break;
    }
    return false;
}

bool store_scan_settle(StoreScan *scan, Error *error) {
    if (scan->is_open && scan->last.data != NULL) {
        buffer_set(&scan->from, scan->last);
        buffer_append_byte(&scan->from, 0);
    }
    scan->last = (Bytes){0};
    if (scan->arena.held > 0) arena_release(&scan->arena);
    return buffer_check(&scan->from, error);
}

void store_scan_leave_runs(StoreScan *scan) {
    run_merge_close(&scan->merge);
    scan->is_placed = false;
}

void store_scan_leave_table(StoreScan *scan) {
    ordered_release(&scan->ordered);
    buffer_release(&scan->arrivals);
    scan->is_kept = scan->is_placed = false;
}

void store_scan_release(StoreScan *scan) {
    store_scan_leave_runs(scan);
    store_scan_leave_table(scan);
    arena_release(&scan->arena);
    Buffer *buffers[] = {&scan->prefix, &scan->from, &scan->gap_start, &scan->gap_end};
    for (size_t at = 0; at < COUNT_OF(buffers); at++) {
        buffer_release(buffers[at]);
    }
}
