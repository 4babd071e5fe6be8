// storage.h: the files that must outlast a crash, behind one table of operations, so that a test
// can put a scripted disk in the real one's place. Any thread may call these. A fault is
// ERROR_SYSTEM, and names the file and the cause.
//
// Nothing is safe until it is synced: a file's bytes by `sync`, and its name by `sync_folder`.
// After a sync has failed, what was written since the one before is unknown, and a retry proves
// nothing.
#ifndef BASE_STORAGE_H
#define BASE_STORAGE_H

#include <limits.h>

#include "base/bytes.h"
#include "base/error.h"

typedef struct Storage Storage;

typedef struct {
    const char *path; // Borrowed from whoever opened it.
    int handle;
} StorageFile;

typedef enum {
    STORAGE_READ,    // It must exist.
    STORAGE_KEEP,    // To read and write; made if it is missing.
    STORAGE_REPLACE, // The same, and emptied.
    STORAGE_PRIVATE, // It must be new, and no other user may read it.
} StorageMode;

typedef bool StorageVisitor(void *context, const char *name, Error *error);

struct Storage {
    bool (*open)(Storage *storage, const char *path, StorageMode mode, StorageFile *file,
                 Error *error);
    void (*close)(Storage *storage, StorageFile file);
    bool (*measure)(Storage *storage, StorageFile file, uint64_t *size, Error *error);
    // Reads until `*size` bytes have come or the file ends, and says how many came.
    bool (*read)(Storage *storage, StorageFile file, uint64_t offset, uint8_t *to, size_t *size,
                 Error *error);
    bool (*write)(Storage *storage, StorageFile file, uint64_t offset, Bytes bytes, Error *error);
    bool (*cut)(Storage *storage, StorageFile file, uint64_t size, Error *error);
    bool (*sync)(Storage *storage, StorageFile file, Error *error);
    // Until the file is closed. `is_ours` is false if another holds it.
    bool (*lock)(Storage *storage, StorageFile file, bool *is_ours, Error *error);

    bool (*exists)(Storage *storage, const char *path, bool *exists, Error *error);
    bool (*rename)(Storage *storage, const char *from, const char *to, Error *error);
    bool (*remove)(Storage *storage, const char *path, Error *error);      // It may be missing.
    bool (*make_folder)(Storage *storage, const char *path, Error *error); // With those above it.
    bool (*sync_folder)(Storage *storage, const char *path, Error *error);
    bool (*list)(Storage *storage, const char *folder, StorageVisitor *visit, void *context,
                 Error *error);
};

Storage *storage_of_host(void);

void storage_folder_of(const char *path, char folder[PATH_MAX]); // The one that holds it.
MUST_CHECK bool storage_join(const char *folder, const char *name, char path[PATH_MAX],
                             Error *error);

#endif
