// aggregator_state.h: what the parts of an aggregator share.
#ifndef WINDOW_GROUP_AGGREGATOR_STATE_H
#define WINDOW_GROUP_AGGREGATOR_STATE_H

#include "window/group/aggregator.h"
#include "window/group/partials.h"
#include "window/group/totals.h"
#include "window/session/sessions.h"

struct Aggregator {
    const GroupShape *shape; // Of the groups that it holds.
    Partials partials;
    Panes taken;          // From the workers, and still needed by some window.
    Allowance allowance;  // Theirs.
    Archive archive;      // The rest of the groups of those panes, and of the workers'.
    int64_t closed_until; // Every window that ends at or before this has been given.
    uint64_t windows_closed;
    Totals totals;
    Sessions sessions;
    Buffer key; // Scratch.
    Results results;
};

// Takes the workers' panes that end at or before `until`.
MUST_CHECK bool aggregator_take_panes(Aggregator *aggregator, int64_t until, Error *error);

// Moves the taken panes' groups to the archive: always, or if the budget is spent.
MUST_CHECK bool aggregator_spill(Aggregator *aggregator, Error *error);
MUST_CHECK bool aggregator_settle(Aggregator *aggregator, Error *error);

#endif
