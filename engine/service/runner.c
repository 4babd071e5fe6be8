#include "engine/service/runner.h"

#include <stdio.h>

#include "base/clock.h"
#include "base/quota.h"
#include "base/threads.h"
#include "base/value/number.h"
#include "engine/commit/committer.h"
#include "engine/file/listing.h"
#include "engine/pull/pull.h"
#include "engine/query.h"
#include "engine/service/start.h"
#include "engine/source/kafka.h"

enum { RETRY_FIRST_MS = 15 * 1000, RETRY_LAST_MS = 15 * 60 * 1000 };

const char *query_state_name(QueryState state) {
    static const char *const names[] = {"waiting", "running", "paused",
                                        "failed",  "done",    "stopped"};
    return names[state];
}

QueryStatus runner_status(Runner *runner) {
    return (QueryStatus){.query = runner_query(runner),
                         .statement = runner->entry->action.text,
                         .properties = runner->entry->properties,
                         .state = runner->state,
                         .progress = monitor_read(&runner->monitor),
                         .vitals = monitor_read_vitals(&runner->monitor),
                         .error = runner->error};
}

void runner_tell(Runner *runner, QueryState state, const char *detail) {
    Service *service = runner->service;
    pthread_mutex_lock(&service->status_lock);
    runner->state = state;
    QueryStatus status = runner_status(runner);
    pthread_mutex_unlock(&service->status_lock);
    QueryListener listener = service->settings.listener;
    if (listener.tell != NULL) listener.tell(listener.context, &status, detail);
}

static void runner_fail(Runner *runner, const Error *error, const char *detail) {
    pthread_mutex_lock(&runner->service->status_lock);
    runner->error = *error;
    runner->error.sql_size = 0;
    pthread_mutex_unlock(&runner->service->status_lock);
    runner_tell(runner, QUERY_FAILED, detail);
}

static void runner_warn(void *context, const char *message, const char *hint) {
    Runner *runner = context;
    monitor_note_warning(&runner->monitor, message);
    warnings_say(service_warnings(runner->service), hint, "%.*s: %s",
                 BYTES_SHOWN(runner_query(runner)->id), message);
}

static bool property_is(Assignments properties, const char *name, const char *wanted) {
    const Bytes *value = properties_find(properties, name);
    return value != NULL && bytes_equal_any_case(*value, bytes_of(wanted));
}

void settings_take_properties(QuerySettings *settings, Assignments properties) {
    if (property_is(properties, "ksql.fail.on.deserialization.error", "true")) {
        settings->skip_bad_records = false;
    }
    if (property_is(properties, "ksql.timestamp.throw.on.invalid", "true")) {
        settings->unskipped_code = ERROR_RANGE;
    }
    if (property_is(properties, "cache.max.bytes.buffering", "0") ||
        property_is(properties, "statestore.cache.max.bytes", "0")) {
        settings->coalesces = false;
    }
    const Bytes *interval = properties_find(properties, "commit.interval.ms");
    int64_t interval_ms;
    if (interval != NULL && number_parse_int64(*interval, &interval_ms) && interval_ms >= 0) {
        settings->commit.interval_ms = MIN(MAX(interval_ms, 1), INT32_MAX);
    }
}

static bool runner_attach_inputs(Runner *runner, Error *error) {
    const BoundQuery *query = runner_query(runner);
    QuerySettings *settings = &runner->settings;
    settings->inputs =
        arena_allocate_array(&runner->arena, query->source_count, sizeof *settings->inputs, error);
    if (settings->inputs == NULL) return false;
    for (; settings->input_count < query->source_count; settings->input_count++) {
        const Definition *source = query->sources[settings->input_count];
        InputSettings *input = &settings->inputs[settings->input_count];
        *input = (InputSettings){.definition = source, .start = start_of(runner->origin, source)};
        if (!service_attach_input(runner->service, input, &runner->arena, error)) return false;
    }
    return true;
}

