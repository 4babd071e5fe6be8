// disk.h: where one query's state goes when it is saved, or outgrows its memory. A disk owns the
// runs (sorted files that never change), knows which of them a checkpoint needs, and keeps the
// memory budget. It touches no file until the first run is written. Any thread may call it.
//
//   on start    disk_recover, then every operator's `restore`
//   a commit    every operator's `save`, disk_seal, the commit itself, then disk_confirm
//
// A damaged or missing run is ERROR_CHECKPOINT, and any other fault ERROR_SYSTEM. Both name the
// file.
#ifndef WINDOW_DISK_DISK_H
#define WINDOW_DISK_DISK_H

#include "base/buffer.h"
#include "base/reader.h"
#include "base/storage.h"

typedef struct Disk Disk;
typedef struct StoreLog StoreLog; // See window/store_log.h.

// Zeros are the defaults. The texts must outlive the disk.
typedef struct {
    Storage *storage;         // The host's.
    const char *folder;       // A checkpoint's, which exists. Only its "*.run" files are touched.
    const char *spill_folder; // Without one, runs go here, in files that end with the process.
    uint64_t memory_bytes;    // Half of what the process may use.
    bool is_foreground;       // Runs are compacted by the caller, so every run does the same steps.
    StoreLog *log;            // None. Otherwise it follows every store that is made on the disk.
} DiskOptions;

MUST_CHECK Disk *disk_create(const DiskOptions *options, Error *error);

// After all that used it. The runs of a manifest that may have been committed stay. Accepts NULL.
void disk_destroy(Disk *disk);

bool disk_is_durable(const Disk *disk); // It has a checkpoint's folder, so `save` may be called.

// Reads what `disk_seal` appended, checks each run's size and footer, and removes all other runs.
// `manifest` is NULL where there is none yet. It reads no whole run, so it is quick.
MUST_CHECK bool disk_recover(Disk *disk, Reader *manifest, Error *error);

// Syncs the runs that have been named in a note since the last seal, and their folder, and appends
// their list. If the state has not changed, it touches no file, and the notes and the list are the
// same bytes as before. Rows may flow again meanwhile. After a failed sync it always fails.
MUST_CHECK bool disk_seal(Disk *disk, Buffer *manifest, Error *error);

// The last manifest sealed has been committed, so runs that only earlier ones need are removed.
void disk_confirm(Disk *disk);

// ERROR_CHECKPOINT, if reading a note has failed.
MUST_CHECK bool note_check(const Reader *note, Error *error);

typedef struct {
    char name[32]; // In the folder.
    uint64_t size, entry_count;
} RunSummary;

typedef bool RunVisitor(void *context, const RunSummary *run, Error *error);

// Reads what `disk_seal` appended and visits each run, changing nothing. If `verifies`, it first
// checks every byte of that run. `visit` may be NULL.
MUST_CHECK bool disk_inspect(Storage *storage, const char *folder, Reader *manifest, bool verifies,
                             RunVisitor *visit, void *context, Error *error);

// One holder's part of the budget. Start with `{.disk = disk}`, and charge 0 at the end.
typedef struct {
    Disk *disk;
    size_t bytes;
} Allowance;

// Says how much it holds now. True when it should spill: the budget is spent, and this holder has
// enough of it to matter.
bool allowance_charge(Allowance *allowance, size_t bytes);

typedef struct {
    uint64_t memory_bytes, disk_bytes; // Held now.
    uint64_t written_bytes;            // Since it was created.
    uint32_t run_count;
} DiskUsage;

DiskUsage disk_usage(Disk *disk);

#endif
