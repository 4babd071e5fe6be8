// What happens between batches: dropping garbage, writing runs, and reading them back in.
#include "window/disk/holding.h"
#include "window/sorted.h"
#include "window/store/state.h"

#define GARBAGE_BYTES_MIN (64 * KIB)

enum {
    ENTRIES_PER_TRIP = 8,   // So many are read in order for the price of looking one up.
    LOADED_ENTRY_SIZE = 96, // About what an entry takes in memory, beyond its size in a run.
};

// What sorting the changed entries will take is counted too.
static size_t store_bytes(const Store *store) {
    return table_bytes(&store->table) + ordered_bytes(&store->scan.ordered) +
           store->scan.arrivals.capacity + store->changed.capacity +
           store->changed.size / sizeof(StoreSlot *) * SORTED_BYTES_PER_ENTRY;
}

// A dead entry matters only while a run may still have its key alive.
static bool store_slot_matters(const Store *store, const StoreSlot *slot) {
    if (store_slot_is_live(store, slot)) return true;
    return slot->is_changed && store->stack.count > 0;
}

bool store_write_changed(Store *store, Error *error) {
    uint8_t **changed = (void *)store->changed.data;
    size_t count = store->changed.size / sizeof *changed;
    store_scan_leave_runs(&store->scan);
    RunWriter writer = run_stack_writer(&store->stack, count);
    bool written = entries_sort(changed, count, sizeof(StoreSlot), error);
    for (size_t at = 0; written && at < count; at++) {
        StoreSlot *slot = (void *)changed[at];
        RunEntry entry = {store_slot_key(slot), store_slot_value(store, slot), slot->time};
        written = !store_slot_matters(store, slot) ||
                  (run_writer_add(&writer, &entry, error) &&
                   (store->log == NULL ||
                    store_log_tell(store, (StoreItem){entry.key, entry.value, entry.time}, error)));
        slot->is_changed = false;
    }
    buffer_release(&store->changed);
    return run_stack_add(&store->stack, &writer, written, error);
}

bool store_spill(Store *store, Error *error) {
    if (!store_scan_settle(&store->scan, error) || !store_write_changed(store, error)) return false;
    store_scan_leave_table(&store->scan);
    table_release(&store->table);
    store->is_whole = store->stack.count == 0;
    store->tidy_bytes = 0;
    store->trip_count = 0;
    allowance_charge(&store->allowance, 0);
    return true;
}

bool store_flatten(Store *store, Error *error) {
    if (store->is_whole) return store_settle(store, error);
    return store_spill(store, error) && run_stack_flatten(&store->stack, error);
}

static bool store_is_mostly_garbage(const Store *store) {
    size_t wanted = 0;
    EntryWalk walk = {.entries = &store->table.entries};
    for (const StoreSlot *slot; (slot = (const void *)entries_next(&walk)) != NULL;) {
        if (!store_slot_matters(store, slot)) continue;
        wanted += entry_size(sizeof *slot, store_slot_key(slot).size) + slot->size;
    }
    return wanted < store->table.entries.arena.held / 2;
}

// Copies what matters to a new table.
static bool store_tidy(Store *store, Error *error) {
    store_scan_leave_table(&store->scan);
    Table old = store->table;
    table_drop_slots(&old);
    store->table = table_like(&old);
    store->changed.size = 0;
    bool copied = true;
    EntryWalk walk = {.entries = &old.entries};
    for (const StoreSlot *slot; copied && (slot = (const void *)entries_next(&walk)) != NULL;) {
        if (!store_slot_matters(store, slot)) continue;
        RunEntry entry = {store_slot_key(slot), store_slot_value(store, slot), slot->time};
        StoreSlot *copy = (void *)table_insert(&store->table, entry.key, error);
        copied = copy != NULL && store_slot_fill(store, copy, &entry, error);
        if (!copied || !slot->is_changed) continue;
        copy->is_changed = true;
        slots_append(&store->changed, copy);
    }
    table_release(&old);
    return copied && buffer_check(&store->changed, error);
}

// Once going to the runs has cost as much as reading them whole would, that is done, if they fit.
static bool store_is_worth_loading(const Store *store) {
    if (store->is_whole || store->trip_count == 0) return false;
    uint64_t count = run_stack_entry_count(&store->stack);
    return store->trip_count * ENTRIES_PER_TRIP >= count &&
           run_stack_size(&store->stack) + count * LOADED_ENTRY_SIZE <
               disk_spare_bytes(store->stack.disk) / 2;
}

// Keys that share a long start take far more room here than in a run, so it may have to give up.
static bool store_load(Store *store, Error *error) {
    store_scan_leave_runs(&store->scan);
    store_scan_leave_table(&store->scan);
    size_t most = table_bytes(&store->table) + disk_spare_bytes(store->stack.disk);
    RunMerge merge;
    bool well = run_merge_open(&merge, store->stack.runs, store->stack.count, error) &&
                run_merge_start(&merge, error);
    const RunEntry *entry = NULL;
    while (well && (entry = run_merge_entry(&merge)) != NULL && table_bytes(&store->table) < most) {
        StoreSlot *slot = (void *)table_insert(&store->table, entry->key, error);
        well = slot != NULL && (slot->is_known || store_slot_fill(store, slot, entry, error)) &&
               run_merge_step(&merge, error);
    }
    run_merge_close(&merge);
    store->is_whole = well && entry == NULL;
    store->trip_count = 0;
    return well;
}

bool store_settle(Store *store, Error *error) {
    if (!store_scan_settle(&store->scan, error)) return false;
    if (store->table.entries.arena.held >= 2 * store->tidy_bytes + GARBAGE_BYTES_MIN) {
        if (store_is_mostly_garbage(store) && !store_tidy(store, error)) return false;
        store->tidy_bytes = store->table.entries.arena.held;
    }
    if (store_is_worth_loading(store) && !store_load(store, error)) return false;
    return !allowance_charge(&store->allowance, store_bytes(store)) || store_spill(store, error);
}

bool store_save(Store *store, Buffer *note, Error *error) {
    return store_scan_settle(&store->scan, error) && store_write_changed(store, error) &&
           store_settle(store, error) &&
           (store->log != NULL ? store_log_save(store, note, error)
                               : run_stack_save(&store->stack, note, error));
}

bool store_restore(Store *store, Reader *note, Error *error) {
    if (store->log != NULL && !store->log->finds_runs_in_notes) {
        store->stack.expired_before = (int64_t)reader_uint64(note);
        return note_check(note, error);
    }
    CHECK(store->table.entries.count == 0 && store->stack.count == 0);
    bool restored = run_stack_restore(&store->stack, note, error);
    store->is_whole = store->stack.count == 0;
    return restored;
}
