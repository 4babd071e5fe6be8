#include "engine/run/flow.h"

#include "base/memory.h"
#include "base/threads.h"
#include "engine/run/intake.h"

// Chunks in hand beyond two for each worker, so that the others go on while one is descheduled.
enum { SPARE_CHUNKS = 8 };

typedef struct {
    RoundContext *context;
    Latch halt;           // No more chunks are to be taken.
    pthread_mutex_t turn; // Guards the operators' ordered steps, and the rest of this struct.
    RoundOutcome outcome;
    size_t foreground_count; // Flows that the round waits for.
    bool over;               // It has failed, or reached a limit: no more turns.
    Error *error;
} Round;

typedef struct Flow Flow;

typedef struct {
    Flow *flow;
    uint32_t index;
    Decoder *decoder;
    pthread_t thread;
    bool started;
} Worker;

struct Flow {
    FlowPlan plan;
    Round *round;
    Worker *workers;

    pthread_mutex_t taking; // Guards the feed's source, and `closed`.
    bool closed;

    pthread_mutex_t lock; // Guards the rest.
    pthread_cond_t moved; // The gate or the turn has.
    Job **in_hand;        // By ticket, modulo `in_hand_max`.
    uint32_t in_hand_max;
    uint64_t next_ticket, gate_ticket, turn_ticket;
    Job *spare;
    uint32_t running_count;
    bool gate_shut;   // An earlier chunk stopped short, so later ones are not pushed.
    bool turn_taken;  // By some worker, who alone uses the next two.
    bool turns_ended; // An earlier chunk stopped short, so later ones go back to the feed.
    Job **return_link;
    Job *returned;
};

// The caller holds the turn. A failure outranks a misfit, and the first failure stands.
static void round_fail(Round *round, const Error *error) {
    if (!round->over) {
        round->outcome = ROUND_FAILED;
        *round->error = *error;
    }
    round->over = true;
    latch_raise(&round->halt);
}

static void round_fail_out_of_turn(Round *round, const Error *error) {
    pthread_mutex_lock(&round->turn);
    round_fail(round, error);
    pthread_mutex_unlock(&round->turn);
}

static void job_begin(Job *job, const Flow *flow, uint32_t worker) {
    arena_reset(&job->arena);
    job->skipped = job->failed = false;
    job->misfit = NULL;
    job->batch_count = 0;
    job->watermark = WATERMARK_NONE;
    job->work.output.size = 0;
    job->work = (Work){.worker = worker,
                       .arena = &job->arena,
                       .chunk_arena = &job->arena,
                       .caught_up = job->caught_up,
                       .policy = flow->round->context->rejects,
                       .record_limit = UINT32_MAX,
                       .output = job->work.output};
}

// The caller holds the lock. The newest spare is used first, since its memory is in the cache.
static void flow_keep_spare(Flow *flow, Job *job) {
    job->next = flow->spare;
    flow->spare = job;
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
    while (flow->next_ticket - flow->turn_ticket == flow->in_hand_max) {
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
        round_fail_out_of_turn(flow->round, &error);
    } else if (feed_next(feed, &flow->round->halt, job) != SOURCE_CHUNK) {
        job_destroy(job, feed->source);
        return NULL;
    }
    return job;
}

static Job *flow_take(Flow *flow) {
    pthread_mutex_lock(&flow->taking);
    Job *job = flow->closed ? NULL : flow_find_job(flow);
    flow->closed = job == NULL || job->source_failed;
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
    return job->failed || job->source_failed || job->work.record_limit != UINT32_MAX;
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
    flow->gate_shut = flow->gate_shut || job_stops_short(job);
    flow->gate_ticket++;
    pthread_cond_broadcast(&flow->moved);
    pthread_mutex_unlock(&flow->lock);
}

