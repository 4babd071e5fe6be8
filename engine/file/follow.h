// follow.h: keeps reading the files that a pattern means, as they grow, are rotated and appear. A
// file is known by its inode, so a new name does not make it new. Files are read in the order in
// which they were found, so what was written to one before its successor began comes first.
#ifndef ENGINE_FILE_FOLLOW_H
#define ENGINE_FILE_FOLLOW_H

#include "engine/file/chunk.h"
#include "engine/file/listing.h"

// Past this many, the file that has been quiet longest is closed, and only polled.
enum { FOLLOW_OPEN_FILES_MAX = 256 };

typedef struct Follower Follower;

// The pattern must outlive the follower.
MUST_CHECK Follower *follower_create(FileContext *context, const FilePattern *pattern,
                                     Error *error);
void follower_destroy(Follower *follower); // Accepts NULL.

// Gives the next chunk of what `follower_look` last saw, or NULL once that has all been given.
MUST_CHECK bool follower_next(Follower *follower, FileChunk **chunk, Error *error);

// Waits for a change, for at most `timeout_ms` (-1: no limit) and perhaps less, and then looks.
MUST_CHECK bool follower_look(Follower *follower, int64_t timeout_ms, const Latch *interrupt,
                              Error *error);

// One of these comes before the first chunk, if there is to be a ledger. The second starts again
// from the marks that an earlier run left, which the listing has.
MUST_CHECK bool follower_begin_ledger(Follower *follower, Error *error);
MUST_CHECK bool follower_resume(Follower *follower, const FileListing *listing, Error *error);

uint64_t follower_backlog(const Follower *follower); // Bytes.

#endif
