#include "engine/file/frontier.h"

void frontier_join(Frontier *frontier, Frontiers *all) {
    pthread_mutex_lock(&all->lock);
    *frontier = (Frontier){all, .next = all->first};
    all->first = frontier;
    pthread_mutex_unlock(&all->lock);
}

void frontier_leave(Frontier *frontier) {
    Frontiers *all = frontier->all;
    pthread_mutex_lock(&all->lock);
    Frontier **link = &all->first;
    while (*link != frontier) {
        link = &(*link)->next;
    }
    *link = frontier->next;
    pthread_mutex_unlock(&all->lock);
}

void frontier_move(Frontier *frontier, const FileEntry *files, size_t count) {
    CHECK(count <= FRONTIER_FILES_MAX);
    pthread_mutex_lock(&frontier->all->lock);
    memcpy(frontier->files, files, count * sizeof *files);
    frontier->count = count;
    pthread_mutex_unlock(&frontier->all->lock);
}

FileEntry frontiers_limit(Frontiers *all, FileEntry measured) {
    if (all == NULL) return measured;
    pthread_mutex_lock(&all->lock);
    for (const Frontier *frontier = all->first; frontier != NULL; frontier = frontier->next) {
        for (size_t at = 0; at < frontier->count; at++) {
            const FileEntry *file = &frontier->files[at];
            if (file->inode != measured.inode || file->device != measured.device) continue;
            measured.size = MIN(measured.size, file->size);
        }
    }
    pthread_mutex_unlock(&all->lock);
    return measured;
}
