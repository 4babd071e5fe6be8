// marker.h: the text that each transaction leaves in Kafka, which names a checkpoint and one of its
// snapshots, and what it means to a run that is starting.
#ifndef ENGINE_COMMIT_MARKER_H
#define ENGINE_COMMIT_MARKER_H

#include "base/bytes.h"
#include "base/error.h"

typedef struct {
    uint64_t number; // The snapshot's; 0 before any output.
    uint64_t nonce;  // Two copies of one folder may each make a snapshot of that number.
} Marker;

typedef struct {
    char text[72];
} MarkerText;

MarkerText marker_text(const char *id, Marker marker);

typedef struct {
    const char *path, *job, *id;
    Marker last;    // What the manifest expects.
    Marker pending; // Of the snapshot that is in doubt, or zeros.
} MarkerCase;

typedef enum {
    MARKER_OF_LAST,
    MARKER_OF_PENDING,
    MARKER_UNNEEDED, // There is none, and nothing is in doubt.
    // From here on, the error says what has happened.
    MARKER_OF_STRANGER, // Another checkpoint's, and ours has written nothing: it takes over.
    // To go on from here might repeat rows.
    MARKER_OVERTAKEN, // Commits that the folder lacks have been made. No later marker can mend it.
    MARKER_LOST,
} MarkerVerdict;

MarkerVerdict marker_judge(const MarkerCase *facts, Bytes marker, Error *why);

#endif
