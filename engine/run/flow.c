#include "engine/run/flow.h"

#include <time.h>

#include "base/memory.h"
#include "base/threads.h"
#include "engine/run/intake.h"

// Chunks in hand beyond two for each worker, so that the others go on while one is descheduled.
// A side of an interval join has none: its work is mostly done in turn, so they would only wait.
// Nor are any taken while so much output waits for its turn, since then the sink is what is slow.
enum { SPARE_CHUNKS = 8 };
#define WAITING_OUTPUT_BYTES_MAX MIB

// One of the crew takes so many chunks before it goes where help has been wanted for longest, and
// looks so often whether the backlog that it came for is gone.
enum { STINT_CHUNKS = 8, HELPER_PATIENCE_NS = 2 * 1000 * 1000 };

typedef struct Flow Flow;

typedef struct {
    Flow *flow;
    uint32_t index;
    Decoder *decoder;
    pthread_t thread;
    bool started;
    bool is_lent; // One of the crew is acting as this worker.
} Worker;

struct Flow {
    FlowPlan plan;
    Round *round;
    Worker *workers;
    Crew *crew; // If there is one, only the first worker has a thread of its own.
    CrewPost post;
    atomic_bool has_backlog; // The last chunk said that more were waiting.

    pthread_mutex_t taking; // Guards the feed's source, and `closed`.
    bool closed;

    pthread_mutex_t lock; // Guards the rest.
    pthread_cond_t moved; // The gate or the turn has.
    Job **in_hand;        // By ticket, modulo `in_hand_max`.
    uint32_t in_hand_usual, in_hand_max;
    size_t waiting_output_bytes;
    uint64_t next_ticket, gate_ticket, turn_ticket;
    Job *spare;
    uint32_t running_count;
    bool gate_shut;  // An earlier chunk stopped short, so later ones are not pushed.
    bool turn_taken; // By some worker, who alone uses the next two.
    bool met_misfit; // So later chunks go back to the feed.
    Job **return_link;
    Job *returned;
};

// The caller holds the lock. The newest spare is used first, since its memory is in the cache.
static void flow_keep_spare(Flow *flow, Job *job) {
    job->next = flow->spare;
    flow->spare = job;
}

// The caller holds the lock.
static bool flow_has_room(const Flow *flow) {
    bool sink_lags = flow->waiting_output_bytes > WAITING_OUTPUT_BYTES_MAX;
    return flow->next_ticket - flow->turn_ticket <
           (sink_lags ? flow->in_hand_usual : flow->in_hand_max);
}

// This wait is only for a backlog, so looking again now and then costs nothing that matters.
static void flow_keep_pace(const Flow *flow) {
    const atomic_bool *is_ahead = flow->plan.is_ahead;
    while (is_ahead != NULL && *is_ahead &&
           !latch_is_raised(flow->round->context->settings->stop)) {
        if (latch_wait(&flow->round->halt, 1)) return;
    }
}

// The caller holds `taking`. NULL when there will be no more.
static Job *flow_find_job(Flow *flow) {
    Feed *feed = flow->plan.feed;
    flow_keep_pace(flow);
    pthread_mutex_lock(&flow->lock);
    while (!flow_has_room(flow)) {
        pthread_cond_wait(&flow->moved, &flow->lock);
    }
    Job **list = feed->returned != NULL ? &feed->returned : &flow->spare;
    Job *job = latch_is_raised(&flow->round->halt) ? NULL : *list;
    if (job != NULL) *list = job->next;
    pthread_mutex_unlock(&flow->lock);
    if (job == NULL && latch_is_raised(&flow->round->halt)) return NULL;
    if (list == &feed->returned) return job;
    Error error;
    if (job == NULL) job = memory_allocate(1, sizeof *job, &error);
    if (job == NULL) {
        round_fail(flow->round, &error);
    } else if (feed_next(feed, &flow->round->halt, job) != SOURCE_CHUNK) {
        job_destroy(job, feed->source);
        return NULL;
    }
    return job;
}

