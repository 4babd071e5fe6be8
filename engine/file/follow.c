#include "engine/file/follow.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "engine/file/frontier.h"

enum {
    FOLLOW_POLL_MS = 1000,     // For what inotify misses, such as another host's writes.
    FOLLOW_BLIND_POLL_MS = 50, // When the kernel will watch no more.
    // A file that is no longer listed is kept until it has been quiet for this long. Its writer may
    // not have moved on yet, and a listing can miss a file that is being renamed.
    FOLLOW_LINGER_MS = 5000,
};

typedef struct {
    FileInput *input;
    Buffer path;    // Where it was last listed.
    FileEntry seen; // As it was when last looked at; its own path is not kept.
    int watch;
    int64_t active_ms;
    bool listed, deleted;
    bool due; // Its input may have something to give.
} Followed;

struct Follower {
    FileContext *context;
    const FilePattern *pattern;
    FileListing listing;
    Followed *files;
    size_t count, capacity, open_count;
    size_t cursor;    // Files before this have given all that was seen.
    uint64_t backlog; // Of the files after the cursor.
    int events;       // From inotify, or -1.
    bool blind;
    int64_t list_at_ms;
};

static int follow_watch(Follower *follower, const char *path, uint32_t mask) {
    int watch = inotify_add_watch(follower->events, path, mask);
    follower->blind |= watch < 0 && errno != ENOENT;
    return watch;
}

static void follow_close(Follower *follower, Followed *file) {
    FileStream *stream = &file->input->stream;
    if (stream->descriptor < 0) return;
    if (file->watch >= 0) inotify_rm_watch(follower->events, file->watch);
    close(stream->descriptor);
    stream->descriptor = -1;
    follower->open_count--;
}

// The input will give what has been seen and can still be read, and then end.
static void follow_finish(Followed *file) {
    FileStream *stream = &file->input->stream;
    if (stream->descriptor < 0) stream->end = stream->position;
    stream->growing = false;
    file->due = true;
}

static void follow_make_room(Follower *follower) {
    if (follower->open_count < FOLLOW_OPEN_FILES_MAX) return;
    Followed *idlest = NULL;
    for (Followed *file = follower->files; file < follower->files + follower->count; file++) {
        const FileStream *stream = &file->input->stream;
        if (stream->descriptor < 0 || (!file->listed && stream->position < stream->end)) continue;
        if (idlest == NULL || file->active_ms < idlest->active_ms) idlest = file;
    }
    if (idlest != NULL) follow_close(follower, idlest);
}

// Leaves the file closed if its path now leads elsewhere: the next listing will say where it is.
static bool follow_open(Follower *follower, Followed *file, Error *error) {
    if (file->input->stream.descriptor >= 0) return true;
    follow_make_room(follower);
    const char *path = buffer_text(&file->path);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0 && errno != ENOENT) {
        return error_set_errno(error, ERROR_SOURCE, "could not open \"%s\"", path);
    }
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) != 0 || status.st_ino != file->seen.inode) {
        if (descriptor >= 0) close(descriptor);
        return true;
    }
    file->input->stream.descriptor = descriptor;
    file->watch = follow_watch(follower, path, IN_MODIFY);
    file->active_ms = clock_steady_ms();
    follower->open_count++;
    return true;
}

static FileMark *follow_mark(Follower *follower, Followed *file, Error *error) {
    FileEntry entry = file->seen;
    entry.path = buffer_text(&file->path);
    return file_ledger_add(&follower->context->ledger, &entry, error);
}

static FileInput *follow_begin_input(Follower *follower, Followed *file, FileMark *mark,
                                     Error *error) {
    FileStream stream = {.descriptor = -1,
                         .name = buffer_text(&file->path),
                         .growing = true,
                         .end = file->seen.size};
    file->due = true;
    FileContext *context = follower->context;
    if (mark == NULL && context->keeps_ledger) {
        mark = follow_mark(follower, file, error);
        if (mark == NULL) return NULL;
    }
    FileInput *input = file_input_open(context, stream, error);
    if (input != NULL) input->mark = mark;
    return input;
}

static bool follow_add(Follower *follower, const FileEntry *entry, bool passing, Error *error) {
    if (follower->count == follower->capacity) {
        size_t capacity = 2 * follower->capacity + 1;
        Followed *files = memory_resize(follower->files, capacity, sizeof *files, error);
        if (files == NULL) return false;
        follower->files = files;
        follower->capacity = capacity;
    }
    Followed file = {.seen = *entry, .listed = true};
    if (entry->mark != NULL && passing) file.seen.size = entry->mark->size;
    buffer_append_text(&file.path, entry->path);
    if (buffer_check(&file.path, error)) {
        file.input = follow_begin_input(follower, &file, entry->mark, error);
    }
    if (file.input == NULL) {
        buffer_release(&file.path);
        return false;
    }
    file.input->passing = passing;
    follower->files[follower->count++] = file;
    return follower->open_count >= FOLLOW_OPEN_FILES_MAX ||
           follow_open(follower, &follower->files[follower->count - 1], error);
}

