// scripted_disk.h: files in memory that fail and lose what a real disk may, as a seed decides. One
// thread at a time.
#ifndef TEST_UNIT_ENGINE_SCRIPTED_DISK_H
#define TEST_UNIT_ENGINE_SCRIPTED_DISK_H

#include "base/buffer.h"
#include "base/storage.h"

enum { SCRIPTED_FILES_MAX = 4096, SCRIPTED_NAMES_MAX = 256 };

typedef struct {
    Buffer now, synced;
} ScriptedFile;

typedef struct {
    char path[64];
    int file;
} ScriptedName;

// Sets one name to a file, and removes another. Either may be empty.
typedef struct {
    ScriptedName made;
    char removed[64];
} ScriptedChange;

typedef struct {
    ScriptedName items[SCRIPTED_NAMES_MAX];
    size_t count;
} ScriptedNames;

typedef struct {
    Storage storage;
    // Each call that changes something is a step. At the one that takes this to 0, `has_crashed` is
    // set, and until that is cleared every call fails.
    uint64_t steps_to_crash;
    bool has_crashed;
    unsigned fault_percent; // Of writes, which find the disk full part-way, and of syncs.
    uint64_t random, trace;

    ScriptedFile files[SCRIPTED_FILES_MAX];
    int file_count;
    ScriptedNames now, synced;
    ScriptedChange unsynced[SCRIPTED_NAMES_MAX];
    size_t unsynced_count;
} ScriptedDisk;

ScriptedDisk *scripted_disk_create(uint64_t seed);
void scripted_disk_destroy(ScriptedDisk *disk);

uint32_t scripted_disk_random(ScriptedDisk *disk, uint32_t bound);

// Of what was not synced, any changes of name may last, and any part of a file, or zeros in its
// place. No file may be open.
void scripted_disk_lose_power(ScriptedDisk *disk);

Bytes scripted_disk_contents(ScriptedDisk *disk, const char *path); // Empty if it is missing.

#endif