static bool runner_attach_view(Runner *runner, Error *error) {
    const BoundQuery *query = runner_query(runner);
    const Service *service = runner->service;
    if (!query->sink->is_table || query->is_insert || service->settings.answers_no_pulls) {
        return true;
    }
    runner->view = pulls_find_view(service->pulls, query->sink, error);
    if (runner->view != NULL) runner->settings.tap = view_begin(runner->view, runner->shared);
    return runner->view != NULL;
}

// Only the runner's own thread sets its error while it has one.
static void runner_detach(Runner *runner) {
    service_detach_inputs(runner->service, &runner->settings);
    if (runner->view != NULL) view_end(runner->view, &runner->error);
}

// The memory for state is divided evenly among the queries that keep any, as they are now.
static uint64_t runner_share_memory(const Runner *runner) {
    uint64_t whole = runner->service->settings.queries->state_memory_bytes, count = 0;
    for (const Runner *one = runner->service->runners; one != NULL; one = one->next) {
        count += plan_keeps_state(runner_query(one)->plan);
    }
    return MAX((whole > 0 ? whole : quota_memory_bytes() / 2) / MAX(count, 1), 1);
}

static void runner_set_shared(Runner *runner, SharedQuery *shared) {
    pthread_mutex_lock(&runner->service->status_lock);
    SharedQuery *former = runner->shared;
    runner->shared = shared;
    pthread_mutex_unlock(&runner->service->status_lock);
    shared_query_destroy(former);
}

// A node that was away may still have the state of an earlier query with the same id.
static bool runner_reuses_id(const Runner *runner) {
    for (const Entry *entry = runner->service->first; entry != runner->origin;
         entry = entry->next) {
        for (uint32_t at = 0; at < entry->ended_count; at++) {
            if (bytes_equal_any_case(entry->ended[at]->id, runner_query(runner)->id)) return true;
        }
    }
    return false;
}

static bool runner_place_state(Runner *runner, bool ran_alone, Error *error) {
    const Service *service = runner->service;
    const char *path =
        arena_printf(&runner->arena, error, "%s/" QUERIES_FOLDER "/%.*s",
                     service->settings.state_path, BYTES_SHOWN(runner_query(runner)->id));
    if (path != NULL && !ran_alone && runner_reuses_id(runner)) {
        if (!service->storage->make_folder(service->storage, path, error)) return false;
        path =
            arena_printf(&runner->arena, error, "%s/entry-%" PRIu64, path, runner->origin->number);
    }
    runner->settings.commit.path = path;
    return path != NULL;
}

bool runner_find_frontier(Runner *runner, Error *error) {
    const Service *service = runner->service;
    if (!service_is_durable(service) || service->node != NULL || runner->has_thread) return true;
    bool is_placed = runner_place_state(runner, true, error);
    if (is_placed) {
        checkpoint_find_frontier(service->storage, runner->settings.commit.path, &runner->frontier);
    }
    arena_release(&runner->arena);
    return is_placed;
}

static bool runner_prepare(Runner *runner, bool ran_alone, Error *error) {
    const ServiceSettings *service = &runner->service->settings;
    const BoundQuery *query = runner_query(runner);
    QuerySettings *settings = &runner->settings;
    *settings = *service->queries;
    settings->input_count = 0;
    settings->plan = query->plan;
    settings->follow = !service->until_caught_up;
    settings->stop = &runner->stop;
    settings->warnings = (Warnings){runner_warn, runner};
    settings->commit.pauses_at_end = service->until_caught_up;
    settings->commit.frontier = &runner->frontier;
    settings->state_memory_bytes = runner_share_memory(runner);
    settings->sink.definition = query->sink;
    settings_take_properties(settings, runner->entry->properties);
    // A file takes one writer, so a path names a folder of them.
    const char *letters = settings->dead_letter_path;
    if (letters != NULL && !uri_is_kafka(letters)) {
        Storage *storage = runner->service->storage;
        settings->dead_letter_path =
            arena_printf(&runner->arena, error, "%s/%.*s.jsonl", letters, BYTES_SHOWN(query->id));
        if (settings->dead_letter_path == NULL ||
            !storage->make_folder(storage, file_uri_path(letters), error)) {
            return false;
        }
    }
    if (service->state_path != NULL && !runner_place_state(runner, ran_alone, error)) return false;
    if (service->cluster.name != NULL) {
        runner_set_shared(runner, shared_query_create(&service->cluster, query, error));
        if (runner->shared == NULL) return false;
    }
    Topics *topics = service_reach(runner->service, query->sink, error);
    return topics != NULL && topics->attach_sink(topics, settings, &runner->arena, error) &&
           runner_attach_inputs(runner, error) && runner_attach_view(runner, error);
}

