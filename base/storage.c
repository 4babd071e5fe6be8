#include "base/storage.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

static bool host_fail(const char *verb, const char *path, Error *error) {
    bool is_full = errno == ENOSPC || errno == EDQUOT;
    error_set_errno(error, ERROR_SYSTEM, "could not %s \"%s\"", verb, path);
    return is_full && error_hint(error, "free some space there, and run the same command again");
}

static bool host_open(Storage *storage, const char *path, StorageMode mode, StorageFile *file,
                      Error *error) {
    (void)storage;
    static const int flags[] = {[STORAGE_READ] = O_RDONLY,
                                [STORAGE_KEEP] = O_RDWR | O_CREAT,
                                [STORAGE_REPLACE] = O_RDWR | O_CREAT | O_TRUNC,
                                [STORAGE_PRIVATE] = O_RDWR | O_CREAT | O_EXCL};
    mode_t permissions = mode == STORAGE_PRIVATE ? 0600 : 0666;
    *file = (StorageFile){path, open(path, flags[mode] | O_CLOEXEC, permissions)};
    return file->handle >= 0 || host_fail("open", path, error);
}

static void host_close(Storage *storage, StorageFile file) {
    (void)storage;
    close(file.handle);
}

static bool host_measure(Storage *storage, StorageFile file, uint64_t *size, Error *error) {
    (void)storage;
    struct stat status;
    if (fstat(file.handle, &status) != 0) return host_fail("measure", file.path, error);
    *size = (uint64_t)status.st_size;
    return true;
}

static bool host_read(Storage *storage, StorageFile file, uint64_t offset, uint8_t *to,
                      size_t *size, Error *error) {
    (void)storage;
    if (file_read_at(file.handle, file.path, offset, to, size, error)) return true;
    error->code = ERROR_SYSTEM;
    return false;
}

static bool host_write(Storage *storage, StorageFile file, uint64_t offset, Bytes bytes,
                       Error *error) {
    (void)storage;
    for (size_t done = 0; done < bytes.size;) {
        ssize_t count =
            pwrite(file.handle, bytes.data + done, bytes.size - done, (off_t)(offset + done));
        if (count < 0 && errno != EINTR) return host_fail("write to", file.path, error);
        if (count > 0) done += (size_t)count;
    }
    return true;
}

static bool host_cut(Storage *storage, StorageFile file, uint64_t size, Error *error) {
    (void)storage;
    return ftruncate(file.handle, (off_t)size) == 0 || host_fail("cut back", file.path, error);
}

static bool host_sync(Storage *storage, StorageFile file, Error *error) {
    (void)storage;
    return fdatasync(file.handle) == 0 || host_fail("sync", file.path, error);
}

static bool host_lock(Storage *storage, StorageFile file, bool *is_ours, Error *error) {
    (void)storage;
    *is_ours = flock(file.handle, LOCK_EX | LOCK_NB) == 0;
    return *is_ours || errno == EWOULDBLOCK || host_fail("lock", file.path, error);
}

static bool host_exists(Storage *storage, const char *path, bool *exists, Error *error) {
    (void)storage;
    *exists = access(path, F_OK) == 0;
    return *exists || errno == ENOENT || host_fail("look for", path, error);
}

static bool host_rename(Storage *storage, const char *from, const char *to, Error *error) {
    (void)storage;
    return rename(from, to) == 0 || host_fail("rename", from, error);
}

static bool host_remove(Storage *storage, const char *path, Error *error) {
    (void)storage;
    return remove(path) == 0 || errno == ENOENT || host_fail("remove", path, error);
}

static bool host_sync_folder(Storage *storage, const char *path, Error *error) {
    StorageFile folder;
    if (!host_open(storage, path, STORAGE_READ, &folder, error)) return false;
    // Some file systems cannot sync a folder, and keep its names safe by other means.
    bool synced = fsync(folder.handle) == 0 || errno == EINVAL || host_fail("sync", path, error);
    close(folder.handle);
    return synced;
}

static bool host_make_folder(Storage *storage, const char *path, Error *error) {
    char above[PATH_MAX];
    storage_folder_of(path, above);
    bool exists;
    if (!host_exists(storage, path, &exists, error)) return false;
    if (exists) return true;
    if (strcmp(above, path) != 0 && !host_make_folder(storage, above, error)) return false;
    if (mkdir(path, 0777) != 0 && errno != EEXIST) return host_fail("make the folder", path, error);
    return host_sync_folder(storage, above, error);
}

static bool host_list(Storage *storage, const char *folder, StorageVisitor *visit, void *context,
                      Error *error) {
    (void)storage;
    DIR *listing = opendir(folder);
    if (listing == NULL) return host_fail("list", folder, error);
    bool well = true;
    const struct dirent *entry;
    while (well && (well = file_next_entry(listing, folder, &entry, error)) && entry != NULL) {
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0) continue;
        well = visit(context, entry->d_name, error);
    }
    closedir(listing);
    return well;
}

Storage *storage_of_host(void) {
    static Storage host = {host_open,        host_close,  host_measure, host_read,
                           host_write,       host_cut,    host_sync,    host_lock,
                           host_exists,      host_rename, host_remove,  host_make_folder,
                           host_sync_folder, host_list};
    return &host;
}

void storage_folder_of(const char *path, char folder[PATH_MAX]) {
    size_t size = MIN(strlen(path), PATH_MAX - 1);
    while (size > 1 && path[size - 1] == '/') {
        size--;
    }
    while (size > 0 && path[size - 1] != '/') {
        size--;
    }
    snprintf(folder, PATH_MAX, "%.*s", (int)MAX(size, 2) - 1, size == 0 ? "." : path);
}

bool storage_join(const char *folder, const char *name, char path[PATH_MAX], Error *error) {
    return snprintf(path, PATH_MAX, "%s/%s", folder, name) < PATH_MAX ||
           error_set(error, ERROR_LIMIT, "the path of \"%s\" is too long", folder);
}
