// timeline.h: one side of an interval join: rows by key and time, which the watermark frees.
//
// Time is cut into slices as wide as the join's bounds are apart, and a row's slice is part of its
// key, so the rows within any bounds are in two buckets at most. Slices are grouped into panes,
// each of which is dropped whole.
//
// Rows from before a spill or a restart are *cold*: they are in a vault alone, which is read only
// while some of them can match. With a checkpoint, each save adds the new rows that have not
// expired by then.
#ifndef WINDOW_JOIN_TIMELINE_H
#define WINDOW_JOIN_TIMELINE_H

#include "window/join/vault.h"
#include "window/panes.h"

typedef struct {
    Windowing slices, panes_cut;
    bool expires;       // Otherwise all rows are in one pane.
    bool keeps_waiting; // It can say which rows never had a match.
    Table model;
    Panes panes;
    uint64_t arrivals;
    int64_t latest; // Of all rows' times.
    Buffer waiting; // A heap of JoinRow pointers, by time.
    Buffer key;     // Scratch.
    Allowance allowance;

    Vault rows;
    Vault stored_waiting; // Those of the vault's rows that have had no match, with no keys.
    bool is_mirrored;
    Buffer unsaved;        // A mirrored timeline's rows that are not in the vault yet, by arrival,
    size_t unsaved_first;  // from this one on.
    int64_t expired_until; // Rows at or before it may have been freed.
    uint64_t cold_count;   // The first rows to arrive.
    int64_t cold_latest;
    Buffer offered; // Pointers to rows that may be in `stored_waiting`, to see if they matched.
} Timeline;

MUST_CHECK bool timeline_open(Timeline *timeline, int64_t width, bool expires, bool keeps_waiting,
                              Disk *disk, Error *error);
void timeline_close(Timeline *timeline); // Also after opening has failed.

MUST_CHECK bool timeline_add(Timeline *timeline, Bytes key, int64_t time, bool matched, Bytes row,
                             Error *error);

// Offers the key's rows from `least` to `most`, which are less than the width apart. The taker may
// mark them as matched until the timeline next settles.
typedef bool JoinRowTaker(void *context, JoinRow *row, Error *error);
MUST_CHECK bool timeline_offer(Timeline *timeline, Bytes key, int64_t least, int64_t most,
                               JoinRowTaker *take, void *context, Error *error);

// Takes up to `*count` of the rows at or before `until` that never had a match, by time.
MUST_CHECK bool timeline_take_unmatched(Timeline *timeline, int64_t until, Bytes *rows,
                                        uint32_t *count, Error *error);

// Frees what it can of the rows at or before `until`, once the unmatched ones have been taken.
void timeline_expire(Timeline *timeline, int64_t until);

// Whether so much has been offered that the taker should finish with it, and let it settle.
static inline bool timeline_is_crowded(const Timeline *timeline) {
    return vault_is_crowded(&timeline->rows) || timeline->offered.size > MIB;
}

// Ends the rows that it has offered or given, and spills if the budget is spent.
MUST_CHECK bool timeline_settle(Timeline *timeline, Error *error);

MUST_CHECK bool timeline_end(Timeline *timeline, Error *error); // No more rows will be added.

bool timeline_holds_more(const Timeline *timeline, size_t bytes);

// As an operator's methods.
MUST_CHECK bool timeline_adopt(Timeline *timeline, Timeline *narrower, RowWidener widener,
                               Error *error);
MUST_CHECK bool timeline_save(Timeline *timeline, Buffer *note, Error *error);
MUST_CHECK bool timeline_restore(Timeline *timeline, Reader *note, Error *error);

#endif
