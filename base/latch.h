// latch.h: a flag that is raised once and that `poll` can wait for. Whatever blocks takes a latch
// named `stop`, and gives up with ERROR_STOPPED when it is raised. Any thread may use one.
#ifndef BASE_LATCH_H
#define BASE_LATCH_H

#include <stdatomic.h>

#include "base/error.h"

typedef struct {
    int descriptor; // Readable once the latch is raised. Poll it; never read it.
    int writer;
    atomic_bool raised;
} Latch;

MUST_CHECK bool latch_open(Latch *latch, Error *error);
void latch_close(Latch *latch);

void latch_raise(Latch *latch); // Safe in a signal handler.

static inline bool latch_is_raised(const Latch *latch) {
    return atomic_load(&latch->raised);
}

// Sleeps until the latch is raised, which makes it true, or the time has passed.
bool latch_wait(const Latch *latch, int64_t timeout_ms);

// False, with ERROR_STOPPED, if the latch is raised. A NULL one never is.
MUST_CHECK bool latch_check(const Latch *latch, Error *error);

#endif
