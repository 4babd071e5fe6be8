#include "net/tls/stream.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "net/crypto/secret.h"

bool tls_stream_begin(TlsStream *stream, const TlsConfig *config, const char *host, Error *error) {
    *stream = (TlsStream){.descriptor = -1};
    uint8_t seed[TLS_SEED_SIZE];
    if (!secret_random(seed, sizeof seed, error)) return false;
    stream->session = tls_session_create(config, host, clock_wall_us() / 1000000, seed, error);
    secret_wipe(seed, sizeof seed);
    return stream->session != NULL;
}

// False, with `errno` set, if the connection is lost.
static bool stream_flush(const TlsStream *stream) {
    for (Bytes output; (output = tls_output(stream->session)).size > 0;) {
        ssize_t count = send(stream->descriptor, output.data, output.size, MSG_NOSIGNAL);
        if (count < 0 && errno != EINTR) return errno == EAGAIN;
        if (count > 0) tls_output_sent(stream->session, (size_t)count);
    }
    return true;
}

void tls_stream_end(TlsStream *stream) {
    if (stream->session == NULL) return;
    if (tls_established(stream->session)) {
        tls_close(stream->session);
        stream_flush(stream);
    }
    tls_session_release(stream->session);
    stream->session = NULL;
}

// `fault` is an errno, or 0 when the peer closed.
static bool stream_lose(const TlsStream *stream, int fault, Error *error) {
    errno = fault;
    if (tls_established(stream->session)) {
        return error_set_errno(error, ERROR_NETWORK, "the connection was lost");
    }
    error_set(error, ERROR_NETWORK, "the connection was closed during the handshake");
    return error_hint(
        error, "check that this port is meant for TLS, and whether it wants a client certificate");
}

// Reads until there is data, the kernel has no more or, with no room, the handshake is over.
static bool stream_pull(TlsStream *stream, uint8_t *room, size_t size, size_t *count,
                        Error *error) {
    TlsSession *session = stream->session;
    for (bool has_received = false;; has_received = true) {
        if (!tls_read(session, room, size, count, error)) {
            stream_flush(stream);
            return false;
        }
        if (*count > 0 ||
            (size == 0 && tls_established(session) && (has_received || tls_has_input(session)))) {
            return true;
        }
        if (tls_ended(session)) {
            stream->ended = true;
            return true;
        }
        size_t space;
        uint8_t *input = tls_input_room(session, &space);
        ssize_t result = recv(stream->descriptor, input, space, 0);
        if (result < 0 && errno == EAGAIN) return true;
        if (result < 0 && errno != EINTR) return stream_lose(stream, errno, error);
        if (result == 0 && !tls_established(session)) return stream_lose(stream, 0, error);
        if (result == 0) {
            stream->ended = stream->was_cut = true;
            return true;
        }
        if (result > 0) tls_input_added(session, (size_t)result);
    }
}

// A peer that refuses us says why and then closes, so the reason may be waiting to be read.
static bool stream_push(TlsStream *stream, Error *error) {
    if (stream_flush(stream)) return true;
    int fault = errno;
    size_t none;
    return stream_pull(stream, NULL, 0, &none, error) && stream_lose(stream, fault, error);
}

bool tls_stream_send(TlsStream *stream, Bytes bytes, size_t *count, Error *error) {
    *count = 0;
    if (!stream_push(stream, error)) return false;
    if (!tls_established(stream->session) && !stream_pull(stream, NULL, 0, count, error)) {
        return false;
    }
    do {
        size_t taken;
        if (!tls_write(stream->session, bytes_drop(bytes, *count), &taken, error)) return false;
        *count += taken;
        if (!stream_push(stream, error)) return false;
    } while (*count < bytes.size && tls_established(stream->session) &&
             tls_output(stream->session).size == 0);
    return true;
}

// A failure to send is not reported here: what the peer sent first can still be read.
bool tls_stream_receive(TlsStream *stream, uint8_t *room, size_t size, size_t *count,
                        Error *error) {
    if (!stream_pull(stream, room, size, count, error)) return false;
    stream_flush(stream);
    return true;
}

short tls_stream_events(const TlsStream *stream, short events) {
    if (!tls_established(stream->session)) events = POLLIN;
    return (short)(tls_output(stream->session).size > 0 ? events | POLLOUT : events);
}
