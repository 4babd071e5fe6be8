// settings.h: all that a user can say about how one query runs. It is fixed before the query
// starts, and outlives it.
#ifndef ENGINE_SETTINGS_H
#define ENGINE_SETTINGS_H

#include "base/fence.h"
#include "base/storage.h"
#include "engine/file/frontier.h"
#include "engine/registry.h"
#include "engine/run/crew.h"
#include "engine/source/source.h"
#include "kproto/consumer.h"
#include "kproto/settings.h"
#include "sql/definition.h"
#include "sql/plan.h"
#include "sql/structure/structure.h"
#include "text/csv.h"

typedef struct Tap Tap;   // See engine/operator/tap.h.
typedef struct Task Task; // See engine/cluster/task.h.

typedef struct {
    const char *name; // NULL for the main source, which names itself.
    const char *uri;
    bool is_table; // Read whole before the query starts, to be looked up.

    // A named stream or table is read as it was declared, tombstones included, with no sample.
    const Definition *definition;
    KafkaBound start, end; // With a definition, in place of the query's.
    bool is_transient;     // It is read for a client, and not by a persistent query.

    KafkaShare share; // These two are as in engine/source/kafka.h.
    uint32_t fixed_count;
    // If this is set, it opens the source in place of `uri`. The query closes it.
    Source *(*open)(void *context, const Latch *stop, Error *error);
    void *context;
} InputSettings;

typedef struct {
    Bytes name; // Of the main source's column, or another source's name, a dot and its column.
    const Type *type;
} DeclaredColumn;

typedef enum { OUTPUT_JSON, OUTPUT_CSV, OUTPUT_TABLE, OUTPUT_AVRO } OutputKind;

// Takes the results as text, in order. ERROR_STOPPED means that nobody reads them any more.
typedef struct {
    bool (*write)(void *context, Bytes text, Error *error);
    void *context;
} ResultWriter;

typedef struct {
    const char *uri; // A topic or a file. NULL or "-" for the query's `results`.

    // The plan's rows are this stream's or table's messages. With no `uri`, they come to `results`
    // packed as in kproto/message.h.
    const Definition *definition;

    Structure structure; // Settled. A definition has its own.

    // For all the topics that the query writes, which are on one cluster.
    KafkaSettings kafka;
    const char *registry_url; // NULL for the sources' registry.
    RegistryAccess registry_access;

    // For a topic that must be created; 0 and NULL for the broker's defaults.
    int32_t partition_count, replica_count;
    const char *cleanup_policy;
} SinkSettings;

typedef struct {
    const char *path;     // The checkpoint's folder; NULL for none.
    const char *job_name; // NULL for a random one, which the checkpoint keeps.
    int64_t interval_ms;  // Between commits; 0 for the default.
    // At the ends of its inputs the query commits and stops, as if it had been asked to, and a
    // later run goes on from there to newer ends. No window closes for that.
    bool pauses_at_end;
    Frontier *frontier; // The query's own, if it is one of several; else NULL.
} CommitSettings;

typedef struct {
    InputSettings *inputs; // The main source first.
    uint32_t input_count;
    bool ksql_rules;      // The query is bound under ksqlDB's rules.
    const PlanNode *plan; // Bound beforehand over inputs that have definitions; else NULL.

    // How to read. The first three apply to the main source alone.
    FormatKind format;
    const char *schema_path, *schema_message;
    CsvOptions csv;
    EnvelopeKind envelope;   // The main source's too,
    const char *primary_key; // and for its tables: names with commas between, or NULL.
    DeclaredColumn *columns;
    uint32_t column_count;
    const char *registry_url;
    RegistryAccess registry_access;
    bool reads_length_frames; // Avro messages may be in Striim's frames.
    Registry *registry;       // One that several queries share, in place of the URL's; else NULL.

    // What to read.
    const Fence *fence; // For the definitions that are fenced. NULL lets none through.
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
    bool writes_tabs; // In OUTPUT_CSV, for commas.
    ResultWriter results;
    SinkSettings sink;
    Tap *tap;              // May be NULL.
    bool coalesces;        // Of a key's updates between two commits, only the last need come out.
    bool discards_results; // The run is only to build state.
    bool skip_bad_records;
    ErrorCode unskipped_code; // A bad record with this code fails the query even so.
    const char *dead_letter_path, *late_path;

    // State.
    CommitSettings commit;
    const Task *task;            // The run is this part of a query in a cluster; else NULL.
    uint64_t state_memory_bytes; // 0 for the default.
    const char *spill_path;      // NULL for the default.
    Storage *storage;            // NULL for the host's.

    uint32_t worker_count;
    // If this is set, a source has one thread of its own, and the crew's while it has a backlog.
    Crew *crew;
    const Latch *stop;
    Warnings warnings;
} QuerySettings;

#define PATIENCE_MS_MAX ((int64_t)1 << 48) // For ever, and yet safe to add to the clock.

// How long an outage is borne before a broker has ever answered, and after: INT64_MAX for ever.
int64_t settings_start_patience_ms(const QuerySettings *settings);
int64_t settings_patience_ms(const QuerySettings *settings);

int64_t settings_interval_ms(const QuerySettings *settings); // Between commits.
Storage *settings_storage(const QuerySettings *settings);

// `url` is the settings' `registry_url` or their sink's, and each has its own access.
MUST_CHECK Registry *settings_open_registry(const QuerySettings *settings, const char *url,
                                            Error *error);

#endif
