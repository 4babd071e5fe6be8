#include "test/unit/engine/scripted_disk.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/hash.h"

uint32_t scripted_disk_random(ScriptedDisk *disk, uint32_t bound) {
    disk->random += HASH_GOLDEN;
    return (uint32_t)(hash_mix(disk->random, disk->random ^ HASH_GOLDEN) % bound);
}

static ScriptedName *names_find(ScriptedNames *names, const char *path) {
    for (size_t at = 0; at < names->count; at++) {
        if (strcmp(names->items[at].path, path) == 0) return &names->items[at];
    }
    return NULL;
}

static void names_apply(ScriptedNames *names, const ScriptedChange *change) {
    const char *displaced[] = {change->removed, change->made.path};
    for (size_t at = 0; at < COUNT_OF(displaced); at++) {
        ScriptedName *name = names_find(names, displaced[at]);
        if (name != NULL) *name = names->items[--names->count];
    }
    CHECK(names->count < SCRIPTED_NAMES_MAX);
    if (change->made.path[0] != '\0') names->items[names->count++] = change->made;
}

static void disk_change_names(ScriptedDisk *disk, const char *made, int file, const char *removed) {
    CHECK(disk->unsynced_count < SCRIPTED_NAMES_MAX);
    ScriptedChange *change = &disk->unsynced[disk->unsynced_count++];
    change->made.file = file;
    snprintf(change->made.path, sizeof change->made.path, "%s", made);
    snprintf(change->removed, sizeof change->removed, "%s", removed);
    names_apply(&disk->now, change);
}

static bool disk_is_up(const ScriptedDisk *disk, Error *error) {
    return !disk->has_crashed || error_set(error, ERROR_STOPPED, "the host has crashed");
}

static bool disk_step(ScriptedDisk *disk, const char *path, Error *error) {
    if (!disk_is_up(disk, error)) return false;
    disk->trace = hash_bytes(bytes_of(path), disk->trace);
    disk->has_crashed = disk->steps_to_crash > 0 && --disk->steps_to_crash == 0;
    return disk_is_up(disk, error);
}

static bool disk_fails(ScriptedDisk *disk) {
    return scripted_disk_random(disk, 100) < disk->fault_percent;
}

static void buffer_become(Buffer *buffer, Bytes bytes) {
    buffer->size = 0;
    buffer_append(buffer, bytes);
}

static void buffer_resize(Buffer *buffer, size_t size) {
    buffer_append_repeated(buffer, 0, size - MIN(size, buffer->size));
    buffer->size = size;
}

// Spoils the file from some place in what was never synced.
static void disk_spoil(ScriptedDisk *disk, ScriptedFile *file) {
    size_t sound = 0, size = file->now.size;
    while (sound < MIN(size, file->synced.size) &&
           file->now.data[sound] == file->synced.data[sound]) {
        sound++;
    }
    file->now.size = sound + scripted_disk_random(disk, (uint32_t)(size - sound + 1));
    if (scripted_disk_random(disk, 2) == 0) buffer_resize(&file->now, size);
}

static bool disk_open(Storage *storage, const char *path, StorageMode mode, StorageFile *file,
                      Error *error) {
    ScriptedDisk *disk = (ScriptedDisk *)storage;
    if (!(mode == STORAGE_READ ? disk_is_up(disk, error) : disk_step(disk, path, error))) {
        return false;
    }
    const ScriptedName *name = names_find(&disk->now, path);
    if (name == NULL && mode == STORAGE_READ) {
        return error_set(error, ERROR_SYSTEM, "could not open \"%s\"", path);
    }
    CHECK(disk->file_count < SCRIPTED_FILES_MAX);
    *file = (StorageFile){path, name != NULL ? name->file : disk->file_count++};
    if (name == NULL) disk_change_names(disk, path, file->handle, "");
    if (mode != STORAGE_READ && mode != STORAGE_KEEP) disk->files[file->handle].now.size = 0;
    return true;
}

static void disk_close(Storage *storage, StorageFile file) {
    (void)storage, (void)file;
}

static bool disk_measure(Storage *storage, StorageFile file, uint64_t *size, Error *error) {
    ScriptedDisk *disk = (ScriptedDisk *)storage;
    *size = disk->files[file.handle].now.size;
    return disk_is_up(disk, error);
}

static bool disk_read(Storage *storage, StorageFile file, uint64_t offset, uint8_t *to,
                      size_t *size, Error *error) {
    ScriptedDisk *disk = (ScriptedDisk *)storage;
    Bytes all = buffer_bytes(&disk->files[file.handle].now);
    Bytes found = bytes_take(bytes_drop(all, (size_t)MIN(offset, all.size)), *size);
    memcpy(to, found.data, found.size);
    *size = found.size;
    return disk_is_up(disk, error);
}

static bool disk_write(Storage *storage, StorageFile file, uint64_t offset, Bytes bytes,
                       Error *error) {
    ScriptedDisk *disk = (ScriptedDisk *)storage;
    if (!disk_step(disk, file.path, error)) return false;
    bool is_full = disk_fails(disk);
    if (is_full) bytes.size /= 2;
    Buffer *now = &disk->files[file.handle].now;
    buffer_resize(now, MAX(now->size, (size_t)offset + bytes.size));
    if (bytes.size > 0) memcpy(now->data + offset, bytes.data, bytes.size);
    return !is_full || error_set(error, ERROR_SYSTEM, "could not write to \"%s\"", file.path);
}

