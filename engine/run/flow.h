// flow.h: the threads that drive one scan's chunks through its operators.
//
//   take     one worker at a time gets the next chunk, and a ticket
//   decode   in parallel
//   gate     by ticket, and short: the chunk learns its watermarks. Only where the plan needs it
//   push     in parallel, as far as the operators allow
//   turn     by ticket: whoever finishes the oldest chunk settles it, and those ready after it
//
// A worker waits for a turn only between the parts of a huge chunk, but only a few chunks may be in
// hand, so a slow sink slows the source. Where queries share a crew, a flow has one thread, which
// listens to its source and calls for the others while there is a backlog.
#ifndef ENGINE_RUN_FLOW_H
#define ENGINE_RUN_FLOW_H

#include "engine/run/round.h"

typedef enum {
    ROUND_DONE,    // The flows have finished, or a LIMIT has ended some and interrupted the rest.
    ROUND_MISFIT,  // `misfit`'s first returned job starts with a record that needs a wider type.
    ROUND_PAUSED,  // A commit is due.
    ROUND_STOPPED, // The query has been asked to stop.
    ROUND_FAILED,
} RoundOutcome;

// Runs the flows as one round, until each has finished or one of them cannot go on. Unless it
// fails, every record has then either had its turn or is back with its feed.
MUST_CHECK RoundOutcome flows_run(RoundContext *context, const FlowPlan *plans, size_t count,
                                  Error *error);

// Between rounds: has the operators give what is due before a commit.
MUST_CHECK bool flows_prepare_commit(RoundContext *context, const FlowPlan *plans, size_t count,
                                     bool stopping, Error *error);

#endif
