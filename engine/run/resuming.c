// Putting a run where its checkpoint says that the last one was.

#include "engine/commit/likeness.h"
#include "engine/run/run.h"

#define OTHER_QUERY_HINT "`weir state` shows that query; for this one, use a new folder"

static bool run_refuse_checkpoint(const Run *run, Error *error) {
    error->code = ERROR_CHECKPOINT;
    error->sql_size = 0;
    error_wrap(error, "the checkpoint \"%s\" belongs to another query", run->settings->commit.path);
    return error_hint(error, OTHER_QUERY_HINT);
}

static bool run_refuse_name(const Run *run, const char *verb, Bytes theirs, const char *ours,
                            Error *error) {
    error_set(error, ERROR_CHECKPOINT, "that one %s \"%.*s\", and this one \"%s\"", verb,
              BYTES_SHOWN(theirs), ours);
    return run_refuse_checkpoint(run, error);
}

bool run_recall(Run *run, Error *error) {
    Bytes snapshot = committer_snapshot(&run->committer), query = run->committer.query;
    if (snapshot.size == 0) return true;
    if (!arena_keep(&run->arena, &snapshot, error) ||
        !snapshot_unpack(snapshot, &run->resumed, &run->arena, error)) {
        return false;
    }
    run->is_resumed = query.size > 0;
    if (!run->is_resumed) return true;
    if (!arena_keep(&run->arena, &query, error) ||
        !pinned_unpack(query, &run->pinned, &run->arena, error)) {
        return false;
    }
    if (!run->resumed.is_finished) run->start_us = run->resumed.start_us;
    if (run->pinned.ksql_rules != run->settings->ksql_rules) {
        error_set(error, ERROR_CHECKPOINT, "that one was run under other --rules");
        return run_refuse_checkpoint(run, error);
    }
    const char *sink = sink_short_name(run->sinks.results);
    return bytes_equal(run->pinned.sink, bytes_of(sink)) ||
           run_refuse_name(run, "writes to", run->pinned.sink, sink, error);
}

static const PinnedInput *run_find_pinned(const Run *run, const Input *input) {
    for (uint32_t at = 0; at < run->pinned.input_count; at++) {
        const PinnedInput *pinned = &run->pinned.inputs[at];
        if (bytes_equal(pinned->name, bytes_of(input->name))) return pinned;
    }
    return NULL;
}

static bool run_resume_source(const Run *run, const Input *input, Source *source,
                              const FeedMark *mark, Error *error) {
    if (!source->can_resume) {
        error_set(error, ERROR_USAGE, "a checkpoint cannot go back into \"%s\", which is a pipe",
                  input->name);
        return error_hint(error, "read a file or a topic, or leave out --checkpoint");
    }
    if (mark == NULL) return source->methods->resume(source, BYTES(""), error);
    if (!bytes_equal(mark->name, bytes_of(input->name))) {
        return run_refuse_name(run, "reads", mark->name, input->name, error);
    }
    if (mark->is_topic != input_is_topic(input)) {
        error_set(error, ERROR_CHECKPOINT, "that one reads \"%s\" from %s", input->name,
                  mark->is_topic ? "Kafka" : "files");
        return run_refuse_checkpoint(run, error);
    }
    return source->methods->resume(source, mark->place, error);
}

// A sample may wait long for a topic's first record, and "latest" must not move on meanwhile.
static bool run_fix_start(Run *run, const Input *input, Error *error) {
    KafkaBoundKind start = run->settings->start.kind;
    if (run->settings->commit.path == NULL || !input_is_topic(input)) return true;
    if (run->resumed.feed_count > 0) {
        return run_resume_source(run, input, input->source, run->resumed.feeds, error);
    }
    return !input->source->endless || (start != KAFKA_BOUND_LATEST && start != KAFKA_BOUND_TIME) ||
           run_place(run, input, error);
}

