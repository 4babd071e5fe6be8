#include "engine/file/listing.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "base/file.h"
#include "engine/file/frontier.h"

static size_t listing_after_last(Bytes bytes, uint8_t byte) {
    const uint8_t *last = memrchr(bytes.data, byte, bytes.size);
    return last == NULL ? 0 : (size_t)(last - bytes.data) + 1;
}

// The last part of a path, without the ending that compressing it added.
static Bytes listing_unpacked_name(const char *path) {
    static const char *const endings[] = {".gz", ".gzip", ".zst", ".zstd"};
    Bytes name = bytes_drop(bytes_of(path), listing_after_last(bytes_of(path), '/'));
    size_t dot = listing_after_last(name, '.');
    for (size_t row = 0; dot > 1 && row < COUNT_OF(endings); row++) {
        if (bytes_equal_any_case(bytes_drop(name, dot - 1), bytes_of(endings[row]))) {
            return bytes_take(name, dot - 1);
        }
    }
    return name;
}

Bytes file_extension(const char *path) {
    Bytes name = listing_unpacked_name(path);
    size_t dot = listing_after_last(name, '.');
    return bytes_drop(name, dot > 1 ? dot : name.size);
}

const char *file_pattern_name(const FilePattern *pattern, Arena *arena, Error *error) {
    char resolved[PATH_MAX];
    Bytes name;
    if (pattern->glob == NULL) {
        size_t extension = file_extension(pattern->root).size;
        name = listing_unpacked_name(pattern->root);
        name.size -= extension > 0 ? extension + 1 : 0;
    } else {
        name = bytes_of(pattern->root);
        while (bytes_end_with(name, BYTES("/"))) {
            name.size--;
        }
        bool unnamed = name.size == 0 || bytes_end_with(name, BYTES("."));
        if (unnamed && realpath(*pattern->root != '\0' ? pattern->root : ".", resolved) != NULL) {
            name = bytes_of(resolved);
        }
        name = bytes_drop(name, listing_after_last(name, '/'));
    }
    return arena_keep(arena, &name, error) ? (const char *)name.data : NULL;
}

const char *file_uri_path(const char *uri) {
    Bytes scheme = BYTES("file://");
    return bytes_start_with(bytes_of(uri), scheme) ? uri + scheme.size : uri;
}

bool file_pattern_parse(FilePattern *pattern, const char *path, Arena *arena, Error *error) {
    struct stat status;
    *pattern = (FilePattern){0};
    Bytes whole = bytes_of(path);
    size_t literal = strcspn(path, "*?[");
    if (stat(path, &status) == 0) {
        pattern->is_folder = S_ISDIR(status.st_mode);
        bool needs_slash = pattern->is_folder && !bytes_end_with(whole, BYTES("/"));
        pattern->glob = pattern->is_folder ? "*" : NULL;
        pattern->root = arena_printf(arena, error, "%s%s", path, needs_slash ? "/" : "");
        return pattern->root != NULL;
    }
    if (literal == whole.size) {
        return error_set_errno(error, ERROR_SOURCE, "could not open \"%s\"", path);
    }
    size_t root_size = listing_after_last(bytes_take(whole, literal), '/');
    pattern->root = arena_printf(arena, error, "%.*s", (int)root_size, path);
    pattern->glob = arena_printf(arena, error, "%s%s", path + root_size,
                                 bytes_end_with(whole, BYTES("**")) ? "/*" : "");
    if (pattern->root == NULL || pattern->glob == NULL) return false;
    return root_size == 0 || stat(pattern->root, &status) == 0 ||
           error_set_errno(error, ERROR_SOURCE, "could not open the folder \"%s\"", pattern->root);
}

static const char *listing_skip_dots(const char *path) {
    while (path[0] == '.' && (path[1] == '/' || path[1] == '\0')) {
        path += 1 + strspn(path + 1, "/");
    }
    return path;
}

bool file_path_may_mean(const char *source, const char *file) {
    source = listing_skip_dots(source);
    file = listing_skip_dots(file);
    if (strcmp(source, file) == 0) return true;
    size_t literal = strcspn(source, "*?[");
    if (strncmp(source, file, literal) != 0) return false;
    size_t name = listing_after_last(bytes_of(file), '/');
    if (source[literal] == '\0') return name == literal || name == literal + 1; // Its folder.
    const char *last = source + listing_after_last(bytes_of(source), '/');
    return *last == '\0' || fnmatch(last, file + name, 0) == 0;
}

FileEntry file_entry_of(const char *path, const struct stat *status) {
    return (FileEntry){
        .path = path,
        .size = (uint64_t)status->st_size,
        .device = status->st_dev,
        .inode = status->st_ino,
        .modified_ns = (int64_t)((uint64_t)status->st_mtim.tv_sec * 1000000000 +
                                 (uint64_t)status->st_mtim.tv_nsec),
    };
}

static bool listing_may_reach(const FileListing *listing, const char *path, Error *error) {
    return listing->fence == NULL || fence_check(listing->fence, path, error);
}

