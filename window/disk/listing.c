#include "window/disk/listing.h"

#include <stdio.h>

#include "base/value/number.h"
#include "window/disk/cursor.h"

static void listing_name(uint64_t number, char name[RUN_NAME_SIZE]) {
    snprintf(name, RUN_NAME_SIZE, "%08" PRIu64 ".run", number);
}

bool listing_path(const char *folder, uint64_t number, char path[PATH_MAX], Error *error) {
    char name[RUN_NAME_SIZE];
    listing_name(number, name);
    return storage_join(folder, name, path, error);
}

bool listing_parse_name(const char *name, uint64_t *number) {
    Bytes rest = bytes_of(name), digits;
    int64_t parsed;
    if (!bytes_cut(&rest, '.', &digits) || !number_parse_int64(digits, &parsed)) return false;
    char ours[RUN_NAME_SIZE];
    *number = (uint64_t)parsed;
    listing_name(*number, ours);
    return strcmp(name, ours) == 0;
}

void listing_write(Buffer *manifest, DiskRun *const *runs, size_t count) {
    buffer_append_varint(manifest, count);
    for (size_t at = 0; at < count; at++) {
        buffer_append_varint(manifest, runs[at]->number);
        buffer_append_varint(manifest, runs[at]->size);
        buffer_append_uint32(manifest, runs[at]->checksum);
    }
}

static DiskRun *listing_open_run(Storage *storage, const char *folder, uint64_t number,
                                 Error *error) {
    char path[PATH_MAX];
    bool exists;
    if (!listing_path(folder, number, path, error) ||
        !storage->exists(storage, path, &exists, error)) {
        return NULL;
    }
    if (exists) return run_create(storage, path, STORAGE_READ, number, error);
    error_set(error, ERROR_CHECKPOINT, "the checkpoint needs \"%s\", which is missing", path);
    error_hint(error, "restore the folder from a copy, or remove it to start again");
    return NULL;
}

bool listing_open(Storage *storage, const char *folder, Reader *manifest, RunTaker *take,
                  void *context, Error *error) {
    uint64_t newer = INT64_MAX;
    for (uint64_t count = reader_varint(manifest); count > 0; count--) {
        uint64_t number = reader_varint(manifest), size = reader_varint(manifest);
        uint32_t checksum = reader_uint32(manifest);
        manifest->failed |= number >= newer;
        if (manifest->failed) break;
        newer = number;
        DiskRun *run = listing_open_run(storage, folder, number, error);
        if (run == NULL) return false;
        if (!run_read_footer(run, size, checksum, error)) {
            run_destroy(run);
            return false;
        }
        if (!take(context, run, error)) return false;
    }
    return !manifest->failed ||
           error_set(error, ERROR_CHECKPOINT, "the list of runs in \"%s\" is damaged", folder);
}

typedef struct {
    bool verifies;
    RunVisitor *visit;
    void *context;
} Inspection;

static bool listing_inspect_run(void *context, DiskRun *run, Error *error) {
    const Inspection *inspection = context;
    RunSummary summary = {.size = run->size, .entry_count = run->entry_count};
    listing_name(run->number, summary.name);
    bool is_sound = !inspection->verifies || run_verify(run, error);
    run_destroy(run);
    return is_sound &&
           (inspection->visit == NULL || inspection->visit(inspection->context, &summary, error));
}

bool disk_inspect(Storage *storage, const char *folder, Reader *manifest, bool verifies,
                  RunVisitor *visit, void *context, Error *error) {
    Inspection inspection = {verifies, visit, context};
    return listing_open(storage != NULL ? storage : storage_of_host(), folder, manifest,
                        listing_inspect_run, &inspection, error);
}
