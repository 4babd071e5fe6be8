#include "engine/run/job.h"

#include "base/memory.h"
#include "window/watermarks.h"

void job_begin(Job *job, Rejects *policy, uint32_t worker) {
    arena_reset(&job->arena);
    job->skipped = job->failed = false;
    job->misfit = NULL;
    job->batch_count = 0;
    job->watermark = WATERMARK_NONE;
    job->end = job->chunk == NULL ? 0 : MIN(job->chunk->count, job->first + JOB_RECORDS_MAX);
    bool is_whole = !job_is_partial(job);
    bundle_clear(&job->work.output);
    job->work = (Work){.worker = worker,
                       .arena = &job->arena,
                       .chunk_arena = &job->arena,
                       .caught_up = is_whole && job->caught_up,
                       .policy = policy,
                       .record_limit = UINT32_MAX,
                       .output = job->work.output};
    if (job->chunk == NULL) return;
    job->work.partition = job->chunk->partition;
    job->work.partition_count = job->partition_count;
    job->work.partition_caught_up = is_whole && (job->chunk->caught_up || job->chunk->last);
}

void job_release_chunk(Job *job, Source *source) {
    if (job->chunk != NULL) source->methods->release(source, job->chunk);
    job->chunk = NULL;
}

void job_destroy(Job *job, Source *source) {
    job_release_chunk(job, source);
    arena_release(&job->arena);
    bundle_release(&job->work.output);
    memory_free(job);
}
