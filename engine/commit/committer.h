// committer.h: commits a query's snapshot together with all that it has written, and after any stop
// finds the last one that was committed. A snapshot is only bytes here. One thread at a time.
//
// A commit syncs the files and the runs, then the snapshot as `pending`. If a topic was written,
// the transaction is then committed with the snapshot's number as its marker, and that decides.
// Otherwise renaming `pending` to `manifest` does. So on start, only a `pending` that went with a
// transaction is in doubt, and Kafka's marker settles it.
//
//   open, recover, [place], begin, commit ..., close
//
// After ERROR_NETWORK, close it and the sinks, and open them again with the same tenure.
#ifndef ENGINE_COMMIT_COMMITTER_H
#define ENGINE_COMMIT_COMMITTER_H

#include "engine/commit/folder.h"
#include "window/disk/disk.h"

enum { JOB_NAME_SIZE_MAX = 200 };

// It must not move once it is open.
typedef struct {
    const QuerySettings *settings;
    Sinks *sinks;
    KafkaTenure *tenure;
    Disk *disk;
    Folder folder; // Its path is NULL if there is no checkpoint.

    const char *job; // NULL if there is neither a name nor a checkpoint.
    const char *id, *marker_group;
    KeptManifest last, next;
    bool is_marked; // Kafka has the marker of `last`.
    Buffer query_file;
    Bytes query; // What the last commit was given; empty if none was.
    Arena arena;
} Committer;

// Locks the checkpoint and reads it, changing nothing. Close it even if this fails.
MUST_CHECK bool committer_open(Committer *committer, const QuerySettings *settings, Error *error);

// Finds the last snapshot and recovers the disk. It connects only if a snapshot is in doubt.
MUST_CHECK bool committer_recover(Committer *committer, Sinks *sinks, KafkaTenure *tenure,
                                  Disk *disk, Error *error);
void committer_close(Committer *committer);

// Empty if there is none.
static inline Bytes committer_snapshot(const Committer *committer) {
    return committer->last.manifest.snapshot;
}

// For a new checkpoint: records a snapshot while the sinks are still untouched.
MUST_CHECK bool committer_place(Committer *committer, Bytes snapshot, Error *error);

// Once the query is sure to run: takes the job from any other copy, and puts the sinks back as
// they were at the last commit. A first commit must follow before anything is written.
MUST_CHECK bool committer_begin(Committer *committer, Error *error);

// `query` is what seldom changes, or NULL if it is as before. A commit that would change nothing
// writes nothing. With no checkpoint it only delivers what has been written.
MUST_CHECK bool committer_commit(Committer *committer, Bytes snapshot, const Bytes *query,
                                 Error *error);

// For a query that is not running: puts its frontier where its last commit left it. What is wrong
// with the checkpoint is for the query to report.
void checkpoint_find_frontier(Storage *storage, const char *path, Frontier *frontier);

// How often to commit, which a transaction's timeout may limit. INT64_MAX if there is no need.
int64_t committer_interval_ms(const Committer *committer);

#endif
