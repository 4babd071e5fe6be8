// lines.h: rows as the lines that engine/answer.h describes.
#ifndef ENGINE_ANSWER_LINES_H
#define ENGINE_ANSWER_LINES_H

#include "engine/operator/operator.h"
#include "sql/statement.h"

// The last operator of a SELECT. It appends to the work's output, and keeps no state. A stream's
// tombstones are left out, and a table's show only their keys.
MUST_CHECK Operator *lines_create(const Action *select, Arena *arena, Error *error);

// Cuts `lines` after `*left` rows from the byte `from`, and counts down those that it keeps.
// UINT64_MAX is no limit. A line that starts with a capital letter is a heading, and no row.
void lines_limit(Buffer *lines, size_t from, uint64_t *left);

#endif
