// join.h: a join is two operators that share its state: one at the end of each input's chain. The
// left one has the `next`, and is made first.
#ifndef ENGINE_OPERATOR_JOIN_H
#define ENGINE_OPERATOR_JOIN_H

#include <stdatomic.h>

#include "engine/operator/operator.h"

// Lookup and ASOF joins. The right side is read whole before the left begins. It needs a sequencer,
// and may be given retractions afterwards, through a second right operator.
OperatorMaker lookup_create;
MUST_CHECK Operator *lookup_create_right(const Workshop *workshop, Operator *left, bool for_changes,
                                         Error *error);

// The left side needs a sequencer if this is true once the right has been read.
const bool *lookup_needs_order(const Operator *left);

// Interval joins. Both sides need a sequencer.
OperatorMaker interval_create;
MUST_CHECK Operator *interval_create_right(const Workshop *workshop, Operator *left, Error *error);

// True while this side is so far ahead of the other that its source should wait.
const atomic_bool *interval_is_ahead(const Operator *side);

#endif
