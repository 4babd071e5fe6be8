// threads.h: threads that cannot be mistaken about their stack size or their signals.
#ifndef BASE_THREADS_H
#define BASE_THREADS_H

#include <pthread.h>

#include "base/error.h"

enum { THREADS_MAX = 256 };

// The new thread blocks every signal, and its stack is deep enough for our deepest recursion on any
// libc. Join it with pthread_join.
MUST_CHECK bool thread_start(pthread_t *thread, void *(*run)(void *context), void *context,
                             Error *error);

// Calls `run` for each index below `count`, on up to `thread_count` threads, this one among them.
// Returns when all have ended, with the error of one that failed.
typedef bool ThreadTask(void *context, size_t index, Error *error);
MUST_CHECK bool threads_share(size_t count, uint32_t thread_count, ThreadTask *run, void *context,
                              Error *error);

// For a lock that is held briefly and is on the critical path: it tries for a moment before it
// sleeps, since waking a thread can take longer than the wait.
void mutex_lock_eagerly(pthread_mutex_t *mutex);

// The cores that this process may use, by its affinity and its control group's quota.
uint32_t threads_available(void);

#endif
