// rejects.h: what becomes of a record that gives no result: a bad one stops the run or is skipped
// and logged, and bad and late ones are kept when the user asks. One thread at a time.
#ifndef ENGINE_REJECTS_H
#define ENGINE_REJECTS_H

#include "base/failures.h"
#include "engine/monitor.h"
#include "engine/sink/sinks.h"

typedef struct {
    uint64_t count; // Of what has been logged, with the time of the last.
    int64_t last_ms;
} LogPace;

// A table is read anew at each start. So many of its dead letters are remembered, and kept once.
enum { TABLE_LETTERS_MAX = 10000 };

// Set the first three, and start the rest with zeros.
typedef struct {
    const QuerySettings *settings;
    const Sinks *sinks;
    Monitor *monitor;
    Bundle dead_letters, late; // JSON lines, until they are flushed.
    Buffer table_letters;      // The xxHash64 of each, big-endian. A checkpoint holds them.
    LogPace bad_log, excused_log;
    LogPace bad_notes; // For the monitor: those of the last second.
} Rejects;

void rejects_release(Rejects *rejects);

// False, with the error that ends the run, unless bad records are skipped. A row that was made from
// many records has no place and no bytes.
MUST_CHECK bool rejects_take_bad(Rejects *rejects, const Place *place_or_null, Bytes record,
                                 bool is_of_table, const Failure *failure, Error *error);

// Logs, now and then, why an expression gave NULL.
void rejects_note_excused(Rejects *rejects, const char *reason);

MUST_CHECK bool rejects_flush(Rejects *rejects, Error *error);

// Takes back all that this run has written, for reading the input again.
bool rejects_can_rewind(const Rejects *rejects);
MUST_CHECK bool rejects_rewind(Rejects *rejects, Error *error);

#endif
