#include "net/server/transport.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

static size_t transport_count(Transport *transport, ssize_t result) {
    transport->has_failed |= result < 0 && errno != EAGAIN && errno != EINTR;
    return result < 0 ? 0 : (size_t)result;
}

void transport_receive(Transport *transport, Buffer *input, size_t most) {
    uint8_t *room = buffer_reserve(input, most);
    transport->has_failed |= room == NULL;
    if (room == NULL) return;
    ssize_t result = recv(transport->descriptor, room, most, 0);
    transport->has_ended |= result == 0;
    input->size += transport_count(transport, result);
}

static size_t transport_write(Transport *transport, Bytes bytes) {
    if (bytes.size == 0) return 0;
    return transport_count(transport,
                           send(transport->descriptor, bytes.data, bytes.size, MSG_NOSIGNAL));
}

bool transport_send(Transport *transport, Bytes bytes) {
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

void transport_finish(Transport *transport) {
    transport->has_failed |= shutdown(transport->descriptor, SHUT_WR) != 0;
}

void transport_close(Transport *transport) {
    close(transport->descriptor);
    buffer_release(&transport->unsent);
}
