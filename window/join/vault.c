#include "window/join/vault.h"

#include "base/key.h"

bool vault_open(Vault *vault, VaultOrder order, Disk *disk, Error *error) {
    *vault = (Vault){.store = store_create(disk, error), .order = order};
    return vault->store != NULL;
}

void vault_close(Vault *vault) {
    store_destroy(vault->store);
    buffer_release(&vault->key);
    arena_release(&vault->arena);
    *vault = (Vault){0};
}

static uint64_t vault_direct(const Vault *vault, uint64_t word) {
    return vault->order == VAULT_LATEST_FIRST ? ~word : word;
}

static size_t vault_tail_size(const Vault *vault) {
    return (vault->order == VAULT_BY_ARRIVAL ? 1 : 2) * sizeof(uint64_t);
}

static bool vault_make_key(Vault *vault, Bytes key, int64_t time, uint64_t arrival, Error *error) {
    vault->key.size = 0;
    buffer_append(&vault->key, key);
    if (vault->order != VAULT_BY_ARRIVAL) {
        buffer_append_uint64(&vault->key, vault_direct(vault, key_integer_word(time)));
    }
    buffer_append_uint64(&vault->key, vault_direct(vault, arrival));
    return buffer_check(&vault->key, error);
}

bool vault_add(Vault *vault, Bytes key, const JoinRow *model, Bytes row, Error *error) {
    return vault_make_key(vault, key, model->time, model->arrival, error) &&
           store_put(vault->store, buffer_bytes(&vault->key), row, model->time, error) &&
           store_settle_often(vault->store, &vault->added_count, error);
}

bool vault_remove(Vault *vault, Bytes key, const JoinRow *model, Error *error) {
    return vault_make_key(vault, key, model->time, model->arrival, error) &&
           store_delete(vault->store, buffer_bytes(&vault->key), error);
}

bool vault_add_index(Vault *vault, const Table *index, Error *error) {
    EntryWalk walk = {.entries = &index->entries};
    for (const uint8_t *entry; (entry = entries_next(&walk)) != NULL;) {
        const Bucket *bucket = (const void *)entry;
        Bytes key = entry_key(entry, index->entries.head_size);
        for (uint32_t at = 0; at < bucket->count; at++) {
            const JoinRow *row = bucket->rows[at];
            if (!vault_add(vault, key, row, join_row_bytes(row), error)) return false;
        }
    }
    return true;
}

bool vault_seek(Vault *vault, Bytes key, const int64_t *from, Error *error) {
    if (from == NULL) return store_seek(vault->store, key, BYTES(""), error);
    return vault_make_key(vault, key, *from, vault_direct(vault, 0), error) &&
           store_seek(vault->store, key, buffer_bytes(&vault->key), error);
}

static bool vault_read_head(const Vault *vault, StoreItem item, JoinRow *row, Error *error) {
    if (item.key.size < vault_tail_size(vault)) {
        return error_set(error, ERROR_CHECKPOINT, "the stored state holds no rows of this join");
    }
    uint64_t arrival = load_be64(item.key.data + item.key.size - sizeof arrival);
    *row = (JoinRow){item.time, vault_direct(vault, arrival), (uint32_t)item.value.size, false};
    return true;
}

bool vault_next(Vault *vault, JoinRow **row, Error *error) {
    StoreItem item;
    *row = NULL;
    if (!store_next(vault->store, &item, error)) return false;
    if (item.value.data == NULL) return true;
    *row = arena_reserve(&vault->arena, sizeof **row + item.value.size, error);
    if (*row == NULL || !vault_read_head(vault, item, *row, error)) return false;
    memcpy((*row)->data, item.value.data, item.value.size);
    return true;
}

bool vault_settle(Vault *vault, Error *error) {
    if (vault->store == NULL) return true;
    if (vault->arena.held > 0) arena_release(&vault->arena);
    return store_settle(vault->store, error);
}

typedef struct {
    Vault *vault;
    size_t kept_size;
    RowWidener widener;
    Buffer key, row;
} VaultAdoption;

static bool vault_adopt_item(void *context, StoreItem item, Error *error) {
    VaultAdoption *adoption = context;
    JoinRow model = {0};
    if (!vault_read_head(adoption->vault, item, &model, error)) return false;
    Bytes key = bytes_take(item.key, item.key.size - vault_tail_size(adoption->vault));
    adoption->key.size = adoption->row.size = 0;
    buffer_append(&adoption->key, bytes_take(key, adoption->kept_size));
    return adoption->widener.widen(adoption->widener.context, bytes_drop(key, adoption->kept_size),
                                   item.value, &adoption->key, &adoption->row, error) &&
           vault_add(adoption->vault, buffer_bytes(&adoption->key), &model,
                     buffer_bytes(&adoption->row), error);
}

bool vault_adopt(Vault *vault, const Vault *narrower, size_t kept_size, RowWidener widener,
                 Error *error) {
    VaultAdoption adoption = {.vault = vault, .kept_size = kept_size, .widener = widener};
    bool adopted = store_visit(narrower->store, vault_adopt_item, &adoption, error);
    buffer_release(&adoption.key);
    buffer_release(&adoption.row);
    return adopted && vault_settle(vault, error);
}