static bool disk_cut(Storage *storage, StorageFile file, uint64_t size, Error *error) {
    ScriptedDisk *disk = (ScriptedDisk *)storage;
    if (!disk_step(disk, file.path, error)) return false;
    buffer_resize(&disk->files[file.handle].now, (size_t)size);
    return true;
}

// A kernel may drop the pages that it could not write, and then a second sync succeeds.
static bool disk_sync(Storage *storage, StorageFile file, Error *error) {
    ScriptedDisk *disk = (ScriptedDisk *)storage;
    ScriptedFile *own = &disk->files[file.handle];
    if (!disk_step(disk, file.path, error)) return false;
    if (disk_fails(disk)) {
        disk_spoil(disk, own);
        return error_set(error, ERROR_SYSTEM, "could not sync \"%s\"", file.path);
    }
    buffer_become(&own->synced, buffer_bytes(&own->now));
    return true;
}

static bool disk_lock(Storage *storage, StorageFile file, bool *is_ours, Error *error) {
    (void)file;
    *is_ours = true;
    return disk_is_up((ScriptedDisk *)storage, error);
}

static bool disk_exists(Storage *storage, const char *path, bool *exists, Error *error) {
    ScriptedDisk *disk = (ScriptedDisk *)storage;
    *exists = names_find(&disk->now, path) != NULL;
    return disk_is_up(disk, error);
}

static bool disk_rename(Storage *storage, const char *from, const char *to, Error *error) {
    ScriptedDisk *disk = (ScriptedDisk *)storage;
    if (!disk_step(disk, from, error)) return false;
    const ScriptedName *name = names_find(&disk->now, from);
    CHECK(name != NULL);
    disk_change_names(disk, to, name->file, from);
    return true;
}

static bool disk_remove(Storage *storage, const char *path, Error *error) {
    ScriptedDisk *disk = (ScriptedDisk *)storage;
    if (!disk_step(disk, path, error)) return false;
    disk_change_names(disk, "", 0, path);
    return true;
}

static bool disk_make_folder(Storage *storage, const char *path, Error *error) {
    return disk_step((ScriptedDisk *)storage, path, error);
}

static bool path_is_in(const char *path, const char *folder) {
    char own[PATH_MAX];
    storage_folder_of(path, own);
    return strcmp(own, folder) == 0;
}

static bool disk_sync_folder(Storage *storage, const char *path, Error *error) {
    ScriptedDisk *disk = (ScriptedDisk *)storage;
    if (!disk_step(disk, path, error)) return false;
    if (disk_fails(disk)) return error_set(error, ERROR_SYSTEM, "could not sync \"%s\"", path);
    size_t kept = 0;
    for (size_t at = 0; at < disk->unsynced_count; at++) {
        const ScriptedChange *change = &disk->unsynced[at];
        if (path_is_in(change->removed[0] != '\0' ? change->removed : change->made.path, path)) {
            names_apply(&disk->synced, change);
        } else {
            disk->unsynced[kept++] = *change;
        }
    }
    disk->unsynced_count = kept;
    return true;
}

static bool disk_list(Storage *storage, const char *folder, StorageVisitor *visit, void *context,
                      Error *error) {
    ScriptedDisk *disk = (ScriptedDisk *)storage;
    ScriptedNames names = disk->now;
    for (size_t at = 0; at < names.count; at++) {
        const char *path = names.items[at].path;
        if (path_is_in(path, folder) && !visit(context, strrchr(path, '/') + 1, error)) {
            return false;
        }
    }
    return disk_is_up(disk, error);
}

ScriptedDisk *scripted_disk_create(uint64_t seed) {
    ScriptedDisk *disk = calloc(1, sizeof *disk);
    CHECK(disk != NULL);
    disk->storage =
        (Storage){disk_open,   disk_close,       disk_measure,     disk_read,   disk_write,
                  disk_cut,    disk_sync,        disk_lock,        disk_exists, disk_rename,
                  disk_remove, disk_make_folder, disk_sync_folder, disk_list};
    disk->random = seed;
    return disk;
}

void scripted_disk_destroy(ScriptedDisk *disk) {
    for (int at = 0; at < disk->file_count; at++) {
        buffer_release(&disk->files[at].now);
        buffer_release(&disk->files[at].synced);
    }
    free(disk);
}

void scripted_disk_lose_power(ScriptedDisk *disk) {
    for (size_t at = 0; at < disk->unsynced_count; at++) {
        if (scripted_disk_random(disk, 2) == 0) names_apply(&disk->synced, &disk->unsynced[at]);
    }
    disk->unsynced_count = 0;
    disk->now = disk->synced;
    for (ScriptedFile *file = disk->files; file < disk->files + disk->file_count; file++) {
        if (scripted_disk_random(disk, 2) == 0) {
            buffer_become(&file->now, buffer_bytes(&file->synced));
        } else {
            disk_spoil(disk, file);
            buffer_become(&file->synced, buffer_bytes(&file->now));
        }
    }
}

Bytes scripted_disk_contents(ScriptedDisk *disk, const char *path) {
    const ScriptedName *name = names_find(&disk->now, path);
    return name == NULL ? BYTES("") : buffer_bytes(&disk->files[name->file].now);
}
