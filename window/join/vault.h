// vault.h: a join's rows in a store, for when they must be saved or do not fit in an index. Each
// row is an entry under its key, its time if the vault is ordered by that, and its arrival. No key
// is a prefix of another.
#ifndef WINDOW_JOIN_VAULT_H
#define WINDOW_JOIN_VAULT_H

#include "window/join/index.h"
#include "window/store.h"

// The order of one key's rows.
typedef enum { VAULT_BY_ARRIVAL, VAULT_BY_TIME, VAULT_LATEST_FIRST } VaultOrder;

// Zeros are a vault that is not open.
typedef struct {
    Store *store; // Rows expire by their times.
    VaultOrder order;
    Buffer key;
    Arena arena; // The rows that have been read since it last settled.
    size_t added_count;
} Vault;

MUST_CHECK bool vault_open(Vault *vault, VaultOrder order, Disk *disk, Error *error);
void vault_close(Vault *vault);

// `model` has the row's time and arrival. Adding settles the store now and then, but leaves the
// rows that have been read.
MUST_CHECK bool vault_add(Vault *vault, Bytes key, const JoinRow *model, Bytes row, Error *error);
MUST_CHECK bool vault_remove(Vault *vault, Bytes key, const JoinRow *model, Error *error);

// Adds all of an index's rows.
MUST_CHECK bool vault_add_index(Vault *vault, const Table *index, Error *error);

// Starts reading a key's rows: all of them, or in a vault with times, from the time `from`.
MUST_CHECK bool vault_seek(Vault *vault, Bytes key, const int64_t *from, Error *error);

// Gives a copy that is not marked as matched, and NULL after the last.
MUST_CHECK bool vault_next(Vault *vault, JoinRow **row, Error *error);

// Whether so much has been read that the caller should finish with it and settle.
static inline bool vault_is_crowded(const Vault *vault) {
    return vault->arena.held > 2 * MIB;
}

MUST_CHECK bool vault_settle(Vault *vault, Error *error); // Ends the rows that have been read.

// Appends a key and a row in wider types. An empty key stays empty.
typedef struct {
    bool (*widen)(const void *context, Bytes old_key, Bytes old_row, Buffer *key, Buffer *row,
                  Error *error);
    const void *context;
} RowWidener;

// Copies in all rows of another. The first `kept_size` bytes of each key are not the widener's.
MUST_CHECK bool vault_adopt(Vault *vault, const Vault *narrower, size_t kept_size,
                            RowWidener widener, Error *error);

#endif
