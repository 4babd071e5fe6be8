#include "engine/pull/relay.h"

#include <stdio.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/threads.h"
#include "engine/service/entry.h"
#include "json/write.h"

enum {
    IDLE_MAX = 64,
    IDLE_MS = 10 * 1000,
    CONNECT_PATIENCE_MS = 2000,
    READ_PATIENCE_MS = 30 * 1000,
    FAULT_SIZE_MAX = 64 * 1024,
};

typedef struct {
    Socket *socket; // NULL for a free place.
    char address[KAFKA_MEMBER_TEXT_SIZE];
    int64_t since_ms;
} Idler;

struct Relay {
    const TlsConfig *tls;
    const Latch *stop;
    const char *cluster;
    pthread_mutex_t lock;
    Idler idlers[IDLE_MAX];
};

Relay *relay_create(const Service *service, Error *error) {
    Relay *relay = memory_allocate(1, sizeof *relay, error);
    if (relay == NULL) return NULL;
    relay->tls = service_settings(service)->node_tls;
    relay->cluster = service_settings(service)->cluster.name;
    relay->stop = service_settings(service)->queries->stop;
    pthread_mutex_init(&relay->lock, NULL);
    return relay;
}

void relay_destroy(Relay *relay) {
    if (relay == NULL) return;
    for (size_t at = 0; at < IDLE_MAX; at++) {
        socket_close(relay->idlers[at].socket);
    }
    pthread_mutex_destroy(&relay->lock);
    memory_free(relay);
}

bool relay_pause(const Relay *relay, int64_t timeout_ms) {
    return latch_wait(relay->stop, timeout_ms);
}

static Socket *relay_take_idler(Relay *relay, const char *address) {
    Socket *found = NULL;
    int64_t now_ms = clock_steady_ms();
    pthread_mutex_lock(&relay->lock);
    for (Idler *idler = relay->idlers; found == NULL && idler < relay->idlers + IDLE_MAX; idler++) {
        if (idler->socket == NULL) continue;
        bool is_stale = now_ms - idler->since_ms > IDLE_MS;
        if (is_stale) socket_close(idler->socket);
        if (!is_stale && strcmp(idler->address, address) == 0) found = idler->socket;
        if (is_stale || found != NULL) idler->socket = NULL;
    }
    pthread_mutex_unlock(&relay->lock);
    return found;
}

static void relay_keep_idler(Relay *relay, const char *address, Socket **socket) {
    pthread_mutex_lock(&relay->lock);
    for (Idler *idler = relay->idlers; *socket != NULL && idler < relay->idlers + IDLE_MAX;
         idler++) {
        if (idler->socket != NULL) continue;
        idler->socket = *socket;
        idler->since_ms = clock_steady_ms();
        snprintf(idler->address, sizeof idler->address, "%s", address);
        *socket = NULL;
    }
    pthread_mutex_unlock(&relay->lock);
}

static void question_write(Buffer *body, const char *cluster, const Question *question) {
    buffer_printf(body, "{\"cluster\":\"%s\",\"sql\":", cluster);
    json_write_string(body, question->text);
    assignments_write(body, "properties", question->properties);
    assignments_write(body, "sessionVariables", question->variables);
    for (uint32_t at = 0; at < question->task_count; at++) {
        buffer_printf(body, "%s%" PRIu32, at == 0 ? ",\"tasks\":[" : ",", question->tasks[at]);
    }
    buffer_append_text(body, "]}");
}

// A password that came over TLS does not go on in the clear.
static bool leg_locate(const Leg *leg, Url *url, Arena *arena, Error *error) {
    if (!url_parse(url, bytes_of(leg->address), arena, error)) {
        if (error_is_hosts(error)) return false;
        error_set(error, ERROR_NOT_SUPPORTED, "it serves no HTTP");
        return error_hint(error, "for pull queries, start every node with weir serve");
    }
    if (url->secure == (leg->relay->tls != NULL)) return true;
    error_set(error, ERROR_NOT_SUPPORTED, "only one of us serves HTTPS");
    return error_hint(error, "give every node a --tls-cert, or none");
}

static bool leg_blame(const Leg *leg, Error *error) {
    return error->code != ERROR_STOPPED &&
           error_wrap(error, "could not get rows from the node %.200s", leg->address);
}

