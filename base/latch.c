#include "base/latch.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <unistd.h>

#include "base/clock.h"

bool latch_open(Latch *latch, Error *error) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0) {
        return error_set_errno(error, ERROR_SYSTEM, "could not create a pipe");
    }
    latch->descriptor = ends[0];
    latch->writer = ends[1];
    atomic_init(&latch->raised, false);
    return true;
}

void latch_close(Latch *latch) {
    close(latch->descriptor);
    close(latch->writer);
}

void latch_raise(Latch *latch) {
    if (atomic_exchange(&latch->raised, true)) return;
    CHECK(write(latch->writer, "", 1) == 1); // The pipe is empty, so one byte fits.
}

bool latch_wait(const Latch *latch, int64_t timeout_ms) {
    int64_t start_ms = clock_steady_ms(), left_ms = timeout_ms;
    while (!latch_is_raised(latch) && left_ms > 0) {
        struct pollfd readable = {.fd = latch->descriptor, .events = POLLIN};
        poll(&readable, 1, (int)MIN(left_ms, INT_MAX));
        left_ms = timeout_ms - (clock_steady_ms() - start_ms);
    }
    return latch_is_raised(latch);
}

bool latch_check(const Latch *latch, Error *error) {
    return latch == NULL || !latch_is_raised(latch) ||
           error_set(error, ERROR_STOPPED, "asked to stop");
}
