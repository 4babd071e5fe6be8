// fence.h: keeps paths that strangers give inside one folder, wherever their links lead.
#ifndef BASE_FENCE_H
#define BASE_FENCE_H

#include "base/arena.h"

// Immutable once built, so threads may share it. `Fence fence = {0}` lets nothing through.
typedef struct {
    const char *root; // These are absolute, and have no links.
    const char **barred;
    size_t barred_count;
} Fence;

MUST_CHECK bool fence_set_root(Fence *fence, const char *folder, Arena *arena, Error *error);

// Keeps out a file or a folder even if it lies inside. It need not exist yet.
MUST_CHECK bool fence_bar(Fence *fence, const char *path, Arena *arena, Error *error);

// ERROR_DENIED unless the path leads inside. A part that does not exist yet is taken as it is
// written. A NULL fence lets nothing through.
MUST_CHECK bool fence_check(const Fence *fence, const char *path, Error *error);

// The same, for a path that counts from the root unless it is absolute. Gives the absolute one.
MUST_CHECK const char *fence_place(const Fence *fence, const char *path, Arena *arena,
                                   Error *error);

#endif
