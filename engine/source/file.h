// file.h: the source of files and pipes. All that it reads is partition 0.
//
// The source's `format` is the one in the options, or else is found from the first bytes: it is
// set once `sample` has shown a chunk, or `next` has brought one with records. It stays
// FORMAT_UNKNOWN when there are no bytes to judge by.
#ifndef ENGINE_SOURCE_FILE_H
#define ENGINE_SOURCE_FILE_H

#include "base/fence.h"
#include "engine/source/source.h"
#include "text/csv.h"

// The source copies the path, and borrows the schema and the latch.
typedef struct {
    const char *path;  // A file, a FIFO, a folder or a glob, with or without "file://"; or "-".
    FormatKind format; // FORMAT_UNKNOWN unless the user named one.
    const struct AvroSchema *avro_schema; // Of bare datums, one after another. May be NULL.
    bool has_lengths; // Protobuf messages, each led by its length, which is part of the record.
    CsvOptions csv;
    bool follow;
    bool awaits_file;     // A file to follow need not exist yet, if its folder does.
    bool start_latest;    // Pass over what the files hold now. A sample is still taken from it.
    bool continue_on_gap; // A file that is gone before it was read brings only a warning.
    size_t chunk_bytes;   // 0 for CHUNK_BYTES.
    const Fence *fence;   // Each file must lie inside it. NULL for none.
    struct Frontiers *frontiers; // Of the files that other queries write. NULL for none.
    const Latch *stop;
    Warnings warnings;
} FileOptions;

// Reads nothing from a pipe, so it never waits.
MUST_CHECK Source *file_source_open(const FileOptions *options, Error *error);

#endif
