#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

static bool file_append_rest(int descriptor, const char *path, size_t size_max, Buffer *contents,
                             Error *error) {
    const size_t step = 64 * KIB, start = contents->size;
    while (contents->size - start <= size_max) {
        uint8_t *room = buffer_reserve(contents, step);
        if (room == NULL) return buffer_check(contents, error);
        ssize_t count = read(descriptor, room, step);
        if (count == 0) return true;
        if (count > 0) {
            contents->size += (size_t)count;
        } else if (errno != EINTR) {
            return error_set_errno(error, ERROR_SYSTEM, "could not read \"%s\"", path);
        }
    }
    return error_set(error, ERROR_LIMIT, "\"%s\" is larger than the limit of %zu bytes", path,
                     size_max);
}

bool file_read_all(const char *path, size_t size_max, Buffer *contents, Error *error) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return error_set_errno(error, ERROR_SYSTEM, "could not open \"%s\"", path);
    bool done = file_append_rest(descriptor, path, size_max, contents, error);
    close(descriptor);
    return done;
}

bool file_keep(const char *path, size_t size_max, Bytes *contents, Arena *arena, Error *error) {
    Buffer whole = {0};
    bool is_kept = file_read_all(path, size_max, &whole, error) &&
                   arena_keep_buffer(arena, &whole, contents, error);
    buffer_release(&whole);
    return is_kept;
}

bool file_read_at(int descriptor, const char *name, uint64_t offset, uint8_t *to, size_t *size,
                  Error *error) {
    size_t done = 0;
    while (done < *size) {
        ssize_t count = pread(descriptor, to + done, *size - done, (off_t)(offset + done));
        if (count == 0) break;
        if (count > 0) {
            done += (size_t)count;
        } else if (errno != EINTR) {
            return error_set_errno(error, ERROR_SOURCE, "could not read \"%s\"", name);
        }
    }
    *size = done;
    return true;
}

bool file_write_all(int descriptor, const char *name, Bytes bytes, Error *error) {
    while (bytes.size > 0) {
        ssize_t count = write(descriptor, bytes.data, bytes.size);
        if (count >= 0) {
            bytes = bytes_drop(bytes, (size_t)count);
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            ErrorCode code = errno == EPIPE ? ERROR_STOPPED : ERROR_SINK;
            return error_set_errno(error, code, "could not write to %s", name);
        }
    }
    return true;
}

bool file_next_entry(DIR *folder, const char *path, const struct dirent **entry, Error *error) {
    errno = 0;
    *entry = readdir(folder);
    return *entry != NULL || errno == 0 ||
           error_set_errno(error, ERROR_SYSTEM, "could not list \"%s\"", path);
}

bool file_is_absent(void) {
    return errno == ENOENT || errno == ENOTDIR;
}
