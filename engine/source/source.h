// source.h: where records come from. A source hands out chunks, one caller at a time and cheaply;
// the workers that took them then load them in parallel, which is where the reading, checking,
// decompressing and splitting belong. A partition's chunks come in order, and a record never spans
// two. A source starts no thread.
#ifndef ENGINE_SOURCE_SOURCE_H
#define ENGINE_SOURCE_SOURCE_H

#include "base/batch.h"
#include "base/latch.h"

// What a chunk should hold once loaded, where the source can choose: it fits a core's own cache.
#define CHUNK_BYTES (256 * KIB)

// Checkpoints hold these numbers.
typedef enum { FORMAT_UNKNOWN, FORMAT_JSON, FORMAT_AVRO, FORMAT_CSV, FORMAT_PROTOBUF } FormatKind;

// What a file says about its records before they begin: a CSV header, an Avro container's schema.
typedef struct Preamble Preamble;

// A source embeds this at the start of its own chunk.
typedef struct {
    // Set by `next`. A chunk may have no records, and only bring this news.
    uint32_t partition;
    bool caught_up;   // The source has confirmed that, for now, nothing follows in this partition.
                      // When it can no longer say so (an outage), a chunk comes with this false.
    bool last;        // Nothing will ever follow in this partition.
    uint64_t backlog; // Records or bytes known to follow in this partition; see `backlog_unit`.

    // Set by `load`, and alive until `release`. Tombstones, empty values and blank lines are left
    // out, unless the source was asked to keep them. The values are padded, and may be read but not
    // changed.
    uint32_t count;
    const Bytes *values;
    const bool *tombstones;   // Which empty values are null ones; NULL if none is.
    const Bytes *schema_ids;  // Each record's `__value_schema_id` header; NULL if none has one.
    const Preamble *preamble; // NULL if there is none. It lives as long as the source.
} Chunk;

// Where a record is, in its user's terms: either `topic` or `file` is set.
typedef struct {
    const char *topic;
    int32_t partition;
    int64_t offset;
    const char *file;
    int64_t line; // Or, in a binary file, the record's number. From 1.
} Place;

typedef enum { SOURCE_CHUNK, SOURCE_QUIET, SOURCE_END, SOURCE_FAILED } SourceStatus;

typedef struct Source Source;

// Is shown loaded chunks, and sets `enough` to see no more.
typedef struct {
    bool (*visit)(void *context, const Chunk *chunk, bool *enough, Error *error);
    void *context;
} Sampler;

typedef struct {
    // Shows the sampler the first records that `next` will bring: at least `count` if there are so
    // many, from every partition (or a spread of the files), and the same ones on every run. An
    // endless source with no records waits for the first, and not for `count`. A pipe keeps what
    // it read, and stops early at a limit. Call it only while no chunk is out, before the first
    // `next` or `rewind`'s; UINT64_MAX shows all that there is now.
    bool (*sample)(Source *source, uint64_t count, Sampler sampler, Error *error);

    // One caller at a time. Gives SOURCE_QUIET after `timeout_ms` with nothing to say (-1: wait),
    // using no CPU meanwhile, and fails with ERROR_STOPPED as soon as the source's `stop` latch or
    // `interrupt` is raised, after which it can be called again with nothing lost.
    SourceStatus (*next)(Source *source, int64_t timeout_ms, const Latch *interrupt, Chunk **chunk,
                         Error *error);

    // The rest may be called from any thread, while another is inside `next`, but only by one at a
    // time for one chunk.

    // Called once for every chunk, promptly, even when the run is ending: it may wait for a step in
    // the loading of the chunk before. If it fails, `count` is the sound records before the fault.
    bool (*load)(Source *source, Chunk *chunk, Error *error);

    // Adds the source's lanes among `lanes` (LANE_PARTITION and those after it) to a batch whose
    // row 0 is the chunk's record `first`. Those that it does not have are left absent.
    bool (*add_lanes)(Source *source, const Chunk *chunk, uint32_t first, LaneSet lanes,
                      Batch *batch, Arena *arena, Error *error);

    Place (*locate)(Source *source, const Chunk *chunk, uint32_t record);
    void (*release)(Source *source, Chunk *chunk);

    // Goes back to the start, keeping the same ends. No chunk may be out. Needs `can_rewind`.
    bool (*rewind)(Source *source, Error *error);

    void (*close)(Source *source);

    // With `can_resume`, a later run can go on where this one is. No chunk is out during any of
    // these. `resume` comes before the first `next`, with what `save` appended or with no bytes.
    // What has been lost since is ERROR_DATA_LOST, then or later. `save` appends the place after
    // all chunks so far.
    bool (*resume)(Source *source, Bytes place, Error *error);
    bool (*save)(Source *source, Buffer *place, Error *error);

    // Shows that place, now committed, to whoever watches the job's lag. May be NULL even so.
    void (*announce)(Source *source, const char *job);
} SourceMethods;

// A source embeds this at the start of its own struct.
struct Source {
    const SourceMethods *methods;
    const char *name;         // What FROM calls it: the topic, the file's stem or "stdin".
    const char *backlog_unit; // "records" or "bytes".
    FormatKind format;        // What the source had to find out to split its records, if anything.
    bool endless, can_rewind, can_resume;
    uint32_t partition_count; // It may grow inside `next`, before any chunk that follows the news.
    const Error *outage; // Set by `next` while some of the source cannot be reached; else NULL.
};

#endif
