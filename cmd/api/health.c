// Health is progress. A query with nothing to read is healthy; one that should move and does not is
// stuck, whatever its thread is doing.
#include "base/clock.h"
#include "cmd/api/visit.h"
#include "cmd/help.h"
#include "cmd/reply.h"

enum { OUTAGE_FRESH_MS = 3000 }; // Turns come more often than this, and each renews the remark.

static const char *query_find_hindrance(const ApiSettings *settings, const QueryStatus *status,
                                        bool *is_cut_off, Arena *arena, Error *error) {
    const Vitals *vitals = &status->vitals;
    int64_t now_ms = clock_steady_ms(), silent_ms = now_ms - vitals->turn_ms;
    *is_cut_off =
        vitals->outage.time_ms != 0 && vitals->turn_ms - vitals->outage.time_ms < OUTAGE_FRESH_MS;
    if (*is_cut_off) {
        return arena_printf(arena, error, "its source cannot be read: %s", vitals->outage.text);
    }
    if (vitals->turn_ms == 0 || settings->may_be_silent) return "";
    if (silent_ms > settings->stuck_after_ms) {
        bool has_warned = vitals->warning.time_ms >= vitals->turn_ms;
        return arena_printf(
            arena, error, "it has taken no step for %" PRId64 " s: %s", silent_ms / 1000,
            has_warned ? vitals->warning.text : "it waits for a source, its sink or the disk");
    }
    if (now_ms - vitals->moved_ms <= settings->stuck_after_ms) return "";
    return arena_printf(arena, error,
                        "it has read nothing for %" PRId64 " s, with %" PRIu64 " %s to go",
                        (now_ms - vitals->moved_ms) / 1000, status->progress.standing.lag,
                        status->progress.standing.lag_unit);
}

static bool checkup_make(Checkup *checkup, const QueryStatus *status, Visit *visit, Error *error) {
    *checkup = (Checkup){status, status->query != NULL ? status->query->id : BYTES("query"),
                         .state = query_state_name(status->state)};
    const Standing *standing = &status->progress.standing;
    checkup->watermark_ms =
        standing->has_watermark ? standing->watermark / 1000 : status->vitals.stream_time_ms;
    checkup->has_watermark = standing->has_watermark || checkup->watermark_ms > 0;
    const char *reason = "";
    if (status->state == QUERY_FAILED) {
        char text[ERROR_TEXT_SIZE];
        error_text(&status->error, text);
        reason = arena_printf(visit->arena, error, "%s", text);
        checkup->is_cut_off = status->error.code == ERROR_BROKER_LOST;
    } else if (status->state == QUERY_RUNNING) {
        reason = query_find_hindrance(&visit->api->settings, status, &checkup->is_cut_off,
                                      visit->arena, error);
        checkup->is_stuck = reason != NULL && reason[0] != '\0';
    }
    if (checkup->is_stuck) checkup->state = "stuck";
    if (reason != NULL && reason[0] != '\0') checkup->reason = reason;
    return reason != NULL;
}

static bool visit_list_queries(Visit *visit, QueryStatus **statuses, uint32_t *count,
                               Error *error) {
    const ApiSettings *settings = &visit->api->settings;
    if (settings->service != NULL) {
        return service_list_queries(settings->service, statuses, count, visit->arena, error);
    }
    *count = 1;
    *statuses = arena_reserve(visit->arena, sizeof **statuses, error);
    if (*statuses == NULL) return false;
    **statuses = (QueryStatus){.state = QUERY_RUNNING,
                               .progress = monitor_read(settings->monitor),
                               .vitals = monitor_read_vitals(settings->monitor)};
    return true;
}

Checkup *visit_check_queries(Visit *visit, uint32_t *count) {
    Error error;
    QueryStatus *statuses;
    Checkup *checkups = visit_list_queries(visit, &statuses, count, &error)
                            ? arena_reserve_array(visit->arena, *count, sizeof *checkups, &error)
                            : NULL;
    for (uint32_t at = 0; checkups != NULL && at < *count; at++) {
        if (!checkup_make(&checkups[at], &statuses[at], visit, &error)) checkups = NULL;
    }
    if (checkups == NULL) visit_fail(visit, code_of(&error), &error);
    return checkups;
}

static bool checkups_are_healthy(const Checkup *checkups, uint32_t count) {
    for (uint32_t at = 0; at < count; at++) {
        if (checkups[at].reason != NULL) return false;
    }
    return true;
}