// Reads the history up to the adopted offsets, for the state alone. The mark that this is done is a
// folder beside the checkpoint's files, since making one is atomic.
static bool runner_rebuild(Runner *runner, Error *error) {
    Storage *storage = runner->service->storage;
    QuerySettings settings = runner->settings;
    char mark[PATH_MAX];
    bool is_done;
    if (!storage_join(settings.commit.path, "rebuilt", mark, error) ||
        !storage->exists(storage, mark, &is_done, error)) {
        return false;
    }
    if (is_done) return true;
    settings.inputs =
        arena_reserve_array(&runner->arena, settings.input_count, sizeof *settings.inputs, error);
    if (settings.inputs == NULL) return false;
    for (uint32_t at = 0; at < settings.input_count; at++) {
        InputSettings *input = &settings.inputs[at];
        *input = runner->settings.inputs[at];
        input->end = input->start;
        input->start = (KafkaBound){.kind = KAFKA_BOUND_EARLIEST};
    }
    settings.follow = false;
    settings.discards_results = settings.commit.pauses_at_end = true;
    runner_tell(runner, QUERY_RUNNING, "rebuilds its state up to the adopted offsets");
    Monitor unwatched = MONITOR_INITIALIZER;
    return query_run(&settings, runner->entry->action.text, &unwatched, error) &&
           storage->make_folder(storage, mark, error);
}

static bool runner_announce(Runner *runner, Error *error) {
    Storage *storage = runner->service->storage;
    const char *path = runner->settings.commit.path;
    char manifest[PATH_MAX];
    const Definition *sink = runner_query(runner)->sink;
    if (sink != NULL && !service_check_fence(runner->service, sink, error)) return false;
    if (runner->shared != NULL) {
        runner_tell(runner, QUERY_RUNNING, "takes its share of the cluster's partitions");
        return true;
    }
    bool has_run = false;
    if (path != NULL && (!storage_join(path, "manifest", manifest, error) ||
                         !storage->exists(storage, manifest, &has_run, error))) {
        return false;
    }
    if (start_needs_rebuilding(runner->origin) && !runner_rebuild(runner, error)) return false;
    Buffer detail = {0};
    if (has_run) {
        buffer_append_text(&detail, "goes on from its last commit");
    } else {
        start_describe(runner->origin, &detail);
    }
    runner_tell(runner, QUERY_RUNNING, buffer_text(&detail));
    buffer_release(&detail);
    return true;
}

// The ends that a query catches up to must lie after what the queries before it have written.
static bool runner_await_sources(Runner *runner, Error *error) {
    const BoundQuery *query = runner_query(runner);
    for (uint32_t at = 0; !runner->settings.follow && at < query->source_count; at++) {
        Topics *topics = service_topics_of(runner->service, query->sources[at]);
        if (topics->await_commits != NULL &&
            !topics->await_commits(topics, query->sources[at], &runner->stop, error)) {
            return false;
        }
    }
    return true;
}

static bool runner_may_retry(const Runner *runner, const Error *error) {
    const Service *service = runner->service;
    return service_is_durable(service) && !service->settings.until_caught_up &&
           !error_is_mistake(error->code) && error->code != ERROR_FENCED &&
           error->code != ERROR_CHECKPOINT && error->code != ERROR_DATA_LOST &&
           error->code != ERROR_DENIED;
}

