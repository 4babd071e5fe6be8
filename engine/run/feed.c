#include "engine/run/feed.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/value/calendar.h"
#include "base/windowing.h"

enum {
    TICK_MS_MIN = 10,
    TICK_MS_IDLE = 100, // While the clock can close windows.
    TICK_MS_MAX = 500,
    LISTENING_SLACK_MS = 150,
    HELD_BACK_WARNING_MS = 10000,
};

static void feed_close_source(const Input *input, Source *source) {
    if (input != NULL && source != input->source) source->methods->close(source);
}

Feed *feed_create(Input *input, Source *source, Error *error) {
    Feed *feed = memory_allocate(1, sizeof *feed, error);
    if (feed == NULL) {
        feed_close_source(input, source);
        return NULL;
    }
    *feed = (Feed){
        .input = input, .source = source, .ended = input == NULL, .asked_ms = clock_steady_ms()};
    if (input == NULL) return feed;
    const QuerySettings *settings = input->settings;
    feed->watermarks = (Watermarks){.delay_us = settings->watermark_delay_us,
                                    .idle_ms = (settings->idle_timeout_us + 999) / MILLISECOND_US,
                                    .watermark = WATERMARK_NONE};
    return feed;
}

static void feed_forget_place(Feed *feed) {
    for (Job *job = feed->returned, *next; job != NULL; job = next) {
        next = job->next;
        job_destroy(job, feed->source);
    }
    watermarks_release(&feed->watermarks);
    memory_free(feed->lags);
    *feed = (Feed){.input = feed->input,
                   .source = feed->source,
                   .ended = feed->input == NULL,
                   .is_rebuilt = feed->is_rebuilt,
                   .asked_ms = feed->asked_ms,
                   .watermarks = feed->watermarks,
                   .next = feed->next};
}

void feeds_destroy(Feed *first) {
    if (first == NULL) return;
    feeds_destroy(first->next);
    feed_forget_place(first);
    feed_close_source(first->input, first->source);
    memory_free(first);
}

bool feed_rewind(Feed *feed, Error *error) {
    feed_forget_place(feed);
    return feed->ended || feed->source->methods->rewind(feed->source, error);
}

// How long the source may stay silent before the query must look at the clock; -1 for ever.
static int64_t feed_tick_ms(const Feed *feed) {
    const QuerySettings *settings = feed->input->settings;
    bool commits = settings->commit.path != NULL || settings->commit.job_name != NULL;
    if (!feed->source->endless && !commits) return -1;
    int64_t tick_ms = MIN(settings->emit_every_us / MILLISECOND_US / 4, TICK_MS_MAX);
    if (commits || settings->coalesces) tick_ms = MIN(tick_ms, settings_interval_ms(settings) / 4);
    if (settings->idle_timeout_us > 0) tick_ms = MIN(tick_ms, TICK_MS_IDLE);
    return MAX(tick_ms, TICK_MS_MIN);
}

static bool feed_note_lag(Feed *feed, const Chunk *chunk, Error *error) {
    uint32_t count = feed->source->partition_count;
    if (count > feed->lag_count) {
        PartitionLag *lags = memory_resize(feed->lags, count, sizeof *lags, error);
        if (lags == NULL) return false;
        memset(lags + feed->lag_count, 0, (count - feed->lag_count) * sizeof *lags);
        feed->lags = lags;
        feed->lag_count = count;
    }
    PartitionLag *lag = &feed->lags[chunk->partition];
    PartitionLag now = {chunk->backlog, chunk->caught_up || chunk->last};
    feed->backlog += now.backlog - lag->backlog;
    feed->caught_up_count += (uint32_t)(now.caught_up - lag->caught_up);
    *lag = now;
    return true;
}

