// Saving a run in its checkpoint. resuming.c is the way back.
#include "engine/operator/tap.h"
#include "engine/run/run.h"

static bool source_mark(const Input *input, Source *source, FeedMark *mark, Arena *arena,
                        Error *error) {
    *mark = (FeedMark){bytes_of(input->name), input_is_topic(input), .watermark = WATERMARK_NONE};
    Buffer place = {0};
    bool saved = source->methods->save(source, &place, error);
    return arena_keep_buffer(arena, &place, &mark->place, error) && saved;
}

static bool feed_mark(const Feed *feed, FeedMark *mark, Arena *arena, Error *error) {
    const Watermarks *watermarks = &feed->watermarks;
    if (!source_mark(feed->input, feed->source, mark, arena, error)) return false;
    mark->is_finished = feed->finished && !feed->input->settings->commit.pauses_at_end;
    mark->watermark = watermarks->watermark;
    mark->watermark_count = watermarks->partition_count;
    mark->watermarks = arena_reserve_array(arena, mark->watermark_count, sizeof(int64_t), error);
    for (uint32_t at = 0; mark->watermarks != NULL && at < mark->watermark_count; at++) {
        mark->watermarks[at] = watermarks->partitions[at].watermark;
    }
    return mark->watermarks != NULL;
}

static bool run_mark_feeds(const Run *run, Snapshot *snapshot, Arena *arena, Error *error) {
    for (const Feed *feed = run->plant.feeds; feed != NULL; feed = feed->next) {
        if (!feed_is_kept(feed)) continue;
        snapshot->feeds =
            arena_grow_array(arena, snapshot->feeds, snapshot->feed_count, sizeof(FeedMark), error);
        if (snapshot->feeds == NULL ||
            !feed_mark(feed, &snapshot->feeds[snapshot->feed_count++], arena, error)) {
            return false;
        }
    }
    return true;
}

static bool run_save_operators(const Run *run, Snapshot *snapshot, Arena *arena, Error *error) {
    Operators kept = run->pipeline.kept;
    snapshot->notes = arena_reserve_array(arena, kept.count, sizeof(Bytes), error);
    for (size_t at = 0; snapshot->notes != NULL && at < kept.count; at++) {
        Buffer note = {0};
        bool saved = kept.items[at]->methods->save(kept.items[at], &note, error);
        if (!arena_keep_buffer(arena, &note, &snapshot->notes[snapshot->note_count++], error) ||
            !saved) {
            return false;
        }
    }
    return snapshot->notes != NULL;
}

bool run_pack_snapshot(const Run *run, bool is_finished, Buffer *packed, Arena *arena,
                       Error *error) {
    Counters counters = monitor_read(run->plant.context.monitor).counters;
    const uint64_t *now = counters.of, *before = run->uncounted.of;
    Snapshot snapshot = {
        is_finished, run->start_us,
        .rows_in = run->resumed.rows_in + now[COUNTER_ROWS_IN] - before[COUNTER_ROWS_IN],
        .rows_out = run->resumed.rows_out + now[COUNTER_ROWS_OUT] - before[COUNTER_ROWS_OUT],
        .table_letters = buffer_bytes(&run->rejects.table_letters)};
    Buffer tables = {0};
    tables_save(&run->plant.output.tables, &tables);
    if (!arena_keep_buffer(arena, &tables, &snapshot.tables, error) ||
        !run_mark_feeds(run, &snapshot, arena, error) ||
        (!is_finished && !run_save_operators(run, &snapshot, arena, error))) {
        return false;
    }
    snapshot_pack(&snapshot, packed);
    return buffer_check(packed, error);
}

static bool run_pack_query(const Run *run, Buffer *packed, Arena *arena, Error *error) {
    BindOptions options = run_bind_options(run);
    PinnedQuery query = {run->sql,
                         bytes_of(sink_short_name(run->sinks.results)),
                         run->settings->ksql_rules,
                         options.endless,
                         options.watermarks,
                         arena_reserve_array(arena, run->opened_count, sizeof(PinnedInput), error),
                         run->opened_count};
    if (query.inputs == NULL) return false;
    for (uint32_t at = 0; at < query.input_count; at++) {
        const Input *input = &run->plant.inputs[at];
        query.inputs[at] =
            (PinnedInput){bytes_of(input->name),  input->kind,    input->sampled,
                          run->pipeline.rows[at], input->lessons, (uint32_t)input->lesson_count};
    }
    pinned_pack(&query, packed);
    return buffer_check(packed, error);
}

static void run_announce(const Run *run) {
    for (const Feed *feed = run->plant.feeds; feed != NULL; feed = feed->next) {
        if (!feed_is_kept(feed) || feed->source->methods->announce == NULL) continue;
        feed->source->methods->announce(feed->source, run->committer.job);
    }
}

bool run_commit(Run *run, bool is_finished, Error *error) {
    bool keeps = run->settings->commit.path != NULL, is_task = run->settings->task != NULL;
    bool pins = keeps && run->is_replanned && !is_task;
    Arena arena = {0};
    Buffer snapshot = {0}, query = {0};
    bool is_packed = (!keeps || run_pack_snapshot(run, is_finished, &snapshot, &arena, error)) &&
                     (!pins || run_pack_query(run, &query, &arena, error));
    Bytes pinned = buffer_bytes(&query);
    bool committed =
        is_packed && (is_task ? task_commit(run, buffer_bytes(&snapshot), error)
                              : committer_commit(&run->committer, buffer_bytes(&snapshot),
                                                 pins ? &pinned : NULL, error));
    buffer_release(&query);
    buffer_release(&snapshot);
    arena_release(&arena);
    run->is_replanned = false;
    if (committed && run->committer.job != NULL && !is_task) run_announce(run);
    Tap *tap = run->settings->tap;
    return committed && (tap == NULL || tap->commit(tap, error));
}

bool run_place(Run *run, const Input *input, Error *error) {
    Arena arena = {0};
    Buffer packed = {0};
    FeedMark mark;
    bool placed = source_mark(input, input->source, &mark, &arena, error);
    if (placed) snapshot_pack(&(Snapshot){.feeds = &mark, .feed_count = 1}, &packed);
    placed = placed && buffer_check(&packed, error) &&
             committer_place(&run->committer, buffer_bytes(&packed), error);
    buffer_release(&packed);
    arena_release(&arena);
    return placed;
}
