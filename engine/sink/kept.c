// A file that gets each result once: a commit syncs it and records its length, and the next start
// cuts off whatever lies beyond.
#include "base/digest/digest.h"
#include "base/memory.h"
#include "engine/sink/sink.h"

enum { KEPT_PROVEN_BYTES = 256 };

typedef struct {
    Sink base;
    Storage *storage;
    StorageFile file;
    bool replaces;
    uint64_t size;
} KeptSink;

// Tells our file from another of its name, which must not be cut.
static bool kept_prove(KeptSink *kept, uint64_t size, uint8_t proof[SINK_PROOF_SIZE],
                       Error *error) {
    uint8_t tail[KEPT_PROVEN_BYTES], digest[DIGEST_SIZE_MAX];
    size_t count = (size_t)MIN(size, sizeof tail);
    if (!kept->storage->read(kept->storage, kept->file, size - count, tail, &count, error)) {
        return false;
    }
    memcpy(proof, digest_of(DIGEST_SHA256, (Bytes){tail, count}, digest).data, SINK_PROOF_SIZE);
    return true;
}

// A topic's mark has no size, and its proof is no digest.
bool sink_mark_is_of_file(const SinkMark *mark) {
    uint8_t digest[DIGEST_SIZE_MAX];
    return mark->size > 0 || memcmp(mark->proof, digest_of(DIGEST_SHA256, BYTES(""), digest).data,
                                    SINK_PROOF_SIZE) == 0;
}

// Finds the length to go on from.
static bool kept_find_size(KeptSink *kept, const SinkMark *mark, uint64_t found, Error *error) {
    kept->size = mark != NULL ? mark->size : kept->replaces ? 0 : found;
    if (mark == NULL) return true;
    uint8_t proof[SINK_PROOF_SIZE];
    if (!kept_prove(kept, mark->size, proof, error)) return false;
    if (memcmp(proof, mark->proof, sizeof proof) == 0) return true;
    error_set(error, ERROR_DATA_LOST,
              "\"%s\" is not as the last commit left it: %" PRIu64
              " bytes were committed, and it now has %" PRIu64 "%s",
              kept->base.name, mark->size, found, found < mark->size ? "" : " that differ");
    error_hint(error, "put the file back, or add to it as it is with --on-gap continue");
    kept->size = found;
    return sink_bear_gap(&kept->base, error);
}

static bool kept_begin(Sink *sink, const SinkMark *mark, Error *error) {
    KeptSink *kept = (KeptSink *)sink;
    Storage *storage = kept->storage;
    uint64_t found;
    if (!storage->measure(storage, kept->file, &found, error) ||
        !kept_find_size(kept, mark, found, error) ||
        (found > kept->size && !storage->cut(storage, kept->file, kept->size, error))) {
        return false;
    }
    sink->had_content = kept->size > 0;
    if (mark != NULL && mark->size == kept->size) return true;
    char folder[PATH_MAX];
    storage_folder_of(sink->name, folder);
    sink->is_written = true;
    return storage->sync_folder(storage, folder, error);
}

static bool kept_write(Sink *sink, Bundle *bundle, Error *error) {
    KeptSink *kept = (KeptSink *)sink;
    Bytes bytes = buffer_bytes(&bundle->bytes);
    kept->size += bytes.size;
    return kept->storage->write(kept->storage, kept->file, kept->size - bytes.size, bytes, error);
}

static bool kept_read_start(Sink *sink, uint8_t *to, size_t *size, Error *error) {
    KeptSink *kept = (KeptSink *)sink;
    return kept->storage->read(kept->storage, kept->file, 0, to, size, error);
}

static bool kept_seal(Sink *sink, SinkMark *mark, Error *error) {
    KeptSink *kept = (KeptSink *)sink;
    mark->size = kept->size;
    return (!sink->is_written || kept->storage->sync(kept->storage, kept->file, error)) &&
           kept_prove(kept, kept->size, mark->proof, error);
}

static void kept_close(Sink *sink) {
    KeptSink *kept = (KeptSink *)sink;
    kept->storage->close(kept->storage, kept->file);
    memory_free(kept);
}

Sink *sink_open_kept(const QuerySettings *settings, const char *path, bool replaces, Error *error) {
    static const SinkMethods methods = {.begin = kept_begin,
                                        .write = kept_write,
                                        .read_start = kept_read_start,
                                        .seal = kept_seal,
                                        .close = kept_close};
    KeptSink *kept = memory_allocate(1, sizeof *kept, error);
    if (kept == NULL) return NULL;
    Storage *storage = settings_storage(settings);
    *kept = (KeptSink){{&methods, settings, .name = path}, storage, .replaces = replaces};
    if (!storage->open(storage, path, STORAGE_KEEP, &kept->file, error)) {
        memory_free(kept);
        return NULL;
    }
    bool is_ours;
    if (storage->lock(storage, kept->file, &is_ours, error)) {
        if (is_ours) return &kept->base;
        error_set(error, ERROR_SINK, "another job is writing \"%s\"", path);
        error_hint(error, "a job with a checkpoint needs files of its own");
    }
    kept_close(&kept->base);
    return NULL;
}
