// store_log.h: follows all the stores of one disk, and tells of each entry that changes, is deleted
// or expires, so that they can be made again on another disk. Their notes then name no runs, and
// hold on any disk. One thread at a time may use a log and its stores.
//
//   on start    store_log_restore_runs, store_log_replay ..., store_log_end_replay, each `restore`
//   a commit    each `save`, store_log_save_runs, disk_seal
#ifndef WINDOW_STORE_LOG_H
#define WINDOW_STORE_LOG_H

#include "window/store.h"

enum { STORE_LOG_STORES_MAX = 256 };

// Set the first three members, start the rest with zeros, and put it in the disk's options.
struct StoreLog {
    // An absent value says that the key is gone. Stores are numbered in the order of their making.
    bool (*tell)(void *context, uint32_t number, StoreItem item, Error *error);
    void *context;
    // The stores are to be restored from notes that were made with no log.
    bool finds_runs_in_notes;

    bool is_replaying;
    size_t replayed_count;
    Store *stores[STORE_LOG_STORES_MAX];
    uint32_t store_count;
};

MUST_CHECK bool store_log_save_runs(StoreLog *log, Buffer *note, Error *error);
// The stores must be empty.
MUST_CHECK bool store_log_restore_runs(StoreLog *log, Reader *note, Error *error);

// Does to a store what was told. It does no harm to start earlier than the saved runs need, as long
// as it goes on to the end. ERROR_CHECKPOINT if there is no such store.
MUST_CHECK bool store_log_replay(StoreLog *log, uint64_t number, StoreItem item, Error *error);
MUST_CHECK bool store_log_end_replay(StoreLog *log, Error *error);

#endif
