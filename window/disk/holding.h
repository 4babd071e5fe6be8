// holding.h: a disk, as the code that writes and reads its runs sees it. A run is removed once
// nothing holds it and no manifest that may be the committed one names it.
#ifndef WINDOW_DISK_HOLDING_H
#define WINDOW_DISK_HOLDING_H

#include "window/disk/run.h"

// A new, empty file, which the caller holds.
MUST_CHECK DiskRun *disk_start_run(Disk *disk, Error *error);
void disk_finish_run(DiskRun *run); // It has been written whole.

// Syncs a finished run early, so that no commit waits for it. Nothing else may hold it yet.
MUST_CHECK bool disk_sync_run(DiskRun *run, Error *error);

void disk_hold(DiskRun *run);
void disk_let_go(DiskRun *run); // Accepts NULL.

void disk_name_run(DiskRun *run);                     // The next manifest needs it.
DiskRun *disk_claim_run(Disk *disk, uint64_t number); // Holds a recovered one. NULL if none.

bool disk_is_foreground(const Disk *disk);
StoreLog *disk_log(const Disk *disk);
size_t disk_budget_bytes(const Disk *disk);
size_t disk_spare_bytes(Disk *disk); // Of the budget.

// Says what a file that could not be written was for. Always false.
bool disk_explain_failure(const Disk *disk, Error *error);

#endif
