#include "base/fence.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static bool path_climbs(const char *path) {
    for (Bytes rest = bytes_of(path), part; rest.size > 0;) {
        bytes_cut(&rest, '/', &part);
        if (bytes_equal(part, BYTES(".."))) return true;
    }
    return false;
}

// As realpath, but the end of the path may be missing. False if that end climbs, or starts at a
// link that leads nowhere: making the file would follow it.
static bool path_resolve(const char *path, char resolved[PATH_MAX]) {
    char known[PATH_MAX];
    size_t size = strlen(path);
    if (size >= sizeof known) return false;
    memcpy(known, path, size + 1);
    while (realpath(size == 0 ? (path[0] == '/' ? "/" : ".") : known, resolved) == NULL) {
        if (errno != ENOENT || size == 0 || lstat(known, &(struct stat){0}) == 0) return false;
        const char *slash = strrchr(known, '/');
        size = slash == NULL ? 0 : (size_t)(slash - known);
        known[size] = '\0';
    }
    const char *missing = path + size + strspn(path + size, "/");
    size_t room = PATH_MAX - strlen(resolved);
    return missing[0] == '\0' || (!path_climbs(missing) &&
                                  (size_t)snprintf(resolved + strlen(resolved), room, "%s%s",
                                                   resolved[1] == '\0' ? "" : "/", missing) < room);
}

static bool path_is_within(const char *path, const char *folder) {
    size_t size = strlen(folder);
    return strncmp(path, folder, size) == 0 &&
           (path[size] == '\0' || path[size] == '/' || folder[size - 1] == '/');
}

bool fence_set_root(Fence *fence, const char *folder, Arena *arena, Error *error) {
    char resolved[PATH_MAX];
    struct stat status;
    if (realpath(folder, resolved) == NULL || stat(resolved, &status) != 0) {
        error_set_errno(error, ERROR_SYSTEM, "could not open the folder \"%s\"", folder);
        return error_recast(error, ERROR_USAGE);
    }
    if (!S_ISDIR(status.st_mode)) {
        return error_set(error, ERROR_USAGE, "\"%s\" is no folder", folder);
    }
    fence->root = arena_printf(arena, error, "%s", resolved);
    return fence->root != NULL;
}

bool fence_bar(Fence *fence, const char *path, Arena *arena, Error *error) {
    char resolved[PATH_MAX];
    if (!path_resolve(path, resolved)) return true; // No other path can be resolved to it either.
    const char *kept = arena_printf(arena, error, "%s", resolved);
    if (kept == NULL) return false;
    fence->barred = arena_grow_array(arena, fence->barred, fence->barred_count, sizeof kept, error);
    if (fence->barred != NULL) fence->barred[fence->barred_count++] = kept;
    return fence->barred != NULL;
}

static bool fence_require_root(const Fence *fence, Error *error) {
    if (fence != NULL && fence->root != NULL) return true;
    error_set(error, ERROR_DENIED, "a statement that came over HTTP may reach no files");
    return error_hint(error, "start weir with --data-dir DIR");
}

bool fence_check(const Fence *fence, const char *path, Error *error) {
    char resolved[PATH_MAX];
    if (!fence_require_root(fence, error)) return false;
    if (!path_resolve(path, resolved) || !path_is_within(resolved, fence->root)) {
        return error_set(error, ERROR_DENIED,
                         "\"%.180s\" does not lead to a place under --data-dir", path);
    }
    for (size_t at = 0; at < fence->barred_count; at++) {
        if (!path_is_within(resolved, fence->barred[at])) continue;
        return error_set(error, ERROR_DENIED, "\"%.180s\" is among weir's own files", path);
    }
    return true;
}

const char *fence_place(const Fence *fence, const char *path, Arena *arena, Error *error) {
    if (!fence_require_root(fence, error)) return NULL;
    if (path[0] != '/') path = arena_printf(arena, error, "%s/%s", fence->root, path);
    return path != NULL && fence_check(fence, path, error) ? path : NULL;
}
