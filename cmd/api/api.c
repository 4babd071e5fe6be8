#include "base/clock.h"
#include "base/memory.h"
#include "cmd/api/visit.h"
#include "cmd/help.h"
#include "cmd/ui/ui.h"
#include "engine/answer.h"
#include "net/url.h"

// Clients judge what the API can do by this, and refuse a low number.
#define KSQL_VERSION "7.6.0"

#define PLAIN_HEADERS "x-content-type-options: nosniff\r\n"

enum { PUSH_QUERIES_DEFAULT = 2000, STUCK_AFTER_DEFAULT_MS = 10 * 1000 };

static void route_root(Visit *visit) {
    *visit->response =
        (Response){.status = 307, .headers = "location: /info\r\n", .body = *visit->body};
}

static void route_info(Visit *visit) {
    put(visit->body,
        "{'KsqlServerInfo':{'version':%s,'kafkaClusterId':'','ksqlServiceId':'default_',"
        "'serverStatus':'RUNNING','weirVersion':%s}}",
        KSQL_VERSION, WEIR_VERSION);
}

#define CLUSTER_ID \
    "{'id':'','scope':{'path':[],'clusters':{'kafka-cluster':'','ksql-cluster':'default_'}}}"

static void route_metadata(Visit *visit) {
    put(visit->body, "{'version':%s,'clusterId':" CLUSTER_ID "}", KSQL_VERSION);
}

static void route_cluster_id(Visit *visit) {
    put(visit->body, CLUSTER_ID);
}

static void route_property(Visit *visit) {
    Error error;
    put(visit->body, "true");
    if (!property_check(&visit->subject, NULL, visit->arena, &error)) {
        visit_fail(visit, CODE_BAD_REQUEST, &error);
    }
}

static void route_console(Visit *visit) {
    ui_respond(visit->subject, visit->response);
}

enum {
    ROUTE_BLOCKS = 1,
    ROUTE_WATCHES = 2, // It changes nothing, and needs no service.
    ROUTE_IS_OPEN = 4, // It needs no password.
    ROUTE_TAKES_PIECES = 8,
    ROUTE_IS_AWAITED = 16, // By another node.
};

typedef struct {
    const char *method;
    const char *path; // One that ends in * takes whatever follows as its subject.
    void (*respond)(Visit *visit);
    unsigned traits;
} Route;

static const Route routes[] = {
    {"POST", "/query-stream", route_query_stream, 0},
    {"POST", "/query", route_query, 0},
    {"POST", RELAY_PATH, route_relay, ROUTE_IS_AWAITED},
    {"POST", "/ksql", route_statements, ROUTE_BLOCKS},
    {"POST", "/close-query", route_close_query, 0},
    {"POST", "/inserts-stream", route_inserts, ROUTE_TAKES_PIECES},
    {"GET", "/", route_root, 0},
    {"GET", "/info", route_info, 0},
    {"GET", "/healthcheck", route_health, ROUTE_WATCHES | ROUTE_IS_OPEN},
    {"GET", "/clusterStatus", route_cluster_status, 0},
    {"GET", "/status", route_statuses, 0},
    {"GET", "/status/*", route_status, 0},
    {"GET", "/is_valid_property/*", route_property, 0},
    {"GET", "/v1/metadata", route_metadata, ROUTE_IS_OPEN},
    {"GET", "/v1/metadata/id", route_cluster_id, ROUTE_IS_OPEN},
    {"GET", "/metrics", route_metrics, ROUTE_WATCHES},
    {"GET", "/overview", route_overview, 0},
    {"GET", "/ui*", route_console, 0},
};

static const Route *route_find(const Api *api, Bytes path, Bytes *subject) {
    Bytes bare =
        path.size > 1 && bytes_end_with(path, BYTES("/")) ? bytes_take(path, path.size - 1) : path;
    for (const Route *route = routes; route < routes + COUNT_OF(routes); route++) {
        Bytes wanted = bytes_of(route->path);
        bool is_prefix = bytes_end_with(wanted, BYTES("*"));
        wanted.size -= is_prefix;
        if (api->settings.only_watches && !(route->traits & ROUTE_WATCHES)) continue;
        *subject = bytes_drop(path, is_prefix ? wanted.size : path.size);
        if (is_prefix ? bytes_start_with(path, wanted) : bytes_equal(bare, wanted)) return route;
    }
    return NULL;
}

