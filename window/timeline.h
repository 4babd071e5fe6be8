// timeline.h: one side of an interval join: rows by key and time, which the watermark frees.
//
// Time is cut into slices as wide as the join's bounds are apart, and a row's slice is part of its
// key, so the rows within any bounds are in two buckets at most. Slices are grouped into panes,
// each of which is dropped whole.
#ifndef WINDOW_TIMELINE_H
#define WINDOW_TIMELINE_H

#include "base/buffer.h"
#include "window/index.h"
#include "window/panes.h"

typedef struct {
    Windowing slices, panes_cut;
    bool expires;       // Otherwise all rows are in one pane.
    bool keeps_waiting; // It can say which rows never had a match.
    Table model;
    Panes panes;
    uint64_t arrivals;
    Buffer waiting; // A heap of HeldRow pointers, by time.
    Buffer key;     // Scratch.
} Timeline;

Timeline timeline_empty(int64_t width, bool expires, bool keeps_waiting);
void timeline_release(Timeline *timeline);

MUST_CHECK bool timeline_add(Timeline *timeline, Bytes key, int64_t time, bool matched, Bytes row,
                             Error *error);

// Finds the buckets that hold the key's rows from `least` to `most`, and others besides. The two
// are less than the width apart. A bucket may be NULL.
MUST_CHECK bool timeline_find(Timeline *timeline, Bytes key, int64_t least, int64_t most,
                              Bucket *buckets[2], Error *error);

// The next row at or before `until` that never had a match, by time; or NULL.
const HeldRow *timeline_take_unmatched(Timeline *timeline, int64_t until);

// Frees what it can of the rows at or before `until`, once the unmatched ones have been taken.
void timeline_expire(Timeline *timeline, int64_t until);

bool timeline_holds_more(const Timeline *timeline, size_t bytes);

// The key of one of a pane's entries, as it was added.
static inline Bytes timeline_entry_key(const Timeline *timeline, const uint8_t *entry) {
    return bytes_drop(entry_key(entry, timeline->model.entries.head_size), sizeof(int64_t));
}

#endif
