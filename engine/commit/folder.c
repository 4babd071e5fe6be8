#include "engine/commit/folder.h"

#include <stdio.h>

#include "base/value/number.h"

#define QUERY_PREFIX "query-"

typedef struct {
    char text[32];
} QueryName;

static QueryName query_name(uint64_t number) {
    QueryName name;
    snprintf(name.text, sizeof name.text, QUERY_PREFIX "%" PRIu64, number);
    return name;
}

bool folder_lock(Folder *folder, Error *error) {
    Storage *storage = folder->storage;
    char path[PATH_MAX];
    if (!storage->make_folder(storage, folder->path, error) ||
        !storage_join(folder->path, "lock", path, error) ||
        !storage->open(storage, path, STORAGE_KEEP, &folder->lock, error)) {
        return false;
    }
    folder->lock.path = folder->path;
    bool has_asked = storage->lock(storage, folder->lock, &folder->is_locked, error);
    if (has_asked && folder->is_locked) return true;
    storage->close(storage, folder->lock);
    folder->is_locked = false;
    if (!has_asked) return false;
    error_set(error, ERROR_CHECKPOINT, "the checkpoint \"%s\" is in use by another process",
              folder->path);
    return error_hint(error, "stop that one first; each job needs a folder of its own");
}

void folder_close(Folder *folder) {
    if (folder->is_locked) folder->storage->close(folder->storage, folder->lock);
    folder->is_locked = false;
}

static bool folder_refuse_damage(const Folder *folder, const char *name, Error *error) {
    error_set(error, ERROR_CHECKPOINT, "the checkpoint \"%s\" is damaged: its %s cannot be read",
              folder->path, name);
    return error_hint(error, "nothing was changed; put back a sound copy of the file, or start "
                             "again with a new folder, which repeats the results");
}

// Leaves the buffer empty if the file is missing.
static bool folder_read_file(Folder *folder, const char *name, Buffer *contents, bool *exists,
                             Error *error) {
    Storage *storage = folder->storage;
    char path[PATH_MAX];
    StorageFile file;
    contents->size = 0;
    if (!storage_join(folder->path, name, path, error) ||
        !storage->exists(storage, path, exists, error)) {
        return false;
    }
    if (!*exists) return true;
    if (!storage->open(storage, path, STORAGE_READ, &file, error)) return false;
    uint64_t whole = 0;
    bool is_read = storage->measure(storage, file, &whole, error);
    size_t size = whole <= CHECKPOINT_FILE_BYTES_MAX ? (size_t)whole : 0;
    uint8_t *room = buffer_reserve(contents, size);
    is_read = is_read && buffer_check(contents, error) &&
              storage->read(storage, file, 0, room, &size, error);
    if (is_read) contents->size = size;
    storage->close(storage, file);
    return is_read;
}

static bool folder_refuse_newer(const Folder *folder, uint32_t version, Error *error) {
    error_set(error, ERROR_CHECKPOINT,
              "the checkpoint \"%s\" has format %" PRIu32 ", and this weir reads formats up to %d",
              folder->path, version, CHECKPOINT_VERSION);
    return error_hint(error, "nothing was changed; run the newer weir that wrote it");
}

static bool folder_read_manifest(Folder *folder, const char *name, bool may_be_torn,
                                 KeptManifest *kept, Error *error) {
    bool exists;
    Bytes body;
    if (!folder_read_file(folder, name, &kept->file, &exists, error)) return false;
    EnvelopeStatus status = envelope_open(buffer_bytes(&kept->file), &body, &kept->version);
    if (status == ENVELOPE_NEWER) return folder_refuse_newer(folder, kept->version, error);
    if (status == ENVELOPE_SOUND && manifest_unpack(body, &kept->manifest)) return true;
    Bytes none = BYTES("");
    kept->manifest =
        (Manifest){.id = none, .job = none, .marker_topic = none, .snapshot = none, .runs = none};
    return !exists || may_be_torn || folder_refuse_damage(folder, name, error);
}