SourceStatus feed_next(Feed *feed, const Latch *interrupt, Job *job) {
    if (feed->ended) return SOURCE_END;
    Source *source = feed->source;
    int64_t tick_ms = feed_tick_ms(feed);
    Chunk *chunk = NULL;
    SourceStatus status =
        source->methods->next(source, tick_ms, interrupt, &chunk, &job->source_error);
    feed->ended = status == SOURCE_END;
    if (feed->ended || (status == SOURCE_FAILED && job->source_error.code == ERROR_STOPPED)) {
        return status;
    }
    job->chunk = status == SOURCE_CHUNK ? chunk : NULL;
    job->first = 0;
    job->loaded = false;
    job->source_failed = status == SOURCE_FAILED ||
                         (job->chunk != NULL && !feed_note_lag(feed, chunk, &job->source_error));
    job->has_outage = !job->source_failed && source->outage != NULL;
    if (job->has_outage) job->source_error = *source->outage;
    int64_t now_ms = clock_steady_ms();
    feed->listened_ms += MIN(now_ms - feed->asked_ms, tick_ms + LISTENING_SLACK_MS);
    feed->asked_ms = now_ms;
    job->listened_ms = feed->listened_ms;
    job->partition_count = source->partition_count;
    job->caught_up = feed->caught_up_count == source->partition_count;
    if (job->caught_up && source->endless) memory_return_freed(now_ms);
    job->standing =
        (Standing){.lag = feed->backlog, .lag_unit = source->backlog_unit, .waiting_for = -1};
    return SOURCE_CHUNK;
}

static void feed_warn_of_future(Feed *feed) {
    if (feed->warned_of_future) return;
    feed->warned_of_future = true;
    warnings_say(
        feed->input->settings->warnings, "check both clocks, or set --max-future off",
        "a row of \"%s\" is stamped further ahead of this host's clock than --max-future; such "
        "rows join their windows but move no watermark",
        feed->input->name);
}

static void feed_warn_of_holding(Feed *feed, int32_t slowest, int64_t now_ms) {
    const Watermarks *watermarks = &feed->watermarks;
    if (feed->warned_of_holding || !feed->source->endless || watermarks->idle_ms > 0 ||
        slowest < 0 || now_ms - watermarks->partitions[slowest].heard_ms < HELD_BACK_WARNING_MS) {
        return;
    }
    for (uint32_t partition = 0; partition < watermarks->partition_count; partition++) {
        feed->warned_of_holding |= watermarks->partitions[partition].watermark != WATERMARK_NONE;
    }
    if (!feed->warned_of_holding) return; // With no rows yet, nothing is held.
    warnings_say(feed->input->settings->warnings, "add --idle-partition-timeout 10s",
                 "partition %" PRId32
                 " of \"%s\" has been quiet for %d s, and holds back the results that "
                 "wait for its time to pass; --idle-partition-timeout lets them go",
                 slowest, feed->input->name, HELD_BACK_WARNING_MS / 1000);
}

static void feed_stamp_rows(Feed *feed, Job *job) {
    int64_t ahead_us = feed->input->settings->max_future_us;
    int64_t future_us = feed->source->endless && ahead_us >= 0
                            ? saturating_add(clock_wall_us(), ahead_us)
                            : INT64_MAX;
    const Chunk *chunk = job->chunk;
    uint64_t *future_rows = &job->work.counters.of[COUNTER_FUTURE_ROWS];
    for (uint32_t at = 0; at < job->batch_count; at++) {
        Batch *batch = &job->batches[at];
        *future_rows +=
            watermarks_stamp(&feed->watermarks, chunk->partition, batch->lanes[LANE_EVENT_TIME],
                             batch->selection, future_us, batch->lanes[LANE_WATERMARK]->integers);
    }
    if (*future_rows > 0) feed_warn_of_future(feed);
    bool is_whole = MIN(job->end, job->work.record_limit) == chunk->count && !job->source_failed;
    PartitionClock *clock = &feed->watermarks.partitions[chunk->partition];
    if (chunk->count > 0) clock->heard_ms = job->listened_ms;
    clock->caught_up = is_whole && chunk->caught_up;
    clock->finished = is_whole && chunk->last && !feed->input->settings->commit.pauses_at_end;
}

bool feed_stamp(Feed *feed, Job *job, Error *error) {
    Watermarks *watermarks = &feed->watermarks;
    if (!watermarks_extend(watermarks, job->partition_count, job->listened_ms, error)) return false;
    if (job->chunk != NULL) feed_stamp_rows(feed, job);
    job->watermark = watermarks_advance(watermarks, job->listened_ms);
    job->standing.has_watermark = job->watermark != WATERMARK_NONE;
    job->standing.watermark = job->watermark;
    job->standing.waiting_for = watermarks_slowest(watermarks, job->listened_ms);
    feed_warn_of_holding(feed, job->standing.waiting_for, job->listened_ms);
    return true;
}
