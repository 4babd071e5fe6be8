// The persistent queries as a set: which exist, and which run when.
#include "base/memory.h"
#include "engine/pull/pull.h"
#include "engine/service/node.h"
#include "engine/service/runner.h"
#include "engine/service/start.h"

enum { TENDING_MS = 1000 };

static QueryState runner_state(Runner *runner) {
    pthread_mutex_lock(&runner->service->status_lock);
    QueryState state = runner->state;
    pthread_mutex_unlock(&runner->service->status_lock);
    return state;
}

static void runner_set_state(Runner *runner, QueryState state) {
    pthread_mutex_lock(&runner->service->status_lock);
    runner->state = state;
    pthread_mutex_unlock(&runner->service->status_lock);
}

static bool runner_feeds(const Runner *writer, const Runner *reader) {
    const BoundQuery *query = runner_query(reader);
    const Definition *sink = runner_query(writer)->sink;
    for (uint32_t at = 0; at < query->source_count; at++) {
        const Definition *source = query->sources[at];
        if (source->path != NULL && sink->path != NULL
                ? file_path_may_mean(source->path, sink->path)
                : topic_is_shared(sink, source)) {
            return true;
        }
    }
    return false;
}

// The caller of this and the next holds the status lock. To catch up, a query waits for those that
// write what it reads.
static bool runner_is_held_back(const Runner *runner) {
    if (!runner->service->settings.until_caught_up) return false;
    for (const Runner *other = runner->service->runners; other != NULL; other = other->next) {
        bool has_more = other->is_active || other->state == QUERY_WAITING;
        if (other != runner && has_more && runner_feeds(other, runner)) return true;
    }
    return false;
}

// Queries that feed each other in a ring take turns, until a turn brings no rows.
static Runner *runners_find_due(Service *service, bool *is_busy) {
    *is_busy = false;
    for (Runner *writer = service->runners; writer != NULL; writer = writer->next) {
        *is_busy |= writer->is_active;
        for (Runner *reader = service->runners; writer->has_news && reader != NULL;
             reader = reader->next) {
            if (reader->state == QUERY_DONE && service_is_durable(service) &&
                service->settings.until_caught_up && runner_feeds(writer, reader)) {
                reader->state = QUERY_WAITING;
            }
        }
        writer->has_news = false;
    }
    Runner *first = NULL;
    for (Runner *runner = service->runners; runner != NULL; runner = runner->next) {
        if (runner->state != QUERY_WAITING) continue;
        if (!runner_is_held_back(runner)) return runner;
        if (first == NULL) first = runner;
    }
    return *is_busy ? NULL : first;
}

// True if any query runs.
static bool runners_launch_due(Service *service) {
    for (bool is_busy;;) {
        pthread_mutex_lock(&service->status_lock);
        Runner *due = runners_find_due(service, &is_busy);
        pthread_mutex_unlock(&service->status_lock);
        if (due == NULL || !service->is_started) return is_busy;
        runner_launch(due);
    }
}

static bool action_names(const Action *action, const Runner *runner) {
    return action->query == NULL || bytes_equal(action->query->id, runner_query(runner)->id);
}

static bool runner_must_stop(const Runner *runner, const Action *action, const Catalog *catalog) {
    return catalog_find_query(catalog, runner_query(runner)->id) != runner_query(runner) ||
           (action->kind == ACTION_PAUSE && action_names(action, runner));
}

// Drops the runners of queries that are gone, and adds or changes that of the entry's query. The
// caller holds the status lock. True if `spare` was taken.
static bool runners_match_catalog(Service *service, const Entry *entry, Runner *spare) {
    const Action *action = &entry->action;
    bool creates = action->kind == ACTION_CREATE_AS || action->kind == ACTION_INSERT_QUERY;
    Runner **link = &service->runners;
    for (Runner *runner; (runner = *link) != NULL;) {
        if (catalog_find_query(&service->catalog, runner_query(runner)->id) == NULL) {
            *link = runner->next;
            frontier_leave(&runner->frontier);
            memory_free(runner);
            continue;
        }
        if (creates && action_names(action, runner)) {
            runner->entry = entry;
            if (runner->state != QUERY_PAUSED) runner->state = QUERY_WAITING;
            creates = false;
        }
        link = &runner->next;
    }
    if (!creates) return false;
    *spare = (Runner){
        .service = service, .origin = entry, .entry = entry, .monitor = MONITOR_INITIALIZER};
    frontier_join(&spare->frontier, &service->frontiers);
    *link = spare;
    return true;
}

