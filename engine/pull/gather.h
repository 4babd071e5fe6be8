// gather.h: a pull query on a table that a cluster shares. Each task that may have its rows is read
// exactly once: here, or by its owner on request. An owner only ever reads its own tasks, and never
// passes a request on.
#ifndef ENGINE_PULL_GATHER_H
#define ENGINE_PULL_GATHER_H

#include "engine/pull/lookup.h"
#include "engine/pull/relay.h"

// Takes a share of the lookup, whatever the outcome. As `answer_open`, it leaves `*answer` NULL if
// it would have to wait and may not. Before it gives a row, it waits some seconds for tasks that
// are on the move.
MUST_CHECK bool gather_open(TableLookup *lookup, KeySpans spans, const Question *question,
                            Relay *relay, Arena *arena, Answer **answer, Error *error);

#endif
