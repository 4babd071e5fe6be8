// runner.h: one persistent query's life. While it runs, a thread of its own is inside `query_run`.
// The caller of these holds the statement lock.
#ifndef ENGINE_SERVICE_RUNNER_H
#define ENGINE_SERVICE_RUNNER_H

#include "engine/service/state.h"

struct Runner {
    Service *service;
    const Entry *origin; // Which created the query, and says where it starts.
    const Entry *entry;  // The same, or the one that last replaced it. Set under the status lock.
    Runner *next;
    Monitor monitor;
    Frontier frontier;
    struct View *view; // Of the table that it makes; else NULL.

    // Under the status lock.
    QueryState state;
    SharedQuery *shared; // While it has a thread, in a cluster.
    Error error;
    bool is_active; // Its thread has not ended.
    bool has_news;  // It has caught up and written rows, of which its readers have not been told.

    // For as long as it has a thread.
    bool has_thread;
    pthread_t thread;
    Latch stop;
    QuerySettings settings;
    Arena arena;
};

static inline const BoundQuery *runner_query(const Runner *runner) {
    return runner->entry->action.query;
}

void settings_take_properties(QuerySettings *settings, Assignments properties);

// Before any query runs, since one that reads its files may start first, or while it is paused.
MUST_CHECK bool runner_find_frontier(Runner *runner, Error *error);

// Starts its thread. If that cannot be done, the query has failed.
void runner_launch(Runner *runner);

// Makes the state that it has from running alone its cluster's. It has no thread.
MUST_CHECK bool runner_move_in(Runner *runner, Error *error);

void runner_signal(Runner *runner); // Asks it to commit and stop.
void runner_join(Runner *runner);   // The same, and waits.

QueryStatus runner_status(Runner *runner); // The caller holds the status lock instead.
void runner_tell(Runner *runner, QueryState state, const char *detail);

// Makes `catalog`, which is what the entry has left, the service's, and has the queries match it.
MUST_CHECK bool runners_follow(Service *service, const Entry *entry, const Catalog *catalog,
                               Error *error);

// Removes the checkpoints of queries that the catalog no longer has.
MUST_CHECK bool runners_remove_state(Service *service, Error *error);

void runners_destroy(Service *service); // None may have a thread.

#define QUERIES_FOLDER "queries" // In the state folder. It has a checkpoint under each query's id.

#endif
