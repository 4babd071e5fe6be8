#include "net/socket.h"

#include <errno.h>
#include <limits.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "net/lookup.h"
#include "net/tls/stream.h"

enum {
    SOCKET_ATTEMPT_MS = 2000, // How long a silent address may keep the host's next one waiting.
    SOCKET_KEEPALIVE_S = 60,  // Well inside the time after which middleboxes forget a connection.
    SOCKET_SKIP_BYTES = 32 * 1024,
};

struct Socket {
    Address address;
    Lookup *lookup; // While the name is being looked up.
    Endpoints endpoints;
    size_t tried;
    int fault;      // Why the first address failed: it is the likeliest to be the one meant.
    int descriptor; // -1 between attempts.
    int64_t attempt_ends_ms;
    bool connected, ended;
    TlsStream tls; // With no session on a plain socket.
};

Socket *socket_open(const Address *address, Error *error) {
    Socket *socket = memory_allocate(1, sizeof *socket, error);
    if (socket == NULL) return NULL;
    socket->address = *address;
    socket->descriptor = -1;
    socket->attempt_ends_ms = DEADLINE_NEVER;
    if (lookup_at_once(address, &socket->endpoints)) return socket;
    socket->lookup = lookup_start(address, error);
    if (socket->lookup != NULL) return socket;
    memory_free(socket);
    return NULL;
}

Socket *socket_open_as(const Address *address, const char *host, const TlsConfig *tls,
                       Error *error) {
    Socket *socket = socket_open(address, error);
    if (socket == NULL || tls == NULL || tls_stream_begin(&socket->tls, tls, host, error)) {
        return socket;
    }
    socket_close(socket);
    return NULL;
}

const TlsSession *socket_tls(const Socket *socket) {
    return socket->tls.session;
}

void socket_close(Socket *socket) {
    if (socket == NULL) return;
    lookup_release(socket->lookup);
    tls_stream_end(&socket->tls);
    if (socket->descriptor >= 0) close(socket->descriptor);
    memory_free(socket);
}