static void visit_route(Visit *visit) {
    const Request *request = visit->request;
    const Route *route = route_find(visit->api, request->path, &visit->subject);
    bool is_open = route != NULL && route->traits & ROUTE_IS_OPEN &&
                   request->headers[HEADER_AUTHORIZATION].data == NULL;
    visit->exchange->is_awaited = route != NULL && route->traits & ROUTE_IS_AWAITED;
    if (!is_open && !visit_log_in(visit)) return;
    Bytes method = bytes_equal(request->method, BYTES("HEAD")) ? BYTES("GET") : request->method;
    Error error;
    if (route == NULL) {
        visit->response->status = 404;
        visit->response->content_type = MEDIA_TEXT;
        buffer_append_text(visit->body, "Not Found");
    } else if (!bytes_equal(method, bytes_of(route->method))) {
        visit->response->headers =
            route->method[0] == 'G' ? "allow: GET, HEAD\r\n" : "allow: POST\r\n";
        visit_refuse(visit, CODE_BAD_METHOD, "this path takes %s", route->method);
    } else if (route->traits & ROUTE_BLOCKS && !visit->may_block) {
        visit->would_block = true;
    } else if (url_decode(&visit->subject, visit->subject, visit->arena, &error)) {
        route->respond(visit);
    } else {
        visit_fail(visit, code_of(&error), &error);
    }
}

// Lets the page of an allowed origin read the response. Without memory, it cannot.
static void visit_share(Visit *visit, const char *origin) {
    const char *own = visit->response->headers;
    const char *shared =
        arena_printf(visit->arena, &(Error){0},
                     "%saccess-control-allow-origin: %s\r\nvary: origin\r\n"
                     "access-control-allow-credentials: true\r\n"
                     "access-control-allow-headers: authorization, content-type\r\n",
                     own == NULL ? "" : own, origin);
    if (shared != NULL) visit->response->headers = shared;
}

static bool api_handle(Handler *handler, Exchange *exchange, bool may_block) {
    Response *response = &exchange->response;
    Visit visit = {(Api *)handler,  exchange,         &exchange->request,    response,
                   &response->body, &exchange->arena, .may_block = may_block};
    *response = (Response){200, MEDIA_JSON, PLAIN_HEADERS, .body = response->body};
    const char *origin = NULL;
    if (visit_check_origin(&visit, &origin) &&
        (origin == NULL || !bytes_equal(exchange->request.method, BYTES("OPTIONS")))) {
        visit_route(&visit);
    }
    if (origin != NULL) visit_share(&visit, origin);
    return !visit.would_block;
}

static bool api_takes_pieces(Handler *handler, const Request *request) {
    const Route *route =
        request->is_http2 ? route_find((Api *)handler, request->path, &(Bytes){0}) : NULL;
    return route != NULL && route->traits & ROUTE_TAKES_PIECES;
}

static void api_refuse(Handler *handler, Response *response, const char *reason) {
    Visit visit = {(Api *)handler, .response = response, .body = &response->body};
    visit_refuse(&visit, (ApiCode)(response->status * 100), "%s", reason);
}

static void api_destroy(Handler *handler) {
    Api *api = (Api *)handler;
    for (size_t at = 0; at < OUTCOMES_KEPT; at++) {
        buffer_release(&api->outcomes[at].id);
        buffer_release(&api->outcomes[at].status);
    }
    pthread_mutex_destroy(&api->lock);
    memory_free(api);
}

Handler *api_create(const ApiSettings *settings, Error *error) {
    Api *api = memory_allocate(1, sizeof *api, error);
    if (api == NULL) return NULL;
    api->handler = (Handler){api_handle, api_takes_pieces, api_refuse, api_destroy};
    api->settings = *settings;
    if (settings->push_query_max == 0) api->settings.push_query_max = PUSH_QUERIES_DEFAULT;
    if (settings->stuck_after_ms == 0) api->settings.stuck_after_ms = STUCK_AFTER_DEFAULT_MS;
    api->start_ms = clock_wall_us() / 1000;
    pthread_mutex_init(&api->lock, NULL);
    return &api->handler;
}
