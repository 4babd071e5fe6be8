#include "cmd/state.h"

#include "base/value/time_text.h"
#include "engine/commit/folder.h"
#include "engine/commit/pinned.h"
#include "engine/commit/snapshot.h"
#include "engine/file/ledger.h"
#include "engine/source/topics.h"
#include "window/disk/disk.h"
#include "window/watermarks.h"
#include "json/write.h"

// A running job may replace the files between one read and the next.
enum { STATE_TRIES = 5 };

typedef struct {
    Folder folder;
    KeptManifest last, pending;
    Buffer query_file;
    Arena arena;
    Buffer *text;
    uint64_t run_count, run_bytes, entry_count;
} Showing;

static void show_text(Buffer *text, const char *lead, Bytes value) {
    buffer_append_text(text, lead);
    json_write_string(text, value);
}

static void show_time(Buffer *text, const char *lead, int64_t time_us) {
    uint8_t room[TIME_TEXT_SIZE];
    show_text(text, lead, (Bytes){room, timestamp_format(room, time_us)});
}

static void show_input(Buffer *text, const PinnedInput *input) {
    show_text(text, "\n    {\"name\": ", input->name);
    buffer_append_text(text, ", \"columns\": {");
    Buffer type = {0};
    for (uint32_t at = 0; at < input->row->field_count; at++) {
        type.size = 0;
        type_format(&type, input->row->fields[at].type);
        show_text(text, at > 0 ? ", " : "", input->row->fields[at].name);
        show_text(text, ": ", buffer_bytes(&type));
    }
    text->failed |= type.failed;
    buffer_release(&type);
    buffer_append_text(text, "}}");
}

static bool show_query(Showing *showing, Error *error) {
    Buffer *text = showing->text;
    uint64_t number = showing->last.manifest.query_number;
    Bytes body;
    PinnedQuery query;
    if (number == 0) return true;
    if (!folder_read_query(&showing->folder, number, &showing->query_file, &body, error) ||
        !pinned_unpack(body, &query, &showing->arena, error)) {
        return false;
    }
    show_text(text, ",\n  \"query\": ", query.sql);
    show_text(text, ",\n  \"sink\": ", query.sink);
    buffer_append_text(text, ",\n  \"inputs\": [");
    for (uint32_t at = 0; at < query.input_count; at++) {
        if (at > 0) buffer_append_byte(text, ',');
        show_input(text, &query.inputs[at]);
    }
    buffer_append_byte(text, ']');
    return true;
}

static bool show_offsets(Showing *showing, Bytes packed, Error *error) {
    KafkaPlace place;
    if (!kafka_place_unpack(packed, &place, &showing->arena, error)) return false;
    buffer_append_text(showing->text, ", \"offsets\": [");
    for (uint32_t at = 0; at < place.count; at++) {
        buffer_printf(showing->text, "%s%" PRId64, at > 0 ? ", " : "", place.positions[at].offset);
    }
    buffer_append_byte(showing->text, ']');
    return true;
}

static bool show_topics(Showing *showing, Bytes packed, Error *error) {
    TopicsPlace place;
    if (!topics_place_unpack(packed, &place, &showing->arena, error)) return false;
    buffer_append_text(showing->text, ", \"topics\": [");
    for (uint32_t at = 0; at < place.count; at++) {
        show_text(showing->text,
                  at > 0 ? ",\n      {\"topic\": " : "\n      {\"topic\": ", place.topics[at].name);
        if (!show_offsets(showing, place.topics[at].place, error)) return false;
        buffer_append_byte(showing->text, '}');
    }
    buffer_append_byte(showing->text, ']');
    return true;
}

static bool show_files(Buffer *text, Bytes packed, Error *error) {
    FileLedger ledger = {0};
    bool is_sound = file_ledger_unpack(&ledger, packed, error);
    buffer_append_text(text, ", \"files\": [");
    for (size_t at = 0; is_sound && at < ledger.count; at++) {
        const FileMark *mark = ledger.marks[at];
        show_text(text, at > 0 ? ",\n      {\"path\": " : "\n      {\"path\": ",
                  buffer_bytes(&mark->path));
        buffer_printf(text, ", \"bytes_read\": %" PRIu64 "}", mark->consumed);
    }
    buffer_append_byte(text, ']');
    file_ledger_release(&ledger);
    return is_sound;
}

