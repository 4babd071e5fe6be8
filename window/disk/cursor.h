// cursor.h: a place in one run. It holds one block, and reads further ahead the longer it goes on
// in order. Start with `{.run = run}`, and seek or step to reach the first entry.
#ifndef WINDOW_DISK_CURSOR_H
#define WINDOW_DISK_CURSOR_H

#include "window/disk/run.h"

typedef struct {
    DiskRun *run;
    bool has_entry; // False past the end.
    RunEntry entry; // Valid until the cursor moves. Its key is padded.

    Buffer key;
    Buffer read; // The file's bytes from `read_offset`.
    uint64_t read_offset;
    uint64_t block_offset; // 0 while there is no block.
    Reader block;
} RunCursor;

MUST_CHECK bool run_cursor_step(RunCursor *cursor, Error *error);
MUST_CHECK bool run_cursor_seek(RunCursor *cursor, Bytes key, Error *error); // To it, or the next.
void run_cursor_release(RunCursor *cursor);

MUST_CHECK bool run_verify(DiskRun *run, Error *error); // Reads and checks all of it.

#endif