// Probes carry no password, so this route needs none; but only a user is told the reasons.
void route_health(Visit *visit) {
    uint32_t count;
    const Checkup *checkups = visit_check_queries(visit, &count);
    if (checkups == NULL) return;
    Service *service = visit->api->settings.service;
    Error fault;
    bool follows = service == NULL || service_check_catalog(service, &fault);
    bool is_healthy = checkups_are_healthy(checkups, count), is_cut_off = false;
    for (uint32_t at = 0; at < count; at++) {
        is_cut_off |= checkups[at].is_cut_off;
    }
    put(visit->body,
        "{'isHealthy':%t,'details':{'metastore':{'isHealthy':true},'kafka':{'isHealthy':%t},"
        "'commandRunner':{'isHealthy':%t},'queries':{'isHealthy':%t,'problems':[",
        is_healthy && follows, !is_cut_off, follows, is_healthy);
    bool is_told = visit->user != NULL || visit->api->settings.users == NULL;
    for (const Checkup *one = checkups; is_told && one < checkups + count; one++) {
        if (one->reason != NULL) {
            put(visit->body, ",{'id':%b,'state':%s,'reason':%s}", one->id, one->state, one->reason);
        }
    }
    put(visit->body, "]}},'serverState':'READY'}");
}

static void put_source(Buffer *json, const Definition *source) {
    put(json,
        ",{'name':%b,'type':%s,'topic':%s,'path':%s,'keyFormat':%s,'valueFormat':%s,'windowType':%"
        "s,'columns':[",
        source->name, definition_word(source), source->topic, source->path,
        encoding_name(source->key_encoding.kind), encoding_name(source->value_encoding.kind),
        window_word(source->window));
    for (uint32_t at = 0; at < source->column_count; at++) {
        const DefinedColumn *column = &source->columns[at];
        put(json, ",{'name':%b,'type':%y,'isKey':%t}", column->name, column->type,
            column->role == COLUMN_KEY);
    }
    put(json, "]}");
}

static void put_progress(Buffer *json, const Progress *progress, const Vitals *vitals) {
    const Standing *standing = &progress->standing;
    put(json, ",'rowsPerSecond':%u,'memoryBytes':%u,'diskBytes':%u,'lagUnit':%s",
        vitals->rows_per_second, vitals->memory_bytes, vitals->disk_bytes, standing->lag_unit);
    put(json, standing->lag_unit != NULL ? ",'lag':%u" : ",'lag':null", standing->lag);
    put(json, ",'counters':{");
    for (Counter counter = 0; counter < COUNTER_COUNT; counter++) {
        put(json, ",%s:%u", counter_names[counter], progress->counters.of[counter]);
    }
    put(json, "},'badRecords':[");
    int64_t zero_ms = clock_wall_us() / 1000 - clock_steady_ms();
    for (const Remark *bad = vitals->bad_records; bad < vitals->bad_records + BAD_RECORDS_KEPT;
         bad++) {
        if (bad->time_ms != 0) {
            put(json, ",{'time':%i,'reason':%s}", zero_ms + bad->time_ms, bad->text);
        }
    }
    put(json, "]");
}

static void put_checkup(Buffer *json, const Checkup *checkup) {
    const QueryStatus *status = checkup->status;
    const BoundQuery *query = status->query;
    put(json, ",{'id':%b,'statement':%b,'state':%s,'reason':%s,'sources':[", checkup->id,
        status->statement, checkup->state, checkup->reason);
    for (uint32_t at = 0; at < query->source_count; at++) {
        put(json, ",%b", query->sources[at]->name);
    }
    if (query->sink != NULL) put(json, "],'sink':%b", query->sink->name);
    if (query->sink == NULL) put(json, "],'sink':null");
    put(json, checkup->has_watermark ? ",'watermark':%i" : ",'watermark':null",
        checkup->watermark_ms);
    put_progress(json, &status->progress, &status->vitals);
    if (status->sharing.member_count > 0) {
        put(json, ",'isSettled':%t,'shares':[", status->sharing.is_settled);
        put_shares(json, status);
        put(json, "]");
    }
    put(json, "}");
}

static void put_push(Buffer *json, const Push *push) {
    put(json, ",{'id':%b,'statement':%b,'source':%b}", push->id, push->statement, push->source);
}

void route_overview(Visit *visit) {
    Buffer *json = visit->body;
    uint32_t count;
    const Checkup *checkups = visit_check_queries(visit, &count);
    if (checkups == NULL) return;
    Service *service = visit->api->settings.service;
    const ClusterNode *node = &service_settings(service)->cluster;
    Catalog catalog = service_catalog(service);
    put(json, "{'version':%s,'isHealthy':%t", WEIR_VERSION,
        checkups_are_healthy(checkups, count) && service_check_catalog(service, &(Error){0}));
    if (node->name != NULL) put(json, ",'cluster':%s,'node':%s", node->name, node->address);
    put(json, ",'sources':[");
    for (uint32_t at = 0; at < catalog.definition_count; at++) {
        put_source(json, catalog.definitions[at]);
    }
    put(json, "],'queries':[");
    for (uint32_t at = 0; at < count; at++) {
        put_checkup(json, &checkups[at]);
    }
    put(json, "],'pushQueries':[");
    pushes_put(visit->api, json, put_push);
    put(json, "]}");
}
