#include "base/bell.h"

#include <limits.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

bool bell_open(Bell *bell, Error *error) {
    bell->descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    return bell->descriptor >= 0 ||
           error_set_errno(error, ERROR_SYSTEM, "could not create an event");
}

void bell_close(Bell *bell) {
    close(bell->descriptor);
}

void bell_ring(Bell *bell) {
    CHECK(eventfd_write(bell->descriptor, 1) == 0);
}

void bell_hush(Bell *bell) {
    eventfd_read(bell->descriptor, &(eventfd_t){0}); // It fails if there has been no ring.
}

void bell_wait(Bell *bell, const Latch *stop, const Latch *interrupt, int64_t timeout_ms) {
    struct pollfd awaited[] = {
        {.fd = bell->descriptor, .events = POLLIN},
        {.fd = stop->descriptor, .events = POLLIN},
        {.fd = interrupt == NULL ? -1 : interrupt->descriptor, .events = POLLIN},
    };
    poll(awaited, COUNT_OF(awaited), (int)MIN(timeout_ms, INT_MAX));
    bell_hush(bell);
}