// Returns a descriptor that is connecting, or -1 with `errno` set. The options are only wishes.
static int socket_dial(const Endpoint *endpoint) {
    int family = endpoint->any.sa_family;
    int descriptor = socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (descriptor < 0) return -1;
    setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    setsockopt(descriptor, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    setsockopt(descriptor, IPPROTO_TCP, TCP_KEEPIDLE, &(int){SOCKET_KEEPALIVE_S}, sizeof(int));
    socklen_t size = family == AF_INET ? sizeof endpoint->v4 : sizeof endpoint->v6;
    if (connect(descriptor, &endpoint->any, size) == 0 || errno == EINPROGRESS) return descriptor;
    int fault = errno;
    close(descriptor);
    errno = fault;
    return -1;
}

// 0 once connected, EINPROGRESS while it may yet be, or why not.
static int socket_attempt_result(const Socket *socket) {
    struct pollfd entry = {.fd = socket->descriptor, .events = POLLOUT};
    if (poll(&entry, 1, 0) <= 0) {
        return clock_steady_ms() < socket->attempt_ends_ms ? EINPROGRESS : ETIMEDOUT;
    }
    int fault = 0;
    socklen_t size = sizeof fault;
    return getsockopt(socket->descriptor, SOL_SOCKET, SO_ERROR, &fault, &size) == 0 ? fault : errno;
}

static bool socket_try_endpoints(Socket *socket, Error *error) {
    while (socket->descriptor >= 0 || socket->tried < socket->endpoints.count) {
        if (socket->descriptor < 0) {
            bool is_last = socket->tried + 1 == socket->endpoints.count;
            socket->attempt_ends_ms =
                is_last ? DEADLINE_NEVER : clock_steady_ms() + SOCKET_ATTEMPT_MS;
            socket->descriptor = socket_dial(&socket->endpoints.items[socket->tried++]);
        }
        int fault = socket->descriptor < 0 ? errno : socket_attempt_result(socket);
        socket->connected = fault == 0;
        socket->tls.descriptor = socket->descriptor;
        if (fault == 0 || fault == EINPROGRESS) return true;
        if (socket->fault == 0) socket->fault = fault;
        if (socket->descriptor >= 0) close(socket->descriptor);
        socket->descriptor = -1;
    }
    errno = socket->fault;
    return error_set_errno(error, ERROR_NETWORK, "could not connect to %s",
                           address_name(&socket->address).text);
}

static bool socket_establish(Socket *socket, Error *error) {
    if (socket->connected) return true;
    if (socket->lookup != NULL) {
        if (!lookup_collect(socket->lookup, &socket->endpoints, error)) return false;
        if (socket->endpoints.count == 0) return true;
        lookup_release(socket->lookup);
        socket->lookup = NULL;
    }
    return socket_try_endpoints(socket, error);
}

static bool socket_count_moved(const Socket *socket, ssize_t result, size_t *count, Error *error) {
    if (result >= 0) *count = (size_t)result;
    if (result >= 0 || errno == EAGAIN || errno == EINTR) return true;
    int fault = errno;
    AddressName name = address_name(&socket->address);
    errno = fault;
    return error_set_errno(error, ERROR_NETWORK, "lost the connection to %s", name.text);
}

static bool socket_blame_tls(const Socket *socket, Error *error) {
    return error_wrap(error, "TLS with %s failed", address_name(&socket->address).text);
}

bool socket_send(Socket *socket, Bytes bytes, size_t *count, Error *error) {
    *count = 0;
    if (!socket_establish(socket, error)) return false;
    if (!socket->connected) return true;
    if (socket->tls.session != NULL) {
        return tls_stream_send(&socket->tls, bytes, count, error) ||
               socket_blame_tls(socket, error);
    }
    ssize_t result = send(socket->descriptor, bytes.data, bytes.size, MSG_NOSIGNAL);
    return socket_count_moved(socket, result, count, error);
}

// Anyone on the way can end a connection, so only the server's notice proves that nothing is
// missing.
static bool socket_take_secure(Socket *socket, uint8_t *room, size_t size, size_t *count,
                               Error *error) {
    if (!tls_stream_receive(&socket->tls, room, size, count, error)) {
        return socket_blame_tls(socket, error);
    }
    socket->ended = socket->tls.ended && !socket->tls.was_cut;
    return !socket->tls.was_cut ||
           error_set(error, ERROR_NETWORK, "%s closed the connection with no notice",
                     address_name(&socket->address).text);
}

static bool socket_take(Socket *socket, uint8_t *room, size_t size, int flags, size_t *count,
                        Error *error) {
    *count = 0;
    if (!socket_establish(socket, error)) return false;
    if (!socket->connected) return true;
    if (socket->tls.session != NULL) return socket_take_secure(socket, room, size, count, error);
    if (size == 0) return true;
    ssize_t result = recv(socket->descriptor, room, size, flags);
    socket->ended = result == 0;
    return socket_count_moved(socket, result, count, error);
}

bool socket_receive(Socket *socket, uint8_t *room, size_t size, size_t *count, Error *error) {
    return socket_take(socket, room, size, 0, count, error);
}

bool socket_skip(Socket *socket, size_t size, size_t *count, Error *error) {
    uint8_t room[SOCKET_SKIP_BYTES]; // Linux leaves it untouched, but emulators want it to exist.
    return socket_take(socket, room, MIN(size, sizeof room), MSG_TRUNC, count, error);
}

bool socket_connected(const Socket *socket) {
    return socket->connected;
}

bool socket_ended(const Socket *socket) {
    return socket->ended;
}

struct pollfd socket_interest(const Socket *socket, short events) {
    if (socket->lookup != NULL) {
        return (struct pollfd){.fd = lookup_descriptor(socket->lookup), .events = POLLIN};
    }
    if (socket->tls.session != NULL) events = tls_stream_events(&socket->tls, events);
    if (!socket->connected) events = POLLOUT;
    return (struct pollfd){.fd = socket->descriptor, .events = events};
}

int64_t socket_wake_ms(const Socket *socket) {
    if (socket->tls.session != NULL && tls_has_input(socket->tls.session)) return 0;
    return socket->connected ? DEADLINE_NEVER : socket->attempt_ends_ms;
}

bool poll_until(struct pollfd *entries, size_t count, int64_t deadline_ms, Error *error) {
    int64_t now_ms = clock_steady_ms();
    int64_t left_ms = deadline_ms > now_ms ? deadline_ms - now_ms : 0;
    if (poll(entries, (nfds_t)count, (int)MIN(left_ms, INT_MAX)) >= 0 || errno == EINTR) {
        return true;
    }
    return error_set_errno(error, ERROR_SYSTEM, "could not wait for the network");
}

static bool socket_wait(const Socket *socket, short events, int64_t deadline_ms, const Latch *stop,
                        Error *error) {
    if (clock_steady_ms() >= deadline_ms) {
        return error_set(error, ERROR_NETWORK, "timed out %s %s",
                         socket->connected        ? "waiting for"
                         : socket->lookup != NULL ? "looking up"
                                                  : "connecting to",
                         address_name(&socket->address).text);
    }
    struct pollfd entries[] = {socket_interest(socket, events),
                               {.fd = stop == NULL ? -1 : stop->descriptor, .events = POLLIN}};
    int64_t wake_ms =
        socket->connected && events == POLLOUT ? DEADLINE_NEVER : socket_wake_ms(socket);
    return poll_until(entries, COUNT_OF(entries), MIN(deadline_ms, wake_ms), error) &&
           (stop == NULL || latch_check(stop, error));
}

bool socket_send_all(Socket *socket, Bytes bytes, int64_t deadline_ms, const Latch *stop,
                     Error *error) {
    for (;;) {
        size_t count;
        if (!socket_send(socket, bytes, &count, error)) return false;
        bytes = bytes_drop(bytes, count);
        bool is_held = socket->tls.session != NULL && tls_output(socket->tls.session).size > 0;
        if (bytes.size == 0 && !is_held) return true;
        if (!socket_wait(socket, POLLOUT, deadline_ms, stop, error)) return false;
    }
}

bool socket_receive_some(Socket *socket, uint8_t *room, size_t size, size_t *count,
                         int64_t deadline_ms, const Latch *stop, Error *error) {
    for (;;) {
        if (!socket_receive(socket, room, size, count, error)) return false;
        if (*count > 0 || socket->ended) return true;
        if (!socket_wait(socket, POLLIN, deadline_ms, stop, error)) return false;
    }
}
