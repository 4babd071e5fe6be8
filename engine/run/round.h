// round.h: what the flows that run side by side share: the two streams of a join, say. They take
// their turns one at a time, and when one of them cannot go on, all stop taking chunks. Any thread
// may call these.
#ifndef ENGINE_RUN_ROUND_H
#define ENGINE_RUN_ROUND_H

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
    bool is_rebuilt;             // It fills a table, which each start reads anew and none saves.
    bool is_background;          // It keeps a table current, for as long as the other flows last.
    bool is_paired;              // It is a side of an interval join.
    const atomic_bool *is_ahead; // While this is true, no chunk is taken. May be NULL.
} FlowPlan;

// When to pause for a commit, which needs every chunk that was taken to have had its turn.
typedef struct {
    int64_t due_ms; // INT64_MAX for never.
    bool has_news;  // The sources have brought something since the last commit.
} CommitClock;

typedef struct {
    const QuerySettings *settings;
    Rejects *rejects;
    Monitor *monitor;
    Feed *misfit;
    CommitClock clock;
    Disk *disk;
} RoundContext;

typedef struct {
    RoundContext *context;
    Latch halt;              // No more chunks are to be taken.
    pthread_mutex_t turn;    // Guards the operators' ordered steps, and the rest of this struct.
    size_t foreground_count; // Flows that the round waits for.
    bool failed;             // No more turns. The first failure stands.
    bool pauses;             // For a commit.
    Error *error;
} Round;

typedef enum {
    TURN_SETTLED,
    TURN_MISFIT,   // The job now starts at a record that needs a wider type.
    TURN_DECLINED, // The round has failed, or the flow's rows are no longer wanted.
} TurnOutcome;

// Whether the flow has more to give, and no LIMIT has ended it. Ask in a turn, or between rounds.
static inline bool flow_is_due(const FlowPlan *flow) {
    return !flow->feed->finished && operator_is_wanted(flow->first);
}

// `error` takes the round's failure. Close the round only if this succeeds.
MUST_CHECK bool round_open(Round *round, RoundContext *context, const FlowPlan *flows, size_t count,
                           Error *error);
void round_close(Round *round);

void round_fail(Round *round, const Error *error);

// A flow's jobs come here in order, once they have been pushed.
TurnOutcome round_give_turn(Round *round, const FlowPlan *flow, Job *job);

// After a flow's last job: finishes its operators if its input has ended.
void round_give_last_turn(Round *round, const FlowPlan *flow);

// With no chunk in hand: tells the operators that a commit follows, and whether it is the last.
void round_give_commit_turn(Round *round, const FlowPlan *flow, bool stopping);

#endif
