// context.h: what the parts of one file source share.
#ifndef ENGINE_FILE_CONTEXT_H
#define ENGINE_FILE_CONTEXT_H

#include <pthread.h>

#include "base/cpu.h"
#include "engine/file/ledger.h"
#include "engine/source/file.h"
#include "engine/source/preamble.h"

#define FILE_RECORD_BYTES_MAX (64 * MIB)
enum { FILE_PREAMBLES_MAX = 10000 };

typedef struct FileChunk FileChunk;
typedef struct FileInput FileInput;

typedef enum {
    FILE_WARNING_SUBFOLDER,
    FILE_WARNING_ENCODING,
    FILE_WARNING_TITLE,
    FILE_WARNING_LONE_CELL,
    FILE_WARNING_UNITS,
    FILE_WARNING_TOTALS,
    FILE_WARNING_LOST,
} FileWarning;

// Chunks take turns, in the order of their tickets, at the one step of loading that is not
// parallel.
typedef struct {
    uint32_t issued;
    atomic_uint serving, sleepers;
    pthread_cond_t passed;
    // These two belong to whoever has the turn.
    uint64_t offset; // The next record's LANE_OFFSET.
    Error fault;     // Once a chunk has failed, so do all that follow it.
} FileTurns;

typedef struct {
    Source source;
    FileOptions options;
    CpuLevel level;
    atomic_uint warned; // A bit for each FileWarning.

    // These belong to the caller of `sample` or `next`.
    Arena arena;
    const char *format_file; // The file that settled the source's format.
    Preamble **preambles;
    size_t preamble_count;
    bool keeps_ledger;
    FileLedger ledger;

    FileTurns turns;
    pthread_mutex_t lock; // For `turns.passed` and `spare`.
    FileChunk *spare;     // The latest released comes first, since a core's cache still holds it.
} FileContext;

// Each kind of warning is given once.
void file_warn(FileContext *context, FileWarning kind, const char *hint, const char *format, ...)
    PRINTF_LIKE(4, 5);

// Each returns the one preamble that says this, which lives as long as the source.
MUST_CHECK const Preamble *file_share_layout(FileContext *context, const CsvLayout *layout,
                                             Error *error);
MUST_CHECK const Preamble *file_share_schema(FileContext *context, Bytes text, Error *error);

void file_turn_await(FileContext *context, uint32_t ticket);
void file_turn_pass(FileContext *context);

#endif