static void flow_process(Flow *flow, const Worker *worker, Job *job) {
    const FlowPlan *plan = &flow->plan;
    Source *source = plan->feed->source;
    if (job->chunk != NULL && !job->loaded) {
        job->loaded = true;
        if (!source->methods->load(source, job->chunk, &job->source_error))
            job->source_failed = true;
    }
    job->failed = !intake_decode(plan->feed, plan->scan, worker->decoder, job, &job->error);
    if (plan->is_irrevocable || plan->scan->scan.event_time != NULL) flow_pass_gate(flow, job);
    job->work.faulted = false;
    for (uint32_t at = 0; !job->skipped && !job->failed && at < job->batch_count; at++) {
        job->failed = !operator_push(plan->first, &job->batches[at], &job->work, &job->error);
    }
}

// The caller holds the turn. Ends a turn whose operators have run, and says whether more can
// follow.
static bool flow_conclude(Flow *flow, Job *job, bool has_run) {
    Round *round = flow->round;
    Work *work = &job->work;
    bool well = (has_run || work->satisfied) && intake_settle(flow->plan.feed, job, &job->error);
    bool has_standing = flow->plan.is_main && job->standing.lag_unit != NULL;
    monitor_add(round->context->monitor, &work->counters, has_standing ? &job->standing : NULL);
    if (!well) {
        round_fail(round, &job->error);
    } else if (work->satisfied) {
        round->outcome = ROUND_DONE;
        round->over = true;
        latch_raise(&round->halt);
    }
    return !round->over;
}

// False when the job, or what is left of it, must go back to the feed.
static bool flow_give_turn(Flow *flow, Job *job) {
    Round *round = flow->round;
    Work *work = &job->work;
    if (round->over || flow->turns_ended) return false;
    work->in_turn = true;
    bool has_run =
        !job->failed && operator_advance(flow->plan.first, job->watermark, work, &job->error);
    if (job->chunk != NULL) {
        work->counters.of[COUNTER_ROWS_IN] =
            MIN(job->chunk->count, work->record_limit) - job->first;
    }
    if (!flow_conclude(flow, job, has_run)) return true;
    if (job->misfit != NULL) {
        job->first = job->misfit_record;
        flow->turns_ended = true;
        round->outcome = ROUND_MISFIT;
        round->context->misfit = flow->plan.feed;
        latch_raise(&round->halt);
        return false;
    }
    if (job->source_failed) round_fail(round, &job->source_error);
    return true;
}

