// monitor.h: how a running query is getting on. Its workers write here, and any thread may look.
#ifndef ENGINE_MONITOR_H
#define ENGINE_MONITOR_H

#include <pthread.h>

#include "base/error.h"

typedef enum {
    COUNTER_ROWS_IN, // Records read, bad ones included.
    COUNTER_ROWS_OUT,
    COUNTER_LATE_DROPPED,
    COUNTER_WINDOWS_CLOSED,
    COUNTER_ROWS_FOLDED, // Rows that went into a window.
    COUNTERS_ALWAYS_SHOWN,
    COUNTER_BAD_RECORDS = COUNTERS_ALWAYS_SHOWN,
    COUNTER_FUTURE_ROWS, // Stamped too far ahead to move a watermark.
    COUNTER_TYPES_WIDENED,
    COUNTER_NULL_KEYS,          // Rows that a table or a GROUP BY dropped for having no key.
    COUNTER_FAILED_EXPRESSIONS, // Values that are NULL because computing them failed.
    COUNTER_COUNT,
} Counter;

typedef struct {
    uint64_t of[COUNTER_COUNT];
} Counters;

extern const char *const counter_names[COUNTER_COUNT];

// Where the main source has come to.
typedef struct {
    uint64_t lag;
    const char *lag_unit; // NULL until the source has been read from.
    bool has_watermark;
    int64_t watermark;
    int32_t waiting_for; // The partition that the watermark waits for, or -1.
} Standing;

typedef struct {
    Counters counters;
    Standing standing;
} Progress;

typedef struct {
    int64_t time_ms; // 0 for no remark.
    char text[400];
} Remark;

enum { BAD_RECORDS_KEPT = 5 };

// What its health is judged by. Times are those of `clock_steady_ms`.
typedef struct {
    int64_t turn_ms;  // When it began, or last took a turn, with or without rows.
    int64_t moved_ms; // The same, but only for a turn that read rows or had none left to read.
    uint64_t rows_per_second;          // Read in the last few seconds.
    uint64_t memory_bytes, disk_bytes; // Of its state.
    int64_t stream_time_ms; // Under ksqlDB's rules, the greatest time of a row so far; else 0.
    Remark outage;          // Renewed at each turn in which a source cannot be reached.
    Remark warning;
    Remark bad_records[BAD_RECORDS_KEPT]; // The newest first.
} Vitals;

typedef struct {
    int64_t time_ms;
    uint64_t rows;
} RateSample;

typedef struct {
    pthread_mutex_t lock;
    Progress progress;
    Vitals vitals;
    uint64_t rows_seen;
    RateSample samples[2];
} Monitor;

#define MONITOR_INITIALIZER \
    { .lock = PTHREAD_MUTEX_INITIALIZER }

void monitor_add(Monitor *monitor, const Counters *counters, const Standing *standing_or_null);
void monitor_restart(Monitor *monitor); // The input is to be read again, so its rows count anew.
void monitor_reset(Monitor *monitor, const Counters *counters); // Back to those of a commit.
Progress monitor_read(Monitor *monitor);

void monitor_begin(Monitor *monitor); // A run starts.
void monitor_note_state(Monitor *monitor, uint64_t memory_bytes, uint64_t disk_bytes,
                        int64_t time_ms);
void monitor_note_outage(Monitor *monitor, const Error *outage);
void monitor_note_warning(Monitor *monitor, const char *text);
void monitor_note_bad_record(Monitor *monitor, const Error *reason);
void monitor_take_remarks(Monitor *monitor,
                          const Vitals *other); // Those that are later than its own.
Vitals monitor_read_vitals(Monitor *monitor);

#endif
