// record.h: a JSON object from /inserts-stream, as a row. It is stricter than the reading of a
// topic: a value that its column cannot hold is refused, while its sender can still mend it.
#ifndef CMD_API_RECORD_H
#define CMD_API_RECORD_H

#include "base/batch.h"
#include "sql/definition.h"
#include "json/tree.h"

// As SQL reads a name: in upper case, unless it is in backticks or double quotes.
MUST_CHECK bool record_fold_name(Bytes *name, Arena *arena, Error *error);

// A batch as the definition's sink takes it, with all its rows stamped `time_ms`.
MUST_CHECK bool record_begin_batch(Batch *batch, const Definition *definition, uint32_t count,
                                   int64_t time_ms, Arena *arena, Error *error);

MUST_CHECK bool record_read(Bytes line, const Definition *definition, Batch *batch, uint32_t row,
                            Arena *arena, Error *error);

#endif
