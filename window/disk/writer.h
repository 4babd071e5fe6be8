// writer.h: makes one run from entries in ascending order. No file is made for no entries.
#ifndef WINDOW_DISK_WRITER_H
#define WINDOW_DISK_WRITER_H

#include "window/disk/run.h"

// Set the first two members, and leave the rest zero.
typedef struct {
    Disk *disk;
    uint64_t filtered_count; // About how many entries will come; 0 for a run with no filter.

    DiskRun *run;
    Buffer pending; // Follows the `run->size` bytes that are in the file.
    size_t block_start;
    bool has_block;
    Buffer last_key, block_key, index, filter;
    uint32_t blocks_checksum;
} RunWriter;

MUST_CHECK bool run_writer_add(RunWriter *writer, const RunEntry *entry, Error *error);

// Always ends the writer. If `is_whole`, the caller now holds `run`, which is NULL if it would be
// empty. Otherwise the file is removed, and the result is false with `error` untouched.
MUST_CHECK bool run_writer_end(RunWriter *writer, bool is_whole, DiskRun **run, Error *error);

#endif