static bool follow_note_change(Follower *follower, Followed *file, FileEntry now, Error *error) {
    FileStream *stream = &file->input->stream;
    if (now.size == file->seen.size && now.modified_ns == file->seen.modified_ns) return true;
    if (file->input->passing || !stream->growing) return true;
    if (!follow_open(follower, file, error)) return false;
    if (stream->descriptor < 0) return true;
    file->seen = now;
    file->active_ms = clock_steady_ms();
    file->due = true;
    return file_stream_resize(stream, now.size, error);
}

static int follow_compare_identities(const void *left_pointer, const void *right_pointer) {
    const FileEntry *left = *(FileEntry *const *)left_pointer;
    const FileEntry *right = *(FileEntry *const *)right_pointer;
    if (left->inode != right->inode) return left->inode < right->inode ? -1 : 1;
    return (left->device > right->device) - (left->device < right->device);
}

// Finds each known file in the listing, and takes it out by clearing its path.
static bool follow_match_listing(Follower *follower, Error *error) {
    FileListing *listing = &follower->listing;
    FileEntry **index = arena_reserve_array(&listing->arena, listing->count, sizeof *index, error);
    if (index == NULL) return false;
    for (size_t at = 0; at < listing->count; at++) {
        index[at] = &listing->files[at];
    }
    qsort(index, listing->count, sizeof *index, follow_compare_identities);
    size_t unique = 0; // A link such as "current" is a second name for a file that is listed.
    for (size_t at = 0; at < listing->count; at++) {
        if (unique > 0 && follow_compare_identities(&index[unique - 1], &index[at]) == 0) {
            index[at]->path = NULL;
        } else {
            index[unique++] = index[at];
        }
    }
    for (Followed *file = follower->files; file < follower->files + follower->count; file++) {
        const FileEntry *key = &file->seen;
        FileEntry **found = bsearch(&key, index, unique, sizeof *index, follow_compare_identities);
        const FileStream *stream = &file->input->stream;
        bool was_listed = file->listed;
        file->listed = found != NULL && (*found)->path != NULL;
        if (was_listed && !file->listed) file->active_ms = clock_steady_ms();
        if (!file->listed) continue;
        file->path.size = 0;
        buffer_append_text(&file->path, (*found)->path);
        (*found)->path = NULL;
        if (!buffer_check(&file->path, error)) return false;
        if (stream->descriptor < 0 && !follow_note_change(follower, file, **found, error)) {
            return false;
        }
    }
    return true;
}

static bool follow_list(Follower *follower, bool passing, Error *error) {
    const FileListing *listing = &follower->listing;
    if (!file_list(&follower->listing, follower->pattern, error)) return false;
    for (size_t index = 0; index < listing->folder_count; index++) {
        follow_watch(follower, listing->folders[index], IN_CREATE | IN_MOVE | IN_DELETE);
    }
    if (!follow_match_listing(follower, error)) return false;
    for (const FileEntry *entry = listing->files; entry < listing->files + listing->count;
         entry++) {
        if (entry->path != NULL && !follow_add(follower, entry, passing, error)) return false;
    }
    int64_t pause_ms = follower->blind ? FOLLOW_BLIND_POLL_MS : FOLLOW_POLL_MS;
    follower->list_at_ms = clock_steady_ms() + pause_ms + (int64_t)listing->count / 2;
    return true;
}

// Whether anything but a write to an open file has happened.
static bool follow_drain_events(Follower *follower) {
    uint8_t bytes[4096];
    bool names_changed = false;
    for (ssize_t size; (size = read(follower->events, bytes, sizeof bytes)) > 0;) {
        struct inotify_event event;
        for (size_t at = 0; at < (size_t)size; at += sizeof event + event.len) {
            memcpy(&event, bytes + at, sizeof event);
            names_changed |= (event.mask & ~(uint32_t)(IN_MODIFY | IN_IGNORED)) != 0;
        }
    }
    return names_changed;
}

