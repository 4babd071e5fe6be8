// A query's life: open its sinks, its checkpoint and its inputs, bind it, and run it from commit
// to commit. When a transaction is lost, it all starts again from the last one.
#include "engine/query.h"

#include "base/clock.h"
#include "engine/run/run.h"

enum {
    RESUMED_FIRST_COMMIT_MS = 200, // So that readers see a restarted job's results soon.
    RETRY_PAUSE_MS = 100,
    RETRY_PAUSE_MS_MAX = 10000,
    BOUNDED_RETRIES_MAX = 5, // With no rows committed in between.
};

// What lasts from one attempt to the next.
typedef struct {
    Monitor *monitor;
    KafkaTenure tenure;
    Counters committed;
    uint32_t retry_count; // Since rows were last committed.
} Life;

static bool run_open_registries(Run *run, Error *error) {
    const QuerySettings *settings = run->settings;
    run->registry = settings->registry;
    if (run->registry == NULL && settings->registry_url != NULL) {
        run->registry = settings_open_registry(settings, settings->registry_url, error);
        if (run->registry == NULL) return false;
    }
    run->sink_registry = run->registry;
    if (settings->sink.registry_url == NULL) return true;
    run->sink_registry = settings_open_registry(settings, settings->sink.registry_url, error);
    return run->sink_registry != NULL;
}

static bool run_open_inputs(Run *run, uint32_t count, Error *error) {
    Input *inputs = run->plant.inputs =
        arena_allocate_array(&run->arena, count, sizeof *inputs, error);
    if (inputs == NULL || !run_open_registries(run, error)) return false;
    while (run->opened_count < count) {
        uint32_t at = run->opened_count++;
        if (!input_open(&inputs[at], run->settings, &run->settings->inputs[at], run->registry,
                        run->plant.disk, error) ||
            !run_learn_input(run, &inputs[at], error)) {
            return false;
        }
        run->plant.can_rewind &= inputs[at].source->can_rewind && !inputs[at].source->endless;
    }
    return true;
}

static bool run_open(Run *run, Life *life, Error *error) {
    const QuerySettings *settings = run->settings;
    Plant *plant = &run->plant;
    run->rejects = (Rejects){settings, .sinks = &run->sinks, .monitor = life->monitor};
    monitor_begin(life->monitor);
    plant->context = (RoundContext){settings, &run->rejects, .monitor = life->monitor};
    if (settings->plan == NULL) {
        run->parsed =
            (settings->ksql_rules ? sql_parse_ksql : sql_parse)(run->sql, &run->arena, error);
        if (run->parsed == NULL) return false;
    }
    DiskOptions disk = {settings->storage, settings->commit.path, settings->spill_path,
                        .memory_bytes = settings->state_memory_bytes, .log = run->store_log};
    plant->disk = disk_create(&disk, error);
    plant->context.disk = plant->disk;
    if (plant->disk == NULL || !committer_open(&run->committer, settings, error) ||
        !sinks_open(&run->sinks, settings, error) ||
        !committer_recover(&run->committer, &run->sinks, &life->tenure, plant->disk, error) ||
        !(settings->task != NULL ? task_connect : run_recall)(run, error)) {
        return false;
    }
    plant->can_rewind = settings->commit.path == NULL && rejects_can_rewind(&run->rejects);
    if (!run_open_inputs(run, settings->input_count, error)) return false;
    plant->output = (Output){run->sinks.results, &run->sinks, .registry = run->sink_registry};
    return run_plan_first(run, error) && (settings->task == NULL || task_restore(run, error));
}

static void run_close(Run *run) {
    pipeline_release(&run->pipeline);
    feeds_destroy(run->plant.feeds);
    for (uint32_t at = 0; at < run->opened_count; at++) {
        input_close(&run->plant.inputs[at]);
    }
    if (run->sink_registry != run->registry) registry_destroy(run->sink_registry);
    if (run->registry != run->settings->registry) registry_destroy(run->registry);
    output_release(&run->plant.output);
    rejects_release(&run->rejects);
    sinks_close(&run->sinks);
    disk_destroy(run->plant.disk);
    committer_close(&run->committer);
    task_run_close(&run->tasking);
    arena_release(&run->arena);
}

// A record that went back to its feed lies before the source's place, and has had no turn yet.
static bool run_is_settled(const Run *run) {
    for (const Feed *feed = run->plant.feeds; feed != NULL; feed = feed->next) {
        if (feed->returned != NULL && !feed->finished && !feed->is_rebuilt) return false;
    }
    return true;
}

static void run_wind_clock(Run *run, int64_t interval_ms) {
    run->plant.context.clock = (CommitClock){saturating_add(clock_steady_ms(), interval_ms), false};
}

