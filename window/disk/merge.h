// merge.h: the entries of several runs in key order. Those with one key come together, the newest
// first. It holds its runs, so it outlasts any change to where they came from.
#ifndef WINDOW_DISK_MERGE_H
#define WINDOW_DISK_MERGE_H

#include "window/disk/cursor.h"

typedef struct MergeRank MergeRank;

// Zeros are a merge of no runs.
typedef struct {
    RunCursor *cursors;
    MergeRank *ranks; // A tournament: the winner, then the loser at each inner node.
    size_t count;
    bool holds_runs;
    bool is_oldest_first; // Set it after opening, to reverse the order of one key's entries.
} RunMerge;

// The runs are oldest first; to borrow them, the caller keeps them. Follow either with starting or
// seeking, of which only the second reads the indexes.
MUST_CHECK bool run_merge_open(RunMerge *merge, DiskRun *const *runs, size_t count, Error *error);
MUST_CHECK bool run_merge_borrow(RunMerge *merge, DiskRun *const *runs, size_t count, Error *error);
MUST_CHECK bool run_merge_start(RunMerge *merge, Error *error);
MUST_CHECK bool run_merge_seek(RunMerge *merge, Bytes key, Error *error);

const RunEntry *run_merge_entry(const RunMerge *merge); // NULL past the end. Valid until it moves.
const DiskRun *run_merge_source(const RunMerge *merge); // Of that entry.
MUST_CHECK bool run_merge_step(RunMerge *merge, Error *error);

void run_merge_close(RunMerge *merge); // Also after a failure. It is zeros afterwards.

#endif
