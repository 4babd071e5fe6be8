#include "base/threads.h"

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>

#include "base/file.h"
#include "base/value/number.h"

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

// The number at `position` among a small file's words, or 0.
static int64_t cgroup_number(Bytes folder, const char *name, int position) {
    Buffer path = {0}, contents = {0};
    buffer_printf(&path, "/sys/fs/cgroup%.*s/%s", (int)folder.size, folder.data, name);
    Error ignored; // No file, no limit.
    int64_t number = 0;
    if (!path.failed && file_read_all(buffer_text(&path), KIB, &contents, &ignored)) {
        Bytes rest = bytes_trim(buffer_bytes(&contents)), word = rest;
        for (; position >= 0; position--) {
            bytes_cut(&rest, ' ', &word);
        }
        if (!number_parse_int64(word, &number)) number = 0;
    }
    buffer_release(&path);
    buffer_release(&contents);
    return number;
}

static int64_t cgroup_limit_cores(int64_t cores, int64_t quota, int64_t period) {
    return quota > 0 && period > 0 ? MIN(cores, (quota - 1) / period + 1) : cores;
}

// Version 2 limits our group and each one above it. Version 1 is read as a container shows it.
static int64_t cgroup_cores(int64_t cores) {
    cores = cgroup_limit_cores(cores, cgroup_number(BYTES("/cpu"), "cpu.cfs_quota_us", 0),
                               cgroup_number(BYTES("/cpu"), "cpu.cfs_period_us", 0));
    Buffer groups = {0};
    Error ignored;
    bool known = file_read_all("/proc/self/cgroup", 64 * KIB, &groups, &ignored);
    for (Bytes rest = buffer_bytes(&groups), line; known && rest.size > 0;) {
        bytes_cut(&rest, '\n', &line);
        if (!bytes_start_with(line, BYTES("0::"))) continue;
        Bytes path = bytes_drop(line, 3);
        for (size_t size = 0; size <= path.size; size++) {
            if (size < path.size && path.data[size] != '/') continue;
            Bytes folder = bytes_take(path, size);
            cores = cgroup_limit_cores(cores, cgroup_number(folder, "cpu.max", 0),
                                       cgroup_number(folder, "cpu.max", 1));
        }
    }
    buffer_release(&groups);
    return cores;
}

uint32_t threads_available(void) {
    cpu_set_t allowed;
    int cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
    return (uint32_t)cgroup_cores(MIN(cores, THREADS_MAX));
}
