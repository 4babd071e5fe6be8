// file.h: whole reads and writes, which go on after a signal and wait on a descriptor that is not
// blocking. `name` is what an error calls the file.
#ifndef BASE_FILE_H
#define BASE_FILE_H

#include <dirent.h>

#include "base/arena.h"

// Appends all of a file or a pipe. One that holds more than `size_max` bytes is ERROR_LIMIT.
MUST_CHECK bool file_read_all(const char *path, size_t size_max, Buffer *contents, Error *error);
// The same into an arena, as `arena_keep_padded` would copy it.
MUST_CHECK bool file_keep(const char *path, size_t size_max, Bytes *contents, Arena *arena,
                          Error *error);

// Reads from `offset` until `*size` bytes have come or the file ends, and says how many came.
MUST_CHECK bool file_read_at(int descriptor, const char *name, uint64_t offset, uint8_t *to,
                             size_t *size, Error *error);

// Fails with ERROR_STOPPED on a pipe that nobody reads, else with ERROR_SINK.
MUST_CHECK bool file_write_all(int descriptor, const char *name, Bytes bytes, Error *error);

// Gives NULL after the last entry. A failure must not pass for that, or files would go unseen.
MUST_CHECK bool file_next_entry(DIR *folder, const char *path, const struct dirent **entry,
                                Error *error);

// Whether `errno` says only that nothing has the path.
bool file_is_absent(void);

#endif
