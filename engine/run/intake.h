// intake.h: a job's first and last steps: from records to batches, and settling the records that
// gave no result.
#ifndef ENGINE_RUN_INTAKE_H
#define ENGINE_RUN_INTAKE_H

#include "engine/run/feed.h"
#include "sql/plan.h"

// Decodes the job's part into batches with the scan's lanes, up to the first record that needs a
// wider type or stops the run.
MUST_CHECK bool intake_decode(const Feed *feed, const PlanNode *scan, Decoder *decoder, Job *job,
                              Error *error);

// In the job's turn, gives its bad and late records to the policy, in order. False when one of them
// ends the run.
MUST_CHECK bool intake_settle(const Feed *feed, Job *job, Error *error);

#endif