static bool runner_run(Runner *runner, Error *error) {
    Bytes text = runner->entry->action.text;
    if (runner->shared == NULL) return query_run(&runner->settings, text, &runner->monitor, error);
    TaskTaps taps = view_task_taps(runner->view);
    return shared_query_run(runner->shared, &runner->settings, text,
                            runner->view != NULL ? &taps : NULL, &runner->monitor, error);
}

static void runner_run_with_retries(Runner *runner) {
    for (int64_t wait_ms = RETRY_FIRST_MS;; wait_ms = MIN(2 * wait_ms, RETRY_LAST_MS)) {
        Error error;
        int64_t start_ms = clock_steady_ms();
        bool is_done = runner_announce(runner, &error) && runner_await_sources(runner, &error) &&
                       runner_run(runner, &error);
        if (is_done || error.code == ERROR_STOPPED) {
            runner_tell(runner, is_done ? QUERY_DONE : QUERY_STOPPED, "");
            return;
        }
        if (!runner_may_retry(runner, &error)) {
            runner_fail(runner, &error, "");
            return;
        }
        if (clock_steady_ms() - start_ms > RETRY_LAST_MS) wait_ms = RETRY_FIRST_MS;
        char detail[64];
        snprintf(detail, sizeof detail, "will be tried again in %" PRId64 " s", wait_ms / 1000);
        runner_fail(runner, &error, detail);
        if (latch_wait(&runner->stop, wait_ms)) return;
    }
}

static void *runner_work(void *context) {
    Runner *runner = context;
    Service *service = runner->service;
    uint64_t rows_before = monitor_read(&runner->monitor).counters.of[COUNTER_ROWS_OUT];
    runner_run_with_retries(runner);
    runner_detach(runner);
    pthread_mutex_lock(&service->status_lock);
    runner->is_active = false;
    runner->has_news = monitor_read(&runner->monitor).counters.of[COUNTER_ROWS_OUT] != rows_before;
    pthread_mutex_unlock(&service->status_lock);
    bell_ring(&service->changed);
    return NULL;
}

static void runner_set_active(Runner *runner, bool is_active) {
    pthread_mutex_lock(&runner->service->status_lock);
    runner->is_active = is_active;
    runner->state = QUERY_RUNNING;
    pthread_mutex_unlock(&runner->service->status_lock);
}

static void runner_clear(Runner *runner) {
    runner_set_shared(runner, NULL);
    latch_close(&runner->stop);
    arena_release(&runner->arena);
}

void runner_launch(Runner *runner) {
    runner_join(runner);
    Error error;
    if (!latch_open(&runner->stop, &error)) {
        runner_fail(runner, &error, "");
        return;
    }
    monitor_begin(&runner->monitor);
    runner_set_active(runner, true);
    runner->has_thread = runner_prepare(runner, runner->service->node == NULL, &error) &&
                         thread_start(&runner->thread, runner_work, runner, &error);
    if (runner->has_thread) return;
    runner_set_active(runner, false);
    runner_detach(runner);
    runner_clear(runner);
    runner_fail(runner, &error, "");
}

bool runner_move_in(Runner *runner, Error *error) {
    if (!latch_open(&runner->stop, error)) return false;
    bool is_prepared = runner_prepare(runner, true, error);
    runner->settings.stop = runner->service->settings.queries->stop;
    bool is_moved =
        is_prepared && (!start_needs_rebuilding(runner->origin) || runner_rebuild(runner, error)) &&
        shared_query_move_in(runner->shared, &runner->settings, runner->entry->action.text, error);
    runner_detach(runner);
    runner_clear(runner);
    return is_moved || error_wrap(error, "could not move %.*s into the cluster",
                                  BYTES_SHOWN(runner_query(runner)->id));
}

void runner_signal(Runner *runner) {
    if (runner->has_thread) latch_raise(&runner->stop);
}

void runner_join(Runner *runner) {
    if (!runner->has_thread) return;
    runner_signal(runner);
    pthread_join(runner->thread, NULL);
    runner->has_thread = false;
    runner_clear(runner);
}
