#include "engine/monitor.h"

#include <stdio.h>

#include "base/clock.h"

enum { RATE_SPAN_MS = 2000 };

const char *const counter_names[COUNTER_COUNT] = {
    [COUNTER_ROWS_IN] = "rows_in",           [COUNTER_ROWS_OUT] = "rows_out",
    [COUNTER_LATE_DROPPED] = "late_dropped", [COUNTER_WINDOWS_CLOSED] = "windows_closed",
    [COUNTER_ROWS_FOLDED] = "rows_folded",   [COUNTER_BAD_RECORDS] = "bad_records",
    [COUNTER_FUTURE_ROWS] = "future_rows",   [COUNTER_TYPES_WIDENED] = "types_widened",
    [COUNTER_NULL_KEYS] = "null_keys",       [COUNTER_FAILED_EXPRESSIONS] = "failed_expressions",
};

static void monitor_note_turn(Monitor *monitor) {
    int64_t now_ms = monitor->vitals.turn_ms = clock_steady_ms();
    uint64_t rows = monitor->progress.counters.of[COUNTER_ROWS_IN];
    if (rows != monitor->rows_seen || monitor->progress.standing.lag == 0) {
        monitor->vitals.moved_ms = now_ms;
    }
    monitor->rows_seen = rows;
    if (now_ms - monitor->samples[1].time_ms < RATE_SPAN_MS) return;
    monitor->samples[0] = monitor->samples[1];
    monitor->samples[1] = (RateSample){now_ms, rows};
}

// Rows that were counted before, as by a run that this one resumes, are no part of the rate.
static void monitor_start_rate(Monitor *monitor) {
    monitor->rows_seen = monitor->progress.counters.of[COUNTER_ROWS_IN];
    monitor->samples[0] = monitor->samples[1] = (RateSample){clock_steady_ms(), monitor->rows_seen};
}

void monitor_add(Monitor *monitor, const Counters *counters, const Standing *standing_or_null) {
    pthread_mutex_lock(&monitor->lock);
    for (Counter counter = 0; counter < COUNTER_COUNT; counter++) {
        monitor->progress.counters.of[counter] += counters->of[counter];
    }
    if (standing_or_null != NULL) monitor->progress.standing = *standing_or_null;
    monitor_note_turn(monitor);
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
    monitor_start_rate(monitor);
    pthread_mutex_unlock(&monitor->lock);
}

void monitor_begin(Monitor *monitor) {
    pthread_mutex_lock(&monitor->lock);
    monitor->vitals.turn_ms = monitor->vitals.moved_ms = clock_steady_ms();
    monitor_start_rate(monitor);
    pthread_mutex_unlock(&monitor->lock);
}

void monitor_note_state(Monitor *monitor, uint64_t memory_bytes, uint64_t disk_bytes,
                        int64_t time_ms) {
    pthread_mutex_lock(&monitor->lock);
    monitor->vitals.memory_bytes = memory_bytes;
    monitor->vitals.disk_bytes = disk_bytes;
    monitor->vitals.stream_time_ms = MAX(monitor->vitals.stream_time_ms, time_ms);
    pthread_mutex_unlock(&monitor->lock);
}

static void remark_set(Remark *remark, const char *text) {
    remark->time_ms = clock_steady_ms();
    snprintf(remark->text, sizeof remark->text, "%.*s", (int)sizeof remark->text - 1, text);
}

void monitor_note_outage(Monitor *monitor, const Error *outage) {
    char text[ERROR_TEXT_SIZE];
    error_text(outage, text);
    pthread_mutex_lock(&monitor->lock);
    remark_set(&monitor->vitals.outage, text);
    pthread_mutex_unlock(&monitor->lock);
}

void monitor_note_warning(Monitor *monitor, const char *text) {
    pthread_mutex_lock(&monitor->lock);
    remark_set(&monitor->vitals.warning, text);
    pthread_mutex_unlock(&monitor->lock);
}

void monitor_note_bad_record(Monitor *monitor, const Error *reason) {
    char text[ERROR_TEXT_SIZE];
    error_text(reason, text);
    pthread_mutex_lock(&monitor->lock);
    Remark *remarks = monitor->vitals.bad_records;
    memmove(remarks + 1, remarks, (BAD_RECORDS_KEPT - 1) * sizeof *remarks);
    remark_set(remarks, text);
    pthread_mutex_unlock(&monitor->lock);
}

void monitor_take_remarks(Monitor *monitor, const Vitals *other) {
    pthread_mutex_lock(&monitor->lock);
    Remark *remarks = monitor->vitals.bad_records;
    if (other->outage.time_ms > monitor->vitals.outage.time_ms) {
        monitor->vitals.outage = other->outage;
    }
    int64_t known_ms = remarks->time_ms;
    for (size_t at = BAD_RECORDS_KEPT; at-- > 0;) {
        if (other->bad_records[at].time_ms <= known_ms) continue;
        memmove(remarks + 1, remarks, (BAD_RECORDS_KEPT - 1) * sizeof *remarks);
        *remarks = other->bad_records[at];
    }
    pthread_mutex_unlock(&monitor->lock);
}

Vitals monitor_read_vitals(Monitor *monitor) {
    pthread_mutex_lock(&monitor->lock);
    Vitals vitals = monitor->vitals;
    RateSample since = monitor->samples[0];
    uint64_t rows = monitor->rows_seen - MIN(since.rows, monitor->rows_seen);
    pthread_mutex_unlock(&monitor->lock);
    int64_t span_ms = MAX(clock_steady_ms() - since.time_ms, 1);
    vitals.rows_per_second = rows * 1000 / (uint64_t)span_ms;
    return vitals;
}
