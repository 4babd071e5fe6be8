// journal.h: a file of records that only grows, held by one process at a time. It is text:
//
//     journal := "weir catalog " version " " length " " checksum "\n" {record}
//     record  := checksum " " bytes "\n"
//
// A checksum is the CRC-32C of what precedes it in the first line, or of a record's bytes, in 8
// hexadecimal digits. The length, in 16, is the file's as of the last record that was synced: a
// fault before it is damage, and one after it is a write that a crash cut short.
#ifndef ENGINE_SERVICE_JOURNAL_H
#define ENGINE_SERVICE_JOURNAL_H

#include "base/buffer.h"
#include "base/storage.h"

enum { JOURNAL_VERSION = 1 };
#define JOURNAL_BYTES_MAX (256 * MIB)

typedef struct {
    Storage *storage; // NULL while it is not open.
    char path[PATH_MAX];
    StorageFile file;
    uint64_t size;
    bool is_broken; // A write has failed, so what the file holds is unknown.
} Journal;

// Gives the records that a journal's bytes hold, for `journal_next`. A fault is ERROR_CHECKPOINT.
MUST_CHECK bool journal_check(Bytes contents, Bytes *records, Error *error);

// Takes the first record off the front. False if there is no sound one.
bool journal_next(Bytes *records, Bytes *record);

// Makes the folder and the file if they are missing. The records lie in `contents`. Close the
// journal even if this fails.
MUST_CHECK bool journal_open(Journal *journal, Storage *storage, const char *folder,
                             Buffer *contents, Bytes *records, Error *error);
void journal_close(Journal *journal);

// Reads the records again, with those appended since, in place of what `contents` has.
MUST_CHECK bool journal_list(Journal *journal, Buffer *contents, Bytes *records, Error *error);

// The record has no line feed, and is safe on return.
MUST_CHECK bool journal_append(Journal *journal, Bytes record, Error *error);

#endif
