#include "base/bell.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <unistd.h>

bool bell_open(Bell *bell, Error *error) {
    return latch_open(&bell->pipe, error);
}

void bell_close(Bell *bell) {
    latch_close(&bell->pipe);
}

void bell_ring(Bell *bell) {
    CHECK(write(bell->pipe.writer, "", 1) == 1 || errno == EAGAIN); // A full pipe wakes as well.
}

void bell_wait(Bell *bell, const Latch *stop, const Latch *interrupt, int64_t timeout_ms) {
    struct pollfd awaited[] = {
        {.fd = bell->pipe.descriptor, .events = POLLIN},
        {.fd = stop->descriptor, .events = POLLIN},
        {.fd = interrupt == NULL ? -1 : interrupt->descriptor, .events = POLLIN},
    };
    poll(awaited, COUNT_OF(awaited), (int)MIN(timeout_ms, INT_MAX));
    uint8_t rings[64];
    while (read(bell->pipe.descriptor, rings, sizeof rings) == sizeof rings) {
    }
}
