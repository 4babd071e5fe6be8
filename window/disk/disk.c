#include "window/disk/disk.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/memory.h"
#include "base/quota.h"
#include "window/disk/holding.h"
#include "window/disk/listing.h"

// Spilling less than this part of an even share would make many runs and free little.
enum { SHARE_PARTS = 4 };

struct Disk {
    DiskOptions options;
    size_t budget;
    atomic_size_t charged, holder_count;
    atomic_bool has_run_short;

    pthread_mutex_t lock; // Guards the rest, and its part of each run.
    DiskRun *runs;        // Newest first.
    uint64_t last_number;
    uint64_t seal; // That of the manifest being made.
    DiskUsage usage;
    bool has_failed_sync;
};

Disk *disk_create(const DiskOptions *options, Error *error) {
    Disk *disk = memory_allocate(1, sizeof *disk, error);
    if (disk == NULL) return NULL;
    disk->options = *options;
    if (options->storage == NULL) disk->options.storage = storage_of_host();
    uint64_t budget = options->memory_bytes > 0 ? options->memory_bytes : quota_memory_bytes() / 2;
    disk->budget = (size_t)MIN(budget, SIZE_MAX);
    disk->seal = 1;
    pthread_mutex_init(&disk->lock, NULL);
    return disk;
}

// A file that cannot be removed is a stray, which the next recovery finds.
static void disk_remove_run(const Disk *disk, DiskRun *run) {
    Error ignored;
    if (disk_is_durable(disk)) run->storage->remove(run->storage, run->path, &ignored);
    run_destroy(run);
}

// Unlocks the disk, and removes the runs that nothing needs.
static void disk_sweep_and_unlock(Disk *disk) {
    DiskRun *unwanted = NULL;
    for (DiskRun **link = &disk->runs, *run; (run = *link) != NULL;) {
        if (run->holder_count > 0 || run->seal > 0) {
            link = &run->next;
            continue;
        }
        *link = run->next;
        run->next = unwanted;
        unwanted = run;
        disk->usage.disk_bytes -= run->counted_size;
        disk->usage.run_count--;
    }
    pthread_mutex_unlock(&disk->lock);
    for (DiskRun *run; (run = unwanted) != NULL;) {
        unwanted = run->next;
        disk_remove_run(disk, run);
    }
}

void disk_destroy(Disk *disk) {
    if (disk == NULL) return;
    for (DiskRun *run; (run = disk->runs) != NULL;) {
        CHECK(run->holder_count == 0);
        disk->runs = run->next;
        run_destroy(run);
    }
    pthread_mutex_destroy(&disk->lock);
    memory_free(disk);
}

bool disk_is_durable(const Disk *disk) {
    return disk->options.folder != NULL;
}

StoreLog *disk_log(const Disk *disk) {
    return disk->options.log;
}

bool disk_is_foreground(const Disk *disk) {
    return disk->options.is_foreground;
}

bool allowance_charge(Allowance *allowance, size_t bytes) {
    Disk *disk = allowance->disk;
    if (bytes != allowance->bytes) {
        disk->charged += bytes - allowance->bytes;
        if (allowance->bytes == 0) disk->holder_count++;
        if (bytes == 0) disk->holder_count--;
        allowance->bytes = bytes;
    }
    if (bytes == 0 || disk->charged <= disk->budget) return false;
    if (!atomic_exchange(&disk->has_run_short, true)) memory_stop_hoarding();
    return bytes >= disk->budget / SHARE_PARTS / disk->holder_count;
}

size_t disk_budget_bytes(const Disk *disk) {
    return disk->budget;
}

size_t disk_spare_bytes(Disk *disk) {
    size_t charged = disk->charged;
    return disk->budget - MIN(charged, disk->budget);
}

DiskUsage disk_usage(Disk *disk) {
    pthread_mutex_lock(&disk->lock);
    DiskUsage usage = disk->usage;
    pthread_mutex_unlock(&disk->lock);
    usage.memory_bytes = disk->charged;
    return usage;
}

