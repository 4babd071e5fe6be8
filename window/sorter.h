// sorter.h: a stable sort of more rows than memory holds. Rows go to disk as sorted runs when the
// budget is spent or the state is saved, and reading merges those with the rest.
#ifndef WINDOW_SORTER_H
#define WINDOW_SORTER_H

#include "window/disk/stack.h"
#include "window/sorted.h"

typedef struct {
    Bytes key;        // None is a prefix of another.
    uint64_t arrival; // Orders the rows of one key, and differs between them.
    Bytes value;      // Absent after the last row.
} SorterRow;

typedef struct {
    Entries rows; // A key is a whole row, and a head says where its value starts.
    RunStack stack;
    Allowance allowance;
    Buffer scratch;
} Sorter;

Sorter sorter_empty(Disk *disk);
void sorter_clear(Sorter *sorter); // Accepts zeros.

static inline bool sorter_is_empty(const Sorter *sorter) {
    return sorter->rows.count == 0 && sorter->stack.count == 0;
}

MUST_CHECK bool sorter_add(Sorter *sorter, SorterRow row, Error *error);
MUST_CHECK bool sorter_settle(Sorter *sorter, Error *error); // Spills if the budget is spent.

// The same, for a loop that has no batches: it looks after every few hundred rows.
MUST_CHECK static inline bool sorter_settle_often(Sorter *sorter, Error *error) {
    return sorter->rows.count % 512 != 0 || sorter_settle(sorter, error);
}

// Drops all but the first `count` of the rows in memory, of which there are more, and makes
// `last_key` the key of the last that stays.
MUST_CHECK bool sorter_keep_first(Sorter *sorter, uint64_t count, Buffer *last_key, Error *error);

MUST_CHECK bool sorter_save(Sorter *sorter, Buffer *note, Error *error);
MUST_CHECK bool sorter_restore(Sorter *sorter, Reader *note, Error *error);

// The sorter must stay as it is while it is read.
typedef struct {
    Sorted sorted;
    const uint8_t *next; // Of the sorted entries.
    RunMerge merge;
} SorterReader;

MUST_CHECK bool sorter_reader_open(SorterReader *reader, const Sorter *sorter, Error *error);

// The row lives in the arena, or in the sorter.
MUST_CHECK bool sorter_reader_next(SorterReader *reader, SorterRow *row, Arena *arena,
                                   Error *error);

// The values of up to `most` rows, and of fewer if they are large. There are none only at the end.
MUST_CHECK Bytes *sorter_reader_fill(SorterReader *reader, uint32_t most, uint32_t *count,
                                     Arena *arena, Error *error);

void sorter_reader_close(SorterReader *reader); // Accepts zeros, and one that has failed to open.

// Visits each row in order, for the call alone.
typedef bool SorterVisitor(void *context, SorterRow row, Error *error);
MUST_CHECK bool sorter_visit(const Sorter *sorter, SorterVisitor *visit, void *context,
                             Error *error);

#endif
