// A file or a pipe that is only added to, and that no checkpoint accounts for.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "engine/sink/sink.h"

typedef struct {
    Sink base;
    int descriptor;
    bool replaces;
    int64_t first_size, written;
} PlainSink;

static bool plain_cut(const PlainSink *plain, int64_t size, Error *error) {
    return ftruncate(plain->descriptor, (off_t)size) == 0 ||
           error_set_errno(error, ERROR_SINK, "could not cut \"%s\" back", plain->base.name);
}

static bool plain_begin(Sink *sink, const SinkMark *mark, Error *error) {
    (void)mark;
    PlainSink *plain = (PlainSink *)sink;
    if (plain->replaces && plain->first_size > 0) {
        plain->first_size = 0;
        if (!plain_cut(plain, 0, error)) return false;
    }
    sink->had_content = plain->first_size > 0;
    return true;
}

static bool plain_write(Sink *sink, Bundle *bundle, Error *error) {
    PlainSink *plain = (PlainSink *)sink;
    plain->written += (int64_t)bundle->bytes.size;
    if (file_write_all(plain->descriptor, sink->name, buffer_bytes(&bundle->bytes), error)) {
        return true;
    }
    error->code = ERROR_SINK; // Even a closed pipe: these records would be lost.
    return false;
}

static bool plain_read_start(Sink *sink, uint8_t *to, size_t *size, Error *error) {
    int reading = open(sink->name, O_RDONLY | O_CLOEXEC);
    if (reading < 0) {
        return error_set_errno(error, ERROR_SINK, "could not read \"%s\"", sink->name);
    }
    bool is_read = file_read_at(reading, sink->name, 0, to, size, error);
    close(reading);
    return is_read;
}

// A file that another writer has added to is left as it is: a repeat does less harm than a loss.
static bool plain_rewind(Sink *sink, Error *error) {
    PlainSink *plain = (PlainSink *)sink;
    int64_t our_size = plain->first_size + plain->written;
    plain->written = 0;
    struct stat status;
    if (fstat(plain->descriptor, &status) != 0) {
        return error_set_errno(error, ERROR_SINK, "could not measure \"%s\"", sink->name);
    }
    if (status.st_size == our_size) return plain_cut(plain, plain->first_size, error);
    plain->first_size = status.st_size;
    return true;
}

static void plain_close(Sink *sink) {
    close(((PlainSink *)sink)->descriptor);
    memory_free(sink);
}

Sink *sink_open_plain(const QuerySettings *settings, const char *path, bool replaces,
                      Error *error) {
    static const SinkMethods methods = {.begin = plain_begin,
                                        .write = plain_write,
                                        .read_start = plain_read_start,
                                        .rewind = plain_rewind,
                                        .close = plain_close};
    PlainSink *plain = memory_allocate(1, sizeof *plain, error);
    if (plain == NULL) return NULL;
    bool is_output = strcmp(path, "-") == 0;
    int descriptor = is_output ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                               : open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (descriptor < 0) {
        error_set_errno(error, ERROR_SINK, "could not open \"%s\"", path);
        memory_free(plain);
        return NULL;
    }
    struct stat status;
    bool is_regular = !is_output && fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
    *plain = (PlainSink){{&methods, settings, path, .can_rewind = is_regular},
                         descriptor,
                         replaces,
                         .first_size = is_regular ? status.st_size : 0};
    return &plain->base;
}