static bool show_snapshot(Showing *showing, Error *error) {
    Buffer *text = showing->text;
    Snapshot snapshot;
    if (!snapshot_unpack(showing->last.manifest.snapshot, &snapshot, &showing->arena, error)) {
        return false;
    }
    buffer_printf(text,
                  ",\n  \"finished\": %s,\n  \"rows_in\": %" PRIu64 ",\n  \"rows_out\": %" PRIu64
                  ",\n  \"sources\": [",
                  snapshot.is_finished ? "true" : "false", snapshot.rows_in, snapshot.rows_out);
    for (uint32_t at = 0; at < snapshot.feed_count; at++) {
        const FeedMark *feed = &snapshot.feeds[at];
        show_text(text, at > 0 ? ",\n    {\"name\": " : "\n    {\"name\": ", feed->name);
        if (feed->watermark != WATERMARK_NONE) {
            show_time(text, ", \"watermark\": ", feed->watermark);
        }
        if (feed->is_topic ? !(place_has_topics(feed->place) ? show_topics : show_offsets)(
                                 showing, feed->place, error)
                           : !show_files(text, feed->place, error)) {
            return false;
        }
        buffer_append_byte(text, '}');
    }
    buffer_append_byte(text, ']');
    return true;
}

static bool show_count_run(void *context, const RunSummary *run, Error *error) {
    (void)error;
    Showing *showing = context;
    showing->run_count++;
    showing->run_bytes += run->size;
    showing->entry_count += run->entry_count;
    return true;
}

static bool show_all(Showing *showing, Error *error) {
    Buffer *text = showing->text;
    Folder *folder = &showing->folder;
    const Manifest *last = &showing->last.manifest, *pending = &showing->pending.manifest;
    if (!folder_read(folder, &showing->last, &showing->pending, error)) return false;
    if (last->number == 0) {
        return error_set(error, ERROR_USAGE, "\"%s\" holds no checkpoint", folder->path);
    }
    buffer_printf(text, "{\n  \"format\": %" PRIu32, showing->last.version);
    show_text(text, ",\n  \"job\": ", last->job);
    buffer_printf(text, ",\n  \"snapshot\": %" PRIu64, last->number);
    show_time(text, ",\n  \"written\": ", last->written_us);
    if (manifest_is_in_doubt(pending)) {
        buffer_printf(text, ",\n  \"snapshot_in_doubt\": %" PRIu64, pending->number);
    }
    Reader runs = {.input = last->runs};
    if (!show_query(showing, error) || !show_snapshot(showing, error) ||
        !disk_inspect(folder->storage, folder->path, &runs, true, show_count_run, showing, error)) {
        return false;
    }
    buffer_append_text(text, ",\n  \"outputs\": [");
    for (uint32_t at = 0; at < last->mark_count; at++) {
        show_text(text, at > 0 ? ", {\"name\": " : "{\"name\": ", last->marks[at].name);
        if (last->marks[at].size > 0) {
            buffer_printf(text, ", \"bytes\": %" PRIu64, last->marks[at].size);
        }
        buffer_append_byte(text, '}');
    }
    buffer_printf(text,
                  "],\n  \"state\": {\"runs\": %" PRIu64 ", \"bytes\": %" PRIu64
                  ", \"entries\": %" PRIu64 "}\n}\n",
                  showing->run_count, showing->run_bytes, showing->entry_count);
    return true;
}

bool state_write(const char *path, Buffer *text, Error *error) {
    bool shown = false;
    uint64_t tried_number = UINT64_MAX;
    for (int tries = 0; !shown && tries < STATE_TRIES; tries++) {
        Showing showing = {{storage_of_host(), .path = path}, .text = text};
        text->size = 0;
        shown = show_all(&showing, error);
        bool has_moved = showing.last.manifest.number != tried_number;
        tried_number = showing.last.manifest.number;
        buffer_release(&showing.last.file);
        buffer_release(&showing.pending.file);
        buffer_release(&showing.query_file);
        arena_release(&showing.arena);
        if (!has_moved) break;
    }
    return shown;
}