bool leg_begin(Leg *leg, Relay *relay, const char *address, const Question *question,
               Error *error) {
    *leg = (Leg){relay, address, .has_ended = false};
    Url url;
    Arena arena = {0};
    Buffer body = {0};
    question_write(&body, relay->cluster, question);
    bool is_begun = buffer_check(&body, error) && leg_locate(leg, &url, &arena, error);
    if (is_begun) {
        HttpRequest request = {.base = &url,
                               .basic = question->credentials,
                               .tls = relay->tls,
                               .method = "POST",
                               .target = RELAY_PATH,
                               .accept = "text/plain",
                               .content_type = "application/json",
                               .body = buffer_bytes(&body),
                               .deadline_ms = clock_steady_ms() + CONNECT_PATIENCE_MS,
                               .stop = relay->stop,
                               .keeps_alive = true,
                               .kept = relay_take_idler(relay, address)};
        leg->was_idle = request.kept != NULL;
        is_begun = http_begin(&leg->call, &request, error);
    }
    buffer_release(&body);
    arena_release(&arena);
    return is_begun || leg_blame(leg, error);
}

// Only a fault of the statement or of its data would be the same next time.
static bool fault_read(Bytes json, int status, Error *error) {
    Arena arena = {0};
    Bytes message, name;
    const JsonNode *fault = json_parse(json, &arena, error);
    if (fault == NULL && error_is_hosts(error)) {
        arena_release(&arena);
        return false;
    }
    if (!json_get_text(json_member(fault, "message"), &message)) {
        message = BYTES("it gave no reason");
    }
    if (!json_get_text(json_member(fault, "code"), &name)) name = BYTES("");
    ErrorCode code = status == 401 || status == 403   ? ERROR_DENIED
                     : status == 429 || status >= 500 ? ERROR_NETWORK
                                                      : ERROR_PROTOCOL;
    for (ErrorCode known = ERROR_USAGE; code == ERROR_PROTOCOL && known < ERROR_STOPPED; known++) {
        if (bytes_equal(name, bytes_of(error_code_name(known)))) code = known;
    }
    Bytes first;
    bytes_cut(&message, '\n', &first);
    error_set(error, code, "%.*s", (int)MIN(first.size, sizeof error->message),
              (const char *)first.data);
    if (status == 401) error_hint(error, "give every node the same --users");
    arena_release(&arena);
    return false;
}

bool leg_await(Leg *leg, int64_t until_ms, bool *has_agreed, Error *error) {
    const HttpResponse *response = &leg->call.response;
    for (;;) {
        *has_agreed = response->phase > HTTP_HEADERS && response->status == 200;
        if (*has_agreed) return true;
        if (response->phase == HTTP_COMPLETE || response->body.size > FAULT_SIZE_MAX) {
            fault_read(buffer_bytes(&response->body), response->status, error);
            break;
        }
        if (clock_steady_ms() >= until_ms) return true;
        if (!http_advance(&leg->call, until_ms, leg->relay->stop, error)) break;
    }
    return leg_blame(leg, error);
}

bool leg_take(Leg *leg, Buffer *lines, Error *error) {
    Buffer *body = &leg->call.response.body;
    Bytes rest = buffer_bytes(body), line;
    for (Bytes after = rest; bytes_cut(&after, '\n', &line); rest = after) {
        if (bytes_start_with(line, BYTES("!"))) return fault_read(bytes_drop(line, 1), 400, error);
        if (bytes_equal(line, BYTES("."))) {
            leg->has_ended = leg->call.response.phase == HTTP_COMPLETE;
            break;
        }
        if (!bytes_start_with(line, BYTES("["))) {
            return error_set(error, ERROR_PROTOCOL, "it sent something other than a row");
        }
        buffer_append(lines, bytes_between(rest.data, after.data));
    }
    buffer_consume(body, body->size - rest.size);
    return leg->has_ended || leg->call.response.phase != HTTP_COMPLETE ||
           error_set(error, ERROR_PROTOCOL, "its rows stop short");
}

bool leg_read(Leg *leg, Buffer *lines, Error *error) {
    size_t size = lines->size;
    int64_t deadline_ms = clock_steady_ms() + READ_PATIENCE_MS;
    while (leg_take(leg, lines, error) && buffer_check(lines, error)) {
        if (leg->has_ended || lines->size > size) return true;
        if (clock_steady_ms() >= deadline_ms) {
            error_set(error, ERROR_NETWORK, "it has sent no row for %d s", READ_PATIENCE_MS / 1000);
            break;
        }
        if (!http_advance(&leg->call, deadline_ms, leg->relay->stop, error)) break;
    }
    return leg_blame(leg, error);
}

void leg_end(Leg *leg) {
    if (leg->has_ended) relay_keep_idler(leg->relay, leg->address, &leg->call.socket);
    http_end(&leg->call);
    leg->call = (HttpCall){0};
}