// The newest is measured first, so all that its elders were given before that is seen too.
static bool follow_measure(Follower *follower, Error *error) {
    int64_t now_ms = clock_steady_ms();
    bool has_successor = false;
    follower->cursor = 0;
    follower->backlog = 0;
    for (size_t index = follower->count; index-- > 0;) {
        Followed *file = &follower->files[index];
        const FileStream *stream = &file->input->stream;
        struct stat status;
        if (stream->descriptor >= 0 && fstat(stream->descriptor, &status) == 0) {
            file->deleted = status.st_nlink == 0;
            FileEntry now =
                frontiers_limit(follower->pattern->frontiers, file_entry_of("", &status));
            if (!follow_note_change(follower, file, now, error)) return false;
        }
        if (!file->listed && (has_successor || file->deleted || stream->descriptor < 0) &&
            now_ms - file->active_ms >= FOLLOW_LINGER_MS) {
            follow_finish(file);
        }
        has_successor |= file->seen.size > 0;
        follower->backlog += file_input_backlog(file->input);
    }
    return true;
}

bool follower_look(Follower *follower, int64_t timeout_ms, const Latch *interrupt, Error *error) {
    int64_t wait_ms = follower->list_at_ms - clock_steady_ms();
    if (timeout_ms >= 0) wait_ms = MIN(wait_ms, timeout_ms);
    if (!file_wait(follower->events, MAX(wait_ms, 0), follower->context->options.stop, interrupt,
                   error)) {
        return false;
    }
    bool should_list = follow_drain_events(follower) || clock_steady_ms() >= follower->list_at_ms;
    return (!should_list || follow_list(follower, false, error)) && follow_measure(follower, error);
}

static void follow_forget(Follower *follower, Followed *file) {
    follow_close(follower, file);
    if (file->input->mark != NULL) file->input->mark->is_gone = true;
    file_input_drop(file->input);
    buffer_release(&file->path);
}

// A rewritten file starts again, as a new input.
static bool follow_restart(Follower *follower, Followed *file, Error *error) {
    FileInput *fresh = follow_begin_input(follower, file, NULL, error);
    if (fresh == NULL) return false;
    if (file->input->mark != NULL) file->input->mark->is_gone = true;
    fresh->stream.descriptor = file->input->stream.descriptor;
    file->input->stream.descriptor = -1;
    file_input_drop(file->input);
    file->input = fresh;
    return true;
}

static bool follow_read(Follower *follower, Followed *file, FileChunk **chunk, Error *error) {
    const FileStream *stream = &file->input->stream;
    if (stream->position < stream->end) {
        if (!follow_open(follower, file, error)) return false;
        if (stream->descriptor < 0) return true;
    }
    uint64_t before = stream->position;
    if (!file_input_next(file->input, chunk, error)) return false;
    follower->backlog -= MIN(follower->backlog, stream->position - before);
    file->due = *chunk != NULL;
    return true;
}

bool follower_next(Follower *follower, FileChunk **chunk, Error *error) {
    *chunk = NULL;
    while (follower->cursor < follower->count) {
        Followed *file = &follower->files[follower->cursor];
        if (file->due && !follow_read(follower, file, chunk, error)) return false;
        if (*chunk != NULL) break;
        if (!file_input_has_ended(file->input)) {
            follower->cursor++;
        } else if (file->input->stream.rewritten) {
            if (!follow_restart(follower, file, error)) return false;
        } else {
            follow_forget(follower, file);
            memmove(file, file + 1, (--follower->count - follower->cursor) * sizeof *file);
        }
    }
    return true;
}

bool follower_begin_ledger(Follower *follower, Error *error) {
    for (Followed *file = follower->files; file < follower->files + follower->count; file++) {
        file->input->mark = follow_mark(follower, file, error);
        if (file->input->mark == NULL) return false;
        file->input->mark->is_passing = file->input->passing;
    }
    return true;
}

bool follower_resume(Follower *follower, const FileListing *listing, Error *error) {
    while (follower->count > 0) {
        follow_forget(follower, &follower->files[--follower->count]);
    }
    for (size_t at = 0; at < listing->count; at++) {
        const FileEntry *entry = &listing->files[at];
        if (entry->mark != NULL && !follow_add(follower, entry, entry->mark->is_passing, error)) {
            return false;
        }
    }
    return follow_list(follower, false, error) && follow_measure(follower, error);
}

uint64_t follower_backlog(const Follower *follower) {
    return follower->backlog;
}

Follower *follower_create(FileContext *context, const FilePattern *pattern, Error *error) {
    Follower *follower = memory_allocate(1, sizeof *follower, error);
    if (follower == NULL) return NULL;
    follower->context = context;
    follower->pattern = pattern;
    follower->events = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
    if (follow_list(follower, context->options.start_latest, error) &&
        follow_measure(follower, error)) {
        return follower;
    }
    follower_destroy(follower);
    return NULL;
}

void follower_destroy(Follower *follower) {
    if (follower == NULL) return;
    for (size_t index = 0; index < follower->count; index++) {
        follow_forget(follower, &follower->files[index]);
    }
    if (follower->events >= 0) close(follower->events);
    arena_release(&follower->listing.arena);
    memory_free(follower->files);
    memory_free(follower);
}
