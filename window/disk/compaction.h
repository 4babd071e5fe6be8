// compaction.h: makes one run of several that lie next to each other in a stack. It has a thread of
// its own, unless the disk says otherwise or none can be had.
#ifndef WINDOW_DISK_COMPACTION_H
#define WINDOW_DISK_COMPACTION_H

#include "base/arena.h"
#include "window/disk/run.h"

// How a key's values in several runs make one.
typedef struct {
    // Appends their sum to `sum`. It may run on any thread. If it is NULL, the newest value wins.
    bool (*add_up)(const void *context, const Bytes *values, size_t count, Buffer *sum,
                   Arena *scratch, Error *error);
    const void *context;
    bool is_probed; // Single keys are looked up, so runs have filters, and are kept few.
} RunPolicy;

typedef struct {
    RunPolicy policy;
    int64_t expired_before;
    bool is_bottom; // No older run holds what a deletion must hide.
} CompactionPlan;

typedef struct Compaction Compaction;

MUST_CHECK Compaction *compaction_start(const CompactionPlan *plan, DiskRun *const *runs,
                                        size_t count, Error *error);
bool compaction_is_done(const Compaction *compaction);

// Each ends it. The first waits; the caller then holds `run`, which is NULL if nothing was left.
MUST_CHECK bool compaction_finish(Compaction *compaction, DiskRun **run, Error *error);
void compaction_abandon(Compaction *compaction);

#endif
