// ledger.h: how far each of a source's files has been read, for a checkpoint. A file is known by
// its first bytes together with its inode or its path, so it may be renamed or copied between runs.
//
//   place := offset count {path inode head_size head_crc size consumed line flags plain_run}
#ifndef ENGINE_FILE_LEDGER_H
#define ENGINE_FILE_LEDGER_H

#include "base/buffer.h"
#include "engine/file/listing.h"

enum { FILE_MARK_HEAD_BYTES = 1024 };

typedef struct FileMark {
    Buffer path;
    uint64_t inode;
    uint32_t head_size, head_crc; // Of the file's first bytes, as they lie on disk.
    uint64_t size;                // What the file was last seen to hold.
    bool is_exhausted;            // No record in those bytes is left.
    bool is_passing;              // Those bytes are to be passed over.
    bool is_gone;                 // It is left out of the next place.

    // Where the next record starts in the unpacked and recoded bytes, and what the splitter knew.
    uint64_t consumed;
    int64_t line;
    bool seen_bare_object, in_array;
    uint32_t plain_run;
} FileMark;

// Start with zeros.
typedef struct {
    FileMark **marks;
    size_t count, capacity;
    uint64_t offset; // The next record's LANE_OFFSET.
} FileLedger;

void file_ledger_release(FileLedger *ledger);

// A mark at the start of this file. It lives until it is gone and the ledger has been packed.
MUST_CHECK FileMark *file_ledger_add(FileLedger *ledger, const FileEntry *entry, Error *error);

// Notes more of the file's first bytes, if it has grown to have them.
MUST_CHECK bool file_mark_learn_head(FileMark *mark, int descriptor, Error *error);

// Whether an open file of this size can be the one that was marked.
MUST_CHECK bool file_mark_fits(FileMark *mark, int descriptor, uint64_t size, bool *fits,
                               Error *error);

void file_ledger_pack(FileLedger *ledger, Buffer *place);
MUST_CHECK bool file_ledger_unpack(FileLedger *ledger, Bytes place, Error *error);

#endif