bool disk_explain_failure(const Disk *disk, Error *error) {
    if (disk_is_durable(disk)) return error_wrap(error, "could not save the query's state");
    error_wrap(error, "the query's state has outgrown its memory, and could not be put on disk");
    return error_hint(error, "name a folder with room in --spill-dir, or raise --state-memory-mb");
}

// The file loses its name at once, so however the process ends, nothing is left. /tmp comes last
// because it is often memory.
static DiskRun *disk_create_private(const Disk *disk, uint64_t number, Error *error) {
    Storage *storage = disk->options.storage;
    const char *folder = disk->options.spill_folder;
    if (folder != NULL && !storage->make_folder(storage, folder, error)) return NULL;
    if (folder == NULL) folder = getenv("TMPDIR");
    bool is_chosen = folder != NULL && folder[0] != '\0';
    const char *folders[] = {is_chosen ? folder : "/var/tmp", "/tmp"};
    char name[RUN_NAME_SIZE], path[PATH_MAX];
    snprintf(name, sizeof name, "weir-%016" PRIx64 ".spill", hash_random_seed() + number);
    for (size_t at = 0; at < (is_chosen ? 1 : COUNT_OF(folders)); at++) {
        if (!storage_join(folders[at], name, path, error)) return NULL;
        DiskRun *run = run_create(storage, path, STORAGE_PRIVATE, number, error);
        if (run == NULL) continue;
        if (storage->remove(storage, path, error)) return run;
        run_destroy(run);
    }
    return NULL;
}

static void disk_enlist(Disk *disk, DiskRun *run) {
    pthread_mutex_lock(&disk->lock);
    run->disk = disk;
    DiskRun **link = &disk->runs;
    while (*link != NULL && (*link)->number > run->number) {
        link = &(*link)->next;
    }
    run->next = *link;
    *link = run;
    run->counted_size = run->size;
    disk->usage.disk_bytes += run->size;
    disk->usage.run_count++;
    pthread_mutex_unlock(&disk->lock);
}

DiskRun *disk_start_run(Disk *disk, Error *error) {
    pthread_mutex_lock(&disk->lock);
    uint64_t number = ++disk->last_number;
    pthread_mutex_unlock(&disk->lock);
    char path[PATH_MAX];
    DiskRun *run = NULL;
    if (!disk_is_durable(disk)) {
        run = disk_create_private(disk, number, error);
    } else if (listing_path(disk->options.folder, number, path, error)) {
        run = run_create(disk->options.storage, path, STORAGE_REPLACE, number, error);
    }
    if (run == NULL) {
        disk_explain_failure(disk, error);
        return NULL;
    }
    run->holder_count = 1;
    disk_enlist(disk, run);
    return run;
}

void disk_finish_run(DiskRun *run) {
    Disk *disk = run->disk;
    pthread_mutex_lock(&disk->lock);
    run->counted_size = run->size;
    disk->usage.disk_bytes += run->size;
    disk->usage.written_bytes += run->size;
    pthread_mutex_unlock(&disk->lock);
}

bool disk_sync_run(DiskRun *run, Error *error) {
    if (run->is_synced || !disk_is_durable(run->disk)) return true;
    run->is_synced = run->storage->sync(run->storage, run->file, error);
    return run->is_synced || disk_explain_failure(run->disk, error);
}

void disk_hold(DiskRun *run) {
    pthread_mutex_lock(&run->disk->lock);
    run->holder_count++;
    pthread_mutex_unlock(&run->disk->lock);
}

void disk_let_go(DiskRun *run) {
    if (run == NULL) return;
    Disk *disk = run->disk;
    pthread_mutex_lock(&disk->lock);
    if (--run->holder_count == 0) {
        disk_sweep_and_unlock(disk);
    } else {
        pthread_mutex_unlock(&disk->lock);
    }
}

