// key_set.h: the keys that have been seen. It is a bare table while that fits in memory and is
// never saved, and a store from then on.
#ifndef WINDOW_KEY_SET_H
#define WINDOW_KEY_SET_H

#include "window/store.h"
#include "window/table.h"

typedef struct {
    Table table; // An entry's first byte is set once it has been reported as new.
    Allowance allowance;
    Store *store;
} KeySet;

MUST_CHECK bool key_set_open(KeySet *set, Disk *disk, Error *error);
void key_set_close(KeySet *set);

// Adds the keys, and says of each whether it is the first of its kind.
MUST_CHECK bool key_set_add_all(KeySet *set, const Bytes *keys, uint32_t count, bool *is_new,
                                Arena *scratch, Error *error);

typedef bool KeyVisitor(void *context, Bytes key, Error *error);
MUST_CHECK bool key_set_visit(const KeySet *set, KeyVisitor *visit, void *context, Error *error);

#endif
