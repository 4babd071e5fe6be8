#include <errno.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "net/lookup.h"
#include "net/server/parts.h"
#include "net/socket.h"

#define BODY_BYTES_DEFAULT (8 * MIB)

enum {
    CONNECTIONS_DEFAULT = 4096,
    REQUEST_TIMEOUT_DEFAULT_MS = 30 * 1000,
    LOOPS_MAX = 8,
    SURPLUS_MAX = 64, // Past the limit, so many connections at a time are told of it.
    ACCEPTS_AT_ONCE = 64,
    LOOKUP_TIMEOUT_MS = 10 * 1000,
};

static bool server_listen(Server *server, Error *error) {
    const Address *address = &server->settings.address;
    Endpoints endpoints;
    if (!lookup_await(address, LOOKUP_TIMEOUT_MS, NULL, &endpoints, error)) {
        return error_wrap(error, "could not listen on %s", address_name(address).text);
    }
    Endpoint endpoint = endpoints.items[0]; // For `localhost`, it is 127.0.0.1.
    bool is_v4 = endpoint.any.sa_family == AF_INET;
    server->is_on_loopback = is_v4 ? ntohl(endpoint.v4.sin_addr.s_addr) >> 24 == IN_LOOPBACKNET
                                   : IN6_IS_ADDR_LOOPBACK(&endpoint.v6.sin6_addr);
    if (!server->is_on_loopback && !server->settings.may_leave_loopback) {
        return error_set(error, ERROR_USAGE, "other machines could reach %s",
                         address_name(address).text);
    }
    int on = 1,
        listener = socket(endpoint.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    server->listener = listener;
    // Connections inherit the last two: no delay for small writes, and probes for vanished clients.
    if (listener >= 0 && setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
        setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) == 0 &&
        setsockopt(listener, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on) == 0 &&
        setsockopt(listener, IPPROTO_TCP, TCP_KEEPIDLE, &(int){60}, sizeof(int)) == 0 &&
        bind(listener, &endpoint.any, is_v4 ? sizeof endpoint.v4 : sizeof endpoint.v6) == 0 &&
        listen(listener, CONNECTIONS_DEFAULT) == 0) {
        return true;
    }
    return error_set_errno(error, ERROR_SYSTEM, "could not listen on %s",
                           address_name(address).text);
}

Server *server_open(const ServerSettings *settings, Error *error) {
    Server *server = memory_allocate(1, sizeof *server, error);
    if (server == NULL) return NULL;
    ServerSettings *own = &server->settings;
    *own = *settings;
    if (own->thread_count == 0) own->thread_count = MIN(threads_available(), LOOPS_MAX);
    if (own->connection_max == 0) own->connection_max = CONNECTIONS_DEFAULT;
    if (own->body_bytes_max == 0) own->body_bytes_max = BODY_BYTES_DEFAULT;
    if (own->request_timeout_ms == 0) own->request_timeout_ms = REQUEST_TIMEOUT_DEFAULT_MS;
    server->listener = -1;
    if (server_listen(server, error)) return server;
    server_close(server);
    return NULL;
}

bool server_is_on_loopback(const Server *server) {
    return server->is_on_loopback;
}

static bool server_watch_listener(Server *server, int operation) {
    struct epoll_event event = {.events = EPOLLIN, .data.ptr = server};
    return epoll_ctl(server->loops[0].poller, operation, server->listener, &event) == 0;
}

void server_listen_again(Server *server) {
    server->is_deaf = !server_watch_listener(server, EPOLL_CTL_ADD);
}

void server_accept(Server *server) {
    for (int count = 0; count < ACCEPTS_AT_ONCE; count++) {
        int descriptor = accept4(server->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (descriptor < 0) {
            if (errno == EAGAIN || errno == EINTR || errno == ECONNABORTED) return;
            server->is_deaf = server_watch_listener(server, EPOLL_CTL_DEL);
            return;
        }
        uint32_t open_count = atomic_load(&server->peer_count),
                 most = server->settings.connection_max;
        Peer *peer =
            open_count < most + SURPLUS_MAX ? memory_allocate(1, sizeof *peer, &(Error){0}) : NULL;
        if (peer == NULL) {
            close(descriptor);
            continue;
        }
        peer->transport.descriptor = descriptor;
        peer->is_surplus = open_count >= most;
        atomic_fetch_add(&server->peer_count, 1);
        loop_admit(&server->loops[server->next_loop++ % server->loop_count], peer);
    }
}

bool server_start(Server *server, Handler *handler, Error *error) {
    uint32_t count = server->settings.thread_count;
    server->handler = handler;
    server->loops = memory_allocate(count, sizeof *server->loops, error);
    if (server->loops == NULL || !porters_open(&server->porters, error)) return false;
    if (server->settings.has_fellows && !porters_open(&server->fellows_porters, error)) {
        return false;
    }
    for (; server->loop_count < count; server->loop_count++) {
        if (!loop_open(&server->loops[server->loop_count], server, error)) return false;
    }
    for (; server->started_count < count; server->started_count++) {
        Loop *loop = &server->loops[server->started_count];
        if (!thread_start(&loop->thread, loop_run, loop, error)) return false;
    }
    return server_watch_listener(server, EPOLL_CTL_ADD) ||
           error_set_errno(error, ERROR_SYSTEM, "could not wait for clients");
}

ServerCounts server_count(const Server *server) {
    ServerCounts counts = {.connections = atomic_load(&server->peer_count)};
    for (const Loop *loop = server->loops; loop < server->loops + server->loop_count; loop++) {
        counts.requests += atomic_load(&loop->requests);
        counts.refusals += atomic_load(&loop->refusals);
    }
    return counts;
}

void server_close(Server *server) {
    if (server == NULL) return;
    atomic_store(&server->is_closing, true);
    for (uint32_t at = 0; at < server->started_count; at++) {
        bell_ring(&server->loops[at].doorbell);
    }
    for (uint32_t at = 0; at < server->started_count; at++) {
        pthread_join(server->loops[at].thread, NULL);
    }
    if (server->porters.thread_count > 0) porters_close(&server->porters);
    if (server->fellows_porters.thread_count > 0) porters_close(&server->fellows_porters);
    for (uint32_t at = 0; at < server->loop_count; at++) {
        loop_close(&server->loops[at]);
    }
    if (server->listener >= 0) close(server->listener);
    memory_free(server->loops);
    memory_free(server);
}