// The caller holds `taking`, which this unlocks.
static Job *flow_take(Flow *flow) {
    Job *job = flow->closed ? NULL : flow_find_job(flow);
    flow->closed = job == NULL || job->source_failed;
    flow->has_backlog = !flow->closed && job->chunk != NULL && job->standing.lag > 0;
    if (job != NULL) {
        pthread_mutex_lock(&flow->lock);
        job->done = false;
        job->ticket = flow->next_ticket++;
        flow->in_hand[job->ticket % flow->in_hand_max] = job;
        pthread_mutex_unlock(&flow->lock);
    }
    pthread_mutex_unlock(&flow->taking);
    return job;
}

static bool job_stops_short(const Job *job) {
    return job->failed || job->skipped || job->work.record_limit != UINT32_MAX;
}

// The caller holds the lock. A chunk keeps the gate until its last part has come there.
static void flow_leave_gate(Flow *flow, const Job *job) {
    if (flow->gate_ticket != job->ticket) return;
    flow->gate_shut |= job_stops_short(job) || job->source_failed || job_is_partial(job);
    flow->gate_ticket++;
    pthread_cond_broadcast(&flow->moved);
}

static void flow_pass_gate(Flow *flow, Job *job) {
    pthread_mutex_lock(&flow->lock);
    while (flow->gate_ticket != job->ticket) {
        pthread_cond_wait(&flow->moved, &flow->lock);
    }
    job->skipped = flow->gate_shut;
    if (!job->skipped && !job->failed && flow->plan.scan->scan.event_time != NULL) {
        job->failed = !feed_stamp(flow->plan.feed, job, &job->error);
    }
    if (!job_is_partial(job)) flow_leave_gate(flow, job);
    pthread_mutex_unlock(&flow->lock);
}

static void flow_process(Flow *flow, const Worker *worker, Job *job) {
    const FlowPlan *plan = &flow->plan;
    job_begin(job, flow->round->context->rejects, worker->index);
    job->failed = !intake_decode(plan->feed, plan->scan, worker->decoder, job, &job->error);
    if (plan->is_irrevocable || plan->scan->scan.event_time != NULL) flow_pass_gate(flow, job);
    job->work.faulted = false;
    for (uint32_t at = 0; !job->skipped && !job->failed && at < job->batch_count; at++) {
        job->failed = !operator_push(plan->first, &job->batches[at], &job->work, &job->error);
    }
}

// Waits to give a part its turn, and moves the job on to its next. False if it has no next.
static bool flow_settle_part(Flow *flow, Job *job) {
    if (!job_is_partial(job) || job_stops_short(job)) return false;
    pthread_mutex_lock(&flow->lock);
    while (flow->turn_ticket != job->ticket) {
        pthread_cond_wait(&flow->moved, &flow->lock);
    }
    pthread_mutex_unlock(&flow->lock);
    if (flow->met_misfit || round_give_turn(flow->round, &flow->plan, job) != TURN_SETTLED) {
        return false;
    }
    job->first = job->end;
    return true;
}

static void flow_complete(Flow *flow, Job *finished) {
    pthread_mutex_lock(&flow->lock);
    if (job_is_partial(finished)) flow_leave_gate(flow, finished);
    finished->done = true;
    flow->waiting_output_bytes += bundle_size(&finished->work.output);
    while (!flow->turn_taken && flow->turn_ticket < flow->next_ticket) {
        Job *job = flow->in_hand[flow->turn_ticket % flow->in_hand_max];
        if (!job->done) break;
        flow->turn_taken = true;
        flow->waiting_output_bytes -= bundle_size(&job->work.output);
        pthread_mutex_unlock(&flow->lock);
        TurnOutcome turn =
            flow->met_misfit ? TURN_DECLINED : round_give_turn(flow->round, &flow->plan, job);
        flow->met_misfit |= turn == TURN_MISFIT;
        bool settled = turn == TURN_SETTLED;
        if (settled) job_release_chunk(job, flow->plan.feed->source);
        pthread_mutex_lock(&flow->lock);
        if (settled) {
            flow_keep_spare(flow, job);
        } else {
            *flow->return_link = job;
            flow->return_link = &job->next;
        }
        flow->turn_taken = false;
        flow->turn_ticket++;
        pthread_cond_broadcast(&flow->moved);
    }
    pthread_mutex_unlock(&flow->lock);
}

