// folder.h: a checkpoint's folder for tests of state, and the steps of a commit in it.
#ifndef TEST_UNIT_WINDOW_FOLDER_H
#define TEST_UNIT_WINDOW_FOLDER_H

#include "window/disk/disk.h"

// It counts syncs and skips them, and can be made to fail. It is removed when the test ends.
typedef struct {
    Storage storage;
    char path[64];
    _Atomic unsigned write_count, sync_count;
    _Atomic uint64_t read_bytes;
    bool is_full, fails_sync;
} TestFolder;

TestFolder *test_folder(void); // One for a test.
unsigned test_folder_count_files(TestFolder *folder);

// A disk in the folder, recovered from the manifest unless that is empty.
Disk *test_folder_open(TestFolder *folder, Bytes manifest, uint64_t memory_bytes,
                       bool is_foreground);

void test_commit(Disk *disk, Buffer *manifest); // Seals and confirms, replacing the manifest.

#endif
