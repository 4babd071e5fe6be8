// tables.h: the tables whose changes a sink has written, each with the shape that it first had. A
// checkpoint keeps them. `KnownTables tables = {0}` is empty; use it from one thread at a time.
#ifndef ENGINE_SINK_TABLES_H
#define ENGINE_SINK_TABLES_H

#include "engine/change/shape.h"

typedef struct KnownTable {
    struct KnownTable *next;
    Bytes name;
    Bytes shape;     // Empty unless the sink holds its tables to their first shapes.
    bool has_warned; // That it has no primary key.
} KnownTable;

typedef struct {
    Arena arena;
    KnownTable *first;
} KnownTables;

KnownTable *tables_find(const KnownTables *tables, Bytes name); // NULL if it is not known.

// Finds the table, or else adds it with this shape. It copies both.
MUST_CHECK KnownTable *tables_meet(KnownTables *tables, Bytes name, Bytes shape, Error *error);

// Appends nothing if no table has a shape.
void tables_save(const KnownTables *tables, Buffer *packed);
MUST_CHECK bool tables_restore(KnownTables *tables, Bytes packed, Error *error);

void tables_release(KnownTables *tables);

// What has changed, for a message, or NULL. An event may leave columns out, so that is no change.
const char *shapes_differ(const TableShape *first, const TableShape *now);

#endif
