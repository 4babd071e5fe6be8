// stack.h: the runs of one piece of state, oldest first. Adding to it compacts them, so that their
// number stays near the logarithm of their size. One thread at a time may use it.
#ifndef WINDOW_DISK_STACK_H
#define WINDOW_DISK_STACK_H

#include "window/disk/compaction.h"
#include "window/disk/merge.h"
#include "window/disk/writer.h"

typedef struct {
    Disk *disk;
    RunPolicy policy;
    int64_t expired_before; // Entries with earlier times are dropped in passing. It may be raised.
    int64_t spared_from;    // But none from this time on is.

    DiskRun **runs;
    RunCursor *probes; // One for each run.
    size_t count;
    Compaction *compaction;
    size_t compacted_first, compacted_count;
} RunStack;

static inline RunStack run_stack_empty(Disk *disk, RunPolicy policy) {
    return (RunStack){disk, policy, .expired_before = INT64_MIN, .spared_from = INT64_MAX};
}

void run_stack_clear(RunStack *stack);        // It may be used again.
RunStack run_stack_take_all(RunStack *stack); // It is left empty.

// For a run of about `count` entries. This alone is safe beside other calls.
static inline RunWriter run_stack_writer(const RunStack *stack, size_t count) {
    return (RunWriter){.disk = stack->disk, .filtered_count = stack->policy.is_probed ? count : 0};
}

// Takes over the caller's hold, even if it fails. Accepts NULL.
MUST_CHECK bool run_stack_push(RunStack *stack, DiskRun *run, Error *error);

// Ends the writer as `run_writer_end` does, and pushes its run.
MUST_CHECK bool run_stack_add(RunStack *stack, RunWriter *writer, bool is_whole, Error *error);

// Puts all of `from` on top of the stack, and leaves it empty.
MUST_CHECK bool run_stack_move(RunStack *stack, RunStack *from, Error *error);

// Drops the oldest runs if they have expired, and starts or finishes a compaction.
MUST_CHECK bool run_stack_tend(RunStack *stack, Error *error);

// Merges all runs into one, and waits for that.
MUST_CHECK bool run_stack_flatten(RunStack *stack, Error *error);

// Finds a key's entry in one run, or NULL. It is valid until the next call.
MUST_CHECK bool run_stack_probe(RunStack *stack, size_t at, Bytes key, FilterKey filtered,
                                const RunEntry **entry, Error *error);

uint64_t run_stack_entry_count(const RunStack *stack);
uint64_t run_stack_size(const RunStack *stack);

MUST_CHECK bool run_stack_save(RunStack *stack, Buffer *note, Error *error);
MUST_CHECK bool run_stack_restore(RunStack *stack, Reader *note, Error *error);

#endif
