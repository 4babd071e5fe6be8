// /metrics, in Prometheus's text format.
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/value/number.h"
#include "cmd/api/visit.h"
#include "cmd/help.h"

static void family_begin(Buffer *text, const char *name, const char *help) {
    bool is_counter = bytes_end_with(bytes_of(name), BYTES("_total"));
    buffer_printf(text, "# HELP %s %s\n# TYPE %s %s\n", name, help, name,
                  is_counter ? "counter" : "gauge");
}

static void metric_write(Buffer *text, const char *name, uint64_t value, const char *help) {
    family_begin(text, name, help);
    buffer_printf(text, "%s %" PRIu64 "\n", name, value);
}

static void label_write(Buffer *text, const char *name, Bytes value) {
    buffer_printf(text, "%s=\"", name);
    for (const uint8_t *byte = value.data; byte < value.data + value.size; byte++) {
        if (*byte == '"' || *byte == '\\' || *byte == '\n') buffer_append_byte(text, '\\');
        buffer_append_byte(text, *byte == '\n' ? 'n' : *byte);
    }
    buffer_append_byte(text, '"');
}

// Leaves the labels open.
static void sample_begin(Buffer *text, const char *name, Bytes id) {
    buffer_printf(text, "%s{", name);
    label_write(text, "query", id);
}

typedef enum {
    GAUGE_STUCK,
    GAUGE_LAG,
    GAUGE_WATERMARK,
    GAUGE_MEMORY,
    GAUGE_DISK,
    GAUGE_STATE,
    GAUGE_COUNT
} Gauge;

static const struct {
    const char *name, *help;
} gauges[GAUGE_COUNT] = {
    {"weir_query_stuck", "1 if the query should be moving and is not, or has failed."},
    {"weir_query_lag", "What its main source has yet to give."},
    {"weir_query_watermark_seconds", "The event time that it has reached."},
    {"weir_query_state_memory_bytes", "Its state in memory."},
    {"weir_query_state_disk_bytes", "Its state on disk."},
    {"weir_query_state", "1 for the state that it is in."},
};

static void gauge_write(Buffer *text, Gauge gauge, const Checkup *checkup) {
    const Standing *standing = &checkup->status->progress.standing;
    const Vitals *vitals = &checkup->status->vitals;
    if (gauge == GAUGE_LAG && standing->lag_unit == NULL) return;
    if (gauge == GAUGE_WATERMARK && !checkup->has_watermark) return;
    sample_begin(text, gauges[gauge].name, checkup->id);
    switch (gauge) {
    case GAUGE_STUCK: buffer_printf(text, "} %d\n", checkup->reason != NULL); break;
    case GAUGE_LAG:
        buffer_printf(text, ",unit=\"%s\"} %" PRIu64 "\n", standing->lag_unit, standing->lag);
        break;
    case GAUGE_WATERMARK:
        buffer_printf(text, "} %.3f\n", (double)checkup->watermark_ms / 1000);
        break;
    case GAUGE_MEMORY: buffer_printf(text, "} %" PRIu64 "\n", vitals->memory_bytes); break;
    case GAUGE_DISK: buffer_printf(text, "} %" PRIu64 "\n", vitals->disk_bytes); break;
    default: buffer_printf(text, ",state=\"%s\"} 1\n", checkup->state);
    }
}

static void queries_write(Buffer *text, const Checkup *checkups, uint32_t count) {
    for (Counter counter = 0; counter < COUNTER_COUNT; counter++) {
        char name[80];
        snprintf(name, sizeof name, "weir_query_%s_total", counter_names[counter]);
        family_begin(text, name, "One of the counters in a query's stats.");
        for (uint32_t at = 0; at < count; at++) {
            sample_begin(text, name, checkups[at].id);
            buffer_printf(text, "} %" PRIu64 "\n",
                          checkups[at].status->progress.counters.of[counter]);
        }
    }
    for (Gauge gauge = 0; gauge < GAUGE_COUNT; gauge++) {
        family_begin(text, gauges[gauge].name, gauges[gauge].help);
        for (uint32_t at = 0; at < count; at++) {
            gauge_write(text, gauge, &checkups[at]);
        }
    }
}