void disk_name_run(DiskRun *run) {
    CHECK(disk_is_durable(run->disk));
    pthread_mutex_lock(&run->disk->lock);
    run->seal = run->disk->seal;
    pthread_mutex_unlock(&run->disk->lock);
}

DiskRun *disk_claim_run(Disk *disk, uint64_t number) {
    pthread_mutex_lock(&disk->lock);
    DiskRun *run = disk->runs;
    while (run != NULL && (run->number != number || run->seal == 0)) {
        run = run->next;
    }
    if (run != NULL) run->holder_count++;
    pthread_mutex_unlock(&disk->lock);
    return run;
}

// The runs that the next manifest names stay until it has been replaced, so they need no hold.
static DiskRun **disk_take_named(Disk *disk, size_t *count, Error *error) {
    pthread_mutex_lock(&disk->lock);
    DiskRun **named = memory_allocate(disk->usage.run_count, sizeof *named, error);
    *count = 0;
    for (DiskRun *run = disk->runs; named != NULL && run != NULL; run = run->next) {
        if (run->seal == disk->seal) named[(*count)++] = run;
    }
    disk->seal++;
    pthread_mutex_unlock(&disk->lock);
    return named;
}

static bool disk_sync_named(Disk *disk, DiskRun **named, size_t count, Error *error) {
    bool has_new = false;
    for (size_t at = 0; at < count; at++) {
        if (!disk_sync_run(named[at], error)) return false;
        has_new |= !named[at]->is_listed;
        named[at]->is_listed = true;
    }
    Storage *storage = disk->options.storage;
    return !has_new || storage->sync_folder(storage, disk->options.folder, error) ||
           disk_explain_failure(disk, error);
}

bool disk_seal(Disk *disk, Buffer *manifest, Error *error) {
    if (disk->has_failed_sync) {
        return error_set(error, ERROR_SYSTEM, "an earlier sync in \"%s\" failed, so it is unsafe",
                         disk->options.folder);
    }
    size_t count;
    DiskRun **named = disk_take_named(disk, &count, error);
    if (named == NULL) return false;
    disk->has_failed_sync = !disk_sync_named(disk, named, count, error);
    listing_write(manifest, named, count);
    memory_free(named);
    return !disk->has_failed_sync && buffer_check(manifest, error);
}

void disk_confirm(Disk *disk) {
    pthread_mutex_lock(&disk->lock);
    for (DiskRun *run = disk->runs; run != NULL; run = run->next) {
        if (run->seal < disk->seal - 1) run->seal = 0;
    }
    disk_sweep_and_unlock(disk);
}

static bool disk_adopt_run(void *context, DiskRun *run, Error *error) {
    (void)error;
    Disk *disk = context;
    run->seal = disk->seal;
    run->is_synced = run->is_listed = true;
    disk_enlist(disk, run);
    disk->last_number = MAX(disk->last_number, run->number);
    return true;
}

static bool disk_remove_stray(void *context, const char *name, Error *error) {
    Disk *disk = context;
    uint64_t number;
    if (!listing_parse_name(name, &number)) return true;
    for (const DiskRun *run = disk->runs; run != NULL; run = run->next) {
        if (run->number == number) return true;
    }
    disk->last_number = MAX(disk->last_number, number);
    char path[PATH_MAX];
    Storage *storage = disk->options.storage;
    return storage_join(disk->options.folder, name, path, error) &&
           storage->remove(storage, path, error);
}

bool disk_recover(Disk *disk, Reader *manifest, Error *error) {
    CHECK(disk_is_durable(disk) && disk->runs == NULL);
    Storage *storage = disk->options.storage;
    const char *folder = disk->options.folder;
    if (manifest != NULL && !listing_open(storage, folder, manifest, disk_adopt_run, disk, error)) {
        return false;
    }
    disk->seal++;
    return storage->list(storage, folder, disk_remove_stray, disk, error);
}

bool note_check(const Reader *note, Error *error) {
    return !note->failed ||
           error_set(error, ERROR_CHECKPOINT, "the checkpoint's note of a step's state is damaged");
}
