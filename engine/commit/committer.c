#include "engine/commit/committer.h"

#include <stdio.h>

#include "base/clock.h"
#include "base/hash.h"

static bool committer_name(Committer *committer, Error *error) {
    const Manifest *last = &committer->last.manifest;
    const char *given = committer->settings->commit.job_name;
    Arena *arena = &committer->arena;
    if (given == NULL && committer->folder.path == NULL) return true;
    committer->id = last->number > 0
                        ? arena_printf(arena, error, "%.*s", (int)last->id.size, last->id.data)
                        : arena_printf(arena, error, "%016" PRIx64, hash_random_seed());
    if (committer->id == NULL) return false;
    committer->job = last->number > 0
                         ? arena_printf(arena, error, "%.*s", (int)last->job.size, last->job.data)
                     : given != NULL ? given
                                     : arena_printf(arena, error, "weir-%s", committer->id);
    if (committer->job == NULL) return false;
    if (given != NULL && strcmp(given, committer->job) != 0) {
        error_set(error, ERROR_CHECKPOINT,
                  "the checkpoint \"%s\" belongs to job \"%s\", not \"%s\"", committer->folder.path,
                  committer->job, given);
        return error_hint(error, "leave out --job, or give the new job a folder of its own");
    }
    committer->marker_group = arena_printf(arena, error, "%s.commits", committer->job);
    return committer->marker_group != NULL;
}

static MarkerVerdict committer_judge(const Committer *committer, Bytes marker, Error *why) {
    const Manifest *pending = &committer->next.manifest;
    MarkerCase facts = {committer->folder.path, committer->job, committer->id,
                        committer->last.manifest.marker,
                        manifest_is_in_doubt(pending) ? pending->marker : (Marker){0}};
    return marker_judge(&facts, marker, why);
}

// A copy that has been left behind must not fence the one that is running, only to find that out.
static bool committer_check_standing(Committer *committer, const char *topic, Error *error) {
    if (committer->last.manifest.number == 0 || committer->settings->continue_on_gap) return true;
    Buffer marker = {0};
    KafkaAccess access = committer->sinks->access;
    access.stop_grace_ms = 0;
    KafkaAdmin *admin = kafka_admin_open(&access, error);
    bool stands = admin != NULL &&
                  kafka_admin_peek_marker(admin, committer->marker_group, topic, &marker, error) &&
                  committer_judge(committer, buffer_bytes(&marker), error) != MARKER_OVERTAKEN;
    kafka_admin_close(admin);
    buffer_release(&marker);
    return stands;
}

// Reads the marker that stands once the predecessor is fenced, and makes `last` the valid snapshot.
static bool committer_arbitrate(Committer *committer, Error *error) {
    Bytes marker = kafka_producer_marker(committer->sinks->producer);
    MarkerVerdict verdict = committer_judge(committer, marker, error);
    committer->is_marked = verdict == MARKER_OF_LAST || verdict == MARKER_OF_PENDING;
    if (verdict >= MARKER_OVERTAKEN) {
        if (!committer->settings->continue_on_gap) return false;
        error_hint(error, "going on from the checkpoint, as --on-gap continue asks");
    }
    if (verdict >= MARKER_OF_STRANGER) warnings_give(committer->settings->warnings, error);
    if (verdict != MARKER_OF_PENDING) return true;
    KeptManifest older = committer->last;
    committer->last = committer->next;
    committer->next = older;
    return folder_promote_pending(&committer->folder, error);
}

static bool committer_connect(Committer *committer, Error *error) {
    Sinks *sinks = committer->sinks;
    if (sinks->first_topic == NULL || sinks->producer != NULL) return true;
    KafkaProducerOptions options = {0};
    if (committer->job != NULL) {
        options = (KafkaProducerOptions){.transactional_id = committer->job,
                                         .marker_group = committer->marker_group,
                                         .marker_topic = sinks->first_topic,
                                         .tenure = committer->tenure};
    }
    bool has_checkpoint = committer->folder.path != NULL;
    return sinks_create_topics(sinks, error) &&
           (!has_checkpoint || committer_check_standing(committer, sinks->first_topic, error)) &&
           sinks_connect(sinks, options, error) &&
           (!has_checkpoint || committer_arbitrate(committer, error));
}

