// feed.h: one scan's place in its source. A feed outlives plans: when a type widens, the chunks
// that were in hand come back to it, and the next plan starts with them. Only one thread at a time
// may call these.
#ifndef ENGINE_RUN_FEED_H
#define ENGINE_RUN_FEED_H

#include "engine/input/input.h"
#include "engine/run/job.h"
#include "window/watermarks.h"

typedef struct {
    uint64_t backlog;
    bool caught_up;
} PartitionLag;

typedef struct Feed {
    Input *input;    // NULL, with no source, for a query with no FROM: one row of no columns.
    Source *source;  // The input's own, or else the feed's.
    Job *returned;   // To be done again, in order.
    bool ended;      // The source has no more,
    bool finished;   // and the plan has been told.
    bool is_rebuilt; // See `FlowPlan`.

    PartitionLag *lags;
    uint32_t lag_count, caught_up_count;
    uint64_t backlog;

    // The clock that says whether a partition is idle. It counts only time in which we would have
    // heard from it, so a blocked sink or a suspended host makes nothing idle.
    int64_t listened_ms, asked_ms;

    Watermarks watermarks;
    bool warned_of_holding, warned_of_future;
    struct Feed *next;
} Feed;

// Whether a checkpoint holds its place.
static inline bool feed_is_kept(const Feed *feed) {
    return feed->input != NULL && !feed->is_rebuilt;
}

// Closes the source if it fails, unless that is the input's own.
MUST_CHECK Feed *feed_create(Input *input, Source *source, Error *error);
void feeds_destroy(Feed *first); // From the last, since one may borrow an earlier one's source.

// Fills the part of a job that the source gives. SOURCE_FAILED means that we were asked to stop;
// the source's own faults are jobs, so that they take their turn.
SourceStatus feed_next(Feed *feed, const Latch *interrupt, Job *job);

MUST_CHECK bool feed_rewind(Feed *feed, Error *error);

// Gives each row of the job's batches the watermark that it arrived to, and the job the stream's.
// Jobs come here in order. This may run beside `feed_next`.
MUST_CHECK bool feed_stamp(Feed *feed, Job *job, Error *error);

#endif
