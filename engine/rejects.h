// rejects.h: what becomes of a record that gives no result: a bad one stops the run or is skipped
// and logged, and bad and late ones are kept in files when the user asks. One thread at a time.
#ifndef ENGINE_REJECTS_H
#define ENGINE_REJECTS_H

#include "base/failures.h"
#include "engine/settings.h"

// A file of JSON lines that is only added to.
typedef struct {
    const char *path; // NULL when there is none.
    int descriptor;
    int64_t first_size; // As it was opened; -1 if it is not a regular file.
    int64_t written;
    Buffer pending;
} RejectFile;

typedef struct {
    const QuerySettings *settings;
    RejectFile dead_letters, late;
    uint64_t logged; // Bad records, with the time of the last.
    int64_t logged_ms;
} Rejects;

MUST_CHECK bool rejects_open(Rejects *rejects, const QuerySettings *settings, Error *error);
void rejects_close(Rejects *rejects); // Also after `rejects_open` has failed.

// False, with the error that ends the run, unless bad records are skipped. A row that was made from
// many records has no place and no bytes.
MUST_CHECK bool rejects_take_bad(Rejects *rejects, const Place *place_or_null, Bytes record,
                                 const Failure *failure, Error *error);

MUST_CHECK bool rejects_flush(Rejects *rejects, Error *error);

// Takes back all that this run has written, for reading the input again. A file that another
// writer has added to is left as it is: a repeat does less harm than a loss.
bool rejects_can_rewind(const Rejects *rejects);
MUST_CHECK bool rejects_rewind(Rejects *rejects, Error *error);

#endif
