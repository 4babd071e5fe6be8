// partitions.h: what an OVER remembers of each partition: its counts, then a frame for each call.
// Whenever its memory has doubled, it copies what is still needed to a new arena, so memory follows
// that and not the number of rows.
//
// Partitions that go on for ever also have a store, from the time that they must be saved or do not
// fit. The table is then a cache, and a partition that has changed is written back whole.
#ifndef WINDOW_OVER_PARTITIONS_H
#define WINDOW_OVER_PARTITIONS_H

#include "window/over/frame.h"
#include "window/store.h"

typedef struct {
    _Alignas(ARENA_ALIGNMENT) int64_t row_number;
    int64_t rank, dense_rank; // Of its last row.
    uint64_t peer_group;
    bool is_changed; // Since it was last put in the store.
} PartitionCounts;

typedef struct {
    const OverShape *shape;
    Table table;
    size_t kept_bytes;  // By the last copy.
    size_t first_count; // Found by the first call after the table was empty.
    Allowance allowance;
    Store *store;
    bool is_whole;  // The table has every partition that is needed.
    Buffer changed; // Pointers to partitions, if there is a store.
    Buffer scratch;
} Partitions;

MUST_CHECK bool partitions_open(Partitions *partitions, const OverShape *shape, Disk *disk,
                                Arena *arena, Error *error);
void partitions_close(Partitions *partitions); // Also after opening has failed.

// Finds or adds each key's partition, to be changed before they next settle.
MUST_CHECK bool partitions_find_all(Partitions *partitions, const Bytes *keys, uint32_t count,
                                    uint8_t **found, Error *error);

// Frees what later rows cannot need, and spills if the budget is spent. By time, those come at
// `time` or later. Otherwise only the partition with this key goes on.
MUST_CHECK bool partitions_settle(Partitions *partitions, Bytes key, int64_t time, Error *error);

void partitions_forget(Partitions *partitions); // Unless by time: none goes on.

// As an operator's methods.
MUST_CHECK bool partitions_adopt(Partitions *partitions, Partitions *narrower, Error *error);
MUST_CHECK bool partitions_save(Partitions *partitions, Buffer *note, Error *error);
MUST_CHECK bool partitions_restore(Partitions *partitions, Reader *note, Error *error);

#endif
