// Streams and tables in files, a line to a message. A write's mark is the file's length before it.
#include "base/memory.h"
#include "engine/service/topics.h"

typedef struct {
    Topics topics;
    Storage *storage;
} FileTopics;

static Storage *storage_of(Topics *topics) {
    return ((FileTopics *)topics)->storage;
}

// Makes the file and its folder, if they are missing.
static bool file_open(Storage *storage, const char *path, StorageFile *file, Error *error) {
    char folder[PATH_MAX];
    storage_folder_of(path, folder);
    if (!storage->make_folder(storage, folder, error) ||
        !storage->open(storage, path, STORAGE_KEEP, file, error)) {
        return false;
    }
    if (storage->sync_folder(storage, folder, error)) return true;
    storage->close(storage, *file);
    return false;
}

static bool file_mark(Topics *topics, const Definition *definition, uint64_t *mark, Error *error) {
    Storage *storage = storage_of(topics);
    StorageFile file;
    if (!file_open(storage, definition->path, &file, error)) return false;
    bool is_measured = storage->measure(storage, file, mark, error);
    storage->close(storage, file);
    return is_measured;
}

// Its readers may start before its writer does.
static bool file_create(Topics *topics, const Definition *definition, Error *error) {
    return file_mark(topics, definition, &(uint64_t){0}, error);
}

// What goes at `end`: the lines, after a line feed if the file's last line lacks one.
static bool lines_make(Storage *storage, StorageFile file, uint64_t end, Bytes packed,
                       Buffer *lines, Error *error) {
    uint8_t last = '\n';
    if (end > 0 && !storage->read(storage, file, end - 1, &last, &(size_t){1}, error)) return false;
    if (last != '\n') buffer_append_byte(lines, '\n');
    buffer_append(lines, packed);
    return buffer_check(lines, error);
}

static bool file_write(Topics *topics, const Definition *definition, Bytes packed,
                       const Ticket *ticket, Error *error) {
    (void)ticket;
    Storage *storage = storage_of(topics);
    StorageFile file;
    if (!file_open(storage, definition->path, &file, error)) return false;
    Buffer lines = {0};
    uint64_t end;
    bool is_written = storage->measure(storage, file, &end, error) &&
                      lines_make(storage, file, end, packed, &lines, error) &&
                      storage->write(storage, file, end, buffer_bytes(&lines), error) &&
                      storage->sync(storage, file, error);
    buffer_release(&lines);
    storage->close(storage, file);
    return is_written;
}

// The start of the lines, with nothing after it, is a write that was cut short. Anything else there
// is somebody else's.
static bool lines_find(Storage *storage, StorageFile file, uint64_t mark, Bytes lines, bool *has,
                       Error *error) {
    size_t size = lines.size;
    uint8_t *found = memory_allocate(size, 1, error);
    bool is_read = found != NULL && storage->read(storage, file, mark, found, &size, error);
    bool is_ours = is_read && size > 0 && bytes_start_with(lines, (Bytes){found, size});
    memory_free(found);
    *has = is_ours && size == lines.size;
    return is_read && (!is_ours || *has || storage->cut(storage, file, mark, error)) &&
           storage->sync(storage, file, error);
}

static bool file_has_written(Topics *topics, const Definition *definition, Bytes packed,
                             const Ticket *ticket, bool *has, Error *error) {
    Storage *storage = storage_of(topics);
    StorageFile file;
    if (!file_open(storage, definition->path, &file, error)) return false;
    Buffer lines = {0};
    bool is_known = lines_make(storage, file, ticket->mark, packed, &lines, error) &&
                    lines_find(storage, file, ticket->mark, buffer_bytes(&lines), has, error);
    buffer_release(&lines);
    storage->close(storage, file);
    return is_known;
}

// With its scheme, no path can be taken for a topic or for standard input.
static const char *uri_of(const Definition *definition, Arena *arena, Error *error) {
    return arena_printf(arena, error, "file://%s", definition->path);
}

static bool file_attach_sink(Topics *topics, QuerySettings *settings, Arena *arena, Error *error) {
    (void)topics;
    settings->sink.uri = uri_of(settings->sink.definition, arena, error);
    return settings->sink.uri != NULL;
}

static bool file_attach_input(Topics *topics, InputSettings *input, Arena *arena, Error *error) {
    (void)topics;
    input->uri = uri_of(input->definition, arena, error);
    return input->uri != NULL;
}

static void file_destroy(Topics *topics) {
    memory_free(topics);
}

Topics *topics_create_in_files(Storage *storage, Error *error) {
    FileTopics *files = memory_allocate(1, sizeof *files, error);
    if (files == NULL) return NULL;
    files->storage = storage;
    files->topics = (Topics){.create = file_create,
                             .mark = file_mark,
                             .write = file_write,
                             .has_written = file_has_written,
                             .destroy = file_destroy,
                             .attach_sink = file_attach_sink,
                             .attach_input = file_attach_input};
    return &files->topics;
}
