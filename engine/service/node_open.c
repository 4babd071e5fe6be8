// How a state folder becomes, or proves to be, a node's. The ledger's records are a journal's, but
// that the first also says how many a node has brought from running alone. Until those are all
// there, no other node may go on.
#include <stdio.h>

#include "base/clock.h"
#include "base/memory.h"
#include "engine/service/node.h"
#include "engine/service/runner.h"

enum { MOVE_WARNING_MS = 3000 };

// Takes the first record, which this node offers if there is none. `own_count` is the records that
// it would bring.
static bool node_read_head(Service *service, uint64_t own_count, int64_t *brought_count,
                           Error *error) {
    Node *node = service->node;
    char line[96];
    snprintf(line, sizeof line, "{\"catalog\":\"%s\",\"brought\":%" PRIu64 "}", service->id,
             own_count);
    bool is_new = service->cluster_name[0] == '\0';
    if (is_new && !ledger_propose(node->ledger, bytes_of(line), &(bool){false}, error)) {
        return false;
    }
    Arena arena = {0};
    Bytes id = BYTES("");
    bool has_head = ledger_take(node->ledger, &node->record);
    if (!buffer_check(&node->record, error)) return false;
    const JsonNode *head = has_head ? json_parse(buffer_bytes(&node->record), &arena, error) : NULL;
    bool is_sound = json_get_text(json_member(head, "catalog"), &id) &&
                    json_get_int64(json_member(head, "brought"), brought_count);
    bool is_ours =
        is_sound && (bytes_equal(id, bytes_of(service->id)) || (is_new && own_count == 0));
    if (is_ours) snprintf(service->id, sizeof service->id, "%.*s", BYTES_SHOWN(id));
    arena_release(&arena);
    if (is_ours) return true;
    if (has_head && head == NULL && error_is_hosts(error)) return false;
    if (has_head && !is_sound) {
        return error_set(error, ERROR_CHECKPOINT, "\"%s\" does not begin as a catalog does",
                         node->topic);
    }
    error_set(error, ERROR_CHECKPOINT,
              is_new ? "\"%.100s\" has statements of its own, and \"%s\" already has a catalog"
                     : "\"%.100s\" belongs to a catalog that is no longer in \"%s\"",
              service->settings.state_path, node->topic);
    return error_hint(
        error, is_new ? "move it into a cluster of a new name, or join with an empty --state-dir"
                      : "check --broker, or join with an empty --state-dir");
}

// Whatever of this a crash has cut short is done again.
static bool node_move_in(Service *service, Bytes own, Error *error) {
    Ledger *ledger = service->node->ledger;
    bool has_begun = false;
    for (Bytes record; journal_next(&own, &record); has_begun = true) {
        bool is_there = ledger_take(ledger, &service->node->record);
        if (is_there) continue;
        for (Runner *runner = service->runners; !has_begun && runner != NULL;
             runner = runner->next) {
            if (!runner_move_in(runner, error)) return false;
        }
        if (!ledger_propose(ledger, record, &(bool){false}, error)) return false;
        CHECK(ledger_take(ledger, &service->node->record));
    }
    return true;
}

static bool node_await_mover(Service *service, uint64_t count, Error *error) {
    Ledger *ledger = service->node->ledger;
    int64_t warn_ms = clock_steady_ms() + MOVE_WARNING_MS;
    while (node_follow(service, UINT64_MAX, error)) {
        if (ledger_count(ledger) > count) return true;
        if (!ledger_await(ledger, MOVE_WARNING_MS, error)) return false;
        if (clock_steady_ms() < warn_ms) continue;
        warn_ms = INT64_MAX;
        warnings_say(service_warnings(service), "if that node has stopped, start it again",
                     "waiting for another node to move its queries into the cluster");
    }
    return false;
}

static bool node_check_own(Service *service, Error *error) {
    const Catalog *catalog = &service->catalog;
    bool is_sound = true;
    for (uint32_t at = 0; is_sound && at < catalog->definition_count; at++) {
        is_sound = node_permits(
            service, &(Action){ACTION_CREATE, .definition = catalog->definitions[at]}, error);
    }
    for (uint32_t at = 0; is_sound && at < catalog->query_count; at++) {
        is_sound = node_permits(
            service, &(Action){ACTION_INSERT_QUERY, .query = catalog->queries[at]}, error);
    }
    return is_sound || error_wrap(error, "could not move \"%.100s\" into the cluster",
                                  service->settings.state_path);
}

static bool node_join(Service *service, Bytes own, Error *error) {
    Node *node = service->node;
    bool is_new = service->cluster_name[0] == '\0';
    uint64_t own_count = 0;
    int64_t brought_count = 0;
    Bytes record;
    journal_next(&own, &record); // Its id.
    for (Bytes rest = own; is_new && journal_next(&rest, &record);) {
        own_count++;
    }
    if (!node_read_head(service, own_count, &brought_count, error)) return false;
    if (own_count > 0 && own_count != (uint64_t)brought_count) {
        return error_set(error, ERROR_CHECKPOINT,
                         "\"%.100s\" has run alone since it began to move into this cluster",
                         service->settings.state_path);
    }
    return (own_count == 0 || node_move_in(service, own, error)) &&
           (!is_new || annals_note_cluster(service, error)) &&
           node_await_mover(service, (uint64_t)brought_count, error) &&
           runners_remove_state(service, error) &&
           (node->fellows = kafka_group_join(&(KafkaGroupOptions){node->access, node->group,
                                                                  service->settings.cluster.address,
                                                                  .stage_count = 0},
                                             error)) != NULL;
}

bool node_open(Service *service, Bytes own, Error *error) {
    const ClusterNode *cluster = &service->settings.cluster;
    if (service->cluster_name[0] != '\0' &&
        (cluster->name == NULL || strcmp(cluster->name, service->cluster_name) != 0)) {
        error_set(error, ERROR_CHECKPOINT, "\"%.100s\" belongs to a node of the cluster \"%s\"",
                  service->settings.state_path, service->cluster_name);
        return error_hint(error, "add --cluster %s, or give another --state-dir",
                          service->cluster_name);
    }
    if (cluster->name == NULL) return true;
    Node *node = node_check_own(service, error) ? memory_allocate(1, sizeof *node, error) : NULL;
    if (node == NULL) return false;
    service->node = node;
    node->access = topics_access(cluster->brokers, service->settings.queries);
    snprintf(node->group, sizeof node->group, "_weir-%s", cluster->name);
    snprintf(node->topic, sizeof node->topic, "_weir-%s-catalog", cluster->name);
    node->ledger = ledger_open(&node->access, node->topic, &service->changed, error);
    return node->ledger != NULL && node_join(service, own, error);
}