bool run_learn_input(Run *run, Input *input, Error *error) {
    const PinnedInput *pinned = run_find_pinned(run, input);
    bool is_main = input == run->plant.inputs;
    if (is_main && run->is_resumed && run->pinned.input_count > 0 && pinned != run->pinned.inputs) {
        return run_refuse_name(run, "reads", run->pinned.inputs->name, input->name, error);
    }
    if (input->own->definition != NULL) return true;
    if (pinned == NULL) {
        return (!is_main || run_fix_start(run, input, error)) && input_sample(input, error);
    }
    if (input->kind != FORMAT_UNKNOWN && input->kind != pinned->kind) {
        error_set(error, ERROR_CHECKPOINT, "that one reads \"%s\" in another format", input->name);
        return run_refuse_checkpoint(run, error);
    }
    return input_recall(input, pinned->kind, pinned->lessons, pinned->lesson_count, pinned->sampled,
                        error);
}

// Binds the checkpoint's own query, with the pinned columns or with today's.
static bool run_bind_earlier(Run *run, Pipeline *earlier, bool as_pinned, Error *error) {
    Arena *arena = &earlier->arena;
    const Query *query =
        (run->pinned.ksql_rules ? sql_parse_ksql : sql_parse)(run->pinned.sql, arena, error);
    earlier->rows = arena_reserve_array(arena, run->opened_count, sizeof *earlier->rows, error);
    if (query == NULL || earlier->rows == NULL) return false;
    for (uint32_t at = 0; at < run->opened_count; at++) {
        const PinnedInput *pinned = run_find_pinned(run, &run->plant.inputs[at]);
        earlier->rows[at] = as_pinned && pinned != NULL ? pinned->row : run->pipeline.rows[at];
    }
    BindOptions options = run_bind_options(run);
    options.endless = run->pinned.endless;
    options.watermarks = run->pinned.watermarks;
    if (run->sinks.results->is_topic) options.key = &earlier->key;
    earlier->plan = run_bind(run, query, earlier->rows, options, &(Missing){0}, arena, error);
    return earlier->plan != NULL;
}

static bool run_check_likeness(Run *run, Error *error) {
    BindOptions options = run_bind_options(run);
    bool is_timed_alike =
        options.endless == run->pinned.endless && options.watermarks == run->pinned.watermarks;
    bool is_same_text = bytes_equal(run->sql, run->pinned.sql);
    if (run->parsed == NULL || (is_timed_alike && is_same_text)) return true;
    Pipeline earlier = {.plant = &run->plant};
    Likeness likeness;
    bool compared = (run_bind_earlier(run, &earlier, false, error) ||
                     run_bind_earlier(run, &earlier, true, error)) &&
                    plans_compare(earlier.plan, run->pipeline.plan, &likeness, error);
    pipeline_release(&earlier);
    if (!compared) return error->code != ERROR_MEMORY && run_refuse_checkpoint(run, error);
    if (likeness == LIKENESS_CONTINUES && (is_timed_alike || run->pipeline.kept.count == 0)) {
        return true;
    }
    error_set(error, ERROR_CHECKPOINT, "%s",
              is_same_text || likeness == LIKENESS_CONTINUES
                  ? "that one was run with other --follow or --watermark-delay options"
              : likeness == LIKENESS_OTHER_STATE
                  ? "that one groups, aggregates, joins or orders its rows in another way"
                  : "that one gives a column that this one lacks or computes in another way");
    run_refuse_checkpoint(run, error);
    return error_hint(error, "only a filter may change, or a column be added; " OTHER_QUERY_HINT);
}

static bool feed_resume(const Run *run, Feed *feed, const FeedMark *mark, Error *error) {
    if (mark != NULL && mark->is_finished && !run->resumed.is_finished) {
        feed->ended = feed->finished = true;
    }
    if (!run_resume_source(run, feed->input, feed->source, mark, error)) return false;
    if (mark == NULL || run->resumed.is_finished) return true;
    Watermarks *watermarks = &feed->watermarks;
    if (!watermarks_extend(watermarks, mark->watermark_count, 0, error)) return false;
    watermarks->watermark = mark->watermark;
    for (uint32_t at = 0; at < mark->watermark_count; at++) {
        watermarks->partitions[at].watermark = mark->watermarks[at];
    }
    return true;
}

