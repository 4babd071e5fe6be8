// state.h: what the parts of a store share. The table is a cache that is written back: whatever it
// knows of a key is the truth, and the runs answer for the rest.
#ifndef WINDOW_STORE_STATE_H
#define WINDOW_STORE_STATE_H

#include "window/disk/stack.h"
#include "window/store.h"
#include "window/store/ordered.h"
#include "window/store_log.h"
#include "window/table.h"

// The head of an entry in the table.
struct StoreSlot {
    _Alignas(ARENA_ALIGNMENT) int64_t time;
    uint8_t *value; // NULL if it is absent.
    uint32_t size;
    bool is_known;   // The runs have been asked, or need not be.
    bool is_changed; // Since the runs last heard of it.
    bool is_listed;  // Among the ordered entries, or the arrivals.
};

typedef struct {
    Ordered ordered; // Holds every live entry that the runs may lack, but for the arrivals.
    Buffer arrivals; // Slots, which are put in order when a scan starts.
    bool is_kept;    // Those two are; otherwise they are empty.

    Buffer prefix, from;
    Bytes last; // The key last given, until `from` has been moved past it.
    bool is_open, is_placed;
    OrderedPlace place;
    RunMerge merge;
    Arena arena; // What it has read from runs since the store last settled.

    // No live key lies from the first up to the second, so a queue whose front has been deleted is
    // not read through again and again.
    Buffer gap_start, gap_end;
} StoreScan;

struct Store {
    Table table;
    bool is_whole;  // The table has every live entry.
    Buffer changed; // Slots.
    RunStack stack;
    StoreScan scan;
    Allowance allowance;
    size_t tidy_bytes;   // What the table held when it was last checked for garbage.
    uint64_t trip_count; // To the runs, since the table was last whole or emptied.

    StoreLog *log; // NULL if none follows it.
    uint32_t number;
    uint64_t sweep_credit; // The entries that a sweep may read, for the work since the last.
};

static inline Bytes store_slot_key(const StoreSlot *slot) {
    return entry_key((const uint8_t *)slot, sizeof *slot);
}

static inline bool store_slot_is_live(const Store *store, const StoreSlot *slot) {
    return slot->value != NULL && slot->time >= store->stack.expired_before;
}

static inline bool store_entry_is_live(const Store *store, const RunEntry *entry) {
    return entry->value.data != NULL && entry->time >= store->stack.expired_before;
}

static inline void slots_append(Buffer *slots, StoreSlot *slot) {
    buffer_append(slots, (Bytes){(const uint8_t *)&slot, sizeof slot});
}

// Writes the changed entries as a run.
MUST_CHECK bool store_write_changed(Store *store, Error *error);

// log.c: for a store that a log follows.
MUST_CHECK bool store_log_enrol(Store *store, Error *error);
MUST_CHECK bool store_log_tell(Store *store, StoreItem item, Error *error);
MUST_CHECK bool store_log_save(Store *store, Buffer *note, Error *error);

// Gives a slot a copy of the value that the runs have for it.
MUST_CHECK bool store_slot_fill(Store *store, StoreSlot *slot, const RunEntry *entry, Error *error);

// Tells the scan that a slot has been given a value.
MUST_CHECK bool store_scan_notice(Store *store, StoreSlot *slot, Error *error);

// What the scan has given is no longer needed. Then come these: the runs are about to change; the
// table is too.
MUST_CHECK bool store_scan_settle(StoreScan *scan, Error *error);
void store_scan_leave_runs(StoreScan *scan);
void store_scan_leave_table(StoreScan *scan);

void store_scan_release(StoreScan *scan);

#endif
