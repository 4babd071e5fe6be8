// store.h: an ordered map from bytes to bytes that can be saved, and can outgrow memory: an arena
// hash table in front of runs on disk. One thread at a time may use it, even to read. An empty one
// holds a few hundred bytes, and only one that is scanned pays for order.
//
// Work goes a batch at a time, and each batch ends with `store_settle`. Until then, every slot, key
// and value that the store has handed out stays valid, even if its key is put again or deleted.
// A value whose data is NULL is absent. Values are not aligned or padded.
//
// Each entry has a time, in any unit, and is gone once `store_expire` has reached that.
#ifndef WINDOW_STORE_H
#define WINDOW_STORE_H

#include "window/disk/disk.h"

#define STORE_FOREVER INT64_MAX // The time of an entry that never expires.

typedef struct Store Store;

MUST_CHECK Store *store_create(Disk *disk, Error *error);
void store_destroy(Store *store); // Accepts NULL.

// Looks many keys up with their cache misses overlapped. A key whose data is NULL finds nothing.
MUST_CHECK bool store_get_all(Store *store, const Bytes *keys, uint32_t count, Bytes *values,
                              Error *error);

MUST_CHECK static inline bool store_get(Store *store, Bytes key, Bytes *value, Error *error) {
    return store_get_all(store, &key, 1, value, error);
}

// Both the key and the value are copied.
MUST_CHECK bool store_put(Store *store, Bytes key, Bytes value, int64_t time, Error *error);
MUST_CHECK bool store_delete(Store *store, Bytes key, Error *error);

// A key's place, whether or not it has a value: for reading and changing it with one look-up.
// Equal keys share a slot, so each row of a batch sees what the rows before it did.
typedef struct StoreSlot StoreSlot;

MUST_CHECK bool store_find_slots(Store *store, const Bytes *keys, uint32_t count, StoreSlot **slots,
                                 Error *error);
Bytes store_slot_value(const Store *store, const StoreSlot *slot);

// An absent value deletes.
MUST_CHECK bool store_slot_put(Store *store, StoreSlot *slot, Bytes value, int64_t time,
                               Error *error);

// The same, but quicker where the old value is no longer needed: it may be overwritten.
MUST_CHECK bool store_slot_overwrite(Store *store, StoreSlot *slot, Bytes value, int64_t time,
                                     Error *error);

typedef struct {
    Bytes key, value;
    int64_t time;
} StoreItem;

// Starts a scan, in the order of `bytes_compare`, of the keys that start with `prefix` and are not
// below `from`, which is a whole key, or empty. A store has one scan at a time, which needs no
// closing. The store may be changed and settled meanwhile; the scan may or may not see a key that
// is added ahead of it.
MUST_CHECK bool store_seek(Store *store, Bytes prefix, Bytes from, Error *error);
MUST_CHECK bool store_next(Store *store, StoreItem *item, Error *error); // An absent value ends it.

// Scans all of it, and settles as it goes, so an item lasts only for the call.
typedef bool StoreVisitor(void *context, StoreItem item, Error *error);
MUST_CHECK bool store_visit(Store *store, StoreVisitor *visit, void *context, Error *error);

// Entries whose time is at or before `until` are gone, as are any that are put later. It costs
// nothing: their room is freed in passing. A time below an earlier one says nothing.
void store_expire(Store *store, int64_t until);

// Ends a batch: frees what has been replaced, and spills if the budget is spent. Usually it has
// nothing to do.
MUST_CHECK bool store_settle(Store *store, Error *error);

// For a loop that has no batches: counts a step, and settles after every few hundred.
MUST_CHECK static inline bool store_settle_often(Store *store, size_t *step_count, Error *error) {
    return ++*step_count % 512 != 0 || store_settle(store, error);
}

// Settles, and spills whatever the budget: for an owner that holds the same things in another form.
MUST_CHECK bool store_spill(Store *store, Error *error);

// Settles. If the store has spilled, it leaves one run, so that scanning it from now on is quick.
MUST_CHECK bool store_flatten(Store *store, Error *error);

// For an operator's `save` and `restore`. Saving writes the entries that have changed, and settles.
// Restoring needs an empty store, and reads no entries: they are fetched as they are asked for.
MUST_CHECK bool store_save(Store *store, Buffer *note, Error *error);
MUST_CHECK bool store_restore(Store *store, Reader *note, Error *error);

#endif
