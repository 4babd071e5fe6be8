// manifest.h: the file whose name commits a snapshot, and the envelope that it shares with a
// checkpoint's other file. docs/checkpoints.md has the layout. Nothing here does I/O.
#ifndef ENGINE_COMMIT_MANIFEST_H
#define ENGINE_COMMIT_MANIFEST_H

#include "engine/commit/marker.h"
#include "engine/sink/sinks.h"

enum { CHECKPOINT_VERSION = 1, CHECKPOINT_ID_SIZE = 16 };
#define CHECKPOINT_FILE_BYTES_MAX (1024 * MIB)

// Start a file with the first, append its body, and end it with the second.
void envelope_begin(Buffer *file);
void envelope_end(Buffer *file);

typedef enum { ENVELOPE_SOUND, ENVELOPE_DAMAGED, ENVELOPE_NEWER } EnvelopeStatus;
EnvelopeStatus envelope_open(Bytes file, Bytes *body, uint32_t *version);

typedef struct {
    Bytes id;  // Random text, which tells this folder's commits from another copy's.
    Bytes job; // Its name.
    uint64_t number;
    int64_t written_us;

    // Of the last snapshot that a transaction went with. If it is this one, then only Kafka can
    // say whether it was committed.
    Marker marker;
    Bytes marker_topic; // Empty if the job writes no topic.

    uint64_t query_number; // Of the snapshot that wrote the query's file; 0 if none has.
    SinkMark marks[SINKS_MAX];
    uint32_t mark_count;
    Bytes snapshot, runs;
} Manifest;

static inline bool manifest_is_in_doubt(const Manifest *pending) {
    return pending->number > 0 && pending->marker.number == pending->number;
}

void manifest_pack(const Manifest *manifest, Buffer *file);

// From an envelope's body, which the manifest borrows. False if it is damaged.
MUST_CHECK bool manifest_unpack(Bytes body, Manifest *manifest);

// Whether they would resume in the same way.
bool manifests_agree(const Manifest *left, const Manifest *right);

#endif
