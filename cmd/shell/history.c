#include "cmd/shell/history.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "json/tree.h"
#include "json/write.h"

#define ENTRY_BYTES_MAX (64 * KIB)
#define FILE_BYTES_KEPT MIB // A file of twice this size loses its older part.

static bool history_remember(History *history, Bytes text, Error *error) {
    Bytes *entries =
        arena_grow_array(&history->arena, history->entries, history->count, sizeof text, error);
    if (entries == NULL || !arena_keep(&history->arena, &text, error)) return false;
    history->entries = entries;
    entries[history->count++] = text;
    return true;
}

// Returns it locked, or -1.
static int history_open_file(const History *history, struct stat *facts, Error *error) {
    int descriptor = open(history->path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (descriptor >= 0 && flock(descriptor, LOCK_EX) == 0 && fstat(descriptor, facts) == 0) {
        return descriptor;
    }
    error_set_errno(error, ERROR_SYSTEM, "could not keep the history in \"%s\"", history->path);
    if (descriptor >= 0) close(descriptor);
    return -1;
}

// Lines that are no entries are passed over, and counted.
static bool history_parse(History *history, Bytes lines, size_t *stray_count, Error *error) {
    Arena scratch = {0};
    bool is_kept = true;
    for (Bytes line, text; is_kept && lines.size > 0; arena_reset(&scratch)) {
        bytes_cut(&lines, '\n', &line);
        const JsonNode *entry = json_parse(line, &scratch, error);
        if (json_get_text(entry, &text)) {
            is_kept = history_remember(history, text, error);
        } else {
            is_kept = entry != NULL || !error_is_hosts(error);
            ++*stray_count;
        }
    }
    arena_release(&scratch);
    return is_kept;
}

static bool history_load(History *history, int descriptor, uint64_t file_size, Error *error) {
    bool is_long = file_size > 2 * FILE_BYTES_KEPT;
    size_t size = is_long ? FILE_BYTES_KEPT : (size_t)file_size, stray_count = 0;
    uint8_t *room = arena_reserve(&history->arena, size, error);
    if (room == NULL ||
        !file_read_at(descriptor, history->path, file_size - size, room, &size, error)) {
        return false;
    }
    Bytes lines = {room, size};
    if (is_long) bytes_cut(&lines, '\n', &(Bytes){0});
    if (!history_parse(history, lines, &stray_count, error)) return false;
    if (stray_count > history->count) {
        return error_set(error, ERROR_USAGE, "\"%s\" is not a history, and is left as it is",
                         history->path);
    }
    return !is_long || ftruncate(descriptor, 0) != 0 ||
           file_write_all(descriptor, history->path, lines, error);
}

bool history_attach(History *history, const char *path, Error *error) {
    history->path = path;
    struct stat facts;
    int descriptor = history_open_file(history, &facts, error);
    bool is_open =
        descriptor >= 0 && history_load(history, descriptor, (uint64_t)facts.st_size, error);
    if (is_open && S_ISREG(facts.st_mode) && fchmod(descriptor, 0600) != 0) {
        is_open = error_set_errno(error, ERROR_SYSTEM, "could not make \"%s\" private", path);
    }
    if (descriptor >= 0) close(descriptor);
    if (!is_open) history->path = NULL;
    return is_open;
}

bool history_add(History *history, Bytes text, Error *error) {
    bool is_private = bytes_start_with(text, BYTES(" ")) ||
                      bytes_contain_any_case(text, BYTES("password")) ||
                      bytes_contain_any_case(text, BYTES("secret"));
    text = bytes_trim(text);
    if (text.size == 0 ||
        (history->count > 0 && bytes_equal(history->entries[history->count - 1], text))) {
        return true;
    }
    if (!history_remember(history, text, error)) return false;
    if (history->path == NULL || is_private || text.size > ENTRY_BYTES_MAX) return true;
    Buffer line = {0};
    json_write_string(&line, text);
    buffer_append_byte(&line, '\n');
    struct stat facts;
    int descriptor = history_open_file(history, &facts, error);
    bool is_written = descriptor >= 0 && buffer_check(&line, error) &&
                      file_write_all(descriptor, history->path, buffer_bytes(&line), error);
    if (descriptor >= 0) close(descriptor);
    if (!is_written) history->path = NULL;
    buffer_release(&line);
    return is_written;
}

size_t history_find(const History *history, size_t end, Bytes part) {
    while (end > 0) {
        if (bytes_contain_any_case(history->entries[--end], part)) return end;
    }
    return history->count;
}

void history_release(History *history) {
    arena_release(&history->arena);
}
