// settings.h: all that a user can say about how one query runs. It is fixed before the query
// starts, and outlives it.
#ifndef ENGINE_SETTINGS_H
#define ENGINE_SETTINGS_H

#include "engine/source/source.h"
#include "kproto/bound.h"
#include "kproto/settings.h"
#include "text/csv.h"

typedef struct {
    const char *name; // NULL for the main source, which names itself.
    const char *uri;
    bool is_table;
} InputSettings;

typedef struct {
    Bytes name; // Of the main source's column, or another source's name, a dot and its column.
    const Type *type;
} DeclaredColumn;

typedef enum { OUTPUT_JSON, OUTPUT_CSV, OUTPUT_TABLE } OutputKind;

// Takes the results as text, in order. ERROR_STOPPED means that nobody reads them any more.
typedef struct {
    bool (*write)(void *context, Bytes text, Error *error);
    void *context;
} ResultWriter;

typedef struct {
    InputSettings *inputs; // The main source first.
    uint32_t input_count;

    // How to read. The first three apply to the main source alone.
    FormatKind format;
    const char *schema_path;
    CsvOptions csv;
    DeclaredColumn *columns;
    uint32_t column_count;
    const char *registry_url, *registry_user, *registry_password;

    // What to read.
    KafkaSettings kafka;
    KafkaBound start, end;
    bool follow, continue_on_gap;
    int64_t broker_timeout_ms; // 0 for the defaults.
    size_t chunk_bytes;        // 0 for the default.

    // Time.
    bool watermarks;
    int64_t watermark_delay_us;
    int64_t idle_timeout_us; // 0: never.
    int64_t max_future_us;   // Negative: no limit.
    int64_t emit_every_us;

    // Results.
    OutputKind output;
    ResultWriter results;
    bool skip_bad_records;
    const char *dead_letter_path, *late_path;

    uint32_t worker_count;
    const Latch *stop;
    Warnings warnings;
} QuerySettings;

#endif
