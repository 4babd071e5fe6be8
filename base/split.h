// split.h: one step in cutting a stream of bytes into records. A splitter takes what it can from
// the front of `input`. What it leaves must start the next step's input; it remembers how far it
// has looked, so a long record costs no more for coming in many steps.
#ifndef BASE_SPLIT_H
#define BASE_SPLIT_H

#include "base/buffer.h"

typedef enum {
    SPLIT_MORE,  // More follows at once. Where such steps end has no effect on the records.
    SPLIT_PAUSE, // More may follow, but not soon: a record that looks whole should not wait.
    SPLIT_END,   // Nothing follows, so nothing is left.
} SplitEnding;

typedef struct {
    Bytes input; // Padded.
    SplitEnding ending;
    Buffer *records; // Gains a `Bytes` for each record: a part of the input, never empty.
    uint64_t lines;  // Line feeds in what has been taken.
} Split;

uint64_t count_line_feeds(Bytes padded);

static inline void split_add(Split *split, Bytes record) {
    buffer_append(split->records, (Bytes){(const uint8_t *)&record, sizeof record});
}

static inline size_t split_record_count(const Buffer *records) {
    return records->size / sizeof(Bytes);
}

static inline const Bytes *split_records(const Buffer *records) {
    return (const void *)records->data;
}

#endif
