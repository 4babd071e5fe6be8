#include "test/unit/window/folder.h"

#include <errno.h>
#include <stdlib.h>

#include "test/unit/test.h"

static TestFolder the_folder;

static bool folder_read(Storage *storage, StorageFile file, uint64_t offset, uint8_t *to,
                        size_t *size, Error *error) {
    the_folder.read_bytes += *size;
    return storage_of_host()->read(storage, file, offset, to, size, error);
}

static bool folder_write(Storage *storage, StorageFile file, uint64_t offset, Bytes bytes,
                         Error *error) {
    the_folder.write_count++;
    if (!the_folder.is_full) return storage_of_host()->write(storage, file, offset, bytes, error);
    errno = ENOSPC;
    return error_set_errno(error, ERROR_SYSTEM, "could not write to \"%s\"", file.path);
}

static bool folder_sync_folder(Storage *storage, const char *path, Error *error) {
    (void)storage;
    the_folder.sync_count++;
    return !the_folder.fails_sync || error_set(error, ERROR_SYSTEM, "could not sync \"%s\"", path);
}

static bool folder_sync(Storage *storage, StorageFile file, Error *error) {
    return folder_sync_folder(storage, file.path, error);
}

static bool folder_remove_file(void *context, const char *name, Error *error) {
    Storage *storage = context;
    char path[PATH_MAX];
    return storage_join(the_folder.path, name, path, error) &&
           storage->remove(storage, path, error);
}

static void folder_remove(void) {
    Storage *host = storage_of_host();
    Error error;
    CHECK_OK(host->list(host, the_folder.path, folder_remove_file, host, &error) &&
                 host->remove(host, the_folder.path, &error),
             &error);
}

TestFolder *test_folder(void) {
    the_folder = (TestFolder){.storage = *storage_of_host(), .path = "/tmp/weir-test-XXXXXX"};
    the_folder.storage.read = folder_read;
    the_folder.storage.write = folder_write;
    the_folder.storage.sync = folder_sync;
    the_folder.storage.sync_folder = folder_sync_folder;
    CHECK(mkdtemp(the_folder.path) != NULL && atexit(folder_remove) == 0);
    return &the_folder;
}

static bool folder_count_file(void *context, const char *name, Error *error) {
    (void)name, (void)error;
    ++*(unsigned *)context;
    return true;
}

unsigned test_folder_count_files(TestFolder *folder) {
    unsigned count = 0;
    Error error;
    CHECK_OK(
        folder->storage.list(&folder->storage, folder->path, folder_count_file, &count, &error),
        &error);
    return count;
}

Disk *test_folder_open(TestFolder *folder, Bytes manifest, uint64_t memory_bytes,
                       bool is_foreground) {
    Error error;
    DiskOptions options = {&folder->storage, folder->path, NULL, memory_bytes,
                           .is_foreground = is_foreground};
    Disk *disk = disk_create(&options, &error);
    Reader reader = {.input = manifest};
    CHECK_OK(disk != NULL && disk_recover(disk, manifest.size > 0 ? &reader : NULL, &error),
             &error);
    return disk;
}

void test_commit(Disk *disk, Buffer *manifest) {
    Error error;
    manifest->size = 0;
    CHECK_OK(disk_seal(disk, manifest, &error), &error);
    disk_confirm(disk);
}
