// stream.h: the bytes of one file or pipe, in order, and unpacked if they are compressed. Reading
// gives what there is now. Only a compressed stream waits, since its decoder cannot stop half-way.
#ifndef ENGINE_FILE_STREAM_H
#define ENGINE_FILE_STREAM_H

#include "base/compress/compress.h"
#include "base/latch.h"
#include "base/split.h"

enum { FILE_TAIL_BYTES = 256 };

// Its owner sets the first group and closes the descriptor. It must not move once it has been read.
typedef struct {
    int descriptor;
    const char *name;
    const Latch *stop;
    bool is_pipe;
    bool growing;           // A file's `end` is only a pause.
    uint64_t position, end; // In a file.

    // What a growing file held just before `position`. If that changes, the file was `rewritten`,
    // and the stream ends.
    uint8_t tail[FILE_TAIL_BYTES];
    size_t tail_size;
    bool rewritten;

    Compression compression;
    DecompressStream *unpacker; // NULL between the members of a growing file.
    Buffer packed;              // Read before it was known to be compressed.
    Bytes piece;                // Unpacked, and not yet handed on.
    Error fault;                // Reported once the bytes before it have been handed on.
} FileStream;

// Appends up to `count` bytes, and says what follows them. With SPLIT_MORE there is at least one.
MUST_CHECK bool file_stream_read(FileStream *stream, Buffer *to, size_t count, SplitEnding *ending,
                                 Error *error);

// Reads a range that the file is known to have held. Any thread may call it.
MUST_CHECK bool file_read_exactly(const FileStream *stream, uint64_t offset, uint8_t *to,
                                  size_t size, Error *error);

// From now on, unpacks. Takes over `start`: all that has been read so far.
void file_stream_unpack(FileStream *stream, Compression compression, Buffer *start);

// Tells a growing stream how long its file is now.
MUST_CHECK bool file_stream_resize(FileStream *stream, uint64_t size, Error *error);

void file_stream_release(FileStream *stream);

// Fails with ERROR_STOPPED if either latch is raised. Each may be NULL.
MUST_CHECK bool file_check_latches(const Latch *stop, const Latch *interrupt, Error *error);

// The same, after sleeping until the descriptor is readable or the time has passed (-1: never).
MUST_CHECK bool file_wait(int descriptor, int64_t timeout_ms, const Latch *stop,
                          const Latch *interrupt, Error *error);

#endif