static bool run_commit_rows(Run *run, Life *life, bool is_finished, Error *error) {
    if (run->settings->commit.path != NULL && !run_is_settled(run)) return true;
    if (!run_commit(run, is_finished, error)) return false;
    Counters counters = monitor_read(life->monitor).counters;
    if (memcmp(&counters, &life->committed, sizeof counters) != 0) life->retry_count = 0;
    life->committed = counters;
    run_wind_clock(run, committer_interval_ms(&run->committer));
    return true;
}

// With no transaction to abort, the results that came before a fault stand, as printed ones do.
static void run_deliver_before_fault(Run *run, const Error *fault) {
    Error later = *fault;
    if (run->committer.job != NULL || run_commit(run, false, &later)) return;
    if (strcmp(later.message, fault->message) == 0) return;
    warnings_give(run->settings->warnings, &later);
}

static bool run_to_end(Run *run, Life *life, Error *error) {
    const QuerySettings *settings = run->settings;
    bool is_done;
    if (!run_open(run, life, error) || !run_resume(run, &is_done, error)) return false;
    if (is_done) return true;
    if ((settings->task == NULL && !committer_begin(&run->committer, error)) ||
        !run_commit_rows(run, life, false, error)) {
        return false;
    }
    if (run->is_resumed && settings->commit.interval_ms == 0) {
        run_wind_clock(run, RESUMED_FIRST_COMMIT_MS);
    }
    for (;;) {
        switch (pipeline_run(&run->pipeline, error)) {
        case ROUND_MISFIT:
            if (!run_widen(run, error)) return false;
            break;
        case ROUND_PAUSED:
            if (!run_commit_rows(run, life, false, error)) return false;
            break;
        case ROUND_STOPPED:
            return run_commit_rows(run, life, false, error) && latch_check(settings->stop, error);
        case ROUND_DONE: return run_commit_rows(run, life, !settings->commit.pauses_at_end, error);
        case ROUND_FAILED: run_deliver_before_fault(run, error); return false;
        }
    }
}

// Says why the query is to start again, and waits a little. False if it is not.
static bool life_bear_loss(Life *life, const QuerySettings *settings, Error *error) {
    if (error->code != ERROR_NETWORK || settings->commit.path == NULL) return false;
    if (!settings->follow && life->retry_count == BOUNDED_RETRIES_MAX) {
        error_wrap(error, "no transaction could be committed in %d tries", BOUNDED_RETRIES_MAX + 1);
        return error_hint(error, "if they take too long, raise --to-X transaction.timeout.ms");
    }
    error_wrap(error, "going back to the last commit");
    warnings_give(settings->warnings, error);
    monitor_reset(life->monitor, &life->committed);
    int64_t pause_ms = (int64_t)RETRY_PAUSE_MS << MIN(life->retry_count, 16);
    life->retry_count++;
    latch_wait(settings->stop, MIN(pause_ms, RETRY_PAUSE_MS_MAX));
    return latch_check(settings->stop, error);
}

bool query_run(const QuerySettings *given, Bytes sql, Monitor *monitor, Error *error) {
    QuerySettings settings = *given;
    Life life = {monitor, .committed = monitor_read(monitor).counters};
    for (;;) {
        Run run = {&settings, sql, .start_us = clock_wall_us(), .uncounted = life.committed};
        if (settings.task != NULL) run.store_log = task_run_open(&run.tasking);
        bool done = run_to_end(&run, &life, error);
        run_close(&run);
        if (done || !life_bear_loss(&life, &settings, error)) return done;
        // The brokers have answered before, so an outage at this start is like any other.
        settings.broker_timeout_ms = MIN(settings_patience_ms(given), PATIENCE_MS_MAX);
    }
}

bool query_inspect(const QuerySettings *settings, Bytes sql, StoreLog *log, Inspector inspector,
                   Error *error) {
    Monitor unwatched = MONITOR_INITIALIZER;
    Life life = {.monitor = &unwatched};
    Run run = {settings, sql, .store_log = log};
    bool is_done;
    bool is_inspected = run_open(&run, &life, error) && run_resume(&run, &is_done, error) &&
                        committer_begin(&run.committer, error) &&
                        inspector.inspect(inspector.context, &run, error);
    run_close(&run);
    return is_inspected;
}

bool query_describe(const QuerySettings *settings, Description *description, Arena *arena,
                    Error *error) {
    QuerySettings sampling = *settings;
    sampling.commit.path = NULL;
    Run run = {.settings = &sampling};
    bool described = run_open_inputs(&run, 1, error);
    if (described) {
        Input *input = run.plant.inputs;
        *description = (Description){arena_printf(arena, error, "%s", input->name),
                                     arena_printf(arena, error, "%s", input->format->name),
                                     input_row(input, arena, error), input->sampled,
                                     input->source->partition_count};
        described =
            description->name != NULL && description->format != NULL && description->row != NULL;
    }
    run_close(&run);
    return described;
}
