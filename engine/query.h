// query.h: runs one query from its sources to its results, or says what a source holds.
#ifndef ENGINE_QUERY_H
#define ENGINE_QUERY_H

#include "engine/monitor.h"
#include "engine/settings.h"

// Fails with ERROR_STOPPED when `stop` is raised or nobody reads the output. The monitor has the
// counters, however the query ends. With a plan in the settings, `sql` only describes it.
MUST_CHECK bool query_run(const QuerySettings *settings, Bytes sql, Monitor *monitor, Error *error);

struct Run;
struct StoreLog;

typedef struct {
    bool (*inspect)(void *context, struct Run *run, Error *error);
    void *context;
} Inspector;

// Puts the query where its checkpoint left it, with `log` following its stores, fences any other
// copy of it, and shows it to the inspector in place of running it.
MUST_CHECK bool query_inspect(const QuerySettings *settings, Bytes sql, struct StoreLog *log,
                              Inspector inspector, Error *error);

typedef struct {
    const char *name, *format;
    const Type *row;
    uint64_t sampled; // Records.
    uint32_t partition_count;
} Description;

// Of the main source. The description lives in the arena.
MUST_CHECK bool query_describe(const QuerySettings *settings, Description *description,
                               Arena *arena, Error *error);

#endif
