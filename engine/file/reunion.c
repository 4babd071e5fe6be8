#include "engine/file/reunion.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/storage.h"
#include "engine/file/frontier.h"

static bool mark_claim(FileMark *mark, FileEntry *entry, Error *error) {
    if (entry->mark != NULL) return true;
    int descriptor = open(entry->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) {
        return error_set_errno(error, ERROR_SOURCE, "could not open \"%s\"", entry->path);
    }
    bool fits, is_read = file_mark_fits(mark, descriptor, entry->size, &fits, error);
    close(descriptor);
    if (!is_read || !fits) return is_read;
    entry->mark = mark;
    mark->is_gone = false;
    mark->inode = entry->inode;
    mark->path.size = 0;
    buffer_append_text(&mark->path, entry->path);
    return buffer_check(&mark->path, error);
}

static int entries_compare_inodes(const void *left, const void *right) {
    uint64_t ours = (*(FileEntry *const *)left)->inode,
             theirs = (*(FileEntry *const *)right)->inode;
    return (ours > theirs) - (ours < theirs);
}

// Without the folder, which another run may spell otherwise.
static const char *path_last_part(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash == NULL ? path : slash + 1;
}

static int entries_compare_names(const void *left, const void *right) {
    return strcmp(path_last_part((*(FileEntry *const *)left)->path),
                  path_last_part((*(FileEntry *const *)right)->path));
}

// Offers each mark that has no file yet those that the comparison finds equal to it.
static bool reunite_by(FileLedger *ledger, FileEntry **index, size_t count,
                       int (*compare)(const void *, const void *), Error *error) {
    qsort(index, count, sizeof *index, compare);
    for (size_t at = 0; at < ledger->count; at++) {
        FileMark *mark = ledger->marks[at];
        const FileEntry *key = &(FileEntry){buffer_text(&mark->path), .inode = mark->inode};
        FileEntry **found = bsearch(&key, index, count, sizeof *index, compare);
        if (found == NULL) continue;
        while (found > index && compare(&key, found - 1) == 0) {
            found--;
        }
        for (; mark->is_gone && found < index + count && compare(&key, found) == 0; found++) {
            if (!mark_claim(mark, *found, error)) return false;
        }
    }
    return true;
}

static bool listing_prepend(FileListing *listing, size_t place, FileEntry entry, Error *error) {
    FileEntry *files =
        arena_reserve_array(&listing->arena, listing->count + 1, sizeof *files, error);
    entry.path = arena_printf(&listing->arena, error, "%s", entry.path);
    if (files == NULL || entry.path == NULL) return false;
    for (size_t at = 0; at < listing->count; at++) {
        files[at + (at >= place)] = listing->files[at];
    }
    files[place] = entry;
    listing->files = files;
    listing->count++;
    return true;
}

static bool reunite_stray(FileMark *mark, FileListing *listing, size_t *stray_count, Error *error) {
    char folder[PATH_MAX], path[PATH_MAX];
    storage_folder_of(buffer_text(&mark->path), folder);
    DIR *opened = opendir(folder);
    if (opened == NULL) {
        return file_is_absent() ||
               error_set_errno(error, ERROR_SOURCE, "could not list the folder \"%s\"", folder);
    }
    bool searched = true;
    const struct dirent *item;
    while (searched && mark->is_gone &&
           (searched = file_next_entry(opened, folder, &item, error)) && item != NULL) {
        struct stat status;
        if (item->d_ino != mark->inode) continue;
        searched = storage_join(folder, item->d_name, path, error);
        if (searched && stat(path, &status) != 0) {
            searched = file_is_absent() ||
                       error_set_errno(error, ERROR_SOURCE, "could not open \"%s\"", path);
            continue;
        }
        if (!searched || !S_ISREG(status.st_mode)) continue;
        FileEntry entry = frontiers_limit(listing->frontiers, file_entry_of(path, &status));
        searched = mark_claim(mark, &entry, error) &&
                   (mark->is_gone || listing_prepend(listing, (*stray_count)++, entry, error));
    }
    closedir(opened);
    return searched;
}

static bool reunion_bear_loss(FileContext *context, FileMark *mark, Error *error) {
    if (mark->is_exhausted || mark->is_passing || mark->size == 0) return true;
    const char *path = buffer_text(&mark->path);
    if (context->options.continue_on_gap) {
        file_warn(context, FILE_WARNING_LOST, "going on, as --on-gap continue asks",
                  "\"%s\" was removed or rewritten before all of it had been read", path);
        return true;
    }
    error_set(error, ERROR_DATA_LOST,
              "\"%s\" was removed or rewritten when it had been read up to line %" PRId64, path,
              MAX(mark->line, 1));
    return error_hint(error, "put it back, or go on without the rest with --on-gap continue");
}

bool file_reunite(FileContext *context, FileListing *listing, Error *error) {
    FileLedger *ledger = &context->ledger;
    FileEntry **index = arena_reserve_array(&listing->arena, listing->count, sizeof *index, error);
    if (index == NULL) return false;
    for (size_t at = 0; at < listing->count; at++) {
        index[at] = &listing->files[at];
    }
    for (size_t at = 0; at < ledger->count; at++) {
        ledger->marks[at]->is_gone = true;
    }
    if (!reunite_by(ledger, index, listing->count, entries_compare_inodes, error) ||
        !reunite_by(ledger, index, listing->count, entries_compare_names, error)) {
        return false;
    }
    for (size_t at = 0, stray_count = 0; at < ledger->count; at++) {
        FileMark *mark = ledger->marks[at];
        if (mark->is_gone && !reunite_stray(mark, listing, &stray_count, error)) return false;
        if (mark->is_gone && !reunion_bear_loss(context, mark, error)) return false;
    }
    return true;
}
