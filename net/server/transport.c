#include "net/server/transport.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

static size_t transport_count(Transport *transport, ssize_t result) {
    transport->has_failed |= result < 0 && errno != EAGAIN && errno != EINTR;
    return result < 0 ? 0 : (size_t)result;
}

static size_t transport_write(Transport *transport, Bytes bytes) {
    if (bytes.size == 0) return 0;
    return transport_count(transport,
                           send(transport->descriptor, bytes.data, bytes.size, MSG_NOSIGNAL));
}

static bool transport_put(Transport *transport, Bytes bytes) {
    Buffer *unsent = &transport->unsent;
    size_t count;
    if (unsent->size == 0) {
        count = transport_write(transport, bytes);
        if (count < bytes.size) buffer_append(unsent, bytes_drop(bytes, count));
    } else {
        buffer_append(unsent, bytes);
        count = transport_write(transport, buffer_bytes(unsent));
        buffer_consume(unsent, count);
        if (unsent->size == 0) buffer_release(unsent);
    }
    transport->has_failed |= unsent->failed;
    return count > 0;
}

static bool transport_put_records(Transport *transport) {
    Bytes records = tls_output(transport->tls.session);
    bool has_moved = transport_put(transport, records);
    tls_output_sent(transport->tls.session, records.size);
    return has_moved;
}

// Before the handshake has ended, the only thing to say is goodbye, and it is dropped.
bool transport_send(Transport *transport, Bytes bytes) {
    TlsSession *session = transport->tls.session;
    if (session == NULL) return transport_put(transport, bytes);
    bool has_moved = false;
    size_t count;
    do {
        transport->has_failed |= !tls_write(session, bytes, &count, &(Error){0});
        has_moved |= transport_put_records(transport);
        bytes = bytes_drop(bytes, count);
    } while (bytes.size > 0 && count > 0);
    return has_moved;
}

static size_t transport_read(Transport *transport, uint8_t *room, size_t size) {
    ssize_t result = recv(transport->descriptor, room, size, 0);
    transport->has_ended |= result == 0;
    return transport_count(transport, result);
}

static size_t transport_read_records(Transport *transport, uint8_t *room, size_t size) {
    TlsSession *session = transport->tls.session;
    size_t space, count;
    uint8_t *input = tls_input_room(session, &space);
    if (space > 0) tls_input_added(session, transport_read(transport, input, space));
    bool is_sound = tls_read(session, room, size, &count, &(Error){0});
    if (tls_output(session).size > 0) transport_put_records(transport);
    transport->has_ended |= tls_ended(session);
    transport->has_failed |= !is_sound;
    return count;
}

void transport_receive(Transport *transport, Buffer *input, size_t most) {
    uint8_t *room = buffer_reserve(input, most);
    transport->has_failed |= room == NULL;
    if (room == NULL) return;
    input->size += (transport->tls.session != NULL ? transport_read_records
                                                   : transport_read)(transport, room, most);
}

static void transport_say_goodbye(Transport *transport) {
    if (transport->tls.session == NULL) return;
    tls_close(transport->tls.session);
    transport_put_records(transport);
}

void transport_finish(Transport *transport) {
    transport_say_goodbye(transport);
    transport->has_failed |= shutdown(transport->descriptor, SHUT_WR) != 0;
}

void transport_close(Transport *transport) {
    if (!transport->has_failed) transport_say_goodbye(transport);
    tls_session_release(transport->tls.session);
    close(transport->descriptor);
    buffer_release(&transport->unsent);
}
