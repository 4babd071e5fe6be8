// folder.h: the files of a checkpoint, apart from its runs.
//
//   manifest   the last snapshot that is known to be committed
//   pending    the next one, on its way to that name
//   query-N    what a run needs to bind the query as before; snapshot N wrote it
//   lock
#ifndef ENGINE_COMMIT_FOLDER_H
#define ENGINE_COMMIT_FOLDER_H

#include "engine/commit/manifest.h"

// Set the first two, and start the rest with zeros.
typedef struct {
    Storage *storage;
    const char *path;
    bool is_locked;
    StorageFile lock;
} Folder;

// Makes the folder if it is missing. It is ours until `folder_close`, or the end of the process.
MUST_CHECK bool folder_lock(Folder *folder, Error *error);
void folder_close(Folder *folder);

// A manifest with the bytes that it borrows. Its number is 0 if there is none.
typedef struct {
    Manifest manifest;
    uint32_t version;
    Buffer file;
} KeptManifest;

// A damaged `pending` is as good as none, since a crash can tear it. Any other damage, and a newer
// version of either, is ERROR_CHECKPOINT.
MUST_CHECK bool folder_read(Folder *folder, KeptManifest *last, KeptManifest *pending,
                            Error *error);
MUST_CHECK bool folder_read_query(Folder *folder, uint64_t number, Buffer *file, Bytes *body,
                                  Error *error);

// Each of these syncs the file, but not its name.
MUST_CHECK bool folder_write_pending(Folder *folder, Bytes file, Error *error);
MUST_CHECK bool folder_write_query(Folder *folder, uint64_t number, Bytes body, Error *error);

MUST_CHECK bool folder_sync(Folder *folder, Error *error);
MUST_CHECK bool folder_promote_pending(Folder *folder, Error *error); // And syncs.

// Removes `pending`, and every query's file but this one.
MUST_CHECK bool folder_tidy(Folder *folder, uint64_t query_number, Error *error);

#endif