static void flow_leave(Flow *flow) {
    pthread_mutex_lock(&flow->lock);
    bool is_last = --flow->running_count == 0;
    pthread_mutex_unlock(&flow->lock);
    if (!is_last) return;
    Feed *feed = flow->plan.feed;
    *flow->return_link = feed->returned;
    feed->returned = flow->returned;
    for (Job *job = flow->spare, *next; job != NULL; job = next) {
        next = job->next;
        job_destroy(job, feed->source);
    }
    round_give_last_turn(flow->round, &flow->plan);
}

static void worker_do(const Worker *worker, Job *job) {
    Flow *flow = worker->flow;
    Source *source = flow->plan.feed->source;
    if (job->chunk != NULL && !job->loaded) {
        job->loaded = true;
        job->source_failed |= !source->methods->load(source, job->chunk, &job->source_error);
    }
    do {
        flow_process(flow, worker, job);
    } while (flow_settle_part(flow, job));
    flow_complete(flow, job);
}

static bool worker_equip(Worker *worker, Error *error) {
    const FlowPlan *plan = &worker->flow->plan;
    if (worker->decoder != NULL || plan->feed->input == NULL) return true;
    Format *format = plan->feed->input->format;
    worker->decoder = format->methods->create_decoder(format, plan->scan->row, error);
    return worker->decoder != NULL;
}

static void *flow_work(void *context) {
    Worker *worker = context;
    Flow *flow = worker->flow;
    for (;;) {
        pthread_mutex_lock(&flow->taking);
        Job *job = flow_take(flow);
        if (job == NULL) break;
        if (flow->crew != NULL && flow->has_backlog) crew_call(flow->crew, &flow->post);
        worker_do(worker, job);
    }
    if (flow->crew != NULL) crew_dismiss(flow->crew, &flow->post);
    flow_leave(flow);
    return NULL;
}

// One of the crew waits for neither a quiet source nor a slow sink: it gets NULL instead.
static Job *flow_take_waiting(Flow *flow) {
    for (bool is_ours = false; !is_ours;) {
        if (!flow->has_backlog) return NULL;
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_nsec += HELPER_PATIENCE_NS;
        until.tv_sec += until.tv_nsec / 1000000000;
        until.tv_nsec %= 1000000000;
        is_ours = pthread_mutex_timedlock(&flow->taking, &until) == 0;
    }
    pthread_mutex_lock(&flow->lock);
    bool has_room = flow_has_room(flow);
    pthread_mutex_unlock(&flow->lock);
    bool is_ahead = flow->plan.is_ahead != NULL && *flow->plan.is_ahead;
    if (flow->has_backlog && has_room && !is_ahead) return flow_take(flow);
    pthread_mutex_unlock(&flow->taking);
    return NULL;
}

static bool flow_help(void *context) {
    Flow *flow = context;
    pthread_mutex_lock(&flow->lock);
    Worker *worker = &flow->workers[1];
    while (worker->is_lent) {
        worker++;
    }
    worker->is_lent = true;
    pthread_mutex_unlock(&flow->lock);
    Error error;
    bool has_more = worker_equip(worker, &error);
    if (!has_more) round_fail(flow->round, &error);
    for (int count = 0; has_more && count < STINT_CHUNKS; count++) {
        Job *job = flow_take_waiting(flow);
        has_more = job != NULL;
        if (has_more) worker_do(worker, job);
    }
    pthread_mutex_lock(&flow->lock);
    worker->is_lent = false;
    pthread_mutex_unlock(&flow->lock);
    return has_more;
}