static void shares_write(Buffer *text, Bytes id, const KafkaGroupView *sharing) {
    uint64_t count = 0;
    for (uint32_t member = 0; member < sharing->member_count; member++) {
        for (const KafkaStageView *stage = sharing->stages;
             stage < sharing->stages + sharing->stage_count; stage++) {
            for (uint32_t task = 0; task < stage->task_count; task++) {
                count += stage->tasks[task].owner == (int32_t)member;
            }
        }
        if (node_is_repeated(sharing, member + 1)) continue;
        sample_begin(text, "weir_query_tasks", id);
        label_write(text, ",node", bytes_of(sharing->addresses[member]));
        buffer_printf(text, "} %" PRIu64 "\n", count);
        count = 0;
    }
}

static void cluster_write(Visit *visit, const Checkup *checkups, uint32_t count) {
    Service *service = visit->api->settings.service;
    Buffer *text = visit->body;
    if (service == NULL || service_settings(service)->cluster.name == NULL) return;
    KafkaGroupView nodes;
    if (service_view_nodes(service, &nodes, visit->arena, &(Error){0})) {
        metric_write(text, "weir_cluster_nodes", nodes.member_count, "The cluster's live nodes.");
    }
    if (!visit->api->settings.only_watches) {
        metric_write(text, "weir_relayed_pull_queries_total", atomic_load(&visit->api->relay_count),
                     "Pull queries begun for other nodes.");
    }
    family_begin(text, "weir_query_tasks", "How many of its tasks each node has.");
    for (uint32_t at = 0; at < count; at++) {
        shares_write(text, checkups[at].id, &checkups[at].status->sharing);
    }
}

static void server_write(Buffer *text, Api *api) {
    pthread_mutex_lock(&api->lock);
    uint32_t push_count = api->push_count;
    pthread_mutex_unlock(&api->lock);
    metric_write(text, "weir_push_queries", push_count, "Push queries that are running.");
    metric_write(text, "weir_pull_queries_total", atomic_load(&api->pull_count),
                 "Pull queries begun.");
    metric_write(text, "weir_client_queries_failed_total", atomic_load(&api->dropped_count),
                 "Queries that failed after their first rows, as when a client falls behind.");
    if (api->settings.server == NULL) return;
    ServerCounts counts = server_count(api->settings.server);
    metric_write(text, "weir_http_connections", counts.connections, "Connections that are open.");
    metric_write(text, "weir_http_requests_total", counts.requests, "Requests received.");
    metric_write(text, "weir_http_refusals_total", counts.refusals,
                 "Requests that were malformed or past a limit.");
}

static void process_write(Buffer *text, const Api *api) {
    family_begin(text, "weir_build_info", "The version.");
    buffer_append_text(text, "weir_build_info{version=\"" WEIR_VERSION "\"} 1\n");
    metric_write(text, "process_start_time_seconds", (uint64_t)api->start_ms / 1000,
                 "When it began to serve.");
    struct timespec used;
    if (clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used) == 0) {
        family_begin(text, "process_cpu_seconds_total", "User and system time.");
        buffer_printf(text, "process_cpu_seconds_total %.3f\n",
                      (double)used.tv_sec + (double)used.tv_nsec / 1e9);
    }
    Buffer sizes = {0};
    if (file_read_all("/proc/self/statm", KIB, &sizes, &(Error){0})) {
        Bytes rest = buffer_bytes(&sizes), field;
        uint64_t pages;
        bytes_cut(&rest, ' ', &field); // The whole size comes first.
        if (bytes_cut(&rest, ' ', &field) && number_parse_uint64(field, &pages)) {
            metric_write(text, "process_resident_memory_bytes",
                         pages * (uint64_t)sysconf(_SC_PAGESIZE), "Resident memory.");
        }
    }
    buffer_release(&sizes);
}

void route_metrics(Visit *visit) {
    uint32_t count;
    const Checkup *checkups = visit_check_queries(visit, &count);
    if (checkups == NULL) return;
    visit->response->content_type = "text/plain; version=0.0.4; charset=utf-8";
    queries_write(visit->body, checkups, count);
    cluster_write(visit, checkups, count);
    if (!visit->api->settings.only_watches) server_write(visit->body, visit->api);
    process_write(visit->body, visit->api);
}