// Only a first commit's own files can be there without a manifest.
static bool folder_check_unused(void *context, const char *name, Error *error) {
    Bytes text = bytes_of(name);
    bool is_later =
        bytes_end_with(text, BYTES(".run")) ||
        (bytes_start_with(text, BYTES(QUERY_PREFIX)) && strcmp(name, query_name(1).text) != 0);
    return !is_later || folder_refuse_damage(context, "manifest, which is missing,", error);
}

bool folder_read(Folder *folder, KeptManifest *last, KeptManifest *pending, Error *error) {
    if (!folder_read_manifest(folder, "manifest", false, last, error) ||
        !folder_read_manifest(folder, "pending", true, pending, error)) {
        return false;
    }
    if (last->manifest.number > 0) return true;
    if (pending->manifest.number > 1) return folder_check_unused(folder, ".run", error);
    return folder->storage->list(folder->storage, folder->path, folder_check_unused, folder, error);
}

bool folder_read_query(Folder *folder, uint64_t number, Buffer *file, Bytes *body, Error *error) {
    QueryName name = query_name(number);
    bool exists;
    uint32_t version;
    if (!folder_read_file(folder, name.text, file, &exists, error)) return false;
    EnvelopeStatus status = envelope_open(buffer_bytes(file), body, &version);
    if (status == ENVELOPE_NEWER) return folder_refuse_newer(folder, version, error);
    return status == ENVELOPE_SOUND || folder_refuse_damage(folder, name.text, error);
}

static bool folder_write_file(Folder *folder, const char *name, Bytes contents, Error *error) {
    Storage *storage = folder->storage;
    char path[PATH_MAX];
    StorageFile file;
    if (contents.size > CHECKPOINT_FILE_BYTES_MAX) {
        return error_set(error, ERROR_LIMIT, "the checkpoint's %s would pass the limit of %zu MiB",
                         name, CHECKPOINT_FILE_BYTES_MAX / MIB);
    }
    if (!storage_join(folder->path, name, path, error) ||
        !storage->open(storage, path, STORAGE_REPLACE, &file, error)) {
        return false;
    }
    bool written =
        storage->write(storage, file, 0, contents, error) && storage->sync(storage, file, error);
    storage->close(storage, file);
    return written;
}

bool folder_write_pending(Folder *folder, Bytes file, Error *error) {
    return folder_write_file(folder, "pending", file, error);
}

bool folder_write_query(Folder *folder, uint64_t number, Bytes body, Error *error) {
    Buffer file = {0};
    envelope_begin(&file);
    buffer_append(&file, body);
    envelope_end(&file);
    bool written = buffer_check(&file, error) &&
                   folder_write_file(folder, query_name(number).text, buffer_bytes(&file), error);
    buffer_release(&file);
    return written;
}

bool folder_sync(Folder *folder, Error *error) {
    return folder->storage->sync_folder(folder->storage, folder->path, error);
}

bool folder_promote_pending(Folder *folder, Error *error) {
    char from[PATH_MAX], to[PATH_MAX];
    return storage_join(folder->path, "pending", from, error) &&
           storage_join(folder->path, "manifest", to, error) &&
           folder->storage->rename(folder->storage, from, to, error) && folder_sync(folder, error);
}

typedef struct {
    Folder *folder;
    QueryName kept;
} Tidying;

static bool folder_tidy_one(void *context, const char *name, Error *error) {
    const Tidying *tidying = context;
    Bytes text = bytes_of(name), prefix = BYTES(QUERY_PREFIX);
    int64_t number;
    bool is_query = bytes_start_with(text, prefix) &&
                    number_parse_int64(bytes_drop(text, prefix.size), &number);
    if (is_query ? strcmp(name, tidying->kept.text) == 0 : strcmp(name, "pending") != 0) {
        return true;
    }
    Storage *storage = tidying->folder->storage;
    char path[PATH_MAX];
    return storage_join(tidying->folder->path, name, path, error) &&
           storage->remove(storage, path, error);
}

bool folder_tidy(Folder *folder, uint64_t query_number, Error *error) {
    Tidying tidying = {folder, query_name(query_number)};
    return folder->storage->list(folder->storage, folder->path, folder_tidy_one, &tidying, error);
}
