#include "engine/monitor.h"

const char *const counter_names[COUNTER_COUNT] = {
    [COUNTER_ROWS_IN] = "rows_in",           [COUNTER_ROWS_OUT] = "rows_out",
    [COUNTER_LATE_DROPPED] = "late_dropped", [COUNTER_WINDOWS_CLOSED] = "windows_closed",
    [COUNTER_ROWS_FOLDED] = "rows_folded",   [COUNTER_BAD_RECORDS] = "bad_records",
    [COUNTER_FUTURE_ROWS] = "future_rows",   [COUNTER_TYPES_WIDENED] = "types_widened",
    [COUNTER_NULL_KEYS] = "null_keys",       [COUNTER_FAILED_EXPRESSIONS] = "failed_expressions",
};

void monitor_add(Monitor *monitor, const Counters *counters, const Standing *standing_or_null) {
    pthread_mutex_lock(&monitor->lock);
    for (Counter counter = 0; counter < COUNTER_COUNT; counter++) {
        monitor->progress.counters.of[counter] += counters->of[counter];
    }
    if (standing_or_null != NULL) monitor->progress.standing = *standing_or_null;
    pthread_mutex_unlock(&monitor->lock);
}

void monitor_restart(Monitor *monitor) {
    pthread_mutex_lock(&monitor->lock);
    uint64_t widened = monitor->progress.counters.of[COUNTER_TYPES_WIDENED];
    monitor->progress = (Progress){.counters.of[COUNTER_TYPES_WIDENED] = widened};
    pthread_mutex_unlock(&monitor->lock);
}

Progress monitor_read(Monitor *monitor) {
    pthread_mutex_lock(&monitor->lock);
    Progress progress = monitor->progress;
    pthread_mutex_unlock(&monitor->lock);
    return progress;
}

void monitor_reset(Monitor *monitor, const Counters *counters) {
    pthread_mutex_lock(&monitor->lock);
    monitor->progress.counters = *counters;
    pthread_mutex_unlock(&monitor->lock);
}
