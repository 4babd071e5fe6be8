// rows.h: a table's rows as a store holds them, in the encoding of base/key.h:
//
//   key    the key columns, then any window's start and end
//   value  the message's time, a source table's headers if it reads any, then the value columns
//
// Columns are only ever added at the end, so a row that stops short is NULL from there on.
#ifndef ENGINE_PULL_ROWS_H
#define ENGINE_PULL_ROWS_H

#include "base/batch.h"
#include "sql/definition.h"
#include "window/store.h"

// Puts or deletes each selected row. They are as a scan gives them for a source table, and else as
// a sink takes them. Windows expire `retention_ms` behind the latest, unless that is 0.
MUST_CHECK bool table_rows_put(const Definition *table, const Batch *batch, int64_t retention_ms,
                               Store *store, Arena *arena, Error *error);

typedef struct {
    Bytes *keys, *values;
    uint32_t count;
} TableRows;

// Makes the batch that a scan of `wanted` would give, and uses the rows up.
MUST_CHECK bool table_rows_decode(const Definition *table, const Type *wanted, TableRows rows,
                                  Batch *batch, Arena *arena, Error *error);

#endif
