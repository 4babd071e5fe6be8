#include "engine/file/stream.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"

// A compressed file that has not changed for this long is taken to be whole.
enum { STREAM_SETTLE_SECONDS = 2, STREAM_SETTLE_STEP_MS = 20 };

bool file_check_latches(const Latch *stop, const Latch *interrupt, Error *error) {
    return latch_check(stop, error) && latch_check(interrupt, error);
}

bool file_wait(int descriptor, int64_t timeout_ms, const Latch *stop, const Latch *interrupt,
               Error *error) {
    struct pollfd waits[] = {
        {.fd = descriptor, .events = POLLIN},
        {.fd = stop != NULL ? stop->descriptor : -1, .events = POLLIN},
        {.fd = interrupt != NULL ? interrupt->descriptor : -1, .events = POLLIN},
    };
    if (poll(waits, COUNT_OF(waits), (int)MIN(timeout_ms, INT_MAX)) < 0 && errno != EINTR) {
        return error_set_errno(error, ERROR_SYSTEM, "could not wait for input");
    }
    return file_check_latches(stop, interrupt, error);
}

static bool stream_read_pipe(FileStream *stream, uint8_t *room, size_t *size, SplitEnding *ending,
                             Error *error) {
    size_t capacity = *size;
    *size = 0;
    *ending = SPLIT_MORE;
    while (*size < capacity && *ending == SPLIT_MORE) {
        // The descriptor may be shared with other programs, so it is left in blocking mode.
        int ready = poll(&(struct pollfd){.fd = stream->descriptor, .events = POLLIN}, 1, 0);
        ssize_t count = ready > 0 ? read(stream->descriptor, room + *size, capacity - *size) : -1;
        if (count > 0) {
            *size += (size_t)count;
        } else if (count == 0) {
            *ending = SPLIT_END;
        } else if (ready == 0 || errno == EAGAIN) {
            *ending = SPLIT_PAUSE;
        } else if (errno != EINTR) {
            return error_set_errno(error, ERROR_SOURCE, "could not read \"%s\"", stream->name);
        }
    }
    return true;
}

static bool stream_check_tail(FileStream *stream, Error *error) {
    static const uint8_t hole[FILE_TAIL_BYTES];
    uint8_t now[FILE_TAIL_BYTES];
    size_t size = stream->tail_size;
    if (!file_read_at(stream->descriptor, stream->name, stream->position - size, now, &size,
                      error)) {
        return false;
    }
    // A writer that does not append keeps its place when its file is emptied, and leaves a hole.
    stream->rewritten |= size < stream->tail_size ||
                         (memcmp(now, stream->tail, size) != 0 && memcmp(now, hole, size) != 0);
    memcpy(stream->tail, now, size);
    return true;
}

static void stream_extend_tail(FileStream *stream, Bytes added) {
    added = bytes_drop(added, added.size - MIN(added.size, FILE_TAIL_BYTES));
    size_t kept = MIN(stream->tail_size, FILE_TAIL_BYTES - added.size);
    memmove(stream->tail, stream->tail + stream->tail_size - kept, kept);
    memcpy(stream->tail + kept, added.data, added.size);
    stream->tail_size = kept + added.size;
}

bool file_read_exactly(const FileStream *stream, uint64_t offset, uint8_t *to, size_t size,
                       Error *error) {
    size_t count = size;
    return file_read_at(stream->descriptor, stream->name, offset, to, &count, error) &&
           (count == size ||
            error_set(error, ERROR_SOURCE, "\"%s\" shrank while it was being read", stream->name));
}

static bool stream_read_file(FileStream *stream, uint8_t *room, size_t *size, SplitEnding *ending,
                             Error *error) {
    size_t wanted = stream->rewritten ? 0 : (size_t)MIN(*size, stream->end - stream->position);
    size_t count = wanted;
    *size = 0;
    if (stream->growing && wanted > 0) {
        // The tail is checked afterwards, so that bytes from a new life of the file are never
        // taken.
        if (!file_read_at(stream->descriptor, stream->name, stream->position, room, &count,
                          error) ||
            !stream_check_tail(stream, error)) {
            return false;
        }
        if (stream->rewritten) count = 0;
        if (count < wanted) stream->end = stream->position + count;
        stream_extend_tail(stream, (Bytes){room, count});
    } else if (!file_read_exactly(stream, stream->position, room, count, error)) {
        return false;
    }
    *size = count;
    stream->position += count;
    *ending = stream->growing ? SPLIT_PAUSE : SPLIT_END;
    if (stream->position < stream->end) *ending = SPLIT_MORE;
    if (stream->rewritten) *ending = SPLIT_END;
    return true;
}

