// exchange.h: the operators on either side of a repartition topic. Both take rows in their turn.
#ifndef ENGINE_CLUSTER_EXCHANGE_H
#define ENGINE_CLUSTER_EXCHANGE_H

#include "engine/change/change.h"
#include "engine/cluster/staging.h"
#include "engine/sink/sink.h"

// Ends the stage of the workshop's task: writes each row to the partition of its key. Saving it
// writes what it still holds, and the task's news. Its note is a saved `StreamTime`.
MUST_CHECK Operator *outbox_create(const Workshop *workshop, Sink *sink, Error *error);
void outbox_take_parts(Operator *outbox, Operator *tally); // In place of rows.

// Opens the messages that `sender` has written, for the operator that is to follow it. `pace` is
// for their news, and NULL if they have none. An empty note restores nothing.
MUST_CHECK Operator *inbox_create(const Workshop *workshop, const Stage *sender, Operator *next,
                                  PaceInput *pace, Error *error);

// That of the rows which are pushed to this operator: a tally's or a join's, or a sequencer for
// one.
StreamTime *exchange_find_stream_time(Operator *taker);

#endif