bool runners_follow(Service *service, const Entry *entry, const Catalog *catalog, Error *error) {
    const Action *action = &entry->action;
    Runner *spare = memory_allocate(1, sizeof *spare, error);
    if (spare == NULL) return false;
    for (Runner *runner = service->runners; runner != NULL; runner = runner->next) {
        if (runner_must_stop(runner, action, catalog)) runner_signal(runner);
    }
    for (Runner *runner = service->runners; runner != NULL; runner = runner->next) {
        if (runner_must_stop(runner, action, catalog)) runner_join(runner);
        if (!action_names(action, runner)) continue;
        QueryState state = runner_state(runner);
        if (action->kind == ACTION_PAUSE) runner_set_state(runner, QUERY_PAUSED);
        if (action->kind == ACTION_RESUME && (state == QUERY_PAUSED || state == QUERY_FAILED)) {
            runner_join(runner);
            runner_set_state(runner, QUERY_WAITING);
        }
    }
    pulls_follow(service->pulls, catalog);
    pthread_mutex_lock(&service->status_lock);
    service->catalog = *catalog;
    if (!runners_match_catalog(service, entry, spare)) memory_free(spare);
    pthread_mutex_unlock(&service->status_lock);
    if (service->is_started) runners_launch_due(service);
    return true;
}

typedef struct {
    Service *service;
    const char *folder;
} Sweep;

// A checkpoint holds files, and folders of files.
static bool sweep_remove(void *context, const char *name, Error *error) {
    const Sweep *sweep = context;
    Storage *storage = sweep->service->storage;
    char path[PATH_MAX];
    if (!storage_join(sweep->folder, name, path, error)) return false;
    if (storage->remove(storage, path, error)) return true;
    return storage->list(storage, path, sweep_remove, &(Sweep){sweep->service, path}, error) &&
           storage->remove(storage, path, error);
}

static bool sweep_remove_if_gone(void *context, const char *name, Error *error) {
    const Sweep *sweep = context;
    return catalog_find_query(&sweep->service->catalog, bytes_of(name)) != NULL ||
           sweep_remove(context, name, error);
}

bool runners_remove_state(Service *service, Error *error) {
    if (!service_is_durable(service)) return true;
    Storage *storage = service->storage;
    char folder[PATH_MAX];
    return storage_join(service->settings.state_path, QUERIES_FOLDER, folder, error) &&
           storage->make_folder(storage, folder, error) &&
           storage->list(storage, folder, sweep_remove_if_gone, &(Sweep){service, folder}, error) &&
           storage->sync_folder(storage, folder, error);
}

void runners_destroy(Service *service) {
    for (Runner *runner; (runner = service->runners) != NULL;) {
        service->runners = runner->next;
        memory_free(runner);
    }
}

bool service_start(Service *service, Error *error) {
    pthread_mutex_lock(&service->statement_lock);
    bool is_started = annals_settle(service, error);
    for (Runner *runner = service->runners; is_started && runner != NULL; runner = runner->next) {
        is_started = runner_find_frontier(runner, error);
    }
    service->is_started = is_started;
    adoptions_report_idle(service);
    for (Runner *runner = service->runners; runner != NULL; runner = runner->next) {
        if (runner_state(runner) == QUERY_PAUSED) runner_tell(runner, QUERY_PAUSED, "until RESUME");
    }
    runners_launch_due(service);
    pthread_mutex_unlock(&service->statement_lock);
    return is_started;
}

void service_wait(Service *service) {
    const Latch *stop = service->settings.queries->stop;
    while (!latch_is_raised(stop)) {
        pthread_mutex_lock(&service->statement_lock);
        node_tend(service);
        bool is_busy = runners_launch_due(service);
        pthread_mutex_unlock(&service->statement_lock);
        if (!is_busy && service->node == NULL) return;
        bell_wait(&service->changed, stop, NULL, service->node == NULL ? -1 : TENDING_MS);
    }
}

void service_stop(Service *service) {
    pthread_mutex_lock(&service->statement_lock);
    service->is_started = false;
    for (Runner *runner = service->runners; runner != NULL; runner = runner->next) {
        runner_signal(runner);
    }
    for (Runner *runner = service->runners; runner != NULL; runner = runner->next) {
        runner_join(runner);
    }
    pthread_mutex_unlock(&service->statement_lock);
}

bool service_is_paused(Service *service, Bytes table) {
    bool is_paused = false;
    pthread_mutex_lock(&service->status_lock);
    for (const Runner *runner = service->runners; runner != NULL; runner = runner->next) {
        is_paused |=
            runner->state == QUERY_PAUSED && bytes_equal(runner_query(runner)->sink->name, table);
    }
    pthread_mutex_unlock(&service->status_lock);
    return is_paused;
}

bool service_list_queries(Service *service, QueryStatus **queries, uint32_t *count, Arena *arena,
                          Error *error) {
    pthread_mutex_lock(&service->status_lock);
    *count = 0;
    *queries = arena_reserve_array(arena, service->catalog.query_count, sizeof **queries, error);
    for (Runner *runner = service->runners; *queries != NULL && runner != NULL;
         runner = runner->next) {
        QueryStatus *status = &(*queries)[(*count)++];
        *status = runner_status(runner);
        // What is wrong with the group, the query itself will fail of.
        if (runner->shared != NULL &&
            !shared_query_view(runner->shared, &status->sharing, arena, error)) {
            status->sharing = (KafkaGroupView){0};
        }
    }
    pthread_mutex_unlock(&service->status_lock);
    return *queries != NULL;
}
