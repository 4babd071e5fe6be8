#include "window/key_set.h"

bool key_set_open(KeySet *set, Disk *disk, Error *error) {
    *set = (KeySet){table_empty(ARENA_ALIGNMENT, NULL), {.disk = disk}, NULL};
    return !disk_is_durable(disk) || (set->store = store_create(disk, error)) != NULL;
}

static void key_set_drop_table(KeySet *set) {
    table_release(&set->table);
    allowance_charge(&set->allowance, 0);
}

void key_set_close(KeySet *set) {
    key_set_drop_table(set);
    store_destroy(set->store);
}

static bool key_set_move_to_store(KeySet *set, Error *error) {
    set->store = store_create(set->allowance.disk, error);
    if (set->store == NULL) return false;
    table_drop_slots(&set->table);
    EntryWalk walk = {.entries = &set->table.entries};
    size_t count = 0;
    for (const uint8_t *entry; (entry = entries_next(&walk)) != NULL;) {
        if (!store_put(set->store, entry_key(entry, ARENA_ALIGNMENT), BYTES(""), STORE_FOREVER,
                       error) ||
            !store_settle_often(set->store, &count, error)) {
            return false;
        }
    }
    key_set_drop_table(set);
    return store_settle(set->store, error);
}

static bool key_set_add_stored(Store *store, const Bytes *keys, uint32_t count, bool *is_new,
                               Arena *scratch, Error *error) {
    StoreSlot **slots = arena_reserve_array(scratch, count, sizeof(StoreSlot *), error);
    if (slots == NULL || !store_find_slots(store, keys, count, slots, error)) return false;
    for (uint32_t at = 0; at < count; at++) {
        is_new[at] = store_slot_value(store, slots[at]).data == NULL;
        if (is_new[at] && !store_slot_put(store, slots[at], BYTES(""), STORE_FOREVER, error)) {
            return false;
        }
    }
    return store_settle(store, error);
}

bool key_set_add_all(KeySet *set, const Bytes *keys, uint32_t count, bool *is_new, Arena *scratch,
                     Error *error) {
    if (set->store != NULL) {
        return key_set_add_stored(set->store, keys, count, is_new, scratch, error);
    }
    uint8_t **entries = arena_reserve_array(scratch, count, sizeof *entries, error);
    if (entries == NULL || !table_insert_all(&set->table, keys, count, entries, error)) {
        return false;
    }
    for (uint32_t at = 0; at < count; at++) {
        is_new[at] = !*entries[at];
        *entries[at] = true;
    }
    return !allowance_charge(&set->allowance, table_bytes(&set->table)) ||
           key_set_move_to_store(set, error);
}

typedef struct {
    KeyVisitor *visit;
    void *context;
} KeyVisit;

static bool key_set_visit_item(void *context, StoreItem item, Error *error) {
    const KeyVisit *visit = context;
    return visit->visit(visit->context, item.key, error);
}

bool key_set_visit(const KeySet *set, KeyVisitor *visit, void *context, Error *error) {
    EntryWalk walk = {.entries = &set->table.entries};
    for (const uint8_t *entry; (entry = entries_next(&walk)) != NULL;) {
        if (!visit(context, entry_key(entry, ARENA_ALIGNMENT), error)) return false;
    }
    return set->store == NULL ||
           store_visit(set->store, key_set_visit_item, &(KeyVisit){visit, context}, error);
}