static bool committer_settle_doubt(Committer *committer, Error *error) {
    Bytes topic = committer->next.manifest.marker_topic;
    const char *first_topic = committer->sinks->first_topic;
    if (first_topic != NULL && bytes_equal(topic, bytes_of(first_topic))) {
        return committer_connect(committer, error);
    }
    error_set(error, ERROR_CHECKPOINT,
              "the checkpoint \"%s\" was stopped during a commit to topic \"%.*s\", which this "
              "command does not write",
              committer->folder.path, BYTES_SHOWN(topic));
    return error_hint(error, "run it once with the same sinks as before, or use a new folder");
}

// A rename that an earlier run did not get to sync must last before anything older is removed.
bool committer_recover(Committer *committer, Sinks *sinks, KafkaTenure *tenure, Disk *disk,
                       Error *error) {
    committer->sinks = sinks;
    committer->tenure = tenure;
    committer->disk = disk;
    Folder *folder = &committer->folder;
    if (folder->path == NULL) return true;
    const Manifest *last = &committer->last.manifest;
    if (manifest_is_in_doubt(&committer->next.manifest) &&
        !committer_settle_doubt(committer, error)) {
        return false;
    }
    committer->next.manifest.number = 0;
    Reader runs = {.input = last->runs};
    return (last->query_number == 0 ||
            folder_read_query(folder, last->query_number, &committer->query_file, &committer->query,
                              error)) &&
           folder_sync(folder, error) &&
           disk_recover(committer->disk, last->number > 0 ? &runs : NULL, error) &&
           folder_tidy(folder, last->query_number, error);
}

bool committer_open(Committer *committer, const QuerySettings *settings, Error *error) {
    *committer = (Committer){.settings = settings,
                             .folder = {settings_storage(settings), .path = settings->commit.path},
                             .query = BYTES("")};
    return (settings->commit.path == NULL ||
            (folder_lock(&committer->folder, error) &&
             folder_read(&committer->folder, &committer->last, &committer->next, error))) &&
           committer_name(committer, error);
}

void committer_close(Committer *committer) {
    folder_close(&committer->folder);
    buffer_release(&committer->last.file);
    buffer_release(&committer->next.file);
    buffer_release(&committer->query_file);
    arena_release(&committer->arena);
}

bool committer_begin(Committer *committer, Error *error) {
    const Manifest *last = &committer->last.manifest;
    return committer_connect(committer, error) &&
           sinks_begin(committer->sinks, last->marks, last->mark_count, error);
}

static bool committer_mark(Committer *committer, Marker named, Error *error) {
    MarkerText marker = marker_text(committer->id, named);
    committer->is_marked =
        kafka_producer_commit(committer->sinks->producer, bytes_of(marker.text), error);
    return committer->is_marked;
}

static bool committer_keep_query(Committer *committer, Bytes query, Manifest *next, Error *error) {
    if (bytes_equal(query, committer->query)) return true;
    committer->query_file.size = 0;
    buffer_append(&committer->query_file, query);
    committer->query = buffer_bytes(&committer->query_file);
    next->query_number = next->number;
    return buffer_check(&committer->query_file, error) &&
           folder_write_query(&committer->folder, next->number, query, error);
}

static bool committer_write(Committer *committer, const Manifest *next, Error *error) {
    Folder *folder = &committer->folder;
    KeptManifest *kept = &committer->next;
    kept->file.size = 0;
    manifest_pack(next, &kept->file);
    Bytes file = buffer_bytes(&kept->file), body;
    bool is_in_doubt = manifest_is_in_doubt(next), has_query = next->query_number == next->number;
    if (!buffer_check(&kept->file, error) || !folder_write_pending(folder, file, error) ||
        ((is_in_doubt || has_query) && !folder_sync(folder, error)) ||
        (is_in_doubt && !committer_mark(committer, next->marker, error)) ||
        !folder_promote_pending(folder, error)) {
        return false;
    }
    envelope_open(file, &body, &kept->version);
    CHECK(manifest_unpack(body, &kept->manifest));
    KeptManifest older = committer->last;
    committer->last = *kept;
    *kept = (KeptManifest){.file = older.file};
    disk_confirm(committer->disk);
    return !has_query || folder_tidy(folder, committer->last.manifest.query_number, error);
}

