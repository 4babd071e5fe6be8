// flow.h: the threads that drive one scan's chunks through its operators.
//
//   take     one worker at a time gets the next chunk, and a ticket
//   decode   in parallel
//   gate     by ticket, and short: the chunk learns its watermarks. Only where the plan needs it
//   push     in parallel, as far as the operators allow
//   turn     by ticket: whoever finishes the oldest chunk settles it, and any that are ready after
//   it
//
// No worker waits for a turn, but only a few chunks may be in hand, so a slow sink slows the
// source. The flows of one round run side by side and share their turns: two streams of a join,
// say.
#ifndef ENGINE_RUN_FLOW_H
#define ENGINE_RUN_FLOW_H

#include "engine/operator/operator.h"
#include "engine/run/feed.h"

typedef struct {
    const PlanNode *scan;
    Feed *feed;
    Operator *first;
    bool is_main; // Its standing is the query's.
    // No chunk may be pushed while an earlier one can still turn out to need a wider type: pushing
    // changes state, and the input cannot be read again.
    bool is_irrevocable;
    bool is_background;          // It keeps a table current, for as long as the other flows last.
    const atomic_bool *is_ahead; // While this is true, no chunk is taken. May be NULL.
} FlowPlan;

typedef enum {
    ROUND_DONE,
    ROUND_MISFIT, // The first of `misfit`'s returned jobs starts with a record that needs a wider
                  // type.
    ROUND_FAILED,
} RoundOutcome;

typedef struct {
    const QuerySettings *settings;
    Rejects *rejects;
    Monitor *monitor;
    Feed *misfit;
} RoundContext;

// Runs until each flow has finished, or one of them cannot go on. After ROUND_MISFIT every record
// has either had its turn or is back with its feed.
MUST_CHECK RoundOutcome round_run(RoundContext *context, const FlowPlan *plans, size_t count,
                                  Error *error);

#endif
