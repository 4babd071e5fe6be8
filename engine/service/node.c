#include "engine/service/node.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/memory.h"
#include "engine/service/effects.h"
#include "engine/service/runner.h"

enum { SETTLING_ATTEMPTS = 3, SWEEP_DELAY_MS = 1000 };

static bool node_check(Service *service, Error *error) {
    pthread_mutex_lock(&service->status_lock);
    bool is_sound = service->node->failure.code == ERROR_NONE;
    if (!is_sound) *error = service->node->failure;
    pthread_mutex_unlock(&service->status_lock);
    return is_sound;
}

// Nodes that settle at once fence each other, so each waits a little longer by chance.
static void node_wait_for_others(Node *node) {
    int64_t timeout_ms = node->access.settings->session_timeout_ms;
    node->settle_ms =
        clock_steady_ms() + timeout_ms + (int64_t)(hash_random_seed() % (uint64_t)(timeout_ms / 4));
}

bool node_follow(Service *service, uint64_t most, Error *error) {
    Node *node = service->node;
    if (!node_check(service, error)) return false;
    for (; most > 0 && ledger_take(node->ledger, &node->record); most--) {
        uint32_t query_count = service->catalog.query_count;
        node_wait_for_others(node);
        if (!buffer_check(&node->record, error) ||
            !annals_replay(service, buffer_bytes(&node->record), error)) {
            error_wrap(error, "could not follow record %" PRIu64 " of the catalog in \"%s\"",
                       ledger_count(node->ledger), node->topic);
            error_hint(error, "it may be a newer weir's: run the same version on all nodes");
            pthread_mutex_lock(&service->status_lock);
            node->failure = *error;
            pthread_mutex_unlock(&service->status_lock);
            return false;
        }
        // Before it has caught up, the folder may hold the state of queries that are yet to come.
        if (node->fellows == NULL || service->catalog.query_count >= query_count) continue;
        if (!runners_remove_state(service, error)) warnings_give(node->access.warnings, error);
        if (node->unswept == NULL) node->unswept = service->last;
        node->sweep_ms = clock_steady_ms() + SWEEP_DELAY_MS;
    }
    return true;
}

// Takes the line, releases it, and applies whichever record has got its place.
static bool node_propose(Service *service, Buffer *line, bool *is_accepted, Error *error) {
    bool is_filled = node_check(service, error) && buffer_check(line, error) &&
                     ledger_propose(service->node->ledger, buffer_bytes(line), is_accepted, error);
    buffer_release(line);
    return is_filled && node_follow(service, 1, error);
}

static bool error_is_of_race(const Error *error) {
    return error->code == ERROR_FENCED || error->code == ERROR_NETWORK;
}

static bool error_may_pass(const Error *error) {
    return error_is_of_race(error) || error->code == ERROR_BROKER_LOST ||
           error->code == ERROR_STOPPED;
}

// Any node may write the row, since asking whether it is there fences whoever else is at it. A row
// that is refused for good leaves `refusal` set.
static bool node_finish(Service *service, Entry *entry, Error *refusal, Error *error) {
    if (entry->action.kind != ACTION_INSERT_VALUES) {
        return effects_clear_away(service, entry, error);
    }
    bool has_inserted;
    if (effects_has_inserted(service, entry, &has_inserted, error) &&
        (has_inserted || effects_insert(service, entry, error))) {
        return true;
    }
    if (!error_may_pass(error)) *refusal = *error;
    return refusal->code != ERROR_NONE;
}

static bool node_settle_or_refuse(Service *service, Error *refusal, Error *error) {
    Node *node = service->node;
    for (unsigned attempts = 0; service->unsettled != NULL;) {
        uint64_t count = ledger_count(node->ledger);
        if (!ledger_await(node->ledger, node->settle_ms - clock_steady_ms(), error) ||
            !node_follow(service, 1, error)) {
            return false;
        }
        if (ledger_count(node->ledger) != count) continue;
        ledger_catch_up(node->ledger); // This node may be the one that was away.
        if (!node_follow(service, 1, error)) return false;
        if (ledger_count(node->ledger) != count) continue;
        bool is_finished = node_finish(service, service->unsettled, refusal, error);
        node_wait_for_others(node);
        if (!is_finished && error_is_of_race(error) && ++attempts < SETTLING_ATTEMPTS) continue;
        if (!is_finished) return false;
        Buffer line = {0};
        annals_describe_settled(service->unsettled, refusal->code != ERROR_NONE, &line);
        if (!node_propose(service, &line, &(bool){false}, error)) return false;
    }
    return true;
}

