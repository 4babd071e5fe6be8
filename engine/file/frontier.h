// frontier.h: how much of each file that a query of this process writes has been committed. After a
// crash the rest is cut off and written again, so to the queries that read the file, it ends there.
// Any thread may call these.
#ifndef ENGINE_FILE_FRONTIER_H
#define ENGINE_FILE_FRONTIER_H

#include <pthread.h>

#include "engine/file/listing.h"

enum { FRONTIER_FILES_MAX = 3 };

typedef struct Frontier Frontier;

// Start with the lock initialised, and the rest zero.
struct Frontiers {
    pthread_mutex_t lock; // Guards each of them too.
    Frontier *first;
};

// One writer's. It must not move between joining and leaving.
struct Frontier {
    Frontiers *all;
    Frontier *next;
    FileEntry files[FRONTIER_FILES_MAX]; // With their committed sizes, and no paths.
    size_t count;
};

void frontier_join(Frontier *frontier, Frontiers *all);
void frontier_leave(Frontier *frontier);

// Call this before anything is written beyond those sizes, and after each commit.
void frontier_move(Frontier *frontier, const FileEntry *files, size_t count);

// The file as far as it may be read. `all` may be NULL.
FileEntry frontiers_limit(Frontiers *all, FileEntry measured);

#endif
