// listing.h: which files a path means: itself, those in a folder, or those that match a glob. A
// glob may have wildcards in any part, and `**` for any depth of folders. Hidden files are left out
// unless the pattern spells their dot.
#ifndef ENGINE_FILE_LISTING_H
#define ENGINE_FILE_LISTING_H

#include <sys/stat.h>

#include "base/fence.h"

enum { FILE_LISTING_MAX = 1000000, FILE_FOLDER_DEPTH_MAX = 64 };

typedef struct Frontiers Frontiers; // See frontier.h.

typedef struct {
    const char *root; // One file if there is no glob; else a folder: empty, or ending in a slash.
    const char *glob; // NULL, or what to match under the root.
    bool is_folder;
    const Fence *fence;   // A match outside it fails the listing. NULL for none.
    Frontiers *frontiers; // They limit the sizes. NULL for none.
} FilePattern;

typedef struct {
    const char *path;
    uint64_t size, device, inode;
    int64_t modified_ns;
    struct FileMark *mark; // In a source that keeps a ledger; else NULL.
} FileEntry;

typedef struct {
    Arena arena;
    const Fence *fence;
    Frontiers *frontiers;
    FileEntry *files; // Regular files only, in name order.
    size_t count;
    const char **folders; // Where another match could appear.
    size_t folder_count;
    const char *subfolder; // One that matched and was not entered, or NULL.
} FileListing;

// Without any "file://" before it.
const char *file_uri_path(const char *uri);

// A path that exists is taken as it is, even if it holds wildcards.
MUST_CHECK bool file_pattern_parse(FilePattern *pattern, const char *path, Arena *arena,
                                   Error *error);

// Whether a source's path might mean this file, by their spellings alone.
bool file_path_may_mean(const char *source, const char *file);

// What FROM calls it.
MUST_CHECK const char *file_pattern_name(const FilePattern *pattern, Arena *arena, Error *error);

// Replaces the listing, which starts as zeros and ends with `arena_release`. It may be empty.
MUST_CHECK bool file_list(FileListing *listing, const FilePattern *pattern, Error *error);

FileEntry file_entry_of(const char *path, const struct stat *status);

// What follows the last dot of the file's name, once any ".gz" or ".zst" is gone. May be empty.
Bytes file_extension(const char *path);

#endif
