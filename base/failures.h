// failures.h: the rows of one batch that could not be decoded or computed, each with its reason.
// Decoders and kernels note a failure here and go on to the next row. The engine takes the failed
// rows out before any state changes, and decides what a bad record means for the run.
//
// Start with `Failures failures = {.arena = arena, .row_count = count}`. It allocates nothing until
// a row fails. Without memory for a reason it sets `exhausted`, which `failures_check` reports.
#ifndef BASE_FAILURES_H
#define BASE_FAILURES_H

#include "base/vector.h"

typedef struct {
    ErrorCode code;
    const char *reason; // Names the field or function, what was expected and what was found.
    const char *hint;   // May be empty.
} Failure;

typedef struct {
    Arena *arena;
    uint32_t row_count;
    bool muted; // Only whether a row failed matters, as in TRY_CAST, so no reason is worded.
    bool exhausted;
    uint32_t count;         // Rows that have failed.
    const Failure **by_row; // NULL until one has; then NULL for each row that has not.
    // Failures that only made a value NULL, as under ksqlDB's rules, and the first of them.
    uint32_t excused_count;
    const Failure *excused;
} Failures;

// A row keeps its first failure.
void failures_add(Failures *failures, uint32_t row, ErrorCode code, const char *format, ...)
    PRINTF_LIKE(4, 5);
void failures_add_error(Failures *failures, uint32_t row, const Error *error);

// Gives `row` the failure, if any, of a row of `from`, which has the same arena: an element's
// failure to its list, say.
void failures_inherit(Failures *failures, uint32_t row, const Failures *from, uint32_t from_row);

static inline const Failure *failures_find(const Failures *failures, uint32_t row) {
    return failures->by_row == NULL ? NULL : failures->by_row[row];
}

MUST_CHECK bool failures_check(const Failures *failures, Error *error);

// Narrows `selection` to the rows that have not failed, after `failures_check`.
MUST_CHECK bool failures_remove(const Failures *failures, Selection *selection, Error *error);

#endif