static bool committer_snap(Committer *committer, Manifest *next, Error *error) {
    const Manifest *last = &committer->last.manifest;
    next->id = bytes_of(committer->id);
    next->job = bytes_of(committer->job);
    next->written_us = clock_wall_us();
    Buffer runs = {0};
    bool done = disk_seal(committer->disk, &runs, error) && buffer_check(&runs, error);
    next->runs = buffer_bytes(&runs);
    if (done && (last->number == 0 || !manifests_agree(last, next))) {
        done = committer_write(committer, next, error);
    }
    buffer_release(&runs);
    return done;
}

static Manifest committer_draft(const Committer *committer, Bytes snapshot) {
    Manifest next = committer->last.manifest;
    next.number++;
    next.snapshot = snapshot;
    return next;
}

bool committer_place(Committer *committer, Bytes snapshot, Error *error) {
    Manifest next = committer_draft(committer, snapshot);
    return committer_snap(committer, &next, error);
}

static void manifest_move_frontier(const Manifest *manifest, Frontier *frontier) {
    _Static_assert((int)SINKS_MAX <= (int)FRONTIER_FILES_MAX, "each sink may be a file");
    FileEntry files[SINKS_MAX];
    size_t count = 0;
    for (uint32_t at = 0; at < manifest->mark_count; at++) {
        const SinkMark *mark = &manifest->marks[at];
        char path[PATH_MAX];
        struct stat status;
        snprintf(path, sizeof path, "%.*s", (int)mark->name.size, mark->name.data);
        if (!sink_mark_is_of_file(mark) || stat(path, &status) != 0) continue;
        files[count] = file_entry_of(NULL, &status);
        files[count++].size = mark->size;
    }
    frontier_move(frontier, files, count);
}

void checkpoint_find_frontier(Storage *storage, const char *path, Frontier *frontier) {
    KeptManifest last = {0}, pending = {0};
    Error ignored;
    if (folder_read(&(Folder){storage, .path = path}, &last, &pending, &ignored)) {
        manifest_move_frontier(&last.manifest, frontier);
    }
    buffer_release(&last.file);
    buffer_release(&pending.file);
}

bool committer_commit(Committer *committer, Bytes snapshot, const Bytes *query, Error *error) {
    Sinks *sinks = committer->sinks;
    KafkaProducer *producer = sinks->producer;
    Manifest next = committer_draft(committer, snapshot);
    if (sinks_are_written(sinks, true)) next.marker = (Marker){next.number, hash_random_seed()};
    next.marker_topic = bytes_of(producer != NULL ? sinks->first_topic : "");
    if (!sinks_seal(sinks, next.marks, &next.mark_count, error)) return false;
    if (committer->folder.path == NULL) {
        return producer == NULL ||
               (committer->job == NULL ? kafka_producer_flush(producer, error)
                                       : kafka_producer_commit(producer, BYTES(""), error));
    }
    if ((query != NULL && !committer_keep_query(committer, *query, &next, error)) ||
        !committer_snap(committer, &next, error)) {
        return false;
    }
    Frontier *frontier = committer->settings->commit.frontier;
    if (frontier != NULL) manifest_move_frontier(&committer->last.manifest, frontier);
    // With a marker in place before any output, a missing one can only have been forgotten.
    return producer == NULL || committer->is_marked ||
           committer_mark(committer, committer->last.manifest.marker, error);
}

int64_t committer_interval_ms(const Committer *committer) {
    const QuerySettings *settings = committer->settings;
    if (committer->job == NULL && !settings->coalesces && settings->tap == NULL) return INT64_MAX;
    int64_t interval_ms = settings_interval_ms(settings);
    return committer->sinks->producer == NULL
               ? interval_ms
               : MIN(interval_ms, settings->sink.kafka.transaction_timeout_ms / 2);
}
