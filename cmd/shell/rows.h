// rows.h: reads the reply to a query, as /query frames it, from bytes that come in any pieces; and
// the error that any reply may hold. It does no I/O.
#ifndef CMD_SHELL_ROWS_H
#define CMD_SHELL_ROWS_H

#include "cmd/shell/grid.h"

#define ROW_BYTES_MAX (64 * MIB)

// Set the grid's `display` and `is_text`, and zero the rest.
typedef struct {
    Grid grid;
    bool is_text; // The lines of PRINT.
    bool has_ended;
    Buffer element; // As much of one as has come.
    size_t depth;
    bool is_in_string, is_escaped;
    Arena scratch;
} RowReader;

// Fails with the query's own error, or with ERROR_PROTOCOL or ERROR_LIMIT.
MUST_CHECK bool rows_feed(RowReader *reader, Bytes piece, Error *error);

void rows_end(RowReader *reader); // Writes the rows that wait, and releases it.

// Sets the error that a body stands for, which may be anything. Always false.
bool failure_read(int status, Bytes body, Error *error);

#endif