// With `uses_caller`, the flow's one thread is this one, so it returns when the flow has ended.
static void flow_start(Flow *flow, const FlowPlan *plan, Round *round, bool uses_caller) {
    const QuerySettings *settings = round->context->settings;
    uint32_t worker_count = settings->worker_count;
    uint32_t thread_count = settings->crew != NULL ? 1 : worker_count;
    *flow = (Flow){.plan = *plan,
                   .round = round,
                   .crew = settings->crew,
                   .post = {flow_help, flow, .seat_count = worker_count - 1},
                   .in_hand_usual = 2 * worker_count,
                   .in_hand_max = 2 * worker_count + (plan->is_paired ? 0 : SPARE_CHUNKS),
                   .running_count = thread_count,
                   .return_link = &flow->returned};
    pthread_mutex_init(&flow->taking, NULL);
    pthread_mutex_init(&flow->lock, NULL);
    pthread_cond_init(&flow->moved, NULL);
    Error error;
    flow->in_hand = memory_allocate(flow->in_hand_max, sizeof *flow->in_hand, &error);
    if (flow->in_hand != NULL) {
        flow->workers = memory_allocate(worker_count, sizeof(Worker), &error);
    }
    for (uint32_t index = 0; flow->workers != NULL && index < worker_count; index++) {
        flow->workers[index] = (Worker){.flow = flow, .index = index};
    }
    for (uint32_t index = 0; index < thread_count; index++) {
        Worker *worker = flow->workers == NULL ? NULL : &flow->workers[index];
        bool is_ready = worker != NULL && worker_equip(worker, &error);
        if (is_ready && uses_caller) {
            flow_work(worker);
        } else if (is_ready && thread_start(&worker->thread, flow_work, worker, &error)) {
            worker->started = true;
        } else {
            round_fail(round, &error);
            flow_leave(flow);
        }
    }
}

static void flow_join(Flow *flow) {
    uint32_t worker_count =
        flow->workers == NULL ? 0 : flow->round->context->settings->worker_count;
    for (uint32_t index = 0; index < worker_count; index++) {
        Worker *worker = &flow->workers[index];
        if (worker->started) pthread_join(worker->thread, NULL);
        if (worker->decoder != NULL) {
            worker->decoder->format->methods->destroy_decoder(worker->decoder);
        }
    }
    pthread_cond_destroy(&flow->moved);
    pthread_mutex_destroy(&flow->lock);
    pthread_mutex_destroy(&flow->taking);
    memory_free(flow->workers);
    memory_free(flow->in_hand);
}

RoundOutcome flows_run(RoundContext *context, const FlowPlan *plans, size_t count, Error *error) {
    Round round;
    Flow *flows = memory_allocate(count, sizeof *flows, error);
    if (flows == NULL || !round_open(&round, context, plans, count, error)) {
        memory_free(flows);
        return ROUND_FAILED;
    }
    for (size_t at = 0; at < count; at++) {
        flow_start(&flows[at], &plans[at], &round,
                   context->settings->crew != NULL && at == count - 1);
    }
    for (size_t at = 0; at < count; at++) {
        flow_join(&flows[at]);
    }
    context->misfit = NULL;
    for (size_t at = 0; at < count; at++) {
        if (flows[at].met_misfit && flow_is_due(&plans[at])) context->misfit = plans[at].feed;
    }
    round_close(&round);
    memory_free(flows);
    if (round.failed) return ROUND_FAILED;
    if (context->misfit != NULL) return ROUND_MISFIT;
    if (round.foreground_count == 0) return ROUND_DONE;
    if (latch_is_raised(context->settings->stop)) return ROUND_STOPPED;
    return round.pauses ? ROUND_PAUSED : ROUND_DONE;
}

bool flows_prepare_commit(RoundContext *context, const FlowPlan *plans, size_t count, bool stopping,
                          Error *error) {
    Round round;
    if (!round_open(&round, context, plans, count, error)) return false;
    for (size_t at = 0; at < count; at++) {
        if (!plans[at].is_rebuilt) round_give_commit_turn(&round, &plans[at], stopping);
    }
    round_close(&round);
    return !round.failed;
}
