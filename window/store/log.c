// Telling a log of a store's changes, and making the store again from them.
//
// Expiring costs a store nothing, but a log must hear of each key. So the runs spare their expired
// entries until a sweep has read them, and a sweep waits until it has been paid for.
#include "window/store/state.h"

enum { SWEEP_CREDIT_PER_CHANGE = 2, SWEEP_CREDIT_PER_SAVE = 4096 };

bool store_log_enrol(Store *store, Error *error) {
    StoreLog *log = store->log;
    if (log->store_count == STORE_LOG_STORES_MAX) {
        return error_set(error, ERROR_LIMIT, "the query keeps more than %d kinds of state",
                         STORE_LOG_STORES_MAX);
    }
    store->stack.spared_from = INT64_MIN;
    store->number = log->store_count++;
    log->stores[store->number] = store;
    return true;
}

bool store_log_tell(Store *store, StoreItem item, Error *error) {
    StoreLog *log = store->log;
    store->sweep_credit += SWEEP_CREDIT_PER_CHANGE;
    return log->is_replaying || log->tell(log->context, store->number, item, error);
}

// Tells of the key in hand if its newest entry has expired, and moves on to the next.
static bool store_sweep_key(Store *store, RunMerge *merge, Buffer *key, Error *error) {
    const RunEntry *entry = run_merge_entry(merge);
    if (entry->value.data != NULL && entry->time >= store->stack.spared_from &&
        !store_entry_is_live(store, entry) &&
        !store_log_tell(store, (StoreItem){.key = entry->key}, error)) {
        return false;
    }
    key->size = 0;
    buffer_append(key, entry->key);
    do {
        if (!run_merge_step(merge, error)) return false;
        entry = run_merge_entry(merge);
    } while (entry != NULL && bytes_equal(entry->key, buffer_bytes(key)));
    return buffer_check(key, error);
}

static bool store_sweep(Store *store, Error *error) {
    RunStack *stack = &store->stack;
    RunMerge merge;
    Buffer key = {0};
    bool is_well =
        run_merge_open(&merge, stack->runs, stack->count, error) && run_merge_start(&merge, error);
    while (is_well && run_merge_entry(&merge) != NULL) {
        is_well = store_sweep_key(store, &merge, &key, error);
    }
    run_merge_close(&merge);
    buffer_release(&key);
    stack->spared_from = stack->expired_before;
    store->sweep_credit = 0;
    return is_well;
}

bool store_log_save(Store *store, Buffer *note, Error *error) {
    const RunStack *stack = &store->stack;
    buffer_append_uint64(note, (uint64_t)stack->expired_before);
    store->sweep_credit += SWEEP_CREDIT_PER_SAVE;
    bool is_due = stack->count > 0 && stack->spared_from < stack->expired_before &&
                  store->sweep_credit >= run_stack_entry_count(stack);
    return buffer_check(note, error) && (!is_due || store_sweep(store, error));
}

bool store_log_save_runs(StoreLog *log, Buffer *note, Error *error) {
    for (uint32_t at = 0; at < log->store_count; at++) {
        store_scan_leave_runs(&log->stores[at]->scan);
        if (!run_stack_save(&log->stores[at]->stack, note, error)) return false;
    }
    return true;
}

// Until the notes are read nothing counts as expired, lest it be dropped before it is swept.
bool store_log_restore_runs(StoreLog *log, Reader *note, Error *error) {
    for (uint32_t at = 0; at < log->store_count; at++) {
        Store *store = log->stores[at];
        if (!run_stack_restore(&store->stack, note, error)) return false;
        store->stack.expired_before = INT64_MIN;
        store->is_whole = store->stack.count == 0;
    }
    return true;
}

static bool store_log_settle(StoreLog *log, Error *error) {
    for (uint32_t at = 0; at < log->store_count; at++) {
        if (!store_settle(log->stores[at], error)) return false;
    }
    return true;
}

bool store_log_replay(StoreLog *log, uint64_t number, StoreItem item, Error *error) {
    enum { SETTLED_EVERY = 1024 };
    if (number >= log->store_count) {
        return error_set(error, ERROR_CHECKPOINT, "it holds state of a step that the query lacks");
    }
    log->is_replaying = true;
    Store *store = log->stores[number];
    StoreSlot *slot = (void *)table_insert(&store->table, item.key, error);
    return slot != NULL && store_slot_overwrite(store, slot, item.value, item.time, error) &&
           (++log->replayed_count % SETTLED_EVERY != 0 || store_log_settle(log, error));
}

bool store_log_end_replay(StoreLog *log, Error *error) {
    for (uint32_t at = 0; at < log->store_count; at++) {
        if (!store_write_changed(log->stores[at], error)) return false;
    }
    log->is_replaying = false;
    return store_log_settle(log, error);
}
