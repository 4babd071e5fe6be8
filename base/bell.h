// bell.h: wakes one thread that waits beside its latches. Unlike a latch it can ring again. Rings
// are not counted, so a waiter looks for its reason itself. Any thread may ring.
#ifndef BASE_BELL_H
#define BASE_BELL_H

#include "base/latch.h"

typedef struct {
    int descriptor; // Readable from a ring until the next hush.
} Bell;

MUST_CHECK bool bell_open(Bell *bell, Error *error);
void bell_close(Bell *bell);

void bell_ring(Bell *bell);
void bell_hush(Bell *bell); // For a waiter that polls the descriptor itself.

// Returns once the bell has rung since the last wait, a latch is raised, or the time has passed
// (-1: never). `interrupt` may be NULL.
void bell_wait(Bell *bell, const Latch *stop, const Latch *interrupt, int64_t timeout_ms);

#endif