bool node_settle(Service *service, Error *error) {
    return service->node == NULL || node_settle_or_refuse(service, &(Error){0}, error);
}

bool node_add(Service *service, const Entry *bound, const Entry **added, Error *error) {
    Buffer line = {0};
    bool is_accepted;
    entry_write(bound, &line);
    *added = NULL;
    if (!node_propose(service, &line, &is_accepted, error)) return false;
    if (!is_accepted) return true;
    const Entry *entry = *added = service->last;
    service->node->settle_ms = clock_steady_ms();
    Error refusal = {0};
    if (!node_settle_or_refuse(service, &refusal, error)) return false;
    if (!entry->has_failed) return true;
    if (refusal.code == ERROR_NONE) return error_set(error, ERROR_SINK, "its row was refused");
    *error = refusal;
    return false;
}

bool node_catch_up(Service *service) {
    if (service->node == NULL) return false;
    const Entry *last = service->last;
    Error ignored; // It is kept, and whatever would write meets it.
    ledger_catch_up(service->node->ledger);
    return node_follow(service, UINT64_MAX, &ignored) && service->last != last;
}

// A node that was only just starting a query may have made its topics after they were removed.
static bool node_sweep(Service *service, Error *error) {
    Node *node = service->node;
    if (node->unswept == NULL || clock_steady_ms() < node->sweep_ms) return true;
    node_catch_up(service);
    if (service->unsettled != NULL || clock_steady_ms() < node->sweep_ms) return true;
    const Entry *entry = node->unswept;
    for (node->unswept = NULL; entry != NULL; entry = entry->next) {
        for (uint32_t at = 0; at < entry->ended_count; at++) {
            if (catalog_find_query(&service->catalog, entry->ended[at]->id) == NULL &&
                !effects_clear_query(service, entry->ended[at], error)) {
                return false;
            }
        }
    }
    return true;
}

void node_tend(Service *service) {
    Node *node = service->node;
    if (node == NULL) return;
    Error error;
    bool is_sound = node_follow(service, UINT64_MAX, &error) &&
                    ledger_check(node->ledger, &error) &&
                    (clock_steady_ms() < node->settle_ms || node_settle(service, &error)) &&
                    node_sweep(service, &error);
    if (!is_sound && !node->has_warned && error.code != ERROR_STOPPED) {
        warnings_give(node->access.warnings, &error);
    }
    node->has_warned = !is_sound;
}

bool node_permits(const Service *service, const Action *action, Error *error) {
    if (service->settings.cluster.name == NULL) return true;
    if (action->kind == ACTION_CREATE && action->definition->path != NULL) {
        error_set(error, ERROR_NOT_SUPPORTED, "%.*s is in a file, which a cluster cannot share",
                  BYTES_SHOWN(action->definition->name));
        return error_hint(error, "give it a KAFKA_TOPIC in place of its PATH");
    }
    if (action->kind != ACTION_CREATE_AS && action->kind != ACTION_INSERT_QUERY) return true;
    SharedQuery *shared = shared_query_create(&service->settings.cluster, action->query, error);
    shared_query_destroy(shared);
    return shared != NULL;
}

void node_close(Service *service) {
    Node *node = service->node;
    if (node == NULL) return;
    kafka_group_leave(node->fellows);
    ledger_close(node->ledger);
    buffer_release(&node->record);
    memory_free(node);
}

bool service_view_nodes(Service *service, KafkaGroupView *nodes, Arena *arena, Error *error) {
    *nodes = (KafkaGroupView){.self = KAFKA_NO_MEMBER};
    return service->node == NULL || kafka_group_view(service->node->fellows, nodes, arena, error);
}

bool service_check_catalog(Service *service, Error *error) {
    return service->node == NULL ||
           (node_check(service, error) && ledger_check(service->node->ledger, error));
}

bool service_catch_up(Service *service) {
    if (service->node == NULL) return false;
    pthread_mutex_lock(&service->statement_lock);
    node_catch_up(service);
    pthread_mutex_unlock(&service->statement_lock);
    return true;
}
