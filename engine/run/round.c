#include "engine/run/round.h"

#include "base/clock.h"
#include "engine/run/intake.h"

bool round_open(Round *round, RoundContext *context, const FlowPlan *flows, size_t count,
                Error *error) {
    *round = (Round){.context = context, .turn = PTHREAD_MUTEX_INITIALIZER, .error = error};
    for (size_t at = 0; at < count; at++) {
        round->foreground_count += !flows[at].is_background;
    }
    return latch_open(&round->halt, error);
}

void round_close(Round *round) {
    latch_close(&round->halt);
}

static void round_fail_in_turn(Round *round, const Error *error) {
    if (!round->failed) *round->error = *error;
    round->failed = true;
    latch_raise(&round->halt);
}

void round_fail(Round *round, const Error *error) {
    pthread_mutex_lock(&round->turn);
    round_fail_in_turn(round, error);
    pthread_mutex_unlock(&round->turn);
}

// Ends a turn whose operators have run, and says whether the flow can go on.
static bool turn_conclude(Round *round, const FlowPlan *flow, Job *job, bool has_run) {
    Work *work = &job->work;
    bool well = (has_run || work->satisfied) && intake_settle(flow->feed, job, &job->error);
    if (work->excuse != NULL) rejects_note_excused(work->policy, work->excuse);
    bool has_standing = flow->is_main && job->standing.lag_unit != NULL;
    monitor_add(round->context->monitor, &work->counters, has_standing ? &job->standing : NULL);
    DiskUsage usage = disk_usage(round->context->disk);
    monitor_note_state(round->context->monitor, usage.memory_bytes, usage.disk_bytes,
                       work->latest_time_ms);
    if (job->has_outage) monitor_note_outage(round->context->monitor, &job->source_error);
    if (!well) round_fail_in_turn(round, &job->error);
    if (work->satisfied) latch_raise(&round->halt);
    return well && !work->satisfied;
}

// Only a turn pauses a round, so each round gets somewhere however short the interval.
static void turn_mind_clock(Round *round, Job *job) {
    CommitClock *clock = &round->context->clock;
    const Sinks *sinks = round->context->rejects->sinks;
    clock->has_news |= job->chunk != NULL || job->work.has_news;
    if (job->chunk == NULL && !sinks_check(sinks, &job->error)) {
        round_fail_in_turn(round, &job->error);
    }
    if (clock->due_ms == INT64_MAX || clock_steady_ms() < clock->due_ms) return;
    round->pauses = clock->has_news || sinks_are_written(sinks, false);
    if (round->pauses) latch_raise(&round->halt);
}

static TurnOutcome turn_take(Round *round, const FlowPlan *flow, Job *job) {
    if (round->failed || !flow_is_due(flow)) return TURN_DECLINED;
    Work *work = &job->work;
    work->in_turn = true;
    bool has_run = !job->failed && operator_advance(flow->first, job->watermark, work, &job->error);
    if (job->chunk != NULL) {
        work->counters.of[COUNTER_ROWS_IN] = MIN(job->end, work->record_limit) - job->first;
    }
    if (!turn_conclude(round, flow, job, has_run)) return TURN_SETTLED;
    if (job->misfit != NULL) {
        job->first = job->misfit_record;
        latch_raise(&round->halt);
        return TURN_MISFIT;
    }
    if (job->source_failed && !job_is_partial(job)) round_fail_in_turn(round, &job->source_error);
    if (!flow->is_rebuilt) turn_mind_clock(round, job);
    return TURN_SETTLED;
}

TurnOutcome round_give_turn(Round *round, const FlowPlan *flow, Job *job) {
    pthread_mutex_lock(&round->turn);
    TurnOutcome outcome = turn_take(round, flow, job);
    pthread_mutex_unlock(&round->turn);
    return outcome;
}

static bool turn_push_lone_row(const FlowPlan *flow, Work *work, Error *error) {
    Batch batch;
    return batch_create(&batch, flow->scan->row, 1, work->arena, error) &&
           operator_push(flow->first, &batch, work, error);
}

static void turn_take_commit(Round *round, const FlowPlan *flow, Job *job) {
    job->work.committing = true;
    bool has_run = operator_advance(flow->first, WATERMARK_NONE, &job->work, &job->error);
    turn_conclude(round, flow, job, has_run);
}

static void turn_take_last(Round *round, const FlowPlan *flow, Job *job) {
    Feed *feed = flow->feed;
    if (!feed->ended || feed->returned != NULL) {
        latch_raise(&round->halt); // It was asked to stop, so the others are too.
        return;
    }
    feed->finished = true;
    round->foreground_count -= !flow->is_background;
    if (round->foreground_count == 0) latch_raise(&round->halt);
    if (round->context->settings->commit.pauses_at_end && !flow->is_rebuilt) {
        job->work.stopping = job->work.has_ended = true;
        turn_take_commit(round, flow, job);
        return;
    }
    bool has_run = (feed->input != NULL || turn_push_lone_row(flow, &job->work, &job->error)) &&
                   operator_finish(flow->first, &job->work, &job->error);
    turn_conclude(round, flow, job, has_run);
}

// Gives a turn that no chunk brings.
static void round_give_bare_turn(Round *round, const FlowPlan *flow, bool stopping,
                                 void (*take)(Round *round, const FlowPlan *flow, Job *job)) {
    Job job = {0};
    job_begin(&job, round->context->rejects, 0);
    job.work.in_turn = true;
    job.work.stopping = stopping;
    pthread_mutex_lock(&round->turn);
    if (!round->failed && flow_is_due(flow)) take(round, flow, &job);
    pthread_mutex_unlock(&round->turn);
    arena_release(&job.arena);
    bundle_release(&job.work.output);
}

void round_give_last_turn(Round *round, const FlowPlan *flow) {
    round_give_bare_turn(round, flow, false, turn_take_last);
}

void round_give_commit_turn(Round *round, const FlowPlan *flow, bool stopping) {
    round_give_bare_turn(round, flow, stopping, turn_take_commit);
}
