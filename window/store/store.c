// Finding and changing single keys.
#include "base/memory.h"
#include "window/disk/holding.h"
#include "window/store/state.h"

Store *store_create(Disk *disk, Error *error) {
    Store *store = memory_allocate(1, sizeof *store, error);
    if (store == NULL) return NULL;
    store->table = table_empty(sizeof(StoreSlot), NULL);
    store->is_whole = true;
    store->stack = run_stack_empty(disk, (RunPolicy){.is_probed = true});
    store->scan.ordered.head_size = sizeof(StoreSlot);
    store->allowance.disk = disk;
    store->log = disk_log(disk);
    if (store->log == NULL || store_log_enrol(store, error)) return store;
    store_destroy(store);
    return NULL;
}

void store_destroy(Store *store) {
    if (store == NULL) return;
    store_scan_release(&store->scan);
    table_release(&store->table);
    buffer_release(&store->changed);
    run_stack_clear(&store->stack);
    allowance_charge(&store->allowance, 0);
    memory_free(store);
}

static size_t value_room(size_t size) {
    return (size + ARENA_ALIGNMENT - 1) / ARENA_ALIGNMENT * ARENA_ALIGNMENT;
}

static bool store_slot_set(Store *store, StoreSlot *slot, Bytes value, int64_t time,
                           bool may_overwrite, Error *error) {
    if (!entry_check_size((uint64_t)store_slot_key(slot).size + value.size, error)) return false;
    uint8_t *room = NULL;
    if (value.data != NULL) {
        size_t size = value_room(value.size);
        bool fits = may_overwrite && slot->value != NULL && size <= value_room(slot->size);
        room = fits ? slot->value : arena_reserve(&store->table.entries.arena, size, error);
        if (room == NULL) return false;
        memmove(room, value.data, value.size);
    }
    slot->value = room;
    slot->size = room == NULL ? 0 : (uint32_t)value.size;
    slot->time = time;
    slot->is_known = true;
    return true;
}

bool store_slot_fill(Store *store, StoreSlot *slot, const RunEntry *entry, Error *error) {
    slot->is_known = true;
    return entry == NULL || !store_entry_is_live(store, entry) ||
           store_slot_set(store, slot, entry->value, entry->time, false, error);
}

static bool store_slot_change(Store *store, StoreSlot *slot, Bytes value, int64_t time,
                              bool may_overwrite, Error *error) {
    bool is_known = slot->is_known || store->is_whole;
    if (value.data == NULL && slot->value == NULL && is_known) return true;
    if (!store_slot_set(store, slot, value, time, may_overwrite, error)) return false;
    if (!slot->is_changed) {
        slot->is_changed = true;
        slots_append(&store->changed, slot);
        if (store->changed.failed) return buffer_check(&store->changed, error);
    }
    return value.data == NULL || store_scan_notice(store, slot, error);
}

bool store_slot_put(Store *store, StoreSlot *slot, Bytes value, int64_t time, Error *error) {
    return store_slot_change(store, slot, value, time, false, error);
}

bool store_slot_overwrite(Store *store, StoreSlot *slot, Bytes value, int64_t time, Error *error) {
    return store_slot_change(store, slot, value, time, true, error);
}

Bytes store_slot_value(const Store *store, const StoreSlot *slot) {
    return store_slot_is_live(store, slot) ? (Bytes){slot->value, slot->size} : (Bytes){0};
}

static bool store_fetch(Store *store, StoreSlot *slot, Error *error) {
    if (slot->is_known) return true;
    store->trip_count++;
    Bytes key = store_slot_key(slot);
    FilterKey filtered = filter_key(key);
    const RunEntry *entry = NULL;
    for (size_t at = store->stack.count; entry == NULL && at-- > 0;) {
        if (!run_stack_probe(&store->stack, at, key, filtered, &entry, error)) return false;
    }
    return store_slot_fill(store, slot, entry, error);
}

enum { STORE_SWEEP_KEYS = 256 };

bool store_find_slots(Store *store, const Bytes *keys, uint32_t count, StoreSlot **slots,
                      Error *error) {
    uint8_t *found[STORE_SWEEP_KEYS];
    for (uint32_t done = 0; done < count; done += STORE_SWEEP_KEYS) {
        uint32_t sweep = MIN(count - done, STORE_SWEEP_KEYS);
        if (!table_insert_all(&store->table, keys + done, sweep, found, error)) return false;
        for (uint32_t at = 0; at < sweep; at++) {
            StoreSlot *slot = slots[done + at] = (void *)found[at];
            if (!store->is_whole && !store_fetch(store, slot, error)) return false;
            __builtin_prefetch(slot->value);
        }
    }
    return true;
}

bool store_get_all(Store *store, const Bytes *keys, uint32_t count, Bytes *values, Error *error) {
    uint8_t *found[STORE_SWEEP_KEYS];
    for (uint32_t done = 0; done < count; done += STORE_SWEEP_KEYS) {
        uint32_t sweep = MIN(count - done, STORE_SWEEP_KEYS);
        table_find_all(&store->table, keys + done, sweep, found);
        for (uint32_t at = 0; at < sweep; at++) {
            StoreSlot *slot = (void *)found[at];
            const Bytes *key = &keys[done + at];
            if (slot == NULL && !store->is_whole && key->data != NULL &&
                !store_find_slots(store, key, 1, &slot, error)) {
                return false;
            }
            values[done + at] = slot == NULL ? (Bytes){0} : store_slot_value(store, slot);
            __builtin_prefetch(values[done + at].data);
        }
    }
    return true;
}

bool store_put(Store *store, Bytes key, Bytes value, int64_t time, Error *error) {
    StoreSlot *slot = (void *)table_insert(&store->table, key, error);
    return slot != NULL && store_slot_put(store, slot, value, time, error);
}

bool store_delete(Store *store, Bytes key, Error *error) {
    if (store->is_whole && table_find(&store->table, key) == NULL) return true;
    return store_put(store, key, (Bytes){0}, STORE_FOREVER, error);
}

void store_expire(Store *store, int64_t until) {
    int64_t before = MIN(until, STORE_FOREVER - 1) + 1;
    store->stack.expired_before = MAX(store->stack.expired_before, before);
}
