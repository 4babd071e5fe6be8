// job.h: one chunk on its way from the source to its turn.
#ifndef ENGINE_RUN_JOB_H
#define ENGINE_RUN_JOB_H

#include "engine/operator/work.h"

// A chunk can be as large as an Avro block or a Kafka batch, and each row in hand takes memory. So
// one with more records than this goes through in parts, each of which has its own turn.
enum { JOB_RECORDS_MAX = 1 << 18 };

typedef struct Job Job;

struct Job {
    // What the source gave. This part outlives a change of plan, when the job is done again.
    Chunk *chunk;   // NULL when the source had nothing to say, and time has passed.
    uint32_t first; // Records before this one have had their turn.
    bool loaded;
    bool source_failed; // After the chunk's records.
    bool has_outage;    // The source goes on trying.
    Error source_error; // Of either.
    uint32_t partition_count;
    bool caught_up;
    int64_t listened_ms; // See `Feed`.
    Standing standing;

    // What this plan has made of it.
    uint64_t ticket;
    uint32_t end; // Of the part in hand.
    bool done, skipped;
    bool failed; // Not by a record's fault.
    Error error;
    const Failure *misfit; // Why `misfit_record` needs a wider type; else NULL.
    uint32_t misfit_record;
    Batch *batches;
    uint32_t batch_count;
    int64_t watermark; // The stream's, after this chunk.
    Arena arena;
    Work work;

    Job *next;
};

static inline bool job_is_partial(const Job *job) {
    return job->chunk != NULL && job->end < job->chunk->count;
}

// Once the chunk is loaded: forgets what was made of an earlier part, and keeps its memory.
void job_begin(Job *job, Rejects *policy, uint32_t worker);

void job_release_chunk(Job *job, Source *source);
void job_destroy(Job *job, Source *source);

#endif