static bool run_refuse_shape(const Run *run, Error *error) {
    error_set(error, ERROR_CHECKPOINT, "that one has other steps");
    return run_refuse_checkpoint(run, error);
}

static bool run_resume_feeds(Run *run, Error *error) {
    uint32_t count = 0;
    for (Feed *feed = run->plant.feeds; feed != NULL; feed = feed->next) {
        if (!feed_is_kept(feed)) continue;
        if (run->is_resumed && count == run->resumed.feed_count) {
            return run_refuse_shape(run, error);
        }
        if (!feed_resume(run, feed, run->is_resumed ? &run->resumed.feeds[count++] : NULL, error)) {
            return false;
        }
    }
    return !run->is_resumed || count == run->resumed.feed_count || run_refuse_shape(run, error);
}

static bool run_restore(const Run *run, Operators kept, Error *error) {
    if (kept.count != run->resumed.note_count) return run_refuse_shape(run, error);
    for (size_t at = 0; at < kept.count; at++) {
        Reader note = {.input = run->resumed.notes[at]};
        if (!kept.items[at]->methods->restore(kept.items[at], &note, error)) {
            return error_wrap(error, "could not resume from \"%s\"", run->settings->commit.path);
        }
    }
    return true;
}

static bool run_has_pinned_rows(const Run *run) {
    for (uint32_t at = 0; at < run->opened_count; at++) {
        const PinnedInput *pinned = run_find_pinned(run, &run->plant.inputs[at]);
        if (pinned != NULL && !type_equal(pinned->row, run->pipeline.rows[at])) return false;
    }
    return true;
}

// Where the columns have changed, the state is read as it was written, and then widened.
static bool run_resume_operators(Run *run, Error *error) {
    Operators kept = run->pipeline.kept;
    if (kept.count == 0 || run->parsed == NULL || run_has_pinned_rows(run)) {
        return run_restore(run, kept, error);
    }
    Pipeline earlier = {.plant = &run->plant, .is_dry = true};
    bool restored = run_bind_earlier(run, &earlier, true, error) &&
                    pipeline_build(&earlier, error) && run_restore(run, earlier.kept, error) &&
                    operators_adopt(kept, earlier.kept, error);
    pipeline_release(&earlier);
    if (restored || error->code != ERROR_MISFIT) return restored;
    error->code = ERROR_CHECKPOINT;
    error_wrap(error, "the state in \"%s\" cannot take the columns' new types",
               run->settings->commit.path);
    return error_hint(error, "give the same --column options as before, or use a new folder");
}

static bool run_report_finished(const Run *run, Error *error) {
    error_set(error, ERROR_CHECKPOINT, "the job in \"%s\" has already given its whole answer",
              run->settings->commit.path);
    error_hint(error, "to compute it again, remove the folder");
    if (run->settings->follow) return false;
    warnings_give(run->settings->warnings, error);
    return true;
}

bool run_resume(Run *run, bool *is_done, Error *error) {
    *is_done = false;
    if (run->settings->commit.path == NULL) return true;
    if (!run->is_resumed) return run_resume_feeds(run, error);
    if (!run_check_likeness(run, error)) return false;
    // With no state, the records that have come since are simply more of the same work.
    *is_done = run->resumed.is_finished && (run->pipeline.kept.count > 0 || run->opened_count == 0);
    if (*is_done) return run_report_finished(run, error);
    buffer_append(&run->rejects.table_letters, run->resumed.table_letters);
    return buffer_check(&run->rejects.table_letters, error) && run_resume_feeds(run, error) &&
           run_resume_operators(run, error) &&
           output_restore(&run->plant.output, run->resumed.tables, error);
}