static bool listing_add_file(FileListing *listing, const char *path, Error *error) {
    struct stat status;
    if (stat(path, &status) != 0) {
        return file_is_absent() ||
               error_set_errno(error, ERROR_SOURCE, "could not open \"%s\"", path);
    }
    if (S_ISDIR(status.st_mode)) listing->subfolder = path;
    if (!S_ISDIR(status.st_mode) && !listing_may_reach(listing, path, error)) return false;
    if (!S_ISREG(status.st_mode)) return true;
    if (listing->count == FILE_LISTING_MAX) {
        return error_set(error, ERROR_LIMIT, "the source has more than the limit of %d files",
                         FILE_LISTING_MAX);
    }
    FileEntry *files =
        arena_grow_array(&listing->arena, listing->files, listing->count, sizeof *files, error);
    if (files == NULL) return false;
    files[listing->count++] = frontiers_limit(listing->frontiers, file_entry_of(path, &status));
    listing->files = files;
    return true;
}

static bool listing_add_folder(FileListing *listing, const char *folder, Error *error) {
    const char **folders = arena_grow_array(&listing->arena, listing->folders,
                                            listing->folder_count, sizeof *folders, error);
    if (folders == NULL) return false;
    folders[listing->folder_count++] = *folder != '\0' ? folder : ".";
    listing->folders = folders;
    return true;
}

static bool listing_walk(FileListing *listing, const char *folder, const char *glob, unsigned depth,
                         Error *error);

// `part` is the first part of `glob`, and `name` is in the folder and matches it.
static bool listing_enter(FileListing *listing, const char *folder, const char *name,
                          const char *part, const char *glob, unsigned depth, Error *error) {
    const char *rest = glob + strlen(part);
    char *path = arena_printf(&listing->arena, error, "%s%s/", folder, name);
    if (path == NULL) return false;
    char *slash = path + strlen(path) - 1;
    *slash = '\0';
    if (*rest == '\0') return listing_add_file(listing, path, error);
    bool any_depth = strcmp(part, "**") == 0;
    struct stat status; // Only `**` could go round a loop of links, so it follows none.
    if (any_depth && lstat(path, &status) != 0) {
        return file_is_absent() ||
               error_set_errno(error, ERROR_SOURCE, "could not open \"%s\"", path);
    }
    if (any_depth && !S_ISDIR(status.st_mode)) return true;
    if (!any_depth && !listing_may_reach(listing, path, error)) return false;
    *slash = '/';
    return listing_walk(listing, path, any_depth ? glob : rest + 1, depth + 1, error);
}

static bool listing_walk(FileListing *listing, const char *folder, const char *glob, unsigned depth,
                         Error *error) {
    if (depth > FILE_FOLDER_DEPTH_MAX) {
        return error_set(error, ERROR_LIMIT, "folders lie deeper than the limit of %d at \"%s\"",
                         FILE_FOLDER_DEPTH_MAX, folder);
    }
    glob += strspn(glob, "/");
    if (*glob == '\0') glob = "*";
    const char *part = arena_printf(&listing->arena, error, "%.*s", (int)strcspn(glob, "/"), glob);
    if (part == NULL) return false;
    if (bytes_start_with(bytes_of(glob), BYTES("**/")) &&
        !listing_walk(listing, folder, glob + 3, depth + 1, error)) {
        return false;
    }
    DIR *entries = opendir(*folder != '\0' ? folder : ".");
    if (entries == NULL) {
        return file_is_absent() ||
               error_set_errno(error, ERROR_SOURCE, "could not list the folder \"%s\"", folder);
    }
    bool done = listing_add_folder(listing, folder, error);
    const struct dirent *entry;
    while (done && (done = file_next_entry(entries, folder, &entry, error)) && entry != NULL) {
        if (fnmatch(part, entry->d_name, FNM_PERIOD) != 0) continue;
        done = listing_enter(listing, folder, entry->d_name, part, glob, depth, error);
    }
    closedir(entries);
    return done;
}

static int listing_compare_paths(const void *left, const void *right) {
    return strcmp(((const FileEntry *)left)->path, ((const FileEntry *)right)->path);
}

bool file_list(FileListing *listing, const FilePattern *pattern, Error *error) {
    arena_reset(&listing->arena);
    *listing = (FileListing){
        .arena = listing->arena, .fence = pattern->fence, .frontiers = pattern->frontiers};
    if (pattern->glob == NULL) {
        int size = (int)listing_after_last(bytes_of(pattern->root), '/');
        const char *folder = arena_printf(&listing->arena, error, "%.*s", size, pattern->root);
        return folder != NULL && listing_add_folder(listing, folder, error) &&
               listing_add_file(listing, pattern->root, error);
    }
    if (!listing_walk(listing, pattern->root, pattern->glob, 0, error)) return false;
    if (listing->count == 0) return true;
    qsort(listing->files, listing->count, sizeof *listing->files, listing_compare_paths);
    size_t kept = 1; // Two `**` can reach one file in several ways.
    for (size_t index = 1; index < listing->count; index++) {
        if (listing_compare_paths(&listing->files[kept - 1], &listing->files[index]) == 0) continue;
        listing->files[kept++] = listing->files[index];
    }
    listing->count = kept;
    return true;
}
