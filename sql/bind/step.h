// step.h: a plan while it is being built. A step is a node with what only the binder needs to know
// about it. Steps are made from the bottom up, then settled, and at last pruned.
#ifndef SQL_BIND_STEP_H
#define SQL_BIND_STEP_H

#include "sql/bind/binder.h"

typedef enum {
    FLOW_UNSETTLED,
    FLOW_ENDS,
    FLOW_ENDLESS,
    FLOW_UPDATES, // Endless, and a row replaces the last one of its group.
} Flow;

typedef struct Step Step;

struct Step {
    PlanNode node;
    Step *input, *right;
    Place place; // The clause to blame if it cannot be run.
    bool reads_stream;
    Flow flow;
    Expressions terms; // A join's conditions, over the joined row, until it is settled.
    // A projection made by `*`, which is to show what the data may yet add: to its input's row, or
    // to these STRUCTs.
    bool passes_all;
    Expressions opened;
};

// Its row is its input's, if it has one. NULL for a scan's input.
MUST_CHECK Step *step_make(Binder *binder, PlanKind kind, Step *input, Place place);
MUST_CHECK Step *step_scan(Binder *binder, uint32_t relation, Place place);
MUST_CHECK Step *step_project(Binder *binder, Step *input, Expressions columns, Place place);
MUST_CHECK Step *step_unnest(Binder *binder, Step *input, Expressions lists, Place place);
MUST_CHECK Step *step_join(Binder *binder, Step *left, Step *right, Place place);

// Applies each term of the condition as early as it can: before a join, or as part of one.
MUST_CHECK Step *step_filter(Binder *binder, Step *input, const Expression *condition, Place place);

// Gives the step a row: the columns of `start`, if that is not NULL, then one for each expression.
MUST_CHECK bool step_set_row(Binder *binder, Step *step, const Type *start, Expressions more);

static inline uint32_t step_width(const Step *step) {
    return step->node.row->field_count;
}

// settle.c: fixes the kind of each join, the flow and timing of each step and the event time of
// each scan, and refuses what cannot be run.
MUST_CHECK bool step_settle(Binder *binder, Step *step);

// For an aggregate with no window of its own, over a settled input: if a key is a window from
// below, makes that its window, so that its groups can close.
MUST_CHECK bool step_inherit_window(Binder *binder, Step *aggregate);

// window.c: a width in months or in microseconds. False if no window can have it.
MUST_CHECK bool window_measure(Interval width, int64_t *length, bool *in_months);

// join_terms.c: divides the terms of a join, whose inputs are settled, into keys, bounds on its
// times and the rest, and chooses its kind.
MUST_CHECK bool join_settle(Binder *binder, Step *join);

// prune.c: marks what the result does not depend on as TYPE_UNUSED, all the way down. `lanes` are
// those that the sink reads.
MUST_CHECK bool step_prune(Binder *binder, Step *root, LaneSet lanes);

#endif