static bool stream_read_raw(FileStream *stream, uint8_t *room, size_t *size, SplitEnding *ending,
                            Error *error) {
    return stream->is_pipe ? stream_read_pipe(stream, room, size, ending, error)
                           : stream_read_file(stream, room, size, ending, error);
}

bool file_stream_resize(FileStream *stream, uint64_t size, Error *error) {
    stream->end = MAX(size, stream->position);
    return stream_check_tail(stream, error);
}

// Whether a compressed file's writer may still be at work. If so, this sleeps a little.
static bool stream_await_writer(FileStream *stream, bool *active, Error *error) {
    struct stat status;
    if (fstat(stream->descriptor, &status) != 0) {
        return error_set_errno(error, ERROR_SOURCE, "could not read \"%s\"", stream->name);
    }
    int64_t age_seconds = clock_wall_us() / 1000000 - status.st_mtim.tv_sec;
    *active = true;
    if ((uint64_t)status.st_size > stream->position) {
        return file_stream_resize(stream, (uint64_t)status.st_size, error);
    }
    *active = age_seconds >= 0 && age_seconds < STREAM_SETTLE_SECONDS;
    return !*active || file_wait(-1, STREAM_SETTLE_STEP_MS, stream->stop, NULL, error);
}

static bool stream_feed_unpacker(void *context, uint8_t *room, size_t capacity, size_t *size,
                                 Error *error) {
    FileStream *stream = context;
    if (stream->packed.size > 0) {
        *size = MIN(capacity, stream->packed.size);
        memcpy(room, stream->packed.data, *size);
        buffer_consume(&stream->packed, *size);
        return true;
    }
    for (bool active = true; active;) {
        SplitEnding ending;
        *size = capacity;
        if (!stream_read_raw(stream, room, size, &ending, error)) return false;
        if (*size > 0 || ending == SPLIT_END) break;
        bool waited = stream->is_pipe ? file_wait(stream->descriptor, -1, stream->stop, NULL, error)
                                      : stream_await_writer(stream, &active, error);
        if (!waited) return false;
    }
    return true;
}

static bool stream_next_piece(FileStream *stream, Error *error) {
    if (stream->unpacker == NULL) {
        bool has_bytes = stream->position < stream->end && !stream->rewritten;
        if (stream->packed.size == 0 && !has_bytes) return true;
        stream->unpacker =
            decompress_stream_create(stream->compression, stream_feed_unpacker, stream, error);
    }
    if (stream->unpacker == NULL ||
        !decompress_stream_next(stream->unpacker, &stream->piece, error)) {
        if (error->code == ERROR_DECODE) error->code = ERROR_SOURCE; // No one record is at fault.
        return error->code != ERROR_STOPPED &&
               error_wrap(error, "could not unpack \"%s\" (%s)", stream->name,
                          compression_name(stream->compression));
    }
    if (stream->piece.size == 0) file_stream_release(stream);
    return true;
}

static bool stream_read_unpacked(FileStream *stream, uint8_t *room, size_t *size,
                                 SplitEnding *ending, Error *error) {
    size_t capacity = *size;
    *size = 0;
    *ending = SPLIT_MORE;
    do {
        if (stream->piece.size == 0 && !stream_next_piece(stream, error)) return false;
        if (stream->piece.size == 0) {
            *ending = stream->growing && !stream->rewritten ? SPLIT_PAUSE : SPLIT_END;
            break;
        }
        Bytes taken = bytes_take(stream->piece, capacity - *size);
        memcpy(room + *size, taken.data, taken.size);
        *size += taken.size;
        stream->piece = bytes_drop(stream->piece, taken.size);
    } while (*size < capacity && !stream->is_pipe); // A pipe's next piece may be long in coming.
    return true;
}

bool file_stream_read(FileStream *stream, Buffer *to, size_t count, SplitEnding *ending,
                      Error *error) {
    size_t size = 0;
    if (stream->fault.code == ERROR_NONE) {
        uint8_t *room = buffer_reserve(to, count);
        if (room == NULL) return buffer_check(to, error);
        size = count;
        bool done = stream->compression == COMPRESSION_NONE
                        ? stream_read_raw(stream, room, &size, ending, &stream->fault)
                        : stream_read_unpacked(stream, room, &size, ending, &stream->fault);
        to->size += size;
        if (done) return true;
    }
    *ending = SPLIT_MORE;
    if (size == 0) *error = stream->fault;
    return size > 0;
}

void file_stream_unpack(FileStream *stream, Compression compression, Buffer *start) {
    stream->compression = compression;
    stream->packed = *start;
    *start = (Buffer){0};
}

void file_stream_release(FileStream *stream) {
    decompress_stream_destroy(stream->unpacker);
    stream->unpacker = NULL;
    buffer_release(&stream->packed);
}
