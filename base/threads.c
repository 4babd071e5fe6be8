#include "base/threads.h"

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>

#include "base/quota.h"

#define THREAD_STACK_BYTES (4 * MIB)

enum { EAGER_LOCK_ATTEMPTS = 1000 };

bool thread_start(pthread_t *thread, void *(*run)(void *context), void *context, Error *error) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_STACK_BYTES);
    sigset_t all, ours;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &ours);
    int failure = pthread_create(thread, &attributes, run, context);
    pthread_sigmask(SIG_SETMASK, &ours, NULL);
    pthread_attr_destroy(&attributes);
    return failure == 0 ||
           error_set(error, ERROR_SYSTEM, "could not start a thread: %s", strerror(failure));
}

typedef struct {
    size_t count;
    ThreadTask *run;
    void *context;
    atomic_size_t next;
    atomic_bool failed;
    Error *error;
} SharedTasks;

static void *threads_take_tasks(void *context) {
    SharedTasks *tasks = context;
    Error error;
    for (size_t index; !tasks->failed && (index = tasks->next++) < tasks->count;) {
        if (!tasks->run(tasks->context, index, &error) && !atomic_exchange(&tasks->failed, true)) {
            *tasks->error = error;
        }
    }
    return NULL;
}

bool threads_share(size_t count, uint32_t thread_count, ThreadTask *run, void *context,
                   Error *error) {
    SharedTasks tasks = {.count = count, .run = run, .context = context, .error = error};
    pthread_t threads[THREADS_MAX];
    size_t started = 0, wanted = MIN(MIN(count, thread_count), THREADS_MAX);
    Error ignored; // Fewer threads do the same work.
    while (started + 1 < wanted &&
           thread_start(&threads[started], threads_take_tasks, &tasks, &ignored)) {
        started++;
    }
    threads_take_tasks(&tasks);
    while (started > 0) {
        pthread_join(threads[--started], NULL);
    }
    return !tasks.failed;
}

void mutex_lock_eagerly(pthread_mutex_t *mutex) {
    for (int attempt = 0; attempt < EAGER_LOCK_ATTEMPTS; attempt++) {
        if (pthread_mutex_trylock(mutex) == 0) return;
        sched_yield();
    }
    pthread_mutex_lock(mutex);
}

uint32_t threads_available(void) {
    cpu_set_t allowed;
    int cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
    return (uint32_t)quota_cores(MIN(cores, THREADS_MAX));
}
