#include "cmd/reporter.h"

#include "base/clock.h"
#include "base/threads.h"

enum { LIVE_LINE_INTERVAL_MS = 500 }; // A query that is quicker than this shows none.

static void *reporter_run(void *context) {
    Reporter *reporter = context;
    bool as_json = reporter->json_interval_ms > 0;
    int64_t interval_ms = as_json ? reporter->json_interval_ms : LIVE_LINE_INTERVAL_MS;
    int64_t last_ms = clock_steady_ms();
    uint64_t last_rows = 0;
    while (!latch_wait(&reporter->done, interval_ms)) {
        Progress progress = monitor_read(reporter->monitor);
        int64_t now_ms = clock_steady_ms();
        uint64_t rows = progress.counters.of[COUNTER_ROWS_IN];
        uint64_t new_rows = rows >= last_rows ? rows - last_rows : rows; // It may have restarted.
        double seconds = (double)MAX(now_ms - last_ms, 1) / 1000;
        console_progress(reporter->console, &progress, (double)new_rows / seconds, as_json);
        last_ms = now_ms;
        last_rows = rows;
    }
    return NULL;
}

bool reporter_start(Reporter *reporter, Error *error) {
    if (!latch_open(&reporter->done, error)) return false;
    if (thread_start(&reporter->thread, reporter_run, reporter, error)) return true;
    latch_close(&reporter->done);
    return false;
}

void reporter_stop(Reporter *reporter) {
    latch_raise(&reporter->done);
    pthread_join(reporter->thread, NULL);
    latch_close(&reporter->done);
}