static void flow_complete(Flow *flow, Job *finished) {
    pthread_mutex_lock(&flow->lock);
    finished->done = true;
    while (!flow->turn_taken && flow->turn_ticket < flow->next_ticket) {
        Job *job = flow->in_hand[flow->turn_ticket % flow->in_hand_max];
        if (!job->done) break;
        flow->turn_taken = true;
        pthread_mutex_unlock(&flow->lock);
        pthread_mutex_lock(&flow->round->turn);
        bool settled = flow_give_turn(flow, job);
        pthread_mutex_unlock(&flow->round->turn);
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

static bool flow_push_lone_row(const Flow *flow, Work *work, Error *error) {
    Batch batch;
    return batch_create(&batch, flow->plan.scan->row, 1, work->arena, error) &&
           operator_push(flow->plan.first, &batch, work, error);
}

// The last turn, after every worker has left: the input has ended, or we have been asked to stop.
static void flow_end(Flow *flow) {
    Round *round = flow->round;
    Feed *feed = flow->plan.feed;
    Job job = {0};
    job_begin(&job, flow, 0);
    job.work.in_turn = true;
    Operator *first = flow->plan.first;
    pthread_mutex_lock(&round->turn);
    if (!round->over && feed->ended && feed->returned == NULL) {
        feed->finished = true;
        round->foreground_count -= !flow->plan.is_background;
        if (round->foreground_count == 0) latch_raise(&round->halt);
        flow_conclude(flow, &job,
                      (feed->input != NULL || flow_push_lone_row(flow, &job.work, &job.error)) &&
                          operator_finish(first, &job.work, &job.error));
    } else if (!round->over && !flow->plan.is_background &&
               !latch_check(round->context->settings->stop, &job.source_error)) {
        job.work.stopping = true;
        if (flow_conclude(flow, &job,
                          operator_advance(first, WATERMARK_NONE, &job.work, &job.error))) {
            round_fail(round, &job.source_error);
        }
    }
    pthread_mutex_unlock(&round->turn);
    arena_release(&job.arena);
    buffer_release(&job.work.output);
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
    flow_end(flow);
}

static void *flow_work(void *context) {
    Worker *worker = context;
    Flow *flow = worker->flow;
    for (Job *job; (job = flow_take(flow)) != NULL;) {
        job_begin(job, flow, worker->index);
        flow_process(flow, worker, job);
        flow_complete(flow, job);
    }
    flow_leave(flow);
    return NULL;
}

static bool flow_start_worker(Flow *flow, uint32_t index, Error *error) {
    Worker *worker = &flow->workers[index];
    *worker = (Worker){.flow = flow, .index = index};
    Feed *feed = flow->plan.feed;
    if (feed->input != NULL) {
        Format *format = feed->input->format;
        worker->decoder = format->methods->create_decoder(format, flow->plan.scan->row, error);
        if (worker->decoder == NULL) return false;
    }
    worker->started = thread_start(&worker->thread, flow_work, worker, error);
    return worker->started;
}

static void flow_start(Flow *flow, const FlowPlan *plan, Round *round) {
    uint32_t worker_count = round->context->settings->worker_count;
    *flow = (Flow){.plan = *plan,
                   .round = round,
                   .in_hand_max = 2 * worker_count + SPARE_CHUNKS,
                   .running_count = worker_count,
                   .return_link = &flow->returned};
    pthread_mutex_init(&flow->taking, NULL);
    pthread_mutex_init(&flow->lock, NULL);
    pthread_cond_init(&flow->moved, NULL);
    Error error;
    flow->in_hand = memory_allocate(flow->in_hand_max, sizeof *flow->in_hand, &error);
    if (flow->in_hand != NULL)
        flow->workers = memory_allocate(worker_count, sizeof(Worker), &error);
    for (uint32_t index = 0; index < worker_count; index++) {
        if (flow->workers != NULL && flow_start_worker(flow, index, &error)) continue;
        round_fail_out_of_turn(round, &error);
        flow_leave(flow);
    }
}

static void flow_join(Flow *flow) {
    uint32_t worker_count =
        flow->workers == NULL ? 0 : flow->round->context->settings->worker_count;
    for (uint32_t index = 0; index < worker_count; index++) {
        Worker *worker = &flow->workers[index];
        if (worker->started) pthread_join(worker->thread, NULL);
        if (worker->decoder != NULL)
            worker->decoder->format->methods->destroy_decoder(worker->decoder);
    }
    pthread_cond_destroy(&flow->moved);
    pthread_mutex_destroy(&flow->lock);
    pthread_mutex_destroy(&flow->taking);
    memory_free(flow->workers);
    memory_free(flow->in_hand);
}

RoundOutcome round_run(RoundContext *context, const FlowPlan *plans, size_t count, Error *error) {
    Round round = {.context = context, .turn = PTHREAD_MUTEX_INITIALIZER, .error = error};
    Flow *flows = memory_allocate(count, sizeof *flows, error);
    if (flows == NULL || !latch_open(&round.halt, error)) {
        memory_free(flows);
        return ROUND_FAILED;
    }
    for (size_t at = 0; at < count; at++) {
        round.foreground_count += !plans[at].is_background;
    }
    for (size_t at = 0; at < count; at++) {
        flow_start(&flows[at], &plans[at], &round);
    }
    for (size_t at = 0; at < count; at++) {
        flow_join(&flows[at]);
    }
    for (size_t at = 0; round.over && at < count; at++) {
        plans[at].feed->finished = true;
    }
    latch_close(&round.halt);
    memory_free(flows);
    return round.outcome;
}
