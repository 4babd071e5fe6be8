// run.h: one file of entries in key order, each key once. It never changes after it is written.
// docs/state.md gives the format. Every part of it is checked before it is used.
#ifndef WINDOW_DISK_RUN_H
#define WINDOW_DISK_RUN_H

#include <stdatomic.h>

#include "base/checksum.h"
#include "window/disk/disk.h"

#define RUN_MAGIC BYTES("weirrun")

enum {
    RUN_VERSION = 1,
    RUN_HEADER_SIZE = 8,
    RUN_FRAME_HEAD_SIZE = 8, // A payload's size and checksum.
    RUN_FOOTER_SIZE = RUN_FRAME_HEAD_SIZE + 5 * 8,
    RUN_BLOCK_SIZE = 4096, // A block ends with the entry that takes it past this.
};

// An entry's tag is its value's size times four, plus one of these.
enum { RUN_TAG_PLAIN, RUN_TAG_TIMED, RUN_TAG_DELETED };

typedef struct {
    Bytes key;
    Bytes value;  // Absent where the key has been deleted.
    int64_t time; // INT64_MAX for most, and INT64_MIN for a deletion.
} RunEntry;

// Where a block starts. No key before it reaches `key`, and none in it is below that.
typedef struct {
    uint64_t offset;
    Bytes key;
} RunMark;

typedef struct DiskRun DiskRun;

struct DiskRun {
    Storage *storage;
    StorageFile file;
    uint64_t number, size;
    uint32_t checksum; // The footer's, which depends on every block's.

    // The footer.
    uint64_t index_offset, filter_offset, entry_count;
    int64_t latest; // Of its entries' times.

    // Read when they are first needed, by the one thread that seeks.
    Buffer index, filter;
    RunMark *marks; // One for each block, then one with the last key.
    size_t mark_count;
    bool has_read_filter;

    atomic_uint sharer_count; // Besides its disk.

    // Its disk's.
    Disk *disk;
    DiskRun *next;
    uint32_t holder_count;
    uint64_t seal; // The last manifest that names it, counted from 1; 0 if no manifest needs it.
    uint64_t counted_size;
    bool is_synced, is_listed; // Its bytes are safe; so is its name.

    char path[];
};

// The first only opens the file. The second expects the run that a manifest describes.
MUST_CHECK DiskRun *run_create(Storage *storage, const char *path, StorageMode mode,
                               uint64_t number, Error *error);
MUST_CHECK bool run_read_footer(DiskRun *run, uint64_t size, uint32_t checksum, Error *error);
void run_destroy(DiskRun *run); // Or, while it is shared, gives up one share.

// Keeps the file open until one more `run_destroy`, whatever becomes of its disk. From here on any
// thread may seek in it.
MUST_CHECK bool run_share(DiskRun *run, Error *error);

// Always false. The reason is about the bytes at `offset`.
bool run_refuse(const DiskRun *run, uint64_t offset, const char *reason, Error *error);

// Makes `buffer` exactly `size` bytes from `offset`.
MUST_CHECK bool run_read(const DiskRun *run, uint64_t offset, uint64_t size, Buffer *buffer,
                         Error *error);

// It starts from the frame's place, so a sound frame in the wrong place or file is refused.
static inline uint32_t run_frame_checksum(uint64_t number, uint64_t offset, Bytes payload) {
    uint8_t place[16];
    store_be64(place, number);
    store_be64(place + 8, offset);
    return checksum_crc32c(checksum_crc32c(0, (Bytes){place, sizeof place}), payload);
}

MUST_CHECK bool run_check_frame(const DiskRun *run, uint64_t offset, Bytes frame, Error *error);

// Finds the block from which to search for a key. `block` is NULL if all keys are below it.
MUST_CHECK bool run_locate(DiskRun *run, Bytes key, const RunMark **block, Error *error);

// The filter is words of 64 bits, and a key sets up to five bits in one of them.
typedef struct {
    uint32_t hash;
    uint64_t bits;
} FilterKey;

FilterKey filter_key(Bytes key);

static inline size_t filter_place(FilterKey key, size_t filter_size) {
    return (size_t)((uint64_t)key.hash * (filter_size / 8) >> 32) * 8;
}

// A run with no filter may hold any key.
MUST_CHECK bool run_may_hold(DiskRun *run, FilterKey key, bool *may_hold, Error *error);

#endif
