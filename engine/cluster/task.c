#include "engine/cluster/task.h"

#include "base/clock.h"
#include "base/pack.h"
#include "base/value/calendar.h"
#include "engine/run/run.h"
#include "engine/source/kafka.h"

// The checkpoint's snapshot is:  changelog_id offset {the runs of each store}

enum { COPY_INTERVAL_MS = 10000 }; // While no store changes.

StoreLog *task_run_open(TaskRun *tasking) {
    *tasking = (TaskRun){.stores = {changelog_add_entry, .context = &tasking->changelog}};
    return &tasking->stores;
}

void task_run_close(TaskRun *tasking) {
    changelog_release(&tasking->changelog);
    buffer_release(&tasking->snapshot);
}

bool task_connect(Run *run, Error *error) {
    const Task *task = run->settings->task;
    KafkaProducerOptions options = {
        .transactional_id = task->transactional_id, .group = task->group, .grant = task->grant};
    if (!sinks_create_topics(&run->sinks, error) || !sinks_connect(&run->sinks, options, error) ||
        !sinks_begin(&run->sinks, NULL, 0, error)) {
        return false;
    }
    Changelog *changelog = &run->tasking.changelog;
    changelog->producer = run->sinks.producer;
    changelog->partition = task->number;
    changelog->topic = kafka_producer_topic(changelog->producer, task->stage->changelog, error);
    return changelog->topic != NULL;
}

// An old copy would keep keys of whose deletion the changelog no longer tells.
static bool task_restore_copy(Run *run, int64_t *offset, Error *error) {
    Reader copy = {.input = committer_snapshot(&run->committer)};
    int64_t age_us = saturating_add(clock_wall_us(), -run->committer.last.manifest.written_us);
    *offset = 0;
    if (copy.input.size == 0 || age_us / MILLISECOND_US > CHANGELOG_DELETIONS_MS / 2 ||
        !bytes_equal(unpack_bytes(&copy), run->settings->task->changelog_id)) {
        return true;
    }
    *offset = (int64_t)(reader_varint(&copy) & INT64_MAX);
    return store_log_restore_runs(&run->tasking.stores, &copy, error);
}

bool task_restore(Run *run, Error *error) {
    const Task *task = run->settings->task;
    TaskRun *tasking = &run->tasking;
    ChangelogReading reading = {run->sinks.access, task->stage->changelog, task->number,
                                .stores = &tasking->stores, .snapshot = &tasking->snapshot};
    reading.access.settings = &run->settings->kafka;
    reading.access.stop_grace_ms = 0;
    if (!task_restore_copy(run, &reading.from, error) || !changelog_read(&reading, error) ||
        !store_log_end_replay(&tasking->stores, error)) {
        return false;
    }
    Bytes snapshot = buffer_bytes(&tasking->snapshot);
    if (snapshot.size == 0) {
        return (reading.from == 0 && reading.record_count == 0) ||
               error_set(error, ERROR_CHECKPOINT,
                         "topic \"%s\", partition %" PRIu32 " has lost the task's last commit",
                         reading.topic, task->number);
    }
    tasking->offset = reading.snapshot_offset;
    run->is_resumed = true;
    if (!arena_keep(&run->arena, &snapshot, error) ||
        !snapshot_unpack(snapshot, &run->resumed, &run->arena, error)) {
        return false;
    }
    run->start_us = run->resumed.start_us;
    return true;
}

// The task's places in its inputs. No run starts from them: they are for lag monitors, and for the
// brokers to refuse if the task has gone to another node.
static KafkaBookmark *task_list_bookmarks(const Run *run, Bytes packed, size_t *count, Arena *arena,
                                          Error *error) {
    Snapshot snapshot;
    KafkaBookmark *bookmarks = arena_reserve(arena, 0, error);
    if (bookmarks == NULL || !snapshot_unpack(packed, &snapshot, arena, error)) return NULL;
    const FeedMark *mark = snapshot.feeds;
    *count = 0;
    for (const Feed *feed = run->plant.feeds; feed != NULL; feed = feed->next) {
        const InputSettings *input = feed->input->own;
        KafkaPlace place;
        if (!kafka_place_unpack(mark++->place, &place, arena, error)) return NULL;
        for (uint32_t at = 0; at < place.count; at++) {
            if (!kafka_share_has(input->share, at) || place.positions[at].offset < 0) continue;
            bookmarks = arena_grow_array(arena, *count > 0 ? bookmarks : NULL, *count,
                                         sizeof *bookmarks, error);
            if (bookmarks == NULL) return NULL;
            bookmarks[(*count)++] = (KafkaBookmark){input->definition->topic, at,
                                                    place.positions[at].offset, BYTES("")};
        }
    }
    return bookmarks;
}

static bool task_commit_transaction(Run *run, Bytes snapshot, Error *error) {
    TaskRun *tasking = &run->tasking;
    Arena arena = {0};
    size_t count;
    SinkMark marks[SINKS_MAX];
    const KafkaBookmark *bookmarks = task_list_bookmarks(run, snapshot, &count, &arena, error);
    bool is_committed =
        bookmarks != NULL && sinks_seal(&run->sinks, marks, &(uint32_t){0}, error) &&
        changelog_add_snapshot(&tasking->changelog, snapshot, error) &&
        kafka_producer_commit_bookmarks(run->sinks.producer, bookmarks, count, error);
    arena_release(&arena);
    if (!is_committed) return false;
    int64_t offset = kafka_topic_last_offset(tasking->changelog.topic);
    tasking->offset = MAX(tasking->offset, offset);
    tasking->snapshot.size = 0;
    buffer_append(&tasking->snapshot, snapshot);
    return buffer_check(&tasking->snapshot, error);
}

static bool task_write_copy(Run *run, Error *error) {
    TaskRun *tasking = &run->tasking;
    Buffer copy = {0};
    pack_bytes(&copy, run->settings->task->changelog_id);
    buffer_append_varint(&copy, (uint64_t)tasking->offset);
    bool is_written = store_log_save_runs(&tasking->stores, &copy, error) &&
                      buffer_check(&copy, error) &&
                      committer_place(&run->committer, buffer_bytes(&copy), error);
    buffer_release(&copy);
    tasking->changelog.has_entries = false;
    tasking->copy_due_ms = clock_steady_ms() + COPY_INTERVAL_MS;
    return is_written;
}

bool task_commit(Run *run, Bytes snapshot, Error *error) {
    const TaskRun *tasking = &run->tasking;
    bool has_entries = tasking->changelog.has_entries;
    bool has_news = has_entries || sinks_are_written(&run->sinks, true) ||
                    !bytes_equal(snapshot, buffer_bytes(&tasking->snapshot));
    return (!has_news || task_commit_transaction(run, snapshot, error)) &&
           ((!has_entries && clock_steady_ms() < tasking->copy_due_ms) ||
            task_write_copy(run, error));
}
