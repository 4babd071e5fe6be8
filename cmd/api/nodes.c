// Which node of a cluster has what: in a query's entities, and as ksqlDB's /clusterStatus.
#include "base/clock.h"
#include "cmd/api/visit.h"

// "0,1,4" for a query of one stage. With more, they follow the rows' way: "0,1 > 2,3".
static void share_write(Buffer *text, const KafkaGroupView *sharing, uint32_t member) {
    for (uint32_t left = sharing->stage_count; left > 0; left--) {
        const KafkaStageView *stage = &sharing->stages[left - 1];
        size_t start = text->size;
        for (uint32_t task = 0; task < stage->task_count; task++) {
            if (stage->tasks[task].owner != (int32_t)member) continue;
            buffer_printf(text, "%s%" PRIu32, text->size > start ? "," : "", task);
        }
        if (text->size == start) buffer_append_text(text, "none");
        if (left > 1) buffer_append_text(text, " > ");
    }
}

void put_shares(Buffer *json, const QueryStatus *status) {
    const KafkaGroupView *sharing = &status->sharing;
    for (uint32_t member = 0; member < sharing->member_count; member++) {
        put(json, ",{'id':%b,'node':%s,'partitions':", status->query->id,
            sharing->addresses[member]);
        size_t start = json->size;
        share_write(json, sharing, member);
        put_in_quotes(json, start);
        put(json, ",'stages':[");
        for (const KafkaStageView *stage = sharing->stages;
             stage < sharing->stages + sharing->stage_count; stage++) {
            put(json, ",[");
            for (uint32_t task = 0; task < stage->task_count; task++) {
                if (stage->tasks[task].owner == (int32_t)member) put(json, ",%u", (uint64_t)task);
            }
            put(json, "]");
        }
        put(json, "]}");
    }
}

// As ksqlDB names a server: HOST:PORT.
static Bytes node_host(const char *address) {
    const char *scheme_end = strstr(address, "://");
    return bytes_of(scheme_end == NULL ? address : scheme_end + strlen("://"));
}

static void put_active_partitions(Buffer *json, const QueryStatus *status, const char *address) {
    const KafkaGroupView *sharing = &status->sharing;
    put(json,
        ",%b:{'activeStores':[],'standByStores':[],'standByPartitions':[],'activePartitions':[",
        status->query->id);
    for (uint32_t task = 0; sharing->stage_count > 0 && task < sharing->stages[0].task_count;
         task++) {
        int32_t owner = sharing->stages[0].tasks[task].owner;
        if (owner == KAFKA_NO_MEMBER || strcmp(sharing->addresses[owner], address) != 0) continue;
        put(json, ",{'topic':%s,'partition':%u}", topic_name_of(status->query->sink),
            (uint64_t)task);
    }
    put(json, "]}");
}

bool node_is_repeated(const KafkaGroupView *nodes, uint32_t member) {
    return member > 0 && member < nodes->member_count &&
           strcmp(nodes->addresses[member - 1], nodes->addresses[member]) == 0;
}

void put_hosts(Buffer *json, const KafkaGroupView *sharing, const char *state) {
    for (uint32_t member = 0; member < sharing->member_count; member++) {
        if (!node_is_repeated(sharing, member)) {
            put(json, ",%b:%s", node_host(sharing->addresses[member]), state);
        }
    }
}

void route_cluster_status(Visit *visit) {
    Service *service = visit->api->settings.service;
    KafkaGroupView nodes;
    QueryStatus *queries;
    uint32_t query_count;
    Error error;
    if (!service_view_nodes(service, &nodes, visit->arena, &error) ||
        !service_list_queries(service, &queries, &query_count, visit->arena, &error)) {
        visit_fail(visit, code_of(&error), &error);
        return;
    }
    int64_t now_ms = clock_wall_us() / 1000;
    put(visit->body, "{'clusterStatus':{");
    for (uint32_t member = 0; member < nodes.member_count; member++) {
        if (node_is_repeated(&nodes, member)) continue;
        put(visit->body,
            ",%b:{'hostAlive':true,'lastStatusUpdateMs':%i,'hostStoreLags':{'stateStoreLags':{},"
            "'updateTimeMs':%i},'activeStandbyPerQuery':{",
            node_host(nodes.addresses[member]), now_ms, now_ms);
        for (uint32_t at = 0; at < query_count; at++) {
            put_active_partitions(visit->body, &queries[at], nodes.addresses[member]);
        }
        put(visit->body, "}}");
    }
    put(visit->body, "}}");
}
